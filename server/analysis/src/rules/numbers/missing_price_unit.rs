use cortex_model::conventions::{SapField, SapQuery};
use cortex_model::sap::Kind;
use cortex_model::text::Name;
use cortex_model::workspace::QueryView;
use cortex_sql::syntax::{ExprId, ExprKind, Item, Operator, SelectId, Tree};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::edits::{Change, sql};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "missing-price-unit",
    severity: Severity::Warning,
    summary: "A quantity times a price, without the price unit.",
    explanation: "
        A SAP price is for as many units as `peinh` or `kpein` says, often 100 or 1,000, so the product is that many times too
        large. The division may come before or after, in a CTE too, and a filter on the price unit will do. The fix divides by it.",
    wrong: "
        SELECT vbap.kwmeng * vbap.netpr AS order_value
        FROM ${source('vbap')} AS vbap",
    right: "
        SELECT SAFE_DIVIDE(vbap.kwmeng * vbap.netpr, vbap.kpein) AS order_value
        FROM ${source('vbap')} AS vbap",
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    let (query, tree) = (view.query, view.tree);
    let has_price = || {
        query
            .columns()
            .any(|it| query.stored_in(it).is_some() && query.measured_field(it).as_ref().is_some_and(is_price))
    };
    let mut products = tree.all_exprs().filter_map(|(expr, _)| Some((expr, factors(tree, expr)?))).peekable();
    if products.peek().is_none() || !has_price() {
        return;
    }
    let mut reported = FxHashSet::default();
    for (product, [left, right]) in products {
        let Some(price) = priced(query, left, right).or_else(|| priced(query, right, left)) else { continue };
        let Some(unit) = price.known().and_then(|known| known.price_unit.clone()) else { continue };
        let Some(select) = query.place(product).map(|place| place.select) else { continue };
        let value = value_around(query, select, product);
        if !query.is_resolved(value)
            || is_average_price(query, value)
            || uses_unit(query, select, value, &unit)
            || !reported.insert(value)
        {
            continue;
        }
        let message = format!(
            "`{}.{}` is the price of `{unit}` units, so this must be divided by that",
            price.table.name, price.name
        );
        let report = findings.report(view.source(tree[product].range), message);
        if let Some((column, change)) = divide(view, product, &price, &unit).filter(|_| has_one_unit(query, value)) {
            report.unsafe_change(format!("Divide by `{column}`"), change);
        }
    }
}

fn is_price(field: &SapField) -> bool {
    field.known().is_some_and(|known| known.price_unit.is_some())
}

fn factors(tree: &Tree, expr: ExprId) -> Option<[ExprId; 2]> {
    let multiplies = matches!(tree[expr].kind, ExprKind::Binary(Operator::Multiply))
        || tree.builtin_call(expr).is_some_and(|(call, _)| call.name.is("safe_multiply"));
    tree[expr].operands.as_slice().try_into().ok().filter(|_| multiplies)
}

/// The price in one factor, if the other is a quantity.
fn priced(query: &SapQuery, price: ExprId, quantity: ExprId) -> Option<SapField> {
    let price = fields_of(query, price).find(is_price)?;
    fields_of(query, quantity).any(|field| field.kind() == Some(Kind::Quantity)).then_some(price)
}

fn fields_of(query: &SapQuery, value: ExprId) -> impl Iterator<Item = SapField> {
    query.terms_of_value(value).into_iter().filter_map(|column| query.measured_field(column))
}

/// The item or the condition that an expression is part of.
fn value_around(query: &SapQuery, select: SelectId, expr: ExprId) -> ExprId {
    let tree = &query.tree;
    let mut values = tree[select].items.iter().flat_map(Item::exprs).chain(query.conditions(select));
    values.find(|value| tree[*value].range.contains_range(tree[expr].range)).unwrap_or(expr)
}

/// Whether a value divides by a quantity again, as in `SUM(menge * netpr) / SUM(menge)`, and so is a price itself.
fn is_average_price(query: &SapQuery, value: ExprId) -> bool {
    let tree = &query.tree;
    let divides = |expr: &ExprId| {
        matches!(tree[*expr].kind, ExprKind::Binary(Operator::Divide))
            || tree.builtin_call(*expr).is_some_and(|(call, _)| call.name.is("safe_divide"))
    };
    let mut divisors = tree.descendants(value).filter(divides).filter_map(|expr| tree[expr].operands.get(1));
    divisors.any(|divisor| fields_of(query, *divisor).any(|field| field.kind() == Some(Kind::Quantity)))
}

/// Whether the price unit goes into a value, is filtered on, or goes into a later value that is made of this one.
fn uses_unit(query: &SapQuery, select: SelectId, value: ExprId, unit: &Name) -> bool {
    let has_unit = |expr: ExprId| query.field_names_in(expr).any(|name| name == *unit);
    let is_made_of_value = |expr: ExprId| {
        query.ancestors(query.columns_in(expr)).any(|column| query.expr_of(column).is_some_and(|(_, it)| it == value))
    };
    let later = || {
        let values = query.columns().filter_map(|column| query.expr_of(column));
        values.filter(|(other, _)| *other > select).map(|(_, expr)| expr)
    };
    has_unit(value)
        || query.filtered_fields(select).contains(unit)
        || later().any(|expr| has_unit(expr) && is_made_of_value(expr))
}

