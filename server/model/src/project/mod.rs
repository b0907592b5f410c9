//! What Cortex's build would see: namespaces, modules, their instances, and which file serves which SAP version.
//!
//! A project is a function of which files exist and of what the config, manifests and table settings say. It holds only
//! the paths of definitions, includes and annotations, so it outlives every keystroke in them.

pub mod annotation;
mod build;
pub mod config;
mod dataset;
mod includes;
mod injected;
mod instance;
pub mod layout;
pub mod manifest;
mod module;
mod namespace;
pub mod partition;
mod propagation;
mod release;
pub mod schema;
mod stems;
pub mod table_settings;
#[cfg(test)]
mod tests;
mod version;
mod workflow;

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

pub use self::build::Build;
use self::config::{Config, ModuleEntry};
pub use self::dataset::{Dataset, DatasetId, FoundationTable};
pub use self::includes::{IncludeFolders, Overwritten};
pub use self::instance::{Instance, SAP_FOUNDATION, Source, USUAL_SAP_KEY};
pub use self::module::{Module, version_folder};
pub use self::namespace::{COMPATIBILITY_NAMESPACE, GOOGLE_NAMESPACES, Namespace, namespace_of};
pub use self::release::Release;
use self::schema::Slip;
pub use self::stems::Stems;
pub use self::version::SapVersion;
pub use self::workflow::Workflow;
use crate::files::{Content, File, Files};
use crate::path::FilePath;
use crate::settings::{Environment, Settings};
use crate::text::Name;

#[derive(Debug)]
pub struct Project {
    pub root: FilePath,
    pub namespaces: Vec<Namespace>,
    pub includes: IncludeFolders,
    /// `None` where it cannot be told. Nothing is then reported that holds in only one release.
    pub release: Option<Release>,
    pub workflow: Workflow,
    /// Whether the config is read as it was meant, so that what is not found in it is truly absent.
    pub has_intact_config: bool,
    config: Option<Arc<File>>,
    /// The files and folders that could not be read.
    unreadable: Vec<FilePath>,
    modules: IndexMap<Name, Arc<Module>>,
    modules_by_folder: BTreeMap<FilePath, Arc<Module>>,
    instances: Vec<Arc<Instance>>,
    instances_by_id: FxHashMap<Name, usize>,
    instances_by_module: FxHashMap<Name, Vec<usize>>,
    instances_by_settings: FxHashMap<FilePath, Vec<usize>>,
    builds: BTreeMap<FilePath, Vec<Build>>,
    definitions_by_annotation: FxHashMap<FilePath, Vec<FilePath>>,
    /// By name; datasets in different projects may share one.
    datasets: BTreeMap<Name, Vec<Dataset>>,
    roles: RwLock<FxHashMap<FilePath, Option<YamlRole>>>,
    /// By file and the hash of its text.
    slips: Mutex<FxHashMap<(FilePath, u64), Option<Slip>>>,
}

/// The kinds of YAML file that Cortex reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum YamlRole {
    Config,
    Manifest,
    ProductSettings,
    FoundationSettings,
    Annotation,
}

impl Project {
    pub fn load(root: &FilePath, files: &Files, settings: &Settings) -> Self {
        let config = Config::find(root, files);
        let namespaces = namespace::discover(root, files, settings, config);
        let modules_by_folder = module::discover(files, &namespaces);
        let mut modules = IndexMap::new();
        for module in modules_by_folder.values() {
            // Lone modules in different folders can have one name.
            let key =
                if modules.contains_key(&module.path) { module.folder.as_str().into() } else { module.path.clone() };
            modules.insert(key, module.clone());
        }
        let (mut instances, entries): (Vec<_>, Vec<_>) = instance::bind(config, &modules).into_iter().unzip();
        propagation::propagate(&mut instances, files);

        let unreadable = files.iter().filter(|file| matches!(file.content, Content::Unreadable(_)));
        let includes =
            IncludeFolders::discover(root, files, settings, &namespaces, modules.values().map(|module| &**module));
        let mut project = Self {
            root: root.clone(),
            release: release::detect(config, &includes, modules.values().map(|module| &**module)),
            workflow: Workflow::read(root, files, settings),
            includes,
            namespaces,
            has_intact_config: config.is_some_and(Config::is_intact),
            unreadable: unreadable.map(|file| file.path.clone()).collect(),
            config: config.and_then(|config| files.get(&config.file.path).cloned()),
            modules,
            modules_by_folder,
            instances: Vec::new(),
            instances_by_id: FxHashMap::default(),
            instances_by_module: FxHashMap::default(),
            instances_by_settings: FxHashMap::default(),
            builds: BTreeMap::new(),
            definitions_by_annotation: FxHashMap::default(),
            datasets: BTreeMap::new(),
            roles: RwLock::default(),
            slips: Mutex::default(),
        };
        for (instance, entry) in instances.into_iter().zip(entries) {
            project.add_instance(Arc::new(instance), config.map(|config| config.file).zip(entry), files);
        }
        project.place_builds(files);
        project.repeat_builds(&project.workflow.environments(settings));
        if config.is_some() && !project.has_intact_config {
            project.datasets.values_mut().flatten().for_each(|dataset| dataset.is_complete = false);
        }
        project
    }

