//! A definition's renderings, which depend on no other definition.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::Resolutions;
use crate::files::File;
use crate::project::Build;
use crate::project::annotation::Annotation;
use crate::render::{self, Inputs, Ref, Rendering};
use crate::workspace::Snapshot;

pub struct Rendered {
    pub file: Arc<File>,
    /// Builds with equal inputs share one rendering.
    pub builds: Vec<(Build, Arc<Rendering>)>,
    /// For each build, the hash of what was injected.
    injected: Vec<u64>,
    stamp: Stamp,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    /// The actions, perhaps without their SQL.
    Actions,
    /// The actions, refs and SQL, perhaps without their places.
    Outline,
    Full,
}

/// All that the renderings could depend on, in a form that is quick to compare.
#[derive(PartialEq)]
struct Stamp {
    detail: Detail,
    text: u64,
    project: u64,
    includes: u64,
    annotations: Vec<Option<u64>>,
}

impl Rendered {
    /// Returns `earlier` itself if it is still valid, and otherwise keeps those of its renderings that are.
    pub(crate) fn render(
        snapshot: &Snapshot,
        file: &Arc<File>,
        detail: Detail,
        earlier: Option<Arc<Self>>,
    ) -> Arc<Self> {
        Self::for_builds(snapshot, file, snapshot.project().builds(&file.path), detail, earlier)
    }

    pub(crate) fn for_builds(
        snapshot: &Snapshot,
        file: &Arc<File>,
        builds: &[Build],
        detail: Detail,
        earlier: Option<Arc<Self>>,
    ) -> Arc<Self> {
        let detail = earlier.as_ref().map_or(detail, |earlier| detail.max(earlier.stamp.detail));
        let stamp = Stamp {
            detail,
            text: file.hash(),
            project: snapshot.layout().generation,
            includes: snapshot.includes().hash,
            annotations: builds.iter().map(|build| annotation_hash(snapshot, build)).collect(),
        };
        if let Some(earlier) = earlier.as_ref().filter(|earlier| earlier.stamp == stamp) {
            return earlier.clone();
        }

        let earlier = earlier.filter(|earlier| earlier.stamp.text == stamp.text);
        let mut rendered = Self { file: file.clone(), builds: Vec::new(), injected: Vec::new(), stamp };
        for build in builds {
            let twin = rendered.builds.iter().position(|(other, rendering)| {
                have_equal_inputs(build, other)
                    && (!rendering.reads_variables || build.environment == other.environment)
            });
            let (injected, rendering) = match twin {
                Some(twin) => (rendered.injected[twin], rendered.builds[twin].1.clone()),
                None => render_build(snapshot, file, build, detail, earlier.as_deref()),
            };
            rendered.injected.push(injected);
            rendered.builds.push((build.clone(), rendering));
        }
        Arc::new(rendered)
    }

    /// Each once, however many builds share it.
    pub fn renderings(&self) -> impl Iterator<Item = &Arc<Rendering>> {
        self.builds.iter().map(|(_, rendering)| rendering).unique_by(|rendering| Arc::as_ptr(rendering))
    }

    /// A ref without a dataset prints a guess. Where that was wrong, this runs the definition again.
    pub(super) fn with_resolved_refs(
        &self,
        snapshot: &Snapshot,
        build: &Build,
        guessed: &Arc<Rendering>,
        resolutions: &Resolutions,
    ) -> Arc<Rendering> {
        let refs = guessed.queries().flat_map(|sql| &sql.refs);
        let misprinted = refs.filter_map(|Ref { arguments, printed, .. }| {
            let target = resolutions.get(arguments)?.target(&arguments.name).filter(|target| target != printed)?;
            Some((arguments.clone(), target))
        });
        let resolved_refs = misprinted.unique().collect_vec();
        if resolved_refs.is_empty() {
            return guessed.clone();
        }
        Arc::new(render::render(
            &self.file,
            &Inputs { resolved_refs, ..inputs(snapshot, build, Detail::Full) },
            snapshot.evaluator(),
        ))
    }

    fn rendering_for(&self, injected: u64) -> Option<&Arc<Rendering>> {
        self.injected.iter().position(|other| *other == injected).map(|position| &self.builds[position].1)
    }
}

fn render_build(
    snapshot: &Snapshot,
    file: &File,
    build: &Build,
    detail: Detail,
    earlier: Option<&Rendered>,
) -> (u64, Arc<Rendering>) {
    let given = inputs(snapshot, build, detail);
    let injected = render::hash_of((
        (&given.module_context, &given.table_config, &given.columns, &given.variables, &given.defaults),
        given.withholds_annotation.then(|| annotation_hash(snapshot, build)),
        (given.includes.has_framework, given.skips_sql),
    ));
    let render = || match detail {
        Detail::Full => render::render(file, &given, snapshot.evaluator()),
        Detail::Actions | Detail::Outline => render::outline(file, &given, snapshot.evaluator())
            .unwrap_or_else(|| render::render(file, &inputs(snapshot, build, Detail::Full), snapshot.evaluator())),
    };
    let kept = earlier.and_then(|earlier| earlier.rendering_for(injected));
    let kept = kept.filter(|rendering| rendering.is_current(&given)).cloned();
    (injected, kept.unwrap_or_else(|| Arc::new(render())))
}

/// Parsing the annotation would take longer than all the rest of an outline.
fn inputs(snapshot: &Snapshot, build: &Build, detail: Detail) -> Inputs {
    let annotation = build.read_annotation(snapshot.files());
    let (annotation, withholds_annotation) = match detail {
        Detail::Full => (annotation, false),
        Detail::Actions | Detail::Outline => (None, annotation.is_some()),
    };
    let workflow = &snapshot.project().workflow;
    Inputs {
        module_context: as_json(&build.module_context()),
        table_config: as_json(&build.table_config_without_columns(annotation)),
        columns: annotation.and_then(Annotation::descriptions).as_ref().map(as_json),
        withholds_annotation,
        skips_sql: detail == Detail::Actions,
        variables: as_json(&build.environment.variables),
        defaults: as_json(
            &serde_json::json!({ "project": workflow.default_project, "dataset": workflow.default_dataset }),
        ),
        config: snapshot.layout().config.clone(),
        includes: snapshot.includes().clone(),
        resolved_refs: Vec::new(),
    }
}

fn as_json(value: &impl Serialize) -> Arc<str> {
    serde_json::to_string(value).expect("all its keys are strings").into()
}

fn annotation_hash(snapshot: &Snapshot, build: &Build) -> Option<u64> {
    Some(build.read_annotation(snapshot.files())?.file.hash())
}

fn have_equal_inputs(first: &Build, second: &Build) -> bool {
    Arc::ptr_eq(&first.instance, &second.instance)
        && first.annotation == second.annotation
        && first.setting_values() == second.setting_values()
}
