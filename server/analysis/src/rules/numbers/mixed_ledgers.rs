use cortex_model::conventions::SapQuery;
use cortex_model::text::Name;
use cortex_model::workspace::QueryView;
use rustc_hash::FxHashSet;

use super::sums::{Sum, Summand, sums};
use crate::edits::{Change, sql};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "mixed-ledgers",
    severity: Severity::Warning,
    summary: "A sum over `acdoca` or `faglflexa` that is not held to one ledger.",
    explanation: "
        These tables store each posting once for every ledger, so with two ledgers the sum is doubled. It is fine if the groups or
        a filter hold `rldnr` to one value, here or in an upstream product, if the sum picks the ledger itself, or if the query
        finds its ledgers through `xleading` or `finsc_ledger_rep`. The fix keeps the leading ledger, which is usually `0L`.",
    wrong: "
        SELECT acdoca.racct AS account_racct, SUM(acdoca.hsl) AS balance
        FROM ${source('acdoca')} AS acdoca
        GROUP BY acdoca.racct",
    right: "
        SELECT acdoca.racct AS account_racct, SUM(acdoca.hsl) AS balance
        FROM ${source('acdoca')} AS acdoca
        WHERE acdoca.rldnr = '0L'
        GROUP BY acdoca.racct",
    checks: &[Check::Query(check)],
};

/// The flag that marks the leading ledger.
const LEADING: &str = "xleading";

/// The table that says which ledgers an extension ledger adds up.
const LEDGER_STACKS: &str = "finsc_ledger_rep";

fn check(findings: &mut Findings, view: QueryView) {
    let query = view.query;
    let (mut judged, mut blamed) = (FxHashSet::default(), FxHashSet::default());
    for sum in sums(query) {
        for summand in sum.summands(query) {
            let Some(ledger) = &summand.field.table.ledger else { continue };
            let window = view.tree.is_window_call(sum.call).then_some(sum.call);
            if blamed.contains(&summand.table)
                || query.field_names_in(sum.argument).any(|name| name == *ledger || name == LEADING)
                || !judged.insert((sum.select, window, summand.table))
                || !mixes_ledgers(query, &sum, &summand, ledger)
            {
                continue;
            }
            blamed.insert(summand.table);
            let message = format!(
                "`{}` has each posting once for every ledger, so this counts it several times; filter on `{ledger}`, or group by it",
                query.table_name(summand.table)
            );
            let report = findings.report(view.source(view.tree[sum.call].range), message);
            if let Some((condition, change)) = keep_leading_ledger(view, &sum, &summand, ledger) {
                report.unsafe_change(format!("Add `{condition}`"), change);
            }
        }
    }
}

fn mixes_ledgers(query: &SapQuery, sum: &Sum, summand: &Summand, ledger: &Name) -> bool {
    let is_picked_upstream = query.product(summand.table).is_some_and(|it| it.filtered_fields.contains(ledger));
    let reads_stacks =
        query.relations().any(|(table, _)| query.sap_table(table).is_some_and(|raw| raw.name == LEDGER_STACKS));
    !is_picked_upstream
        && !reads_stacks
        && !query.filtered_fields(sum.select).contains(LEADING)
        && summand.differs_in(query, &query.determined_in_group(sum.select, Some(sum.call)), ledger) == Some(true)
}

