use cortex_model::files::File;
use cortex_model::project::annotation::AnnotatedField;
use cortex_model::render::ActionKind;
use cortex_model::workspace::{Annotated, Snapshot, TableView};
use itertools::Itertools;

use super::common;
use crate::edits::annotation::set_key_mark;
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "key-mark-mismatch",
    severity: Severity::Warning,
    summary: "`, PK` marks in an annotation that differ from the incremental table's unique key.",
    explanation: "
        Readers, and Cortex's diagram generator, take the marked columns for the key. Views and plain tables are exempt,
        and so is a column on which the variants that share the annotation disagree. A repeated mark is only info.",
    wrong: "
        //- example.sql incremental id
        SELECT 1 AS id
        //- annotations/example.yaml
        fields:
          - name: id
            description: Identifier",
    right: "
        //- example.sql incremental id
        SELECT 1 AS id
        //- annotations/example.yaml
        fields:
          - name: id
            description: Identifier, PK",
    checks: &[Check::File(check)],
};

fn check(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let Some(annotation) = common::as_annotation(snapshot, file) else { return };
    let annotated = Annotated::by(snapshot, file);
    let Some(tables) = annotated.tables().map(|table| table.filter(has_usable_key)).collect::<Option<Vec<_>>>() else {
        return;
    };
    for field in annotation.fields().filter(|field| field.description().is_some()) {
        let is_marked = field.is_marked_as_key();
        let is_in_any_key = tables.iter().any(|table| is_in_key(table, field.name()));
        let Some(is_key) = (is_marked || is_in_any_key).then(|| is_key(&tables, field)).flatten() else { continue };
        // Google's own annotations repeat a mark here and there.
        let is_repeated = is_key && field.repeats_key_mark() && !snapshot.project().is_in_google_namespace(&file.path);
        if is_key == is_marked && !is_repeated {
            continue;
        }
        let name = field.name();
        let (message, title) = match is_marked {
            true if is_repeated => (format!("`{name}` is marked `, PK` twice"), format!("Mark `{name}` only once")),
            true => (
                format!("`{name}` is marked `, PK`, but is not in the unique key"),
                format!("Remove the key mark of `{name}`"),
            ),
            false => {
                (format!("`{name}` is in the unique key, but is not marked `, PK`"), format!("Mark `{name}` as a key"))
            }
        };
        let range = field.node.get("description").unwrap_or(field.name_node).range();
        let report = findings.report(range, message).severity(if is_repeated { Severity::Info } else { RULE.severity });
        if let Some(change) = set_key_mark(file, field, is_key) {
            report.safe_change(title, change);
        }
    }
}

/// A key that is absent or names no column has its own finding, and the marks may be what is right.
fn has_usable_key(table: &TableView) -> bool {
    let keys = &table.action.unique_keys;
    table.is_stored()
        && table.action.kind == ActionKind::Incremental
        && !keys.is_empty()
        && keys.iter().all(|key| table.table.summary.column(&key.name).is_some())
}

/// `None` unless the tables that output the field agree.
fn is_key(tables: &[TableView], field: AnnotatedField) -> Option<bool> {
    let name = field.name().into();
    let having = tables.iter().filter(|table| table.table.summary.column(&name).is_some());
    having.map(|table| is_in_key(table, &name)).all_equal_value().ok()
}

fn is_in_key(table: &TableView, column: &str) -> bool {
    table.action.unique_keys.iter().any(|key| key.name.eq_ignore_ascii_case(column))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent};

    fn annotated(kind: &str, id: &str, other: &str) -> String {
        format!(
            "//- example.sql {kind}\nSELECT 1 AS id, 2 AS other\n//- annotations/example.yaml\ndescription: A\nfields:\n\
             - name: id\n  description: {id}\n- name: other\n  description: {other}"
        )
    }

    #[test]
    fn adds_and_removes_only_the_mark() {
        check_fix(
            &RULE,
            &annotated("incremental id", "A long\n    label", "Other"),
            expect![[r#"
            annotations/example.yaml
            -    label
            +    label, PK
        "#]],
        );
        check_fix(
            &RULE,
            &annotated("incremental id", "Id, PK", "'Other''s, PK.'"),
            expect![[r#"
            annotations/example.yaml
            -  description: 'Other''s, PK.'
            +  description: 'Other''s'
        "#]],
        );
        check_fix(
            &RULE,
            &annotated("incremental id", "Id, PK", "No, PK"),
            expect![[r#"
            annotations/example.yaml
            -  description: No, PK
            +  description: "No"
        "#]],
        );
    }

    #[test]
    fn tolerates_what_shipped_annotations_do() {
        check_silent(&RULE, &annotated("incremental id, other", "Id, PK.", "Other,PK"));
        check_silent(&RULE, &annotated("view id", "Id", "Other, PK"));
    }

    #[test]
    fn a_misspelt_key_does_not_blame_the_mark() {
        check_silent(&RULE, &annotated("incremental idd", "Id, PK", "Other"));
    }

    #[test]
    fn a_repeated_mark_is_made_one() {
        let fixture = annotated("incremental id", "Text, PK, PK", "Other");
        check(
            &RULE,
            &fixture,
            expect![[r#"
            example.yaml: description: Text, PK, PK
                                       ^^^^^^^^^^^^ info: `id` is marked `, PK` twice [safe: Mark `id` only once]
        "#]],
        );
        check_fix(
            &RULE,
            &fixture,
            expect![[r#"
            annotations/example.yaml
            -  description: Text, PK, PK
            +  description: Text, PK
        "#]],
        );
    }

    #[test]
    fn a_description_that_an_alias_shares_is_marked_only_on_the_key() {
        check_fix(
            &RULE,
            &annotated("incremental id", "&c Company", "*c"),
            expect![[r#"
            annotations/example.yaml
            -  description: &c Company
            +  description: &c Company, PK
            -  description: *c
            +  description: Company
        "#]],
        );
        check_fix(
            &RULE,
            &annotated("incremental other", "&c Company", "*c"),
            expect![[r#"
            annotations/example.yaml
            -  description: *c
            +  description: Company, PK
        "#]],
        );
    }
}
