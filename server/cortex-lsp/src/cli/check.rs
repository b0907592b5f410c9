//! `cortex-lsp check`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, ensure};
use cortex_analysis::baseline::Baseline;
use cortex_analysis::formatting::keep_formatted;
use cortex_analysis::rules::{Checker, Finding, Reach, Rule, Severity};
use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::baseline::{self, BaselineScope};
use super::output::{print, print_styled, write_to};
use super::patch;
use super::report::{self, Format, ListedFinding, Tally};
use super::workspaces::{check_settings, existing, may_rewrite, open_all, watch};
use super::{FOUND_FAULTS, rule};
use crate::disk::{self, Roots};
use crate::git::Repository;
use crate::guard;

#[derive(clap::Args)]
pub struct Arguments {
    /// The files and folders to report on, by default the current folder. The whole workspace is read in any case
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Apply the safe fixes, which change no table's rows or columns
    #[arg(long)]
    fix: bool,
    /// With --fix or --diff, also take the fixes that change a table, or guess
    #[arg(long)]
    unsafe_fixes: bool,
    /// Print the fixes as a diff instead of the findings, and write nothing
    #[arg(long, conflicts_with_all = ["statistics", "output_format"])]
    diff: bool,
    /// Report only these rules, even if the settings turn them off
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule::parser(), hide_possible_values = true)]
    select: Vec<&'static Rule>,
    /// Leave out these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule::parser(), hide_possible_values = true)]
    ignore: Vec<&'static Rule>,
    /// Count the findings of each rule instead of showing them
    #[arg(long)]
    statistics: bool,
    /// Check again whenever a file changes
    #[arg(long, conflicts_with = "fix")]
    watch: bool,
    /// How to print the findings
    #[arg(long, value_enum, value_name = "FORMAT", default_value = "full")]
    output_format: Format,
    /// Exit with 0 even if errors or warnings remain
    #[arg(long)]
    exit_zero: bool,
    /// The mildest findings that make it exit with 1
    #[arg(long, value_enum, value_name = "LEVEL", default_value = "warning")]
    fail_on: FailOn,
    /// Show at most 20 findings, one line each, starting with those in staged files
    #[arg(long)]
    brief: bool,
    /// Accept today's findings, so that later runs report only new ones
    #[arg(long, conflicts_with_all = ["diff", "watch", "no_baseline"])]
    update_baseline: bool,
    /// Report and fix the findings that the baseline holds too
    #[arg(long)]
    no_baseline: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Error,
    Warning,
}

/// A workspace, and those of its files that are reported on.
struct Subject {
    checker: Checker,
    snapshot: Snapshot,
    files: Vec<FilePath>,
    baseline: Baseline,
    /// The files and folders that were asked for by name.
    named: Vec<FilePath>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    ensure!(
        !arguments.statistics || arguments.output_format.is_for_people() || arguments.output_format == Format::Json,
        "--statistics prints text or JSON, so it does not go with this --output-format"
    );
    let here = arguments.paths.is_empty().then(|| PathBuf::from("."));
    let paths: Vec<_> = arguments.paths.iter().chain(&here).map(|path| existing(path)).try_collect()?;
    let roots = open_all(&paths)?;
    let checker = Checker::selecting(&arguments.select);
    if arguments.watch {
        return watch(roots, |roots| check(arguments, &checker, roots, &paths));
    }
    let has_faults = check(arguments, &checker, roots, &paths)?;
    Ok(if has_faults && !arguments.exit_zero { ExitCode::from(FOUND_FAULTS) } else { ExitCode::SUCCESS })
}

