//! Runs a scenario, and says what is wrong with the table afterwards.

use std::sync::Arc;

use cortex_model::text::{Location, Name, counted};
use cortex_model::value::Value;
use cortex_model::workspace::Snapshot;
use cortex_sql::syntax::ExprId;
use itertools::Itertools;

use super::clock;
use super::scenario::{Scenario, SecondRun};
use crate::difference::Difference;
use crate::engine::Engine;
use crate::fault::{Fault, FaultKind};
use crate::grid;
use crate::plan::{Check, Plan};
use crate::relation::{RowSet, pick};
use crate::run::{Warehouse, null_rows, positions, repeated_rows};
use crate::sample::{SampleRow, source_rows};

/// A table of rows that differ shows no more columns than this beside the key.
const MOST_SHOWN_COLUMNS: usize = 4;

pub struct Judge<'a> {
    pub engine: &'a mut Engine,
    pub snapshot: &'a Snapshot,
    pub plan: &'a Plan,
    /// The output columns that may differ between two loads of the same rows.
    pub unsteady: &'a [Name],
    pub locates_errors: bool,
}

impl Judge<'_> {
    pub fn run(&mut self, scenario: &Scenario) -> Result<(), Fault> {
        let stored = self.first_run(&scenario.first)?;
        // On an empty table, a second run may fail for another reason.
        scenario
            .second
            .iter()
            .filter(|_| !stored.rows.is_empty())
            .try_for_each(|second| self.second_run(&scenario.first, second, &stored))
    }

    pub fn first_run(&mut self, rows: &[SampleRow]) -> Result<Arc<RowSet>, Fault> {
        let rows = source_rows(self.plan, rows);
        let warehouse = Warehouse::new(self.engine, self.plan, &rows, Scenario::first_time(), self.locates_errors);
        let warehouse = warehouse.map_err(blame_upstream)?;
        let table = warehouse.run(self.engine, &self.plan.table, None)?;
        self.check_keys(&warehouse, &table).map(|()| table)
    }

    pub fn second_run(&mut self, first: &[SampleRow], second: &SecondRun, stored: &Arc<RowSet>) -> Result<(), Fault> {
        let warehouse =
            Warehouse::new(self.engine, self.plan, &second.rows(self.plan, first), second.time(), self.locates_errors);
        let warehouse = warehouse.map_err(blame_upstream)?;
        let merged = warehouse.run(self.engine, &self.plan.table, Some(stored))?;
        self.check_keys(&warehouse, &merged)?;
        if !clock::is_comparable(self.plan, self.unsteady) {
            return Ok(());
        }
        let fresh = warehouse.run(self.engine, &self.plan.table, None)?;
        let names = fresh.columns.iter().map(|column| &column.name).filter(|name| !self.is_unsteady(name));
        let names = names.filter(|name| merged.position(name).is_some()).cloned().collect_vec();
        let [merged, fresh] =
            [merged, fresh].map(|table| table.project(&names.iter().filter_map(|it| table.position(it)).collect_vec()));
        let expected = fresh.rows.iter().map(|row| row.iter().cloned().map(Some).collect()).collect_vec();
        let difference = Difference::between(&expected, &merged).filter(|_| !names.is_empty());
        let Some(difference) = difference else { return Ok(()) };
        let fault = self.describe(&difference, &merged);
        let stranding = difference.missing.is_empty().then(|| self.locate_condition(first, second)).flatten();
        Err(Fault { location: stranding.unwrap_or(fault.location), ..fault })
    }

    pub fn is_unsteady(&self, column: &str) -> bool {
        self.unsteady.iter().any(|name| name.eq_ignore_ascii_case(column))
    }

    /// A row condition says what the company's data should be, which made-up rows cannot know.
    fn check_keys(&mut self, warehouse: &Warehouse, table: &Arc<RowSet>) -> Result<(), Fault> {
        let program = &self.plan.table;
        let key = positions(table, &program.unique_key, &program.key_location)?;
        let (nulls, repeats) = (null_rows(table, &key), repeated_rows(table, &key));
        if let Some(column) = nulls.rows.first().and_then(|row| key.iter().find(|at| row[**at].is_null())) {
            let name = &table.columns[*column].name;
            let message =
                format!("the key column `{name}` is NULL, which no MERGE matches, so each reload adds the row again");
            return Err(Fault::new(FaultKind::NullKey, &self.locate(name), message)
                .with_details(grid::excerpt_of(&nulls.project(&key), "")));
        }
        if !key.is_empty() && !repeats.rows.is_empty() {
            let message = "rows share their unique key, so the next MERGE of them fails";
            let details = grid::excerpt_of(&repeats.project(&self.telling_columns(table, &repeats.rows)), "");
            return Err(Fault::new(FaultKind::RepeatedKey, &program.key_location, message).with_details(details));
        }
        let mut assertions =
            self.plan.assertions.iter().filter(|assertion| !matches!(assertion.check, Check::NoRows(_)));
        assertions.try_for_each(|assertion| warehouse.assert(self.engine, assertion, &program.key, table))
    }

    fn describe(&self, difference: &Difference, table: &RowSet) -> Fault {
        let missing = difference.missing.iter().map(|cells| cells.iter().flatten().cloned().collect_vec());
        let rows = missing.chain(difference.surplus.iter().cloned()).collect_vec();
        let columns = self.telling_columns(table, &rows);
        let stale = columns.iter().map(|at| &table.columns[*at].name).find(|name| !self.is_key(name));
        let key = (0..table.columns.len()).filter(|at| self.is_key(&table.columns[*at].name)).collect_vec();
        let (message, column) = match (difference.missing.len(), difference.surplus.len(), stale) {
            (0, surplus, _) => {
                (format!("the table keeps {} that a full load no longer gives", counted(surplus, "row")), None)
            }
            (missing, 0, _) => (format!("the table lacks {} that a full load gives", counted(missing, "row")), None),
            (1, 1, Some(name)) if pick(&rows[0], &key) == pick(&rows[1], &key) => {
                (format!("the table's `{name}` is not what a full load gives"), Some(name))
            }
            _ => ("the table differs from a full load".to_owned(), None),
        };
        let location = column.map_or_else(|| self.locate_filter(), |name| self.locate(name));
        Fault::new(FaultKind::Difference, &location, message).with_details(difference.table(
            table,
            &columns,
            ["full load", "incremental"],
        ))
    }

    /// The key, and the first columns in which the rows differ.
    fn telling_columns(&self, table: &RowSet, rows: &[Vec<Value>]) -> Vec<usize> {
        let (key, others): (Vec<_>, Vec<_>) =
            (0..table.columns.len()).partition(|at| self.is_key(&table.columns[*at].name));
        let others = others.into_iter().filter(|at| !self.is_unsteady(&table.columns[*at].name));
        let differs = |at: &usize| key.is_empty() || !rows.iter().map(|row| &row[*at]).all_equal();
        key.iter().copied().chain(others.filter(differs).take(MOST_SHOWN_COLUMNS)).collect()
    }

    fn is_key(&self, column: &str) -> bool {
        self.plan.table.unique_key.iter().any(|name| name.eq_ignore_ascii_case(column))
    }

    fn locate(&self, column: &str) -> Location {
        let view = self.plan.tested.view(self.snapshot).main_query(false);
        let range = view.and_then(|view| Some(view.column_source(view.published_column(column)?)));
        Location::new(&self.plan.table.location.path, range.unwrap_or(self.plan.table.location.range))
    }

    /// The condition that a changed row no longer meets.
    fn locate_condition(&self, first: &[SampleRow], second: &SecondRun) -> Option<Location> {
        let (view, change) = (self.plan.tested.view(self.snapshot).main_query(false)?, second.changes.first()?);
        let (query, name) = (view.query, &self.plan.sources[first[change.row].source].fields[change.field].name);
        let reads_it =
            |term: &ExprId| query.sources(query.columns_in(*term)).any(|(_, column)| query[column].name == *name);
        let term = query.selects().flat_map(|(select, _)| query.terms(select)).find(reads_it)?;
        Some(Location::new(view.path(), view.source(view.tree[term].range)))
    }

    fn locate_filter(&self) -> Location {
        let view = self.plan.tested.view(self.snapshot).main_query(true);
        let range = view
            .and_then(|view| Some(view.call_source(view.tree[view.query.incremental_filters().first()?.term].range)));
        Location::new(&self.plan.table.location.path, range.unwrap_or(self.plan.table.location.range))
    }
}

/// That table has a test of its own, which reports it.
fn blame_upstream(fault: Fault) -> Fault {
    if fault.kind.is_failure() { Fault { kind: FaultKind::NotRun, ..fault } } else { fault }
}
