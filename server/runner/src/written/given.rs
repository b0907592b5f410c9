//! The rows that a written test gives, filled in so that they join and load.

use cortex_model::test_files::WrittenRows;
use cortex_model::text::Location;
use cortex_model::value::Value;
use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::DateTime;
use rustc_hash::FxHashMap;

use crate::fault::Fault;
use crate::grid::Cells;
use crate::plan::{Plan, SourceTable};
use crate::relation::{Row, pick};
use crate::run::SourceRows;
use crate::sample::{Family, Flavour, QueryShape, Sampler, SlotField, converted};

/// The rows of one source, by its position in the plan.
pub type GivenRows = (usize, Vec<Cells>);

/// What the sources hold as a test goes on.
pub struct SourceState<'a> {
    pub rows: SourceRows,
    sampler: Sampler<'a>,
    /// For each shape, the values that a row gets where it leaves out a key field.
    defaults: Vec<Family>,
    /// The values that the first run gives to each class of each shape, in order.
    named: FxHashMap<(usize, usize), Vec<Value>>,
    newest_stamp: Option<DateTime>,
}

/// Reads each cell by its column's type. Tables and columns that the plan does not read are left out.
pub fn read(plan: &Plan, tables: &[WrittenRows], file: &Location) -> Result<Vec<GivenRows>, Fault> {
    let mut all = Vec::new();
    for (table, source) in tables.iter().filter_map(|table| Some((table, plan.source_called(&table.name)?))) {
        let layout = plan.sources[source].relation(Vec::new());
        all.push((source, super::typed_rows(table, &layout, &|name| plan.sources[source].position(name), file)?));
    }
    Ok(all)
}

impl<'a> SourceState<'a> {
    /// Rows are stamped an hour apart, in the order given, so that an overlap in the filter hides no missed change.
    pub fn new(plan: &'a Plan, shapes: &'a [QueryShape], first: &[GivenRows], now: DateTime) -> Self {
        let mut sampler = Sampler::new(plan, shapes);
        let defaults = (0..shapes.len()).map(|shape| sampler.family(shape, Flavour::Ordinary)).collect();
        let rows = plan.sources.iter().map(SourceTable::usual_rows).collect();
        let mut given = Self { rows, sampler, defaults, named: FxHashMap::default(), newest_stamp: None };
        first.iter().for_each(|rows| given.note_named(rows));

        let mut hours_ago = first.iter().map(|(_, rows)| rows.len() as i64).sum::<i64>() + 1;
        for (source, rows) in first {
            given.rows[*source].clear();
            let mut keys = FxHashMap::default();
            for cells in rows {
                hours_ago -= 1;
                let mut row = given.filled(*source, cells, now.saturating_sub(hours_ago.hours()));
                given.make_unique(*source, cells, &mut row, &mut keys);
                given.rows[*source].push(row);
            }
        }
        given
    }

    /// A row with a stored key changes only the fields that it names. Any other is added.
    pub fn change(&mut self, later: &[GivenRows], now: DateTime) {
        let after_newest = self.newest_stamp.map(|newest| newest.saturating_add(50.minutes()));
        let stamp = after_newest.into_iter().fold(now.saturating_sub(10.minutes()), DateTime::max);
        for (source, rows) in later {
            let key = self.key_of(*source);
            let stored = self.rows[*source].iter().enumerate().map(|(position, row)| (pick(row, &key), position));
            let stored: FxHashMap<_, _> = stored.filter(|_| !key.is_empty()).collect();
            for cells in rows {
                let row = self.filled(*source, cells, stamp);
                let Some(&position) = stored.get(&pick(&row, &key)) else {
                    self.rows[*source].push(row);
                    continue;
                };
                let is_changed =
                    |field: &usize| cells[*field].is_some() || self.plan().sources[*source].stamp == Some(*field);
                for field in (0..row.len()).filter(is_changed).collect_vec() {
                    self.rows[*source][position][field] = row[field].clone();
                }
            }
        }
    }

    fn plan(&self) -> &'a Plan {
        self.sampler.plan
    }

    fn note_named(&mut self, (source, rows): &GivenRows) {
        for field in 0..self.plan().sources[*source].fields.len() {
            for class in self.classes(*source, field).collect_vec() {
                let values = rows.iter().filter_map(|cells| cells[field].clone()).filter(|value| !value.is_null());
                self.named.entry(class).or_default().extend(values);
            }
        }
    }

    /// Each shape and class that a field is in.
    fn classes(&self, source: usize, field: usize) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        self.sampler.shapes.iter().enumerate().flat_map(move |(number, shape)| {
            let slots = shape.slots.iter().positions(move |slot| slot.source == source);
            slots.map(move |slot| (number, shape.class_of(SlotField { slot, field })))
        })
    }

    /// Where the dictionary has no key, the fields that the table's own key and joins read stand in for it.
    fn key_of(&self, source: usize) -> Vec<usize> {
        let known = &self.plan().sources[source];
        if !known.primary_key.is_empty() {
            return known.primary_key.clone();
        }
        let slots = self.sampler.shapes.iter().flat_map(|shape| &shape.slots).filter(|slot| slot.source == source);
        let keyed = slots.flat_map(|slot| slot.uses.iter().positions(|usage| usage.is_in_key));
        keyed.sorted().dedup().collect()
    }

    fn filled(&mut self, source: usize, cells: &Cells, stamp: DateTime) -> Row {
        let known = &self.plan().sources[source];
        let value = |(position, cell): (usize, &Option<Value>)| {
            let field = &known.fields[position];
            let default = || match self.classes(source, position).next() {
                _ if known.stamp == Some(position) => converted(&Value::Timestamp(stamp), field),
                Some((shape, class)) if known.primary_key.contains(&position) || field.is_client() => {
                    let named = self.named.get(&(shape, class)).and_then(|values| values.first());
                    converted(named.unwrap_or(&self.defaults[shape][class]), field)
                }
                _ => Value::Null,
            };
            cell.clone().unwrap_or_else(default)
        };
        let row = cells.iter().enumerate().map(value).collect_vec();
        if let Some(Value::Timestamp(stamp)) = known.stamp.map(|position| &row[position]) {
            self.newest_stamp = self.newest_stamp.max(Some(*stamp));
        }
        row
    }

    /// Numbers the rows that would otherwise share a key, in the last key field that they leave out.
    fn make_unique(&mut self, source: usize, cells: &Cells, row: &mut Row, repeats: &mut FxHashMap<Row, usize>) {
        let known = &self.plan().sources[source];
        let is_open = |position: &&usize| cells[**position].is_none() && !known.fields[**position].is_client();
        let Some(&position) = known.primary_key.iter().rfind(is_open) else { return };
        let count = repeats.entry(pick(row, &known.primary_key)).or_default();
        let repeat = std::mem::replace(count, *count + 1);
        let Some(class) = self.classes(source, position).next().filter(|_| repeat > 0) else { return };
        // The n-th such row of each table gets the same value, so that they join.
        let (field, values) = (&known.fields[position], self.named.entry(class).or_default());
        if values.is_empty() {
            values.push(row[position].clone());
        } else if repeat == 1 {
            *values = std::mem::take(values).into_iter().unique().collect();
        }
        while values.len() <= repeat {
            let day = crate::run::USUAL_DAY.saturating_sub((values.len() as i64).days());
            values.push(self.sampler.values.other(field, &row[position], day));
        }
        row[position] = converted(&values[repeat], field);
    }
}
