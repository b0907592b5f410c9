use std::cell::LazyCell;

use cortex_model::conventions::{SapField, SapQuery};
use cortex_model::render::{ActionKind, Role};
use cortex_model::sap::Lifecycle;
use cortex_model::workspace::{QueryView, TableView};
use cortex_sql::resolve::ColumnId;
use cortex_sql::syntax::{ExprId, ExprKind, JoinKind, Literal, Operator, SelectId, TableId};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::edits::sap::add_fields;
use crate::edits::{Change, Draft, sql};
use crate::rules::snapshots::is_snapshot;
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "stranded-row",
    severity: Severity::Warning,
    summary: "An incremental table that filters on a field that changes, or reads a table whose rows move out.",
    explanation: "
        A merge adds and updates rows, and never removes one. An item that is cleared, deleted, rejected, blocked or completed
        stops coming from the query, so it stays in the table as it last was. The same happens to `bsid` and `bsik`, unless the
        cleared items are read too. Exempt are a filter that keeps only rows in their final state, a snapshot with the day in its
        key, and a table that overwrites partitions or whose operations remove rows. The fix outputs the field, for readers to filter on.",
    wrong: "
        //- items.sql incremental item_posnr
        SELECT vbap.posnr AS item_posnr
        FROM ${source('vbap')} AS vbap
        WHERE vbap.abgru = ''",
    right: "
        //- items.sql incremental item_posnr
        SELECT vbap.posnr AS item_posnr, vbap.abgru AS rejection_reason_abgru
        FROM ${source('vbap')} AS vbap",
    checks: &[Check::Table(check)],
};

/// The status of a document that has been fully processed.
const COMPLETE: &str = "C";

fn check(findings: &mut Findings, table: TableView) {
    let is_incremental = table.is_stored() && table.action.kind == ActionKind::Incremental;
    let Some(view) = table.main_query(true).filter(|_| is_incremental) else { return };
    let query = view.query;
    let is_exempt = LazyCell::new(|| {
        table.action.overwrites_partitions || removes_rows(table) || is_snapshot(view, &query.clock_reads())
    });
    for select in selects_giving_rows(query) {
        for source in required_tables(query, select) {
            let Some(target) = query.sap_table(source).and_then(|raw| raw.moves_to.as_ref()) else { continue };
            let reads_target =
                query.relations().any(|(it, _)| query.sap_table(it).is_some_and(|raw| raw.name == *target));
            if !reads_target && !*is_exempt {
                let message = format!(
                    "rows move from `{}` to `{target}`, but stay in the incremental `{}` for ever; rebuild it in full, or read both",
                    query.table_name(source),
                    table.name()
                );
                findings.report(
                    view.source_of_name(view.tree[source].name().map_or(view.tree[source].range, |it| it.range)),
                    message,
                );
            }
        }
        for term in row_filters(query, select) {
            let Some((column, field, lifecycle)) = changing_field(query, term).filter(|_| !*is_exempt) else {
                continue;
            };
            let message = format!(
                "`{}.{}` changes {}, and a row that then fails this filter stays in the incremental `{}` for ever",
                field.table.name,
                field.name,
                lifecycle.occasion(),
                table.name()
            );
            let report = findings.report(view.source(view.tree[term].range), message);
            if can_output_instead(view, select, term, column) {
                let title = format!("Output `{}` instead of filtering on it{}", field.name, view.also_in_annotation());
                report.unsafe_fix(title, view.defer(move |view| output_instead(view, select, term, column)));
            }
        }
    }
}

/// Whether a statement before or after the query may delete rows.
fn removes_rows(table: TableView) -> bool {
    let mut operations = table.queries().filter(|view| view.query.sql.role != Role::Query);
    operations.any(|view| {
        let mut words = view.tree.tokens.iter().map(|token| &view.sql()[token.range]);
        words.any(|word| ["DELETE", "TRUNCATE", "CALL", "EXECUTE"].iter().any(|verb| verb.eq_ignore_ascii_case(word)))
    })
}

/// The selects without whose rows the output has none: the outermost, and those of the tables that they require.
fn selects_giving_rows(query: &SapQuery) -> Vec<SelectId> {
    let (mut pending, mut seen, mut found) = (query.root_selects(), FxHashSet::default(), Vec::new());
    while let Some(select) = pending.pop() {
        if seen.insert(select) {
            found.push(select);
            let inner = required_tables(query, select).filter_map(|table| query.inner_query(table));
            pending.extend(inner.flat_map(|inner| query.selects_of(inner)));
        }
    }
    found
}

fn required_tables(query: &SapQuery, select: SelectId) -> impl Iterator<Item = TableId> {
    query.tables_of(select).iter().copied().filter(|table| query.relation(*table).is_some_and(|it| !it.is_optional))
}

