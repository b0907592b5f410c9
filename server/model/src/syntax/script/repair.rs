//! Finds the smallest change that makes broken JavaScript parse and moves no offset.
//!
//! The engine judges each attempt, because it names the very token at which a text stops being JavaScript.

use itertools::Itertools;
use rquickjs::context::intrinsic::{Eval, RegExpCompiler};
use rquickjs::{Context, Runtime};

use super::literal::first_invalid_escape;
use super::{Sqlx, SyntaxError};
use crate::quickjs::{self, Thrown};
use crate::text::{Lines, TextRange, TextSize, offset, range};

/// How many separate mistakes a file may have and still be analysed.
const MISTAKES: usize = 8;
/// How many bytes all attempts together may compile.
const BUDGET: usize = 8 << 20;

pub(super) struct Repair {
    pub text: String,
    pub errors: Vec<SyntaxError>,
    pub gaps: Vec<TextRange>,
}

enum Attempt {
    Blank(TextRange),
    /// Puts a missing end in place of white space or a semicolon, or after the text.
    Close(TextRange, &'static str),
}

/// What an attempt made of the text.
struct Outcome {
    text: String,
    gap: Option<TextRange>,
    next_error: Option<SyntaxError>,
}

impl Repair {
    pub fn of(text: &str) -> Self {
        Self { text: text.to_owned(), errors: Vec::new(), gaps: Vec::new() }
    }

    /// Tells whether the text parses in the end.
    pub fn run(&mut self, sqlx: Option<&Sqlx>) -> bool {
        let Some(engine) = engine() else { return false };
        let mut budget = BUDGET / self.text.len().max(1);
        let mut error = error_in(&engine, &self.text);
        let known = self.errors.len();
        let length = TextSize::of(&self.text);
        // Once half a pair of brackets is blanked out, the other half is an error of our own making.
        let mut has_split_brackets = false;
        for _ in 0..MISTAKES {
            let Some(current) = error.take() else { return true };
            let at = current.range.start();
            if !has_split_brackets {
                self.errors.push(SyntaxError { range: range_within(current.range, length), ..current });
            }
            let attempts = attempts(&self.text, at, sqlx).take(budget).inspect(|_| budget -= 1);
            let Some(outcome) = best_outcome(&engine, &self.text, at, attempts) else { break };
            if let Some(gap) = outcome.gap {
                has_split_brackets |= !is_interpolation(&self.text[gap]) && !has_paired_brackets(&self.text[gap]);
                self.gaps.push(range_within(gap, length));
            }
            (self.text, error) = (outcome.text, outcome.next_error);
            if error.is_none() {
                return true;
            }
        }
        // Later errors may be of our own making.
        self.errors.truncate(known + 1);
        false
    }
}

pub(super) fn escape_error(text: &str, escape: TextRange) -> SyntaxError {
    let written = &text[escape];
    SyntaxError { range: escape, message: format!("JavaScript has no escape `{written}` here; write `\\{written}`") }
}

/// The first attempt that cures the error at `at`, or else the first that gets past it.
fn best_outcome(
    engine: &Context,
    text: &str,
    at: TextSize,
    attempts: impl Iterator<Item = Attempt>,
) -> Option<Outcome> {
    let mut fallback = None;
    for attempt in attempts {
        let repaired = attempt.applied_to(text);
        let outcome = Outcome { gap: attempt.gap(), next_error: error_in(engine, &repaired), text: repaired };
        let Some(next) = &outcome.next_error else { return Some(outcome) };
        let Some(gap) = outcome.gap.filter(|gap| next.range.start() > gap.end().max(at)) else { continue };
        // Getting past the error is enough for a lone `${…}`. Elsewhere, it may only be a shifted backtick.
        if is_interpolation(&text[gap]) {
            return Some(outcome);
        }
        fallback.get_or_insert(outcome);
    }
    fallback
}

impl Attempt {
    fn gap(&self) -> Option<TextRange> {
        if let Self::Blank(gap) = self { Some(*gap) } else { None }
    }

