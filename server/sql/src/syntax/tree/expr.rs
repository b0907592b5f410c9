//! Expressions, and the names of types.

use smallvec::SmallVec;

use super::{Clause, ColumnAttribute, DottedName, ExprId, GroupBy, Ident, Limit, QueryId, SortKey};
use crate::text::{Name, TextRange};

#[derive(Debug)]
pub struct Expr {
    pub range: TextRange,
    pub kind: ExprKind,
    /// The expressions directly inside, in source order.
    pub operands: SmallVec<[ExprId; 2]>,
}

impl Expr {
    pub fn as_case(&self) -> Option<CaseParts<'_>> {
        let ExprKind::Case { has_subject } = self.kind else { return None };
        let (subject, branches) = self.operands.split_at_checked(usize::from(has_subject))?;
        Some(CaseParts { subject: subject.first().copied(), branches })
    }
}

#[derive(Clone, Copy)]
pub struct CaseParts<'a> {
    pub subject: Option<ExprId>,
    /// Each test and its result in turn, then any `ELSE`.
    pub branches: &'a [ExprId],
}

impl CaseParts<'_> {
    /// What follows each `WHEN`.
    pub fn tests(self) -> impl Iterator<Item = ExprId> {
        self.branches.chunks_exact(2).map(|branch| branch[0])
    }

    /// What follows each `THEN`, and the `ELSE`.
    pub fn results(self) -> impl Iterator<Item = ExprId> {
        self.branches.chunks(2).filter_map(|branch| branch.last().copied())
    }

    pub fn has_else(self) -> bool {
        self.branches.len() % 2 == 1
    }
}

#[derive(Debug)]
pub enum ExprKind {
    /// `column`, `alias.column`, or a longer path into a struct.
    Path(Vec<Ident>),
    Literal(Literal),
    /// `@name` or `@@name`, with those signs.
    Parameter(Name),
    /// Operands are the arguments, then the call's own `ORDER BY` and the like, then its window's expressions.
    Call(Box<Call>),
    /// Two operands; a chain of `AND` or of `OR` is one node with all its terms.
    Binary(Operator),
    /// The rest of a very long chain of operators, kept flat: one fewer than the operands, applied from the left.
    Chain(Vec<Operator>),
    Not,
    Negate,
    /// `+a`.
    Positive,
    /// `~a`.
    BitNot,
    /// An expression in brackets.
    Nested,
    /// Operands are the value, then any `FORMAT`, then any `AT TIME ZONE`.
    Cast {
        to: Box<TypeName>,
        is_safe: bool,
    },
    /// Operands are the value, then any `AT TIME ZONE`.
    Extract {
        part: DatePart,
    },
    /// Operands are the subject if there is one, each condition and result in turn, then any `ELSE`.
    Case {
        has_subject: bool,
    },
    /// Operands are the tested value, then the candidates.
    In {
        negated: bool,
        candidates: Candidates,
    },
    Like {
        negated: bool,
    },
    /// `a LIKE ANY (…)`, or with a comparison in place of `LIKE`. Operands are the tested value, then the candidates.
    Quantified {
        comparison: Option<Operator>,
        negated: bool,
        /// `ALL`, rather than `ANY` or `SOME`.
        needs_all: bool,
        candidates: Candidates,
    },
    IsNull {
        negated: bool,
    },
    /// `IS TRUE`, `IS FALSE`, or without a value `IS UNKNOWN`.
    IsTruth {
        value: Option<bool>,
        negated: bool,
    },
    Between {
        negated: bool,
    },
    Subquery {
        query: QueryId,
        kind: SubqueryKind,
    },
    /// A field of the one operand, as in `f(x).name`.
    Field(Ident),
    /// Operands are the value and the index.
    Subscript(Subscript),
    /// `[…]`, with the whole type if one is written, as in `ARRAY<DATE>[…]`.
    Array(Option<Box<TypeName>>),
    Struct(Box<StructFields>),
    /// `(a, b)`.
    Tuple,
    /// `INTERVAL 1 DAY`, or `INTERVAL '1-2' YEAR TO MONTH`.
    Interval {
        part: Name,
        to: Option<Name>,
    },
    /// `(e, i) -> …`, whose one operand may read these names.
    Lambda(Vec<Ident>),
    /// `WITH(a AS 1, a + 1)`. Operands are the value of each name, then the result.
    With(Vec<Ident>),
    /// The argument `MONTH` of `DATE_TRUNC` and its kin.
    DatePart(DatePart),
    /// The argument `NFKC` of `NORMALIZE`, in upper case.
    NormalForm(Name),
    /// An argument that names something, as in `MODEL sales.forecast`.
    Resource(Box<Resource>),
    /// The word `DEFAULT`, as a value that is inserted or assigned.
    Default,
    /// A hole or broken text. Its operands are the parts that could be read.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    And,
    Or,
    Equal,
    /// `!=` or `<>`.
    NotEqual,
    /// `IS DISTINCT FROM`, which is never NULL.
    Distinct,
    /// `IS NOT DISTINCT FROM`, which holds for two NULLs.
    NotDistinct,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Concat,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::And => "AND",
            Self::Or => "OR",
            Self::Equal => "=",
            Self::NotEqual => "!=",
            Self::Distinct => "IS DISTINCT FROM",
            Self::NotDistinct => "IS NOT DISTINCT FROM",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Concat => "||",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::BitAnd => "&",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
        }
    }
}

