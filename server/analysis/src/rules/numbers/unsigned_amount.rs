use cortex_model::conventions::SapQuery;
use cortex_model::sap::Sign;
use cortex_model::workspace::QueryView;
use cortex_sql::facts::{Determined, Verdict};
use cortex_sql::keywords::string_literal;
use cortex_sql::syntax::{ExprId, ExprKind, Operator};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::sums::{Sum, Summand, sums};
use crate::edits::{Change, sql};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "unsigned-amount",
    severity: Severity::Warning,
    summary: "A sum of amounts or quantities whose sign is in another field.",
    explanation: "
        `bseg`, `mseg`, `ekbe` and their kin store every number as positive, and say in `shkzg` which way it goes. A plain sum adds
        credits to debits, and returns to receipts. It is fine if the query applies `shkzg`, groups by it or filters on it, or does
        so with the posting key or the movement type. `SUM(ABS(…))` says that the turnover is wanted. The fix applies the sign.",
    wrong: "
        SELECT bseg.hkont AS account_hkont, SUM(bseg.dmbtr) AS balance
        FROM ${source('bseg')} AS bseg
        GROUP BY bseg.hkont",
    right: "
        SELECT bseg.hkont AS account_hkont, SUM(IF(bseg.shkzg = 'H', -1, 1) * bseg.dmbtr) AS balance
        FROM ${source('bseg')} AS bseg
        GROUP BY bseg.hkont",
    checks: &[Check::Query(check)],
};

/// The posting key and the movement type, each of which decides the sign.
const DECIDING_SIGN: [&str; 2] = ["bschl", "bwart"];

fn check(findings: &mut Findings, view: QueryView) {
    let query = view.query;
    let (mut filtered_in, mut held_in, mut blamed_in) =
        (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    for sum in sums(query) {
        let signed = sum.summands(query).filter_map(|it| Some((it.field.known()?.sign.clone()?, it))).collect_vec();
        let unsigned = signed.iter().find(|(sign, summand)| {
            let deciding = || DECIDING_SIGN.into_iter().chain([sign.field.as_str()]);
            let filtered = filtered_in.entry(sum.select).or_insert_with(|| query.filtered_fields(sum.select));
            if query.field_names_in(sum.argument).any(|name| deciding().contains(&name.as_str()))
                || deciding().any(|name| filtered.contains(name))
            {
                return false;
            }
            let window = view.tree.is_window_call(sum.call).then_some(sum.call);
            let held = held_in
                .entry((sum.select, window))
                .or_insert_with(|| query.determined_in_group(sum.select, Some(sum.call)));
            // A sum of such sums has the same cause.
            mixes_signs(query, held, summand, deciding())
                && *blamed_in.entry(summand.column).or_insert(sum.select) == sum.select
        });
        let Some((sign, summand)) = unsigned else { continue };
        let message = format!(
            "`{}.{}` has its sign in `{}`, so this adds up rows that should cancel out",
            summand.field.table.name, summand.field.name, sign.field
        );
        let report = findings.report(view.source(view.tree[sum.call].range), message);
        let adds = |expr: ExprId| matches!(view.tree[expr].kind, ExprKind::Binary(Operator::Add | Operator::Subtract));
        let is_of_one_row = match view.tree.descendants(sum.argument).any(adds) {
            true => sum.summands(query).all(|other| other.table == summand.table),
            false => signed.iter().all(|(_, other)| other.table == summand.table),
        };
        if let Some(change) = apply_sign(view, &sum, summand, sign).filter(|_| is_of_one_row) {
            report.unsafe_change(format!("Apply the sign in `{}`", sign.field), change);
        }
    }
}

fn mixes_signs<'a>(
    query: &SapQuery,
    held: &Determined,
    summand: &Summand,
    mut deciding: impl Iterator<Item = &'a str>,
) -> bool {
    held.row(summand.table) == Verdict::Refuted
        && deciding.all(|field| summand.differs_in(query, held, field) != Some(false))
}

