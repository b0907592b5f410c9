//! The joins between raw tables that are known to be right.
//!
//! A join is declared by the built-in dictionary, or follows from what fields identify. Equal names are no evidence:
//! `vbeln` is an order's number in `vbap` and a delivery's in `lips`.

use itertools::Itertools;

use super::table::{Field, Table};
use crate::text::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StandardJoin {
    pub from: Name,
    pub to: Name,
    /// Pairs of a field of `from` and its equal in `to`. The client and a text table's language are never among them.
    pub fields: Vec<(Name, Name)>,
    /// Pairs that are written too, but that a query may do without, such as the end dates of a record and of its text.
    pub further: Vec<(Name, Name)>,
    pub constants: Vec<JoinConstant>,
    /// Whether it links a document to one that precedes or follows it, which need not exist.
    pub is_flow: bool,
}

/// A field that says which kind of document a reference is to, with the values for the table that is joined.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JoinConstant {
    /// One of the two tables of the join.
    pub table: Name,
    pub field: Name,
    pub values: Vec<Name>,
}

/// How good a join is for adding a table to others. A greater one is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Merit {
    /// It multiplies the rows. The more fields it has the less it does, and the latest table has the finest rows.
    FindsMany {
        is_declared: bool,
        fields: usize,
        /// A lookup may have found nothing, as for a material without a text.
        is_from_rows: bool,
        position: usize,
    },
    FindsOne {
        is_declared: bool,
        is_within_document: bool,
        nearness_to_first: usize,
    },
}

/// A table that a query reads already.
#[derive(Clone, Copy)]
pub struct Joined<'a> {
    pub table: &'a Table,
    /// Whether it was joined only to describe another table's rows, as a customer describes an order.
    pub is_lookup: bool,
}

impl StandardJoin {
    pub fn reversed(&self) -> Self {
        let swapped = |pairs: &[(Name, Name)]| pairs.iter().map(|(from, to)| (to.clone(), from.clone())).collect();
        Self {
            from: self.to.clone(),
            to: self.from.clone(),
            fields: swapped(&self.fields),
            further: swapped(&self.further),
            constants: self.constants.clone(),
            is_flow: self.is_flow,
        }
    }

    /// Every pair of fields that is written.
    pub fn pairs(&self) -> impl Iterator<Item = &(Name, Name)> + Clone {
        self.fields.iter().chain(&self.further)
    }

    /// Whether both tables have the fields that it needs.
    pub fn fits(&self, from: &Table, to: &Table) -> bool {
        let owner = |constant: &JoinConstant| if constant.table == from.name { from } else { to };
        self.pairs().all(|(left, right)| from.field(left).is_some() && to.field(right).is_some())
            && self.constants.iter().all(|constant| owner(constant).field(&constant.field).is_some())
    }

    /// Whether it finds at most one row of `to` in each language.
    pub fn finds_one(&self, to: &Table) -> bool {
        !to.keys.is_empty() && to.business_key().all(|key| self.pairs().any(|(_, right)| right == key))
    }

    /// Whether the rows that it finds are parts of the row that it starts from, as items are of a header.
    fn finds_parts(&self, to: &Table) -> bool {
        self.fields.iter().all(|(_, right)| to.keys.contains(right))
    }
}

impl Table {
    /// The first declared join from this table to `other`, whichever of the two declares it.
    pub fn join_to(&self, other: &Table) -> Option<StandardJoin> {
        self.declared_joins_to(other).next()
    }

    /// Every right join from this table to `other`: the declared ones, or else one on the key of either.
    pub fn joins_to(&self, other: &Table) -> Vec<StandardJoin> {
        let mut joins = self.declared_joins_to(other).collect_vec();
        if joins.is_empty() {
            joins.extend(self.lookup_of(other).or_else(|| Some(other.lookup_of(self)?.reversed())));
        }
        joins
    }

    /// The best right join to this table from one of `earlier`, with the position of that one.
    ///
    /// It never leads from a lookup to unrelated rows, as from an order's customer to all of that customer's deliveries.
    pub fn best_join_from(&self, earlier: &[Joined]) -> Option<(usize, StandardJoin)> {
        let candidates = earlier.iter().enumerate().filter_map(|(position, from)| {
            let join = from.table.joins_to(self).into_iter().find(|join| join.fits(from.table, self))?;
            let is_declared = from.table.join_to(self).is_some();
            let merit = if join.finds_one(self) {
                let nearness_to_first = earlier.len() - position;
                Merit::FindsOne { is_declared, is_within_document: !join.is_flow, nearness_to_first }
            } else if !from.is_lookup || join.is_flow || join.finds_parts(self) || from.table.refers_to(self) {
                Merit::FindsMany { is_declared, fields: join.fields.len(), is_from_rows: !from.is_lookup, position }
            } else {
                return None;
            };
            Some((merit, position, join))
        });
        candidates.max_by_key(|(merit, ..)| *merit).map(|(_, position, join)| (position, join))
    }

