//! The `FROM` clause: tables, joins, and the operators that reshape a table.

use std::ops::Range;

use super::{Clause, DottedName, ExprId, Ident, Literal, QueryId, Setting, SortKey, TableId};
use crate::text::TextRange;

#[derive(Debug, Default)]
pub struct From {
    /// From the word `FROM` to the end of the last join.
    pub range: TextRange,
    /// In order, with bracketed joins flattened.
    pub tables: Vec<TableId>,
    /// Inner ones first.
    pub brackets: Vec<BracketedJoin>,
}

#[derive(Debug)]
pub struct BracketedJoin {
    pub range: TextRange,
    /// Positions among the tables of the clause.
    pub tables: Range<usize>,
    pub sample: Option<Box<Sample>>,
}

/// One use of a table, CTE, subquery or array.
#[derive(Debug)]
pub struct FromItem {
    /// The source with its alias.
    pub range: TextRange,
    pub source: TableSource,
    pub is_lateral: bool,
    pub alias: Option<Ident>,
    pub offset: Option<WithOffset>,
    /// `FOR SYSTEM_TIME AS OF`.
    pub system_time: Option<ExprId>,
    pub sample: Option<Box<Sample>>,
    /// How it is joined to the tables before it. The first has none.
    pub join: Option<Join>,
}

impl FromItem {
    pub(in crate::syntax) fn new(range: TextRange, source: TableSource) -> Self {
        Self {
            range,
            source,
            is_lateral: false,
            alias: None,
            offset: None,
            system_time: None,
            sample: None,
            join: None,
        }
    }
}

#[derive(Debug)]
pub enum TableSource {
    /// A table, a CTE, or an array such as `t.items`.
    Path {
        parts: DottedName,
        range: TextRange,
    },
    Subquery(QueryId),
    Unnest {
        array: ExprId,
    },
    Function(Box<TableFunction>),
    /// The result of `PIVOT`, `UNPIVOT` or `MATCH_RECOGNIZE`, as a query of one select in that form.
    Reshaped(QueryId),
    /// All that stands before a pipe operator.
    Input(QueryId),
    /// A hole or broken text.
    Unknown,
}

#[derive(Debug)]
pub struct WithOffset {
    /// Its alias, or else the word `OFFSET`.
    pub name: Ident,
    pub has_alias: bool,
}

/// `TABLESAMPLE SYSTEM (10 PERCENT)`.
#[derive(Debug)]
pub struct Sample {
    pub method: Ident,
    pub size: ExprId,
    /// `ROWS` rather than `PERCENT`.
    pub counts_rows: bool,
    /// `REPEATABLE (…)`.
    pub seed: Option<ExprId>,
}

#[derive(Debug)]
pub struct TableFunction {
    pub name: DottedName,
    /// What `|> CALL` gives it first.
    pub input: Option<QueryId>,
    /// Each with the name before its `=>`.
    pub arguments: Vec<(Option<Ident>, ExprId)>,
}

#[derive(Debug)]
pub struct Join {
    /// From the first keyword, or the comma, to the end of the condition.
    pub range: TextRange,
    /// The keywords up to and including `JOIN`, or the comma.
    pub keywords: TextRange,
    pub kind: JoinKind,
    pub spelling: JoinSpelling,
    pub on: Option<Clause>,
    pub using: Vec<Ident>,
    /// Where its left side starts among the tables of the clause, which is at 0 unless the join is in brackets.
    pub left_start: usize,
    /// Where its right side ends among them. That side is several tables if it is a join itself.
    pub right_end: usize,
}

impl Join {
    /// One without a condition, whose right side is the one table at `position`.
    pub(in crate::syntax) fn new(keywords: TextRange, kind: JoinKind, spelling: JoinSpelling, position: usize) -> Self {
        Self {
            range: keywords,
            keywords,
            kind,
            spelling,
            on: None,
            using: Vec::new(),
            left_start: 0,
            right_end: position + 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Cross,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinSpelling {
    Join,
    HashJoin,
    Comma,
    /// `|> JOIN`.
    Piped,
    /// The `FROM` of an `UPDATE`, or the `USING` of a `MERGE`.
    Statement,
}

/// `PIVOT (… FOR key IN (values))`. The aggregates are the items of its select.
#[derive(Debug)]
pub struct Pivot {
    pub key: ExprId,
    pub values: Vec<(ExprId, Option<Ident>)>,
}

/// `UNPIVOT (values FOR label IN (groups))`.
#[derive(Debug)]
pub struct Unpivot {
    /// What is written of `INCLUDE NULLS` and `EXCLUDE NULLS`.
    pub includes_nulls: Option<bool>,
    pub values: Vec<Ident>,
    pub label: Ident,
    pub groups: Vec<UnpivotGroup>,
}

/// The columns that become one row, one for each of the values.
#[derive(Debug)]
pub struct UnpivotGroup {
    pub range: TextRange,
    pub columns: Vec<ExprId>,
    /// Without one, the names of the columns are the label.
    pub label: Option<Literal>,
}

#[derive(Debug)]
pub struct MatchRecognize {
    /// How many of the select's items are the keys of `PARTITION BY`.
    pub partition_count: usize,
    pub order_by: Vec<SortKey>,
    /// What is written of `AFTER MATCH SKIP`: true for `TO NEXT ROW`, false for `PAST LAST ROW`.
    pub overlaps: Option<bool>,
    pub pattern: RowPattern,
    /// Each variable of the pattern, with its condition.
    pub definitions: Vec<(Ident, ExprId)>,
    pub options: Option<Vec<Setting>>,
}

#[derive(Debug)]
pub enum RowPattern {
    Variable(Ident),
    Start,
    End,
    /// Empty for the pattern that matches no row.
    Sequence(Vec<RowPattern>),
    Alternatives(Vec<RowPattern>),
    Nested(Box<RowPattern>),
    Repeated {
        pattern: Box<RowPattern>,
        times: Repetition,
        is_reluctant: bool,
    },
}

#[derive(Debug)]
pub enum Repetition {
    Any,
    AtLeastOnce,
    AtMostOnce,
    Exactly(ExprId),
    Between(Option<ExprId>, Option<ExprId>),
}
