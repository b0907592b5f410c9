use cortex_model::render::RenderProblemKind;
use cortex_model::text::{TextRange, words};
use cortex_model::workspace::{QueryView, TableView, VariantView};
use cortex_sql::resolve::Part;
use cortex_sql::syntax::{ExprId, ExprKind, Literal, TokenKind};

use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "undefined-in-sql",
    severity: Severity::Error,
    summary: "`undefined`, `null`, `NaN`, `[object Object]` or a function's code written into the SQL.",
    explanation: "
        JavaScript prints a missing value as a word. BigQuery then fails on an unknown column or, inside quotes, quietly
        compares with `'undefined'`. The client and the module settings, for one, are not in `moduleConfig`. A `null`
        that is meant as SQL's is exempt: a whole column or field, cast or not, and one that is typed, as in `${limit ?? null}`.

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
    let problems = view.rendering.problems.iter().filter(|problem| problem.kind == RenderProblemKind::UndefinedInSql);
    let queries = || view.tables().flat_map(TableView::queries);
    let nulls = view.rendering.nulls.iter().filter(|null| !queries().any(|query| is_meant_as_null(query, **null)));
    let nulls = nulls.map(|null| (*null, "this writes `null` into the SQL"));
    for (range, message) in problems.map(|problem| (problem.range, problem.message.as_str())).chain(nulls) {
        let report = findings.report(range, message);
        if view.snapshot.project().is_in_google_namespace(view.path()) && is_quoted(view, range) {
            report.severity(Severity::Warning);
        }
    }
}

fn is_meant_as_null(view: QueryView, interpolation: TextRange) -> bool {
    let tree = view.tree;
    let is_typed = words(&view.file.text()[interpolation]).any(|(_, word)| word == "null");
    let is_stored = |null: ExprId| {
        let cast = tree.parent(null).filter(|parent| matches!(tree[*parent].kind, ExprKind::Cast { .. }));
        let value = cast.unwrap_or(null);
        match tree.parent(value) {
            Some(parent) => matches!(tree[parent].kind, ExprKind::Struct(_) | ExprKind::Tuple),
            None => view.query.place(value).is_some_and(|place| matches!(place.part, Part::Items | Part::Values)),
        }
    };
    let mut nulls = tree.all_exprs().filter(|(_, expr)| matches!(expr.kind, ExprKind::Literal(Literal::Null)));
    nulls.any(|(null, expr)| view.source(expr.range) == interpolation && (is_typed || is_stored(null)))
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

    #[test]
    fn an_accepted_null_hides_no_mistake() {
        let rules =
            |query: &str| -> Vec<_> { Fixture::new(query).all_findings().iter().map(|it| it.rule.name).collect() };
        assert!(
            rules("SELECT 1 AS a FROM UNNEST([1]) AS n WHERE n = ${tableConfig.n ?? null}").contains(&"type-mismatch")
        );
        let rows = |second: &str| {
            format!("SELECT * FROM UNNEST([${{[{{a: null}}, {second}].map((it) => `STRUCT(${{it.a}} AS a)`)}}])")
        };
        assert!(rules(&rows("{}")).contains(&RULE.name) && !rules(&rows("{a: 1}")).contains(&RULE.name));
    }
}
