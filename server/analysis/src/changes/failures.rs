//! Finds the tables that a change leaves unable to run, as when a new column makes a reader's name ambiguous.

use cortex_model::path::FilePath;
use cortex_model::render::Action;
use cortex_model::workspace::TableView;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::tables::{self, Pair};
use super::{ChangeKind, Difference, Impact};
use crate::rules::{self, Checker, Finding, Reach, Severity};

/// The errors of each definition, before and after. One file may publish many tables.
#[derive(Default)]
pub(super) struct Failures {
    old: FxHashMap<FilePath, Vec<Finding>>,
    new: FxHashMap<FilePath, Vec<Finding>>,
}

impl Failures {
    /// The first error of a kind that the table has more of than it had.
    pub fn of(&mut self, pair: Pair) -> Option<Difference> {
        let after = Some(errors(&mut self.new, pair.new)).filter(|errors| !errors.is_empty())?;
        let (before, counts) = (errors(&mut self.old, pair.old), after.iter().counts_by(|error| error.rule.name));
        let has_grown =
            |error: &&Finding| counts[error.rule.name] > before.iter().filter(|it| it.rule == error.rule).count();
        let is_known = |error: &&Finding| before.iter().any(|it| it.message == error.message);
        after.iter().copied().filter(has_grown).min_by_key(is_known).map(failure)
    }

    pub fn of_added(&mut self, table: TableView) -> Option<Difference> {
        let in_script = tables::failure(*table).map(tables::unknown);
        in_script.or_else(|| errors(&mut self.new, table).first().copied().map(failure))
    }
}

fn failure(error: &Finding) -> Difference {
    let message = format!("its next run fails: {}", error.message);
    let offset = Some(error.location.range.start());
    Difference { offset, ..Difference::new(ChangeKind::Unknown, Impact::Breaking, message) }
}

/// Leaves out those that lie in the SQL of the file's other tables only.
fn errors<'a>(known: &'a mut FxHashMap<FilePath, Vec<Finding>>, table: TableView) -> Vec<&'a Finding> {
    let in_file = known.entry(table.path().clone()).or_insert_with(|| {
        let wanted = rules::on_failing_runs();
        let mut found = Checker::selecting(&wanted).findings(table.snapshot, table.path(), Reach::Workspace);
        found.retain(|finding| finding.severity == Severity::Error && wanted.contains(&finding.rule));
        found
    });
    let is_own = |finding: &&Finding| {
        let holds = |action: &Action| {
            action.queries.iter().any(|sql| !sql.map.to_sql(finding.location.range.start()).is_empty())
        };
        holds(table.action) || !table.rendering.actions.iter().any(holds)
    };
    in_file.iter().filter(is_own).collect()
}
