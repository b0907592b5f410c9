//! Completion in SQL.
//!
//! The word at the cursor is replaced by a marker and the file analysed again. That makes most half-typed statements
//! whole, and the marker shows where the cursor lands in the SQL, even through a helper's argument.

mod aliases;
mod columns;
mod commas;
mod fields;
mod joins;
mod patterns;
mod ranking;
mod tables;
#[cfg(test)]
mod tests;
mod values;
mod words;

use cortex_model::path::FilePath;
use cortex_model::text::{TextEdit, TextRange, TextSize};
use cortex_model::workspace::{QueryView, Snapshot};
use cortex_sql::keywords;
use cortex_sql::syntax::{SelectId, Token};
use itertools::Itertools;

use super::slot::{Slot, is_in_select_list};
use crate::edits::{Change, layout, sql};
use crate::ide::script::{MARKER, definition_file, marking, word_at};
use crate::ide::{Completion, CompletionKind};
use crate::mentions;

/// The cursor, in the file with the marker.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    view: QueryView<'a>,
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
    let file = definition_file(snapshot, path)?;
    let word = word_at(file.text(), offset)?;
    let typed = &file.text()[TextRange::new(word.start(), offset)];
    let marked = Change::of(path, [marking(file, word)]).applied_to(snapshot)?;
    let definition = marked.definition(path)?;
    let in_sql = |view: QueryView| {
        let marker = view.tree.tokens.iter().find(|token| &view.sql()[token.range] == MARKER)?.range;
        Some(Cursor { view, marker, word, typed, real: snapshot }.completions())
    };
    let in_idle_filter = |view: QueryView| {
        let (select, _) = mentions::idle_filter_entries(view).find(|(_, entry)| entry.text() == Some(MARKER))?;
        Some(tables::aliases(view, select, word))
    };
    let views = || definition.query_views(&marked);
    let in_string = || views().find_map(|view| values::in_string(view, word));
    let mut completions = views().find_map(in_sql).or_else(|| views().find_map(in_idle_filter)).or_else(in_string)?;
    completions.sort_by_cached_key(|completion| Match::of(completion, typed));
    Some(completions)
}

impl<'a> Cursor<'a> {
    fn completions(self) -> Vec<Completion> {
        match (Slot::of(self.view, self.marker), self.view.query.select_at(self.marker.start())) {
            (Slot::QueryStart, _) => words::listed(self, ["SELECT", "WITH"]),
            (Slot::PipeOperator, _) => words::listed(self, keywords::PIPE_OPERATORS.iter().copied()),
            (Slot::Type, _) => words::types(self),
            (Slot::DatePart, _) => words::listed(self, keywords::DATE_PARTS.iter().copied()),
            (Slot::RestOfKeyword(rests), _) => words::listed(self, rests),
            (Slot::CteName, _) => Vec::new(),
            (Slot::Alias, Some(select)) => aliases::completions(self, select).unwrap_or_default(),
            (Slot::Qualifier, Some(select)) => tables::aliases(self.view, select, self.word),
            (Slot::Member(qualifier), Some(select)) => fields::completions(self)
                .or_else(|| columns::qualified(self, select, qualifier))
                .unwrap_or_else(|| words::family(self, &self.view.sql()[qualifier])),
            (Slot::ExceptedColumn, Some(select)) => columns::bare(self, self.view.query.tables_of(select)),
            (Slot::TargetColumn, Some(select)) => {
                let tables = self.view.query.tables_of(select);
                columns::bare(self, if self.view.tree[select].items.is_empty() { &tables[..1] } else { tables })
            }
            (Slot::SharedColumn, Some(select)) => columns::shared(self, joins::tables_before(self, select)),
            (Slot::TableName, Some(select)) => tables::names(self, select),
            (Slot::Operand, Some(select)) if tables::is_table_name(self) => tables::names(self, select),
            (Slot::Operand, Some(select)) => [self.operands(select), words::keywords(self)].concat(),
            // The comma before a new item is often typed last.
            (Slot::AfterOperand, Some(select))
                if layout::starts_line(self.view.file, self.word.start())
                    && is_in_select_list(self.view, self.marker.start()) =>
            {
                [words::keywords(self), self.operands(select)].concat()
            }
            (Slot::AfterOperand, _) => words::keywords(self),
            (_, None) => Vec::new(),
        }
    }

    fn operands(self, select: SelectId) -> Vec<Completion> {
        let previous = sql::token_before(self.view, self.marker.start());
        let starts_join = previous.is_some_and(|token| self.text(token).eq_ignore_ascii_case("ON"));
        let joins = if starts_join { joins::completions(self, select) } else { Vec::new() };
        let aliases = tables::aliases(self.view, select, self.word);
        [joins, values::quoted(self), aliases, columns::unqualified(self, select), words::functions(self)].concat()
    }

    fn entry(self, label: impl Into<String>, kind: CompletionKind) -> Completion {
        Completion::new(label, kind, self.word)
    }

    /// A fragment as it must be typed at the cursor.
    fn written(self, fragment: &str) -> Option<String> {
        Some(sql::replace_with_fragment(self.view, self.marker, fragment)?.text.replace('\r', ""))
    }

    /// A name as it must be typed here, in backticks if it needs them.
    fn name(self, name: &str) -> Option<String> {
        let quoted = keywords::identifier(name);
        if quoted == name { Some(quoted) } else { self.written(&quoted) }
    }

    fn named_entry(self, name: &str, kind: CompletionKind) -> Option<Completion> {
        Some(Completion { text: self.name(name)?, ..self.entry(name, kind) })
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

    fn after(self) -> Option<&'a Token> {
        sql::token_after(self.view, self.marker.end())
    }

    fn is_before(self, word: &str) -> bool {
        self.after().is_some_and(|next| self.text(next).eq_ignore_ascii_case(word))
    }

    fn text(self, token: &Token) -> &'a str {
        &self.view.sql()[token.range]
    }
}

/// How the typed text finds an entry, the best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    WholeLabel,
    StartOfLabel,
    OtherWord,
    None,
}

impl Match {
    fn of(completion: &Completion, typed: &str) -> Self {
        if completion.label.eq_ignore_ascii_case(typed) {
            Self::WholeLabel
        } else if starts_with(&completion.label, typed) {
            Self::StartOfLabel
        } else if completion.filter_text.as_deref().is_some_and(|words| starts_with(words, typed)) {
            Self::OtherWord
        } else {
            Self::None
        }
    }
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
