//! What the joins and filters of a select say about its tables.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Binding, ColumnId, Origin, ResolvedSql};
use crate::syntax::{Candidates, ExprId, ExprKind, JoinKind, Operator, SelectId, TableId};

/// A column as one relation gives it. Two uses of a CTE share their columns, but not their reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    pub table: TableId,
    pub column: ColumnId,
}

impl Binding {
    pub fn read(self) -> Option<Read> {
        if let Self::Column { table, column, .. } = self { Some(Read { table, column }) } else { None }
    }
}

impl ResolvedSql {
    /// The column of a relation that an expression is, if it is nothing more.
    pub fn plain_read(&self, expr: ExprId) -> Option<Read> {
        let expr = self.tree.unnested(expr);
        self.binding(expr).read().filter(|_| self.field_names(expr).is_empty())
    }

    pub fn reads_in(&self, expr: ExprId) -> impl Iterator<Item = Read> {
        self.tree.descendants(expr).filter_map(|part| self.binding(part).read())
    }

    /// The select and the expression that make a column, unless it is stored or passed on by a star.
    pub fn expr_of(&self, column: ColumnId) -> Option<(SelectId, ExprId)> {
        if let Origin::Item { select, expr, .. } = self[column].origin { Some((select, expr)) } else { None }
    }

    /// Whether an expression has no hole, and each of its names is known.
    pub fn is_resolved(&self, expr: ExprId) -> bool {
        self.tree.descendants(expr).all(|part| match self.tree[part].kind {
            ExprKind::Path(_) => self.binding(part).column().is_some(),
            ExprKind::Unknown => false,
            _ => true,
        })
    }

    /// The terms of a table's `ON`.
    pub fn join_terms(&self, table: TableId) -> Vec<ExprId> {
        let on = self.tree[table].join.as_ref().and_then(|join| join.on);
        on.map(|on| self.tree.conjuncts(on.condition)).unwrap_or_default()
    }

    /// The terms of a select's `WHERE`.
    pub fn filter_terms(&self, select: SelectId) -> Vec<ExprId> {
        self.tree[select].filter.map(|filter| self.tree.conjuncts(filter.condition)).unwrap_or_default()
    }

    /// The terms of all of a select's joins and of its `WHERE`.
    pub fn terms(&self, select: SelectId) -> impl Iterator<Item = ExprId> {
        self.tables_of(select).iter().flat_map(|table| self.join_terms(*table)).chain(self.filter_terms(select))
    }

    /// The two sides of `a = b`, `a IS NOT DISTINCT FROM b`, `a IN (b)` or `a IN UNNEST([b])`, both ways round.
    pub fn equal_sides(&self, term: ExprId) -> impl Iterator<Item = (ExprId, ExprId)> + use<> {
        let sides = match (&self.tree[term].kind, self.tree[term].operands.as_slice()) {
            (
                ExprKind::Binary(Operator::Equal | Operator::NotDistinct)
                | ExprKind::In { negated: false, candidates: Candidates::List },
                &[left, right],
            ) => Some([(left, right), (right, left)]),
            (ExprKind::In { negated: false, candidates: Candidates::Array }, &[left, array]) => {
                match (&self.tree[array].kind, self.tree[array].operands.as_slice()) {
                    (ExprKind::Array(_), &[only]) => Some([(left, only), (only, left)]),
                    _ => None,
                }
            }
            _ => None,
        };
        sides.into_iter().flatten()
    }

    /// The right sides that a `RIGHT` or `FULL` join's `USING` merges into a column, where that has no qualifier.
    pub fn merged_into(&self, left: Read) -> impl Iterator<Item = Read> {
        let keeps_right = |table: &&TableId| {
            self.tree[**table].join.as_ref().is_some_and(|join| matches!(join.kind, JoinKind::Right | JoinKind::Full))
        };
        let tables = self.relation(left.table).map_or(&[][..], |relation| self.tables_of(relation.select));
        let shared = tables.iter().filter(keeps_right).flat_map(|table| self.using_columns(*table));
        shared.filter(move |it| it.left.read() == Some(left)).filter_map(|it| it.right.read())
    }

