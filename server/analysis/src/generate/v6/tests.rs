use std::sync::Arc;

use expect_test::expect;

use super::*;
use crate::fixture::Fixture;
use crate::rules::Severity;

const LEGACY: &str = "acme.sap.products.legacy";
const CDC: &str = "{{ project_id_src }}.{{ dataset_cdc_processed }}";
const REPORTING: &str = "{{ project_id_tgt }}.{{ dataset_reporting_tgt }}";

/// Imports the files, except those that start with `_`, which can only be included.
fn import(files: &[(&str, &str)]) -> V6Import {
    let expand = |text: &str| text.replace("@cdc", CDC).replace("@reporting", REPORTING);
    let files = files.iter().map(|(name, text)| (FilePath::new("/ws/v6").join(name), expand(text))).collect_vec();
    let disk: BTreeMap<_, _> = files.iter().cloned().collect();
    V6Import {
        module_path: LEGACY.into(),
        files: files.into_iter().filter(|(path, _)| !path.file_name().starts_with('_')).collect(),
        reader: Arc::new(move |folder, name| disk.get(&folder.join(name)).cloned().map(Ok)),
        version: None,
        client: None,
        currencies: Vec::new(),
        languages: Vec::new(),
    }
}

fn workspace() -> Fixture {
    Fixture::new("//- plants.sql\nSELECT 1 AS one")
}

/// Each definition's query, and then the notes.
#[track_caller]
fn imported(import: &V6Import) -> (Fixture, String) {
    let fixture = workspace();
    let generated = import.generate(&fixture.snapshot).unwrap();
    let after = fixture.changed(&generated.change);
    let definitions = generated.change.created.keys().filter_map(|path| {
        let name = path.as_str().split_once("/definitions/")?.1;
        let query = after.text(path).split_once("(ctx) => `\n")?.1.strip_suffix("`\n);\n")?;
        Some(format!("// {name}\n{}", query.replace("moduleConfig.", "")))
    });
    let shown = definitions.chain(generated.notes.iter().map(|note| format!("note: {note}\n"))).collect();
    (after, shown)
}

#[track_caller]
fn without_errors(files: &[(&str, &str)]) -> String {
    let (after, shown) = imported(&import(files));
    let errors = after.all_findings().into_iter().filter(|finding| finding.severity == Severity::Error);
    assert_eq!(after.show_findings(&errors.collect_vec()), "");
    after.export("imported");
    shown
}

