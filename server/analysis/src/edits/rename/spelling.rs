//! The edits to one query that change a name and nothing else.

use cortex_model::render::Side;
use cortex_model::text::{TextEdit, TextRange, words};
use cortex_model::workspace::QueryView;
use cortex_sql::keywords::string_literal;
use cortex_sql::resolve::{Occurrence, ProblemKind, Usage};
use cortex_sql::syntax::{Form, HOLE_PREFIX, StatementKind, TokenKind, UnpivotGroup};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::NewNames;
use super::verify::place;
use crate::edits::Refusal;
use crate::edits::sql::{self, in_keyword_case, token_after};
use crate::mentions::{Search, Subject};

/// The edits in the SQL text, in order.
pub(super) fn sql_edits(view: QueryView, search: &Search, new: &NewNames) -> Vec<TextEdit> {
    let namesakes = search.namesakes(view);
    let respelt: FxHashSet<_> = respelt(&namesakes).collect();
    let keyword = in_keyword_case(view, "AS");
    let mut edits = Vec::new();
    for (Occurrence { ident, usage, .. }, is_renamed) in namesakes {
        let Some(new) = new.get(&ident.name) else { continue };
        let is_respelt = respelt.contains(&ident.range);
        edits.extend(is_respelt.then(|| TextEdit::replace(ident.range, new.as_str())));
        // An item without an alias needs one as soon as its name is not that of what it reads.
        if let (Usage::Implies { item_end }, true) = (usage, is_renamed != is_respelt) {
            let alias = if is_renamed { new.as_str() } else { &view.sql()[ident.range] };
            edits.push(TextEdit::insert(item_end, format!(" {keyword} {alias}")));
        }
    }
    edits.extend(kept_labels(view, &respelt));
    let altered = view.altered_columns().filter(|column| search.includes(&Subject::output_column(*view, &column.name)));
    edits.extend(altered.filter_map(|column| Some(TextEdit::replace(column.range, new.get(&column.name)?.as_str()))));
    edits.sort_by_key(|edit| (edit.range.start(), edit.range.end()));
    edits.dedup();
    edits
}

/// An `UNPIVOT` puts its columns' names into the rows, so those that change are written out as labels.
fn kept_labels(view: QueryView, respelt: &FxHashSet<TextRange>) -> Vec<TextEdit> {
    let groups = view.tree.selects.iter().flat_map(|select| match &select.form {
        Form::Unpivot(unpivot) => &unpivot.groups[..],
        _ => &[],
    });
    let labelled = |group: &UnpivotGroup| {
        let names = group.columns.iter().filter_map(|column| view.tree.implicit_name(*column)).collect_vec();
        let label = string_literal(&names.iter().map(|name| &name.name).join("_"));
        let text = format!(" {} {label}", in_keyword_case(view, "AS"));
        names.iter().any(|name| respelt.contains(&name.range)).then(|| TextEdit::insert(group.range.end(), text))
    };
    groups.filter(|group| group.label.is_none()).filter_map(labelled).collect()
}

/// The same edits in the source.
pub(super) fn source_edits(view: QueryView, search: &Search, new: &NewNames) -> Result<Vec<TextEdit>, Refusal> {
    check_typed(view, search)?;
    check_understood(view, search)?;
    let in_source = |TextEdit { range, text }: TextEdit| {
        let edit = match range.is_empty() {
            true => sql::insert(view, range.start(), Side::Left, &text),
            false => sql::replace(view, range, &text),
        };
        edit.ok_or_else(|| not_typed(view, search, range))
    };
    sql_edits(view, search, new).into_iter().map(in_source).collect()
}

pub(super) fn check_typed(view: QueryView, search: &Search) -> Result<(), Refusal> {
    let built = respelt(&search.namesakes(view)).find(|range| !view.query.sql.map.to_source(*range).exact);
    built.map_or(Ok(()), |range| Err(not_typed(view, search, range)))
}

fn respelt(namesakes: &[(Occurrence, bool)]) -> impl Iterator<Item = TextRange> {
    let meant = namesakes.iter().filter(|(it, is_meant)| *is_meant && !matches!(it.usage, Usage::Implies { .. }));
    meant.map(|(occurrence, _)| occurrence.ident.range)
}

/// A word in broken SQL, in a script statement or in a failing `${…}` may well be the name, and would be left behind.
fn check_understood(view: QueryView, search: &Search) -> Result<(), Refusal> {
    let namesakes = search.namesakes(view);
    if search.is_local() && !namesakes.iter().any(|(_, is_meant)| *is_meant) {
        return Ok(());
    }
    let unknown = view.query.problems.iter().filter(|it| !matches!(it.kind, ProblemKind::AmbiguousColumn { .. }));
    let altered = view.altered_columns().map(|column| column.range);
    let understood: FxHashSet<_> =
        namesakes.iter().map(|(it, _)| it.ident.range).chain(unknown.map(|it| it.range)).chain(altered).collect();
    let is_called = |word: TextRange| token_after(view, word.end()).is_some_and(|next| &view.sql()[next.range] == "(");
    let mut names = view.tree.tokens.iter().filter(|token| token.kind == TokenKind::Name).map(|token| token.range);
    let is_name = |text: &str| search.is_named(text);
    let may_be_name = |word: TextRange| match view.sql()[word].contains(HOLE_PREFIX) {
        true => view.file.text()[view.source(word)].split(|it: char| !it.is_alphanumeric() && it != '_').any(is_name),
        false => is_name(view.sql()[word].trim_matches('`')) && !understood.contains(&word) && !is_called(word),
    };
    let mut dynamic = view.tree.all_statements().filter_map(|statement| match statement.kind {
        StatementKind::ExecuteImmediate { sql, .. } => Some(view.tree[sql].range),
        _ => None,
    });
    let holds_name = |sql: &TextRange| !search.is_local() && words(&view.sql()[*sql]).any(|(_, word)| is_name(word));
    match names.find(|word| may_be_name(*word)).or_else(|| dynamic.find(holds_name)) {
        Some(word) => Err(Refusal(format!("It is not clear what `{}` means at {}", search.name(), place(view, word)))),
        None => Ok(()),
    }
}

fn not_typed(view: QueryView, search: &Search, sql: TextRange) -> Refusal {
    let (name, place) = (search.name(), place(view, sql));
    let calls = view.query.sql.helper_calls.iter().filter_map(|call| Some((call, call.sql?)));
    Refusal(match calls.filter(|(_, result)| result.contains_range(sql)).min_by_key(|(_, result)| result.len()) {
        Some((call, _)) => format!(
            "`{name}` is built by JavaScript at {place}: `{}` writes it, in the shared include {}",
            call.function, call.include
        ),
        None => format!("`{name}` is built by JavaScript at {place}"),
    })
}