    /// The columns that a select holds equal, by `ON`, `USING` or `WHERE`. Each pair is listed both ways round.
    pub fn equal_reads(&self, select: SelectId) -> Vec<(Read, Read)> {
        let joined = self.tables_of(select).iter().flat_map(|table| self.equal_by_join(*table));
        joined.chain(self.equal_in(self.filter_terms(select))).collect()
    }

    /// Those that a table's `ON` or `USING` holds equal.
    pub fn equal_by_join(&self, table: TableId) -> impl Iterator<Item = (Read, Read)> {
        let merged = self.using_columns(table).iter().filter_map(|column| column.left.read().zip(column.right.read()));
        self.equal_in(self.join_terms(table)).chain(merged.flat_map(|(left, right)| [(left, right), (right, left)]))
    }

    /// Those that some terms hold equal.
    pub fn equal_in(&self, terms: Vec<ExprId>) -> impl Iterator<Item = (Read, Read)> {
        let sides = terms.into_iter().flat_map(|term| self.equal_sides(term));
        sides.filter_map(|(left, right)| self.plain_read(left).zip(self.plain_read(right)))
    }

    /// Whether a select makes one row of several, with `DISTINCT`, groups or aggregates.
    pub fn folds_rows(&self, select: SelectId) -> bool {
        self.tree[select].distinct.is_some() || self.tree.aggregates(select)
    }

    /// Whether a select folds its rows without an aggregate, so that repeated ones change nothing.
    pub fn only_drops_repeats(&self, select: SelectId) -> bool {
        self.folds_rows(select) && !self.tree.late_exprs(select).any(|expr| self.tree.is_aggregate(expr))
    }

    /// Whether a select has a window, by which it or a reader may pick one row of several.
    pub fn ranks_rows(&self, select: SelectId) -> bool {
        self.tree.late_exprs(select).any(|expr| self.tree.is_window_call(expr))
    }

    /// A select, its subqueries and the CTEs that any of them reads, each once.
    pub fn selects_behind(&self, select: SelectId) -> Vec<SelectId> {
        let (mut pending, mut seen, mut found) = (vec![select], FxHashSet::default(), Vec::new());
        while let Some(select) = pending.pop() {
            if !seen.insert(select) {
                continue;
            }
            found.push(select);
            // A node's parts are stored just before it.
            let is_inside = |inner: &SelectId| self.tree[select].range.contains_range(self.tree[*inner].range);
            pending.extend((0..select.0).rev().map(SelectId).take_while(is_inside));
            let inner = self.tables_of(select).iter().filter_map(|table| self.inner_query(*table));
            pending.extend(inner.flat_map(|query| self.selects_of(query)));
        }
        found
    }

    /// The tables outside the statement that give a select its rows.
    pub fn base_tables_of(&self, select: SelectId) -> Vec<TableId> {
        self.tables_of(select).iter().flat_map(|table| self.base_tables(*table)).unique().collect()
    }

    /// The selects whose rows become the table: one, or one for each branch.
    pub fn root_selects(&self) -> Vec<SelectId> {
        self.root().map(|root| self.selects_of(root)).unwrap_or_default()
    }

    /// A table's name for a message, or its alias where its select reads that table twice.
    pub fn telling_name(&self, table: TableId) -> &str {
        let name = self.table_name(table);
        let mut beside = self.relation(table).into_iter().flat_map(|relation| self.tables_of(relation.select));
        if beside.any(|other| *other != table && self.table_name(*other) == name) { self.alias(table) } else { name }
    }

    /// The name of a stored table without its dataset, or else its alias.
    pub fn table_name(&self, table: TableId) -> &str {
        self.tree[table].name().map_or(self.alias(table), |name| &name.name)
    }
}
