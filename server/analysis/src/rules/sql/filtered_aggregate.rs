use cortex_model::conventions::{Filter, SapQuery};
use cortex_model::render::Role;
use cortex_model::workspace::QueryView;
use cortex_sql::facts::Verdict;
use cortex_sql::resolve::{ColumnId, Part};
use cortex_sql::syntax::{Call, ExprId, ExprKind, SelectId, TableId};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "filtered-aggregate",
    severity: Severity::Warning,
    summary: "An aggregate or a window over incrementally filtered rows.",
    explanation: "
        An incremental run sees only the changed rows, so a partial total replaces the whole one. `LEAD` is wrong with a row
        filter after it too: the stored row that a new one should close has not changed, and is never updated.

        It is right to recompute every row of each changed key, to filter on a header whose key is among the groups, and to
        filter on the aggregated stamp. Keeping the newest row of each key is exempt as well.",
    wrong: "
        //- counts.sql incremental order_vbeln
        SELECT vbap.vbeln AS order_vbeln, COUNT(*) AS item_count, MAX(vbap.recordstamp) AS source_last_updated_at
        FROM ${source('vbap')} AS vbap
        ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}
        GROUP BY 1",
    right: "
        //- counts.sql incremental order_vbeln
        WITH changed AS (
          SELECT DISTINCT mandt, vbeln FROM ${source('vbap')} AS vbap
          ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}
        )
        SELECT vbap.vbeln AS order_vbeln, COUNT(*) AS item_count, MAX(vbap.recordstamp) AS source_last_updated_at
        FROM ${source('vbap')} AS vbap JOIN changed USING (mandt, vbeln)
        GROUP BY 1",
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    let query = view.query;
    let filters = (query.sql.incremental && query.sql.role == Role::Query).then(|| query.incremental_filters());
    let Some(filters) = filters.filter(|filters| !filters.is_empty() && query.problems.is_empty()) else { return };
    let folds = |expr: &ExprId| view.tree.is_aggregate(*expr) || view.tree.is_window_call(*expr);
    let is_in_filter = |call: &ExprId| {
        filters
            .iter()
            .any(|it| it.part == Part::Where && view.tree[it.term].range.contains_range(view.tree[*call].range))
    };
    let mut calls = view.tree.all_exprs().map(|(expr, _)| expr).filter(folds).collect_vec();
    calls.retain(|call| !is_in_filter(call) && !only_finds_newest(query, *call));
    // A query that reads its stored rows may well add the new ones to them.
    if calls.is_empty() || query.reads_own_table(query.named_columns().map(|(column, _)| column)) {
        return;
    }

    let used = used_exprs(query);
    let mut judged = FxHashSet::default();
    for call in calls.into_iter().filter(|call| used.contains(call)) {
        let (Some(place), ExprKind::Call(function)) = (query.place(call), &view.tree[call].kind) else { continue };
        // The aggregates of a select all see the same rows, while each window has its own.
        if !judged.insert((place.select, view.tree.is_window_call(call).then_some(call))) {
            continue;
        }
        let Some(consequence) = consequence(query, &filters, place.select, call) else { continue };
        let name = function.name.name.to_uppercase();
        findings.report(
            view.source(function.name.range),
            format!("`{name}` {consequence}; recompute every row of each changed key"),
        );
        return;
    }
}

/// The expressions that the output's values or rows depend on.
fn used_exprs(query: &SapQuery) -> FxHashSet<ExprId> {
    let columns = query.ancestors(query.named_columns().map(|(column, _)| column));
    let items = columns.filter_map(|column| Some(query.expr_of(column)?.1));
    let conditions = query.selects().flat_map(|(_, select)| [select.having, select.qualify]).flatten();
    items.chain(conditions.map(|clause| clause.condition)).flat_map(|expr| query.tree.descendants(expr)).collect()
}

