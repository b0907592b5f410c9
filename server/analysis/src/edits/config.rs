//! Changes to `config.yaml`.

use std::sync::Arc;

use cortex_model::project::config::{Config, ModuleEntry, PRODUCT_LISTS};
use cortex_model::project::manifest::Dependency;
use cortex_model::project::{Dataset, Instance, Module, Project, namespace_of};
use cortex_model::text::{TextEdit, TextRange};
use heck::ToSnakeCase;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Change;
use super::sql::free_name;
use super::yaml::{Editor, New};

/// Why a module has to be registered by hand.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CannotRegister {
    #[error("the workspace has no config/config.yaml")]
    NoConfig,
    #[error("config.yaml does not parse, or is not laid out as Cortex expects")]
    Malformed,
    #[error("only a product inside a namespace can be registered")]
    NotAProduct,
    #[error("config.yaml has no dataset for products")]
    NoDataset,
    #[error("config.yaml does not enable `{0}`, which it depends on")]
    Dependency(String),
}

/// Lists a product with its bindings, and its namespace if that is new. It goes to the dataset that its neighbours use.
pub fn register_module(project: &Project, module: &Module) -> Result<Change, CannotRegister> {
    register_modules(project, &[module])
}

/// Likewise for several, all or none.
pub fn register_modules(project: &Project, modules: &[&Module]) -> Result<Change, CannotRegister> {
    register_like(project, modules, None)
}

/// Likewise, but what `model` binds is bound as there.
pub fn register_like(
    project: &Project,
    modules: &[&Module],
    model: Option<ModuleEntry>,
) -> Result<Change, CannotRegister> {
    let config = project.config().filter(|config| !config.is_example()).ok_or(CannotRegister::NoConfig)?;
    if modules.iter().any(|module| module.is_foundation() || module.is_lone) {
        return Err(CannotRegister::NotAProduct);
    }
    let editor = Editor::new(config.file).ok_or(CannotRegister::Malformed)?;
    let mut ids: FxHashSet<_> = config.ids().map(|id| id.scalar().to_owned()).collect();
    let (mut datasets, mut entries) = (IndexMap::new(), Vec::new());
    for module in modules {
        let dataset = *datasets.entry(module.namespace()).or_insert_with(|| target_dataset(config, module));
        let id = free_name(&format!("{}_{}", module.namespace(), module.folder.file_name()), |id| ids.contains(id));
        ids.insert(id.clone());
        let mut entry = vec![("moduleId", New::text(id)), ("modulePath", New::text(module.path.as_str()))];
        entry.push(("dataTargetId", New::text(dataset.ok_or(CannotRegister::NoDataset)?)));
        let bindings = bindings(project, module, model)?;
        entry.extend((!bindings.is_empty()).then(|| ("dependencyBindings", New::map(bindings))));
        entries.push((usize::MAX, New::map(entry)));
    }

    let list = PRODUCT_LISTS.into_iter().find(|list| editor.root().at(&["data", "modules", list]).is_some());
    let added = editor.add_items(editor.root(), &["data", "modules", list.unwrap_or("products")], entries);
    let edits = add_namespaces(project, config, &editor, datasets.into_keys()).zip(added);
    let (namespaces, added) = edits.ok_or(CannotRegister::Malformed)?;
    Ok(Change::of(&config.file.path, [namespaces, added].concat()))
}

/// Binds a dependency in the entry whose `moduleId` stands at `id`.
pub fn bind(config: Config, id: TextRange, key: &str, provider: &str) -> Option<Change> {
    let entry = config.file.yaml().scalar_at(id.start())?.parent()?;
    let edits = Editor::new(config.file)?.set(entry, &["dependencyBindings", key], New::text(provider))?;
    Some(Change::of(&config.file.path, edits))
}

