use cortex_model::conventions::SapQuery;
use cortex_model::render::{Side, Target};
use cortex_model::sap::RECORD_STAMP;
use cortex_model::workspace::QueryView;
use cortex_sql::keywords::identifier;
use cortex_sql::resolve::Part;
use cortex_sql::syntax::{ExprId, ExprKind, Literal, Operator, SelectId, TableId, TableSource};

use crate::edits::{Change, patterns, sql};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "deleted-rows-kept",
    severity: Severity::Warning,
    summary: "A raw change log that is read without regard to its `operation_flag`.",
    explanation: "
        The dataset that a SAP foundation reads holds every version of each row, and a deletion is one more version. The newest
        row of a key may be that deletion, and leaving deletions out beforehand brings back the version before. The foundation's
        own tables have no deleted rows. An external foundation counts as a log only where the query picks the newest row by
        `recordstamp`. The fix drops deletions after the newest row is picked.",
    wrong: "
        SELECT kna1.kunnr AS customer_kunnr
        FROM ${ctx.ref('sap_raw', 'kna1')} AS kna1
        QUALIFY ROW_NUMBER() OVER (PARTITION BY kna1.mandt, kna1.kunnr ORDER BY kna1.recordstamp DESC) = 1",
    right: "
        SELECT kna1.kunnr AS customer_kunnr
        FROM ${ctx.ref('sap_raw', 'kna1')} AS kna1
        QUALIFY ROW_NUMBER() OVER (PARTITION BY kna1.mandt, kna1.kunnr ORDER BY kna1.recordstamp DESC) = 1
          AND IFNULL(kna1.operation_flag, '') != 'D'",
    checks: &[Check::Query(check)],
};

const DELETION_MARKS: [&str; 2] = ["operation_flag", "is_deleted"];

enum Origin {
    ChangeLog,
    /// Cortex is told that its changes have been applied already.
    ExternalFoundation,
}

fn check(findings: &mut Findings, view: QueryView) {
    let query = view.query;
    if !view.is_published_query() {
        return;
    }
    for (table, relation) in query.relations() {
        let Some(origin) = origin(view, table) else { continue };
        let (name, picking) = (query.table_name(table), picks_newest(query, table));
        let marks = mark_reads(query, table);
        let is_too_early = |mark: &ExprId| {
            query.place(*mark).is_some_and(|place| place.part == Part::Where && Some(place.select) == picking)
                && !asks_for_deletions(query, *mark)
        };
        let is_known = query.selects().all(|(_, select)| !select.incomplete);
        if !is_known || !marks.iter().all(is_too_early) {
            continue;
        }
        let message = match (picking, origin) {
            (Some(_), _) if !marks.is_empty() => {
                format!(
                    "deletions are left out of `{name}` before its newest rows are picked, so a deleted row's earlier version is kept"
                )
            }
            (Some(_), _) => format!("the newest row of `{name}` may be a deletion, and `operation_flag` is not tested"),
            (None, Origin::ChangeLog) if !passes_marks_on(query) => format!(
                "`{name}` is a change log here, with old versions and deletions, and `operation_flag` is not tested; read the foundation's table"
            ),
            (None, _) => continue,
        };
        let place = view.tree[table].name().map_or(view.tree[table].range, |name| name.range);
        let report = findings.report(view.source_of_name(place), message);
        if picking == Some(relation.select)
            && let Some(change) = drop_deletions(view, relation.select, table, &marks)
        {
            report.unsafe_change("Drop deletions after picking the newest row", change);
        }
    }
}

/// What a table is, if it lies in the source dataset of a SAP foundation and may mark deletions.
fn origin(view: QueryView, table: TableId) -> Option<Origin> {
    let TableSource::Path { parts, .. } = &view.tree[table].source else { return None };
    let mut foundations = view.snapshot.project().instances().iter().filter(|it| it.is_sap && it.raw.is_some());
    let target = Target::from_path(parts)?;
    let foundation = foundations.find(|foundation| {
        foundation.raw.as_ref().is_some_and(|raw| {
            target.dataset.as_ref() == Some(&raw.name) && target.project.as_ref().is_none_or(|it| *it == raw.project)
        })
    })?;
    let has_mark = match view.query.sap_table(table) {
        // SAP's dictionary is copied whole.
        Some(raw) => !raw.name.starts_with("dd0") && DELETION_MARKS.iter().any(|mark| raw.field(mark).is_some()),
        None => view.query.stored_table(table).is_none() && picks_newest(view.query, table).is_some(),
    };
    has_mark.then(|| if foundation.is_external() { Origin::ExternalFoundation } else { Origin::ChangeLog })
}

