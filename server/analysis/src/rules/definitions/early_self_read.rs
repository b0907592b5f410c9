use cortex_model::render::{RefKind, Role};
use cortex_model::workspace::{QueryView, TableView};
use cortex_sql::syntax::{Statement, StatementKind};

use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "early-self-read",
    severity: Severity::Error,
    summary: "A query or a pre-operation that uses its own table before the first run has made it.",
    explanation: "
        Only an incremental run finds the table there, so put such SQL under `ctx.when(ctx.incremental(), …)`. Nothing is
        reported if a pre-operation or one of its `dependencies` might create the table, or if it is tested for.",
    wrong: "
        //- orders.sql incremental order_vbeln
        SELECT vbak.vbeln AS order_vbeln
        FROM ${source('vbak')} AS vbak
        WHERE vbak.vbeln > (SELECT MAX(order_vbeln) FROM ${ctx.self()})",
    right: "
        //- orders.sql incremental order_vbeln
        SELECT vbak.vbeln AS order_vbeln
        FROM ${source('vbak')} AS vbak
        ${ctx.when(ctx.incremental(), `WHERE vbak.vbeln > (SELECT MAX(order_vbeln) FROM ${ctx.self()})`)}",
    checks: &[Check::Table(check)],
};

fn check(findings: &mut Findings, table: TableView) {
    let is_early =
        |view: &QueryView| !view.query.sql.incremental && matches!(view.query.sql.role, Role::PreOp | Role::Query);
    let early = || table.queries().filter(is_early);
    let is_plain = |view: QueryView| view.tree.errors.is_empty() && view.tree.statements.iter().all(makes_no_table);
    let may_exist = !table.action.dependencies.is_empty() || !early().all(is_plain);
    if !table.action.kind.is_dataset() || !table.action.has_known_options || may_exist {
        return;
    }
    for view in early() {
        let own = view.query.sql.refs.iter().filter(|found| found.kind == RefKind::Own).filter_map(|found| found.sql);
        for name in own {
            if view
                .query
                .stored_tables()
                .any(|(id, _)| view.query.is_own(id) && view.tree[id].range.contains_range(name))
            {
                let message = format!(
                    "`{}` does not exist yet on its first run; use it only under `ctx.when(ctx.incremental(), …)`",
                    table.name()
                );
                findings.report(view.source(name), message);
            }
        }
    }
}

fn makes_no_table(statement: &Statement) -> bool {
    use StatementKind::{Declare, Dml, Query, Set};
    matches!(statement.kind, Query(_) | Dml { .. } | Declare { .. } | Set { .. })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::fixture::Fixture;

    fn rules(kind: &str, before: &str, filter: &str) -> Vec<&'static str> {
        let fixture = Fixture::new(&format!(
            "//- definitions/a.js
publish('a', {{ type: '{kind}', schema: 'products' }}).preOps((ctx) => {before})
  .query((ctx) => `SELECT x FROM (SELECT 1 AS x) {filter}`)
  .postOps((ctx) => `SELECT x FROM ${{ctx.self()}}`);"
        ));
        let names = fixture.all_findings().into_iter().map(|finding| finding.rule.name);
        names.filter(|name| [RULE.name, "unknown-column"].contains(name)).collect()
    }

    const WATERMARK: &str = "`DECLARE mark DEFAULT (SELECT MAX(x) FROM ${ctx.self()})`";
    const NEWER: &str = "WHERE x > (SELECT MAX(x) FROM ${ctx.self()})";

    #[test]
    fn the_first_run_has_no_table_to_read() {
        assert_eq!(rules("incremental", WATERMARK, ""), [RULE.name]);
        assert_eq!(rules("incremental", "`DELETE FROM ${ctx.self()} WHERE TRUE`", ""), [RULE.name]);
        assert_eq!(rules("view", "[]", NEWER), [RULE.name]);
    }

    #[test]
    fn it_may_be_made_or_tested_for_first() {
        for (before, filter) in [
            ("`CREATE TABLE IF NOT EXISTS ${ctx.self()} (x INT64)`", NEWER),
            ("`BEGIN DELETE FROM ${ctx.self()} WHERE TRUE; EXCEPTION WHEN ERROR THEN SELECT 1; END`", ""),
            (&format!("ctx.when(ctx.incremental(), {WATERMARK})"), "${ctx.when(ctx.incremental(), 'WHERE x > mark')}"),
            ("[]", "-- ${ctx.self()}"),
        ] {
            assert_eq!(rules("incremental", before, filter), [""; 0], "{before}");
        }
    }

    #[test]
    fn nor_has_it_the_variables_of_an_incremental_run() {
        let before = format!("ctx.when(ctx.incremental(), {WATERMARK})");
        assert_eq!(rules("incremental", &before, "WHERE x > mark"), ["unknown-column"]);
    }
}
