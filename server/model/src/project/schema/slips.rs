//! Slips of layout: one line that is missing or wrongly indented, so that YAML reads another tree than was meant.
//!
//! All that the schema finds wrong around a slip is a consequence, and so is what other files then seem to lack.

use super::{Expected, Key, NameKind, Record, Requirement, Shape};
use crate::files::File;
use crate::project::YamlRole;
use crate::project::config::Config;
use crate::syntax::yaml::{Entry, Kind, Node};
use crate::text::TextRange;

#[derive(Clone, Debug)]
pub struct Slip {
    pub range: TextRange,
    /// The part of the file that it distorts.
    pub scope: TextRange,
    pub message: String,
    /// Whether the build refuses the file, rather than only losing a setting.
    pub is_fatal: bool,
}

/// The first slip in a file. Annotations are too flat to have any.
pub fn slip(role: YamlRole, file: &File) -> Option<Slip> {
    let mut search = Search { file, open: Vec::new() };
    match role {
        YamlRole::Annotation => None,
        YamlRole::Config => search.visit(Expected::root(role, file.yaml().root())).or_else(|| stray_product(file)),
        _ => search.visit(Expected::root(role, file.yaml().root())),
    }
}

/// Whether a file is read as it was meant, so that a name which is not found in it is truly absent.
pub fn is_intact(role: YamlRole, file: &File) -> bool {
    let document = file.yaml();
    let mut is_intact = document.is_sound() && !document.nodes().any(Node::is_replaced) && slip(role, file).is_none();
    Expected::root(role, document.root()).walk(&mut |expected| is_intact &= !hides_content(expected));
    is_intact
}

/// Whether a collection is of the wrong kind, or misspells a key that is required or that holds more.
fn hides_content(Expected { node, shape, .. }: Expected) -> bool {
    match (shape, node.kind()) {
        (Shape::Record(record), Kind::Map) => node.entries().any(|entry| {
            let meant = record.key(entry.name()).is_none().then(|| record.intended_key(node, entry.name())).flatten();
            let meant = meant.and_then(|name| record.key(name));
            meant.is_some_and(|key| key.presence == Requirement::Required || !entry.value.is_scalar())
        }),
        (_, Kind::Null) | (Shape::List(_), Kind::List) | (Shape::Map(..), Kind::Map) => false,
        _ => is_collection(shape),
    }
}

/// Without the line `products:`, the products continue the list of foundations.
fn stray_product(file: &File) -> Option<Slip> {
    let mut foundations = Config { file }.modules().filter(|entry| entry.is_foundation).map(|entry| entry.node);
    let product = foundations.find(|node| {
        node.get("dataSourceId").is_none() && node.text_of("modulePath").is_some_and(|path| path.contains(".products."))
    })?;
    let message = "this product is listed among the foundations; it belongs under `products`".to_owned();
    Some(Slip { range: product.short_range(), scope: product.parent()?.range(), message, is_fatal: true })
}

