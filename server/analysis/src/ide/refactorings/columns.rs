//! Refactorings of a select list.

use cortex_model::sap::{self, CURRENCY_DECIMALS, Kind};
use cortex_model::text::{Name, TextSize};
use cortex_model::workspace::QueryView;
use cortex_sql::resolve::ColumnId;
use cortex_sql::syntax::{Form, ItemKind, SelectId, TableId};
use cortex_sql::types::Type;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::in_query;
use crate::edits;
use crate::edits::sql::{self, Columns};
use crate::ide::EditorAction;

/// Those on offer at a position in the SQL.
pub(super) fn refactorings(view: QueryView, position: TextSize) -> Vec<EditorAction> {
    let on_item = [expand_star(view, position), break_down_date(view, position)];
    let on_tables = tables_at(view, position).into_iter().map(|table| add_remaining_fields(view, table));
    on_item.into_iter().chain(on_tables).flatten().collect()
}

fn expand_star(view: QueryView, position: TextSize) -> Option<EditorAction> {
    let range = |select: SelectId, item: usize| view.tree[select].items[item].range;
    let (select, item, star) =
        sql::stars(view).find(|(select, item, _)| range(*select, *item).contains_inclusive(position))?;
    let is_expandable = |columns: &Columns| sql::is_expandable(view, select, star, *columns);
    let columns = [Columns::Certain, Columns::Annotated].into_iter().find(is_expandable)?;
    let title = if columns == Columns::Certain { "Expand `*`" } else { "Expand `*` to the annotated fields" };
    let source = view.source(range(select, item));
    Some(in_query(view, title.into(), move |view| sql::expand_star(&view, source, columns)))
}

fn break_down_date(view: QueryView, position: TextSize) -> Option<EditorAction> {
    let query = view.query;
    let is_here =
        |column: ColumnId| query.item_of(column).is_some_and(|(_, item)| item.range.contains_inclusive(position));
    let (column, name) = query.named_columns().filter(|(column, _)| is_here(*column)).exactly_one().ok()?;
    let is_sap_date = query.sap_field(column).is_some_and(|field| field.known().is_some_and(|it| it.kind.is_date()));
    let is_date = is_sap_date || query[column].value_type.as_ref().is_some_and(|found| found.of == Type::Date);
    if !is_date || !view.is_published_query() || query.missing_date_parts(column, &query.date_parts()).is_empty() {
        return None;
    }
    let title = format!("Add a date breakdown of `{name}`{}", view.also_in_annotation());
    Some(in_query(view, title, move |view| edits::sap::add_breakdown(view, column)))
}

/// The table that is named or joined at a position, or else the one that the item there reads, or else, on the word
/// `SELECT`, all that it reads.
fn tables_at(view: QueryView, position: TextSize) -> Vec<TableId> {
    let Some(select) = view.query.select_at(position) else { return Vec::new() };
    let tables = view.query.tables_of(select).iter().copied();
    if view.tree[select].keyword.contains_inclusive(position) {
        return tables.collect();
    }
    let item = view.tree[select].items.iter().find(|item| item.range.contains_inclusive(position));
    let read = item.and_then(|item| view.query.binding(item.exprs().next()?).table());
    tables.filter(|table| read == Some(*table) || view.tree[*table].range.contains_inclusive(position)).collect()
}

fn add_remaining_fields(view: QueryView, table: TableId) -> Option<EditorAction> {
    let (query, select) = (view.query, view.query.relation(table)?.select);
    if !takes_more_columns(view, select) {
        return None;
    }
    let fields = Some(remaining_fields(view, select, table)?).filter(|fields| !fields.is_empty())?;
    let elsewhere = if query.root_selects().contains(&select) { view.also_in_annotation() } else { String::new() };
    let title = format!("Add the remaining fields of `{}`{elsewhere}", query.alias(table));
    Some(in_query(view, title, move |view| edits::sap::add_fields(view, table, &fields)))
}

/// Whether more columns leave the rows of a select alone and fit their place, also in each reader that passes them on.
fn takes_more_columns(view: QueryView, select: SelectId) -> bool {
    let (query, tree) = (view.query, view.tree);
    let (mut pending, mut seen) = (vec![select], FxHashSet::default());
    while let Some(select) = std::iter::from_fn(|| pending.pop()).find(|select| seen.insert(*select)) {
        let Some(scope) = query.scope(select) else { return false };
        let is_pivot = |select: SelectId| matches!(tree[select].form, Form::Pivot(_));
        let changes_rows = tree[select].distinct.is_some() || tree.aggregates(select) || is_pivot(select);
        let readers = query.relations().filter(|(table, _)| query.inner_query(*table) == Some(scope.query));
        let readers = readers.map(|(_, relation)| relation.select).collect_vec();
        let is_table = !readers.is_empty()
            || query.root_selects().contains(&select)
            || tree.ctes.iter().any(|cte| cte.query == scope.query);
        if changes_rows || !is_table || query.selects_of(scope.query).len() > 1 {
            return false;
        }
        let has_star = |select: SelectId| tree[select].items.iter().any(|item| matches!(item.kind, ItemKind::Star(_)));
        pending.extend(readers.into_iter().filter(|reader| has_star(*reader) || is_pivot(*reader)));
    }
    true
}

/// The business fields of a raw table that its select neither outputs nor has joined it on.
fn remaining_fields(view: QueryView, select: SelectId, table: TableId) -> Option<Vec<Name>> {
    let query = view.query;
    let raw = query.sap_table(table).filter(|raw| raw.name != CURRENCY_DECIMALS)?;
    let own_field =
        |column: ColumnId| raw.field(&query[column].name).filter(|_| query.stored_in(column) == Some(table));
    let output = query.select_output(select).columns.iter().flat_map(|&output| {
        let sources = query.sources([output]).filter_map(move |(_, source)| Some((source, own_field(source)?)));
        sources.filter(move |(source, field)| {
            query.original(output) == *source
                || sap::has_suffix(&query[output].name, &field.name)
                || matches!(field.kind, Kind::Amount | Kind::ValidFrom | Kind::ValidTo)
        })
    });
    let condition = view.tree[table].join.as_ref().and_then(|join| join.on);
    let joined_on = condition.into_iter().flat_map(|on| query.columns_in(on.condition)).filter_map(own_field);
    let present = output.map(|(_, field)| field).chain(joined_on.filter(|field| field.is_key));
    let present: FxHashSet<_> = present.map(|field| &field.name).collect();

    let usable =
        raw.fields().filter(|field| field.kind != Kind::Technical && view.definition.serves_only(field.only_in));
    Some(usable.map(|field| &field.name).filter(|name| !present.contains(name)).cloned().collect_vec())
}
