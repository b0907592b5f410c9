mod combinations;
mod limits;
mod release_7_0;

use cortex_model::files::File;
use cortex_model::project::YamlRole;
use cortex_model::project::config::has_variable;
use cortex_model::project::schema::{Choice, Expected, Record, Requirement, Shape};
use cortex_model::settings;
use cortex_model::syntax::yaml::{Kind, Node, Style};
use cortex_model::text::{TextEdit, TextRange, nearest};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use super::common::{self, report_with_nearest};
use crate::edits::{Change, yaml};
use crate::rules::{Check, Findings, Rule, Severity, quoted};

pub(super) static RULE: Rule = Rule {
    name: "invalid-setting",
    severity: Severity::Error,
    summary: "A missing, mistyped or disallowed value in the config, a manifest, table settings or an annotation.",
    explanation: "
        Cortex reads YAML 1.1 and converts nothing, so `100` is not text, and nor is `No`. One such value voids a whole
        annotation or manifest, with only a line in the build's log. The fix quotes the value, or takes the nearest
        allowed one. A value with `$VARIABLE` in the config is not judged.
        A line that is missing or wrongly indented is reported once, and as a warning if the build would only
        lose a setting. Mistakes in `cortex-lsp.yaml` are reported under this name too.

        BigQuery's limits count as well: labels, the ids of datasets and projects, and the length of descriptions.

        Only for release 7.0, it also reports a manifest whose `type` is missing or is not its folder's name, a key of 7.1
        in the config, a namespace without a `path`, a foundation whose type is neither `sap` nor `generic`, a module
        whose id or path makes no valid label, and an unquoted date among a table's own settings.",
    wrong: "
        //- annotations/example.yaml
        fields:
          - name: is_open
            description: No",
    right: "
        //- annotations/example.yaml
        fields:
          - name: is_open
            description: \"No\"",
    checks: &[
        Check::File(check_layout),
        Check::File(check_values),
        Check::File(combinations::check),
        Check::File(limits::check),
        Check::File(release_7_0::check),
        Check::File(check_own_settings),
    ],
};

fn check_own_settings(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    if file.path.relative_to(snapshot.root()) == Some(settings::FILE_NAME) {
        for error in crate::rules::settings_errors(snapshot) {
            findings.report(error.range, &error.message);
        }
    }
}

fn check_layout(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    if let Some(slip) = common::slip(snapshot, file) {
        findings.report(slip.range, slip.message).severity(if slip.is_fatal {
            Severity::Error
        } else {
            Severity::Warning
        });
    }
}

fn check_values(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let role = common::role(snapshot, file);
    common::walk_schema(snapshot, file, |expected| {
        let node = expected.node;
        match expected.shape {
            Shape::Any => {}
            _ if node.kind() == Kind::Null && node.parent().is_some() => check_null(findings, expected),
            Shape::Forbidden(reason) => {
                findings.report(key_range(node), format!("{} is not allowed here: {reason}", subject(node)));
            }
            Shape::Record(record) if matches!(node.kind(), Kind::Map | Kind::Null) => {
                check_required(findings, file, node, *record)
            }
            _ if role == Some(YamlRole::Config) && node.text().is_some_and(has_variable) => {}
            _ => check_value(findings, file, expected),
        }
    });
}

fn check_null(findings: &mut Findings, expected: Expected) {
    if expected.key.is_none_or(|key| key.presence != Requirement::Optional) {
        let wanted = expected.shape.description();
        findings.report(
            expected.node.short_range(),
            format!("{} has no value; it must be {wanted}", subject(expected.node)),
        );
    }
}

fn check_required(findings: &mut Findings, file: &File, map: Node, record: Record) {
    let is_missing = |name: &&str| !record.misspells(map, name);
    let required = record.keys().filter(|key| key.presence == Requirement::Required && !record.has(map, key));
    let missing = required.map(|key| key.name).filter(is_missing).collect_vec();
    if !missing.is_empty() {
        let range = if map.parent().is_some() { map.short_range() } else { common::file_range(file) };
        findings.report(range, format!("{} lacks {}", subject(map), quoted(missing)));
    }
}

