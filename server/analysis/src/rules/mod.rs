//! The rules: one file each, with its documentation, check, fix and tests.
//!
//! A rule only reports. Variants, settings and suppression comments are dealt with here, alike for all.

mod cache;
mod definitions;
mod documentation;
mod fixing;
mod module_files;
mod numbers;
mod report;
mod run;
mod second_run;
mod settings;
mod snapshots;
mod sql;
mod standards;
mod suppression;
#[cfg(test)]
mod tests;
mod variants;
mod wording;

use std::sync::LazyLock;

use cortex_model::files::File;
use cortex_model::text::{Location, Name};
use cortex_model::workspace::{QueryView, Snapshot, TableView, VariantView};
#[cfg(test)]
pub(crate) use documentation::example_files;
pub use report::Fix;
pub(crate) use report::{Findings, Report};
pub use run::{Checker, Reach};
pub use settings::settings_errors;
use wording::{did_you_mean, quoted, quoted_few};

pub struct Group {
    pub title: &'static str,
    pub rules: &'static [&'static Rule],
}

pub static GROUPS: [Group; 6] = [
    Group { title: "Modelling standards", rules: standards::RULES },
    Group { title: "Definitions", rules: definitions::RULES },
    Group { title: "SQL", rules: sql::RULES },
    Group { title: "The second run", rules: second_run::RULES },
    Group { title: "The right numbers", rules: numbers::RULES },
    Group { title: "Module files", rules: module_files::RULES },
];

pub static ALL: LazyLock<Vec<&'static Rule>> =
    LazyLock::new(|| GROUPS.iter().flat_map(|group| group.rules).copied().collect());

pub fn by_name(name: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.name == name)
}

/// The rules whose errors make Dataform or BigQuery refuse a table's statements.
pub fn on_failing_runs() -> Vec<&'static Rule> {
    let others = ["unknown-key-column", "unresolved-ref", "dependency-cycle"];
    sql::RULES.iter().copied().chain(others.into_iter().filter_map(by_name)).collect()
}

fn checks() -> impl Iterator<Item = (&'static Rule, &'static Check)> {
    ALL.iter().flat_map(|rule| rule.checks.iter().map(|check| (*rule, check)))
}

pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// One sentence on what it reports.
    pub summary: &'static str,
    /// Markdown: why that matters, what is exempt, and what the fix does.
    pub explanation: &'static str,
    /// Two small projects, as `fixture` reads them. A test holds that only the first gets this finding.
    pub wrong: &'static str,
    pub right: &'static str,
    checks: &'static [Check],
}

/// What a check looks at. The results of the first four are kept until the definition, its build, its annotation,
/// the includes or an upstream summary changes, so they must read nothing else.
enum Check {
    /// Each build of a definition.
    Variant(fn(&mut Findings, VariantView)),
    /// Each action of each build.
    Table(fn(&mut Findings, TableView)),
    /// Each distinct rendered text, with the first build that has it.
    Query(fn(&mut Findings, QueryView)),
    /// Each distinct main query of a table, view or incremental that the modelling standards apply to.
    Standard(fn(&mut Findings, QueryView)),
    /// Any file. For an annotation, it may read only the project, the dictionary and the definitions described.
    File(fn(&mut Findings, &Snapshot, &File)),
    /// Any file, once the whole workspace is indexed.
    Workspace(fn(&mut Findings, &Snapshot, &File)),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Hint,
    Info,
    Warning,
    Error,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// Whether it would be a warning outside Google's namespaces.
    pub lowered: bool,
    pub message: String,
    /// What else it stands for, which its message only counts.
    pub others: Vec<Name>,
    pub location: Location,
    pub fix: Option<Fix>,
}

impl Rule {
    /// Whether it, or a part of it, runs only with [`Reach::Workspace`].
    pub fn needs_index(&self) -> bool {
        self.checks.iter().any(|check| matches!(check, Check::Workspace(_)))
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for Rule {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hint => "hint",
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}
