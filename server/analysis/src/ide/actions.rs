//! The fixes and refactorings on offer at a place.

use cortex_model::path::FilePath;
use cortex_model::text::TextRange;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use super::{EditorAction, EditorActionKind};
use crate::edits::{Change, layout};
use crate::formatting::keep_formatted;
use crate::rules::{Checker, Finding, Reach};

/// The fixes for the findings on the lines of `range`, nearest first, and then what holds for the whole file.
pub fn actions(
    checker: &Checker,
    snapshot: &Snapshot,
    path: &FilePath,
    range: TextRange,
    reach: Reach,
) -> Vec<EditorAction> {
    let Some(file) = snapshot.files().get(path) else { return Vec::new() };
    let all = checker.findings(snapshot, path, reach);
    let lines = layout::line_at(file, range.start()).cover(layout::line_at(file, range.end()));
    let touches = |finding: &Finding, range| finding.location.range.intersect(range).is_some();
    let mut here = all.iter().filter(|finding| touches(finding, lines)).collect_vec();
    here.sort_by_key(|finding| !touches(finding, range));
    let one_of_each_rule = || here.iter().unique_by(|finding| finding.rule.name);

    let mut actions = here.iter().filter_map(|finding| fix(snapshot, finding)).collect_vec();
    actions.extend(one_of_each_rule().filter_map(|finding| fix_rule(checker, snapshot, finding, &all)));
    actions.extend(one_of_each_rule().map(|finding| ignore(checker, snapshot, finding)));
    actions.extend(super::refactorings(checker, snapshot, path, range));
    actions.extend(all.iter().any(has_safe_fix).then(|| fix_file(checker, snapshot, path)));
    actions
        .into_iter()
        .unique_by(|action| action.title.clone())
        .map(|action| keeping_format(snapshot, action))
        .collect()
}

fn keeping_format(snapshot: &Snapshot, EditorAction { title, kind, change, is_costly }: EditorAction) -> EditorAction {
    let snapshot = snapshot.clone();
    EditorAction { is_costly, ..EditorAction::new(title, kind, move || Some(keep_formatted(&snapshot, change()?))) }
}

fn fix(snapshot: &Snapshot, finding: &Finding) -> Option<EditorAction> {
    let (snapshot, fix) = (snapshot.clone(), finding.fix.clone()?);
    let is_costly = fix.is_costly(&snapshot);
    Some(EditorAction {
        is_costly,
        ..EditorAction::new(fix.title.clone(), quick_fix(finding, true), move || fix.change(&snapshot))
    })
}

/// Offered where it does more than the finding's own fix.
fn fix_rule(checker: &Checker, snapshot: &Snapshot, finding: &Finding, all: &[Finding]) -> Option<EditorAction> {
    let (rule, own) = (finding.rule, finding.fix.as_ref()?);
    let is_costly = own.is_costly(snapshot);
    let mut fixes = all.iter().filter(|other| other.rule == rule).filter_map(|other| other.fix.as_ref());
    let (checker, snapshot, paths) = (checker.clone(), snapshot.clone(), [finding.location.path.clone()]);
    let change = move || non_empty(checker.fix_all(&snapshot, &paths, |_, other| other.rule == rule));
    let title = format!("Fix all `{}` findings in this file", rule.name);
    fixes
        .any(|fix| fix.title != own.title)
        .then(|| EditorAction { is_costly, ..EditorAction::new(title, quick_fix(finding, false), change) })
}

fn ignore(checker: &Checker, snapshot: &Snapshot, finding: &Finding) -> EditorAction {
    let (title, kind) = (format!("Ignore `{}` here", finding.rule.name), quick_fix(finding, false));
    let (checker, snapshot, finding) = (checker.clone(), snapshot.clone(), finding.clone());
    EditorAction::new(title, kind, move || checker.ignore_here(&snapshot, &finding))
}

/// This one runs on save, where nobody expects another file to change.
fn fix_file(checker: &Checker, snapshot: &Snapshot, path: &FilePath) -> EditorAction {
    let (checker, snapshot, paths) = (checker.clone(), snapshot.clone(), [path.clone()]);
    let change =
        move || non_empty(checker.fix_within(&snapshot, &paths, |_, it| has_safe_fix(it), &|path| *path == paths[0]));
    EditorAction::new("Apply the safe Cortex fixes within this file", EditorActionKind::FixAll, change)
}

fn has_safe_fix(finding: &Finding) -> bool {
    finding.fix.as_ref().is_some_and(|fix| fix.safe)
}

fn quick_fix(finding: &Finding, is_preferred: bool) -> EditorActionKind {
    EditorActionKind::QuickFix { rule: finding.rule.name, range: finding.location.range, is_preferred }
}

fn non_empty(change: Change) -> Option<Change> {
    (!change.is_empty()).then_some(change)
}
