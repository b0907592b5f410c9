//! One select, in the order in which its clauses act.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::conditions::Reach;
use super::values::Leaves;
use super::{Pass, integer};
use crate::facts::graph::{Certainty, Graph, Label, Mark, Node, Null, Role, Value};
use crate::facts::rows::{Input, Rows};
use crate::resolve::{Binding, ColumnId, Origin, Read, ResolvedSql};
use crate::syntax::{ExprId, Form, ItemKind, SelectId, TableId, Tree, Unpivot};

pub(super) struct Builder<'a> {
    pub pass: &'a Pass<'a>,
    pub query: &'a ResolvedSql,
    pub tree: &'a Tree,
    pub select: SelectId,
    pub graph: Graph,
    pub input: Input,
    /// The keys and the row of its groups, once they are known.
    pub groups: Option<(Vec<Value>, Value)>,
    pub outputs: FxHashMap<ColumnId, Value>,
    /// The left columns in the `USING` of a `RIGHT` or `FULL` join, each with what its bare name means after that join.
    pub merged: FxHashMap<Read, Option<Value>>,
    /// The expressions so far, by text and by what they read. Not kept in `FROM`, where a join may change their values.
    pub computed: Option<FxHashMap<(&'a str, Leaves), Value>>,
    /// The values of aggregates, window functions and subqueries.
    pub results: FxHashMap<ExprId, Value>,
    /// The computed values that their inputs determine.
    pub repeatable: FxHashSet<Value>,
    /// The aggregates that stand for one of their rows, as `MAX(name)` does.
    pub representatives: Vec<Value>,
    /// The values that a hole or an unresolved name hides.
    pub hidden: Vec<Value>,
    /// The values whose NULLs a condition may have dropped, and up to where that is all of them.
    pub doubted: FxHashSet<Value>,
    pub all_doubted: Mark,
    /// Whether a condition that was not understood may keep only one row of any that agree.
    pub may_pick_rows: bool,
}

pub(super) fn derive<'a>(pass: &'a Pass<'a>, id: SelectId) -> Option<Rows> {
    let select = &pass.tree[id];
    if pass.query.scope(id).is_none() || matches!(select.form, Form::MatchRecognize(_) | Form::Statement) {
        return None;
    }
    let mut builder = Builder::new(pass, id);
    builder.join_tables();
    builder.computed = Some(FxHashMap::default());
    builder.filter(&pass.query.filter_terms(id), &Reach::Everything);
    builder.group();
    let outputs = builder.outputs();
    let late_terms = [select.having, select.qualify].into_iter().flatten();
    let late_terms = late_terms.flat_map(|clause| pass.tree.conjuncts(clause.condition)).collect_vec();
    late_terms.iter().for_each(|term| drop(builder.leaves(*term)));
    builder.close_input();

    builder.filter(&late_terms, &Reach::Everything);
    Some(builder.finish(outputs))
}

impl<'a> Builder<'a> {
    fn new(pass: &'a Pass<'a>, select: SelectId) -> Self {
        let mut graph = Graph::default();
        // It stands in for the row of the joins until that is made.
        let placeholder = graph.add(Node::new(Role::Row, Null::Unknown), &[]);
        Self {
            pass,
            query: pass.query,
            tree: pass.tree,
            select,
            graph,
            input: Input::new(placeholder, 0),
            groups: None,
            outputs: FxHashMap::default(),
            merged: FxHashMap::default(),
            computed: None,
            results: FxHashMap::default(),
            repeatable: FxHashSet::default(),
            representatives: Vec::new(),
            hidden: Vec::new(),
            doubted: FxHashSet::default(),
            all_doubted: Mark::default(),
            may_pick_rows: pass.tree[select].incomplete,
        }
    }

    /// The row that windows and items see: a group, or else an input row.
    pub fn current_row(&self) -> Value {
        self.groups.as_ref().map_or(self.input.row, |(_, row)| *row)
    }

    pub fn is_own(&self, table: TableId) -> bool {
        self.query.relation(table).is_some_and(|relation| relation.select == self.select)
    }

    fn group(&mut self) {
        let (query, tree) = (self.query, self.tree);
        let (select, output) = (&tree[self.select], query.select_output(self.select));
        let is_pivot = matches!(select.form, Form::Pivot(_));
        if !is_pivot && !tree.aggregates(self.select) {
            return;
        }
        let group_by = select.group_by.as_ref();
        let by_all = is_pivot || group_by.is_some_and(|group_by| group_by.all);
        let written = group_by.map_or(&[][..], |group_by| &group_by.keys);
        let is_lost_position = |key: &ExprId| integer(tree, *key).is_some() && query.binding(*key) == Binding::None;
        let mut keys = written.iter().map(|key| self.value(*key)).collect_vec();
        for &column in output.columns.iter().filter(|_| by_all) {
            let is_key = match query[column].origin {
                Origin::Item { expr, .. } => !is_pivot && tree.may_be_group_key(expr),
                Origin::Star { .. } => true,
                _ => !is_pivot,
            };
            if is_key {
                keys.push(self.output(column));
            }
        }
        // A function that is not built in may be an aggregate, and then is no key.
        let is_own_function = |expr: ExprId| self.calls_unknown_function(expr);
        let may_differ = by_all && (!output.complete || tree.late_exprs(self.select).any(is_own_function));
        let are_known = !may_differ && !written.iter().any(is_lost_position) && self.hidden.is_empty();
        self.may_pick_rows |= !are_known;
        let row =
            self.graph.add_row(Role::Group, &keys, if are_known { Certainty::Certain } else { Certainty::Possible });
        self.groups = Some((keys, row));
    }

