//! The table settings of a product: which entry applies to a table, and what it says.

use std::borrow::Cow;

use heck::ToLowerCamelCase;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::SapVersion;
use crate::files::File;
use crate::path::FilePath;
use crate::syntax::yaml::{Entry, Kind, Node};
use crate::text::Location;

pub const SECTIONS: [&str; 3] = ["common", "ecc", "s4"];
const MULTI_WORD_KEYS: [&str; 5] =
    ["materializationType", "dataformTags", "bigQueryLabels", "clusterDetails", "partitionDetails"];

/// The value of `key`, which table settings may also spell in snake_case.
pub fn setting<'a>(map: Node<'a>, key: &str) -> Option<Node<'a>> {
    map.get(key).or_else(|| map.entries().find(|entry| camel_case(entry.name()) == key).map(|entry| entry.value))
}

/// Nearly every key is in camelCase already, and converting one is slow.
fn camel_case(key: &str) -> Cow<'_, str> {
    let is_word_start = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    let is_camel_case = key.starts_with(|first: char| first.is_ascii_lowercase())
        && key.as_bytes().windows(2).all(|pair| pair[1].is_ascii_lowercase() || is_word_start(pair));
    if is_camel_case { key.into() } else { key.to_lower_camel_case().into() }
}

/// Every table entry below `root`, with the one version that it is for, if any.
pub fn table_entries(root: Node<'_>) -> impl Iterator<Item = (Entry<'_>, Option<SapVersion>)> {
    let in_sections = SECTIONS
        .into_iter()
        .flat_map(move |section| root.entries_of(section).map(move |entry| (entry, SapVersion::parse(section))));
    root.entries().filter(|entry| is_table_at_root(*entry)).map(|entry| (entry, None)).chain(in_sections)
}

/// BDC products name their tables at the root, without a section.
pub fn is_table_at_root(entry: Entry) -> bool {
    let is_entry_key = |key: &str| key == "enabled" || MULTI_WORD_KEYS.contains(&&*camel_case(key));
    !SECTIONS.contains(&entry.name()) && entry.value.entries().any(|inner| is_entry_key(inner.name()))
}

/// Whether a file of settings says nothing at all, for which the build skips its module.
pub fn is_blank(file: &File) -> bool {
    let root = file.yaml().root();
    root.is_null() || root.kind() == Kind::Map && root.entries().next().is_none()
}

/// The nodes of an entry that name a partition or cluster column.
pub fn layout_columns(entry: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    partition_column(entry).into_iter().chain(cluster_columns(entry))
}

pub fn partition_column(entry: Node<'_>) -> Option<Node<'_>> {
    setting(entry, "partitionDetails")?.get("column").filter(|node| node.text().is_some())
}

pub fn cluster_columns(entry: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let columns = setting(entry, "clusterDetails").into_iter().flat_map(|details| details.items_of("columns"));
    columns.filter(|node| node.text().is_some())
}

/// The settings of one table in one build.
#[derive(Clone, Debug, Default)]
pub struct TableSettings {
    /// The table's key in the module's defaults, then in the instance's own settings, where it has them.
    pub locations: Vec<Location>,
    /// The entries that take effect, merged, with the known keys in camelCase.
    pub values: Map<String, Value>,
    pub(super) is_disabled: bool,
}

/// The entries of one file, or of one block in the config, by version and lower-case table name.
pub(super) struct Layer<'a> {
    path: &'a FilePath,
    entries: FxHashMap<(Option<SapVersion>, String), Entry<'a>>,
    /// Whether a later layer takes its place whole.
    pub(super) is_replaced: bool,
}

impl<'a> Layer<'a> {
    pub(super) fn new(file: &'a File, root: Node<'a>, reads_root: bool) -> Self {
        let mut entries = FxHashMap::default();
        for (entry, version) in table_entries(root).filter(|(entry, _)| reads_root || entry.key.parent() != Some(root))
        {
            entries.entry((version, entry.name().to_lowercase())).or_insert(entry);
        }
        Self { path: &file.path, entries, is_replaced: false }
    }
}

impl TableSettings {
    /// Within a layer, a version's entry replaces the common one whole. Later layers override field by field.
    pub(super) fn find(layers: &[Layer], table: &str, version: Option<SapVersion>) -> Option<Self> {
        let mut settings = Self::default();
        for layer in layers {
            let in_section = |section| layer.entries.get(&(section, table.to_lowercase()));
            let Some(entry) = in_section(version).or_else(|| in_section(None)) else { continue };
            settings.locations.push(Location::new(layer.path, entry.key.range()));
            if layer.is_replaced {
                continue;
            }
            settings.values.entry("materializationType").or_insert("incremental".into());
            settings.is_disabled =
                entry.value.get("enabled").and_then(Node::boolean).map_or(settings.is_disabled, |on| !on);
            for field in entry.value.entries() {
                settings.set(field);
            }
        }
        (!settings.locations.is_empty()).then_some(settings)
    }

    fn set(&mut self, field: Entry) {
        let key = camel_case(field.name());
        let is_known = MULTI_WORD_KEYS.contains(&&*key);
        let value = match field.value.kind() {
            Kind::Map if is_known => {
                field.value.entries().map(|inner| (camel_case(inner.name()), inner.value.to_json())).collect()
            }
            _ => field.value.to_json(),
        };
        merge(self.values.entry(if is_known { &key } else { field.name() }).or_insert(Value::Null), value);
    }
}

fn merge(earlier: &mut Value, later: Value) {
    match (earlier, later) {
        (Value::Object(earlier), Value::Object(later)) => {
            later.into_iter().for_each(|(key, value)| merge(earlier.entry(key).or_insert(Value::Null), value));
        }
        (earlier, later) => *earlier = later,
    }
}
