use cortex_model::render::{Branch, RenderProblemKind};
use cortex_model::text::{Name, TextRange, words};
use cortex_model::workspace::{QueryView, TableView, VariantView};
use cortex_sql::syntax::{HOLE_PREFIX, Statement, StatementKind, TokenKind};

use super::evaluation_failed::is_excused;
use crate::edits::layout;
use crate::rules::{Check, Findings, Rule, Severity, quoted_few};

pub(super) static RULE: Rule = Rule {
    name: "unchecked-sql",
    severity: Severity::Info,
    summary: "SQL that could not be analysed, or a branch that a variable selects and that never ran.",
    explanation: "
        Nothing is known to be wrong there, and nothing is known to be right, so `check` does not say \"nothing to report\".
        A variable that `vars` in cortex-lsp.yaml lacks is unset, as in Cortex's own build. List each environment there to
        have all branches checked. A value that is only printed between quotes hides nothing, and is exempt.
        `EXECUTE IMMEDIATE` and graph queries are never looked into.",
    wrong: "
        SELECT 1 AS one
        ${dataform.projectConfig.vars.env === 'dev' ? 'LIMIT 10' : ''}",
    right: "
        SELECT 1 AS one
        ${dataform.projectConfig.vars.env === 'dev' ? 'LIMIT 10' : ''}
        //- /cortex-lsp.yaml
        vars: [{ env: dev }, { env: prod }]",
    checks: &[Check::Variant(check)],
};

const ADVICE: &str = "`vars` in cortex-lsp.yaml";

fn check(findings: &mut Findings, view: VariantView) {
    report_gaps(findings, view);
    findings.reports.iter_mut().for_each(|report| report.is_unchecked = true);
}

fn report_gaps(findings: &mut Findings, view: VariantView) {
    // An include that cannot be read has its own finding.
    let has_all_files = !view.snapshot.project().includes.has_unreadable;
    for problem in view.rendering.problems.iter().filter(|problem| has_all_files && is_excused(view, problem)) {
        let message = "this needs the config or the framework, so the SQL that rests on it is not checked";
        findings.report(first_line(view, problem.range), message);
    }
    // What a failure leaves unchecked is a consequence, and the failure has its own finding.
    let has_failed = view.rendering.problems.iter().any(|problem| problem.kind != RenderProblemKind::UndefinedInSql);
    if has_failed || !view.file.script().errors.is_empty() {
        return;
    }
    for branch in view.rendering.branches.iter().filter(|branch| !runs_anywhere(view, branch)) {
        let message = format!("no environment runs this branch, so it is not checked; add one to {ADVICE}");
        findings.report(first_line(view, branch.range), message);
    }
    let advice =
        if view.rendering.unset_variables.is_empty() { String::new() } else { format!("; {ADVICE} can give it") };
    for query in view.tables().flat_map(TableView::queries).filter(|query| query.sql().contains(HOLE_PREFIX)) {
        let code = query.tree.tokens.iter().filter(|it| !matches!(it.kind, TokenKind::String | TokenKind::Comment));
        for hole in code.filter(|token| query.sql()[token.range].contains(HOLE_PREFIX)) {
            let message = format!("this value is not known here, so the SQL that it gives is not checked{advice}");
            findings.report(first_line(view, query.source(hole.range)), message);
        }
    }
    if findings.reports.is_empty() {
        check_hidden_choices(findings, view);
    }
    for query in view.tables().flat_map(TableView::queries).filter(|query| query.tree.errors.is_empty()) {
        query.tree.statements.iter().for_each(|statement| check_statement(findings, query, statement));
    }
}

fn check_statement(findings: &mut Findings, query: QueryView, statement: &Statement) {
    let text = &query.sql()[statement.range];
    let message = match statement.kind {
        StatementKind::ExecuteImmediate { .. } => {
            "the SQL that this runs is only known in BigQuery, so it is not checked"
        }
        // A lone `END` closes a block of another operation, and a hole has its own finding.
        StatementKind::Unread if words(text).count() > 2 && !text.contains(HOLE_PREFIX) => {
            "this kind of statement is not checked"
        }
        _ => return,
    };
    findings.report(first_line(**query, query.source(statement.range)), message);
}

