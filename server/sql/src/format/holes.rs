//! Tells the holes that stand for an operand from the *loose* ones, which stand for whole clauses or list members.
//!
//! In `FROM t ${filter}` and `a, ${when(x, "b,")} c`, the SQL is whole without the hole, and is parsed that way.

use super::is_among;
use crate::keywords;
use crate::syntax::{self, HOLE_PREFIX, SyntaxError, Token, TokenKind, Tree};
use crate::text::TextRange;

/// Each costs a parse.
const MAX_RETRIES: usize = 8;

#[rustfmt::skip]
const BEFORE_OPERAND: &[&str] = &[
    "AS", "CALL", "DECLARE", "DELETE", "EXISTS", "FROM", "FUNCTION", "INSERT", "INTERVAL", "INTO", "JOIN", "LIMIT",
    "MERGE", "OFFSET", "TABLE", "UPDATE", "USING", "VIEW",
];
const END_OF_OPERAND: &[&str] = &[")", "]", "ASC", "DESC", "END", "FALSE", "NULL", "TRUE"];
const START_OF_OPERAND: &[&str] = &["ARRAY", "CASE", "CAST", "EXISTS", "EXTRACT", "IF", "STRUCT"];

pub(super) fn parse_around(sql: &str, loose_holes: &[TextRange]) -> Result<Tree, SyntaxError> {
    let (mut blanked, mut first_error) = (loose_holes.to_vec(), None);
    loop {
        let attempt = syntax::parse(&without(sql, &blanked));
        let Some(error) = attempt.errors.first() else { return Ok(attempt) };
        // The hole beside the error may be all of a query, as in `WITH a AS (…) ${when(x, one, other)}`.
        let is_beside = |hole: &TextRange| {
            let between = hole.end().min(error.range.end()).into()..hole.start().max(error.range.start()).into();
            attempt.text.get(between).is_none_or(|text| text.trim().is_empty())
        };
        let suspect = blanked.iter().position(is_beside);
        let suspect = suspect.or_else(|| blanked.iter().rposition(|hole| hole.start() <= error.range.end()));
        let reported = first_error.get_or_insert_with(|| error.clone());
        match suspect.filter(|_| loose_holes.len() - blanked.len() < MAX_RETRIES) {
            Some(suspect) => _ = blanked.remove(suspect),
            None => return Err(reported.clone()),
        }
    }
}

/// In order. `code` are the tokens without the comments.
pub(super) fn loose_holes(sql: &str, code: &[Token]) -> Vec<TextRange> {
    let text = |token: &Token| &sql[token.range];
    let is_hole =
        |token: &Token| text(token).starts_with(HOLE_PREFIX) && text(token).trim_start_matches(HOLE_PREFIX).is_empty();
    let is_value = |token: &Token| matches!(token.kind, TokenKind::Name | TokenKind::Number | TokenKind::String);
    let (mut loose, mut kept) = (Vec::new(), Vec::<&Token>::new());
    let mut code = code.iter().peekable();
    while let Some(token) = code.next() {
        let next = code.peek().copied();
        let precedes_query = || next.is_some_and(|next| is_among(text(next), &["SELECT", "WITH"]));
        let precedes_operand =
            || next.is_some_and(|next| is_value(next) && !is_hole(next) || is_among(text(next), START_OF_OPERAND));
        let is_loose = is_hole(token)
            && match kept[..] {
                [] => next.is_some(),
                [.., last] if is_among(text(last), BEFORE_OPERAND) => false,
                [.., last] if is_value(last) || is_among(text(last), END_OF_OPERAND) => true,
                [.., last] if keywords::is_date_part(text(last)) => true,
                [.., before, last] if text(last) == "*" && is_among(text(before), &["SELECT", ".", ","]) => true,
                [.., last] if precedes_query() => !is_among(text(last), &["WITH", "RECURSIVE", ","]),
                [.., last] => text(last) != "." && precedes_operand(),
            };
        if is_loose { loose.push(token.range) } else { kept.push(token) }
    }
    loose
}

fn without(text: &str, holes: &[TextRange]) -> String {
    let mut blanked = String::with_capacity(text.len());
    for hole in holes {
        blanked.push_str(&text[blanked.len()..hole.start().into()]);
        blanked.extend(std::iter::repeat_n(' ', hole.len().into()));
    }
    blanked.push_str(&text[blanked.len()..]);
    blanked
}
