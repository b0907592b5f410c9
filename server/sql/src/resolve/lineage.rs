//! Follows a column back through CTEs and subqueries to the stored columns that it comes from.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Binding, ColumnId, Origin, RelationKind, ResolvedSql};
use crate::syntax::{ExprId, ExprKind, Form, SubqueryKind, TableId, TableSource};

impl ResolvedSql {
    /// The column, or the field of a struct, that an expression is, if it is nothing more.
    pub fn plain_column(&self, expr: ExprId) -> Option<ColumnId> {
        let expr = self.tree.unnested(expr);
        match self.field_names(expr).len().checked_sub(1) {
            Some(last) => Some(self.field_reads(expr).nth(last)?.1),
            None => self.binding(expr).column().filter(|_| matches!(self.tree[expr].kind, ExprKind::Path(_))),
        }
    }

    /// The column that this one copies unchanged, one step back.
    pub fn copied(&self, column: ColumnId) -> Option<ColumnId> {
        match self[column].origin {
            Origin::Item { expr, .. } | Origin::Field { expr, .. } => self.plain_column(expr),
            Origin::Star { column, .. } | Origin::Unpacked { column, .. } => Some(column),
            Origin::Stored(_) | Origin::Branches { .. } | Origin::Unpivoted { .. } => None,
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

    /// The columns whose values an expression reads, the results of its subqueries included. Of a struct, only the
    /// field that is named counts.
    pub fn columns_in(&self, expr: ExprId) -> Vec<ColumnId> {
        let (mut columns, mut pending) = (Vec::new(), SmallVec::<[ExprId; 8]>::from_slice(&[expr]));
        while let Some(part) = pending.pop() {
            if let Some((_, field)) = self.field_reads(part).last() {
                columns.push(field);
                continue;
            }
            match (&self.tree[part].kind, self.binding(part)) {
                (ExprKind::Subquery { kind: SubqueryKind::Exists, .. }, _) => {}
                (ExprKind::Subquery { query, .. }, _) => columns.extend(&self.output_of(*query).columns),
                (_, Binding::Row(_)) => {
                    columns.extend(self.fields_of(part).map_or(&[][..], |row| self.field_columns(row)))
                }
                (_, binding) => columns.extend(binding.column()),
            }
            pending.extend(self.tree[part].operands.iter().rev().copied());
        }
        columns
    }

    /// The columns that this one is made from, one step back.
    pub fn inputs(&self, column: ColumnId) -> Vec<ColumnId> {
        match &self[column].origin {
            Origin::Item { select, expr, .. } => match &self.tree[*select].form {
                Form::Pivot(pivot) => [self.columns_in(*expr), self.columns_in(pivot.key)].concat(),
                _ => self.columns_in(*expr),
            },
            Origin::Field { expr, .. } => self.columns_in(*expr),
            Origin::Star { column, .. } | Origin::Unpacked { column, .. } => vec![*column],
            Origin::Branches { columns, .. } | Origin::Unpivoted { columns, .. } => columns.to_vec(),
            Origin::Stored(table) => match self.tree[*table].source {
                TableSource::Unnest { array } => self.columns_in(array),
                _ => self.array_columns.get(table).copied().into_iter().collect(),
            },
        }
    }

    /// These columns and all that they are made from, each once.
    pub fn ancestors(&self, columns: impl IntoIterator<Item = ColumnId>) -> impl Iterator<Item = ColumnId> {
        let mut pending: Vec<_> = columns.into_iter().collect();
        pending.reverse();
        let mut seen = FxHashSet::with_capacity_and_hasher(2 * pending.len(), Default::default());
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
}
