//! Which table of the old snapshot is which of the new.

use std::sync::Arc;

use cortex_model::conventions::StoredTable;
use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::render::{ActionKind, Target};
use cortex_model::text::TextSize;
use cortex_model::workspace::{Definition, Resolution, Snapshot, TableView, VariantView};
use indexmap::IndexMap;
use itertools::Itertools;
use pathfinding::prelude::strongly_connected_components;
use rustc_hash::FxHashSet;

use super::effects::routines;
use super::{ChangeKind, Difference, Impact, code, is_incremental};

#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub old: TableView<'a>,
    pub new: TableView<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Pairing<'a> {
    Kept(Pair<'a>),
    /// Or moved to another dataset.
    Renamed(Pair<'a>),
    Added(TableView<'a>),
    Removed(TableView<'a>),
    /// Its definition is still there, but does not get as far as publishing it.
    Lost {
        old: TableView<'a>,
        new: VariantView<'a>,
    },
    /// Its definition was there, but did not get as far as publishing it. An earlier one may have.
    Found {
        old: VariantView<'a>,
        new: TableView<'a>,
    },
}

/// The tables of one snapshot, for every SAP version.
pub(super) struct Tables<'a> {
    all: IndexMap<(&'a Target, Slot), TableView<'a>>,
    /// The builds that may publish more than is known.
    broken: Vec<VariantView<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Slot {
    /// By its position in the settings.
    environment: usize,
    version: Version,
}

/// What is deployed is compared with what was, even if the configured version has changed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Version {
    Configured,
    Other(Option<SapVersion>),
}

/// Each definition after those that it reads.
pub(super) fn in_run_order(snapshot: &Snapshot) -> Vec<Arc<Definition>> {
    let paths = snapshot.index().iter().map(|definition| definition.file.path.clone()).collect_vec();
    let read =
        |path: &FilePath| snapshot.definition(path).iter().flat_map(|it| products_read(snapshot, it)).collect_vec();
    let ordered = strongly_connected_components(&paths, read).into_iter().flatten();
    // The components come in no fixed order, so they are sorted by their distance from the sources.
    let mut depths = IndexMap::<FilePath, usize>::new();
    for path in ordered {
        let depth = read(&path).iter().filter_map(|source| depths.get(source)).max().map_or(0, |deepest| deepest + 1);
        depths.insert(path, depth);
    }
    depths.into_iter().map(|(path, depth)| (depth, path)).sorted().filter_map(|it| snapshot.definition(&it.1)).collect()
}

fn products_read(snapshot: &Snapshot, definition: &Definition) -> Vec<FilePath> {
    let paths = definition.tables().flat_map(|table| table.reads()).filter_map(|(_, stored)| match stored? {
        StoredTable::Product(summary) => Some(summary.path.clone()),
        StoredTable::Sap(_) | StoredTable::Own(_) => None,
    });
    let called = definition.views(snapshot).flat_map(VariantView::tables).flat_map(routines);
    paths.chain(called.map(|routine| routine.path.clone())).unique().collect()
}

pub(super) fn of<'a>(snapshot: &'a Snapshot, definitions: &'a [Arc<Definition>]) -> Tables<'a> {
    let builds = definitions.iter().flat_map(|definition| definition.views(snapshot)).filter(|it| it.build.is_enabled);
    let mut tables = Tables { all: IndexMap::new(), broken: Vec::new() };
    for view in builds {
        tables.broken.extend(failure(view).map(|_| view));
        let instance = &view.build.instance;
        let is_configured = instance.configured_version.is_some() && view.build.version == instance.configured_version;
        let version = if is_configured { Version::Configured } else { Version::Other(view.build.version) };
        let slot = Slot { environment: view.build.environment.position, version };
        for table in view.tables() {
            let action = table.action;
            if action.has_output
                && action.has_known_options
                && !action.is_disabled
                && action.kind != ActionKind::Assertion
            {
                tables.all.entry((&action.target, slot)).or_insert(table);
            }
        }
    }
    tables
}

/// Why a build did not run to its end.
pub(super) fn failure(view: VariantView) -> Option<(TextSize, String)> {
    let in_script = view.file.script().errors.first().map(|error| (error.range.start(), error.message.clone()));
    let in_run = || view.rendering.problems.first().map(|problem| (problem.range.start(), problem.message.clone()));
    let unreadable = || Some((TextSize::new(0), view.snapshot.files().unreadable_at(view.path())?.1.to_string()));
    let is_known = view.rendering.actions.iter().all(|action| action.has_known_options);
    let unknown = || (!is_known).then(|| (TextSize::new(0), "its name or its options are not known".to_owned()));
    in_script.or_else(in_run).or_else(unreadable).or_else(unknown)
}

/// The tables that are gone come first, and then the others in the order of a run.
pub(super) fn pair<'a>(old: &Tables<'a>, new: &Tables<'a>) -> Vec<Pairing<'a>> {
    let (mut gone, mut arrived) = (old.missing_from(new), new.missing_from(old));
    // A module that the config does not list is not deployed, so listing it adds its tables and moves none.
    let is_listed = |table: &TableView| !table.build.instance.target.is_made_up();
    let listed = gone.values().chain(arrived.values()).filter(|table| is_listed(table));
    let listed: FxHashSet<_> = listed.map(|table| (table.path(), table.name())).collect();
    for tables in [&mut gone, &mut arrived] {
        tables.retain(|_, table| is_listed(table) || !listed.contains(&(table.path(), table.name())));
    }

    let mut renames = IndexMap::new();
    let likenesses: [fn(TableView) -> String; 3] = [
        |table| table.name().to_owned(),
        |table| table.path().to_string(),
        |table| table.table.summary.columns().map(|column| &column.name).join(","),
    ];
    for likeness in likenesses {
        let alike = |tables: &IndexMap<(&'a Target, Slot), TableView<'a>>| {
            tables.iter().map(|(key, table)| ((likeness(*table), key.1), *key)).into_group_map()
        };
        let candidates = alike(&arrived);
        for (likeness, keys) in alike(&gone).into_iter().filter(|((likeness, _), _)| !likeness.is_empty()) {
            if let ([before], Some([after])) = (&keys[..], candidates.get(&likeness).map(Vec::as_slice)) {
                renames.extend(gone.shift_remove(before).map(|table| (*after, table)));
                arrived.shift_remove(after);
            }
        }
    }

    let removed = gone.into_values().map(|table| {
        new.broken_build_of(table).map_or(Pairing::Removed(table), |new| Pairing::Lost { old: table, new })
    });
    let present = new.all.iter().filter_map(|(key, &new)| match (old.all.get(key), renames.get(key)) {
        (Some(&old), _) => Some(Pairing::Kept(Pair { old, new })),
        (None, Some(&old)) => Some(Pairing::Renamed(Pair { old, new })),
        (None, None) => arrived
            .contains_key(key)
            .then(|| old.broken_build_of(new).map_or(Pairing::Added(new), |old| Pairing::Found { old, new })),
    });
    removed.chain(present).collect()
}

impl<'a> Tables<'a> {
    /// The builds that fail before they publish any table.
    pub fn without_tables(&self) -> impl Iterator<Item = VariantView<'a>> {
        self.broken.iter().copied().filter(|build| self.all.values().all(|table| table.path() != build.path()))
    }

    fn broken_build_of(&self, table: TableView) -> Option<VariantView<'a>> {
        self.broken.iter().copied().find(|it| it.path() == table.path() && it.build.version == table.build.version)
    }

    fn missing_from(&self, other: &Self) -> IndexMap<(&'a Target, Slot), TableView<'a>> {
        let has_become_configured = |target: &'a Target, slot: Slot| {
            let configured = other.all.get(&(target, Slot { version: Version::Configured, ..slot }));
            configured.is_some_and(|table| Version::Other(table.build.version) == slot.version)
        };
        let missing =
            self.all.iter().filter(|(key, _)| !other.all.contains_key(*key) && !has_become_configured(key.0, key.1));
        missing.map(|(key, table)| (*key, *table)).collect()
    }
}

impl Pair<'_> {
    /// Whether the next run adds to the rows that are stored, rather than replacing them.
    pub fn keeps_rows(self) -> bool {
        is_incremental(self.new) && self.old.is_stored()
    }

    /// That of a change in what is computed.
    pub fn impact_on_rows(self) -> Impact {
        if self.keeps_rows() { Impact::Refresh } else { Impact::Safe }
    }

    /// Whether a foundation no longer builds a table that it refers to.
    pub fn loses_raw_table(self) -> bool {
        let count =
            |table: TableView| table.resolved_refs().filter(|it| matches!(it.1, Resolution::Foundation(_))).count();
        count(self.new) < count(self.old)
    }

    /// Two holes look alike, whatever they stand for.
    pub fn has_same_sql(self) -> bool {
        let [old, new] = [self.old, self.new].map(|table| table.action.queries.iter().map(|sql| (sql.role, &sql.text)));
        let has_hole = || self.new.action.queries.iter().any(|sql| sql.text.contains(cortex_sql::syntax::HOLE_PREFIX));
        old.eq(new) && (self.old.file.hash() == self.new.file.hash() || !has_hole())
    }
}

impl<'a> Pairing<'a> {
    /// As it is now, or else as it was.
    pub fn table(&self) -> TableView<'a> {
        match *self {
            Self::Kept(pair) | Self::Renamed(pair) => pair.new,
            Self::Added(table)
            | Self::Removed(table)
            | Self::Lost { old: table, .. }
            | Self::Found { new: table, .. } => table,
        }
    }

    pub fn old(&self) -> Option<TableView<'a>> {
        match *self {
            Self::Kept(pair) | Self::Renamed(pair) => Some(pair.old),
            Self::Removed(table) | Self::Lost { old: table, .. } => Some(table),
            Self::Added(_) | Self::Found { .. } => None,
        }
    }

    pub fn place(&self, offset: Option<TextSize>) -> (Arc<File>, TextSize) {
        let definition = if let Self::Lost { new, .. } = self { new.definition } else { self.table().definition };
        (definition.file.clone(), offset.unwrap_or(self.table().action.range.start()))
    }

    /// What has become of the table as a whole.
    pub fn difference(&self) -> Difference {
        match *self {
            Self::Added(table) | Self::Kept(Pair { new: table, .. }) => Difference::new(
                ChangeKind::Added,
                Impact::Safe,
                format!("it is new, as {}", table.action.kind.description()),
            ),
            Self::Removed(_) => {
                let message = "it is no longer built; what is deployed stays in BigQuery, and goes stale";
                Difference::new(ChangeKind::Removed, Impact::Breaking, message)
            }
            Self::Renamed(Pair { old, new }) => {
                let Target { project, dataset, name } = &new.action.target;
                let same_home = (&old.action.target.project, &old.action.target.dataset) == (project, dataset);
                let home = [project, dataset].into_iter().flatten().filter(|_| !same_home);
                let name = code(&home.chain([name]).join("."));
                let message = format!("it becomes {name}; the old table stays in BigQuery, and goes stale");
                Difference::new(ChangeKind::Renamed, Impact::Breaking, message)
            }
            Self::Lost { new, .. } => unknown(failure(new).unwrap_or_default()),
            Self::Found { old, new } => {
                let impact = if is_incremental(new) { Impact::Refresh } else { Impact::Safe };
                formerly_unknown(&failure(old).unwrap_or_default().1, impact)
            }
        }
    }
}

pub(super) fn unknown((offset, cause): (TextSize, String)) -> Difference {
    let message = format!("it cannot be compared, as its definition has a fault: {cause}");
    Difference { offset: Some(offset), ..Difference::new(ChangeKind::Unknown, Impact::Breaking, message) }
}

pub(super) fn formerly_unknown(cause: &str, impact: Impact) -> Difference {
    let message = format!("it cannot be compared, as its definition had a fault: {cause}");
    Difference::new(ChangeKind::Unknown, impact, message)
}
