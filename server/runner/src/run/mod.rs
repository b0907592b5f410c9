//! Runs a plan as Dataform would: pre-operations, a full load or a merge, post-operations, and then assertions.

mod assertions;
mod evaluation;
mod incremental;
mod merge;

use std::sync::Arc;

use cortex_model::text::{Location, Name};
use cortex_model::value::Value;
use cortex_sql::types::Type;
use itertools::Itertools;
use jiff::civil::{Date, DateTime, date};

pub use self::assertions::{null_rows, repeated_rows};
pub use self::evaluation::Warehouse;
use crate::engine::Engine;
use crate::fault::{Fault, FaultKind};
use crate::plan::{Operation, Plan, PlannedStatement, Program};
use crate::relation::{Row, RowSet};

/// What `CURRENT_DATE()` gives unless a test names another day.
pub const USUAL_DAY: Date = date(2026, 6, 15);

/// The rows of each of a plan's sources.
pub type SourceRows = Vec<Vec<Row>>;

pub fn first_run_on(day: Date) -> DateTime {
    day.at(8, 0, 0, 0)
}

impl Warehouse {
    /// The sources, and a fresh load of each upstream product.
    pub fn new(
        engine: &mut Engine,
        plan: &Plan,
        rows: &SourceRows,
        now: DateTime,
        locates_errors: bool,
    ) -> Result<Self, Fault> {
        let tables =
            plan.sources.iter().zip(rows).map(|(it, rows)| (it.key.clone(), Arc::new(it.relation(rows.clone()))));
        let mut warehouse = Self { tables: tables.collect(), variables: Default::default(), now, locates_errors };
        for (_, program) in &plan.upstream {
            let table = warehouse.run(engine, program, None);
            let table = table.map_err(|fault| fault.during(&format!("in `{}`, upstream: ", program.name)))?;
            warehouse.tables.insert(program.key.clone(), table);
        }
        Ok(warehouse)
    }

    /// The table after one run. That is an incremental one if the table is incremental and was `stored` before.
    pub fn run(
        &self,
        engine: &mut Engine,
        program: &Program,
        stored: Option<&Arc<RowSet>>,
    ) -> Result<Arc<RowSet>, Fault> {
        let mut script = Script { engine, program, warehouse: self.clone(), is_incremental: false };
        script.warehouse.tables.extend(stored.map(|stored| (program.key.clone(), stored.clone())));
        let incremental_run = program.incremental_run.as_ref().filter(|_| stored.is_some());
        script.is_incremental = incremental_run.is_some();
        script.run(incremental_run.unwrap_or(&program.full_run))?;
        script.warehouse.table(&program.key, &program.location).cloned()
    }

    /// What the query of a full run sees, once the pre-operations have run.
    pub fn before_query(self, engine: &mut Engine, program: &Program) -> Result<Self, Fault> {
        let before = program.full_run.iter().take_while(|operation| !matches!(operation, Operation::Load(_))).count();
        let mut script = Script { engine, program, warehouse: self, is_incremental: false };
        script.run(&program.full_run[..before])?;
        Ok(script.warehouse)
    }
}

struct Script<'a> {
    engine: &'a mut Engine,
    program: &'a Program,
    warehouse: Warehouse,
    is_incremental: bool,
}

