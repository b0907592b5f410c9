//! Hands each message of the protocol to what answers it.
//!
//! Handlers interleave at every `await`, so each applies its edit, or takes its view, before the first.

use std::sync::Arc;

use cortex_model::text::TextSize;
use itertools::Itertools;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;
use tower_lsp::{LanguageServer, async_trait};

use super::server::Server;
use super::support::Support;
use super::view::{View, ViewedFile};
use super::{capabilities, commands, features, refused, uri};

pub struct Backend(pub Arc<Server>);

/// How much of the workspace a request has to run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    File,
    Workspace,
}

#[async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let support = Support::new(&params);
        let folders = params.workspace_folders.into_iter().flatten().map(|folder| folder.uri).chain(params.root_uri);
        let mut session = self.0.session.lock();
        session.support = support;
        session.folders = folders.filter_map(|folder| uri::to_path(&folder)).unique().collect();
        let server_info = ServerInfo { name: crate::NAME.into(), version: Some(crate::VERSION.into()) };
        Ok(InitializeResult { capabilities: capabilities::announce(support), server_info: Some(server_info) })
    }

    async fn initialized(&self, _: InitializedParams) {
        let folders = self.0.session.lock().folders.clone();
        self.0.change_folders(folders, &[]).await;
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let paths =
            |folders: &[WorkspaceFolder]| folders.iter().filter_map(|folder| uri::to_path(&folder.uri)).collect_vec();
        self.0.change_folders(paths(&params.event.added), &paths(&params.event.removed)).await;
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.0.refresh(&params.changes.iter().filter_map(|change| uri::to_path(&change.uri)).collect_vec());
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.0.update(|session| session.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.0.update(|session| session.change(&params));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.0.update(|session| session.close(&params.text_document.uri));
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let trigger = params.context.and_then(|context| context.trigger_character);
        let complete = move |source: &ViewedFile, offset| features::completion(source, offset, trigger.as_deref());
        self.at(params.text_document_position, Scope::File, complete).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.at(params.text_document_position_params, Scope::File, features::hover).await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        self.at(params.text_document_position_params, Scope::File, features::signature_help).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.within(&params.text_document.uri, Scope::File, move |source| features::inlay_hints(source, params.range))
            .await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.at(params.text_document_position_params, Scope::File, features::definition).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let find =
            move |source: &ViewedFile, offset| features::references(source, offset, params.context.include_declaration);
        self.at(params.text_document_position, Scope::Workspace, find).await
    }

    async fn document_highlight(&self, params: DocumentHighlightParams) -> Result<Option<Vec<DocumentHighlight>>> {
        self.at(params.text_document_position_params, Scope::File, features::highlights).await
    }

    async fn prepare_rename(&self, params: TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        self.at(params, Scope::File, features::prepare_rename).await?.transpose().map_err(refused)
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let server = self.0.clone();
        let rename =
            move |source: &ViewedFile, offset| features::rename(source, offset, &params.new_name, &server.proposals);
        self.at(params.text_document_position, Scope::Workspace, rename).await?.transpose().map_err(refused)
    }

    async fn will_rename_files(&self, params: RenameFilesParams) -> Result<Option<WorkspaceEdit>> {
        let path = |uri: &str| uri::to_path(&uri.parse().ok()?);
        let renames = params.files.iter().filter_map(|file| path(&file.old_uri).zip(path(&file.new_uri))).collect_vec();
        let Some((view, _)) = renames.first().and_then(|(old, _)| self.0.locate(&uri::from_path(old))) else {
            return Ok(None);
        };
        let server = self.0.clone();
        let answer = self.0.compute(move || features::rename_files(&view, &renames, &server.proposals)).await?;
        if let Some(Err(refusal)) = &answer {
            // Editors only log the failure of this request, and go on to rename the file.
            self.0.client.show_message(MessageType::ERROR, refusal).await;
        }
        answer.transpose().map_err(refused)
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.within(&params.text_document.uri, Scope::File, features::document_symbols).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
        let views = self.all_views().await;
        let search = move |view: &View| features::workspace_symbols(view, &params.query);
        self.0.compute(move || Some(views.iter().flat_map(search).collect())).await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.format(&params.text_document.uri, None).await
    }

    async fn range_formatting(&self, params: DocumentRangeFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.format(&params.text_document.uri, Some(params.range)).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.within(&params.text_document.uri, Scope::File, features::folding_ranges).await
    }

    async fn semantic_tokens_full(&self, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        self.within(&params.text_document.uri, Scope::File, features::semantic_tokens).await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        self.at(params.text_document_position_params, Scope::Workspace, features::prepare_hierarchy).await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        self.within(&params.item.uri.clone(), Scope::Workspace, move |source| features::readers(source, &params.item))
            .await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        self.within(&params.item.uri.clone(), Scope::Workspace, move |source| features::sources(source, &params.item))
            .await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let list = move |source: &ViewedFile| features::code_actions(source, params.range, &params.context);
        self.within(&params.text_document.uri, Scope::File, list).await
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        let origin = action.data.clone().and_then(|data| serde_json::from_value::<features::ActionOrigin>(data).ok());
        let Some(origin) = origin else { return Ok(action) };
        let (uri, chosen) = (origin.uri.clone(), action.clone());
        let resolve = move |source: &ViewedFile| Some(features::resolve_action(source, &origin, chosen));
        self.within(&uri, Scope::Workspace, resolve).await?.unwrap_or(Ok(action)).map_err(refused)
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.within(&params.text_document.uri, Scope::File, features::code_lenses).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        commands::execute(&self.0, params).await.map(Some)
    }
}

