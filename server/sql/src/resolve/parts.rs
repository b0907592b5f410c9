//! What resolving a query finds out: the relations it reads, the columns that flow through it, and its faults.

use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Schema;
use crate::syntax::{CteId, ExprId, Ident, QueryId, SelectId, TableId};
use crate::text::{Name, TextRange, fold_case, has_upper_case};
use crate::types::Type;

/// One use of a table, CTE, subquery or array.
#[derive(Clone, Debug)]
pub struct Relation {
    /// The name that qualifies its columns, as written: its alias, else the last part of its name, else nothing.
    pub alias: Name,
    pub kind: RelationKind,
    pub select: SelectId,
    /// Whether an outer join may fill its columns with nulls.
    pub is_optional: bool,
}

#[derive(Clone, Debug, Default)]
pub enum RelationKind {
    /// A table outside the statement.
    Stored(Arc<dyn Schema>),
    Cte(CteId),
    /// Also a pivot, or the input of a pipe operator.
    Subquery(QueryId),
    /// The elements of an array, with their type if it is a plain one.
    Array(Option<Type>),
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnId(pub(super) u32);

/// A column that a query reads or makes. Origins only lead to earlier columns, so walks always end.
#[derive(Clone, Debug)]
pub struct Column {
    /// As written. Empty for an expression without a name.
    pub name: Name,
    pub origin: Origin,
    pub value_type: Option<ValueType>,
}

#[derive(Clone, Debug)]
pub enum Origin {
    /// Read from outside the statement: from a stored table, an array, or a relation of unknown columns.
    Stored(TableId),
    /// Computed by an item of a select list, which includes the `REPLACE` of a star.
    Item { select: SelectId, item: usize, expr: ExprId },
    /// Passed on by a star.
    Star { select: SelectId, item: usize, table: TableId, column: ColumnId },
    /// The column of each branch of a set operation. Not complete where a branch's columns are unknown.
    Branches { columns: Box<[ColumnId]>, complete: bool },
    /// A field of the struct that the expression `of` builds, with its value. It is no column of any relation.
    Field { of: ExprId, position: usize, expr: ExprId },
    /// A field of a struct or of a whole row, which `value.*` or `AS VALUE` makes a column.
    Unpacked { select: SelectId, item: usize, column: ColumnId },
    /// The values of an `UNPIVOT`, which come from each of `columns` in turn, or without any its labels.
    Unpivoted { select: SelectId, name: Ident, columns: Box<[ColumnId]> },
}

/// Where the fields of a struct come from. An array has those of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fields {
    /// The columns of a relation, whose whole row it is.
    Row(TableId),
    /// Those that a `STRUCT(…)` lists.
    Struct(ExprId),
    /// The columns of a `SELECT AS STRUCT`.
    Query(QueryId),
}

/// A value that an `INSERT`, `UPDATE` or `MERGE` puts in a column of its target.
#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub column: ColumnId,
    pub value: Written,
}

