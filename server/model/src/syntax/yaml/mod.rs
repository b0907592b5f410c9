//! YAML as Cortex's build reads it: under PyYAML's rules, but with byte ranges, comments and recovery.

mod builder;
mod node;
mod recovery;
mod scalar;

use std::sync::Arc;

pub use node::{Entry, Node, NodeId};
pub use scalar::plain_kind;

use crate::text::{TextRange, TextSize};

/// Levels of nesting, counting those that aliases bring in.
pub const MAX_DEPTH: usize = 100;
/// Bytes that the aliases of one file may stand for.
pub const MAX_ALIAS_BYTES: usize = 4 << 20;

/// Reads `text`. Lines that do not parse are left out of the tree, and named in the errors.
pub fn parse(text: Arc<str>) -> Document {
    let (mut tree, errors) = recovery::parse(&text);
    tree.nodes.shrink_to_fit();
    tree.item_starts.shrink_to_fit();
    Document { may_merge: text.contains(node::MERGE_KEY), text, tree, errors }
}

#[derive(Debug)]
pub struct Document {
    text: Arc<str>,
    tree: Tree,
    /// Few files have a `<<`, and looking for one would slow every search for a key.
    may_merge: bool,
    pub errors: Vec<Error>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub range: TextRange,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Integer,
    Float,
    Date,
    Text,
    List,
    Map,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// A collection laid out by indentation, or a scalar after `|` or `>`.
    Block,
    /// A collection in brackets.
    Flow,
}

impl Style {
    /// Of what opens a scalar.
    fn quote_length(self) -> TextSize {
        u32::from(self != Self::Plain).into()
    }
}

impl Document {
    /// The top node, which is null in an empty file.
    pub fn root(&self) -> Node<'_> {
        Node::new(self, 0)
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node::new(self, id.0)
    }

    /// Whether the tree holds all that the file says.
    pub fn is_sound(&self) -> bool {
        self.errors.is_empty()
    }

    /// Each comment, from its `#` to the end of its line.
    pub fn comments(&self) -> &[TextRange] {
        &self.tree.comments
    }

    /// Every node as written, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.tree.nodes.len()).map(|index| Node::new(self, index))
    }

    pub fn aliases(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes().filter(|node| node.is_alias())
    }

    /// The key or scalar value that touches `offset`.
    pub fn scalar_at(&self, offset: TextSize) -> Option<Node<'_>> {
        let following = self.tree.nodes.partition_point(|node| node.range.start() <= offset);
        let last_two = (following.saturating_sub(2)..following).map(|index| Node::new(self, index));
        last_two.rev().find(|node| node.is_scalar() && node.range().contains_inclusive(offset))
    }
}

/// Nodes in the order of the text, each followed by its descendants. A map's children are key, value, key, value.
#[derive(Debug, Default)]
struct Tree {
    nodes: Vec<NodeData>,
    /// The values of scalars that differ from their source, through escapes or folding.
    decoded: Vec<Box<str>>,
    /// Each item of a list, with where it starts: at its dash, if it has one.
    item_starts: Vec<(u32, TextSize)>,
    comments: Vec<TextRange>,
}

/// Annotations have more of these than the rest of a workspace has of anything, so they are kept small.
#[derive(Clone, Debug)]
struct NodeData {
    range: TextRange,
    value: Value,
    /// What it means depends on `value`. Inside that, it would take four bytes more.
    number: u32,
    parent: u32,
    kind: Kind,
    style: Style,
    place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Value {
    /// The scalar's value is `number` bytes of its source, after any quote.
    Source,
    /// With its position among the decoded values.
    Decoded,
    /// With the index of its target.
    Alias,
    /// With the index after the last descendant.
    Collection,
}

/// What a node is to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Root,
    Key,
    /// A key that its map repeats further down.
    ReplacedKey,
    Value,
    Item,
}

