use cortex_model::files::File;
use cortex_model::render::{Include, Includes, RenderProblemKind};
use cortex_model::text::nearest;
use cortex_model::workspace::{Snapshot, VariantView};

use crate::edits::script;
use crate::rules::{Check, Findings, Rule, Severity, did_you_mean};

pub(super) static RULE: Rule = Rule {
    name: "unresolved-include",
    severity: Severity::Error,
    summary: "A `require` that finds nothing.",
    explanation: "
        The build's `includes/` holds the framework's helpers and the `includes/` folder of each namespace, but nothing
        from a module's own folder. Nothing is reported unless all of these are at hand. Only the namespaces that the
        config lists count, for a module that it builds.",
    wrong: "
        WITH calendar AS (${require('includes/dates.js').getDateDimension()})
        SELECT calendar.cal_year FROM calendar",
    right: "
        WITH calendar AS (${require('includes/date.js').getDateDimension()})
        SELECT calendar.cal_year FROM calendar",
    checks: &[Check::Variant(check), Check::File(check_namespaces)],
};

fn check(findings: &mut Findings, view: VariantView) {
    if view.rendering.problems.is_empty() || !super::sees_all_includes(view) {
        return;
    }
    let includes = view.snapshot.includes();
    for problem in &view.rendering.problems {
        let RenderProblemKind::UnresolvedInclude(path) = &problem.kind else { continue };
        let stem = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".js");
        let near = nearest(stem, includes.iter().map(|include| include.stem()));
        let near = includes.iter().find(|include| Some(include.stem()) == near);
        let near = near.map(|include| script::require_path(view.snapshot.project(), &include.name));
        let report = findings.report(problem.range, format!("{}{}", problem.message, did_you_mean(near.as_ref())));
        if view.file.text()[problem.range] == **path {
            super::offer_name(report, view, problem.range, near.as_deref());
        }
    }
}

/// The includes of an unlisted namespace are analysed, for the sake of its own modules, but the build leaves them out.
fn check_namespaces(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let (project, includes) = (snapshot.project(), snapshot.includes());
    let is_listed = project.namespace_at(&file.path).is_some_and(|namespace| namespace.is_listed);
    let has_final_list = project.has_intact_config
        && project.config().is_some_and(|config| !config.is_example())
        && project.namespaces.iter().all(|namespace| namespace.folder.is_some());
    if !is_listed || !has_final_list || project.namespaces.iter().all(|namespace| namespace.is_listed) {
        return;
    }
    let as_include = includes.iter().find(|include| include.path.as_ref() == Some(&file.path));
    let is_built = project.builds(&file.path).iter().any(|build| build.is_enabled && build.instance.entry.is_some());
    if as_include.is_none() && !is_built {
        return;
    }
    let (script, from) = (file.script(), as_include.map(|include| include.name.as_str()));
    let required = script.requires.iter().map(|require| {
        (require.path_range, Includes::name_of(&require.path, from).and_then(|name| includes.get(&name)))
    });
    let globals =
        includes.global_names().filter_map(|name| Some((script.global_uses(name).next()?, includes.global(name))));
    for (range, include) in required.chain(globals) {
        let Some(Include { name, path: Some(path), .. }) = include else { continue };
        if let Some(namespace) = project.namespace_at(path).filter(|namespace| !namespace.is_listed) {
            let namespace = &namespace.name;
            findings.report(
                range,
                format!("the build leaves out `{name}`, as `data.namespaces` does not list `{namespace}`"),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_silent, without_framework};

    #[test]
    fn offers_the_nearest_include() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: WITH calendar AS (${require('includes/dates.js').getDateDimension()})
                                                     ^^^^^^^^^^^^^^^^^ error: `includes/dates.js` is not among the includes; did you mean `includes/date.js`? [unsafe: Change to `includes/date.js`]
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            -WITH calendar AS (${require('includes/dates.js').getDateDimension()})
            +WITH calendar AS (${require('includes/date.js').getDateDimension()})
        "#]],
        );
    }

    #[test]
    fn both_spellings_and_a_namespaces_includes_resolve() {
        check_silent(
            &RULE,
            "
            SELECT ${require('includes/acme/own').one} AS a, ${require('includes/own.js').one} AS b
            FROM (${require('includes/cortex/date.js').getDateDimension()})
            //- /src/data_modules/acme/includes/own.js
            exports.one = 1;",
        );
    }

    #[test]
    fn without_the_framework_an_include_is_unknown_and_the_rest_is_analysed() {
        let query = "
            //- a.sql view
            WITH plants AS (${require('includes/master_data.js').getPlantsMD(ctx)})
            SELECT nope.a, ${finance.netDueDate()} AS b FROM (SELECT 1 AS a) AS one";
        let fixture = Fixture::new(&without_framework(query));
        let rules: Vec<_> = fixture.all_findings().iter().map(|finding| finding.rule.name).collect();
        assert_eq!(rules, ["unchecked-sql", "unknown-alias", "unchecked-sql"]);
    }
}
