//! A definition file, rendered and resolved for each build that it serves. Every feature reads this model.

mod action;
mod annotated;
mod catalog;
mod rendered;
mod view;

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::action::ResolvedAction;
pub use self::annotated::Annotated;
pub(crate) use self::rendered::Detail;
pub use self::rendered::Rendered;
pub use self::view::{QueryView, TableView, VariantView};
use crate::conventions::SapQuery;
use crate::files::File;
use crate::project::{Build, SapVersion};
use crate::render::{RefKind, Rendering, Target};
use crate::workspace::{Resolution, Snapshot, new_generation};

pub struct Definition {
    pub file: Arc<File>,
    /// One for each build, the configured SAP version first.
    pub variants: Vec<Variant>,
    /// Differs for each time that a file is resolved anew.
    pub generation: u64,
    rendered: Arc<Rendered>,
}

#[derive(Clone)]
pub struct Variant {
    pub build: Build,
    pub rendering: Arc<Rendering>,
    /// One for each of the rendering's actions. Variants share the tables that come out the same.
    pub tables: Vec<Arc<ResolvedAction>>,
    /// What each distinct ref names, by its arguments.
    resolutions: Resolutions,
}

type Resolutions = IndexMap<Target, Resolution, FxBuildHasher>;

impl Definition {
    /// Returns `earlier` itself if nothing that it rests on has changed.
    pub(crate) fn resolve(snapshot: &Snapshot, rendered: Arc<Rendered>, earlier: Option<Arc<Self>>) -> Arc<Self> {
        if let Some(earlier) = earlier.as_ref().filter(|earlier| earlier.is_current(snapshot, &rendered)) {
            return earlier.clone();
        }
        let mut variants: Vec<Variant> = Vec::new();
        for (build, guessed) in &rendered.builds {
            let resolutions = resolutions(snapshot, build, guessed);
            let rendering = rendered.with_resolved_refs(snapshot, build, guessed, &resolutions);
            let same_file = variants.iter().flat_map(|variant| &variant.tables).collect_vec();
            let known = same_file.iter().copied().chain(earlier.iter().flat_map(|earlier| earlier.tables()));
            let parsed = known.flat_map(|table| table.queries_at_hand()).collect_vec();
            let tables = rendering.actions.iter().map(|action| {
                let same = same_file.iter().find(|table| table.stands_for(snapshot, build, action));
                same.map_or_else(
                    || Arc::new(ResolvedAction::resolve(snapshot, build, action, &parsed)),
                    |table| (*table).clone(),
                )
            });
            let tables = tables.collect();
            variants.push(Variant { build: build.clone(), rendering, tables, resolutions });
        }
        Arc::new(Self { file: rendered.file.clone(), variants, generation: new_generation(), rendered })
    }

    /// The definition as release 7.0 would build it, where the release cannot be told and that makes a difference.
    pub fn on_7_0(&self, snapshot: &Snapshot) -> Option<Arc<Self>> {
        let builds = || self.variants.iter().map(|variant| &variant.build);
        let under_7_0 = |build: &Build| match &build.on_7_0 {
            Some(other) => Build { settings: other.settings.clone(), ..build.clone() },
            None => build.clone(),
        };
        builds().any(|build| build.on_7_0.is_some()).then(|| {
            let builds = builds().map(under_7_0).collect_vec();
            let rendered = Rendered::for_builds(snapshot, &self.file, &builds, Detail::Full, None);
            Self::resolve(snapshot, rendered, None)
        })
    }

    /// Each distinct resolved text.
    pub fn queries(&self) -> impl Iterator<Item = &Arc<SapQuery>> {
        self.tables().unique_by(|table| Arc::as_ptr(table)).flat_map(|table| table.queries())
    }

    /// Whether it parses and runs, and all its SQL parses.
    pub fn is_sound(&self) -> bool {
        self.file.script().errors.is_empty()
            && self.variants.iter().all(|variant| variant.rendering.problems.is_empty())
            && self.queries().all(|query| query.tree.errors.is_empty())
    }

    /// Whether all its builds have what exists only in that SAP version, or in both if there is none.
    pub fn serves_only(&self, only_in: Option<SapVersion>) -> bool {
        only_in.is_none() || self.variants.iter().all(|variant| variant.build.version == only_in)
    }

    /// The same definition in a fraction of the memory. Its queries are resolved again if they are asked for.
    pub(crate) fn without_queries(&self) -> Self {
        let mut lighter = FxHashMap::default();
        let variants = self.variants.iter().map(|variant| {
            let tables = variant.tables.iter();
            let tables = tables.map(|table| {
                lighter.entry(Arc::as_ptr(table)).or_insert_with(|| Arc::new(table.without_queries())).clone()
            });
            Variant { tables: tables.collect(), ..variant.clone() }
        });
        Self {
            variants: variants.collect(),
            file: self.file.clone(),
            generation: self.generation,
            rendered: self.rendered.clone(),
        }
    }

    /// The tables of every variant, so some more than once.
    pub fn tables(&self) -> impl Iterator<Item = &Arc<ResolvedAction>> {
        self.variants.iter().flat_map(|variant| &variant.tables)
    }

    fn is_current(&self, snapshot: &Snapshot, rendered: &Arc<Rendered>) -> bool {
        let is_current = |Variant { build, tables, resolutions, .. }: &Variant| {
            resolutions.iter().all(|(wanted, found)| snapshot.resolve_for(wanted, build) == *found)
                && tables.iter().all(|table| table.is_current(snapshot, build))
        };
        Arc::ptr_eq(&self.rendered, rendered) && self.variants.iter().all(is_current)
    }
}

impl Variant {
    /// What a ref with these arguments names. `self` names nothing.
    pub fn resolution(&self, arguments: &Target) -> Option<&Resolution> {
        self.resolutions.get(arguments)
    }
}

fn resolutions(snapshot: &Snapshot, build: &Build, rendering: &Rendering) -> Resolutions {
    let refs = rendering.queries().flat_map(|sql| &sql.refs).filter(|found| found.kind != RefKind::Own);
    let wanted = refs.map(|found| &found.arguments).unique();
    wanted.map(|wanted| (wanted.clone(), snapshot.resolve_for(wanted, build))).collect()
}