/// Only where the sum reads one relation, of which it takes the rows as they are.
fn apply_sign(view: QueryView, sum: &Sum, summand: &Summand, sign: &Sign) -> Option<Change> {
    let (query, argument) = (view.query, &view.tree[sum.argument]);
    let holder = query
        .reads_in(sum.argument)
        .find(|read| query.measured_field(read.column).as_ref() == Some(&summand.field))?
        .table;
    let column = query.path_to_copy(holder, &summand.field.table.name, &sign.field)?;
    let factor = format!("IF({column} = {}, -1, 1) * ", string_literal(&sign.negative));
    let edits = match argument.kind {
        _ if view.tree.descendants(sum.argument).any(|part| view.tree.is_aggregate(part)) => return None,
        ExprKind::Binary(Operator::Add | Operator::Subtract) => {
            sql::surround(view, argument.range, &(factor + "("), ")")?
        }
        _ => sql::surround(view, argument.range, &factor, "")?,
    };
    Some(Change::of(view.path(), edits))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_no_fix, check_silent};

    const BSEG: &str = "FROM ${source('bseg')}";

    #[test]
    fn applies_the_sign() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: SELECT bseg.hkont AS account_hkont, SUM(bseg.dmbtr) AS balance
                                                            ^^^^^^^^^^^^^^^ warning: `bseg.dmbtr` has its sign in `shkzg`, so this adds up rows that should cancel out [unsafe: Apply the sign in `shkzg`]
        "#]],
        );
        check_fix(
            &RULE,
            "SELECT SUM(dmbtr - mwsts) AS net\nFROM ${source('bsik')} AS items",
            expect![[r#"
            definitions/example.js
            -SELECT SUM(dmbtr - mwsts) AS net
            +SELECT SUM(IF(items.shkzg = 'H', -1, 1) * (dmbtr - mwsts)) AS net
        "#]],
        );
        check_fix(
            &RULE,
            "
            WITH f AS (${currency.currencyDecimalShift(source('tcurx'))})
            SELECT
              SUM(${currency.amountWithDecimalShift('m.dmbtr', 'f')}) AS stock_value
            FROM ${source('matdoc')} AS m LEFT JOIN f ON m.waers = f.currkey",
            expect![[r#"
                definitions/example.js
                -  SUM(${currency.amountWithDecimalShift('m.dmbtr', 'f')}) AS stock_value
                +  SUM(IF(m.shkzg = 'H', -1, 1) * ${currency.amountWithDecimalShift('m.dmbtr', 'f')}) AS stock_value
            "#]],
        );
    }

    #[test]
    fn follows_amounts_and_quantities_through_ctes_and_products() {
        check_no_fix(
            &RULE,
            "SELECT SUM(moved) AS stock FROM (SELECT IFNULL(menge, 0) AS moved FROM ${source('matdoc')})",
        );
        for query in [
            format!("SELECT SUM(dmbtr) OVER (PARTITION BY hkont ORDER BY belnr) AS balance {BSEG}"),
            format!("SELECT SUM(part) AS total FROM (SELECT SUM(dmbtr) AS part {BSEG} GROUP BY hkont)"),
            format!("SELECT SUM(part) AS total FROM (SELECT SUM(dmbtr) AS part {BSEG} GROUP BY shkzg)"),
            format!("SELECT SUM(dmbtr) AS total {BSEG} GROUP BY bukrs, belnr, gjahr"),
            format!(
                "SELECT SUM(amount) AS total FROM ${{product('items')}}\n//- items.sql\nSELECT dmbtr AS amount, shkzg {BSEG}"
            ),
        ] {
            assert_eq!(Fixture::new(&query).findings(&RULE).len(), 1, "{query}");
        }
    }

    #[test]
    fn any_regard_for_the_sign_will_do() {
        let downstream = |rest: &str, items: &str| {
            format!("SELECT SUM(amount) AS total FROM ${{product('items')}} {rest}\n//- items.sql\nSELECT {items}")
        };
        for query in [
            format!("SELECT SUM(CASE shkzg WHEN 'S' THEN dmbtr ELSE -dmbtr END) AS total {BSEG}"),
            format!("SELECT SUM(IF(shkzg = 'S', dmbtr, 0)) - SUM(IF(shkzg = 'H', dmbtr, 0)) AS total {BSEG}"),
            format!("SELECT SUM(dmbtr * sign) AS total FROM (SELECT dmbtr, IF(shkzg = 'H', -1, 1) AS sign {BSEG})"),
            format!("SELECT shkzg, SUM(dmbtr) AS total {BSEG} GROUP BY 1"),
            format!("SELECT shkzg = 'S' AS is_debit, SUM(dmbtr) AS total {BSEG} GROUP BY ALL"),
            format!("SELECT SUM(dmbtr) OVER (PARTITION BY shkzg) AS total {BSEG}"),
            format!("SELECT SUM(dmbtr) AS total {BSEG} WHERE shkzg != 'H'"),
            format!("SELECT SUM(dmbtr) AS total {BSEG} GROUP BY bschl"),
            format!("SELECT SUM(dmbtr) AS total {BSEG} GROUP BY bukrs, belnr, gjahr, buzei"),
            format!("SELECT SUM(ABS(dmbtr)) AS turnover, SUM(IF(dmbtr > 100, 1, 0)) AS large {BSEG}"),
            format!(
                "SELECT SUM(a) AS total FROM (SELECT dmbtr AS a {BSEG} WHERE shkzg = 'S' UNION ALL SELECT -dmbtr {BSEG} WHERE shkzg = 'H')"
            ),
            "SELECT SUM(menge) AS received FROM ${source('ekbe')} WHERE bwart = '101'".into(),
            "SELECT SUM(stock_qty) AS stock FROM ${source('matdoc')}".into(),
            downstream("", &format!("IF(shkzg = 'H', -dmbtr, dmbtr) AS amount {BSEG}")),
            downstream("", &format!("dmbtr AS amount {BSEG} WHERE shkzg = 'S'")),
            downstream("GROUP BY side", &format!("dmbtr AS amount, shkzg AS side {BSEG}")),
            downstream("WHERE is_debit", &format!("dmbtr AS amount, shkzg = 'S' AS is_debit {BSEG}")),
            downstream("", &format!("dmbtr AS amount, IF(shkzg = 'S', 1, -1) AS sign {BSEG}"))
                .replace("SUM(amount)", "SUM(amount * sign)"),
        ] {
            check_silent(&RULE, &query);
        }
    }

    #[test]
    fn the_sign_is_not_applied_to_another_tables_number() {
        check_no_fix(
            &RULE,
            "SELECT ekpo.ebeln, SUM(ekpo.menge - ekbe.menge) AS open_quantity
            FROM ${source('ekpo')} AS ekpo JOIN ${source('ekbe')} AS ekbe USING (mandt, ebeln, ebelp) GROUP BY 1",
        );
    }
}
