//! Brings an annotation in line with its SQL, from either side.

use cortex_model::path::FilePath;
use cortex_model::project::annotation::Annotation;
use cortex_model::text::{TextEdit, fold_case};
use cortex_model::workspace::{Annotated, Snapshot};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::edits::{Change, Draft, is_harmless};
use crate::ide::{EditorAction, EditorActionKind};
use crate::rules::{Checker, Finding, Reach};

/// In this order, a field whose column was renamed keeps its description.
const RULES: [&str; 4] = ["stale-annotation", "missing-annotation-file", "unannotated-column", "key-mark-mismatch"];

pub(super) fn alignment(checker: &Checker, snapshot: &Snapshot, path: &FilePath) -> Option<EditorAction> {
    let project = snapshot.project();
    let own = project.builds(path).iter().map(|build| build.annotation.as_ref().unwrap_or(&build.new_annotation));
    let annotations = own.chain(project.annotated_by(path).first().map(|_| path)).unique().cloned().collect_vec();
    let definitions = annotations.iter().flat_map(|annotation| project.annotated_by(annotation));
    let paths = definitions.chain(&annotations).chain([path]).unique().cloned().collect_vec();

    let is_out_of_line = |finding: Finding| finding.fix.is_some() && RULES.contains(&finding.rule.name);
    let has_findings = |path| checker.findings(snapshot, path, Reach::File).into_iter().any(is_out_of_line);
    let first = annotations.first()?;
    if !paths.iter().any(has_findings) && annotations.iter().all(|path| in_output_order(snapshot, path).is_none()) {
        return None;
    }
    let title = format!("Bring {} in line with the SQL", first.file_name());
    let (checker, mut draft) = (checker.clone(), Draft::new(snapshot));
    Some(EditorAction::new(title, EditorActionKind::Refactoring, move || {
        for rule in RULES {
            draft.step(|snapshot| Some(checker.fix_all(snapshot, &paths, |_, finding| finding.rule.name == rule)))?;
        }
        for path in &annotations {
            draft.step(|snapshot| Some(in_output_order(snapshot, path).unwrap_or_default()))?;
        }
        Some(draft.finish())
    }))
}

/// Sorts the fields like the columns, unless they are already, or a comment among them would lose its place.
fn in_output_order(snapshot: &Snapshot, path: &FilePath) -> Option<Change> {
    let file = snapshot.files().get(path)?;
    let annotation = Some(Annotation::new(file)).filter(|annotation| annotation.is_complete())?;
    let list = annotation.root().get("fields")?;
    let has_comments = file.yaml().comments().iter().any(|comment| comment.start() > list.range().start());
    if has_comments || list.items().any(|item| item.is_alias()) {
        return None;
    }
    let annotated = Annotated::by(snapshot, file);
    let columns = annotated.tables().next()??.table.summary.columns();
    let positions: FxHashMap<_, _> = columns.map(|column| fold_case(&column.name)).zip(0_usize..).collect();
    let placed =
        annotation.fields().filter_map(|it| Some((*positions.get(&fold_case(&it.name().into()))?, it.node.range())));
    let placed = placed.collect_vec();
    let moves =
        placed.iter().zip(placed.iter().sorted_by_key(|(position, _)| *position)).filter(|(old, new)| old != new);
    let change =
        Change::of(path, moves.map(|((_, place), (_, field))| TextEdit::replace(*place, &file.text()[*field])));
    Some(change).filter(|change| !change.is_empty() && is_harmless(snapshot, change))
}
