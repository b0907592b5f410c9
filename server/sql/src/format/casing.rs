//! Which words are written in upper case, and so which two texts are the same SQL.

use std::borrow::Cow;

use crate::functions;
use crate::syntax::{self, ExprKind, TableSource, Token, TokenKind, Tree};
use crate::text::TextRange;

/// Each token and comment, with keywords and BigQuery's own functions in upper case.
pub fn with_upper_keywords(tree: &Tree) -> impl Iterator<Item = (Token, Cow<'_, str>)> {
    let within = |range: TextRange| {
        let first = tree.tokens.partition_point(|token| token.range.start() < range.start());
        first..tree.tokens.partition_point(|token| token.range.start() < range.end()).max(first)
    };
    let mut is_upper: Vec<_> = tree.tokens.iter().map(|token| token.kind == TokenKind::Keyword).collect();
    for expr in &tree.exprs {
        let ExprKind::Call(call) = &expr.kind else { continue };
        if !call.qualified && functions::function(&call.name.name).is_some() {
            let unquoted = call.qualifiers.iter().chain([&call.name]).filter(|it| it.name == tree.text[it.range]);
            unquoted.for_each(|name| is_upper[within(name.range)].fill(true));
        }
    }
    // The case of `my-all-project.sap.orders` matters, though `all` is a keyword elsewhere.
    for table in &tree.tables {
        if let TableSource::Path { range, .. } = table.source {
            is_upper[within(range)].fill(false);
        }
    }
    tree.tokens.iter().zip(is_upper).map(|(token, is_upper)| match &tree.text[token.range] {
        text if is_upper && text.contains(char::is_lowercase) => (*token, text.to_ascii_uppercase().into()),
        text => (*token, text.into()),
    })
}

/// Whether `new` has the tokens and the comments of `old`, apart from the case of keywords.
pub fn is_same_sql(old: &str, new: &str) -> bool {
    if old == new {
        return true;
    }
    let (Some(before), Some(after)) = (code_then_comments(old), code_then_comments(new)) else { return false };
    if before.len() != after.len() {
        return false;
    }
    let mut differing =
        before.iter().zip(&after).filter(|(before, after)| old[before.range] != new[after.range]).peekable();
    if differing.peek().is_none() {
        return true;
    }
    let tree = syntax::parse(old);
    let cased: Vec<_> = with_upper_keywords(&tree).collect();
    differing.all(|(before, after)| {
        let position = cased.binary_search_by_key(&before.range.start(), |(token, _)| token.range.start());
        position.is_ok_and(|position| cased[position].1 == new[after.range])
    })
}

/// A comma may pass a comment, so the two kinds are kept apart. Nothing for a text with too many errors to be read.
fn code_then_comments(text: &str) -> Option<Vec<Token>> {
    let mut tokens = syntax::tokens(text);
    let is_read_whole = text[tokens.last().map_or(0, |token| token.range.end().into())..].trim().is_empty();
    tokens.sort_by_key(|token| token.kind == TokenKind::Comment);
    is_read_whole.then_some(tokens)
}