fn runs_anywhere(view: VariantView, branch: &Branch) -> bool {
    let is_same = |other: &&Branch| other.range == branch.range;
    let mut variants = view.definition.variants.iter();
    branch.has_run
        || variants.any(|variant| variant.rendering.branches.iter().find(is_same).is_some_and(|it| it.has_run))
}

/// An include, a lookup or a loop can choose SQL by a variable too, but which of its choices have been seen cannot be told.
fn check_hidden_choices(findings: &mut Findings, view: VariantView) {
    let is_never_set =
        |name: &&Name| view.definition.variants.iter().all(|it| !it.build.environment.variables.contains_key(*name));
    let unset: Vec<_> = view.rendering.unset_variables.iter().filter(is_never_set).collect();
    if unset.is_empty() {
        return;
    }
    let script = view.file.script();
    let includes = view.snapshot.includes().uses_of_variable_readers(script);
    let choice = view.snapshot.includes().variable_sources(script).into_iter().find_map(|source| {
        let influence = script.influence([source]);
        let is_include = includes.contains(&source);
        let lookup = influence.lookups.first().copied().filter(|_| influence.shapes_sql);
        lookup.or((is_include && influence.is_printed).then_some(source))
    });
    if let Some(choice) = choice {
        let message =
            format!("the SQL that this chooses by {} is not checked; set it with {ADVICE}", quoted_few(unset));
        findings.report(first_line(view, choice), message);
    }
}

