//! Reads from a select's joins and filters which values let a row through.

use cortex_model::value::{BigDecimal, Float, Value};
use cortex_sql::syntax::{ExprId, ExprKind, Literal, Operator, Tree};
use cortex_sql::types::Type;
use itertools::Itertools;
use jiff::ToSpan;

use super::shape::SlotField;
use super::values::on_day;
use super::walk::Walk;
use crate::run::USUAL_DAY;

impl Walk<'_> {
    pub(super) fn note_conditions(&mut self, frame: usize) {
        let (query, select) = (self.frames[frame].query.clone(), self.frames[frame].select);
        for (left, right) in query.tables_of(select).iter().flat_map(|table| query.equal_by_join(*table)) {
            if let Some((left, right)) = self.read_cell(frame, left).zip(self.read_cell(frame, right)) {
                self.shape.equate(left, right);
            }
        }
        query.terms(select).for_each(|term| self.note(frame, &query.tree, term, true));
        for expr in query.tree.late_exprs(select) {
            let (ExprKind::Binary(Operator::Equal) | ExprKind::In { .. }, [tested, candidates @ ..]) =
                (&query.tree[expr].kind, query.tree[expr].operands.as_slice())
            else {
                continue;
            };
            if let Some(cell) = self.cell(frame, *tested) {
                let values = self.constants(&query.tree, cell, candidates);
                self.shape.conditions_of(cell).notable.extend(values);
            }
        }
    }

    /// Notes what makes a condition true, or false.
    fn note(&mut self, frame: usize, tree: &Tree, condition: ExprId, holds: bool) {
        let condition = tree.unnested(condition);
        match (&tree[condition].kind, tree[condition].operands.as_slice()) {
            (ExprKind::Not, &[inner]) => self.note(frame, tree, inner, !holds),
            (ExprKind::IsTruth { value: Some(value), negated }, &[inner]) => {
                self.note(frame, tree, inner, (value != negated) == holds);
            }
            (ExprKind::Binary(operator @ (Operator::And | Operator::Or)), terms) => {
                // Where one term is enough, the first is made to hold, and any other that is about the same field.
                let needs_all = (*operator == Operator::And) == holds;
                let subject = |term: &ExprId| self.cell(frame, *tree[tree.unnested(*term)].operands.first()?);
                let is_alike = |term: &ExprId| subject(term) == subject(&terms[0]);
                let chosen = terms.iter().copied().filter(|term| needs_all || is_alike(term)).collect_vec();
                chosen.into_iter().for_each(|term| self.note(frame, tree, term, holds));
            }
            (ExprKind::Binary(operator), &[left, right]) => {
                self.note_comparison(frame, tree, [left, right], *operator, holds)
            }
            (ExprKind::Between { negated }, &[value, low, high]) if holds != *negated => {
                self.note_order(frame, tree, [low, value], false);
                self.note_order(frame, tree, [value, high], false);
            }
            (ExprKind::In { negated, .. }, [tested, candidates @ ..]) => {
                self.note_membership(frame, tree, *tested, candidates, holds != *negated);
            }
            (ExprKind::IsNull { negated }, &[tested]) => {
                // An anti-join asks for no row at all, which is what the rows without partners give it.
                let is_probe = self.frames[frame].query.plain_read(tested).is_some_and(|read| {
                    self.frames[frame].query.relation(read.table).is_some_and(|relation| relation.is_optional)
                });
                let cell = self.cell(frame, tested).filter(|_| !is_probe || holds == *negated);
                cell.into_iter().for_each(|cell| self.want(cell, vec![Value::Null], holds != *negated));
            }
            (ExprKind::Like { negated }, &[tested, pattern]) if holds != *negated => {
                self.note_pattern(frame, tree, tested, pattern, "")
            }
            (ExprKind::Call(call), &[tested, prefix]) if holds && call.name.is("starts_with") => {
                self.note_pattern(frame, tree, tested, prefix, "%");
            }
            _ => {
                let flag =
                    self.cell(frame, condition).filter(|cell| self.shape.field(self.plan, *cell).of == Type::Bool);
                flag.into_iter().for_each(|cell| self.want(cell, vec![Value::Bool(holds)], true));
            }
        }
    }

    fn note_comparison(
        &mut self,
        frame: usize,
        tree: &Tree,
        [left, right]: [ExprId; 2],
        operator: Operator,
        holds: bool,
    ) {
        let (sides, is_strict) = match operator {
            Operator::Equal | Operator::NotDistinct | Operator::NotEqual | Operator::Distinct => {
                let is_equal = matches!(operator, Operator::Equal | Operator::NotDistinct) == holds;
                self.note_membership(frame, tree, left, &[right], is_equal);
                return self.note_membership(frame, tree, right, &[left], is_equal);
            }
            Operator::Less | Operator::LessOrEqual => ([left, right], operator == Operator::Less),
            Operator::Greater | Operator::GreaterOrEqual => ([right, left], operator == Operator::Greater),
            _ => return,
        };
        self.note_order(frame, tree, if holds { sides } else { [sides[1], sides[0]] }, is_strict == holds);
    }

    fn note_membership(&mut self, frame: usize, tree: &Tree, tested: ExprId, candidates: &[ExprId], is_member: bool) {
        let Some(cell) = self.cell(frame, tested) else { return };
        let other = candidates.first().and_then(|first| match tree[*first].kind {
            ExprKind::Subquery { query, .. } => self.subquery_cell(frame, query),
            _ => self.cell(frame, *first).filter(|_| is_member),
        });
        match other {
            Some(other) => self.shape.equate(cell, other),
            None => self.want(cell, self.constants(tree, cell, candidates), is_member),
        }
    }

    fn note_order(&mut self, frame: usize, tree: &Tree, [low, high]: [ExprId; 2], is_strict: bool) {
        let bound = |walk: &Self, cell: SlotField, other: ExprId, direction: i64| {
            let value = walk.constants(tree, cell, &[other]).pop()?;
            Some(if is_strict { beside(value, direction) } else { value })
        };
        match (self.cell(frame, low), self.cell(frame, high)) {
            // The dates of one set of rows are equal, unless something moves them.
            (Some(low), Some(high)) => {
                let later = on_day(USUAL_DAY, self.shape.field(self.plan, high)).filter(|_| is_strict);
                self.shape.conditions_of(low).is_range_end = true;
                let conditions = self.shape.conditions_of(high);
                conditions.is_range_end = true;
                conditions.lowest = conditions.lowest.take().or(later);
            }
            (Some(cell), None) => self.shape.conditions_of(cell).highest = bound(self, cell, high, -1),
            (None, Some(cell)) => self.shape.conditions_of(cell).lowest = bound(self, cell, low, 1),
            (None, None) => {}
        }
    }

    fn note_pattern(&mut self, frame: usize, tree: &Tree, tested: ExprId, pattern: ExprId, end: &str) {
        let (Some(cell), ExprKind::Literal(Literal::String(pattern))) = (self.cell(frame, tested), &tree[pattern].kind)
        else {
            return;
        };
        let length = self.shape.field(self.plan, cell).length().unwrap_or(usize::MAX);
        let filled = (1..10).map(|digit: u8| {
            let filler = if pattern.trim_matches('%').len() < length { digit.to_string() } else { String::new() };
            Value::text(format!("{pattern}{end}").replacen('%', &filler, 1).replace('%', "").replace("\\_", "_"))
        });
        self.want(cell, filled.collect(), true);
    }

    fn want(&mut self, cell: SlotField, values: Vec<Value>, is_wanted: bool) {
        let conditions = self.shape.conditions_of(cell);
        let list = if is_wanted { &mut conditions.wanted } else { &mut conditions.unwanted };
        *list = std::mem::take(list).into_iter().chain(values).unique().collect();
    }

    /// The values of literals, as a cell would hold them. What is worked out from the clock counts as today.
    fn constants(&self, tree: &Tree, cell: SlotField, exprs: &[ExprId]) -> Vec<Value> {
        let field = self.shape.field(self.plan, cell);
        let of_expr = |expr: &ExprId| -> Vec<Value> {
            let (expr, read) = (tree.unnested(*expr), |text: &str| Value::read(text, &field.of).ok());
            let is_clock = |part: ExprId| matches!(&tree[part].kind, ExprKind::Call(call) if call.name.key().starts_with("current_"));
            match (&tree[expr].kind, tree[expr].operands.as_slice()) {
                (ExprKind::Array(_), elements) => return self.constants(tree, cell, elements),
                (
                    ExprKind::Literal(
                        Literal::String(text) | Literal::Number(text) | Literal::Typed { value: text, .. },
                    ),
                    _,
                ) => read(text),
                (ExprKind::Literal(Literal::Bool(flag)), _) => read(&flag.to_string()),
                _ if tree.descendants(expr).any(|part| matches!(tree[part].kind, ExprKind::Path(_))) => None,
                _ if tree.descendants(expr).any(is_clock) => on_day(USUAL_DAY, field),
                (ExprKind::Cast { .. } | ExprKind::Call(_), [.., only]) if tree[expr].operands.len() == 1 => {
                    return self.constants(tree, cell, &[*only]);
                }
                _ => None,
            }
            .into_iter()
            .collect()
        };
        exprs.iter().flat_map(of_expr).collect()
    }
}

/// The next value up or down.
fn beside(value: Value, direction: i64) -> Value {
    match value {
        Value::Int(number) => Value::Int(number.saturating_add(direction)),
        Value::Decimal(number) => Value::Decimal(number + BigDecimal::from(direction)),
        Value::Float(Float(number)) => Value::Float(Float(number + direction as f64)),
        Value::Date(day) => Value::Date(day.saturating_add(direction.days())),
        Value::Datetime(moment) => Value::Datetime(moment.saturating_add(direction.days())),
        Value::Timestamp(moment) => Value::Timestamp(moment.saturating_add(direction.days())),
        Value::Text(digits) => match digits.parse::<u64>() {
            Ok(number) => Value::text(format!("{:01$}", number.saturating_add_signed(direction), digits.len())),
            Err(_) if direction > 0 => Value::text(format!("{digits}1")),
            Err(_) => Value::Text(digits),
        },
        other => other,
    }
}
