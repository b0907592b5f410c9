//! The facts that one table of a `FROM` clause brings with it.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::are_distinct_literals;
use super::select::Builder;
use crate::facts::graph::{Certainty, Label, Node, Null, Role, Value};
use crate::facts::stored::{Constraints, StoredFacts, TableFacts};
use crate::resolve::{ColumnId, Read};
use crate::syntax::{ExprId, ExprKind, QueryId, TableId, TableSource};
use crate::text::{Name, fold_case};

impl<'a> Builder<'a> {
    pub(super) fn add_table(&mut self, table: TableId) {
        let item = &self.tree[table];
        let known = match (&item.source, self.query.inner_query(table), self.pass.stored[table.index()]) {
            (TableSource::Unnest { array }, ..) => Some(self.array(table, *array)),
            // Its facts hold for each row before it, and not across them.
            _ if item.is_lateral => None,
            (_, Some(inner), _) => self.inner_query(table, inner),
            (_, _, StoredFacts::Declared(constraints)) => Some(self.declared(table, constraints)),
            (_, _, StoredFacts::Derived(facts)) => self.derived(table, facts),
            (_, _, StoredFacts::Unknown) => None,
        };
        let row = known.unwrap_or_else(|| self.graph.add_row(Role::Row, &[], Certainty::Possible));
        self.graph.set_label(row, Label::Row(table));
        self.input.tables.push((table, row));
        self.add_unlisted_columns(table, row, known.is_some());
    }

