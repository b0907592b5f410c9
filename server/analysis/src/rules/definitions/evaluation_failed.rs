use cortex_model::render::{RenderProblem, RenderProblemKind, SQLX_NAMES};
use cortex_model::text::nearest;
use cortex_model::workspace::VariantView;
use heck::ToSnakeCase;
use itertools::Itertools;

use crate::edits::{Change, script};
use crate::rules::{Check, Findings, Rule, Severity, did_you_mean};

pub(super) static RULE: Rule = Rule {
    name: "evaluation-failed",
    severity: Severity::Error,
    summary: "JavaScript that throws, uses an undefined name, or runs past a limit on time, memory or size.",
    explanation: "
        Dataform would refuse the whole project. Each file directly in `includes/` is a global named after it, and needs
        no `require`. Where an undefined name is an include or one of its functions, the fix requires it.

        Arguments of `getPublishConfig` that are out of order count too, as they leave the table without a type or a dataset.",
    wrong: "
        WITH calendar AS (${getDateDimension()})
        SELECT calendar.cal_year FROM calendar",
    right: "
        WITH calendar AS (${date.getDateDimension()})
        SELECT calendar.cal_year FROM calendar",
    checks: &[Check::Variant(check)],
};

/// The framework's includes of which we have no version of our own.
const OTHER_HELPERS: [&str; 5] =
    ["sap_cdc", "master_data", "finance", "cortex_v6_compatibility_currency", "cortex_v6_compatibility_date"];

fn check(findings: &mut Findings, view: VariantView) {
    for problem in view.rendering.problems.iter().filter(|problem| !is_excused(view, problem)) {
        match &problem.kind {
            RenderProblemKind::UndefinedName(name) => report_name(findings, view, problem, name),
            RenderProblemKind::UnknownInstance(id) => {
                let near = nearest(id, view.snapshot.project().instances().iter().map(|instance| &instance.id));
                let advice = did_you_mean(near.filter(|near| *near != id));
                findings.report(problem.range, format!("the config enables no module with the id `{id}`{advice}"));
            }
            RenderProblemKind::Exception | RenderProblemKind::Limit => {
                findings.report(problem.range, &problem.message);
            }
            _ => {}
        }
    }
}

/// Whether the script may well run where it is built, as what it lacks is only not at hand.
pub(super) fn is_excused(view: VariantView, problem: &RenderProblem) -> bool {
    match &problem.kind {
        RenderProblemKind::UndefinedName(name) => {
            OTHER_HELPERS.contains(&name.as_str()) && !super::sees_all_includes(view)
        }
        RenderProblemKind::UnresolvedInclude(_) => !super::sees_all_includes(view),
        // Until the config lists a module, its id is anyone's guess.
        RenderProblemKind::UnknownInstance(_) => view.build.instance.entry.is_none(),
        _ => false,
    }
}