/// Tells whether a finding remains that fails the check.
fn check(arguments: &Arguments, checker: &Checker, roots: &mut Roots, paths: &[FilePath]) -> Result<bool> {
    let mut summary = Tally::default();
    if arguments.diff || arguments.fix {
        // Workspaces can share files, so each sees what was written for those before it.
        for position in 0..roots.snapshots().count() {
            let subjects = subjects(arguments, checker, roots, paths)?;
            let Some(subject) = subjects.get(position) else { break };
            let written = fix(arguments, subject, &mut summary)?;
            roots.refresh_after_writing(&written);
        }
    }
    let mut subjects = subjects(arguments, checker, roots, paths)?;
    let mut entries = Vec::new();
    for subject in &mut subjects {
        entries.extend(new_entries(arguments, subject, &arguments.scope(paths), &mut summary)?);
    }
    entries.sort_by(|left, right| left.path.cmp(&right.path));

    let format = arguments.output_format;
    if !arguments.diff {
        let text = if arguments.statistics {
            report::statistics(&entries, format)
        } else if arguments.brief && format.is_for_people() {
            // Outside a repository no file is staged, which changes only the order.
            let staged = |subject: &Subject| Repository::holding(subject.snapshot.root())?.staged_files();
            report::brief(&entries, &subjects.iter().flat_map(staged).flatten().collect())
        } else {
            report::findings(&entries, format)
        };
        if format.is_for_people() { print_styled(&text)? } else { print(&text)? }
    }
    summary.checked_files = subjects.iter().map(|subject| subject.files.len()).sum();
    if entries.is_empty() {
        summary.unchecked_files = subjects.iter().map(Subject::unchecked_files).sum();
    }
    let summary = summary.text(&entries);
    if format.is_for_people() && !arguments.diff {
        print(&summary)?
    } else {
        write_to(io::stderr(), &summary)?
    }
    let failing = match arguments.fail_on {
        FailOn::Error => Severity::Error,
        FailOn::Warning => Severity::Warning,
    };
    Ok(entries.iter().any(|entry| entry.severity >= failing))
}

fn subjects(arguments: &Arguments, checker: &Checker, roots: &Roots, paths: &[FilePath]) -> Result<Vec<Subject>> {
    let mut subjects = Vec::new();
    for snapshot in roots.snapshots() {
        check_settings(&snapshot)?;
        let mut files = roots.own_files(&snapshot);
        files.retain(|file| paths.iter().any(|path| file.is_within(path)));
        if !files.is_empty() && snapshot.project().modules().next().is_some() {
            let stored = cortex_analysis::baseline::path(&snapshot);
            files.retain(|file| !snapshot.settings().is_excluded(file) && *file != stored);
            let baseline = match arguments {
                Arguments { no_baseline: true, .. } => Baseline::default(),
                Arguments { update_baseline: true, .. } => {
                    baseline::load_to_update(&snapshot, &arguments.scope(paths))?
                }
                _ => baseline::load(&snapshot)?,
            };
            let named = if arguments.paths.is_empty() { Vec::new() } else { paths.to_vec() };
            subjects.push(Subject { checker: checker.clone(), snapshot, files, baseline, named });
        }
    }
    ensure!(!subjects.is_empty(), "found no Cortex module, nor a file of one, in {}", paths.iter().join(", "));
    Ok(subjects)
}

/// Prints or writes the fixes, and returns the files that were written.
fn fix(arguments: &Arguments, subject: &Subject, summary: &mut Tally) -> Result<Vec<FilePath>> {
    subject.checker.prepare_all(&subject.snapshot, &subject.files);
    let accepted = subject.wholly_accepted(arguments);
    let is_wanted = |snapshot: &Snapshot, finding: &Finding| {
        let file = snapshot.files().get(&finding.location.path);
        arguments.reports(finding)
            && arguments.takes_fix_of(finding)
            && file.is_none_or(|file| !accepted.has_entry_for(file, finding))
    };
    let files = subject.files.iter().filter(|path| subject.may_fix(path)).cloned().collect_vec();
    let project = subject.snapshot.project();
    // The fix for a file that was named may reach its annotation or manifest.
    let modules: FxHashSet<_> = files.iter().filter_map(|path| Some(&project.module_at(path)?.folder)).collect();
    let may_change = |path: &FilePath| {
        subject.may_fix(path) || project.module_at(path).is_some_and(|it| modules.contains(&it.folder))
    };
    let change = subject.checker.fix_within(&subject.snapshot, &files, is_wanted, &may_change);
    let change = keep_formatted(&subject.snapshot, change);
    let count = change.paths().count() + change.renamed.len();
    if arguments.diff {
        patch::print(&change, &subject.snapshot)?;
        *summary.files_to_fix.get_or_insert(0) += count;
        return Ok(Vec::new());
    }
    disk::write(&change, subject.snapshot.files())?;
    *summary.fixed_files.get_or_insert(0) += count;
    Ok(change.paths().cloned().collect())
}

