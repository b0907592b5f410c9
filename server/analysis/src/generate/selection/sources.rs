//! The raw tables of a select, and how they are joined.

use std::ops::Index;

use cortex_model::conventions;
use cortex_model::project::SapVersion;
use cortex_model::sap::{CurrencyKey, Field, Joined, RECORD_STAMP, StandardJoin};
use cortex_model::text::Name;
use cortex_sql::keywords;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::MAIN;
use crate::edits::sql::free_name;
use crate::edits::{Refusal, patterns};
use crate::generate::foundation::{Foundation, RawTable};

pub(in crate::generate) struct Sources<'a> {
    pub foundation: &'a Foundation<'a>,
    /// The SAP versions that have every table and field so far.
    pub versions: Vec<SapVersion>,
    list: Vec<Source>,
}

pub(in crate::generate) struct Source {
    pub alias: String,
    pub table: RawTable,
    link: Option<Link>,
    /// Whether the user asked for it. The others only lead to a currency key.
    is_chosen: bool,
}

struct Link {
    parent: usize,
    join: StandardJoin,
    is_inner: bool,
    /// A further source, such as the parent's items, and what ties each row to one of its rows.
    item: Option<(usize, StandardJoin)>,
}

impl<'a> Sources<'a> {
    pub fn new(foundation: &'a Foundation<'a>, table: RawTable, versions: &[SapVersion]) -> Result<Self, Refusal> {
        table.check_known()?;
        let mut sources = Self { foundation, versions: versions.to_vec(), list: Vec::new() };
        sources.push(table, None, true)?;
        Ok(sources)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Source> {
        self.list.iter()
    }

    pub fn chosen(&self) -> impl Iterator<Item = (usize, &Source)> {
        self.list.iter().enumerate().filter(|(_, source)| source.is_chosen)
    }

    /// Joins tables, which may come in any order, each to the source that has the best join to it.
    pub fn join(&mut self, names: &[String]) -> Result<(), Refusal> {
        let mut pending: Vec<RawTable> = Vec::new();
        for name in names {
            let table = self.foundation.table(name)?;
            table.check_known()?;
            if self.iter().map(|source| &source.table).chain(&pending).any(|other| other.sap.name == table.sap.name) {
                return Err(Refusal(format!("`{name}` is named twice.")));
            }
            pending.push(table);
        }
        while !pending.is_empty() {
            let (position, link) = self.next_link(&pending).ok_or_else(|| self.no_join(&pending))?;
            self.push(pending.remove(position), Some(link), true)?;
        }
        Ok(())
    }

    /// The first of `pending` that can be joined and would gain nothing by waiting for another, with its link.
    fn next_link(&self, pending: &[RawTable]) -> Option<(usize, Link)> {
        let links = pending.iter().enumerate().filter_map(|(position, table)| Some((position, self.link_to(table)?)));
        let mut links = links.collect_vec();
        let rank = |(position, link): &(usize, Link)| {
            let table = &pending[*position].sap;
            let is_declared = self[link.parent].table.sap.join_to(table).is_some();
            // Joined to their header first, schedule lines would be paired with every item of it.
            let precedes = |(other, _): &(usize, Link)| {
                let other = &pending[*other].sap;
                let keeps_fields = |join: StandardJoin| {
                    link.join.fields.iter().all(|(_, own)| join.pairs().any(|(_, joined)| joined == own))
                };
                table.refers_to(other) && (link.join.is_flow || other.join_to(table).is_some_and(keeps_fields))
                    || table.item_join_from(other).is_some()
            };
            (!is_declared, !link.join.finds_one(table) && links.iter().any(precedes))
        };
        let best = links.iter().position_min_by_key(rank)?;
        Some(links.swap_remove(best))
    }

    fn link_to(&self, table: &RawTable) -> Option<Link> {
        let earlier = self.iter().map(|source| Joined { table: &source.table.sap, is_lookup: source.is_lookup() });
        let (parent, join) = table.sap.best_join_from(&earlier.collect_vec())?;
        // Items bring their own key fields, which must not be null. A later document need not exist yet.
        let is_item = !join.is_flow && table.sap.refers_to(&self[parent].table.sap);
        let is_inner =
            is_item && self[parent].is_in_every_row() && open_key(table, &join).is_some_and(|open| !open.is_empty());
        let item = self.finer_than(parent).find_map(|it| Some((it, table.sap.item_join_from(&self[it].table.sap)?)));
        let narrowing = || {
            let mut others = self.iter().enumerate().filter(|(at, source)| *at != parent && !source.is_lookup());
            others.find_map(|(at, source)| Some((at, table.sap.narrowing_join_from(&source.table.sap, &join)?)))
        };
        let item = item.or_else(|| (!join.is_flow && !join.finds_one(&table.sap)).then(narrowing).flatten());
        // An item need not have such rows.
        Some(Link { parent, join, is_inner: is_inner && item.is_none(), item })
    }

    fn no_join(&self, pending: &[RawTable]) -> Refusal {
        let named = |table: &RawTable| format!("`{}`", table.sap.name);
        let earlier = self.iter().map(|source| named(&source.table)).join(" or ");
        Refusal(format!(
            "No join from {earlier} to {} is known, and equal field names prove none. Add the table between them, \
             export the dictionary with its check tables, or write the join by hand.",
            pending.iter().map(named).join(" or ")
        ))
    }

    /// The sources that are joined to this one and have several rows for each of its rows.
    fn finer_than(&self, index: usize) -> impl Iterator<Item = usize> {
        let is_part =
            move |source: &Source| source.link.as_ref().is_some_and(|it| it.parent == index) && source.multiplies();
        let described = self[index].link.as_ref().filter(|_| self[index].is_lookup()).map(|link| link.parent);
        described.into_iter().chain(self.iter().positions(is_part))
    }

    /// What to tell a user whose tables multiply each other's rows.
    pub fn pairing_note(&self) -> Option<String> {
        let (first, second) = self.chosen().filter(|(_, source)| source.multiplies()).find_map(|(index, source)| {
            let link = source.link.as_ref().filter(|link| link.item.is_none())?;
            // The versions of an address are no list of their own.
            let is_looked_up = !link.join.is_flow && self[link.parent].table.sap.refers_to(&source.table.sap);
            // An order and its header data have the same rows.
            let is_twin = |other: usize| {
                let to_parent = self[link.parent].link.as_ref().filter(|it| it.parent == other);
                to_parent.is_some_and(|it| it.join.reversed().finds_one(&self[other].table.sap))
                    && link.join.reversed().finds_one(&self[link.parent].table.sap)
            };
            let other =
                self.finer_than(link.parent).find(|other| *other < index && !is_looked_up && !is_twin(*other))?;
            Some((&self[other], source))
        })?;
        Some(format!(
            "No join between `{}` and `{}` is known, so each row of one is paired with several of the other. Narrow \
             the joins before you add up their values.",
            first.alias, second.alias
        ))
    }

    /// The fields that are proved to tell the rows apart, and never to be NULL.
    pub fn key(&self) -> Option<Vec<(usize, Field)>> {
        let keys =
            self.chosen().flat_map(|(index, it)| it.table.key().into_iter().flatten().map(move |key| (index, key)));
        let candidates = keys.collect_vec();
        let items = candidates
            .iter()
            .map(|(index, field)| format!("{}.{}", self[*index].alias, keywords::identifier(&field.name)));
        let from = self.clauses_with(|table| format!("raw.{}", keywords::identifier(&table.sap.name)));
        let select = format!("SELECT {} {}", items.format(", "), from.join(" "));
        let key = conventions::proved_key(&select, &self.iter().map(|source| &source.table.sap).collect_vec())?;
        Some(key.into_iter().map(|position| (candidates[position].0, candidates[position].1.clone())).collect())
    }

    /// A source whose rows move to another table, which an incremental table would keep for ever.
    pub fn losing_rows(&self) -> Option<&Source> {
        self.iter().find(|source| source.table.sap.moves_to.is_some())
    }

    /// Every field but the technical ones, those that one version lacks, and those that an earlier source has given.
    pub fn usual_fields(&self) -> Vec<(usize, Field)> {
        let mut seen = FxHashSet::default();
        let mut fields = Vec::new();
        for (index, source) in self.chosen() {
            let is_new = |field: &&Field| {
                let is_joined_on =
                    source.link.as_ref().is_some_and(|link| is_settled(&source.table, &link.join, &field.name));
                source.table.is_usual(field)
                    && self.has_in_every_version(field)
                    && !is_joined_on
                    && seen.insert(field.name.clone())
            };
            let keys_first = source.table.sap.fields().sorted_by_key(|field| !field.is_key);
            fields.extend(keys_first.filter(is_new).map(|field| (index, field.clone())));
        }
        fields
    }

    /// Adds the joins that lead to an amount's currency, and gives its source and field. `None` if it is unknown.
    pub fn reach_currency(&mut self, source: usize, amount: &Field) -> Result<Option<(usize, Field)>, Refusal> {
        let is_usable = |key: &&CurrencyKey| !key.is_partial || self.joined_by(source, &key.path[0]).is_some();
        let routes = amount.currency_keys.iter().filter(is_usable).map(|key| self.route(source, key));
        let Some(route) = routes.find_or_first(|route| matches!(route, Ok(Some(_)))).transpose()?.flatten() else {
            return Ok(None);
        };
        let mut holder = source;
        for (join, table) in route.steps {
            holder = match self.joined_by(holder, join) {
                Some(known) => known,
                None => self.push(
                    table,
                    Some(Link { parent: holder, join: join.clone(), is_inner: false, item: None }),
                    false,
                )?,
            };
        }
        Ok(Some((holder, route.currency)))
    }

    /// The aliases of the sources that have a stamp, or none if the main one has not.
    pub fn stamped(&self) -> Vec<String> {
        let has_stamp = |source: &&Source| source.table.sap.field(RECORD_STAMP).is_some();
        let stamped = self.chosen().map(|(_, source)| source).filter(has_stamp);
        stamped.filter(|_| has_stamp(&&self[MAIN])).map(|source| source.alias.clone()).collect()
    }

    /// The `FROM` clause and its joins.
    pub fn clauses(&self) -> Vec<String> {
        self.clauses_with(|table| format!("${{{}}}", table.reference))
    }

    fn clauses_with(&self, path: impl Fn(&RawTable) -> String) -> Vec<String> {
        let clause = |source: &Source| {
            let relation = format!("{} AS {}", path(&source.table), source.alias);
            let Some(Link { parent, join, is_inner, item }) = &source.link else { return format!("FROM {relation}") };
            let (from, to) = (&self[*parent], source);
            let mut conditions =
                patterns::join_conditions(join, (&from.table.sap, &from.alias), (&to.table.sap, &to.alias));
            for (items, join) in item.iter().map(|(items, join)| (&self[*items], join)) {
                let own = patterns::join_conditions(join, (&items.table.sap, &items.alias), (&to.table.sap, &to.alias));
                // The client is matched already.
                conditions.extend(own.into_iter().tail(join.fields.len()));
            }
            conditions.extend(to.table.sap.language.iter().map(|language| patterns::in_english(&to.alias, language)));
            let kind = if *is_inner { "INNER" } else { "LEFT" };
            format!("{kind} JOIN {relation}\n  ON {}", conditions.join("\n  AND "))
        };
        self.iter().map(clause).collect()
    }

    /// How the manifest lists a table.
    pub fn read(&self, table: &RawTable) -> (Name, Name) {
        (self.foundation.key.clone(), table.listed_name.clone())
    }

    /// Keeps the versions that have the table or field `name`.
    pub fn keep_versions(&mut self, name: &str, versions: &[SapVersion]) -> Result<(), Refusal> {
        let before = self.versions.iter().join(" or ");
        self.versions.retain(|version| versions.contains(version));
        match self.versions.is_empty() {
            true => Err(Refusal(format!("`{name}` does not exist in {before}, which the rest needs."))),
            false => Ok(()),
        }
    }

    fn push(&mut self, table: RawTable, link: Option<Link>, is_chosen: bool) -> Result<usize, Refusal> {
        self.keep_versions(&table.sap.name, &table.versions)?;
        let wanted = if keywords::is_plain_identifier(&table.sap.name) { &table.sap.name } else { "source" };
        let alias = free_name(wanted, |alias| self.iter().any(|source| source.alias == alias));
        self.list.push(Source { alias, table, link, is_chosen });
        Ok(self.list.len() - 1)
    }

    /// The tables on the way to a currency key, unless one of them lacks a field that the way needs.
    fn route<'key>(&self, source: usize, key: &'key CurrencyKey) -> Result<Option<Route<'key>>, Refusal> {
        let steps: Vec<_> =
            key.path.iter().map(|join| Ok((join, self.foundation.table(&join.to)?))).collect::<Result<_, Refusal>>()?;
        let tables = std::iter::once(&self[source].table).chain(steps.iter().map(|(_, table)| table)).collect_vec();
        let is_passable =
            key.path.iter().zip(tables.windows(2)).all(|(join, ends)| join.fits(&ends[0].sap, &ends[1].sap));
        let currency = tables.last().and_then(|table| table.sap.field(&key.field));
        let currency = currency.filter(|field| is_passable && self.has_in_every_version(field)).cloned();
        Ok(currency.map(|currency| Route { steps, currency }))
    }

    /// The source that `join` leads to from `start`, if the select has that join in either direction.
    fn joined_by(&self, start: usize, join: &StandardJoin) -> Option<usize> {
        let is_child =
            |source: &Source| source.link.as_ref().is_some_and(|link| link.parent == start && link.join == *join);
        let link = self[start].link.as_ref().filter(|link| link.join == join.reversed());
        link.map(|link| link.parent).or_else(|| self.iter().position(is_child))
    }

    fn has_in_every_version(&self, field: &Field) -> bool {
        field.only_in.is_none_or(|version| self.versions == [version])
    }
}

impl Index<usize> for Sources<'_> {
    type Output = Source;

    fn index(&self, index: usize) -> &Source {
        &self.list[index]
    }
}

impl Source {
    fn multiplies(&self) -> bool {
        self.link.is_some() && !self.is_lookup()
    }

    /// Whether its join finds one row for each that there was.
    fn is_lookup(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.join.finds_one(&self.table.sap))
    }

    fn is_in_every_row(&self) -> bool {
        self.link.as_ref().is_none_or(|link| link.is_inner)
    }
}

struct Route<'key> {
    steps: Vec<(&'key StandardJoin, RawTable)>,
    currency: Field,
}

/// The key fields that a join to `table` leaves open, each of which may multiply the rows.
fn open_key<'a>(table: &'a RawTable, join: &StandardJoin) -> Option<Vec<&'a Field>> {
    Some(table.key()?.into_iter().filter(|field| !is_settled(table, join, &field.name)).collect())
}

/// Whether the conditions of a join to `table` fix this field of it.
fn is_settled(table: &RawTable, join: &StandardJoin, field: &Name) -> bool {
    let joined = join.pairs().map(|(_, right)| right);
    joined.chain(&table.sap.client).chain(&table.sap.language).contains(field)
}
