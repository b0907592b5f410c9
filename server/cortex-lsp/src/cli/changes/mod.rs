//! `cortex-lsp diff`.

mod output;

use std::io;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use cortex_analysis::changes::{self, Comparison, Impact};

use super::FOUND_FAULTS;
use super::output::{print, shown, write_to};
use super::workspaces::{check_settings, existing, open_all};
use crate::git;

#[derive(clap::Args)]
pub struct Arguments {
    /// The working tree is compared with the commit at which it branched off from this one
    #[arg(default_value = "HEAD")]
    revision: String,
    /// The mildest impact that makes it exit with 1
    #[arg(long, value_enum, value_name = "IMPACT", default_value = "breaking")]
    fail_on: FailOn,
    /// How to print the changes
    #[arg(long, value_enum, value_name = "FORMAT", default_value = "full")]
    output_format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Breaking,
    Refresh,
    Never,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The changes of each table
    Full,
    /// An array of changes
    Json,
    /// A comment for a pull request
    Markdown,
    /// Annotations for GitHub Actions
    Github,
}

/// What changes in one workspace.
struct Compared {
    /// Absent where there is only one.
    workspace: Option<String>,
    comparison: Comparison,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let roots = open_all(&[existing(Path::new("."))?])?;
    let mut snapshots: Vec<_> = roots.snapshots().collect();
    snapshots.sort_by(|left, right| left.root().cmp(right.root()));
    let mut all = Vec::new();
    for snapshot in &snapshots {
        check_settings(snapshot)?;
        let old = git::snapshot_at_branch_point(snapshot, &arguments.revision)
            .with_context(|| format!("cannot compare with `{}`", arguments.revision))?;
        let comparison = old.map(|old| changes::compare(&old, snapshot)).unwrap_or_default();
        all.push(Compared { workspace: (snapshots.len() > 1).then(|| shown(snapshot.root())), comparison });
    }
    match arguments.output_format {
        Format::Full => print(&(output::full(&all) + &output::ending(&all)))?,
        Format::Markdown => print(&output::markdown(&all))?,
        Format::Json => print(&output::json(&all)).and(write_to(io::stderr(), &output::ending(&all)))?,
        Format::Github => print(&output::github(&all)).and(write_to(io::stderr(), &output::ending(&all)))?,
    }
    let worst = all.iter().flat_map(|compared| &compared.comparison.changes).map(|change| change.impact).max();
    let fails = match arguments.fail_on {
        FailOn::Breaking => worst >= Some(Impact::Breaking),
        FailOn::Refresh => worst >= Some(Impact::Refresh),
        FailOn::Never => false,
    };
    Ok(if fails { ExitCode::from(FOUND_FAULTS) } else { ExitCode::SUCCESS })
}
