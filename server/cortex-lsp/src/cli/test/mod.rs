//! `cortex-lsp test`.

mod junit;
mod report;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail, ensure};
use cortex_model::path::FilePath;
use cortex_model::workspace::Snapshot;
use cortex_runner::{Case, FaultKind, Status, TestKind};
use itertools::Itertools;
use rayon::prelude::*;

use self::report::{Format, TestEntry};
use super::FOUND_FAULTS;
use super::output::{print, print_styled, remark, shown, write_to};
use super::workspaces::{check_settings, existing, open_all, watch};
use crate::disk::{self, Roots};
use crate::engine::Engines;
use crate::testing::{self, ResultCache};

#[derive(clap::Args)]
pub struct Arguments {
    /// The test files, definitions and folders whose tests are run
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only the tests whose name or table holds this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Run only one kind of test
    #[arg(long, value_enum, value_name = "KIND")]
    only: Option<Kind>,
    /// Keep each failure of a generated test as a written test
    #[arg(long)]
    save: bool,
    /// Run again whenever a file changes
    #[arg(long, conflicts_with = "save")]
    watch: bool,
    /// How to print the results
    #[arg(long, value_enum, value_name = "FORMAT", default_value = "full")]
    output_format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Those in a module's tests folder
    Written,
    /// Those that need nothing written
    Generated,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let paths: Vec<_> = arguments.paths.iter().map(|path| existing(path)).try_collect()?;
    let (engines, roots) = (Engines::reporting_on_terminal().warmed_up(), open_all(&paths)?);
    if arguments.watch {
        return watch(roots, |roots| test(arguments, &engines, roots, &paths));
    }
    let has_failed = test(arguments, &engines, roots, &paths)?;
    Ok(if has_failed { ExitCode::from(FOUND_FAULTS) } else { ExitCode::SUCCESS })
}

/// Tells whether the command fails.
fn test(arguments: &Arguments, engines: &Engines, roots: &Roots, paths: &[FilePath]) -> Result<bool> {
    let (mut entries, is_alone) = (Vec::new(), roots.snapshots().count() == 1);
    for snapshot in roots.snapshots() {
        check_settings(&snapshot)?;
        let is_own =
            |path: &FilePath| is_alone || roots.snapshot_for(path).is_some_and(|it| it.root() == snapshot.root());
        let wanted = snapshot
            .files()
            .iter()
            .map(|file| &file.path)
            .filter(|it| paths.iter().any(|path| it.is_within(path)) && is_own(it));
        let wanted: rustc_hash::FxHashSet<_> = wanted.collect();
        let mut cases = testing::cases(&snapshot, arguments.only.map(Into::into), &|path| wanted.contains(path));
        cases.retain(|case| arguments.selects(case));
        entries.extend(run_all(arguments, engines, &snapshot, &cases, paths)?);
    }
    if let Some(filter) = &arguments.filter {
        ensure!(!entries.is_empty(), "no test has `{filter}` in its name or its table");
    }
    entries.sort_by(|left, right| left.path.cmp(&right.path));

    match arguments.output_format {
        Format::Full => print_styled(&report::full(&entries, !arguments.save))?,
        Format::Json => print(&format!("{:#}\n", serde_json::json!(entries)))?,
        Format::Junit => print(&junit::report(&entries)?)?,
    }
    if arguments.output_format != Format::Full {
        write_to(io::stderr(), &report::summary(&entries))?;
    }
    if arguments.save {
        save(&entries)?;
    }
    Ok(entries.iter().any(TestEntry::fails_command))
}

fn run_all(
    arguments: &Arguments,
    engines: &Engines,
    snapshot: &Snapshot,
    cases: &[Case],
    paths: &[FilePath],
) -> Result<Vec<TestEntry>> {
    let (mut cache, has_no_engine) = (ResultCache::open(snapshot), AtomicBool::new(false));
    if arguments.save {
        cache.results.forget_failures();
    }
    let run = |case: &Case| {
        let outcome = engines.with(|engine| case.run(engine, &cache.results, snapshot));
        has_no_engine
            .fetch_or(outcome.result.as_ref().is_err_and(|fault| fault.kind == FaultKind::NoEngine), Ordering::Relaxed);
        // Users do not edit Google's definitions, so those count only for whoever asks for them.
        let is_googles = |path: &FilePath| snapshot.project().is_in_google_namespace(path);
        let counts =
            case.kind() == TestKind::Written || !is_googles(&case.location.path) || paths.iter().any(is_googles);
        TestEntry::new(snapshot, case, outcome, counts)
    };
    let entries: Vec<_> =
        cases.par_iter().with_max_len(1).filter(|_| !has_no_engine.load(Ordering::Relaxed)).map(run).collect();
    cache.save();
    if let Some(fault) = entries.iter().filter_map(TestEntry::fault).find(|fault| fault.kind == FaultKind::NoEngine) {
        bail!("{}", fault.message);
    }
    Ok(entries)
}

fn save(entries: &[TestEntry]) -> Result<()> {
    let found = entries.iter().filter(|entry| entry.status == Status::Failed && entry.counts);
    let drafts =
        found.filter_map(|entry| entry.outcome.draft.as_ref().map(|(table, draft)| (&entry.snapshot, table, draft)));
    // The definitions of one table for two SAP versions share a test file.
    let by_file = drafts.into_group_map_by(|(snapshot, table, _)| {
        (table.view(snapshot).build.module.folder.clone(), table.name().clone())
    });
    for (_, drafts) in by_file.into_iter().sorted_by(|(left, _), (right, _)| left.cmp(right)) {
        let (snapshot, table, _) = drafts[0];
        let saved = testing::tests_of(snapshot, table);
        let is_saved = |name: &str| saved.iter().flat_map(|file| &file.tests).any(|test| test.name == name);
        let drafts =
            drafts.iter().map(|(.., draft)| (*draft).clone()).filter(|draft| !is_saved(&draft.name)).collect_vec();
        if !drafts.is_empty() {
            let change = testing::addition(snapshot, table, &drafts)?;
            disk::write(&change, snapshot.files())?;
            change
                .paths()
                .try_for_each(|path| remark(&format!("saved the failure of `{}` in {}", table.name(), shown(path))))?;
        }
    }
    Ok(())
}

impl Arguments {
    fn selects(&self, case: &Case) -> bool {
        let holds = |text: &str, filter: &str| text.to_lowercase().contains(&filter.to_lowercase());
        self.filter.as_ref().is_none_or(|filter| holds(&case.name, filter) || holds(&case.table, filter))
    }
}

impl From<Kind> for TestKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Written => Self::Written,
            Kind::Generated => Self::Generated,
        }
    }
}