fn consequence(query: &SapQuery, filters: &[Filter], select: SelectId, call: ExprId) -> Option<String> {
    let (bases, behind) = (query.base_tables_of(select), query.selects_behind(select));
    let is_lead = query.tree.builtin_call(call).is_some_and(|(call, _)| call.name.is("lead"));
    let held = query.determined_in_group(select, Some(call));
    let is_one_row = |table: TableId| match held.row(table) {
        Verdict::Proved => true,
        Verdict::Unknown => has_known_key(query, table),
        Verdict::Refuted => false,
    };
    filters.iter().find_map(|filter| {
        let is_partial = |table: &&TableId| {
            bases.contains(table) && !is_one_row(**table) && may_span_rows(query, &bases, call, **table)
        };
        let mut partial = filter.tables.iter().sorted().filter(is_partial);
        if behind.contains(&filter.select) && (filter.select != select || filter.part == Part::Where) {
            let table = query.table_name(*partial.find(|table| !is_read_whole(query, select, filters, **table))?);
            return Some(format!("sees only the changed rows of `{table}`, so its result replaces a whole one"));
        }
        let follows = query.selects_behind(filter.select).contains(&select) && partial.next().is_some();
        (is_lead && follows && !reads_window(query, filter.term))
            .then(|| "changes stored rows, which the filter then leaves out".to_owned())
    })
}

/// Whether the select also reads this table unfiltered, so that the filtered copy only chooses keys.
fn is_read_whole(query: &SapQuery, select: SelectId, filters: &[Filter], filtered: TableId) -> bool {
    let name = query.table_name(filtered);
    let cuts_rows = |select| {
        filters.iter().any(|it| it.select == select && it.tables.iter().any(|it| query.table_name(*it) == name))
    };
    let (mut pending, mut seen) = (vec![select], FxHashSet::default());
    while let Some(select) = pending.pop() {
        if !seen.insert(select) || cuts_rows(select) {
            continue;
        }
        for &table in query.tables_of(select) {
            match query.inner_query(table) {
                Some(inner) => pending.extend(query.selects_of(inner)),
                None if query.table_name(table) == name => return true,
                None => {}
            }
        }
    }
    false
}

/// A table whose key is unknown may be a header, which a group holds once, unless the call is about its own rows.
fn may_span_rows(query: &SapQuery, bases: &[TableId], call: ExprId, table: TableId) -> bool {
    has_known_key(query, table)
        || bases == [table]
        || query.sources(own_columns(query, call)).any(|(source, _)| source == table)
}

fn has_known_key(query: &SapQuery, table: TableId) -> bool {
    query.sap_table(table).is_some_and(|raw| !raw.keys.is_empty())
}

/// `MAX` of a stamp, `ANY_VALUE`, and the ranking of rows by their stamp are right on the changed rows alone.
fn only_finds_newest(query: &SapQuery, call: ExprId) -> bool {
    let are_stamps = |columns: Vec<ColumnId>| !columns.is_empty() && columns.iter().all(|it| query.holds_stamps(*it));
    // Further keys only break ties among the newest.
    let ranks_newest_first = |function: &Call| {
        let first = match function.window.as_ref().zip(query.place(call)) {
            Some((window, place)) if function.name.is("row_number") || function.name.is("rank") => {
                query.tree.window_chain(place.select, window).find_map(|window| window.order_by.first())
            }
            None if function.name.is("array_agg") && takes_one(query, function) => function.order_by.first(),
            _ => None,
        };
        first.is_some_and(|key| key.order.descending == Some(true) && are_stamps(query.columns_in(key.expr)))
    };
    query.tree.builtin_call(call).is_some_and(|(call, _)| call.name.is("any_value") || ranks_newest_first(call))
        || are_stamps(own_columns(query, call))
}

fn takes_one(query: &SapQuery, call: &Call) -> bool {
    let count = call.limit.as_ref().and_then(|limit| limit.count);
    count.is_some_and(|count| &query.tree.text[query.tree[count].range] == "1")
}

/// The columns that a call reads, apart from its partition.
fn own_columns(query: &SapQuery, call: ExprId) -> Vec<ColumnId> {
    let ExprKind::Call(function) = &query.tree[call].kind else { return Vec::new() };
    let is_partition = |operand: &ExprId| function.window.as_ref().is_some_and(|it| it.partition_by.contains(operand));
    query.tree[call]
        .operands
        .iter()
        .filter(|operand| !is_partition(operand))
        .flat_map(|it| query.columns_in(*it))
        .collect()
}

