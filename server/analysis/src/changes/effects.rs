//! What the readers of each changed table will see differently.

use cortex_model::conventions::{StoredTable, Summary};
use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::text::Name;
use cortex_model::workspace::TableView;
use rustc_hash::{FxHashMap, FxHashSet};

/// Names of columns are in lower case.
#[derive(Default)]
pub(super) struct Effect {
    /// Whether anything at all changes, so that the table has to be built again before its readers are.
    pub is_altered: bool,
    /// Whether its change is breaking, or that of a table behind it.
    pub is_breaking: bool,
    pub has_other_rows: bool,
    /// The columns whose values change, or that are gone.
    pub columns: FxHashSet<Name>,
    /// The old name of each column that has a new one.
    pub old_names: FxHashMap<Name, Name>,
    /// Whether a column comes, goes or moves, which matters to a reader of whole rows.
    pub has_other_shape: bool,
}

/// By definition and name, one for each SAP version.
#[derive(Default)]
pub(super) struct Effects(FxHashMap<(FilePath, Name), Vec<ForVersion>>);

type ForVersion = (Option<SapVersion>, Effect);

impl Effect {
    pub fn changes_values(&self) -> bool {
        self.has_other_rows || !self.columns.is_empty()
    }
}

impl Effects {
    pub fn insert(&mut self, table: TableView, effect: Effect) {
        if effect.is_altered || effect.changes_values() {
            let key = (table.path().clone(), table.action.target.name.clone());
            self.0.entry(key).or_default().push((table.build.version, effect));
        }
    }

    pub fn on(&self, table: &Summary, version: Option<SapVersion>) -> impl Iterator<Item = &Effect> + use<'_> {
        let effects = self.0.get(&(table.path.clone(), table.name.clone())).into_iter().flatten();
        effects.filter(move |(served, _)| SapVersion::overlap(*served, version)).map(|(_, effect)| effect)
    }

    /// Whether a table reads one that has changed.
    pub fn reach(&self, reader: TableView) -> bool {
        self.on_sources_of(reader).next().is_some()
    }

    pub fn break_a_source_of(&self, reader: TableView) -> bool {
        self.on_sources_of(reader).any(|effect| effect.is_breaking)
    }

    fn on_sources_of(&self, reader: TableView) -> impl Iterator<Item = &Effect> {
        products(reader).flat_map(move |product| self.on(product, reader.build.version))
    }
}

pub(super) fn products<'a>(reader: TableView<'a>) -> impl Iterator<Item = &'a Summary> {
    reader.table.reads().filter_map(|(_, stored)| match stored? {
        StoredTable::Product(summary) => Some(&**summary),
        StoredTable::Sap(_) | StoredTable::Own(_) => None,
    })
}