fn report_name(findings: &mut Findings, view: VariantView, problem: &RenderProblem, name: &str) {
    let (script, includes) = (view.file.script(), view.snapshot.includes());
    let at = problem.range.start();
    let by_stem = includes.iter().filter(|it| it.stem() == name.to_snake_case()).map(|it| (it, name.to_owned()));
    let by_export = includes.iter().filter(|it| it.export(name).is_some()).map(|it| (it, format!("{{ {name} }}")));
    let is_built = |path: &_| super::shadowed_include::explanation(view.snapshot, path).is_none();
    let candidates = by_stem.chain(by_export).filter(|(include, _)| include.path.as_ref().is_none_or(is_built));
    if let Ok((include, binding)) = candidates.exactly_one() {
        let change = Change::of(view.path(), [script::add_require(view.snapshot, view.file, &binding, &include.name)]);
        let report = findings.report(problem.range, format!("{}; it needs a `require`", problem.message));
        // A `config` block cannot see what a `js` block declares.
        if !script.is_in_sqlx_config(at) {
            report.safe_change(format!("Require `{}`", include.name), change);
        }
        return;
    }
    let declared = script.declarations().filter(|it| it.scope.contains(at)).map(|it| it.name.as_str()).sorted();
    let advice = match nearest(name, declared.chain(includes.global_names())) {
        _ if script.is_in_sqlx_config(at) && script.resolve(name, at).is_some() => {
            " in `config`, which cannot see `js` blocks".to_owned()
        }
        _ if SQLX_NAMES.contains(&name) && script.sqlx.is_none() => did_you_mean(Some(format!("ctx.{name}"))),
        near => did_you_mean(near),
    };
    findings.report(problem.range, format!("{}{advice}", problem.message));
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_silent};
    use crate::rules::Finding;

    #[test]
    fn points_at_the_name_that_failed() {
        check(
            &RULE,
            "
            SELECT ${moduleConfg.targetDatasetId} AS a, ${moduleConfg.x} AS b, ${tableConfig.filters.types} AS c,
              ${sql_helper.formatFilterArray('A')} AS d, ${config.product.acme_shpo.targetDatasetId} AS e
            FROM ${ref('t001')}, ${ctx.ref(moduleConfig.sources.sapModule.dataset, 't001')}",
            expect![[r#"
                example.js: SELECT ${moduleConfg.targetDatasetId} AS a, ${moduleConfg.x} AS b, ${tableConfig.filters.types} AS c,
                                     ^^^^^^^^^^^ error: `moduleConfg` is not defined; did you mean `moduleConfig`?
                example.js: SELECT ${moduleConfg.targetDatasetId} AS a, ${moduleConfg.x} AS b, ${tableConfig.filters.types} AS c,
                                                                                                             ^^^^^^^ error: `tableConfig.filters` is undefined, so it has no `types`
                example.js: ${sql_helper.formatFilterArray('A')} AS d, ${config.product.acme_shpo.targetDatasetId} AS e
                                         ^^^^^^^^^^^^^^^^^ error: `includes/sql_helper.js` failed in line 17: not a function
                example.js: ${sql_helper.formatFilterArray('A')} AS d, ${config.product.acme_shpo.targetDatasetId} AS e
                                                                                        ^^^^^^^^^ error: the config enables no module with the id `acme_shpo`; did you mean `acme_shop`?
                example.js: FROM ${ref('t001')}, ${ctx.ref(moduleConfig.sources.sapModule.dataset, 't001')}
                                   ^^^ error: `ref` is not defined; did you mean `ctx.ref`?
                example.js: FROM ${ref('t001')}, ${ctx.ref(moduleConfig.sources.sapModule.dataset, 't001')}
                                                                                          ^^^^^^^ error: `moduleConfig.sources.sapModule` has no `dataset`, so the ref is given `undefined`
            "#]],
        );
    }

    #[test]
    fn an_endless_loop_gets_a_finding() {
        check(
            &RULE,
            "SELECT ${(() => { for (;;); })()} AS a",
            expect![[r#"
                example.js: SELECT ${(() => { for (;;); })()} AS a
                                              ^^^ error: the JavaScript ran past its time limit; look for an endless loop
            "#]],
        );
    }

    #[test]
    fn requires_the_include_or_its_function() {
        check_fix(
            &RULE,
            "SELECT 1 AS a FROM (SELECT 1) ${sqlHelper.buildDynamicWhere([])}",
            expect![[r#"
            definitions/example.js
            +const sqlHelper = require("includes/sql_helper.js");
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            +const { getDateDimension } = require("includes/date.js");
        "#]],
        );
    }

    #[test]
    fn includes_are_globals_and_workflow_variables_are_unknown() {
        check_silent(
            &RULE,
            "SELECT ${po_helper.getOpenQuantity('1', '2', `'X'`)} AS a, '${dataform.projectConfig.vars.b}' AS b",
        );
    }

    #[test]
    fn a_wrong_dataset_in_a_constant_is_reported_once() {
        check(
            &RULE,
            "
            //- definitions/a.js
            // ___MODULE_CONTEXT___
            const sap = config.product[moduleContext.moduleId].sources.sapModule.datasetID;
            publish('a').query((ctx) => `SELECT 1 AS a FROM ${ctx.ref(sap, 't001')}, ${ctx.ref(sap, 't002')}`);",
            expect![[r#"
                a.js: const sap = config.product[moduleContext.moduleId].sources.sapModule.datasetID;
                                                                                           ^^^^^^^^^ error: `config.product[moduleContext.moduleId].sources.sapModule` has no `datasetID`, so the ref is given `undefined`
            "#]],
        );
    }

    #[test]
    fn misplaced_publish_arguments_are_the_only_finding() {
        let clean = Fixture::new("//- codes.sql view\nSELECT 1 AS one");
        for wrong in [r#""view", moduleConfig, tableConfig"#, "tableConfig, moduleConfig", r#""view", tableConfig"#] {
            let broken = clean.saved_as(|text| text.replace(r#""view", tableConfig, moduleConfig"#, wrong));
            let findings = broken.all_findings();
            let is_it = |finding: &Finding| *finding.rule == RULE && finding.message.ends_with("in that order");
            assert!(matches!(&findings[..], [only] if is_it(only)), "{}", broken.show_findings(&findings));
        }
    }
}
