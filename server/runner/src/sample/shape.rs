//! What rows must look like to come out of a query: which fields are equal, and which values its filters ask for.

use cortex_model::sap::Kind;
use cortex_model::value::Value;
use itertools::Itertools;

use crate::plan::{Plan, SourceField};

/// One way through a plan's queries, which takes one branch of each `UNION`.
#[derive(Default)]
pub struct QueryShape {
    pub slots: Vec<Slot>,
    /// Some are empty, as their cells have moved to another.
    pub classes: Vec<Class>,
    /// The clients of all slots are in one class, whether or not the query joins on them.
    client: Option<usize>,
}

/// One use of a source, which needs a row of its own.
pub struct Slot {
    pub source: usize,
    /// Whether rows come out without it, as under an outer join or a subquery.
    pub is_optional: bool,
    /// Whether the table under test reads it itself, and not through a product.
    pub is_direct: bool,
    /// Whether the standards expect the table to follow its changes.
    pub is_followed: bool,
    /// One for each field of the source.
    pub uses: Vec<FieldUse>,
}

#[derive(Clone, Copy, Default)]
pub struct FieldUse {
    pub class: usize,
    /// Whether the table under test filters, joins, groups, sorts or keys on it.
    pub decides: bool,
    /// Likewise, a product upstream.
    pub decides_upstream: bool,
    /// Whether it feeds the unique key, or the join by which its row is looked up.
    pub is_in_key: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SlotField {
    pub slot: usize,
    pub field: usize,
}

/// Cells that the query holds equal.
#[derive(Default)]
pub struct Class {
    pub cells: Vec<SlotField>,
    pub conditions: Conditions,
}

/// What filters say of a value. Literals are read by the type of the field that they are compared with.
#[derive(Clone, Default)]
pub struct Conditions {
    /// Any of these passes.
    pub wanted: Vec<Value>,
    pub unwanted: Vec<Value>,
    /// Values that a `CASE` or the like looks for.
    pub notable: Vec<Value>,
    pub lowest: Option<Value>,
    pub highest: Option<Value>,
    /// Whether it is compared with a field of another row, as the ends of a validity are.
    pub is_range_end: bool,
}

impl QueryShape {
    pub(super) fn add_slot(&mut self, plan: &Plan, source: usize, is_optional: bool, is_direct: bool) -> usize {
        let (slot, fields) = (self.slots.len(), &plan.sources[source].fields);
        let uses = (0..fields.len()).map(|field| FieldUse { class: self.classes.len() + field, ..FieldUse::default() });
        self.slots.push(Slot { source, is_optional, is_direct, is_followed: false, uses: uses.collect() });
        let cells = (0..fields.len()).map(|field| SlotField { slot, field });
        self.classes.extend(cells.map(|cell| Class { cells: vec![cell], ..Class::default() }));
        if let Some(field) = fields.iter().position(SourceField::is_client) {
            let own = self.class_of(SlotField { slot, field });
            let client = *self.client.get_or_insert(own);
            self.merge(client, own);
        }
        slot
    }

    /// Two fields of one row stay apart, or else a node of a hierarchy would become its own parent.
    pub(super) fn equate(&mut self, left: SlotField, right: SlotField) {
        let (left, right) = (self.class_of(left), self.class_of(right));
        let cells = |class: usize| self.classes[class].cells.iter();
        if cells(left).cartesian_product(cells(right)).all(|(left, right)| left.slot != right.slot) {
            if self.client == Some(right) { self.merge(right, left) } else { self.merge(left, right) }
        }
    }

    fn merge(&mut self, kept: usize, other: usize) {
        if kept == other {
            return;
        }
        let Class { cells, conditions: more } = std::mem::take(&mut self.classes[other]);
        cells.iter().for_each(|cell| self.slots[cell.slot].uses[cell.field].class = kept);
        self.classes[kept].cells.extend(cells);
        let conditions = &mut self.classes[kept].conditions;
        conditions.wanted.extend(more.wanted);
        conditions.unwanted.extend(more.unwanted);
        conditions.notable.extend(more.notable);
        conditions.lowest = conditions.lowest.take().or(more.lowest);
        conditions.highest = conditions.highest.take().or(more.highest);
        conditions.is_range_end |= more.is_range_end;
    }

