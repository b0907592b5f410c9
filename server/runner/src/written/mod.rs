//! Runs a test that someone wrote.

mod given;

use cortex_model::test_files::{Step, TableHandle, Test, TestFile, WrittenRows};
use cortex_model::text::{Location, counted};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::DateTime;
use rustc_hash::FxHashMap;

pub use self::given::{GivenRows, SourceState};
use crate::difference::Difference;
use crate::engine::Engine;
use crate::fault::{Fault, FaultKind};
use crate::grid::Cells;
use crate::plan::{Needs, Plan};
use crate::relation::RowSet;
use crate::results::Results;
use crate::run::{SourceRows, USUAL_DAY, Warehouse, first_run_on};
use crate::sample;

/// On every build that the test is for. The first fault ends it.
pub fn run(
    engine: &mut Engine,
    results: &Results,
    snapshot: &Snapshot,
    file: &TestFile,
    test: &Test,
) -> Result<(), Fault> {
    check(file, test)?;
    let place = Location::new(&file.file.path, test.range);
    let has_several_files = !file.tables_for(test).map(|table| &table.definition.file.path).all_equal();
    for (position, table) in file.tables_for(test).enumerate() {
        let result =
            plan(snapshot, table, test, Needs { copies: Some(0), has_module_assertions: true, ..Needs::default() });
        let result = result.and_then(|plan| {
            let shapes = sample::shapes(snapshot, &plan);
            // The dictionary decides the values of the key fields that rows leave out.
            let defaults = sample::Sampler::new(&plan, &shapes).few_rows(&[sample::Flavour::Ordinary]);
            results
                .of((&plan, defaults, &place, &test.steps), || run_steps(engine, &plan, &shapes, &test.steps, &place))
        });
        // A fault in the first build of a shared definition is most likely one of all.
        let version =
            table.version().filter(|_| has_several_files || position > 0).map(|version| format!("in {version}, "));
        result.map_err(|fault| fault.during(&version.unwrap_or_default()))?;
    }
    Ok(())
}

/// Refuses a test that is not written rightly.
pub fn check(file: &TestFile, test: &Test) -> Result<(), Fault> {
    match file.problems.iter().chain(&test.problems).next() {
        Some(problem) => Err(Fault::not_run(&Location::new(&file.file.path, problem.range), &problem.message)),
        None if file.tables_for(test).next().is_none() => Err(Fault::not_run(
            &Location::new(&file.file.path, test.range),
            "the table is not built for this SAP version",
        )),
        None => Ok(()),
    }
}

/// A plan with the tables that a test gives, and the columns that it expects.
pub fn plan(snapshot: &Snapshot, table: &TableHandle, test: &Test, needs: Needs) -> Result<Plan, Fault> {
    fn columns(rows: &WrittenRows) -> Vec<&str> {
        rows.rows.iter().flat_map(|row| &row.cells).map(|cell| cell.column.as_str()).unique().collect()
    }
    let given = test.steps.iter().flat_map(|step| &step.given).map(|rows| (rows.name.as_str(), columns(rows)));
    let expected = test.steps.iter().flat_map(|step| &step.expect).flat_map(columns);
    let Needs { copies, is_verbatim, has_module_assertions, .. } = needs;
    let needs =
        Needs { given: given.collect(), columns: expected.collect(), copies, is_verbatim, has_module_assertions };
    Plan::new(snapshot, table, &needs)
}

/// What the sources hold at a test's first run, and when that is.
pub fn first_input(
    snapshot: &Snapshot,
    plan: &Plan,
    test: &Test,
    place: &Location,
) -> Result<(SourceRows, DateTime), Fault> {
    let (shapes, step) = (sample::shapes(snapshot, plan), &test.steps[0]);
    let now = clock(step, None);
    Ok((SourceState::new(plan, &shapes, &given::read(plan, &step.given, place)?, now).rows, now))
}

