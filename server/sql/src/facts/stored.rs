//! What the pass is told about the tables outside a statement, and what it tells the readers of a table that one makes.

use itertools::Itertools;

use super::Verdict;
use super::graph::{Certainty, Graph, Label, Node, Null, Role, Value};
use super::nulls::Nullability;
use super::rows::Rows;
use crate::resolve::ResolvedSql;
use crate::syntax::TableId;
use crate::text::{Name, fold_case};

/// A table's facts hold those of the tables behind it, so a long chain would grow without this.
const MAX_HIDDEN_VALUES: usize = 1024;

#[derive(Clone, Copy)]
pub enum StoredFacts<'a> {
    Unknown,
    Declared(&'a dyn Constraints),
    /// Another statement makes the table.
    Derived(&'a TableFacts),
}

/// What a data dictionary says of a table. Names are in the spelling of [`crate::resolve::Schema::spelling`].
pub trait Constraints {
    /// Empty where it is unknown. Its columns are never NULL, unless `holds_nulls` says so.
    fn primary_key(&self) -> &[Name];

    /// Whether a column is known to be NULL in some rows.
    fn holds_nulls(&self, column: &str) -> bool;

    /// Other sets of columns that are unique in practice. They prevent a refutation, and prove nothing.
    fn likely_keys(&self) -> Vec<Vec<Name>>;

    /// Whether any other column may be unique too, for all that is known.
    fn may_have_other_keys(&self) -> bool;

    /// Sets of columns that each determine this one in practice, as a document's number does a copy of its date.
    fn likely_determinants(&self, column: &str) -> &'static [&'static [&'static str]];
}

/// The facts of a query's output, apart from its statement. Most edits that change none of them leave this equal.
#[derive(Debug, PartialEq)]
pub struct TableFacts {
    pub(super) graph: Graph,
    pub(super) row: Value,
    /// By name, in lower case.
    pub(super) columns: Vec<(Name, Value)>,
}

impl TableFacts {
    /// Of a view, or of a table that holds the result of one run.
    ///
    /// `is_excused` chooses columns of stored tables on which no reader is to be refuted, if the output does not tell them.
    pub fn of_result(query: &ResolvedSql, rows: &Rows, is_excused: &dyn Fn(TableId, &Name) -> bool) -> Self {
        let mut values = rows.outputs.iter().map(|(_, value)| *value).chain([rows.row]).collect_vec();
        let visible = values.len();
        let mut told = rows.possible(usize::MAX);
        told.give(values[..rows.outputs.len()].iter().copied());
        let untold = rows.graph.labels().filter(|(value, _)| !told.has(rows.row) && !told.has(*value));
        values.extend(untold.filter_map(|(value, label)| match label {
            Label::Stored { table, name } if is_excused(*table, name) => Some(value),
            _ => None,
        }));
        let mut graph = rows.graph.pruned(&mut values);
        if values.len() > visible {
            graph.depend(&[], &values[visible..], Certainty::Possible);
        }
        if graph.size() > MAX_HIDDEN_VALUES + 2 * values.len() {
            return Self::with_key_alone(query, rows);
        }
        graph.shrink_to_fit();
        let names = rows.outputs.iter().map(|(column, _)| fold_case(&query[*column].name));
        Self { graph, row: values[rows.outputs.len()], columns: names.zip(values).collect() }
    }

    /// Of a table into which many such results are merged on `key`, or appended without one. Its rows are of different
    /// ages, so only the key can be certain.
    pub fn merged(self, query: &ResolvedSql, rows: &Rows, key: &[Name]) -> Self {
        let Self { mut graph, row, columns } = self;
        graph.weaken();
        graph.depend(&[row], &columns.iter().map(|(_, value)| *value).collect_vec(), Certainty::Certain);

        let outputs: Option<Vec<_>> = key.iter().map(|name| query.output()?.get(name)).collect();
        if let Some(outputs) = outputs.filter(|outputs| !outputs.is_empty()) {
            let is_proved = outputs.iter().all(|column| rows.nullability(*column) == Nullability::Never)
                && rows.determined(query).given_outputs(&outputs).is_unique() == Verdict::Proved;
            let in_key = columns.iter().filter(|(name, _)| key.iter().any(|it| it.eq_ignore_ascii_case(name)));
            // Where the key is wrong, the table's own definition is to blame, and its readers are not.
            let certainty = if is_proved { Certainty::Certain } else { Certainty::Possible };
            graph.depend(&in_key.map(|(_, value)| *value).collect_vec(), &[row], certainty);
        }
        graph.shrink_to_fit();
        Self { graph, row, columns }
    }

    /// It refutes nothing.
    fn with_key_alone(query: &ResolvedSql, rows: &Rows) -> Self {
        let mut graph = Graph::default();
        let row = graph.add_row(Role::Row, &[], Certainty::Possible);
        let mut add = |value: Value| {
            let null = if rows.graph.null(value) == Null::Never { Null::Never } else { Null::Unknown };
            graph.add(Node::new(Role::Plain, null), &[])
        };
        let outputs = rows.outputs.iter().map(|(column, value)| (*column, add(*value))).collect_vec();
        graph.depend(&[row], &outputs.iter().map(|(_, value)| *value).collect_vec(), Certainty::Certain);
        if let Some(key) = rows.complete_key(&[]) {
            let in_key = outputs.iter().filter(|(column, _)| key.contains(column));
            graph.depend(&in_key.map(|(_, value)| *value).collect_vec(), &[row], Certainty::Certain);
        }
        let columns = outputs.into_iter().map(|(column, value)| (fold_case(&query[column].name), value)).collect();
        Self { graph, row, columns }
    }
}
