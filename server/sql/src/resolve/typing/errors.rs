//! What inference finds wrong, as data. The rules put it into words.

use std::ops::RangeInclusive;

use crate::functions::{Constancy, Function, Pattern};
use crate::resolve::ColumnId;
use crate::syntax::ExprId;
use crate::text::{Name, TextRange};
use crate::types::{FormatFault, Property, RegexFault, Type};

#[derive(Clone, Debug)]
pub struct TypeError {
    pub range: TextRange,
    /// The expression whose parts do not go together. A clause or a statement has none.
    pub within: Option<ExprId>,
    pub fault: TypingFault,
    /// It would be no error if a type that is only assumed were another.
    pub is_assumed: bool,
}

#[derive(Clone, Debug)]
pub enum TypingFault {
    Type(TypeFault),
    Argument(ArgumentFault),
    Literal(LiteralFault),
}

#[derive(Clone, Debug)]
pub enum TypeFault {
    Mismatch {
        found: Typed,
        expected: Vec<Pattern>,
        site: Site,
    },
    /// Two values that need a common type have none.
    Conflict {
        found: Typed,
        settled: Typed,
        site: Site,
    },
    Lacks {
        found: Typed,
        property: Property,
        site: Site,
    },
    Cast {
        found: Typed,
        to: Type,
    },
    /// `FORMAT` or `AT TIME ZONE`, in a cast that has no use for it.
    CastClause {
        words: &'static str,
        found: Typed,
        to: Type,
    },
    /// `of` has no such field, or several.
    Field {
        of: Type,
        name: Name,
        column: Option<ColumnId>,
    },
    /// A struct's field is picked by a position that is no literal, or that it does not have.
    FieldPosition {
        of: Type,
    },
    /// BigQuery refuses a bare `NULL` beside this operator.
    NullOperand(&'static str),
    /// How many values there are, where their number is fixed.
    Count {
        found: usize,
        expected: usize,
        site: Site,
    },
    /// An array of arrays, or a range of something other than dates.
    ImpossibleType(Type),
}

#[derive(Clone, Debug)]
pub enum ArgumentFault {
    /// `parameters` has each list that the function takes, as in `text, position, [length]`.
    Count {
        function: Name,
        found: usize,
        parameters: Vec<String>,
    },
    UnknownName {
        function: &'static Function,
        name: Name,
    },
    /// It is given twice, or has no name after one that has.
    Misplaced,
    DatePart {
        site: Site,
        part: Name,
        of: Type,
        suitable: Vec<&'static str>,
    },
    Modifier {
        function: &'static str,
        words: &'static str,
        obstacle: Option<&'static str>,
    },
    UnorderedWindow {
        function: &'static str,
    },
    /// A `RANGE` frame without the one sort key that it measures.
    RangeFrame,
    /// A frame that starts after it ends.
    BackwardFrame,
    /// A select or an aggregate with `DISTINCT` is sorted by something that it does not keep.
    DistinctOrder,
    NotConstant {
        site: Site,
        needed: Constancy,
    },
    OutOfBounds {
        site: Site,
        bounds: RangeInclusive<f64>,
    },
    /// A key of `GROUP BY` or `ORDER BY` is a literal that is not the position of one of these many columns.
    Position {
        clause: &'static str,
        columns: usize,
    },
    Placeholders {
        expected: usize,
        found: usize,
    },
}

#[derive(Clone, Debug)]
pub struct LiteralFault {
    pub literal: ExprId,
    pub text: Name,
    pub kind: LiteralKind,
    /// Whether BigQuery only notices when a row gets there, so that `SAFE` and `IFERROR` catch it.
    pub fails_late: bool,
}

/// What a literal is used as, and cannot be.
#[derive(Clone, Debug)]
pub enum LiteralKind {
    Value(Type),
    TimeZone,
    Regex(RegexFault),
    /// A pattern that must have at most one capturing group.
    Groups,
    Format(FormatFault),
    /// A date's format as another database writes it, with BigQuery's own.
    DateFormat(String),
    JsonPath,
    OneOf(&'static [&'static str]),
}

/// A value, with the type that it was found to have.
#[derive(Clone, Debug)]
pub struct Typed {
    pub value: Judged,
    pub of: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judged {
    Expr(ExprId),
    /// A column that no expression of its own stands for, such as one behind a star.
    Column(ColumnId),
}

/// The place that makes a demand.
#[derive(Clone, Debug)]
pub enum Site {
    Argument {
        function: Name,
        parameter: Name,
    },
    /// An operator or a clause.
    Words(&'static str),
    /// The column, field or variable that the value is stored in.
    Target(Name),
    ArrayElement,
    Subscript,
    Subquery,
}
