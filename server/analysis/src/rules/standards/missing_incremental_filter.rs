use cortex_model::render::ActionKind;
use cortex_model::workspace::TableView;
use cortex_sql::syntax::HOLE_PREFIX;

use crate::edits::sap::add_filter;
use crate::rules::snapshots::writes_whole_periods;
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "missing-incremental-filter",
    severity: Severity::Warning,
    summary: "An incremental table whose incremental run is the same as its full one.",
    explanation: "
        Every run then reads and merges all rows. The fix filters each branch on the sources of its stamp, and keeps an existing
        `WHERE`. It is not offered ahead of an aggregate or a window, which would then see only some of their rows.
        A table that overwrites partitions, or stores a snapshot under the date of each run, is exempt.",
    wrong: "
        //- items.sql incremental item_posnr
        SELECT
          vbap.posnr AS item_posnr,
          vbap.recordstamp AS source_last_updated_at
        FROM ${source('vbap')} AS vbap",
    right: "
        //- items.sql incremental item_posnr
        SELECT
          vbap.posnr AS item_posnr,
          vbap.recordstamp AS source_last_updated_at
        FROM ${source('vbap')} AS vbap
        ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}",
    checks: &[Check::Table(check)],
};

fn check(findings: &mut Findings, table: TableView) {
    let is_incremental = table.is_stored() && table.action.kind == ActionKind::Incremental && table.follows_standards();
    let is_same = table.action.queries.iter().all(|sql| !sql.incremental) && table.rendering.problems.is_empty();
    let Some(view) = table.main_query(false).filter(|_| is_incremental && is_same) else { return };
    let Some(&select) = view.query.root_selects().first() else { return };
    let may_hide_filter = !view.tree.errors.is_empty() || view.sql().contains(HOLE_PREFIX);
    if may_hide_filter || !view.query.reads_sap() || table.action.has_incremental_where || writes_whole_periods(table) {
        return;
    }
    let message = format!("`{}` is incremental, but has no filter, so every run reads all rows", table.name());
    let report = findings.report(view.source(view.tree[select].keyword), message);
    if add_filter(view).is_some() {
        report.unsafe_fix("Add the incremental filter", view.defer(add_filter));
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, OVERWRITTEN_PARTITIONS, check, check_fix, check_no_fix, check_silent};

    #[test]
    fn adds_the_requires_and_the_filter() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            items.js: SELECT
                      ^^^^^^ warning: `items` is incremental, but has no filter, so every run reads all rows [unsafe: Add the incremental filter]
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/items.js
            +const incremental = require("includes/incremental.js");
            +const sql_helper = require("includes/sql_helper.js");
            +${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ["vbap"])])}
        "#]],
        );
    }

    #[test]
    fn keeps_a_where_and_brackets_its_or() {
        check_fix(
            &RULE,
            "
            //- items.sql incremental item_posnr
            SELECT
              vbap.posnr AS item_posnr,
              vbak.kunnr AS customer_kunnr,
              GREATEST(vbap.recordstamp, vbak.recordstamp) AS source_last_updated_at
            FROM ${source('vbap')} AS vbap
            JOIN ${source('vbak')} AS vbak ON vbap.mandt = vbak.mandt AND vbap.vbeln = vbak.vbeln
            WHERE vbak.vbtyp = 'C' OR vbak.vbtyp = '${tableConfig.kind ?? 'H'}'
            ORDER BY 1",
            expect![[r#"
                definitions/items.js
                +const incremental = require("includes/incremental.js");
                +const sql_helper = require("includes/sql_helper.js");
                -WHERE vbak.vbtyp = 'C' OR vbak.vbtyp = '${tableConfig.kind ?? 'H'}'
                +${sql_helper.buildDynamicWhere([
                +  `(vbak.vbtyp = 'C' OR vbak.vbtyp = '${tableConfig.kind ?? 'H'}')`,
                +  incremental.getFilter(ctx, ["vbap", "vbak"])
                +])}
            "#]],
        );
    }

    #[test]
    fn joins_an_existing_dynamic_where() {
        check_fix(
            &RULE,
            r#"
            //- items.sql incremental item_posnr
            SELECT
              vbap.posnr AS item_posnr,
              vbap.recordstamp AS source_last_updated_at
            FROM ${source('vbap')} AS vbap
            ${sql_helper.buildDynamicWhere([
              "vbap.abgru IS NULL",
            ])}"#,
            expect![[r#"
                definitions/items.js
                +const incremental = require("includes/incremental.js");
                +  incremental.getFilter(ctx, ["vbap"]),
            "#]],
        );
    }

    #[test]
    fn filters_each_branch_and_through_ctes() {
        check_fix(
            &RULE,
            "
            //- partners.sql incremental partner
            WITH vendors AS (SELECT lifnr, recordstamp AS changed FROM ${source('lfa1')})
            SELECT kunnr AS partner, recordstamp AS source_last_updated_at
            FROM ${source('kna1')}
            UNION ALL
            SELECT lifnr, changed
            FROM vendors
            WHERE lifnr != '' -- blank in old data",
            expect![[r#"
                definitions/partners.js
                +const incremental = require("includes/incremental.js");
                +const sql_helper = require("includes/sql_helper.js");
                -FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'kna1')}
                +FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'kna1')} AS kna1
                +${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ["kna1"])])}
                -WHERE lifnr != '' -- blank in old data
                +${sql_helper.buildDynamicWhere([
                +  "lifnr != ''",
                +  incremental.getFilter(ctx, ["vendors.changed"])
                +])} -- blank in old data
            "#]],
        );
    }

    #[test]
    fn there_is_no_fix_ahead_of_an_aggregate() {
        check_no_fix(
            &RULE,
            "
            //- counts.sql incremental plant_werks
            SELECT werks AS plant_werks, COUNT(*) AS items, MAX(recordstamp) AS source_last_updated_at
            FROM ${source('vbap')} GROUP BY 1",
        );
    }

    #[test]
    fn a_filter_by_hand_counts_and_tables_need_none() {
        check_silent(
            &RULE,
            "
            //- items.sql incremental item_posnr
            SELECT
              vbap.posnr AS item_posnr,
              vbap.recordstamp AS source_last_updated_at
            FROM ${source('vbap')} AS vbap
            ${ctx.when(ctx.incremental(), `WHERE vbap.erdat >= CURRENT_DATE() - 3`)}",
        );
        check_silent(
            &RULE,
            "
            SELECT
              vbap.posnr AS item_posnr,
              vbap.recordstamp AS source_last_updated_at
            FROM ${source('vbap')} AS vbap",
        );
        check_silent(
            &RULE,
            r#"
            //- definitions/items.sqlx
            config { type: "incremental" }
            SELECT posnr AS item_posnr FROM ${ref("sap_foundation", "vbap")}
            incremental_where { erdat >= CURRENT_DATE() - 3 }"#,
        );
    }

    fn filtered_by(clause: &str) -> String {
        format!("{}\n        {clause}", RULE.wrong)
    }

    #[test]
    fn keeps_a_comment_after_the_keyword() {
        check_fix(
            &RULE,
            &filtered_by("WHERE -- not rejected\n          vbap.abgru = ''"),
            expect![[r#"
            definitions/items.js
            +const incremental = require("includes/incremental.js");
            +const sql_helper = require("includes/sql_helper.js");
            -WHERE -- not rejected
            -  vbap.abgru = ''
            +-- not rejected
            +${sql_helper.buildDynamicWhere([
            +  "vbap.abgru = ''",
            +  incremental.getFilter(ctx, ["vbap"])
            +])}
        "#]],
        );
    }

    #[test]
    fn a_clause_that_is_empty_under_these_settings_gets_no_second_one() {
        let condition = "tableConfig.filters && 'vbap.abgru IS NULL'";
        check_fix(
            &RULE,
            &filtered_by(&format!("${{sql_helper.buildDynamicWhere([{condition}])}}")),
            expect![[r#"
            definitions/items.js
            +const incremental = require("includes/incremental.js");
            -${sql_helper.buildDynamicWhere([tableConfig.filters && 'vbap.abgru IS NULL'])}
            +${sql_helper.buildDynamicWhere([tableConfig.filters && 'vbap.abgru IS NULL', incremental.getFilter(ctx, ["vbap"])])}
        "#]],
        );
        check_no_fix(&RULE, &filtered_by("${tableConfig.filters ? 'WHERE vbap.abgru IS NULL' : ''}"));
    }

    #[test]
    fn a_slip_in_the_filter_is_not_blamed_twice() {
        let broken = filtered_by("${sql_helper.buildDynamicWhere(['TRUE' incremental.getFilter(ctx, ['vbap'])])}");
        assert_eq!(Fixture::new(&broken).findings(&RULE).len(), 0);
    }

    #[test]
    fn a_filter_would_cost_a_partition_or_a_snapshot_its_unchanged_rows() {
        check_silent(&RULE, OVERWRITTEN_PARTITIONS);
        check_silent(
            &RULE,
            "//- stock.sql incremental day matnr\nSELECT CURRENT_DATE() AS day, matnr FROM ${source('mard')}",
        );
    }
}
