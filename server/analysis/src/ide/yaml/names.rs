//! What a name in a YAML file can stand for. Completion lists these; hover and navigation look one up.

use std::sync::Arc;

use cortex_model::path::FilePath;
use cortex_model::project::config::{FOUNDATION_LISTS, ModuleEntry};
use cortex_model::project::schema::{Expected, NameKind, Shape};
use cortex_model::project::{Build, GOOGLE_NAMESPACES, Module, SAP_FOUNDATION, SapVersion, USUAL_SAP_KEY, YamlRole};
use cortex_model::syntax::yaml::Node;
use cortex_model::text::{Location, Name, TextRange};
use itertools::Itertools;

use super::Place;
use crate::edits::columns;
use crate::ide::CompletionKind;

pub(super) struct Meaning {
    pub name: Name,
    pub kind: CompletionKind,
    pub description: Option<String>,
    pub targets: Vec<Location>,
}

impl Meaning {
    fn new(
        name: &str,
        kind: CompletionKind,
        description: Option<&str>,
        targets: impl IntoIterator<Item = Location>,
    ) -> Self {
        Self {
            name: name.into(),
            kind,
            description: description.map(str::to_owned),
            targets: targets.into_iter().collect(),
        }
    }
}

/// Picks names before anything costly is worked out about them.
type Filter<'a> = &'a dyn Fn(&str) -> bool;

impl<'a> Place<'a> {
    /// The likeliest come first.
    pub(super) fn candidates(self, named: NameKind, is_wanted: Filter) -> Vec<Meaning> {
        let mut meanings = match named {
            NameKind::ModulePath => self.module_paths(),
            NameKind::Provider => self.providers(),
            NameKind::Dataset => self.datasets(),
            NameKind::Dependency => self.dependencies(),
            NameKind::Namespace => self.namespaces(),
            NameKind::SettingsFile => self.settings_file().into_iter().collect(),
            NameKind::FoundationTable => self.foundation_tables(is_wanted),
            NameKind::ProductTable => self.product_tables(),
            NameKind::LayoutColumn => self.layout_columns(is_wanted),
            NameKind::AnnotatedColumn => self.annotated_columns(is_wanted),
        };
        meanings.retain(|meaning| is_wanted(&meaning.name));
        meanings
    }

    fn module_paths(self) -> Vec<Meaning> {
        let project = self.snapshot.project();
        let suits = |module: &&Arc<Module>| match self.role {
            YamlRole::Config => module.is_foundation() == self.keys_above().any(|key| FOUNDATION_LISTS.contains(&key)),
            _ => module.manifest.path != self.file.path,
        };
        let is_taken = |module: &&Arc<Module>| {
            self.role == YamlRole::Config && project.registered_instance_of(&module.path).is_some()
        };
        let modules =
            project.modules().filter(suits).sorted_by_key(|module| (is_taken(module), !module.is_foundation()));
        let at_hand = modules.map(|module| {
            Meaning::new(
                &module.path,
                CompletionKind::Module,
                module.manifest.description.as_deref(),
                [start_of(&module.manifest.path)],
            )
        });
        let elsewhere = project
            .module(SAP_FOUNDATION)
            .is_none()
            .then(|| Meaning::new(SAP_FOUNDATION, CompletionKind::Module, None, []));
        at_hand.chain(elsewhere).collect()
    }

    fn providers(self) -> Vec<Meaning> {
        let Some(config) = self.snapshot.project().config() else { return Vec::new() };
        let dependency = self.module().and_then(|module| module.manifest.dependency(self.keys_above().next()?));
        let wanted = dependency.and_then(|dependency| dependency.module_path.as_deref());
        let entries = config.modules().sorted_by_key(|entry| entry.module_path().as_deref() != wanted);
        let modules =
            entries.filter_map(|entry| self.declared(entry.node.get("moduleId")?, entry.module_path().as_deref()));
        modules
            .chain(config.catalogs().filter_map(|catalog| self.declared(catalog.get("id")?, Some("Catalog"))))
            .collect()
    }