/// The terms of the `WHERE` and of the inner joins.
fn row_filters(query: &SapQuery, select: SelectId) -> impl Iterator<Item = ExprId> {
    let is_inner =
        |table: &&TableId| query.tree[**table].join.as_ref().is_some_and(|join| join.kind == JoinKind::Inner);
    let joined = query.tables_of(select).iter().filter(is_inner).flat_map(|table| query.join_terms(*table));
    joined.chain(query.filter_terms(select))
}

/// A stored column whose change can make a row fail a term that it has passed.
fn changing_field(query: &SapQuery, term: ExprId) -> Option<(ColumnId, SapField, Lifecycle)> {
    let columns = query.columns_in(term);
    let mut changing = query.sources(columns.clone()).filter_map(|(_, column)| {
        let field = query.sap_field(column)?;
        let lifecycle = field.known().filter(|known| !known.is_key)?.changes?;
        Some((column, field, lifecycle))
    });
    let found = changing.find(|(column, _, lifecycle)| !keeps_final_state(query, term, *column, *lifecycle))?;
    // With `OR`, a term may let through the rows that are stored already, or all that have changed.
    let lets_updates_through = query.reads_own_table(columns.clone()) || !query.stamped_tables(columns).is_empty();
    (query.is_resolved(term) && !lets_updates_through).then_some(found)
}

/// As with `augdt IS NOT NULL`, `loekz = 'L'` and `gbstk = 'C'`.
fn keeps_final_state(query: &SapQuery, term: ExprId, stored: ColumnId, lifecycle: Lifecycle) -> bool {
    let tree = &query.tree;
    let is_it = |operand: &ExprId| query.plain_column(*operand).is_some_and(|column| query.original(column) == stored);
    let (subjects, values): (Vec<ExprId>, Vec<ExprId>) = tree[term].operands.iter().partition(|operand| is_it(operand));
    let texts = values.iter().map(|value| match &tree[tree.unnested(*value)].kind {
        ExprKind::Literal(Literal::String(text)) => Some(text.trim()),
        _ => None,
    });
    let texts = texts.collect_vec();
    let is_blank = |text: &Option<&str>| text.is_some_and(|text| text.trim_matches('0').is_empty());
    let is_equality =
        matches!(tree[term].kind, ExprKind::Binary(Operator::Equal) | ExprKind::In { negated: false, .. });
    match &tree[term].kind {
        ExprKind::Binary(Operator::Or) => {
            let mut reading = values
                .iter()
                .map(|it| tree.unnested(*it))
                .filter(|it| query.sources(query.columns_in(*it)).any(|(_, it)| it == stored));
            reading.all(|alternative| keeps_final_state(query, alternative, stored, lifecycle))
        }
        _ if subjects.is_empty() => false,
        ExprKind::IsNull { negated } => *negated,
        _ if !lifecycle.is_final() => lifecycle == Lifecycle::Status && is_equality && texts == [Some(COMPLETE)],
        _ if is_equality => !texts.iter().any(is_blank),
        ExprKind::Binary(Operator::NotEqual) | ExprKind::In { negated: true, .. } => texts.iter().all(is_blank),
        // A blank date fails any comparison.
        ExprKind::Binary(Operator::Less | Operator::LessOrEqual | Operator::Greater | Operator::GreaterOrEqual)
        | ExprKind::Between { .. } => true,
        _ => false,
    }
}

/// Whether the term reads only that field of a raw table, in the outermost select, which has a row for each of its rows.
fn can_output_instead(view: QueryView, select: SelectId, term: ExprId, column: ColumnId) -> bool {
    let query = view.query;
    query.root_selects() == [select]
        && !query.folds_rows(select)
        && !query.ranks_rows(select)
        && query.columns_in(term).into_iter().all(|read| read == column)
        && query.raw_field(column).is_some()
        && view.tree[select].filter.and_then(|clause| sql::remove_condition(view, clause, term)).is_some()
}

