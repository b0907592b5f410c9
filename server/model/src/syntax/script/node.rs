//! A tree-sitter node together with its text.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tree_sitter::Language;

use crate::text::{TextRange, range};

#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    raw: tree_sitter::Node<'a>,
    whole_text: &'a str,
    /// The length of the file. A repair may have added closing brackets after it, which no range shows.
    end: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(raw: tree_sitter::Node<'a>, whole_text: &'a str, end: usize) -> Self {
        Self { raw, whole_text, end }
    }

    fn wrap(self, raw: tree_sitter::Node<'a>) -> Self {
        Self { raw, ..self }
    }

    pub fn kind(self) -> &'a str {
        self.raw.kind()
    }

    pub fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    pub fn range(self) -> TextRange {
        self.within_file(self.raw.byte_range())
    }

    fn within_file(self, bytes: std::ops::Range<usize>) -> TextRange {
        range(bytes.start.min(self.end)..bytes.end.min(self.end))
    }

    pub fn text(self) -> &'a str {
        self.whole_text.get(self.raw.byte_range()).unwrap_or_default()
    }

    pub(super) fn whole_text(self) -> &'a str {
        self.whole_text
    }

    pub(super) fn has_error(self) -> bool {
        self.raw.has_error()
    }

    /// Whether it is typed out in full, and so can be rewritten.
    pub fn is_whole(self) -> bool {
        !self.has_error() && self.raw.end_byte() <= self.end
    }

    /// For JavaScript nodes only.
    pub fn field(self, name: &str) -> Option<Self> {
        // tree-sitter would compare the name with that of each field.
        static FIELDS: LazyLock<FxHashMap<String, u16>> = LazyLock::new(|| {
            let language = Language::from(tree_sitter_javascript::LANGUAGE);
            let ids = 1..=language.field_count() as u16;
            ids.filter_map(|id| Some((language.field_name_for_id(id)?.to_owned(), id))).collect()
        });
        self.raw.child_by_field_id(*FIELDS.get(name)?).map(|raw| self.wrap(raw))
    }

    /// The named children, without comments.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.all_children().filter(|child| child.raw.is_named() && !child.raw.is_extra())
    }

    /// Punctuation and comments too.
    pub fn all_children(self) -> impl Iterator<Item = Self> {
        let mut cursor = self.raw.walk();
        let mut is_first = true;
        std::iter::from_fn(move || {
            let moved =
                if std::mem::take(&mut is_first) { cursor.goto_first_child() } else { cursor.goto_next_sibling() };
            moved.then(|| self.wrap(cursor.node()))
        })
    }

    /// Searches from the root, so a walk should keep its own path instead.
    pub fn parent(self) -> Option<Self> {
        self.raw.parent().map(|raw| self.wrap(raw))
    }

    /// This node, then each one above it.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// The comment that ends just before this node.
    pub fn comment_before(self) -> Option<Self> {
        self.raw.prev_sibling().map(|raw| self.wrap(raw)).filter(|node| node.is("comment"))
    }

    /// This node and the named ones below it, in order, each with its depth.
    pub fn walk(self) -> impl Iterator<Item = (usize, Self)> {
        let mut cursor = self.raw.walk();
        let mut depth = Some(0);
        let all = std::iter::from_fn(move || {
            let current = (depth?, self.wrap(cursor.node()));
            if cursor.goto_first_child() {
                depth = Some(current.0 + 1);
            } else {
                while depth.is_some() && !cursor.goto_next_sibling() {
                    depth = depth.filter(|_| cursor.goto_parent()).map(|depth| depth - 1);
                }
            }
            Some(current)
        });
        all.filter(|(_, node)| node.raw.is_named())
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.walk().map(|(_, node)| node)
    }

    /// The smallest named node that holds `range`.
    pub fn covering(self, range: TextRange) -> Self {
        let found = self.raw.named_descendant_for_byte_range(range.start().into(), range.end().into());
        found.map_or(self, |raw| self.wrap(raw))
    }

    /// What stands between the quotes of a string, or of a template without interpolations.
    pub fn string_content(self) -> Option<&'a str> {
        let is_plain =
            self.is("string") || (self.is("template_string") && self.children().all(|it| it.is("string_fragment")));
        self.text().get(1..self.text().len().checked_sub(1)?).filter(|_| is_plain)
    }

    /// The range without the first and last character, such as quotes or brackets.
    pub fn inner_range(self) -> TextRange {
        let whole = self.raw.byte_range();
        if whole.len() < 2 { self.range() } else { self.within_file(whole.start + 1..whole.end - 1) }
    }

    /// The arguments of a call.
    pub fn arguments(self) -> impl Iterator<Item = Self> {
        self.field("arguments").filter(|list| list.is("arguments")).into_iter().flat_map(Self::children)
    }

    /// The last name of what a call calls: `ref` in both `ref(…)` and `ctx.ref(…)`.
    pub fn callee_name(self) -> Option<Self> {
        let callee = self.field("function")?;
        if callee.is("identifier") { Some(callee) } else { callee.field("property") }
    }

    /// Whether this is a call of a function or method with one of these names.
    pub fn calls(self, names: &[&str]) -> bool {
        self.is("call_expression") && self.callee_name().is_some_and(|name| names.contains(&name.text()))
    }

    pub fn is_function(self) -> bool {
        matches!(
            self.kind(),
            "arrow_function"
                | "function_expression"
                | "function_declaration"
                | "generator_function"
                | "generator_function_declaration"
                | "method_definition"
        )
    }
}