impl Script<'_> {
    fn run(&mut self, operations: &[Operation]) -> Result<(), Fault> {
        operations.iter().try_for_each(|operation| self.perform(operation))
    }

    fn perform(&mut self, operation: &Operation) -> Result<(), Fault> {
        let (key, table) = match operation {
            Operation::Load(query) if self.is_incremental => (&self.program.key, self.load_incrementally(query)?),
            Operation::Load(query) => (&self.program.key, storable(self.query(query)?, &query.location)?),
            Operation::Create(key, query) => (key, storable(self.query(query)?, &query.location)?),
            Operation::Insert(key, statement) => {
                let table = self.warehouse.table(key, &statement.location)?;
                (
                    key,
                    self.warehouse
                        .evaluate(self.engine, statement, &|engine, request| engine.insert(request, table))?,
                )
            }
            Operation::Update(key, statement) => {
                let table = self.warehouse.table(key, &statement.location)?;
                (
                    key,
                    self.warehouse
                        .evaluate(self.engine, statement, &|engine, request| engine.update(request, table))?,
                )
            }
            Operation::Truncate(key) => (key, self.warehouse.table(key, &self.program.location)?.with_rows(Vec::new())),
            Operation::Evaluate(query) => return self.query(query).map(drop),
            Operation::Assign(names, query) => {
                let RowSet { columns, rows } = self.query(query)?;
                let values = rows.into_iter().flatten().zip(columns.into_iter().map(|column| column.of));
                self.warehouse.variables.extend(names.iter().cloned().zip(values));
                return Ok(());
            }
            Operation::Assert(condition) => {
                let failure = Fault::new(FaultKind::Assertion, &condition.location, "this `ASSERT` does not hold");
                return if self.holds(condition)? { Ok(()) } else { Err(failure) };
            }
            Operation::If(branches, otherwise) => {
                for (condition, body) in branches {
                    if self.holds(condition)? {
                        return self.run(body);
                    }
                }
                return self.run(otherwise);
            }
        };
        self.warehouse.tables.insert(key.clone(), Arc::new(table));
        Ok(())
    }

    fn query(&mut self, statement: &PlannedStatement) -> Result<RowSet, Fault> {
        self.warehouse.query(self.engine, statement)
    }

    fn holds(&mut self, condition: &PlannedStatement) -> Result<bool, Fault> {
        Ok(self.query(condition)?.rows == [[Value::Bool(true)]])
    }
}

/// Where a table has the columns that one of its options names.
pub fn positions(table: &RowSet, names: &[Name], location: &Location) -> Result<Vec<usize>, Fault> {
    let missing = |name| Fault::new(FaultKind::Invalid, location, format!("the table has no column `{name}`"));
    names.iter().map(|name| table.position(name).ok_or_else(|| missing(name))).collect()
}

/// The rows of a query as BigQuery stores them, if it does.
fn storable(mut table: RowSet, location: &Location) -> Result<RowSet, Fault> {
    // `SELECT AS STRUCT` and `AS VALUE` give one nameless column, whose fields become the table's.
    if let [only] = &table.columns[..]
        && let (true, Type::Struct(fields)) = (only.name.is_empty(), only.of.clone())
    {
        let fields_of = |mut row: Row| {
            if let Some(Value::List(values)) = row.pop() { values } else { vec![Value::Null; fields.len()] }
        };
        table = RowSet { rows: table.rows.into_iter().map(fields_of).collect(), columns: fields.to_vec() };
    }
    let refuse = |kind, message: String| Err(Fault::new(kind, location, message));
    if let Some(position) = table.columns.iter().position(|column| column.name.is_empty()) {
        return refuse(
            FaultKind::Invalid,
            format!("a column has no name; it is the one of type {}", table.columns[position].of),
        );
    }
    if let Some(repeated) = table.columns.iter().duplicates_by(|column| column.name.to_ascii_lowercase()).next() {
        return refuse(FaultKind::Invalid, format!("two columns are called `{}`", repeated.name));
    }
    for (position, column) in table.columns.iter().enumerate().filter(|(_, it)| matches!(it.of, Type::Array(_))) {
        for value in table.rows.iter_mut().map(|row| &mut row[position]) {
            match value {
                Value::Null => *value = Value::List(Vec::new()),
                Value::List(elements) if elements.contains(&Value::Null) => {
                    return refuse(
                        FaultKind::Runtime,
                        format!("BigQuery stores no array with a NULL in it, as `{}` has", column.name),
                    );
                }
                _ => {}
            }
        }
    }
    Ok(table)
}
