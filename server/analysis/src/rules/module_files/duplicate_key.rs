use rustc_hash::FxHashMap;

use super::common;
use crate::files::File;
use crate::rules::{Check, Findings, Rule, Severity};
use crate::snapshot::Snapshot;

pub(super) static RULE: Rule = Rule {
    name: "duplicate-key",
    severity: Severity::Warning,
    summary: "A key that its YAML map repeats.",
    explanation: "The later value silently replaces the earlier one. Overriding a key that comes from `<<` is fine.",
    wrong: "
        //- table_settings.default.yaml
        common:
          example:
            dataformTags: [sap]
            dataformTags: [finance]",
    right: "
        //- table_settings.default.yaml
        common:
          example:
            dataformTags: [sap, finance]",
    checks: &[Check::File(check)],
};

fn check(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    if common::role(snapshot, file).is_none() || !file.yaml().nodes().any(|node| node.is_replaced()) {
        return;
    }
    for map in file.yaml().nodes().filter(|node| !node.is_alias()) {
        let mut replaced = FxHashMap::default();
        for entry in map.written_entries() {
            if let Some(line) = replaced.remove(entry.name()) {
                findings.report(
                    entry.key.range(),
                    format!("`{}` is repeated, so its value on line {line} is lost", entry.name()),
                );
            }
            if entry.key.is_replaced() {
                replaced.insert(entry.name(), file.lines().line_of(entry.key.range().start()) + 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_silent};

    #[test]
    fn a_forgotten_dash_repeats_the_keys_of_a_field() {
        check(
            &RULE,
            "//- annotations/example.yaml\nfields:\n  - name: one\n    name: two",
            expect![[r#"
            example.yaml: name: two
                          ^^^^ warning: `name` is repeated, so its value on line 2 is lost
        "#]],
        );
    }

    #[test]
    fn merged_keys_may_be_overridden() {
        check_silent(
            &RULE,
            "//- table_settings.default.yaml\necc: &all\n  a: {enabled: true}\ns4:\n  <<: *all\n  a: {enabled: false}",
        );
    }
}
