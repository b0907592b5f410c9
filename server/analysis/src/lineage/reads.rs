//! What one query reads from outside: its tables, the columns behind each output, and those that choose its rows.

use cortex_model::conventions::StoredTable;
use cortex_model::render::Role;
use cortex_model::text::{Name, TextRange};
use cortex_model::workspace::QueryView;
use cortex_sql::resolve::{Binding, ColumnId, Origin, Read, Written};
use cortex_sql::syntax::{Clause, Dml, ExprId, ExprKind, ItemKind, NamedWindow, SelectId, StatementKind};
use itertools::Itertools;

use super::node::Node;
use super::{EdgeKind, unlisted};

/// Something outside the query, and a place in the file that reads it.
pub(super) type Input = (Node, TextRange);

pub(super) fn tables(view: QueryView) -> impl Iterator<Item = Input> {
    view.query.relations().filter_map(move |(table, _)| {
        Some((Node::read_by(view, table)?, view.source_of_name(view.tree[table].name()?.range)))
    })
}

/// The stored columns from which an output column is computed.
pub(super) fn values(view: QueryView, output: ColumnId) -> Vec<Input> {
    let window_keys = |column: ColumnId| {
        let item = view.query.expr_of(column).filter(|(select, _)| !view.tree[*select].windows.is_empty());
        item.map(|(select, expr)| with_named_windows(view, select, expr)).unwrap_or_default()
    };
    let ancestors = view.query.ancestors([output]);
    let further = ancestors.flat_map(|it| [calendar_dates(view, it), window_keys(it)].concat()).unique().collect_vec();
    stored(view, vec![output], &further, view.column_source(output))
}

/// Each of the table's own columns that an `INSERT`, `UPDATE` or `MERGE` fills, with the stored ones behind its value.
pub(super) fn writes(view: QueryView) -> impl Iterator<Item = (Name, Vec<Input>)> {
    view.query.writes.iter().filter_map(move |write| {
        let Origin::Stored(table) = view.query[write.column].origin else { return None };
        let StoredTable::Own(_) = view.query.stored_table(table)? else { return None };
        let inputs = match write.value {
            Written::Expr(expr) => {
                let (query, place) = (view.query, view.source(view.tree[expr].range));
                let own = query.sources(query.columns_in(expr)).filter(|(table, _)| query.is_own(*table));
                let others = own.map(|(_, it)| &query[it].name).filter(|name| **name != query[write.column].name);
                let others = others.map(|name| (Node::published_by(*view).with_column(name), place));
                stored(view, Vec::new(), &[expr], place).into_iter().chain(others).collect()
            }
            Written::Column(column) => values(view, column),
        };
        Some((view.query[write.column].name.clone(), inputs))
    })
}

/// The stored columns that the query filters, joins or groups by. A CTE that it does not use counts for nothing.
pub(super) fn conditions(view: QueryView) -> Vec<(EdgeKind, Input)> {
    let query = view.query;
    let selects = row_choosers(view).into_iter().flat_map(|root| query.selects_behind(root)).unique().collect_vec();
    let mut found = Vec::new();
    for select in selects {
        let joined = query.tables_of(select).iter();
        let joins = joined.clone().flat_map(|table| query.join_terms(*table)).map(|term| (EdgeKind::Join, term));
        let clauses = [view.tree[select].filter, view.tree[select].having, view.tree[select].qualify];
        let filters = clauses
            .into_iter()
            .flatten()
            .chain(merge_conditions(view, select))
            .flat_map(|clause| with_named_windows(view, select, clause.condition));
        let filters = filters.map(|expr| (EdgeKind::Filter, expr));
        let groups = view.tree.group_keys(select).into_iter().map(|key| (EdgeKind::Group, key));
        for (kind, expr) in filters.chain(joins).chain(groups) {
            let inputs = stored(view, Vec::new(), &[expr], view.source(view.tree[expr].range));
            found.extend(inputs.into_iter().map(|input| (kind, input)));
        }
        found.extend(shared_columns(view, select).map(|input| (EdgeKind::Join, input)));
    }
    found
}

/// The selects that give the table its rows, or the statements that change them.
fn row_choosers(view: QueryView) -> Vec<SelectId> {
    if view.query.sql.role == Role::Query {
        return view.query.root_selects();
    }
    let scopes = view.tree.all_statements().filter_map(|statement| match statement.kind {
        StatementKind::Dml { scope, .. } => Some(scope),
        _ => None,
    });
    scopes.filter(|scope| view.query.tables_of(*scope).first().is_some_and(|it| view.query.is_own(*it))).collect()
}

