use cortex_model::render::{Role, Side};
use cortex_model::workspace::QueryView;
use cortex_sql::syntax::{StatementKind, SyntaxErrorKind};

use crate::edits::{Change, sql};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "sql-syntax",
    severity: Severity::Error,
    summary: "SQL that BigQuery would not parse, in any variant.",
    explanation: "
        A table's query must be one `SELECT` with no semicolon after it, as Dataform wraps it in a larger statement.
        A block may open in one operation and end in another. A clause of DDL that we do not know is passed over.
        The fixes add a missing comma and remove the last semicolon.",
    wrong: "
        SELECT
          t001.bukrs AS company_code_bukrs
          t001.waers AS currency_waers
        FROM ${source('t001')} AS t001",
    right: "
        SELECT
          t001.bukrs AS company_code_bukrs,
          t001.waers AS currency_waers
        FROM ${source('t001')} AS t001",
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    // Broken JavaScript may have cut the SQL short.
    if !view.file.script().errors.is_empty() {
        return;
    }
    // `slash-in-name` and `unreadable-file` report the other kinds.
    let is_ours = |kind| matches!(kind, SyntaxErrorKind::Invalid | SyntaxErrorKind::MissingComma);
    for error in view.tree.errors.iter().filter(|error| is_ours(error.kind)) {
        let report = findings.report(view.source(error.range), &error.message);
        if error.kind == SyntaxErrorKind::MissingComma
            && sql::unprinted_after(view, error.range.end()).is_none()
            && let Some(edit) = sql::insert(view, error.range.end(), Side::Left, ",")
        {
            report.unsafe_change("Add the comma", Change::of(view.path(), [edit]));
        }
    }
    if view.tree.errors.is_empty() && view.query.sql.role == Role::Query && view.is_published() {
        check_is_one_query(findings, view);
    }
}

