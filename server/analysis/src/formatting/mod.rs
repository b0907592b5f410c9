//! Formats the SQL that is typed in a definition, and leaves its JavaScript alone.

mod differences;
mod proof;
mod templates;
#[cfg(test)]
mod tests;

use cortex_model::files::{Content, File};
use cortex_model::path::FilePath;
use cortex_model::text::{TextEdit, TextRange, TextSize};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use self::templates::Outcome;
use crate::edits::{Change, Draft, layout};

/// What a suppression comment starts with.
pub const DIRECTIVE: &str = "cortex:";

/// Templates that fail together are tried one by one, which runs the definition each time.
const MAX_SINGLE_PROOFS: usize = 32;

#[derive(Debug, Default)]
pub struct Formatted {
    pub edits: Vec<TextEdit>,
    pub skipped: Vec<Skipped>,
}

/// SQL that is left as it is, though it may not be in the style.
#[derive(Debug)]
pub struct Skipped {
    pub offset: TextSize,
    pub reason: String,
}

/// The edits of one template, yet to be proved harmless.
struct Proposal {
    /// Where its SQL starts.
    offset: TextSize,
    has_lines: bool,
    edits: Vec<TextEdit>,
}

pub fn is_formattable(snapshot: &Snapshot, path: &FilePath) -> bool {
    !snapshot.project().builds(path).is_empty() && !snapshot.settings().is_excluded(path)
}

/// With a `selection`, only its lines change. A file that is already in the style is not even run.
pub fn format(snapshot: &Snapshot, path: &FilePath, selection: Option<TextRange>) -> Formatted {
    let Some(file) = snapshot.files().get(path).filter(|_| is_formattable(snapshot, path)) else {
        return Formatted::default();
    };
    let (mut proposals, mut skipped) = match propose(file) {
        Ok(proposed) => proposed,
        Err(whole_file) => return Formatted { edits: Vec::new(), skipped: vec![whole_file] },
    };
    if let Some(lines) = selection.map(|selection| selected_lines(file, selection)) {
        proposals.iter_mut().for_each(|it| it.edits.retain(|edit| lines.contains_inclusive(edit.range.end())));
        proposals.retain(|proposal| !proposal.edits.is_empty());
    }
    // Prose may start with "Select" or "With" too.
    skipped.retain(|(start, _)| proof::is_rendered(snapshot, path, *start));
    let mut formatted = Formatted { edits: Vec::new(), skipped: skipped.into_iter().map(|(_, it)| it).collect() };
    prove(snapshot, path, proposals, &mut formatted);
    formatted.edits.sort_by_key(|edit| edit.range.start());
    formatted.skipped.sort_by_key(|skipped| skipped.offset);
    formatted
}

/// The same change, with each definition formatted that it creates, or that was formatted before it.
pub fn keep_formatted(snapshot: &Snapshot, change: Change) -> Change {
    let was_formatted = |path: &&FilePath| match snapshot.files().get(path) {
        Some(file) => {
            is_formattable(snapshot, path)
                && propose(file).is_ok_and(|(proposals, skipped)| proposals.is_empty() && skipped.is_empty())
        }
        None => matches!(path.extension(), "js" | "sqlx"),
    };
    let paths = change.paths().filter(was_formatted).collect_vec();
    let mut draft = Draft::new(snapshot);
    if paths.is_empty() || draft.apply(&change).is_none() {
        return change;
    }
    let layout: Change =
        paths.iter().map(|path| Change::of(path, format(draft.snapshot(), path, None).edits)).collect();
    if layout.is_empty() || draft.apply(&layout).is_none() { change } else { draft.finish() }
}

/// Each template that cannot be formatted comes with where its SQL starts.
type Proposed = (Vec<Proposal>, Vec<(TextSize, Skipped)>);

fn propose(file: &File) -> Result<Proposed, Skipped> {
    if let Content::Unreadable(cause) = &file.content {
        return Err(Skipped { offset: TextSize::new(0), reason: cause.to_string() });
    }
    if let Some(error) = file.script().errors.first() {
        return Err(Skipped { offset: error.range.start(), reason: error.message.clone() });
    }
    let (mut proposals, mut skipped) = (Vec::new(), Vec::new());
    for template in templates::all(file) {
        let (offset, old) = (template.sql_start(file), &file.text()[template.range()]);
        match template.format(file) {
            Outcome::Edits(edits) if !edits.is_empty() => {
                proposals.push(Proposal { offset, has_lines: old.contains(['\n', '\r']), edits });
            }
            Outcome::Edits(_) | Outcome::NoStatement => {}
            Outcome::Skipped(reason) => skipped.push((offset, reason)),
        }
    }
    Ok((proposals, skipped))
}

fn prove(snapshot: &Snapshot, path: &FilePath, proposals: Vec<Proposal>, formatted: &mut Formatted) {
    // The proof of several at once would not notice one among them that is no SQL.
    let are_several = proposals.len() > 1;
    let (mut rendered, mut doubtful): (Vec<_>, Vec<_>) =
        proposals.into_iter().partition(|it| are_several && proof::is_rendered(snapshot, path, it.offset));
    let together = rendered.iter().flat_map(|proposal| proposal.edits.clone()).collect_vec();
    if !together.is_empty() && proof::prove(snapshot, path, &[], &together).is_ok() {
        formatted.edits = together;
    } else {
        doubtful.append(&mut rendered);
    }
    for (attempt, Proposal { offset, has_lines, edits }) in doubtful.into_iter().enumerate() {
        let outcome = match attempt < MAX_SINGLE_PROOFS {
            true => proof::prove(snapshot, path, &formatted.edits, &edits),
            false => Err(proof::Doubt::TooMany),
        };
        match outcome {
            Ok(()) => formatted.edits.extend(edits),
            Err(proof::Doubt::Unused) if !has_lines => {}
            Err(doubt) => formatted.skipped.push(Skipped { offset, reason: doubt.to_string() }),
        }
    }
}

/// A selection that ends where a line starts leaves that line out.
fn selected_lines(file: &File, selection: TextRange) -> TextRange {
    let last_line = layout::line_at(file, selection.end());
    let ends_before_line = !selection.is_empty() && last_line.start() == selection.end();
    let last_line =
        if ends_before_line { layout::line_at(file, selection.end() - TextSize::new(1)) } else { last_line };
    layout::line_at(file, selection.start()).cover(last_line)
}
