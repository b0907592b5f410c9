//! Follows amounts and quantities into the values that are computed from them, and finds what filters restrict.

use std::collections::BTreeSet;

use cortex_sql::resolve::{ColumnId, Origin};
use cortex_sql::syntax::{ExprId, ExprKind, Operator, SelectId};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::amounts::{Shape, shape};
use super::{SapField, SapQuery};
use crate::text::{Name, fold_case};

impl SapQuery {
    /// The SAP field that a column copies or only shifts, here or through upstream products.
    pub fn measured_field(&self, column: ColumnId) -> Option<SapField> {
        self.copied_or_shifted_field(column).or_else(|| self.upstream_column(column)?.1.measured_field().cloned())
    }

    /// The stored columns that an expression adds, multiplies or chooses among, through CTEs too.
    ///
    /// Those that it only tests, divides by or takes the absolute value of are left out.
    pub fn terms_of_value(&self, expr: ExprId) -> Vec<ColumnId> {
        let (mut exprs, mut columns) = (vec![expr], Vec::new());
        let (mut seen, mut stored) = (FxHashSet::default(), Vec::new());
        loop {
            if let Some(expr) = exprs.pop() {
                let is_absolute = self.tree.builtin_call(expr).is_some_and(|(call, _)| call.name.is("abs"));
                match shape(&self.tree, expr).filter(|_| !is_absolute) {
                    Some(Shape::Choice(operands) | Shape::Like(operands)) => exprs.extend(operands.into_iter().rev()),
                    Some(Shape::Product(left, right)) => exprs.extend([right, left]),
                    Some(Shape::Quotient(dividend, _)) => exprs.push(dividend),
                    None => columns.extend(self.plain_column(expr)),
                }
                continue;
            }
            let Some(column) = columns.pop() else { return stored };
            match self[column].origin {
                _ if !seen.insert(column) => {}
                Origin::Stored(_) => stored.push(column),
                Origin::Item { expr, .. } | Origin::Field { expr, .. } => exprs.push(expr),
                _ => columns.extend(self.inputs(column)),
            }
        }
    }

    /// The names of the SAP fields, and of other stored columns, that an expression reads, through CTEs and products.
    pub fn field_names_in(&self, expr: ExprId) -> impl Iterator<Item = Name> {
        self.field_names_behind(self.columns_in(expr))
    }

    fn field_names_behind(&self, columns: Vec<ColumnId>) -> impl Iterator<Item = Name> {
        self.sources(columns).flat_map(|(_, column)| {
            let name = self.measured_field(column).map_or_else(|| fold_case(&self[column].name), |field| field.name);
            let upstream = self.upstream_column(column).into_iter().flat_map(|(_, it)| it.made_of().iter().cloned());
            upstream.chain([name])
        })
    }

    pub(super) fn made_of(&self, column: ColumnId) -> Box<[Name]> {
        if self.measured_field(column).is_some() {
            return Box::default();
        }
        self.field_names_behind(vec![column]).sorted().dedup().collect()
    }

    /// The names of the fields whose values are restricted in a select, behind it, or in the products that those read.
    pub fn filtered_fields(&self, select: SelectId) -> BTreeSet<Name> {
        self.filtered_in(self.selects_behind(select))
    }

    pub(super) fn filtered_in(&self, selects: impl IntoIterator<Item = SelectId>) -> BTreeSet<Name> {
        let mut names = BTreeSet::new();
        for select in selects {
            for term in self.conditions(select).filter(|term| self.restricts_values(*term)) {
                names.extend(self.field_names_in(term));
            }
            let upstream = self.tables_of(select).iter().filter_map(|table| self.product(*table));
            names.extend(upstream.flat_map(|summary| &summary.filtered_fields).cloned());
        }
        names
    }

    /// The terms of a select's joins, `WHERE`, `HAVING` and `QUALIFY`.
    pub fn conditions(&self, select: SelectId) -> impl Iterator<Item = ExprId> {
        let late = [self.tree[select].having, self.tree[select].qualify].into_iter().flatten();
        self.terms(select).chain(late.flat_map(|clause| self.tree.conjuncts(clause.condition)))
    }

    /// Not so for `a.bwart = b.bwart`, `netwr IS NOT NULL` or `wavwr / netwr > 1`.
    fn restricts_values(&self, term: ExprId) -> bool {
        let is_field = |side| self.plain_column(side).is_some_and(|column| self.sap_field(column).is_some());
        let is_join = self.equal_sides(term).next().is_some_and(|(left, right)| is_field(left) && is_field(right));
        let divides = |operand: &ExprId| matches!(self.tree[*operand].kind, ExprKind::Binary(Operator::Divide));
        let test = &self.tree[term];
        !is_join && !matches!(test.kind, ExprKind::IsNull { .. }) && !test.operands.iter().any(divides)
    }
}
