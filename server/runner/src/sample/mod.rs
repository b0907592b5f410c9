//! Makes a few rows for a plan's sources, from the dictionary and from the query's own joins and filters.
//!
//! A *family* is one row for each slot of a [`QueryShape`], with values that make them join. Each has a [`Flavour`], and a
//! *variation* of one has another value in a key, as a second item has.

mod conditions;
mod shape;
mod values;
mod walk;

use cortex_model::conventions::StoredTable;
use cortex_model::sap::Kind;
use cortex_model::value::Value;
use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::{Date, DateTime};
use rustc_hash::FxHashSet;

pub use self::shape::{QueryShape, SlotField};
use self::values::CURRENCIES;
pub use self::values::{Values, blank};
pub use self::walk::shapes;
use crate::plan::{Plan, SourceField};
use crate::relation::{Row, pick};
use crate::run::{SourceRows, USUAL_DAY};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flavour {
    Ordinary,
    /// In yen, with letters in material and partner numbers, and with the values that a `CASE` looks for.
    Yen,
    /// In dinars, and cleared, rejected or blocked where the query lets such rows through.
    Dinar,
    Zeros,
    BlankDates,
    /// Without the rows that an outer join can do without.
    Unpartnered,
    /// With deadlines that have not come yet.
    Pending,
    /// Of today.
    Fresh,
}

/// A value for each class of a shape.
pub type Family = Vec<Value>;

#[derive(Clone, Hash)]
pub struct SampleRow {
    pub source: usize,
    pub values: Row,
    /// The shape and the slot that it was made for.
    pub origin: (usize, usize),
    pub flavour: Flavour,
}

pub struct Sampler<'a> {
    pub plan: &'a Plan,
    pub shapes: &'a [QueryShape],
    pub values: Values,
    families: i32,
    /// Each source's keys so far, and each slot's identities.
    taken: FxHashSet<(usize, Vec<usize>, Row)>,
    next_stamp: DateTime,
}

impl<'a> Sampler<'a> {
    pub fn new(plan: &'a Plan, shapes: &'a [QueryShape]) -> Self {
        let next_stamp = USUAL_DAY.saturating_sub(60.days()).at(8, 0, 0, 0);
        Self { plan, shapes, values: Values::default(), families: 0, taken: FxHashSet::default(), next_stamp }
    }

    /// A family of each flavour for each shape.
    pub fn few_rows(&mut self, flavours: &[Flavour]) -> Vec<SampleRow> {
        let families = (0..self.shapes.len()).cartesian_product(flavours);
        families.flat_map(|(shape, flavour)| self.new_rows(shape, *flavour)).collect()
    }

    pub fn new_rows(&mut self, shape: usize, flavour: Flavour) -> Vec<SampleRow> {
        let family = self.family(shape, flavour);
        self.rows(shape, &family, flavour)
    }

    pub fn family(&mut self, shape: usize, flavour: Flavour) -> Family {
        self.families += 1;
        (0..self.shapes[shape].classes.len()).map(|class| self.value(&self.shapes[shape], class, flavour)).collect()
    }

    /// The family's rows, less those whose key an earlier row has. Each is stamped an hour after the one before.
    pub fn rows(&mut self, number: usize, family: &Family, flavour: Flavour) -> Vec<SampleRow> {
        let (shape, mut rows) = (&self.shapes[number], Vec::new());
        for (position, slot) in shape.slots.iter().enumerate() {
            let source = &self.plan.sources[slot.source];
            let cells = slot.uses.iter().zip(&source.fields);
            let mut values = cells.map(|(usage, field)| converted(&family[usage.class], field)).collect_vec();
            let keys = [shape.identity(self.plan, position), source.primary_key.clone()];
            let keys = keys.into_iter().enumerate().filter(|(at, key)| *at == 0 || !key.is_empty());
            let keys = keys.map(|(_, key)| (slot.source, key.clone(), pick(&values, &key))).collect_vec();
            if flavour == Flavour::Unpartnered && slot.is_optional || keys.iter().any(|key| self.taken.contains(key)) {
                continue;
            }
            self.taken.extend(keys);
            self.next_stamp = self.next_stamp.saturating_add(1.hour()).min(USUAL_DAY.at(0, 0, 0, 0));
            let stamp = if flavour == Flavour::Fresh { USUAL_DAY.at(6, 0, 0, 0) } else { self.next_stamp };
            source
                .stamp
                .into_iter()
                .for_each(|at| values[at] = converted(&Value::Timestamp(stamp), &source.fields[at]));
            rows.push(SampleRow { source: slot.source, values, origin: (number, position), flavour });
        }
        rows
    }

