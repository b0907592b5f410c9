//! What the names in a script stand for.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Node, Script, starting_in};
use crate::text::{Name, TextRange, TextSize};

#[derive(Debug, Default)]
pub(super) struct Names {
    declarations: FxHashMap<Name, SmallVec<[Declaration; 1]>>,
    /// Each identifier that is read or assigned, in order.
    uses: Vec<TextRange>,
}

#[derive(Debug)]
pub struct Declaration {
    pub name: Name,
    pub range: TextRange,
    pub scope: TextRange,
    /// The initial value, or all of a function. For a destructured name, what it is taken from.
    pub value: Option<TextRange>,
    /// The property that a destructured name reads.
    pub member: Option<Name>,
    pub is_function: bool,
}

/// A call of `require` with a plain string.
#[derive(Debug)]
pub struct Require {
    pub path: Name,
    /// The inside of the string.
    pub path_range: TextRange,
    pub range: TextRange,
    /// The top-level statement that holds it.
    pub statement: TextRange,
}

/// An include, or something that it exports, as an expression names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// As `require` takes it. An undeclared name counts as the include that Dataform would expose under it.
    pub path: Name,
    pub member: Option<Name>,
}

impl Names {
    /// `path` leads from the root to the node's parent.
    pub fn visit(&mut self, node: Node, path: &[Node]) {
        match node.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => match declaration(node, path) {
                Some(declaration) => self.declarations.entry(declaration.name.clone()).or_default().push(declaration),
                None => self.uses.push(node.range()),
            },
            "shorthand_property_identifier" => self.uses.push(node.range()),
            _ => {}
        }
    }
}

fn declaration(name: Node, path: &[Node]) -> Option<Declaration> {
    let mut member = name.is("shorthand_property_identifier_pattern").then(|| name.text().into());
    let mut child = name;
    for (depth, &parent) in path.iter().enumerate().rev() {
        let is = |field: &str| parent.field(field) == Some(child);
        let enclosing = || path[..depth].iter().rev().copied();
        let block = || {
            enclosing().find(|it| matches!(it.kind(), "statement_block" | "program" | "for_statement" | "switch_body"))
        };
        let function = || enclosing().find(|it| it.is_function() || it.is("program"));
        let (scope, value) = match parent.kind() {
            "pair_pattern" if is("value") => {
                member = parent.field("key").map(|key| key.text().into());
                child = parent;
                continue;
            }
            "assignment_pattern" | "object_assignment_pattern" if !is("left") => return None,
            "object_pattern"
            | "array_pattern"
            | "rest_pattern"
            | "assignment_pattern"
            | "object_assignment_pattern" => {
                child = parent;
                continue;
            }
            "variable_declarator" if is("name") => {
                let is_hoisted = enclosing().next()?.is("variable_declaration");
                (if is_hoisted { function()? } else { block()? }, parent.field("value"))
            }
            "function_declaration" | "generator_function_declaration" | "class_declaration" if is("name") => {
                (function()?, Some(parent))
            }
            "formal_parameters" => (enclosing().next()?, None),
            "arrow_function" | "catch_clause" if is("parameter") => (parent, None),
            "function_expression" if is("name") => (parent, None),
            "for_in_statement" if is("left") => (parent, parent.field("right")),
            _ => return None,
        };
        return Some(Declaration {
            name: name.text().into(),
            range: name.range(),
            scope: scope.range(),
            value: value.map(Node::range),
            member,
            is_function: value.is_some_and(Node::is_function),
        });
    }
    None
}

impl Require {
    pub(super) fn read(call: Node, path: &[Node]) -> Option<Self> {
        let argument = required_path(call)?;
        let statement = path.get(1)?.range();
        Some(Self {
            path: argument.string_content()?.into(),
            path_range: argument.inner_range(),
            range: call.range(),
            statement,
        })
    }
}

