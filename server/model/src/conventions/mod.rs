//! What a resolved query means under SAP's and Cortex's conventions: fields, amounts, stamps, calendars and filters.

mod amounts;
mod calendars;
mod clocks;
mod codes;
mod currencies;
mod fields;
mod filters;
mod grouping;
mod keys;
mod lookups;
mod measures;
mod offered;
mod stamps;
mod stored;
mod summary;

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

pub use amounts::{Amounts, Flow, Shift, StoredAmount};
pub use calendars::{CalendarPart, DATE_PARTS};
pub use clocks::{ClockEffect, ClockRead};
pub use codes::CodeTest;
use cortex_sql::facts::{Facts, Rows, StoredFacts};
use cortex_sql::resolve::ResolvedSql;
use cortex_sql::syntax::TableId;
pub use fields::SapField;
pub use filters::{Coverage, Filter};
pub use keys::proved_key;
pub use offered::OfferedColumn;
pub use stamps::{LOAD_STAMP, SOURCE_STAMP};
pub use stored::StoredTable;
pub use summary::{Summary, SummaryColumn};

use crate::render::RenderedSql;
use crate::sap;

/// One rendered text, resolved over SAP tables and products. Its ranges are in the SQL; `sql.map` leads to the source.
#[derive(Debug)]
pub struct SapQuery {
    pub sql: Arc<RenderedSql>,
    resolved: ResolvedSql,
    /// One for each table of the tree.
    stored: Vec<Option<StoredTable>>,
    facts: OnceLock<Facts>,
    amounts: OnceLock<Amounts>,
    lookups: OnceLock<lookups::Lookups>,
}

impl SapQuery {
    pub(crate) fn new(sql: Arc<RenderedSql>, resolved: ResolvedSql, stored: Vec<Option<StoredTable>>) -> Self {
        Self { sql, resolved, stored, facts: OnceLock::new(), amounts: OnceLock::new(), lookups: OnceLock::new() }
    }

    /// Keys, NULLs and cardinalities.
    pub fn facts(&self) -> &Facts {
        let stored = |table: TableId| self.stored_table(table).map_or(StoredFacts::Unknown, StoredTable::facts);
        self.facts.get_or_init(|| Facts::new(self, stored))
    }

    /// The facts of the rows that become the table. None where a syntax error leaves doubt about the query.
    pub fn rows(&self) -> Option<&Rows> {
        self.root().filter(|_| self.tree.errors.is_empty()).map(|root| self.facts().of_query(root))
    }

    /// Whether an outer join may leave a table's columns NULL, in rows that its select keeps.
    pub fn may_be_unmatched(&self, table: TableId) -> bool {
        let optional = self.relation(table).filter(|relation| relation.is_optional);
        optional.is_some_and(|relation| self.facts().of_select(relation.select).may_be_unmatched(table))
    }

    /// What a table reads from outside the statement, if the workspace knows it.
    pub fn stored_table(&self, table: TableId) -> Option<&StoredTable> {
        self.stored[table.index()].as_ref()
    }

    pub fn stored_tables(&self) -> impl Iterator<Item = (TableId, &StoredTable)> {
        self.relations().filter_map(|(table, _)| Some((table, self.stored_table(table)?)))
    }

    pub fn sap_table(&self, table: TableId) -> Option<&Arc<sap::Table>> {
        if let StoredTable::Sap(raw) = self.stored_table(table)? { Some(raw) } else { None }
    }

    /// The table that another definition publishes.
    pub fn product(&self, table: TableId) -> Option<&Arc<Summary>> {
        if let StoredTable::Product(summary) = self.stored_table(table)? { Some(summary) } else { None }
    }

    /// Whether it is a raw table or another definition's.
    pub fn is_upstream(&self, table: TableId) -> bool {
        self.stored_table(table).is_some() && !self.is_own(table)
    }

    /// Whether it is the table being defined, as an earlier run left it.
    pub fn is_own(&self, table: TableId) -> bool {
        matches!(self.stored_table(table), Some(StoredTable::Own(_)))
    }
}

impl Deref for SapQuery {
    type Target = ResolvedSql;

    fn deref(&self) -> &ResolvedSql {
        &self.resolved
    }
}
