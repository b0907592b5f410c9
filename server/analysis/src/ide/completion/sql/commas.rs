//! The commas that an item needs where it is typed into a `SELECT`, `GROUP BY` or `ORDER BY` list.

use cortex_model::render::Side;
use cortex_model::text::{TextEdit, TextSize, share_line};
use cortex_sql::syntax::{HOLE_PREFIX, Token, TokenKind};

use super::Cursor;
use crate::edits::sql;
use crate::ide::Completion;

/// The keywords that an item follows, if no comma.
const LIST_STARTS: [&str; 6] = ["SELECT", "DISTINCT", "ALL", "BY", "EXTEND", "AGGREGATE"];
const LIST_CLAUSES: [&str; 4] = ["SELECT", "BY", "EXTEND", "AGGREGATE"];
const OTHER_CLAUSES: [&str; 8] = ["FROM", "JOIN", "ON", "WHERE", "HAVING", "QUALIFY", "WINDOW", "LIMIT"];
/// The keywords that begin an expression and cannot continue one.
const EXPRESSION_STARTS: [&str; 12] =
    ["CASE", "CAST", "SAFE_CAST", "IF", "EXTRACT", "NULL", "TRUE", "FALSE", "ARRAY", "STRUCT", "EXISTS", "INTERVAL"];
const EXPRESSION_ENDS: [&str; 8] = [")", "]", "END", "NULL", "TRUE", "FALSE", "ASC", "DESC"];

#[derive(Default)]
pub(super) struct Commas {
    /// At the end of the item before, which is on an earlier line.
    before: Option<TextEdit>,
    is_needed_after: bool,
}

impl Commas {
    /// `start` is where the path with the marker starts.
    pub(super) fn around(cursor: Cursor, start: TextSize) -> Self {
        let Some(previous) = sql::token_before(cursor.view, start).filter(|_| is_in_list(cursor, start)) else {
            return Self::default();
        };
        let is_after_item =
            !share_line(cursor.view.sql(), previous.range, cursor.marker) && ends_item(cursor, previous);
        if !is_after_item && cursor.text(previous) != "," && !is_one_of(cursor, previous, &LIST_STARTS) {
            return Self::default();
        }
        let before = is_after_item.then(|| sql::insert(cursor.view, previous.range.end(), Side::Left, ","));
        Self {
            before: before.flatten().map(|edit| cursor.without_marker(edit)),
            is_needed_after: cursor.after().is_some_and(|next| starts_item(cursor, next)),
        }
    }

    pub(super) fn add_before(&self, mut entry: Completion) -> Completion {
        entry.further_edits.extend(self.before.clone());
        entry
    }

    pub(super) fn add(&self, mut entry: Completion) -> Completion {
        entry.text.extend(self.is_needed_after.then_some(','));
        self.add_before(entry)
    }
}

/// Whether the nearest clause before a place is a list, with no bracket or `CASE` opened since.
fn is_in_list(cursor: Cursor, at: TextSize) -> bool {
    let tokens = &cursor.view.tree.tokens;
    let mut depth = 0_usize;
    for token in tokens[..tokens.partition_point(|token| token.range.end() <= at)].iter().rev() {
        let is_keyword = |word: &str| token.kind == TokenKind::Keyword && is_one_of(cursor, token, &[word]);
        let text = if is_keyword("END") {
            ")"
        } else if is_keyword("CASE") {
            "("
        } else {
            cursor.text(token)
        };
        match (text, depth) {
            (")" | "]", _) => depth += 1,
            ("(" | "[", 0) => return false,
            ("(" | "[", _) => depth -= 1,
            (_, 0) if token.kind == TokenKind::Keyword && is_one_of(cursor, token, &LIST_CLAUSES) => return true,
            (_, 0) if token.kind == TokenKind::Keyword && is_one_of(cursor, token, &OTHER_CLAUSES) => {
                let is_comparison = sql::token_before(cursor.view, token.range.start())
                    .is_some_and(|before| is_one_of(cursor, before, &["DISTINCT"]));
                if !is_comparison {
                    return false;
                }
            }
            _ => {}
        }
    }
    false
}

fn ends_item(cursor: Cursor, token: &Token) -> bool {
    let is_star = || {
        let before = sql::token_before(cursor.view, token.range.start());
        before.is_some_and(|it| matches!(cursor.text(it), "," | ".") || is_one_of(cursor, it, &LIST_STARTS))
    };
    is_word_or_literal(cursor, token)
        || is_one_of(cursor, token, &EXPRESSION_ENDS)
        || cursor.text(token) == "*" && is_star()
}

fn starts_item(cursor: Cursor, token: &Token) -> bool {
    let following = sql::token_after(cursor.view, token.range.end());
    let goes_on = following.is_some_and(|it| is_one_of(cursor, it, &[".", "(", "AS"]));
    let is_on_same_line = share_line(cursor.view.sql(), cursor.marker, token.range);
    match token.kind {
        // On the same line a lone word is the column's alias.
        TokenKind::Name if is_on_same_line && !goes_on => false,
        // A hole may be the rest of the query, unless that follows it.
        TokenKind::Name if cursor.text(token).contains(HOLE_PREFIX) => {
            following.is_some_and(|it| is_one_of(cursor, it, &["AS", ",", "FROM"]))
        }
        TokenKind::Keyword if !is_one_of(cursor, token, &EXPRESSION_STARTS) => {
            // Such as `LEFT(` and `DATE '2024-01-01'`, but not `FROM (` or `LIKE 'A%'`.
            let is_call_or_literal = following.is_some_and(|it| cursor.text(it) == "(" || it.kind == TokenKind::String);
            is_call_or_literal && cortex_sql::functions::function(cursor.text(token)).is_some()
        }
        TokenKind::Punctuation => !is_on_same_line && cursor.text(token) == "(",
        _ => true,
    }
}

/// What a hole prints is not known.
fn is_word_or_literal(cursor: Cursor, token: &Token) -> bool {
    matches!(token.kind, TokenKind::Name | TokenKind::Number | TokenKind::String)
        && !cursor.text(token).contains(HOLE_PREFIX)
}

fn is_one_of(cursor: Cursor, token: &Token, words: &[&str]) -> bool {
    words.iter().any(|word| cursor.text(token).eq_ignore_ascii_case(word))
}
