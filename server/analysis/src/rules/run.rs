//! Runs every check on one file, merges its variants, and applies the settings.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{ALL, Check, Finding, Findings, Report, Rule, Severity, suppression};
use crate::definition::{Definition, QueryView, TableView};
use crate::files::{Content, File};
use crate::path::FilePath;
use crate::project::YamlRole;
use crate::render::{ProblemKind, Role};
use crate::settings::Level;
use crate::snapshot::Snapshot;
use crate::text::{Location, Name, TextRange};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Only what can be told without indexing the whole workspace.
    File,
    Workspace,
}

/// The findings in one file, in order of position.
pub fn findings(snapshot: &Snapshot, path: &FilePath, reach: Reach) -> Vec<Finding> {
    let Some(file) = snapshot.files().get(path).filter(|_| !snapshot.settings().is_excluded(path)) else {
        return Vec::new();
    };
    let definition = snapshot.definition(path);
    let mut reports = definition.as_ref().map_or_else(Vec::new, |definition| {
        definition.reports.get_or_init(|| check_definition(snapshot, definition)).clone()
    });
    reports.extend(check_file(snapshot, file, reach));
    if matches!(file.content, Content::Unreadable(_)) {
        reports.retain(|report| report.rule.name == "unreadable-file");
    }
    suppression::apply(&mut reports, file, definition.as_deref(), reach);

    let mut findings = reports.into_iter().filter_map(|report| with_settings(snapshot, path, report)).collect_vec();
    let misnamed: FxHashSet<_> =
        findings.iter().filter(|it| restored_name(it).is_some()).map(|it| it.location.range).collect();
    findings.retain(|finding| finding.rule.name != "unannotated-column" || !misnamed.contains(&finding.location.range));
    findings.sort_by_key(|finding| (finding.location.range.start(), finding.rule.name));
    findings
}

/// The annotated names that a definition's columns are reported to have lost. The annotation is right to keep them.
pub(super) fn restored_names(snapshot: &Snapshot, definition: &FilePath) -> Vec<Name> {
    findings(snapshot, definition, Reach::File).iter().filter_map(restored_name).cloned().collect()
}

fn restored_name(finding: &Finding) -> Option<&Name> {
    finding.fix.as_ref()?.as_rename().filter(|rename| rename.restores).map(|rename| &rename.new)
}

/// Checks a definition that nobody is editing, ahead of `findings`, and then frees most of its memory.
pub fn prepare(snapshot: &Snapshot, path: &FilePath) {
    if let Some(definition) = snapshot.definition(path).filter(|definition| definition.reports.get().is_none()) {
        definition.reports.get_or_init(|| check_definition(snapshot, &definition));
        snapshot.lighten(&definition);
    }
}

/// Prepares every definition on all cores. Left to the first rule that needs them, they would run one by one.
pub fn prepare_all(snapshot: &Snapshot) {
    snapshot.render_all().into_par_iter().for_each(|path| prepare(snapshot, path));
}

fn checks() -> impl Iterator<Item = (&'static Rule, &'static Check)> {
    ALL.iter().flat_map(|rule| rule.checks.iter().map(|check| (*rule, check)))
}

fn collect(rule: &'static Rule, check: impl FnOnce(&mut Findings)) -> Vec<Report> {
    let mut findings = Findings { rule, reports: Vec::new() };
    check(&mut findings);
    findings.reports
}

fn check_file(snapshot: &Snapshot, file: &File, reach: Reach) -> impl Iterator<Item = Report> {
    let check_within = |wanted: Reach| {
        let reports = checks().flat_map(|(rule, check)| match (check, wanted) {
            (Check::File(check), Reach::File) | (Check::Workspace(check), Reach::Workspace) => {
                collect(rule, |findings| check(findings, snapshot, file))
            }
            _ => Vec::new(),
        });
        reports.collect_vec()
    };
    let mut reports = match snapshot.project().yaml_role(&file.path) {
        Some(YamlRole::Annotation) => snapshot.annotation_reports(file, || check_within(Reach::File)),
        _ => check_within(Reach::File),
    };
    if reach == Reach::Workspace {
        reports.extend(check_within(Reach::Workspace));
    }
    reports.into_iter().unique_by(identity)
}

fn identity(report: &Report) -> (&'static str, TextRange, String) {
    (report.rule.name, report.range, report.message.clone())
}

/// Where a report holds: in which builds, by position, and in which kinds of run.
#[derive(Default)]
struct Extent {
    variants: Vec<usize>,
    in_full_runs: bool,
    in_incremental_runs: bool,
}

