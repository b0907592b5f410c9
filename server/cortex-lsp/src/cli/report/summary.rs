//! The last lines of a check.

use cortex_analysis::rules::Severity;
use cortex_model::settings;
use cortex_model::text::counted;
use itertools::Itertools;

use super::ListedFinding;

#[derive(Default)]
pub struct Tally {
    pub checked_files: usize,
    /// Those with SQL that could not be looked at, where no finding says so.
    pub unchecked_files: usize,
    /// Each is a count only if fixes, or their diff, were asked for.
    pub fixed_files: Option<usize>,
    pub files_to_fix: Option<usize>,
    /// The findings that the baseline holds, and those that it records but that no longer occur.
    pub accepted: usize,
    pub gone: usize,
}

impl Tally {
    pub fn text(&self, entries: &[ListedFinding]) -> String {
        let count = |is_counted: &dyn Fn(&ListedFinding) -> bool| {
            Some(entries.iter().filter(|entry| is_counted(entry)).count()).filter(|&count| count > 0)
        };
        let fixable = |safe| count(&|entry| entry.fix.as_ref().is_some_and(|fix| fix.safe == safe));
        let by_severity = [Severity::Error, Severity::Warning, Severity::Info, Severity::Hint].into_iter();
        let mut found = by_severity.filter_map(|severity| {
            let count = count(&|entry| entry.severity == severity)?;
            Some(if severity == Severity::Info { format!("{count} info") } else { counted(count, severity.name()) })
        });
        let new = if self.accepted > 0 { " new" } else { "" };
        let found = match (entries.is_empty(), self.unchecked_files) {
            (false, _) => found.join(", "),
            (true, 0) => format!("nothing{new} to report"),
            (true, files) => {
                format!("no{new} findings, but some SQL in {} could not be checked", counted(files, "file"))
            }
        };
        let lines = [
            self.fixed_files.map(|files| format!("Fixed {}.", counted(files, "file"))),
            self.files_to_fix.map(|files| format!("Would fix {}.", counted(files, "file"))),
            Some(format!("Checked {}: {found}.", counted(self.checked_files, "file"))),
            (self.accepted > 0).then(|| {
                format!("The baseline holds {}, which --no-baseline shows.", counted(self.accepted, "finding"))
            }),
            (self.gone > 0).then(|| {
                let (findings, verb) = (counted(self.gone, "finding"), if self.gone == 1 { "is" } else { "are" });
                format!("{findings} in the baseline {verb} gone; --update-baseline drops what is no longer needed.")
            }),
            count(&|entry| entry.is_lowered).map(|lowered| {
                let (warnings, file) = (counted(lowered, "warning"), settings::FILE_NAME);
                format!("Lowered {warnings} in Google's namespaces to hints; `overrides` in {file} raises them again.")
            }),
            fixable(true).map(|safe| format!("{safe} can be fixed with --fix.")),
            fixable(false).map(|risky| format!("{risky} can be fixed with --fix --unsafe-fixes.")),
        ];
        lines.into_iter().flatten().map(|line| line + "\n").collect()
    }
}
