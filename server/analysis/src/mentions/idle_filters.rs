//! The aliases and columns given to an incremental filter in a table that is not incremental.
//!
//! They reach no SQL, but one line in the table settings would make them count.

use cortex_model::render::{ActionKind, HelperArgument, HelperCall};
use cortex_model::text::{TextRange, TextSize};
use cortex_model::workspace::{Definition, QueryView, Snapshot};
use cortex_sql::resolve::Referent;
use cortex_sql::syntax::SelectId;

use super::Subject;

pub(super) fn filter_mentions(snapshot: &Snapshot, definition: &Definition) -> Vec<(TextRange, Subject)> {
    let in_query = |view| idle_filter_entries(view).filter_map(move |(select, entry)| in_entry(view, select, entry));
    definition.query_views(snapshot).flat_map(in_query).flatten().collect()
}

/// Each entry of such a filter, with the select that it would apply to.
pub fn idle_filter_entries(view: QueryView<'_>) -> impl Iterator<Item = (SelectId, &HelperArgument)> {
    let is_idle = move |call: &&HelperCall| {
        view.action.kind != ActionKind::Incremental && matches!(&*call.function, "getFilter" | "getWhere")
    };
    let filters = view.query.sql.helper_calls.iter().filter(is_idle);
    let entries = filters.filter_map(move |call| Some((select_around(view, call)?, call.arguments.get(1)?.items())));
    entries.flat_map(|(select, entries)| entries.iter().map(move |entry| (select, entry)))
}

fn select_around(view: QueryView, call: &HelperCall) -> Option<SelectId> {
    let calls = view.query.sql.helper_calls.iter().filter(|outer| outer.range.contains_range(call.range));
    view.query.select_at(calls.filter_map(|outer| outer.sql).next()?.start())
}

/// An entry is `alias` or `alias.column`.
fn in_entry(view: QueryView, select: SelectId, entry: &HelperArgument) -> Option<Vec<(TextRange, Subject)>> {
    let literal = view.file.script().covering(entry.range)?;
    let (text, typed) = (literal.string_content()?, literal.inner_range());
    let (alias, column) = text.split_once('.').unwrap_or((text, ""));
    let table = view.query.table_in_scope(select, alias)?;
    let names = [
        (TextRange::at(typed.start(), TextSize::of(alias)), Some(view.query.qualifier_of(table))),
        (
            TextRange::new(typed.end() - TextSize::of(column), typed.end()),
            view.query.column_of(table, column).map(Referent::Column),
        ),
    ];
    Some(names.into_iter().filter_map(|(range, referent)| Some((range, Subject::of(view, referent?)?))).collect())
}
