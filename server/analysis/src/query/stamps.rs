//! Stamps: the times at which source rows last changed, which audit columns and incremental filters read.

use rustc_hash::FxHashSet;

use super::{ColumnId, Query, RelationKind};
use crate::sap::{CURRENCY_DECIMALS, Kind, RECORD_STAMP};
use crate::syntax::sql::{SelectId, TableId};

/// The audit column that holds the newest change among a row's sources.
pub const SOURCE_STAMP: &str = "source_last_updated_at";
/// The audit column that holds the time of the load.
pub const LOAD_STAMP: &str = "bq_loaded_at";

impl Query {
    /// The column that holds a stored table's stamp. The currency factors and the table itself are no sources.
    pub fn stamp_name(&self, table: TableId) -> Option<&'static str> {
        match self.kind(table) {
            RelationKind::Sap(raw) if raw.name != CURRENCY_DECIMALS => raw.field(RECORD_STAMP).map(|_| RECORD_STAMP),
            RelationKind::Product(summary) => {
                [SOURCE_STAMP, RECORD_STAMP].into_iter().find(|name| summary.column(&(*name).into()).is_some())
            }
            _ => None,
        }
    }

    /// The stored tables whose stamps feed these columns.
    pub fn stamped_tables(&self, columns: impl IntoIterator<Item = ColumnId>) -> FxHashSet<TableId> {
        self.sources(columns).filter(|(table, column)| self.is_stamp(*table, *column)).map(|(table, _)| table).collect()
    }

    /// Whether a column is made of stamps and nothing else.
    pub fn holds_stamps(&self, column: ColumnId) -> bool {
        let mut sources = self.sources([column]).peekable();
        let is_time = self[column].value_type.is_none_or(|found| found.of == crate::bigquery::Type::Timestamp);
        is_time && sources.peek().is_some() && sources.all(|(table, column)| self.is_stamp(table, column))
    }

    /// The stored tables whose stamps a select's `WHERE` reads.
    pub fn filtered_tables(&self, select: SelectId) -> FxHashSet<TableId> {
        self.stamped_tables(self.tree[select].filter.iter().flat_map(|filter| self.columns_in(filter.condition)))
    }

    /// The stored tables that supply these columns with more than a currency key or a stamp.
    pub fn supplying_tables(&self, columns: impl IntoIterator<Item = ColumnId>) -> FxHashSet<TableId> {
        let is_currency = |column| {
            self.sap_field(column).is_some_and(|field| field.known().is_some_and(|known| known.kind == Kind::Currency))
        };
        let supplied =
            self.sources(columns).filter(|(table, column)| !self.is_stamp(*table, *column) && !is_currency(*column));
        supplied.map(|(table, _)| table).collect()
    }

    fn is_stamp(&self, table: TableId, column: ColumnId) -> bool {
        let is_named = [SOURCE_STAMP, RECORD_STAMP].iter().any(|name| self[column].name.eq_ignore_ascii_case(name));
        is_named && !matches!(self.kind(table), RelationKind::Own(_))
    }
}