fn check_value(findings: &mut Findings, file: &File, Expected { node, shape, key }: Expected) {
    let fits = match shape {
        Shape::Boolean => node.boolean().is_some(),
        Shape::Integer => node.integer().is_some(),
        Shape::List(_) => node.kind() == Kind::List,
        Shape::Map(..) | Shape::Record(_) => node.kind() == Kind::Map,
        _ => node.kind() == Kind::Text,
    };
    match shape {
        Shape::OneOf(choices) if node.is_scalar() => check_choice(findings, file, node, choices),
        Shape::Text | Shape::Name(_) | Shape::Usually(_) if !fits && node.is_scalar() => {
            report_unquoted(findings, file, node)
        }
        _ if !fits => {
            let nearest = nearest(node.scalar(), ["true", "false"]).filter(|_| matches!(shape, Shape::Boolean));
            report_with_nearest(
                findings,
                file,
                node,
                &format!("{} must be {}", subject(node), shape.description()),
                nearest,
            );
        }
        Shape::Usually(_) if node.text().is_some() => check_typo(findings, file, node, shape),
        // A label's value is the one required text that may be empty.
        _ if node.kind() == Kind::Text
            && node.text().is_none()
            && key.is_some_and(|key| key.presence == Requirement::Required && key.name != "value") =>
        {
            findings.report(node.range(), format!("{} is empty", subject(node)));
        }
        _ => {}
    }
}

fn check_choice(findings: &mut Findings, file: &File, node: Node, choices: &[Choice]) {
    let value = node.scalar();
    if choices.iter().all(|choice| choice.value != value && choice.outdated != Some(value)) {
        let values = choices.iter().map(|choice| choice.value);
        let message =
            format!("{} must be one of {}", subject(node), values.clone().map(|value| format!("`{value}`")).join(", "));
        report_with_nearest(findings, file, node, &message, nearest(value, values));
    }
}

fn check_typo(findings: &mut Findings, file: &File, node: Node, shape: &Shape) {
    if let Some(meant) = shape.mistyped_choice(node.scalar()) {
        let message = format!("`{}` is no known {}", node.scalar(), subject(node));
        report_with_nearest(findings, file, node, &message, Some(meant)).severity(Severity::Warning);
    }
}

fn report_unquoted(findings: &mut Findings, file: &File, node: Node) {
    let read_as = match node.kind() {
        Kind::Boolean => "a boolean",
        Kind::Date => "a date",
        _ => "a number",
    };
    let value = node.scalar();
    findings
        .report(node.range(), format!("{} must be text, but YAML reads `{value}` as {read_as}", subject(node)))
        .safe_change(format!("Quote `{value}`"), quoted_value(file, node));
}

fn quoted_value(file: &File, node: Node) -> Change {
    Change::of(&file.path, [TextEdit::replace(node.range(), yaml::scalar(node.scalar(), Style::DoubleQuoted, false))])
}

/// How a message names a node.
fn subject(node: Node) -> String {
    match (node.owning_entry(), node.parent().and_then(Node::owning_entry)) {
        (Some(entry), _) => format!("`{}`", entry.name()),
        (None, Some(list)) => format!("this item of `{}`", list.name()),
        (None, None) => "the file".to_owned(),
    }
}

