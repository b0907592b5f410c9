//! What a definition could print under other variables or settings, and has printed in none of its variants.
//!
//! Such text cannot be resolved, so any word in it may be a mention.

use std::cell::OnceCell;

use cortex_model::files::File;
use cortex_model::render::{HelperArgument, HelperCall, Rendering};
use cortex_model::syntax::script::{Influence, Literal, LiteralPart, Node, PartKind};
use cortex_model::text::{Location, TextRange, offset, range, words};
use cortex_model::workspace::{Definition, Snapshot};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// The globals that differ between one build of a definition and another.
const SETTINGS: [&str; 3] = ["tableConfig", "moduleContext", "config"];

const REWRITING_METHODS: [&str; 5] = ["replace", "replaceAll", "slice", "split", "substring"];

pub struct Unseen<'a> {
    snapshot: &'a Snapshot,
    definition: &'a Definition,
    /// The source that some variant prints or otherwise accounts for, in order and without overlaps.
    seen: Vec<TextRange>,
    of_settings: OnceCell<Influence<'a>>,
}

/// Where a name is looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Within {
    Sql,
    Refs,
}

impl<'a> Unseen<'a> {
    pub fn of(snapshot: &'a Snapshot, definition: &'a Definition) -> Self {
        let mut seen = Vec::new();
        for rendering in renderings(definition) {
            for sql in rendering.queries() {
                seen.extend(sql.map.verbatim().into_iter().map(|(_, source)| source));
                seen.extend(sql.refs.iter().filter(|found| found.is_exact).map(|found| found.range));
            }
            let calls = rendering.all_helper_calls().filter(|call| is_accounted_for(snapshot, call));
            let arguments = calls.flat_map(|call| &call.arguments).flat_map(HelperArgument::items).map(|it| it.range);
            let is_string = |range: &TextRange| {
                let first = definition.file.script().literals_in(*range).first();
                first.is_some_and(|literal| literal.range == *range && literal.interpolations().next().is_none())
            };
            seen.extend(arguments.filter(is_string));
        }
        let sorted = seen.into_iter().filter(|range| !range.is_empty()).sorted_by_key(|range| range.start());
        let seen = sorted.coalesce(|a, b| if b.start() < a.end() { Ok(a.cover(b)) } else { Err((a, b)) }).collect();
        Self { snapshot, definition, seen, of_settings: OnceCell::new() }
    }

    /// A place that may bring the name into the SQL or into a ref, in a run that has not been seen.
    pub fn mention(&self, name: &str, within: Within) -> Option<Location> {
        let file = &self.definition.file;
        let spelt = self.parts().filter_map(|(literal, part)| Some((literal, word_in(file, part, name)?)));
        let is_chosen = || self.of_settings().shapes_sql || within == Within::Refs;
        let sqlx = file.script().sqlx.iter().flat_map(|sqlx| sqlx.all_statements()).filter(|_| within == Within::Sql);
        let pieces = file.script().literals.iter().chain(sqlx);
        let built =
            pieces.filter_map(|literal| Some((literal, piece_in(file, literal, name)?))).filter(|_| is_chosen());
        let own = spelt.chain(built).find(|(literal, _)| self.reaches(literal, within));
        let own = own.map(|(_, range)| range).or_else(|| self.in_tagged_template(name));
        own.map(|range| Location::new(&file.path, range)).or_else(|| self.in_includes(name, within))
    }

    /// The name in a ref that was not made, where a condition chooses between that and a ref to `table`.
    pub fn alternative_to(&self, table: &str) -> Option<Location> {
        let file = &self.definition.file;
        let refs = renderings(self.definition).flat_map(Rendering::queries).flat_map(|sql| &sql.refs);
        let made = refs.filter(|found| found.arguments.name == table).map(|found| found.range).collect_vec();
        let is_alternative = |literal: &Literal| {
            let mut around = file.script().covering(literal.range).into_iter().flat_map(Node::ancestors);
            let choice = around.find(|node| node.is("ternary_expression") || node.calls(&["when"]));
            choice.is_some_and(|choice| made.iter().any(|found| choice.range().contains_range(*found)))
        };
        let is_last_argument = |literal: &Literal| !file.text()[literal.range.end().into()..].starts_with(',');
        let mut literals = self.parts().map(|(literal, _)| literal).filter(|literal| is_last_argument(literal));
        let found = literals.find(|literal| is_alternative(literal) && self.reaches(literal, Within::Refs))?;
        Some(Location::new(&file.path, found.range))
    }

