//! Writes a star out as the columns that it stands for.

use cortex_model::conventions::StoredTable;
use cortex_model::sap::{Listing, is_data_aging};
use cortex_model::text::{TextEdit, TextRange};
use cortex_model::workspace::{QueryView, VariantView};
use cortex_sql::keywords::identifier;
use cortex_sql::resolve::{ColumnId, Origin};
use cortex_sql::syntax::{ItemKind, SelectId, Star, TableId};
use itertools::Itertools;

use super::places::starts_line;
use super::{indented, insert_items, overwrite, source_text, token_after, token_before};
use crate::edits::{Change, is_harmless};

/// More columns than this get a line each.
const MOST_ON_ONE_LINE: usize = 4;

/// How well the columns behind a star must be known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Columns {
    Certain,
    /// A foundation annotation will do, although it lacks custom fields.
    Annotated,
}

/// Expands the star that is typed at `source`. Fails unless it stands for the same columns in every variant.
pub fn expand_star(variant: &VariantView, source: TextRange, columns: Columns) -> Option<Change> {
    let mut expansions = Vec::new();
    for view in variant.definition.query_views(variant.snapshot) {
        for (select, position, star) in stars(view) {
            if view.source(view.tree[select].items[position].range) == source {
                is_expandable(view, select, star, columns).then_some(())?;
                expansions.push(replace(view, select, position, &items(view, select, position, star)?)?);
            }
        }
    }
    let change = Change::of(variant.path(), expansions.into_iter().all_equal_value().ok()?);
    is_harmless(variant.snapshot, &change).then_some(change)
}

/// Each star, with its select and its position there.
pub fn stars(view: QueryView<'_>) -> impl Iterator<Item = (SelectId, usize, &Star)> {
    view.query.selects().flat_map(|(id, select)| {
        select.items.iter().enumerate().filter_map(move |(position, item)| match &item.kind {
            ItemKind::Star(star) if !star.is_implied => Some((id, position, &**star)),
            _ => None,
        })
    })
}

pub fn is_expandable(view: QueryView, select: SelectId, star: &Star, columns: Columns) -> bool {
    let is_known = |table: &TableId| match (view.query.inner_query(*table), view.query.stored_table(*table)) {
        (Some(inner), _) => view.query.output_of(inner).complete,
        (_, Some(StoredTable::Product(summary) | StoredTable::Own(summary))) => summary.complete,
        (_, Some(StoredTable::Sap(raw))) if columns == Columns::Annotated => raw.listing != Listing::BuiltIn,
        (_, Some(StoredTable::Sap(raw))) => raw.listing == Listing::Export,
        _ => false,
    };
    let tables = view.query.tables_behind(select, star);
    !tables.is_empty() && !view.tree[select].incomplete && tables.iter().all(is_known)
}

/// A table's alias with its dot, if it has one.
pub fn qualifier(view: QueryView, table: TableId) -> Option<String> {
    Some(view.query.alias(table)).filter(|alias| !alias.is_empty()).map(|alias| format!("{}.", identifier(alias)))
}

fn items(view: QueryView, select: SelectId, position: usize, star: &Star) -> Option<Vec<String>> {
    let (query, tables) = (view.query, view.query.tables_of(select));
    let is_merged = |name: &str| tables.iter().flat_map(|it| query.using_columns(*it)).any(|using| using.name.is(name));
    let text = |column: ColumnId| {
        let name = &query[column].name;
        match query[column].origin {
            Origin::Star { table, .. } if !is_sure_to_exist(view, table, name) => None,
            Origin::Star { item, table, .. } if item == position => {
                let is_bare = star.qualifier.is_none() && (tables.len() == 1 || is_merged(name));
                let qualifier = if is_bare { None } else { qualifier(view, table) };
                Some((!name.is_empty()).then(|| qualifier.unwrap_or_default() + &identifier(name)))
            }
            Origin::Item { item, expr, .. } if item == position => {
                let value = view.tree[expr].range;
                let is_plain = query.sql.map.to_source(value).exact;
                let value = if is_plain { Some(&view.sql()[value]) } else { source_text(view, value) };
                Some(value.map(|value| format!("{value} AS {}", identifier(name))))
            }
            _ => None,
        }
    };
    query.select_output(select).columns.iter().copied().filter_map(text).collect()
}

/// A foundation annotation lists the fields of both SAP versions, and some that replication may drop.
fn is_sure_to_exist(view: QueryView, table: TableId, name: &str) -> bool {
    let annotated = view.query.sap_table(table).filter(|raw| raw.listing == Listing::Annotation);
    let field = annotated.and_then(|raw| raw.field(name));
    field.is_none_or(|field| view.definition.serves_only(field.only_in) && !is_data_aging(name))
}

fn replace(view: QueryView, select: SelectId, position: usize, items: &[String]) -> Option<Vec<TextEdit>> {
    let (list, (first, rest)) = (&view.tree[select].items, items.split_first()?);
    let star = list[position].range;
    let after = token_after(view, star.end()).filter(|next| !starts_line(view, next.range.start()));
    let end = after.map_or(star.end(), |next| next.range.start());
    let padded = TextRange::new(token_before(view, star.start())?.range.end(), end);
    let is_alone = list.len() == 1 && view.sql()[padded].trim() == &view.sql()[star];
    if is_alone && items.len() > MOST_ON_ONE_LINE && !starts_line(view, star.start()) {
        let lines = format!("\n{}{}", indented(view, &items.join(",\n")), if after.is_some() { "\n" } else { "" });
        return Some(vec![overwrite(view, padded, &lines)?]);
    }
    let mut edits = vec![overwrite(view, star, first)?];
    if !rest.is_empty() {
        edits.extend(insert_items(view, select, position + 1, rest)?);
    }
    Some(edits)
}
