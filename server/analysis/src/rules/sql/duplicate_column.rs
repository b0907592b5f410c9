use cortex_model::workspace::QueryView;
use cortex_sql::syntax::{Dml, ExprId, ExprKind, ItemKind, StatementKind};
use itertools::Itertools;

use crate::rules::{Check, Findings, Rule, Severity, quoted_few};

pub(super) static RULE: Rule = Rule {
    name: "duplicate-column",
    severity: Severity::Error,
    summary: "Two output columns of one name, or a column that an `INSERT` or an `UPDATE` writes twice.",
    explanation: "
        The query runs by itself, but BigQuery cannot make a table or view of it. Case does not count. Inside a CTE,
        a repeated name is a mistake only once it is read; see `ambiguous-column`.",
    wrong: "
        SELECT bkpf.waers AS currency_waers, bkpf.hwaer AS currency_waers
        FROM ${source('bkpf')} AS bkpf",
    right: "
        SELECT bkpf.waers AS currency_waers, bkpf.hwaer AS local_currency_hwaer
        FROM ${source('bkpf')} AS bkpf",
    checks: &[Check::Query(check), Check::Query(check_writes)],
};

fn check(findings: &mut Findings, view: QueryView) {
    let Some(output) = super::stored_output(view) else { return };
    let query = view.query;
    let repeats =
        output.columns.iter().filter(|column| output.get(&query[**column].name).is_some_and(|first| first != **column));
    let with_items = repeats.filter_map(|column| Some((*column, query.item_of(*column)?)));
    let intact = with_items.filter(|(_, (select, _))| !view.tree.is_broken(*select)).collect_vec();
    // The columns of one star make one finding.
    for repeats in intact.chunk_by(|(_, (_, left)), (_, (_, right))| left.range == right.range) {
        let (column, (_, item)) = repeats[0];
        let names = quoted_few(repeats.iter().map(|(column, _)| &query[*column].name));
        match (&item.kind, query.name_of(column)) {
            (ItemKind::Expr { .. }, Some(name)) => {
                findings.report(view.source(name.range), format!("an earlier column is also called {names}"))
            }
            _ => findings.report(view.source(item.range), format!("this `*` outputs {names} a second time")),
        };
    }
}

fn check_writes(findings: &mut Findings, view: QueryView) {
    for statement in view.tree.all_statements() {
        match &statement.kind {
            StatementKind::Dml { kind: Dml::Merge(clauses), .. } => {
                clauses.iter().for_each(|clause| check_action(findings, view, &clause.action));
            }
            StatementKind::Dml { kind, .. } => check_action(findings, view, kind),
            _ => {}
        }
    }
}

fn check_action(findings: &mut Findings, view: QueryView, action: &Dml) {
    let written: Vec<ExprId> = match action {
        Dml::Insert(insert) => insert.columns.clone(),
        Dml::Update(assignments) => assignments.iter().map(|assignment| assignment.target).collect(),
        Dml::Delete | Dml::Merge(_) => return,
    };
    let paths = written.into_iter().filter_map(|path| match &view.tree[path].kind {
        ExprKind::Path(parts) if !parts.iter().any(|part| part.is_unknown()) => Some((path, parts)),
        _ => None,
    });
    for (path, _) in paths.duplicates_by(|(_, parts)| parts.iter().map(|part| part.key()).collect_vec()) {
        let range = view.tree[path].range;
        findings.report(view.source(range), format!("this statement already writes `{}`", &view.sql()[range]));
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_silent};

    #[test]
    fn reports_the_later_name_and_a_star_once() {
        check(
            &RULE,
            "
            WITH c AS (SELECT 1 AS n, 2 AS m)
            SELECT a.*, 3 AS N, b.* FROM c AS a, c AS b",
            expect![[r#"
                example.js: SELECT a.*, 3 AS N, b.* FROM c AS a, c AS b
                                             ^ error: an earlier column is also called `N`
                example.js: SELECT a.*, 3 AS N, b.* FROM c AS a, c AS b
                                                ^^^ error: this `*` outputs `n` and `m` a second time
            "#]],
        );
    }

    #[test]
    fn a_statement_writes_a_column_once() {
        for (statement, count) in [
            ("UPDATE d.t SET a = 1, A = 2 WHERE TRUE", 1),
            ("INSERT d.t (a, b, a) VALUES (1, 2, 3)", 1),
            ("MERGE d.t USING d.s ON FALSE WHEN MATCHED THEN UPDATE SET a = 1, a = 2", 1),
            ("UPDATE d.t SET s.a = 1, s.b = 2, a = 3 WHERE TRUE", 0),
            (
                "MERGE d.t USING d.s ON FALSE WHEN MATCHED THEN UPDATE SET a = 1 WHEN NOT MATCHED THEN INSERT (a) VALUES (1)",
                0,
            ),
        ] {
            let fixture = Fixture::new(&format!("//- definitions/a.js\noperate('a').queries('{statement}');"));
            assert_eq!(fixture.findings(&RULE).len(), count, "{statement}");
        }
    }

    #[test]
    fn only_the_stored_names_count() {
        check_silent(
            &RULE,
            r#"
            WITH c AS (SELECT 1 AS n, 2 AS m), unread AS (SELECT 1 AS x, 2 AS x)
            SELECT * FROM c JOIN c AS d USING (n, m)
            UNION ALL
            SELECT n, n FROM c
            //- definitions/look.js
            operate("look").queries("SELECT 1 AS n, 2 AS n");"#,
        );
    }

    #[test]
    fn a_row_selected_as_a_value_is_no_column() {
        check_silent(
            &RULE,
            "
            WITH latest AS (SELECT AS VALUE plant FROM ${source('t001w')} AS plant)
            SELECT *, werks AS plant FROM latest",
        );
    }
}
