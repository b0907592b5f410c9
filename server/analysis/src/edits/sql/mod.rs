//! Edits to a query, made in the source that it was rendered from.
//!
//! New text is a *fragment*: SQL with keywords in upper case and `\n` line breaks, in which `${…}` is JavaScript.
//! It is written in the file's keyword case and indentation. Each function fails where the place is not plainly typed.

mod clauses;
mod conditions;
mod fragment;
mod lists;
mod places;
mod star;

use cortex_model::render::{Editable, Side};
use cortex_model::text::{TextEdit, TextRange, TextSize};
use cortex_model::workspace::QueryView;
use itertools::Itertools;

pub use self::clauses::{add_clause, add_conditions, add_cte, add_join, append_clause};
pub use self::conditions::{add_filter_condition, remove_condition};
use self::fragment::{accepts, write};
pub use self::fragment::{in_keyword_case, indented, is_lower_case};
pub use self::lists::{insert_into_list, insert_items, remove_from_list, remove_item};
use self::places::point;
pub use self::places::{has_comment, may_be_left_out, source_after, token_after, token_before, unprinted_after};
pub use self::star::{Columns, expand_star, is_expandable, qualifier, stars};
use super::layout;

/// Replaces part of the SQL with text that is taken as it is.
pub fn replace(view: QueryView, sql: TextRange, text: &str) -> Option<TextEdit> {
    let Editable { range, quoting } = view.query.sql.map.editable(sql)?;
    (text.is_empty() || keeps_javascript(view, range, "")).then_some(())?;
    Some(TextEdit::replace(range, quoting.escape(text)))
}

/// Replaces part of the SQL with a fragment.
pub fn replace_with_fragment(view: QueryView, sql: TextRange, fragment: &str) -> Option<TextEdit> {
    overwrite(view, sql, fragment).filter(|edit| keeps_javascript(view, edit.range, fragment))
}

/// The same, where the JavaScript in that part is meant to go, or is written again elsewhere.
pub fn overwrite(view: QueryView, sql: TextRange, fragment: &str) -> Option<TextEdit> {
    let place = view.query.sql.map.editables(sql).filter(|place| accepts(place.quoting, fragment)).last()?;
    Some(write(view, place, fragment, layout::indentation(view.file, place.range.start())))
}

/// A `${…}` may print something else in the next turn of a loop, or with other settings, so its value cannot stand for
/// it. It must be in the new text too, unless it is a helper's call that ran once.
fn keeps_javascript(view: QueryView, replaced: TextRange, new: &str) -> bool {
    let (text, sql) = (view.file.text(), &view.query.sql);
    if !text[replaced].contains("${") {
        return true;
    }
    sql.map.interpolations_in(replaced).into_iter().counts().into_iter().all(|(hole, printings)| {
        let code = text[hole].trim_start_matches("${").trim_end_matches('}').trim();
        new.contains(&text[hole]) || printings == 1 && sql.helper_calls.iter().any(|call| &text[call.range] == code)
    })
}

/// Inserts a fragment, staying next to the text on that side.
pub fn insert(view: QueryView, sql: TextSize, side: Side, fragment: &str) -> Option<TextEdit> {
    let place = point(view, sql, side, fragment)?;
    Some(write(view, place, fragment, layout::indentation(view.file, place.range.start())))
}

/// Puts text before and after part of the SQL.
pub fn surround(view: QueryView, sql: TextRange, before: &str, after: &str) -> Option<Vec<TextEdit>> {
    let ends = [(sql.start(), Side::Right, before), (sql.end(), Side::Left, after)];
    ends.into_iter()
        .filter(|(.., text)| !text.is_empty())
        .map(|(at, side, text)| insert(view, at, side, text))
        .collect()
}

/// The source text of part of the SQL, with its `${…}`, to move or repeat in the same template.
pub fn source_text<'a>(view: QueryView<'a>, sql: TextRange) -> Option<&'a str> {
    Some(&view.file.text()[view.query.sql.map.editables(sql).next()?.range])
}

/// `name`, or `name_2` and so on, whichever is the first that `is_taken` lets through.
pub fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}
