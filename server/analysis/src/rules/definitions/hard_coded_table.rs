use cortex_model::project::DatasetId;
use cortex_model::render::Target;
use cortex_model::text::TextRange;
use cortex_model::workspace::QueryView;
use cortex_sql::syntax::TableSource;

use crate::edits::script::{self, Code};
use crate::edits::{Change, sql};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "hard-coded-table",
    severity: Severity::Warning,
    summary: "A table of the workspace that is named without `ctx.ref`.",
    explanation: "
        Dataform then does not know to build that table first, and the name stays the same in every environment. Tables
        outside the workspace may be named freely.",
    wrong: "
        SELECT t001.bukrs AS company_code_bukrs
        FROM sap_foundation.t001 AS t001",
    right: "
        SELECT t001.bukrs AS company_code_bukrs
        FROM ${source('t001')} AS t001",
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    let rendered = &view.query.sql;
    let generated =
        || rendered.refs.iter().map(|found| found.sql).chain(rendered.helper_calls.iter().map(|call| call.sql));
    for (table, _) in view.query.stored_tables() {
        let TableSource::Path { parts, range } = &view.tree[table].source else { continue };
        let is_own = view.query.is_own(table);
        // Only a name that is typed here, at least in part, can be blamed on this file.
        let is_typed = || parts.iter().any(|part| rendered.map.to_source(part.range).exact);
        if generated().flatten().any(|sql| sql.contains_range(*range)) || !is_typed() {
            continue;
        }
        let Some(target) =
            Target::from_path(parts).filter(|target| !is_own || target.dataset == view.action.target.dataset)
        else {
            continue;
        };
        let (range, call) = (*range, if is_own { "ctx.self()" } else { "ctx.ref" });
        let report = findings.report(view.source(range), format!("`{}` is named directly; use `{call}`", target.name));
        if change(view, range, &target, is_own).is_some() {
            report.unsafe_fix(
                format!("Use `{call}`"),
                view.defer(move |view| super::with_declaration(**view, &target, change(view, range, &target, is_own)?)),
            );
        }
    }
}

fn change(view: QueryView, range: TextRange, target: &Target, is_own: bool) -> Option<Change> {
    let code = if is_own {
        script::context(view.file, view.source(range).start())
            .map(|it| Code { text: format!("{}.self()", it.text), ..it })?
    } else {
        let table = view.snapshot.resolve(target, view.build.version).target(&target.name)?;
        script::reference(view, &DatasetId { project: table.project?, name: table.dataset? }, &table.name)?
    };
    let replacement = sql::overwrite(view, range, &format!("${{{}}}", code.text))?;
    Some(Change::of(view.path(), code.edits.into_iter().chain([replacement])))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check_fix, check_no_fix, check_silent};

    #[test]
    fn writes_the_ref_like_the_others_and_lists_the_table() {
        check_fix(
            &RULE,
            r"SELECT 1 AS a FROM ${source('t001')}, \`acme-data.sap_foundation.t002\`",
            expect![[r#"
            definitions/example.js
            -SELECT 1 AS a FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')}, \`acme-data.sap_foundation.t002\`
            +SELECT 1 AS a FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')}, ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't002')}
            manifest.yaml
            +        - t002
        "#]],
        );
    }

    #[test]
    fn gives_a_plain_query_its_context() {
        check_fix(
            &RULE,
            "
            //- definitions/a.js
            // ___MODULE_CONTEXT___
            const moduleConfig = config.product[moduleContext.moduleId];
            publish('a', { type: 'view', schema: moduleConfig.targetDatasetId }).query(`SELECT b FROM products.b`);
            //- b.sql view
            SELECT 1 AS b",
            expect![[r#"
                definitions/a.js
                -publish('a', { type: 'view', schema: moduleConfig.targetDatasetId }).query(`SELECT b FROM products.b`);
                +publish('a', { type: 'view', schema: moduleConfig.targetDatasetId }).query((ctx) => `SELECT b FROM ${ctx.ref(moduleConfig.targetDatasetId, 'b')}`);
            "#]],
        );
    }

    #[test]
    fn no_dependency_leads_to_the_raw_dataset() {
        check_no_fix(&RULE, "SELECT 1 AS a FROM sap_raw.t001");
    }

    #[test]
    fn other_tables_and_resolved_names_are_fine() {
        check_silent(&RULE, "SELECT 1 AS a FROM crm.leads, other.t001, ${ctx.resolve('sap_foundation', 't002')}");
    }
}
