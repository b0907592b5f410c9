//! The answers, free of any protocol. Ranges count bytes of the file that was asked about, unless they name a file.

use cortex_model::text::{Location, Name, TextEdit, TextRange, TextSize};

use crate::edits::Change;
pub use crate::edits::Refusal;

/// One entry of a completion list. The order of the list is the order that the user sees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    /// The part of the word that is already typed. It holds the cursor and stays on its line.
    pub replace: TextRange,
    /// Written with `\n`, and with the indentation that it shall have in the file.
    pub text: String,
    /// The same text with tab stops (`${1:name}`), for clients that have them. See [`snippet_literal`].
    pub snippet: Option<String>,
    /// What the typed text is matched against, where that is more than the label.
    pub filter_text: Option<String>,
    /// One line, shown beside the label.
    pub detail: Option<String>,
    /// Markdown.
    pub documentation: Option<String>,
    /// Further edits of the same file, none of which overlaps `replace`.
    pub further_edits: Vec<TextEdit>,
}

impl Completion {
    /// An entry that inserts its label.
    pub fn new(label: impl Into<String>, kind: CompletionKind, replace: TextRange) -> Self {
        let label = label.into();
        Self {
            text: label.clone(),
            label,
            kind,
            replace,
            snippet: None,
            filter_text: None,
            detail: None,
            documentation: None,
            further_edits: Vec::new(),
        }
    }
}

/// `text` as it must be written in a snippet to come out unchanged.
pub fn snippet_literal(text: &str) -> String {
    text.replace('\\', r"\\").replace('$', r"\$").replace('}', r"\}")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Column,
    Table,
    Alias,
    Function,
    Keyword,
    Module,
    File,
    Key,
    Value,
    Snippet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: TextRange,
    pub markdown: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub label: String,
    /// Where each parameter stands in the label.
    pub parameters: Vec<TextRange>,
    pub active_parameter: Option<usize>,
    /// Markdown.
    pub documentation: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlayHint {
    pub offset: TextSize,
    pub label: String,
}

/// Where a name is defined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Navigation {
    /// The name under the cursor.
    pub origin: TextRange,
    pub targets: Vec<Location>,
}

/// A mention of a name, for both references and highlights.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub location: Location,
    pub is_declaration: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: Name,
    pub kind: SymbolKind,
    /// One line. In a search of the workspace, it says what holds the symbol.
    pub detail: Option<String>,
    /// The whole of it.
    pub location: Location,
    pub name_range: TextRange,
    pub children: Vec<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Module,
    Table,
    Cte,
    Column,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Highlight {
    pub range: TextRange,
    pub kind: HighlightKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HighlightKind {
    Keyword,
    Function,
    Type,
    Table,
    Column,
    Variable,
    String,
    Number,
    Operator,
    Comment,
}

/// A fix or a refactoring on offer. Listing them is cheap, as the change is computed only when one is chosen.
pub struct EditorAction {
    /// Unique among the actions at one place, as it is how the chosen one is found again.
    pub title: String,
    pub kind: EditorActionKind,
    pub change: Box<dyn FnOnce() -> Option<Change> + Send>,
    /// Whether `change` takes too long to call before the action is chosen.
    pub is_costly: bool,
}

impl EditorAction {
    pub fn new(
        title: impl Into<String>,
        kind: EditorActionKind,
        change: impl FnOnce() -> Option<Change> + Send + 'static,
    ) -> Self {
        Self { title: title.into(), kind, change: Box::new(change), is_costly: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditorActionKind {
    /// It answers the finding of this rule at this range.
    QuickFix {
        rule: &'static str,
        range: TextRange,
        is_preferred: bool,
    },
    FixAll,
    Refactoring,
}
