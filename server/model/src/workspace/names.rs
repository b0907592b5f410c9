//! Which table a ref names. As in Dataform, only the dataset and the exact name count, not the module.

use std::sync::Arc;

use cortex_sql::syntax::HOLE_PREFIX;
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Detail, Snapshot};
use crate::files::Content;
use crate::near_names::NearNames;
use crate::path::FilePath;
use crate::project::{Build, Dataset, DatasetId, FoundationTable, SapVersion};
use crate::render::{ActionKind, Target};
use crate::sap;
use crate::text::{Name, fold_case};
use crate::workspace::Rendered;

#[derive(Clone, Debug, PartialEq)]
pub enum Resolution {
    /// A table that a foundation lists; `Snapshot::foundation_table` finds its entry.
    Foundation(DatasetId),
    /// Presumably a raw table, of a foundation that is not at hand.
    UnlistedSap(DatasetId),
    Published(Publication),
    /// The tables of this name, in different datasets.
    Ambiguous(Vec<Target>),
    Missing,
    /// It may well exist where we cannot see.
    Unknown,
}

/// One action of one build of a definition.
#[derive(Clone, Debug, PartialEq)]
pub struct Publication {
    pub path: FilePath,
    /// Positions in `Definition::variants`, and in that variant's actions and tables.
    pub variant: usize,
    pub action: usize,
    pub kind: ActionKind,
    pub target: Target,
    pub version: Option<SapVersion>,
    /// Its position among the settings' environments.
    pub environment: usize,
    pub is_enabled: bool,
}

type NameInDataset = (Name, Name);
type DatasetInVersion = (Option<Name>, Option<SapVersion>);

#[derive(Default)]
pub(super) struct Published {
    by_name: FxHashMap<Name, Vec<Publication>>,
    /// The datasets in which a definition that did not run to its end may publish more.
    incomplete: FxHashSet<Name>,
    /// The operations that no ref can name, though a dependency can.
    without_output: FxHashMap<Name, Vec<Target>>,
    /// Sorted once, as every broken ref looks for its name elsewhere and for a near one.
    table_names: Mutex<FxHashMap<Option<SapVersion>, Arc<[NameInDataset]>>>,
    near_names: Mutex<FxHashMap<DatasetInVersion, Arc<NearNames>>>,
}

impl Snapshot {
    /// What a ref names in the first environment.
    pub fn resolve(&self, wanted: &Target, version: Option<SapVersion>) -> Resolution {
        self.resolve_in(wanted, version, 0)
    }

    /// What a ref names in a build.
    pub fn resolve_for(&self, wanted: &Target, build: &Build) -> Resolution {
        self.resolve_in(wanted, build.version, build.environment.position)
    }

    pub fn resolve_in(&self, wanted: &Target, version: Option<SapVersion>, environment: usize) -> Resolution {
        let datasets = self.datasets_for(wanted);
        let is_wanted =
            |it: &Publication| it.serves(version) && it.environment == environment && names(wanted, &it.target);
        let listing = datasets.iter().filter(|dataset| dataset.foundation_table(&wanted.name, version).is_some());
        let mut found = listing.map(|dataset| Resolution::Foundation(dataset.id.clone())).collect_vec();
        let unlisted = datasets.iter().find(|dataset| dataset.has_unlisted_sap_tables);

        // Nearly every ref names its dataset, and nearly every table is named after its file.
        if wanted.dataset.is_some() {
            let namesakes = self.layout().definitions_by_stem.get(&wanted.name).into_iter().flatten();
            let mut likely =
                namesakes.filter_map(|path| self.rendered(path)).flat_map(|rendered| publications(&rendered));
            let found = found.pop().or_else(|| likely.find(is_wanted).map(Resolution::Published));
            if let Some(found) = found.or_else(|| Some(Resolution::UnlistedSap(unlisted?.id.clone()))) {
                return found;
            }
        }

        let namesakes = self.publications_named(&wanted.name);
        let published = namesakes.iter().filter(|publication| is_wanted(publication));
        found.extend(published.unique_by(|publication| &publication.target).cloned().map(Resolution::Published));
        if found.len() > 1 {
            return Resolution::Ambiguous(found.iter().filter_map(|found| found.target(&wanted.name)).collect());
        }
        found.pop().unwrap_or_else(|| self.unresolved(wanted, version, &datasets))
    }

