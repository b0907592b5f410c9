//! The lenses and code actions that run a query or a test.

use cortex_analysis::ide::{self, Runnable, RunnableKind};
use serde_json::json;
use tower_lsp::lsp_types::{CodeAction, CodeActionKind, CodeLens, Command, Range};

use super::some_if_any;
use crate::lsp::commands::{ROWS, TEST};
use crate::lsp::view::ViewedFile;

pub const RUN: CodeActionKind = CodeActionKind::new("source.run.cortex");

pub fn code_lenses(source: &ViewedFile) -> Option<Vec<CodeLens>> {
    let runnables = ide::runnables(source.snapshot(), source.path());
    let lenses = runnables.iter().flat_map(|runnable| {
        let lens = |command| CodeLens { range: source.range(runnable.anchor), command: Some(command), data: None };
        commands(source, runnable, false).into_iter().map(lens)
    });
    some_if_any(lenses)
}

/// For editors without lenses: those of the innermost thing around the cursor, and the tests of its file.
pub(super) fn run_actions(source: &ViewedFile, range: Range) -> Vec<CodeAction> {
    let (mut runnables, cursor) = (ide::runnables(source.snapshot(), source.path()), source.offset(range.start));
    runnables.retain(|it| it.extent.contains_inclusive(cursor) || matches!(it.kind, RunnableKind::Table(_)));
    runnables.sort_by_key(|it| it.extent.len());
    let commands = runnables.iter().flat_map(|runnable| commands(source, runnable, true));
    let action = |it: Command| CodeAction {
        title: it.title.clone(),
        kind: Some(RUN),
        command: Some(it),
        ..CodeAction::default()
    };
    commands.map(action).collect()
}

/// A lens stands above what it is about, and a menu has to name that.
fn commands(source: &ViewedFile, runnable: &Runnable, is_named: bool) -> Vec<Command> {
    let uri = source.view.uri(source.path());
    let command = |id: &str, title: &str, preposition: &str, name: &str, mut argument: serde_json::Value| {
        (argument["uri"], argument["show"]) = (json!(uri), json!(true));
        let title = if is_named { format!("{title}{preposition} `{name}`") } else { title.to_owned() };
        Command::new(title, id.into(), Some(vec![argument]))
    };
    match &runnable.kind {
        RunnableKind::Table(table) => vec![
            command(ROWS, "Show rows", " of", table, json!({ "table": table })),
            command(TEST, "Run tests", " of", table, json!({})),
        ],
        RunnableKind::Cte { table, cte } => {
            vec![command(ROWS, "Show rows", " of", cte, json!({ "table": table, "cte": cte }))]
        }
        RunnableKind::Test { table, name } => vec![
            command(
                TEST,
                "Run test",
                "",
                name,
                json!({ "only": [{ "name": name, "table": table, "kind": "written" }] }),
            ),
            command(ROWS, "Show rows", " for", name, json!({ "test": name })),
        ],
    }
}