#[derive(Default)]
struct Merged(IndexMap<(&'static str, TextRange, String), (Report, Extent), FxBuildHasher>);

impl Merged {
    fn add(&mut self, reports: &[Report], variant: usize, (full, incremental): (bool, bool)) {
        for report in reports {
            let (kept, extent) = self.0.entry(identity(report)).or_insert_with(|| (report.clone(), Extent::default()));
            kept.severity = kept.severity.max(report.severity);
            extent.variants.push(variant);
            extent.in_full_runs |= full;
            extent.in_incremental_runs |= incremental;
        }
    }
}

fn check_definition(snapshot: &Snapshot, definition: &Definition) -> Vec<Report> {
    let mut merged = Merged::default();
    let mut checked: Vec<(QueryView, Vec<Report>)> = Vec::new();
    for (position, variant) in definition.views(snapshot).enumerate() {
        for (rule, check) in checks() {
            let reports = collect(rule, |findings| match check {
                Check::Variant(check) => check(findings, variant),
                Check::Table(check) => variant.tables().for_each(|table| check(findings, table)),
                _ => {}
            });
            merged.add(&reports, position, (true, true));
        }
        let earlier = checked.len();
        for view in variant.tables().flat_map(TableView::queries) {
            let is_same = |(other, _): &(QueryView, _)| Arc::ptr_eq(other.query, view.query);
            let index = checked[..earlier].iter().position(is_same).unwrap_or_else(|| {
                checked.push((view, check_query(view)));
                checked.len() - 1
            });
            merged.add(&checked[index].1, position, runs_of(view));
        }
    }
    let named = |(mut report, extent): (Report, Extent)| {
        if let Some(variants) = name_of(definition, &extent) {
            report.message = format!("{} ({variants} only)", report.message);
        }
        report
    };
    merged.0.into_values().map(named).collect()
}

fn check_query(view: QueryView) -> Vec<Report> {
    let is_standard = view.query.sql.role == Role::Query && view.follows_standards();
    let reports = checks().flat_map(|(rule, check)| match (check, is_standard) {
        (Check::Query(check), _) | (Check::Standard(check), true) => collect(rule, |findings| check(findings, view)),
        _ => Vec::new(),
    });
    // What a failed `${…}` leaves in the SQL is a consequence, and the failure has its own finding.
    let is_consequence = |report: &Report| {
        view.rendering.problems.iter().any(|problem| {
            problem.range.contains_range(report.range)
                || problem.kind == ProblemKind::UndefinedInSql && report.range.contains_range(problem.range)
        })
    };
    reports.filter(|report| !is_consequence(report)).collect()
}

/// Whether a text is used in full runs, and whether in incremental ones.
fn runs_of(view: QueryView) -> (bool, bool) {
    let sql = &view.query.sql;
    let is_replaced = view.action.queries.iter().any(|other| other.incremental && other.role == sql.role);
    (!sql.incremental, sql.incremental || !is_replaced)
}

/// The variants in which a report holds, unless it holds in all.
fn name_of(definition: &Definition, extent: &Extent) -> Option<String> {
    let all = definition.variants.iter().map(|variant| &variant.build).collect_vec();
    let holding = extent.variants.iter().dedup().map(|position| all[*position]).collect_vec();
    let mut parts = Vec::new();
    if holding.len() < all.len() {
        let versions = holding.iter().map(|build| build.version).unique().collect_vec();
        let is_whole_version = all.iter().filter(|build| versions.contains(&build.version)).count() == holding.len();
        parts.push(match versions[..] {
            [Some(version)] if is_whole_version => version.to_string(),
            _ => super::quoted(holding.iter().map(|build| &build.instance.id).unique()),
        });
    }
    match (extent.in_full_runs, extent.in_incremental_runs) {
        (true, false) => parts.push("full runs".to_owned()),
        (false, true) => parts.push("incremental runs".to_owned()),
        _ => {}
    }
    (!parts.is_empty()).then(|| parts.join(" "))
}

fn with_settings(snapshot: &Snapshot, path: &FilePath, report: Report) -> Option<Finding> {
    let Report { rule, severity, range, message, fix } = report;
    let overridden = snapshot.settings().override_level(rule.name, path);
    let holds = |level: &Level| *level != Level::Off || !snapshot.selected_rules.contains(&rule);
    let severity = match overridden.or_else(|| snapshot.settings().workspace_level(rule.name).filter(holds)) {
        None => severity,
        Some(Level::Off) => return None,
        Some(Level::Hint) => Severity::Hint,
        Some(Level::Info) => Severity::Info,
        Some(Level::Warning) => Severity::Warning,
        Some(Level::Error) => Severity::Error,
    };
    let lowered =
        severity == Severity::Warning && overridden.is_none() && snapshot.project().is_in_google_namespace(path);
    let severity = if lowered { Severity::Hint } else { severity };
    Some(Finding { rule, severity, lowered, message, location: Location::new(path, range), fix })
}
