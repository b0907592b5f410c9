//! Turns the parser's events into a tree.

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Span, StructureStyle, Tag};
use rustc_hash::{FxHashMap, FxHashSet};

use super::node::MERGE_KEY;
use super::{Kind, MAX_ALIAS_BYTES, MAX_DEPTH, NodeData, Place, Style, Tree, Value, plain_kind};
use crate::text::{BYTE_ORDER_MARK, TextRange, TextSize, offset, range};

/// Why and where parsing stopped.
#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub offset: TextSize,
    /// The end of the last node that was read. The mistake lies between the two offsets, or just before them.
    pub last_good: TextSize,
    pub message: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Mistake,
    /// Leaving out a line would not help.
    Limit,
    /// A comment right after a quote or a bracket, which the standard forbids and PyYAML takes.
    TightComment,
}

/// The tree of `text`, as far as it parses.
pub(super) fn build(text: &str) -> (Tree, Option<Failure>) {
    let mut builder = Builder { text, ..Builder::default() };
    builder.tree.nodes.reserve(text.len() / 12);
    let failure = builder.read().err();
    while !builder.open.is_empty() {
        builder.close(None);
    }
    if builder.tree.nodes.is_empty() {
        builder.push(TextRange::default(), Kind::Null, Style::Plain, Place::Root);
    }
    (builder.tree, failure)
}

#[derive(Default)]
struct Builder<'a> {
    text: &'a str,
    tree: Tree,
    open: Vec<Open>,
    anchors: FxHashMap<usize, Anchored>,
    /// The end of the last token that is in the tree.
    position: usize,
    alias_bytes: usize,
}

/// A collection whose end has not been read.
struct Open {
    index: usize,
    anchor: usize,
    children: usize,
    /// How many levels lie below it.
    depth: usize,
    alias_bytes_before: usize,
}

/// A node that aliases may name, and its size with every alias in it expanded.
#[derive(Clone, Copy)]
struct Anchored {
    index: usize,
    depth: usize,
    bytes: usize,
}