/// Not where the author has chosen some ledgers, or where the rows also serve another select.
fn keep_leading_ledger(view: QueryView, sum: &Sum, summand: &Summand, ledger: &Name) -> Option<(String, Change)> {
    let query = view.query;
    let has_it = |table| query.base_tables(table).contains(&summand.table);
    let holder = query.reads_in(sum.argument).map(|read| read.table).find(|table| has_it(*table))?;
    let column = query.path_to_copy(holder, &summand.field.table.name, ledger)?;
    let condition = format!("{column} = '0L'");
    let edits = sql::add_filter_condition(view, holder, &condition)
        .filter(|_| !query.filtered_fields(sum.select).contains(ledger))?;
    Some((condition, Change::of(view.path(), edits)))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_no_fix, check_silent};

    const FROM: &str = "FROM ${source('acdoca')} AS j";

    fn downstream(rest: &str, upstream: &str) -> String {
        format!(
            "SELECT SUM(amount) AS total FROM ${{product('journal')}} AS journal\n{rest}
//- journal.sql
SELECT j.hsl AS amount, j.rldnr AS ledger {FROM} {upstream}"
        )
    }

    #[test]
    fn keeps_the_leading_ledger() {
        check(
            &RULE,
            &format!("SELECT SUM(hsl) AS local_total, SUM(msl) AS units\n{FROM}"),
            expect![[r#"
            example.js: SELECT SUM(hsl) AS local_total, SUM(msl) AS units
                               ^^^^^^^^ warning: `acdoca` has each posting once for every ledger, so this counts it several times; filter on `rldnr`, or group by it [unsafe: Add `j.rldnr = '0L'`]
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            +WHERE acdoca.rldnr = '0L'
        "#]],
        );
        check_fix(
            &RULE,
            "SELECT SUM(g.hsl) AS total FROM ${source('faglflexa')} AS g\nWHERE g.ryear = '2024'",
            expect![[r#"
            definitions/example.js
            +AND g.rldnr = '0L'
        "#]],
        );
        check_fix(
            &RULE,
            &downstream("", ""),
            expect![[r#"
            definitions/example.js
            +WHERE journal.ledger = '0L'
        "#]],
        );
    }

    #[test]
    fn two_ledgers_are_not_one() {
        check_no_fix(&RULE, &format!("SELECT SUM(hsl) AS total {FROM} WHERE rldnr IN ('0L', '2L')"));
        check_no_fix(&RULE, &format!("SELECT SUM(part) AS total FROM (SELECT SUM(hsl) AS part {FROM} GROUP BY rldnr)"));
    }

    #[test]
    fn any_way_to_one_ledger_will_do() {
        let leading =
            "JOIN ${source('finsc_ledger')} AS l ON j.rclnt = l.mandt AND j.rldnr = l.rldnr AND l.xleading = 'X'";
        for query in [
            format!("SELECT SUM(hsl) AS total {FROM} WHERE '0L' = rldnr"),
            format!("SELECT SUM(hsl) AS total {FROM} WHERE rldnr IN ('0L')"),
            format!("SELECT SUM(hsl) AS total {FROM} WHERE rldnr = '${{dataform.projectConfig.vars.ledger}}'"),
            format!(
                "SELECT SUM(hsl) AS total {FROM} WHERE rldnr IN (SELECT low FROM ${{source('tvarvc')}} WHERE name = 'LEDGER')"
            ),
            format!("SELECT rldnr, SUM(hsl) AS total {FROM} GROUP BY ALL"),
            format!("SELECT SUM(hsl) OVER (PARTITION BY rldnr, racct) AS total {FROM}"),
            format!("SELECT SUM(IF(rldnr = '0L', hsl, 0)) AS total {FROM}"),
            format!(
                "WITH leading_rows AS (SELECT * {FROM} WHERE rldnr = '0L') SELECT SUM(hsl) AS total FROM leading_rows"
            ),
            format!("SELECT SUM(j.hsl) AS total {FROM} {leading}"),
            downstream("GROUP BY ledger", ""),
            downstream("", "WHERE rldnr = '0L'"),
            downstream("", leading),
        ] {
            check_silent(&RULE, &query);
        }
    }

    #[test]
    fn the_fix_keeps_the_unmatched_rows_of_a_bracketed_join() {
        let fixture = Fixture::new(
            "SELECT bkpf.belnr, SUM(acdoca.hsl) AS total FROM ${source('bkpf')} AS bkpf
            LEFT JOIN (${source('t001')} AS t001 JOIN ${source('acdoca')} AS acdoca ON acdoca.rbukrs = t001.bukrs)
              ON acdoca.belnr = bkpf.belnr
            GROUP BY bkpf.belnr",
        );
        assert!(!fixture.findings(&RULE).is_empty());
        let fixed = fixture.diff(&fixture.fix_all(|finding| finding.rule == &RULE));
        assert!(!fixed.contains("WHERE"), "{fixed}");
    }
}
