//! A view of an annotation file: the description of a table and of each of its fields.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::files::{Content, File};
use crate::syntax::yaml::{Entry, Kind, Node};
use crate::text::{Name, fold_case};

/// What ends the description of a key column.
pub const KEY_MARK: &str = ", PK";

#[derive(Clone, Copy)]
pub struct Annotation<'a> {
    pub file: &'a File,
}

#[derive(Clone, Copy, Debug)]
pub struct AnnotatedField<'a> {
    /// The item of `fields`.
    pub node: Node<'a>,
    pub name_node: Node<'a>,
}

impl<'a> Annotation<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file }
    }

    pub fn description(self) -> Option<&'a str> {
        self.root().text_of("description")
    }

    /// The items that have a name, in order, repeated ones included.
    pub fn fields(self) -> impl Iterator<Item = AnnotatedField<'a>> {
        self.root().items_of("fields").filter_map(AnnotatedField::new)
    }

    /// By the field's name, if any field has one. Of a repeated field, the last counts.
    pub fn descriptions(self) -> Option<IndexMap<&'a str, &'a str, FxBuildHasher>> {
        let described = self.fields().filter_map(|field| Some((field.name(), field.description()?)));
        Some(described.collect::<IndexMap<_, _, _>>()).filter(|descriptions| !descriptions.is_empty())
    }

    /// The first field of this name, in any case.
    pub fn field(self, name: &str) -> Option<AnnotatedField<'a>> {
        let index = self.file.field_index.get_or_init(|| {
            let mut index = FxHashMap::default();
            for field in self.fields() {
                index.entry(field.key()).or_insert(field.node.id());
            }
            index
        });
        AnnotatedField::new(self.file.yaml().node(*index.get(&fold_case(&name.into()))?))
    }

    /// Whether every field could be read. If not, a name that is not among them may yet be in the file.
    pub fn is_complete(self) -> bool {
        // Where a dash is missing, one name replaces another.
        let has_one_name = |item: Node| {
            AnnotatedField::new(item).is_some()
                && !item.written_entries().any(|entry| entry.key.is_replaced() && entry.name() == "name")
        };
        let is_list_of_fields =
            |list: Node| matches!(list.kind(), Kind::List | Kind::Null) && list.items().all(has_one_name);
        let is_misspelt_list = |entry: Entry| entry.value.items().any(|item| AnnotatedField::new(item).is_some());
        matches!(self.file.content, Content::Text(_))
            && self.file.yaml().is_sound()
            && matches!(self.root().kind(), Kind::Map | Kind::Null)
            && self.root().get("fields").map_or_else(|| !self.root().entries().any(is_misspelt_list), is_list_of_fields)
    }

    pub fn root(self) -> Node<'a> {
        self.file.yaml().root()
    }
}

impl<'a> AnnotatedField<'a> {
    pub fn new(node: Node<'a>) -> Option<Self> {
        Some(Self { node, name_node: node.get("name").filter(|name| !name.scalar().is_empty())? })
    }

    pub fn name(self) -> &'a str {
        self.name_node.scalar()
    }

    /// The name as BigQuery compares it.
    pub fn key(self) -> Name {
        fold_case(&self.name().into())
    }

    pub fn description(self) -> Option<&'a str> {
        self.node.text_of("description")
    }

    /// The description without its key mark.
    pub fn label(self) -> Option<&'a str> {
        self.description().map(without_key_mark)
    }

    pub fn repeats_key_mark(self) -> bool {
        self.description().is_some_and(|it| it[without_key_mark(it).len()..].matches("PK").count() > 1)
    }

    pub fn is_marked_as_key(self) -> bool {
        self.description().is_some_and(|description| without_key_mark(description) != description.trim_end())
    }
}

/// Takes off `, PK`, also where it is repeated, lacks its space or is followed by a full stop.
pub fn without_key_mark(description: &str) -> &str {
    let shorter = |text: &&str| -> Option<usize> {
        Some(text.trim_end_matches('.').strip_suffix("PK")?.trim_end().strip_suffix(',')?.trim_end().len())
    };
    let stages = std::iter::successors(Some(description.trim_end()), |text| Some(&description[..shorter(text)?]));
    stages.last().unwrap_or(description)
}
