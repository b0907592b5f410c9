//! What the edits between two snapshots do to the tables: to their columns, their stored rows and their readers.

mod columns;
mod effects;
mod failures;
mod fingerprint;
mod options;
mod refresh;
mod tables;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use cortex_model::files::File;
use cortex_model::project::SapVersion;
use cortex_model::render::{ActionKind, OnSchemaChange};
use cortex_model::text::{Name, TextSize};
use cortex_model::workspace::{Snapshot, TableView, VariantView};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use self::effects::{Effect, Effects};
use self::failures::Failures;
pub use self::refresh::{Refresh, RefreshedTable};
use self::tables::{Pair, Pairing};
use crate::lineage::Readers;
use crate::mentions::Product;

#[derive(Default)]
pub struct Comparison {
    /// Those of a table follow those of the tables that it reads.
    pub changes: Vec<TableChange>,
    pub refresh: Refresh,
}

pub struct TableChange {
    pub table: Name,
    /// Of one that is renamed, the old name.
    pub column: Option<Name>,
    pub kind: ChangeKind,
    pub impact: Impact,
    /// What changed, and what follows from it.
    pub message: String,
    /// The tables and columns downstream that it reaches, as `table` and `table.column`.
    pub readers: Vec<String>,
    /// For a table that is gone, the file as it was.
    pub file: Arc<File>,
    pub offset: TextSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Renamed,
    Retyped,
    /// Of a column, its values. Of a table, which rows it has.
    Recomputed,
    Reordered,
    Key,
    Partition,
    Clustering,
    Materialization,
    /// An incremental table reads something that changed.
    Upstream,
    Description,
    Options,
    /// The definition does not run, or did not.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Impact {
    Safe,
    /// Stored rows stay wrong until a full refresh.
    Refresh,
    /// The next run fails, or a reader does.
    Breaking,
}

/// A change in one build of a table.
struct Difference {
    kind: ChangeKind,
    column: Option<Name>,
    impact: Impact,
    message: String,
    /// Without one, the place of the whole action.
    offset: Option<TextSize>,
}

pub fn compare(old: &Snapshot, new: &Snapshot) -> Comparison {
    // The old snapshot takes from the new one's caches whatever they share.
    let new_definitions = tables::in_run_order(new);
    let old_definitions = tables::in_run_order(old);
    let new_tables = tables::of(new, &new_definitions);
    let pairings = tables::pair(&tables::of(old, &old_definitions), &new_tables);

    let (mut effects, mut plan, mut found) = (Effects::default(), refresh::Plan::default(), Vec::new());
    let mut failures = Failures::default();
    for pairing in &pairings {
        let differences = match *pairing {
            Pairing::Kept(pair) => {
                let (differences, effect) = compare_table(pair, &effects, &mut failures);
                plan.add(pair, &differences, &effect);
                effects.insert(pair.new, effect);
                differences
            }
            Pairing::Added(table) => {
                plan.add_new(table);
                [pairing.difference()].into_iter().chain(failures.of_added(table)).collect()
            }
            Pairing::Renamed(pair) => {
                plan.add_new(pair.new);
                vec![pairing.difference()]
            }
            Pairing::Found { new: table, .. } => {
                plan.add_unknown(table);
                vec![pairing.difference()]
            }
            Pairing::Removed(_) | Pairing::Lost { .. } => vec![pairing.difference()],
        };
        found.extend(differences.into_iter().map(|difference| (pairing, difference)));
    }
    let mut changes = merged(found, &pairings, old, new);
    let added = new_tables.without_tables().filter(|build| old.definition(build.path()).is_none());
    changes.extend(added.unique_by(VariantView::path).filter_map(unusable_newcomer));
    Comparison { changes, refresh: plan.finish(new) }
}

/// A new definition that does not get as far as publishing anything goes by its file's name.
fn unusable_newcomer(build: VariantView) -> Option<TableChange> {
    let Difference { kind, column, impact, message, offset } = tables::unknown(tables::failure(build)?);
    let (table, file) = (build.path().stem().into(), build.definition.file.clone());
    Some(TableChange { table, column, kind, impact, message, readers: Vec::new(), file, offset: offset? })
}