impl Backend {
    /// `cortex/status`: the open workspaces, once the diagnostics for all that has happened so far have been sent.
    pub async fn status(&self) -> Result<Value> {
        self.0.change_folders(Vec::new(), &[]).await;
        self.0.refresh(&[]);
        let revision = *self.0.revision.borrow();
        let _ = self.0.settled.subscribe().wait_for(|&settled| settled >= revision).await;
        let describe = |view: &View| {
            let project = view.snapshot.project();
            json!({ "uri": uri::from_path(&project.root), "modules": project.modules().count(), "definitions": project.definitions().count() })
        };
        let views = self.all_views().await;
        self.0.compute(move || json!({ "workspaces": views.iter().map(describe).collect::<Value>() })).await
    }

    async fn format(&self, uri: &Url, range: Option<Range>) -> Result<Option<Vec<TextEdit>>> {
        let formatted = self.within(uri, Scope::File, move |source| features::format(source, range)).await?;
        let Some((edits, note)) = formatted else { return Ok(None) };
        // Half-typed SQL is saved all the time, so this is no cause for a message box.
        if let Some(note) = note {
            self.0.client.log_message(MessageType::WARNING, note).await;
        }
        Ok(Some(edits))
    }

    async fn all_views(&self) -> Vec<View> {
        let _searched = self.0.search.lock().await;
        self.0.session.lock().views()
    }

    async fn at<T: Send + 'static>(
        &self,
        place: TextDocumentPositionParams,
        scope: Scope,
        answer: impl FnOnce(&ViewedFile, TextSize) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.within(&place.text_document.uri, scope, move |source| answer(source, source.offset(place.position))).await
    }

    /// Answers `null` for a file that is not part of a Cortex workspace.
    async fn within<T: Send + 'static>(
        &self,
        uri: &Url,
        scope: Scope,
        answer: impl FnOnce(&ViewedFile) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some((view, path)) = self.0.locate(uri) else { return Ok(None) };
        let view = if scope == Scope::File { self.0.in_own_sandbox(view) } else { view };
        self.0.compute(move || answer(&view.source(&path)?)).await
    }
}
