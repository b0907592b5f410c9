//! How often typed SQL is printed, as a loop or a function of the definition may repeat it.

use std::sync::Arc;

use cortex_model::render::RenderedSql;
use cortex_model::text::TextSize;
use cortex_model::workspace::Definition;
use itertools::Itertools;

/// The most times that one run of one build prints the text at a place, over all its tables.
pub fn printings(definition: &Definition, place: TextSize) -> usize {
    let in_runs = definition.variants.iter().flat_map(|variant| {
        let actions = || variant.rendering.actions.iter();
        let full = actions().flat_map(|action| &action.queries).filter(|sql| !sql.incremental);
        let incremental = actions().flat_map(|action| &action.incremental_run);
        let count = |sql: &Arc<RenderedSql>| printings_in(sql, place);
        [full.map(count).sum(), incremental.map(count).sum()]
    });
    in_runs.max().unwrap_or(0)
}

/// A helper that repeats its argument means one thing by it. One that joins a list repeats nothing itself.
fn printings_in(sql: &RenderedSql, place: TextSize) -> usize {
    let calls =
        || sql.helper_calls.iter().filter(|call| call.function != "buildDynamicWhere").filter_map(|call| call.sql);
    let start_of_use = |at: TextSize| calls().find(|call| call.contains_inclusive(at)).map_or(at, |call| call.start());
    sql.map.to_sql(place).into_iter().map(start_of_use).dedup().count()
}
