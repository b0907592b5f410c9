//! Runs every check on one file, and applies the suppression comments and the settings.

use std::sync::Arc;

use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::project::YamlRole;
use cortex_model::settings::Level;
use cortex_model::text::{Location, Name};
use cortex_model::workspace::{Definition, Snapshot};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::cache::Cache;
use super::variants::check_definition;
use super::{Check, Finding, Findings, Fix, Report, Rule, Severity, checks, suppression};

/// Runs the rules, and keeps their reports for later snapshots. Clones share what is kept.
#[derive(Clone, Default)]
pub struct Checker {
    pub(super) cache: Arc<Cache>,
    /// The rules that report even though the settings turn them off for the whole workspace.
    selected: Arc<[&'static Rule]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Only what can be told without indexing the whole workspace.
    File,
    Workspace,
}

impl Checker {
    /// For a user who has asked for these rules by name.
    pub fn selecting(rules: &[&'static Rule]) -> Self {
        Self { selected: rules.into(), ..Self::default() }
    }

    /// The findings in one file, in order of position.
    pub fn findings(&self, snapshot: &Snapshot, path: &FilePath, reach: Reach) -> Vec<Finding> {
        let Some(file) = snapshot.files().get(path).filter(|_| !snapshot.settings().is_excluded(path)) else {
            return Vec::new();
        };
        let definition = snapshot.definition(path);
        let mut reports = definition.as_ref().map_or_else(Vec::new, |it| self.definition_reports(snapshot, it));
        reports.extend(self.file_reports(snapshot, file, reach));
        if definition.is_none() {
            self.drop_fixes_that_other_names_lack(snapshot, path, reach, &mut reports);
        }
        if reports.iter().any(|report| report.is_sole) {
            reports.retain(|report| report.is_sole);
        }
        suppression::apply(self, snapshot, &mut reports, file, definition.as_deref(), reach);

        reports.retain(|report| self.severity(snapshot, path, report).is_some());
        let restored: FxHashSet<_> =
            reports.iter().filter(|it| restored_name(it.fix.as_ref()).is_some()).map(|it| it.range).collect();
        reports.retain(|report| !(report.rests_on_name && restored.contains(&report.range)));
        let findings = reports.into_iter().filter_map(|report| self.with_settings(snapshot, path, report));
        findings.sorted_by_key(|finding| (finding.location.range.start(), finding.rule.name)).collect()
    }

    /// Whether some SQL of a file could not be looked at, even if the finding that says so is silenced.
    pub fn has_unchecked_sql(&self, snapshot: &Snapshot, path: &FilePath) -> bool {
        let reports = snapshot.definition(path).map(|definition| self.definition_reports(snapshot, &definition));
        reports.iter().flatten().any(|report| report.is_unchecked)
    }

    /// Checks a definition that nobody is editing, ahead of `findings`, and then frees most of its memory.
    pub fn prepare(&self, snapshot: &Snapshot, path: &FilePath) {
        if let Some(definition) = snapshot.definition(path).filter(|definition| !self.cache.has(definition)) {
            self.definition_reports(snapshot, &definition);
            snapshot.drop_queries(&definition);
        }
    }

    /// Prepares these files on all cores. All others are only outlined, which tells whose tables' names clash.
    pub fn prepare_all(&self, snapshot: &Snapshot, paths: &[FilePath]) {
        snapshot.work_on(paths, |path| self.prepare(snapshot, path));
    }

    /// Frees what is kept for files that are gone.
    pub fn keep_only(&self, exists: impl Fn(&FilePath) -> bool) {
        self.cache.keep_only(exists);
    }

    /// The annotated names that a definition's columns are reported to have lost. The annotation is right to keep them.
    pub(super) fn restored_names(&self, snapshot: &Snapshot, definition: &FilePath) -> Vec<Name> {
        let findings = self.findings(snapshot, definition, Reach::File);
        findings.iter().filter_map(|finding| restored_name(finding.fix.as_ref())).cloned().collect()
    }

    pub(super) fn collect(&self, rule: &'static Rule, check: impl FnOnce(&mut Findings)) -> Vec<Report> {
        let mut findings = Findings { checker: self, rule, reports: Vec::new() };
        check(&mut findings);
        findings.reports
    }

    fn definition_reports(&self, snapshot: &Snapshot, definition: &Definition) -> Vec<Report> {
        self.cache.of_definition(definition, || check_definition(self, snapshot, definition))
    }

    fn file_reports(&self, snapshot: &Snapshot, file: &File, reach: Reach) -> impl Iterator<Item = Report> {
        let check_within = |wanted: Reach| {
            let reports = checks().flat_map(|(rule, check)| match (check, wanted) {
                (Check::File(check), Reach::File) | (Check::Workspace(check), Reach::Workspace) => {
                    self.collect(rule, |findings| check(findings, snapshot, file))
                }
                _ => Vec::new(),
            });
            reports.collect_vec()
        };
        let mut reports = match snapshot.project().yaml_role(&file.path) {
            Some(YamlRole::Annotation) => self.cache.of_annotation(snapshot, file, || check_within(Reach::File)),
            _ => check_within(Reach::File),
        };
        if reach == Reach::Workspace {
            reports.extend(check_within(Reach::Workspace));
        }
        reports.into_iter().unique_by(Report::identity)
    }

    /// What one module can spare in a file of settings, another that links to the file may need.
    fn drop_fixes_that_other_names_lack(&self, snapshot: &Snapshot, path: &FilePath, reach: Reach, own: &mut [Report]) {
        let files = snapshot.files();
        let others = files.names_in_step(path).filter(|name| *name != path).filter_map(|name| files.get(name));
        for other in others.filter(|other| snapshot.project().yaml_role(&other.path).is_some()) {
            let shared: FxHashSet<_> =
                self.file_reports(snapshot, other, reach).map(|report| (report.rule.name, report.range)).collect();
            own.iter_mut().filter(|it| !shared.contains(&(it.rule.name, it.range))).for_each(|it| it.fix = None);
        }
    }

    fn with_settings(&self, snapshot: &Snapshot, path: &FilePath, report: Report) -> Option<Finding> {
        let severity = self.severity(snapshot, path, &report)?;
        let Report { rule, range, message, fix, others, .. } = report;
        // Infos go down with the warnings, or they would outrank them.
        let is_lowered = matches!(severity, Severity::Warning | Severity::Info)
            && snapshot.settings().override_level(rule.name, path).is_none()
            && snapshot.project().is_in_google_namespace(path);
        let lowered = is_lowered && severity == Severity::Warning;
        let severity = if is_lowered { Severity::Hint } else { severity };
        let fix = fix.map(|fix| fix.into_offer(snapshot));
        Some(Finding { rule, severity, lowered, message, others, location: Location::new(path, range), fix })
    }

    /// Nothing where the settings turn the rule off.
    fn severity(&self, snapshot: &Snapshot, path: &FilePath, report: &Report) -> Option<Severity> {
        let (settings, rule) = (snapshot.settings(), report.rule);
        let holds = |level: &Level| *level != Level::Off || !self.selected.contains(&rule);
        match settings.override_level(rule.name, path).or_else(|| settings.workspace_level(rule.name).filter(holds)) {
            None => Some(report.severity),
            Some(Level::Off) => None,
            Some(Level::Hint) => Some(Severity::Hint),
            Some(Level::Info) => Some(Severity::Info),
            Some(Level::Warning) => Some(Severity::Warning),
            Some(Level::Error) => Some(Severity::Error),
        }
    }
}

fn restored_name(fix: Option<&Fix>) -> Option<&Name> {
    fix?.as_rename().filter(|rename| rename.restores).map(|rename| &rename.new)
}
