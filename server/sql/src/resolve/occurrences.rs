//! Each place where the SQL spells a column, an alias, a CTE or a table, and which one it means.

use super::{Binding, Column, ColumnId, Fields, Origin, RelationKind, ResolvedSql};
use crate::syntax::{CteId, ExprId, ExprKind, Form, Ident, ItemKind, Select, SelectId, Star, TableId, TableSource};
use crate::text::TextSize;

#[derive(Clone, Copy, Debug)]
pub struct Occurrence<'a> {
    pub ident: &'a Ident,
    pub referent: Referent,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    Column(ColumnId),
    /// The alias that is written after this table.
    Alias(TableId),
    Cte(CteId),
    /// What this table reads from outside the statement.
    Table(TableId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Reads,
    /// It stands in the `USING` list of this table's join, and so occurs once for each side.
    Joins(TableId),
    Declares,
    /// It names an item that has no alias, and so also occurs as what the item reads.
    Implies {
        item_end: TextSize,
    },
}

impl Usage {
    pub fn is_declaration(self) -> bool {
        matches!(self, Self::Declares | Self::Implies { .. })
    }
}

struct Collector<'a, F> {
    query: &'a ResolvedSql,
    is_wanted: F,
    found: Vec<Occurrence<'a>>,
}

impl ResolvedSql {
    /// The resolved names that `is_wanted` picks. Where one both reads and declares, its reading comes first.
    pub fn occurrences(&self, is_wanted: impl Fn(&Ident) -> bool) -> Vec<Occurrence<'_>> {
        let mut collector = Collector { query: self, is_wanted, found: Vec::new() };
        for (expr, _) in self.tree.all_exprs() {
            collector.path(expr);
            collector.fields(expr);
        }
        self.relations().for_each(|(table, relation)| collector.table(table, relation.select));
        self.selects().for_each(|(id, select)| collector.items(id, select));
        for (id, cte) in self.tree.all_ctes() {
            collector.add(&cte.name, Usage::Declares, || Some(Referent::Cte(id)));
        }
        collector.found
    }

    /// The column that gives this one its name: an item, or a stored column behind stars.
    ///
    /// A later branch of a set operation that repeats the name of the first counts as the first.
    pub fn namer(&self, column: ColumnId) -> ColumnId {
        let named_after = |&column: &ColumnId| match &self[column].origin {
            Origin::Stored(_) | Origin::Field { .. } | Origin::Unpivoted { .. } => None,
            Origin::Star { column, .. } | Origin::Unpacked { column, .. } => Some(*column),
            Origin::Branches { columns, .. } => columns.first().copied(),
            Origin::Item { select, item, .. } => match &self.tree[*select].items[*item].kind {
                ItemKind::Star(star) if !star.rename.is_empty() => None,
                ItemKind::Star(star) => self.columns_behind(*select, star, &self[column].name).next(),
                _ => self.first_branches.get(&column).copied(),
            },
        };
        let earlier = |column: &ColumnId| named_after(column).filter(|earlier| earlier < column);
        std::iter::successors(Some(column), earlier).last().unwrap_or(column)
    }

    /// The tables whose columns a star passes on.
    pub fn tables_behind(&self, select: SelectId, star: &Star) -> Vec<TableId> {
        match star.qualifier.map(|qualifier| self.binding(qualifier)) {
            None => self.tables_of(select).to_vec(),
            Some(Binding::Row(table)) => vec![table],
            Some(_) => Vec::new(),
        }
    }

    /// Whether each name means what it does in `other`, a query that differs only in its names.
    pub fn resolves_like(&self, other: &Self) -> bool {
        let joins = |query: &Self| -> Vec<_> {
            query.using_columns.iter().flatten().map(|column| (column.left, column.right)).collect()
        };
        let inner_queries = |query: &Self| -> Vec<_> { query.relations().map(|it| query.inner_query(it.0)).collect() };
        let matches_alike = |(own, other): (&Column, &Column)| match (&own.origin, &other.origin) {
            (Origin::Branches { columns: own, .. }, Origin::Branches { columns: other, .. }) => own == other,
            _ => true,
        };
        self.bindings == other.bindings
            && self.columns.iter().zip(&other.columns).all(matches_alike)
            && self.structs.reads == other.structs.reads
            && self.columns.len() == other.columns.len()
            && joins(self) == joins(other)
            && inner_queries(self) == inner_queries(other)
    }

    fn columns_behind(&self, select: SelectId, star: &Star, name: &str) -> impl Iterator<Item = ColumnId> {
        self.tables_behind(select, star).into_iter().filter_map(move |table| self.column_of(table, name))
    }

    /// The column of a relation, if the query makes or reads one of this name.
    pub fn column_of(&self, table: TableId, name: &str) -> Option<ColumnId> {
        if let Some(inner) = self.inner_query(table) {
            return self.output_of(inner).get(name);
        }
        self.columns()
            .find(|column| self.stored_in(*column) == Some(table) && self[*column].name.eq_ignore_ascii_case(name))
    }

    /// What a table's qualifier stands for: its alias, or without one the table itself.
    pub fn qualifier_of(&self, table: TableId) -> Referent {
        if self.tree[table].alias.is_some() { Referent::Alias(table) } else { self.source_of(table) }
    }

    fn source_of(&self, table: TableId) -> Referent {
        if let RelationKind::Cte(cte) = self.kind(table) { Referent::Cte(*cte) } else { Referent::Table(table) }
    }
}