    /// Whether a change to the content of this file calls for a new project. Adding or removing any file does.
    pub fn depends_on(&self, path: &FilePath) -> bool {
        matches!(path.file_name(), layout::MANIFEST | layout::DEFAULT_TABLE_SETTINGS)
            || path.as_str().ends_with(layout::WORKFLOW_SETTINGS)
            || self.instances_by_settings.contains_key(path)
            || layout::entry_files(&self.root).contains(path)
            || self.unreadable.contains(path)
    }

    /// Whether a folder that cannot be listed lies above `path` or below it, so that files there may be unseen.
    pub fn hides(&self, path: &FilePath) -> bool {
        let mut folders = self.unreadable.iter().filter(|unreadable| unreadable.extension().is_empty());
        folders.any(|folder| folder.is_within(path) || path.is_within(folder))
    }

    /// `config.yaml`, or else the example.
    pub fn config(&self) -> Option<Config<'_>> {
        self.config.as_deref().map(|file| Config { file })
    }

    pub fn modules(&self) -> impl Iterator<Item = &Arc<Module>> {
        self.modules.values()
    }

    pub fn module(&self, module_path: &str) -> Option<&Arc<Module>> {
        self.modules.get(module_path)
    }

    /// The module whose folder holds `path`.
    pub fn module_at(&self, path: &FilePath) -> Option<&Arc<Module>> {
        let mut folders = std::iter::successors(Some(path.as_str()), |path| Some(path.rsplit_once('/')?.0));
        folders.find_map(|folder| self.modules_by_folder.get(folder))
    }

    pub fn namespace(&self, name: &str) -> Option<&Namespace> {
        self.namespaces.iter().find(|namespace| namespace.name == name)
    }

    /// The namespace whose folder holds `path`.
    pub fn namespace_at(&self, path: &FilePath) -> Option<&Namespace> {
        self.namespaces.iter().find(|namespace| namespace.folder.as_ref().is_some_and(|folder| path.is_within(folder)))
    }

    /// Whether the workspace is known to be built by release 7.0.
    pub fn is_on_7_0(&self) -> bool {
        self.release == Some(Release::V7_0)
    }

    pub fn instances(&self) -> &[Arc<Instance>] {
        &self.instances
    }

    pub fn instance(&self, id: &str) -> Option<&Arc<Instance>> {
        self.instances_by_id.get(id).map(|&index| &self.instances[index])
    }

    /// At least one for each module.
    pub fn instances_of(&self, module_path: &str) -> impl Iterator<Item = &Arc<Instance>> + use<'_> {
        self.instances_by_module.get(module_path).into_iter().flatten().map(|&index| &self.instances[index])
    }

    /// The first instance of a module that the config lists and enables.
    pub fn registered_instance_of(&self, module_path: &str) -> Option<&Arc<Instance>> {
        self.instances_of(module_path).find(|instance| instance.entry.is_some() && instance.is_enabled)
    }

    /// The instance that a source is bound to; `None` for a catalog.
    pub fn provider(&self, source: &Source) -> Option<&Arc<Instance>> {
        self.instances.get(source.instance?)
    }

    /// Every file that has a build, in order of path.
    pub fn definitions(&self) -> impl Iterator<Item = &FilePath> {
        self.builds.keys()
    }

    /// One for each instance, SAP version and environment that the file serves, the configured version first.
    pub fn builds(&self, definition: &FilePath) -> &[Build] {
        self.builds.get(definition).map_or(&[], Vec::as_slice)
    }

    pub fn builds_of<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = &'a Build> {
        module.definitions.iter().flat_map(|(definition, _)| self.builds(definition))
    }

    /// The definitions with a build that takes this annotation, under any of its names.
    pub fn annotated_by(&self, annotation: &FilePath) -> &[FilePath] {
        self.definitions_by_annotation.get(annotation).map_or(&[], Vec::as_slice)
    }

    pub fn datasets(&self) -> impl Iterator<Item = &Dataset> {
        self.datasets.values().flatten()
    }

    /// The datasets of this name, in any project.
    pub fn datasets_named(&self, name: &str) -> &[Dataset] {
        self.datasets.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn dataset(&self, id: &DatasetId) -> Option<&Dataset> {
        self.datasets_named(&id.name).iter().find(|dataset| dataset.id == *id)
    }

    /// The annotation that any SAP foundation of the workspace has for a table, by its lower-case name.
    pub fn sap_annotation(&self, files: &Files, table: &str, version: Option<SapVersion>) -> Option<FilePath> {
        let foundations = self.instances.iter().filter(|instance| instance.is_foundation && instance.is_sap);
        foundations
            .filter_map(|instance| instance.module.as_ref())
            .find_map(|module| module.find_annotation(files, table, version))
    }

    /// Whether the file is Google's, which users do not edit.
    pub fn is_in_google_namespace(&self, path: &FilePath) -> bool {
        let namespace =
            self.module_at(path).map(|module| module.namespace()).or_else(|| Some(&self.namespace_at(path)?.name));
        namespace.is_some_and(|name| GOOGLE_NAMESPACES.contains(&name))
    }

    pub fn yaml_role(&self, path: &FilePath) -> Option<YamlRole> {
        // Every rule asks, of every file.
        let known = self.roles.read().get(path).copied();
        known.unwrap_or_else(|| *self.roles.write().entry(path.clone()).or_insert_with(|| self.find_yaml_role(path)))
    }

    fn find_yaml_role(&self, path: &FilePath) -> Option<YamlRole> {
        let settings_role =
            |is_foundation| if is_foundation { YamlRole::FoundationSettings } else { YamlRole::ProductSettings };
        let has_framework_around = self.config.is_some() || !self.namespaces.is_empty();
        if path.file_name().starts_with("config.")
            && has_framework_around
            && layout::entry_files(&self.root).contains(path)
        {
            return Some(YamlRole::Config);
        }
        if let Some(instance) = self.instances_with_settings(path).next() {
            return Some(settings_role(instance.is_foundation));
        }
        let module = self.module_at(path)?;
        match path.relative_to(&module.folder)? {
            layout::MANIFEST => Some(YamlRole::Manifest),
            layout::DEFAULT_TABLE_SETTINGS => Some(settings_role(module.is_foundation())),
            _ => version_folder(path, &module.folder.join(layout::ANNOTATIONS))
                .and((path.extension() == "yaml").then_some(YamlRole::Annotation)),
        }
    }

    /// The first slip of layout in one of Cortex's YAML files. Many rules ask, so it is kept.
    pub fn slip(&self, role: YamlRole, file: &File) -> Option<Slip> {
        // A project outlives the edits to an annotation, which has no slips anyway.
        (role != YamlRole::Annotation).then_some(())?;
        self.slips.lock().entry((file.path.clone(), file.hash())).or_insert_with(|| schema::slip(role, file)).clone()
    }

    /// The instances that name this file as their `tableSettings`.
    pub fn instances_with_settings(&self, path: &FilePath) -> impl Iterator<Item = &Arc<Instance>> + use<'_> {
        self.instances_by_settings.get(path).into_iter().flatten().map(|&index| &self.instances[index])
    }

    fn add_instance(&mut self, instance: Arc<Instance>, entry: Option<(&File, ModuleEntry)>, files: &Files) {
        let index = self.instances.len();
        self.instances_by_id.insert(instance.id.clone(), index);
        self.instances_by_module.entry(instance.module_path.clone()).or_default().push(index);
        if let Some(path) = &instance.settings_path {
            self.instances_by_settings.entry(path.clone()).or_default().push(index);
        }
        let inline_settings = entry.and_then(|(config, entry)| Some((config, entry.node.get("inlineTableSettings")?)));
        for build in build::of_instance(&instance, inline_settings, self.release, files) {
            self.builds.entry(build.definition.clone()).or_default().push(build);
        }
        self.dataset_mut(&instance.target).is_complete &= instance.is_enabled;
        if instance.is_foundation {
            for id in instance.raw.iter().filter(|_| !instance.is_external()).chain([&instance.target]) {
                self.dataset_mut(id).add_foundation(&instance, inline_settings, files);
            }
        } else if instance.module.as_ref().is_none_or(|module| self.hides(&module.folder.join(layout::DEFINITIONS))) {
            self.dataset_mut(&instance.target).is_complete = false;
        }
        for catalog in instance.sources.values().filter(|source| source.instance.is_none()) {
            self.dataset_mut(&catalog.dataset).is_complete = false;
        }
        self.instances.push(instance);
    }

    fn place_builds(&mut self, files: &Files) {
        let mut all = std::mem::take(&mut self.builds);
        for (definition, builds) in &mut all {
            if builds.iter().any(|build| build.is_enabled) {
                builds.retain(|build| build.is_enabled);
            }
            let add_once = |paths: &mut Vec<FilePath>| {
                paths.extend((paths.last() != Some(definition)).then(|| definition.clone()))
            };
            for build in builds {
                add_once(&mut self.dataset_mut(&build.instance.target).definitions);
                for annotation in build.annotation.iter().flat_map(|path| files.names(path)) {
                    add_once(self.definitions_by_annotation.entry(annotation.clone()).or_default());
                }
            }
        }
        self.builds = all;
    }

    fn repeat_builds(&mut self, environments: &[Arc<Environment>]) {
        for builds in self.builds.values_mut() {
            let each = builds.iter().cartesian_product(environments);
            *builds = each.map(|(build, it)| Build { environment: it.clone(), ..build.clone() }).collect();
        }
    }

    fn dataset_mut(&mut self, id: &DatasetId) -> &mut Dataset {
        let namesakes = self.datasets.entry(id.name.clone()).or_default();
        let index = namesakes.iter().position(|dataset| dataset.id == *id).unwrap_or_else(|| {
            namesakes.push(Dataset::new(id.clone()));
            namesakes.len() - 1
        });
        &mut namesakes[index]
    }
}
