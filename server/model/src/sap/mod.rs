//! What is known about SAP's tables and fields.
//!
//! There are three sources, in order of authority: the user's exports, the workspace's foundation annotations, and the
//! built-in dictionary.

mod built_in;
mod data_type;
mod exports;
mod joins;
mod meaning;
mod merge;
mod names;
mod table;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

pub use data_type::SapType;
pub use exports::{ExportProblem, export_query};
use itertools::Itertools;
pub use joins::{JoinConstant, Joined, StandardJoin};
pub use meaning::{Entity, FixedValue, FixedValues, Lifecycle, Sign};
pub use names::{
    CLIENT_NAMES, CURRENCY_DECIMALS, EXCHANGE_RATES, RECORD_STAMP, alias_for, flatten, has_client_suffix, has_suffix,
    is_custom, is_custom_table, is_data_aging, is_price_unit,
};
pub use table::{CurrencyKey, Field, Kind, Listing, Table};

use self::exports::Exports;
use crate::files::File;
use crate::text::Name;

#[derive(Debug, Default)]
pub struct Dictionary {
    files: Vec<Arc<File>>,
    exports: OnceLock<Exports>,
}

/// What a foundation annotation says about its table.
#[derive(Clone, Debug, Default)]
pub struct Labels<'a> {
    pub description: Option<&'a str>,
    /// Names and labels, in the annotation's order.
    pub fields: Vec<(&'a str, Option<&'a str>)>,
}

pub fn is_built_in(table: &str) -> bool {
    built_in::table(table).is_some()
}

impl Dictionary {
    /// Nothing is read until the first question.
    pub fn new(exports: &[Arc<File>]) -> Self {
        Self { files: exports.to_vec(), exports: OnceLock::new() }
    }

    /// Merges all that is known about a raw table. Each call does that anew, so keep the result.
    pub fn table(&self, name: &str, annotation: Option<&Labels>) -> Arc<Table> {
        Arc::new(merge::table(&flatten(name), annotation, self.exports()))
    }

    /// A table's built-in label, without the cost of merging its sources.
    pub fn label(&self, name: &str) -> Option<&Name> {
        built_in::table(name)?.label.as_ref()
    }

    /// The built-in and exported tables, in alphabetical order.
    pub fn table_names(&self) -> Vec<Name> {
        let exported = self.exports().table_names().cloned();
        built_in::table_names().map(Name::new_static).chain(exported).sorted().dedup().collect()
    }

    pub fn problems(&self) -> &[ExportProblem] {
        &self.exports().problems
    }

    fn exports(&self) -> &Exports {
        self.exports.get_or_init(|| Exports::read(self.files.iter().map(Arc::as_ref)))
    }
}
