//! Lays SQL out in one style. Only white space and the case of keywords change.
//!
//! The text becomes a row of `words`. The tree then marks a `plan`: where lines may or must break, and what is
//! indented. `print` hands that to the layout library. No step can drop or reorder a word.

mod casing;
mod clauses;
mod expressions;
mod holes;
mod plan;
mod print;
mod spacing;
#[cfg(test)]
mod tests;
mod typed_lines;
mod words;

pub use self::casing::{is_same_sql, with_upper_keywords};
use self::plan::Plan;
use self::words::Words;
use crate::syntax::{self, HOLE_PREFIX, StatementKind, SyntaxError, SyntaxErrorKind, Token, TokenKind, Tree};
use crate::text::TextRange;

const WIDTH: usize = 120;
const INDENT: usize = 2;

#[rustfmt::skip]
const FIRST_WORDS: &[&str] = &[
    "ALTER", "ASSERT", "BEGIN", "CALL", "CREATE", "DECLARE", "DELETE", "DROP", "EXECUTE", "EXPORT", "FOR", "GRANT", "IF",
    "INSERT", "LOAD", "LOOP", "MERGE", "REPEAT", "REVOKE", "SELECT", "SET", "TRUNCATE", "UPDATE", "WHILE", "WITH",
];

pub struct Source<'a> {
    /// With [`HOLE_PREFIX`] in the place of each hole.
    pub sql: &'a str,
    /// How a token of `sql` is spelled where it was typed, with its holes and escapes.
    pub typed: &'a dyn Fn(TextRange) -> &'a str,
    /// Whether a comment speaks about a line of code, which then is neither split nor joined to another.
    pub is_directive: fn(&str) -> bool,
    pub indentation: usize,
    pub line_break: &'a str,
}

#[derive(Debug)]
pub enum Unformatted {
    /// It does not start as a statement does: prose, a condition, a list of columns.
    NoStatement,
    Invalid(SyntaxError),
}

/// From the first line's indentation to the last token or comment.
pub fn format(source: &Source) -> Result<String, Unformatted> {
    let (text, doubt) = lay_out(source)?;
    match doubt.filter(|_| !settles(source)) {
        Some(error) => Err(Unformatted::Invalid(error)),
        None => Ok(text),
    }
}

fn settles(source: &Source) -> bool {
    let again = |sql: &str| Some(lay_out(&Source { sql, typed: &|token| &sql[token], ..*source }).ok()?.0);
    // Indented SQL stands on lines of its own, and only a line break makes its first blanks an indentation.
    let placed = |once: &str| if source.indentation > 0 { format!("\n{once}") } else { once.to_owned() };
    again(source.sql).is_some_and(|once| is_same_sql(source.sql, &once) && again(&placed(&once)) == Some(once))
}

fn lay_out(source: &Source) -> Result<(String, Option<SyntaxError>), Unformatted> {
    let mut code = syntax::tokens(source.sql);
    code.retain(|token| token.kind != TokenKind::Comment);
    if !starts_statement(source.sql, &code) {
        return Err(Unformatted::NoStatement);
    }
    let loose_holes = holes::loose_holes(source.sql, &code);
    let tree = holes::parse_around(source.sql, &loose_holes).map_err(Unformatted::Invalid)?;
    let words = Words::new(source, &tree, &loose_holes);
    let mut plan = Plan::new(&words);
    spacing::mark(&mut plan);
    expressions::mark_brackets(&mut plan);
    clauses::mark(&mut plan, &tree);
    expressions::mark(&mut plan, &tree);
    typed_lines::mark(&mut plan, &tree, source.is_directive);
    Ok((print::print(&plan, source), doubt(&tree).or_else(|| spacing::doubt(&plan))))
}

/// After an error, and in a statement that it only skims, the parser goes by the lines as typed. Another layout may
/// then give another tree.
fn doubt(tree: &Tree) -> Option<SyntaxError> {
    let other = tree.statements.iter().find(|statement| !matches!(statement.kind, StatementKind::Query(_)));
    let (message, kind) = ("this statement is not understood well enough", SyntaxErrorKind::Invalid);
    tree.muted_error.clone().or(other.map(|other| SyntaxError { range: other.range, message: message.into(), kind }))
}

fn starts_statement(sql: &str, code: &[Token]) -> bool {
    let mut texts = code.iter().map(|token| &sql[token.range]);
    match texts.find(|text| *text != "(" && !text.starts_with(HOLE_PREFIX)) {
        Some(first) if first.eq_ignore_ascii_case("FROM") => texts.any(|text| text == "|>"),
        first => first.is_some_and(|first| is_among(first, FIRST_WORDS)),
    }
}

/// `words` are in upper case. Inlined, this comes down to comparing a few constants.
#[inline(always)]
fn is_among(text: &str, words: &[&str]) -> bool {
    let upper = || text.bytes().map(|byte| byte.to_ascii_uppercase());
    words.iter().any(|word| word.len() == text.len() && word.bytes().eq(upper()))
}
