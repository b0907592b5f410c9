//! What a table's readers need to know of it. An edit that leaves this alone does not reach them.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use cortex_sql::facts::TableFacts;
use cortex_sql::resolve::{ColumnId, ValueType};
use hashbrown::HashTable;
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
    columns: Columns,
}

/// In order. A map would hold each name a second time.
#[derive(Debug)]
struct Columns {
    list: Vec<SummaryColumn>,
    /// By the name, in any case.
    positions: HashTable<u32>,
}

#[derive(Debug, PartialEq)]
pub struct SummaryColumn {
    pub name: Name,
    pub value_type: Option<ValueType>,
    /// The SAP field that it copies.
    pub field: Option<SapField>,
    /// Most columns have none of this, and summaries are the largest thing that is kept of a workspace.
    rarities: Option<Box<Rarities>>,
}

#[derive(Debug, Default, PartialEq)]
struct Rarities {
    shifted_field: Option<SapField>,
    made_of: Box<[Name]>,
    amount: Option<StoredAmount>,
    is_factor: bool,
}

impl Columns {
    fn with_capacity(count: usize) -> Self {
        Self { list: Vec::with_capacity(count), positions: HashTable::with_capacity(count) }
    }

    /// Of a repeated name, the last column counts.
    fn add(&mut self, column: SummaryColumn) {
        if let Some(position) = self.position(&column.name) {
            self.list[position] = column;
        } else {
            let rehash = |position: &u32| hash(&self.list[*position as usize].name);
            self.positions.insert_unique(hash(&column.name), self.list.len() as u32, rehash);
            self.list.push(column);
        }
    }

    fn position(&self, name: &Name) -> Option<usize> {
        let is_named = |position: &u32| self.list[*position as usize].name.eq_ignore_ascii_case(name);
        self.positions.find(hash(name), is_named).map(|position| *position as usize)
    }
}

impl PartialEq for Columns {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

fn hash(name: &Name) -> u64 {
    FxBuildHasher.hash_one(fold_case(name))
}

impl SummaryColumn {
    fn new(query: &SapQuery, id: ColumnId, name: &Name) -> Self {
        let field = query.sap_field(id);
        let rarities = Rarities {
            shifted_field: field.is_none().then(|| query.measured_field(id)).flatten(),
            made_of: if field.is_some() { Box::default() } else { query.made_of(id) },
            amount: query.stored_amount(id),
            is_factor: query.amounts().is_factor(id),
        };
        let rarities = (rarities != Rarities::default()).then(|| Box::new(rarities));
        Self { name: name.clone(), value_type: query[id].value_type.clone(), field, rarities }
    }

    /// The SAP field that it copies or only shifts.
    pub fn measured_field(&self) -> Option<&SapField> {
        self.field.as_ref().or_else(|| self.rarities.as_ref()?.shifted_field.as_ref())
    }

    /// The names of the SAP fields that it is computed from, if it has no measured field.
    pub fn made_of(&self) -> &[Name] {
        self.rarities.as_ref().map_or(&[], |rarities| &rarities.made_of)
    }

    pub fn amount(&self) -> Option<&StoredAmount> {
        self.rarities.as_ref()?.amount.as_ref()
    }

    /// Whether it is the factor that shifts amounts of some currency.
    pub fn is_factor(&self) -> bool {
        self.rarities.as_ref().is_some_and(|rarities| rarities.is_factor)
    }
}

impl Summary {
    /// Without a query, the summary of a table whose columns are unknown.
    pub fn new(name: Name, path: FilePath, query: Option<&SapQuery>) -> Self {
        let listed =
            query.iter().flat_map(|query| query.named_columns().map(|(id, name)| SummaryColumn::new(query, id, name)));
        let count = query.and_then(|query| query.output()).map_or(0, |output| output.columns.len());
        let mut columns = Columns::with_capacity(count);
        listed.for_each(|column| columns.add(column));
        // A syntax error, or a missing or repeated alias, may have cost a column. Its readers are not to blame.
        let output = query.filter(|query| query.tree.errors.is_empty()).and_then(|query| query.known_output());
        Self {
            name,
            path,
            complete: output.is_some_and(|output| output.columns.len() == columns.list.len()),
            reads_sap: query.is_some_and(SapQuery::reads_sap),
            filtered_fields: query
                .map(|query| query.filtered_in(query.selects().map(|(id, _)| id)))
                .unwrap_or_default(),
            facts: None,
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

    /// Whether its readers need not know of the change. Equal fields may be of two readings of the dictionary.
    pub fn stands_for(&self, other: &Self) -> bool {
        let tables = |summary: &Self| -> Vec<_> {
            let fields =
                summary.columns().flat_map(|it| [it.measured_field(), it.amount().and_then(|it| it.field.as_ref())]);
            fields.flatten().map(|field| Arc::as_ptr(&field.table)).collect()
        };
        self == other && tables(self) == tables(other)
    }

    pub fn columns(&self) -> impl Iterator<Item = &SummaryColumn> {
        self.columns.list.iter()
    }

    pub fn column(&self, name: &Name) -> Option<&SummaryColumn> {
        Some(&self.columns.list[self.columns.position(name)?])
    }
}
