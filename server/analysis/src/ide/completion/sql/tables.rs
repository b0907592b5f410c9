//! Table aliases, and the tables that can be read.

use cortex_model::text::{Name, TextRange, share_line};
use cortex_model::workspace::QueryView;
use cortex_sql::keywords::identifier;
use cortex_sql::syntax::{FromItem, SelectId, TableId};
use itertools::Itertools;

use super::{Cursor, MARKER, starts_with};
use crate::edits::script::{self, Code};
use crate::ide::{Completion, CompletionKind};

/// Before a select has a `FROM`, the tables of the manifest, as those are the aliases that it will have.
pub(super) fn aliases(view: QueryView, select: SelectId, word: TextRange) -> Vec<Completion> {
    let query = view.query;
    let entry = |alias: &str, detail: Option<Name>| Completion {
        detail: detail.map(String::from),
        ..Completion::new(alias, CompletionKind::Alias, word)
    };
    if view.tree[select].from.is_none() && query.tables_in_scope(select).next().is_none() {
        return listed(view).map(|table| entry(table, view.snapshot.dictionary().label(table).cloned())).collect();
    }
    let of_table = |table: TableId| {
        let label = query.sap_table(table).and_then(|raw| raw.label.clone());
        entry(query.alias(table), label.or_else(|| Some(view.tree[table].name()?.name.clone())))
    };
    query.tables_in_scope(select).filter(|table| !query.alias(*table).is_empty()).map(of_table).collect()
}

/// Whether the marker is a table, as it may be after a comma too.
pub(super) fn is_table_name(cursor: Cursor) -> bool {
    marked_table(cursor).is_some()
}

fn marked_table(cursor: Cursor<'_>) -> Option<&FromItem> {
    cursor.view.tree.tables.iter().find(|table| table.name().is_some_and(|name| name.is(MARKER)))
}

/// The CTEs in scope, a ref to each table that the manifest lists, and then to the others that start as is typed.
pub(super) fn names(cursor: Cursor, select: SelectId) -> Vec<Completion> {
    let view = cursor.view;
    let ctes = view.query.ctes_in_scope(select).map(|cte| view.tree[cte].name.name.as_str());
    let alias = marked_table(cursor).and_then(|table| table.alias.as_ref());
    let has_alias = cursor.is_before("AS") || alias.is_some_and(|it| share_line(view.sql(), cursor.marker, it.range));
    let reference = |table: Name| {
        let Code { text, edits } = script::sap_reference(view, &table)?;
        let alias = if has_alias { String::new() } else { format!(" AS {}", identifier(&table)) };
        Some(Completion {
            text: cursor.written(&format!("${{{text}}}{alias}"))?,
            detail: view.snapshot.dictionary().label(&table).map(Name::to_string),
            further_edits: edits.into_iter().map(|edit| cursor.without_marker(edit)).collect(),
            ..cursor.entry(table, CompletionKind::Table)
        })
    };
    let is_wanted =
        |table: &Name| !cursor.typed.is_empty() && starts_with(table, cursor.typed) && is_built(view, table);
    let unlisted = view.snapshot.dictionary().table_names().into_iter().filter(is_wanted);
    let references = listed(view).cloned().chain(unlisted).unique().filter_map(reference);
    ctes.filter_map(|name| cursor.named_entry(name, CompletionKind::Table)).chain(references).collect()
}

fn listed(view: QueryView<'_>) -> impl Iterator<Item = &Name> {
    let build = view.build;
    let tables = build.module.manifest.tables();
    tables.filter(|(_, only_in)| only_in.is_none() || *only_in == build.version).map(|(table, _)| table).unique()
}

/// Whether a foundation that the module reads has a raw table, in every version that the definition serves.
fn is_built(view: QueryView, table: &Name) -> bool {
    let sources = view.build.instance.sources.values();
    sources.filter_map(|source| view.snapshot.project().dataset(&source.dataset)).any(|dataset| {
        if dataset.has_unlisted_sap_tables {
            return view.definition.serves_only(view.snapshot.sap_table(table, None).only_in);
        }
        view.definition.variants.iter().all(|variant| dataset.foundation_table(table, variant.build.version).is_some())
    })
}