/// Whether all the prices in a value are for the same number of units.
fn has_one_unit(query: &SapQuery, value: ExprId) -> bool {
    let fields = query.tree.descendants(value).flat_map(|part| fields_of(query, part));
    fields.filter_map(|field| Some((field.known()?.price_unit.clone()?, field.table.name.clone()))).all_equal()
}

fn divide(view: QueryView, product: ExprId, price: &SapField, unit: &Name) -> Option<(String, Change)> {
    let query = view.query;
    let holder = query.reads_in(product).find(|read| query.measured_field(read.column).as_ref() == Some(price))?.table;
    let column = query.path_to_copy(holder, &price.table.name, unit)?;
    // Outside an aggregate, the unit would have to be among the groups.
    let is_of_totals = view.tree.descendants(product).any(|part| view.tree.is_aggregate(part));
    let edits = sql::surround(view, view.tree[product].range, "SAFE_DIVIDE(", &format!(", {column})"))?;
    (!is_of_totals).then(|| (column, Change::of(view.path(), edits)))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_no_fix, check_silent};

    #[test]
    fn divides_by_the_price_unit() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: SELECT vbap.kwmeng * vbap.netpr AS order_value
                               ^^^^^^^^^^^^^^^^^^^^^^^^ warning: `vbap.netpr` is the price of `kpein` units, so this must be divided by that [unsafe: Divide by `vbap.kpein`]
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            -SELECT vbap.kwmeng * vbap.netpr AS order_value
            +SELECT SAFE_DIVIDE(vbap.kwmeng * vbap.netpr, vbap.kpein) AS order_value
        "#]],
        );
        check_fix(
            &RULE,
            "
            WITH f AS (${currency.currencyDecimalShift(source('tcurx'))})
            SELECT
              SUM(${currency.amountWithDecimalShift('ekpo.netpr', 'f')} * IFNULL(eket.menge, 0)) AS open_value
            FROM ${source('ekpo')} AS ekpo, ${source('eket')} AS eket, f",
            expect![[r#"
                definitions/example.js
                -  SUM(${currency.amountWithDecimalShift('ekpo.netpr', 'f')} * IFNULL(eket.menge, 0)) AS open_value
                +  SUM(SAFE_DIVIDE(${currency.amountWithDecimalShift('ekpo.netpr', 'f')} * IFNULL(eket.menge, 0), ekpo.peinh)) AS open_value
            "#]],
        );
    }

    #[test]
    fn a_product_may_have_left_the_unit_behind() {
        check_no_fix(
            &RULE,
            "
            SELECT stock * price AS stock_value FROM ${product('prices')}
            //- prices.sql
            SELECT lbkum AS stock, stprs AS price FROM ${source('mbew')}",
        );
    }

    #[test]
    fn the_unit_may_come_in_anywhere() {
        let from = "FROM ${source('vbap')}";
        for query in [
            format!("SELECT KWMENG * NETPR / NULLIF(KPEIN, 0) AS total {from}"),
            format!("SELECT kwmeng * SAFE_DIVIDE(netpr, kpein) AS total {from}"),
            format!("SELECT SAFE_DIVIDE(kwmeng, kpein) * netpr AS total {from}"),
            format!(
                "SELECT kwmeng * each_one AS total FROM (SELECT kwmeng, SAFE_DIVIDE(netpr, kpein) AS each_one {from})"
            ),
            format!(
                "WITH a AS (SELECT kwmeng * netpr AS gross, kpein {from}) SELECT SAFE_DIVIDE(gross, kpein) AS total FROM a"
            ),
            format!("SELECT SAFE_DIVIDE(gross, kpein) AS total FROM (SELECT kwmeng * netpr AS gross, kpein {from})"),
            format!("SELECT kwmeng * netpr AS total {from} WHERE kpein = 1"),
            format!("SELECT SAFE_DIVIDE(SUM(kwmeng * netpr), SUM(kwmeng)) AS average_price {from}"),
            format!("SELECT netpr * 1.19 AS gross, kwmeng * ntgew AS weight {from}"),
        ] {
            check_silent(&RULE, &query);
        }
    }

    #[test]
    fn two_prices_are_not_divided_by_one_unit() {
        check_no_fix(
            &RULE,
            "SELECT ekpo.menge * (ekpo.netpr - mbew.stprs) AS variance
            FROM ${source('ekpo')} AS ekpo JOIN ${source('mbew')} AS mbew USING (mandt, matnr)",
        );
    }

    #[test]
    fn two_prices_of_one_unit_are_divided_together() {
        let fixture =
            Fixture::new("SELECT lbkum * IF(vprsv = 'S', stprs, verpr) AS worth FROM ${source('mbew')} AS mbew");
        assert!(fixture.findings(&RULE)[0].fix.is_some());
    }
}