    /// Whether this table declares a join to `other`, as an item does to its header and a delivery to its order.
    pub fn refers_to(&self, other: &Table) -> bool {
        self.joins.iter().any(|join| join.to == other.name)
    }

    /// What ties each row of this table to one of `items`, once both are joined to their header.
    pub fn item_join_from(&self, items: &Table) -> Option<StandardJoin> {
        let join = self.item_joins.iter().find(|join| join.to == items.name)?.reversed();
        join.fits(items, self).then_some(join)
    }

    /// The key fields that `join` leaves open, and that tie each row of this table to one of `other`, as a plant does.
    pub fn narrowing_join_from(&self, other: &Table, join: &StandardJoin) -> Option<StandardJoin> {
        let is_plain = |it: &StandardJoin| !it.is_flow && it.constants.is_empty() && it.further.is_empty();
        let mut joins = other.joins_to(self).into_iter().filter(|it| is_plain(it) && it.fits(other, self));
        let mut narrowing = joins.find(|it| it.finds_parts(self) && it.reversed().finds_one(other))?;
        narrowing.fields.retain(|(_, own)| join.pairs().all(|(_, joined)| joined != own));
        (!narrowing.fields.is_empty()).then_some(narrowing)
    }

    /// The join on the key of `other`, where an export says that an amount of this table has its currency there.
    ///
    /// That vouches for the two being related, so a field of the key's name will do unless it means something else.
    pub(super) fn reference_to(&self, other: &Table) -> Option<StandardJoin> {
        self.join_on_key(other, |key| {
            let namesake = || self.field(&key.name).filter(|field| !field.is_unrelated_to(key));
            self.holder_of(other, key).or_else(namesake)
        })
    }

    fn declared_joins_to(&self, other: &Table) -> impl Iterator<Item = StandardJoin> {
        let own = self.joins.iter().filter(|join| join.to == other.name).cloned();
        own.chain(other.joins.iter().filter(|join| join.to == self.name).map(StandardJoin::reversed))
    }

    /// The join that finds one row of `other`, if this table identifies each thing that its key does.
    fn lookup_of(&self, other: &Table) -> Option<StandardJoin> {
        self.join_on_key(other, |key| self.holder_of(other, key))
    }

    fn join_on_key<'a>(&'a self, other: &Table, holder: impl Fn(&Field) -> Option<&'a Field>) -> Option<StandardJoin> {
        let pair = |key: &Name| Some((holder(other.field(key)?)?.name.clone(), key.clone()));
        let fields: Vec<_> = other.business_key().map(pair).collect::<Option<_>>()?;
        (!fields.is_empty()).then(|| StandardJoin {
            from: self.name.clone(),
            to: other.name.clone(),
            fields,
            ..StandardJoin::default()
        })
    }

    /// The field that holds values of `key`, a key field of `other`. Of several, only one of the key's name will do.
    fn holder_of(&self, other: &Table, key: &Field) -> Option<&Field> {
        // SAP notes a foreign key on the field that stands for the last field of the check table's key.
        let is_last = other.business_key().last() == Some(&key.name);
        let holds_key = |field: &&Field| {
            let is_checked_alike =
                |checked: &Name| is_last && *checked == other.name || key.check_table.as_ref() == Some(checked);
            field.identifies_one_of(key) || field.check_table.as_ref().is_some_and(is_checked_alike)
        };
        self.field(&key.name).filter(holds_key).or_else(|| self.fields().filter(holds_key).exactly_one().ok())
    }

    /// The key without the client and the language.
    fn business_key(&self) -> impl Iterator<Item = &Name> {
        self.keys.iter().filter(|&key| self.client.as_ref() != Some(key) && self.language.as_ref() != Some(key))
    }
}

impl Field {
    /// Whether this always identifies one kind of thing, which `other` identifies too.
    pub fn identifies_one_of(&self, other: &Field) -> bool {
        matches!(&self.identifies[..], [only] if other.identifies.contains(only))
    }

    /// Whether the two are known never to identify the same kind of thing.
    pub fn is_unrelated_to(&self, other: &Field) -> bool {
        let are_known = !self.identifies.is_empty() && !other.identifies.is_empty();
        are_known && !self.identifies.iter().any(|entity| other.identifies.contains(entity))
    }
}
