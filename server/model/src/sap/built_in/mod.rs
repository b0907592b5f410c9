//! The built-in dictionary, whose data lies in the files beside this one.
//!
//! A run needs few of its tables, so each is parsed only when asked for.

mod fields;
mod index;

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use cortex_sql::types::Type;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use smol_str::format_smolstr;

pub(super) use self::fields::{add_meaning_of_element, entities_listed_in, unlisted_field, usual_label};
use super::names::{CLIENT_NAMES, is_custom_table};
use super::{CurrencyKey, Field, JoinConstant, Kind, SapType, Sign, StandardJoin, Table};
use crate::project::SapVersion;
use crate::text::Name;

static DOCUMENTS: LazyLock<BTreeMap<&str, Document>> = LazyLock::new(|| {
    let documents = include_str!("tables.yaml").split("\ntable: ").skip(1);
    documents
        .filter_map(|document| document.split_once('\n'))
        .map(|(name, text)| (name.trim(), Document { text, ..Document::default() }))
        .collect()
});

#[derive(Default)]
struct Document {
    text: &'static str,
    entry: OnceLock<Entry>,
    table: OnceLock<Table>,
}

/// One table as `tables.yaml` writes it. Lists of fields are separated by spaces.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    label: Name,
    only_in: Option<String>,
    key: String,
    language: Option<Name>,
    joins: BTreeMap<Name, String>,
    flow: BTreeMap<Name, String>,
    item_joins: BTreeMap<Name, String>,
    ledger: Option<Name>,
    moves_to: Option<Name>,
    fields: String,
    amounts: BTreeMap<String, String>,
    rates: String,
    currencies: String,
    quantities: String,
    units: String,
    decimals: String,
    integers: String,
    bytes: String,
    dates: String,
    primary_dates: String,
    inverted_dates: String,
    times: String,
    timestamps: String,
    valid_from: String,
    valid_to: String,
    signs: BTreeMap<String, String>,
    prices: BTreeMap<Name, String>,
    s4_fields: String,
    labels: FxHashMap<Name, Name>,
}

/// The names of the built-in tables, in alphabetical order.
pub(super) fn table_names() -> impl Iterator<Item = &'static str> {
    DOCUMENTS.keys().copied()
}

pub(super) fn table(name: &str) -> Option<&'static Table> {
    let (document, entry) = (DOCUMENTS.get(name)?, entry(name)?);
    Some(document.table.get_or_init(|| entry.table(name.into())))
}

/// A field that another source lists, with what its name says in a table of this name.
pub(super) fn new_field(table: &str, name: &Name) -> Field {
    if has_table(table) {
        return fields::usual_field(table, name);
    }
    // In SAP's other tables a name keeps its meaning, but its type has not been checked there.
    let identifies = if is_custom_table(table) { Vec::new() } else { fields::usual_entities(table, name) };
    Field { name: name.clone(), label: usual_label(name), identifies, ..Field::default() }
}

fn has_table(name: &str) -> bool {
    DOCUMENTS.contains_key(name)
}

fn entry(name: &str) -> Option<&'static Entry> {
    let document = DOCUMENTS.get(name)?;
    Some(document.entry.get_or_init(|| {
        let text = document.text.split("\n---").next().unwrap_or_default();
        serde_yaml::from_str(text).unwrap_or_else(|error| panic!("the built-in table {name} is invalid: {error}"))
    }))
}

