//! The ways of a column that name resolution leaves open, as it does not know all the columns behind a star.
//!
//! They are followed by name. That is good enough to show, but nothing is proved or reported on it.

use cortex_model::conventions::SapQuery;
use cortex_model::text::Name;
use cortex_sql::resolve::{ColumnId, Origin};
use cortex_sql::syntax::{ItemKind, QueryId, SelectId, TableId};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// Adds the namesakes that `columns` come from, and gives the fields of outside tables that the query never names.
pub(super) fn follow(query: &SapQuery, columns: &mut Vec<ColumnId>) -> Vec<(TableId, Name)> {
    let (mut pending, mut seen, mut found) = (open_ends(query, columns), FxHashSet::default(), Vec::new());
    while let Some((inner, name)) = std::iter::from_fn(|| pending.pop()).find(|end| seen.insert(end.clone())) {
        for select in query.selects_of(inner) {
            if let Some(column) = query.select_output(select).get(&name) {
                columns.push(column);
                pending.extend(open_ends(query, &[column]));
            } else if let Some(table) = only_starred_table(query, select, &name) {
                match query.inner_query(table) {
                    Some(inner) => pending.push((inner, name.clone())),
                    None => found.push((table, name.clone())),
                }
            }
        }
    }
    found
}

/// Each query in which the way to these columns is lost, with the name that it has there.
fn open_ends(query: &SapQuery, columns: &[ColumnId]) -> Vec<(QueryId, Name)> {
    let lost_in = |column: ColumnId| match query[column].origin {
        Origin::Stored(table) => query.inner_query(table),
        Origin::Branches { complete: false, .. } => {
            let mut queries = query.tree.all_queries().map(|(id, _)| id);
            queries.find(|id| query.output_of(*id).get(&query[column].name) == Some(column))
        }
        _ => None,
    };
    query.ancestors(columns.iter().copied()).filter_map(|it| Some((lost_in(it)?, query[it].name.clone()))).collect()
}

fn only_starred_table(query: &SapQuery, select: SelectId, name: &str) -> Option<TableId> {
    let tables = query.tree[select].items.iter().flat_map(|item| match &item.kind {
        ItemKind::Star(star) if !star.except.iter().any(|removed| removed.is(name)) => {
            query.tables_behind(select, star)
        }
        _ => Vec::new(),
    });
    tables.exactly_one().ok().filter(|_| !query.select_output(select).complete)
}
