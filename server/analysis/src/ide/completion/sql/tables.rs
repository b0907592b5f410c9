//! Table aliases, the tables that can be read, and the conditions that join them.

use itertools::Itertools;

use super::{Cursor, MARKER};
use crate::bigquery::identifier;
use crate::edits::patterns;
use crate::edits::script::{self, Code};
use crate::ide::{Completion, CompletionKind};
use crate::query::RelationKind;
use crate::sap::{self, Kind};
use crate::syntax::sql::TableId;
use crate::text::Name;

pub(super) fn aliases(cursor: Cursor) -> Vec<Completion> {
    let query = cursor.view.query;
    let entry = |table: TableId| {
        let label = query.sap_table(table).and_then(|raw| raw.label.clone());
        let detail = label.or_else(|| Some(cursor.view.tree[table].name()?.name.clone())).map(String::from);
        Completion { detail, ..cursor.entry(query.alias(table), CompletionKind::Alias) }
    };
    query.tables_in_scope(cursor.select).filter(|table| !query.alias(*table).is_empty()).map(entry).collect()
}

pub(super) fn is_table_name(cursor: Cursor) -> bool {
    cursor.view.tree.tables.iter().any(|table| table.name().is_some_and(|name| name.is(MARKER)))
}

/// The CTEs in scope, then a ref to each foundation table that the manifest lists.
pub(super) fn names(cursor: Cursor) -> Vec<Completion> {
    let view = cursor.view;
    let ctes = view
        .query
        .ctes_in_scope(cursor.select)
        .map(|cte| cursor.entry(view.tree[cte].name.name.as_str(), CompletionKind::Table));
    let is_named = cursor.after().is_some_and(|next| cursor.text(next).eq_ignore_ascii_case("AS"));
    let reference = |table: &Name| {
        let Code { text, edits } = script::sap_reference(view, table)?;
        let alias = if is_named { String::new() } else { format!(" AS {}", identifier(table)) };
        Some(Completion {
            text: cursor.written(&format!("${{{text}}}{alias}"))?,
            detail: view.snapshot.sap_table(table, view.build.version).label.clone().map(String::from),
            further_edits: edits.into_iter().map(|edit| cursor.without_marker(edit)).collect(),
            ..cursor.entry(table.as_str(), CompletionKind::Table)
        })
    };
    let dependencies = view.build.module.manifest.dependencies.iter();
    let listed = dependencies
        .flat_map(|dependency| &dependency.tables)
        .filter(|(_, only_in)| only_in.is_none() || *only_in == view.build.version);
    ctes.chain(listed.map(|(table, _)| table).unique().filter_map(reference)).collect()
}

/// Each whole condition that joins the table before `ON` to one of those before it.
pub(super) fn key_joins(cursor: Cursor) -> Option<Vec<Completion>> {
    let tables = cursor.view.query.tables_of(cursor.select);
    let position = tables.iter().rposition(|table| cursor.view.tree[*table].range.end() < cursor.marker.start())?;
    let joins = tables[..position].iter().flat_map(|earlier| conditions(cursor, *earlier, tables[position]));
    let entry = |conditions: Vec<String>| {
        let label = conditions.join(" AND ");
        // A condition for each line would leave the editor to guess at the indentation.
        Some(Completion {
            text: cursor.written(&label)?,
            detail: Some("Join condition".to_owned()),
            ..cursor.entry(label, CompletionKind::Snippet)
        })
    };
    Some(joins.filter_map(entry).collect())
}

fn conditions(cursor: Cursor, earlier: TableId, joined: TableId) -> Vec<Vec<String>> {
    let query = cursor.view.query;
    let (from, to) = (query.alias(earlier), query.alias(joined));
    if let (Some(left), Some(right)) = (query.sap_table(earlier), query.sap_table(joined)) {
        let join = left.join_to(right).or_else(|| left.join_on_key_of(right));
        return join.map(|join| patterns::join_conditions(&join, (left, from), (right, to))).into_iter().collect();
    }
    let (left, right) = (query.offered_columns(earlier), query.offered_columns(joined));
    let of_kind = |is_wanted: fn(Kind) -> bool| {
        let known = left.iter().filter(move |column| {
            column.field.as_ref().and_then(|field| field.known()).is_some_and(|field| is_wanted(field.kind))
        });
        known.map(|column| format!("{from}.{}", column.name))
    };
    let has = |name: &str| right.iter().any(|column| column.name.eq_ignore_ascii_case(name));
    if has("currfix") {
        return of_kind(|kind| kind == Kind::Currency).map(|key| vec![patterns::factors_condition(&key, to)]).collect();
    }
    if has("cal_year") && !matches!(query.kind(joined), RelationKind::Sap(_)) {
        let dates = of_kind(|kind| kind == Kind::PrimaryDate).chain(of_kind(|kind| kind == Kind::Date));
        return dates.map(|date| vec![patterns::calendar_condition(&date, to)]).collect();
    }

    // Products and CTEs join on the SAP keys that both sides carry, whatever they call them.
    let key_of = |column: &crate::query::OfferedColumn| {
        let field = column.field.as_ref()?;
        let is_client = sap::CLIENT_NAMES.contains(&field.name.as_str());
        Some((if is_client { "".into() } else { field.name.clone() }, is_client || field.known()?.is_key))
    };
    let by_field = left
        .iter()
        .rev()
        .filter_map(|column| Some((key_of(column)?.0, &column.name)))
        .collect::<rustc_hash::FxHashMap<_, _>>();
    let keys = right.iter().filter_map(|column| Some((key_of(column).filter(|(_, is_key)| *is_key)?.0, &column.name)));
    let shared = keys
        .unique_by(|(field, _)| field.clone())
        .filter(|(field, _)| by_field.contains_key(field))
        .sorted_by_key(|(field, _)| !field.is_empty())
        .collect_vec();
    let pairs = shared.iter().map(|(field, name)| format!("{from}.{} = {to}.{name}", by_field[field])).collect();
    if shared.iter().any(|(field, _)| !field.is_empty()) { vec![pairs] } else { Vec::new() }
}
