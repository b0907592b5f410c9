//! The formats that people read.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use cortex_analysis::rules::Severity;

use super::Entry;

pub fn full(entry: &Entry) -> String {
    // The renderer reads all the source that it is given, so it gets only these lines and one on either side.
    let (text, lines) = (entry.file.text(), entry.file.lines());
    let first_line = entry.line.saturating_sub(2);
    let shown = lines.range(text, first_line).cover(lines.range(text, entry.end_line));
    let marked = entry.range.intersect(shown).map_or(0..0, |range| (range - shown.start()).into());
    let snippet = Snippet::source(&text[shown])
        .path(&entry.path)
        .line_start(first_line + 1)
        .fold(entry.end_line - entry.line > 4)
        .annotation(AnnotationKind::Primary.span(marked));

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
    Renderer::styled().render(&[group]) + "\n\n"
}

pub fn concise(entry: &Entry) -> String {
    let Entry { path, line, column, rule, message, .. } = entry;
    let severity = entry.severity.name();
    format!("{path}:{line}:{column}: {severity}[{rule}] {}\n", message.replace(char::is_control, " "))
}
