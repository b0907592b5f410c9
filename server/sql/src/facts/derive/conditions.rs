//! What a term of `ON`, `WHERE`, `HAVING` or `QUALIFY` says about the rows that it lets through.

use std::ops::Range;

use itertools::Itertools;

use super::integer;
use super::select::Builder;
use super::strictness::{null_tests, rejected_nulls};
use crate::facts::graph::{Certainty, Node, Null, Role, Value};
use crate::syntax::{Candidates, ExprId, ExprKind, Literal, Operator, SubqueryKind};
use crate::types::Type;

/// Each table of a term that is not understood gets a dependency on all the others.
const MAX_TABLES_IN_TERM: usize = 8;

/// Which values a condition is sure to hold for.
pub(super) enum Reach {
    Everything,
    /// Those of the optional side of an outer join. The other side keeps its rows that fail it.
    Side {
        values: Range<Value>,
        matched: Value,
    },
    /// As in a full join.
    Nothing,
}

impl Builder<'_> {
    pub(super) fn filter(&mut self, terms: &[ExprId], reach: &Reach) {
        terms.iter().for_each(|term| self.reject_nulls(*term, |_| true));
        terms.iter().for_each(|term| self.add_dependencies(*term, reach));
    }

    pub(super) fn reject_nulls(&mut self, term: ExprId, is_reached: impl Fn(Value) -> bool) {
        let tree = self.tree;
        if self.pass.has_gap(term) {
            self.may_pick_rows = true;
            self.doubt_all_nulls();
        }
        for value in rejected_nulls(tree, term, &|path| self.named(path)) {
            if is_reached(value) {
                self.graph.reject_nulls(value);
            }
        }
        // `a.x = 1 OR a.x IS NULL` is there to keep the NULLs.
        let kept = null_tests(tree, term).filter_map(|path| self.named(path)).collect_vec();
        let is_kept = |value: Value| {
            let guard = self.graph[value].guard;
            kept.iter().any(|tested| *tested == value || guard.is_some() && self.graph[*tested].guard == guard)
        };
        let read = self.paths_in(term).into_iter().filter_map(|path| self.named(path));
        for value in read.filter(|value| is_reached(*value) && !is_kept(*value)).collect_vec() {
            self.graph.doubt_nulls(value, &mut self.doubted);
        }
    }

    fn doubt_all_nulls(&mut self) {
        for value in self.graph.values_since(std::mem::replace(&mut self.all_doubted, self.graph.mark())) {
            self.graph.doubt_nulls(value, &mut self.doubted);
        }
    }

    pub(super) fn add_dependencies(&mut self, term: ExprId, reach: &Reach) {
        if self.pass.has_gap(term) {
            self.may_pick_rows = true;
            return;
        }
        let operands = &self.tree[term].operands;
        if let Some((left, right)) = self.query.equal_sides(term).next() {
            let (left_value, right_value) = (self.value(left), self.value(right));
            self.equate(left_value, right_value, reach);
            self.pick_by_extreme(left, right_value, reach);
            self.pick_by_extreme(right, left_value, reach);
        } else if matches!(self.tree[term].kind, ExprKind::IsNull { negated: false }) {
            operands.iter().for_each(|operand| self.fix_as_null(*operand, reach));
        } else if let Some(rank) = self.first_rank(term) {
            self.fix(rank, Certainty::Certain, reach);
        } else if self.only_narrows(term) {
            // A bound on a date is the usual way to keep the one row that is valid today.
            let is_date = |expr: &ExprId| {
                self.query
                    .type_of(*expr)
                    .is_some_and(|it| matches!(it.of, Type::Date | Type::Datetime | Type::Timestamp))
            };
            let dates =
                operands.iter().copied().filter(|it| self.is_range(term) && self.query.plain_read(*it).is_some());
            dates.filter(is_date).collect_vec().into_iter().for_each(|it| self.fix(it, Certainty::Possible, reach));
        } else {
            self.guess(term, reach);
        }
        // A filter on `LEAD(…)` or on `COUNT(*) OVER (…)` may keep one row of each partition.
        if self.leaves(term).iter().any(|leaf| self.graph[*leaf].role == Role::Windowed) {
            let rows = self.rows_read_by(term).into_iter().map(|(row, _)| row).collect_vec();
            let is_own_window = self.tree.descendants(term).any(|part| self.tree.is_window_call(part));
            self.may_pick_rows |= rows.is_empty() || is_own_window;
            self.conclude(&[], &rows, Certainty::Possible, reach);
        }
    }

    pub(super) fn equate(&mut self, left: Value, right: Value, reach: &Reach) {
        self.conclude(&[left], &[right], Certainty::Certain, reach);
        self.conclude(&[right], &[left], Certainty::Certain, reach);
    }

    fn fix(&mut self, expr: ExprId, certainty: Certainty, reach: &Reach) {
        let value = self.value(expr);
        self.conclude(&[], &[value], certainty, reach);
    }

    /// A test for NULL on the optional side of a join is an anti-join, which keeps no row of that side.
    fn fix_as_null(&mut self, expr: ExprId, reach: &Reach) {
        self.fix(expr, Certainty::Certain, reach);
        let Some(read) = self.query.plain_read(expr) else { return };
        let value = self.value(expr);
        let Node { guard: guard @ Some(_), home, null, .. } = self.graph[value] else { return };
        let rows = self.input.row_of(read.table).into_iter().chain(home).filter(|row| self.graph[*row].guard == guard);
        let certainty = if null == Null::Never { Certainty::Certain } else { Certainty::Possible };
        self.conclude(&[], &rows.collect_vec(), certainty, reach);
    }

    fn conclude(&mut self, premises: &[Value], conclusions: &[Value], certainty: Certainty, reach: &Reach) {
        for &value in conclusions {
            let is_computed = self.graph[value].home.is_none() && !self.graph[value].is_row();
            let inputs = self.graph.inputs(value);
            let (certainty, guard) = match reach {
                Reach::Everything => (certainty, None),
                Reach::Nothing => (Certainty::Possible, None),
                Reach::Side { values, matched } => {
                    // An expression of this condition has one value in all unmatched rows, if it reads that side alone.
                    let is_of_side = |value: &Value| values.contains(value);
                    let is_new = value > *matched && !inputs.is_empty() && self.repeatable.contains(&value);
                    let holds = is_of_side(&value) || is_new && inputs.iter().all(is_of_side);
                    let weaker = if certainty == Certainty::Certain { Certainty::IfMatched } else { certainty };
                    (if holds { certainty } else { weaker }, Some(*matched))
                }
            };
            self.graph[value].is_compared |= is_computed && !inputs.is_empty();
            self.graph.depend(premises, &[value], certainty).guard = guard;
        }
    }

    /// The rank in `rank <= 1`, `rank < 2`, `1 >= rank`, `2 > rank` or `rank BETWEEN 1 AND 1`.
    fn first_rank(&mut self, term: ExprId) -> Option<ExprId> {
        let (rank, bound, first) = match (&self.tree[term].kind, &self.tree[term].operands[..]) {
            (ExprKind::Binary(Operator::LessOrEqual), &[rank, bound])
            | (ExprKind::Between { negated: false }, &[rank, _, bound])
            | (ExprKind::Binary(Operator::GreaterOrEqual), &[bound, rank]) => (rank, bound, 1),
            (ExprKind::Binary(Operator::Less), &[rank, bound])
            | (ExprKind::Binary(Operator::Greater), &[bound, rank]) => (rank, bound, 2),
            _ => return None,
        };
        let value = (integer(self.tree, bound) == Some(first)).then(|| self.value(rank))?;
        (self.graph[value].role == Role::Rank).then_some(rank)
    }

    fn is_range(&self, term: ExprId) -> bool {
        use Operator::{Greater, GreaterOrEqual, Less, LessOrEqual};
        matches!(
            self.tree[term].kind,
            ExprKind::Between { negated: false } | ExprKind::Binary(Less | LessOrEqual | Greater | GreaterOrEqual)
        )
    }

    /// Whether a term drops some rows, and still leaves each column many values: `gjahr >= '2020'`, `spras IN ('E', 'D')`.
    fn only_narrows(&self, term: ExprId) -> bool {
        let term = self.tree.unnested(term);
        let operands = &self.tree[term].operands[..];
        let tables = |expr: &ExprId| self.query.reads_in(*expr).map(|read| read.table).filter(|it| self.is_own(*it));
        let varies = |expr: &ExprId| self.paths_in(*expr).into_iter().any(|path| self.named(path).is_some());
        let compares_tables =
            operands.iter().filter(|it| varies(it)).count() > 1 && !operands.iter().flat_map(tables).all_equal();
        if self.has_correlated_subquery(term) || self.is_range(term) && compares_tables {
            return false;
        }
        match &self.tree[term].kind {
            // `CURRENT_DATE() BETWEEN valid_from AND valid_to`.
            ExprKind::Between { negated: false } => !operands.iter().skip(1).any(varies),
            ExprKind::In { candidates: Candidates::List, .. } => !compares_tables,
            ExprKind::In { negated, candidates: Candidates::Array } => {
                *negated
                    || operands.last().is_some_and(|array| matches!(self.tree[*array].kind, ExprKind::Array(_)))
                        && !compares_tables
            }
            ExprKind::In { negated, .. } | ExprKind::IsNull { negated } => *negated,
            ExprKind::Like { negated } => {
                let pattern = operands.last().and_then(|pattern| super::literal(self.tree, *pattern));
                let is_one_value = matches!(pattern, Some(Literal::String(text)) if !text.contains(['%', '_']));
                !compares_tables && (*negated || !is_one_value)
            }
            ExprKind::Between { .. } | ExprKind::Binary(Operator::NotEqual | Operator::Distinct) => true,
            // `parvw = 'AG' OR parvw = 'WE'`.
            ExprKind::Binary(Operator::Or) => operands.iter().all(|branch| {
                let is_literal = |expr: ExprId| super::literal(self.tree, expr).is_some();
                let sides = self.query.equal_sides(self.tree.unnested(*branch)).next();
                sides.is_some_and(|(left, right)| is_literal(left) || is_literal(right)) || self.only_narrows(*branch)
            }),
            _ => self.is_range(term),
        }
    }

    /// `items.erdat = newest.erdat`, where that is a `MAX`, is meant to keep one item.
    fn pick_by_extreme(&mut self, side: ExprId, other: Value, reach: &Reach) {
        if self.graph[other].role == Role::Extreme {
            let rows = self.rows_read_by(side).into_iter().map(|(row, _)| row).collect_vec();
            self.conclude(&[other], &rows, Certainty::Possible, reach);
        }
    }

    /// A term that is not understood may fix what it reads of its one table.
    ///
    /// One such as `day BETWEEN rates.valid_from AND rates.valid_to` may find one row of each of its tables, given
    /// what it reads of the others. So may `NOT EXISTS (a newer row)`.
    fn guess(&mut self, term: ExprId, reach: &Reach) {
        let rows = self.rows_read_by(term);
        if rows.len() <= 1 {
            self.fix(term, Certainty::Certain, reach);
        }
        let is_semi_join = matches!(
            self.tree[term].kind,
            ExprKind::Subquery { kind: SubqueryKind::Exists, .. }
                | ExprKind::In { negated: false, candidates: Candidates::Query }
        );
        let picks_alone = self.is_range(term) || !is_semi_join && self.has_correlated_subquery(term);
        if rows.len() > MAX_TABLES_IN_TERM {
            self.may_pick_rows = true;
        } else if rows.len() > 1 || picks_alone {
            for (row, _) in &rows {
                let others = rows.iter().filter(|(other, _)| other != row).flat_map(|(_, read)| read).copied();
                self.conclude(&others.collect_vec(), &[*row], Certainty::Possible, reach);
            }
        }
    }

    /// The row of each table that an expression reads, with the values that it reads there.
    fn rows_read_by(&self, expr: ExprId) -> Vec<(Value, Vec<Value>)> {
        let read = self
            .paths_in(expr)
            .into_iter()
            .filter_map(|path| Some((self.input.row_of(self.query.binding(path).table()?)?, self.named(path)?)));
        read.into_group_map().into_iter().sorted().collect()
    }
}
