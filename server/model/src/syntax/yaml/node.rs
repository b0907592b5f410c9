//! Reading the tree. Aliases are followed and `<<` is merged, so callers see what PyYAML would load.

use serde_json::Value as Json;

use super::{Document, Kind, NodeData, Place, Style, Value, scalar};
use crate::text::{TextRange, TextSize};

pub(super) const MERGE_KEY: &str = "<<";

#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document,
    index: usize,
}

/// Finds a node again in its document, without borrowing that.
#[derive(Clone, Copy, Debug)]
pub struct NodeId(pub(super) usize);

#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub key: Node<'a>,
    pub value: Node<'a>,
}

impl<'a> Entry<'a> {
    pub fn name(self) -> &'a str {
        self.key.scalar()
    }

    pub fn range(self) -> TextRange {
        self.key.range().cover(self.value.range())
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(document: &'a Document, index: usize) -> Self {
        Self { document, index }
    }

    pub fn id(self) -> NodeId {
        NodeId(self.index)
    }

    pub fn kind(self) -> Kind {
        self.resolved().data().kind
    }

    pub fn style(self) -> Style {
        self.data().style
    }

    pub fn is_scalar(self) -> bool {
        !matches!(self.kind(), Kind::List | Kind::Map)
    }

    pub fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    pub fn is_alias(self) -> bool {
        self.data().value == Value::Alias
    }

    /// The node that this stands for, if it is an alias.
    pub fn anchor(self) -> Option<Self> {
        self.is_alias().then(|| self.resolved())
    }

    /// Whether this is an unquoted scalar that takes in the lines below it.
    pub fn runs_over_lines(self) -> bool {
        self.style() == Style::Plain && self.document.text[self.range()].contains(['\n', '\r'])
    }

    /// With any quotes. A value that was left out has an empty range after its `:` or `-`.
    pub fn range(self) -> TextRange {
        self.data().range
    }

    /// The range inside any quotes.
    pub fn content_range(self) -> TextRange {
        let (range, quote) = (self.range(), TextSize::of('"'));
        match self.style() {
            Style::SingleQuoted | Style::DoubleQuoted => TextRange::new(range.start() + quote, range.end() - quote),
            Style::Plain | Style::Block | Style::Flow => range,
        }
    }

    /// The range with the dash, if this is an item of a block list.
    pub fn item_range(self) -> TextRange {
        self.range().cover_offset(self.document.tree.start(self.index))
    }

    /// A scalar of any kind as text. Empty for a collection.
    #[inline]
    pub fn scalar(self) -> &'a str {
        self.document.tree.scalar(&self.document.text, self.index)
    }

    /// The value, if it is a string and not empty.
    pub fn text(self) -> Option<&'a str> {
        Some(self.scalar()).filter(|text| self.kind() == Kind::Text && !text.is_empty())
    }

    /// A boolean in any of the spellings that Cortex accepts, quoted ones included.
    pub fn boolean(self) -> Option<bool> {
        match self.scalar().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "t" | "y" | "1" => Some(true),
            "false" | "no" | "off" | "f" | "n" | "0" => Some(false),
            _ => None,
        }
    }

    pub fn integer(self) -> Option<i64> {
        if self.kind() == Kind::Integer { scalar::integer(self.scalar()) } else { self.scalar().trim().parse().ok() }
    }

    /// The items of a list; nothing for any other node.
    pub fn items(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.children_if(Kind::List)
    }

    /// The entries of a map that take effect; nothing for any other node.
    pub fn entries(self) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let own = self.written_entries().filter(|entry| !entry.key.is_replaced() && !entry.key.is_merge_key());
        own.chain(if self.document.may_merge { self.merged_entries() } else { Vec::new() })
    }

    /// The entries of a map as they stand in the text, repeated keys and `<<` included.
    pub fn written_entries(self) -> impl Iterator<Item = Entry<'a>> + Clone + use<'a> {
        let mut children = self.children_if(Kind::Map);
        std::iter::from_fn(move || Some(Entry { key: children.next()?, value: children.next()? }))
    }

    pub fn entry(self, key: &str) -> Option<Entry<'a>> {
        self.entries().find(|entry| entry.name() == key)
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.entry(key).map(|entry| entry.value)
    }

    /// The value under a series of keys.
    pub fn at(self, keys: &[&str]) -> Option<Self> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn text_of(self, key: &str) -> Option<&'a str> {
        self.get(key)?.text()
    }

    pub fn items_of(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.get(key).into_iter().flat_map(Self::items)
    }

    pub fn entries_of(self, key: &str) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        self.get(key).into_iter().flat_map(Self::entries)
    }

    pub fn parent(self) -> Option<Self> {
        (self.data().place != Place::Root).then(|| Self::new(self.document, self.data().parent as usize))
    }

    /// This node, then each collection around it.
    pub fn ancestors(self) -> impl Iterator<Item = Self> + use<'a> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    pub fn is_key(self) -> bool {
        matches!(self.data().place, Place::Key | Place::ReplacedKey)
    }

    /// Whether this is a key that its map repeats further down.
    pub fn is_replaced(self) -> bool {
        self.data().place == Place::ReplacedKey
    }

    /// The entry whose key or value this is.
    pub fn owning_entry(self) -> Option<Entry<'a>> {
        let nodes = &self.document.tree.nodes;
        let (key, value) = match self.data().place {
            Place::Key | Place::ReplacedKey => (self.index, self.document.tree.end(self.index)),
            // The builder refuses collections as keys, so a key is one node.
            Place::Value => (self.index - 1, self.index),
            Place::Root | Place::Item => return None,
        };
        (nodes.get(value)?.place == Place::Value)
            .then(|| Entry { key: Self::new(self.document, key), value: Self::new(self.document, value) })
    }

    /// Where to point for this node as a whole: a scalar itself, or a key that stands for a collection.
    pub fn short_range(self) -> TextRange {
        if self.is_alias() || self.is_scalar() && !self.range().is_empty() {
            return self.range();
        }
        let entry = self.owning_entry().or_else(|| self.written_entries().next());
        entry.map_or(self.item_range(), |entry| entry.key.range())
    }

    pub fn to_json(self) -> Json {
        match self.kind() {
            Kind::Null => Json::Null,
            Kind::Boolean => self.boolean().into(),
            Kind::Integer => self.integer().into(),
            Kind::Float => self.scalar().replace('_', "").parse::<f64>().ok().into(),
            Kind::Date | Kind::Text => self.scalar().into(),
            Kind::List => self.items().map(Self::to_json).collect(),
            Kind::Map => self.entries().map(|entry| (entry.name(), entry.value.to_json())).collect(),
        }
    }

    fn data(self) -> &'a NodeData {
        &self.document.tree.nodes[self.index]
    }

    fn resolved(self) -> Self {
        match self.data().value {
            Value::Alias => Self::new(self.document, self.data().number as usize),
            Value::Source | Value::Decoded | Value::Collection => self,
        }
    }

    fn children_if(self, kind: Kind) -> impl Iterator<Item = Self> + Clone + use<'a> {
        let Self { document, index } = self.resolved();
        let end = if self.kind() == kind { document.tree.end(index) } else { index };
        document.tree.siblings(index + 1..end).map(move |index| Self::new(document, index))
    }

    fn is_merge_key(self) -> bool {
        self.document.may_merge && self.style() == Style::Plain && self.scalar() == MERGE_KEY
    }

    fn merged_entries(self) -> Vec<Entry<'a>> {
        let (written, is_merge) = (self.written_entries(), |entry: &Entry| entry.key.is_merge_key());
        let mut merges = written.clone().filter(is_merge).peekable();
        if merges.peek().is_none() {
            return Vec::new();
        }
        let mut taken: rustc_hash::FxHashSet<&str> = written.map(Entry::name).collect();
        let maps = merges.flat_map(|merge| std::iter::once(merge.value).chain(merge.value.items()));
        maps.flat_map(Self::entries).filter(|entry| taken.insert(entry.name())).collect()
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.document, other.document) && self.index == other.index
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?}@{:?}", self.kind(), self.range())
    }
}
