use cortex_model::files::File;
use cortex_model::render::RenderProblemKind;
use cortex_model::workspace::{Snapshot, VariantView};

use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "js-syntax",
    severity: Severity::Error,
    summary: "Invalid JavaScript or SQLX in a definition or an include.",
    explanation: "
        Cortex's build copies these files without reading them, so the mistake only shows when Dataform compiles. A
        backtick in the SQL, even in a comment, ends a template unless it is written `` \\` ``, and a template cannot hold `\\1`. The rest of the file is
        still analysed where the broken part can be left out.",
    wrong: "
        SELECT t001.bukrs AS company_code_bukrs
        FROM ${source('t001'} AS t001",
    right: "
        SELECT t001.bukrs AS company_code_bukrs
        FROM ${source('t001')} AS t001",
    checks: &[Check::File(check_text), Check::Variant(check_run)],
};

fn check_text(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let is_include = || snapshot.includes().iter().any(|include| include.path.as_ref() == Some(&file.path));
    if super::is_definition(snapshot, file) || (file.path.extension() == "js" && is_include()) {
        for error in &file.script().errors {
            findings.report(error.range, &error.message);
        }
    }
}

fn check_run(findings: &mut Findings, view: VariantView) {
    for problem in view.rendering.problems.iter().filter(|problem| problem.kind == RenderProblemKind::Syntax) {
        findings.report(problem.range, &problem.message);
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_silent};

    #[test]
    fn a_half_typed_interpolation_is_the_only_finding() {
        for broken in ["${currency.}", "${", "${currency.amountWithDecimalShift(\"t001.", "${}"] {
            let fixture = Fixture::new(&format!(
                "//- codes.sql view\nSELECT\n  t001.bukrs AS company_code_bukrs,\n  {broken}\nFROM ${{source('t001')}} AS t001"
            ));
            let rules: Vec<_> = fixture.all_findings().iter().map(|finding| finding.rule.name).collect();
            assert_eq!(
                rules.iter().filter(|rule| **rule != "unused-require").collect::<Vec<_>>(),
                [&"js-syntax"],
                "{broken}"
            );
        }
    }

    #[test]
    fn reports_includes_sqlx_blocks_and_what_only_the_engine_sees() {
        check(
            &RULE,
            "
            //- definitions/twice.js
            const a = 1;
            const a = 2;
            //- definitions/open.sqlx
            config { type: 'table' }
            SELECT 1 AS a
            pre_operations {
            //- /src/data_modules/acme/includes/broken.js
            exports.a = (;",
            expect![[r#"
                broken.js: exports.a = (;
                                        ^ error: invalid JavaScript: unexpected token in expression: ';'
                open.sqlx: pre_operations {
                           ^^^^^^^^^^^^^^^^ error: `pre_operations {` has no closing `}`
                twice.js: const a = 2;
                                ^ error: `a` is declared twice
            "#]],
        );
    }

    #[test]
    fn accepts_modern_javascript() {
        check_silent(
            &RULE,
            "
            //- definitions/a.js
            const quote = /['\"`]/g, { a = 1, ...rest } = config.product?.none ?? {};
            publish('a', { type: 'view' }).query((ctx) => `SELECT '${'it\\'s'.replace(quote, '')}' AS a`,);",
        );
    }

    #[test]
    fn an_invalid_escape_is_one_finding_and_spares_the_query() {
        for escape in [r"\1", r"\9", r"\u", r"\x"] {
            let fixture = Fixture::new(&format!("//- a.sql view\nSELECT ${{1}} AS a, r'\\\\2{escape}' AS b, nope.c"));
            let findings = fixture.all_findings();
            let text = fixture.text(&Fixture::path("definitions/a.js"));
            let found: Vec<_> = findings.iter().map(|found| (found.rule.name, &text[found.location.range])).collect();
            assert_eq!(found, [("js-syntax", escape), ("unknown-alias", "nope")]);
        }
    }

    #[test]
    fn a_comment_in_sqlx_is_part_of_a_template() {
        let commented = |text: &str| Fixture::new(&format!("//- definitions/a.sqlx\n-- {text}\nSELECT 1 AS a"));
        assert_eq!(
            (commented(r"C:\users").findings(&RULE).len(), commented(r"C:\\users").findings(&RULE).len()),
            (1, 0)
        );
    }
}
