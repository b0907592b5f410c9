//! Finds the smallest change that makes broken JavaScript parse and moves no offset.
//!
//! The engine judges each attempt, because it names the very token at which a text stops being JavaScript.

use itertools::Itertools;
use rquickjs::context::intrinsic::{Eval, RegExpCompiler};
use rquickjs::{Context, Runtime};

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
    /// Puts a missing end in place of white space, or after the text.
    Close(TextRange, &'static str),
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
        for _ in 0..MISTAKES {
            let Some(current) = error else { return true };
            let at = current.range.start();
            self.errors.push(SyntaxError { range: range_within(current.range, length), ..current });

            // Getting past this error is enough for a lone `${…}`. Elsewhere, it may only be a shifted backtick.
            let mut best = None;
            for attempt in attempts(&self.text, at, sqlx).take(budget) {
                budget -= 1;
                let text = attempt.applied_to(&self.text);
                let next = error_in(&engine, &text);
                let passed = attempt
                    .gap()
                    .filter(|gap| next.as_ref().is_some_and(|next| next.range.start() > gap.end().max(at)));
                let is_good = next.is_none() || passed.is_some_and(|gap| is_interpolation(&self.text[gap]));
                if is_good || (best.is_none() && passed.is_some()) {
                    best = Some((attempt, text, next));
                }
                if is_good {
                    break;
                }
            }
            let Some((attempt, text, next)) = best else { break };
            self.gaps.extend(attempt.gap().map(|gap| range_within(gap, length)));
            (self.text, error) = (text, next);
            if error.is_none() {
                return true;
            }
        }
        // Later errors may be of our own making.
        self.errors.truncate(known + 1);
        false
    }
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
    let mut ends = Vec::new();
    if let Some(sqlx) = sqlx {
        let regions =
            || sqlx.interpolations().chain(sqlx.blocks.iter().filter(|it| it.statements.is_empty()).map(|it| it.range));
        blanks.retain(|line| regions().any(|region| region.contains_range(*line)));
        blanks.extend(regions().filter(|region| region.start() < at).sorted_by_key(|region| region.start()).tail(2));
    } else {
        let last_bracket = text.rfind(')').filter(|&at| text[..at].ends_with([' ', '\n', '\t']));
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
