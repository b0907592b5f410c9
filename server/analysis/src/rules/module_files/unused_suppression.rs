use cortex_model::files::File;
use cortex_model::text::{TextEdit, TextRange, TextSize, nearest};

use crate::edits::{Change, layout};
use crate::rules::suppression::Suppression;
use crate::rules::{ALL, Findings, Rule, Severity, by_name, did_you_mean};

pub(in crate::rules) static RULE: Rule = Rule {
    name: "unused-suppression",
    severity: Severity::Hint,
    summary: "A `cortex: ignore` comment that silences nothing.",
    explanation: "
        It would hide a later mistake on that line. The fix removes it. Nothing is reported while the file has SQL that
        is unchecked, or a name that is not found, as the finding may only be hidden.",
    wrong: "
        SELECT t001.bukrs AS company_code_bukrs -- cortex: ignore[unknown-alias]
        FROM ${source('t001')} AS t001",
    right: "
        SELECT t001.bukrs AS company_code_bukrs
        FROM ${source('t001')} AS t001",
    // Only `suppression::apply` sees what every other rule has reported.
    checks: &[],
};

pub(in crate::rules) fn report(findings: &mut Findings, file: &File, suppression: &Suppression, name: TextRange) {
    let rule = &file.text()[name];
    if by_name(rule).is_none() {
        let advice = did_you_mean(nearest(rule, ALL.iter().map(|rule| rule.name)));
        findings.report(name, format!("there is no rule `{rule}`{advice}"));
        return;
    }
    let change = Change::of(&file.path, [TextEdit::delete(removal(file, suppression, name))]);
    findings.report(name, format!("`{rule}` reports nothing here")).safe_change("Remove the suppression", change);
}

fn removal(file: &File, suppression: &Suppression, name: TextRange) -> TextRange {
    let Suppression { comment, directive, rules, .. } = suppression;
    if let Some(next) = rules.iter().find(|other| other.start() > name.start()) {
        return TextRange::new(name.start(), next.start());
    }
    if let [.., previous, _] = rules[..] {
        return TextRange::new(previous.end(), name.end());
    }
    let says_more = |range: TextRange| file.text()[range].contains(char::is_alphanumeric);
    let keeps_words = says_more(TextRange::new(comment.start(), directive.start()))
        || says_more(TextRange::new(directive.end(), comment.end()));
    let removed = if keeps_words { *directive } else { layout::with_own_lines(file, *comment) };
    let kept = file.text()[TextRange::up_to(removed.start())].trim_end_matches([' ', '\t']);
    TextRange::new(TextSize::of(kept), removed.end())
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_silent};
    use crate::rules::by_name;

    #[test]
    fn a_comment_silences_its_own_line_or_the_next() {
        let query = "
            SELECT
              a.bukrs AS first_bukrs, -- cortex: ignore[unknown-alias]
              # cortex: ignore[unknown-alias] joined later
              /* cortex: ignore[unknown-column, unknown-alias] */
              b.bukrs AS second_bukrs,
              c.bukrs AS third_bukrs,
              'cortex: ignore[unknown-alias]' AS note, d.bukrs AS fourth_bukrs
            FROM ${source('t001')} AS t001";
        check(
            by_name("unknown-alias").unwrap(),
            query,
            expect![[r#"
            example.js: c.bukrs AS third_bukrs,
                        ^ error: no table is called `c` here; this query has `t001`
            example.js: 'cortex: ignore[unknown-alias]' AS note, d.bukrs AS fourth_bukrs
                                                                 ^ error: no table is called `d` here; this query has `t001`
        "#]],
        );
        check(
            &RULE,
            "
            SELECT
              /* cortex: ignore[unknown-column, unguarded-division] */
              vbap.wavwr / vbap.netwr AS share
            FROM ${source('vbap')} AS vbap",
            expect![[r#"
                example.js: /* cortex: ignore[unknown-column, unguarded-division] */
                                              ^^^^^^^^^^^^^^ hint: `unknown-column` reports nothing here [safe: Remove the suppression]
            "#]],
        );
    }

    #[test]
    fn a_file_comment_silences_every_line() {
        let query = "SELECT a.x AS x, b.y AS y FROM ${source('t001')} AS t001\n-- cortex: file-ignore[unknown-alias]";
        check_silent(by_name("unknown-alias").unwrap(), query);
        check_silent(&RULE, query);
    }

    #[test]
    fn removes_the_comment_but_keeps_other_words() {
        check_fix(
            &RULE,
            "SELECT\n  -- cortex: ignore[unknown-alias]\n  1 AS one",
            expect![[r#"
            definitions/example.js
            -  -- cortex: ignore[unknown-alias]
        "#]],
        );
        check_fix(
            &RULE,
            "SELECT 1 AS one -- always one cortex: ignore[unknown-alias]",
            expect![[r#"
            definitions/example.js
            -SELECT 1 AS one -- always one cortex: ignore[unknown-alias]
            +SELECT 1 AS one -- always one
        "#]],
        );
    }

    #[test]
    fn ignoring_uses_the_comment_of_the_language_at_that_line() {
        let fixture = Fixture::new(
            "
            SELECT a.bukrs AS company_code_bukrs
            FROM ${source('t001')} AS t001
            ${sql_helper.buildDynamicWhere([
              \"b.waers = 'EUR'\"
            ])}",
        );
        let findings = fixture.findings(by_name("unknown-alias").unwrap());
        let changes = findings.iter().map(|finding| fixture.checker.ignore_here(&fixture.snapshot, finding).unwrap());
        expect![[r#"
            definitions/example.js
            +-- cortex: ignore[unknown-alias]
            +  // cortex: ignore[unknown-alias]
        "#]]
        .assert_eq(&fixture.diff(&changes.collect()));
    }

    #[test]
    fn a_finding_that_a_typo_hides_keeps_its_comment() {
        check_silent(
            &RULE,
            "SELECT vbap.wavwr / vbpa.netwr AS share -- cortex: ignore[unguarded-division]\nFROM ${source('vbap')} AS vbap",
        );
    }

    #[test]
    fn a_comment_works_in_an_include() {
        let include = |comment: &str| {
            format!("SELECT 1 AS one\n//- /src/data_modules/acme/includes/date.js\n{comment}exports.a = 1;")
        };
        let shadowed = by_name("shadowed-include").unwrap();
        let own = |fixture: &str| {
            Fixture::new(fixture)
                .findings(shadowed)
                .iter()
                .filter(|it| it.location.path.as_str().contains("acme"))
                .count()
        };
        assert_eq!((own(&include("")), own(&include("// cortex: file-ignore[shadowed-include]\n"))), (1, 0));
    }

    #[test]
    fn a_script_that_is_never_run_keeps_its_comments() {
        check_silent(
            &RULE,
            "SELECT 1 AS one\n//- definitions/lib/stray.js\n// cortex: ignore[unguarded-division]\nconst a = 1;",
        );
    }
}