    /// The classes that hold a part of some key, and may hold another value.
    pub fn key_classes(&self, shape: usize) -> Vec<usize> {
        let shape = &self.shapes[shape];
        let flagged = (0..shape.slots.len()).filter(|slot| shape.is_flagged(self.plan, *slot));
        let single = flagged.filter_map(|slot| self.free_key_class(shape, slot)).collect_vec();
        let classes = (0..shape.slots.len()).flat_map(|slot| self.key_of(shape, slot));
        classes
            .unique()
            .filter(|class| !single.contains(class) && !shape.classes[*class].conditions.is_bounded())
            .collect()
    }

    /// The last part of a slot's key that the query leaves free, such as an item's number.
    pub fn free_key_class(&self, shape: &QueryShape, slot: usize) -> Option<usize> {
        self.key_of(shape, slot).into_iter().rfind(|class| is_free(shape, *class))
    }

    /// The same family with another value in one class, and in as few others as keep its rows possible.
    pub fn variation(&mut self, shape: usize, family: &Family, class: usize) -> Family {
        let (shape, mut varied) = (&self.shapes[shape], vec![class]);
        loop {
            let consequences = (0..shape.slots.len()).flat_map(|slot| self.consequences(shape, slot, &varied));
            let further = consequences.filter(|class| !varied.contains(class)).unique().collect_vec();
            if further.is_empty() {
                break;
            }
            varied.extend(further);
        }
        let mut family = family.clone();
        for class in varied {
            let wanted = shape.classes[class].conditions.wanted.iter().find(|it| **it != family[class]).cloned();
            let Some(field) = shape.leading_field(self.plan, class) else { continue };
            let day = self.day(Flavour::Ordinary);
            family[class] = wanted.unwrap_or_else(|| self.values.other(field, &family[class], day));
        }
        family
    }

    /// The classes that must vary for a slot, given that these do.
    fn consequences(&self, shape: &QueryShape, slot: usize, varied: &[usize]) -> Vec<usize> {
        let (key, uses) = (self.key_of(shape, slot), &shape.slots[slot].uses);
        let is_new = key.iter().any(|class| varied.contains(class));
        if !uses.iter().any(|usage| varied.contains(&usage.class)) {
            return Vec::new();
        }
        if !is_new && !key.is_empty() {
            // One row cannot hold both values, so a second row must.
            return self.free_key_class(shape, slot).into_iter().collect();
        }
        let source = &self.plan.sources[shape.slots[slot].source];
        let is_only_client = key.iter().all(|class| shape.is_client(*class) || !varied.contains(class));
        let may_be_unique = |cell: &SlotField| {
            key.is_empty()
                || !is_only_client
                    && !source.primary_key.contains(&cell.field)
                    && !is_shared(&source.table, &source.fields[cell.field])
        };
        shape
            .cells(slot)
            .filter(may_be_unique)
            .map(|cell| shape.class_of(cell))
            .filter(|it| is_free(shape, *it))
            .collect()
    }

    fn key_of(&self, shape: &QueryShape, slot: usize) -> Vec<usize> {
        let key = &self.plan.sources[shape.slots[slot].source].primary_key;
        key.iter().map(|field| shape.class_of(SlotField { slot, field: *field })).collect()
    }

    fn day(&self, flavour: Flavour) -> Date {
        // A merge that looks only at recent partitions is meant for rows that are recent.
        let is_recent = flavour == Flavour::Fresh || self.plan.table.merge_condition.is_some();
        if is_recent { USUAL_DAY } else { USUAL_DAY.saturating_sub((120 - self.families % 55).days()) }
    }

