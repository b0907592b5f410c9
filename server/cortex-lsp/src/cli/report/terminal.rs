//! The formats that people read.

use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};
use cortex_analysis::rules::Severity;
use cortex_model::files::File;
use cortex_model::text::TextRange;
use rustc_hash::FxHashMap;

use super::ListedFinding;

/// More findings than this, of one rule in one file, fold into one entry that names this many.
const MAX_ALIKE: usize = 5;

pub fn full(entries: &[ListedFinding]) -> String {
    let key = |entry: &ListedFinding| (entry.file.path.clone(), entry.rule, entry.severity);
    let mut groups: FxHashMap<_, Vec<&ListedFinding>> = FxHashMap::default();
    for entry in entries {
        groups.entry(key(entry)).or_default().push(entry);
    }
    let shown = entries.iter().filter_map(|entry| match &groups[&key(entry)][..] {
        few if few.len() <= MAX_ALIKE => Some(with_source(entry, &[])),
        [first, others @ ..] if std::ptr::eq(*first, entry) => Some(with_source(entry, others)),
        _ => None,
    });
    shown.collect()
}

/// The lines of a range, with that range marked.
pub fn excerpt<'a>(file: &'a File, path: &'a str, range: TextRange) -> Snippet<'a, Annotation<'a>> {
    // The renderer reads all the source that it is given, so it gets only these lines and one on either side.
    let (text, lines) = (file.text(), file.lines());
    let (line, end_line) = (lines.line_of(range.start()), lines.line_of(range.end()));
    let first_line = line.saturating_sub(1);
    let shown = lines.range(text, first_line).cover(lines.range(text, end_line + 1));
    let marked = range.intersect(shown).map_or(0..0, |range| (range - shown.start()).into());
    Snippet::source(&text[shown])
        .path(path)
        .line_start(first_line + 1)
        .fold(end_line - line > 4)
        .annotation(AnnotationKind::Primary.span(marked))
}

fn with_source(entry: &ListedFinding, folded: &[&ListedFinding]) -> String {
    let snippet = excerpt(&entry.file, &entry.path, entry.range);
    let level = match entry.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
        Severity::Hint => Level::NOTE.with_name("hint"),
    };
    let fix = entry
        .fix
        .iter()
        .map(|fix| Level::HELP.with_name(if fix.safe { "fix" } else { "unsafe fix" }).message(&fix.title));
    let group = level.primary_title(&entry.message).id(entry.rule).element(snippet).elements(fix);
    let (named, rest) = folded.split_at(folded.len().min(MAX_ALIKE - 1));
    let lines = named.iter().map(|other| format!("line {}: {}", other.line, other.message));
    let count = format!("and {} more in this file, which --output-format concise lists", rest.len());
    let notes = lines.chain((!rest.is_empty()).then_some(count));
    let group = group.elements(notes.map(|note| Level::NOTE.with_name("also").message(note)));
    Renderer::styled().render(&[group]) + "\n\n"
}

pub fn concise(entry: &ListedFinding) -> String {
    let ListedFinding { path, line, column, rule, message, .. } = entry;
    let severity = entry.severity.name();
    format!("{path}:{line}:{column}: {severity}[{rule}] {}\n", message.replace(char::is_control, " "))
}
