//! Runs a definition again after its edits, in every variant, and compares the SQL token by token.

use std::sync::Arc;

use cortex_model::path::FilePath;
use cortex_model::render::{Action, Rendering};
use cortex_model::text::{TextEdit, TextSize};
use cortex_model::workspace::{Rendered, Snapshot};
use cortex_sql::format::is_same_sql;
use itertools::Itertools;

use crate::edits::Change;

#[derive(Debug, thiserror::Error)]
pub(super) enum Doubt {
    #[error("the definition does not run, so its SQL cannot be compared: {0}")]
    Failure(String),
    #[error("no variant of the definition uses it as SQL, so it cannot be compared")]
    Unused,
    #[error("with another layout, the definition would yield other SQL")]
    Altered,
    #[error("too many other templates of this file could not be proved unchanged")]
    TooMany,
}

/// Whether the text that is typed at `offset` is seen to reach the SQL.
pub(super) fn is_rendered(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> bool {
    let Some(rendered) = snapshot.rendered(path) else { return false };
    let is_reached = |rendering: &Arc<Rendering>| {
        !rendering.problems.is_empty() || rendering.queries().any(|sql| !sql.map.to_sql(offset).is_empty())
    };
    rendered.builds.iter().any(|(_, rendering)| is_reached(rendering))
}

/// Holds that `edits`, made after the `proved` ones, change the layout of some SQL and nothing else.
pub(super) fn prove(
    snapshot: &Snapshot,
    path: &FilePath,
    proved: &[TextEdit],
    edits: &[TextEdit],
) -> Result<(), Doubt> {
    let run = |edits: Vec<TextEdit>| match edits.is_empty() {
        true => snapshot.outline(path),
        false => Change::of(path, edits).applied_to(snapshot)?.outline(path),
    };
    let before = run(proved.to_vec()).ok_or(Doubt::Altered)?;
    if let Some(problem) = renderings(&before).flat_map(|rendering| &rendering.problems).next() {
        return Err(Doubt::Failure(problem.message.clone()));
    }
    let after = run([proved, edits].concat()).ok_or(Doubt::Altered)?;
    let pairs = renderings(&before).zip(renderings(&after));
    let pairs = pairs.unique_by(|(before, after)| (Arc::as_ptr(before), Arc::as_ptr(after))).collect_vec();
    let is_same = |(before, after): &(&Arc<Rendering>, &Arc<Rendering>)| {
        after.problems.is_empty()
            && before.actions.len() == after.actions.len()
            && before.actions.iter().zip(&after.actions).all(|(before, after)| is_same_action(before, after))
    };
    let has_new_layout = |(before, after): &(&Arc<Rendering>, &Arc<Rendering>)| {
        before.queries().map(|sql| &sql.text).ne(after.queries().map(|sql| &sql.text))
    };
    match (pairs.iter().any(has_new_layout), pairs.iter().all(is_same)) {
        (true, true) => Ok(()),
        (true, false) => Err(Doubt::Altered),
        (false, _) => Err(Doubt::Unused),
    }
}

fn renderings(rendered: &Rendered) -> impl Iterator<Item = &Arc<Rendering>> {
    rendered.builds.iter().map(|(_, rendering)| rendering)
}

fn is_same_action(before: &Action, after: &Action) -> bool {
    (&before.target, &before.options_text, before.queries.len())
        == (&after.target, &after.options_text, after.queries.len())
        && before.queries.iter().zip(&after.queries).all(|(before, after)| {
            (before.role, before.incremental) == (after.role, after.incremental)
                && is_same_sql(&before.text, &after.text)
        })
}
