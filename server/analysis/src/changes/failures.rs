//! Finds the tables that a change leaves unable to run, as when a new column makes a reader's name ambiguous.

use cortex_model::workspace::TableView;
use itertools::Itertools;

use super::tables::Pair;
use super::{ChangeKind, Difference, Impact};
use crate::rules::{self, Checker, Finding, Reach, Severity};

/// The first error of a kind that the table has more of than it had.
pub(super) fn new_failure(pair: Pair) -> Option<Difference> {
    let after = Some(errors(pair.new)).filter(|errors| !errors.is_empty())?;
    let (before, counts) = (errors(pair.old), after.iter().counts_by(|error| error.rule.name));
    let has_grown =
        |error: &&Finding| counts[error.rule.name] > before.iter().filter(|it| it.rule == error.rule).count();
    let is_known = |error: &&Finding| before.iter().any(|it| it.message == error.message);
    let error = after.iter().filter(has_grown).min_by_key(is_known)?;
    let failure =
        Difference::new(ChangeKind::Unknown, Impact::Breaking, format!("its next run fails: {}", error.message));
    Some(Difference { offset: Some(error.location.range.start()), ..failure })
}

/// Leaves out those that lie in the SQL of the file's other tables only.
fn errors(table: TableView) -> Vec<Finding> {
    let wanted = rules::on_failing_runs();
    let mut found = Checker::selecting(&wanted).findings(table.snapshot, table.path(), Reach::File);
    found.retain(|finding| {
        let holds = |table: TableView| {
            table.queries().any(|view| !view.query.sql.map.to_sql(finding.location.range.start()).is_empty())
        };
        finding.severity == Severity::Error
            && wanted.contains(&finding.rule)
            && (holds(table) || !table.tables().any(holds))
    });
    found
}