impl<'a, F: Fn(&Ident) -> bool> Collector<'a, F> {
    fn add<I: IntoIterator<Item = Referent>>(&mut self, ident: &'a Ident, usage: Usage, referents: impl FnOnce() -> I) {
        if (self.is_wanted)(ident) && !ident.is_unknown() {
            self.found.extend(referents().into_iter().map(|referent| Occurrence { ident, referent, usage }));
        }
    }

    fn path(&mut self, expr: ExprId) {
        let query = self.query;
        let ExprKind::Path(parts) = &query.tree[expr].kind else { return };
        let (qualifier, column) = match query.binding(expr) {
            Binding::Row(table) => (Some(table), None),
            Binding::Column { table, .. } if query.is_element(table, &parts[0].name) => (Some(table), None),
            Binding::Column { table, column, part } => ((part > 0).then_some(table), Some(column)),
            Binding::Alias(column) => (None, Some(column)),
            Binding::None => return,
        };
        let named =
            |table| query.carried_tables(table).find(|carried| parts[0].is(query.alias(*carried))).unwrap_or(table);
        self.add(&parts[0], Usage::Reads, || qualifier.map(|table| query.qualifier_of(named(table))));
        if let Some(name) = query.column_ident(expr) {
            self.add(name, Usage::Reads, || column.map(Referent::Column));
        }
    }

    /// The fields that an expression reads, and those that it declares.
    fn fields(&mut self, expr: ExprId) {
        let query = self.query;
        for (name, field) in query.field_reads(expr) {
            self.add(name, Usage::Reads, || Some(Referent::Column(field)));
        }
        let ExprKind::Struct(fields) = &query.tree[expr].kind else { return };
        let values = query.tree[expr].operands.iter().zip(&fields.aliases);
        for (&field, (value, alias)) in query.field_columns(Fields::Struct(expr)).iter().zip(values) {
            let is_implied = alias.is_none() && fields.of.is_none();
            self.declare(field, is_implied.then(|| query.tree[*value].range.end()));
        }
    }

    /// `item_end` is given where no alias is written.
    fn declare(&mut self, column: ColumnId, item_end: Option<TextSize>) {
        let usage = item_end.map_or(Usage::Declares, |item_end| Usage::Implies { item_end });
        if let Some(name) = self.query.name_of(column) {
            self.add(name, usage, || Some(Referent::Column(column)));
        }
    }

    fn table(&mut self, id: TableId, select: SelectId) {
        let (query, table) = (self.query, &self.query.tree[id]);
        match (&table.source, query.kind(id), table.name()) {
            (TableSource::Path { parts, .. }, RelationKind::Array(_), _) => {
                let owner = query.table_in_scope(select, &parts[0].name);
                self.add(&parts[0], Usage::Reads, || owner.map(|owner| query.qualifier_of(owner)));
                self.add(&parts[1], Usage::Reads, || query.column_of(owner?, &parts[1].name).map(Referent::Column));
            }
            (_, _, Some(name)) => self.add(name, Usage::Reads, || Some(query.source_of(id))),
            (_, _, None) => {}
        }
        if let Some(alias) = &table.alias {
            self.add(alias, Usage::Declares, || Some(Referent::Alias(id)));
        }
        for using in query.using_columns(id) {
            let sides = [using.left, using.right].into_iter().filter_map(Binding::column);
            self.add(&using.name, Usage::Joins(id), || sides.map(Referent::Column));
        }
    }

    fn items(&mut self, id: SelectId, select: &'a Select) {
        let query = self.query;
        for item in &select.items {
            let ItemKind::Star(star) = &item.kind else { continue };
            for name in star.except.iter().chain(star.replace.iter().map(|(_, name)| name)) {
                self.add(name, Usage::Reads, || query.columns_behind(id, star, &name.name).map(Referent::Column));
            }
        }
        for &column in &query.select_output(id).columns {
            match query[column].origin {
                Origin::Item { item, .. } => match &select.items[item].kind {
                    ItemKind::Expr { alias, .. } => {
                        let is_implied = alias.is_none() && !matches!(select.form, Form::Pivot(_));
                        self.declare(column, is_implied.then(|| select.items[item].range.end()));
                    }
                    ItemKind::Star(star) if !star.rename.is_empty() => self.declare(column, None),
                    ItemKind::Star(_) | ItemKind::Unknown => {}
                },
                Origin::Unpivoted { .. } => self.declare(column, None),
                _ => {}
            }
        }
    }
}
