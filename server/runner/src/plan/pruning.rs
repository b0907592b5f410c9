//! Leaves out of a query what provably changes neither its rows nor its errors, as the engine is slow on wide queries
//! and on the forty years of the standard calendar.

use cortex_model::conventions::SapQuery;
use cortex_model::text::{Name, TextRange, fold_case};
use cortex_sql::resolve::{Binding, ColumnId, Origin};
use cortex_sql::syntax::{
    Body, ExprId, Form, Ident, ItemKind, JoinKind, QueryId, RowForm, SelectId, TableId, TableSource,
};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::statement::{Edit, Input};

/// An output column that only copies a column of a table, and so cannot fail.
pub(super) struct PlainCopy {
    pub name: Name,
    pub table: TableId,
    select: SelectId,
    item: usize,
}

/// The items of the outermost select that can go without changing its rows.
pub(super) fn plain_copies(query: &SapQuery) -> Vec<PlainCopy> {
    let Some(select) = query.root().and_then(|root| row_by_row(query, root)) else { return Vec::new() };
    let aliased: FxHashSet<_> = query.tree.all_exprs().filter_map(|(id, _)| alias_target(query, id)).collect();
    let output = query.select_output(select);
    let names = output.columns.iter().map(|column| fold_case(&query[*column].name));
    let repeated: FxHashSet<_> = names.duplicates().collect();
    let copies = output.columns.iter().filter(|column| !aliased.contains(column)).filter_map(|column| {
        let Origin::Item { item, expr, .. } = query[*column].origin else { return None };
        let (name, table) = (fold_case(&query[*column].name), query.plain_read(expr)?.table);
        let is_item = matches!(query.tree[select].items[item].kind, ItemKind::Expr { .. });
        (is_item && !repeated.contains(&name)).then_some(PlainCopy { name, table, select, item })
    });
    copies.collect()
}

fn alias_target(query: &SapQuery, expr: ExprId) -> Option<ColumnId> {
    if let Binding::Alias(column) = query.binding(expr) { Some(column) } else { None }
}

pub(super) fn removal(query: &SapQuery, copy: &PlainCopy) -> Edit {
    remove_item(query, copy.select, copy.item)
}

/// GoogleSQL allows a comma after the last item.
fn remove_item(query: &SapQuery, select: SelectId, item: usize) -> Edit {
    let items = &query.tree[select].items;
    let end = items.get(item + 1).map_or(items[item].range.end(), |next| next.range.start());
    let is_last_with_comma = item + 1 == items.len() && query.sql.text[end.into()..].trim_start().starts_with(',');
    Edit::replace(
        TextRange::new(items[item].range.start(), end),
        if is_last_with_comma { "0 AS cortex_unused" } else { "" },
    )
}

/// The select of a query that makes one row of each row that it reads, whatever its items are.
fn row_by_row(query: &SapQuery, id: QueryId) -> Option<SelectId> {
    let Body::Select(select) = query.tree[id].body else { return None };
    let is_plain = matches!(query.tree[select].form, Form::Standard) && query.tree[select].row == RowForm::Columns;
    (is_plain && query.tree[id].order_by.is_empty() && !query.folds_rows(select)).then_some(select)
}

/// The columns that a query reads outside the ranges that are `removed`, which are in order.
pub(super) fn columns_in_use(query: &SapQuery, removed: &[TextRange]) -> FxHashSet<ColumnId> {
    let is_removed = |range: TextRange| {
        removed.get(removed.partition_point(|it| it.end() < range.end())).is_some_and(|it| it.contains_range(range))
    };
    let kept = query.tree.all_exprs().filter(|(_, expr)| !is_removed(expr.range));
    let mut used: FxHashSet<_> = kept.filter_map(|(id, _)| query.binding(id).column()).collect();
    for (table, _) in query.relations() {
        used.extend(query.using_columns(table).iter().flat_map(|it| [it.left, it.right]).filter_map(Binding::column));
    }
    for column in query.columns() {
        if !matches!(query[column].origin, Origin::Item { .. }) {
            used.extend(query.inputs(column));
        }
    }
    used
}

/// The names after each `EXCEPT` and `REPLACE`, which must exist though nothing reads them, with the tables in reach.
pub(super) fn excepted_names(query: &SapQuery) -> impl Iterator<Item = (&Ident, &[TableId])> {
    query.selects().flat_map(|(_, select)| {
        let stars = select
            .items
            .iter()
            .filter_map(|item| if let ItemKind::Star(star) = &item.kind { Some(star) } else { None });
        let names = stars.flat_map(|star| star.except.iter().chain(star.replace.iter().map(|(_, name)| name)));
        names.map(|name| (name, select.tables()))
    })
}

