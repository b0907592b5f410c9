//! An amount already shifted, and a date with its breakdown, each with its require, CTE and join.

use cortex_model::text::{Name, TextEdit, TextRange, TextSize};
use cortex_sql::syntax::{SelectId, TableId};

use super::Cursor;
use crate::edits::patterns::NewColumn;
use crate::edits::sap::{Extension, renumber};
use crate::edits::{layout, sql};
use crate::ide::{Completion, CompletionKind};

/// The item that is being typed, and the plain entry for one of a table's columns.
#[derive(Clone, Copy)]
pub(super) struct Pick<'a> {
    pub cursor: Cursor<'a>,
    pub select: SelectId,
    /// Where the item starts in the SQL, which is at its qualifier if it has one.
    pub start: TextSize,
    pub table: TableId,
    pub column: &'a Name,
    pub alias: &'a str,
    pub plain: &'a Completion,
}

impl Pick<'_> {
    pub(super) fn shifted(self) -> Option<Completion> {
        let view = self.cursor.view;
        let mut extension = Extension::new(view);
        let text =
            self.cursor.written(&format!("{} AS {}", extension.shifted(self.table, self.column)?, self.alias))?;
        let mut edits = extension.edits()?;
        let qualifier = TextRange::new(self.start, self.cursor.marker.start());
        edits.extend(sql::replace(view, qualifier, "").filter(|_| !qualifier.is_empty()));
        Some(self.entry("shifted", text, edits))
    }

    pub(super) fn broken_down(self) -> Option<Completion> {
        let (Cursor { view, marker, .. }, select) = (self.cursor, self.select);
        // The other branches of a set operation would lack the new columns.
        (view.query.selects_of(view.query.scope(select)?.query).len() == 1).then_some(())?;
        let mut extension = Extension::new(view);
        let mut items: Vec<_> =
            extension.breakdown(self.table, self.column, self.alias)?.iter().map(NewColumn::item).collect();
        let position = view.tree[select].items.iter().position(|item| item.range.end() == marker.end())? + 1;
        if position < view.tree[select].items.len() && !self.cursor.is_before(",") {
            items.last_mut()?.push(',');
        }
        let (mut text, mut edits) = (self.plain.text.clone(), extension.edits()?);
        for edit in sql::insert_items(view, select, position, &items)? {
            edits.extend(self.off_the_cursors_line(edit, &mut text));
        }
        let moved = renumber(view, select, position, isize::try_from(items.len()).ok()?)?;
        let line = layout::line_at(view.file, view.source(marker).start());
        if moved.iter().any(|edit| line.contains_range(edit.range)) {
            return None;
        }
        edits.extend(moved);
        Some(self.entry("with breakdown", text, edits))
    }

    /// Some editors apply further edits after the main one without moving them, so none may follow it on its line.
    fn off_the_cursors_line(self, edit: TextEdit, main_text: &mut String) -> Option<TextEdit> {
        let (file, at) = (self.cursor.view.file, edit.range.start());
        let line_break = layout::line_break(file.text());
        let (same_line, below) = edit.text.split_once(line_break).unwrap_or((&edit.text, ""));
        main_text.push_str(same_line);
        if at != layout::line_at(file, at).end() {
            return (!below.is_empty()).then(|| TextEdit::insert(at, format!("{line_break}{below}")));
        }
        (!below.is_empty()).then(|| TextEdit::insert(at + TextSize::of(line_break), format!("{below}{line_break}")))
    }

    fn entry(self, kind: &str, text: String, edits: Vec<TextEdit>) -> Completion {
        Completion {
            label: format!("{} {kind}", self.plain.label),
            kind: CompletionKind::Snippet,
            text,
            further_edits: edits.into_iter().map(|edit| self.cursor.without_marker(edit)).collect(),
            ..self.plain.clone()
        }
    }
}