    fn stored_columns(&self, table: TableId) -> &'a [ColumnId] {
        self.pass.stored_columns.get(&table).map_or(&[], Vec::as_slice)
    }

    /// Those that nothing is known of. Any may be constant for all that we can tell.
    fn add_unlisted_columns(&mut self, table: TableId, row: Value, is_known: bool) {
        let inner = self.query.inner_query(table).filter(|_| !is_known).map(|inner| self.query.output_of(inner));
        let used = inner.iter().flat_map(|output| &output.columns).filter(|it| self.pass.used_columns.contains(it));
        let columns = self.stored_columns(table).iter().chain(used).map(|column| Read { table, column: *column });
        let unlisted = columns.filter(|read| !self.input.reads.contains_key(read)).collect_vec();
        if unlisted.is_empty() {
            return;
        }
        let mut values = Vec::new();
        for read in unlisted {
            let value = self.add_column(table, self.query[read.column].name.clone(), Null::Unknown);
            self.graph[value].home = Some(row);
            if !is_known {
                self.graph.depend(&[value], &[row], Certainty::Possible);
            }
            self.input.reads.insert(read, value);
            values.push(value);
        }
        self.graph.depend(&[row], &values, Certainty::Certain);
        self.graph.depend(&[], &values, Certainty::Possible);
    }

    fn add_column(&mut self, table: TableId, name: Name, null: Null) -> Value {
        let value = self.graph.add(Node::new(Role::Plain, null), &[]);
        self.graph[value].is_measure = true;
        self.graph.set_label(value, Label::Stored { table, name });
        value
    }

    fn inner_query(&mut self, table: TableId, inner: QueryId) -> Option<Value> {
        let Some(rows) = self.pass.queries[inner.index()].as_deref() else {
            // As when a recursive CTE reads itself.
            self.may_pick_rows = true;
            return None;
        };
        let mark = self.pass.copy(&rows.graph, &mut self.graph)?;
        let reads = rows.outputs.iter().map(|(column, value)| (Read { table, column: *column }, mark.copy_of(*value)));
        self.input.reads.extend(reads);
        Some(self.graph.add_row(Role::Row, &[mark.copy_of(rows.row)], Certainty::Certain))
    }

    fn derived(&mut self, table: TableId, facts: &TableFacts) -> Option<Value> {
        let mark = self.pass.copy(&facts.graph, &mut self.graph)?;
        let read: FxHashMap<_, _> =
            self.stored_columns(table).iter().map(|column| (fold_case(&self.query[*column].name), *column)).collect();
        for (name, value) in &facts.columns {
            let (value, column) = (mark.copy_of(*value), read.get(name));
            // Two columns may be copies of one value, which then goes by the one that is read.
            if column.is_some() || *self.graph.label(value) == Label::None {
                self.graph.set_label(value, Label::Stored { table, name: name.clone() });
            }
            self.input.reads.extend(column.map(|column| (Read { table, column: *column }, value)));
        }
        Some(self.graph.add_row(Role::Row, &[mark.copy_of(facts.row)], Certainty::Certain))
    }

    fn declared(&mut self, table: TableId, constraints: &dyn Constraints) -> Value {
        let (query, key) = (self.query, constraints.primary_key());
        let spelling =
            |name: &Name| query.schema(table).map_or_else(|| fold_case(name), |schema| schema.spelling(name));
        let read = self.stored_columns(table).iter().map(|column| (spelling(&query[*column].name), Some(*column)));
        let count = key.len() + read.len();
        let (mut by_name, mut columns) =
            (FxHashMap::with_capacity_and_hasher(count, Default::default()), Vec::with_capacity(count));
        self.input.reads.reserve(count);
        for (name, column) in key.iter().map(|name| (name.clone(), None)).chain(read) {
            let value = *by_name.entry(name).or_insert_with_key(|name: &Name| {
                let null = match (constraints.holds_nulls(name), column) {
                    (true, _) => Null::Stored,
                    (false, None) => Null::Never,
                    (false, Some(_)) => Null::Unknown,
                };
                columns.push_mut((name.clone(), self.add_column(table, name.clone(), null))).1
            });
            self.input.reads.extend(column.map(|column| (Read { table, column }, value)));
        }

        let values = columns.iter().map(|(_, value)| *value).collect_vec();
        let (in_key, others) = values.split_at(key.iter().unique().count());
        let row = self.graph.add_row(
            Role::Row,
            in_key,
            if key.is_empty() { Certainty::Possible } else { Certainty::Certain },
        );
        self.graph.depend(&[row], others, Certainty::Certain);
        values.iter().for_each(|value| self.graph[*value].home = Some(row));

        let mut depend_likely = |names: &mut dyn Iterator<Item = &str>, conclusion: Value| {
            if let Some(premises) = names.map(|name| by_name.get(name).copied()).collect::<Option<Vec<_>>>() {
                self.graph.depend(&premises, &[conclusion], Certainty::Possible);
            }
        };
        for names in constraints.likely_keys() {
            depend_likely(&mut names.iter().map(Name::as_str), row);
        }
        for (name, value) in &columns {
            for names in constraints.likely_determinants(name) {
                depend_likely(&mut names.iter().copied(), *value);
            }
        }
        if constraints.may_have_other_keys() || key.is_empty() {
            for value in others {
                self.graph.depend(&[*value], &[row], Certainty::Possible);
            }
        }
        row
    }

    /// Its row is the position in the array, so it takes the array too to tell the element.
    fn array(&mut self, table: TableId, array: ExprId) -> Value {
        let (tree, array) = (self.tree, self.tree.unnested(array));
        let function = tree.builtin_call(array).map(|(call, _)| call.name.key()).unwrap_or_default();
        let is_generated = matches!(&*function, "generate_array" | "generate_date_array" | "generate_timestamp_array");
        let listed = matches!(tree[array].kind, ExprKind::Array(_)).then(|| &tree[array].operands[..]);
        let is_distinct = is_generated || listed.is_some_and(|it| are_distinct_literals(tree, it.iter().copied()));
        let has_several = is_generated || function == "split" || listed.is_some_and(|elements| elements.len() > 1);

        let whole = self.value(array);
        let row = self.graph.add(Node::new(Role::Row, Null::Never), &[]);
        if !has_several || self.pass.has_gap(array) {
            let is_single = listed.is_some() && !self.pass.has_gap(array);
            self.graph.depend(&[], &[row], if is_single { Certainty::Certain } else { Certainty::Possible });
        }
        for &column in self.stored_columns(table) {
            let name = &self.query[column].name;
            let is_offset = tree[table].offset.as_ref().is_some_and(|offset| offset.name.is(name));
            let inputs = if is_offset { &[row][..] } else { &[row, whole][..] };
            let is_key = is_offset || is_distinct;
            let value =
                self.graph.add(Node::new(Role::Plain, if is_key { Null::Never } else { Null::Unknown }), inputs);
            self.graph.depend(inputs, &[value], Certainty::Certain);
            self.graph.depend(&[value], &[row], if is_offset { Certainty::Certain } else { Certainty::Possible });
            if is_distinct {
                self.graph.depend(&[whole, value], &[row], Certainty::Certain);
            }
            self.graph.set_label(value, Label::Computed(column));
            self.input.reads.insert(Read { table, column }, value);
        }
        row
    }
}
