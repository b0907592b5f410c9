//! What holds for every rule.

use cortex_model::files::Content;
use cortex_model::text::BYTE_ORDER_MARK;
use itertools::Itertools;

use super::{ALL, GROUPS};
use crate::fixture::Fixture;

const INTRODUCTION: &str = "# Rules

<!-- Generated from the rules' source files. Run the tests with UPDATE_EXPECT=1 to renew it. -->

An **error** fails the build or the query. A **warning** gives wrong data, loses a setting, or breaks a modelling
standard. A **safe** fix is [proved](command-line.md#safe-fixes) to change no table's rows or columns; `--fix` and fix-all on
save apply only those.
[Configuration](configuration.md) tells how to change a rule's level or silence one finding.

The modelling standards do not apply in `cortex_v6_compatibility`, in `sap_bdc_product` modules, or in a module that has no
SAP source upstream. In any other module they hold for every table, also for one that reads no SAP table itself. In Google's
namespaces, warnings and infos are lowered to hints.

In the examples, a query stands for the definition that publishes it. `source('bkpf')` is short for
`ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')`, and `product('orders')` for a ref to another product's table.
";

#[test]
fn only_the_wrong_example_gets_the_finding() {
    for rule in ALL.iter() {
        assert!(!Fixture::new(rule.wrong).findings(rule).is_empty(), "{} misses its wrong example", rule.name);
        crate::fixture::check_silent(rule, rule.right);
    }
}

#[test]
fn files_as_windows_saves_them_get_the_same_findings_and_keep_their_line_ends() {
    let as_windows = |text: &str| format!("{BYTE_ORDER_MARK}{}", text.replace('\n', "\r\n"));
    for rule in ALL.iter() {
        let clean = Fixture::new(rule.wrong);
        let saved = clean.saved_as(as_windows);
        let findings = saved.findings(rule);
        assert_eq!(saved.show_findings(&findings), clean.show_findings(&clean.findings(rule)), "{}", rule.name);
        for fix in findings.iter().filter_map(|finding| finding.fix.as_ref()) {
            let change = fix.change(&saved.snapshot).unwrap_or_else(|| panic!("{} cannot fix it", rule.name));
            let fixed = saved.changed(&change);
            let is_saved = |path: &&_| saved.text(path).starts_with(BYTE_ORDER_MARK);
            let kept = change.edits.keys().filter(is_saved).filter_map(|path| fixed.snapshot.files().get(path));
            for text in kept.map(|file| file.text()) {
                assert_eq!(text, as_windows(&text.replace([BYTE_ORDER_MARK, '\r'], "")), "{}", rule.name);
            }
        }
    }
}

#[test]
fn huge_queries_are_checked_or_refused() {
    let has = |query: String, rule: &str| Fixture::new(&query).findings(super::by_name(rule).unwrap()).len();
    let from = "FROM ${source('t001')} AS t001";
    assert_eq!(has(["SELECT 1 AS a"; 5000].join(" UNION ALL "), "missing-audit-column"), 1);
    assert_eq!(has(format!("SELECT {} AS a {from}", ["t001.bukrs"; 50_000].join(" || ")), "missing-audit-column"), 1);
    assert_eq!(has(format!("SELECT 1 AS a {from}{}", ", UNNEST([1])".repeat(1000)), "unreadable-file"), 1);
    let unknown = (0..1500).map(|number| format!("nope_{number}.a")).join(" + ");
    assert_eq!(has(format!("SELECT {unknown} AS a {from}"), "unknown-alias"), 1000);
}

#[test]
fn the_manual_is_up_to_date() {
    let groups = GROUPS.iter().map(|group| {
        let pages = group.rules.iter().map(|rule| format!("### {}\n\n{}", rule.name, rule.documentation()));
        format!("## {}\n\n{}", group.title, pages.format("\n"))
    });
    let rows = ALL
        .iter()
        .map(|rule| format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.name, rule.severity.name(), rule.summary));
    let manual = format!(
        "{INTRODUCTION}\n| Rule | Level | Reports |\n|---|---|---|\n{}\n{}",
        rows.format(""),
        groups.format("\n")
    );
    expect_test::expect_file!["../../../../docs/rules.md"].assert_eq(&manual);
}

#[test]
fn the_standards_hold_for_every_table_of_a_sap_module() {
    let rules = Fixture::new("SELECT 1 AS One").all_findings().into_iter().map(|it| it.rule.name).collect_vec();
    assert_eq!(rules, ["missing-audit-column", "column-case"]);
}

