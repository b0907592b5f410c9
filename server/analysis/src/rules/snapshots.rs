//! Incremental tables that are meant to keep the rows of earlier runs as they were.

use cortex_model::conventions::{ClockEffect, ClockRead};
use cortex_model::workspace::{QueryView, TableView};
use cortex_sql::types::Type;

/// Whether each run adds rows under its own date: that is in the key, or is a column of a table without a key.
pub(super) fn is_snapshot(view: QueryView, clock_reads: &[ClockRead]) -> bool {
    let keys = &view.action.unique_keys;
    let is_key = |column| keys.iter().any(|key| key.name.eq_ignore_ascii_case(&view.query[column].name));
    clock_reads.iter().any(|read| match read.effect {
        ClockEffect::LoadTime(column) => keys.is_empty() || is_key(column),
        ClockEffect::Value(column) => is_key(column),
        ClockEffect::Condition(_) => false,
    })
}

/// Whether each run is meant to write all the rows of a partition, or of its own day.
pub(super) fn writes_whole_periods(table: TableView) -> bool {
    let takes_snapshots = |view: QueryView| {
        // Without a key, a time of day is only an audit column by another name, as is any date on the changed rows.
        let reads_all = table.main_query(true).is_none_or(|view| view.query.incremental_filters().is_empty());
        let is_period = |read: &ClockRead| match read.effect {
            ClockEffect::LoadTime(column) if view.action.unique_keys.is_empty() => {
                reads_all && view.query[column].value_type.as_ref().is_some_and(|found| found.of == Type::Date)
            }
            _ => true,
        };
        is_snapshot(view, &view.query.clock_reads().into_iter().filter(is_period).collect::<Vec<_>>())
    };
    table.action.overwrites_partitions || table.main_query(false).is_some_and(takes_snapshots)
}
