//! What holds for every rule.

use itertools::Itertools;

use super::{ALL, GROUPS};
use crate::fixture::Fixture;
use crate::text::BYTE_ORDER_MARK;

const INTRODUCTION: &str = "# Rules

<!-- Generated from the rules' source files. Run the tests with UPDATE_EXPECT=1 to renew it. -->

An **error** fails the build or the query. A **warning** gives wrong data, loses a setting, or breaks a modelling
standard. A **safe** fix changes no table's rows or columns; `--fix` and fix-all on save apply only those.
[Configuration](configuration.md) tells how to change a rule's level or silence one finding.

The modelling standards do not apply in `cortex_v6_compatibility`, in `sap_bdc_product` modules, or where no SAP source
is upstream. In Google's namespaces, warnings are lowered to hints.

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