    fn applied_to(&self, text: &str) -> String {
        let (range, new) = match self {
            Self::Blank(range) => (*range, " ".repeat(range.len().into())),
            Self::Close(range, end) => (*range, (*end).to_owned()),
        };
        [&text[..range.start().into()], &new, &text[range.end().into()..]].concat()
    }
}

/// What might cure an error at `at`, least destructive first.
fn attempts(text: &str, at: TextSize, sqlx: Option<&Sqlx>) -> impl Iterator<Item = Attempt> + use<> {
    let lines = Lines::new(text);
    let line = |number: usize| {
        let whole = lines.range(text, number);
        TextRange::new(whole.end() - TextSize::of(text[whole].trim_start()), whole.end())
    };
    let mut blanks = (0..=lines.line_of(at)).rev().map(line).filter(|line| !line.is_empty()).take(2).collect_vec();
    let escape = first_invalid_escape(&text[at.into()..]).map(|escape| escape + at);
    blanks.extend(escape.filter(|escape| escape.start() == at));
    let mut ends = Vec::new();
    if let Some(sqlx) = sqlx {
        let regions =
            || sqlx.interpolations().chain(sqlx.blocks.iter().filter(|it| it.statements.is_empty()).map(|it| it.range));
        blanks.retain(|line| regions().any(|region| region.contains_range(*line)));
        blanks.extend(regions().filter(|region| region.start() < at).sorted_by_key(|region| region.start()).tail(2));
    } else {
        blanks.extend(arguments_before_method(text, line(lines.line_of(at))));
        blanks.extend(declaration_around(text, at));
        let last_bracket = text.rfind(')').filter(|&at| text[..at].ends_with([' ', '\n', '\t']));
        let semicolon = text[at.into()..].starts_with(';').then(|| TextRange::at(at, offset(1)));
        ends.extend(semicolon.map(|semicolon| Attempt::Close(semicolon, ")")));
        ends.extend(last_bracket.map(|at| Attempt::Close(range(at - 1..at), "`")));
        ends.extend([")", "`)", "})", "}"].map(|end| Attempt::Close(TextRange::empty(TextSize::of(text)), end)));
    }
    for (start, _) in text[..text.ceil_char_boundary(usize::from(at) + 1)].rmatch_indices("${").take(3) {
        let mut closings = text[start..].match_indices('}').take(32).map(|(length, _)| start + length + 1);
        let closing = closings.find(|&end| is_interpolation(&text[start..end])).map(offset);
        let line_end = Some(line(lines.line_of(offset(start))).end()).filter(|&end| closing.is_none_or(|it| it > end));
        blanks.extend(closing.into_iter().chain(line_end).map(|end| TextRange::new(offset(start), end)));
    }
    blanks.sort_by_key(|blank| blank.len());

    // Most mistakes are in a `${…}` that is being typed, and each attempt costs a compilation.
    let is_likely = |blank: &TextRange| {
        text[*blank].starts_with("${") && blank.contains_inclusive(at) && !text[*blank].contains('\n')
    };
    let (likely, rest): (Vec<_>, Vec<_>) = blanks.into_iter().unique().partition(is_likely);
    likely.into_iter().map(Attempt::Blank).chain(ends).chain(rest.into_iter().map(Attempt::Blank))
}

/// The arguments of the first call in a line such as `publish(…).query(`, without which the query still runs.
fn arguments_before_method(text: &str, line: TextRange) -> Option<TextRange> {
    let (start, end) = (text[line].find('(')? + 1, text[line].rfind(").")?);
    (start < end).then(|| range(start..end) + line.start())
}

/// The declaration that starts last before `at`, up to the next line that starts with a word. As it does not parse,
/// only its layout can tell.
fn declaration_around(text: &str, at: TextSize) -> Option<TextRange> {
    let starts = || std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let starts_statement = |start: &usize| text[*start..].starts_with(char::is_alphabetic);
    let start = starts().take_while(|start| *start < at.into()).filter(starts_statement).last()?;
    let end = starts().filter(|end| *end > start).find(starts_statement)?;
    let is_declaration = ["const", "let", "var"].iter().any(|keyword| text[start..].starts_with(keyword));
    is_declaration.then(|| TextRange::at(offset(start), TextSize::of(text[start..end].trim_end())))
}

fn has_paired_brackets(text: &str) -> bool {
    text.matches(['(', '[', '{']).count() == text.matches([')', ']', '}']).count()
}

fn is_interpolation(text: &str) -> bool {
    text.starts_with("${") && text.ends_with('}') && text.matches('{').count() == text.matches('}').count()
}

pub(super) fn first_error(text: &str) -> Option<SyntaxError> {
    error_in(&engine()?, text)
}

fn engine() -> Option<Context> {
    Context::custom::<(Eval, RegExpCompiler)>(&Runtime::new().ok()?).ok()
}

fn error_in(engine: &Context, text: &str) -> Option<SyntaxError> {
    engine.with(|context| {
        quickjs::compile_function(&context, "script", "", text).err()?;
        let thrown = Thrown::from(&context.catch());
        let at = thrown.frames().next().map_or(0, |frame| frame.offset_in(text));
        let at = text.floor_char_boundary(at);
        // The engine blames the whole template for one of its escape sequences.
        let is_about_escape = thrown.message.contains("escape") || thrown.message.contains(r"\8");
        if let Some(escape) = is_about_escape.then(|| first_invalid_escape(&text[at..])).flatten() {
            return Some(escape_error(text, escape + offset(at)));
        }
        let word = text[at..].find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(text.len() - at);
        let message = match at >= text.trim_end().len() {
            true => "invalid JavaScript: the file ends before its last bracket or quote is closed".to_owned(),
            false => format!("invalid JavaScript: {}", thrown.message),
        };
        Some(SyntaxError { range: range(at..text.ceil_char_boundary(at + word.max(1))), message })
    })
}

fn range_within(range: TextRange, length: TextSize) -> TextRange {
    TextRange::new(range.start().min(length), range.end().min(length))
}
