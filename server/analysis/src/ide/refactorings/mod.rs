//! Changes that no finding asks for.

mod annotation;
mod columns;
#[cfg(test)]
mod tests;

use cortex_model::path::FilePath;
use cortex_model::text::TextRange;
use cortex_model::workspace::{QueryView, Snapshot};
use itertools::Itertools;

use super::{EditorAction, EditorActionKind};
use crate::edits::{self, Change};
use crate::rules::Checker;

pub fn refactorings(checker: &Checker, snapshot: &Snapshot, path: &FilePath, range: TextRange) -> Vec<EditorAction> {
    let definition = snapshot.definition(path);
    let positions = definition.iter().flat_map(|definition| definition.sql_positions(snapshot, range.start()));
    let in_sql = positions.flat_map(|(view, position)| columns::refactorings(view, position));
    in_sql.chain(annotation::alignment(checker, snapshot, path)).unique_by(|action| action.title.clone()).collect()
}

/// An action that finds its query again when it is chosen, and renders the result before it is given out.
fn in_query(
    view: QueryView,
    title: String,
    compute: impl Fn(QueryView) -> Option<Change> + Send + 'static,
) -> EditorAction {
    let (snapshot, compute) = (view.snapshot.clone(), view.defer(compute));
    let change = move || compute(&snapshot).filter(|change| edits::is_harmless(&snapshot, change));
    EditorAction::new(title, EditorActionKind::Refactoring, change)
}
