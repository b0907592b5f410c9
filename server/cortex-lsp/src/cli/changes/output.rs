//! Changes as `diff` prints them.

use std::cmp::Reverse;

use cortex_analysis::changes::{Impact, Refresh, TableChange};
use cortex_model::text::counted;
use itertools::Itertools;
use serde_json::{Value, json};

use super::Compared;
use crate::cli::output::shown;
use crate::cli::report::{annotation, place};

/// The JSON has them all.
const MAX_READERS: usize = 6;
/// With the rest of a comment, this stays under GitHub's 65,536 characters.
const MAX_TABLE_LENGTH: usize = 40_000;

pub(super) fn full(all: &[Compared]) -> String {
    let mut text = String::new();
    for ((table, path), changes) in &changes(all).chunk_by(|change| (&change.table, &change.file.path)) {
        text += &format!("{}  ({})\n", plain(table), shown(path));
        for change in changes {
            text += &format!("  {:<8}  line {}: {}\n", change.impact.name(), line(change), plain(&change.message));
            if !change.readers.is_empty() {
                text += &format!("            read by {}\n", readers(change, plain));
            }
        }
        text += "\n";
    }
    text
}

/// The counts, and then the tables to refresh.
pub(super) fn ending(all: &[Compared]) -> String {
    let refreshes = refreshes(all).map(|(place, refresh)| {
        let (tables, command) = (refreshed_tables(refresh, plain), command(refresh));
        format!("\nThese need a full refresh{place}, in this order:\n{tables}\n{command}\n")
    });
    std::iter::once(summary(all) + "\n").chain(refreshes).collect()
}

pub(super) fn json(all: &[Compared]) -> String {
    let entry = |change: &TableChange| {
        let TableChange { table, column, kind, impact, readers, .. } = change;
        let (path, line) = (shown(&change.file.path), line(change));
        json!({ "table": table, "column": column, "change": kind, "impact": impact, "readers": readers, "path": path, "line": line })
    };
    format!("{:#}\n", changes(all).map(entry).collect::<Value>())
}

pub(super) fn github(all: &[Compared]) -> String {
    let annotate = |change: &TableChange| {
        let level = match change.impact {
            Impact::Breaking => "error",
            Impact::Refresh => "warning",
            Impact::Safe => "notice",
        };
        let read_by =
            if change.readers.is_empty() { String::new() } else { format!("\nRead by {}", readers(change, plain)) };
        let (path, line) = (shown(&change.file.path), line(change));
        let message = format!("{path}:{line}: {}: {}{read_by}", change.table, change.message);
        annotation(level, change.impact.name(), &path, &format!("line={line}"), &message)
    };
    changes(all).map(annotate).collect()
}

/// The gravest changes come first, so that a long list loses the mildest.
pub(super) fn markdown(all: &[Compared]) -> String {
    let mut text = format!("### Changes to tables\n\n{}\n", summary(all));
    let mut rows = changes(all).sorted_by_key(|change| Reverse(change.impact));
    if rows.len() > 0 {
        text += "\n| Impact | Table | Change | Read by | Where |\n|---|---|---|---|---|\n";
    }
    while text.len() < MAX_TABLE_LENGTH
        && let Some(change) = rows.next()
    {
        let impact = if change.impact == Impact::Breaking { "**breaking**" } else { change.impact.name() };
        let place = code(&format!("{}:{}", change.file.path.file_name(), line(change)));
        let cells = [impact.to_owned(), code(&change.table), prose(&change.message), readers(change, code), place];
        text += &format!("| {} |\n", cells.map(|cell| cell.replace('|', r"\|")).join(" | "));
    }
    if rows.len() > 0 {
        text += &format!("\nAnd {} more, which `cortex-lsp diff` lists.\n", rows.len());
    }
    for (place, refresh) in refreshes(all) {
        let (place, tables, command) = (prose(&place), refreshed_tables(refresh, code), command(refresh));
        text += &format!("\nThese need a full refresh{place}, in this order:\n\n{tables}\n```sh\n{command}\n```\n");
    }
    text
}

fn summary(all: &[Compared]) -> String {
    let counts = changes(all).counts_by(|change| change.impact);
    let by_impact = counts.iter().sorted().rev().map(|(impact, count)| format!("{count} {}", impact.name())).join(", ");
    let tables = all.iter().map(|it| it.comparison.changes.iter().unique_by(|change| &change.table).count()).sum();
    match counts.values().sum() {
        0 => "No table changes.".to_owned(),
        total => format!("{} in {}: {by_impact}.", counted(total, "change"), counted(tables, "table")),
    }
}

fn refreshes(all: &[Compared]) -> impl Iterator<Item = (String, &Refresh)> {
    let place = |compared: &Compared| compared.workspace.iter().map(|root| format!(" in {}", code(root))).collect();
    all.iter().map(move |it| (place(it), &it.comparison.refresh)).filter(|(_, refresh)| !refresh.tables.is_empty())
}

fn refreshed_tables(refresh: &Refresh, name: fn(&str) -> String) -> String {
    let lines = refresh.tables.iter().enumerate().map(|(index, table)| {
        let note = match (table.is_protected, table.needs_drop) {
            (true, _) => " (it is protected, so Dataform keeps its rows unless you drop it first)",
            (false, true) => " (drop it first, as its partition or clustering changes)",
            (false, false) => "",
        };
        format!("{}. {}{note}\n", index + 1, name(&table.name))
    });
    lines.collect()
}

fn command(refresh: &Refresh) -> String {
    let actions = plain(&refresh.actions.join(","));
    let is_one_word = actions.chars().all(|next| next.is_ascii_alphanumeric() || "_-.,".contains(next));
    let actions = if is_one_word { actions } else { format!("'{}'", actions.replace('\'', r"'\''")) };
    format!("dataform run --full-refresh --actions={actions}")
}

fn changes(all: &[Compared]) -> impl Iterator<Item = &TableChange> {
    all.iter().flat_map(|compared| &compared.comparison.changes)
}

fn line(change: &TableChange) -> usize {
    place(&change.file, change.offset).0
}

fn readers(change: &TableChange, name: fn(&str) -> String) -> String {
    let named = change.readers.iter().take(MAX_READERS).map(|reader| name(reader)).join(", ");
    match change.readers.len().saturating_sub(MAX_READERS) {
        0 => named,
        rest => format!("{named} and {rest} more"),
    }
}

fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn code(text: &str) -> String {
    format!("`{}`", plain(text).replace('`', "'"))
}

/// A message as Markdown. It may quote an error that a definition has thrown.
fn prose(message: &str) -> String {
    let is_balanced = message.matches('`').count().is_multiple_of(2) && !message.contains("``");
    let escape = |next: char| if "\\`*_[]<>&@#~$".contains(next) { format!("\\{next}") } else { next.to_string() };
    let escaped = |text: &str| plain(text).chars().map(escape).collect::<String>();
    if !is_balanced {
        return escaped(message);
    }
    message
        .split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 0 { escaped(part) } else { code(part) })
        .collect()
}
