//! The load of an incremental run: what `onSchemaChange` does to the stored table, and then the append or the merge.

use std::sync::Arc;

use cortex_model::render::OnSchemaChange;
use cortex_model::text::{Location, Name};
use cortex_model::value::Value;
use cortex_sql::keywords::identifier;
use cortex_sql::types::Type;
use itertools::Itertools;

use super::{Script, merge, positions, storable};
use crate::engine::MODIFIED_TABLE;
use crate::fault::{Fault, FaultKind};
use crate::grid;
use crate::plan::{MERGE_SIDES, PlannedStatement, ROW_NUMBER};
use crate::relation::{Column, RowSet};

impl Script<'_> {
    pub(super) fn load_incrementally(&mut self, query: &PlannedStatement) -> Result<RowSet, Fault> {
        let program = self.program;
        let new = storable(self.query(query)?, &query.location)?;
        let stored = self.warehouse.table(&program.key, &query.location)?;
        let stored = with_schema_of(&new, stored, program.on_schema_change, &query.location)?;
        let new = self.assignable(&new, &stored, &query.location)?;
        if program.unique_key.is_empty() {
            return Ok(stored.with_rows([stored.rows.clone(), new.rows].concat()));
        }
        let key = positions(&stored, &program.unique_key, &program.key_location)?;
        let matches = match &program.merge_condition {
            Some(condition) => self.matches(condition, &stored, &new)?,
            None => merge::matches(&stored.rows, &new.rows, &key),
        };
        merge::merge(&stored.rows, new.rows, &matches).map(|rows| stored.with_rows(rows)).map_err(|rivals| {
            let message = "the MERGE fails, as it must match at most one source row for each target row";
            let rivals = stored.with_rows(rivals).project(&key);
            Fault::new(FaultKind::RepeatedKey, &program.key_location, message)
                .with_details(grid::excerpt_of(&rivals, ""))
        })
    }

    fn matches(
        &mut self,
        condition: &PlannedStatement,
        stored: &RowSet,
        new: &RowSet,
    ) -> Result<Vec<Vec<usize>>, Fault> {
        let mut warehouse = self.warehouse.clone();
        for (key, side) in MERGE_SIDES.into_iter().zip([stored, new]) {
            let mut numbered = side.clone();
            numbered.columns.push(Column { name: ROW_NUMBER.into(), of: Type::Int });
            numbered.rows.iter_mut().zip(0..).for_each(|(row, number)| row.push(Value::Int(number)));
            warehouse.tables.insert(key.into(), Arc::new(numbered));
        }
        let mut matches = vec![Vec::new(); new.rows.len()];
        for pair in warehouse.query(self.engine, condition)?.rows {
            if let [Value::Int(stored), Value::Int(new)] = pair[..] {
                matches[new as usize].push(stored as usize);
            }
        }
        Ok(matches)
    }

    /// Dataform takes the stored table's columns from the new rows by name, and BigQuery converts what it may.
    fn assignable(&mut self, new: &RowSet, stored: &RowSet, location: &Location) -> Result<RowSet, Fault> {
        let new = new.project(&stored.columns.iter().filter_map(|column| new.position(&column.name)).collect_vec());
        if new.columns.iter().zip(&stored.columns).all(|(new, stored)| new.of == stored.of) {
            return Ok(new);
        }
        let (key, names) =
            (Name::from("_session.new"), stored.columns.iter().map(|it| identifier(&it.name)).join(", "));
        let insertion = format!("INSERT {MODIFIED_TABLE} ({names}) SELECT {names} FROM ");
        let mut warehouse = self.warehouse.clone();
        warehouse.tables.insert(key.clone(), Arc::new(new));
        let (statement, empty) =
            (PlannedStatement::over_table(insertion, &key, String::new(), location), stored.with_rows(Vec::new()));
        warehouse.evaluate(self.engine, &statement, &|engine, request| engine.insert(request, &empty))
    }
}

/// The stored table once `onSchemaChange` has dealt with the columns that only it or only the new rows have.
fn with_schema_of(new: &RowSet, stored: &RowSet, policy: OnSchemaChange, location: &Location) -> Result<RowSet, Fault> {
    let refuse = |message: String| Err(Fault::new(FaultKind::Invalid, location, message));
    let (kept, lost): (Vec<_>, Vec<_>) =
        (0..stored.columns.len()).partition(|at| new.position(&stored.columns[*at].name).is_some());
    if let Some(lost) = lost.first().filter(|_| policy != OnSchemaChange::Synchronize) {
        return refuse(format!(
            "the incremental query lacks `{}`, which the full one stores",
            stored.columns[*lost].name
        ));
    }
    let mut table = stored.project(&kept);
    for added in new.columns.iter().filter(|it| policy != OnSchemaChange::Ignore && stored.position(&it.name).is_none())
    {
        if policy == OnSchemaChange::Fail {
            return refuse(format!("only the incremental query has `{}`, and `onSchemaChange` is `FAIL`", added.name));
        }
        table.columns.push(added.clone());
        table.rows.iter_mut().for_each(|row| row.push(Value::Null));
    }
    Ok(table)
}