fn first_line(view: VariantView, range: TextRange) -> TextRange {
    range.intersect(layout::line_at(view.file, range.start())).unwrap_or(range)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_silent};

    /// The findings that are not about the audit columns, each as its rule and message.
    fn reported(fixture: &str) -> Vec<String> {
        let findings = Fixture::new(&fixture.replace("VARS", "dataform.projectConfig.vars")).all_findings().into_iter();
        findings
            .filter(|it| it.rule.name != "missing-audit-column")
            .map(|it| format!("{}: {}", it.rule.name, it.message))
            .collect()
    }

    fn rules(fixture: &str) -> Vec<String> {
        reported(fixture).iter().filter_map(|finding| Some(finding.split_once(':')?.0.to_owned())).collect()
    }

    #[test]
    fn names_the_branch_or_the_value() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: ${dataform.projectConfig.vars.env === 'dev' ? 'LIMIT 10' : ''}
                                                                      ^^^^^^^^^^ info: no environment runs this branch, so it is not checked; add one to `vars` in cortex-lsp.yaml
        "#]],
        );
        check(
            &RULE,
            "SELECT 1 AS one LIMIT ${dataform.projectConfig.vars.rows}",
            expect![[r#"
            example.js: SELECT 1 AS one LIMIT ${dataform.projectConfig.vars.rows}
                                              ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ info: this value is not known here, so the SQL that it gives is not checked; `vars` in cortex-lsp.yaml can give it
        "#]],
        );
    }

    #[test]
    fn the_branch_for_an_unset_variable_is_checked() {
        assert_eq!(rules("SELECT 1 AS one ${VARS.dev ? '' : 'FROM ((('}"), ["sql-syntax"]);
    }

    #[test]
    fn a_table_that_no_environment_publishes_is_unchecked() {
        let fixture = "//- definitions/a.js\nif (VARS.env === 'prod') publish('a').query('SELECT 1 AS one');";
        assert!(rules(fixture).contains(&RULE.name.to_owned()));
        assert!(
            !rules(&format!("{fixture}\n//- /cortex-lsp.yaml\nvars: {{ env: prod }}")).contains(&RULE.name.to_owned())
        );
    }

    #[test]
    fn what_an_include_or_a_lookup_chooses_is_unchecked_until_its_variable_is_set() {
        let include = "//- /src/dataform_includes/rows.js\nexports.limit = () => (VARS.env ? 'LIMIT 1' : '');";
        for choice in
            ["rows.limit()", "{ dev: 'LIMIT 1' }[VARS.env] ?? ''", "(VARS.env?.split(',') ?? []).map(() => 'LIMIT 1')"]
        {
            let fixture = format!("SELECT 1 AS one ${{{choice}}}\n{include}");
            assert_eq!(rules(&fixture), [RULE.name], "{choice}");
            assert_eq!(rules(&format!("{fixture}\n//- /cortex-lsp.yaml\nvars: {{ env: dev }}")), [""; 0]);
        }
    }

    #[test]
    fn quoted_values_defaults_and_branches_on_settings_are_exempt() {
        check_silent(
            &RULE,
            "SELECT '${dataform.projectConfig.vars.a}' AS a, ${dataform.projectConfig.vars.b || 1} AS b
             ${tableConfig.few ? 'LIMIT 1' : ''}",
        );
    }

    #[test]
    fn a_finding_names_its_environment_and_readers_see_the_same_one() {
        let environments = "//- /cortex-lsp.yaml\nvars: [{ env: dev, team: a }, { env: prod, team: a }]";
        expect![[r#"
            [
                "unknown-column: there is no column `nope` here (with `env=prod` only)",
            ]
        "#]]
        .assert_debug_eq(&reported(&format!(
            "SELECT 1 AS n FROM (SELECT 1 AS a) ${{VARS.env === 'prod' ? 'WHERE nope' : ''}}\n{environments}"
        )));
        let fixture = format!(
            "//- definitions/up.js
publish('up', {{ type: 'view', schema: VARS.env }}).query(`SELECT 1 AS ${{VARS.env}}`);
//- down.sql view
SELECT ${{VARS.env}} AS n FROM ${{ctx.ref('up')}}
{environments}"
        );
        let wrong = ["unknown-column", "unresolved-ref", "duplicate-table"];
        assert!(!rules(&fixture).iter().any(|rule| wrong.contains(&rule.as_str())), "{:?}", reported(&fixture));
    }

    #[test]
    fn a_variable_in_a_schema_a_ref_or_an_operation_hides_no_other_finding() {
        let found = |options: &str, from: &str, chained: &str| {
            let mut found = Fixture::new(&format!(
                "//- definitions/a.js\n// ___MODULE_CONTEXT___\nconst {{ vars }} = dataform.projectConfig;\n\
                 const raw = config.product[moduleContext.moduleId].sources.sapModule.datasetId;\n\
                 publish('a', {{ type: 'table', database: 'acme-data', schema: {options} }}){chained}.query((ctx) => `\
                 WITH spare AS (SELECT 1 AS n) SELECT t.bukrs AS company, NOPE(1) AS n FROM ${{ctx.ref(raw, 't001')}} AS t {from}`);"
            ))
            .all_findings();
            found.retain(|finding| *finding.rule != RULE);
            found.into_iter().map(|finding| finding.rule.name).collect::<Vec<_>>()
        };
        let plain = found("'products'", "", "");
        assert!(
            ["unknown-function", "missing-audit-column", "unused-cte"].iter().all(|it| plain.contains(it)),
            "{plain:?}"
        );
        assert_eq!(found("vars.out", "", ""), plain);
        assert_eq!(found("'products'", "", ".postOps(() => `GRANT ${vars.role} ON SCHEMA a TO 'b'`)"), plain);
        let joined = found("'products'", ", ${ctx.ref(vars.other, 'b')} AS b", "");
        assert!(
            ["unknown-function", "field-suffix", "missing-audit-column"].iter().all(|it| joined.contains(it)),
            "{joined:?}"
        );
    }

    #[test]
    fn dynamic_sql_is_unchecked() {
        let operation =
            |sql: &str| rules(&format!("//- definitions/a.js\noperate('a', `{sql}`);")).contains(&RULE.name.to_owned());
        assert!(operation("EXECUTE IMMEDIATE 'SELECT 1'") && !operation("SELECT 1"));
    }

    #[test]
    fn the_variables_of_the_workflow_settings_are_set() {
        assert_eq!(
            rules("SELECT 1 AS one LIMIT ${VARS.rows}\n//- /src/workflow_settings.yaml\nvars: { rows: '5' }"),
            [""; 0]
        );
    }

    #[test]
    fn a_definition_that_needs_the_absent_config_is_not_called_clean() {
        let fixture = crate::fixture::Fixture::new(
            "//- definitions/a.sqlx
config { type: 'view', schema: config.product.acme_shop_1.targetDatasetId }
SELECT 1 AS one
//- /config/config.yaml absent",
        );
        assert_eq!(fixture.findings(&RULE).len(), 1);
    }
}