impl Entry {
    fn table(&self, name: Name) -> Table {
        let first_field = self.key.split_whitespace().chain(self.fields.split_whitespace()).next();
        let mut table = Table {
            label: Some(self.label.clone()),
            only_in: self.only_in.as_deref().and_then(SapVersion::parse),
            client: first_field.filter(|first| CLIENT_NAMES.contains(first)).map(Name::from),
            language: self.language.clone(),
            joins: self.joins(&name).collect(),
            item_joins: self.item_joins.iter().map(|(to, text)| parse_join(&name, to, text)).collect(),
            ledger: self.ledger.clone(),
            moves_to: self.moves_to.clone(),
            keys: self.key.split_whitespace().map(Name::from).collect(),
            name,
            ..Table::default()
        };

        self.describe(&mut table, &self.key, |field| field.is_key = true);
        self.describe(&mut table, &self.fields, |_| {});
        for (references, amounts) in &self.amounts {
            let keys: Vec<_> = references.split(' ').filter_map(|path| currency_key(&table.name, path)).collect();
            self.describe(&mut table, amounts, |field| field.currency_keys.clone_from(&keys));
        }
        let client = table.client.clone().unwrap_or_default();
        for (names, kind, sap_type) in self.typed_lists(&client) {
            self.describe(&mut table, names, |field| {
                field.kind = kind;
                // The list decides the type, and the name may add its length.
                if field.sap_type.as_ref().is_none_or(|usual| !usual.name.starts_with(sap_type)) {
                    field.is_zero_padded = false;
                    field.set_type(SapType::parse(sap_type));
                }
            });
        }
        for (indicator, names) in &self.signs {
            let sign =
                indicator.split_once('=').map(|(field, value)| Sign { field: field.into(), negative: value.into() });
            self.describe(&mut table, names, |field| field.sign.clone_from(&sign));
        }
        for (unit, names) in &self.prices {
            self.describe(&mut table, names, |field| field.price_unit = Some(unit.clone()));
        }
        self.describe(&mut table, &self.s4_fields, |field| field.only_in = Some(SapVersion::S4));
        table
    }

    fn joins(&self, from: &str) -> impl Iterator<Item = StandardJoin> {
        let declared = self.joins.iter().map(|join| (join, false)).chain(self.flow.iter().map(|join| (join, true)));
        declared.flat_map(move |((to, texts), is_flow)| {
            texts.split(" | ").map(move |text| StandardJoin { is_flow, ..parse_join(from, to, text) })
        })
    }

    fn typed_lists<'a>(&'a self, client: &'a str) -> impl Iterator<Item = (&'a str, Kind, &'static str)> {
        let amounts = self.amounts.values().map(|amounts| (amounts.as_str(), Kind::Amount, "CURR"));
        amounts.chain([
            (client, Kind::Client, "CLNT"),
            (self.language.as_deref().unwrap_or_default(), Kind::Language, "LANG"),
            (&self.rates, Kind::Rate, "CURR"),
            (&self.currencies, Kind::Currency, "CUKY"),
            (&self.quantities, Kind::Quantity, "QUAN"),
            (&self.units, Kind::Unit, "UNIT"),
            (&self.decimals, Kind::Other, "DEC"),
            (&self.integers, Kind::Other, "INT"),
            (&self.bytes, Kind::Other, "RAW"),
            (&self.primary_dates, Kind::PrimaryDate, "DATS"),
            (&self.dates, Kind::Date, "DATS"),
            (&self.inverted_dates, Kind::InvertedDate, "CHAR"),
            (&self.times, Kind::Time, "TIMS"),
            (&self.timestamps, Kind::Timestamp, "DEC"),
            (&self.valid_from, Kind::ValidFrom, "DEC"),
            (&self.valid_to, Kind::ValidTo, "DEC"),
        ])
    }

    /// Applies `change` to each field of a list. A field is text unless its name or a list says otherwise.
    fn describe(&self, table: &mut Table, names: &str, change: impl Fn(&mut Field)) {
        for name in names.split_whitespace().flat_map(expand) {
            change(table.fields.entry(name).or_insert_with_key(|name| {
                let mut field = fields::usual_field(&table.name, name);
                field.label = self.labels.get(name).cloned().or(field.label);
                field.bigquery_type = field.bigquery_type.or(Some(Type::String));
                field
            }));
        }
    }
}

/// The names that a word of a list stands for: `wtg001..016` is sixteen.
fn expand(word: &str) -> Vec<Name> {
    let series = word.split_once("..").and_then(|(first, last)| {
        let (stem, start) = first.split_at_checked(first.len().checked_sub(last.len())?)?;
        let numbers = start.parse::<u32>().ok()?..=last.parse().ok()?;
        Some(numbers.map(|number| format_smolstr!("{stem}{number:0width$}", width = last.len())).collect())
    });
    series.unwrap_or_else(|| vec![word.into()])
}

