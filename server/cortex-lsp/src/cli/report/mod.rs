//! Findings as `check` prints them.

mod brief;
mod ci;
mod sarif;
mod summary;
mod terminal;

use std::sync::Arc;

use cortex_analysis::rules::{Finding, Severity};
use cortex_model::files::{File, Files};
use cortex_model::text::{TextRange, TextSize};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::{Value, json};

pub use self::brief::brief;
pub use self::ci::annotation;
pub use self::summary::Tally;
pub use self::terminal::excerpt;
use super::output::shown;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each finding under the source that it is about
    Full,
    /// One line for each finding
    Concise,
    /// An array of findings
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// A Code Quality report for GitLab
    Gitlab,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

impl Format {
    pub fn is_for_people(self) -> bool {
        matches!(self, Self::Full | Self::Concise)
    }
}

/// A finding with its place in lines and characters, counted from 1. Serialised, it is the JSON format.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedFinding {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    pub fix: Option<ListedFix>,
    #[serde(skip)]
    pub is_lowered: bool,
    #[serde(skip)]
    file: Arc<File>,
    #[serde(skip)]
    range: TextRange,
}

#[derive(Serialize)]
pub struct ListedFix {
    pub title: String,
    pub safe: bool,
}

impl ListedFinding {
    pub fn new(finding: Finding, file: &Arc<File>) -> Self {
        let start = file.before_fault().map(Arc::new);
        let range = start.as_ref().map_or(finding.location.range, |start| TextRange::empty(TextSize::of(start.text())));
        let file = start.as_ref().unwrap_or(file);
        let ((line, column), (end_line, end_column)) = (place(file, range.start()), place(file, range.end()));
        Self {
            rule: finding.rule.name,
            severity: finding.severity,
            message: finding.message,
            path: shown(&file.path),
            line,
            column,
            end_line,
            end_column,
            fix: finding.fix.map(|fix| ListedFix { title: fix.title, safe: fix.safe }),
            is_lowered: finding.lowered,
            file: file.clone(),
            range,
        }
    }
}

/// Drops what a linked file has already been reported for under another of its names.
pub fn once_per_file(mut entries: Vec<ListedFinding>, files: &Files) -> Vec<ListedFinding> {
    let mut seen = FxHashSet::default();
    entries.retain(|entry| match files.links().names(&entry.file.path) {
        [first, _, ..] => seen.insert((first.clone(), entry.range, entry.rule, entry.message.clone())),
        _ => true,
    });
    entries
}

/// The line and column of `offset`.
pub fn place(file: &File, offset: TextSize) -> (usize, usize) {
    let (line, before) = file.lines().before(file.text(), offset);
    (line + 1, before.chars().count() + 1)
}

pub fn findings(entries: &[ListedFinding], format: Format) -> String {
    match format {
        Format::Full => terminal::full(entries),
        Format::Concise => entries.iter().map(terminal::concise).collect(),
        Format::Json => pretty(&json!(entries)),
        Format::Github => entries.iter().map(ci::github).collect(),
        Format::Gitlab => pretty(&ci::gitlab(entries)),
        Format::Sarif => pretty(&sarif::log(entries)),
    }
}

/// How many findings each rule has, the most frequent first.
pub fn statistics(entries: &[ListedFinding], format: Format) -> String {
    let by_rule = entries.iter().into_group_map_by(|entry| entry.rule);
    let counts = by_rule
        .into_iter()
        .map(|(rule, entries)| (rule, entries.len(), entries.iter().filter(|entry| entry.fix.is_some()).count()))
        .sorted_by_key(|&(rule, count, _)| (std::cmp::Reverse(count), rule));
    if format == Format::Json {
        let rows = counts.map(|(rule, count, fixable)| json!({ "rule": rule, "count": count, "fixable": fixable }));
        return pretty(&rows.collect());
    }
    let row = |(rule, count, fixable)| match fixable {
        0 => format!("{count:>6}  {rule}\n"),
        _ => format!("{count:>6}  {rule} ({fixable} with a fix)\n"),
    };
    counts.map(row).collect()
}

fn pretty(json: &Value) -> String {
    format!("{json:#}\n")
}
