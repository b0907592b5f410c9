//! Go to definition, references and highlights.

use cortex_analysis::ide::{self, Reference};
use cortex_model::text::TextSize;
use tower_lsp::lsp_types::{DocumentHighlight, DocumentHighlightKind, GotoDefinitionResponse, Location, LocationLink};

use super::some_if_any;
use crate::lsp::view::ViewedFile;

pub fn definition(source: &ViewedFile, offset: TextSize) -> Option<GotoDefinitionResponse> {
    let navigation = ide::definition(source.snapshot(), source.path(), offset)?;
    let targets = some_if_any(navigation.targets.iter().filter_map(|target| source.view.location(target)))?;
    if !source.view.support.definition_links {
        return Some(targets.into());
    }
    let link = |target: Location| LocationLink {
        origin_selection_range: Some(source.range(navigation.origin)),
        target_uri: target.uri,
        target_range: target.range,
        target_selection_range: target.range,
    };
    Some(GotoDefinitionResponse::Link(targets.into_iter().map(link).collect()))
}

pub fn references(source: &ViewedFile, offset: TextSize, with_declaration: bool) -> Option<Vec<Location>> {
    let references = ide::references(source.snapshot(), source.path(), offset);
    let wanted = references.iter().filter(|reference| with_declaration || !reference.is_declaration);
    some_if_any(wanted.filter_map(|reference| source.view.location(&reference.location)))
}

pub fn highlights(source: &ViewedFile, offset: TextSize) -> Option<Vec<DocumentHighlight>> {
    let highlight = |reference: Reference| DocumentHighlight {
        range: source.range(reference.location.range),
        kind: Some(if reference.is_declaration { DocumentHighlightKind::WRITE } else { DocumentHighlightKind::READ }),
    };
    some_if_any(ide::highlights(source.snapshot(), source.path(), offset).into_iter().map(highlight))
}
