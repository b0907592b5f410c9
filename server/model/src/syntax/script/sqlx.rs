//! The blocks and statements of a SQLX file.

use super::literal::first_invalid_escape;
use super::repair::{Repair, escape_error};
use super::{Literal, LiteralPart, Node, PartKind, Quoting, SyntaxError};
use crate::text::{TextRange, TextSize, offset};

#[derive(Debug, Default)]
pub struct Sqlx {
    pub blocks: Vec<Block>,
    /// The SQL outside the blocks, split at each `---`.
    pub statements: Vec<Literal>,
}

#[derive(Debug)]
pub struct Block {
    pub kind: BlockKind,
    pub range: TextRange,
    /// The word that opens it.
    pub keyword: TextRange,
    /// What stands between its braces.
    pub body: TextRange,
    /// Its SQL; none in `config` and `js`.
    pub statements: Vec<Literal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Config,
    Js,
    PreOperations,
    PostOperations,
    IncrementalWhere,
    Input,
}

impl Sqlx {
    /// Also gives the file's JavaScript, in place: `js` blocks as statements, and `config` and each `${…}` as expressions.
    pub(super) fn read(root: Node) -> (Self, Repair) {
        let source = root.whole_text();
        let mut reader = Reader { source, repair: Repair::of(&" ".repeat(source.len())), blocks: Vec::new() };
        // The tree skips a byte order mark, which Dataform keeps.
        let statements = reader.statements(root, TextSize::new(0));
        (Self { blocks: reader.blocks, statements }, reader.repair)
    }

    pub fn blocks(&self, kind: BlockKind) -> impl DoubleEndedIterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    /// Of several blocks of one kind, Dataform reads the last.
    pub fn block(&self, kind: BlockKind) -> Option<&Block> {
        self.blocks(kind).next_back()
    }

    pub fn all_statements(&self) -> impl Iterator<Item = &Literal> {
        self.statements.iter().chain(self.blocks.iter().flat_map(|block| &block.statements))
    }

    pub(super) fn interpolations(&self) -> impl Iterator<Item = TextRange> {
        self.all_statements().flat_map(Literal::interpolations).map(|part| part.range)
    }

    pub(super) fn forget_expressions_in(&mut self, gaps: &[TextRange]) {
        let statements =
            self.statements.iter_mut().chain(self.blocks.iter_mut().flat_map(|block| &mut block.statements));
        for part in statements.flat_map(|statement| &mut statement.parts) {
            if let PartKind::Interpolation { is_broken } = &mut part.kind {
                *is_broken = gaps.binary_search_by_key(&part.range.start(), |gap| gap.start()).is_ok();
            }
        }
    }
}

struct Reader<'a> {
    source: &'a str,
    repair: Repair,
    blocks: Vec<Block>,
}

impl Reader<'_> {
    fn statements(&mut self, parent: Node, start: TextSize) -> Vec<Literal> {
        let starting_at = |start| Literal { range: TextRange::empty(start), quoting: Quoting::Raw, parts: Vec::new() };
        let mut statements = Vec::new();
        let mut current = starting_at(start);
        current.push_text(self.source, TextRange::new(start, parent.range().start().max(start)), false);
        for child in parent.children() {
            match child.kind() {
                "statement_separator" => {
                    statements.push(std::mem::replace(&mut current, starting_at(child.range().end())))
                }
                "sql_string" => child.all_children().for_each(|piece| self.piece(piece, &mut current)),
                "sql_text" | "sql_comment" | "interpolation" => self.piece(child, &mut current),
                _ => self.block(child),
            }
        }
        statements.push(current);
        for statement in statements.iter_mut().filter(|statement| !statement.parts.is_empty()) {
            statement.range = statement.content_range();
        }
        statements
    }

    fn piece(&mut self, node: Node, statement: &mut Literal) {
        match node.kind() {
            "interpolation" => {
                self.javascript(node, ";(", ")");
                statement
                    .parts
                    .push(LiteralPart { range: node.range(), kind: PartKind::Interpolation { is_broken: false } });
            }
            // Dataform does not protect the backslashes in comments from JavaScript.
            "sql_comment" => {
                let escape = first_invalid_escape(node.text()).map(|escape| escape + node.range().start());
                self.repair.errors.extend(escape.map(|escape| escape_error(self.source, escape)));
                statement.push_text(self.source, node.range(), true);
            }
            _ => statement.push_text(self.source, node.range(), false),
        }
    }

    fn block(&mut self, node: Node) {
        let kind = match node.kind() {
            "config_block" => BlockKind::Config,
            "js_block" => BlockKind::Js,
            "pre_operations_block" => BlockKind::PreOperations,
            "post_operations_block" => BlockKind::PostOperations,
            "incremental_where_block" => BlockKind::IncrementalWhere,
            "input_block" => BlockKind::Input,
            _ => return,
        };
        let token = |kind: &str| node.all_children().find(|child| child.is(kind)).map(Node::range);
        let start = token("{").map_or(node.range().start(), TextRange::end);
        let body = TextRange::new(start, token("}").map_or(node.range().end(), TextRange::start));
        let mut statements = Vec::new();
        match kind {
            BlockKind::Config => self.javascript(node, ";0,    {", "}"),
            BlockKind::Js => self.javascript(node, ";   ", ";"),
            _ => {
                self.check_closed(node);
                statements = self.statements(node, start);
            }
        }
        let keyword = node.all_children().next().unwrap_or(node).range();
        self.blocks.push(Block { kind, range: node.range(), keyword, body, statements });
    }

    /// Copies the JavaScript of a block or interpolation, between delimiters as long as its own.
    fn javascript(&mut self, node: Node, opening: &str, closing: &str) {
        if !self.check_closed(node) {
            return self.repair.gaps.push(node.range());
        }
        let code = node.children().next().map_or("", Node::text);
        if opening.len() + code.len() + closing.len() == node.text().len() {
            self.repair
                .text
                .replace_range(std::ops::Range::<usize>::from(node.range()), &[opening, code, closing].concat());
        }
    }

    fn check_closed(&mut self, node: Node) -> bool {
        let is_closed = !node.children().any(|child| child.is("unclosed"));
        if !is_closed {
            let opening = node.text().split_inclusive('{').next().unwrap_or_default();
            let range = TextRange::at(node.range().start(), offset(opening.len()));
            self.repair.errors.push(SyntaxError { range, message: format!("`{opening}` has no closing `}}`") });
        }
        is_closed
    }
}
