use cortex_model::render::RenderProblemKind;
use cortex_model::text::nearest;
use cortex_model::workspace::VariantView;

use crate::rules::{Check, Findings, Rule, Severity, did_you_mean};

pub(super) static RULE: Rule = Rule {
    name: "unknown-helper",
    severity: Severity::Error,
    summary: "A call of a function that the include does not export.",
    explanation: "
        Where the framework is not at hand, built-in versions of its helpers stand in. A function that those lack is only
        information, as a newer release may have it.",
    wrong: "
        WITH calendar AS (${date.getDateDimensions()})
        SELECT calendar.cal_year FROM calendar",
    right: "
        WITH calendar AS (${date.getDateDimension()})
        SELECT calendar.cal_year FROM calendar",
    checks: &[Check::Variant(check)],
};

fn check(findings: &mut Findings, view: VariantView) {
    let includes = view.snapshot.includes();
    for problem in &view.rendering.problems {
        let RenderProblemKind::UnknownHelper { include, function } = &problem.kind else { continue };
        let Some(include) = includes.get(include) else { continue };
        let functions = include.exports().iter().filter(|export| export.parameters.is_some());
        let near = nearest(function, functions.map(|export| export.name.as_str()));
        let advice = match includes.iter().find(|other| other.name != include.name && other.export(function).is_some())
        {
            Some(other) => {
                let cause =
                    other.path.as_ref().and_then(|path| super::shadowed_include::explanation(view.snapshot, path));
                format!("; {}", cause.unwrap_or_else(|| format!("`includes/{}` does", other.name)))
            }
            None => did_you_mean(near),
        };

        let report = if include.path.is_some() {
            findings.report(problem.range, format!("{}{advice}", problem.message))
        } else {
            let message =
                format!("`{function}` is not a known helper in `{}`, so its SQL is not checked{advice}", include.name);
            findings.report(problem.range, message).severity(Severity::Info)
        };
        // A destructured name would have to change where it is declared too.
        if view.file.script().covering(problem.range).is_some_and(|name| name.is("property_identifier")) {
            super::offer_name(report, view, problem.range, near);
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent, without_framework};

    #[test]
    fn offers_the_nearest_function() {
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            -WITH calendar AS (${date.getDateDimensions()})
            +WITH calendar AS (${date.getDateDimension()})
        "#]],
        );
    }

    #[test]
    fn names_the_include_that_has_it() {
        check(
            &RULE,
            "SELECT 1 AS a FROM (SELECT 1) ${incremental.buildDynamicWhere([])}",
            expect![[r#"
            example.js: SELECT 1 AS a FROM (SELECT 1) ${incremental.buildDynamicWhere([])}
                                                                    ^^^^^^^^^^^^^^^^^ error: `includes/incremental.js` exports no function `buildDynamicWhere`; `includes/sql_helper.js` does
        "#]],
        );
    }

    #[test]
    fn a_built_in_helper_may_be_older_than_the_framework() {
        check(
            &RULE,
            &without_framework("SELECT ${date.fiscalYear('1')} AS a"),
            expect![[r#"
            example.js: SELECT ${date.fiscalYear('1')} AS a
                                      ^^^^^^^^^^ info: `fiscalYear` is not a known helper in `date.js`, so its SQL is not checked
        "#]],
        );
    }

    #[test]
    fn a_test_for_an_optional_function_is_no_call() {
        check_silent(&RULE, "SELECT ${date.fiscalYear ? date.fiscalYear() : 1} AS a, ${date.other?.() ?? 2} AS b");
    }
}
