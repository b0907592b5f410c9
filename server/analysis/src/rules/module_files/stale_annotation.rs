use std::sync::Arc;

use cortex_model::files::File;
use cortex_model::project::Project;
use cortex_model::project::annotation::{AnnotatedField, Annotation};
use cortex_model::project::layout::DEFINITIONS;
use cortex_model::text::{Name, nearest};
use cortex_model::workspace::{Annotated, Snapshot, TableView};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::common::{self, has_known_columns, one_or_count};
use super::renames::{self, accounts_for};
use crate::edits::annotation::remove_fields;
use crate::rules::{Check, Findings, Report, Rule, Severity, did_you_mean};

pub(super) static RULE: Rule = Rule {
    name: "stale-annotation",
    severity: Severity::Warning,
    summary: "An annotated field that no variant outputs, or one that is listed twice.",
    explanation: "
        It is usually left over from a rename or a removal. The fix renames the field if it is plain which column it
        has become, and otherwise removes it. Nothing is reported where a `*` or a failed `${…}` hides the columns.",
    wrong: "
        SELECT 1 AS row_count
        //- annotations/example.yaml
        fields:
          - name: rows_count
            description: Row Count",
    right: "
        SELECT 1 AS row_count
        //- annotations/example.yaml
        fields:
          - name: row_count
            description: Row Count",
    checks: &[Check::File(check)],
};

fn check(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let Some(annotation) = common::as_annotation(snapshot, file).filter(|annotation| annotation.is_complete()) else {
        return;
    };
    let (first, repeated) = without_repeats(annotation);
    let annotated = Annotated::by(snapshot, file);
    let tables: Option<Vec<_>> =
        annotated.tables().map(|table| table.filter(|table| has_known_columns(*table))).collect();
    let tables = tables.unwrap_or_default();
    let is_stale =
        |field: &AnnotatedField| !tables.is_empty() && !tables.iter().any(|table| accounts_for(*table, &field.key()));
    let mut stale = first.into_iter().filter(is_stale).collect_vec();
    if !stale.is_empty() && serves_unbuilt_definition(snapshot.project(), file) {
        stale.clear();
    }
    if !stale.is_empty() {
        let definitions = tables.iter().map(|table| table.path()).unique();
        let restored = definitions.flat_map(|path| findings.checker.restored_names(snapshot, path)).collect_vec();
        stale.retain(|field| !restored.contains(&field.key()));
    }
    if stale.is_empty() && repeated.is_empty() {
        return;
    }

    let renames = renames_of(annotation, &stale, &tables);
    let new_names: FxHashMap<_, _> = renames.iter().map(|(field, name)| (field.name(), *name)).collect();
    let removed = stale.iter().filter(|field| !new_names.contains_key(field.name())).chain(&repeated).copied();
    let (offer_rename, offer_removal) =
        (renames::fix(annotation, &renames), removal(annotation, &removed.collect_vec()));
    for field in &stale {
        let (name, new_name) = (field.name(), new_names.get(field.name()));
        let message = format!("`{name}` is not an output column of `{}`{}", file.path.stem(), did_you_mean(new_name));
        let report = findings.report(field.name_node.range(), message);
        if new_name.is_some() { offer_rename(report) } else { offer_removal(report) }
    }
    for field in &repeated {
        offer_removal(findings.report(field.name_node.range(), format!("`{}` is listed more than once", field.name())));
    }
}

/// One field for each name, and the rest. Removing the rest must not cost a name its only description.
fn without_repeats(annotation: Annotation<'_>) -> (Vec<AnnotatedField<'_>>, Vec<AnnotatedField<'_>>) {
    let fields = annotation.fields().collect_vec();
    let (mut kept, mut repeated) = (IndexMap::with_capacity_and_hasher(fields.len(), FxBuildHasher), Vec::new());
    for field in fields {
        let earlier = kept.entry(field.key()).or_insert(field);
        if earlier.node != field.node {
            let is_better = earlier.description().is_none() && field.description().is_some();
            repeated.push(if is_better { std::mem::replace(earlier, field) } else { field });
        }
    }
    (kept.into_values().collect(), repeated)
}

