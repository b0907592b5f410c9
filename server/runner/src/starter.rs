//! `new test`: a passing test with a few plausible rows, for the user to correct.

use cortex_model::test_files::TableHandle;
use cortex_model::text::counted;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use crate::draft::{DraftStep, TestDraft};
use crate::engine::Engine;
use crate::fault::Fault;
use crate::generated::unsteady_columns;
use crate::plan::{Needs, Plan};
use crate::run::{USUAL_DAY, Warehouse, first_run_on};
use crate::sample::{self, Flavour, Sampler, source_rows};
use crate::written::{GivenRows, SourceState};

const COPIES_OF_EACH_TABLE: usize = 8;
const MOST_EXPECTED_ROWS: usize = 400;

/// One test, or one for each SAP version where the table's builds differ.
pub fn drafts(engine: &mut Engine, snapshot: &Snapshot, builds: &[TableHandle]) -> Result<Vec<TestDraft>, Fault> {
    let builds = builds.iter().unique_by(|table| table.version()).collect_vec();
    let mut drafts: Vec<_> = builds.iter().map(|table| draft(engine, snapshot, table)).try_collect()?;
    if drafts.iter().all_equal() {
        drafts.truncate(1);
        return Ok(drafts);
    }
    for (draft, table) in drafts.iter_mut().zip(builds) {
        draft.sap_version = table.version();
        draft.name.extend(table.version().map(|version| format!(" in {version}")));
    }
    Ok(drafts)
}

fn draft(engine: &mut Engine, snapshot: &Snapshot, table: &TableHandle) -> Result<TestDraft, Fault> {
    let plan = Plan::new(snapshot, table, &Needs { copies: Some(COPIES_OF_EACH_TABLE), ..Needs::default() })?;
    let shapes = sample::shapes(snapshot, &plan);
    let rows = source_rows(&plan, &Sampler::new(&plan, &shapes).few_rows(&[Flavour::Ordinary, Flavour::Yen]));
    let mut step = DraftStep::giving(&plan, &rows, false);

    // The rows are filled in as they will be when the test is read.
    let given = step.given.iter().filter_map(|(name, relation)| {
        let source = plan.source_called(name)?;
        let positions = plan.sources[source].fields.iter().map(|field| relation.position(&field.name)).collect_vec();
        let cells = |row: &Vec<_>| positions.iter().map(|at| at.map(|at| Clone::clone(&row[at]))).collect();
        Some((source, relation.rows.iter().map(cells).collect()))
    });
    let (given, now): (Vec<GivenRows>, _) = (given.collect(), first_run_on(USUAL_DAY));
    let warehouse = Warehouse::new(engine, &plan, &SourceState::new(&plan, &shapes, &given, now).rows, now, true);
    let loaded =
        warehouse.and_then(|it| it.run(engine, &plan.table, None)).map_err(|fault| plan.unless_guessed(fault))?;
    if loaded.rows.len() > MOST_EXPECTED_ROWS {
        let reason = format!("the table has {}, and a test lists them all", counted(loaded.rows.len(), "row"));
        return Err(Fault::not_run(&plan.table.location, reason));
    }
    let unsteady = unsteady_columns(table.view(snapshot));
    let is_steady = |at: &usize| !unsteady.iter().any(|name| name.eq_ignore_ascii_case(&loaded.columns[*at].name));
    step.expect = Some(loaded.project(&(0..loaded.columns.len()).filter(is_steady).collect_vec()));
    let name = if loaded.rows.is_empty() { "these rows are filtered out" } else { "sample rows are loaded" };
    Ok(TestDraft { name: name.to_owned(), sap_version: None, steps: vec![step] })
}
