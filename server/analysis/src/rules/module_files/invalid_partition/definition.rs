//! The layout that a definition writes itself, and what in its query rules any layout out.

use cortex_model::render::ActionKind;
use cortex_model::render::options::{OptionQuery, SqlOption};
use cortex_model::table_limits::{MAX_CLUSTER_COLUMNS, partition_range_fault};
use cortex_model::text::{TextRange, TextSize};
use cortex_model::workspace::{QueryView, TableView};
use cortex_sql::syntax::{Body, ExprId, ExprKind, HOLE_PREFIX, Literal, QueryId, Tree};
use itertools::Itertools;

use super::columns::{DATE, INTEGER, MOMENTS, Need, TIMES, judge_cluster};
use crate::edits::{Change, sql};
use crate::rules::Findings;

const FORMS: &str = "BigQuery partitions only by a DATE column, `DATE(column)`, `DATE_TRUNC` and its kin with `HOUR`, \
    `DAY`, `MONTH` or `YEAR`, or `RANGE_BUCKET(column, GENERATE_ARRAY(…))`";

pub(super) fn check(findings: &mut Findings, table: TableView) {
    if !table.is_stored() || !table.has_sound_script() {
        return;
    }
    let is_written = |option: &&OptionQuery| !table.build.gives_layout(option.text());
    let of = |kind| table.action.option_queries.iter().filter(move |option| option.option == kind).filter(is_written);
    for option in of(SqlOption::PartitionBy).chain(of(SqlOption::ClusterBy)) {
        let query = table.resolve_option(option);
        check_option(findings, table.option_view(&query), option);
    }
    let surplus =
        table.action.cluster_by.get(MAX_CLUSTER_COLUMNS).filter(|_| of(SqlOption::ClusterBy).next().is_some());
    if let Some(surplus) = surplus {
        findings.report(surplus.range.unwrap_or(table.action.range), super::too_many_clusters());
    }
    check_order(findings, table);
    check_required_filter(findings, table);
}

fn check_option(findings: &mut Findings, view: QueryView, option: &OptionQuery) {
    if option.is_by_ingestion_time() {
        let message = "a table that is made from a query cannot be partitioned by the time of ingestion";
        findings.report(view.source(option.range), message);
        return;
    }
    // `invalid-option` and `unknown-layout-column` report what is wrong with it as SQL.
    let is_valid = view.tree.errors.is_empty() && view.query.problems.is_empty() && view.query.type_errors.is_empty();
    let Some(select) = view.tree.selects.last().filter(|_| is_valid) else { return };
    for expr in select.items.iter().flat_map(|item| item.exprs()) {
        let range = view.source(view.tree[expr].range);
        let judged = match option.option {
            SqlOption::PartitionBy => partition_column(view.tree, expr)
                .map(|(column, need)| need.judge(&view.sql()[view.tree[column].range], view.query.type_of(column))),
            _ if is_column(view.tree, expr) => {
                Ok(judge_cluster(&view.sql()[view.tree[expr].range], view.query.type_of(expr)))
            }
            _ => Err("BigQuery clusters only by columns, not by expressions or fields".to_owned()),
        };
        match judged {
            Ok(unsuited) => unsuited.into_iter().for_each(|unsuited| unsuited.report(findings, range)),
            Err(message) => drop(findings.report(range, message)),
        }
    }
}

fn is_column(tree: &Tree, expr: ExprId) -> bool {
    matches!(&tree[expr].kind, ExprKind::Path(parts) if parts.len() == 1)
}