struct Search<'a> {
    file: &'a File,
    /// The nodes that the line above lies in, outermost first. By its indentation, a key could join any of them.
    open: Vec<Expected<'a>>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, expected: Expected<'a>) -> Option<Slip> {
        let (node, depth) = (expected.node, self.open.len());
        self.open.push(expected);
        if node.is_alias() {
            return None;
        }
        if matches!(expected.shape, Shape::Name(_) | Shape::OneOf(_)) && node.runs_over_lines() {
            let message = "the next line runs on into this value; it lacks a dash or a key, or is indented too far";
            return Some(Slip {
                range: node.range(),
                scope: node.parent()?.range(),
                message: message.into(),
                is_fatal: true,
            });
        }
        let items = node.items().map(|item| (None, expected.item(item)));
        let entries = node.entries().map(|entry| (Some(entry), expected.value(entry)));
        items.chain(entries).find_map(|(entry, inner)| {
            let slip = entry.and_then(|entry| self.misplaced(depth, entry));
            self.open.truncate(depth + 1);
            slip.or_else(|| self.visit(inner?))
        })
    }

    /// `entry` stands in the open node at `depth`.
    fn misplaced(&self, depth: usize, entry: Entry<'a>) -> Option<Slip> {
        let holder = self.open[depth];
        match holder.shape {
            Shape::Record(record) if record.key(entry.name()).is_none() => self
                .key_of_another_map(depth, entry)
                .or_else(|| self.key_without_its_parent(holder, *record, entry))
                .or_else(|| self.member_outside_its_map(depth, entry))
                .filter(|_| record.intended_key(holder.node, entry.name()).is_none()),
            Shape::Map(_, member) if !is_like(member, entry.value) => {
                self.key_of_another_map(depth, entry).or_else(|| key_without_its_name(holder, member, entry))
            }
            _ => None,
        }
    }

    /// `mandt` beside `moduleSettings`, or `dataTargetId` among the bindings.
    fn key_of_another_map(&self, depth: usize, entry: Entry) -> Option<Slip> {
        self.open.iter().enumerate().rev().find_map(|(level, home)| {
            let key = absent_keys(*home, |key| key.name == entry.name()).next()?;
            let is_required = key.presence == Requirement::Required;
            // Words such as `description` and `type` are often added where the schema has no place for them.
            let is_block = entry.value.is_null() || !entry.value.is_scalar();
            let is_telling = is_required || is_block && is_collection(key.shape);
            (level > depth || is_telling).then(|| wrongly_indented(entry, *home, is_required))
        })
    }

    /// `namespaces` where there is no `data`.
    fn key_without_its_parent(&self, holder: Expected, record: Record, entry: Entry) -> Option<Slip> {
        let is_all_foreign = || holder.node.entries().all(|other| record.key(other.name()).is_none());
        self.open.iter().rev().filter(|_| !record.is_open).find_map(|home| {
            let mut parents = absent_keys(*home, |parent| has_key(parent.shape, entry.name()));
            let parent = parents.find(|parent| parent.presence == Requirement::Required || is_all_foreign())?;
            let message = format!("`{}` belongs under `{}`, which is missing", entry.name(), parent.name);
            Some(slip_at(entry, home.node, message, true))
        })
    }

    /// A table beside its section, a dependency beside `dependencies`, or a binding beside `dependencyBindings`.
    fn member_outside_its_map(&self, depth: usize, entry: Entry) -> Option<Slip> {
        let is_module_id = |id| Config { file: self.file }.modules().any(|module| module.id() == Some(id));
        let takes_it = |home: &&Expected| match home.shape {
            Shape::Map(_, Shape::Name(NameKind::Provider)) => is_module_id(entry.value.scalar()),
            Shape::Map(_, member) => is_like(member, entry.value),
            _ => false,
        };
        let home = self.open[depth + 1..].iter().find(takes_it)?;
        // Such a key may be there only to hold an anchor.
        (!self.file.yaml().nodes().any(Node::is_alias)).then(|| wrongly_indented(entry, *home, false))
    }
}

/// `materializationType` where a table's name should stand.
fn key_without_its_name(holder: Expected, member: &Shape, entry: Entry) -> Option<Slip> {
    let message = format!("`{}` belongs under a name, which is missing from the line above", entry.name());
    has_key(member, entry.name()).then(|| slip_at(entry, holder.node, message, true))
}

fn wrongly_indented(entry: Entry, home: Expected, is_required: bool) -> Slip {
    let place = match (home.node.owning_entry(), home.node.parent().and_then(Node::owning_entry)) {
        (Some(owner), _) => format!("under `{}`", owner.name()),
        (None, Some(list)) => format!("to the item of `{}`", list.name()),
        (None, None) => "at the top level".to_owned(),
    };
    let message = format!("`{}` belongs {place}; check its indentation", entry.name());
    slip_at(entry, home.node, message, is_required || home.node.is_null())
}

fn slip_at(entry: Entry, home: Node, message: String, is_fatal: bool) -> Slip {
    let scope = entry.key.parent().unwrap_or(entry.key).range().cover(home.range());
    Slip { range: entry.key.range(), scope, message, is_fatal }
}

/// Those keys that a record may have and does not, and that `is_wanted` picks.
fn absent_keys(map: Expected, is_wanted: impl Fn(&Key) -> bool) -> impl Iterator<Item = &'static Key> {
    let record = if let Shape::Record(record) = map.shape { Some(*record) } else { None };
    let keys = record.into_iter().flat_map(|record| record.keys().map(move |key| (record, key)));
    keys.filter(move |(record, key)| is_wanted(key) && record.lacks(map.node, key)).map(|(_, key)| key)
}

/// Whether a record, or each record of a list, has a key of this name.
fn has_key(shape: &Shape, name: &str) -> bool {
    match shape {
        Shape::Record(record) => record.key(name).is_some(),
        Shape::List(item) => has_key(item, name),
        _ => false,
    }
}

/// Whatever depends on its surroundings is one kind of collection or another.
fn is_collection(shape: &Shape) -> bool {
    matches!(shape, Shape::List(_) | Shape::Map(..) | Shape::Record(_) | Shape::Depends(_))
}

fn is_like(shape: &Shape, value: Node) -> bool {
    value.entries().any(|entry| has_key(shape, entry.name()))
}
