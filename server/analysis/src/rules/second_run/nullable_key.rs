use cortex_model::conventions::SapQuery;
use cortex_model::render::Role;
use cortex_model::workspace::{QueryView, TableView};
use cortex_sql::facts::{NullCause, Nullability};
use cortex_sql::resolve::ColumnId;
use itertools::Itertools;

use crate::edits::Change;
use crate::edits::keys::{NewKey, fill_nulls};
use crate::rules::wording::relation;
use crate::rules::{Check, Findings, Report, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "nullable-key",
    severity: Severity::Warning,
    summary: "A column of a unique key that may be NULL.",
    explanation: "
        `MERGE` never matches a NULL, so each reload of such a row adds it again. The NULL may come from an outer join, from a
        date that SAP leaves blank, or from a branch of a union. A table with a pre-operation is exempt, as that may delete
        the old rows. The fix drops the column from the key if the rest is proved unique, and else puts `IFNULL` around it.",
    wrong: "
        //- materials.sql incremental client_mandt material_matnr language_spras
        SELECT mara.mandt AS client_mandt, mara.matnr AS material_matnr, makt.spras AS language_spras
        FROM ${source('mara')} AS mara
        LEFT JOIN ${source('makt')} AS makt ON mara.mandt = makt.mandt AND mara.matnr = makt.matnr",
    right: "
        //- materials.sql incremental client_mandt material_matnr language_spras
        SELECT mara.mandt AS client_mandt, mara.matnr AS material_matnr, IFNULL(makt.spras, '') AS language_spras
        FROM ${source('mara')} AS mara
        LEFT JOIN ${source('makt')} AS makt ON mara.mandt = makt.mandt AND mara.matnr = makt.matnr",
    checks: &[Check::Table(check)],
};

fn check(findings: &mut Findings, table: TableView) {
    if table.action.queries.iter().any(|sql| sql.role == Role::PreOp) {
        return;
    }
    for key in table.action.unique_keys.iter().unique_by(|key| &key.name) {
        let nullable = table.merged_queries().find_map(|view| {
            let column = view.query.output()?.get(key.name.trim_matches('`'))?;
            let Nullability::Nullable(cause) = view.query.rows()?.nullability(column) else { return None };
            Some((view, column, cause))
        });
        let Some((view, column, cause)) = nullable else { continue };
        let message = format!(
            "`{}` {}, and `MERGE` never matches a NULL key, so each reload adds that row again",
            key.name,
            reason(view.query, &cause)
        );
        offer_fix(findings.report(key.range.unwrap_or_else(|| view.column_source(column)), message), view, column);
    }
}

fn reason(query: &SapQuery, cause: &NullCause) -> String {
    match cause {
        NullCause::Unmatched(table) => format!("is NULL where {} has no matching row", relation(query, *table)),
        NullCause::Stored(table, name) if query.sap_table(*table).is_some() => {
            format!("is NULL where SAP leaves `{}.{name}` blank", query.alias(*table))
        }
        NullCause::Stored(..) | NullCause::Upstream => "may be NULL in the table that it comes from".to_owned(),
        NullCause::Literal => "is set to NULL".to_owned(),
    }
}

fn offer_fix(report: &mut Report, view: QueryView, column: ColumnId) {
    let name = &view.query[column].name;
    if let Some(key) = key_without(view, column) {
        let title = format!("Drop `{name}` from the key{}", view.also_in_annotation());
        report.unsafe_fix(title, (*view).defer(move |table| key.change(table)));
    } else if let Some((fallback, edits)) = fill_nulls(view, column) {
        report.unsafe_change(format!("Use `{fallback}` where `{name}` is NULL"), Change::of(view.path(), edits));
    }
}