    fn value(&mut self, shape: &QueryShape, class: usize, flavour: Flavour) -> Value {
        let Some(field) = shape.leading_field(self.plan, class) else { return Value::Null };
        let (conditions, day) = (&shape.classes[class].conditions, self.day(flavour));
        if flavour == Flavour::Pending
            && field.sap.kind == Kind::Date
            && conditions.wanted.is_empty()
            && !field.sap.is_key
        {
            return values::on_day(USUAL_DAY.saturating_add(30.days()), field).unwrap_or_default();
        }
        let usual = self.values.usual(field, day);
        let special = self.special(shape, class, field, &usual, flavour);
        let turn = if shape.is_client(class) { 0 } else { self.families as usize - 1 };
        let wanted =
            conditions.wanted.iter().cycle().skip(turn % conditions.wanted.len().max(1)).take(conditions.wanted.len());
        let candidates = special.into_iter().chain(wanted.cloned()).chain([usual.clone()]);
        let bounds = [conditions.lowest.clone(), conditions.highest.clone()].into_iter().flatten();
        let allowed = candidates.chain(bounds).find(|value| conditions.allows(value));
        allowed.unwrap_or_else(|| self.values.other(field, &usual, day))
    }

    /// What a flavour puts in place of the usual value.
    fn special(
        &mut self,
        shape: &QueryShape,
        class: usize,
        field: &SourceField,
        usual: &Value,
        flavour: Flavour,
    ) -> Option<Value> {
        let cells = &shape.classes[class].cells;
        let decides =
            cells.iter().map(|it| shape.slots[it.slot].uses[it.field]).any(|it| it.decides || it.decides_upstream);
        let is_price_unit = || {
            let siblings = cells.iter().map(|cell| &self.plan.sources[shape.slots[cell.slot].source].table);
            let mut raw = siblings.filter_map(|table| if let StoredTable::Sap(raw) = table { Some(raw) } else { None });
            raw.any(|raw| raw.fields().any(|price| price.price_unit.as_ref() == Some(&field.name)))
        };
        let starts_at_zero =
            || matches!(field.sap.kind, Kind::Amount | Kind::Quantity | Kind::ValidTo) || is_price_unit();
        match (flavour, field.sap.kind) {
            (Flavour::Yen, Kind::Currency) => Some(Value::text(CURRENCIES[1])),
            (Flavour::Dinar, Kind::Currency) => Some(Value::text(CURRENCIES[2])),
            (Flavour::Yen, _) if !shape.is_client(class) => {
                values::with_letters(field, usual).or_else(|| shape.classes[class].conditions.notable.first().cloned())
            }
            (Flavour::Dinar, _) if field.sap.changes.is_some() && !field.sap.is_key => {
                Some(self.values.other(field, usual, self.day(flavour)))
            }
            (Flavour::Zeros, _) if starts_at_zero() => Some(blank(field)),
            (Flavour::BlankDates, Kind::Date) if field.sap.may_be_blank || !decides && !field.sap.is_key => {
                Some(blank(field))
            }
            _ => None,
        }
    }
}

/// The rows of each source, with what it usually holds.
pub fn source_rows<'r>(plan: &Plan, rows: impl IntoIterator<Item = &'r SampleRow>) -> SourceRows {
    let mut all: SourceRows = plan.sources.iter().map(|source| source.usual_rows()).collect();
    rows.into_iter().for_each(|row| all[row.source].push(row.values.clone()));
    all
}

/// A value of one field for another that is joined to it, perhaps through a cast.
pub fn converted(value: &Value, field: &SourceField) -> Value {
    match value {
        Value::Null => Value::Null,
        Value::Date(day) if field.of != cortex_sql::types::Type::Date => {
            values::on_day(*day, field).unwrap_or_default()
        }
        _ => Value::read(&value.to_string(), &field.of).unwrap_or_else(|_| blank(field)),
    }
}

fn is_free(shape: &QueryShape, class: usize) -> bool {
    let conditions = &shape.classes[class].conditions;
    !shape.is_client(class) && conditions.wanted.is_empty() && !conditions.is_bounded() && !conditions.is_range_end
}

/// Whether several rows are known to share a value of this field. One such as `objnr` may be a key of its own.
fn is_shared(table: &StoredTable, field: &SourceField) -> bool {
    let StoredTable::Sap(raw) = table else { return false };
    let is_reference = field.sap.identifies.iter().any(|entity| entity.table != raw.name)
        || raw.joins.iter().any(|join| join.fields.iter().any(|(from, _)| *from == field.name));
    is_reference
        || field.sap.values.is_some()
        || field.sap.changes.is_some()
        || !matches!(field.sap.kind, Kind::Other | Kind::Amount | Kind::Quantity)
        || field.length().is_some_and(|length| length <= 4)
}