#[test]
fn no_info_outranks_a_warning_in_googles_namespaces() {
    let module = "/src/data_modules/cortex/sap/products/trial";
    let fixture = Fixture::new(&format!(
        "//- {module}/manifest.yaml\ncategory: consumption_product\n//- {module}/definitions/a.js\n\
         publish('a').query(`SELECT 1 AS n ${{dataform.projectConfig.vars.few ? 'LIMIT 1' : ''}}`);"
    ));
    let severity = |rule: &str| fixture.findings(super::by_name(rule).unwrap())[0].severity;
    assert_eq!(["missing-annotation-file", "unchecked-sql"].map(severity), [super::Severity::Hint; 2]);
}

/// The rules that report anything about names or evaluation, in order. Audit columns are beside the point here.
fn reporting(fixture: &Fixture) -> Vec<&'static str> {
    let names = fixture.all_findings().into_iter().map(|finding| finding.rule.name);
    names.filter(|name| !["missing-audit-column", "unused-require"].contains(name)).collect()
}

const ANNOTATED_CODES: &str = "
//- annotations/codes.yaml
description: Codes
fields:
  - name: company_code_bukrs
    description: Company Code";

#[test]
fn a_column_that_lost_its_annotated_name_is_one_finding_and_gets_it_back() {
    for (item, rule) in [
        ("t001.bukrs AS company", "field-suffix"),
        ("t001.bukrs", "field-suffix"),
        ("t001.bukrs AS CompanyCode_BUKRS", "column-case"),
    ] {
        let fixture =
            Fixture::new(&format!("//- codes.sql\nSELECT {item} FROM ${{source('t001')}} AS t001{ANNOTATED_CODES}"));
        assert_eq!(reporting(&fixture), [rule]);
        let change = fixture.fix_all(|finding| finding.rule.name == rule);
        assert!(change.edits.keys().all(|path| path.extension() == "js"));
        assert!(reporting(&fixture.changed(&change)).is_empty());
    }
}

#[test]
fn a_missing_alias_is_not_blamed_on_the_annotation_the_key_or_a_reader() {
    let fixture = Fixture::new(&format!(
        "//- report.sql view
SELECT codes.company_code_bukrs FROM ${{product('codes')}} AS codes
//- codes.sql incremental company_code_bukrs
SELECT TRIM(t001.bukrs) FROM ${{source('t001')}} AS t001{ANNOTATED_CODES}"
    ));
    let found = reporting(&fixture);
    assert!(found.contains(&"unnamed-column"));
    assert!(!["stale-annotation", "unknown-key-column", "unknown-column"].iter().any(|rule| found.contains(rule)));
}

#[test]
fn a_helper_that_lacks_its_alias_is_one_finding() {
    let query = "SELECT ${currency.amountWithDecimalShift('vbap.netwr')} AS net_netwr FROM ${source('vbap')} AS vbap";
    assert_eq!(reporting(&Fixture::new(query)), ["undefined-in-sql"]);
}

#[test]
fn a_require_that_another_fix_needs_is_not_removed() {
    let fixture = Fixture::new(
        "//- definitions/items.js
const incremental = require('includes/incremental.js');
publish('items', {type: 'incremental', uniqueKey: ['item_posnr']}).query((ctx) => `
SELECT vbap.posnr AS item_posnr, vbap.recordstamp AS source_last_updated_at
FROM ${ctx.ref('sap_foundation', 'vbap')} AS vbap`);",
    );
    let is_wanted = |name: &str| ["unused-require", "missing-incremental-filter"].contains(&name);
    let change = fixture.fix_all(|finding| is_wanted(finding.rule.name));
    let diff = fixture.diff(&change);
    assert!(diff.contains("getFilter") && !diff.contains("-const incremental"), "{diff}");
}

#[test]
fn a_misspelt_audit_column_is_renamed_before_its_reader_follows_it() {
    let fixture = Fixture::new(
        "//- report.sql view
SELECT stamps.bq_loaded_at FROM ${product('stamps')} AS stamps
//- annotations/report.yaml
description: Report
fields: [{name: bq_loaded_at, description: Loaded}]
//- stamps.sql
SELECT t001.recordstamp AS source_last_updated_at, CURRENT_TIMESTAMP() AS bq_load_at FROM ${source('t001')} AS t001
//- annotations/stamps.yaml
description: Stamps
fields: [{name: source_last_updated_at, description: Changed}, {name: bq_loaded_at, description: Loaded}]",
    );
    assert_eq!(reporting(&fixture), ["unknown-column"]);
    let change = fixture.fix_all(|_| true);
    assert_eq!(change.edits.keys().map(|path| path.file_name()).collect_vec(), ["stamps.js"]);
    assert!(fixture.changed(&change).text(&Fixture::path("definitions/stamps.js")).contains("AS bq_loaded_at FROM"));
}

