use cortex_model::render::{ActionKind, Role};
use cortex_model::workspace::TableView;

use crate::edits::keys::NewKey;
use crate::rules::snapshots::writes_whole_periods;
use crate::rules::{Check, Findings, Rule, Severity, quoted};

pub(super) static RULE: Rule = Rule {
    name: "missing-unique-key",
    severity: Severity::Warning,
    summary: "An incremental table without unique keys.",
    explanation: "
        Each run then appends its rows, so a changed row is stored twice. A table with a pre-operation is exempt, as that
        may delete the old rows. So is one that overwrites partitions, or stores a snapshot under `CURRENT_DATE()`.
        Where some output columns are proved unique, the fix takes them and marks them in the
        annotation. It puts `IFNULL` around those of a `LEFT JOIN`, and is not offered if another may be NULL.",
    wrong: "
        //- codes.sql incremental
        SELECT t001.mandt AS client_mandt, t001.bukrs AS company_code_bukrs FROM ${source('t001')} AS t001",
    right: "
        //- codes.sql incremental client_mandt company_code_bukrs
        SELECT t001.mandt AS client_mandt, t001.bukrs AS company_code_bukrs FROM ${source('t001')} AS t001",
    checks: &[Check::Table(check)],
};

fn check(findings: &mut Findings, table: TableView) {
    let action = table.action;
    let has_pre_operation = action.queries.iter().any(|sql| sql.role == Role::PreOp);
    if action.kind != ActionKind::Incremental
        || !action.has_known_options
        || !action.unique_keys.is_empty()
        || has_pre_operation
        || writes_whole_periods(table)
    {
        return;
    }
    let report = findings
        .report(action.range, format!("`{}` has no unique key, so each run appends its rows again", table.name()));
    if let Some(key) = table.main_query(false).and_then(|view| NewKey::completing(view, &[])) {
        let filling = if key.filled.is_empty() {
            String::new()
        } else {
            format!(", with `IFNULL` around {}", quoted(&key.filled))
        };
        let title = format!("Use {} as the key{}{filling}", quoted(&key.added), table.also_in_annotation());
        report.unsafe_fix(title, table.defer(move |table| key.change(table)));
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, OVERWRITTEN_PARTITIONS, check_fix, check_no_fix, check_silent};

    #[test]
    fn takes_the_key_of_the_first_table() {
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            annotations/codes.yaml
            -    description: Client Mandt
            +    description: Client Mandt, PK
            -    description: Company Code Bukrs
            +    description: Company Code Bukrs, PK
            definitions/codes.js
            -const publishConfig = publish_config.getPublishConfig("incremental", tableConfig, moduleConfig, []);
            +const publishConfig = publish_config.getPublishConfig("incremental", tableConfig, moduleConfig, ["client_mandt", "company_code_bukrs"]);
        "#]],
        );
    }

    #[test]
    fn a_text_table_adds_its_language() {
        check_fix(
            &RULE,
            "
            //- definitions/materials.sqlx
            config {
              type: 'incremental',
              schema: 'products'
            }
            SELECT mara.mandt AS client_mandt, mara.matnr AS material_matnr, makt.spras AS language_spras
            FROM ${ref('sap_foundation', 'mara')} AS mara
            LEFT JOIN ${ref('sap_foundation', 'makt')} AS makt USING (mandt, matnr)",
            expect![[r#"
                annotations/materials.yaml
                -    description: Client Mandt
                +    description: Client Mandt, PK
                -    description: Material Matnr
                +    description: Material Matnr, PK
                -    description: Language Spras
                +    description: Language Spras, PK
                definitions/materials.sqlx
                -  schema: 'products'
                +  schema: 'products',
                +  uniqueKey: ['client_mandt', 'material_matnr', 'language_spras']
                -SELECT mara.mandt AS client_mandt, mara.matnr AS material_matnr, makt.spras AS language_spras
                +SELECT mara.mandt AS client_mandt, mara.matnr AS material_matnr, IFNULL(makt.spras, '') AS language_spras
            "#]],
        );
    }

    #[test]
    fn a_part_of_the_key_is_no_fix() {
        check_no_fix(
            &RULE,
            "//- a.sql incremental\nSELECT bkpf.belnr AS document_belnr FROM ${source('bkpf')} AS bkpf",
        );
    }

    #[test]
    fn takes_the_whole_key_of_a_join_or_none() {
        let title = |items: &str, from: &str| {
            let fixture = format!(
                "//- a.sql incremental\nWITH lines AS (SELECT * FROM ${{source('vbap')}})\nSELECT {items} FROM {from}"
            );
            Fixture::new(&fixture).findings(&RULE).remove(0).fix.map(|fix| fix.title)
        };
        let on = "ON i.mandt = h.mandt AND i.vbeln = h.vbeln";
        for from in [
            format!("${{source('vbak')}} AS h JOIN lines AS i {on}"),
            format!("${{source('vbak')}} AS h JOIN ${{source('vbap')}} AS i {on} AND i.posnr > '000000'"),
        ] {
            let whole = "Use `mandt`, `vbeln` and `posnr` as the key here and in a.yaml";
            assert_eq!(title("h.mandt, h.vbeln, i.posnr", &from).as_deref(), Some(whole));
            assert_eq!(title("h.mandt, h.vbeln", &from), None);
        }
        assert_eq!(title("h.mandt, h.vbeln", &format!("${{source('vbak')}} AS h JOIN elsewhere.t AS i {on}")), None);
        assert_eq!(title("*", "${source('bsid')}"), None);
        let with_client = title("mandt, vbeln", "${source('vbak')} WHERE mandt = '100'");
        assert_eq!(with_client.unwrap(), "Use `mandt` and `vbeln` as the key here and in a.yaml");
    }

    #[test]
    fn a_pre_operation_may_replace_the_rows() {
        check_silent(
            &RULE,
            "
            //- definitions/a.js
            publish('a', { type: 'incremental', schema: 'products' })
              .preOps((ctx) => ctx.when(ctx.incremental(), `DELETE FROM ${ctx.self()} WHERE TRUE`))
              .query('SELECT 1 AS one');",
        );
    }

    #[test]
    fn partitions_and_daily_snapshots_need_no_key() {
        check_silent(&RULE, OVERWRITTEN_PARTITIONS);
        let stock = |clock: &str| {
            format!("//- stock.sql incremental\nSELECT {clock}() AS taken, matnr FROM ${{source('mard')}}")
        };
        check_silent(&RULE, &stock("CURRENT_DATE"));
        check_silent(&RULE, &stock("DATE_TRUNC(CURRENT_DATE").replace(" AS taken", ", MONTH) AS taken"));
        let changed = " AS mard ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['mard'])])}";
        assert_eq!(Fixture::new(&(stock("CURRENT_DATE") + changed)).findings(&RULE).len(), 1);
        assert_eq!(Fixture::new(&stock("CURRENT_TIMESTAMP")).findings(&RULE).len(), 1);
    }
}
