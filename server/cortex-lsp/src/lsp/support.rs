//! What the client says that it can do.

use tower_lsp::lsp_types::{InitializeParams, MarkupContent, MarkupKind, ResourceOperationKind};

use super::encoding::Encoding;

#[derive(Clone, Copy, Debug, Default)]
pub struct Support {
    pub encoding: Encoding,
    pub progress: bool,
    pub show_document: bool,
    pub apply_edit: bool,
    pub document_changes: bool,
    pub create_files: bool,
    pub rename_files: bool,
    pub resolve_edits: bool,
    pub snippets: bool,
    pub label_details: bool,
    pub insert_text_mode: bool,
    pub completion_markdown: bool,
    pub hover_markdown: bool,
    pub signature_markdown: bool,
    pub parameter_offsets: bool,
    pub definition_links: bool,
    pub nested_symbols: bool,
    pub prepare_rename: bool,
}

impl Support {
    pub fn new(params: &InitializeParams) -> Self {
        let capabilities = &params.capabilities;
        let is_helix = params.client_info.as_ref().is_some_and(|client| client.name == "helix");
        // Every level of the typed form is optional, and paths say the same in a fraction of the text.
        let json = serde_json::to_value(capabilities).unwrap_or_default();
        let has = |path: &str| json.pointer(path).is_some_and(|value| value == true);
        let lists = |path: &str, entry: serde_json::Value| {
            json.pointer(path).and_then(|list| list.as_array()).is_some_and(|list| list.contains(&entry))
        };
        let markdown = |path: &str| lists(path, "markdown".into());
        let operation = |kind| lists("/workspace/workspaceEdit/resourceOperations", serde_json::json!(kind));
        let encodings = capabilities.general.as_ref().and_then(|general| general.position_encodings.as_deref());
        Self {
            encoding: Encoding::choose(encodings.unwrap_or_default()),
            progress: has("/window/workDoneProgress"),
            // Helix does not announce it, and has no other way to bring a file to the front.
            show_document: has("/window/showDocument/support") || is_helix,
            apply_edit: has("/workspace/applyEdit"),
            document_changes: has("/workspace/workspaceEdit/documentChanges"),
            create_files: operation(ResourceOperationKind::Create),
            rename_files: operation(ResourceOperationKind::Rename),
            resolve_edits: lists("/textDocument/codeAction/resolveSupport/properties", "edit".into()),
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            label_details: has("/textDocument/completion/completionItem/labelDetailsSupport"),
            insert_text_mode: lists("/textDocument/completion/completionItem/insertTextModeSupport/valueSet", 1.into()),
            completion_markdown: markdown("/textDocument/completion/completionItem/documentationFormat"),
            hover_markdown: markdown("/textDocument/hover/contentFormat"),
            signature_markdown: markdown("/textDocument/signatureHelp/signatureInformation/documentationFormat"),
            parameter_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            definition_links: has("/textDocument/definition/linkSupport"),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            prepare_rename: has("/textDocument/rename/prepareSupport"),
        }
    }
}

/// Markdown reads well enough as plain text, for the clients that show only that.
pub fn markup(markdown: String, is_supported: bool) -> MarkupContent {
    MarkupContent { kind: if is_supported { MarkupKind::Markdown } else { MarkupKind::PlainText }, value: markdown }
}