    fn outputs(&mut self) -> Vec<(ColumnId, Value)> {
        let (query, pass) = (self.query, self.pass);
        let needs_all = query.folds_rows(self.select);
        // Most of a calendar's columns are never read.
        let is_needed = |column: &ColumnId| {
            let is_plain = |expr: ExprId| query.plain_read(expr).is_some();
            needs_all || pass.used_columns.contains(column) || query.expr_of(*column).is_none_or(|(_, it)| is_plain(it))
        };
        let columns = query.select_output(self.select).columns.iter().copied().filter(is_needed);
        let outputs = columns.map(|column| (column, self.output(column))).collect();
        // These items are no columns, but their aggregates count.
        if query.select_output(self.select).columns.is_empty() || matches!(self.tree[self.select].form, Form::Pivot(_))
        {
            let items = self.tree[self.select].items.iter().filter(|item| matches!(item.kind, ItemKind::Expr { .. }));
            items.flat_map(|item| item.exprs()).for_each(|expr| drop(self.leaves(expr)));
        }
        outputs
    }

    pub fn output(&mut self, column: ColumnId) -> Value {
        if let Some(value) = self.outputs.get(&column) {
            return *value;
        }
        let select = &self.tree[self.select];
        let is_reshaped = matches!(select.form, Form::Pivot(_) | Form::Unpivot(_));
        let value = match self.query[column].origin {
            Origin::Item { select, expr, .. } if select == self.select && !is_reshaped => self.value(expr),
            Origin::Star { item, table, column, .. } => {
                let is_bare = |kind: &ItemKind| matches!(kind, ItemKind::Star(star) if star.qualifier.is_none());
                self.read(Read { table, column }, select.items.get(item).is_some_and(|item| is_bare(&item.kind)))
            }
            _ if is_reshaped => self.graph.add(Node::default(), &[]),
            _ => self.hide(),
        };
        if *self.graph.label(value) == Label::None {
            self.graph.set_label(value, Label::Computed(column));
        }
        self.outputs.insert(column, value);
        value
    }

    /// A value of which nothing is known.
    pub fn hide(&mut self) -> Value {
        *self.hidden.push_mut(self.graph.add(Node::default(), &[]))
    }

    fn close_input(&mut self) {
        let row = self.input.row;
        if std::mem::take(&mut self.may_pick_rows) {
            self.graph.depend(&[], &[row], Certainty::Possible);
        }
        for value in &self.hidden {
            self.graph.depend(&[*value], &[row], Certainty::Possible);
        }
        self.input.dependency_count = self.graph.dependencies().len();
    }

    fn finish(mut self, mut outputs: Vec<(ColumnId, Value)>) -> Rows {
        let select = &self.tree[self.select];
        let mut row = self.current_row();
        for &aggregate in &self.representatives {
            let arguments = self.graph.inputs(aggregate).to_vec();
            self.graph.depend(&arguments, &[aggregate], Certainty::Possible);
            self.graph.depend_incidentally(aggregate, &arguments, Certainty::Possible);
        }
        if select.group_by.as_ref().is_some_and(|group_by| group_by.has_sets) {
            // A total has NULL in place of a key, whatever is known of that.
            row = self.graph.add_row(Role::Row, &[], Certainty::Possible);
            outputs.iter_mut().for_each(|(_, value)| *value = self.graph.add(Node::default(), &[]));
        }
        if let Form::Unpivot(unpivot) = &select.form {
            row = self.unpivoted(unpivot, &outputs);
        }
        let values = outputs.iter().map(|(_, value)| *value).collect_vec();
        self.graph.depend(&[row], &values, Certainty::Certain);
        if select.distinct.is_some() {
            match self.query.select_output(self.select).complete {
                true => row = self.graph.add_row(Role::Group, &values, Certainty::Certain),
                false => self.may_pick_rows = true,
            }
            self.may_pick_rows |= !self.hidden.is_empty();
        }
        if self.may_pick_rows {
            self.graph.depend(&[], &[row], Certainty::Possible);
        }
        if select.incomplete {
            self.graph.weaken();
            self.graph.values_since(Mark::default()).for_each(|value| self.graph[value].null = Null::Unknown);
        }
        Rows::new(self.graph, row, outputs, Some(self.input))
    }

    /// One row for each input row and label.
    fn unpivoted(&mut self, unpivot: &Unpivot, outputs: &[(ColumnId, Value)]) -> Value {
        let label = outputs.iter().find(|(column, _)| unpivot.label.is(&self.query[*column].name));
        let Some(&(_, label)) = label.filter(|_| unpivot.groups.len() > 1) else {
            return self.graph.add_row(Role::Row, &[self.input.row], Certainty::Possible);
        };
        let are_distinct = unpivot.groups.iter().filter_map(|group| group.label.as_ref()).all_unique();
        let certainty = if are_distinct { Certainty::Certain } else { Certainty::Possible };
        self.graph.add_row(Role::Row, &[self.input.row, label], certainty)
    }
}