/// Adds a dataset beside the one that an entry writes to, and has the entry write there. Gives its name too.
pub fn give_own_dataset(config: Config, entry: ModuleEntry) -> Option<(Change, String)> {
    let (editor, datasets) = (Editor::new(config.file)?, config.physical_datasets());
    let project = &datasets.get(entry.node.text_of("dataTargetId")?)?.project;
    let name = free_name(&entry.id()?.to_snake_case(), |name| datasets.values().any(|dataset| dataset.name == name));
    let id = free_name(&format!("{name}_target"), |id| config.ids().any(|taken| taken.scalar() == id));
    let fields = [("id", id.as_str()), ("projectId", project.as_str()), ("datasetId", name.as_str())];
    let dataset = New::map(fields.map(|(key, value)| (key, New::text(value))));
    let added = editor.append_item(editor.root(), &["data", "datasets"], dataset)?;
    let chosen = editor.set(entry.node, &["dataTargetId"], New::text(id))?;
    Some((Change::of(&config.file.path, [added, chosen].concat()), name))
}

fn target_dataset<'a>(config: Config<'a>, module: &Module) -> Option<&'a str> {
    let (foundations, products): (Vec<_>, Vec<_>) = config.modules().partition(|entry| entry.is_foundation);
    let of_foundations =
        foundations.iter().flat_map(|entry| ["dataSourceId", "dataTargetId"].map(|key| entry.node.text_of(key)));
    let of_foundations = of_foundations.flatten().collect_vec();
    let uses = products.iter().filter_map(|entry| {
        let is_neighbour = namespace_of(&entry.module_path()?) == module.namespace();
        Some((entry.node.text_of("dataTargetId")?, is_neighbour))
    });
    let uses = uses.counts();
    let count = |id: &'a str, is_neighbour| uses.get(&(id, is_neighbour)).copied();
    let ids = config.datasets().filter_map(|dataset| dataset.text_of("id"));
    ids.min_by_key(|id| (std::cmp::Reverse((count(id, true), count(id, false))), of_foundations.contains(id)))
        .filter(|id| count(id, true).or(count(id, false)).is_some() || !of_foundations.contains(id))
}

fn bindings<'a>(
    project: &Project,
    module: &'a Module,
    model: Option<ModuleEntry>,
) -> Result<Vec<(&'a str, New)>, CannotRegister> {
    let bind = |dependency: &'a Dependency| {
        if let Some(id) = model.and_then(|model| model.node.get("dependencyBindings")?.text_of(&dependency.key)) {
            return Ok((dependency.key.as_str(), New::text(id)));
        }
        let path = dependency.module_path.as_ref().unwrap_or(&dependency.key);
        // A foundation may have several instances, each with its own tables.
        let has_tables = |instance: &&Arc<Instance>| {
            let built = || project.dataset(&instance.target).into_iter().flat_map(Dataset::foundation_tables);
            dependency.tables.iter().all(|(name, _)| built().any(|table| table.source_name == *name))
        };
        let providers = project.instances_of(path).filter(|instance| instance.entry.is_some() && instance.is_enabled);
        let provider =
            providers.find_or_first(has_tables).ok_or_else(|| CannotRegister::Dependency(path.to_string()))?;
        Ok((dependency.key.as_str(), New::text(provider.id.as_str())))
    };
    module.manifest.dependencies.iter().map(bind).collect()
}

/// Without a list, later releases discover namespaces by themselves, and starting one would switch the others off.
fn add_namespaces<'a>(
    project: &Project,
    config: Config,
    editor: &Editor,
    names: impl Iterator<Item = &'a str>,
) -> Option<Vec<TextEdit>> {
    let mut entries = Vec::new();
    for name in names {
        let namespace = project.namespace(name)?;
        if !namespace.is_listed && config.data("namespaces").is_some() {
            let path = namespace.folder.as_ref()?.path_from(&config.file.path.parent()?)?;
            entries.push((usize::MAX, New::map([("name", New::text(name)), ("path", New::text(path))])));
        }
    }
    if entries.is_empty() {
        Some(Vec::new())
    } else {
        editor.add_items(editor.root(), &["data", "namespaces"], entries)
    }
}
