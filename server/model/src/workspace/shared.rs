//! What all definitions of a snapshot share, each part kept until a file that it reads changes.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Snapshot, new_generation};
use crate::path::FilePath;
use crate::project::Project;
use crate::project::annotation::Annotation;
use crate::render::{Includes, InjectedConfig};
use crate::sap::{self, Dictionary, Labels};
use crate::settings::{self, Settings};
use crate::text::Name;

#[derive(Clone, Default)]
pub(super) struct Shared {
    settings: OnceLock<Arc<Settings>>,
    layout: OnceLock<Arc<Layout>>,
    includes: OnceLock<Arc<Includes>>,
    knowledge: OnceLock<Arc<Knowledge>>,
}

/// The project, and what follows from it alone.
pub struct Layout {
    /// Differs for each project that is loaded.
    pub generation: u64,
    pub project: Project,
    pub config: Arc<InjectedConfig>,
    pub definitions_by_stem: FxHashMap<Name, Vec<FilePath>>,
}

struct Knowledge {
    generation: u64,
    dictionary: Dictionary,
    /// By name and annotation, with the hash of the annotation's text.
    tables: Mutex<FxHashMap<(Name, Option<FilePath>), MergedTable>>,
}

type MergedTable = (Option<u64>, Arc<sap::Table>);

impl Shared {
    pub(super) fn after_change(&self, root: &FilePath, path: &FilePath, comes_or_goes: bool) -> Self {
        let Some(settings) = self.settings.get().filter(|_| *path != root.join(settings::FILE_NAME)) else {
            return Self::default();
        };
        let mut kept = self.clone();
        if settings.is_dictionary(path) {
            kept.knowledge.take();
        }
        let project = self.layout.get().map(|layout| &layout.project);
        if project.is_none_or(|project| comes_or_goes || project.depends_on(path)) {
            kept.layout.take();
            kept.includes.take();
        } else if project.is_some_and(|project| project.includes.all().any(|(_, include)| include == path)) {
            kept.includes.take();
        }
        kept
    }
}

impl Snapshot {
    pub fn settings(&self) -> &Settings {
        self.state.shared.settings.get_or_init(|| Arc::new(Settings::load(self.root(), self.files())))
    }

    pub fn project(&self) -> &Project {
        &self.layout().project
    }

    pub fn includes(&self) -> &Arc<Includes> {
        self.state.shared.includes.get_or_init(|| {
            let includes = &self.project().includes;
            let files = includes.all().filter_map(|(name, path)| Some((name, self.files().get(path)?.as_ref())));
            Arc::new(Includes::new(files, includes.has_framework))
        })
    }

    pub fn dictionary(&self) -> &Dictionary {
        &self.knowledge().dictionary
    }

    /// All that is known about a raw table, given the foundation's annotation for it.
    pub fn annotated_sap_table(&self, name: &Name, annotation: Option<&FilePath>) -> Arc<sap::Table> {
        let file = annotation.and_then(|path| self.files().get(path));
        let (key, hash) = ((name.clone(), annotation.cloned()), file.map(|file| file.hash()));
        let Knowledge { dictionary, tables, .. } = self.knowledge();
        let is_current = |(merged_from, _): &&MergedTable| *merged_from == hash;
        if let Some((_, table)) = tables.lock().get(&key).filter(is_current) {
            return table.clone();
        }
        let annotation = file.map(|file| Annotation::new(file)).filter(|annotation| annotation.is_complete());
        let labels = annotation.map(|annotation| Labels {
            description: annotation.description(),
            fields: annotation.fields().map(|field| (field.name(), field.label())).collect(),
        });
        let table = dictionary.table(name, labels.as_ref());
        // Results are compared by identity, so of two threads that merged the table, the first wins.
        let mut tables = tables.lock();
        let table = tables.get(&key).filter(is_current).map_or(table, |(_, first)| first.clone());
        tables.insert(key, (hash, table.clone()));
        table
    }

    /// Stays the same for as long as the project and the dictionary do.
    pub fn shared_generations(&self) -> [u64; 2] {
        [self.layout().generation, self.knowledge().generation]
    }

    pub fn layout(&self) -> &Layout {
        self.state.shared.layout.get_or_init(|| {
            let project = Project::load(self.root(), self.files(), self.settings());
            let projects = project.datasets().map(|dataset| (dataset.id.name.clone(), dataset.id.project.clone()));
            let mut definitions_by_stem = FxHashMap::<_, Vec<_>>::default();
            for path in project.definitions() {
                definitions_by_stem.entry(path.stem().into()).or_default().push(path.clone());
            }
            Arc::new(Layout {
                generation: new_generation(),
                config: Arc::new(InjectedConfig::new(&project.injected_config(), projects)),
                definitions_by_stem,
                project,
            })
        })
    }

    fn knowledge(&self) -> &Knowledge {
        self.state.shared.knowledge.get_or_init(|| {
            let exports = self.files().iter().filter(|file| self.settings().is_dictionary(&file.path));
            Arc::new(Knowledge {
                generation: new_generation(),
                dictionary: Dictionary::new(&exports.cloned().collect_vec()),
                tables: Mutex::default(),
            })
        })
    }
}
