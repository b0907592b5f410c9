//! A raw table and its fields, with every source merged.

use std::sync::Arc;

use cortex_sql::resolve::ValueType;
use cortex_sql::types::Type;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::names::{alias_for, flatten, is_custom};
use super::{Entity, FixedValues, Lifecycle, SapType, Sign, StandardJoin, built_in};
use crate::project::SapVersion;
use crate::text::Name;

/// Fields by their flattened names.
pub(super) type Fields = IndexMap<Name, Field, FxBuildHasher>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub name: Name,
    pub label: Option<Name>,
    pub listing: Listing,
    /// The one SAP version that has this table, where the other does not.
    pub only_in: Option<SapVersion>,
    /// Absent in a cross-client table, and where it is unknown.
    pub client: Option<Name>,
    /// The primary key, client included. Empty where it is unknown.
    pub keys: Vec<Name>,
    /// The key field that makes this a text table, with one row for each language.
    pub language: Option<Name>,
    /// The standard joins from this table to its headers, master data, texts and preceding documents.
    pub joins: Vec<StandardJoin>,
    /// What else must match where a query has joined this table to a header and reads that header's items too.
    pub item_joins: Vec<StandardJoin>,
    /// The field that names the ledger, where a posting is stored once for each ledger.
    pub ledger: Option<Name>,
    /// The table to which rows move, so that they vanish from this one, as open items do when they are cleared.
    pub moves_to: Option<Name>,
    pub(super) fields: Fields,
}

/// Where a table's list of fields comes from, and so how complete it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Listing {
    /// Complete.
    Export,
    /// Nearly complete: it lacks custom fields, and mixes ECC and S/4.
    Annotation,
    /// A selection, which for an unknown table is only the replication columns.
    #[default]
    BuiltIn,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    /// The column's name in BigQuery, in lower case.
    pub name: Name,
    /// Whether SAP spells it with a namespace, as in `/BEV1/LULEINH`.
    pub is_namespaced: bool,
    pub label: Option<Name>,
    pub kind: Kind,
    pub is_key: bool,
    /// Whether one of the user's exports lists it.
    pub is_exported: bool,
    pub sap_type: Option<SapType>,
    pub bigquery_type: Option<Type>,
    /// Whether that type comes from the real BigQuery schema. If not, it is what replication usually makes.
    pub is_type_exported: bool,
    /// The one SAP version that has this field, where the other is known not to.
    pub only_in: Option<SapVersion>,
    /// The equivalent keys that hold an amount's currency, the usual one first. Empty where it is unknown.
    pub currency_keys: Vec<CurrencyKey>,
    /// What it holds the number or the code of: one of these in each row. Empty where that is unknown.
    pub identifies: Vec<Entity>,
    /// The table that lists its values, according to an export.
    pub check_table: Option<Name>,
    pub values: Option<Arc<FixedValues>>,
    /// Whether a value that is all digits has zeros on its left, up to the field's length.
    pub is_zero_padded: bool,
    /// Whether it is a date that SAP is known to leave blank, which arrives as NULL, even in a key.
    pub may_be_blank: bool,
    /// What changes it after its row is first stored.
    pub changes: Option<Lifecycle>,
    pub sign: Option<Sign>,
    /// The field that says for how many units this price is.
    pub price_unit: Option<Name>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    Client,
    Language,
    /// Money, stored with two decimals whatever its currency.
    Amount,
    /// Typed as an amount, but a percentage in some rows.
    Rate,
    Currency,
    Quantity,
    Unit,
    Date,
    /// A posting, document, billing, order or delivery date, which the standards break down.
    PrimaryDate,
    /// Text that holds 99999999 minus a date's digits, so that the latest sorts first.
    InvertedDate,
    Time,
    /// Digits in the form YYYYMMDDhhmmss.
    Timestamp,
    /// Such a timestamp that starts a validity period.
    ValidFrom,
    /// Such a timestamp that ends one.
    ValidTo,
    /// No business data: the replication columns and `_dataaging`.
    Technical,
    #[default]
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CurrencyKey {
    pub table: Name,
    pub field: Name,
    /// The joins that lead from the amount's table to `table`. Empty where the key is in the same row.
    pub path: Vec<StandardJoin>,
    /// Whether it serves only some rows, as a sales order's currency serves only the conditions of sales orders.
    /// It is right where a query has joined its table, and is no reason to join that.
    pub is_partial: bool,
}

impl Table {
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &Field> + Clone {
        self.fields.values()
    }

    /// Finds a field in any case, and in any replicator's spelling of a namespace.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.get(name).or_else(|| self.fields.get(&flatten(name)))
    }

    /// A listed field, or else what is known of its name, should the table have such a field.
    pub fn described(&self, name: &str) -> Option<&Field> {
        let unlisted =
            || built_in::unlisted_field(&self.name, &flatten(name)).filter(|_| self.listing == Listing::BuiltIn);
        self.field(name).or_else(unlisted)
    }

    /// Whether any source lists a business field of this table.
    pub fn is_known(&self) -> bool {
        self.fields().any(|field| field.kind != Kind::Technical)
    }
}

impl Field {
    pub fn value_type(&self) -> Option<ValueType> {
        Some(ValueType { of: self.bigquery_type.clone()?, is_assumed: !self.is_type_exported })
    }

    pub(super) fn set_type(&mut self, sap_type: SapType) {
        self.bigquery_type = sap_type.replicated();
        self.is_zero_padded |= sap_type.is_numeric_text();
        self.sap_type = Some(sap_type);
    }

    /// The label, or failing that a word for what the field holds.
    pub fn description(&self) -> &str {
        self.label.as_deref().unwrap_or(match self.kind {
            _ if is_custom(&self.name) => "Custom Field",
            Kind::Amount => "Amount",
            Kind::Currency => "Currency Key",
            Kind::Quantity => "Quantity",
            Kind::Unit => "Unit",
            Kind::Date | Kind::PrimaryDate => "Date",
            _ => "Field",
        })
    }

    /// The standard output name, made from the description.
    pub fn alias(&self) -> String {
        // Helpers and other products join on `client_mandt`, whatever an annotation calls it.
        let label = if self.kind == Kind::Client { "Client" } else { self.description() };
        if self.is_namespaced {
            alias_for(label, &format!("/{}", flatten(&self.name)))
        } else {
            alias_for(label, &self.name)
        }
    }
}

impl Kind {
    pub fn is_date(self) -> bool {
        matches!(self, Self::Date | Self::PrimaryDate)
    }
}