#[test]
fn paths_become_refs_to_the_foundation_and_to_each_other() {
    let customers = "CREATE OR REPLACE VIEW `@reporting.CustomersMD` OPTIONS(description = 'Customers') AS
-- Only our client.
SELECT KNA1.MANDT AS Client_MANDT, KNA1.KUNNR AS Customer_KUNNR FROM `@cdc.kna1` AS KNA1 WHERE KNA1.mandt = '{{ mandt }}';";
    let count = "SELECT COUNT(CustomersMD.Customer_KUNNR) AS Customers FROM `@reporting.CustomersMD`";
    expect![[r#"
        // customer_count.js
        SELECT COUNT(CustomersMD.Customer_KUNNR) AS Customers FROM ${ctx.ref(targetDatasetId, "CustomersMD")} AS CustomersMD
        // customers_md.js
        -- Only our client.
        SELECT KNA1.MANDT AS Client_MANDT, KNA1.KUNNR AS Customer_KUNNR FROM ${ctx.ref(sources.sapModule.datasetId, "kna1")} AS KNA1 WHERE KNA1.mandt = '${mandt}'
        note: `mandt` is 100 in the table settings. Hold that against version 6's config.json.
    "#]].assert_eq(&without_errors(&[("a.sql", customers), ("CustomerCount.sql", count)]));
}

#[test]
fn flavours_become_variants_and_includes_are_followed() {
    let status = "SELECT vbeln AS Order_VBELN, {% include '_status.sql' %}";
    let included = "gbstk AS Status_GBSTK FROM `@cdc.{% if sql_flavour == 'ecc' %}vbuk{% else %}vbak{% endif %}`";
    let only_ecc = "SELECT vbeln AS Order_VBELN FROM `@cdc.vbuk`";
    let files = [("Status.sql", status), ("_status.sql", included), ("Old.sql", only_ecc)];
    expect![[r#"
        // ecc/old.js
        SELECT vbeln AS Order_VBELN FROM ${ctx.ref(sources.sapModule.datasetId, "vbuk")}
        // ecc/status.js
        SELECT vbeln AS Order_VBELN, gbstk AS Status_GBSTK FROM ${ctx.ref(sources.sapModule.datasetId, "vbuk")}
        // s4/status.js
        SELECT vbeln AS Order_VBELN, gbstk AS Status_GBSTK FROM ${ctx.ref(sources.sapModule.datasetId, "vbak")}
        note: v6/Old.sql:1: S/4 has no `vbuk`. The file is not imported for S/4.
    "#]]
    .assert_eq(&without_errors(&files));
}

#[test]
fn settings_and_the_currency_table_have_successors() {
    let view = "SELECT t.spras AS Language_SPRAS, currency, currency_decimal.CURRFIX AS Factor
FROM `@cdc.makt` AS t CROSS JOIN UNNEST({{ sap_currencies }}) AS currency
LEFT JOIN `@reporting.currency_decimal` ON currency_decimal.CURRKEY = currency
WHERE t.spras {{ language }}";
    expect![[r#"
        // texts.js
        SELECT t.spras AS Language_SPRAS, currency, currency_decimal.CURRFIX AS Factor
        FROM ${ctx.ref(sources.sapModule.datasetId, "makt")} AS t CROSS JOIN UNNEST(${JSON.stringify(currencies)}) AS currency
        LEFT JOIN (${currency.currencyDecimalShift(ctx.ref(sources.sapModule.datasetId, "tcurx"))}) AS currency_decimal ON currency_decimal.CURRKEY = currency
        WHERE t.spras IN (${languages.map((code) => JSON.stringify(code)).join(", ")})
        note: `currencies` is USD in the table settings. Hold that against version 6's config.json.
        note: `languages` is E in the table settings. Hold that against version 6's config.json.
    "#]].assert_eq(&without_errors(&[("Texts.sql", view)]));
}

#[test]
fn the_sql_that_comes_out_is_the_sql_that_went_in() {
    let sql = r"SELECT REGEXP_CONTAINS('a', r'\d\\') AS `Digit`, '${x} $' AS Dollar, 'a\'b' AS Quote /* `x` \n */";
    let (after, _) = imported(&import(&[("Escapes.sql", &format!("\u{feff}{sql}\r\n"))]));
    let path = Fixture::path("../legacy/definitions/escapes.js");
    let definition = after.snapshot.definition(&path).unwrap();
    assert_eq!(definition.queries().next().unwrap().sql.text.trim(), sql);
}

#[test]
fn what_cannot_be_translated_is_named_with_its_line() {
    let files = [
        (
            "Kept.sql",
            "SELECT\n  a.x, `@reporting.Fiscal`(1) AS y\nFROM `{{ project_id_src }}.{{ k9_datasets_processing }}.calendar` AS a\nJOIN `@reporting.Absent` USING (x)",
        ),
        ("Function.sql", "\nCREATE FUNCTION `@reporting.Fiscal`(x INT64) AS (x)"),
        ("Two.sql", "SELECT 1 AS a;\nSELECT 2 AS b"),
        ("Unset.sql", "SELECT\n{{ own_variable }} AS a"),
        ("Broken.sql", "SELECT 1 AS a\n{% if sql_flavour %}"),
        ("Outside.sql", "{% include '../secret.sql' %}"),
        ("Stored.sql", "CREATE TABLE `@reporting.Stored`\nCLUSTER BY a AS SELECT 1 AS a"),
    ];
    expect![[r#"
        // kept.js
        SELECT
          a.x, \`{{ project_id_tgt }}.{{ dataset_reporting_tgt }}.Fiscal\`(1) AS y
        FROM \`{{ project_id_src }}.{{ k9_datasets_processing }}.calendar\` AS a
        JOIN ${ctx.ref(targetDatasetId, "Absent")} USING (x)
        // stored.js
        SELECT 1 AS a
        note: v6/Function.sql:2: it is neither a query nor the `CREATE` of a view or table. The file is not imported.
        note: v6/Two.sql:2: it has more than one statement. The file is not imported.
        note: v6/Unset.sql:2: `own_variable` has no value. Give it one with `{% set … %}` at the top of the file. The file is not imported.
        note: v6/Broken.sql:2: syntax error: unexpected end of input, expected end of block. The file is not imported.
        note: v6/Outside.sql:1: could not render include: `../secret.sql` is not a SQL or Jinja file below the views' folder. The file is not imported.
        note: v6/Kept.sql:2: `{{ dataset_reporting_tgt }}` is not part of a table's path, so it stays as it is.
        note: v6/Kept.sql:3: the dataset of `calendar` has no counterpart in version 7, so its path stays as it is.
        note: v6/Kept.sql:4: no module builds `Absent`. Import its file into this module too.
        note: v6/Stored.sql:2: `CLUSTER BY` is not carried over. Put it in the table settings.
    "#]].assert_eq(&imported(&import(&files)).1);
}

#[test]
fn a_template_that_never_ends_is_refused() {
    let files = [
        ("Loop.sql", "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}"),
        ("Self.sql", "{% include '_again.sql' %}"),
        ("_again.sql", "{% include '_again.sql' %}"),
        ("Large.sql", "{% for a in range(9999) %}{{ 'x' * 9999 }}{% endfor %}"),
    ];
    expect![[r#"
        Nothing can be imported.
        v6/Loop.sql:1: it takes more than the limit of 200000 steps. The file is not imported.
        v6/_again.sql:1: invalid operation: recursion limit exceeded. The file is not imported.
        v6/Large.sql:1: it takes more than the limit of 200000 steps. The file is not imported."#]]
    .assert_eq(&import(&files).generate(&workspace().snapshot).unwrap_err().to_string());
}

#[test]
fn a_wrong_argument_or_a_taken_name_is_refused() {
    let one = "SELECT 1 AS one";
    let many = (0..=MOST_FILES).map(|number| (FilePath::new(&format!("/ws/v{number}.sql")), one.to_owned()));
    let imports = [
        V6Import { client: Some("1'; --".into()), ..import(&[("A.sql", one)]) },
        V6Import { module_path: "legacy".into(), ..import(&[("A.sql", one)]) },
        V6Import { module_path: "acme.sap.products.shop".into(), ..import(&[("Plants.sql", one)]) },
        import(&[("OpenItems.sql", one), ("open_items.sql", one)]),
        V6Import { files: many.collect(), ..import(&[]) },
    ];
    let snapshot = workspace().snapshot;
    expect![[r#"
        `1'; --` is no code. Give --mandt only letters and digits.
        `legacy` is no module path, such as `acme.sap.products.billing`.
        The name `plants` is taken by src/data_modules/acme/sap/products/shop/annotations/plants.yaml. Choose another.
        v6/OpenItems.sql and v6/open_items.sql would both be the table `open_items`.
        That is more than the limit of 1000 files for one import."#]]
    .assert_eq(&imports.iter().map(|import| import.generate(&snapshot).unwrap_err()).join("\n"));
}