/// Reads terms such as `bukrs`, `rbukrs=bukrs`, `+datbi` and `vbtyp_n='J/T'`.
fn parse_join(from: &str, to: &str, text: &str) -> StandardJoin {
    let mut join = StandardJoin { from: from.into(), to: to.into(), ..StandardJoin::default() };
    for term in text.split_whitespace() {
        let pair = term.trim_start_matches('+');
        let (left, right) = pair.split_once('=').unwrap_or((pair, pair));
        if right.starts_with('\'') {
            let values = right.trim_matches('\'').split('/').map(Name::from).collect();
            join.constants.push(JoinConstant { table: from.into(), field: left.into(), values });
        } else if term.starts_with('+') {
            join.further.push((left.into(), right.into()));
        } else {
            join.fields.push((left.into(), right.into()));
        }
    }
    join
}

/// Follows a reference such as `t001k.t001.waers` from an amount's table. `unknown` leads nowhere.
fn currency_key(table: &str, reference: &str) -> Option<CurrencyKey> {
    let mut steps = reference.trim_end_matches('?').split('.');
    let field = steps.next_back().filter(|field| *field != "unknown")?;
    let is_partial = reference.ends_with('?');
    let mut key = CurrencyKey { table: table.into(), field: field.into(), path: Vec::new(), is_partial };
    for next in steps {
        key.path.push(parse_join(&key.table, next, entry(&key.table)?.joins.get(next)?));
        key.table = next.into();
    }
    Some(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tables() -> impl Iterator<Item = &'static Table> {
        table_names().map(|name| table(name).unwrap())
    }

    #[test]
    fn every_join_pairs_fields_that_can_be_equal() {
        let joins = tables().flat_map(|from| from.joins.iter().chain(&from.item_joins).map(move |join| (from, join)));
        let broken = joins.filter(|(from, join)| {
            let Some(to) = table(&join.to).filter(|to| join.fits(from, to)) else { return true };
            let can_be_equal = |(left, right): &(Name, Name)| {
                let [left, right] = [from.field(left), to.field(right)].map(Option::unwrap);
                // The item 00010 never equals the item 000010.
                let digits = |field: &Field| field.sap_type.clone().filter(SapType::is_numeric_text);
                left.bigquery_type == right.bigquery_type
                    && digits(left) == digits(right)
                    && !left.is_unrelated_to(right)
            };
            !join.pairs().all(can_be_equal)
        });
        assert_eq!(broken.map(|(_, join)| join).collect::<Vec<_>>(), [] as [&StandardJoin; 0]);
    }

    #[test]
    fn every_currency_reference_leads_to_a_currency_field() {
        for name in table_names() {
            let references = entry(name).unwrap().amounts.keys().flat_map(|references| references.split(' '));
            for reference in references.filter(|reference| *reference != "unknown") {
                let key = currency_key(name, reference);
                let kind = key.and_then(|key| Some(table(&key.table)?.field(&key.field)?.kind));
                assert_eq!(kind, Some(Kind::Currency), "{reference} of {name}");
            }
        }
    }

    #[test]
    fn every_sign_price_unit_and_ledger_is_a_field_of_its_table() {
        for table in tables() {
            let signs = table.fields().filter_map(|field| Some(&field.sign.as_ref()?.field));
            let units = table.fields().filter_map(|field| field.price_unit.as_ref());
            for name in signs.chain(units).chain(&table.ledger) {
                assert!(table.field(name).is_some(), "{name} of {}", table.name);
            }
        }
    }

    #[test]
    fn a_series_keeps_its_padding() {
        assert_eq!(expand("wtg008..010"), ["wtg008", "wtg009", "wtg010"]);
        assert_eq!(expand("kzwi1..2"), ["kzwi1", "kzwi2"]);
    }
}
