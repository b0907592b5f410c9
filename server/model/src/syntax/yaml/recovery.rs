//! The parser stops at its first error. To keep the rest of a file, the broken part of a line is overwritten with
//! spaces, which moves no offset, and the text is parsed again.

use itertools::Itertools;

use super::builder::{Cause, Failure, build};
use super::{Error, Kind, NodeData, Place, Tree, Value};
use crate::text::{Lines, TextRange, TextSize};

const MAX_REPAIRS: usize = 8;
/// How many bytes may be parsed again for one file.
const BUDGET: usize = 8 << 20;

pub(super) fn parse(text: &str) -> (Tree, Vec<Error>) {
    let (mut tree, mut failure) = build(text);
    if failure.is_none() {
        return (tree, Vec::new());
    }
    let lines = Lines::new(text);
    let (mut text, mut errors, mut budget) = (text.to_owned(), Vec::new(), BUDGET);
    let mut repairs = 0..MAX_REPAIRS;
    // After a wrong indentation or the like, the following lines fail too, through no fault of their own.
    let mut may_be_consequence = false;
    while let Some(current) = failure.take() {
        if let Some(left) = budget.checked_sub(text.len()).filter(|_| current.cause == Cause::TightComment) {
            let line_end = lines.range(&text, lines.line_of(current.offset)).end();
            blank(&mut text, TextRange::new(current.offset, line_end));
            (budget, (tree, failure)) = (left, build(&text));
            continue;
        }
        let may_repair = current.cause == Cause::Mistake && repairs.next().is_some();
        let Some(attempt) = may_repair.then(|| best_attempt(&text, &lines, &current, &mut budget)).flatten() else {
            errors.extend((!may_be_consequence).then(|| parser_error(&text, &lines, &current)));
            break;
        };
        errors.extend((!may_be_consequence).then_some(attempt.error));
        may_be_consequence |= !attempt.suspect.stays_on_its_line();
        (text, tree, failure) = (attempt.text, attempt.tree, attempt.failure);
    }
    errors.iter().for_each(|error| restore_heading(&mut tree, error.range));
    (tree, errors)
}

fn parser_error(text: &str, lines: &Lines, failure: &Failure) -> Error {
    Error { range: content(text, lines.range(text, lines.line_of(failure.offset))), message: failure.message.clone() }
}

/// Gives a key back the last letter that stood in for its colon.
fn restore_heading(tree: &mut Tree, word: TextRange) {
    let is_shortened =
        |range: TextRange| range.start() == word.start() && range.end() + TextSize::of(':') == word.end();
    let is_followed_by_value = |pair: &[NodeData]| pair[1].place == Place::Value && is_shortened(pair[0].range);
    if let Some(index) = tree.nodes.windows(2).position(is_followed_by_value).filter(|_| word.len() > TextSize::of(':'))
    {
        let key = &mut tree.nodes[index];
        (key.range, key.value, key.number, key.kind) = (word, Value::Source, word.len().into(), Kind::Text);
    }
}

struct Attempt {
    suspect: Suspect,
    error: Error,
    text: String,
    tree: Tree,
    failure: Option<Failure>,
}

/// The first repair after which the text parses, or else the first that gets clear of this mistake.
fn best_attempt(text: &str, lines: &Lines, failure: &Failure, budget: &mut usize) -> Option<Attempt> {
    let mut best = None;
    for (suspect, range) in suspects(text, lines, failure) {
        let Some(left) = budget.checked_sub(text.len()) else { break };
        *budget = left;
        let repaired = suspect.repair(text, lines, range);
        let (tree, next) = build(&repaired);
        let error = match suspect.message(&text[range]) {
            Some(message) => Error { range, message: message.to_owned() },
            None if suspect == Suspect::Value => Error { range, message: failure.message.clone() },
            None => parser_error(text, lines, failure),
        };
        let attempt = Attempt { suspect, error, text: repaired, tree, failure: next };
        match &attempt.failure {
            None => return Some(attempt),
            Some(next) if lines.line_of(next.offset) > lines.line_of(failure.offset) => best = best.or(Some(attempt)),
            Some(_) => {}
        }
    }
    best
}

/// What may have caused a failure, the likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Suspect {
    Tab,
    OpenQuote,
    OpenBracket,
    /// A word above more deeply indented lines. Its last letter stands in for the colon, which keeps those in place.
    HeadingWithoutColon,
    KeyWithoutColon,
    Value,
    Line,
    NearbyLine,
}

