//! What a table's readers need to know of it. An edit that leaves this alone does not reach them.

use std::collections::BTreeSet;

use cortex_sql::facts::TableFacts;
use cortex_sql::resolve::ValueType;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{SapField, SapQuery, StoredAmount};
use crate::path::FilePath;
use crate::render::{Action, ActionKind};
use crate::text::{Name, fold_case};

#[derive(Debug, PartialEq)]
pub struct Summary {
    pub name: Name,
    /// The definition that publishes it.
    pub path: FilePath,
    /// Whether every column is listed.
    pub complete: bool,
    pub reads_sap: bool,
    /// The names of the SAP fields whose values it restricts, or a table upstream of it does.
    pub filtered_fields: BTreeSet<Name>,
    pub(super) facts: Option<TableFacts>,
    columns: IndexMap<Name, SummaryColumn, FxBuildHasher>,
    /// Maps compare equal in any order, but a star depends on it.
    order: u64,
}

#[derive(Debug, PartialEq)]
pub struct SummaryColumn {
    pub name: Name,
    pub value_type: Option<ValueType>,
    /// The SAP field that it copies.
    pub field: Option<SapField>,
    /// The one that it copies or only shifts.
    pub measured_field: Option<SapField>,
    /// The names of the SAP fields that it is computed from, if it is neither of those.
    pub made_of: Box<[Name]>,
    pub amount: Option<Box<StoredAmount>>,
    /// Whether it is the factor that shifts amounts of some currency.
    pub is_factor: bool,
}

impl Summary {
    /// Without a query, the summary of a table whose columns are unknown.
    pub fn new(name: Name, path: FilePath, query: Option<&SapQuery>) -> Self {
        let listed = query.iter().flat_map(|query| {
            query.named_columns().map(|(id, name)| SummaryColumn {
                name: name.clone(),
                value_type: query[id].value_type.clone(),
                field: query.sap_field(id),
                measured_field: query.measured_field(id),
                made_of: query.made_of(id),
                amount: query.stored_amount(id).map(Box::new),
                is_factor: query.amounts().is_factor(id),
            })
        });
        let count = query.and_then(|query| query.output()).map_or(0, |output| output.columns.len());
        let mut columns = IndexMap::with_capacity_and_hasher(count, FxBuildHasher);
        columns.extend(listed.map(|column| (fold_case(&column.name), column)));
        // A syntax error, or a missing or repeated alias, may have cost a column. Its readers are not to blame.
        let output = query.filter(|query| query.tree.errors.is_empty()).and_then(|query| query.known_output());
        Self {
            name,
            path,
            complete: output.is_some_and(|output| output.columns.len() == columns.len()),
            reads_sap: query.is_some_and(SapQuery::reads_sap),
            filtered_fields: query
                .map(|query| query.filtered_in(query.selects().map(|(id, _)| id)))
                .unwrap_or_default(),
            facts: None,
            order: std::hash::BuildHasher::hash_one(&FxBuildHasher, columns.keys().collect::<Vec<_>>()),
            columns,
        }
    }

    /// Adds the keys and NULLs of the table that an action makes from this query.
    pub fn with_facts(self, query: &SapQuery, action: &Action) -> Self {
        let facts = query.rows().filter(|_| action.kind.is_dataset()).map(|rows| {
            let result = TableFacts::of_result(query, rows, &|table, name| query.is_client_or_language(table, name));
            // A pre- or post-operation may change the rows.
            let is_one_result = action.kind != ActionKind::Incremental && action.queries.len() == 1;
            if is_one_result && action.has_known_options {
                result
            } else {
                result.merged(query, rows, &action.merge_key())
            }
        });
        Self { facts, ..self }
    }

    pub fn columns(&self) -> impl Iterator<Item = &SummaryColumn> {
        self.columns.values()
    }

    pub fn column(&self, name: &Name) -> Option<&SummaryColumn> {
        self.columns.get(name).or_else(|| self.columns.get(&fold_case(name)))
    }
}