    /// Like `resolve`, for an item of `dependencies`, which may also name an action that gives no table.
    pub fn resolve_dependency(&self, wanted: &Target, build: &Build) -> Resolution {
        let mut operations = self.published().without_output.get(&wanted.name).into_iter().flatten();
        // Dataform names the assertions of a table's options `<dataset>_<table>_assertions_…`.
        let is_other_action =
            operations.any(|operation| names(wanted, operation)) || wanted.name.contains("_assertions_");
        if is_other_action { Resolution::Unknown } else { self.resolve_for(wanted, build) }
    }

    pub fn foundation_table(
        &self,
        dataset: &DatasetId,
        name: &str,
        version: Option<SapVersion>,
    ) -> Option<&FoundationTable> {
        self.project().dataset(dataset)?.foundation_table(name, version)
    }

    /// A raw table by its SAP name, with the annotation that any SAP foundation of the workspace has for it.
    pub fn sap_table(&self, name: &Name, version: Option<SapVersion>) -> Arc<sap::Table> {
        let name = fold_case(name);
        self.annotated_sap_table(&name, self.project().sap_annotation(self.files(), &name, version).as_ref())
    }

    /// Works out on all cores what is published, which the first question about it would do on one.
    pub fn find_publications(&self) {
        if self.state.published.get().is_none() {
            self.all_in(Detail::Actions);
            self.published();
        }
    }

