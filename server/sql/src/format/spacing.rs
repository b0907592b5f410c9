//! The space between two words on a line. Where nothing here or in the tree decides, it stays as typed.

use super::plan::{Gap, Plan};
use super::words::Word;
use crate::syntax::{SyntaxError, SyntaxErrorKind, TokenKind};
use crate::text::TextRange;

/// The keywords that are written like a call.
#[rustfmt::skip]
const CALLED: &[&str] = &[
    "ARRAY", "BIGNUMERIC", "BYTES", "CAST", "EXTRACT", "NUMERIC", "OFFSET", "ORDINAL", "SAFE_CAST", "SAFE_OFFSET",
    "SAFE_ORDINAL", "STRING", "STRUCT", "UNNEST", "WEEK",
];

/// The keywords that a space follows, even before a bracket or a sign.
#[rustfmt::skip]
const SPACED: &[&str] = &[
    "ALL", "AND", "ANY", "AS", "BETWEEN", "BY", "CASE", "DEFAULT", "DISTINCT", "ELSE", "EXCEPT", "EXISTS", "FROM",
    "HAVING", "IN", "INTERVAL", "JOIN", "LIKE", "NOT", "ON", "OR", "OVER", "QUALIFY", "REPLACE", "SELECT", "SETS", "SOME",
    "THEN", "USING", "VALUES", "WHEN", "WHERE",
];

const OPERATORS: &[&str] = &["=", "=>", "->", "|>"];

pub(super) fn mark(plan: &mut Plan) {
    let words = plan.words;
    for position in 1..words.end() {
        // The words of `my-all-project` belong together, whatever they are elsewhere.
        let is_in_dashed_name =
            position > 1 && words[position - 2].is("-") && !words[position - 1].is_spaced() && words[position].is("-");
        let (before, after) = (&words[position - 1], &words[position]);
        let is_spaced = needs_space(before, after).filter(|_| !is_in_dashed_name).unwrap_or(after.is_spaced());
        plan.gaps[position] = if is_spaced { Gap::Space } else { Gap::Nothing };
    }
}

/// Two words that lose the space between them may be read as one, as `0x1. 0X2` would be.
pub(super) fn doubt(plan: &Plan) -> Option<SyntaxError> {
    let is_joined = |position: &usize| {
        let (before, word) = (&plan.words[position - 1], &plan.words[*position]);
        word.is_spaced()
            && matches!(plan.gaps[*position], Gap::Nothing | Gap::Soft)
            && !word.is_any(&[",", ")", "]", ";"])
            && !before.is_any(&["(", "["])
    };
    let range = TextRange::empty(plan.words[(1..plan.words.end()).find(is_joined)?].start);
    Some(SyntaxError {
        range,
        message: "without its space, this would be read differently".into(),
        kind: SyntaxErrorKind::Invalid,
    })
}

fn needs_space(before: &Word, after: &Word) -> Option<bool> {
    let is_keyword = |word: &Word| word.kind == TokenKind::Keyword;
    if after.is_any(&[",", ")", "]", ";"]) || before.is_any(&["(", "["]) {
        Some(false)
    } else if before.is(".") || after.is(".") {
        // `1 .a` would become a number.
        (before.kind != TokenKind::Number && after.kind != TokenKind::Number).then_some(false)
    } else if before.is_any(&[",", ";"]) || before.is_any(OPERATORS) || after.is_any(OPERATORS) {
        Some(true)
    } else if is_keyword(before) && after.is_any(&["(", "[", "<", ">", "-"]) {
        let is_called = after.is("(") && before.is_any(CALLED);
        (is_called || before.is_any(SPACED)).then_some(!is_called)
    } else {
        (is_keyword(before) || is_keyword(after) && !before.is_any(&["<", "-", "+", "~"])).then_some(true)
    }
}
