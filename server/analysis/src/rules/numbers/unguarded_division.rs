use std::cell::LazyCell;

use cortex_model::conventions::{SapField, SapQuery};
use cortex_model::sap::{self, Kind};
use cortex_model::text::TextRange;
use cortex_model::workspace::QueryView;
use cortex_sql::resolve::Origin;
use cortex_sql::syntax::{ExprId, ExprKind, Operator, Tree};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edits::{Change, sql};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "unguarded-division",
    severity: Severity::Warning,
    summary: "A division by a SAP amount, quantity or price unit that may be zero.",
    explanation: "
        SAP stores zero, never NULL, in a number that nobody has filled, and one such row fails the whole query. `NULLIF` guards
        the divisor, and so does an `IF`, a `CASE` or a filter that tests it, and `IFERROR`. `IFNULL` does not. The fix uses
        `SAFE_DIVIDE`, which gives NULL.",
    wrong: "
        SELECT vbap.wavwr / vbap.netwr AS cost_share
        FROM ${source('vbap')} AS vbap",
    right: "
        SELECT SAFE_DIVIDE(vbap.wavwr, vbap.netwr) AS cost_share
        FROM ${source('vbap')} AS vbap",
    checks: &[Check::Query(check)],
};

/// Functions whose result is zero where their first argument always is.
const KEEPING_ZERO: [&str; 10] =
    ["abs", "any_value", "avg", "coalesce", "ifnull", "max", "min", "round", "safe_divide", "sum"];

fn check(findings: &mut Findings, view: QueryView) {
    let (query, tree) = (view.query, view.tree);
    let parents = LazyCell::new(|| parents(tree));
    let mut filtered = FxHashMap::default();
    for (division, expr) in tree.all_exprs().filter(|(_, it)| matches!(it.kind, ExprKind::Binary(Operator::Divide))) {
        let (&[dividend, divisor], Some(place)) = (expr.operands.as_slice(), query.place(division)) else { continue };
        let mut is_guarded = |field: &SapField| {
            let tests_it = |condition: ExprId| query.field_names_in(condition).any(|name| name == field.name);
            tree[place.select].incomplete
                || ancestors(&parents, division)
                    .tuple_windows()
                    .any(|(inner, outer)| tree.caught_by(outer) == Some(inner))
                || conditions_around(tree, &parents, division).any(tests_it)
                || filtered
                    .entry(place.select)
                    .or_insert_with(|| query.filtered_fields(place.select))
                    .contains(&field.name)
        };
        let Some(field) = zero_with(query, divisor).into_iter().find(|field| !is_guarded(field)) else { continue };
        let message = format!(
            "`{}.{}` is zero where it is not filled, and a division by zero fails the query",
            field.table.name, field.name
        );
        let report = findings.report(view.source(expr.range), message);
        if let Some(change) = safe_divide(view, expr.range, dividend, divisor) {
            report.unsafe_change("Use `SAFE_DIVIDE`", change);
        }
    }
}

/// The SAP numbers that make a value zero when they are.
fn zero_with(query: &SapQuery, value: ExprId) -> Vec<SapField> {
    let tree = &query.tree;
    let (mut pending, mut seen, mut fields) = (vec![value], FxHashSet::default(), Vec::new());
    while let Some(expr) = pending.pop() {
        let operands = tree[expr].operands.as_slice();
        if let Some(column) = query.plain_column(expr).map(|column| query.original(column)) {
            match (query.measured_field(column), &query[column].origin) {
                _ if !seen.insert(column) => {}
                (Some(field), _) => fields.extend(Some(field).filter(starts_at_zero)),
                (None, Origin::Item { expr, .. }) => pending.push(*expr),
                (None, _) => {}
            }
            continue;
        }
        match &tree[expr].kind {
            ExprKind::Binary(Operator::Multiply) => pending.extend(operands),
            ExprKind::Nested | ExprKind::Negate | ExprKind::Cast { .. } | ExprKind::Binary(Operator::Divide) => {
                pending.extend(operands.first());
            }
            ExprKind::Call(call) if KEEPING_ZERO.iter().any(|name| call.name.is(name)) => {
                pending.extend(operands.first())
            }
            // A shift may be written as a choice.
            _ => pending.extend(query.amounts().shifts.iter().find(|shift| shift.whole == expr).map(|it| it.amount)),
        }
    }
    fields
}

fn starts_at_zero(field: &SapField) -> bool {
    matches!(field.kind(), Some(Kind::Amount | Kind::Quantity)) || sap::is_price_unit(&field.name)
}

fn parents(tree: &Tree) -> FxHashMap<ExprId, ExprId> {
    tree.all_exprs().flat_map(|(parent, expr)| expr.operands.iter().map(move |operand| (*operand, parent))).collect()
}

/// An expression, and then each one around it.
fn ancestors(parents: &FxHashMap<ExprId, ExprId>, expr: ExprId) -> impl Iterator<Item = ExprId> {
    std::iter::successors(Some(expr), |expr| parents.get(expr).copied())
}

