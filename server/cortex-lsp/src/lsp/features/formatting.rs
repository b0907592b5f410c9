//! Formatting, also as a code action, which can run on save after a JavaScript formatter.

use cortex_analysis::edits::Change;
use cortex_analysis::formatting;
use tower_lsp::lsp_types::{CodeAction, CodeActionKind, Range, TextEdit};

use crate::lsp::view::ViewedFile;
use crate::lsp::workspace_edit::workspace_edit;

pub const FORMAT_SQL: CodeActionKind = CodeActionKind::new("source.formatSql.cortex");

/// The edits, and a sentence on the first SQL that was left as it is.
pub fn format(source: &ViewedFile, range: Option<Range>) -> Option<(Vec<TextEdit>, Option<String>)> {
    formatting::is_formattable(source.snapshot(), source.path()).then_some(())?;
    let formatted = formatting::format(source.snapshot(), source.path(), range.map(|range| source.text_range(range)));
    let note = formatted.skipped.first().map(|skipped| {
        let line = source.position(skipped.offset).line + 1;
        format!("The SQL at line {line} of {} was left as it is: {}", source.path().file_name(), skipped.reason)
    });
    Some((formatted.edits.into_iter().map(|edit| source.edit(edit)).collect(), note))
}

pub fn format_action(source: &ViewedFile) -> Option<CodeAction> {
    let change = Change::of(source.path(), formatting::format(source.snapshot(), source.path(), None).edits);
    let edit = (!change.is_empty()).then(|| workspace_edit(source.view, change).ok())??;
    Some(CodeAction {
        title: "Format the SQL".into(),
        kind: Some(FORMAT_SQL),
        edit: Some(edit),
        ..CodeAction::default()
    })
}