/// The select that ranks a table's rows by their stamp, in a window or in an aggregate such as `ARRAY_AGG`.
fn picks_newest(query: &SapQuery, table: TableId) -> Option<SelectId> {
    let is_stamp = |expr: ExprId| {
        let stored = query.plain_column(expr).map(|column| query.original(column));
        stored.is_some_and(|it| query.stored_in(it) == Some(table) && query[it].name.eq_ignore_ascii_case(RECORD_STAMP))
    };
    query.tree.all_exprs().find_map(|(id, expr)| {
        let ExprKind::Call(call) = &expr.kind else { return None };
        let mut keys = call.window.iter().flat_map(|window| &window.order_by).chain(&call.order_by);
        let is_picking = keys.any(|key| key.order.descending == Some(true) && is_stamp(key.expr));
        Some(query.place(id).filter(|_| is_picking)?.select)
    })
}

/// The expressions that name a deletion mark, unless it is known to be another table's.
fn mark_reads(query: &SapQuery, table: TableId) -> Vec<ExprId> {
    let is_mark = |expr: &ExprId| {
        let is_named = query.tree.implicit_name(*expr).is_some_and(|it| DELETION_MARKS.iter().any(|mark| it.is(mark)));
        let owner = || query.stored_in(query.original(query.plain_column(*expr)?));
        is_named && owner().is_none_or(|owner| owner == table || query.sap_table(owner).is_none())
    };
    query.tree.all_exprs().map(|(expr, _)| expr).filter(is_mark).collect()
}

/// `operation_flag = 'D'` or `is_deleted`, as a term of `WHERE`.
fn asks_for_deletions(query: &SapQuery, mark: ExprId) -> bool {
    let tree = &query.tree;
    let means_deleted = |value: &ExprId| match &tree[*value].kind {
        ExprKind::Literal(Literal::String(flag)) => flag == "D",
        kind => matches!(kind, ExprKind::Literal(Literal::Bool(true))),
    };
    let terms = query.place(mark).map(|place| query.filter_terms(place.select)).unwrap_or_default();
    let term = terms.into_iter().find(|term| tree[*term].range.contains_range(tree[mark].range));
    term.is_some_and(|term| match tree[term].kind {
        ExprKind::Binary(Operator::Equal) | ExprKind::In { negated: false, .. } => {
            tree[term].operands.iter().any(means_deleted)
        }
        _ => term == mark || matches!(tree[term].kind, ExprKind::IsTruth { value: Some(true), negated: false }),
    })
}

/// Whether a star may copy the log with its marks, for readers to judge.
fn passes_marks_on(query: &SapQuery) -> bool {
    query.output().is_none_or(|output| DELETION_MARKS.iter().any(|mark| output.has(mark)))
}