/// The tests that come before an expression in each `IF`, `CASE`, `AND` and `OR` around it.
fn conditions_around(tree: &Tree, parents: &FxHashMap<ExprId, ExprId>, expr: ExprId) -> impl Iterator<Item = ExprId> {
    let earlier = ancestors(parents, expr).filter_map(|child| {
        let parent = &tree[*parents.get(&child)?];
        let chooses = match &parent.kind {
            ExprKind::Call(call) => call.name.is("if"),
            kind => matches!(kind, ExprKind::Case { .. } | ExprKind::Binary(Operator::And | Operator::Or)),
        };
        chooses.then(|| parent.operands.iter().copied().take_while(move |operand| *operand != child))
    });
    earlier.flatten().filter(|test| !matches!(tree[tree.unnested(*test)].kind, ExprKind::IsNull { .. }))
}

fn safe_divide(view: QueryView, whole: TextRange, dividend: ExprId, divisor: ExprId) -> Option<Change> {
    let operator = TextRange::new(view.tree[dividend].range.end(), view.tree[divisor].range.start());
    let comma = sql::replace(view, operator, ", ").filter(|_| !sql::has_comment(view, operator))?;
    Some(Change::of(view.path(), sql::surround(view, whole, "SAFE_DIVIDE(", ")")?.into_iter().chain([comma])))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_silent};

    fn select(value: &str, rest: &str) -> String {
        format!("SELECT {value} AS ratio\nFROM ${{source('vbap')}} AS vbap {rest}")
    }

    #[test]
    fn divides_safely() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: SELECT vbap.wavwr / vbap.netwr AS cost_share
                               ^^^^^^^^^^^^^^^^^^^^^^^ warning: `vbap.netwr` is zero where it is not filled, and a division by zero fails the query [unsafe: Use `SAFE_DIVIDE`]
        "#]],
        );
        check_fix(
            &RULE,
            &select("100 * vbap.wavwr / (vbap.netwr)", ""),
            expect![[r#"
            definitions/example.js
            -SELECT 100 * vbap.wavwr / (vbap.netwr) AS ratio
            +SELECT SAFE_DIVIDE(100 * vbap.wavwr, (vbap.netwr)) AS ratio
        "#]],
        );
    }

    #[test]
    fn follows_the_divisor() {
        let shifted = "
            WITH f AS (${currency.currencyDecimalShift(source('tcurx'))})
            SELECT 1 / ${currency.amountWithDecimalShift('vbap.netwr', 'f')} AS ratio
            FROM ${source('vbap')} AS vbap LEFT JOIN f ON vbap.waerk = f.currkey";
        for query in [
            select("netpr / kpein", ""),
            select("IFERROR(netpr, netpr / kpein)", ""),
            select("VBAP.NETPR / VBAP.KPEIN", ""),
            select("SUM(netwr) / SUM(kwmeng)", ""),
            select("netwr / IFNULL(kwmeng, 1)", ""),
            select("netwr / (2 * CAST(kwmeng AS FLOAT64))", "WHERE kwmeng IS NOT NULL"),
            select("IF(kwmeng > 0, wavwr / netwr, NULL)", ""),
            select("1", "WHERE wavwr / netwr > 1"),
            "WITH totals AS (SELECT SUM(kwmeng) AS total FROM ${source('vbap')}) SELECT 1 / total AS ratio FROM totals"
                .into(),
            shifted.into(),
            format!(
                "SELECT 1 / net AS ratio FROM ${{product('items')}}\n//- items.sql\n{}",
                select("netwr AS net, 1", "")
            ),
        ] {
            assert_eq!(Fixture::new(&query).findings(&RULE).len(), 1, "{query}");
        }
        check_fix(
            &RULE,
            shifted,
            expect![[r#"
            definitions/example.js
            -SELECT 1 / ${currency.amountWithDecimalShift('vbap.netwr', 'f')} AS ratio
            +SELECT SAFE_DIVIDE(1, ${currency.amountWithDecimalShift('vbap.netwr', 'f')}) AS ratio
        "#]],
        );
    }

    #[test]
    fn any_guard_will_do() {
        for query in [
            select("wavwr / NULLIF(netwr, 0)", ""),
            select("IFERROR(100 * (wavwr / netwr), 0)", ""),
            select("IF(netwr = 0, NULL, wavwr / netwr)", ""),
            select("CASE WHEN kwmeng > 0 AND netwr <> 0 THEN ROUND(wavwr / netwr, 2) END", ""),
            select("CASE kpein WHEN 0 THEN netpr ELSE netpr / kpein END", ""),
            select("netpr / IF(kpein = 0, 1, kpein)", ""),
            select("netpr / GREATEST(kpein, 1)", ""),
            select("wavwr / NETWR", "WHERE netwr > 0"),
            select("SUM(wavwr) / SUM(netwr)", "HAVING SUM(netwr) != 0"),
            select("netwr / 100 + netwr / COUNT(*) OVER ()", ""),
            "SELECT 1 / net AS ratio FROM (SELECT NULLIF(netwr, 0) AS net FROM ${source('vbap')})".into(),
            "SELECT IF(is_free, 0, 1 / netwr) AS ratio FROM (SELECT netwr, netwr = 0 AS is_free FROM ${source('vbap')})".into(),
            format!(
                "SELECT 1 / net AS ratio FROM ${{product('items')}}\n//- items.sql\n{}",
                select("netwr AS net, 1", "WHERE netwr > 0")
            ),
        ] {
            check_silent(&RULE, &query);
        }
    }
}
