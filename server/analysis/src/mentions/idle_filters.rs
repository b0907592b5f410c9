//! The aliases and columns given to an incremental filter in a table that is not incremental.
//!
//! They reach no SQL, but one line in the table settings would make them count.

use super::Subject;
use crate::definition::{Definition, QueryView};
use crate::query::Referent;
use crate::render::{ActionKind, Argument, HelperCall};
use crate::snapshot::Snapshot;
use crate::syntax::sql::SelectId;
use crate::text::{TextRange, TextSize};

pub(super) fn filter_mentions(snapshot: &Snapshot, definition: &Definition) -> Vec<(TextRange, Subject)> {
    let mut found = Vec::new();
    for view in definition.query_views(snapshot).filter(|view| view.action.kind != ActionKind::Incremental) {
        let filters = view.query.sql.helper_calls.iter().filter(|it| matches!(&*it.function, "getFilter" | "getWhere"));
        for (call, select) in filters.filter_map(|call| Some((call, select_around(view, call)?))) {
            let entries = call.arguments.get(1).into_iter().flat_map(Argument::items);
            found.extend(entries.filter_map(|entry| in_entry(view, select, entry)).flatten());
        }
    }
    found
}

fn select_around(view: QueryView, call: &HelperCall) -> Option<SelectId> {
    let calls = view.query.sql.helper_calls.iter().filter(|outer| outer.range.contains_range(call.range));
    view.query.select_at(calls.filter_map(|outer| outer.sql).next()?.start())
}

/// An entry is `alias` or `alias.column`.
fn in_entry(view: QueryView, select: SelectId, entry: &Argument) -> Option<Vec<(TextRange, Subject)>> {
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
