use cortex_model::render::ActionKind;
use cortex_model::text::TextRange;
use cortex_model::workspace::QueryView;
use cortex_sql::resolve::RelationKind;
use cortex_sql::syntax::{ExprId, ExprKind, SelectId, StatementKind, TableId, TypeName};

use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "unsupported-sql",
    severity: Severity::Error,
    summary: "SQL that other databases take, and BigQuery refuses.",
    explanation: "
        A cast takes no length or precision; use `ROUND` or `LEFT`. `ARRAY_AGG` over a window cannot skip NULLs. A view
        cannot be written to. A select that reads its own recursive CTE can have no `DISTINCT`, aggregate or window
        function, and cannot have that CTE on the optional side of a join.",
    wrong: "
        SELECT CAST(vbap.kwmeng AS NUMERIC(15, 2)) AS quantity_kwmeng
        FROM ${source('vbap')} AS vbap",
    right: "
        SELECT ROUND(vbap.kwmeng, 2) AS quantity_kwmeng
        FROM ${source('vbap')} AS vbap",
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    let (query, tree) = (view.query, view.tree);
    for (range, message) in tree.exprs.iter().filter_map(|expr| refused_expression(&expr.kind)) {
        findings.report(view.source(range), message);
    }
    for (table, relation) in query.relations() {
        if let RelationKind::Cte(cte) = *query.kind(table)
            && tree[cte].range.contains_range(tree[table].range)
            && let Some(obstacle) = obstacle_to_recursion(view, table, relation.select)
        {
            let message = format!("the recursive part of `{}` cannot {obstacle}", tree[cte].name.name);
            findings.report(view.source(tree[table].range), message);
        }
    }
    for statement in &tree.statements {
        if let StatementKind::Dml { scope, .. } = statement.kind
            && let Some(&target) = query.tables_of(scope).first()
            && view.action.kind == ActionKind::View
            && view.action.has_known_options
            && view.action.target.dataset.is_some()
            && query.is_own(target)
        {
            let message = format!("`{}` is a view, whose rows cannot be changed", view.name());
            findings.report(view.source(tree[target].range), message);
        }
    }
}

fn refused_expression(kind: &ExprKind) -> Option<(TextRange, &'static str)> {
    match kind {
        ExprKind::Cast { to, .. } if has_parameters(to) => {
            Some((to.range, "a cast takes no length or precision; use `ROUND` or `LEFT`"))
        }
        ExprKind::Call(call) if call.name.is("array_agg") && call.window.is_some() && call.ignores_nulls.is_some() => {
            Some((call.name.range, "`ARRAY_AGG` with `OVER` takes neither `IGNORE NULLS` nor `RESPECT NULLS`"))
        }
        _ => None,
    }
}

fn has_parameters(of: &TypeName) -> bool {
    !of.parameters.is_empty() || of.elements.iter().any(|(_, element)| has_parameters(element))
}

fn obstacle_to_recursion(view: QueryView, table: TableId, select: SelectId) -> Option<&'static str> {
    let has_window = |expr: ExprId| matches!(&view.tree[expr].kind, ExprKind::Call(call) if call.window.is_some());
    if view.tree[select].distinct.is_some() {
        Some("have `DISTINCT`")
    } else if view.tree.aggregates(select) {
        Some("aggregate")
    } else if view.tree.late_exprs(select).any(has_window) {
        Some("call a window function")
    } else {
        view.query.may_be_unmatched(table).then_some("read it on the optional side of a join")
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::fixture::{Fixture, check_silent};

    fn recursive(step: &str, last: &str) -> String {
        format!("WITH RECURSIVE s AS (SELECT 1 AS m), t AS (SELECT 1 AS n UNION ALL {step}) {last}")
    }

    fn deleting(kind: &str) -> String {
        let action = format!("publish('a', {{ type: '{kind}', schema: 'products' }}).query('SELECT 1 AS a')");
        format!("//- definitions/a.js\n{action}.postOps((ctx) => `DELETE FROM ${{ctx.self()}} WHERE TRUE`);")
    }

    #[test]
    fn reports_what_bigquery_refuses() {
        let steps = [
            "SELECT DISTINCT n + 1 FROM t",
            "SELECT MAX(n) FROM t",
            "SELECT ROW_NUMBER() OVER () FROM t",
            "SELECT m FROM s LEFT JOIN t ON n = m",
            "SELECT m FROM t FULL JOIN s ON n = m",
        ];
        let others = [
            "SELECT SAFE_CAST(['a'] AS ARRAY<STRING(10)>) AS a".into(),
            "SELECT ARRAY_AGG(x IGNORE NULLS) OVER () AS a FROM UNNEST([1]) AS x".into(),
            deleting("view"),
        ];
        for query in steps.map(|step| recursive(step, "SELECT n FROM t")).into_iter().chain(others) {
            assert_eq!(Fixture::new(&query).findings(&RULE).len(), 1, "{query}");
        }
    }

    #[test]
    fn their_neighbours_are_fine() {
        for query in [
            recursive("SELECT n + 1 FROM t LEFT JOIN s ON n = m", "SELECT DISTINCT MAX(n) AS n FROM t"),
            recursive(
                "SELECT n + (SELECT MAX(m) FROM s) FROM t JOIN (SELECT DISTINCT m FROM s) ON n = m",
                "SELECT 1 AS a",
            ),
            "WITH t AS (SELECT 1 AS n) SELECT n FROM (WITH t AS (SELECT DISTINCT n FROM t) SELECT n FROM t)".into(),
            "SELECT LAST_VALUE(x IGNORE NULLS) OVER (ORDER BY x) AS a FROM UNNEST([1]) AS x".into(),
            deleting("table"),
        ] {
            check_silent(&RULE, &query);
        }
    }
}
