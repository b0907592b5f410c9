//! Keeps an existing audit stamp complete, and the incremental filter in step with it.

use super::extend_filter;
use crate::definition::{QueryView, TableView};
use crate::edits::audit::StampPlan;
use crate::edits::{Change, Draft, sql};
use crate::query::{ColumnId, Origin, Query};
use crate::syntax::sql::TableId;

/// A change to a table, after which its stamp and its filter also cover the sources that supply columns, if they can.
pub fn with_stamps(table: TableView, change: &Change) -> Option<Change> {
    let mut draft = Draft::new(table.snapshot);
    draft.apply(change)?;
    let stamp = table.defer(|table| {
        let view = table.main_query(false)?;
        rewrite_stamp(view, &view.query.unstamped_sources(view.query.known_stamp()?))
    });
    let filter = table.defer(|table| {
        let view = table.main_query(true)?;
        view.query.filter_coverage().iter().map(|coverage| extend_filter(view, coverage)).collect()
    });
    // What cannot be brought in step has a finding of its own.
    draft.step(|snapshot| Some(stamp(snapshot).unwrap_or_default()))?;
    draft.step(|snapshot| Some(filter(snapshot).unwrap_or_default()))?;
    Some(draft.finish())
}

/// Writes the stamp anew, in the innermost selects that can see the `missing` tables.
pub fn rewrite_stamp(view: QueryView, missing: &[TableId]) -> Option<Change> {
    let (query, tree) = (view.query, view.tree);
    let mut plan = StampPlan::new(view);
    let mut edits = Vec::new();
    let mut pending = vec![query.known_stamp()?];
    while let Some(column) = pending.pop() {
        let seen = seen_by(query, column, missing);
        match (&query[column].origin, query.copied(column)) {
            _ if seen == 0 => {}
            (Origin::Branches { columns, .. }, _) => pending.extend(columns),
            (_, Some(inner)) if seen_by(query, inner, missing) == seen => pending.push(inner),
            (&Origin::Item { select, expr, .. }, _) => {
                let parts = || tree.descendants(expr);
                let is_group_key = tree.aggregates(select)
                    && !parts().any(|part| tree.is_aggregate(part))
                    && !query.columns_in(expr).is_empty();
                (!is_group_key && !parts().any(|part| tree.is_window_call(part))).then_some(())?;
                edits.push(sql::replace_with_fragment(view, tree[expr].range, &plan.newest_stamp(select)?)?);
            }
            _ => return None,
        }
    }
    Some(Change::of(view.path(), plan.edits()?.into_iter().chain(edits)))
}

/// How many of the tables give rows to the select, or the branches, that make a column.
fn seen_by(query: &Query, column: ColumnId, tables: &[TableId]) -> usize {
    let columns = if let Origin::Branches { columns, .. } = &query[column].origin { &columns[..] } else { &[column] };
    let selects = columns.iter().filter_map(|column| query.item_of(*column));
    let bases: Vec<_> = selects.flat_map(|(select, _)| query.base_tables_of(select)).collect();
    tables.iter().filter(|table| bases.contains(table)).count()
}