    /// Whether some SQL is written in a part of the source that no variant prints.
    pub fn has_sql_in(&self, source: TextRange) -> bool {
        let mut inside = self.parts().filter(|(_, part)| source.contains_range(part.range));
        inside.any(|(literal, _)| self.reaches(literal, Within::Sql))
    }

    /// Whether a run that has not been seen could print other SQL than those that have.
    pub fn may_differ(&self) -> bool {
        self.of_settings().shapes_sql || self.has_sql_in(TextRange::up_to(offset(self.definition.file.text().len())))
    }

    /// Whether a variable or a setting is itself printed as SQL, or may have the SQL rewritten.
    pub fn may_be_anything(&self) -> bool {
        let mut nodes = self.definition.file.script().root().into_iter().flat_map(Node::descendants);
        self.of_settings().is_printed || self.of_settings().shapes_sql && nodes.any(|it| it.calls(&REWRITING_METHODS))
    }

    /// What a tag makes of its template is up to the tag, so the text has no source map.
    fn in_tagged_template(&self, name: &str) -> Option<TextRange> {
        let script = self.definition.file.script();
        let is_tagged = |place: &TextRange| {
            let template = script.covering(*place).and_then(Node::parent).filter(|it| it.is("template_string"));
            template
                .is_some_and(|it| script.literals_in(it.range()).first().is_none_or(|first| first.range != it.range()))
        };
        let found = words(script.javascript()).filter(|(_, word)| word.eq_ignore_ascii_case(name));
        found.map(|(at, word)| range(at..at + word.len())).find(is_tagged)
    }

    fn of_settings(&self) -> &Influence<'a> {
        self.of_settings.get_or_init(|| {
            let script = self.definition.file.script();
            let settings = SETTINGS.into_iter().flat_map(|name| script.global_uses(name));
            script.influence(settings.chain(self.snapshot.includes().variable_sources(script)))
        })
    }

    /// The stretches of text that are in no variant's SQL.
    fn parts(&self) -> impl Iterator<Item = (&'a Literal, &'a LiteralPart)> {
        let file: &'a File = &self.definition.file;
        let all = file.script().literals.iter().flat_map(|it| it.parts.iter().map(move |part| (it, part)));
        all.filter(move |(_, part)| {
            let next = self.seen.get(self.seen.partition_point(|seen| seen.end() <= part.range.start()));
            part.kind == PartKind::Text
                && next.is_none_or(|seen| seen.start() >= part.range.end())
                && !file.text()[part.range].trim().is_empty()
        })
    }

    fn reaches(&self, literal: &Literal, within: Within) -> bool {
        let script = self.definition.file.script();
        let is_sqlx_statement = script.literals_in(literal.range).first().is_none_or(|it| it.range != literal.range);
        match within {
            Within::Sql => is_sqlx_statement || script.influence([literal.range]).is_printed,
            Within::Refs => script.influence([literal.range]).names_table,
        }
    }

    /// Includes have no source map, so a text of theirs counts as printed where the SQL has it and the file does not.
    fn in_includes(&self, name: &str, within: Within) -> Option<Location> {
        let loaded = renderings(self.definition).flat_map(|rendering| &rendering.includes);
        let includes = loaded.filter_map(|(name, _)| self.snapshot.includes().get(name)).filter(|it| !it.is_standard());
        let files = includes.filter_map(|it| it.path.as_ref()).unique().filter_map(|it| self.snapshot.files().get(it));
        let files = files.collect_vec();
        let texts = files.iter().map(|file| file.text());
        let called = OnceCell::new();
        let may_run = |file: &File, literal: &Literal| {
            let called = called.get_or_init(|| callable_names(self.definition.file.text(), texts.clone()));
            function_name(file, literal).is_none_or(|function| called.contains(function))
        };
        let is_printed = |text: &str| {
            renderings(self.definition).flat_map(Rendering::queries).any(|sql| {
                let mut places = sql.text.match_indices(text.trim()).map(|(at, found)| range(at..at + found.len()));
                places.any(|place| !sql.map.to_source(place).exact)
            })
        };
        files.iter().find_map(|file| {
            let range = file.script().literals.iter().find_map(|literal| {
                let mut parts = literal.parts.iter().filter(|part| part.kind == PartKind::Text);
                let spelt =
                    parts.find_map(|it| word_in(file, it, name).filter(|_| !is_printed(&file.text()[it.range])));
                let range =
                    spelt.or_else(|| piece_in(file, literal, name).filter(|_| self.of_settings().shapes_sql))?;
                let influence = file.script().influence([literal.range]);
                (influence.names_table == (within == Within::Refs) && may_run(file, literal)).then_some(range)
            })?;
            Some(Location::new(&file.path, range))
        })
    }
}

