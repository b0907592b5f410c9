use cortex_model::render::HelperArgument;
use cortex_model::workspace::QueryView;
use cortex_sql::syntax::{self, Clause, ExprKind, Operator, Tree};

use crate::edits::{Change, script};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "unbracketed-or",
    severity: Severity::Warning,
    summary: "An `OR` outside brackets in one of several conditions of `buildDynamicWhere`.",
    explanation: "
        The helper joins its conditions with `AND`, which binds more tightly. The others, the incremental filter among
        them, then apply to only one side of the `OR`.",
    wrong: r#"
        SELECT vbak.vbeln AS sales_document_vbeln FROM ${source('vbak')} AS vbak
        ${sql_helper.buildDynamicWhere(["vbak.vbtyp = 'C' OR vbak.vbtyp = 'H'", "vbak.vkorg = '1000'"])}"#,
    right: r#"
        SELECT vbak.vbeln AS sales_document_vbeln FROM ${source('vbak')} AS vbak
        ${sql_helper.buildDynamicWhere(["(vbak.vbtyp = 'C' OR vbak.vbtyp = 'H')", "vbak.vkorg = '1000'"])}"#,
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    for call in view.query.sql.helper_calls.iter().filter(|call| call.function == "buildDynamicWhere") {
        // A version of the helper that adds brackets leaves no `OR` at the top.
        let is_its = |filter: &Clause| call.sql.is_some_and(|sql| sql.contains(filter.range.start()));
        if !view.tree.selects.iter().filter_map(|select| select.filter).filter(is_its).any(|it| is_or(view.tree, it)) {
            continue;
        }
        let items = call.arguments.first().into_iter().flat_map(HelperArgument::items);
        let conditions: Vec<_> =
            items.filter_map(|item| Some((item.range, item.text().filter(|it| !it.trim().is_empty())?))).collect();
        if conditions.len() < 2 {
            continue;
        }
        for (range, text) in conditions {
            let alone = syntax::parse(&format!("SELECT 1 FROM t WHERE {text}"));
            if !alone.selects.last().and_then(|select| select.filter).is_some_and(|filter| is_or(&alone, filter)) {
                continue;
            }
            let report =
                findings.report(range, "the other conditions apply to only one side of this `OR`; put it in brackets");
            if let Some(edits) = script::bracket_literal(view.file, range) {
                report.unsafe_change("Add brackets", Change::of(view.path(), edits));
            }
        }
    }
}

fn is_or(tree: &Tree, clause: Clause) -> bool {
    matches!(tree[clause.condition].kind, ExprKind::Binary(Operator::Or))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn brackets_the_condition() {
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            -${sql_helper.buildDynamicWhere(["vbak.vbtyp = 'C' OR vbak.vbtyp = 'H'", "vbak.vkorg = '1000'"])}
            +${sql_helper.buildDynamicWhere(["(vbak.vbtyp = 'C' OR vbak.vbtyp = 'H')", "vbak.vkorg = '1000'"])}
        "#]],
        );
    }

    #[test]
    fn the_incremental_filter_counts_as_another_condition() {
        check(
            &RULE,
            "
            //- a.sql incremental one
            SELECT 1 AS one, t001.recordstamp AS source_last_updated_at FROM ${source('t001')} AS t001
            ${sql_helper.buildDynamicWhere([`TRUE or FALSE`, incremental.getFilter(ctx, 't001')])}",
            expect![[r#"
                a.js: ${sql_helper.buildDynamicWhere([`TRUE or FALSE`, incremental.getFilter(ctx, 't001')])}
                                                      ^^^^^^^^^^^^^^^ warning: the other conditions apply to only one side of this `OR`; put it in brackets (incremental runs only) [unsafe: Add brackets]
            "#]],
        );
    }

    #[test]
    fn a_lone_or_inner_or_is_fine() {
        check_silent(&RULE, "SELECT 1 AS a FROM UNNEST([1]) ${sql_helper.buildDynamicWhere(['TRUE OR FALSE', ''])}");
        check_silent(
            &RULE,
            "SELECT 1 AS a FROM UNNEST([1]) ${sql_helper.buildDynamicWhere(['IF(TRUE OR FALSE, TRUE, FALSE)', 'TRUE'])}",
        );
    }
}