/// The tables whose whole rows are values, as in `TO_JSON_STRING(vbak)`.
pub(super) fn tables_read_whole(query: &SapQuery) -> FxHashSet<TableId> {
    let items = query.tree.all_selects().flat_map(|(_, select)| &select.items);
    let qualifiers: FxHashSet<_> =
        items.filter_map(|item| if let ItemKind::Star(star) = &item.kind { star.qualifier } else { None }).collect();
    let exprs = query.tree.all_exprs().map(|(id, _)| id).filter(|id| !qualifiers.contains(id));
    exprs.filter_map(|id| if let Binding::Row(table) = query.binding(id) { Some(table) } else { None }).collect()
}

/// Drops the columns of each generated calendar that nothing reads, and the days that nothing looks up.
pub(super) fn calendar_edits(query: &SapQuery) -> Vec<Edit> {
    let uses = query.relations().filter_map(|(table, _)| Some((query.inner_query(table)?, table))).into_group_map();
    let inner = query.tree.all_ctes().map(|(_, cte)| cte.query).chain(uses.keys().copied()).sorted().dedup();
    let calendars = inner.filter_map(|id| Calendar::of(query, id)).collect_vec();
    if calendars.is_empty() {
        return Vec::new();
    }
    let (used, mut whole) = (columns_in_use(query, &[]), tables_read_whole(query));
    whole.extend(excepted_names(query).flat_map(|(_, tables)| tables));
    let mut edits = Vec::new();
    for calendar in calendars {
        let uses = uses.get(&calendar.query).map_or(&[][..], Vec::as_slice);
        if !uses.iter().any(|table| whole.contains(table)) {
            let unused = query.select_output(calendar.select).columns.iter().filter(|column| !used.contains(column));
            let items = unused.filter_map(|column| match query[*column].origin {
                Origin::Item { item, .. } if item > 0 => Some(item),
                _ => None,
            });
            edits.extend(items.map(|item| remove_item(query, calendar.select, item)));
        }
        if uses.iter().all(|table| calendar.is_looked_up(query, *table)) {
            edits.extend(calendar.narrowed(query));
        }
    }
    edits
}

/// `SELECT … FROM UNNEST(GENERATE_DATE_ARRAY(first, last))`, with one row for each day.
struct Calendar {
    query: QueryId,
    select: SelectId,
    days: TableId,
    array: ExprId,
    bounds: [ExprId; 2],
}

impl Calendar {
    fn of(query: &SapQuery, id: QueryId) -> Option<Self> {
        let select = row_by_row(query, id).filter(|it| !query.ranks_rows(*it) && query.tree[id].limit.is_none())?;
        let &[days] = query.tables_of(select) else { return None };
        let TableSource::Unnest { array } = query.tree[days].source else { return None };
        let (call, &[first, last]) = query.tree.builtin_call(array)? else { return None };
        let has_only_exprs = query.tree[select].items.iter().all(|item| matches!(item.kind, ItemKind::Expr { .. }));
        (call.name.is("generate_date_array") && query.tree[days].offset.is_none() && has_only_exprs).then_some(Self {
            query: id,
            select,
            days,
            array,
            bounds: [first, last],
        })
    }

    /// Whether a use of it only finds the day of a stored date, as in `LEFT JOIN calendar ON vbak.audat = calendar.date`.
    fn is_looked_up(&self, query: &SapQuery, table: TableId) -> bool {
        let origin = |expr: ExprId| query.stored_in(query.original(query.plain_column(expr)?));
        let is_lookup = |(own, other): (ExprId, ExprId)| {
            query.plain_read(own).is_some_and(|read| read.table == table)
                && origin(own) == Some(self.days)
                && query.plain_read(other).is_some()
                && origin(other).is_some_and(|stored| query.stored_table(stored).is_some())
        };
        query.tree[table].join.as_ref().is_some_and(|join| matches!(join.kind, JoinKind::Inner | JoinKind::Left))
            && query.join_terms(table).into_iter().flat_map(|term| query.equal_sides(term)).any(is_lookup)
    }

    fn narrowed(&self, query: &SapQuery) -> [Edit; 5] {
        let (call, [first, last]) = (query.tree[self.array].range, self.bounds.map(|bound| query.tree[bound].range));
        [
            Edit::insert(call.start(), "ARRAY(SELECT cortex_day FROM UNNEST("),
            Edit::input(TextRange::empty(call.start()), Input::Days),
            Edit::replace(TextRange::new(call.start(), first.start()), ") AS cortex_day WHERE cortex_day BETWEEN ("),
            Edit::replace(TextRange::new(first.end(), last.start()), ") AND ("),
            Edit::replace(TextRange::new(last.end(), call.end()), "))"),
        ]
    }
}