fn renderings(definition: &Definition) -> impl Iterator<Item = &Rendering> {
    let all = definition.variants.iter().map(|variant| &variant.rendering);
    all.unique_by(|rendering| std::sync::Arc::as_ptr(rendering)).map(AsRef::as_ref)
}

/// A standard helper prints its arguments in its own way, or on purpose prints nothing.
fn is_accounted_for(snapshot: &Snapshot, call: &HelperCall) -> bool {
    snapshot.includes().get(&call.include).is_some_and(|include| include.is_standard())
        && (call.sql.is_some() || call.result.as_ref().is_none_or(|result| result.trim().is_empty()))
}

fn word_in(file: &File, part: &LiteralPart, name: &str) -> Option<TextRange> {
    let (start, word) = words(&file.text()[part.range]).find(|(_, word)| word.eq_ignore_ascii_case(name))?;
    Some(TextRange::at(part.range.start() + offset(start), offset(word.len())))
}

/// The start or the end of a name, joined to a computed text, as in `rates_${env}` and `env + "_rates"`.
fn piece_in(file: &File, literal: &Literal, name: &str) -> Option<TextRange> {
    let source = file.text();
    let is_computed = |part: &LiteralPart| matches!(part.kind, PartKind::Interpolation { .. });
    let is_piece = |word: &str, start: usize| {
        word.len() < name.len() && name.get(start..start + word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    let parts = literal.parts.iter().enumerate().filter(|(_, part)| part.kind == PartKind::Text);
    parts.into_iter().find_map(|(position, part)| {
        let text = &source[part.range];
        let follows_value = match position.checked_sub(1) {
            Some(before) => is_computed(&literal.parts[before]),
            None => source[..literal.range.start().into()].trim_end().ends_with('+'),
        };
        let precedes_value = match literal.parts.get(position + 1) {
            Some(after) => is_computed(after),
            None => source[literal.range.end().into()..].trim_start().starts_with('+'),
        };
        let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let first = &text[..text.len() - text.trim_start_matches(is_in_word).len()];
        let last = &text[text.trim_end_matches(is_in_word).len()..];
        if precedes_value && !last.is_empty() && is_piece(last, 0) {
            return Some(TextRange::new(part.range.end() - offset(last.len()), part.range.end()));
        }
        (follows_value && !first.is_empty() && is_piece(first, name.len().saturating_sub(first.len())))
            .then(|| TextRange::at(part.range.start(), offset(first.len())))
    })
}

/// Every word of the definition, and each that an include calls.
fn callable_names<'t>(definition: &'t str, includes: impl Iterator<Item = &'t str>) -> FxHashSet<&'t str> {
    let called = includes.flat_map(|text| {
        words(text).filter(|(start, word)| {
            text[start + word.len()..].starts_with('(') && !text[..*start].trim_end().ends_with("function")
        })
    });
    words(definition).chain(called).map(|(_, word)| word).collect()
}

/// The name of the outermost function around a literal of an include.
fn function_name<'f>(file: &'f File, literal: &Literal) -> Option<&'f str> {
    let function = file.script().covering(literal.range)?.ancestors().filter(|node| node.is_function()).last()?;
    let holder = function.parent()?;
    let name = function.field("name").or_else(|| holder.field("name")).or_else(|| holder.field("key"));
    Some(name.or_else(|| holder.field("left")?.field("property"))?.text()).filter(|name| *name != "exports")
}
