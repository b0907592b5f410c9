use cortex_model::render::RenderProblemKind;
use cortex_model::text::{TextRange, words};
use cortex_model::workspace::{QueryView, TableView, VariantView};
use cortex_sql::syntax::{ExprId, ExprKind, ItemKind, Literal, TokenKind};

use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "undefined-in-sql",
    severity: Severity::Error,
    summary: "`undefined`, `null`, `NaN`, `[object Object]` or a function's code written into the SQL.",
    explanation: "
        JavaScript prints a missing value as a word. BigQuery then fails on an unknown column or, inside quotes, quietly
        compares with `'undefined'`. The client and the module settings, for one, are not in `moduleConfig`. A `null`
        that is meant as SQL's is exempt: a whole output column, cast or not, and one that is typed, as in `${limit ?? null}`.

        Google's modules may read what only their own release supplies, so there a value inside quotes is only a warning.",
    wrong: "
        SELECT t001.bukrs AS company_code_bukrs
        FROM ${source('t001')} AS t001
        WHERE t001.mandt = '${tableConfig.client}'",
    right: "
        SELECT t001.bukrs AS company_code_bukrs
        FROM ${source('t001')} AS t001
        WHERE t001.mandt = '${tableConfig.client ?? '100'}'",
    checks: &[Check::Variant(check)],
};

fn check(findings: &mut Findings, view: VariantView) {
    for problem in view.rendering.problems.iter().filter(|problem| problem.kind == RenderProblemKind::UndefinedInSql) {
        if view.tables().flat_map(TableView::queries).any(|query| is_meant_as_null(query, problem.range)) {
            continue;
        }
        let report = findings.report(problem.range, &problem.message);
        if view.snapshot.project().is_in_google_namespace(view.path()) && is_quoted(view, problem.range) {
            report.severity(Severity::Warning);
        }
    }
}

fn is_meant_as_null(view: QueryView, interpolation: TextRange) -> bool {
    let is_its_null = |expr: ExprId| {
        matches!(view.tree[expr].kind, ExprKind::Literal(Literal::Null))
            && view.source(view.tree[expr].range) == interpolation
    };
    if words(&view.file.text()[interpolation]).any(|(_, word)| word == "null") {
        return view.tree.all_exprs().any(|(expr, _)| is_its_null(expr));
    }
    view.tree.selects.iter().flat_map(|select| &select.items).any(|item| match item.kind {
        ItemKind::Expr { expr, .. } => match view.tree[expr].kind {
            ExprKind::Cast { .. } => view.tree[expr].operands.first().is_some_and(|operand| is_its_null(*operand)),
            _ => is_its_null(expr),
        },
        _ => false,
    })
}

fn is_quoted(view: VariantView, interpolation: TextRange) -> bool {
    view.tables().flat_map(TableView::queries).any(|query| {
        let mut strings = query.tree.tokens.iter().filter(|token| token.kind == TokenKind::String);
        strings.any(|string| query.source(string.range).contains_range(interpolation))
    })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_silent};

    #[test]
    fn reports_each_kind_of_nothing() {
        check(
            &RULE,
            "
            SELECT '${moduleConfig.mandt}' AS a, '${moduleConfig.sources}' AS b,
              ${currency.amountWithDecimalShift('1')} AS c
            FROM (${date.getDateDimension})",
            expect![[r#"
                example.js: SELECT '${moduleConfig.mandt}' AS a, '${moduleConfig.sources}' AS b,
                                    ^^^^^^^^^^^^^^^^^^^^^ error: this writes `undefined` into the SQL
                example.js: SELECT '${moduleConfig.mandt}' AS a, '${moduleConfig.sources}' AS b,
                                                                  ^^^^^^^^^^^^^^^^^^^^^^^ error: this writes `[object Object]` into the SQL
                example.js: ${currency.amountWithDecimalShift('1')} AS c
                              ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ error: `amountWithDecimalShift` lacks an argument, so it writes `undefined` into the SQL
                example.js: FROM (${date.getDateDimension})
                                  ^^^^^^^^^^^^^^^^^^^^^^^^ error: this writes the code of a function, which is not called, into the SQL
            "#]],
        );
    }

    #[test]
    fn a_null_may_be_meant_as_sqls() {
        let null = "${'a'.match(/b/)}";
        check_silent(&RULE, &format!("SELECT {null} AS a, CAST({null} AS DATE) AS b"));
        check_silent(&RULE, "SELECT IFNULL(${tableConfig.limit ?? null}, 1) AS a");
        for item in ["'${tableConfig.limit ?? null}'".to_owned(), format!("ROUND(1.5, {null})")] {
            assert_eq!(Fixture::new(&format!("SELECT {item} AS a")).findings(&RULE).len(), 1, "{item}");
        }
    }

    #[test]
    fn a_value_that_never_reaches_the_sql_is_harmless() {
        check_silent(&RULE, "SELECT 'undefined' AS a ${ctx.when(tableConfig.limit, `LIMIT ${tableConfig.limit}`)}");
    }

    #[test]
    fn a_quoted_value_in_a_shipped_module_is_lowered() {
        check(
            &RULE,
            "
            //- /src/data_modules/cortex/sap/products/codes/manifest.yaml
            category: source_aligned_product
            //- /src/data_modules/cortex/sap/products/codes/codes.sql
            SELECT '${moduleConfig.mandt}' AS a,
              ${moduleConfig.mandt} AS b",
            expect![[r#"
                codes.js: SELECT '${moduleConfig.mandt}' AS a,
                                  ^^^^^^^^^^^^^^^^^^^^^ hint: this writes `undefined` into the SQL
                codes.js: ${moduleConfig.mandt} AS b
                          ^^^^^^^^^^^^^^^^^^^^^ error: this writes `undefined` into the SQL
            "#]],
        );
    }
}
