//! `cortex-lsp compile`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail};
use cortex_analysis::ide;
use cortex_model::project::SapVersion;

use super::output::{print, remark, shown};
use super::workspaces::{existing, open};
use crate::generators::version_parser;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .js or .sqlx definition
    file: PathBuf,
    /// The SAP version to render for [default: the configured one]
    #[arg(long, ignore_case = true, value_parser = version_parser())]
    sap_version: Option<SapVersion>,
    /// Render an incremental run instead of a full one
    #[arg(long)]
    incremental: bool,
    /// Print an array of statements, each with its table and role
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (snapshot, path) = (open(&arguments.file)?, existing(&arguments.file)?);
    let compiled = ide::compiled_sql(&snapshot, &path, arguments.sap_version, arguments.incremental)?;
    if let Some(problem) = compiled.problem {
        bail!("cannot compile {}: {problem}", shown(&path));
    }
    compiled.unknown_part.iter().try_for_each(|note| remark(note))?;
    if arguments.json {
        return print(&format!("{:#}\n", serde_json::json!(compiled.statements)));
    }
    // A pipe gets the very bytes. Only a terminal needs its prompt on a new line.
    print(&(compiled.text() + if io::stdout().is_terminal() { "\n" } else { "" }))
}
