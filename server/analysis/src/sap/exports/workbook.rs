//! XLSX workbooks, read cell by cell so that no sheet is ever held whole.

use std::io::Cursor;

use calamine::{DataType, Reader, Xlsx};

use super::Failure;
use super::record::{Header, Record};
use super::store::Export;

/// No dictionary table is nearly this wide.
const MOST_COLUMNS: usize = 256;

pub(super) fn read(bytes: &[u8], export: &mut Export) -> Result<(), Failure> {
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let mut has_header = false;
    for name in workbook.sheet_names() {
        // A chart has no cells.
        let Ok(mut reader) = workbook.worksheet_cells_reader(&name) else { continue };
        let mut sheet = Sheet::default();
        while let Some(cell) = reader.next_cell()? {
            let (row, column) = cell.get_position();
            if row != sheet.row {
                sheet.end_row(export);
                sheet.row = row;
            }
            let value = cell.get_value();
            let text = value.as_string().or_else(|| value.get_bool().map(|flag| flag.to_string()));
            let text = text.or_else(|| value.get_datetime().map(|moment| moment.as_f64().to_string()));
            sheet.set(column as usize, text.unwrap_or_default());
        }
        sheet.end_row(export);
        has_header |= sheet.header.is_some();
    }
    if has_header { Ok(()) } else { Err(Failure::NoHeader) }
}

#[derive(Default)]
struct Sheet {
    header: Option<Header>,
    row: u32,
    cells: Vec<String>,
    record: Record,
}

impl Sheet {
    fn set(&mut self, column: usize, text: String) {
        if column < MOST_COLUMNS {
            self.cells.resize(self.cells.len().max(column + 1), String::new());
            self.cells[column] = text;
        }
    }

    fn end_row(&mut self, export: &mut Export) {
        let cells = self.cells.iter().map(String::as_str);
        match &self.header {
            Some(header) => {
                header.fill(&mut self.record, cells);
                export.add(&self.record);
            }
            None => self.header = Header::parse(cells),
        }
        self.cells.clear();
    }
}