/// The column that each stale field has become, where that is plain.
fn renames_of<'a>(
    annotation: Annotation<'a>,
    stale: &[AnnotatedField<'a>],
    tables: &[TableView<'a>],
) -> Vec<(AnnotatedField<'a>, &'a Name)> {
    let names: FxHashSet<_> = stale.iter().map(|field| field.name()).collect();
    let found = tables.iter().flat_map(|table| renames::find(annotation, *table));
    let found = found.filter(|(field, _)| names.contains(field.name()));
    let found = found.unique_by(|(field, _)| field.name()).unique_by(|(_, name)| *name).collect_vec();
    let ([field], []) = (stale, &found[..]) else { return found };

    // A single stale field may also have moved, or have changed beyond recognition.
    let columns = tables.iter().flat_map(|table| table.table.summary.columns()).map(|column| &column.name);
    let name = match columns.filter(|name| annotation.field(name).is_none()).unique().collect_vec()[..] {
        [only] => Some(only),
        ref several => nearest(field.name(), several.iter().copied()),
    };
    name.map(|name| (*field, name)).into_iter().collect()
}

/// Whether the file may also be for a version that is not built here, whose columns are therefore unknown.
fn serves_unbuilt_definition(project: &Project, file: &File) -> bool {
    let Some(module) = project.module_at(&file.path) else { return false };
    project.hides(&module.folder.join(DEFINITIONS))
        || module.definitions.iter().any(|(path, _)| path.stem() == file.path.stem() && project.builds(path).is_empty())
}

fn removal(annotation: Annotation, fields: &[AnnotatedField]) -> impl Fn(&mut Report) + use<> {
    let title = format!("Remove {}", one_or_count(&fields.iter().map(|field| field.name()).collect_vec(), "fields"));
    let ranges: Arc<FxHashSet<_>> = Arc::new(fields.iter().map(|field| field.node.range()).collect());
    let path = annotation.file.path.clone();
    move |report| {
        let (path, ranges) = (path.clone(), ranges.clone());
        report.unsafe_fix(&title, move |snapshot| {
            remove_fields(snapshot.files().get(&path)?, |field| ranges.contains(&field.node.range()))
        });
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check_fix, check_silent};

    #[test]
    fn renames_the_field_if_one_column_is_unannotated() {
        check_fix(
            &RULE,
            "SELECT 1 AS total\n//- annotations/example.yaml\ndescription: A\nfields:\n  - {name: 'sum', description: Sum}",
            expect![[r#"
                annotations/example.yaml
                -  - {name: 'sum', description: Sum}
                +  - {name: 'total', description: Sum}
            "#]],
        );
    }

    #[test]
    fn removes_surplus_and_repeated_fields() {
        check_fix(
            &RULE,
            "
            SELECT 1 AS one
            //- annotations/example.yaml
            description: One
            fields:
              - name: gone
                description: Gone
              - name: one
                description: One
              - name: one
                description: Again",
            expect![[r#"
                annotations/example.yaml
                -  - name: gone
                -    description: Gone
                -  - name: one
                -    description: Again
            "#]],
        );
    }

    #[test]
    fn a_shared_annotation_may_list_the_columns_of_either_version() {
        check_silent(
            &RULE,
            "
            //- definitions/ecc/items.js
            publish('items', {type: 'view'}).query('SELECT 1 AS old');
            //- definitions/s4/items.js
            publish('items', {type: 'view'}).query('SELECT 1 AS newer');
            //- annotations/items.yaml
            fields: [{name: old}, {name: newer}]",
        );
    }

    #[test]
    fn hidden_columns_and_missing_audit_columns_are_not_stale() {
        check_silent(&RULE, "SELECT * FROM other.things\n//- annotations/example.yaml\nfields: [{name: any}]");
        check_silent(
            &RULE,
            "SELECT 1 AS one\n//- annotations/example.yaml\nfields: [{name: one}, {name: bq_loaded_at}]",
        );
    }

    #[test]
    fn reworded_columns_keep_their_descriptions_whichever_finding_is_fixed() {
        let fixture = "
            SELECT 1 AS id, 2 AS order_date_audat, 3 AS year_of_order_date_audat
            //- annotations/example.yaml
            description: Orders
            fields:
              - {name: id, description: Id}
              - {name: date_audat, description: When it was signed}
              - {name: year_of_date_audat, description: Its year}";
        for rule in [&RULE, &super::super::unannotated_column::RULE] {
            check_fix(
                rule,
                fixture,
                expect![[r#"
                annotations/example.yaml
                -  - {name: date_audat, description: When it was signed}
                -  - {name: year_of_date_audat, description: Its year}
                +  - {name: order_date_audat, description: When it was signed}
                +  - {name: year_of_order_date_audat, description: Its year}
            "#]],
            );
        }
    }

    #[test]
    fn of_two_fields_the_described_one_stays() {
        check_fix(
            &RULE,
            "SELECT 1 AS one\n//- annotations/example.yaml\ndescription: A\nfields:\n- {name: one}\n- {name: one, description: Kept}",
            expect![[r#"
                annotations/example.yaml
                -- {name: one}
            "#]],
        );
    }
}
