//! The test that needs nothing written: load made-up rows, change them, run again, and compare with a fresh load.

mod clock;
mod judge;
mod scenario;
mod shrinking;
mod story;

use cortex_model::test_files::TableHandle;
use cortex_model::text::Name;
use cortex_model::value::Value;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

pub use self::clock::unsteady_columns;
use self::judge::Judge;
pub use self::scenario::Trial;
use self::scenario::{Scenario, SecondRun};
use crate::draft::{DraftStep, TestDraft};
use crate::engine::Engine;
use crate::fault::{Fault, FaultKind};
use crate::plan::{Needs, Plan};
use crate::relation::RowSet;
use crate::results::Results;
use crate::run::Warehouse;
use crate::sample::{self, Sampler, source_rows};

/// A change of any copied field is missed in the same way, so a few stand for all.
const COPIES_OF_EACH_TABLE: usize = 3;

/// On one build of a table. A pass says what was tried. A failure sets `saved` to the same as a written test, if it can.
pub fn run(
    engine: &mut Engine,
    results: &Results,
    snapshot: &Snapshot,
    table: &TableHandle,
    saved: &mut Option<TestDraft>,
) -> Result<String, Fault> {
    let needs = Needs { copies: Some(COPIES_OF_EACH_TABLE), ..Needs::default() };
    let plan = Plan::new(snapshot, table, &needs)?;
    let shapes = sample::shapes(snapshot, &plan);
    let mut sampler = Sampler::new(&plan, &shapes);
    let trial = Trial::new(snapshot, &mut sampler);
    let unsteady = unsteady_columns(table.view(snapshot));
    let mut judge = Judge { engine, snapshot, plan: &plan, unsteady: &unsteady, locates_errors: false };
    results.of((&plan, &trial, &unsteady), || {
        let Some((scenario, fault)) = first_failure(&mut judge, &trial) else { return Ok(()) };
        Err(explain(&mut judge, &sampler, scenario, fault, saved))
    })?;
    Ok(summary(&plan, &trial, &unsteady))
}

fn first_failure(judge: &mut Judge, trial: &Trial) -> Option<(Scenario, Fault)> {
    let scenario = |second: Option<&SecondRun>| Scenario { first: trial.first.clone(), second: second.cloned() };
    let stored = match judge.first_run(&trial.first) {
        Ok(stored) if stored.rows.is_empty() => {
            let reason = "none of the made-up rows got through its joins and filters, so it needs a written test";
            return Some((scenario(None), Fault::not_run(&judge.plan.table.location, reason)));
        }
        Ok(stored) => stored,
        Err(fault) => return Some((scenario(None), fault)),
    };
    let mut runs = trial.second_runs.iter();
    runs.find_map(|second| {
        judge.second_run(&trial.first, second, &stored).err().map(|fault| (scenario(Some(second)), fault))
    })
}

fn explain(
    judge: &mut Judge,
    sampler: &Sampler,
    scenario: Scenario,
    fault: Fault,
    saved: &mut Option<TestDraft>,
) -> Fault {
    let fault = judge.plan.unless_guessed(fault);
    if !fault.kind.depends_on_rows() {
        return fault.during(if scenario.second.is_some() { "on the second run, " } else { "" });
    }
    let scenario = shrinking::shrink(judge, sampler.shapes, &scenario, &fault);
    judge.locates_errors = true;
    let fault = judge.run(&scenario).err().unwrap_or(fault);
    if is_about_invented_value(sampler, &scenario, &fault) {
        let reason =
            format!("it cannot read a value that was made up for a field of unknown format ({})", fault.message);
        return Fault::not_run(&fault.location, reason);
    }
    let fault = story::tell(judge.plan, &scenario, fault);
    *saved = Some(draft(judge, &scenario, &fault));
    fault
}

/// Whether the error quotes such a value, or needs one in a field that would otherwise have been left out.
fn is_about_invented_value(sampler: &Sampler, shrunk: &Scenario, fault: &Fault) -> bool {
    let idle = shrinking::idle_fields(sampler.plan, sampler.shapes);
    let needed = shrunk
        .first
        .iter()
        .flat_map(|row| idle.iter().filter(|(source, _)| *source == row.source).map(|(_, field)| &row.values[*field]));
    let needed = needed.filter_map(|value| if let Value::Text(text) = value { Some(text.as_str()) } else { None });
    let quoted = fault.message.split(|character: char| !character.is_alphanumeric());
    fault.kind == FaultKind::Runtime
        && !fault.message.starts_with("division by zero")
        && quoted.chain(needed).any(|text| sampler.values.is_invented(text))
}

/// A test that fails until the fault is mended. A wrong key does its harm when its rows are loaded again.
fn draft(judge: &mut Judge, scenario: &Scenario, fault: &Fault) -> TestDraft {
    let plan = judge.plan;
    let is_about_key = matches!(fault.kind, FaultKind::RepeatedKey | FaultKind::NullKey);
    let second = scenario.second.clone().or_else(|| is_about_key.then(SecondRun::default));
    let (before, now) = (source_rows(plan, &scenario.first), Scenario::first_time());
    let (after, time) = second.as_ref().map_or((before.clone(), now), |it| (it.rows(plan, &scenario.first), it.time()));

    let fresh =
        Warehouse::new(judge.engine, plan, &after, time, false).and_then(|it| it.run(judge.engine, &plan.table, None));
    // Where the load fails, only the user knows what it should give. The likeliest is one row.
    let any_row = RowSet { columns: Vec::new(), rows: vec![Vec::new()] };
    let expect = fresh.map_or(any_row, |table| {
        let is_sound = |at: &usize| !is_about_key || table.rows.iter().all(|row| !row[*at].is_null());
        table.project(
            &(0..table.columns.len())
                .filter(|at| !judge.is_unsteady(&table.columns[*at].name))
                .filter(is_sound)
                .collect_vec(),
        )
    });
    let mut steps = vec![DraftStep::giving(plan, &before, true)];
    if let Some(second) = second {
        let is_reloaded = scenario.second.is_none();
        let news = after
            .iter()
            .zip(&before)
            .map(|(after, before)| after.iter().filter(|row| is_reloaded || !before.contains(row)).cloned().collect());
        let today = second.is_much_later.then(|| time.date());
        steps.push(DraftStep { today, ..DraftStep::giving(plan, &news.collect(), false) });
    }
    if let Some(last) = steps.last_mut() {
        last.expect = Some(expect);
    }
    let name = fault.message.replace('`', "");
    let name = name.split([':', ';']).next().unwrap_or_default().split(", so ").next().unwrap_or_default();
    TestDraft { name: format!("found by a generated test: {name}"), sap_version: None, steps }
}

fn summary(plan: &Plan, trial: &Trial, unsteady: &[Name]) -> String {
    let sources = trial.second_runs.iter().flat_map(|second| second.sources(&trial.first)).unique();
    let sources = sources.map(|source| &plan.sources[source].name).join(", ");
    match &trial.second_runs[..] {
        [] => "full load".to_owned(),
        _ if !clock::is_comparable(plan, unsteady) => {
            "two runs, not compared with a full load, as the table keeps a history".to_owned()
        }
        _ if sources.is_empty() => "full load, and a second run without changes".to_owned(),
        _ => format!("full load, and a second run after changes in {sources}"),
    }
}