impl Tree {
    #[inline]
    fn scalar<'a>(&'a self, text: &'a str, index: usize) -> &'a str {
        let NodeData { range, value, number, style, .. } = self.nodes[self.resolved(index)];
        match value {
            Value::Source => &text[TextRange::at(range.start() + style.quote_length(), number.into())],
            Value::Decoded => &self.decoded[number as usize],
            Value::Alias | Value::Collection => "",
        }
    }

    /// What a node names if it is an alias, which never names another.
    fn resolved(&self, index: usize) -> usize {
        let node = &self.nodes[index];
        if node.value == Value::Alias { node.number as usize } else { index }
    }

    /// The index after a node's last descendant.
    fn end(&self, index: usize) -> usize {
        let node = &self.nodes[index];
        if node.value == Value::Collection { node.number as usize } else { index + 1 }
    }

    /// Where a node starts, with its dash if it is an item that has one.
    fn start(&self, index: usize) -> TextSize {
        let item = self.item_starts.binary_search_by_key(&index, |(item, _)| *item as usize);
        item.map_or(self.nodes[index].range.start(), |position| self.item_starts[position].1)
    }

    fn children(&self, index: usize) -> impl Iterator<Item = usize> + Clone + use<'_> {
        self.siblings(index + 1..self.end(index))
    }

    /// The outermost of some nodes.
    fn siblings(&self, mut nodes: std::ops::Range<usize>) -> impl Iterator<Item = usize> + Clone + use<'_> {
        std::iter::from_fn(move || {
            let next = nodes.next()?;
            nodes.start = self.end(next);
            Some(next)
        })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use serde_json::json;

    use super::*;

    fn value(text: &str) -> serde_json::Value {
        let document = parse(text.into());
        assert_eq!(document.errors, []);
        document.root().to_json()
    }

    /// What is left of a broken text, and the parts that are blamed.
    fn recovered(text: &str) -> (serde_json::Value, Vec<&str>) {
        let document = parse(text.into());
        (document.root().to_json(), document.errors.iter().map(|error| &text[error.range]).collect())
    }

    #[test]
    fn scalars_follow_yaml_1_1() {
        assert_eq!(
            value("[No, on, y, 010, 0x1F, 1_000, 1:30, 089, 1.5, 1e3, ~, '1', !!str 2, 1997.01.01]"),
            json!([false, true, "y", 8, 31, 1000, 90, "089", 1.5, "1e3", null, "1", "2", "1997.01.01"])
        );
        assert_eq!(plain_kind("2024-01-31"), Kind::Date);
        assert_eq!(plain_kind("2024-01-31 to 2025"), Kind::Text);
    }

    #[test]
    fn the_last_duplicate_wins_and_own_keys_beat_merged_ones() {
        assert_eq!(value("a: 1\nb: 2\na: 3"), json!({"b": 2, "a": 3}));
        let text = "x: &x {a: 1, b: 1}\ny: &y {b: 2, c: 2}\nz:\n  <<: [*x, *y]\n  a: 3";
        assert_eq!(value(text)["z"], json!({"a": 3, "b": 1, "c": 2}));
    }

    #[test]
    fn ranges_cover_what_was_written() {
        let text = "\u{feff}ä: \"q\"  # note\r\nb:\r\n- x\r\n-\r\nc: >- # why\r\n  one\r\n  two\r\n\r\nd: [1, {e: }]\r\nf:\r\n";
        let document = parse(text.into());
        let entries = document.root().entries().map(|entry| &text[entry.range()]).collect_vec();
        assert_eq!(entries, ["ä: \"q\"", "b:\r\n- x\r\n-", "c: >- # why\r\n  one\r\n  two", "d: [1, {e: }]", "f:"]);
        assert_eq!(document.comments().iter().map(|range| &text[*range]).collect_vec(), ["# note", "# why"]);
        assert_eq!(document.root().text_of("c"), Some("one two"));
    }

    #[test]
    fn a_half_typed_line_costs_only_itself() {
        assert_eq!(recovered("a: 1\nhalf\nb: 2\n"), (json!({"a": 1, "b": 2}), vec!["half"]));
        assert_eq!(recovered("a:\n  half\n  b: 2\n"), (json!({"a": {"b": 2}}), vec!["half"]));
        assert_eq!(recovered("a: 1\nhead\n  b: 2\n"), (json!({"a": 1, "head": {"b": 2}}), vec!["head"]));
        assert_eq!(recovered("a: x: y\nb: 2\n"), (json!({"a": null, "b": 2}), vec!["x: y"]));
        assert_eq!(recovered("a: [x, y\nb: 2\nc: 3\n"), (json!({"a": null, "b": 2, "c": 3}), vec!["[x, y"]));
        assert_eq!(recovered("a: 1\n  b: 2\nc: 3\n"), (json!({"a": 1, "c": 3}), vec!["b: 2"]));
        assert_eq!(
            recovered("f:\n  - n: \"open\n    d: x\n  - n: \"b\"\n"),
            (json!({"f": [{"n": null, "d": "x"}, {"n": "b"}]}), vec!["\"open"])
        );
    }

    #[test]
    fn tabs_for_indentation_are_one_mistake() {
        let (value, blamed) = recovered("a:\n\tb: 1\n\tc:\n\t\td: 2\n");
        assert_eq!((value, blamed.len()), (json!({"a": {"b": 1, "c": {"d": 2}}}), 1));
    }

    #[test]
    fn the_lines_below_a_wrong_indentation_are_not_blamed() {
        assert_eq!(recovered("a: 1\n b:\n  c:\n    d: 2\n  e: 3\n").1, ["b:"]);
        assert_eq!(recovered("a: 'x\nb: 1\nc: [y\nd: 2\n").1, ["'x", "[y"]);
    }

    #[test]
    fn a_comment_needs_no_space_after_a_quote_or_a_bracket() {
        assert_eq!(value("a: \"x\"# é\r\nb: [1]#two\nc: d#e"), json!({"a": "x", "b": [1], "c": "d#e"}));
    }

    #[test]
    fn what_pyyaml_refuses_is_an_error() {
        for text in ["a: 1\n---\nb: 2", "a: *nowhere", "a: !custom 1", "a: &a [*a]"] {
            assert_eq!(parse(text.into()).errors.len(), 1, "{text}");
        }
    }

    #[test]
    fn limits_are_named() {
        let levels = (1..40).map(|level| format!("l{level}: &l{level} [*l{0}, *l{0}, *l{0}]\n", level - 1)).join("");
        let bomb = parse(format!("l0: &l0 text\n{levels}").into());
        assert!(bomb.errors[0].message.contains("4 MiB"));
        assert!(parse("[".repeat(100_000).into()).errors[0].message.contains("100 levels"));
    }

    #[test]
    fn any_text_gives_a_tree_with_ranges_inside_it() {
        let pieces = [
            "a", "ä😀", ": ", ":", "- ", "-", "? ", "\n", "\n", "\r\n", "\r", "  ", "\t", "[", "]", "{", "}", ",",
            "\"", "'", "#", " # c", "&x ", "*x", "<<: ", "|", ">-", "---", "...", "!!str ", "\\", "\u{feff}", "\0",
            "%", "k: v\n", "1",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let text = (0..random.usize(..20)).map(|_| pieces[random.usize(..pieces.len())]).join("");
            let document = parse(text.as_str().into());
            let nodes = document.nodes().flat_map(|node| [node.range(), node.item_range(), node.content_range()]);
            let errors = document.errors.iter().map(|error| error.range);
            for range in nodes.chain(errors).chain(document.comments().iter().copied()) {
                assert!(text.get(std::ops::Range::<usize>::from(range)).is_some(), "{range:?} in {text:?}");
            }
            for node in document.nodes() {
                assert!(node.parent().is_none_or(|parent| parent.range().contains_range(node.range())), "{text:?}");
            }
            document.root().to_json();
        }
    }
}