/// The column of a partition expression and what that needs of it, or why BigQuery refuses the expression.
fn partition_column(tree: &Tree, expr: ExprId) -> Result<(ExprId, Need), String> {
    let expr = tree.unnested(expr);
    let call = tree.builtin_call(expr).map(|(call, arguments)| (call.name.name.to_uppercase(), arguments));
    let (column, suitable, words) = match call.as_ref().map(|(name, arguments)| (name.as_str(), *arguments)) {
        None => (expr, DATE, "a column alone must be a DATE"),
        Some(("DATE", &[column])) => (column, MOMENTS, "`DATE(column)` needs a TIMESTAMP or DATETIME"),
        Some(("DATE_TRUNC" | "DATETIME_TRUNC" | "TIMESTAMP_TRUNC", &[column, part])) => match &tree[part].kind {
            ExprKind::DatePart(part) if matches!(part.name.as_str(), "MONTH" | "YEAR") => {
                (column, TIMES, "partitions of a month or a year need a date or a time")
            }
            ExprKind::DatePart(part) if matches!(part.name.as_str(), "HOUR" | "DAY") => {
                (column, MOMENTS, "truncating to an hour or a day needs a TIMESTAMP or DATETIME")
            }
            _ => return Err(FORMS.to_owned()),
        },
        Some(("RANGE_BUCKET", &[value, ranges])) => {
            range_fault(tree, ranges).map_or(Ok(()), Err)?;
            // A cast of an INT64 to its own type, as Cortex writes it, is dropped.
            let is_cast = matches!(tree[value].kind, ExprKind::Cast { .. });
            (if is_cast { tree[value].operands[0] } else { value }, INTEGER, "`RANGE_BUCKET` needs an INT64")
        }
        Some(_) => return Err(FORMS.to_owned()),
    };
    if is_column(tree, column) { Ok((column, Need { suitable, words })) } else { Err(FORMS.to_owned()) }
}

fn range_fault(tree: &Tree, ranges: ExprId) -> Option<String> {
    let Some((_, bounds)) = tree.builtin_call(ranges).filter(|(call, _)| call.name.is("GENERATE_ARRAY")) else {
        return Some(FORMS.to_owned());
    };
    let number = |bound: &ExprId| match &tree[*bound].kind {
        ExprKind::Literal(Literal::Number(digits)) => digits.parse::<i64>().ok(),
        _ => None,
    };
    let (start, end, interval) = bounds.iter().map(number).chain([Some(1)]).next_tuple()?;
    partition_range_fault(start?, end?, interval?)
}

/// What BigQuery does with a `LIMIT` after the order is not documented, so that is left alone.
fn check_order(findings: &mut Findings, table: TableView) {
    let layout = match (&table.action.partition_by, table.action.cluster_by.is_empty()) {
        (Some(_), _) => "partition",
        (None, false) => "cluster",
        (None, true) => return,
    };
    let Some(view) = table.main_query(false).filter(|view| view.tree.errors.is_empty()) else { return };
    let inner = |query: &QueryId| if let Body::Nested(inner) = view.tree[*query].body { Some(inner) } else { None };
    let mut queries = std::iter::successors(view.query.root(), inner).map(|query| &view.tree[query]);
    let sorted = queries.find(|query| !query.order_by.is_empty() || query.limit.is_some());
    let Some(query) = sorted.filter(|query| query.limit.is_none()) else { return };
    let by = query.order_by.first().and_then(|key| sql::token_before(view, key.range.start()));
    let order = by
        .and_then(|by| sql::token_before(view, by.range.start()))
        .filter(|it| view.sql()[it.range].eq_ignore_ascii_case("ORDER"));
    let Some((order, last)) = order.zip(query.order_by.last()) else { return };
    let clause = order.range.cover(last.range);
    let report = findings
        .report(view.source(clause), format!("BigQuery cannot {layout} the result of a query that ends in `ORDER BY`"));
    let before = view.sql()[..clause.start().into()].trim_end();
    let removed = TextRange::new(TextSize::of(before), clause.end());
    if let Some(edit) =
        sql::replace(view, removed, "").or_else(|| sql::replace(view, clause, "")).filter(|_| !query.is_order_piped)
    {
        report.unsafe_change("Remove the `ORDER BY`", Change::of(view.path(), [edit]));
    }
}

/// A key that holds the partition column may let BigQuery prune, so that is left alone.
fn check_required_filter(findings: &mut Findings, table: TableView) {
    let action = table.action;
    let Some(partition) = action.partition_by.as_ref().filter(|_| action.requires_partition_filter) else { return };
    let is_merged =
        action.kind == ActionKind::Incremental && !action.unique_keys.is_empty() && !action.overwrites_partitions;
    let is_filtered = action.update_partition_filter.is_some()
        || !action.incremental_predicates.is_empty()
        || action.options_text.contains(HOLE_PREFIX)
        || action
            .unique_keys
            .iter()
            .any(|key| partition.name.split(['(', ')', ',', ' ']).any(|word| word.eq_ignore_ascii_case(&key.name)));
    if is_merged && !is_filtered {
        let message = "`requirePartitionFilter` holds for the merge too, so every run after the first fails; \
            add an `updatePartitionFilter`";
        findings.report(partition.range.unwrap_or(action.range), message);
    }
}
