//! The rows of a generated test, and what happens to them between two runs.

use cortex_model::conventions::SapQuery;
use cortex_model::sap::Kind;
use cortex_model::value::Value;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::DateTime;
use rustc_hash::FxHashSet;

use crate::plan::{Plan, SourceField};
use crate::run::{SourceRows, USUAL_DAY, first_run_on};
use crate::sample::{Flavour, QueryShape, SampleRow, Sampler, blank, converted, source_rows};

/// What real data holds beside the ordinary.
const FLAVOURS: [Flavour; 5] =
    [Flavour::Yen, Flavour::Dinar, Flavour::Zeros, Flavour::BlankDates, Flavour::Unpartnered];

/// A first run, and perhaps a second.
#[derive(Clone, Hash)]
pub struct Scenario {
    pub first: Vec<SampleRow>,
    pub second: Option<SecondRun>,
}

#[derive(Clone, Default, Hash)]
pub struct SecondRun {
    pub added: Vec<SampleRow>,
    pub changes: Vec<RowChange>,
    /// Whether it is more than a year later, and not an hour.
    pub is_much_later: bool,
}

#[derive(Clone, Hash)]
pub struct RowChange {
    /// Among the rows of the first run.
    pub row: usize,
    pub field: usize,
    pub value: Value,
}

/// The rows that all scenarios of a table start from, and each second run that is tried on them.
#[derive(Hash)]
pub struct Trial {
    pub first: Vec<SampleRow>,
    pub second_runs: Vec<SecondRun>,
}

impl Trial {
    pub fn new(snapshot: &Snapshot, sampler: &mut Sampler) -> Self {
        let (plan, shapes) = (sampler.plan, sampler.shapes);
        let mut first = Vec::new();
        let mut late = vec![Vec::new(); plan.sources.len()];
        let follows_stamps = plan.table.incremental_run.is_some() && follows_stamps(snapshot, plan);
        for (number, shape) in shapes.iter().enumerate() {
            let ordinary = sampler.family(number, Flavour::Ordinary);
            first.extend(sampler.rows(number, &ordinary, Flavour::Ordinary));
            for class in sampler.key_classes(number) {
                let variation = sampler.variation(number, &ordinary, class);
                first.extend(sampler.rows(number, &variation, Flavour::Ordinary));
            }
            FLAVOURS.iter().for_each(|flavour| first.extend(sampler.new_rows(number, *flavour)));
            for slot in (0..shape.slots.len()).filter(|slot| follows_stamps && may_arrive_late(shape, *slot)) {
                // One row whose partners are all there, and one beside a row that is loaded.
                let sibling =
                    sampler.free_key_class(shape, slot).map(|class| sampler.variation(number, &ordinary, class));
                for family in std::iter::once(sampler.family(number, Flavour::Ordinary)).chain(sibling) {
                    let rows = sampler.rows(number, &family, Flavour::Ordinary).into_iter();
                    rows.for_each(
                        |row| if row.origin.1 == slot { late[row.source].push(row) } else { first.push(row) },
                    );
                }
            }
        }
        if plan.table.incremental_run.is_none() {
            return Self { first, second_runs: Vec::new() };
        }

        let mut second_runs = Vec::new();
        if follows_stamps {
            // These set how far the table is loaded, so that no overlap reloads the others.
            first.extend(sampler.few_rows(&[Flavour::Fresh]));
            for (source, added) in late.into_iter().enumerate() {
                let changes = changes(sampler, &first, source);
                second_runs.extend((!added.is_empty() || !changes.is_empty()).then_some(SecondRun {
                    added,
                    changes,
                    is_much_later: false,
                }));
            }
        } else {
            // A table that goes by dates or numbers of its own is meant for documents that are only ever added.
            second_runs.push(SecondRun { added: sampler.few_rows(&[Flavour::Fresh]), ..SecondRun::default() });
        }
        if second_runs.is_empty() {
            second_runs.push(SecondRun::default());
        }
        if plan.tested.view(snapshot).main_query(true).is_some_and(|view| super::clock::is_frozen(view.query)) {
            first.extend(sampler.few_rows(&[Flavour::Pending]));
            second_runs.push(SecondRun { is_much_later: true, ..SecondRun::default() });
        }
        Self { first, second_runs }
    }
}

impl Scenario {
    pub fn first_time() -> DateTime {
        first_run_on(USUAL_DAY)
    }
}

impl SecondRun {
    pub fn time(&self) -> DateTime {
        if self.is_much_later {
            first_run_on(USUAL_DAY.saturating_add(400.days()))
        } else {
            Scenario::first_time().saturating_add(1.hour())
        }
    }

