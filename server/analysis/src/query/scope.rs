//! What is in scope at a place in the SQL.

use std::sync::Arc;

use super::{ColumnId, Query, RelationKind, SapField, Scope, ValueType};
use crate::sap;
use crate::syntax::sql::{CteId, ExprId, SelectId, TableId};
use crate::text::{Name, TextSize, fold_case};

/// A column that a relation has, whether or not the query reads it.
pub struct OfferedColumn {
    pub name: Name,
    pub value_type: Option<ValueType>,
    /// The SAP field that it is or copies.
    pub field: Option<SapField>,
}

impl OfferedColumn {
    pub fn all_of(raw: &Arc<sap::Table>) -> impl Iterator<Item = Self> {
        raw.fields().map(|field| Self {
            name: field.name.clone(),
            value_type: ValueType::of_field(field),
            field: Some(SapField { table: raw.clone(), name: field.name.clone() }),
        })
    }
}

impl Query {
    pub fn scope(&self, select: SelectId) -> Option<&Scope> {
        self.scopes[select.index()].as_ref()
    }

    /// The innermost select around an offset. White space and `ORDER BY` after a select count as its own.
    pub fn select_at(&self, offset: TextSize) -> Option<SelectId> {
        let started = self.selects().filter(|(_, select)| select.range.start() <= offset);
        let open = started.filter(|(select, _)| {
            self.scope(*select).is_some_and(|scope| offset <= self.next_token_start(self.tree[scope.query].range.end()))
        });
        open.max_by_key(|(_, select)| select.range.start()).map(|(select, _)| select)
    }

    fn next_token_start(&self, offset: TextSize) -> TextSize {
        let next = self.tree.tokens.partition_point(|token| token.range.start() < offset);
        self.tree.tokens.get(next).map_or(TextSize::of(self.sql.text.as_str()), |token| token.range.start())
    }

    /// The innermost expression that holds or ends at an offset.
    pub fn expr_at(&self, offset: TextSize) -> Option<ExprId> {
        let around = self.tree.all_exprs().filter(|(_, expr)| expr.range.contains_inclusive(offset));
        around.min_by_key(|(_, expr)| expr.range.len()).map(|(expr, _)| expr)
    }

    /// The tables that a select's expressions may read: its own, then those of the selects around it.
    pub fn tables_in_scope(&self, select: SelectId) -> impl Iterator<Item = TableId> {
        let selects = std::iter::successors(Some(select), |select| self.scope(*select)?.outer);
        selects.flat_map(|select| self.tables_of(select)).copied()
    }

    pub fn table_in_scope(&self, select: SelectId, alias: &str) -> Option<TableId> {
        self.tables_in_scope(select).find(|table| self.alias(*table).eq_ignore_ascii_case(alias))
    }

    /// The name that qualifies a table's columns, which is empty if it has none.
    pub fn alias(&self, table: TableId) -> &str {
        self.relation(table).map_or("", |relation| &relation.alias)
    }

    /// The columns that a relation is known to have.
    pub fn offered_columns(&self, table: TableId) -> Vec<OfferedColumn> {
        if let Some(inner) = self.inner_query(table) {
            let named = self.output_of(inner).columns.iter().filter(|column| !self[**column].name.is_empty());
            return named.map(|column| self.offered(*column)).collect();
        }
        match self.kind(table) {
            RelationKind::Sap(raw) => OfferedColumn::all_of(raw).collect(),
            RelationKind::Product(summary) | RelationKind::Own(summary) => summary
                .columns()
                .map(|column| OfferedColumn {
                    name: column.name.clone(),
                    value_type: column.value_type,
                    field: column.field.clone(),
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The SAP field that the column `name` of a relation is or copies.
    pub fn offered_field(&self, table: TableId, name: &Name) -> Option<SapField> {
        match self.kind(table) {
            RelationKind::Sap(raw) => Some(SapField { table: raw.clone(), name: fold_case(name) }),
            RelationKind::Product(summary) => summary.column(name)?.field.clone(),
            _ => self.sap_field(self.output_of(self.inner_query(table)?).get(name)?),
        }
    }

    /// The name under which a relation offers a field of the raw table `raw`.
    pub fn offered_copy(&self, table: TableId, raw: &str, field: &Name) -> Option<Name> {
        if let Some(own) = self.sap_table(table) {
            return (own.name == raw).then(|| field.clone());
        }
        let is_it = |found: &SapField| found.table.name == raw && found.name == *field;
        Some(self.offered_columns(table).into_iter().find(|column| column.field.as_ref().is_some_and(is_it))?.name)
    }

    fn offered(&self, column: ColumnId) -> OfferedColumn {
        OfferedColumn {
            name: self[column].name.clone(),
            value_type: self[column].value_type,
            field: self.sap_field(column),
        }
    }

    /// The CTEs that a select may read, from the nearest `WITH` outward.
    pub fn ctes_in_scope(&self, select: SelectId) -> impl Iterator<Item = CteId> {
        let range = self.tree[select].range;
        let withs = self.tree.queries.iter().filter(move |query| query.range.contains_range(range));
        withs.filter_map(|query| query.with.as_ref()).flat_map(move |with| {
            with.ctes.iter().copied().filter(move |cte| with.recursive || self.tree[*cte].range.end() <= range.start())
        })
    }
}
