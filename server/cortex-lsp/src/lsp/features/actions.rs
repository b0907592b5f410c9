//! Code actions.

use cortex_analysis::ide::{self, EditorAction, EditorActionKind, Refusal};
use cortex_analysis::rules::{self, Reach};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp::lsp_types::{
    CodeAction, CodeActionContext, CodeActionKind, CodeActionOrCommand, Command, Diagnostic, NumberOrString, Range, Url,
};

use super::running::{RUN, run_actions};
use super::{FORMAT_SQL, format_action, some_if_any};
use crate::lsp::commands::{APPLY_ACTION, COMPILED_SQL};
use crate::lsp::diagnostics::SOURCE;
use crate::lsp::view::ViewedFile;
use crate::lsp::workspace_edit::workspace_edit;

const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.cortex");
const SHOW_SQL: CodeActionKind = CodeActionKind::new("source.compiledSql.cortex");
pub const ACTION_KINDS: [CodeActionKind; 6] =
    [CodeActionKind::QUICKFIX, CodeActionKind::REFACTOR_REWRITE, FIX_ALL, FORMAT_SQL, SHOW_SQL, RUN];

/// Where an action was offered. It travels with one whose edit is left for later.
#[derive(Serialize, Deserialize)]
pub struct ActionOrigin {
    pub uri: Url,
    version: Option<i32>,
    range: Range,
    needs_index: bool,
}

pub fn code_actions(
    source: &ViewedFile,
    range: Range,
    context: &CodeActionContext,
) -> Option<Vec<CodeActionOrCommand>> {
    let (view, support) = (source.view, source.view.support);
    let needs_index =
        context.diagnostics.iter().filter_map(rule_of).filter_map(rules::by_name).any(|rule| rule.needs_index());
    let origin =
        ActionOrigin { uri: view.uri(source.path()), version: view.version(source.path()), range, needs_index };
    let is_asked_for = |kind: &CodeActionKind| {
        let includes =
            |asked: &CodeActionKind| format!("{}.", kind.as_str()).starts_with(&format!("{}.", asked.as_str()));
        context.only.as_ref().is_none_or(|only| only.iter().any(includes))
    };
    let offer = |action: EditorAction| {
        let mut offered = describe(source, &action, &context.diagnostics);
        // On save there is no menu to be quick for, and only the edit shows whether an action creates a file.
        let is_on_save = action.kind == EditorActionKind::FixAll && context.only.is_some();
        if support.resolve_edits && support.create_files && !is_on_save {
            offered.data = Some(json!(origin));
        } else if action.is_costly && support.apply_edit {
            let argument = json!({ "uri": origin.uri, "origin": origin, "title": action.title });
            offered.command = Some(Command::new(action.title, APPLY_ACTION.into(), Some(vec![argument])));
        } else {
            offered.edit = Some(workspace_edit(view, (action.change)()?).ok()?);
        }
        Some(offered)
    };
    let edits = actions(source, &origin).into_iter().filter(|action| is_asked_for(&kind(action))).filter_map(offer);
    let can_show = support.show_document || support.apply_edit;
    let previews = (can_show && is_asked_for(&SHOW_SQL)).then(|| previews(source)).into_iter().flatten();
    let runs = (can_show && is_asked_for(&RUN)).then(|| run_actions(source, range)).into_iter().flatten();
    // Editors ask for all actions whenever the cursor moves, which must not format the file each time.
    let format = (context.only.is_some() && is_asked_for(&FORMAT_SQL)).then(|| format_action(source)).flatten();
    some_if_any(edits.chain(format).chain(previews).chain(runs).map(CodeActionOrCommand::CodeAction))
}

pub fn resolve_action(
    source: &ViewedFile,
    origin: &ActionOrigin,
    mut chosen: CodeAction,
) -> Result<CodeAction, Refusal> {
    let is_current = source.view.version(source.path()) == origin.version;
    let action = actions(source, origin).into_iter().find(|action| is_current && action.title == chosen.title);
    let action =
        action.ok_or_else(|| Refusal("The file has changed since this was offered. Ask for it again.".into()))?;
    let change = (action.change)().or_else(|| (action.kind == EditorActionKind::FixAll).then(Default::default));
    let change = change.ok_or_else(|| Refusal(format!("\"{}\" cannot be done safely here.", chosen.title)))?;
    chosen.edit = Some(workspace_edit(source.view, change)?);
    Ok(chosen)
}

fn actions(source: &ViewedFile, origin: &ActionOrigin) -> Vec<EditorAction> {
    let reach = if origin.needs_index { Reach::Workspace } else { Reach::File };
    ide::actions(&source.view.checker, source.snapshot(), source.path(), source.text_range(origin.range), reach)
}

fn describe(source: &ViewedFile, action: &EditorAction, diagnostics: &[Diagnostic]) -> CodeAction {
    let mut described = CodeAction { title: action.title.clone(), kind: Some(kind(action)), ..CodeAction::default() };
    if let EditorActionKind::QuickFix { rule, range, is_preferred } = action.kind {
        let is_answered =
            |diagnostic: &&Diagnostic| rule_of(diagnostic) == Some(rule) && diagnostic.range == source.range(range);
        described.diagnostics = some_if_any(diagnostics.iter().filter(is_answered).cloned());
        described.is_preferred = is_preferred.then_some(true);
    }
    described
}

fn kind(action: &EditorAction) -> CodeActionKind {
    match action.kind {
        EditorActionKind::QuickFix { .. } => CodeActionKind::QUICKFIX,
        EditorActionKind::FixAll => FIX_ALL,
        EditorActionKind::Refactoring => CodeActionKind::REFACTOR_REWRITE,
    }
}

/// An action for each variant's SQL, for editors that have no other way to run a command.
fn previews(source: &ViewedFile) -> Vec<CodeAction> {
    let preview = |variant: ide::SqlVariant| {
        let title = format!("Show compiled SQL ({variant})");
        let (uri, version) = (source.view.uri(source.path()), variant.sap_version);
        let argument = json!({ "uri": uri, "sapVersion": version, "incremental": variant.incremental, "show": true });
        let command = Some(Command::new(title.clone(), COMPILED_SQL.into(), Some(vec![argument])));
        CodeAction { title, kind: Some(SHOW_SQL), command, ..CodeAction::default() }
    };
    ide::sql_variants(source.snapshot(), source.path()).into_iter().map(preview).collect()
}

/// The buffer's other servers have diagnostics too.
fn rule_of(diagnostic: &Diagnostic) -> Option<&str> {
    match &diagnostic.code {
        Some(NumberOrString::String(rule)) if diagnostic.source.as_deref() == Some(SOURCE) => Some(rule),
        _ => None,
    }
}