    /// What the sources hold by then.
    pub fn rows(&self, plan: &Plan, first: &[SampleRow]) -> SourceRows {
        let mut rows = [first, &self.added].concat();
        self.changes.iter().for_each(|change| rows[change.row].values[change.field] = change.value.clone());
        for position in self.changes.iter().map(|change| change.row).chain(first.len()..rows.len()).collect_vec() {
            let (row, stamp) = (&mut rows[position], Value::Timestamp(self.time().saturating_sub(10.minutes())));
            let source = &plan.sources[row.source];
            source.stamp.into_iter().for_each(|at| row.values[at] = converted(&stamp, &source.fields[at]));
        }
        source_rows(plan, &rows)
    }

    /// The sources in which something happens.
    pub fn sources(&self, first: &[SampleRow]) -> Vec<usize> {
        let changed = self.changes.iter().map(|change| first[change.row].source);
        changed.chain(self.added.iter().map(|row| row.source)).sorted().dedup().collect()
    }
}

/// Whether an incremental run picks its rows by their stamps, or else reads them all.
fn follows_stamps(snapshot: &Snapshot, plan: &Plan) -> bool {
    let table = plan.tested.view(snapshot);
    let Some((full, incremental)) = table.main_query(false).zip(table.main_query(true)) else { return false };
    let compares_stamps = |query: &SapQuery| {
        query.selects().any(|(select, _)| !query.filtered_tables(select).is_empty())
            || !query.incremental_filters().is_empty()
    };
    let reads_itself = incremental.query.stored_tables().any(|(table, _)| incremental.query.is_own(table));
    let has_own_scripts = table.queries().any(|view| view.query.sql.role != cortex_model::render::Role::Query);
    compares_stamps(incremental.query) || full.sql() == incremental.sql() && !reads_itself && !has_own_scripts
}

/// A product fills in NULLs for a row that is not there yet, which its readers cannot be blamed for.
fn may_arrive_late(shape: &QueryShape, slot: usize) -> bool {
    let slot = &shape.slots[slot];
    slot.is_followed && (slot.is_direct || !slot.is_optional)
}

/// New values in one source's rows in yen and in dinars.
fn changes(sampler: &mut Sampler, first: &[SampleRow], source: usize) -> Vec<RowChange> {
    let (plan, shapes) = (sampler.plan, sampler.shapes);
    let known = &plan.sources[source];
    // Without a key, nothing can replace a stored row, unless a pre-operation deletes it.
    let can_replace =
        !plan.table.unique_key.is_empty() || plan.table.incremental_run.as_ref().is_some_and(|run| run.len() > 1);
    if known.stamp.is_none() || !can_replace {
        return Vec::new();
    }
    let uses = |field: usize| {
        let slots = shapes.iter().flat_map(|shape| &shape.slots).filter(move |slot| slot.source == source);
        slots.map(move |slot| slot.uses[field])
    };
    let fixed: FxHashSet<_> = known.primary_key.iter().copied().chain(known.stamp).collect();
    let mut changes = Vec::new();
    for (position, row) in first.iter().enumerate().filter(|(_, row)| row.source == source) {
        let slot = &shapes[row.origin.0].slots[row.origin.1];
        for (at, field) in known.fields.iter().enumerate().filter(|(at, _)| !fixed.contains(at)) {
            let (decides, current) = (uses(at).any(|usage| usage.decides), &row.values[at]);
            let is_measure = matches!(field.sap.kind, Kind::Amount | Kind::Quantity);
            let value = match row.flavour {
                _ if uses(at).any(|usage| usage.decides_upstream) || stays(field) => continue,
                Flavour::Yen if field.sap.changes.is_some() && (slot.is_followed || decides && slot.is_direct) => {
                    moved_on(sampler, &shapes[row.origin.0], slot.uses[at].class, field, current)
                }
                _ if !slot.is_followed || field.sap.changes.is_some() => continue,
                Flavour::Yen if is_measure || !decides => sampler.values.other(field, current, USUAL_DAY),
                Flavour::Dinar if is_measure && decides => blank(field),
                _ => continue,
            };
            changes.extend((value != *current).then_some(RowChange { row: position, field: at, value }));
        }
    }
    changes
}

fn stays(field: &SourceField) -> bool {
    field.is_client() || field.sap.kind == Kind::Technical
}

/// The next state of a field that changes as its document ages: if possible, one that the query no longer wants.
fn moved_on(sampler: &mut Sampler, shape: &QueryShape, class: usize, field: &SourceField, current: &Value) -> Value {
    let is_set_for_good = field.sap.changes.is_some_and(|it| it.is_final()) && *current != blank(field);
    let unwanted = shape.classes[class].conditions.unwanted.iter().find(|value| !value.is_null());
    match unwanted {
        _ if is_set_for_good => current.clone(),
        Some(unwanted) => unwanted.clone(),
        None => sampler.values.other(field, current, USUAL_DAY),
    }
}
