use std::cell::LazyCell;

use cortex_model::conventions::{Flow, SapField, SapQuery};
use cortex_model::render::HelperArgument;
use cortex_model::text::{Name, TextRange};
use cortex_model::workspace::QueryView;
use cortex_sql::resolve::ColumnId;
use cortex_sql::syntax::ExprId;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::edits::sap::Extension;
use crate::edits::{Change, script};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "unshifted-amount",
    severity: Severity::Warning,
    summary: "A SAP amount that reaches the output without its decimal shift.",
    explanation: "
        SAP stores every amount with two decimals, so 1000 yen are stored as 10.00. A multiplication by a factor from `tcurx`
        puts that right, be it the helper's or written by hand. There is one finding for each currency key, on its first amount.
        It is only info where the key is unknown. Ratios, rates that may be percentages, columns of upstream products, a raw
        copy beside the shifted amount, and an amount that is filtered to currencies with two decimals, such as `EUR`, are exempt.

        The fix shifts all amounts of that key, before any sum. It adds the require, the CTE, the joins that lead to the key,
        and `tcurx` in the manifest, each only if it is missing.",
    wrong: "
        SELECT vbap.netwr AS net_value_netwr
        FROM ${source('vbap')} AS vbap",
    right: "
        WITH currency_decimal AS (${currency.currencyDecimalShift(source('tcurx'))})
        SELECT ${currency.amountWithDecimalShift('vbap.netwr', 'currency_decimal')} AS net_value_netwr
        FROM ${source('vbap')} AS vbap
        LEFT JOIN currency_decimal ON vbap.waerk = currency_decimal.currkey",
    checks: &[Check::Standard(check)],
};

struct Unshifted {
    column: ColumnId,
    flow: Flow,
    field: SapField,
}

fn check(findings: &mut Findings, view: QueryView) {
    let query = view.query;
    if !view.tree.errors.is_empty() {
        return;
    }
    let mut by_key = IndexMap::<_, Vec<_>>::new();
    let shifted_copies = LazyCell::new(|| shifted_copies(query));
    for (column, _) in query.named_columns().filter(|(column, _)| !is_misspelt(query, *column)) {
        for flow in query.amounts().flows(column).iter().filter(|flow| flow.shifts == 0) {
            let is_kept_on_purpose = query.original(column) == flow.origin && shifted_copies.contains(&flow.origin);
            let Some(field) = query.raw_field(flow.origin).filter(|_| !is_kept_on_purpose) else { continue };
            if query.has_two_decimals(flow) {
                continue;
            }
            let key = query.usual_currency_key(&field).map(|key| format!("{}.{}", key.table, key.field));
            if let Some(argument) = flow.reads.and_then(|[_, path]| shift_argument(view, path)) {
                // Anything but a sum is unshifted only if the factor is unknown, which has a finding of its own.
                if argument.text().is_some_and(|text| text.contains(['+', '-'])) {
                    report_brackets(findings, view, &field, argument.range);
                }
                continue;
            }
            by_key.entry(key).or_default().push(Unshifted { column, flow: *flow, field });
        }
    }
    for (key, amounts) in by_key {
        report(findings, view, key, &amounts);
    }
}

/// The stored amounts that the output has as they are, but for their shift.
fn shifted_copies(query: &SapQuery) -> FxHashSet<ColumnId> {
    let flows = query.named_columns().flat_map(|(it, _)| query.amounts().flows(it).iter().map(move |flow| (it, flow)));
    let copies = flows.filter(|(column, flow)| flow.shifts > 0 && query.copied_or_shifted_field(*column).is_some());
    copies.map(|(_, flow)| flow.origin).collect()
}

/// Whether a name on a column's way is reported as wrong. It may be the factor's.
fn is_misspelt(query: &SapQuery, column: ColumnId) -> bool {
    let has_problem = |expr: ExprId| query.problems.iter().any(|it| query.tree[expr].range.contains_range(it.range));
    !query.problems.is_empty()
        && query.ancestors([column]).filter_map(|column| query.expr_of(column)).any(|(_, expr)| has_problem(expr))
}

/// The argument in which a path is given to the helper that shifts.
fn shift_argument(view: QueryView<'_>, path: ExprId) -> Option<&HelperArgument> {
    let typed = view.source(view.tree[path].range);
    let calls = view.query.sql.helper_calls.iter().filter(|call| call.function == "amountWithDecimalShift");
    calls.filter_map(|call| call.arguments.first()).find(|argument| argument.range.contains_range(typed))
}

