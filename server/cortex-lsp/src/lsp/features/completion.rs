//! Completion.

use cortex_analysis::edits::layout::with_line_breaks_of;
use cortex_analysis::ide::{self, Completion, CompletionKind};
use cortex_model::text::TextSize;
use tower_lsp::lsp_types::{
    CompletionItem, CompletionItemKind, CompletionItemLabelDetails, CompletionList, CompletionResponse, Documentation,
    InsertTextFormat, InsertTextMode, TextEdit,
};

use super::some_if_any;
use crate::lsp::support::markup;
use crate::lsp::view::ViewedFile;

/// `trigger` is the character that made the editor ask, where the user did not.
pub fn completion(source: &ViewedFile, offset: TextSize, trigger: Option<&str>) -> Option<CompletionResponse> {
    if trigger == Some(" ") && !invites_completion(source, offset) {
        return None;
    }
    let completions = ide::completions(source.snapshot(), source.path(), offset);
    let items = some_if_any(completions.into_iter().enumerate().map(|(rank, each)| item(source, rank, each)))?;
    // The order follows what is typed, so the editor has to ask again instead of filtering this list.
    Some(CompletionList { is_incomplete: true, items }.into())
}

/// A list after every space would be in the way. It is welcome where only a few things can follow.
fn invites_completion(source: &ViewedFile, offset: TextSize) -> bool {
    let (_, before) = source.file.lines().before(source.file.text(), offset);
    let word = before.split_whitespace().next_back().unwrap_or_default();
    match source.path().is_yaml() {
        true => word.ends_with([':', '-']),
        false => ["AS", "ON"].iter().any(|keyword| word.eq_ignore_ascii_case(keyword)),
    }
}

fn item(source: &ViewedFile, rank: usize, completion: Completion) -> CompletionItem {
    let support = source.view.support;
    let snippet = completion.snippet.filter(|_| support.snippets);
    let insert_text_format = snippet.is_some().then_some(InsertTextFormat::SNIPPET);
    let text = snippet.unwrap_or(completion.text);
    let is_multiline = text.contains('\n');
    let text = if is_multiline { with_line_breaks_of(source.file.text(), &text) } else { text };
    let further_edits: Vec<_> = completion.further_edits.into_iter().map(|edit| source.edit(edit)).collect();
    let label_details = completion.detail.clone().filter(|_| support.label_details);
    CompletionItem {
        label: completion.label,
        label_details: label_details.map(|text| CompletionItemLabelDetails { detail: None, description: Some(text) }),
        kind: Some(kind(completion.kind)),
        detail: completion.detail,
        documentation: completion
            .documentation
            .map(|markdown| Documentation::MarkupContent(markup(markdown, support.completion_markdown))),
        sort_text: Some(format!("{rank:05}")),
        filter_text: completion.filter_text,
        insert_text_format,
        insert_text_mode: (is_multiline && support.insert_text_mode).then_some(InsertTextMode::AS_IS),
        text_edit: Some(TextEdit::new(source.range(completion.replace), text).into()),
        additional_text_edits: (!further_edits.is_empty()).then_some(further_edits),
        ..CompletionItem::default()
    }
}

fn kind(kind: CompletionKind) -> CompletionItemKind {
    match kind {
        CompletionKind::Column => CompletionItemKind::FIELD,
        CompletionKind::Table => CompletionItemKind::CLASS,
        CompletionKind::Alias => CompletionItemKind::VARIABLE,
        CompletionKind::Function => CompletionItemKind::FUNCTION,
        CompletionKind::Keyword => CompletionItemKind::KEYWORD,
        CompletionKind::Module => CompletionItemKind::MODULE,
        CompletionKind::File => CompletionItemKind::FILE,
        CompletionKind::Key => CompletionItemKind::PROPERTY,
        CompletionKind::Value => CompletionItemKind::VALUE,
        CompletionKind::Snippet => CompletionItemKind::SNIPPET,
    }
}