    fn datasets(self) -> Vec<Meaning> {
        let Some(config) = self.snapshot.project().config() else { return Vec::new() };
        let physical = config.physical_datasets();
        let ids = config.datasets().filter_map(|dataset| dataset.get("id"));
        ids.filter_map(|id| {
            self.declared(
                id,
                physical.get(id.scalar()).map(|dataset| format!("{}.{}", dataset.project, dataset.name)).as_deref(),
            )
        })
        .collect()
    }

    fn dependencies(self) -> Vec<Meaning> {
        let manifest = self.module().and_then(|module| self.snapshot.files().get(&module.manifest.path));
        let Some(manifest) = manifest.filter(|_| self.role == YamlRole::Config) else {
            return vec![Meaning::new(
                USUAL_SAP_KEY,
                CompletionKind::Key,
                Some("The usual key for the SAP foundation"),
                [],
            )];
        };
        let declared = manifest.yaml().root().entries_of("dependencies").map(|entry| {
            let target = Location::new(&manifest.path, entry.key.range());
            Meaning::new(entry.name(), CompletionKind::Key, entry.value.text_of("modulePath"), [target])
        });
        declared.collect()
    }

    fn namespaces(self) -> Vec<Meaning> {
        let found = self.snapshot.project().namespaces.iter().sorted_by_key(|namespace| namespace.is_listed);
        let names = found.map(|namespace| namespace.name.as_str()).chain(GOOGLE_NAMESPACES);
        names.map(|name| Meaning::new(name, CompletionKind::Module, None, [])).collect()
    }

    fn settings_file(self) -> Option<Meaning> {
        let path =
            self.snapshot.project().config()?.path(self.node).filter(|path| self.snapshot.files().contains(path))?;
        Some(Meaning::new(self.node.scalar(), CompletionKind::File, None, [start_of(&path)]))
    }

    /// In a manifest, the foundation's tables. Where it has no full list, and in its own settings, the dictionary's.
    fn foundation_tables(self, is_wanted: Filter) -> Vec<Meaning> {
        let (project, version) = (self.snapshot.project(), self.version());
        let instance = self.module().and_then(|module| project.instances_of(&module.path).next());
        let source =
            instance.zip(self.entry_named(NameKind::Dependency)).and_then(|(instance, key)| instance.sources.get(key));
        let dataset = source.and_then(|source| project.dataset(&source.dataset));
        let meaning = |name: &str, sap_name: &str, target: Option<Location>| {
            let annotation = project.sap_annotation(self.snapshot.files(), sap_name, version);
            let label = self.snapshot.dictionary().table(sap_name, None).label.clone();
            Meaning::new(name, CompletionKind::Table, label.as_deref(), annotation.as_ref().map(start_of).or(target))
        };
        if let Some(dataset) = dataset.filter(|dataset| !dataset.has_unlisted_sap_tables) {
            let listed =
                dataset.foundation_tables().filter(|table| table.exists_in(version) && is_wanted(&table.source_name));
            return listed
                .map(|table| {
                    meaning(
                        &table.source_name,
                        table.sap_name.as_ref().unwrap_or(&table.name),
                        Some(table.location.clone()),
                    )
                })
                .collect();
        }
        let names = self.snapshot.dictionary().table_names();
        names.iter().filter(|name| is_wanted(name)).map(|name| meaning(name, name, None)).collect()
    }

    fn product_tables(self) -> Vec<Meaning> {
        self.builds()
            .map(|build| Meaning::new(build.stem(), CompletionKind::Table, None, [start_of(&build.definition)]))
            .collect()
    }

    fn layout_columns(self, is_wanted: Filter) -> Vec<Meaning> {
        let Some(stem) = self.entry_named(NameKind::ProductTable) else {
            let source = self.node.ancestors().find_map(|node| node.get("source")?.text_of("tableName"));
            return source.map(|table| self.raw_fields(table, is_wanted)).unwrap_or_default();
        };
        let is_served = |build: &Build| build.stem().eq_ignore_ascii_case(stem) && self.serves(build);
        self.output_columns(
            self.builds().filter(|build| is_served(build)).map(|build| &build.definition),
            &is_served,
            is_wanted,
        )
    }

