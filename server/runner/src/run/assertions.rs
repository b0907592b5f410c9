//! Dataform's assertions, each of which holds if it finds no row.

use std::sync::Arc;

use cortex_model::text::{Name, counted};
use cortex_model::value::Value;
use itertools::Itertools;

use super::{Warehouse, positions};
use crate::engine::Engine;
use crate::fault::{Fault, FaultKind};
use crate::grid;
use crate::plan::{Assertion, Check};
use crate::relation::{RowSet, pick};

impl Warehouse {
    /// `table` is the one that the assertion is about, and `key` how the run knows it.
    pub fn assert(
        &self,
        engine: &mut Engine,
        assertion: &Assertion,
        key: &Name,
        table: &Arc<RowSet>,
    ) -> Result<(), Fault> {
        let Assertion { description, check, location } = assertion;
        let found = match check {
            Check::Unique(columns) => repeated_rows(table, &positions(table, columns, location)?),
            Check::NotNull(columns) => null_rows(table, &positions(table, columns, location)?),
            Check::NoRows(query) => {
                let mut warehouse = self.clone();
                warehouse.tables.insert(key.clone(), table.clone());
                warehouse.query(engine, query)?
            }
        };
        if found.rows.is_empty() {
            return Ok(());
        }
        let message = format!("{description} fails on {}", counted(found.rows.len(), "row"));
        Err(Fault::new(FaultKind::Assertion, location, message).with_details(grid::excerpt_of(&found, "")))
    }
}

/// The rows that share their key with another. As in `GROUP BY`, NULL equals NULL.
pub fn repeated_rows(table: &RowSet, key: &[usize]) -> RowSet {
    let counts = table.rows.iter().counts_by(|row| pick(row, key));
    table.with_rows(table.rows.iter().filter(|row| counts[&pick(row, key)] > 1).cloned().collect())
}

pub fn null_rows(table: &RowSet, columns: &[usize]) -> RowSet {
    table.with_rows(table.rows.iter().filter(|row| pick(row, columns).contains(&Value::Null)).cloned().collect())
}
