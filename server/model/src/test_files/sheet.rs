//! Rows from a CSV or XLSX file, whose first row names the columns.

use std::io::Cursor;

use calamine::{DataRef, DataType, Reader, Xlsx, XlsxError};
use csv_core::{ReadFieldResult, ReaderBuilder};
use itertools::Itertools;

use super::{Cell, MOST_ROWS, WrittenRow};
use crate::files::{Content, File};
use crate::project::Module;
use crate::project::layout::{SHEET_EXTENSIONS, TESTS};
use crate::syntax::yaml::Node;
use crate::text::{Name, fold_case};
use crate::value::WrittenValue;
use crate::workspace::Snapshot;

const MOST_MEBIBYTES: usize = 16;
const MOST_CELLS: usize = 500_000;

/// The cells of each row that has any, with the row's number.
type Grid = Vec<(usize, Vec<WrittenValue>)>;

/// `name` is the path of the sheet, seen from the test file.
pub(super) fn read(
    snapshot: &Snapshot,
    module: &Module,
    test_file: &File,
    name: Node,
) -> Result<Vec<WrittenRow>, String> {
    let path = test_file.path.join("..").join(&name.scalar().replace('\\', "/"));
    let extension = path.extension().to_ascii_lowercase();
    if !SHEET_EXTENSIONS.contains(&extension.as_str()) {
        return Err("rows are a list, or the name of a .csv, .tsv or .xlsx file".into());
    }
    let file = snapshot.files().get(&path).filter(|_| path.is_within(&module.folder.join(TESTS)));
    let file = file.ok_or_else(|| format!("the module's `{TESTS}` folder has no file `{}`", name.scalar()))?;
    let grid = match &file.content {
        Content::Unreadable(cause) => Err(cause.to_string()),
        _ if file.bytes().len() > MOST_MEBIBYTES << 20 => Err(format!("it is larger than {MOST_MEBIBYTES} MiB")),
        _ if extension == "xlsx" => workbook(file.bytes()),
        _ => delimited(&crate::encoding::decode(file.bytes())),
    };
    grid.and_then(|grid| rows(grid, path.file_name(), name)).map_err(|cause| format!("{}: {cause}", path.file_name()))
}

fn rows(grid: Grid, file_name: &str, name: Node) -> Result<Vec<WrittenRow>, String> {
    let mut grid = grid.into_iter();
    let (_, header) = grid.next().ok_or("it is empty, but its first row must name the columns")?;
    let column =
        |cell: WrittenValue| if let WrittenValue::Text(text) = cell { Some(Name::from(text.trim())) } else { None };
    let columns = header.into_iter().map(column).collect_vec();
    if let Some(repeated) = columns.iter().flatten().duplicates_by(|name| fold_case(name)).next() {
        return Err(format!("it has two columns `{repeated}`"));
    }
    if columns.len() * grid.len() > MOST_CELLS {
        return Err(too_many_cells());
    }
    let row = |(number, mut values): (usize, Vec<WrittenValue>)| {
        let has_column = |position: usize| columns.get(position).is_some_and(Option::is_some);
        if let Some(stray) = (0..values.len()).find(|at| values[*at] != WrittenValue::Null && !has_column(*at)) {
            return Err(format!(
                "row {number} has a value in column {}, which the first row does not name; the columns' names must come first",
                stray + 1
            ));
        }
        values.resize(columns.len(), WrittenValue::Null);
        let cells = columns.iter().zip(values).filter_map(|(column, value)| {
            Some(Cell { column: column.clone()?, column_range: name.range(), value, range: name.range() })
        });
        Ok(WrittenRow { cells: cells.collect(), place_in_sheet: Some(format!("{file_name}, row {number}")) })
    };
    grid.map(row).collect()
}

