//! `cortex-lsp new`.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use cortex_analysis::generate::Generated;

use super::output::{print, remark, shown};
use super::patch;
use super::workspaces::open;
use crate::disk;
use crate::generators::Generator;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    generator: Generator,
    /// Print the change as a diff, and write nothing
    #[arg(long, global = true)]
    diff: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let snapshot = open(Path::new("."))?;
    let Generated { change, notes, .. } = arguments.generator.generate(&snapshot, &disk::absolute(Path::new("."))?)?;
    if arguments.diff {
        patch::print(&change, &snapshot)?;
    } else {
        disk::write(&change, snapshot.files())?;
        let created = change.created.keys().map(|path| format!("created {}\n", shown(path)));
        let changed = change.edits.keys().map(|path| format!("changed {}\n", shown(path)));
        let moved = change.renamed.iter().map(|(old, new)| format!("moved {} to {}\n", shown(old), shown(new)));
        print(&created.chain(changed).chain(moved).collect::<String>())?;
    }
    notes.iter().try_for_each(|note| remark(note))
}