    fn annotated_columns(self, is_wanted: Filter) -> Vec<Meaning> {
        if self.module().is_some_and(|module| module.is_foundation() && module.definitions.is_empty()) {
            return self.raw_fields(self.file.path.stem(), is_wanted);
        }
        let definitions = self.snapshot.project().annotated_by(&self.file.path);
        self.output_columns(definitions.iter(), &|build| build.annotation.as_ref() == Some(&self.file.path), is_wanted)
    }

    fn output_columns<'p>(
        self,
        paths: impl Iterator<Item = &'p FilePath>,
        is_served: &dyn Fn(&Build) -> bool,
        is_wanted: Filter,
    ) -> Vec<Meaning> {
        let definitions = paths.unique().filter_map(|path| self.snapshot.definition(path)).collect_vec();
        let variants = definitions
            .iter()
            .flat_map(|definition| definition.views(self.snapshot))
            .filter(|variant| is_served(variant.build));
        let views = variants.filter_map(|variant| variant.main_table()?.main_query(false));
        let mut meanings = Vec::new();
        for view in views.unique_by(|view| Arc::as_ptr(view.query)) {
            meanings.extend(view.query.named_columns().filter(|(_, name)| is_wanted(name)).map(|(column, name)| {
                Meaning::new(name, CompletionKind::Column, Some(&columns::describe(view, column)), [])
            }));
        }
        meanings
    }

    fn raw_fields(self, table: &str, is_wanted: Filter) -> Vec<Meaning> {
        let table = self.snapshot.sap_table(&table.into(), self.version());
        let fields = table.fields().filter(|field| is_wanted(&field.name));
        fields.map(|field| Meaning::new(&field.name, CompletionKind::Column, field.label.as_deref(), [])).collect()
    }

    /// An id that the config declares.
    fn declared(self, id: Node, description: Option<&str>) -> Option<Meaning> {
        let target = Location::new(&self.snapshot.project().config()?.file.path, id.range());
        Some(Meaning::new(id.text()?, CompletionKind::Value, description, [target]))
    }

    /// The module that this part of the file is about.
    fn module(self) -> Option<&'a Arc<Module>> {
        let project = self.snapshot.project();
        match self.role {
            YamlRole::Config => project.module(&self.node.ancestors().find_map(ModuleEntry::path_of)?),
            _ => project
                .instances_with_settings(&self.file.path)
                .find_map(|instance| instance.module.as_ref())
                .or_else(|| project.module_at(&self.file.path)),
        }
    }

    fn builds(self) -> impl Iterator<Item = &'a Build> {
        self.module()
            .into_iter()
            .flat_map(move |module| self.snapshot.project().builds_of(module))
            .filter(move |build| self.serves(build))
    }

    fn serves(self, build: &Build) -> bool {
        self.version().is_none_or(|version| build.version == Some(version))
    }

    /// The version whose section holds the node.
    fn version(self) -> Option<SapVersion> {
        self.keys_above().find_map(SapVersion::parse)
    }

    /// The key of the entry around the node in a map of such names.
    fn entry_named(self, named: NameKind) -> Option<&'a str> {
        let is_in_map = |node: &Node| {
            let map = node.parent().and_then(|map| Expected::of(self.role, map));
            map.is_some_and(|map| matches!(map.shape, Shape::Map(keys, _) if *keys == named))
        };
        Some(self.node.ancestors().find(is_in_map)?.owning_entry()?.name())
    }

    /// The innermost comes first.
    fn keys_above(self) -> impl Iterator<Item = &'a str> {
        self.node.ancestors().filter(|node| !node.is_key()).filter_map(Node::owning_entry).map(|entry| entry.name())
    }
}

fn start_of(path: &FilePath) -> Location {
    Location::new(path, TextRange::default())
}
