//! The actions that `dependencies` and unit tests name.

use cortex_model::files::File;
use cortex_model::project::{Build, DatasetId};
use cortex_model::render::{Action, ActionKind, NamedTarget, RefKind, Target, UnitTest};
use cortex_model::text::{TextRange, nearest};
use cortex_model::workspace::{Publication, Resolution, Snapshot};
use itertools::Itertools;

use crate::edits::{Change, script};
use crate::rules::{Findings, did_you_mean, quoted};

#[derive(Clone, Copy)]
struct Place<'a> {
    snapshot: &'a Snapshot,
    file: &'a File,
    build: &'a Build,
}

pub(super) fn check(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let Some(rendered) = snapshot.rendered(&file.path) else { return };
    for (build, rendering) in &rendered.builds {
        let place = Place { snapshot, file, build };
        for action in &rendering.actions {
            for named in &action.dependencies {
                let resolution = snapshot.resolve_dependency(&named.target, build);
                place.report_unresolved(findings, named, &resolution, action.range);
            }
        }
        rendering.tests.iter().for_each(|test| place.check_test(findings, test));
    }
}

impl Place<'_> {
    fn check_test(self, findings: &mut Findings, test: &UnitTest) {
        let Some(subject) = &test.subject else { return };
        let (name, range) = (&subject.target.name, subject.range.unwrap_or(test.range));
        match self.snapshot.resolve_for(&subject.target, self.build) {
            Resolution::Published(publication) => {
                let Some(rendered) = self.snapshot.rendered(&publication.path) else { return };
                let Publication { variant, action, .. } = publication;
                let Some(action) = rendered.builds[variant].1.actions.get(action) else { return };
                match action.kind {
                    _ if !action.has_known_options => {}
                    ActionKind::Table | ActionKind::View => check_inputs(findings, test, action),
                    kind => {
                        let message =
                            format!("Dataform tests only tables and views, and `{name}` is {}", kind.description());
                        findings.report(range, message);
                    }
                }
            }
            Resolution::Foundation(_) => {
                findings.report(range, format!("Dataform tests only tables and views, and a script builds `{name}`"));
            }
            resolution => self.report_unresolved(findings, subject, &resolution, test.range),
        }
    }

    fn report_unresolved(
        self,
        findings: &mut Findings,
        named: &NamedTarget,
        resolution: &Resolution,
        around: TextRange,
    ) {
        let (Target { dataset, name, .. }, range) = (&named.target, named.range.unwrap_or(around));
        match resolution {
            Resolution::Missing => {
                let names = self.snapshot.table_names(dataset.as_deref(), self.build.version);
                let meant = nearest(name, names.iter().map(|(name, _)| name));
                let place = dataset.as_ref().map(|dataset| format!(" in `{dataset}`")).unwrap_or_default();
                let report =
                    findings.report(range, format!("there is no action `{name}`{place}{}", did_you_mean(meant)));
                let path = named.range.and_then(|range| self.file.text()[range].strip_suffix(name.as_str()));
                let text = path.zip(meant).map(|(path, meant)| format!("{path}{meant}"));
                if let Some((text, edit)) =
                    text.and_then(|text| script::replace_name(self.file, range, &text).map(|edit| (text, edit)))
                {
                    report.unsafe_change(format!("Change to `{text}`"), Change::of(&self.file.path, [edit]));
                }
            }
            Resolution::Ambiguous(targets) => {
                let datasets = targets
                    .iter()
                    .filter_map(|it| Some(DatasetId { project: it.project.clone()?, name: it.dataset.clone()? }));
                let names = datasets.filter(|dataset| !dataset.is_made_up()).map(|dataset| dataset.name).collect_vec();
                if names.len() > 1 {
                    findings.report(range, format!("`{name}` is in {}; name its dataset too", quoted(names)));
                }
            }
            _ => {}
        }
    }
}

/// Dataform finds an input only under the very arguments of the ref.
fn check_inputs(findings: &mut Findings, test: &UnitTest, tested: &Action) {
    let Some((inputs, query)) = test.inputs.as_ref().zip(tested.query(false)) else { return };
    let wanted = query.refs.iter().filter(|found| found.kind != RefKind::Own).map(|found| &found.arguments);
    for Target { project, dataset, name } in wanted.unique().filter(|wanted| !inputs.contains(wanted)) {
        let labels = project.iter().chain(dataset).chain([name]).map(|label| format!("\"{label}\"")).join(", ");
        findings
            .report(test.range, format!("this test lacks the input `{labels}`, which `{}` reads", tested.target.name));
    }
}
