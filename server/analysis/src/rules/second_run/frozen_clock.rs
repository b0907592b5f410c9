use cortex_model::conventions::ClockEffect;
use cortex_model::render::ActionKind;
use cortex_model::text::TextRange;
use cortex_model::workspace::{QueryView, TableView};
use itertools::Itertools;

use crate::rules::snapshots::is_snapshot;
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "frozen-clock",
    severity: Severity::Warning,
    summary: "A value or a filter of an incremental table that depends on the current date.",
    explanation: "
        A row is computed again only when its source changes, so it keeps the answer of the day on which it was loaded. Compute
        such a value in a view on the table, or rebuild the table in full. Exempt are a column that is only the time of the load,
        the ends of a calendar, a condition on a change stamp or in only one kind of run, and a snapshot, which has the day in
        its key.",
    wrong: "
        //- quotations.sql incremental quotation_vbeln
        SELECT vbak.vbeln AS quotation_vbeln, vbak.bnddt < CURRENT_DATE() AS is_expired
        FROM ${source('vbak')} AS vbak",
    right: "
        //- quotations.sql incremental quotation_vbeln
        SELECT vbak.vbeln AS quotation_vbeln, vbak.bnddt AS valid_to_bnddt
        FROM ${source('vbak')} AS vbak",
    checks: &[Check::Table(check)],
};

fn check(findings: &mut Findings, table: TableView) {
    let is_incremental = table.is_stored() && table.action.kind == ActionKind::Incremental;
    let Some(view) = table.main_query(true).filter(|_| is_incremental) else { return };
    let reads = view.query.clock_reads();
    if reads.is_empty() || is_snapshot(view, &reads) {
        return;
    }
    let in_full_run = table.main_query(false).map(clock_conditions).unwrap_or_default();
    let effects = reads.iter().filter_map(|read| {
        let call = view.source(view.tree[read.call].range);
        match read.effect {
            ClockEffect::Value(column) => Some((call, Some(column))),
            ClockEffect::Condition(term) => {
                in_full_run.contains(&view.source(view.tree[term].range)).then_some((call, None))
            }
            ClockEffect::LoadTime(_) => None,
        }
    });
    for (call, column) in effects.unique_by(|(call, _)| *call) {
        let effect = match column {
            Some(column) => {
                format!("`{}` keeps the value of the day on which its row was loaded", view.query[column].name)
            }
            None => "this condition is not tested again for rows whose source has not changed".to_owned(),
        };
        findings.report(
            call,
            format!("`{}` is incremental, so {effect}; use the current date in a view instead", table.name()),
        );
    }
}

/// Where the conditions that depend on the clock are typed.
fn clock_conditions(view: QueryView) -> Vec<TextRange> {
    let terms = view.query.clock_reads().into_iter().filter_map(|read| match read.effect {
        ClockEffect::Condition(term) => Some(view.source(view.tree[term].range)),
        ClockEffect::Value(_) | ClockEffect::LoadTime(_) => None,
    });
    terms.collect()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_silent};

    fn orders(items: &str, rest: &str) -> String {
        format!(
            "//- orders.sql incremental order_vbeln
SELECT vbak.vbeln AS order_vbeln, {items},
  CURRENT_TIMESTAMP() AS bq_loaded_at
FROM ${{source('vbak')}} AS vbak
{rest}"
        )
    }

    #[test]
    fn a_value_or_a_filter_is_frozen() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            quotations.js: SELECT vbak.vbeln AS quotation_vbeln, vbak.bnddt < CURRENT_DATE() AS is_expired
                                                                              ^^^^^^^^^^^^^^ warning: `quotations` is incremental, so `is_expired` keeps the value of the day on which its row was loaded; use the current date in a view instead
        "#]],
        );
        check(
            &RULE,
            &orders("1 AS one", "WHERE vbak.bnddt >= CURRENT_DATE"),
            expect![[r#"
            orders.js: WHERE vbak.bnddt >= CURRENT_DATE
                                           ^^^^^^^^^^^^ warning: `orders` is incremental, so this condition is not tested again for rows whose source has not changed; use the current date in a view instead
        "#]],
        );
    }

    #[test]
    fn follows_the_clock_through_a_cte() {
        check(
            &RULE,
            "
            //- orders.sql incremental order_vbeln
            WITH now AS (SELECT CURRENT_DATE() AS today)
            SELECT vbeln AS order_vbeln, today AS loaded_on, DATE_DIFF(today, audat, DAY) AS age FROM ${source('vbak')}, now",
            expect![[r#"
                orders.js: WITH now AS (SELECT CURRENT_DATE() AS today)
                                               ^^^^^^^^^^^^^^ warning: `orders` is incremental, so `age` keeps the value of the day on which its row was loaded; use the current date in a view instead
            "#]],
        );
    }

    #[test]
    fn the_time_and_the_bounds_of_a_load_are_exempt() {
        let recent = "vbak.audat > DATE_SUB(CURRENT_DATE(), INTERVAL 3 DAY)";
        for query in [
            orders("DATE(CURRENT_TIMESTAMP(), 'UTC') AS loaded_on", ""),
            orders("IFNULL(vbak.recordstamp, CURRENT_TIMESTAMP()) AS source_last_updated_at", ""),
            orders("1 AS one", "WHERE vbak.recordstamp > TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 3 DAY)"),
            orders("1 AS one", &format!("${{ctx.when(ctx.incremental(), `WHERE {recent}`)}}")),
            orders("1 AS one", &format!("${{ctx.when(!ctx.incremental(), `WHERE {recent}`)}}")),
            orders("d.cal_year AS year_of_audat", "LEFT JOIN (${date.getDateDimension()}) AS d ON vbak.audat = d.date"),
            orders("vbak.bnddt < CURRENT_DATE() AS is_expired", "").replace(" incremental order_vbeln", ""),
            orders("CURRENT_DATE() AS day, vbak.bnddt < CURRENT_DATE() AS is_expired", "")
                .replace("incremental order_vbeln", "incremental order_vbeln day"),
        ] {
            check_silent(&RULE, &query);
        }
    }
}
