//! Where brackets, chains of operators and `CASE` break when they are too long.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::plan::{Gap, Plan};
use crate::syntax::{Expr, ExprId, ExprKind, Form, Operator, Tree};

/// Operators that bind equally tightly, and so break together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Precedence {
    Or,
    And,
    Sum,
    Product,
}

pub(super) fn mark_brackets(plan: &mut Plan) {
    let words = plan.words;
    for opening in (0..words.end()).filter(|&position| words[position].is_any(&["(", "["])) {
        let closing = plan.closer(opening);
        let inside = opening + 1..closing;
        // `SUM(vbap.netwr)` gains nothing from three lines.
        let is_dotted = |position: usize| (position - opening) % 2 == 1 || words[position].is(".");
        let is_one_value =
            inside.clone().all(|position| is_dotted(position) && !words[position].text.starts_with("${"))
                && (opening + 1..=closing).all(|position| words[position].comments.is_empty());
        if closing == words.end() || is_one_value {
            continue;
        }
        (plan.gaps[opening + 1], plan.gaps[closing]) = (Gap::Soft, Gap::Soft);
        plan.group(opening..closing + 1);
        plan.indent(inside.clone());
        plan.flush.insert(inside.clone());
        plan.mark_list(inside);
    }
}

pub(super) fn mark(plan: &mut Plan, tree: &Tree) {
    let join_conditions = join_conditions(tree);
    let continued: FxHashSet<_> = tree.exprs.iter().filter_map(|expr| continued_chain(tree, expr)).collect();
    for (id, expr) in tree.all_exprs() {
        let words = plan.words;
        let after = |operand: &ExprId| words.at(tree[*operand].range.end());
        match &expr.kind {
            ExprKind::Binary(_) | ExprKind::Chain(_) => {
                let gap = match precedence(expr) {
                    Some(Precedence::And | Precedence::Or) if join_conditions.contains(&id) => Gap::Hard,
                    Some(_) => Gap::Line,
                    None => Gap::Space,
                };
                for pair in expr.operands.windows(2) {
                    plan.gaps[words.at(tree[pair[1]].range.start())] = Gap::Space;
                    plan.gaps[words.after_holes(after(&pair[0]))] = gap;
                }
                if gap != Gap::Space && !continued.contains(&id) {
                    let innermost =
                        std::iter::successors(Some(id), |outer| continued_chain(tree, &tree[*outer])).last();
                    let first_operand = innermost.and_then(|innermost| tree[innermost].operands.first());
                    mark_chain(plan, words.within(expr.range), first_operand.map_or(0, after));
                }
            }
            ExprKind::Negate | ExprKind::Positive | ExprKind::BitNot => {
                let operand = words.at(expr.range.start()) + 1;
                // Two minus signs would start a comment.
                plan.gaps[operand] = if words[operand].is("-") { Gap::Space } else { Gap::Nothing };
            }
            ExprKind::Call(call) if call.has_brackets => plan.gaps[words.at(call.name.range.end())] = Gap::Nothing,
            ExprKind::Subscript(_) => {
                expr.operands.iter().take(1).for_each(|value| plan.gaps[after(value)] = Gap::Nothing)
            }
            ExprKind::Case { .. } => mark_case(plan, tree, expr),
            _ => {}
        }
    }
    tree.selects.iter().for_each(|select| mark_pivot(plan, tree, &select.form));
}

/// `FOR` applies to all that precedes it, so it breaks with that list.
fn mark_pivot(plan: &mut Plan, tree: &Tree, form: &Form) {
    let key = match form {
        Form::Pivot(pivot) => tree[pivot.key].range,
        Form::Unpivot(unpivot) => unpivot.label.range,
        _ => return,
    };
    let keyword = plan.words.at(key.start()).saturating_sub(1);
    if plan.words[keyword].is("FOR") {
        plan.gaps[keyword] = Gap::Line;
    }
}

fn mark_chain(plan: &mut Plan, chain: Range<usize>, first_operator: usize) {
    if !plan.flush.contains(&chain) {
        plan.indent(first_operator..chain.end);
    }
    plan.group(chain);
}

fn mark_case(plan: &mut Plan, tree: &Tree, case: &Expr) {
    let words = plan.words;
    let whole = words.within(case.range);
    let keyword_before =
        |operand: ExprId| words.before_holes(words.at(tree[operand].range.start()), whole.start + 1).saturating_sub(1);
    let arms = case.as_case().map(|case| case.branches).unwrap_or_default();
    let Some(&first) = arms.first() else { return };
    let gap = if arms.len() > 3 { Gap::Hard } else { Gap::Line };
    for arm in arms.chunks(2) {
        plan.gaps[keyword_before(arm[0])] = gap;
        if let [condition, result] = *arm {
            let (then, end) = (keyword_before(result), words.at(tree[result].range.end()));
            plan.gaps[then] = Gap::Line;
            plan.group(keyword_before(condition)..end);
            plan.indent(then..end);
        }
    }
    plan.gaps[whole.end - 1] = gap;
    plan.indent(words.before_holes(keyword_before(first), whole.start + 1)..whole.end - 1);
    plan.group(whole);
}

/// The condition of each `ON`, without its brackets.
fn join_conditions(tree: &Tree) -> FxHashSet<ExprId> {
    let inside_brackets =
        |id: &ExprId| tree[*id].operands.first().copied().filter(|_| matches!(tree[*id].kind, ExprKind::Nested));
    let conditions = tree.tables.iter().filter_map(|table| Some(table.join.as_ref()?.on?.condition));
    conditions.filter_map(|condition| std::iter::successors(Some(condition), inside_brackets).last()).collect()
}

/// The `a + b` of `a + b - c`.
fn continued_chain(tree: &Tree, expr: &Expr) -> Option<ExprId> {
    let own = precedence(expr)?;
    expr.operands.first().copied().filter(|first| precedence(&tree[*first]) == Some(own))
}

/// Nothing for comparisons, which read best on one line.
fn precedence(expr: &Expr) -> Option<Precedence> {
    let operator = match &expr.kind {
        ExprKind::Binary(operator) => operator,
        ExprKind::Chain(operators) => operators.last()?,
        _ => return None,
    };
    match operator {
        Operator::Or => Some(Precedence::Or),
        Operator::And => Some(Precedence::And),
        Operator::Add | Operator::Subtract => Some(Precedence::Sum),
        Operator::Multiply | Operator::Divide | Operator::Concat => Some(Precedence::Product),
        _ => None,
    }
}
