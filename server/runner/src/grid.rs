//! Rows as text in aligned columns.

use cortex_model::value::Value;
use cortex_sql::types::Type;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::relation::RowSet;

/// A failure shows no more rows than this in one table.
const MOST_SHOWN_ROWS: usize = 20;

/// A cell is absent where its row says nothing about that column.
pub type Cells = Vec<Option<Value>>;

/// Every row.
pub fn table(relation: &RowSet) -> String {
    let rows = relation.rows.iter().map(|row| ("", row.iter().cloned().map(Some).collect()));
    labelled(relation, "", &rows.collect_vec())
}

/// The first rows, each after a label. `heading` stands above the labels, and only the columns of `layout` are read.
pub(crate) fn excerpt(layout: &RowSet, heading: &str, rows: &[(&str, Cells)]) -> String {
    let text = labelled(layout, heading, &rows[..rows.len().min(MOST_SHOWN_ROWS)]);
    match rows.len().saturating_sub(MOST_SHOWN_ROWS) {
        0 => text,
        more => format!("{text}… and {more} more\n"),
    }
}

pub(crate) fn excerpt_of(relation: &RowSet, heading: &str) -> String {
    let rows = relation.rows.iter().map(|row| ("", row.iter().cloned().map(Some).collect()));
    excerpt(relation, heading, &rows.collect_vec())
}

fn labelled(layout: &RowSet, heading: &str, rows: &[(&str, Cells)]) -> String {
    let header = std::iter::once(heading.to_owned()).chain(layout.columns.iter().map(|it| it.name.to_string()));
    let body = rows.iter().map(|(label, cells)| {
        let cells = cells.iter().zip(&layout.columns).map(|(cell, column)| match cell {
            Some(value) => shown(value, &column.of),
            None => String::new(),
        });
        std::iter::once(label.to_string()).chain(cells).collect_vec()
    });
    let mut lines = std::iter::once(header.collect_vec()).chain(body).collect_vec();
    let widths =
        (0..lines[0].len()).map(|at| lines.iter().map(|line| line[at].width()).max().unwrap_or(0)).collect_vec();
    let rule = widths.iter().enumerate().map(|(at, width)| if at == 0 { String::new() } else { "-".repeat(*width) });
    lines.insert(1, rule.collect());
    let aligned = |(at, cell): (usize, &String)| {
        let padding = " ".repeat(widths[at] - cell.width());
        let is_number = at > 0 && layout.columns[at - 1].of.is_number();
        if is_number { format!("{padding}{cell}") } else { format!("{cell}{padding}") }
    };
    let line = |line: &Vec<String>| line.iter().enumerate().skip(usize::from(widths[0] == 0)).map(aligned).join("  ");
    lines.iter().map(|cells| format!("{}\n", line(cells).trim_end())).collect()
}

/// Text is quoted where it could be taken for NULL, or holds what cannot be seen.
pub fn shown(value: &Value, of: &Type) -> String {
    match value {
        Value::Text(text)
            if text.is_empty() || text == "NULL" || text.trim() != text || text.contains(char::is_control) =>
        {
            format!("{:?}", text.as_str())
        }
        Value::List(_) => value.to_json(of).to_string(),
        _ => value.to_string(),
    }
}