impl Suspect {
    fn stays_on_its_line(self) -> bool {
        matches!(self, Self::OpenQuote | Self::OpenBracket | Self::HeadingWithoutColon)
    }

    fn message(self, blamed: &str) -> Option<&'static str> {
        match self {
            _ if blamed.contains(":\u{a0}") => Some("a no-break space follows the colon; YAML needs an ordinary one"),
            Self::Tab => Some("YAML is indented with spaces, not tabs"),
            Self::OpenQuote => Some("this quote is not closed"),
            Self::OpenBracket => Some("this bracket is not closed"),
            Self::HeadingWithoutColon => Some("this key lacks its colon"),
            Self::KeyWithoutColon => Some("expected `key: value`, with a space after the colon"),
            Self::Value | Self::Line | Self::NearbyLine => None,
        }
    }

    fn repair(self, text: &str, lines: &Lines, range: TextRange) -> String {
        let mut repaired = text.to_owned();
        match self {
            Self::Tab => {
                (0..lines.count()).for_each(|line| blank(&mut repaired, indentation(text, lines.range(text, line))))
            }
            Self::HeadingWithoutColon => repaired.replace_range(usize::from(range.end()) - 1..range.end().into(), ":"),
            _ => blank(&mut repaired, range),
        }
        repaired
    }
}

fn blank(text: &mut String, range: TextRange) {
    text.replace_range(std::ops::Range::<usize>::from(range), &" ".repeat(range.len().into()));
}

fn suspects(text: &str, lines: &Lines, failure: &Failure) -> Vec<(Suspect, TextRange)> {
    let (failed, last_good) = (lines.line_of(failure.offset), lines.line_of(failure.last_good));
    let has_content = |&line: &usize| {
        let content = &text[content(text, lines.range(text, line))];
        !content.is_empty() && !content.starts_with('#')
    };
    let before_failure = (0..=failed).rev().filter(has_content).take(3);
    let after_last_good = (last_good..failed).filter(has_content).take(3);
    let mut suspects = Vec::new();
    for line in before_failure.chain(after_last_good).unique() {
        let whole = lines.range(text, line);
        if text[indentation(text, whole)].contains('\t') {
            suspects.push((Suspect::Tab, indentation(text, whole)));
        }
        let entry = suffix(whole, text[whole].trim_start().trim_start_matches("- "));
        let entry = content(text, entry);
        let value = text[entry].split_once(": ").map(|(_, value)| suffix(entry, value.trim_start()));
        let last = value.unwrap_or(entry);
        let is_word =
            text[entry].len() > 1 && text[entry].bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let below = (line + 1..lines.count()).find(has_content).map(|below| lines.range(text, below));
        if is_word && below.is_some_and(|below| indentation(text, below).len() > entry.start() - whole.start()) {
            suspects.push((Suspect::HeadingWithoutColon, entry));
        }
        match unclosed(&text[last]) {
            Some(suspect) => suspects.push((suspect, last)),
            None if value.is_none() && !text[entry].ends_with(':') => suspects.push((Suspect::KeyWithoutColon, entry)),
            None if line == failed => suspects.push((Suspect::Value, last)),
            None => {}
        }
        suspects.push((if line == failed { Suspect::Line } else { Suspect::NearbyLine }, content(text, whole)));
    }
    suspects.sort_by_key(|(suspect, _)| *suspect);
    suspects
}

fn unclosed(value: &str) -> Option<Suspect> {
    let (suspect, closer) = match value.chars().next()? {
        quote @ ('"' | '\'') => (Suspect::OpenQuote, quote),
        '[' => (Suspect::OpenBracket, ']'),
        '{' => (Suspect::OpenBracket, '}'),
        _ => return None,
    };
    (!value[1..].contains(closer)).then_some(suspect)
}

fn suffix(range: TextRange, rest: &str) -> TextRange {
    TextRange::new(range.end() - TextSize::of(rest), range.end())
}

fn content(text: &str, line: TextRange) -> TextRange {
    let rest = text[line].trim_start();
    TextRange::at(suffix(line, rest).start(), TextSize::of(rest.trim_end()))
}

fn indentation(text: &str, line: TextRange) -> TextRange {
    TextRange::new(line.start(), content(text, line).start())
}
