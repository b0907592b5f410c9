//! `UNION`, `INTERSECT` and `EXCEPT`.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Pass, are_distinct_literals};
use crate::facts::graph::{Certainty, Graph, Label, Node, Null, Role, Value};
use crate::facts::rows::Rows;
use crate::resolve::{ColumnId, Origin};
use crate::syntax::{QueryId, SetOperation, SetOperator};

pub(super) fn derive(pass: &Pass, query: QueryId, set: &SetOperation, branches: &[Option<Arc<Rows>>]) -> Option<Rows> {
    let is_union = matches!(set.operator, SetOperator::UnionAll | SetOperator::UnionDistinct);
    // The rows of any other operation are among those of its first branch.
    let branches = if is_union { branches } else { branches.get(..1)? };
    let mut graph = Graph::default();
    let mut copies = Vec::new();
    for rows in branches {
        let rows = rows.as_deref()?;
        copies.push((rows, pass.copy(&rows.graph, &mut graph)?));
    }
    // A row has the values of one branch, and counts as NULL in those of the others.
    let branch = graph.add(Node::new(Role::Match, Null::Never), &[]);
    graph.confine(0..graph.dependencies().len(), branch);
    // Whether two branches can give the same key depends on their data.
    graph.depend(&[], &[branch], if branches.len() == 1 { Certainty::Certain } else { Certainty::Possible });
    let parts = copies.iter().map(|(rows, mark)| mark.copy_of(rows.row)).chain([branch]).collect_vec();
    let mut row = graph.add_row(Role::Row, &parts, Certainty::Certain);

    let output = pass.query.output_of(query);
    let by_column = copies.iter().map(|(rows, mark)| {
        rows.outputs.iter().map(|(column, value)| (*column, mark.copy_of(*value))).collect::<FxHashMap<_, _>>()
    });
    let by_column = by_column.collect_vec();
    let mut outputs = Vec::new();
    for &column in &output.columns {
        let Origin::Branches { columns, complete: true } = &pass.query[column].origin else { return None };
        let values: Vec<_> =
            columns.iter().zip(&by_column).map(|(it, values)| values.get(it).copied()).collect::<Option<_>>()?;
        let value = combine(&mut graph, &values, branch, row, is_union);
        graph.set_label(value, Label::Computed(column));
        if tells_branches_apart(pass, &graph, &values) {
            graph.depend(&[value], &[branch], Certainty::Certain);
        }
        outputs.push((column, value));
    }

    let keeps_repeats =
        matches!(set.operator, SetOperator::UnionAll | SetOperator::IntersectAll | SetOperator::ExceptAll);
    if !keeps_repeats && output.complete {
        let values = outputs.iter().map(|(_, value): &(ColumnId, Value)| *value).collect_vec();
        row = graph.add_row(Role::Group, &values, Certainty::Certain);
    }
    if !is_union || !keeps_repeats && !output.complete {
        graph.depend(&[], &[row], Certainty::Possible);
    }
    Some(Rows::new(graph, row, outputs, None))
}

/// The column that has one of these values, whichever is of the row's branch.
fn combine(graph: &mut Graph, values: &[Value], branch: Value, row: Value, is_union: bool) -> Value {
    let nulls = values.iter().map(|value| graph.null(*value)).collect_vec();
    // The other branches of any other operation may take the NULLs away.
    let cause = nulls.iter().copied().find(|null| is_union && matches!(null, Null::Like(_)));
    let null = cause.unwrap_or(if nulls.iter().all(|null| *null == Null::Never) { Null::Never } else { Null::Unknown });
    let is_windowed = values.iter().any(|value| matches!(graph[*value].role, Role::Rank | Role::Windowed));
    let value = graph.add(Node::new(if is_windowed { Role::Windowed } else { Role::Plain }, null), values);
    graph[value].home = Some(row);
    graph[value].is_measure = values.iter().any(|value| graph[*value].is_measure);
    graph.depend(&[value, branch], values, Certainty::Certain);
    graph.depend(&[values, &[branch]].concat(), &[value], Certainty::Certain);
    graph.depend(&[row], &[value], Certainty::Certain);
    value
}

/// Whether each branch gives a literal of its own.
fn tells_branches_apart(pass: &Pass, graph: &Graph, values: &[Value]) -> bool {
    let expr = |value: &Value| match graph.label(*value) {
        Label::Computed(column) if graph[*value].guard.is_none() => Some(pass.query.expr_of(*column)?.1),
        _ => None,
    };
    let exprs: Option<Vec<_>> = values.iter().map(expr).collect();
    exprs.is_some_and(|exprs| are_distinct_literals(pass.tree, exprs.into_iter()))
}
