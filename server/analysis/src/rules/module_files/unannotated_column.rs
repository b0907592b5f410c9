use std::sync::Arc;

use cortex_model::project::annotation::AnnotatedField;
use cortex_model::sap;
use cortex_model::text::{Name, fold_case};
use cortex_model::workspace::{TableView, VariantView};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::common::{has_known_columns, one_or_count};
use super::renames;
use crate::edits::columns;
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "unannotated-column",
    severity: Severity::Warning,
    summary: "An output column that its annotation does not list.",
    explanation: "
        The column gets no description in BigQuery. The fix adds every missing column in the order of the output,
        described from the dictionary or the upstream product, and marked if it is a key. Where the annotation still has
        a column under its old name, the fix renames that field instead, so that its description is kept.",
    wrong: "
        SELECT t001.bukrs AS company_code_bukrs
        FROM ${source('t001')} AS t001
        //- annotations/example.yaml
        description: Company codes
        fields: []",
    right: "
        SELECT t001.bukrs AS company_code_bukrs
        FROM ${source('t001')} AS t001
        //- annotations/example.yaml
        description: Company codes
        fields:
          - name: company_code_bukrs
            description: Company Code",
    checks: &[Check::Variant(check)],
};

fn check(findings: &mut Findings, variant: VariantView) {
    let annotation = variant.annotation().filter(|annotation| annotation.is_complete());
    let Some((annotation, table)) = annotation.zip(variant.main_table()) else { return };
    // Recovery from a syntax error can take a stray word for a column.
    let Some(view) = table.main_query(false).filter(|view| view.tree.errors.is_empty()) else { return };
    // Nearly always, the annotation lists the very columns of the query, in their order.
    if annotation.fields().map(AnnotatedField::name).eq(view.query.named_columns().map(|(_, name)| name.as_str())) {
        return;
    }
    let mut seen: FxHashSet<Name> = annotation.fields().map(|field| field.key()).collect();
    // A misspelt column without an alias has its own finding.
    let is_misspelt = |column| {
        view.query.name_of(column).is_some_and(|name| view.query.problems.iter().any(|it| it.range == name.range))
    };
    let is_missing = |(column, name): &(_, &Name)| {
        !sap::is_data_aging(name) && seen.insert(fold_case(name)) && !is_misspelt(*column)
    };
    let (missing, names): (Vec<_>, Vec<_>) = view.query.named_columns().filter(is_missing).unzip();
    if missing.is_empty() {
        return;
    }

    let file = annotation.file.path.relative_to(&variant.build.module.folder).unwrap_or_default();
    // In an annotation that several definitions share, a field that this one lacks may be another's.
    let is_own = variant.snapshot.project().annotated_by(&annotation.file.path).len() == 1;
    let has_spare_fields = seen.len() > table.table.summary.columns().count();
    let renames = if has_spare_fields && is_own && has_known_columns(table) {
        renames::find(annotation, table)
    } else {
        Vec::new()
    };
    let old_names: FxHashMap<_, _> = renames.iter().map(|(field, name)| (*name, field.name())).collect();
    let offer_rename = renames::fix(annotation, &renames);

    let added = names.iter().filter(|name| !old_names.contains_key(*name)).collect_vec();
    let title = format!("Annotate {} in {file}", one_or_count(&added, "columns"));
    let renamed: Arc<FxHashSet<Name>> = Arc::new(old_names.keys().copied().cloned().collect());
    for (column, name) in missing.into_iter().zip_eq(&names) {
        let (range, message) = (view.column_source(column), format!("`{name}` is missing from {file}"));
        if let Some(old) = old_names.get(name) {
            offer_rename(
                findings.report(range, format!("{message}, which has `{old}` in its place")).resting_on_name(),
            );
            continue;
        }
        let renamed = renamed.clone();
        let annotate = move |table: TableView| {
            columns::annotate(table, |name| !sap::is_data_aging(name) && !renamed.contains(name))
        };
        findings.report(range, message).resting_on_name().safe_fix(&title, table.defer(annotate));
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent};

    const PARTLY_ANNOTATED: &str = "
        //- companies.sql incremental client_mandt, company_code_bukrs
        SELECT
          t001.mandt AS client_mandt,
          t001.bukrs AS company_code_bukrs,
          t001.waers AS currency_waers,
          1 AS row_count
        FROM ${source('t001')} AS t001
        //- annotations/companies.yaml
        description: \"Companies\"
        fields:
        - name: \"company_code_bukrs\" # the key
          description: \"Company, PK\"";

    #[test]
    fn reports_each_missing_column() {
        check(
            &RULE,
            PARTLY_ANNOTATED,
            expect![[r#"
            companies.js: t001.mandt AS client_mandt,
                                        ^^^^^^^^^^^^ warning: `client_mandt` is missing from annotations/companies.yaml [safe: Annotate 3 columns in annotations/companies.yaml]
            companies.js: t001.waers AS currency_waers,
                                        ^^^^^^^^^^^^^^ warning: `currency_waers` is missing from annotations/companies.yaml [safe: Annotate 3 columns in annotations/companies.yaml]
            companies.js: 1 AS row_count
                               ^^^^^^^^^ warning: `row_count` is missing from annotations/companies.yaml [safe: Annotate 3 columns in annotations/companies.yaml]
        "#]],
        );
    }

    #[test]
    fn adds_them_all_in_order() {
        check_fix(
            &RULE,
            PARTLY_ANNOTATED,
            expect![[r#"
            annotations/companies.yaml
            +- name: "client_mandt"
            +  description: "Client, PK"
            +- name: "currency_waers"
            +  description: "Currency Key"
            +- name: "row_count"
            +  description: "Row Count"
        "#]],
        );
    }

    #[test]
    fn a_column_from_a_star_is_reported_on_the_star() {
        check(
            &RULE,
            "WITH a AS (SELECT 1 AS one) SELECT * FROM a\n//- annotations/example.yaml\nfields: []",
            expect![[r#"
                example.js: WITH a AS (SELECT 1 AS one) SELECT * FROM a
                                                               ^ warning: `one` is missing from annotations/example.yaml [safe: Annotate `one` in annotations/example.yaml]
            "#]],
        );
    }

    #[test]
    fn an_annotation_that_cannot_be_read_in_full_is_not_compared() {
        for annotation in
            ["fields:\n  - name: \"one", "fields:\n  - nmae: one", "feilds:\n  - name: one", "fields:\n  - name: ONE"]
        {
            check_silent(&RULE, &format!("SELECT 1 AS one\n//- annotations/example.yaml\n{annotation}"));
        }
    }
}
