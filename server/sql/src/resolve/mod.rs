//! Resolves SQL: what each name means, which columns come out, and where each comes from.

mod catalog;
mod conditions;
mod fields;
mod lineage;
mod occurrences;
mod parts;
mod placement;
mod resolver;
mod scope;
mod typing;

use std::ops::Index;
use std::sync::Arc;

pub use catalog::{Catalog, Listed, Schema};
pub use conditions::Read;
pub use occurrences::{Occurrence, Referent, Usage};
pub use parts::*;
pub use placement::{Folding, Misplaced, Obstacle};
use rustc_hash::FxHashMap;
pub use typing::{
    ArgumentFault, Expectation, Judged, LiteralFault, LiteralKind, Site, TypeError, TypeFault, Typed, TypingFault,
};

use crate::syntax::{
    Body, ExprId, ExprKind, Form, Ident, Item, QueryId, RowForm, Select, SelectId, StatementKind, TableId, Tree,
};
use crate::text::Name;

/// A tree, with what each of its names means.
#[derive(Debug)]
pub struct ResolvedSql {
    pub tree: Arc<Tree>,
    pub problems: Vec<Problem>,
    pub type_errors: Vec<TypeError>,
    pub writes: Vec<Write>,
    columns: Vec<Column>,
    relations: Vec<Option<Relation>>,
    using_columns: Vec<Vec<UsingColumn>>,
    scopes: Vec<Option<Scope>>,
    select_outputs: Vec<Output>,
    /// Only for queries whose body is a set operation.
    combined_outputs: Vec<Output>,
    /// For a later branch's column that repeats the name of the first branch's, that one.
    first_branches: FxHashMap<ColumnId, ColumnId>,
    bindings: Vec<Binding>,
    places: Vec<Option<Place>>,
    types: Vec<Option<ValueType>>,
    structs: fields::Structs,
    /// The column behind each array that a `FROM` clause names by a path.
    array_columns: FxHashMap<TableId, ColumnId>,
}

impl ResolvedSql {
    pub fn new(tree: Arc<Tree>, catalog: &dyn Catalog) -> Self {
        let mut query = Self {
            problems: Vec::new(),
            type_errors: Vec::new(),
            writes: Vec::new(),
            structs: fields::Structs::default(),
            array_columns: FxHashMap::default(),
            first_branches: FxHashMap::default(),
            columns: Vec::new(),
            relations: vec![None; tree.tables.len()],
            using_columns: vec![Vec::new(); tree.tables.len()],
            scopes: vec![None; tree.selects.len()],
            select_outputs: vec![Output::default(); tree.selects.len()],
            combined_outputs: vec![Output::default(); tree.queries.len()],
            bindings: vec![Binding::None; tree.exprs.len()],
            places: vec![None; tree.exprs.len()],
            types: vec![None; tree.exprs.len()],
            tree: tree.clone(),
        };
        resolver::statements(&mut query, &tree, catalog);
        query.columns.shrink_to_fit();
        query
    }

    /// Every column that is read or made. Each comes after those that it is made from.
    pub fn columns(&self) -> impl Iterator<Item = ColumnId> + use<> {
        (0..).map(ColumnId).take(self.columns.len())
    }

    /// The statement whose rows become the table.
    pub fn root(&self) -> Option<QueryId> {
        self.tree.statements.iter().find_map(|statement| match statement.kind {
            StatementKind::Query(query) => Some(query),
            _ => None,
        })
    }

    /// The columns that are known to come out, even if there may be more.
    pub fn output(&self) -> Option<&Output> {
        self.root().map(|root| self.output_of(root))
    }

    /// The output, if every column of it is known.
    pub fn known_output(&self) -> Option<&Output> {
        self.output().filter(|output| output.complete)
    }

    /// The output columns that are known and have a name.
    pub fn named_columns(&self) -> impl Iterator<Item = (ColumnId, &Name)> {
        let columns = self.output().into_iter().flat_map(|output| &output.columns);
        columns.map(|column| (*column, &self[*column].name)).filter(|(_, name)| !name.is_empty())
    }

    pub fn output_of(&self, query: QueryId) -> &Output {
        self.body_output(query, &self.tree[query].body)
    }

    /// The columns of the body of `query`, or of one of its branches.
    pub fn body_output(&self, query: QueryId, body: &Body) -> &Output {
        match body {
            Body::Select(select) => self.select_output(*select),
            Body::Nested(inner) => self.output_of(*inner),
            Body::SetOperation(_) => &self.combined_outputs[query.index()],
            Body::Unknown => Output::unknown(),
        }
    }

    pub fn select_output(&self, select: SelectId) -> &Output {
        &self.select_outputs[select.index()]
    }

    /// The column that is the value of a subquery, or the element of `ARRAY(…)`. One that makes structs has none.
    pub fn scalar_column(&self, query: QueryId) -> Option<ColumnId> {
        let has_columns =
            self.selects_of(query).first().is_some_and(|select| self.tree[*select].row == RowForm::Columns);
        self.output_of(query).columns.first().copied().filter(|_| has_columns)
    }

