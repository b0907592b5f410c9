use cortex_model::path::FilePath;
use cortex_model::project::YamlRole;
use cortex_model::project::annotation::Annotation;
use cortex_model::project::schema::{Choice, Expected, Key, NameKind, Record, Requirement, Shape};
use cortex_model::syntax::yaml::{Node, Style};
use cortex_model::text::{TextEdit, TextSize};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Place;
use super::cursor::Cursor;
use super::names::Meaning;
use crate::edits::layout;
use crate::edits::yaml::{self, New, Writer};
use crate::ide::{Completion, CompletionKind};

/// `None` in a file that is not one of Cortex's YAML files.
pub(in crate::ide) fn completions(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Vec<Completion>> {
    let (role, file) = snapshot.project().yaml_role(path).zip(snapshot.files().get(path))?;
    let mut all = Vec::new();
    for cursor in Cursor::readings(file, offset) {
        let place = Place { snapshot, file, role, node: cursor.node()? };
        all.extend(
            Completer { place, cursor: &cursor, writer: Writer::following(file) }.completions().unwrap_or_default(),
        );
    }
    Some(all.into_iter().unique_by(|completion| completion.label.clone()).collect())
}

struct Completer<'a> {
    place: Place<'a>,
    cursor: &'a Cursor,
    writer: Writer<'a>,
}

impl Completer<'_> {
    fn completions(&self) -> Option<Vec<Completion>> {
        let (node, expected) = (self.place.node, self.place.expected()?);
        let may_be_key = self.cursor.may_be_key(self.place.file);
        Some(match expected.shape {
            Shape::Record(record) if may_be_key => {
                [self.whole_fields(expected), self.keys(expected.node, *record)].concat()
            }
            Shape::Map(named, shape) if may_be_key => {
                self.names(*named).map(|meaning| self.with_colon(self.name(meaning), shape)).collect()
            }
            _ if node.is_key() => return None,
            Shape::Name(NameKind::AnnotatedColumn) => {
                self.names(NameKind::AnnotatedColumn).map(|meaning| self.field_name(meaning)).collect()
            }
            Shape::Name(named) => self.names(*named).map(|meaning| self.name(meaning)).collect(),
            Shape::Boolean => {
                ["true", "false"].map(|value| self.entry(value, CompletionKind::Value, None, value)).into()
            }
            shape => {
                let choices = shape.choices().iter().filter(|choice| !self.siblings().contains(choice.value));
                let entry = |Choice { value, meaning, .. }: &Choice| {
                    self.entry(value, CompletionKind::Value, Some(meaning), &self.scalar(value))
                };
                choices.map(entry).collect()
            }
        })
    }

    fn keys(&self, map: Node, record: Record) -> Vec<Completion> {
        let is_on_7_0 = self.place.snapshot.project().is_on_7_0();
        let keys = record
            .absent_keys(map)
            .filter(|key| !(key.is_from_7_1 && is_on_7_0))
            .sorted_by_key(|key| key.presence != Requirement::Required);
        let entry = |key: &Key| {
            self.with_colon(self.entry(key.name, CompletionKind::Key, Some(key.meaning), key.name), key.shape)
        };
        keys.take(if self.cursor.prefix.is_empty() { usize::MAX } else { 1 }).map(entry).collect()
    }

    /// For a new item of `fields`, each column that is not annotated yet, with its description.
    fn whole_fields(&self, expected: Expected) -> Vec<Completion> {
        let is_new_item =
            self.place.role == YamlRole::Annotation && expected.node.is_scalar() && expected.node.parent().is_some();
        if !is_new_item || yaml::is_in_flow(expected.node) {
            return Vec::new();
        }
        let field = |meaning: Meaning| {
            let described = [("name", Some(meaning.name.as_str())), ("description", meaning.description.as_deref())];
            let item = New::map(described.into_iter().filter_map(|(key, text)| Some((key, New::text(text?)))));
            self.entry(
                &meaning.name,
                meaning.kind,
                meaning.description.as_deref(),
                &self.writer.block(&item, "fields", self.column()),
            )
        };
        self.names(NameKind::AnnotatedColumn).map(field).collect()
    }

    /// The name of a field, and its description on the next line if it has none.
    fn field_name(&self, meaning: Meaning) -> Completion {
        let (file, node) = (self.place.file, self.place.node);
        let key = node
            .owning_entry()
            .filter(|_| !yaml::is_in_flow(node) && node.parent().is_some_and(|item| item.get("description").is_none()));
        let line = key.zip(meaning.description.clone()).map(|(entry, description)| {
            let column = yaml::column(file, entry.key.range().start());
            format!(
                "\n{:column$}{}",
                "",
                self.writer.block(&New::map([("description", New::Text(description))]), "", column)
            )
        });
        let (mut completion, line_end) = (self.name(meaning), layout::line_at(file, self.cursor.word.end()).end());
        match line {
            Some(line) if line_end > self.cursor.word.end() => {
                completion
                    .further_edits
                    .push(TextEdit::insert(line_end, layout::with_line_breaks_of(file.text(), &line)));
            }
            Some(line) if node.style() == Style::Plain => completion.text.push_str(&line),
            _ => {}
        }
        completion
    }

    /// The names that fit here, less those that the same map or list already has.
    fn names(&self, named: NameKind) -> impl Iterator<Item = Meaning> {
        let (file, word) = (self.place.file, self.cursor.word);
        let mut taken = self.siblings();
        if named == NameKind::AnnotatedColumn {
            let others = Annotation::new(file).fields().filter(|field| !field.name_node.range().contains_range(word));
            taken.extend(others.map(|field| field.name()));
        }
        self.place.candidates(named, &|name| !taken.contains(name)).into_iter()
    }

    fn siblings(&self) -> FxHashSet<&str> {
        let (node, parent) = (self.place.node, self.place.node.parent().into_iter());
        let keys = parent.clone().filter(|_| node.is_key()).flat_map(Node::entries).map(|entry| entry.name());
        keys.chain(parent.flat_map(Node::items).map(Node::scalar)).collect()
    }

    fn name(&self, meaning: Meaning) -> Completion {
        self.entry(&meaning.name, meaning.kind, meaning.description.as_deref(), &self.scalar(&meaning.name))
    }

    /// Adds the colon to a key that has none yet, and the space if a scalar is to follow.
    fn with_colon(&self, mut key: Completion, value: &Shape) -> Completion {
        if self.place.node.style() == Style::Plain && !self.cursor.has_colon(self.place.file) {
            let is_collection = matches!(value, Shape::List(_) | Shape::Map(..) | Shape::Record(_) | Shape::Depends(_));
            key.text.push_str(if is_collection && !yaml::is_in_flow(self.place.node) { ":" } else { ": " });
        }
        key
    }

    /// Inside quotes that are already typed, only what goes between them.
    fn scalar(&self, text: &str) -> String {
        let node = self.place.node;
        let written = yaml::scalar(text, node.style(), yaml::is_in_flow(node));
        if node.style() == Style::Plain { written } else { written[1..written.len() - 1].to_owned() }
    }

    fn entry(&self, label: &str, kind: CompletionKind, detail: Option<&str>, text: &str) -> Completion {
        let detail = detail.and_then(|detail| detail.lines().next()).map(|line| line.replace('`', ""));
        Completion {
            text: format!("{}{text}", self.cursor.prefix),
            detail,
            ..Completion::new(label, kind, self.cursor.word)
        }
    }

    fn column(&self) -> usize {
        yaml::column(self.place.file, self.cursor.word.start()) + self.cursor.prefix.len()
    }
}
