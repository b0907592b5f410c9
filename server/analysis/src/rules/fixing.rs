//! Applies many fixes, in rounds, until none is left.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Finding, Fix, Reach, Severity, findings};
use crate::edits::{self, Change, Draft};
use crate::path::FilePath;
use crate::snapshot::Snapshot;

/// Fixes that touch one place take a round each. Two that undo each other would never end.
const MAX_ROUNDS: usize = 100;

/// One change that fixes every finding in `paths` that `is_wanted` picks and that can be fixed.
pub fn fix_all(
    snapshot: &Snapshot,
    paths: &[FilePath],
    is_wanted: impl Fn(&Snapshot, &Finding) -> bool + Sync,
) -> Change {
    let mut draft = Draft::new(snapshot);
    let (mut failed, mut may_retry) = (FxHashSet::default(), false);
    for _ in 0..MAX_ROUNDS {
        let current = draft.snapshot().clone();
        let attempts: Vec<_> = paths.par_iter().map(|path| fix_file(&current, path, &is_wanted, &failed)).collect();
        let mut round = Change::default();
        let mut has_failed = false;
        // Readers of a name that is about to come back must not be fixed to follow the wrong one.
        for attempt in attempts.into_iter().max_set_by_key(|attempt| attempt.restores_name) {
            has_failed |= !attempt.failed.is_empty();
            failed.extend(attempt.failed);
            round.merge_unless_conflicting(attempt.change);
        }
        let is_settled = round.is_empty() && !has_failed;
        if is_settled && !may_retry || draft.apply(&round).is_none() {
            break;
        }
        // A fix may have failed on a fault that another has since mended.
        may_retry = !is_settled && (may_retry || !round.is_empty() && !failed.is_empty());
        if is_settled {
            failed.clear();
        }
    }
    draft.finish()
}

/// A file, and the message of a finding in it.
type Failure = (FilePath, String);

#[derive(Default)]
struct Attempt {
    change: Change,
    failed: Vec<Failure>,
    restores_name: bool,
}

fn fix_file(
    snapshot: &Snapshot,
    path: &FilePath,
    is_wanted: impl Fn(&Snapshot, &Finding) -> bool,
    failed: &FxHashSet<Failure>,
) -> Attempt {
    let wanted = findings(snapshot, path, Reach::Workspace).into_iter().filter(|finding| is_wanted(snapshot, finding));
    let open = wanted.filter(|it| it.fix.is_some() && !failed.contains(&(path.clone(), it.message.clone())));
    // What is unused is removed last, as another fix may put it to use.
    let due = open.max_set_by_key(|finding| finding.rule.severity > Severity::Hint);
    let fixes = due.into_iter().filter_map(|finding| Some(((path.clone(), finding.message), finding.fix?)));
    // Findings often share one fix, which has one title.
    let fixes = fixes.unique_by(|(_, fix)| fix.title.clone());
    let fixes = fixes.max_set_by_key(|(_, fix)| fix.goes_first);

    // Rendering the result again is the slow part, so first try it once for all fixes together.
    let together = combine(snapshot, &fixes);
    if together.change.is_empty() || edits::is_harmless(snapshot, &together.change) {
        return together;
    }
    let mut alone = Attempt::default();
    for (key, fix) in fixes {
        match fix.change(snapshot) {
            Some(change) => return Attempt { change, ..alone },
            None => alone.failed.push(key),
        }
    }
    alone
}

fn combine(snapshot: &Snapshot, fixes: &[(Failure, Fix)]) -> Attempt {
    let mut attempt = Attempt::default();
    for (key, fix) in fixes {
        match (fix.compute)(snapshot).filter(|change| !change.is_empty()) {
            Some(change) => {
                attempt.change.merge_unless_conflicting(change);
                attempt.restores_name |= fix.restores.is_some();
            }
            None => attempt.failed.push(key.clone()),
        }
    }
    attempt
}
