use cortex_model::conventions::SapQuery;
use cortex_model::workspace::{QueryView, TableView};
use cortex_sql::facts::{Repeat, Verdict};
use cortex_sql::resolve::ColumnId;

use crate::edits::keys::NewKey;
use crate::edits::script;
use crate::rules::standards::missed_by_joins;
use crate::rules::wording::relation;
use crate::rules::{Check, Findings, Rule, Severity, quoted_few};

pub(super) static RULE: Rule = Rule {
    name: "non-unique-key",
    severity: Severity::Warning,
    summary: "A unique key that the query's rows can repeat.",
    explanation: "
        The first run stores the duplicates, and the `MERGE` of a later one fails on them. The keys of SAP's tables are followed
        through joins, filters, groups, CTEs and upstream products; see [Keys and cardinality](keys.md). A key that may well be
        unique is not reported, nor a repeat whose cause `incomplete-key-join` or `missing-client-join` reports. The fix adds
        the output columns that are proved to complete the key, with `IFNULL` around those of a `LEFT JOIN`, and marks them in
        the annotation.",
    wrong: "
        //- items.sql incremental client_mandt order_vbeln
        SELECT vbap.mandt AS client_mandt, vbap.vbeln AS order_vbeln, vbap.posnr AS item_posnr
        FROM ${source('vbap')} AS vbap",
    right: "
        //- items.sql incremental client_mandt order_vbeln item_posnr
        SELECT vbap.mandt AS client_mandt, vbap.vbeln AS order_vbeln, vbap.posnr AS item_posnr
        FROM ${source('vbap')} AS vbap",
    checks: &[Check::Table(check)],
};

fn check(findings: &mut Findings, table: TableView) {
    let mut runs = table.merged_queries().filter_map(|view| Some((view, view.key_columns()?)));
    let Some((view, repeat, key)) = runs.find_map(|(view, key)| Some((view, repeat_of(view, &key)?, key))) else {
        return;
    };
    let place = script::key_list_range(table).unwrap_or(table.action.range);
    let report = findings.report(place, message(view.query, &repeat));
    if let Some(completed) = NewKey::completing(view, &key) {
        let filling = if completed.filled.is_empty() { "" } else { " with `IFNULL`" };
        let title = format!("Add {}{filling} to the key{}", quoted_few(&completed.added), table.also_in_annotation());
        report.unsafe_fix(title, table.defer(move |table| completed.change(table)));
    }
}

fn repeat_of(view: QueryView, key: &[ColumnId]) -> Option<Repeat> {
    let given_key = view.query.rows()?.determined(view.query).given_outputs(key);
    (given_key.is_unique() == Verdict::Refuted).then(|| given_key.given_fields(missed_by_joins(view)).repeat())?
}