/// The findings that the baseline does not hold, once it is renewed if that was asked for.
fn new_entries(
    arguments: &Arguments,
    subject: &mut Subject,
    scope: &BaselineScope,
    summary: &mut Tally,
) -> Result<Vec<ListedFinding>> {
    let mut found = subject.findings(arguments);
    if summary.fixed_files.is_some() {
        // A fix that is still on offer has just been refused.
        let findings = found.iter_mut().flat_map(|(_, findings)| findings);
        findings.filter(|finding| arguments.takes_fix_of(finding)).for_each(|finding| finding.fix = None);
    }
    let Subject { snapshot, baseline, .. } = subject;
    if arguments.update_baseline {
        baseline.remove(|path, rule| scope.covers(path, rule));
        for (file, findings) in &found {
            findings.iter().for_each(|finding| baseline.accept(file, finding));
        }
        disk::write(&baseline.save(snapshot), snapshot.files())?;
    }
    let sorted: Vec<_> = found.into_par_iter().map(|(file, findings)| (baseline.sort(&file, findings), file)).collect();
    let accepted: usize = sorted.iter().map(|(findings, _)| findings.accepted.len()).sum();
    summary.accepted += accepted;
    summary.gone += baseline.count(|path, rule| scope.covers(path, rule)).saturating_sub(accepted);
    let entries = sorted.into_par_iter().flat_map_iter(|(findings, file)| {
        findings.new.into_iter().map(move |finding| ListedFinding::new(finding, &file))
    });
    Ok(report::once_per_file(entries.collect(), snapshot.files()))
}

impl Subject {
    fn may_fix(&self, path: &FilePath) -> bool {
        may_rewrite(&self.snapshot, &self.named, path)
    }

    fn unchecked_files(&self) -> usize {
        let is_unchecked = |path: &&FilePath| self.checker.has_unchecked_sql(&self.snapshot, path);
        guard::guarded(|| self.files.iter().filter(is_unchecked).count()).unwrap_or_default()
    }

    fn findings(&self, arguments: &Arguments) -> Vec<(Arc<File>, Vec<Finding>)> {
        guard::guarded(|| self.checker.prepare_all(&self.snapshot, &self.files));
        let files = self.files.par_iter().filter_map(|path| self.snapshot.files().get(path));
        let found = files.map(|file| {
            let mut findings = guard::findings(&self.checker, &self.snapshot, &file.path, Reach::Workspace);
            findings.retain(|finding| arguments.reports(finding));
            if !self.may_fix(&file.path) {
                findings.iter_mut().for_each(|finding| finding.fix = None);
            }
            (file.clone(), findings)
        });
        found.collect()
    }

    /// The baseline without the entries that a new finding cannot be told from, which must be fixed with it.
    fn wholly_accepted(&self, arguments: &Arguments) -> Baseline {
        let mut accepted = self.baseline.clone();
        if accepted.count(|_, _| true) > 0 {
            for (file, findings) in self.findings(arguments) {
                self.baseline.sort(&file, findings).new.iter().for_each(|new| accepted.remove_entry_for(&file, new));
            }
        }
        accepted
    }
}

impl Arguments {
    fn takes_fix_of(&self, finding: &Finding) -> bool {
        finding.fix.as_ref().is_some_and(|fix| fix.safe || self.unsafe_fixes)
    }

    fn reports(&self, finding: &Finding) -> bool {
        (self.select.is_empty() || self.select.contains(&finding.rule)) && !self.ignore.contains(&finding.rule)
    }

    fn scope<'a>(&'a self, paths: &'a [FilePath]) -> BaselineScope<'a> {
        BaselineScope { paths, select: &self.select, ignore: &self.ignore }
    }
}
