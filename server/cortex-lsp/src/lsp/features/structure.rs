//! Symbols and folding.

use cortex_analysis::ide::{self, Symbol};
use cortex_model::text::Location;
use tower_lsp::lsp_types::{DocumentSymbol, DocumentSymbolResponse, FoldingRange, SymbolInformation, SymbolKind};

use super::some_if_any;
use crate::lsp::view::{View, ViewedFile};

pub fn document_symbols(source: &ViewedFile) -> Option<DocumentSymbolResponse> {
    let symbols = some_if_any(ide::document_symbols(source.snapshot(), source.path()))?;
    Some(if source.view.support.nested_symbols {
        DocumentSymbolResponse::Nested(symbols.into_iter().map(|symbol| nested(source, symbol)).collect())
    } else {
        DocumentSymbolResponse::Flat(symbols.iter().flat_map(|symbol| flat(source.view, symbol, None)).collect())
    })
}

pub fn workspace_symbols(view: &View, query: &str) -> Vec<SymbolInformation> {
    let symbols = ide::workspace_symbols(&view.snapshot, query);
    symbols.iter().flat_map(|symbol| flat(view, symbol, symbol.detail.as_deref())).collect()
}

pub fn folding_ranges(source: &ViewedFile) -> Option<Vec<FoldingRange>> {
    let ranges = ide::folds(source.snapshot(), source.path()).into_iter().map(|range| source.range(range));
    some_if_any(ranges.filter(|range| range.start.line < range.end.line).map(|range| FoldingRange {
        start_line: range.start.line,
        end_line: range.end.line,
        ..FoldingRange::default()
    }))
}

#[expect(deprecated, reason = "the field has to be named to be left empty")]
fn nested(source: &ViewedFile, symbol: Symbol) -> DocumentSymbol {
    DocumentSymbol {
        name: symbol.name.into(),
        detail: symbol.detail,
        kind: kind(symbol.kind),
        tags: None,
        deprecated: None,
        // VS Code drops the whole outline if one name lies outside its symbol.
        range: source.range(symbol.location.range.cover(symbol.name_range)),
        selection_range: source.range(symbol.name_range),
        children: some_if_any(symbol.children.into_iter().map(|child| nested(source, child))),
    }
}

#[expect(deprecated, reason = "the field has to be named to be left empty")]
fn flat(view: &View, symbol: &Symbol, container: Option<&str>) -> Vec<SymbolInformation> {
    let location = view.location(&Location::new(&symbol.location.path, symbol.name_range));
    let own = location.map(|location| SymbolInformation {
        name: symbol.name.to_string(),
        kind: kind(symbol.kind),
        tags: None,
        deprecated: None,
        location,
        container_name: container.map(String::from),
    });
    own.into_iter().chain(symbol.children.iter().flat_map(|child| flat(view, child, Some(&symbol.name)))).collect()
}

fn kind(kind: ide::SymbolKind) -> SymbolKind {
    match kind {
        ide::SymbolKind::Module => SymbolKind::MODULE,
        ide::SymbolKind::Table => SymbolKind::CLASS,
        ide::SymbolKind::Cte => SymbolKind::STRUCT,
        ide::SymbolKind::Column => SymbolKind::FIELD,
    }
}
