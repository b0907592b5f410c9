//! Names for an output column, after `AS`.

use itertools::Itertools;

use super::{Cursor, MARKER};
use crate::edits::patterns;
use crate::ide::{Completion, CompletionKind};
use crate::query::{ColumnId, LOAD_STAMP, Origin, Query, SOURCE_STAMP, SapField};
use crate::sap;

pub(super) fn completions(cursor: Cursor) -> Option<Vec<Completion>> {
    let query = cursor.view.query;
    let Some(column) = query.select_output(cursor.select).get(MARKER) else { return table_alias(cursor) };
    let (names, label) = match query.named_field(column) {
        Some(field) => (suffixed(cursor, &field), field.known().and_then(|known| known.label.clone())),
        None => (vec![audit_name(query, column).map(str::to_owned).or_else(|| date_part_name(cursor, column))?], None),
    };
    let detail = label.map(String::from);
    let entry = |name: String| Completion { detail: detail.clone(), ..cursor.entry(name, CompletionKind::Alias) };
    Some(names.into_iter().map(entry).collect())
}

/// The usual names, then whatever is typed with the field's suffix.
fn suffixed(cursor: Cursor, field: &SapField) -> Vec<String> {
    let usual = cursor.real.usual_aliases(cursor.view.definition);
    let suffix = format!("_{}", sap::flatten(&field.name));
    let typed = cursor.typed.to_lowercase();
    let started = (1..=suffix.len()).rev().find(|length| typed.ends_with(&suffix[..*length])).unwrap_or(0);
    let names = usual.of(field).collect_vec();
    let is_new = typed.len() > started && !names.iter().any(|name| name.starts_with(&typed));
    names.into_iter().chain(is_new.then(|| typed + &suffix[started..])).unique().collect()
}

fn audit_name(query: &Query, column: ColumnId) -> Option<&'static str> {
    let Origin::Item { expr, .. } = query[column].origin else { return None };
    let is_now = query.tree.builtin_call(expr).is_some_and(|(call, _)| call.name.is("current_timestamp"));
    is_now.then_some(LOAD_STAMP).or(query.holds_stamps(column).then_some(SOURCE_STAMP))
}

/// `year_of_posting_date_budat`, for `cal_year` of a calendar that is joined on `budat`.
fn date_part_name(cursor: Cursor, column: ColumnId) -> Option<String> {
    let query = cursor.view.query;
    let Origin::Item { expr, .. } = query[column].origin else { return None };
    let part = query.column_ident(expr)?.key();
    let condition = query.tree[query.binding(expr).table()?].join.as_ref()?.on?.condition;
    let date = query.columns_in(condition).into_iter().find_map(|column| query.sap_field(column))?;
    let selected = query
        .select_output(cursor.select)
        .columns
        .iter()
        .find(|column| query.sap_field(**column).as_ref() == Some(&date));
    let usual = || cursor.real.usual_aliases(cursor.view.definition).of(&date).next();
    let name = selected.map(|column| query[*column].name.to_string()).or_else(usual)?;
    Some(patterns::date_part(part.strip_prefix("cal_")?, "", &name, "").name)
}

/// Tables usually go by their own names.
fn table_alias(cursor: Cursor) -> Option<Vec<Completion>> {
    let tables = cursor.view.query.tables_of(cursor.select).iter().map(|table| &cursor.view.tree[*table]);
    let mut named = tables.filter(|table| table.alias.as_ref().is_some_and(|alias| alias.is(MARKER)));
    Some(vec![cursor.entry(named.next()?.name()?.name.as_str(), CompletionKind::Alias)])
}