#[derive(Clone, Copy, Debug)]
pub enum Written {
    Expr(ExprId),
    /// Of the inserted query, or of the source of a `MERGE`.
    Column(ColumnId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueType {
    pub of: Type,
    /// It rests on built-in knowledge, from which the user's replication may differ.
    pub is_assumed: bool,
}

impl ValueType {
    pub fn certain(of: Type) -> Self {
        Self { of, is_assumed: false }
    }

    /// That of an array's elements.
    pub fn element(&self) -> Option<Self> {
        Self { of: self.of.element()?.clone(), ..*self }.known()
    }

    /// That of a struct's field.
    pub fn field(&self, name: &str) -> Option<Self> {
        let field = self.of.fields()?.iter().find(|field| field.name.eq_ignore_ascii_case(name))?;
        Self { of: field.of.clone(), ..*self }.known()
    }

    /// Nothing in place of the unknown type.
    pub fn known(self) -> Option<Self> {
        (self.of != Type::Unknown).then_some(self)
    }
}

/// The columns of a select or query, in order.
#[derive(Clone, Debug, Default)]
pub struct Output {
    pub columns: Vec<ColumnId>,
    /// False where a star or a hole may supply more.
    pub complete: bool,
    /// An item is a hole or broken, or lacks the name that is being typed.
    pub has_unknown_items: bool,
    by_name: FxHashMap<Name, ColumnId>,
    repeated: FxHashSet<ColumnId>,
}

impl Output {
    pub(super) fn unknown() -> &'static Self {
        static UNKNOWN: LazyLock<Output> = LazyLock::new(Output::default);
        &UNKNOWN
    }

    pub(super) fn with_capacity(columns: usize) -> Self {
        let by_name = FxHashMap::with_capacity_and_hasher(columns, Default::default());
        Self { columns: Vec::with_capacity(columns), complete: true, by_name, ..Self::default() }
    }

    pub(super) fn push(&mut self, name: &Name, column: ColumnId) {
        self.columns.push(column);
        if !name.is_empty() {
            let first = *self.by_name.entry(fold_case(name)).or_insert(column);
            self.repeated.extend((first != column).then_some(first));
        }
    }

    /// Whether a later column has the name of this one.
    pub fn is_repeated(&self, column: ColumnId) -> bool {
        self.repeated.contains(&column)
    }

    /// The first column of this name, in any case.
    pub fn get(&self, name: &str) -> Option<ColumnId> {
        let folded = || self.by_name.get(name.to_ascii_lowercase().as_str());
        self.by_name.get(name).or_else(|| has_upper_case(name).then(folded).flatten()).copied()
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }
}

/// What a path such as `bkpf.bukrs` names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    /// `part` is where the column's name stands in the path: 1 after an alias, else 0. Later parts are struct fields.
    Column { table: TableId, column: ColumnId, part: u8 },
    /// An item of the same select, named in `GROUP BY`, `HAVING`, `QUALIFY` or `ORDER BY`.
    Alias(ColumnId),
    /// A relation's whole row, the qualifier of a star, or the qualifier of a column that was not found.
    Row(TableId),
    /// A variable, a name that cannot be resolved, or no path at all.
    #[default]
    None,
}

impl Binding {
    pub fn column(self) -> Option<ColumnId> {
        match self {
            Self::Column { column, .. } | Self::Alias(column) => Some(column),
            Self::Row(_) | Self::None => None,
        }
    }

    pub fn table(self) -> Option<TableId> {
        match self {
            Self::Column { table, .. } | Self::Row(table) => Some(table),
            Self::Alias(_) | Self::None => None,
        }
    }
}

/// Where an expression stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub select: SelectId,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Items,
    From,
    Where,
    GroupBy,
    Having,
    Qualify,
    Window,
    OrderBy,
    /// What a statement inserts or assigns.
    Values,
}

impl Part {
    /// Whether the names of the select's own items are in scope.
    pub fn sees_aliases(self) -> bool {
        matches!(self, Self::GroupBy | Self::Having | Self::Qualify | Self::OrderBy)
    }
}

/// What the queries around a select let it see.
#[derive(Clone, Debug)]
pub struct Scope {
    /// The select in whose expression it stands, and whose relations it may read.
    pub outer: Option<SelectId>,
    /// The query whose body it is, or one of whose branches.
    pub query: QueryId,
}

/// One column of a `USING` list, on both sides of the join.
#[derive(Clone, Debug)]
pub struct UsingColumn {
    pub name: Ident,
    pub left: Binding,
    pub right: Binding,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub select: SelectId,
    pub name: Name,
    /// The name in the SQL.
    pub range: TextRange,
    pub kind: ProblemKind,
}

#[derive(Clone, Debug)]
pub enum ProblemKind {
    UnknownAlias,
    /// A table name without a dataset that is no CTE.
    UnknownCte,
    /// Two relations of one select, or two CTEs of one `WITH`, have this name.
    DuplicateAlias,
    /// None of these relations has it.
    UnknownColumn {
        tables: Vec<TableId>,
    },
    /// A struct has only these fields.
    UnknownField {
        fields: Vec<Name>,
    },
    /// The select's `WINDOW` clause does not define it.
    UnknownWindow,
    /// An `INSERT` gives another number of values than it has columns. The name is empty.
    ValueCount {
        columns: usize,
        values: usize,
    },
    /// Each of these relations has it, or the only one has it twice.
    AmbiguousColumn {
        tables: Vec<TableId>,
    },
}