/// Tests the mark in `QUALIFY`, which comes after the windows, and no longer in `WHERE`.
fn drop_deletions(view: QueryView, select: SelectId, table: TableId, early_marks: &[ExprId]) -> Option<Change> {
    let (query, clauses) = (view.query, &view.tree[select]);
    let alias = view.tree[table].alias.as_ref().map(|alias| identifier(&alias.name));
    let condition = patterns::is_not_deletion(alias.as_deref());
    if !clauses.is_standard() || query.folds_rows(select) || alias.is_none() && query.tables_of(select).len() > 1 {
        return None;
    }
    let mut edits = match clauses.qualify {
        Some(clause) => sql::add_conditions(view, clause, &[condition], Side::Right)?,
        None if clauses.windows.is_empty() => vec![sql::append_clause(view, select, &format!("QUALIFY {condition}"))?],
        None => return None,
    };
    if let Some(mark) = early_marks.first() {
        let holds_marks =
            |term: &ExprId| early_marks.iter().all(|it| view.tree[*term].range.contains_range(view.tree[*it].range));
        let term = query.filter_terms(select).into_iter().find(holds_marks)?;
        query.columns_in(term).into_iter().all(|column| Some(column) == query.plain_column(*mark)).then_some(())?;
        edits.push(sql::remove_condition(view, clauses.filter?, term)?);
    }
    Some(Change::of(view.path(), edits))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_no_fix, check_silent};

    const LOG: &str = "${ctx.ref('sap_raw', 'kna1')}";
    const RANK: &str = "ROW_NUMBER() OVER (PARTITION BY mandt, kunnr ORDER BY recordstamp DESC)";

    #[test]
    fn the_newest_row_may_be_a_deletion() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: FROM ${ctx.ref('sap_raw', 'kna1')} AS kna1
                                                   ^^^^ warning: the newest row of `kna1` may be a deletion, and `operation_flag` is not tested [unsafe: Drop deletions after picking the newest row]
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            +AND IFNULL(kna1.operation_flag, '') != 'D'
        "#]],
        );
        check_fix(
            &RULE,
            &format!("SELECT kunnr FROM (\n  SELECT kunnr, {RANK} AS place\n  FROM {LOG}\n)\nWHERE place = 1"),
            expect![[r#"
            definitions/example.js
            +  QUALIFY IFNULL(operation_flag, '') != 'D'
        "#]],
        );
        check_no_fix(
            &RULE,
            &format!(
                "SELECT ARRAY_AGG(name1 ORDER BY recordstamp DESC LIMIT 1)[OFFSET(0)] AS name FROM {LOG} GROUP BY kunnr"
            ),
        );
    }

    #[test]
    fn leaving_deletions_out_first_brings_rows_back() {
        let query = format!("SELECT kunnr\nFROM {LOG}\nWHERE operation_flag != 'D'\nQUALIFY {RANK} = 1");
        check(
            &RULE,
            &query,
            expect![[r#"
            example.js: FROM ${ctx.ref('sap_raw', 'kna1')}
                                                   ^^^^ warning: deletions are left out of `kna1` before its newest rows are picked, so a deleted row's earlier version is kept [unsafe: Drop deletions after picking the newest row]
        "#]],
        );
        check_fix(
            &RULE,
            &query,
            expect![[r#"
            definitions/example.js
            -WHERE operation_flag != 'D'
            +AND IFNULL(operation_flag, '') != 'D'
        "#]],
        );
    }

    #[test]
    fn a_log_is_no_table_of_customers() {
        check(
            &RULE,
            &format!("SELECT kunnr FROM {LOG}"),
            expect![[r#"
            example.js: SELECT kunnr FROM ${ctx.ref('sap_raw', 'kna1')}
                                                                ^^^^ warning: `kna1` is a change log here, with old versions and deletions, and `operation_flag` is not tested; read the foundation's table
        "#]],
        );
    }

    #[test]
    fn any_regard_for_deletions_will_do() {
        for query in [
            format!(
                "SELECT kunnr FROM (SELECT *, {RANK} AS place FROM {LOG}) WHERE place = 1 AND operation_flag != 'D'"
            ),
            format!("SELECT kunnr FROM {LOG} QUALIFY {RANK} = 1 AND is_deleted IS NOT TRUE"),
            format!("SELECT kunnr, operation_flag = 'D' AS is_gone FROM {LOG} QUALIFY {RANK} = 1"),
            format!("SELECT kunnr FROM {LOG} WHERE operation_flag = 'D'"),
            format!("SELECT * FROM {LOG}"),
            format!(
                "SELECT newest.kunnr FROM (SELECT ARRAY_AGG(k ORDER BY recordstamp DESC LIMIT 1)[OFFSET(0)] AS newest
FROM {LOG} AS k GROUP BY kunnr) WHERE newest.operation_flag != 'D'"
            ),
            format!("SELECT kunnr FROM ${{source('kna1')}} QUALIFY {RANK} = 1"),
        ] {
            check_silent(&RULE, &query);
        }
    }

    #[test]
    fn a_table_of_deletions_is_meant_to_have_them() {
        let filtered = |term: &str| RULE.wrong.replace("QUALIFY", &format!("WHERE {term} QUALIFY"));
        check_silent(&RULE, &filtered("kna1.operation_flag = 'D'"));
        assert!(!Fixture::new(&filtered("kna1.operation_flag IN ('I', 'U')")).findings(&RULE).is_empty());
    }
}
