//! The fields of a struct or of a whole row, after its dot.

use cortex_sql::resolve::Fields;

use super::commas::Commas;
use super::{Cursor, columns};
use crate::ide::{Completion, CompletionKind};

/// Nothing unless the marker follows a value whose fields are known.
pub(super) fn completions(cursor: Cursor) -> Option<Vec<Completion>> {
    let query = cursor.view.query;
    let path = query.expr_at(cursor.marker.end())?;
    let fields = query.fields_before(path, cursor.marker)?;
    let commas = Commas::around(cursor, cursor.view.tree[path].range.start());
    if let Fields::Row(table) = fields {
        return Some(columns::bare(cursor, &[table]).into_iter().map(|entry| commas.add(entry)).collect());
    }
    let named = query.field_columns(fields).iter().map(|field| &query[*field]).filter(|field| !field.name.is_empty());
    let entries = named.filter_map(|field| {
        Some(Completion {
            detail: field.value_type.as_ref().map(|found| found.of.name().to_owned()),
            ..cursor.named_entry(&field.name, CompletionKind::Column)?
        })
    });
    Some(entries.map(|entry| commas.add(entry)).collect())
}