fn compare_table(pair: Pair, upstream: &Effects, failures: &mut Failures) -> (Vec<Difference>, Effect) {
    let mut effect = Effect::default();
    let mut differences = options::compare(pair, &mut effect);
    if !pair.has_same_sql() || upstream.reach(pair.new) || pair.old.table.summary != pair.new.table.summary {
        differences.extend(columns::compare(pair, upstream, &mut effect));
    }
    // What is called breaking already needs no second entry for each error that follows from it.
    effect.is_breaking =
        differences.iter().any(|it| it.impact == Impact::Breaking) || upstream.break_a_source_of(pair.new);
    if !effect.is_breaking
        && (!differences.is_empty() || !pair.has_same_sql() || upstream.reach(pair.new) || pair.loses_raw_table())
        && let Some(failure) = failures.of(pair)
    {
        differences.push(failure);
        effect.is_breaking = true;
    }
    if differences.is_empty() && pair.old.action.options_text != pair.new.action.options_text {
        differences.push(Difference::new(ChangeKind::Options, Impact::Safe, "its options or descriptions change"));
    }
    effect.is_altered |= !differences.is_empty();
    (differences, effect)
}

/// A change that several builds of a table share is one, and names its SAP version if it does not hold in all.
fn merged(found: Vec<(&Pairing, Difference)>, all: &[Pairing], old: &Snapshot, new: &Snapshot) -> Vec<TableChange> {
    let served = all.iter().map(Pairing::table).into_group_map_by(|table| &table.action.target);
    let mut readers = FxHashMap::default();
    let mut changes: IndexMap<_, (TableChange, Vec<Option<SapVersion>>)> = IndexMap::new();
    for (pairing, Difference { kind, column, mut impact, message, offset }) in found {
        let table = pairing.table();
        let is_gone =
            matches!(kind, ChangeKind::Removed | ChangeKind::Renamed) || matches!(pairing, Pairing::Lost { .. });
        let (snapshot, read) = if is_gone { (old, pairing.old().unwrap_or(table)) } else { (new, table) };
        let reached = match kind {
            ChangeKind::Description | ChangeKind::Options | ChangeKind::Partition | ChangeKind::Clustering => {
                Vec::new()
            }
            _ => readers
                .entry((is_gone, read.build.version))
                .or_insert_with(|| Readers::new(snapshot, read.build.version))
                .of(&Product::of(read), column.as_ref()),
        };
        let is_left_out = table.action.on_schema_change == OnSchemaChange::Ignore && impact == Impact::Refresh;
        if kind == ChangeKind::Added && is_left_out && !reached.is_empty() {
            impact = Impact::Breaking;
        }
        let (file, offset) = pairing.place(offset);
        let key = (&table.action.target, column.clone(), kind, message.clone());
        let name = read.action.target.name.clone();
        let first = TableChange { table: name, column, kind, impact, message, readers: Vec::new(), file, offset };
        let (change, versions) = changes.entry(key).or_insert((first, Vec::new()));
        change.impact = change.impact.max(impact);
        change.readers.extend(reached);
        versions.push(table.build.version);
    }
    let finish = |((target, ..), (mut change, versions)): ((_, _, _, _), (TableChange, Vec<_>))| {
        if let Ok(&Some(only)) = versions.iter().all_equal_value()
            && served[target].iter().any(|table| table.build.version != Some(only))
        {
            change.message += &format!(" ({only} only)");
        }
        change.readers = change.readers.into_iter().unique().collect();
        change
    };
    changes.into_iter().map(finish).collect()
}

impl Difference {
    fn new(kind: ChangeKind, impact: Impact, message: impl Into<String>) -> Self {
        Self { kind, column: None, impact, message: message.into(), offset: None }
    }
}

impl Impact {
    pub fn name(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Refresh => "refresh",
            Self::Breaking => "breaking",
        }
    }
}

fn is_incremental(table: TableView) -> bool {
    table.action.kind == ActionKind::Incremental
}

/// A name for a message, which Markdown shows as it is.
fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'").replace(char::is_control, " "))
}