fn output_instead(view: QueryView, select: SelectId, term: ExprId, column: ColumnId) -> Option<Change> {
    let query = view.query;
    let mut draft = Draft::new(view.snapshot);
    draft.apply(&Change::of(view.path(), [sql::remove_condition(view, view.tree[select].filter?, term)?]))?;
    if !query.named_columns().any(|(output, _)| query.original(output) == column) {
        let (table, names) = (query.stored_in(column)?, [query[column].name.clone()]);
        draft.step(TableView::defer(&view, |it| add_fields(it.main_query(true)?, table, &names)))?;
    }
    Some(draft.finish())
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_no_fix, check_silent};

    fn items(table: &str, rest: &str) -> String {
        format!(
            "//- items.sql incremental client_mandt
SELECT
  t.mandt AS client_mandt,
  t.recordstamp AS source_last_updated_at
FROM ${{source('{table}')}} AS t
{rest}"
        )
    }

    #[test]
    fn outputs_the_field_instead() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            items.js: WHERE vbap.abgru = ''
                            ^^^^^^^^^^^^^^^ warning: `vbap.abgru` changes when an item is rejected, and a row that then fails this filter stays in the incremental `items` for ever [unsafe: Output `abgru` instead of filtering on it here and in items.yaml]
        "#]],
        );
        let conditions =
            "${sql_helper.buildDynamicWhere([\n  't.augdt IS NULL',\n  incremental.getFilter(ctx, ['t'])\n])}";
        check_fix(
            &RULE,
            &items("bseg", conditions),
            expect![[r#"
            annotations/items.yaml
            +  - name: clearing_date_augdt
            +    description: Clearing Date
            definitions/items.js
            +  t.augdt AS clearing_date_augdt,
            -  't.augdt IS NULL',
        "#]],
        );
        let typed = "WHERE t.werks = '1000'\n  AND IFNULL(t.loekz, '') != 'L'\n  ${ctx.when(ctx.incremental(), 'AND ' + incremental.getFilter(ctx, ['t']))}";
        check_fix(
            &RULE,
            &items("ekpo", typed),
            expect![[r#"
            annotations/items.yaml
            +  - name: deletion_flag_loekz
            +    description: Deletion Flag
            definitions/items.js
            +  t.loekz AS deletion_flag_loekz,
            -  AND IFNULL(t.loekz, '') != 'L'
        "#]],
        );
    }

    #[test]
    fn open_items_move_out() {
        check(
            &RULE,
            &items("bsid", ""),
            expect![[r#"
            items.js: FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bsid')} AS t
                                                                                ^^^^ warning: rows move from `bsid` to `bsad`, but stay in the incremental `items` for ever; rebuild it in full, or read both
        "#]],
        );
        check_silent(&RULE, &items("bsid", "UNION ALL SELECT mandt, recordstamp FROM ${source('bsad')}"));
        check_silent(&RULE, &items("bsad", "WHERE t.augdt IS NOT NULL AND t.augbl != '0100000000'"));
    }

    #[test]
    fn finds_filters_in_joins_and_ctes() {
        check_no_fix(&RULE, &items("vbap", "JOIN ${source('vbak')} AS h ON t.vbeln = h.vbeln AND h.lifsk != ''"));
        check_no_fix(
            &RULE,
            "
            //- items.sql incremental belnr
            WITH flagged AS (SELECT belnr, augdt IS NULL AS is_open FROM ${source('bseg')})
            SELECT belnr FROM flagged WHERE is_open",
        );
        for condition in ["t.gbstk != 'C'", "t.gbstk IN ('A', 'B')", "t.faksk = '' OR t.auart = 'TA'"] {
            assert_eq!(
                Fixture::new(&items("vbak", &format!("WHERE {condition}"))).findings(&RULE).len(),
                1,
                "{condition}"
            );
        }
    }

    #[test]
    fn rows_that_cannot_leave_are_fine() {
        for query in [
            items("bseg", "WHERE t.koart = 'D' AND t.augdt IS NOT NULL AND t.augbl != '' AND t.augdt >= '2024-01-01'"),
            items("vbak", "WHERE t.gbstk = 'C'"),
            items("ekpo", "WHERE t.loekz IN ('L') OR t.elikz = 'X'"),
            items("vbap", "LEFT JOIN ${source('mara')} AS mara ON t.matnr = mara.matnr AND mara.lvorm = ''"),
            items("bseg", "JOIN ${source('bkpf')} AS clearing ON t.augbl = clearing.belnr"),
            items(
                "vbap",
                "WHERE t.abgru = '' ${ctx.when(ctx.incremental(), `OR t.mandt IN (SELECT client_mandt FROM ${ctx.self()})`)}",
            ),
            items("bseg", "WHERE t.augdt IS NULL").replace(" incremental client_mandt", ""),
            items("bsid", "")
                .replace("incremental client_mandt\nSELECT", "incremental day\nSELECT CURRENT_DATE() AS day,"),
        ] {
            check_silent(&RULE, &query);
        }
    }

    #[test]
    fn an_operation_may_delete_them() {
        check_silent(
            &RULE,
            r#"
            //- definitions/items.js
            publish("items", { type: "incremental", uniqueKey: ["belnr"] })
              .query((ctx) => `SELECT belnr FROM ${ctx.ref("sap_foundation", "bseg")} WHERE augdt IS NULL`)
              .postOps((ctx) => `DELETE FROM ${ctx.self()} WHERE belnr IN (SELECT augbl FROM ${ctx.ref("sap_foundation", "bseg")})`);"#,
        );
    }

    #[test]
    fn a_filter_that_a_window_depends_on_is_not_dropped() {
        let latest = "QUALIFY ROW_NUMBER() OVER (PARTITION BY t.mandt ORDER BY t.recordstamp DESC) = 1";
        check_no_fix(&RULE, &items("vbap", &format!("WHERE t.abgru = '' {latest}")));
    }
}
