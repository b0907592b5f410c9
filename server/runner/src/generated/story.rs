//! Tells a failing scenario: what was loaded, what changed, and what is wrong.

use itertools::Itertools;

use super::scenario::{RowChange, Scenario, SecondRun};
use crate::fault::Fault;
use crate::grid;
use crate::plan::Plan;
use crate::sample::SampleRow;

pub fn tell(plan: &Plan, scenario: &Scenario, fault: Fault) -> Fault {
    let mut chapters = Vec::new();
    if !scenario.first.is_empty() {
        chapters.push(format!(
            "A full load on {} reads:\n{}",
            Scenario::first_time().date(),
            tables(plan, &scenario.first, true)
        ));
    }
    let mut occasion = String::new();
    if let Some(second) = &scenario.second {
        chapters.extend(second.changes.iter().map(|change| format!("{}\n", changed(plan, &scenario.first, change))));
        chapters.extend(
            (!second.added.is_empty()).then(|| format!("Then this arrives:\n{}", tables(plan, &second.added, false))),
        );
        occasion = when(plan, &scenario.first, second);
    }
    if !fault.details.is_empty() {
        let ending = match &scenario.second {
            Some(second) if second.is_much_later => format!("After an incremental run on {}:", second.time().date()),
            Some(_) => "After the incremental run:".to_owned(),
            None => "The table then holds:".to_owned(),
        };
        chapters.push(format!("{ending}\n{}", indented(&fault.details)));
    }
    fault.with_details(chapters.join("\n")).during(&occasion)
}

fn when(plan: &Plan, first: &[SampleRow], second: &SecondRun) -> String {
    let names =
        second.sources(first).into_iter().map(|source| format!("`{}`", plan.sources[source].name)).join(" and ");
    match second {
        SecondRun { is_much_later: true, .. } => "as time passes, ".to_owned(),
        _ if names.is_empty() => "on the second run, ".to_owned(),
        _ if second.changes.is_empty() => format!("after a new row in {names}, "),
        _ => format!("after a change in {names}, "),
    }
}

fn changed(plan: &Plan, first: &[SampleRow], change: &RowChange) -> String {
    let row = &first[change.row];
    let source = &plan.sources[row.source];
    let field = &source.fields[change.field];
    let key =
        source.primary_key.iter().filter(|at| !source.fields[**at].is_client()).map(|at| &row.values[*at]).join("/");
    let [old, new] = [&row.values[change.field], &change.value].map(|value| grid::shown(value, &field.of));
    let place = if key.is_empty() { String::new() } else { format!(" of {key}") };
    format!("Then {}.{}{place} changes from {old} to {new}.", source.name, field.name)
}

/// One table for each source, without the columns that are NULL throughout and decide nothing.
fn tables(plan: &Plan, rows: &[SampleRow], has_stamps: bool) -> String {
    let by_source = rows.iter().into_group_map_by(|row| row.source).into_iter().sorted_by_key(|(source, _)| *source);
    let tables = by_source.map(|(source, rows)| {
        let source = &plan.sources[source];
        let relation = source.relation(rows.iter().map(|row| row.values.clone()).collect());
        let is_filled =
            |at: &usize| relation.rows.iter().any(|row| !row[*at].is_null()) || source.primary_key.contains(at);
        let columns = (0..source.fields.len()).filter(|at| source.stamp != Some(*at)).filter(is_filled);
        let stamp = source.stamp.filter(|_| has_stamps && plan.table.incremental_run.is_some());
        indented(&grid::excerpt_of(&relation.project(&columns.chain(stamp).collect_vec()), &source.name))
    });
    tables.collect_vec().join("\n")
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}\n")).collect()
}