fn required_path(call: Node<'_>) -> Option<Node<'_>> {
    call.field("function").filter(|callee| callee.text() == "require").and_then(|_| call.arguments().next())
}

impl Script {
    /// In no particular order.
    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.names.declarations.values().flatten()
    }

    pub fn top_level_declarations(&self) -> impl Iterator<Item = &Declaration> {
        let whole = self.root().map(Node::range);
        self.declarations().filter(move |declaration| Some(declaration.scope) == whole)
    }

    /// The top-level names that take their value straight from a require.
    pub fn declared_by(&self, require: &Require) -> impl Iterator<Item = &Declaration> {
        let call = require.range;
        self.top_level_declarations().filter(move |declaration| declaration.value == Some(call))
    }

    /// Whether an earlier declaration has the same name and scope.
    pub fn is_redeclaration(&self, declaration: &Declaration) -> bool {
        let first = self.resolve(&declaration.name, declaration.range.start());
        first.is_some_and(|first| first.scope == declaration.scope && first.range != declaration.range)
    }

    /// The declaration that `name` means at `offset`.
    pub fn resolve(&self, name: &str, offset: TextSize) -> Option<&Declaration> {
        let visible = self.names.declarations.get(name)?.iter().filter(|it| it.scope.contains_inclusive(offset));
        visible.min_by_key(|declaration| declaration.scope.len())
    }

    /// The identifiers within `range` that are read or assigned, with their names.
    pub fn uses_in(&self, range: TextRange) -> impl Iterator<Item = (&str, TextRange)> {
        starting_in(&self.names.uses, range, |it| it.start()).iter().map(|range| (&self.javascript()[*range], *range))
    }

    pub fn uses_of<'a>(&'a self, declaration: &'a Declaration) -> impl Iterator<Item = TextRange> {
        let means_it = |(name, range): &(&str, TextRange)| {
            declaration.name == *name
                && self.resolve(name, range.start()).is_some_and(|it| it.range == declaration.range)
        };
        self.uses_in(declaration.scope).filter(means_it).map(|(_, range)| range)
    }

    /// The uses of a name that the file does not declare.
    pub fn global_uses<'a>(&'a self, global: &'a str) -> impl Iterator<Item = TextRange> {
        let uses = self.uses_in(TextRange::up_to(TextSize::of(self.javascript())));
        uses.filter(move |(name, range)| *name == global && self.resolve(name, range.start()).is_none())
            .map(|(_, range)| range)
    }

    /// The expression that a constant stands for, or any other expression itself.
    pub fn value_of<'a>(&'a self, expression: Node<'a>) -> Node<'a> {
        let step = |node: &Node<'a>| {
            let is_name = matches!(node.kind(), "identifier" | "shorthand_property_identifier");
            let declaration = is_name.then(|| self.resolve(node.text(), node.range().start()))??;
            self.covering(declaration.value.filter(|_| declaration.member.is_none())?)
        };
        // Constants may name each other in a circle.
        std::iter::successors(Some(expression), step).take(16).last().unwrap_or(expression)
    }

    pub fn import_of(&self, expression: Node) -> Option<Import> {
        let mut member = None;
        let mut node = expression;
        for _ in 0..16 {
            let (next, property) = match node.kind() {
                "call_expression" => {
                    return Some(Import { path: required_path(node)?.string_content()?.into(), member });
                }
                "member_expression" => (node.field("object")?, Some(node.field("property")?.text().into())),
                "identifier" | "shorthand_property_identifier_pattern" => {
                    match self.resolve(node.text(), node.range().start()) {
                        Some(declaration) => (self.covering(declaration.value?)?, declaration.member.clone()),
                        None => return Some(Import { path: format!("includes/{}.js", node.text()).into(), member }),
                    }
                }
                _ => return None,
            };
            if property.is_some() && member.is_some() {
                return None;
            }
            (node, member) = (next, member.or(property));
        }
        None
    }
}
