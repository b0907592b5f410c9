//! Semantic tokens.

use cortex_analysis::ide::{self, HighlightKind};
use tower_lsp::lsp_types::{
    Position, SemanticToken, SemanticTokenType, SemanticTokens, SemanticTokensLegend, SemanticTokensResult,
};

use super::some_if_any;
use crate::lsp::view::ViewedFile;

const TYPES: [(HighlightKind, SemanticTokenType); 10] = [
    (HighlightKind::Keyword, SemanticTokenType::KEYWORD),
    (HighlightKind::Function, SemanticTokenType::FUNCTION),
    (HighlightKind::Type, SemanticTokenType::TYPE),
    (HighlightKind::Table, SemanticTokenType::CLASS),
    (HighlightKind::Column, SemanticTokenType::PROPERTY),
    (HighlightKind::Variable, SemanticTokenType::VARIABLE),
    (HighlightKind::String, SemanticTokenType::STRING),
    (HighlightKind::Number, SemanticTokenType::NUMBER),
    (HighlightKind::Operator, SemanticTokenType::OPERATOR),
    (HighlightKind::Comment, SemanticTokenType::COMMENT),
];

pub fn token_legend() -> SemanticTokensLegend {
    SemanticTokensLegend { token_types: TYPES.map(|(_, name)| name).into(), token_modifiers: Vec::new() }
}

pub fn semantic_tokens(source: &ViewedFile) -> Option<SemanticTokensResult> {
    let (text, lines) = (source.file.text(), source.file.lines());
    let mut data = Vec::new();
    let mut previous = Position::default();
    for token in ide::tokens(source.snapshot(), source.path()) {
        let token_type = TYPES.iter().position(|(kind, _)| *kind == token.kind)? as u32;
        // Few clients take a token that spans lines.
        let spanned = lines.line_of(token.range.start())..=lines.line_of(token.range.end());
        let parts = spanned.filter_map(|line| lines.range(text, line).intersect(token.range));
        for range in parts.filter(|part| !part.is_empty()).map(|part| source.range(part)) {
            let delta_line = range.start.line - previous.line;
            data.push(SemanticToken {
                delta_line,
                delta_start: range.start.character - if delta_line == 0 { previous.character } else { 0 },
                length: range.end.character - range.start.character,
                token_type,
                token_modifiers_bitset: 0,
            });
            previous = range.start;
        }
    }
    Some(SemanticTokens { result_id: None, data: some_if_any(data)? }.into())
}
