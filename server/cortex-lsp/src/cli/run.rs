//! `cortex-lsp run`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use cortex_model::project::SapVersion;
use cortex_model::text::counted;
use cortex_model::value::Value;
use cortex_runner::{Column, Preview, RowSet, grid};
use itertools::Itertools;

use super::FOUND_FAULTS;
use super::output::{complain, print, shown};
use super::workspaces::{existing, open};
use crate::engine::Engines;
use crate::generators::version_parser;
use crate::testing::{self, SubjectRequest, TestSubject};

#[derive(clap::Args)]
pub struct Arguments {
    /// A definition, or a test file
    file: PathBuf,
    /// The written test whose first run gives the input [default: made-up rows]
    #[arg(long, value_name = "NAME")]
    test: Option<String>,
    /// Show the rows of this CTE instead of the table's
    #[arg(long, value_name = "NAME")]
    cte: Option<String>,
    /// The SAP version to run for [default: the test's, or the configured one]
    #[arg(long, ignore_case = true, value_parser = version_parser())]
    sap_version: Option<SapVersion>,
    /// How to print the rows
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Aligned columns
    Table,
    /// With a header. NULL is an empty cell, and an empty text is ""
    Csv,
    /// An array of objects
    Json,
    /// One query that holds its input, to paste into BigQuery
    Sql,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let (snapshot, path) = (open(&arguments.file)?, existing(&arguments.file)?);
    let request = SubjectRequest {
        path: &path,
        table: None,
        test: arguments.test.as_deref(),
        sap_version: arguments.sap_version,
    };
    let subject = TestSubject::find(&snapshot, &request)?;
    let preview =
        Preview { snapshot: &snapshot, table: &subject.table, test: subject.test(), cte: arguments.cte.as_deref() };
    let text = Engines::reporting_on_terminal().with(|engine| match arguments.format {
        Format::Table => {
            preview.rows(engine).map(|it| format!("{}({})\n", grid::table(&it), counted(it.rows.len(), "row")))
        }
        Format::Csv => preview.rows(engine).map(|rows| csv(&rows)),
        Format::Json => preview.rows(engine).map(|rows| json(&rows)),
        Format::Sql => preview.sql(engine),
    });
    match text {
        Ok(text) => print(&text).map(|()| ExitCode::SUCCESS),
        Err(fault) => {
            let error = anyhow!(testing::explained(&snapshot, &fault, shown));
            if !fault.kind.is_failure() {
                return Err(error);
            }
            complain(&error);
            Ok(ExitCode::from(FOUND_FAULTS))
        }
    }
}

/// Quoted so that a test reads it back as it was, which no writer that quotes only where CSV needs it would do.
fn csv(table: &RowSet) -> String {
    let quoted = |text: &str| {
        let is_plain = !text.is_empty() && text.trim() == text && !text.eq_ignore_ascii_case("null");
        if is_plain && !text.contains([',', '"', '\r', '\n']) {
            text.to_owned()
        } else {
            format!("\"{}\"", text.replace('"', "\"\""))
        }
    };
    let header = table.columns.iter().map(|column| quoted(&column.name)).join(",");
    let rows = table.rows.iter().map(|row| {
        let cell = |(value, column): (&Value, &Column)| match value {
            Value::Null => String::new(),
            Value::Text(text) => quoted(text),
            _ => quoted(&grid::shown(value, &column.of)),
        };
        row.iter().zip(&table.columns).map(cell).join(",")
    });
    std::iter::once(header).chain(rows).map(|line| line + "\n").collect()
}

fn json(table: &RowSet) -> String {
    let rows = table.rows.iter().map(|row| {
        let cells =
            table.columns.iter().zip(row).map(|(column, value)| (column.name.as_str(), value.to_json(&column.of)));
        cells.collect::<serde_json::Value>()
    });
    format!("{:#}\n", rows.collect::<serde_json::Value>())
}
