//! The stretches of a definition that may hold SQL: template literals, and the statements of SQLX.

use cortex_model::files::File;
use cortex_model::syntax::script::{Literal, LiteralPart, Quoting, starting_in};
use cortex_model::text::{TextEdit, TextRange, TextSize};
use cortex_sql::format::{self, Source, Unformatted};
use cortex_sql::syntax::HOLE_PREFIX;

use super::differences::{self, is_blank};
use super::{DIRECTIVE, Skipped};
use crate::edits::layout;

const BLOCK_INDENTATION: usize = 2;

pub(super) struct Template<'a> {
    /// At least one, and none apart from the next.
    parts: &'a [LiteralPart],
    indentation: usize,
}

pub(super) enum Outcome {
    /// None if it is in the style.
    Edits(Vec<TextEdit>),
    NoStatement,
    Skipped(Skipped),
}

/// What is inside a `${…}` is JavaScript, even a template. So are the `js` and `config` blocks of SQLX.
pub(super) fn all(file: &File) -> Vec<Template<'_>> {
    let script = file.script();
    let mut literals: Vec<(&Literal, usize)> = Vec::new();
    if let Some(sqlx) = &script.sqlx {
        literals.extend(sqlx.statements.iter().map(|statement| (statement, 0)));
        literals.extend(sqlx.blocks.iter().flat_map(|block| &block.statements).map(|it| (it, BLOCK_INDENTATION)));
    } else {
        for literal in script.literals.iter().filter(|literal| !matches!(literal.quoting, Quoting::String(_))) {
            if literals.last().is_none_or(|(outer, _)| outer.range.end() <= literal.range.start()) {
                literals.push((literal, 0));
            }
        }
    }
    let stretches = literals.into_iter().flat_map(|(literal, indentation)| {
        let unbroken = literal.parts.chunk_by(|before, after| before.range.end() == after.range.start());
        unbroken.map(move |parts| Template { parts, indentation })
    });
    stretches.collect()
}

impl Template<'_> {
    pub fn range(&self) -> TextRange {
        self.parts[0].range.cover(self.parts[self.parts.len() - 1].range)
    }

    pub fn sql_start(&self, file: &File) -> TextSize {
        self.range().end() - TextSize::of(file.text()[self.range()].trim_start_matches(is_blank))
    }

    pub fn format(&self, file: &File) -> Outcome {
        let (mut sql, mut starts) = (String::new(), Vec::new());
        for part in self.parts {
            starts.push(TextSize::of(&sql));
            sql.push_str(part.value(file.text()).unwrap_or(HOLE_PREFIX));
        }
        let in_file = |offset: TextSize| {
            let index = starts.partition_point(|start| *start <= offset) - 1;
            let part = self.parts[index].range;
            if offset == TextSize::of(&sql) {
                part.end()
            } else {
                part.end().min(part.start() + (offset - starts[index]))
            }
        };
        let typed = |token: TextRange| {
            file.text().get(in_file(token.start()).into()..in_file(token.end()).into()).unwrap_or_default()
        };
        let (indentation, line_break) = (self.indentation, layout::line_break(file.text()));
        let is_directive = |comment: &str| comment.contains(DIRECTIVE);
        let skipped = |offset, reason: &str| Outcome::Skipped(Skipped { offset, reason: reason.to_owned() });
        let new = match format::format(&Source { sql: &sql, typed: &typed, is_directive, indentation, line_break }) {
            Ok(formatted) => self.with_edges(file, &formatted),
            Err(Unformatted::NoStatement) => return Outcome::NoStatement,
            Err(Unformatted::Invalid(error)) => {
                return skipped(
                    in_file(error.range.start()),
                    &format!("the SQL as typed does not parse: {}", error.message),
                );
            }
        };
        match differences::edits(&file.text()[self.range()], &new, self.range().start()) {
            None => skipped(self.sql_start(file), "it spells white space with an escape, which would be lost"),
            Some(edits) if !edits.is_empty() && self.is_under_script_directive(file) => {
                skipped(self.sql_start(file), "a suppression comment in the JavaScript covers a line of it")
            }
            Some(edits) => Outcome::Edits(edits),
        }
    }

    /// SQL of several lines starts and ends a line. Empty lines around it stay.
    fn with_edges(&self, file: &File, formatted: &str) -> String {
        let (text, whole, sql) = (file.text(), self.range(), self.sql_range(file));
        let (first_line, last_line) = (layout::line_at(file, sql.start()), layout::line_at(file, sql.end()));
        let (starts_line, line_break) = (layout::starts_line(file, sql.start()), layout::line_break(text));
        let has_lines = starts_line || formatted.contains(['\n', '\r']);
        let before = match (starts_line, has_lines) {
            (true, _) => &text[TextRange::new(whole.start(), first_line.start().max(whole.start()))],
            (false, true) => line_break,
            (false, false) => &text[TextRange::new(whole.start(), sql.start())],
        };
        let ends_line = last_line.end() < TextSize::of(text)
            && text[TextRange::new(sql.end(), last_line.end().max(sql.end()))].trim().is_empty();
        let after = match (ends_line, has_lines) {
            (true, _) => &text[TextRange::new(last_line.end().min(whole.end()), whole.end())],
            (false, true) => line_break,
            (false, false) => &text[TextRange::new(sql.end(), whole.end())],
        };
        [before, if has_lines { formatted } else { formatted.trim_start() }, after].concat()
    }

    fn sql_range(&self, file: &File) -> TextRange {
        TextRange::at(self.sql_start(file), TextSize::of(file.text()[self.range()].trim_matches(is_blank)))
    }

    /// Such a comment stands beside or above the line of a backtick, and the SQL there would move off that line.
    fn is_under_script_directive(&self, file: &File) -> bool {
        let (lines, whole, sql) = (file.lines(), self.range(), self.sql_range(file));
        let edges = [(whole.start(), sql.start()), (whole.end(), sql.end())];
        let shared = edges.map(|(quote, code)| Some(lines.line_of(quote)).filter(|line| *line == lines.line_of(code)));
        shared.into_iter().flatten().any(|line| {
            let near = lines.range(file.text(), line.saturating_sub(1)).cover(lines.range(file.text(), line));
            let comments = starting_in(&file.script().comments, near, |comment| comment.start());
            comments.iter().any(|comment| file.text()[*comment].contains(DIRECTIVE))
        })
    }
}
