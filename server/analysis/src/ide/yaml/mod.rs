//! Completion, hover, navigation and symbols in the config, manifests, table settings and annotations.

mod completion;
mod cursor;
mod hover;
mod names;
pub(super) mod settings;
mod symbols;
pub(super) mod test_files;
#[cfg(test)]
mod tests;

pub(super) use completion::completions;
use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::project::YamlRole;
use cortex_model::project::schema::{Expected, NameKind, Shape};
use cortex_model::syntax::yaml::Node;
use cortex_model::text::TextSize;
use cortex_model::workspace::Snapshot;
pub(super) use hover::hover;
use itertools::Itertools;
pub use symbols::document_symbols;

use super::Navigation;

/// A node in one of Cortex's files. For completion it is in a copy whose half-typed line has been finished.
#[derive(Clone, Copy)]
struct Place<'a> {
    snapshot: &'a Snapshot,
    file: &'a File,
    role: YamlRole,
    node: Node<'a>,
}

/// Where the name under the cursor is defined. Columns are found through their mentions, as in SQL.
pub(super) fn definition(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Navigation> {
    let place = Place::at(snapshot, path, offset)?;
    let targets = place.meanings().into_iter().flat_map(|meaning| meaning.targets).unique().collect_vec();
    (!targets.is_empty()).then(|| Navigation { origin: place.node.content_range(), targets })
}

impl<'a> Place<'a> {
    fn at(snapshot: &'a Snapshot, path: &FilePath, offset: TextSize) -> Option<Self> {
        let (role, file) = snapshot.project().yaml_role(path).zip(snapshot.files().get(path))?;
        Some(Self { snapshot, file, role, node: file.yaml().scalar_at(offset)? })
    }

    /// What the schema expects of the value, or of the map that the key is in.
    fn expected(self) -> Option<Expected<'a>> {
        Expected::of(self.role, if self.node.is_key() { self.node.parent()? } else { self.node })
    }

    /// What kind of thing the key or value names.
    fn named(self) -> Option<NameKind> {
        match (self.expected()?.shape, self.node.is_key()) {
            (Shape::Map(named, _), true) | (Shape::Name(named), false) => Some(*named),
            _ => None,
        }
    }

    /// What the text of the node stands for, once for each variant.
    fn meanings(self) -> Vec<names::Meaning> {
        let is_written = |name: &str| name.eq_ignore_ascii_case(self.node.scalar());
        self.named().map(|named| self.candidates(named, &is_written)).unwrap_or_default()
    }
}
