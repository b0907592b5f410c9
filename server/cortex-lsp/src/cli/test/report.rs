//! The results of tests, as `test` prints them.

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{Level, Renderer};
use cortex_model::text::{Name, counted};
use cortex_model::workspace::Snapshot;
use cortex_runner::{Case, Fault, Outcome, Status, TestKind};
use itertools::Itertools;
use serde::Serialize;

use crate::cli::output::shown;
use crate::cli::report::excerpt;
use crate::testing;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each failure under its source, with the rows that show it
    Full,
    /// An array of results
    Json,
    /// JUnit XML, which most CI systems show
    Junit,
}

/// Serialised, it is the JSON format.
#[derive(Serialize)]
pub struct TestEntry {
    pub name: String,
    pub table: Name,
    pub path: String,
    pub kind: TestKind,
    pub status: Status,
    pub message: String,
    #[serde(skip)]
    pub outcome: Outcome,
    #[serde(skip)]
    pub snapshot: Snapshot,
    /// Whether its failure fails the command.
    #[serde(skip)]
    pub counts: bool,
}

impl TestEntry {
    pub fn new(snapshot: &Snapshot, case: &Case, outcome: Outcome, counts: bool) -> Self {
        Self {
            name: case.name.clone(),
            table: case.table.clone(),
            path: shown(&case.location.path),
            kind: case.kind(),
            status: outcome.status(),
            message: outcome.result.clone().unwrap_or_else(|fault| testing::explained(snapshot, &fault, shown)),
            outcome,
            snapshot: snapshot.clone(),
            counts,
        }
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.outcome.result.as_ref().err()
    }

    /// Someone meant a written test to run.
    pub fn fails_command(&self) -> bool {
        self.counts
            && (self.status == Status::Failed || self.status == Status::NotRun && self.kind == TestKind::Written)
    }

    fn title(&self) -> String {
        format!("{}: {}", self.table, self.name).replace(char::is_control, " ")
    }
}

/// A line for each test, and then each failure in full.
pub fn full(entries: &[TestEntry], suggests_saving: bool) -> String {
    let lines = entries.iter().map(|entry| {
        let colour = match entry.status {
            Status::Passed => AnsiColor::Green,
            Status::Failed => AnsiColor::Red,
            Status::NotRun => AnsiColor::Yellow,
        };
        let (coloured, dimmed) = (colour.on_default(), Style::new().dimmed());
        let note = match &entry.outcome.result {
            Ok(summary) => summary.clone(),
            Err(_) if entry.fails_command() => String::new(),
            Err(fault) => {
                testing::placed(&entry.snapshot, fault, |path| path.file_name().into()).replace(char::is_control, " ")
            }
        };
        let note = if note.is_empty() { note } else { format!(" {dimmed}({note}){dimmed:#}") };
        format!("{coloured}{:7}{coloured:#} {}{note}\n", entry.status.word(), entry.title())
    });
    let failures =
        entries.iter().filter(|entry| entry.fails_command()).filter_map(|entry| Some(failure(entry, entry.fault()?)));
    let is_savable = |it: &TestEntry| {
        it.counts && it.kind == TestKind::Generated && it.fault().is_some_and(|it| it.kind.depends_on_rows())
    };
    let can_save = suggests_saving && entries.iter().any(is_savable);
    let hint = if can_save { "--save keeps a generated failure as a written test.\n" } else { "" };
    format!("{}{}\n{}{hint}", lines.format(""), failures.format(""), summary(entries))
        .trim_start_matches('\n')
        .to_owned()
}

fn failure(entry: &TestEntry, fault: &Fault) -> String {
    let (path, file) = (shown(&fault.location.path), entry.snapshot.files().get(&fault.location.path));
    let title = Level::ERROR.primary_title(&fault.message).id(entry.title());
    let group = title.elements(file.map(|file| excerpt(file, &path, fault.location.range)));
    let details = fault.details.lines().map(|line| format!("{}\n", format!("  {line}").trim_end())).join("");
    format!("\n{}\n{}{details}", Renderer::styled().render(&[group]), if details.is_empty() { "" } else { "\n" })
}

pub fn summary(entries: &[TestEntry]) -> String {
    if entries.is_empty() {
        return "There is no test to run.\n".to_owned();
    }
    let counts = entries.iter().counts_by(|entry| entry.status);
    let parts = [Status::Passed, Status::Failed, Status::NotRun]
        .into_iter()
        .filter_map(|status| Some(format!("{} {}", counts.get(&status)?, status.word().to_lowercase())));
    let googles = match entries.iter().filter(|entry| entry.status == Status::Failed && !entry.counts).count() {
        0 => String::new(),
        count => format!(" Google's namespaces have {count}, counted only if you name their folder."),
    };
    format!("{}: {}.{googles}\n", counted(entries.len(), "test"), parts.format(", "))
}
