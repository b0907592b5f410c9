//! The keys and values of Cortex's YAML files. Validation, completion and hover all read this one description.

mod config;
mod module;
mod slips;

use heck::ToLowerCamelCase;

pub use self::slips::{Slip, is_intact, slip};
use super::YamlRole;
use crate::files::File;
use crate::syntax::yaml::{Entry, Node};
use crate::text::nearest;

/// What Dataform calls a key, and what Cortex does.
const SYNONYMS: [(&str, &str); 1] = [("columns", "fields")];

pub enum Shape {
    /// Free-form, or of a later release whose details are not known.
    Any,
    Boolean,
    Integer,
    /// A string, which may be empty only where it is optional.
    Text,
    /// A string that names something in the workspace.
    Name(NameKind),
    OneOf(&'static [Choice]),
    /// A string for which releases and namespaces add further choices.
    Usually(&'static [Choice]),
    List(&'static Shape),
    /// A map whose keys are names.
    Map(NameKind, &'static Shape),
    Record(Record),
    /// Decided by the node, or by what stands around it.
    Depends(fn(Node) -> &'static Shape),
    /// A key that is valid elsewhere, and why it is not here.
    Forbidden(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    ModulePath,
    /// A module id, or a schema of a catalog.
    Provider,
    Dataset,
    Dependency,
    Namespace,
    SettingsFile,
    FoundationTable,
    ProductTable,
    LayoutColumn,
    AnnotatedColumn,
}

pub struct Choice {
    pub value: &'static str,
    pub meaning: &'static str,
    /// How the module guide spells it, which the released framework rejects.
    pub outdated: Option<&'static str>,
    /// Whether release 7.1 added it to the config, which 7.0 then refuses.
    pub is_from_7_1: bool,
}

#[derive(Clone, Copy)]
pub struct Record {
    /// In groups, as several records share keys.
    groups: &'static [&'static [Key]],
    /// Whether users may add keys of their own.
    pub is_open: bool,
    takes_snake_case: bool,
}

pub struct Key {
    pub name: &'static str,
    pub shape: &'static Shape,
    pub presence: Requirement,
    pub meaning: &'static str,
    /// Whether release 7.1 added it to the config, which 7.0 then refuses.
    pub is_from_7_1: bool,
    aliases: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    Required,
    Optional,
    /// It may be left out, but not left empty.
    NotNull,
}

/// A node, with what the schema expects of it.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub node: Node<'a>,
    /// Never `Shape::Depends`.
    pub shape: &'static Shape,
    /// The key that it is the value of, if the schema knows that.
    pub key: Option<&'static Key>,
}

impl<'a> Expected<'a> {
    pub fn root(role: YamlRole, node: Node<'a>) -> Self {
        let shape = match role {
            YamlRole::Config => &config::CONFIG,
            YamlRole::Manifest => &module::MANIFEST,
            YamlRole::ProductSettings => &module::PRODUCT_SETTINGS,
            YamlRole::FoundationSettings => &module::FOUNDATION_SETTINGS,
            YamlRole::Annotation => &module::ANNOTATION,
        };
        Self::new(node, shape, None)
    }

    /// What is expected of any value, item or root in a file; `None` below a key that the schema does not know.
    pub fn of(role: YamlRole, node: Node<'a>) -> Option<Self> {
        let Some(parent) = node.parent() else { return Some(Self::root(role, node)) };
        let parent = Self::of(role, parent)?;
        node.owning_entry().map_or_else(|| parent.item(node), |entry| parent.value(entry))
    }

    /// Visits this node and all below it that the schema describes, parents first.
    pub fn walk(self, visit: &mut impl FnMut(Self)) {
        visit(self);
        match self.shape {
            Shape::List(_) => self.node.items().filter_map(|item| self.item(item)).for_each(|item| item.walk(visit)),
            Shape::Map(..) | Shape::Record(_) => {
                self.node.entries().filter_map(|entry| self.value(entry)).for_each(|value| value.walk(visit));
            }
            _ => {}
        }
    }

    pub fn value(self, entry: Entry<'a>) -> Option<Self> {
        match self.shape {
            Shape::Map(_, shape) => Some(Self::new(entry.value, shape, None)),
            Shape::Record(record) => record.key(entry.name()).map(|key| Self::new(entry.value, key.shape, Some(key))),
            _ => None,
        }
    }

    /// Whether this is a map that seems to have `key` under a wrong spelling.
    pub fn misspells(self, key: &str) -> bool {
        matches!(self.shape, Shape::Record(record) if record.misspells(self.node, key))
    }

    fn item(self, item: Node<'a>) -> Option<Self> {
        if let Shape::List(shape) = self.shape { Some(Self::new(item, shape, None)) } else { None }
    }

    fn new(node: Node<'a>, shape: &'static Shape, key: Option<&'static Key>) -> Self {
        match shape {
            Shape::Depends(decide) => Self::new(node, decide(node), key),
            _ => Self { node, shape, key },
        }
    }
}

impl Shape {
    pub fn choices(&self) -> &'static [Choice] {
        if let Self::OneOf(choices) | Self::Usually(choices) = self { choices } else { &[] }
    }

    /// The choice that `value` misses by one keystroke. Where further choices exist, only that is sure to be a slip.
    pub fn mistyped_choice(&self, value: &str) -> Option<&'static str> {
        let value = value.to_lowercase();
        self.choices().iter().map(|choice| choice.value).find(|choice| strsim::osa_distance(&value, choice) == 1)
    }

    /// For messages: "must be …".
    pub fn description(&self) -> &'static str {
        match self {
            Self::Boolean => "`true` or `false`",
            Self::Integer => "a whole number",
            Self::Text | Self::Name(_) | Self::OneOf(_) | Self::Usually(_) => "text",
            Self::List(_) => "a list",
            Self::Map(..) | Self::Record(_) => "a map",
            Self::Any | Self::Depends(_) | Self::Forbidden(_) => "anything",
        }
    }
}

impl Record {
    pub fn keys(self) -> impl Iterator<Item = &'static Key> {
        self.groups.iter().copied().flatten()
    }