    pub fn class_of(&self, cell: SlotField) -> usize {
        self.slots[cell.slot].uses[cell.field].class
    }

    pub(super) fn conditions_of(&mut self, cell: SlotField) -> &mut Conditions {
        let class = self.class_of(cell);
        &mut self.classes[class].conditions
    }

    pub fn is_client(&self, class: usize) -> bool {
        self.client == Some(class)
    }

    pub fn field<'a>(&self, plan: &'a Plan, cell: SlotField) -> &'a SourceField {
        &plan.sources[self.slots[cell.slot].source].fields[cell.field]
    }

    pub fn cells(&self, slot: usize) -> impl Iterator<Item = SlotField> + use<> {
        (0..self.slots[slot].uses.len()).map(move |field| SlotField { slot, field })
    }

    /// The field of a class that says most about its values, and allows the shortest.
    pub fn leading_field<'a>(&self, plan: &'a Plan, class: usize) -> Option<&'a SourceField> {
        let fields = self.classes[class].cells.iter().map(|cell| self.field(plan, *cell));
        fields
            .min_by_key(|field| (field.is_guessed, field.length().unwrap_or(usize::MAX), field.sap.kind == Kind::Other))
    }

    /// Whether a joined row is picked by a flag, which may mark a single row, as that of the leading ledger does.
    pub fn is_flagged(&self, plan: &Plan, slot: usize) -> bool {
        let key = &plan.sources[self.slots[slot].source].primary_key;
        let is_set = |cell: SlotField| self.classes[self.class_of(cell)].conditions.wanted == [Value::text("X")];
        slot > 0 && self.cells(slot).any(|cell| !key.contains(&cell.field) && is_set(cell))
    }

    /// The fields whose values tell a slot's rows apart.
    ///
    /// That is its primary key, unless the query looks it up in a way that may well find one row though no key says so:
    /// by a flag for the default, by a validity, or in a table whose key is unknown. A second row would be a guess.
    pub fn identity(&self, plan: &Plan, slot: usize) -> Vec<usize> {
        let key = &plan.sources[self.slots[slot].source].primary_key;
        let class = |cell: &SlotField| &self.classes[self.class_of(*cell)];
        let is_fixed = |cell: &SlotField| class(cell).cells.len() > 1 || !class(cell).conditions.wanted.is_empty();
        let is_date =
            |field: usize| matches!(self.field(plan, SlotField { slot, field }).sap.kind, Kind::Date | Kind::ValidTo);
        let is_validity = |cell: SlotField| {
            let conditions = &class(&cell).conditions;
            let is_filtered = conditions.is_bounded() || !conditions.wanted.is_empty();
            conditions.is_range_end || is_filtered && is_date(cell.field) && key.iter().any(|field| is_date(*field))
        };
        let is_open = key.is_empty() || key.iter().any(|field| !is_fixed(&SlotField { slot, field: *field }));
        let is_vague = key.is_empty() || self.is_flagged(plan, slot) || self.cells(slot).any(is_validity);
        if slot > 0 && is_open && is_vague {
            self.cells(slot).filter(is_fixed).map(|cell| cell.field).collect()
        } else if key.is_empty() {
            self.cells(slot).map(|cell| cell.field).collect()
        } else {
            key.clone()
        }
    }
}

impl Conditions {
    pub fn allows(&self, value: &Value) -> bool {
        let is_outside =
            |bound: &Option<Value>, side| bound.as_ref().is_some_and(|it| value.is_null() || value.cmp(it) == side);
        (self.wanted.is_empty() || self.wanted.contains(value))
            && !self.unwanted.contains(value)
            && !is_outside(&self.lowest, std::cmp::Ordering::Less)
            && !is_outside(&self.highest, std::cmp::Ordering::Greater)
    }

    pub fn is_bounded(&self) -> bool {
        self.lowest.is_some() || self.highest.is_some()
    }
}
