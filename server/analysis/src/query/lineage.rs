//! Follows a column back through CTEs and subqueries to the stored columns that it comes from.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Binding, ColumnId, Origin, Query, RelationKind, Summary, SummaryColumn};
use crate::sap;
use crate::syntax::sql::{ExprId, ExprKind, SubqueryKind, TableId, TableSource};
use crate::text::Name;

/// A field of a raw table. The dictionary may not know it.
#[derive(Clone, Debug)]
pub struct SapField {
    pub table: Arc<sap::Table>,
    pub name: Name,
}

impl SapField {
    pub fn known(&self) -> Option<&sap::Field> {
        self.table.field(&self.name)
    }

    pub fn kind(&self) -> Option<sap::Kind> {
        self.known().map(|known| known.kind)
    }
}

impl PartialEq for SapField {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.table.name == other.table.name
    }
}

impl Query {
    /// The column that an expression is, if it is nothing more.
    pub fn plain_column(&self, expr: ExprId) -> Option<ColumnId> {
        let expr = self.tree.unnested(expr);
        let ExprKind::Path(parts) = &self.tree[expr].kind else { return None };
        match self.binding(expr) {
            Binding::Column { column, part, .. } if usize::from(part) + 1 == parts.len() => Some(column),
            Binding::Alias(column) if parts.len() == 1 => Some(column),
            _ => None,
        }
    }

    /// The column that this one copies unchanged, one step back.
    pub fn copied(&self, column: ColumnId) -> Option<ColumnId> {
        match self[column].origin {
            Origin::Item { expr, .. } => self.plain_column(expr),
            Origin::Star { column, .. } => Some(column),
            Origin::Stored(_) | Origin::Branches { .. } => None,
        }
    }

    /// Where a chain of copies starts: at a stored column, a computed one, or a set operation.
    pub fn original(&self, column: ColumnId) -> ColumnId {
        std::iter::successors(Some(column), |column| self.copied(*column)).last().unwrap_or(column)
    }

    /// The table that a stored column is read from.
    pub fn stored_in(&self, column: ColumnId) -> Option<TableId> {
        if let Origin::Stored(table) = self[column].origin { Some(table) } else { None }
    }

    /// The field of a raw table that a column copies within this statement.
    pub fn raw_field(&self, column: ColumnId) -> Option<SapField> {
        let original = self.original(column);
        let table = self.sap_table(self.stored_in(original)?)?;
        Some(SapField { table: table.clone(), name: self[original].name.clone() })
    }

    /// The column of an upstream product that a column copies.
    pub fn upstream_column(&self, column: ColumnId) -> Option<(&Summary, &SummaryColumn)> {
        let original = self.original(column);
        let RelationKind::Product(summary) = self.kind(self.stored_in(original)?) else { return None };
        Some((summary, summary.column(&self[original].name)?))
    }

    /// The SAP field that a column copies, here or through upstream products.
    pub fn sap_field(&self, column: ColumnId) -> Option<SapField> {
        self.raw_field(column).or_else(|| self.upstream_column(column)?.1.field.clone())
    }

    /// The SAP field that a column would be named after: the one that it copies, else the first that feeds it.
    pub fn named_field(&self, column: ColumnId) -> Option<SapField> {
        let is_data =
            |field: &SapField| field.table.name != sap::CURRENCY_DECIMALS && field.kind() != Some(sap::Kind::Technical);
        let feeding = || self.sources([column]).filter_map(|(_, source)| self.sap_field(source)).find(is_data);
        self.sap_field(column).filter(is_data).or_else(feeding)
    }

    /// The columns whose values an expression reads, the results of its subqueries included.
    pub fn columns_in(&self, expr: ExprId) -> Vec<ColumnId> {
        let mut columns = Vec::new();
        for part in self.tree.descendants(expr) {
            match self.tree[part].kind {
                ExprKind::Subquery { kind: SubqueryKind::Exists, .. } => {}
                ExprKind::Subquery { query, .. } => columns.extend(&self.output_of(query).columns),
                _ => columns.extend(self.binding(part).column()),
            }
        }
        columns
    }

    /// The columns that this one is made from, one step back.
    pub fn inputs(&self, column: ColumnId) -> Vec<ColumnId> {
        match &self[column].origin {
            Origin::Item { expr, .. } => self.columns_in(*expr),
            Origin::Star { column, .. } => vec![*column],
            Origin::Branches { columns, .. } => columns.to_vec(),
            Origin::Stored(table) => match self.tree[*table].source {
                TableSource::Unnest { array, .. } => self.columns_in(array),
                _ => Vec::new(),
            },
        }
    }

    /// These columns and all that they are made from, each once.
    pub fn ancestors(&self, columns: impl IntoIterator<Item = ColumnId>) -> impl Iterator<Item = ColumnId> {
        let mut pending: Vec<_> = columns.into_iter().collect();
        pending.reverse();
        let mut seen = FxHashSet::default();
        std::iter::from_fn(move || {
            let next = std::iter::from_fn(|| pending.pop()).find(|column| seen.insert(*column))?;
            pending.extend(self.inputs(next).into_iter().rev());
            Some(next)
        })
    }

    /// The stored columns that feed these, with their tables. Arrays are looked through.
    pub fn sources(&self, columns: impl IntoIterator<Item = ColumnId>) -> impl Iterator<Item = (TableId, ColumnId)> {
        let stored = self.ancestors(columns).filter_map(|column| Some((self.stored_in(column)?, column)));
        stored.filter(|(table, _)| !matches!(self.kind(*table), RelationKind::Array(_)))
    }

    /// The tables outside the statement that give a relation its rows: itself, or those behind its CTEs and subqueries.
    pub fn base_tables(&self, table: TableId) -> Vec<TableId> {
        let (mut pending, mut seen, mut bases) = (vec![table], FxHashSet::default(), Vec::new());
        while let Some(table) = pending.pop() {
            match self.inner_query(table) {
                Some(inner) if seen.insert(inner) => {
                    pending.extend(self.selects_of(inner).into_iter().flat_map(|select| self.tables_of(select)).rev());
                }
                None if !matches!(self.kind(table), RelationKind::Array(_)) => bases.push(table),
                _ => {}
            }
        }
        bases
    }

    /// Whether SAP data reaches this statement, directly or through upstream products.
    pub fn reads_sap(&self) -> bool {
        self.relations().any(|(_, relation)| match &relation.kind {
            RelationKind::Sap(_) => true,
            RelationKind::Product(summary) => summary.reads_sap,
            _ => false,
        })
    }
}