    pub fn key(self, name: &str) -> Option<&'static Key> {
        let named = |name: &str| self.keys().find(|key| key.name == name || key.aliases.contains(&name));
        named(name)
            .or_else(|| (self.takes_snake_case && name.contains('_')).then(|| named(&name.to_lower_camel_case()))?)
    }

    /// Whether `map` has `key`, under any of its spellings.
    pub fn has(self, map: Node, key: &Key) -> bool {
        map.entries().any(|entry| self.key(entry.name()).is_some_and(|found| found.name == key.name))
    }

    /// The keys that `map` may have and does not.
    pub fn absent_keys(self, map: Node) -> impl Iterator<Item = &'static Key> {
        self.keys().filter(move |key| self.lacks(map, key))
    }

    fn lacks(self, map: Node, key: &Key) -> bool {
        !matches!(key.shape, Shape::Forbidden(_)) && !self.has(map, key)
    }

    /// The absent key that an unknown one of `map` is probably meant to be.
    pub fn intended_key(self, map: Node, unknown: &str) -> Option<&'static str> {
        let is_alike = |key: &&Key| nearest(unknown, [key.name]).is_some() || SYNONYMS.contains(&(unknown, key.name));
        let alike: Vec<_> =
            self.keys().filter(is_alike).filter(|key| self.lacks(map, key)).map(|key| key.name).collect();
        nearest(unknown, &alike).or(alike.first()).copied()
    }

    /// Whether `map` seems to have `key` under a wrong spelling.
    pub fn misspells(self, map: Node, key: &str) -> bool {
        map.entries().any(|entry| self.key(entry.name()).is_none() && self.intended_key(map, entry.name()) == Some(key))
    }
}

/// The keys and the values in a config that only release 7.1 knows.
pub fn additions_of_7_1(config: &File) -> Vec<Node<'_>> {
    let mut found = Vec::new();
    Expected::root(YamlRole::Config, config.yaml().root()).walk(&mut |Expected { node, shape, key }| {
        if key.is_some_and(|key| key.is_from_7_1) {
            found.extend(node.owning_entry().map(|entry| entry.key));
        } else if shape.choices().iter().any(|choice| choice.is_from_7_1 && choice.value == node.scalar()) {
            found.push(node);
        }
    });
    found
}

const fn record(groups: &'static [&'static [Key]]) -> Shape {
    Shape::Record(Record { groups, is_open: false, takes_snake_case: false })
}

const fn open_record(groups: &'static [&'static [Key]]) -> Shape {
    Shape::Record(Record { groups, is_open: true, takes_snake_case: false })
}

const fn required(name: &'static str, shape: &'static Shape, meaning: &'static str) -> Key {
    Key { name, shape, presence: Requirement::Required, meaning, is_from_7_1: false, aliases: &[] }
}

const fn optional(name: &'static str, shape: &'static Shape, meaning: &'static str) -> Key {
    Key { presence: Requirement::Optional, ..required(name, shape, meaning) }
}

const fn not_null(name: &'static str, shape: &'static Shape, meaning: &'static str) -> Key {
    Key { presence: Requirement::NotNull, ..required(name, shape, meaning) }
}

const fn from_7_1(name: &'static str, shape: &'static Shape, meaning: &'static str) -> Key {
    Key { is_from_7_1: true, ..optional(name, shape, meaning) }
}

const fn choice(value: &'static str, meaning: &'static str) -> Choice {
    Choice { value, meaning, outdated: None, is_from_7_1: false }
}

const SAP_VERSION: Shape = Shape::OneOf(&[choice("ecc", "SAP ECC."), choice("s4", "SAP S/4HANA.")]);
