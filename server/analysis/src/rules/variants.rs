//! Checks each variant of a definition, and merges what they find into one report each.

use std::sync::Arc;

use cortex_model::path::FilePath;
use cortex_model::project::Build;
use cortex_model::render::{RenderProblemKind, Role};
use cortex_model::settings::Environment;
use cortex_model::text::TextRange;
use cortex_model::workspace::{Definition, QueryView, Snapshot, TableView};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::report::{Edits, Peers};
use super::{Check, Checker, Report, checks};

/// Where a report holds: in which builds, by position, and in which kinds of run.
#[derive(Default)]
struct Extent {
    variants: Vec<usize>,
    in_full_runs: bool,
    in_incremental_runs: bool,
}

/// A rule, and the place of its report.
type Subject = (&'static str, TextRange);

#[derive(Default)]
struct Merged {
    reports: IndexMap<(&'static str, TextRange, String), (Report, Extent), FxBuildHasher>,
    /// For each build, by position, and for its full and its incremental run.
    fixes: IndexMap<(Subject, usize, bool), Vec<Arc<Edits>>, FxBuildHasher>,
}

impl Merged {
    fn add(&mut self, reports: &[Report], variant: usize, (full, incremental): (bool, bool)) {
        for report in reports {
            let (kept, extent) =
                self.reports.entry(report.identity()).or_insert_with(|| (report.clone(), Extent::default()));
            kept.severity = kept.severity.max(report.severity);
            extent.variants.push(variant);
            extent.in_full_runs |= full;
            extent.in_incremental_runs |= incremental;
            let runs = [full.then_some(false), incremental.then_some(true)].into_iter().flatten();
            for (fix, is_incremental) in report.fix.iter().cartesian_product(runs) {
                let key = ((report.rule.name, report.range), variant, is_incremental);
                self.fixes.entry(key).or_default().push(fix.edits.clone());
            }
        }
    }

    /// Gives each fix its peers, from the run that has the most.
    fn finish(self, path: &FilePath) -> impl Iterator<Item = (Report, Extent)> {
        let by_subject = self.fixes.into_iter().map(|((subject, ..), fixes)| (subject, fixes)).into_grouping_map();
        let most = by_subject.max_by_key(|_, fixes| fixes.len()).into_iter();
        let peers: FxHashMap<_, _> =
            most.map(|(subject, fixes)| (subject, Arc::new(Peers::new(path, fixes)))).collect();
        self.reports.into_values().map(move |(mut report, extent)| {
            if let Some(fix) = &mut report.fix {
                fix.peers = peers.get(&(report.rule.name, report.range)).cloned();
            }
            (report, extent)
        })
    }
}

pub(super) fn check_definition(checker: &Checker, snapshot: &Snapshot, definition: &Definition) -> Vec<Report> {
    let mut reports = check_variants(checker, snapshot, definition);
    // Where the release cannot be told, only what holds in both is reported.
    if let Some(other) = definition.on_7_0(snapshot) {
        let places = check_variants(checker, snapshot, &other).into_iter().map(|it| (it.rule.name, it.range));
        let places: FxHashSet<_> = places.collect();
        reports.retain(|report| places.contains(&(report.rule.name, report.range)));
    }
    reports
}

fn check_variants(checker: &Checker, snapshot: &Snapshot, definition: &Definition) -> Vec<Report> {
    let mut merged = Merged::default();
    let mut checked: Vec<(QueryView, Vec<Report>)> = Vec::new();
    for (position, variant) in definition.views(snapshot).enumerate() {
        for (rule, check) in checks() {
            let reports = checker.collect(rule, |findings| match check {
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
                checked.push((view, check_query(checker, view)));
                checked.len() - 1
            });
            merged.add(&checked[index].1, position, runs_of(view));
        }
    }
    let named = |(mut report, extent): (Report, Extent)| {
        if let Some(variants) = name_of(definition, &extent, &report.message) {
            report.message = format!("{} ({variants} only)", report.message);
        }
        report
    };
    merged.finish(&definition.file.path).map(named).collect()
}

fn check_query(checker: &Checker, view: QueryView) -> Vec<Report> {
    let is_standard = view.query.sql.role == Role::Query && view.follows_standards();
    let reports = checks().flat_map(|(rule, check)| match (check, is_standard) {
        (Check::Query(check), _) | (Check::Standard(check), true) => {
            checker.collect(rule, |findings| check(findings, view))
        }
        _ => Vec::new(),
    });
    // What a failed `${…}` leaves in the SQL is a consequence, and the failure has its own finding.
    let is_consequence = |report: &Report| {
        view.rendering.problems.iter().any(|problem| {
            problem.range.contains_range(report.range)
                || problem.kind == RenderProblemKind::UndefinedInSql && report.range.contains_range(problem.range)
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

/// The variants in which a report holds, unless it holds in all or starts with them, as "S/4 has no table" does.
fn name_of(definition: &Definition, extent: &Extent, message: &str) -> Option<String> {
    let all = definition.variants.iter().map(|variant| &variant.build).collect_vec();
    let holding = extent.variants.iter().dedup().map(|position| all[*position]).collect_vec();
    let environments = holding.iter().map(|build| &*build.environment).unique_by(|it| it.position).collect_vec();
    let (comparable, others): (Vec<&Build>, Vec<_>) =
        all.iter().partition(|it| environments.contains(&&*it.environment));
    let mut parts = Vec::new();
    if holding.len() < comparable.len() {
        let versions = holding.iter().map(|build| build.version).unique().collect_vec();
        let is_whole_version = comparable.iter().filter(|it| versions.contains(&it.version)).count() == holding.len();
        parts.extend(match versions[..] {
            [Some(version)] if is_whole_version => Some(version.to_string()).filter(|name| !message.starts_with(name)),
            _ => Some(super::quoted(holding.iter().map(|build| &build.instance.id).unique())),
        });
    }
    match (extent.in_full_runs, extent.in_incremental_runs) {
        (true, false) => parts.push("full runs".to_owned()),
        (false, true) => parts.push("incremental runs".to_owned()),
        _ => {}
    }
    if !others.is_empty() {
        parts.push(format!("with {}", environments.iter().map(|it| telling_variables(it, &others)).join(" or ")));
    }
    (!parts.is_empty()).then(|| parts.join(" "))
}

/// The variables by which an environment differs from those of other builds, as in `` `env=prod` ``.
fn telling_variables(environment: &Environment, others: &[&Build]) -> String {
    let own = &environment.variables;
    let names = others.iter().flat_map(|build| build.environment.variables.keys()).chain(own.keys()).sorted().dedup();
    let telling = names.filter(|name| others.iter().any(|it| it.environment.variables.get(*name) != own.get(*name)));
    telling.map(|name| own.get(name).map_or(format!("`{name}` unset"), |value| format!("`{name}={value}`"))).join(", ")
}
