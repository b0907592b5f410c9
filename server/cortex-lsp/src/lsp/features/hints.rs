//! What explains the text: hover, signature help and inlay hints.

use cortex_analysis::ide;
use cortex_model::text::{TextRange, TextSize};
use tower_lsp::lsp_types::{
    Documentation, Hover, HoverContents, InlayHint, ParameterInformation, ParameterLabel, Range, SignatureHelp,
    SignatureInformation,
};

use crate::lsp::encoding::Encoding;
use crate::lsp::support::markup;
use crate::lsp::view::ViewedFile;

pub fn hover(source: &ViewedFile, offset: TextSize) -> Option<Hover> {
    let hover = ide::hover(source.snapshot(), source.path(), offset)?;
    let contents = HoverContents::Markup(markup(hover.markdown, source.view.support.hover_markdown));
    Some(Hover { contents, range: Some(source.range(hover.range)) })
}

pub fn signature_help(source: &ViewedFile, offset: TextSize) -> Option<SignatureHelp> {
    let support = source.view.support;
    let signature = ide::signature(source.snapshot(), source.path(), offset)?;
    let parameter = |&range: &TextRange| {
        // Offsets into a label count UTF-16 whatever was agreed for positions.
        let units = |end| Encoding::Utf16.length(&signature.label[TextRange::up_to(end)]);
        let label = if support.parameter_offsets {
            ParameterLabel::LabelOffsets([units(range.start()), units(range.end())])
        } else {
            ParameterLabel::Simple(signature.label[range].into())
        };
        ParameterInformation { label, documentation: None }
    };
    let parameters = Some(signature.parameters.iter().map(parameter).collect());
    // Left out, it would mean the first; past the last, it means none.
    let active_parameter = Some(signature.active_parameter.unwrap_or(signature.parameters.len()) as u32);
    let documentation =
        signature.documentation.map(|text| Documentation::MarkupContent(markup(text, support.signature_markdown)));
    let information = SignatureInformation { label: signature.label, documentation, parameters, active_parameter };
    Some(SignatureHelp { signatures: vec![information], active_signature: Some(0), active_parameter })
}

pub fn inlay_hints(source: &ViewedFile, range: Range) -> Option<Vec<InlayHint>> {
    let hint = |hint: ide::InlayHint| InlayHint {
        position: source.position(hint.offset),
        label: hint.label.into(),
        kind: None,
        text_edits: None,
        tooltip: None,
        padding_left: Some(true),
        padding_right: None,
        data: None,
    };
    Some(ide::inlay_hints(source.snapshot(), source.path(), source.text_range(range)).into_iter().map(hint).collect())
}