/// An empty cell is NULL, and `""` is an empty text, as when BigQuery loads a CSV file.
fn delimited(text: &str) -> Result<Grid, String> {
    let header = text.trim_start().split(['\r', '\n']).next().unwrap_or_default();
    let delimiter = b",;\t|".iter().rev().max_by_key(|it| memchr::memchr_iter(**it, header.as_bytes()).count());
    let delimiter = delimiter.copied().unwrap_or(b',');
    // Excel's line that names the delimiter.
    let text = text.strip_prefix(&format!("sep={}", char::from(delimiter))).unwrap_or(text);
    let mut reader = ReaderBuilder::new().delimiter(delimiter).build();
    let ended = format!("{text}\n");
    let (mut rest, mut buffer) = (ended.as_bytes(), vec![0; ended.len()]);
    let (mut grid, mut cells, mut number, mut count) = (Grid::new(), Vec::new(), 1, 0);
    while !rest.is_empty() && grid.len() <= MOST_ROWS + 1 {
        let (result, consumed, length) = reader.read_field(rest, &mut buffer);
        let is_quoted = rest.iter().find(|byte| !b"\r\n".contains(byte)) == Some(&b'"') && consumed > 1;
        rest = &rest[consumed..];
        let ReadFieldResult::Field { record_end } = result else {
            return if is_quoted { Err(format!("a quote in row {number} is not closed")) } else { Ok(grid) };
        };
        let content = String::from_utf8_lossy(&buffer[..length]);
        cells.push(if is_quoted { WrittenValue::Text(content.into()) } else { unquoted(&content) });
        count += 1;
        if count > MOST_CELLS {
            return Err(too_many_cells());
        }
        if record_end {
            let cells = std::mem::take(&mut cells);
            grid.extend(cells.iter().any(|cell| *cell != WrittenValue::Null).then_some((number, cells)));
            number += 1;
        }
    }
    Ok(grid)
}

fn unquoted(content: &str) -> WrittenValue {
    match content.trim() {
        "" | "NULL" | "null" => WrittenValue::Null,
        "\"\"" => WrittenValue::Text(Name::default()),
        text => WrittenValue::Text(text.into()),
    }
}

/// The first sheet, cell by cell, so that one with a stray cell far away is never held whole.
fn workbook(bytes: &[u8]) -> Result<Grid, String> {
    let invalid = |error: XlsxError| format!("it is not a valid XLSX workbook: {error}");
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(invalid)?;
    let first = workbook.sheet_names().into_iter().next().unwrap_or_default();
    let mut reader = workbook.worksheet_cells_reader(&first).map_err(invalid)?;
    let (mut grid, mut count) = (Grid::new(), 0);
    while let Some(cell) = reader.next_cell().map_err(invalid)?.filter(|_| grid.len() <= MOST_ROWS + 1) {
        let (number, column) = (cell.get_position().0 as usize + 1, cell.get_position().1 as usize);
        let Some(text) = cell_text(cell.get_value()) else { continue };
        if grid.last().is_none_or(|(last, _)| *last != number) {
            grid.push((number, Vec::new()));
        }
        let Some((_, cells)) = grid.last_mut() else { continue };
        count += (column + 1).saturating_sub(cells.len());
        if count > MOST_CELLS {
            return Err(too_many_cells());
        }
        cells.resize(cells.len().max(column + 1), WrittenValue::Null);
        cells[column] = unquoted(&text);
    }
    Ok(grid)
}

fn cell_text(value: &DataRef) -> Option<String> {
    match value {
        DataRef::Empty => None,
        DataRef::Bool(flag) => Some(flag.to_string()),
        DataRef::Error(error) => Some(error.to_string()),
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Some(text.clone()),
        // Excel shows 15 digits, and what a formula leaves beyond them is noise.
        DataRef::Float(number) => format!("{number:.14e}").parse::<f64>().ok().map(|number| number.to_string()),
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let (date, time) = (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
            Some(match moment.as_f64() {
                serial if serial < 1.0 => time,
                serial if serial.fract() == 0.0 => date,
                _ => format!("{date} {time}"),
            })
        }
        _ => value.as_string(),
    }
}

fn too_many_cells() -> String {
    format!("it has more than {MOST_CELLS} cells")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_delimiter_and_line_break_gives_the_same_cells() {
        let text = |text: &str| WrittenValue::Text(text.into());
        let expected = vec![
            (1, vec![text("a"), text("b"), text("c")]),
            (2, vec![WrittenValue::Null, text(""), text("0010")]),
            (3, vec![text("x,;\t\"y"), text("NULL"), WrittenValue::Null]),
        ];
        for (delimiter, end) in [(",", "\n"), (";", "\r\n"), ("\t", "\r"), ("|", "\n\n")] {
            let rows = [["a", "b", "c"], ["", "\"\"", " 0010"], ["\"x,;\t\"\"y\"", "\"NULL\"", ""]];
            assert_eq!(delimited(&rows.map(|row| row.join(delimiter)).join(end)).as_ref(), Ok(&expected));
        }
        assert_eq!(delimited("sep=;\r\na;b,c"), Ok(vec![(1, vec![unquoted("a"), unquoted("b,c")])]));
        assert_eq!(delimited("a,b\n1,\"2\n3,4"), Err("a quote in row 2 is not closed".into()));
    }
}
