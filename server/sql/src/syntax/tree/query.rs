//! Queries and selects.
//!
//! Whatever reads rows is a [`Select`], so that one scope and one set of rules serve them all; see [`Form`].

use std::sync::OnceLock;

use super::{CteId, ExprId, From, Ident, MatchRecognize, Pivot, QueryId, SelectId, Unpivot, Window};
use crate::text::TextRange;

#[derive(Debug)]
pub struct Query {
    pub range: TextRange,
    pub with: Option<With>,
    pub body: Body,
    pub order_by: Vec<SortKey>,
    /// `|> ORDER BY`, which reads what the body outputs.
    pub is_order_piped: bool,
    pub limit: Option<Limit>,
}

impl Query {
    pub(in crate::syntax) fn new(range: TextRange, body: Body) -> Self {
        Self { range, with: None, body, order_by: Vec::new(), is_order_piped: false, limit: None }
    }
}

#[derive(Debug)]
pub struct With {
    /// `WITH`, or `WITH RECURSIVE`.
    pub keyword: TextRange,
    pub recursive: bool,
    pub ctes: Vec<CteId>,
    /// A hole or an error stands among the CTEs, so there may be more.
    pub incomplete: bool,
}

#[derive(Debug)]
pub struct Cte {
    /// From the name to the closing bracket.
    pub range: TextRange,
    pub name: Ident,
    pub query: QueryId,
}

#[derive(Debug)]
pub enum Body {
    Select(SelectId),
    /// A query in brackets, or all that stands before a piped set operator.
    Nested(QueryId),
    SetOperation(SetOperation),
    /// A hole or broken text.
    Unknown,
}

/// A whole chain of one operator: BigQuery needs brackets to mix them. No branch is itself a `SetOperation`.
#[derive(Debug)]
pub struct SetOperation {
    pub operator: SetOperator,
    /// Whether any link matches columns by name.
    pub by_name: bool,
    /// `|> UNION ALL (…), (…)`, which has one link for all its branches.
    pub is_piped: bool,
    /// What is written before each branch but the first.
    pub links: Vec<SetLink>,
    pub branches: Vec<Body>,
}

impl SetOperation {
    pub(in crate::syntax) fn new(links: Vec<SetLink>, branches: Vec<Body>) -> Self {
        let operator = links.last().map_or(SetOperator::UnionAll, |link| link.operator);
        let by_name = links.iter().any(|link| link.matching != Matching::ByPosition);
        Self { operator, by_name, is_piped: false, links, branches }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    UnionAll,
    UnionDistinct,
    IntersectAll,
    IntersectDistinct,
    ExceptAll,
    ExceptDistinct,
}

/// `LEFT UNION ALL BY NAME ON (a, b)`.
#[derive(Debug)]
pub struct SetLink {
    pub range: TextRange,
    pub operator: SetOperator,
    pub matching: Matching,
    /// Which side's unmatched columns are kept, where that is written.
    pub kept: Option<KeptColumns>,
    /// The list after `ON` or `BY`.
    pub columns: Vec<Ident>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    ByPosition,
    ByName,
    Corresponding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptColumns {
    /// None may be unmatched.
    Strict,
    Inner,
    Left,
    Full,
}

#[derive(Clone, Copy, Debug)]
pub struct SortKey {
    pub range: TextRange,
    pub expr: ExprId,
    pub collation: Option<ExprId>,
    pub order: SortOrder,
}

/// What is written of `DESC NULLS LAST`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SortOrder {
    pub descending: Option<bool>,
    pub nulls_first: Option<bool>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub range: TextRange,
    pub is_piped: bool,
    /// Absent in `LIMIT ALL`.
    pub count: Option<ExprId>,
    pub offset: Option<ExprId>,
}

#[derive(Debug)]
pub struct Select {
    pub range: TextRange,
    /// The word `SELECT`, or the one that stands for it in another form.
    pub keyword: TextRange,
    pub form: Form,
    pub privacy: Option<Box<Privacy>>,
    pub distinct: Option<TextRange>,
    pub row: RowForm,
    /// In the order of the output.
    pub items: Vec<Item>,
    pub from: Option<From>,
    pub filter: Option<Clause>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Clause>,
    pub qualify: Option<Clause>,
    pub windows: Vec<NamedWindow>,
    /// A hole or skipped text may hide tables or clauses, so their absence proves nothing.
    pub incomplete: bool,
    /// Kept by [`super::Tree::aggregates`], which checks ask once for each column.
    pub(in crate::syntax) has_aggregate: OnceLock<bool>,
}

impl Select {
    pub(in crate::syntax) fn new(keyword: TextRange, form: Form) -> Self {
        Self {
            range: keyword,
            keyword,
            form,
            privacy: None,
            distinct: None,
            row: RowForm::Columns,
            items: Vec::new(),
            from: None,
            filter: None,
            group_by: None,
            having: None,
            qualify: None,
            windows: Vec::new(),
            incomplete: false,
            has_aggregate: OnceLock::new(),
        }
    }
}

/// How a select is written.
#[derive(Debug)]
pub enum Form {
    Standard,
    /// A `FROM` query, or a run of pipe operators that come in the order of a select's clauses: joins, one `WHERE`, and
    /// one operator that makes the columns. Any other starts a new select, whose first table is a
    /// [`super::TableSource::Input`]. The clauses mean what they do in a standard select: a `WHERE` with a window
    /// function is kept as `qualify`, and the keys of `AGGREGATE` are both the first items and `group_by`.
    Pipe(Vec<PipeOperator>),
    /// It groups by each column that it does not read. The items after the implied star are the aggregates.
    Pivot(Box<Pivot>),
    /// It makes several rows of each. Its one item is an implied star.
    Unpivot(Box<Unpivot>),
    /// It makes one row of each match. The items are the partition's keys, then the measures.
    MatchRecognize(Box<MatchRecognize>),
    /// The tables and the `WHERE` of an `INSERT`, `UPDATE`, `DELETE` or `MERGE`, with the target first. It has no items.
    Statement,
}

#[derive(Debug)]
pub struct PipeOperator {
    /// From the `|>` on.
    pub range: TextRange,
    pub kind: PipeKind,
}

/// What an operator says is in its select, unless it is kept here.
#[derive(Debug)]
pub enum PipeKind {
    As,
    Call,
    Sample,
    /// `PIVOT`, `UNPIVOT` or `MATCH_RECOGNIZE`.
    Reshape,
    With(With),
    /// The condition, then the parts of the message.
    Assert(Vec<ExprId>),
    Join,
    Where,
    Select,
    Extend,
    Window,
    Set,
    Drop,
    Rename,
    Aggregate,
    Distinct,
}

/// `WITH DIFFERENTIAL_PRIVACY OPTIONS (…)` and its kin.
#[derive(Debug)]
pub struct Privacy {
    pub name: Ident,
    pub options: Option<Vec<super::Setting>>,
}

/// What a select makes of its items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowForm {
    Columns,
    /// `AS STRUCT`: one value, whose fields they are.
    Struct,
    /// `AS VALUE`: the one item is the whole row, and its fields are the columns.
    Value,
}

