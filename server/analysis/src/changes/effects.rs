//! What the readers of each changed table will see differently.

use cortex_model::conventions::{StoredTable, Summary};
use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::render::{ActionKind, Ref};
use cortex_model::text::{Name, TextRange};
use cortex_model::workspace::{Publication, QueryView, Resolution, TableView};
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
        self.on_named(&table.path, &table.name, version)
    }

    /// Whether a function that is called by this name in the SQL has changed.
    pub fn reach_call(&self, view: QueryView, name: TextRange) -> bool {
        let is_called = |found: &Ref| found.sql.is_some_and(|printed| printed.contains_range(name));
        let mut called = view.query.sql.refs.iter().filter(|found| is_called(found));
        called.any(|found| self.changed_routines(*view).any(|name| *name == found.arguments.name))
    }

    pub fn changed_routines<'a>(&self, caller: TableView<'a>) -> impl Iterator<Item = &'a Name> {
        self.on_routines_of(caller).map(|(routine, _)| &routine.target.name)
    }

    fn on_routines_of<'a>(&self, caller: TableView<'a>) -> impl Iterator<Item = (&'a Publication, &Effect)> {
        routines(caller).flat_map(move |routine| {
            self.on_named(&routine.path, &routine.target.name, caller.build.version).map(move |it| (routine, it))
        })
    }

    fn on_named(
        &self,
        path: &FilePath,
        name: &Name,
        version: Option<SapVersion>,
    ) -> impl Iterator<Item = &Effect> + use<'_> {
        let effects = self.0.get(&(path.clone(), name.clone())).into_iter().flatten();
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
        let on_routines = self.on_routines_of(reader).map(|(_, effect)| effect);
        products(reader).flat_map(move |product| self.on(product, reader.build.version)).chain(on_routines)
    }
}

pub(super) fn products<'a>(reader: TableView<'a>) -> impl Iterator<Item = &'a Summary> {
    reader.table.reads().filter_map(|(_, stored)| match stored? {
        StoredTable::Product(summary) => Some(&**summary),
        StoredTable::Sap(_) | StoredTable::Own(_) => None,
    })
}

/// The operations that a table refers to, any of which may make a function that it calls.
pub(super) fn routines<'a>(caller: TableView<'a>) -> impl Iterator<Item = &'a Publication> {
    let is_own = move |found: &Ref| {
        caller.action.queries.iter().flat_map(|sql| &sql.refs).any(|it| it.arguments == found.arguments)
    };
    caller.resolved_refs().filter_map(move |(found, resolution)| match resolution {
        Resolution::Published(it) if it.kind == ActionKind::Operations && is_own(found) => Some(it),
        _ => None,
    })
}