fn key_range(node: Node) -> TextRange {
    node.owning_entry().map_or(node.range(), |entry| entry.key.range())
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn reports_each_kind_of_wrong_value() {
        check(
            &RULE,
            "
            //- table_settings.default.yaml
            ecc:
            s4:
              empty:
              orders:
                materialization_type: tabel
                enabled: flase
                dataformTags: sap
                bigQueryLabels: [{key: year, value: 2024}, {key: only}]
                partitionDetails: {column: day, partitionType: TIMESTAMP, timeGrain: mont, rangeEnd: ten}",
            expect![[r#"
                table_settings.default.yaml: ecc:
                                             ^^^ error: `ecc` has no value; it must be a map
                table_settings.default.yaml: empty:
                                             ^^^^^ error: `empty` has no value; it must be a map
                table_settings.default.yaml: materialization_type: tabel
                                                                   ^^^^^ error: `materialization_type` must be one of `incremental`, `table`, `view`; did you mean `table`? [unsafe: Change to `table`]
                table_settings.default.yaml: enabled: flase
                                                      ^^^^^ error: `enabled` must be `true` or `false`; did you mean `false`? [unsafe: Change to `false`]
                table_settings.default.yaml: dataformTags: sap
                                                           ^^^ error: `dataformTags` must be a list
                table_settings.default.yaml: bigQueryLabels: [{key: year, value: 2024}, {key: only}]
                                                                                 ^^^^ error: `value` must be text, but YAML reads `2024` as a number [safe: Quote `2024`]
                table_settings.default.yaml: bigQueryLabels: [{key: year, value: 2024}, {key: only}]
                                                                                         ^^^ error: this item of `bigQueryLabels` lacks `value`
                table_settings.default.yaml: partitionDetails: {column: day, partitionType: TIMESTAMP, timeGrain: mont, rangeEnd: ten}
                                                                                            ^^^^^^^^^ error: `partitionType` must be one of `DATE`, `integer`, `time`
                table_settings.default.yaml: partitionDetails: {column: day, partitionType: TIMESTAMP, timeGrain: mont, rangeEnd: ten}
                                                                                                                  ^^^^ warning: `mont` is no known `timeGrain`; did you mean `month`? [unsafe: Change to `month`]
                table_settings.default.yaml: partitionDetails: {column: day, partitionType: TIMESTAMP, timeGrain: mont, rangeEnd: ten}
                                                                                                                                  ^^^ error: `rangeEnd` must be a whole number
            "#]],
        );
    }

    #[test]
    fn reports_what_a_config_entry_lacks_or_may_not_have() {
        check(
            &RULE,
            "
            //- /config/config.yaml
            data:
              bigQueryLocation: ''
              namespaces:
              modules:
                foundation:
                  - moduleId: erp
                    modulePath: cortex.sap.foundations.sap
                    external: true
                    dataSourceId: raw
                    dataTargetId: built
                    moduleSettings: {sapVersion: S4, mandt: 100}
                  - {moduleId: other, modulePath: cortex.sap.foundations.sap, dataSourceId: raw, dataTargetId: built}
                products:
                  - modulePath: acme.sap.products.shop
                    external: false
                    tableSettings: a.yaml
                    inlineTableSettings: {}",
            expect![[r#"
                config.yaml: bigQueryLocation: ''
                                               ^^ error: `bigQueryLocation` is empty
                config.yaml: namespaces:
                             ^^^^^^^^^^ error: `namespaces` has no value; it must be a list
                config.yaml: dataTargetId: built
                             ^^^^^^^^^^^^ error: `dataTargetId` is not allowed here: an external foundation builds nothing
                config.yaml: moduleSettings: {sapVersion: S4, mandt: 100}
                                                          ^^ error: `sapVersion` must be one of `ecc`, `s4`; did you mean `s4`? [unsafe: Change to `s4`]
                config.yaml: moduleSettings: {sapVersion: S4, mandt: 100}
                                                                     ^^^ error: `mandt` must be text, but YAML reads `100` as a number [safe: Quote `100`]
                config.yaml: - {moduleId: other, modulePath: cortex.sap.foundations.sap, dataSourceId: raw, dataTargetId: built}
                                ^^^^^^^^ error: an SAP foundation needs `moduleSettings`, with `sapVersion` and `mandt`
                config.yaml: - modulePath: acme.sap.products.shop
                               ^^^^^^^^^^ error: this item of `products` lacks `moduleId` and `dataTargetId`
                config.yaml: external: false
                             ^^^^^^^^ error: `external` is not allowed here: only a foundation can be external
                config.yaml: inlineTableSettings: {}
                             ^^^^^^^^^^^^^^^^^^^ error: `inlineTableSettings` and `tableSettings` exclude each other
                config.yaml: inlineTableSettings: {}
                             ^^^^^^^^^^^^^^^^^^^ error: `inlineTableSettings` needs release 7.1, and the framework in this workspace is 7.0
            "#]],
        );
    }

    #[test]
    fn reports_a_manifest_that_contradicts_itself() {
        check(
            &RULE,
            "
            //- manifest.yaml
            category: source_aligned_product
            type: store
            dependencies:
              sapModule:
                modulePath: cortex.sap.foundations.sap
                supportedVersions: [s4]
                tables: {common: [], ecc: [bseg]}
              other:
                modulePath: cortex.sap.foundations.sap
                tables: {common: [t001]}",
            expect![[r#"
                manifest.yaml: category: source_aligned_product
                               ^^^^^^^^ error: a product needs a `builder`, such as `sap_product`
                manifest.yaml: type: store
                                     ^^^^^ error: `type` must be the name of the module's folder, `shop` [unsafe: Change to `shop`]
                manifest.yaml: tables: {common: [], ecc: [bseg]}
                                        ^^^^^^ error: a list of tables may not be empty
                manifest.yaml: tables: {common: [], ecc: [bseg]}
                                                    ^^^ error: `ecc` is not among the `supportedVersions`
                manifest.yaml: tables: {common: [t001]}
                               ^^^^^^ error: `tables` can be split by version only beside `supportedVersions`
            "#]],
        );
    }

    #[test]
    fn quotes_the_text_as_it_was_typed() {
        check_fix(
            &RULE,
            "SELECT 1 AS one\n//- annotations/example.yaml\ndescription: 010\nfields: [{name: one, description: One}]",
            expect![[r#"
                annotations/example.yaml
                -description: 010
                +description: "010"
            "#]],
        );
    }

    #[test]
    fn a_misspelt_required_key_is_not_also_missing() {
        check_silent(&RULE, "//- annotations/example.yaml\nfields:\n  - nmae: one");
    }

    #[test]
    fn reports_our_own_settings() {
        check(
            &RULE,
            "//- /cortex-lsp.yaml\nrules: {yaml-sintax: hint}",
            expect![[r#"
            cortex-lsp.yaml: rules: {yaml-sintax: hint}
                                     ^^^^^^^^^^^ error: there is no rule `yaml-sintax`; did you mean `yaml-syntax`?
        "#]],
        );
    }
}
