//! Completion in SQL.
//!
//! The word at the cursor is replaced by a marker and the file analysed again. That makes most half-typed statements
//! whole, and the marker shows where the cursor lands in the SQL, even through a helper's argument.

mod aliases;
mod columns;
mod patterns;
mod tables;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use crate::bigquery;
use crate::definition::QueryView;
use crate::edits::{Change, sql};
use crate::ide::script::{MARKER, marking, word_at};
use crate::ide::{Completion, CompletionKind, snippet_literal};
use crate::path::FilePath;
use crate::snapshot::Snapshot;
use crate::syntax::sql::{SelectId, Token, TokenKind};
use crate::text::{TextEdit, TextRange, TextSize};

/// The cursor, in the file with the marker.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    view: QueryView<'a>,
    select: SelectId,
    /// The marker in the SQL.
    marker: TextRange,
    /// The word that the marker stands for, in the real file.
    word: TextRange,
    /// The part of that word before the cursor.
    typed: &'a str,
    /// The workspace without the marker.
    real: &'a Snapshot,
}

pub(super) fn completions(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Vec<Completion>> {
    let file = snapshot.files().get(path).filter(|_| !snapshot.project().builds(path).is_empty())?;
    let word = word_at(file.text(), offset)?;
    let marked = snapshot.with_change(&Change::of(path, [marking(file, word)]))?;
    let definition = marked.definition(path)?;
    let (view, marker) = definition.query_views(&marked).find_map(|view| {
        let mut names = view.tree.tokens.iter().filter(|token| token.kind == TokenKind::Name);
        Some((view, names.find(|token| &view.sql()[token.range] == MARKER)?.range))
    })?;
    let typed = &file.text()[TextRange::new(word.start(), offset)];
    let cursor = Cursor { view, select: view.query.select_at(marker.start())?, marker, word, typed, real: snapshot };
    let mut completions = cursor.completions();
    completions.sort_by_cached_key(|completion| distance(completion, typed));
    Some(completions)
}

impl<'a> Cursor<'a> {
    fn completions(self) -> Vec<Completion> {
        let before = self.before(self.marker);
        match before.map(|token| self.text(token).to_ascii_uppercase()).as_deref() {
            Some(".") => before.and_then(|dot| columns::qualified(self, self.before(dot.range)?)).unwrap_or_default(),
            Some("AS") => aliases::completions(self).unwrap_or_default(),
            _ if self.after().is_some_and(|token| self.text(token) == ".") => tables::aliases(self),
            _ if tables::is_table_name(self) => tables::names(self),
            keyword => {
                let join = (keyword == Some("ON")).then(|| tables::key_joins(self)).flatten().unwrap_or_default();
                [join, tables::aliases(self), columns::unqualified(self), self.functions(), self.keywords()].concat()
            }
        }
    }

    fn functions(self) -> Vec<Completion> {
        let is_lower_case = sql::is_lower_case(self.view);
        let has_brackets = self.after().is_some_and(|token| self.text(token) == "(");
        let entry = |function: &bigquery::Function| {
            let name = if is_lower_case { function.name.to_lowercase() } else { function.name.to_owned() };
            Completion {
                snippet: (!has_brackets).then(|| format!("{}($0)", snippet_literal(&name))),
                detail: Some(function.signature.to_owned()),
                documentation: Some(function.summary.to_owned()),
                ..self.entry(name, CompletionKind::Function)
            }
        };
        bigquery::functions().map(entry).collect()
    }

    fn keywords(self) -> Vec<Completion> {
        let is_lower_case = sql::is_lower_case(self.view);
        let cased = |keyword: &&str| if is_lower_case { keyword.to_lowercase() } else { (*keyword).to_owned() };
        bigquery::KEYWORDS.iter().map(|keyword| self.entry(cased(keyword), CompletionKind::Keyword)).collect()
    }

    fn entry(self, label: impl Into<String>, kind: CompletionKind) -> Completion {
        Completion::new(label, kind, self.word)
    }

    /// A fragment as it must be typed at the cursor.
    fn written(self, fragment: &str) -> Option<String> {
        Some(sql::replace_with_fragment(self.view, self.marker, fragment)?.text.replace('\r', ""))
    }

    /// An edit of the file with the marker, as one of the real file.
    fn without_marker(self, edit: TextEdit) -> TextEdit {
        let length =
            |snapshot: &Snapshot| snapshot.files().get(self.view.path()).map_or(0.into(), |it| TextSize::of(it.text()));
        let real = |at: TextSize| {
            if at > self.word.start() { at + length(self.real) - length(self.view.snapshot) } else { at }
        };
        TextEdit::replace(TextRange::new(real(edit.range.start()), real(edit.range.end())), edit.text)
    }

    fn before(self, sql: TextRange) -> Option<&'a Token> {
        sql::token_before(self.view, sql.start())
    }

    fn after(self) -> Option<&'a Token> {
        sql::token_after(self.view, self.marker.end())
    }

    fn text(self, token: &Token) -> &'a str {
        &self.view.sql()[token.range]
    }
}

/// Entries whose label starts with the typed text come first, then those that it finds by another word.
fn distance(completion: &Completion, typed: &str) -> u8 {
    if starts_with(&completion.label, typed) {
        return 0;
    }
    if completion.filter_text.as_deref().is_some_and(|words| starts_with(words, typed)) { 1 } else { 2 }
}

fn starts_with(text: &str, typed: &str) -> bool {
    text.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed))
}

/// All the words that find an entry. Some editors match only the start, so the one being typed goes first.
fn filter_text<'a>(words: impl IntoIterator<Item = &'a str>, typed: &str) -> String {
    let mut words = words.into_iter().collect_vec();
    let tails = words.iter().flat_map(|word| word.match_indices(['_', ' ']).map(|(at, _)| &word[at + 1..]));
    let found = words.iter().copied().chain(tails).find(|word| starts_with(word, typed));
    words.splice(..0, found.filter(|found| words.first() != Some(found)));
    words.join(" ")
}