impl Builder<'_> {
    fn read(&mut self) -> Result<(), Failure> {
        let options = granit_parser::options! {
            flow_nesting_limit: MAX_DEPTH,
            block_nesting_limit: MAX_DEPTH,
            emit_comments: self.text.contains('#'),
        };
        for next in Parser::new_from_str_with_options(self.text, options) {
            let (event, span) = next.map_err(|error| self.parser_failure(&error))?;
            let written = self.bytes_of(span);
            if event.tag().is_some_and(|tag| tag.is_custom() && tag.suffix() != "!") {
                return Err(
                    self.failure(written.start, "Cortex does not load YAML tags; quote a value that starts with `!`")
                );
            }
            match event {
                Event::Comment { .. } => self.tree.comments.push(range(written)),
                Event::DocumentStart { .. } if !self.tree.nodes.is_empty() => {
                    return Err(self.failure(written.start, "a second document starts here, and Cortex reads only one"));
                }
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    self.scalar(&value, style, tag.as_deref(), written);
                    self.remember(anchor_id, self.tree.nodes.len() - 1, 0, 0);
                }
                Event::Alias { anchor_id, .. } => self.alias(anchor_id, written)?,
                Event::SequenceStart { style, anchor_id, .. } => self.start(Kind::List, style, anchor_id, written)?,
                Event::MappingStart { style, anchor_id, .. } => self.start(Kind::Map, style, anchor_id, written)?,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(Some(written)),
                _ => {}
            }
        }
        Ok(())
    }

    fn scalar(&mut self, value: &str, style: ScalarStyle, tag: Option<&Tag>, written: std::ops::Range<usize>) {
        let place = self.next_place(written.start);
        let (style, written, value) = match style {
            ScalarStyle::Plain { implicit, .. } if implicit || value.is_empty() => {
                let colon = self.skip_to(|rest| !rest.starts_with(char::is_whitespace));
                let has_colon = place == Place::Value && self.text[colon..].starts_with(':');
                let end = if has_colon { colon + 1 } else { self.position };
                (Style::Plain, end..end, "")
            }
            ScalarStyle::Plain { .. } => (Style::Plain, written, value),
            ScalarStyle::SingleQuoted { .. } => (Style::SingleQuoted, written, value),
            ScalarStyle::DoubleQuoted { .. } => (Style::DoubleQuoted, written, value),
            _ => {
                let start = self.skip_to(|rest| rest.starts_with(['|', '>']));
                (Style::Block, start..self.text[..written.end].trim_end().len().max(start), value)
            }
        };
        let is_text = tag.map_or(style != Style::Plain, |tag| tag.is_yaml_core_schema_tag("str"));
        let index =
            self.push(range(written.clone()), if is_text { Kind::Text } else { plain_kind(value) }, style, place);
        let start = written.start + usize::from(style.quote_length());
        if self.text.get(start..written.end).is_some_and(|rest| rest.starts_with(value)) {
            self.set_value(index, Value::Source, value.len());
        } else {
            self.set_value(index, Value::Decoded, self.tree.decoded.len());
            self.tree.decoded.push(value.into());
        }
    }

    fn set_value(&mut self, index: usize, value: Value, number: usize) {
        let node = &mut self.tree.nodes[index];
        (node.value, node.number) = (value, number as u32);
    }

    fn alias(&mut self, anchor: usize, written: std::ops::Range<usize>) -> Result<(), Failure> {
        let target = self.anchors.get(&anchor).copied();
        let target = target.ok_or_else(|| self.failure(written.start, "this alias stands inside what it names"))?;
        self.alias_bytes += target.bytes;
        if self.alias_bytes > MAX_ALIAS_BYTES {
            let message = format!("aliases stand for more than the limit of {} MiB", MAX_ALIAS_BYTES >> 20);
            return Err(Failure { cause: Cause::Limit, ..self.failure(written.start, message) });
        }
        self.deepen(target.depth, written.start)?;
        let place = self.next_place(written.start);
        let index = self.push(range(written), Kind::Null, Style::Plain, place);
        self.set_value(index, Value::Alias, target.index);
        Ok(())
    }

    fn start(
        &mut self,
        kind: Kind,
        style: StructureStyle,
        anchor: usize,
        written: std::ops::Range<usize>,
    ) -> Result<(), Failure> {
        self.deepen(1, written.start)?;
        let place = self.next_place(written.start);
        if place == Place::Key {
            return Err(self.failure(written.start, "a key must be text; quote one that starts with a bracket"));
        }
        let (style, written) = match style {
            StructureStyle::Flow => (Style::Flow, written),
            // A block collection gets its range from its children.
            _ => (Style::Block, self.position..self.position),
        };
        let index = self.push(range(written), kind, style, place);
        self.open.push(Open { index, anchor, children: 0, depth: 0, alias_bytes_before: self.alias_bytes });
        Ok(())
    }

    fn close(&mut self, written: Option<std::ops::Range<usize>>) {
        let Some(open) = self.open.pop() else { return };
        let node = self.tree.nodes[open.index].clone();
        if let Some(bracket) = written.filter(|written| self.text[written.clone()].starts_with([']', '}']))
            && self.text[node.range].starts_with(['[', '{'])
        {
            self.position = self.position.max(bracket.start + 1);
        }
        let start = match self.tree.nodes.get(open.index + 1) {
            Some(_) if node.style == Style::Block => self.tree.start(open.index + 1),
            Some(first) => node.range.start().min(first.range.start()),
            None => node.range.start(),
        };
        self.tree.nodes[open.index].range = TextRange::new(start, offset(self.position).max(start));
        self.set_value(open.index, Value::Collection, self.tree.nodes.len());
        if node.kind == Kind::Map {
            self.mark_replaced_keys(open.index);
        }
        self.remember(open.anchor, open.index, open.depth + 1, self.alias_bytes - open.alias_bytes_before);
        if let Some(parent) = self.open.last_mut() {
            parent.depth = parent.depth.max(open.depth + 1);
        }
    }

    fn mark_replaced_keys(&mut self, map: usize) {
        let keys: smallvec::SmallVec<[usize; 8]> = self.tree.children(map).step_by(2).collect();
        let name = |key: usize| self.tree.scalar(self.text, key);
        // Annotations hold thousands of two-key maps, which need no set.
        if keys.len() < 2 || keys.len() == 2 && name(keys[0]) != name(keys[1]) {
            return;
        }
        let mut later = FxHashSet::default();
        let replaced: Vec<_> =
            keys.into_iter().rev().filter(|&key| name(key) != MERGE_KEY && !later.insert(name(key))).collect();
        for key in replaced {
            self.tree.nodes[key].place = Place::ReplacedKey;
        }
    }

    fn remember(&mut self, anchor: usize, index: usize, depth: usize, alias_bytes: usize) {
        if anchor != 0 {
            let bytes = usize::from(self.tree.nodes[index].range.len()) + alias_bytes + 1;
            self.anchors.insert(anchor, Anchored { index, depth, bytes });
        }
    }

    /// Notes that `levels` more lie below the open collection.
    fn deepen(&mut self, levels: usize, at: usize) -> Result<(), Failure> {
        if self.open.len() + levels > MAX_DEPTH {
            return Err(self.too_deep(at));
        }
        if let Some(parent) = self.open.last_mut() {
            parent.depth = parent.depth.max(levels);
        }
        Ok(())
    }

    fn next_place(&mut self, start: usize) -> Place {
        let Some(open) = self.open.last() else { return Place::Root };
        let parent = &self.tree.nodes[open.index];
        match (parent.kind, parent.style) {
            (Kind::Map, _) if open.children.is_multiple_of(2) => Place::Key,
            (Kind::Map, _) => Place::Value,
            (_, Style::Flow) => self.item_at(start),
            _ => {
                let dash = self.skip_to(|rest| {
                    rest.starts_with('-') && !rest[1..].starts_with(|next: char| !next.is_whitespace())
                });
                self.position = (dash + 1).min(self.text.len());
                self.item_at(dash)
            }
        }
    }

    /// For the node that is pushed next.
    fn item_at(&mut self, start: usize) -> Place {
        self.tree.item_starts.push((self.tree.nodes.len() as u32, offset(start)));
        Place::Item
    }

    /// The events do not say where `-`, `:` and `|` stand. Only comments, anchors, tags and `---` can precede them.
    fn skip_to(&self, is_wanted: impl Fn(&str) -> bool) -> usize {
        let mut rest = &self.text[self.position..];
        while !rest.is_empty() && !is_wanted(rest) {
            rest = match rest.chars().next() {
                Some('#') => rest.trim_start_matches(|character| !matches!(character, '\r' | '\n')),
                Some(first) if first.is_whitespace() || first == BYTE_ORDER_MARK => &rest[first.len_utf8()..],
                _ => rest.trim_start_matches(|character: char| !character.is_whitespace()),
            };
        }
        self.text.len() - rest.len()
    }

    fn push(&mut self, range: TextRange, kind: Kind, style: Style, place: Place) -> usize {
        let index = self.tree.nodes.len();
        let parent = self.open.last_mut().map_or(0, |open| {
            open.children += 1;
            open.index as u32
        });
        self.tree.nodes.push(NodeData { range, value: Value::Source, number: 0, parent, kind, style, place });
        self.position = self.position.max(range.end().into());
        index
    }

    fn bytes_of(&self, span: Span) -> std::ops::Range<usize> {
        let bytes = span.byte_range().unwrap_or(self.position..self.position);
        let start = self.text.floor_char_boundary(bytes.start);
        start..self.text.floor_char_boundary(bytes.end).max(start)
    }

    fn parser_failure(&self, error: &ScanError) -> Failure {
        let at = self.text.floor_char_boundary(error.marker().byte_offset().unwrap_or(self.position));
        let message = match error.kind() {
            ErrorKind::RecursionLimitExceeded => return self.too_deep(at),
            ErrorKind::CommentNotSeparated if self.text[at..].starts_with('#') => {
                return Failure { cause: Cause::TightComment, ..self.failure(at, error.info()) };
            }
            ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement => {
                "a key cannot start here; check the indentation, or quote a value that holds `: `".to_owned()
            }
            ErrorKind::ExpectedBlockMappingKey | ErrorKind::ExpectedBlockSequenceEntry => {
                "this does not line up with the entries around it".to_owned()
            }
            _ => error.info(),
        };
        self.failure(at, message)
    }

    fn too_deep(&self, at: usize) -> Failure {
        Failure {
            cause: Cause::Limit,
            ..self.failure(at, format!("nested deeper than the limit of {MAX_DEPTH} levels"))
        }
    }

    fn failure(&self, at: usize, message: impl Into<String>) -> Failure {
        Failure { offset: offset(at), last_good: offset(self.position), message: message.into(), cause: Cause::Mistake }
    }
}