fn check_is_one_query(findings: &mut Findings, view: QueryView) {
    let Some(first) = view.tree.statements.first() else {
        if view.rendering.problems.is_empty() {
            findings.report(view.action.range, format!("`{}` has an empty query", view.name()));
        }
        return;
    };
    if !matches!(first.kind, StatementKind::Query(_)) {
        let word = sql::token_after(view, first.range.start()).map_or(first.range, |token| token.range);
        findings.report(view.source(word), "a table's query must be a `SELECT`; move this to its pre-operations");
    } else if let Some(semicolon) = first.semicolon {
        if view.tree.statements.len() > 1 {
            findings.report(view.source(semicolon), "a table has one query, and this semicolon starts another");
            return;
        }
        let report = findings.report(view.source(semicolon), "Dataform allows no semicolon after a table's query");
        if let Some(edit) = sql::replace(view, semicolon, "") {
            report.unsafe_change("Remove the semicolon", Change::of(view.path(), [edit]));
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_silent};
    use crate::rules::Severity;

    #[test]
    fn adds_the_comma_before_a_comment() {
        let query = "
            //- example.sql view
            SELECT
              t001.bukrs AS company_code_bukrs -- the key
              t001.waers AS currency_waers
            FROM ${source('t001')} AS t001";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: t001.bukrs AS company_code_bukrs -- the key
                                      ^^^^^^^^^^^^^^^^^^ error: a comma is missing after `company_code_bukrs` [unsafe: Add the comma]
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            definitions/example.js
            -  t001.bukrs AS company_code_bukrs -- the key
            +  t001.bukrs AS company_code_bukrs, -- the key
        "#]],
        );
    }

    #[test]
    fn adds_the_comma_after_a_helper() {
        check_fix(
            &RULE,
            "
            //- example.sql view
            WITH days AS (${date.getDateDimension()})
            one AS (SELECT 1 AS n)
            SELECT n FROM one, days",
            expect![[r#"
                definitions/example.js
                -WITH days AS (${date.getDateDimension()})
                +WITH days AS (${date.getDateDimension()}),
            "#]],
        );
    }

    #[test]
    fn a_table_has_exactly_one_query() {
        check_fix(
            &RULE,
            "SELECT 1 AS n;",
            expect![[r#"
            definitions/example.js
            -SELECT 1 AS n;
            +SELECT 1 AS n
        "#]],
        );
        check(
            &RULE,
            "
            //- two.sql
            SELECT 1 AS n; SELECT 2 AS n
            //- script.sql
            DECLARE n INT64; SELECT n
            //- empty.sql
            -- to do",
            expect![[r#"
                empty.js: publish("empty", publishConfig).query(
                          ^^^^^^^ error: `empty` has an empty query
                script.js: DECLARE n INT64; SELECT n
                           ^^^^^^^ error: a table's query must be a `SELECT`; move this to its pre-operations
                two.js: SELECT 1 AS n; SELECT 2 AS n
                                     ^ error: a table has one query, and this semicolon starts another
            "#]],
        );
    }

    #[test]
    fn names_the_run_that_breaks() {
        check(
            &RULE,
            "
            //- dangling.sql incremental n
            SELECT 1 AS n FROM ${source('t001')} AS t001
            WHERE ${incremental.getFilter(ctx, ['t001'])}
            //- twice.sql incremental n
            SELECT 1 AS n FROM ${source('t001')} AS t001 WHERE TRUE
            ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['t001'])])}",
            expect![[r#"
                dangling.js: WHERE ${incremental.getFilter(ctx, ['t001'])}
                             ^^^^^ error: expected an expression after `WHERE` (full runs only)
                twice.js: ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['t001'])])}
                          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ error: this query already has a `WHERE` clause (incremental runs only)
            "#]],
        );
    }

    #[test]
    fn operations_may_be_scripts() {
        check_silent(
            &RULE,
            r#"
            //- definitions/clean.js
            operate("clean").queries("DECLARE n INT64; WHILE n < 3 DO SET n = n + 1; END WHILE;");
            //- definitions/stamped.sqlx
            config { type: "table" }
            pre_operations {
              DECLARE d DATE DEFAULT NULL; -- note }
            }
            SELECT d AS x, '''it's
            ---
            ${1+1} }''' AS s, REGEXP_EXTRACT('a1', r'\d') AS digit, a-1 AS b FROM my-proj-123.ds.t"#,
        );
    }

    #[test]
    fn a_failed_interpolation_is_no_syntax_error() {
        let query = "WITH c AS (${unknown.helper({ a: 1 })}) SELECT *, ${nope} FROM c ${nope} GROUP BY 1";
        check(&RULE, query, expect![""]);
    }

    #[test]
    fn one_mistake_gives_one_finding_of_any_rule() {
        let query = "
            WITH totals AS (
              SELECT vbap.vbeln, COUNT(*) AS items FROM ${source('vbap')} AS vbap GROUP BY vbap.vbeln
            )
            SELECT
              totals.vbeln AS document_vbeln,
              CASE WHEN items > 1 THEN 'many' ELSE 'one' END AS size,
              IFNULL(totals.items, 0) AS item_count
            FROM totals
            WHERE items > 0";
        let mistakes = [
            ("FROM totals", "FORM totals"),
            ("THEN", "THN"),
            ("CASE", ""),
            (" END", ""),
            ("'one'", "'one"),
            (", 0)", ", 0"),
            (", 0)", ", 0))"),
            ("COUNT(*)", "COUNT(*"),
            ("COUNT(*)", "COUNT(*))"),
            ("GROUP BY", "GROUP"),
            ("vbap.vbeln,", "vbap.,"),
            ("AS size", "AS"),
            ("AS size,", "AS , size"),
            ("totals.items", "totals.nope items"),
            ("COUNT(*)", ") COUNT(*)"),
            ("AS items", "AS"),
            ("WITH totals AS", "WITH totals"),
            ("WITH", "WIHT"),
            ("WHERE", "WHER"),
            ("SELECT\n", "SELCT\n"),
        ];
        let clean = Fixture::new(&format!("//- example.sql view{query}"));
        for (right, wrong) in mistakes {
            let broken = clean.saved_as(|text| text.replacen(right, wrong, 1));
            let findings: Vec<_> =
                broken.all_findings().into_iter().filter(|found| found.severity >= Severity::Warning).collect();
            assert!(
                matches!(&findings[..], [only] if *only.rule == RULE),
                "{wrong}\n{}",
                broken.show_findings(&findings)
            );
        }
    }

    #[test]
    fn adds_the_comma_in_text_that_passes_through_replace() {
        check_fix(
            &RULE,
            "
            //- definitions/a.js
            const sql = `SELECT
              @n AS one
              @n + 1 AS two`;
            publish('a').query(sql.replaceAll('@n', '1'));",
            expect![[r#"
                definitions/a.js
                -  @n AS one
                +  @n AS one,
            "#]],
        );
    }
}
