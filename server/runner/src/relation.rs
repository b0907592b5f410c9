//! A table with its rows.

use cortex_model::value::Value;
pub use cortex_sql::types::StructField as Column;

pub type Row = Vec<Value>;

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct RowSet {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

impl RowSet {
    /// Finds a column in any case.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name))
    }

    /// The same rows with only the columns at these positions.
    pub fn project(&self, positions: &[usize]) -> Self {
        let columns = positions.iter().map(|position| self.columns[*position].clone()).collect();
        Self { columns, rows: self.rows.iter().map(|row| pick(row, positions)).collect() }
    }

    pub fn with_rows(&self, rows: Vec<Row>) -> Self {
        Self { columns: self.columns.clone(), rows }
    }
}

pub fn pick(row: &[Value], positions: &[usize]) -> Row {
    positions.iter().map(|position| row[*position].clone()).collect()
}