/// The rest of the key, if that is proved unique.
fn key_without(view: QueryView, column: ColumnId) -> Option<NewKey> {
    let rest = view.key_columns()?.into_iter().filter(|other| *other != column).collect_vec();
    NewKey::completing(view, &rest).filter(|key| key.added.is_empty())
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check_fix, check_silent};

    fn messages(fixture: &str) -> Vec<String> {
        let findings = Fixture::new(fixture).findings(&RULE);
        findings.iter().map(|finding| finding.message.split(',').next().unwrap().to_owned()).collect()
    }

    #[test]
    fn fills_the_nulls_of_an_outer_join() {
        assert_eq!(messages(RULE.wrong), ["`language_spras` is NULL where `makt` has no matching row"]);
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/materials.js
            -SELECT mara.mandt AS client_mandt, mara.matnr AS material_matnr, makt.spras AS language_spras
            +SELECT mara.mandt AS client_mandt, mara.matnr AS material_matnr, IFNULL(makt.spras, '') AS language_spras
        "#]],
        );
    }

    #[test]
    fn drops_a_column_that_the_key_does_not_need() {
        check_fix(
            &RULE,
            &format!("{} AND makt.spras = 'E'", RULE.wrong),
            expect![[r#"
            annotations/materials.yaml
            -    description: Language Spras, PK
            +    description: Language Spras
            definitions/materials.js
            -const publishConfig = publish_config.getPublishConfig("incremental", tableConfig, moduleConfig, ["client_mandt", "material_matnr", "language_spras"]);
            +const publishConfig = publish_config.getPublishConfig("incremental", tableConfig, moduleConfig, ["client_mandt", "material_matnr"]);
        "#]],
        );
    }

    #[test]
    fn a_blank_date_is_null() {
        let open_items = "//- items.sql incremental mandt bukrs kunnr umsks umskz augdt augbl zuonr gjahr belnr buzei
SELECT mandt, bukrs, kunnr, umsks, umskz, augbl, zuonr, gjahr, belnr, buzei,
  augdt
FROM ${source('bsid')} AS bsid";
        assert_eq!(messages(open_items), ["`augdt` is NULL where SAP leaves `bsid.augdt` blank"]);
        check_fix(
            &RULE,
            open_items,
            expect![[r#"
            definitions/items.js
            -  augdt
            +  IFNULL(augdt, DATE '1900-01-01') AS augdt
        "#]],
        );
        check_silent(&RULE, &format!("{open_items} WHERE augdt IS NOT NULL"));
        check_silent(&RULE, "//- a.sql incremental mandt kokrs kostl datbi\nSELECT * FROM ${source('csks')}");
    }

    #[test]
    fn follows_unions_and_products() {
        let union = "//- a.sql incremental mandt vbeln posnr
SELECT mandt, vbeln, posnr FROM ${source('vbap')}
UNION ALL SELECT mandt, vbeln, CAST(NULL AS STRING) FROM ${source('vbak')}";
        assert_eq!(messages(union), ["`posnr` is set to NULL"]);
        check_fix(
            &RULE,
            union,
            expect![[r#"
            definitions/a.js
            -UNION ALL SELECT mandt, vbeln, CAST(NULL AS STRING) FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbak')}
            +UNION ALL SELECT mandt, vbeln, '' FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbak')}
        "#]],
        );
        assert_eq!(
            messages(
                "//- texts.sql view
SELECT mandt, matnr, spras FROM ${source('mara')} LEFT JOIN ${source('makt')} USING (mandt, matnr)
//- a.sql incremental mandt matnr spras
SELECT * FROM ${product('texts')}"
            ),
            ["`spras` may be NULL in the table that it comes from"]
        );
    }

    #[test]
    fn what_drops_or_fills_the_nulls_is_silent() {
        let wrong = textwrap::dedent(RULE.wrong);
        for query in [
            wrong.replace("LEFT JOIN", "JOIN"),
            wrong.replace("incremental", "table"),
            wrong.replace("makt.spras AS", "COALESCE(makt.spras, 'E') AS"),
            wrong.replace("makt.spras AS", "IF(makt.spras IS NULL, '', makt.spras) AS"),
            format!("{wrong} WHERE makt.maktx IS NOT NULL"),
            format!("{wrong} WHERE IFNULL(makt.maktx, '') != ''"),
            format!("{wrong} JOIN ${{source('t002')}} AS t002 ON t002.spras = makt.spras"),
            "//- a.sql incremental mandt vbeln\nSELECT mandt, vbeln FROM ${source('vbak')} FULL JOIN ${source('vbuk')} USING (mandt, vbeln)".to_owned(),
        ] {
            check_silent(&RULE, &query);
        }
    }

    #[test]
    fn a_filter_that_keeps_the_nulls_does_not_hide_them() {
        for (filter, count) in [
            ("t.maktx IS DISTINCT FROM 'X'", 1),
            ("IFNULL(t.maktx, '') != 'X'", 1),
            ("COALESCE(t.maktx, '') = ''", 1),
            ("IFNULL(t.maktx, '') != ''", 0),
            ("t.maktx IS DISTINCT FROM NULL", 0),
        ] {
            let fixture = crate::fixture::Fixture::new(&format!(
                "//- texts.sql incremental mandt matnr spras
SELECT m.mandt, m.matnr, t.spras FROM ${{source('mara')}} AS m
LEFT JOIN ${{source('makt')}} AS t ON m.mandt = t.mandt AND m.matnr = t.matnr WHERE {filter}"
            ));
            assert_eq!(fixture.findings(&RULE).len(), count, "{filter}");
        }
    }

    #[test]
    fn a_shared_column_is_the_left_tables_and_an_intersection_may_have_no_null() {
        for query in [
            "SELECT mandt, kunnr FROM elsewhere.scores LEFT JOIN ${source('kna1')} USING (mandt, kunnr)",
            "SELECT vbak.mandt, kna1.kunnr
             FROM ${source('vbak')} AS vbak LEFT JOIN ${source('kna1')} AS kna1 USING (mandt, kunnr)
             INTERSECT DISTINCT SELECT mandt, kunnr FROM ${source('knvv')}",
        ] {
            check_silent(&RULE, &format!("//- a.sql incremental mandt kunnr\n{query}"));
        }
    }
}
