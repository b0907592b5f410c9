//! `workspace/executeCommand`. Each command takes one object, whose `uri` says which workspace is meant.

mod compiled_sql;
mod generate;
mod testing;

use cortex_analysis::ide::Refusal;
use cortex_model::path::FilePath;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{
    CodeAction, ExecuteCommandParams, MessageType, Range, ShowDocumentParams, TextEdit, Url, WorkspaceEdit,
};

use super::server::Server;
use super::view::View;
use super::{features, internal_error, refused, uri};

pub const COMPILED_SQL: &str = "cortex.compiledSql";
const LINEAGE: &str = "cortex.lineage";
const NEW: &str = "cortex.new";
const CATALOG: &str = "cortex.catalog";
const TESTS: &str = "cortex.tests";
pub const TEST: &str = "cortex.test";
pub const ROWS: &str = "cortex.rows";
pub const APPLY_ACTION: &str = "cortex.applyAction";
pub const ALL: &[&str] = &[APPLY_ACTION, COMPILED_SQL, LINEAGE, NEW, CATALOG, TESTS, TEST, ROWS];

pub async fn execute(server: &Server, params: ExecuteCommandParams) -> Result<Value> {
    #[derive(Deserialize)]
    struct Subject {
        uri: Url,
    }
    let argument = params.arguments.first().unwrap_or(&Value::Null);
    let subject = || {
        let Subject { uri } = parse(argument)?;
        server.locate(&uri).ok_or_else(|| refused(Refusal(format!("{uri} is not in a Cortex workspace."))))
    };
    match params.command.as_str() {
        COMPILED_SQL => compiled_sql::run(server, subject()?, parse(argument)?).await,
        LINEAGE => lineage(server, subject()?, parse(argument)?).await,
        NEW => generate::new(server, subject()?.0, parse(argument)?).await,
        CATALOG => generate::catalog(server, subject()?.0, parse(argument)?).await,
        TESTS => testing::list(server).await,
        TEST => testing::test(server, subject()?, parse(argument)?).await,
        ROWS => testing::rows(server, subject()?, parse(argument)?).await,
        APPLY_ACTION => apply_action(server, subject()?, parse(argument)?).await,
        other => Err(Error::invalid_params(format!("There is no command `{other}`."))),
    }
}

async fn lineage(server: &Server, (view, path): (View, FilePath), request: features::LineageRequest) -> Result<Value> {
    server.compute(move || features::lineage_graph(&view, &path, &request)).await?.map_err(refused)
}

/// A code action whose edit was left for later, in a client that cannot ask for it.
#[derive(Deserialize)]
struct ChosenAction {
    origin: features::ActionOrigin,
    title: String,
}

async fn apply_action(server: &Server, (view, path): (View, FilePath), chosen: ChosenAction) -> Result<Value> {
    let resolve = move || {
        let source = view.source(&path).ok_or_else(|| Refusal(format!("{} is gone.", path.file_name())))?;
        features::resolve_action(&source, &chosen.origin, CodeAction { title: chosen.title, ..CodeAction::default() })
    };
    let action = server.compute(resolve).await?.map_err(refused)?;
    apply(server, action.edit.unwrap_or_default()).await.map(|()| Value::Null)
}

fn parse<T: DeserializeOwned>(argument: &Value) -> Result<T> {
    T::deserialize(argument)
        .map_err(|error| Error::invalid_params(format!("The command's argument is wrong: {error}.")))
}

/// Has the editor open a text in a temporary file of this name. `what` starts a sentence about it.
async fn show_text(server: &Server, view: &View, what: &str, name: &str, text: &str) -> Result<()> {
    let failure = |error| refused(Refusal(format!("{what} could not be saved in a temporary file: {error}.")));
    let file = server.scratch.save(name, text).map_err(failure)?;
    let (client, uri) = (server.client.clone(), uri::from_path(&file));
    if view.support.show_document {
        let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
        return ask(async move { client.show_document(params).await }).await.map(drop);
    }
    // An editor opens a file to edit it, though perhaps only in the background.
    apply(server, WorkspaceEdit::new([(uri, vec![TextEdit::new(Range::default(), String::new())])].into())).await?;
    client.show_message(MessageType::INFO, format!("{what} is in {file}")).await;
    Ok(())
}

/// Has the client make an edit.
async fn apply(server: &Server, edit: WorkspaceEdit) -> Result<()> {
    let client = server.client.clone();
    let response = ask(async move { client.apply_edit(edit).await }).await?;
    let reason = response.failure_reason.map_or(String::new(), |reason| format!(": {reason}"));
    if response.applied { Ok(()) } else { Err(refused(Refusal(format!("The editor did not apply the edit{reason}.")))) }
}

/// Awaits the client's answer in a task of its own: the library panics on an answer to a cancelled request.
async fn ask<T: Send + 'static>(question: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    tokio::spawn(question).await.map_err(|_| internal_error())?
}