    /// The selects that give a query its rows: one, or one for each branch. The first names the columns.
    pub fn selects_of(&self, query: QueryId) -> Vec<SelectId> {
        self.selects_in(&self.tree[query].body)
    }

    pub fn selects_in(&self, body: &Body) -> Vec<SelectId> {
        match body {
            Body::Select(select) => vec![*select],
            Body::Nested(inner) => self.selects_of(*inner),
            Body::SetOperation(set) => set.branches.iter().flat_map(|branch| self.selects_in(branch)).collect(),
            Body::Unknown => Vec::new(),
        }
    }

    /// Every select whose names were resolved.
    pub fn selects(&self) -> impl Iterator<Item = (SelectId, &Select)> {
        self.tree.all_selects().filter(|(select, _)| self.scopes[select.index()].is_some())
    }

    pub fn relations(&self) -> impl Iterator<Item = (TableId, &Relation)> {
        (0..).map(TableId).zip(&self.relations).filter_map(|(table, relation)| Some((table, relation.as_ref()?)))
    }

    pub fn relation(&self, table: TableId) -> Option<&Relation> {
        self.relations[table.index()].as_ref()
    }

    pub fn kind(&self, table: TableId) -> &RelationKind {
        self.relation(table).map_or(&RelationKind::Unknown, |relation| &relation.kind)
    }

    pub fn schema(&self, table: TableId) -> Option<&dyn Schema> {
        if let RelationKind::Stored(schema) = self.kind(table) { Some(schema.as_ref()) } else { None }
    }

    /// The tables of a select's `FROM` clause.
    pub fn tables_of(&self, select: SelectId) -> &[TableId] {
        self.tree[select].tables()
    }

    /// The query behind a CTE or subquery.
    pub fn inner_query(&self, table: TableId) -> Option<QueryId> {
        match self.kind(table) {
            RelationKind::Cte(cte) => Some(self.tree[*cte].query),
            RelationKind::Subquery(query) => Some(*query),
            _ => None,
        }
    }

    pub fn using_columns(&self, table: TableId) -> &[UsingColumn] {
        &self.using_columns[table.index()]
    }

    /// What a path, or a position in `GROUP BY` or `ORDER BY`, names.
    pub fn binding(&self, expr: ExprId) -> Binding {
        self.bindings[expr.index()]
    }

    pub fn place(&self, expr: ExprId) -> Option<Place> {
        self.places[expr.index()]
    }

    pub fn type_of(&self, expr: ExprId) -> Option<&ValueType> {
        self.types[expr.index()].as_ref()
    }

    /// The item that makes a column; for a set operation, the one in its first branch.
    pub fn item_of(&self, column: ColumnId) -> Option<(SelectId, &Item)> {
        match &self[column].origin {
            Origin::Item { select, item, .. }
            | Origin::Star { select, item, .. }
            | Origin::Unpacked { select, item, .. } => Some((*select, &self.tree[*select].items[*item])),
            Origin::Branches { columns, .. } => self.item_of(*columns.first()?),
            Origin::Stored(_) | Origin::Field { .. } | Origin::Unpivoted { .. } => None,
        }
    }

    /// Where a column's name is written: its alias, the last part of its path, or that of the column behind a star.
    pub fn name_of(&self, mut column: ColumnId) -> Option<&Ident> {
        loop {
            column = match &self[column].origin {
                Origin::Item { select, item, expr } => {
                    return match &self.tree[*select].form {
                        Form::Pivot(pivot) => pivot
                            .values
                            .iter()
                            .filter_map(|(_, alias)| alias.as_ref())
                            .find(|alias| alias.is(&self[column].name)),
                        _ => self.tree[*select].items[*item].name(&self.tree, *expr),
                    };
                }
                Origin::Field { of, position, expr } => {
                    let ExprKind::Struct(fields) = &self.tree[*of].kind else { return None };
                    return fields.name(&self.tree, *position, *expr);
                }
                Origin::Unpivoted { name, .. } => return Some(name),
                Origin::Star { column, .. } | Origin::Unpacked { column, .. } => *column,
                Origin::Branches { columns, .. } => *columns.first()?,
                Origin::Stored(_) => return None,
            }
        }
    }

    /// The part of a path that names its column.
    pub fn column_ident(&self, expr: ExprId) -> Option<&Ident> {
        match (&self.tree[expr].kind, self.binding(expr)) {
            (ExprKind::Path(parts), Binding::Column { part, .. }) => parts.get(usize::from(part)),
            (ExprKind::Path(parts), Binding::Alias(_)) => parts.first(),
            _ => None,
        }
    }
}

impl Index<ColumnId> for ResolvedSql {
    type Output = Column;

    fn index(&self, column: ColumnId) -> &Column {
        &self.columns[column.0 as usize]
    }
}