/// The first run of a day is at eight in the morning, in UTC, and each further one an hour later.
fn clock(step: &Step, last: Option<DateTime>) -> DateTime {
    match (step.today, last) {
        (today, Some(last)) if today.is_none_or(|today| today == last.date()) => last.saturating_add(1.hour()),
        (today, _) => first_run_on(today.unwrap_or(USUAL_DAY)),
    }
}

fn run_steps(
    engine: &mut Engine,
    plan: &Plan,
    shapes: &[sample::QueryShape],
    steps: &[Step],
    place: &Location,
) -> Result<(), Fault> {
    let mut now = clock(&steps[0], None);
    let mut given = SourceState::new(plan, shapes, &given::read(plan, &steps[0].given, place)?, now);
    let mut stored = None;
    for (number, step) in steps.iter().enumerate() {
        if number > 0 {
            now = clock(step, Some(now));
            given.change(&given::read(plan, &step.given, place)?, now);
        }
        let result = Warehouse::new(engine, plan, &given.rows, now, true).and_then(|warehouse| {
            let table = warehouse.run(engine, &plan.table, stored.as_ref())?;
            step.expect.iter().try_for_each(|expected| compare(plan, expected, &table, place))?;
            plan.assertions.iter().try_for_each(|it| warehouse.assert(engine, it, &plan.table.key, &table))?;
            Ok(table)
        });
        let occasion = if steps.len() > 1 { format!("in run {}, ", number + 1) } else { String::new() };
        stored = Some(result.map_err(|fault| plan.unless_guessed(fault).during(&occasion))?);
    }
    Ok(())
}

fn compare(plan: &Plan, expected: &WrittenRows, table: &RowSet, file: &Location) -> Result<(), Fault> {
    let cells = expected.rows.iter().flat_map(|row| &row.cells).unique_by(|cell| &cell.column);
    let named = cells.map(|cell| {
        let missing = || {
            Fault::not_run(
                &Location::new(&file.path, cell.column_range),
                format!("the table has no column `{}`", cell.column),
            )
        };
        table.position(&cell.column).ok_or_else(missing)
    });
    let named: Vec<_> = named.try_collect()?;
    let rows = typed_rows(expected, table, &|name| table.position(name), file)?;
    let Some(difference) = Difference::between(&rows, table) else { return Ok(()) };

    let message = match (difference.missing.len(), difference.surplus.len()) {
        (0, _) | (_, 0) => {
            format!("the table has {}, not the expected {}", counted(table.rows.len(), "row"), rows.len())
        }
        (missing, _) if table.rows.len() == rows.len() => {
            format!("the table differs from what is expected in {}", counted(missing, "row"))
        }
        (missing, surplus) => {
            format!("the table lacks {}, and has {}", counted(missing, "expected row"), counted(surplus, "other"))
        }
    };
    let key = plan.table.unique_key.iter().filter_map(|name| table.position(name));
    let mut columns = named.into_iter().chain(key).sorted().dedup().collect_vec();
    if columns.is_empty() {
        columns.extend(0..table.columns.len());
    }
    let details = difference.table(table, &columns, ["expected", "actual"]);
    Err(Fault::new(FaultKind::Difference, &Location::new(&file.path, expected.range), message).with_details(details))
}

/// A cell for each column of `layout`. Those that `position` does not find are left out.
fn typed_rows(
    rows: &WrittenRows,
    layout: &RowSet,
    position: &dyn Fn(&str) -> Option<usize>,
    file: &Location,
) -> Result<Vec<Cells>, Fault> {
    let (mut positions, mut typed) = (FxHashMap::default(), Vec::new());
    for row in &rows.rows {
        let mut cells = vec![None; layout.columns.len()];
        for cell in &row.cells {
            let Some(at) = *positions.entry(&cell.column).or_insert_with(|| position(&cell.column)) else { continue };
            let refuse = |cause| {
                Fault::not_run(
                    &Location::new(&file.path, cell.range),
                    row.describe(&format!("`{}`: {cause}", cell.column)),
                )
            };
            cells[at] = Some(cell.value.read(&layout.columns[at].of).map_err(refuse)?);
        }
        typed.push(cells);
    }
    Ok(typed)
}