#[test]
fn a_slip_in_an_item_is_one_finding() {
    for (item, rule) in [
        ("t001.bukrs AS company-code_bukrs", "sql-syntax"),
        ("codes.company_cod_bukrs", "unknown-column"),
        ("{currency.amountWithDecimalShift('a', 'b')} AS company_code_bukrs", "sql-syntax"),
    ] {
        let fixture = Fixture::new(&format!(
            "//- codes.sql view
WITH codes AS (SELECT 1 AS company_code_bukrs) SELECT {item} FROM ${{source('t001')}} AS t001, codes{ANNOTATED_CODES}"
        ));
        assert_eq!(fixture.all_findings().iter().map(|finding| finding.rule.name).collect_vec(), [rule], "{item}");
    }
}

#[test]
fn a_column_that_cannot_be_renamed_holds_up_no_other() {
    let items = (0..8).map(|number| format!("t001.zz{number} AS custom_{number}x")).join(", ");
    let fixture = Fixture::new(&format!(
        "//- codes.sql incremental custom_0x
SELECT {items} FROM ${{source('t001')}} AS t001
//- report.sql view
SELECT custom_1x, a.${{'custom_' + 5 + 'x'}} AS built
FROM ${{product('codes')}} AS a JOIN (SELECT '' AS custom_1x, '' AS custom_2x) AS b USING (custom_1x, custom_2x)"
    ));
    let change = fixture.fix_all(|finding| finding.rule.name == "field-suffix");
    let fixed = fixture.changed(&change);
    let left = fixed.findings(super::by_name("field-suffix").unwrap()).into_iter().map(|finding| finding.message);
    assert_eq!(left.collect_vec(), ["`custom_5x` comes from `t001.zz5`, so it should end in `_zz5`"]);
    fixture.assert_nothing_new(&fixed);
}

#[test]
fn more_fixes_of_one_title_than_there_are_rounds_are_all_made() {
    let items = (0..150).map(|number| format!("bseg.augdt = '00000000' AS is_open_{number}")).join(",\n");
    let fixture = Fixture::new(&format!("SELECT {items} FROM ${{source('bseg')}} AS bseg"));
    let rule = super::by_name("dummy-date").unwrap();
    let change = fixture.fix_all(|finding| finding.rule == rule);
    assert_eq!((fixture.findings(rule).len(), fixture.changed(&change).findings(rule).len()), (150, 0));
}

#[test]
fn an_item_whose_alias_is_still_to_come_is_not_judged_by_its_name() {
    for item in ["t001.mandt", "t001.BUKRS"] {
        let fixture =
            Fixture::new(&format!("SELECT\n{item}\nt001.land1 AS country_land1 FROM ${{source('t001')}} AS t001"));
        assert_eq!(reporting(&fixture), ["sql-syntax"], "{item}");
    }
}

#[test]
fn a_column_may_have_partition_in_its_name() {
    let is_refused = |by: &str| {
        let action = format!("publish('a', {{ type: 'table', schema: 'products', partitionBy: '{by}' }})");
        let fixture =
            Fixture::new(&format!("//- definitions/a.js\n{action}.query('SELECT CURRENT_DATE() AS date_partition');"));
        reporting(&fixture).contains(&"invalid-partition")
    };
    assert!(is_refused("_PARTITIONDATE") && !is_refused("date_partition"));
}

#[test]
fn after_an_edit_the_findings_are_those_of_a_fresh_start() {
    let export =
        |length: usize| format!("tabname,fieldname,position,keyflag,datatype,leng\nKNA1,ZZ_CODE,1,,CHAR,{length}");
    let readers = "//- customers.sql view\nSELECT zz_code AS code_zz_code FROM ${source('kna1')}
//- reader.sql view\nSELECT code_zz_code FROM ${product('customers')} WHERE code_zz_code = 'ABCDE'";
    let helped =
        "SELECT ${own.number()} AS n\n//- /src/data_modules/acme/includes/own.js\nexports.number = () => numbers.N;";
    for (fixture, path, content, rule) in [
        (
            format!("{readers}\n//- /config/sap_dictionary/a.csv\n{}", export(2)),
            "/config/sap_dictionary/a.csv",
            export(5),
            "impossible-value",
        ),
        (
            helped.to_owned(),
            "/src/data_modules/acme/includes/numbers.js",
            "exports.N = 1;".to_owned(),
            "evaluation-failed",
        ),
    ] {
        let mut fixture = Fixture::new(&fixture);
        assert!(reporting(&fixture).contains(&rule), "{rule}");
        let path = Fixture::path(path);
        let content = match path.extension() {
            "csv" => Content::Bytes(content.into_bytes().into()),
            _ => content.as_str().into(),
        };
        fixture.snapshot = fixture.snapshot.with_files([(path, Some(content))]);
        assert!(!reporting(&fixture).contains(&rule), "{rule}");
    }
}