fn report_brackets(findings: &mut Findings, view: QueryView, field: &SapField, argument: TextRange) {
    let message =
        format!("the helper adds no brackets, so it shifts only the last term of this, and not `{}`", field.name);
    let report = findings.report(argument, message);
    if let Some(edits) = script::bracket_literal(view.file, argument) {
        report.unsafe_change("Bracket the amount", Change::of(view.path(), edits));
    }
}

fn report(findings: &mut Findings, view: QueryView, key: Option<String>, amounts: &[Unshifted]) {
    let Unshifted { column, flow, field } = &amounts[0];
    let range = flow.reads.map_or_else(|| view.column_source(*column), |[_, last]| view.source(view.tree[last].range));
    let name = format!("`{}.{}`", field.table.name, field.name);
    let names = amounts.iter().map(|amount| Name::from(format!("{}.{}", amount.field.table.name, amount.field.name)));
    let others = names.unique().skip(1).collect_vec();
    let subject = match others.len() {
        0 => format!("{name} is"),
        1 => format!("{name} and 1 more amount are"),
        count => format!("{name} and {count} more amounts are"),
    };
    let Some(key) = key else {
        let message = format!("{subject} not shifted, and the dictionary does not say by which currency key");
        findings.report(range, message).also_about(&others).severity(Severity::Info);
        return;
    };
    let report = findings.report(
        range,
        format!("{subject} not shifted by the decimals of `{key}`, so yen come out 100 times too small"),
    );
    report.also_about(&others);
    let mut attempt = Extension::new(view);
    if attempt.shift_flow(flow).is_some() {
        let flows = amounts.iter().map(|amount| amount.flow).collect_vec();
        let title = format!("Shift the amounts in `{key}`{}", attempt.also_in_manifest());
        report.unsafe_fix(
            title,
            view.defer(move |view| {
                let mut extension = Extension::new(view);
                flows.iter().try_for_each(|flow| extension.shift_flow(flow))?;
                extension.finish()
            }),
        );
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_no_fix, check_silent};

    #[test]
    fn a_factor_that_cannot_be_found_is_not_blamed_twice() {
        check_silent(
            &RULE,
            "
            SELECT
              ${currency.amountWithDecimalShift('vbap.netwr', 'currency_decimals')} AS net_value_netwr,
              ${currency.amountWithDecimalShift('vbap.netpr', 'currency_decimal')} AS net_price_netpr,
              vbap.wavwr * COALESCE(curency_decimal.currfix, 1) AS cost_wavwr
            FROM ${source('vbap')} AS vbap
            LEFT JOIN currency_decimal ON vbap.waerk = currency_decimal.currkey",
        );
    }

    #[test]
    fn adds_the_require_the_cte_the_join_and_the_manifest_table() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: SELECT vbap.netwr AS net_value_netwr
                               ^^^^^^^^^^ warning: `vbap.netwr` is not shifted by the decimals of `vbap.waerk`, so yen come out 100 times too small [unsafe: Shift the amounts in `vbap.waerk` here and in manifest.yaml]
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            +const currency = require("includes/currency.js");
            -SELECT vbap.netwr AS net_value_netwr
            +WITH currency_decimal AS (
            +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
            +)
            +SELECT ${currency.amountWithDecimalShift("vbap.netwr", "currency_decimal_waerk")} AS net_value_netwr
            +LEFT JOIN currency_decimal AS currency_decimal_waerk
            +  ON vbap.waerk = currency_decimal_waerk.currkey
            manifest.yaml
            +        - tcurx
        "#]],
        );
    }

    #[test]
    fn reports_each_key_once_and_joins_the_header() {
        let query = "
            SELECT
              belnr AS document_number_belnr,
              dmbtr AS local_amount_dmbtr,
              mwsts,
              wrbtr AS amount_wrbtr,
              klibt AS credit_amount_klibt
            FROM ${source('bseg')}";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: dmbtr AS local_amount_dmbtr,
                        ^^^^^ warning: `bseg.dmbtr` and 1 more amount are not shifted by the decimals of `bkpf.hwaer`, so yen come out 100 times too small [unsafe: Shift the amounts in `bkpf.hwaer` here and in manifest.yaml]
            example.js: wrbtr AS amount_wrbtr,
                        ^^^^^ warning: `bseg.wrbtr` is not shifted by the decimals of `bkpf.waers`, so yen come out 100 times too small [unsafe: Shift the amounts in `bkpf.waers` here and in manifest.yaml]
            example.js: klibt AS credit_amount_klibt
                        ^^^^^ info: `bseg.klibt` is not shifted, and the dictionary does not say by which currency key
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            definitions/example.js
            +const currency = require("includes/currency.js");
            +WITH currency_decimal AS (
            +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
            +)
            -  belnr AS document_number_belnr,
            -  dmbtr AS local_amount_dmbtr,
            -  mwsts,
            +  bseg.belnr AS document_number_belnr,
            +  ${currency.amountWithDecimalShift("bseg.dmbtr", "currency_decimal_hwaer")} AS local_amount_dmbtr,
            +  ${currency.amountWithDecimalShift("bseg.mwsts", "currency_decimal_hwaer")} AS mwsts,
            -FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bseg')}
            +FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bseg')} AS bseg
            +LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')} AS bkpf
            +  ON bseg.mandt = bkpf.mandt
            +  AND bseg.bukrs = bkpf.bukrs
            +  AND bseg.belnr = bkpf.belnr
            +  AND bseg.gjahr = bkpf.gjahr
            +LEFT JOIN currency_decimal AS currency_decimal_hwaer
            +  ON bkpf.hwaer = currency_decimal_hwaer.currkey
            manifest.yaml
            +        - bkpf
            +        - tcurx
        "#]],
        );
    }

    #[test]
    fn follows_a_path_of_joins_and_keeps_the_filter_working() {
        check_fix(
            &RULE,
            "
            //- prices.sql incremental material_matnr
            SELECT
              matnr AS material_matnr,
              stprs AS standard_price_stprs,
              recordstamp AS source_last_updated_at
            FROM ${source('mbew')}
            ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx)])}",
            expect![[r#"
                definitions/prices.js
                +const currency = require("includes/currency.js");
                +WITH currency_decimal AS (
                +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
                +)
                -  stprs AS standard_price_stprs,
                -  recordstamp AS source_last_updated_at
                -FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'mbew')}
                -${sql_helper.buildDynamicWhere([incremental.getFilter(ctx)])}
                +  ${currency.amountWithDecimalShift("mbew.stprs", "currency_decimal_waers")} AS standard_price_stprs,
                +  mbew.recordstamp AS source_last_updated_at
                +FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'mbew')} AS mbew
                +LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001k')} AS t001k
                +  ON mbew.mandt = t001k.mandt
                +  AND mbew.bwkey = t001k.bwkey
                +LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')} AS t001
                +  ON t001k.mandt = t001.mandt
                +  AND t001k.bukrs = t001.bukrs
                +LEFT JOIN currency_decimal AS currency_decimal_waers
                +  ON t001.waers = currency_decimal_waers.currkey
                +${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ["mbew"])])}
                manifest.yaml
                +        - t001
                +        - t001k
                +        - tcurx
            "#]],
        );
    }

    #[test]
    fn shifts_before_the_sum_and_uses_what_is_there() {
        check_fix(
            &RULE,
            "
            WITH factors AS (${currency.currencyDecimalShift(source('tcurx'))}),
            totals AS (
              SELECT p.vbeln, SUM(p.netwr) AS total, MAX(p.netpr * IFNULL(f.currfix, 1)) AS top_price
              FROM ${source('vbap')} AS p
              JOIN ${source('vbak')} AS k ON k.mandt = p.mandt AND k.vbeln = p.vbeln
              LEFT JOIN factors AS f ON f.currkey = k.waerk
              GROUP BY p.vbeln
            )
            SELECT * FROM totals",
            expect![[r#"
                definitions/example.js
                -  SELECT p.vbeln, SUM(p.netwr) AS total, MAX(p.netpr * IFNULL(f.currfix, 1)) AS top_price
                +  SELECT p.vbeln, SUM(${currency.amountWithDecimalShift("p.netwr", "f")}) AS total, MAX(p.netpr * IFNULL(f.currfix, 1)) AS top_price
            "#]],
        );
    }

    #[test]
    fn shifts_outside_a_cte_that_passes_the_key_on() {
        check_fix(
            &RULE,
            "
            WITH items AS (SELECT netwr AS value, waerk AS money FROM ${source('vbap')})
            SELECT * EXCEPT (value), -value AS credit
            FROM items",
            expect![[r#"
                definitions/example.js
                +const currency = require("includes/currency.js");
                -WITH items AS (SELECT netwr AS value, waerk AS money FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbap')})
                -SELECT * EXCEPT (value), -value AS credit
                +WITH currency_decimal AS (
                +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
                +),
                +items AS (SELECT netwr AS value, waerk AS money FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbap')})
                +SELECT items.* EXCEPT (value), -${currency.amountWithDecimalShift("items.value", "currency_decimal_money")} AS credit
                +LEFT JOIN currency_decimal AS currency_decimal_money
                +  ON items.money = currency_decimal_money.currkey
                manifest.yaml
                +        - tcurx
            "#]],
        );
    }

    #[test]
    fn shifts_by_hand_inside_a_helpers_string() {
        check_fix(
            &RULE,
            r#"
            SELECT ${currency.convertCurrency('vbap.netwr', 'vbap.waerk', "'USD'")} AS dollars
            FROM ${source('vbap')} AS vbap, (SELECT 1 AS exchange_rate_ukurs) AS xr"#,
            expect![[r#"
                definitions/example.js
                -SELECT ${currency.convertCurrency('vbap.netwr', 'vbap.waerk', "'USD'")} AS dollars
                +WITH currency_decimal AS (
                +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
                +)
                +SELECT ${currency.convertCurrency('(vbap.netwr * COALESCE(currency_decimal_waerk.currfix, 1))', 'vbap.waerk', "'USD'")} AS dollars
                +LEFT JOIN currency_decimal AS currency_decimal_waerk
                +  ON vbap.waerk = currency_decimal_waerk.currkey
                manifest.yaml
                +        - tcurx
            "#]],
        );
    }

    #[test]
    fn an_amount_that_is_a_group_key_has_no_fix() {
        check_no_fix(&RULE, "SELECT netpr AS net_price_netpr, COUNT(*) AS uses FROM ${source('vbap')} GROUP BY netpr");
        check_no_fix(&RULE, "SELECT ROUND(netpr) AS price FROM ${source('vbap')} GROUP BY ROUND(netpr)");
    }

    #[test]
    fn shifts_by_hand_and_late_ones_count() {
        check_silent(&RULE, "
            WITH totals AS (SELECT waerk, SUM(netwr) AS total, MAX(netpr) AS price, MIN(wavwr) AS cost FROM ${source('vbap')} GROUP BY waerk),
            fixed AS (
              SELECT totals.*, POW(10, 2 - IFNULL(x.currdec, 2)) AS scale, x.currdec
              FROM totals LEFT JOIN ${source('tcurx')} AS x ON x.currkey = totals.waerk
            )
            SELECT
              ROUND(scale * total, 2) AS total,
              CASE WHEN currdec IS NULL THEN price ELSE price / POW(10, currdec - 2) END AS price,
              SAFE_MULTIPLY(cost, scale) AS cost
            FROM fixed");
    }

    #[test]
    fn ratios_flags_rates_and_unknown_factors_are_no_amounts() {
        check_silent(
            &RULE,
            "
            SELECT
              SAFE_DIVIDE(vbap.mwsbp, vbap.netwr) AS tax_share,
              IF(vbap.netwr > 0, 1, 0) AS is_charged,
              vbap.netpr * other.factor AS price,
              prices.kbetr AS rate_kbetr
            FROM ${source('vbap')} AS vbap, elsewhere.rates.factors AS other, ${source('prcd_elements')} AS prices",
        );
    }

    #[test]
    fn brackets_a_sum_that_is_given_to_the_helper() {
        let query = "
            WITH currency_decimal AS (${currency.currencyDecimalShift(source('tcurx'))})
            SELECT ${currency.amountWithDecimalShift('vbap.netwr + vbap.mwsbp', 'currency_decimal')} AS gross_value
            FROM ${source('vbap')} AS vbap LEFT JOIN currency_decimal ON vbap.waerk = currkey";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: SELECT ${currency.amountWithDecimalShift('vbap.netwr + vbap.mwsbp', 'currency_decimal')} AS gross_value
                                                                 ^^^^^^^^^^^^^^^^^^^^^^^^^ warning: the helper adds no brackets, so it shifts only the last term of this, and not `netwr` [unsafe: Bracket the amount]
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            definitions/example.js
            -SELECT ${currency.amountWithDecimalShift('vbap.netwr + vbap.mwsbp', 'currency_decimal')} AS gross_value
            +SELECT ${currency.amountWithDecimalShift('(vbap.netwr + vbap.mwsbp)', 'currency_decimal')} AS gross_value
        "#]],
        );
    }

    #[test]
    fn shifts_in_each_branch_of_a_cte() {
        check_fix(
            &RULE,
            "
            WITH items AS (
              SELECT mandt, dmbtr, shkzg FROM ${source('bseg')}
              UNION ALL
              SELECT mandt, netwr, 'S' FROM ${source('vbap')}
            )
            SELECT CASE WHEN shkzg = 'H' THEN -dmbtr ELSE dmbtr END AS amount FROM items",
            expect![[r#"
                definitions/example.js
                +const currency = require("includes/currency.js");
                -WITH items AS (
                -  SELECT mandt, dmbtr, shkzg FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bseg')}
                +WITH currency_decimal AS (
                +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
                +),
                +items AS (
                +  SELECT bseg.mandt, ${currency.amountWithDecimalShift("bseg.dmbtr", "currency_decimal_hwaer")} AS dmbtr, shkzg FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bseg')} AS bseg
                +  LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')} AS bkpf
                +    ON bseg.mandt = bkpf.mandt
                +    AND bseg.bukrs = bkpf.bukrs
                +    AND bseg.belnr = bkpf.belnr
                +    AND bseg.gjahr = bkpf.gjahr
                +  LEFT JOIN currency_decimal AS currency_decimal_hwaer
                +    ON bkpf.hwaer = currency_decimal_hwaer.currkey
                manifest.yaml
                +        - bkpf
                +        - tcurx
            "#]],
        );
    }

    #[test]
    fn takes_no_key_that_the_foundation_lacks() {
        check_fix(
            &RULE,
            "
            SELECT bseg.wrbtr AS amount_wrbtr
            FROM ${source('bseg')} AS bseg
            //- bseg.fields
            mandt bukrs belnr gjahr wrbtr",
            expect![[r#"
                definitions/example.js
                +const currency = require("includes/currency.js");
                -SELECT bseg.wrbtr AS amount_wrbtr
                +WITH currency_decimal AS (
                +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
                +)
                +SELECT ${currency.amountWithDecimalShift("bseg.wrbtr", "currency_decimal_waers")} AS amount_wrbtr
                +LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')} AS bkpf
                +  ON bseg.mandt = bkpf.mandt
                +  AND bseg.bukrs = bkpf.bukrs
                +  AND bseg.belnr = bkpf.belnr
                +  AND bseg.gjahr = bkpf.gjahr
                +LEFT JOIN currency_decimal AS currency_decimal_waers
                +  ON bkpf.waers = currency_decimal_waers.currkey
                manifest.yaml
                +        - bkpf
                +        - tcurx
            "#]],
        );
    }

    #[test]
    fn a_shift_by_cases_counts() {
        check_silent(
            &RULE,
            "
            SELECT
              CASE tcurx.currdec WHEN 0 THEN netwr * 100 WHEN 3 THEN netwr / 10 ELSE netwr END AS net_value_netwr,
              netpr * IF(waerk IN ('JPY', 'KRW'), 100, 1) AS net_price_netpr
            FROM ${source('vbap')} AS vbap LEFT JOIN ${source('tcurx')} AS tcurx ON tcurx.currkey = vbap.waerk",
        );
        let query = "SELECT IF(waerk = 'JPY' AND netwr > 100, netwr, 0) AS large_value FROM ${source('vbap')}";
        assert_eq!(Fixture::new(query).findings(&RULE).len(), 1);
    }

    #[test]
    fn a_raw_copy_may_stand_beside_the_shifted_amount() {
        check_silent(&RULE, &RULE.right.replace("AS net_value_netwr", "AS net_value_netwr, vbap.netwr AS raw_netwr"));
    }

    #[test]
    fn the_header_of_another_item_gives_no_currency() {
        check_fix(
            &RULE,
            "
            WITH currency_decimal AS (${currency.currencyDecimalShift(source('tcurx'))})
            SELECT
              clearing.wrbtr AS paid_wrbtr
            FROM ${source('bseg')} AS item
            JOIN ${source('bkpf')} AS header USING (mandt, bukrs, belnr, gjahr)
            JOIN ${source('bseg')} AS clearing
              ON clearing.mandt = item.mandt AND clearing.bukrs = item.bukrs
              AND clearing.belnr = item.augbl AND clearing.gjahr = item.auggj",
            expect![[r#"
                definitions/example.js
                -  clearing.wrbtr AS paid_wrbtr
                +  ${currency.amountWithDecimalShift("clearing.wrbtr", "currency_decimal_waers")} AS paid_wrbtr
                +LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')} AS bkpf
                +  ON clearing.mandt = bkpf.mandt
                +  AND clearing.bukrs = bkpf.bukrs
                +  AND clearing.belnr = bkpf.belnr
                +  AND clearing.gjahr = bkpf.gjahr
                +LEFT JOIN currency_decimal AS currency_decimal_waers
                +  ON bkpf.waers = currency_decimal_waers.currkey
            "#]],
        );
    }

    #[test]
    fn the_limits_of_a_depreciation_area_are_amounts() {
        let query = "SELECT t093b.erwert AS memo_erwert, t093b.gwgwrt AS low_gwgwrt FROM ${source('t093b')} AS t093b";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: SELECT t093b.erwert AS memo_erwert, t093b.gwgwrt AS low_gwgwrt FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't093b')} AS t093b
                               ^^^^^^^^^^^^ warning: `t093b.erwert` and 1 more amount are not shifted by the decimals of `t093b.waers`, so yen come out 100 times too small [unsafe: Shift the amounts in `t093b.waers` here and in manifest.yaml]
        "#]],
        );
    }

    #[test]
    fn a_factor_that_is_joined_on_an_equivalent_key_is_used_again() {
        check_fix(
            &RULE,
            "
            WITH currency_decimal AS (${currency.currencyDecimalShift(source('tcurx'))})
            SELECT
              ${currency.amountWithDecimalShift('bseg.mwsts', 'local')} AS tax_mwsts,
              bseg.dmbtr AS amount_dmbtr
            FROM ${source('bseg')} AS bseg
            LEFT JOIN currency_decimal AS local ON bseg.h_hwaer = local.currkey",
            expect![[r#"
                definitions/example.js
                -  bseg.dmbtr AS amount_dmbtr
                +  ${currency.amountWithDecimalShift("bseg.dmbtr", "local")} AS amount_dmbtr
            "#]],
        );
    }

    #[test]
    fn a_second_factor_on_a_field_of_the_same_name_says_whose_it_is() {
        check_fix(
            &RULE,
            "
            WITH currency_decimal AS (${currency.currencyDecimalShift(source('tcurx'))})
            SELECT
              ${currency.amountWithDecimalShift('bsid.wrbtr', 'currency_decimal_waers')} AS amount_wrbtr,
              bsid.dmbtr AS local_amount_dmbtr
            FROM ${source('bsid')} AS bsid
            LEFT JOIN currency_decimal AS currency_decimal_waers ON bsid.waers = currency_decimal_waers.currkey",
            expect![[r#"
                definitions/example.js
                -  bsid.dmbtr AS local_amount_dmbtr
                +  ${currency.amountWithDecimalShift("bsid.dmbtr", "currency_decimal_t001_waers")} AS local_amount_dmbtr
                +LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')} AS t001
                +  ON bsid.mandt = t001.mandt
                +  AND bsid.bukrs = t001.bukrs
                +LEFT JOIN currency_decimal AS currency_decimal_t001_waers
                +  ON t001.waers = currency_decimal_t001_waers.currkey
                manifest.yaml
                +        - t001
            "#]],
        );
    }

    #[test]
    fn an_amount_that_is_filtered_to_two_decimals_needs_no_shift() {
        let vbap = "${source('vbap')} AS vbap";
        let filtered = |filter: &str| format!("SELECT SUM(vbap.netwr) AS net FROM {vbap} WHERE {filter}");
        for query in [
            filtered("vbap.waerk = 'EUR'"),
            filtered("vbap.posnr > '1' AND waerk IN ('EUR', 'USD')"),
            format!(
                "WITH items AS (SELECT netwr, waerk FROM {vbap}) SELECT netwr AS net_netwr FROM items WHERE 'CHF' = waerk"
            ),
        ] {
            check_silent(&RULE, &query);
        }
        for query in [
            filtered("vbap.waerk IN ('EUR', 'JPY')"),
            filtered("vbap.waerk != 'EUR'"),
            filtered("vbap.waerk = 'EUR' OR vbap.posnr > '1'"),
            format!(
                "SELECT vbap.netwr AS net_netwr FROM {vbap}, ${{source('vbap')}} AS other WHERE other.waerk = 'EUR'"
            ),
            "SELECT bsid.dmbtr AS local_dmbtr FROM ${source('bsid')} AS bsid WHERE bsid.waers = 'EUR'".to_owned(),
        ] {
            assert_eq!(Fixture::new(&query).findings(&RULE).len(), 1, "{query}");
        }
    }
}