fn merge_conditions(view: QueryView, select: SelectId) -> impl Iterator<Item = Clause> {
    let clauses = view.tree.all_statements().flat_map(move |statement| match &statement.kind {
        StatementKind::Dml { scope, kind: Dml::Merge(clauses), .. } if *scope == select => &clauses[..],
        _ => &[],
    });
    clauses.filter_map(|clause| clause.condition)
}

/// An expression, and the keys of the named windows in it: `QUALIFY ROW_NUMBER() OVER w = 1 WINDOW w AS (ORDER BY x)`.
fn with_named_windows(view: QueryView, select: SelectId, condition: ExprId) -> Vec<ExprId> {
    let windows = view.tree.descendants(condition).filter_map(|expr| match &view.tree[expr].kind {
        ExprKind::Call(call) => call.window.as_ref()?.base.as_ref(),
        _ => None,
    });
    let (mut used, mut exprs) = (windows.collect_vec(), vec![condition]);
    // A window can only build on one before it.
    for NamedWindow { name, window } in view.tree[select].windows.iter().rev() {
        if used.iter().any(|used| used.is(&name.name)) {
            used.extend(&window.base);
            exprs.extend(window.keys());
        }
    }
    exprs
}

/// Both sides of each column in a `USING` list.
fn shared_columns(view: QueryView, select: SelectId) -> impl Iterator<Item = Input> {
    let shared = view.query.tables_of(select).iter().flat_map(move |table| view.query.using_columns(*table));
    shared.flat_map(move |shared| {
        let sides = [shared.left, shared.right].into_iter().filter_map(|side| side.column()).collect();
        stored(view, sides, &[], view.source(shared.name.range))
    })
}

/// The dates by which a column looks itself up in a calendar, which reads no table that it could come from.
fn calendar_dates(view: QueryView, column: ColumnId) -> Vec<ExprId> {
    let query = view.query;
    let tables = match query[column].origin {
        Origin::Item { expr, .. } => query.reads_in(expr).map(|read| read.table).collect(),
        Origin::Star { table, .. } => vec![table],
        _ => Vec::new(),
    };
    let generated = tables.into_iter().filter(|table| query.inner_query(*table).is_some());
    let keyed = generated.filter_map(|table| Some((table, query.lookup_key(table)?)));
    let keys = keyed.filter(|(table, _)| query.base_tables(*table).is_empty()).map(|(_, key)| key);
    keys.chain(query.date_part(column).map(|part| part.date)).collect()
}

/// The stored columns behind some columns and expressions, each where it is named, or else at `fallback`.
fn stored(view: QueryView, mut columns: Vec<ColumnId>, exprs: &[ExprId], fallback: TextRange) -> Vec<Input> {
    let query = view.query;
    columns.extend(exprs.iter().flat_map(|expr| query.columns_in(*expr)));
    columns.extend(right_sides(view, &columns));
    let unnamed = unlisted::follow(query, &mut columns).into_iter();
    let unnamed = unnamed.filter_map(|(table, name)| Some((Node::read_by(view, table)?.with_column(&name), fallback)));
    let items = query.ancestors(columns.clone()).filter_map(|column| Some(query.expr_of(column)?.1));
    let paths = items.chain(exprs.iter().copied()).flat_map(|item| view.tree.descendants(item));
    let named = paths.filter_map(|path| Some((query.namer(query.binding(path).column()?), query.column_ident(path)?)));
    let named = named.map(|(column, name)| (column, view.source(name.range))).into_group_map();
    let stored = query.sources(columns).filter_map(|(table, column)| {
        let places = named.get(&column).cloned().unwrap_or_else(|| vec![fallback]);
        Some(std::iter::repeat(Node::read_by(view, table)?.with_column(&query[column].name)).zip(places))
    });
    stored.flatten().chain(unnamed).collect()
}

/// After a `RIGHT` or `FULL` join, a column of its `USING` list that has no qualifier may be the right table's.
fn right_sides(view: QueryView, columns: &[ColumnId]) -> Vec<ColumnId> {
    let (query, tree) = (view.query, view.tree);
    if tree.tables.iter().all(|table| table.join.as_ref().is_none_or(|join| join.using.is_empty())) {
        return Vec::new();
    }
    let bare_read = |path: ExprId| match query.binding(path) {
        Binding::Column { table, column, part: 0 } => Some(Read { table, column }),
        _ => None,
    };
    let reads = query.ancestors(columns.iter().copied()).flat_map(|reader| match query[reader].origin {
        Origin::Star { select, item, table, column } => match &tree[select].items[item].kind {
            ItemKind::Star(star) if star.qualifier.is_none() => vec![Read { table, column }],
            _ => Vec::new(),
        },
        Origin::Item { expr, .. } => tree.descendants(expr).filter_map(bare_read).collect(),
        _ => Vec::new(),
    });
    reads.flat_map(|left| query.merged_into(left)).map(|right| right.column).collect()
}