#[derive(Debug)]
pub struct Item {
    /// Without the comma, or the order.
    pub range: TextRange,
    pub kind: ItemKind,
    /// `|> AGGREGATE` can sort by its items.
    pub order: SortOrder,
}

impl Item {
    pub(in crate::syntax) fn new(range: TextRange, kind: ItemKind) -> Self {
        Self { range, kind, order: SortOrder::default() }
    }

    pub(in crate::syntax) fn implied_star(range: TextRange, star: Star) -> Self {
        Self::new(range, ItemKind::Star(Box::new(Star { is_implied: true, ..star })))
    }
}

#[derive(Debug)]
pub enum ItemKind {
    Expr {
        expr: ExprId,
        alias: Option<Ident>,
    },
    Star(Box<Star>),
    /// A hole or broken text, which may stand for any number of columns.
    Unknown,
}

#[derive(Debug, Default)]
pub struct Star {
    /// No `*` is written, but the select passes its tables' columns on, as `|> EXTEND` does.
    pub is_implied: bool,
    /// The `t` of `t.*`.
    pub qualifier: Option<ExprId>,
    /// `EXCEPT` or `|> DROP`.
    pub except: Vec<Ident>,
    /// `REPLACE` or `|> SET`.
    pub replace: Vec<(ExprId, Ident)>,
    /// `|> RENAME`: each column, and its new name.
    pub rename: Vec<(ExprId, Ident)>,
}

/// A condition with its keyword: `WHERE`, `HAVING`, `QUALIFY` or `ON`.
#[derive(Clone, Copy, Debug)]
pub struct Clause {
    pub range: TextRange,
    pub condition: ExprId,
}

#[derive(Debug)]
pub struct GroupBy {
    pub range: TextRange,
    /// `GROUP BY ALL`.
    pub all: bool,
    /// `GROUP AND ORDER BY`, in a pipe.
    pub also_sorts: bool,
    /// Whether `ROLLUP`, `CUBE` or `GROUPING SETS` is used.
    pub has_sets: bool,
    pub groupings: Vec<Grouping>,
    /// Every key among the groupings.
    pub keys: Vec<ExprId>,
}

#[derive(Debug)]
pub enum Grouping {
    Key(ExprId),
    /// `(a, b)` inside a set, or `()`.
    List(Vec<Grouping>),
    Rollup(Vec<Grouping>),
    Cube(Vec<Grouping>),
    Sets(Vec<Grouping>),
}

#[derive(Debug)]
pub struct NamedWindow {
    pub name: Ident,
    pub window: Window,
}