fn message(query: &SapQuery, repeat: &Repeat) -> String {
    let subject = repeat.table.map_or("the query".to_owned(), |table| relation(query, table));
    let missing = quoted_few(&repeat.missing);
    match repeat.table.and_then(|table| query.join_partners(table).next()) {
        Some(partner) => {
            let advice = if missing.is_empty() { String::new() } else { format!("; it lacks {missing} of {subject}") };
            format!(
                "{subject} has several rows for each row of {}, so this key repeats{advice}",
                relation(query, partner)
            )
        }
        None if missing.is_empty() => format!("{subject} has several rows for each value of this key, so it repeats"),
        None => format!("{subject} has a row for each {missing}, which this key lacks, so it repeats"),
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check_fix, check_no_fix, check_silent};

    fn messages(fixture: &str) -> Vec<String> {
        Fixture::new(fixture).findings(&RULE).into_iter().map(|finding| finding.message).collect()
    }

    /// A table that is keyed on the order item.
    fn items(more_columns: &str, rest: &str) -> String {
        format!(
            "//- items.sql incremental client_mandt order_vbeln item_posnr
SELECT
  vbap.mandt AS client_mandt, vbap.vbeln AS order_vbeln, vbap.posnr AS item_posnr{more_columns}
FROM ${{source('vbap')}} AS vbap
{rest}"
        )
    }

    const DELIVERIES: &str = "LEFT JOIN ${source('lips')} AS lips ON lips.mandt = vbap.mandt AND lips.vgbel = vbap.vbeln AND lips.vgpos = vbap.posnr";

    #[test]
    fn completes_the_key() {
        assert_eq!(messages(RULE.wrong), ["`vbap` has a row for each `posnr`, which this key lacks, so it repeats"]);
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            annotations/items.yaml
            -    description: Item Posnr
            +    description: Item Posnr, PK
            definitions/items.js
            -const publishConfig = publish_config.getPublishConfig("incremental", tableConfig, moduleConfig, ["client_mandt", "order_vbeln"]);
            +const publishConfig = publish_config.getPublishConfig("incremental", tableConfig, moduleConfig, ["client_mandt", "order_vbeln", "item_posnr"]);
        "#]],
        );
    }

    #[test]
    fn names_the_join_and_fills_its_nulls() {
        assert_eq!(
            messages(&items("", DELIVERIES)),
            [
                "`lips` has several rows for each row of `vbap`, so this key repeats; it lacks `vbeln` and `posnr` of `lips`"
            ]
        );
        check_no_fix(&RULE, &items("", DELIVERIES));
        check_fix(
            &RULE,
            &items(",\n  lips.vbeln AS delivery_vbeln,\n  lips.posnr", DELIVERIES),
            expect![[r#"
            annotations/items.yaml
            -    description: Delivery Vbeln
            +    description: Delivery Vbeln, PK
            -    description: Posnr
            +    description: Posnr, PK
            definitions/items.js
            -const publishConfig = publish_config.getPublishConfig("incremental", tableConfig, moduleConfig, ["client_mandt", "order_vbeln", "item_posnr"]);
            +const publishConfig = publish_config.getPublishConfig("incremental", tableConfig, moduleConfig, ["client_mandt", "order_vbeln", "item_posnr", "delivery_vbeln", "posnr"]);
            -  lips.vbeln AS delivery_vbeln,
            -  lips.posnr
            +  IFNULL(lips.vbeln, '') AS delivery_vbeln,
            +  IFNULL(lips.posnr, '') AS posnr
        "#]],
        );
    }

    #[test]
    fn a_journal_needs_its_ledger_unless_a_filter_fixes_it() {
        let journal = |key: &str, filter: &str| {
            format!(
                "//- journal.sql incremental rclnt rbukrs gjahr belnr {key}
SELECT rclnt, rldnr, rbukrs, gjahr, belnr, docln FROM ${{source('acdoca')}} AS acdoca {filter}"
            )
        };
        assert_eq!(
            messages(&journal("", "")),
            ["`acdoca` has a row for each `rldnr` and `docln`, which this key lacks, so it repeats"]
        );
        assert_eq!(messages(&journal("docln", "WHERE rldnr IN ('0L', '2L')")).len(), 1);
        check_silent(&RULE, &journal("docln", "WHERE rldnr IN ('0L')"));
        check_silent(
            &RULE,
            &journal(
                "docln",
                "JOIN ${source('finsc_ledger')} AS l USING (rldnr) WHERE l.mandt = rclnt AND l.xleading = 'X'",
            ),
        );
    }

    #[test]
    fn follows_groups_and_products() {
        assert_eq!(
            messages(
                "//- totals.sql incremental mandt kunnr
SELECT mandt, kunnr, waerk, COUNT(*) AS orders FROM ${source('vbak')} GROUP BY ALL"
            ),
            ["the query has a row for each `waerk`, which this key lacks, so it repeats"]
        );
        let reader = |key: &str| {
            format!("{}\n//- report.sql incremental {key}\nSELECT * FROM ${{product('items')}} AS items", items("", ""))
        };
        assert_eq!(
            messages(&reader("client_mandt order_vbeln")),
            ["`items` has a row for each `item_posnr`, which this key lacks, so it repeats"]
        );
        check_silent(&RULE, &reader("client_mandt order_vbeln item_posnr"));
    }

    #[test]
    fn one_delivery_may_be_picked_in_many_ways() {
        let on = "ON d.mandt = vbap.mandt AND d.vgbel = vbap.vbeln AND d.vgpos = vbap.posnr";
        let lips = "FROM ${source('lips')}";
        for rest in [
            format!("{DELIVERIES} GROUP BY 1, 2, 3"),
            format!("{DELIVERIES} WHERE lips.vbeln IS NULL"),
            format!(
                "{DELIVERIES} QUALIFY ROW_NUMBER() OVER (PARTITION BY vbap.mandt, vbap.vbeln, vbap.posnr ORDER BY lips.erdat) = 1"
            ),
            format!("{DELIVERIES} QUALIFY lips.erdat = MAX(lips.erdat) OVER (PARTITION BY vbap.vbeln, vbap.posnr)"),
            format!("LEFT JOIN (SELECT mandt, vgbel, vgpos, SUM(lfimg) AS lfimg {lips} GROUP BY ALL) AS d {on}"),
            format!("JOIN (SELECT DISTINCT mandt, vgbel, vgpos {lips}) AS d {on}"),
            format!(
                "JOIN (SELECT *, ROW_NUMBER() OVER (PARTITION BY mandt, vgbel, vgpos) AS place {lips}) AS d {on} AND d.place = 1"
            ),
            format!("WHERE EXISTS (SELECT 1 {lips} AS d WHERE d.mandt = vbap.mandt AND d.vgbel = vbap.vbeln)"),
            format!("LEFT JOIN elsewhere.deliveries AS d {on}"),
        ] {
            check_silent(&RULE, &items("", &rest));
        }
    }

    #[test]
    fn what_is_unique_in_practice_is_not_reported() {
        for query in [
            "//- a.sql incremental mandt bukrs belnr gjahr buzei\nSELECT * FROM ${source('bsad')}",
            "//- a.sql incremental mandt kokrs kostl\nSELECT * FROM ${source('csks')} WHERE CURRENT_DATE() BETWEEN datab AND datbi",
            "//- a.sql incremental mandt vbeln\nSELECT mandt, vbeln, waerk, COUNT(*) AS n FROM ${source('vbap')} GROUP BY ALL",
            "//- a.sql incremental id\nSELECT CONCAT(mandt, vbeln, posnr) AS id FROM ${source('vbap')}",
            "//- a.sql table mandt\nSELECT mandt FROM ${source('vbap')}",
        ] {
            check_silent(&RULE, query);
        }
    }

    #[test]
    fn a_wrong_join_or_a_wrong_upstream_key_is_one_finding() {
        for join in [
            "JOIN ${source('vbak')} AS vbak ON vbak.vbeln = vbap.vbeln",
            "LEFT JOIN ${source('makt')} AS makt ON makt.mandt = vbap.mandt AND makt.matnr = vbap.matnr",
        ] {
            check_silent(&RULE, &items("", join));
            assert_eq!(messages(&items("", &format!("{join} {DELIVERIES}"))).len(), 1);
        }
        check_silent(
            &RULE,
            "//- a.sql incremental mandt bukrs belnr gjahr buzei
SELECT bseg.* FROM ${source('bseg')} AS bseg JOIN ${source('bkpf')} AS bkpf USING (mandt, bukrs, belnr)",
        );
        let reader = "//- report.sql incremental client_mandt order_vbeln\nSELECT * FROM ${product('items')}";
        assert_eq!(messages(&format!("{}\n{reader}", textwrap::dedent(RULE.wrong))).len(), 1);
    }

    #[test]
    fn less_usual_ways_to_one_row_are_not_refuted() {
        for (key, query) in [
            ("mandt kunnr", "SELECT mandt, kunnr, HLL_COUNT.INIT(vbeln) AS orders FROM ${source('vbak')} GROUP BY ALL"),
            ("mandt matnr", "SELECT mandt, matnr, maktx FROM ${source('makt')} WHERE spras LIKE 'E'"),
            (
                "mandt vbeln",
                "SELECT mandt, vbeln FROM ${source('vbap')} QUALIFY ROW_NUMBER() OVER (PARTITION BY mandt, vbeln ORDER BY posnr) BETWEEN 1 AND 1",
            ),
        ] {
            check_silent(&RULE, &format!("//- a.sql incremental {key}\n{query}"));
        }
    }
}
