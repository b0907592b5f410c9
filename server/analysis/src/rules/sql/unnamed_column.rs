use cortex_model::conventions::LOAD_STAMP;
use cortex_model::render::Side;
use cortex_model::sap;
use cortex_model::workspace::QueryView;
use cortex_sql::keywords;
use cortex_sql::resolve::{ColumnId, Origin};
use cortex_sql::syntax::{ExprId, ExprKind, HOLE_PREFIX, RowForm};

use crate::edits::{Change, columns, sql};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "unnamed-column",
    severity: Severity::Error,
    summary: "An output expression without a name, or with one that BigQuery refuses.",
    explanation: "
        BigQuery cannot make a table or view with such a column. Only the first branch of a `UNION` names the columns.
        The fix makes a name from the field that the expression reads, and annotates it.

        A name may not start with `_PARTITION`, `_TABLE_`, `_FILE_`, `_ROW_TIMESTAMP`, `__ROOT__` or `_COLIDENTIFIER`, in any
        case, nor hold punctuation such as brackets and dots, or more than 300 characters. A table has at most 10,000 columns.",
    wrong: "
        SELECT vbap.vbeln AS sales_document_vbeln, MAX(vbap.posnr)
        FROM ${source('vbap')} AS vbap
        GROUP BY vbap.vbeln",
    right: "
        SELECT vbap.vbeln AS sales_document_vbeln, MAX(vbap.posnr) AS last_item_posnr
        FROM ${source('vbap')} AS vbap
        GROUP BY vbap.vbeln",
    checks: &[Check::Query(check), Check::Query(super::refused_name::check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    let Some(output) = super::stored_output(view) else { return };
    for expr in output.columns.iter().filter_map(|column| unnamed_expr(view, *column)) {
        let range = view.tree[expr].range;
        let report = findings.report(view.source(range), "this column needs a name");
        let name = sql::free_name(&name_for(view, expr), |name| output.has(name) || keywords::is_reserved(name));
        if let Some(edit) = sql::insert(view, range.end(), Side::Left, &format!(" AS {name}")) {
            let change = Change::of(view.path(), [edit]);
            let fix = view.defer(move |view| columns::with_annotations(view.snapshot, view.path(), &change));
            report.unsafe_fix(format!("Name it `{name}`{}", view.also_in_annotation()), fix);
        }
    }
}

fn unnamed_expr(view: QueryView, mut column: ColumnId) -> Option<ExprId> {
    loop {
        column = match view.query[column].origin {
            Origin::Item { select, item, expr } => {
                let item = &view.tree[select].items[item];
                // A hole may end in an alias.
                let is_known = || !view.sql()[item.range].contains(HOLE_PREFIX) && view.tree.errors.is_empty();
                return (view.query[column].name.is_empty() && view.tree[select].row == RowForm::Columns && is_known())
                    .then_some(expr);
            }
            Origin::Star { column, .. } | Origin::Unpacked { column, .. } => column,
            Origin::Branches { ref columns, .. } => *columns.first()?,
            Origin::Stored(_) | Origin::Field { .. } | Origin::Unpivoted { .. } => return None,
        }
    }
}

/// `max_item_posnr` for `MAX(vbap.posnr)`.
fn name_for(view: QueryView, expr: ExprId) -> String {
    let function = match &view.tree[expr].kind {
        ExprKind::Call(call) => Some(sap::flatten(&call.name.name)),
        _ => None,
    };
    let columns = || view.tree.descendants(expr).filter_map(|part| view.query.plain_column(part));
    let from_field = |column| Some(view.query.sap_field(column)?.known()?.alias());
    let subject =
        columns().find_map(from_field).or_else(|| Some(sap::flatten(&view.query[columns().next()?].name).into()));
    match (function, subject) {
        (Some(function), Some(subject)) if view.tree.is_aggregate(expr) => format!("{function}_{subject}"),
        (_, Some(subject)) => subject,
        (Some(function), None) if function == "current_timestamp" => LOAD_STAMP.to_owned(),
        (Some(function), None) if function == "count" => "row_count".to_owned(),
        (_, None) => "value".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn names_and_annotates_an_aggregate() {
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            annotations/example.yaml
            +  - name: max_item_posnr
            +    description: Max Item
            definitions/example.js
            -SELECT vbap.vbeln AS sales_document_vbeln, MAX(vbap.posnr)
            +SELECT vbap.vbeln AS sales_document_vbeln, MAX(vbap.posnr) AS max_item_posnr
        "#]],
        );
    }

    #[test]
    fn names_a_shift_after_its_amount() {
        check_fix(
            &RULE,
            "
            WITH currency_decimal AS (${currency.currencyDecimalShift(source('tcurx'))})
            SELECT vbak.waerk AS currency_waerk, ${currency.amountWithDecimalShift('vbak.netwr', 'currency_decimal')}
            FROM ${source('vbak')} AS vbak
            LEFT JOIN currency_decimal ON vbak.waerk = currency_decimal.currkey",
            expect![[r#"
                annotations/example.yaml
                +  - name: net_value_netwr
                +    description: Net Value
                definitions/example.js
                -SELECT vbak.waerk AS currency_waerk, ${currency.amountWithDecimalShift('vbak.netwr', 'currency_decimal')}
                +SELECT vbak.waerk AS currency_waerk, ${currency.amountWithDecimalShift('vbak.netwr', 'currency_decimal')} AS net_value_netwr
            "#]],
        );
    }

    #[test]
    fn follows_a_star_to_the_expression() {
        check(
            &RULE,
            "WITH c AS (SELECT COUNT(*), 1 + 1 FROM ${source('t001')}) SELECT * FROM c",
            expect![[r#"
            example.js: WITH c AS (SELECT COUNT(*), 1 + 1 FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')}) SELECT * FROM c
                                          ^^^^^^^^ error: this column needs a name [unsafe: Name it `row_count` here and in example.yaml]
            example.js: WITH c AS (SELECT COUNT(*), 1 + 1 FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')}) SELECT * FROM c
                                                    ^^^^^ error: this column needs a name [unsafe: Name it `value` here and in example.yaml]
        "#]],
        );
    }

    #[test]
    fn later_branches_subqueries_and_fields_need_no_alias() {
        check_silent(
            &RULE,
            "
            SELECT (n), STRUCT(1 AS a).a, (SELECT MAX(1)) AS m FROM (SELECT 1 AS n, 2)
            UNION ALL
            SELECT 1, 2, 3",
        );
    }
}
