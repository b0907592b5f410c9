//! The incremental tables that need a full refresh, and the run that gives them one.

use cortex_model::path::FilePath;
use cortex_model::render::{OnSchemaChange, Target};
use cortex_model::text::Name;
use cortex_model::workspace::{Resolution, Snapshot, TableView};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::effects::{Effect, products, routines};
use super::tables::Pair;
use super::{ChangeKind, Difference, Impact, is_incremental};

#[derive(Debug, Default)]
pub struct Refresh {
    /// Each after those that it reads.
    pub tables: Vec<RefreshedTable>,
    /// What to give Dataform's `--actions`: those tables, and the changed ones that they read.
    pub actions: Vec<String>,
}

#[derive(Debug)]
pub struct RefreshedTable {
    pub name: Name,
    /// Dataform does not refresh such a table.
    pub is_protected: bool,
    /// BigQuery does not replace a table with one that is partitioned or clustered differently.
    pub needs_drop: bool,
}

/// The changed tables in the order of a run, each with its refresh if it needs one.
#[derive(Default)]
pub(super) struct Plan<'a>(Vec<(TableView<'a>, Option<RefreshedTable>)>);

impl<'a> Plan<'a> {
    pub(super) fn add(&mut self, pair: Pair<'a>, differences: &[Difference], effect: &Effect) {
        let action = pair.new.action;
        let needs_refresh = |difference: &Difference| match difference.kind {
            ChangeKind::Removed => action.on_schema_change != OnSchemaChange::Synchronize,
            ChangeKind::Unknown => difference.impact == Impact::Refresh,
            _ => difference.impact != Impact::Safe,
        };
        let refresh = (pair.keeps_rows() && differences.iter().any(needs_refresh)).then(|| RefreshedTable {
            name: action.target.name.clone(),
            is_protected: action.is_protected,
            needs_drop: differences.iter().any(|it| matches!(it.kind, ChangeKind::Partition | ChangeKind::Clustering)),
        });
        if refresh.is_some() || !pair.keeps_rows() && (effect.changes_values() || effect.has_other_shape) {
            self.0.push((pair.new, refresh));
        }
    }

    pub(super) fn add_new(&mut self, table: TableView<'a>) {
        self.0.push((table, None));
    }

    /// For a table of which it is not known what has been stored.
    pub(super) fn add_unknown(&mut self, table: TableView<'a>) {
        let (name, is_protected) = (table.action.target.name.clone(), table.action.is_protected);
        self.0.push((table, is_incremental(table).then_some(RefreshedTable { name, is_protected, needs_drop: false })));
    }

    pub(super) fn finish(self, snapshot: &Snapshot) -> Refresh {
        let mut read = FxHashSet::<(&FilePath, &str)>::default();
        let mut needed = Vec::new();
        for (table, refresh) in self.0.into_iter().rev() {
            if refresh.is_some() || read.contains(&(table.path(), table.name())) {
                read.extend(products(table).map(|product| (&product.path, product.name.as_str())));
                read.extend(routines(table).map(|routine| (&routine.path, routine.target.name.as_str())));
                needed.push((table, refresh));
            }
        }
        needed.reverse();
        let actions = needed.iter().map(|(table, _)| action_name(snapshot, *table)).unique().collect();
        let tables = needed.into_iter().filter_map(|(table, refresh)| Some((&table.action.target, refresh?)));
        Refresh { tables: tables.unique_by(|(target, _)| *target).map(|(_, table)| table).collect(), actions }
    }
}

/// Dataform takes a bare name, unless two actions have it.
fn action_name(snapshot: &Snapshot, table: TableView) -> String {
    let Target { project, dataset, name } = &table.action.target;
    let bare = Target { project: None, dataset: None, name: name.clone() };
    match snapshot.resolve_for(&bare, table.build) {
        Resolution::Ambiguous(_) => [project, dataset].into_iter().flatten().chain([name]).join("."),
        _ => name.to_string(),
    }
}
