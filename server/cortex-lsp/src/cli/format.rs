//! `cortex-lsp format`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use cortex_analysis::edits::Change;
use cortex_analysis::formatting::{self, Formatted, Skipped};
use cortex_model::path::FilePath;
use cortex_model::text::counted;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;
use rayon::prelude::*;

use super::FOUND_FAULTS;
use super::output::{print, remark, shown, write_to};
use super::patch;
use super::report::place;
use super::workspaces::{check_settings, existing, may_rewrite, open_all};
use crate::disk;
use crate::guard::guarded;

#[derive(clap::Args)]
pub struct Arguments {
    /// The definitions to format, or folders of them
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Name the files that would change, and write nothing
    #[arg(long)]
    check: bool,
    /// Print the changes as a diff, and write nothing
    #[arg(long)]
    diff: bool,
}

#[derive(Default)]
struct Counts {
    changed: usize,
    unchanged: usize,
    /// The files with SQL that was left as it is.
    skipped: usize,
    googles: usize,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let paths: Vec<_> = arguments.paths.iter().map(|path| existing(path)).try_collect()?;
    let roots = open_all(&paths)?;
    roots.snapshots().try_for_each(|snapshot| check_settings(&snapshot))?;
    let mut counts = Counts::default();
    for snapshot in roots.snapshots() {
        let mut files = roots.own_files(&snapshot);
        files.retain(|file| {
            formatting::is_formattable(&snapshot, file) && paths.iter().any(|path| file.is_within(path))
        });
        counts.googles += files.extract_if(.., |file| !may_rewrite(&snapshot, &paths, file)).count();
        let change = format_all(&snapshot, &files, &mut counts)?;
        if arguments.diff {
            patch::print(&change, &snapshot)?;
        } else if arguments.check {
            print(&change.paths().map(|path| format!("Would format {}\n", shown(path))).collect::<String>())?;
        } else {
            disk::write(&change, snapshot.files())?;
        }
    }
    let writes = !arguments.check && !arguments.diff;
    let summary = counts.summary(writes);
    if arguments.diff {
        write_to(io::stderr(), &summary)?
    } else {
        print(&summary)?
    }
    Ok(if writes || counts.changed == 0 { ExitCode::SUCCESS } else { ExitCode::from(FOUND_FAULTS) })
}

/// Names on standard error what it leaves as it is.
fn format_all(snapshot: &Snapshot, files: &[FilePath], counts: &mut Counts) -> Result<Change> {
    let format = |path: &FilePath| {
        guarded(|| formatting::format(&snapshot.scratch_for(path), path, None)).unwrap_or_else(|| {
            let reason = "cortex-lsp ran into a fault of its own; please report it".into();
            Formatted { edits: Vec::new(), skipped: vec![Skipped { offset: 0.into(), reason }] }
        })
    };
    let results: Vec<_> = files.par_iter().map(format).collect();
    let mut change = Change::default();
    for (path, Formatted { edits, skipped }) in files.iter().zip(results) {
        counts.changed += usize::from(!edits.is_empty());
        counts.skipped += usize::from(!skipped.is_empty());
        counts.unchanged += usize::from(edits.is_empty() && skipped.is_empty());
        change.edit(path, edits);
        let Some(file) = snapshot.files().get(path) else { continue };
        for Skipped { offset, reason } in skipped {
            let (line, column) = place(file, offset);
            remark(&format!("{}:{line}:{column}: left as it is: {reason}", shown(path)))?;
        }
    }
    Ok(change)
}

impl Counts {
    fn summary(&self, has_written: bool) -> String {
        let verb = if has_written { "Formatted" } else { "Would format" };
        let skipped = match self.skipped {
            0 => String::new(),
            count => format!(", and {count} with SQL that cannot be formatted"),
        };
        let googles = match self.googles {
            0 => String::new(),
            count => format!(" Google's namespaces have {count}, counted only if you name their folder."),
        };
        format!("{verb} {}; {} already formatted{skipped}.{googles}\n", counted(self.changed, "file"), self.unchanged)
    }
}
