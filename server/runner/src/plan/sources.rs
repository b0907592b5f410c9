//! The tables that a test supplies, each with only the fields that are read.

use cortex_model::conventions::{SOURCE_STAMP, SapQuery, StoredTable};
use cortex_model::sap::{self, CURRENCY_DECIMALS, RECORD_STAMP};
use cortex_model::text::{Name, fold_case};
use cortex_model::value::Value;
use cortex_sql::resolve::{ColumnId, Listed, Schema};
use cortex_sql::syntax::TableId;
use cortex_sql::types::Type;
use itertools::Itertools;

use crate::relation::{Column, Row, RowSet};

/// The currencies with other than two decimals that SAP delivers in `tcurx`, in short.
const USUAL_CURRENCIES: [(&str, i64); 14] = [
    ("BHD", 3),
    ("CLP", 0),
    ("HUF", 0),
    ("IDR", 0),
    ("ISK", 0),
    ("JOD", 3),
    ("JPY", 0),
    ("KRW", 0),
    ("KWD", 3),
    ("OMR", 3),
    ("PYG", 0),
    ("TND", 3),
    ("VND", 0),
    ("XOF", 0),
];

pub struct SourceTable {
    pub key: Name,
    /// As the SQL spells it.
    pub name: Name,
    pub table: StoredTable,
    pub fields: Vec<SourceField>,
    /// Positions among the fields. Empty where the primary key is unknown.
    pub primary_key: Vec<usize>,
    pub stamp: Option<usize>,
}

pub struct SourceField {
    /// In lower case, as the query spells it.
    pub name: Name,
    pub of: Type,
    /// Whether nothing says what its type is.
    pub is_guessed: bool,
    /// What the dictionary says of it, or of the field that it copies. The default where that is nothing.
    pub sap: sap::Field,
}

impl SourceTable {
    /// It starts with its key and its stamp. `product_key` is that of a product.
    pub(super) fn new(key: Name, name: Name, table: StoredTable, product_key: &[Name]) -> Self {
        let mut source =
            Self { key, name, table: table.clone(), fields: Vec::new(), primary_key: Vec::new(), stamp: None };
        let (key, stamp) = match &table {
            StoredTable::Sap(raw) => (raw.keys.as_slice(), RECORD_STAMP),
            StoredTable::Product(_) | StoredTable::Own(_) => (product_key, SOURCE_STAMP),
        };
        source.primary_key = key.iter().map(|name| source.add(name)).collect();
        source.stamp = matches!(table.column(&stamp.into()), Listed::Yes(_)).then(|| source.add(stamp));
        source
    }

    pub(super) fn add(&mut self, name: &str) -> usize {
        let name = fold_case(&name.into());
        self.fields.iter().position(|field| field.name == name).unwrap_or_else(|| {
            let sap = match &self.table {
                StoredTable::Sap(raw) => raw.described(&name).cloned(),
                StoredTable::Product(summary) | StoredTable::Own(summary) => {
                    summary.column(&name).and_then(|column| column.field.as_ref()?.known().cloned())
                }
            };
            let listed = if let Listed::Yes(Some(known)) = self.table.column(&name) { Some(known.of) } else { None };
            let of = listed.or_else(|| sap.as_ref()?.bigquery_type.clone());
            let is_guessed = of.is_none();
            self.fields.push(SourceField {
                name,
                of: of.unwrap_or(Type::String),
                is_guessed,
                sap: sap.unwrap_or_default(),
            });
            self.fields.len() - 1
        })
    }

    /// Finds a field in any case, and in any replicator's spelling.
    pub fn position(&self, name: &str) -> Option<usize> {
        let exact = self.fields.iter().position(|field| field.name.eq_ignore_ascii_case(name));
        exact.or_else(|| {
            let spelling = self.table.spelling(&name.into());
            self.fields.iter().position(|field| self.table.spelling(&field.name) == spelling)
        })
    }

    pub fn relation(&self, rows: Vec<Row>) -> RowSet {
        let columns = self.fields.iter().map(|field| Column { name: field.name.clone(), of: field.of.clone() });
        RowSet { columns: columns.collect(), rows }
    }

    pub fn holds_currency_decimals(&self) -> bool {
        self.key == CURRENCY_DECIMALS
    }

    /// What it holds unless a test says otherwise, which is nothing but for `tcurx`.
    pub fn usual_rows(&self) -> Vec<Row> {
        let currencies = USUAL_CURRENCIES.iter().filter(|_| self.holds_currency_decimals());
        let row = |(currency, decimals): &(&str, i64)| {
            let value = |field: &SourceField| match field.name.as_str() {
                "currkey" => Value::text(*currency),
                "currdec" => Value::read(&decimals.to_string(), &field.of).unwrap_or_default(),
                _ => Value::Null,
            };
            self.fields.iter().map(value).collect()
        };
        currencies.map(row).collect()
    }
}

impl SourceField {
    /// In characters or digits, where SAP's dictionary says it.
    pub fn length(&self) -> Option<usize> {
        self.sap.sap_type.as_ref().map(|sap_type| usize::from(sap_type.length)).filter(|length| *length > 0)
    }

    pub fn is_client(&self) -> bool {
        self.sap.kind == sap::Kind::Client || self.is_guessed && sap::CLIENT_NAMES.contains(&self.name.as_str())
    }
}

/// The stored table that a column is read from, also where a star has passed on a field that no list has.
pub fn holder(query: &SapQuery, column: ColumnId) -> Option<TableId> {
    let table = query.stored_in(column)?;
    let is_open = |base: &TableId| query.stored_table(*base).is_some_and(|stored| !stored.is_complete());
    let behind = || {
        query.inner_query(table).and_then(|_| query.base_tables(table).into_iter().filter(is_open).exactly_one().ok())
    };
    query.stored_table(table).map(|_| table).or_else(behind)
}
