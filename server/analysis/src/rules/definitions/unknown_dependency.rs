use cortex_model::render::RenderProblemKind;
use cortex_model::text::nearest;
use cortex_model::workspace::VariantView;
use itertools::Itertools;

use crate::edits::{Change, script};
use crate::rules::{Check, Findings, Rule, Severity, did_you_mean, quoted};

pub(super) static RULE: Rule = Rule {
    name: "unknown-dependency",
    severity: Severity::Error,
    summary: "A key of `moduleConfig.sources` that the manifest does not list.",
    explanation: "
        `sources` has one entry for each key under `dependencies` in `manifest.yaml`, whatever the config binds.",
    wrong: "
        SELECT t001.bukrs AS company_code_bukrs
        FROM ${ctx.ref(moduleConfig.sources.sapModul.datasetId, 't001')} AS t001",
    right: "
        SELECT t001.bukrs AS company_code_bukrs
        FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')} AS t001",
    checks: &[Check::Variant(check)],
};

fn check(findings: &mut Findings, view: VariantView) {
    let manifest = &view.build.module.manifest;
    if !manifest.is_sound {
        return;
    }
    let keys = manifest.dependencies.iter().map(|dependency| dependency.key.as_str()).collect_vec();
    let uses = view.rendering.problems.iter().filter_map(|problem| match &problem.kind {
        RenderProblemKind::UnknownDependency(key) => Some((key, problem.range)),
        _ => None,
    });
    // A wrong key is one mistake, however often it is used.
    for (key, ranges) in uses.into_group_map() {
        let near = nearest(key, keys.iter().copied()).or_else(|| keys.iter().copied().exactly_one().ok());
        let advice = match near {
            None if !keys.is_empty() => format!("; it has {}", quoted(&keys)),
            _ => did_you_mean(near),
        };
        let report = findings.report(ranges[0], format!("the manifest has no dependency `{key}`{advice}"));
        if let Some(near) = near {
            let edits = ranges.iter().filter_map(|range| script::replace_name(view.file, *range, near));
            report.unsafe_change(format!("Change to `{near}`"), Change::of(view.path(), edits));
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn offers_the_nearest_key() {
        check_fix(
            &RULE,
            "SELECT 1 AS a, '${moduleConfig.sources.sap.projectId}' AS b",
            expect![[r#"
            definitions/example.js
            -SELECT 1 AS a, '${moduleConfig.sources.sap.projectId}' AS b
            +SELECT 1 AS a, '${moduleConfig.sources.sapModule.projectId}' AS b
        "#]],
        );
    }

    #[test]
    fn reports_a_constant_once_where_it_is_declared() {
        check(
            &RULE,
            "
            //- definitions/a.js
            // ___MODULE_CONTEXT___
            const erp = config.product[moduleContext.moduleId].sources['erp'];
            publish('a').query((ctx) => `SELECT 1 AS a FROM ${ctx.ref(erp.datasetId, 't001')}, ${ctx.ref(erp.datasetId, 't002')}`);",
            expect![[r#"
                a.js: const erp = config.product[moduleContext.moduleId].sources['erp'];
                                                                                  ^^^ error: the manifest has no dependency `erp`; did you mean `sapModule`? [unsafe: Change to `sapModule`]
            "#]],
        );
    }

    #[test]
    fn an_optional_dependency_may_be_absent() {
        check_silent(&RULE, "SELECT '${moduleConfig.sources.crm?.datasetId ?? 'none'}' AS a");
    }

    #[test]
    fn a_repeated_key_is_one_finding_whose_fix_changes_each_use() {
        let query = "
            SELECT '${moduleConfig.sources.sap.projectId}' AS a,
              '${moduleConfig.sources.sap.datasetId}' AS b";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: SELECT '${moduleConfig.sources.sap.projectId}' AS a,
                                                       ^^^ error: the manifest has no dependency `sap`; did you mean `sapModule`? [unsafe: Change to `sapModule`]
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            definitions/example.js
            -SELECT '${moduleConfig.sources.sap.projectId}' AS a,
            -  '${moduleConfig.sources.sap.datasetId}' AS b
            +SELECT '${moduleConfig.sources.sapModule.projectId}' AS a,
            +  '${moduleConfig.sources.sapModule.datasetId}' AS b
        "#]],
        );
    }
}