/// Whether a filter reads a stamp that a window has spread over the rows of a key.
fn reads_window(query: &SapQuery, term: ExprId) -> bool {
    let behind = query.ancestors(query.columns_in(term)).filter_map(|column| Some(query.expr_of(column)?.1));
    behind.chain([term]).flat_map(|expr| query.tree.descendants(expr)).any(|part| query.tree.is_window_call(part))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_silent};

    #[test]
    fn reports_a_partial_total() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            counts.js: SELECT vbap.vbeln AS order_vbeln, COUNT(*) AS item_count, MAX(vbap.recordstamp) AS source_last_updated_at
                                                         ^^^^^ warning: `COUNT` sees only the changed rows of `vbap`, so its result replaces a whole one; recompute every row of each changed key (incremental runs only)
        "#]],
        );
    }

    #[test]
    fn follows_the_filter_through_a_cte() {
        check(&RULE, "
            //- counts.sql incremental order_vbeln
            WITH items AS (
              SELECT * FROM ${source('vbap')} AS vbap
            ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}
            )
            SELECT vbeln AS order_vbeln, SUM(kwmeng) OVER (PARTITION BY vbeln) AS quantity, recordstamp AS source_last_updated_at
            FROM items", expect![[r#"
                counts.js: SELECT vbeln AS order_vbeln, SUM(kwmeng) OVER (PARTITION BY vbeln) AS quantity, recordstamp AS source_last_updated_at
                                                        ^^^ warning: `SUM` sees only the changed rows of `vbap`, so its result replaces a whole one; recompute every row of each changed key (incremental runs only)
            "#]]);
    }

    #[test]
    fn lead_is_wrong_with_a_filter_before_or_after_it() {
        check(&RULE, "
            //- counts.sql incremental order_vbeln
            SELECT vbeln AS order_vbeln, LEAD(erdat) OVER (PARTITION BY vbeln ORDER BY erdat) AS valid_to, recordstamp AS source_last_updated_at
            FROM ${source('vbap')} AS vbap
            ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}", expect![[r#"
                counts.js: SELECT vbeln AS order_vbeln, LEAD(erdat) OVER (PARTITION BY vbeln ORDER BY erdat) AS valid_to, recordstamp AS source_last_updated_at
                                                        ^^^^ warning: `LEAD` sees only the changed rows of `vbap`, so its result replaces a whole one; recompute every row of each changed key (incremental runs only)
            "#]]);
        check(&RULE, "
            //- counts.sql incremental order_vbeln
            WITH versions AS (
            SELECT vbeln AS order_vbeln, LEAD(erdat) OVER (PARTITION BY vbeln ORDER BY erdat) AS valid_to, recordstamp AS source_last_updated_at
            FROM ${source('vbap')} AS vbap
            )
            SELECT * FROM versions
            ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['versions.source_last_updated_at'])])}", expect![[r#"
                counts.js: SELECT vbeln AS order_vbeln, LEAD(erdat) OVER (PARTITION BY vbeln ORDER BY erdat) AS valid_to, recordstamp AS source_last_updated_at
                                                        ^^^^ warning: `LEAD` changes stored rows, which the filter then leaves out; recompute every row of each changed key (incremental runs only)
            "#]]);
    }

    #[test]
    fn every_row_of_each_changed_key_may_be_recomputed() {
        check_silent(&RULE, "
            //- counts.sql incremental order_vbeln
            WITH changed AS (
              SELECT DISTINCT mandt, vbeln FROM ${source('vbap')} AS vbap
              ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}
            )
            SELECT vbeln AS order_vbeln, LEAD(erdat) OVER (PARTITION BY vbeln ORDER BY erdat) AS valid_to, recordstamp AS source_last_updated_at
            FROM ${source('vbap')} AS vbap JOIN changed USING (mandt, vbeln)");
        check_silent(
            &RULE,
            "
            //- counts.sql incremental order_vbeln
            WITH changed AS (
              SELECT DISTINCT mandt, vbeln FROM ${source('vbap')} AS vbap
              ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}
            )
            SELECT vbap.vbeln AS order_vbeln, COUNT(*) AS item_count, MAX(vbap.recordstamp) AS source_last_updated_at
            FROM ${source('vbap')} AS vbap
            WHERE vbap.vbeln IN (SELECT vbeln FROM changed)
            GROUP BY 1",
        );
        check_silent(
            &RULE,
            "
            //- counts.sql incremental order_vbeln
            WITH changed AS (
              SELECT DISTINCT mandt, vbeln FROM ${source('vbap')} AS vbap
              ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}
            )
            SELECT vbap.vbeln AS order_vbeln, COUNT(*) AS item_count, MAX(vbap.recordstamp) AS source_last_updated_at
            FROM ${source('vbap')} AS vbap
            WHERE EXISTS (SELECT 1 FROM changed WHERE changed.vbeln = vbap.vbeln)
            GROUP BY 1",
        );
    }

    #[test]
    fn a_filter_on_the_header_keeps_its_groups_whole() {
        check_silent(
            &RULE,
            "
            //- counts.sql incremental order_vbeln
            SELECT vbap.vbeln AS order_vbeln, COUNT(*) AS item_count, MAX(vbak.recordstamp) AS source_last_updated_at
            FROM ${source('vbap')} AS vbap
            JOIN ${source('vbak')} AS vbak ON vbap.mandt = vbak.mandt AND vbap.vbeln = vbak.vbeln
            ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbak'])])}
            GROUP BY 1",
        );
    }

    #[test]
    fn a_filter_may_follow_the_aggregate() {
        check_silent(
            &RULE,
            "
            //- counts.sql incremental order_vbeln
            WITH counts AS (
            SELECT vbap.vbeln AS order_vbeln, COUNT(*) AS item_count, MAX(vbap.recordstamp) AS source_last_updated_at
            FROM ${source('vbap')} AS vbap GROUP BY 1
            )
            SELECT * FROM counts
            ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['counts.source_last_updated_at'])])}",
        );
    }

    #[test]
    fn regrouping_and_keeping_the_newest_row_are_exempt() {
        check_silent(
            &RULE,
            "
            //- counts.sql incremental order_vbeln
            SELECT vbap.vbeln AS order_vbeln, MAX(vbap.recordstamp) AS source_last_updated_at
            FROM ${source('vbap')} AS vbap
            ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}
            GROUP BY 1",
        );
        check_silent(
            &RULE,
            "
            //- items.sql incremental item_posnr
            SELECT
              vbap.posnr AS item_posnr,
              vbap.recordstamp AS source_last_updated_at
            FROM ${source('vbap')} AS vbap
            ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}
            QUALIFY ROW_NUMBER() OVER (PARTITION BY posnr ORDER BY recordstamp DESC) = 1",
        );
    }

    #[test]
    fn the_changed_keys_may_come_from_the_same_cte_as_the_rows() {
        check_silent(
            &RULE,
            "
            //- versions.sql incremental order_vbeln
            WITH items AS (SELECT vbeln, erdat, recordstamp FROM ${source('vbap')}),
            changed AS (
              SELECT vbeln, MIN(erdat) AS since FROM items
              ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['items'])])}
              GROUP BY vbeln
            )
            SELECT vbeln AS order_vbeln, LEAD(erdat) OVER (PARTITION BY vbeln ORDER BY erdat) AS valid_to, recordstamp AS source_last_updated_at
            FROM items JOIN changed USING (vbeln)",
        );
    }

    #[test]
    fn a_tie_among_the_newest_rows_may_be_broken() {
        let first_by = |keys: &str| {
            format!(
                "//- a.sql incremental vbeln
SELECT vbap.vbeln, vbap.matnr FROM ${{source('vbap')}} AS vbap
${{sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}}
QUALIFY ROW_NUMBER() OVER (PARTITION BY vbap.mandt, vbap.vbeln ORDER BY {keys}) = 1"
            )
        };
        check_silent(&RULE, &first_by("vbap.recordstamp DESC, vbap.posnr DESC"));
        assert_eq!(Fixture::new(&first_by("vbap.posnr DESC, vbap.recordstamp DESC")).findings(&RULE).len(), 1);
    }

    #[test]
    fn the_newest_may_be_picked_by_a_named_window_or_an_array() {
        for (item, rest) in [
            (
                "vbap.matnr",
                "QUALIFY ROW_NUMBER() OVER w = 1 WINDOW w AS (PARTITION BY vbap.vbeln ORDER BY vbap.recordstamp DESC, vbap.posnr)",
            ),
            ("ARRAY_AGG(vbap.matnr ORDER BY vbap.recordstamp DESC, vbap.posnr LIMIT 1)", "GROUP BY 1"),
        ] {
            check_silent(
                &RULE,
                &format!(
                    "//- a.sql incremental vbeln
SELECT vbap.vbeln, {item} AS newest FROM ${{source('vbap')}} AS vbap
${{sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}} {rest}"
                ),
            );
        }
    }
}
