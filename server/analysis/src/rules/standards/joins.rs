//! What the two rules on join conditions share: the pairs of tables that a query joins, and the fix that adds to one.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::bigquery::identifier;
use crate::definition::QueryView;
use crate::edits::{Change, sql};
use crate::query::{Query, Read};
use crate::render::Side;
use crate::rules::Report;
use crate::syntax::sql::{ExprId, SelectId, TableId};
use crate::text::{Name, TextEdit, TextRange};

pub(super) struct JoinedPair {
    pub select: SelectId,
    pub earlier: TableId,
    pub joined: TableId,
    /// The columns of `earlier` and of `joined` that are held equal.
    pub equal: Vec<(Read, Read)>,
}

/// In order of the later table. A join that is not fully known is left out.
pub(super) fn joined_pairs(query: &Query) -> Vec<JoinedPair> {
    let mut pairs = Vec::new();
    for (select, _) in query.selects().filter(|(id, it)| !it.incomplete && query.tables_of(*id).len() > 1) {
        let position = |read: &Read| query.tables_of(select).iter().position(|table| *table == read.table);
        let mut by_tables = IndexMap::<_, Vec<_>>::new();
        for (left, right) in query.equal_reads(select) {
            if position(&left).is_some() && position(&left) < position(&right) {
                by_tables.entry((right.table, left.table)).or_default().push((left, right));
            }
        }
        by_tables.sort_keys();
        let found =
            by_tables.into_iter().map(|((joined, earlier), equal)| JoinedPair { select, earlier, joined, equal });
        pairs.extend(found.filter(|pair| pair.terms(query).all(|term| query.is_resolved(term))));
    }
    pairs
}

impl JoinedPair {
    /// The terms that may constrain the later table: those of its `ON`, and of the `WHERE`.
    pub fn terms(&self, query: &Query) -> impl Iterator<Item = ExprId> {
        query.join_terms(self.joined).into_iter().chain(query.filter_terms(self.select))
    }

    /// The place for a finding, in the SQL.
    pub fn range(&self, query: &Query) -> TextRange {
        let table = &query.tree[self.joined];
        table.alias.as_ref().map_or(table.range, |alias| alias.range)
    }
}

/// Offers to also join on these columns of the earlier and the later table, before or after the others.
pub(super) fn add_to_join(
    report: &mut Report,
    view: QueryView,
    pair: &JoinedPair,
    columns: &[(Name, Name)],
    side: Side,
) {
    let column = |table: TableId, name: &Name| format!("{}.{}", identifier(view.query.alias(table)), identifier(name));
    let conditions =
        columns.iter().map(|(left, right)| format!("{} = {}", column(pair.earlier, left), column(pair.joined, right)));
    let conditions = conditions.collect_vec();
    let are_named = [pair.earlier, pair.joined].iter().all(|table| !view.query.alias(*table).is_empty());
    if let Some(edits) = edits(view, pair, columns, &conditions, side).filter(|_| are_named) {
        let change = Change::of(view.path(), edits);
        report.unsafe_change(format!("Join on `{}`", conditions.join(" AND ")), change);
    }
}

fn edits(
    view: QueryView,
    pair: &JoinedPair,
    columns: &[(Name, Name)],
    conditions: &[String],
    side: Side,
) -> Option<Vec<TextEdit>> {
    let join = view.tree[pair.joined].join.as_ref()?;
    if join.using.is_empty() {
        return sql::add_conditions(view, join.on.or(view.tree[pair.select].filter)?, conditions, side);
    }
    let names: Vec<_> =
        columns.iter().map(|(left, right)| (left == right).then(|| identifier(left))).collect::<Option<_>>()?;
    let list = join.using.iter().map(|name| name.range).collect_vec();
    sql::insert_into_list(view, &list, if side == Side::Left { 0 } else { list.len() }, &names, false)
}
