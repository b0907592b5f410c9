use crate::definition::QueryView;
use crate::edits::Change;
use crate::rules::{Check, Findings, Rule, Severity};
use crate::syntax::script::PartKind;
use crate::syntax::sql::TokenKind;
use crate::text::{TextEdit, TextSize};

pub(super) static RULE: Rule = Rule {
    name: "lost-backslash",
    severity: Severity::Warning,
    summary: r"A backslash that JavaScript takes away before the SQL sees it, as in `\d`.",
    explanation: r"
        In a template or a string, `\d` is just `d` and `\b` is a backspace, so a regular expression quietly matches
        something else. The fix doubles the backslash. SQLX and `String.raw` keep backslashes as they are.",
    wrong: r"SELECT REGEXP_CONTAINS('4711', r'^\d+$') AS is_number",
    right: r"SELECT REGEXP_CONTAINS('4711', r'^\\d+$') AS is_number",
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    for part in view.file.script().literals.iter().flat_map(|literal| &literal.parts) {
        let PartKind::Escape(value) = &part.kind else { continue };
        let written = &view.file.text()[part.range];
        let Some(letter) = written.strip_prefix('\\') else { continue };
        let is_lost = letter == "b" || (letter == value && !"`${}\\'\"/".contains(letter));
        if is_lost && view.query.sql.map.to_sql(part.range.start()).into_iter().any(|sql| !is_in_comment(view, sql)) {
            let result = if letter == "b" { "a backspace".to_owned() } else { format!("`{letter}`") };
            let change = Change::of(view.path(), [TextEdit::insert(part.range.start(), "\\")]);
            findings
                .report(part.range, format!("JavaScript turns `{written}` into {result}; write `\\{written}`"))
                .unsafe_change("Double the backslash", change);
        }
    }
}

fn is_in_comment(view: QueryView, sql: TextSize) -> bool {
    let tokens = &view.tree.tokens;
    tokens
        .get(tokens.partition_point(|token| token.range.end() <= sql))
        .is_some_and(|token| token.kind == TokenKind::Comment)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn doubles_the_backslash() {
        check(
            &RULE,
            r"SELECT REGEXP_CONTAINS('a', r'\ba\.') AS found",
            expect![[r#"
            example.js: SELECT REGEXP_CONTAINS('a', r'\ba\.') AS found
                                                      ^^ warning: JavaScript turns `\b` into a backspace; write `\\b` [unsafe: Double the backslash]
            example.js: SELECT REGEXP_CONTAINS('a', r'\ba\.') AS found
                                                         ^^ warning: JavaScript turns `\.` into `.`; write `\\.` [unsafe: Double the backslash]
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            -SELECT REGEXP_CONTAINS('4711', r'^\d+$') AS is_number
            +SELECT REGEXP_CONTAINS('4711', r'^\\d+$') AS is_number
        "#]],
        );
    }

    #[test]
    fn real_escapes_comments_and_raw_text_are_fine() {
        check_silent(
            &RULE,
            r"
            SELECT r'\\d' AS \`a\`, r'${String.raw`\d`}' AS b, '\${c}\t' AS c -- see C:\data
            //- definitions/raw.sqlx
            config { type: 'view' }
            SELECT r'\d' AS a",
        );
    }
}
