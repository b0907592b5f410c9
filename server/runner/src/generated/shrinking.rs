//! Cuts a failing scenario down to the fewest rows, changes and columns that still fail in the same way.

use cortex_model::value::Value;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::judge::Judge;
use super::scenario::{RowChange, Scenario, SecondRun};
use crate::fault::Fault;
use crate::plan::Plan;
use crate::sample::{QueryShape, SampleRow};

/// So that a slow query ends in good time, with a story that is only longer.
const MOST_TRIES: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Row(usize),
    Added(usize),
    Change(usize),
    /// A field of a source, which is NULL without this.
    Field(usize, usize),
}

pub fn shrink(judge: &mut Judge, shapes: &[QueryShape], scenario: &Scenario, fault: &Fault) -> Scenario {
    let second = scenario.second.clone().unwrap_or_default();
    let rows = (0..scenario.first.len()).map(Part::Row);
    let events = (0..second.changes.len()).map(Part::Change).chain((0..second.added.len()).map(Part::Added));
    let fields =
        idle_fields(judge.plan, shapes).into_iter().map(|(source, field)| Part::Field(source, field)).collect();
    let opening = |fault: &Fault| (fault.kind, fault.message.split(' ').next().map(String::from));

    let (mut removed, mut tries) = (FxHashSet::default(), 0);
    for mut parts in [events.collect_vec(), rows.collect(), fields] {
        // Halves first, then quarters, and so on. Single parts are tried until none can go.
        let mut size = parts.len();
        while size > 0 && tries < MOST_TRIES {
            let before = parts.len();
            for chunk in parts.clone().rchunks(size).take(MOST_TRIES - tries) {
                tries += 1;
                let fewer = removed.iter().chain(chunk).copied().collect();
                if judge.run(&without(scenario, &fewer)).is_err_and(|other| opening(&other) == opening(fault)) {
                    removed = fewer;
                    parts.retain(|part| !chunk.contains(part));
                }
            }
            size = if size > 1 { size.div_ceil(2).min(parts.len()) } else { usize::from(parts.len() < before) };
        }
    }
    without(scenario, &removed)
}

/// The fields that decide nothing about which rows come out, each after its source.
pub fn idle_fields(plan: &Plan, shapes: &[QueryShape]) -> Vec<(usize, usize)> {
    let fields = plan.sources.iter().enumerate().flat_map(|(position, source)| {
        let slots = shapes.iter().flat_map(|shape| &shape.slots).filter(move |slot| slot.source == position);
        let is_idle = move |field: &usize| {
            slots.clone().all(|slot| !slot.uses[*field].decides && !slot.uses[*field].decides_upstream)
                && !source.primary_key.contains(field)
                && source.stamp != Some(*field)
        };
        (0..source.fields.len()).filter(is_idle).map(move |field| (position, field))
    });
    fields.collect()
}

fn without(scenario: &Scenario, removed: &FxHashSet<Part>) -> Scenario {
    let kept = |part: Part| !removed.contains(&part);
    let emptied = |row: &SampleRow| {
        let values = row.values.iter().enumerate();
        let values =
            values.map(|(field, value)| if kept(Part::Field(row.source, field)) { value.clone() } else { Value::Null });
        SampleRow { values: values.collect(), ..row.clone() }
    };
    let rows = (0..scenario.first.len()).filter(|row| kept(Part::Row(*row))).collect_vec();
    let second = scenario.second.as_ref().map(|second| {
        let added =
            second.added.iter().enumerate().filter(|(at, _)| kept(Part::Added(*at))).map(|(_, row)| emptied(row));
        let changes = second.changes.iter().enumerate().filter_map(|(at, change)| {
            let is_kept = kept(Part::Change(at)) && kept(Part::Field(scenario.first[change.row].source, change.field));
            Some(RowChange { row: rows.binary_search(&change.row).ok().filter(|_| is_kept)?, ..change.clone() })
        });
        SecondRun { added: added.collect(), changes: changes.collect(), is_much_later: second.is_much_later }
    });
    Scenario { first: rows.iter().map(|row| emptied(&scenario.first[*row])).collect(), second }
}