/// What follows `IN` or `ANY`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Candidates {
    /// One operand for each.
    List,
    /// `UNNEST(array)`, whose array is the operand.
    Array,
    /// A subquery of the kind `In`.
    Query,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubqueryKind {
    Scalar,
    Array,
    Exists,
    In,
    /// An argument of a table function.
    Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subscript {
    /// `a[0]` or `json['key']`.
    Plain,
    Offset,
    SafeOffset,
    Ordinal,
    SafeOrdinal,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Null,
    Bool(bool),
    /// As written.
    Number(Name),
    /// Its value, with the escapes read.
    String(Name),
    /// The text between the quotes, as written.
    Bytes(Name),
    /// `DATE '2020-01-01'` and the like, with the type in upper case. That of a range is `RANGE<DATE>`.
    Typed {
        type_name: Name,
        value: Name,
    },
    /// Quoted text of any type, part of which a hole hides.
    WithHole,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DatePart {
    /// In upper case.
    pub name: Name,
    /// The `MONDAY` of `WEEK(MONDAY)`, in upper case.
    pub week_start: Option<&'static str>,
}

#[derive(Debug)]
pub struct StructFields {
    /// The whole type, if one is written, as in `STRUCT<a INT64>(1)`.
    pub of: Option<TypeName>,
    /// One for each operand.
    pub aliases: Vec<Option<Ident>>,
}

#[derive(Debug)]
pub struct Resource {
    pub kind: ResourceKind,
    /// The parts of its name, or the columns of a descriptor.
    pub names: DottedName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    Table,
    Model,
    Connection,
    Descriptor,
}

#[derive(Debug)]
pub struct Call {
    /// The last part of the name. Bare `CURRENT_DATE` and its kin are calls too.
    pub name: Ident,
    /// The parts before it.
    pub qualifiers: Vec<Ident>,
    /// Whether a dataset or a family such as `NET.` qualifies the name. `SAFE.` does not count.
    pub qualified: bool,
    /// `(text).UPPER()`, whose receiver is the first argument.
    pub is_chained: bool,
    pub has_brackets: bool,
    /// `COUNT(*)`, which has no argument.
    pub has_star: bool,
    /// How many of the operands are arguments.
    pub argument_count: usize,
    /// The arguments that are given as `name => value`, each with its position.
    pub named_arguments: Vec<(usize, Ident)>,
    pub distinct: bool,
    /// What is written of `IGNORE NULLS` and `RESPECT NULLS`.
    pub ignores_nulls: Option<bool>,
    pub filter: Option<Clause>,
    pub group_by: Option<Box<GroupBy>>,
    pub having: Option<(Having, ExprId)>,
    pub order_by: Vec<SortKey>,
    pub limit: Option<Limit>,
    pub window: Option<Window>,
}

impl Call {
    pub(in crate::syntax) fn new(name: Ident) -> Self {
        Self {
            name,
            qualifiers: Vec::new(),
            qualified: false,
            is_chained: false,
            has_brackets: false,
            has_star: false,
            argument_count: 0,
            named_arguments: Vec::new(),
            distinct: false,
            ignores_nulls: None,
            filter: None,
            group_by: None,
            having: None,
            order_by: Vec::new(),
            limit: None,
            window: None,
        }
    }

    /// Whether it gives NULL in place of an error.
    pub fn is_safe(&self) -> bool {
        self.qualifiers.first().is_some_and(|first| first.is("SAFE"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Having {
    Max,
    Min,
    Condition,
}

/// What follows `OVER`, or `AS` in a `WINDOW` clause.
#[derive(Debug, Default)]
pub struct Window {
    pub range: TextRange,
    /// The named window that it is, or adds to. See [`super::Tree::window_partition`].
    pub base: Option<Ident>,
    pub partition_by: Vec<ExprId>,
    pub order_by: Vec<SortKey>,
    pub frame: Option<WindowFrame>,
}

impl Window {
    /// What it partitions and orders by itself.
    pub fn keys(&self) -> impl Iterator<Item = ExprId> {
        self.partition_by.iter().copied().chain(self.order_by.iter().map(|key| key.expr))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct WindowFrame {
    pub range: TextRange,
    /// `ROWS` rather than `RANGE`.
    pub counts_rows: bool,
    pub start: FrameBound,
    /// Present with `BETWEEN`.
    pub end: Option<FrameBound>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameBound {
    /// Without a distance, it is `UNBOUNDED`.
    Preceding(Option<ExprId>),
    CurrentRow,
    Following(Option<ExprId>),
}

#[derive(Clone, Debug, Default)]
pub struct TypeName {
    pub range: TextRange,
    /// The first word, in upper case. It is `ANY TYPE` for a function's template, and empty where it is broken.
    pub name: Name,
    /// The digits of `NUMERIC(13, 2)`.
    pub parameters: Vec<Name>,
    /// What stands between the angle brackets. Only the fields of a struct or a table have names.
    pub elements: Vec<(Option<Ident>, TypeName)>,
    pub collation: Option<Name>,
    /// What a table's definition says of an element, such as `NOT NULL`.
    pub attributes: Vec<ColumnAttribute>,
}
