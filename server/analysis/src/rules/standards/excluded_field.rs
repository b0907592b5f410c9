use cortex_model::files::File;
use cortex_model::project::annotation::{AnnotatedField, Annotation};
use cortex_model::sap::is_data_aging;
use cortex_model::text::TextRange;
use cortex_model::workspace::{Annotated, QueryView, Snapshot};
use cortex_sql::resolve::Origin;
use cortex_sql::syntax::{Body, ExprKind};
use itertools::Itertools;

use crate::edits::sap::remove_column;
use crate::edits::{Change, annotation};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "excluded-field",
    severity: Severity::Error,
    summary: "`_dataaging` or `dataaging` in a product's SQL or annotation.",
    explanation: "
        S/4 keeps the field for its own partitions, ECC lacks it, and Cortex excludes it. It may stand in comments and in
        `EXCEPT (…)`. A `*` that takes it in is only noted. The fix removes the column from the SQL and the annotation.",
    wrong: "
        SELECT bkpf.belnr AS document_number_belnr, bkpf._dataaging AS aging_date_dataaging
        FROM ${source('bkpf')} AS bkpf",
    right: "
        SELECT bkpf.belnr AS document_number_belnr
        FROM ${source('bkpf')} AS bkpf",
    checks: &[Check::Standard(check), Check::File(check_annotation)],
};

const MESSAGE: &str = "`_dataaging` is internal to S/4, and must stay out of products";

fn check(findings: &mut Findings, view: QueryView) {
    let Some(first) = mentions(view).min_by_key(|range| range.start()) else { return note_star(findings, view) };
    let report = findings.report(view.source(first), MESSAGE);
    if remove(view).is_some() {
        report.unsafe_fix(format!("Remove `_dataaging`{}", view.also_in_annotation()), view.defer(remove));
    }
}

fn mentions(view: QueryView) -> impl Iterator<Item = TextRange> {
    let read = view.tree.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Path(parts) => parts.last().filter(|name| is_data_aging(&name.name)),
        _ => None,
    });
    let output = view.query.named_columns().filter(|(_, name)| is_data_aging(name));
    read.chain(output.filter_map(move |(column, _)| view.query.name_of(column))).map(|name| name.range)
}

fn note_star(findings: &mut Findings, view: QueryView) {
    for (column, _) in view.query.named_columns().filter(|(_, name)| is_data_aging(name)) {
        let message = "`*` takes in `_dataaging`, which must stay out of products; list the fields";
        findings.report(view.column_source(column), message).severity(Severity::Info);
    }
}

/// Removes each item that only passes the field on. There is no fix where it is also computed with or filtered on.
fn remove(view: QueryView) -> Option<Change> {
    let query = view.query;
    let is_it = |column| is_data_aging(&query[query.original(column)].name);
    let columns = query.selects().flat_map(|(select, _)| &query.select_output(select).columns).copied();
    let items =
        columns.filter(|column| matches!(query[*column].origin, Origin::Item { .. }) && is_it(*column)).collect_vec();
    let is_item = |expr| items.iter().any(|item| query.expr_of(*item).is_some_and(|(_, own)| own == expr));
    let mut reads = view.tree.all_exprs().filter(|(expr, _)| query.binding(*expr).column().is_some_and(is_it));
    let has_branches = view.tree.queries.iter().any(|it| matches!(it.body, Body::SetOperation(_)));
    if items.is_empty() || has_branches || !reads.all(|(expr, _)| is_item(expr)) {
        return None;
    }
    let edits: Vec<_> = items.iter().map(|item| remove_column(view, *item)).collect::<Option<_>>()?;
    let mut change = Change::of(view.path(), edits.concat());
    let names = query.named_columns().filter(|(column, _)| is_it(*column)).map(|(_, name)| name).collect_vec();
    for annotated in view.definition.views(view.snapshot).filter_map(|variant| variant.annotation()) {
        let is_removed = |field: AnnotatedField| names.iter().any(|name| name.eq_ignore_ascii_case(field.name()));
        change.merge(annotation::remove_fields(annotated.file, is_removed).unwrap_or_default());
    }
    Some(change)
}

fn check_annotation(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    if snapshot.project().annotated_by(&file.path).is_empty() {
        return;
    }
    for field in Annotation::new(file).fields().filter(|field| is_data_aging(field.name())) {
        let annotated = Annotated::by(snapshot, file);
        let tables = annotated.tables().flatten().filter(|table| table.follows_standards()).collect_vec();
        let is_output = tables.iter().any(|table| table.table.summary.column(&field.name().into()).is_some());
        // Where the SQL outputs it, the finding there covers both files.
        if !tables.is_empty() && !is_output {
            let path = file.path.clone();
            findings.report(field.name_node.range(), MESSAGE).unsafe_fix("Remove `_dataaging`", move |snapshot| {
                annotation::remove_fields(snapshot.files().get(&path)?, |field| is_data_aging(field.name()))
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_no_fix, check_silent};

    #[test]
    fn removes_it_from_every_select_and_the_annotation() {
        let query = "
            WITH headers AS (
              SELECT belnr, _DATAAGING, gjahr FROM ${source('bkpf')}
            )
            SELECT
              belnr AS document_number_belnr,
              _dataaging,
              gjahr AS fiscal_year_gjahr
            FROM headers
            ORDER BY 3";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: SELECT belnr, _DATAAGING, gjahr FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
                                      ^^^^^^^^^^ error: `_dataaging` is internal to S/4, and must stay out of products [unsafe: Remove `_dataaging` here and in example.yaml]
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            annotations/example.yaml
            -  - name: _dataaging
            -    description: Dataaging
            definitions/example.js
            -  SELECT belnr, _DATAAGING, gjahr FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
            +  SELECT belnr, gjahr FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
            -  _dataaging,
            -ORDER BY 3
            +ORDER BY 2
        "#]],
        );
    }

    #[test]
    fn reports_an_annotation_alone() {
        let query = "
            SELECT belnr AS document_number_belnr FROM ${source('bkpf')}
            //- annotations/example.yaml
            description: Headers
            fields:
              - name: document_number_belnr
                description: Document Number
              - name: dataaging
                description: Data Aging";
        check(
            &RULE,
            query,
            expect![[r#"
            example.yaml: - name: dataaging
                                  ^^^^^^^^^ error: `_dataaging` is internal to S/4, and must stay out of products [unsafe: Remove `_dataaging`]
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            annotations/example.yaml
            -  - name: dataaging
            -    description: Data Aging
        "#]],
        );
    }

    #[test]
    fn a_filter_on_it_has_no_fix() {
        check_no_fix(&RULE, "SELECT belnr AS document_number_belnr FROM ${source('bkpf')} WHERE dataaging IS NULL");
    }

    #[test]
    fn a_star_is_noted() {
        check(
            &RULE,
            "
            SELECT * FROM ${source('bkpf')}
            //- bkpf.fields
            mandt belnr _dataaging",
            expect![[r#"
                example.js: SELECT * FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
                                   ^ info: `*` takes in `_dataaging`, which must stay out of products; list the fields
            "#]],
        );
    }

    #[test]
    fn except_lists_and_comments_may_name_it() {
        check_silent(
            &RULE,
            "
            SELECT * EXCEPT (_dataaging) -- no _dataaging
            FROM ${source('bkpf')}
            //- bkpf.fields
            mandt belnr _dataaging",
        );
    }
}