    /// Every action of this name. This outlines the whole workspace.
    pub fn publications_named(&self, name: &str) -> &[Publication] {
        self.published().by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Every action, in no particular order. This outlines the whole workspace.
    pub fn publications(&self) -> impl Iterator<Item = &Publication> {
        self.published().by_name.values().flatten()
    }

    /// The tables that a ref can name, in one dataset or in any, each with its dataset. This outlines the whole workspace.
    pub fn table_names(&self, dataset: Option<&str>, version: Option<SapVersion>) -> Vec<NameInDataset> {
        let all = self.all_table_names(version);
        all.iter().filter(|(_, home)| dataset.is_none_or(|dataset| dataset == home)).cloned().collect()
    }

    /// The first dataset that has a table of this name. This outlines the whole workspace.
    pub fn dataset_with(&self, table: &str, version: Option<SapVersion>) -> Option<Name> {
        let all = self.all_table_names(version);
        let (name, dataset) = all.get(all.partition_point(|(name, _)| name.as_str() < table))?;
        (name == table).then(|| dataset.clone())
    }

    /// The table that a broken ref is most likely meant to name. This outlines the whole workspace.
    pub fn nearest_table(&self, wanted: &Target, version: Option<SapVersion>) -> Option<Name> {
        let index =
            || Arc::new(self.table_names(wanted.dataset.as_deref(), version).into_iter().map(|it| it.0).collect());
        let names =
            self.published().near_names.lock().entry((wanted.dataset.clone(), version)).or_insert_with(index).clone();
        names.nearest(&wanted.name).cloned()
    }

    fn all_table_names(&self, version: Option<SapVersion>) -> Arc<[NameInDataset]> {
        self.published()
            .table_names
            .lock()
            .entry(version)
            .or_insert_with(|| self.sorted_table_names(version).into())
            .clone()
    }

    fn sorted_table_names(&self, version: Option<SapVersion>) -> Vec<NameInDataset> {
        let listed = self.project().datasets().flat_map(|dataset| {
            let tables = dataset.foundation_tables().filter(move |table| table.exists_in(version));
            tables.map(|table| (&table.name, &dataset.id.name))
        });
        let published = self.publications().filter(|publication| publication.serves(version));
        let published = published.filter_map(|it| Some((&it.target.name, it.target.dataset.as_ref()?)));
        listed.chain(published).sorted().dedup().map(|(name, home)| (name.clone(), home.clone())).collect()
    }

    fn datasets_for(&self, wanted: &Target) -> Vec<&Dataset> {
        let Some(name) = &wanted.dataset else { return self.project().datasets().collect() };
        let named = self.project().datasets_named(name).iter();
        named.filter(|dataset| wanted.project.as_ref().is_none_or(|project| *project == dataset.id.project)).collect()
    }

    fn unresolved(&self, wanted: &Target, version: Option<SapVersion>, datasets: &[&Dataset]) -> Resolution {
        let (project, namesakes) = (self.project(), self.publications_named(&wanted.name));
        let is_known = |dataset: &&Dataset| {
            // Once it is registered, a module may share its dataset with any other, as Google's all do.
            let may_be_shared = dataset.id.is_made_up() && dataset.foundation_tables().next().is_none();
            let has_unseen_neighbours = project.config().is_none()
                && namesakes.is_empty()
                && dataset.definitions.first().is_some_and(|path| project.is_in_google_namespace(path));
            let may_be_elsewhere =
                may_be_shared && (has_unseen_neighbours || namesakes.iter().any(|it| it.serves(version)));
            // A bare name that a definition publishes for the other SAP version means that table, and no unseen one.
            let is_in_view = dataset.is_complete || wanted.dataset.is_none() && !namesakes.is_empty();
            is_in_view && !may_be_elsewhere && !self.published().incomplete.contains(&dataset.id.name)
        };
        let is_missing = datasets.iter().all(is_known) && (!datasets.is_empty() || project.config().is_some());
        if is_missing { Resolution::Missing } else { Resolution::Unknown }
    }

    fn published(&self) -> &Published {
        // Not in parallel: a thread that waited here could be handed other work that waits here too.
        self.state.published.get_or_init(|| {
            let mut published = Published::default();
            for rendered in
                self.project().definitions().filter_map(|path| self.outline_or_rendered(path, Detail::Actions))
            {
                let is_unreadable = matches!(rendered.file.content, Content::Unreadable(_));
                let cut_short = rendered.builds.iter().filter(|(_, rendering)| {
                    is_unreadable
                        || !rendering.is_complete
                        || rendering.actions.iter().any(|action| !action.has_known_options)
                });
                published.incomplete.extend(cut_short.map(|(build, _)| build.instance.target.name.clone()));
                let actions = rendered.builds.iter().flat_map(|(_, rendering)| &rendering.actions);
                for target in actions.filter(|action| !action.has_output).map(|action| &action.target) {
                    published.without_output.entry(target.name.clone()).or_default().push(target.clone());
                }
                for publication in publications(&rendered) {
                    published.by_name.entry(publication.target.name.clone()).or_default().push(publication);
                }
            }
            published
        })
    }
}

impl Resolution {
    /// The table's full name, as a ref prints it.
    pub fn target(&self, name: &Name) -> Option<Target> {
        match self {
            Self::Foundation(dataset) | Self::UnlistedSap(dataset) => Some(Target {
                project: Some(dataset.project.clone()),
                dataset: Some(dataset.name.clone()),
                name: name.clone(),
            }),
            Self::Published(publication) => Some(publication.target.clone()),
            Self::Ambiguous(_) | Self::Missing | Self::Unknown => None,
        }
    }
}

impl Publication {
    pub fn serves(&self, version: Option<SapVersion>) -> bool {
        SapVersion::overlap(self.version, version)
    }
}

fn publications(rendered: &Rendered) -> Vec<Publication> {
    let builds = rendered.builds.iter().enumerate();
    let actions = builds.flat_map(|(variant, (build, rendering))| {
        let named = rendering.actions.iter().enumerate().filter(|(_, action)| action.has_output);
        named.map(move |(position, action)| Publication {
            path: build.definition.clone(),
            variant,
            action: position,
            kind: action.kind,
            target: action.target.clone(),
            version: build.version,
            environment: build.environment.position,
            is_enabled: build.is_enabled,
        })
    });
    actions.collect()
}

/// Whether `table` is what `wanted` asks for. A part that either leaves out, or that is a hole, matches any.
fn names(wanted: &Target, table: &Target) -> bool {
    let is_open = |part: &Option<Name>| part.as_ref().is_none_or(|part| part == HOLE_PREFIX);
    let agree = |left: &Option<Name>, right: &Option<Name>| is_open(left) || is_open(right) || left == right;
    wanted.name == table.name && agree(&wanted.dataset, &table.dataset) && agree(&wanted.project, &table.project)
}
