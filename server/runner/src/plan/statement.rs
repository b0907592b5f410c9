//! A statement as the engine gets it: the author's SQL with a few edits, and a way back from one to the other.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use cortex_model::conventions::SapQuery;
use cortex_model::text::{Location, Name, TextRange, TextSize, offset};
use itertools::Itertools;

#[derive(Clone)]
pub struct PlannedStatement {
    /// Absent where the whole text is made of edits.
    pub query: Option<Arc<SapQuery>>,
    /// The part of the query's text that the edits apply to.
    pub range: TextRange,
    pub edits: Vec<Edit>,
    /// Further edits, for when the engine refuses to generate a long array.
    pub long_array_edits: Vec<Edit>,
    /// What to blame for an error that has no place of its own.
    pub location: Location,
}

#[derive(Clone, Hash)]
pub struct Edit {
    pub range: TextRange,
    pub piece: Piece,
}

#[derive(Clone, Hash)]
pub enum Piece {
    Text(String),
    Input(Input),
}

/// What a statement reads, and so gets as a parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// By its key.
    Table(Name),
    /// A variable of the script, by its name in lower case.
    Variable(Name),
    /// Every date in the tables that the statement reads.
    Days,
}

pub struct EditedSql {
    pub text: String,
    /// Where each stretch starts here and in the original, and whether it is copied.
    stretches: Vec<(usize, TextSize, bool)>,
}

impl Edit {
    pub fn replace(range: TextRange, text: impl Into<String>) -> Self {
        Self { range, piece: Piece::Text(text.into()) }
    }

    pub fn insert(at: TextSize, text: impl Into<String>) -> Self {
        Self::replace(TextRange::empty(at), text)
    }

    pub fn input(range: TextRange, input: Input) -> Self {
        Self { range, piece: Piece::Input(input) }
    }
}

impl PlannedStatement {
    /// SQL of our own, with a table between two texts.
    pub fn over_table(before: String, table: &Name, after: String, location: &Location) -> Self {
        Self::of_pieces(
            vec![Piece::Text(before), Piece::Input(Input::Table(table.clone())), Piece::Text(after)],
            location,
        )
    }

    pub fn of_pieces(pieces: Vec<Piece>, location: &Location) -> Self {
        let edits = pieces.into_iter().map(|piece| Edit { range: TextRange::default(), piece }).collect();
        Self {
            query: None,
            range: TextRange::default(),
            edits,
            long_array_edits: Vec::new(),
            location: location.clone(),
        }
    }

    pub fn enclosed(mut self, before: &str, after: &str) -> Self {
        self.edits.insert(0, Edit::insert(self.range.start(), before));
        self.edits.push(Edit::insert(self.range.end(), after));
        self
    }

    /// `spell` gives the text for each input. An edit inside a range that another replaces falls away.
    pub fn edited(&self, further: &[Edit], mut spell: impl FnMut(&Input) -> String) -> EditedSql {
        let original = self.query.as_ref().map_or("", |query| query.sql.text.as_str());
        let order = |edit: &&Edit| (edit.range.start(), !edit.range.is_empty(), std::cmp::Reverse(edit.range.len()));
        let mut sql = EditedSql { text: String::new(), stretches: Vec::new() };
        let mut copied_to = self.range.start();
        for edit in self.edits.iter().chain(further).sorted_by_key(order) {
            if edit.range.start() < copied_to || edit.range.end() > self.range.end() {
                continue;
            }
            sql.push(&original[TextRange::new(copied_to, edit.range.start())], copied_to, true);
            match &edit.piece {
                Piece::Text(text) => sql.push(text, edit.range.start(), false),
                Piece::Input(input) => sql.push(&spell(input), edit.range.start(), false),
            }
            copied_to = edit.range.end();
        }
        sql.push(&original[TextRange::new(copied_to, self.range.end())], copied_to, true);
        sql
    }

    /// Where the author typed a part of the original SQL.
    pub fn locate(&self, sql: TextRange) -> Location {
        let range = self.query.as_ref().map_or(self.location.range, |query| query.sql.map.to_source(sql).range);
        Location::new(&self.location.path, range)
    }

    /// Where the author typed the token at an offset of the edited SQL.
    pub fn locate_offset(&self, sql: &EditedSql, at: usize) -> Location {
        let stretch = sql.stretches.iter().rfind(|(start, ..)| *start <= at);
        let original = stretch.map(|(start, from, is_copied)| *from + offset(if *is_copied { at - start } else { 0 }));
        let token = original.zip(self.query.as_ref()).and_then(|(original, query)| {
            query.tree.tokens.iter().find(|token| token.range.end() > original).or(query.tree.tokens.last())
        });
        token.map_or_else(|| self.location.clone(), |token| self.locate(token.range))
    }
}

/// What decides its result, and not where it was typed.
impl Hash for PlannedStatement {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.edited(&[], |input| format!("{input:?}")).text.hash(state);
    }
}

impl EditedSql {
    fn push(&mut self, text: &str, original: TextSize, is_copied: bool) {
        self.stretches.push((self.text.len(), original, is_copied));
        self.text.push_str(text);
    }
}
