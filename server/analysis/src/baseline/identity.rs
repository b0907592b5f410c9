//! What tells one finding from another once lines have moved, the file was formatted or a message was reworded.

use cortex_model::files::File;
use cortex_model::text::TextRange;
use itertools::Itertools;

/// Of a long marked text, an edit far from its start should not bring the finding back.
const MAX_WORDS: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Identity {
    rule: String,
    code: String,
    /// What the message is about: its quoted names, types, SAP versions and numbers.
    subjects: String,
}

impl Identity {
    pub(super) fn new(rule: &str, code: &str, message: &str) -> Self {
        let is_subject = |word: &&str| !word.contains(char::is_lowercase);
        let message = without_count(message);
        let parts = message.split('`').enumerate();
        let subjects = parts.flat_map(|(index, part)| words(part).filter(move |it| index % 2 == 1 || is_subject(it)));
        Self { rule: rule.to_owned(), code: code.to_owned(), subjects: { subjects }.join(" ").to_lowercase() }
    }
}

/// The quoted name that a message starts with, and the rest of it.
pub(super) fn split_first_name(message: &str) -> Option<(&str, &str)> {
    message.strip_prefix('`')?.split_once('`')
}

/// A message without its `and 2 more`, which an entry's `others` stand for.
fn without_count(message: &str) -> String {
    let counted = message.split_once(" more ").and_then(|(before, after)| {
        let (before, number) = before.rsplit_once(" and ")?;
        number.parse::<usize>().ok().map(|_| format!("{before} {after}"))
    });
    counted.unwrap_or_else(|| message.to_owned())
}

/// The words that a finding marks, with enough around them to tell two uses of one name apart.
pub(super) fn code(file: &File, marked: TextRange) -> String {
    let (keys, text) = match file.path.extension() {
        _ if marked.is_empty() => return String::new(),
        "yaml" | "yml" | "example" => (keys_above(file, marked), &file.text()[marked]),
        _ => (Vec::new(), whole_reference(file.text(), marked)),
    };
    keys.into_iter().chain(words(text).take(MAX_WORDS)).join(" ").to_lowercase()
}

/// A message without what changes while its finding stays: line numbers, and the advice after a semicolon.
pub(super) fn statement(message: &str) -> String {
    let (message, variants) = match message.rsplit_once(" (") {
        Some((start, end)) if end.ends_with(" only)") => (start, format!(" ({end}")),
        _ => (message, String::new()),
    };
    let stated = message.split_once("; ").map_or(message, |(stated, _)| stated);
    let without_number = |part: &'_ str| {
        let rest = part.trim_start_matches(|next: char| next.is_ascii_digit());
        if rest.len() < part.len() { format!("…{rest}") } else { part.to_owned() }
    };
    let mut parts = stated.split(" line ");
    parts.next().map(str::to_owned).into_iter().chain(parts.map(without_number)).join(" line ") + &variants
}

/// `vbak.kunnr AS customer_kunnr`, where only `vbak` is marked.
fn whole_reference(text: &str, marked: TextRange) -> &str {
    let is_in_path = |next: char| is_in_word(next) || next == '.';
    let start = text[..marked.start().into()].trim_end_matches(is_in_path).len();
    let after_path = text[marked.end().into()..].trim_start_matches(is_in_path);
    let after_as = after_path.trim_start().split_at_checked("AS".len());
    let alias =
        after_as.filter(|(word, rest)| word.eq_ignore_ascii_case("AS") && rest.starts_with(char::is_whitespace));
    let rest = alias.map_or(after_path, |(_, alias)| alias.trim_start().trim_start_matches(is_in_word));
    &text[start..text.len() - rest.len()]
}

fn keys_above(file: &File, marked: TextRange) -> Vec<&str> {
    let nodes = file.yaml().scalar_at(marked.start()).into_iter().flat_map(|node| node.ancestors());
    let mut keys = nodes.filter_map(|node| Some(node.owning_entry()?.name())).dedup().collect_vec();
    keys.reverse();
    keys
}

/// Formatters change blanks, quotes, brackets and trailing commas, but no word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    cortex_model::text::words(text).map(|(_, word)| word)
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
