//! Starts a module, and gives it what its tables depend on.

use cortex_model::path::FilePath;
use cortex_model::project::config::ModuleEntry;
use cortex_model::project::layout::{DATA_MODULES, MANIFEST, is_skipped};
use cortex_model::project::manifest::SAP_BUILDER;
use cortex_model::project::{Instance, Project, SAP_FOUNDATION, SapVersion, USUAL_SAP_KEY};
use cortex_model::text::Name;
use cortex_model::workspace::Snapshot;
use heck::{ToLowerCamelCase, ToTitleCase};
use itertools::Itertools;

use super::check_name;
use super::foundation::Foundation;
use crate::edits::config::{self, CannotRegister};
use crate::edits::sql::free_name;
use crate::edits::yaml::{self, Editor, New};
use crate::edits::{Change, Draft, Refusal};

pub(super) struct NewModule<'a> {
    pub folder: &'a FilePath,
    pub description: &'a str,
    pub versions: &'a [SapVersion],
    /// Absent where no SAP foundation is at hand.
    pub provider: Option<&'a Instance>,
    /// The raw tables that it reads in every version.
    pub tables: Vec<&'a str>,
}

impl NewModule<'_> {
    /// Writes the manifest and lists the module in the config. Gives its path.
    pub fn add_to(&self, draft: &mut Draft, notes: &mut Vec<String>) -> Name {
        draft.apply(&self.manifest(draft.snapshot()));
        let module = draft.snapshot().project().module_at(self.folder);
        let module_path = module.map(|module| module.path.clone()).unwrap_or_default();
        let configured = self.provider.and_then(|provider| Some((&provider.id, provider.configured_version?)));
        let registered = match configured.filter(|(_, version)| !self.versions.contains(version)) {
            // The build would fail.
            Some((id, version)) => {
                Err(format!("the foundation `{id}` is set up for {version}, which lacks its tables"))
            }
            None => register(draft, &module_path, None).map_err(|obstacle| obstacle.to_string()),
        };
        notes.extend(registered.err().map(|obstacle| format!("The module is not registered, as {obstacle}.")));
        module_path
    }

    fn manifest(&self, snapshot: &Snapshot) -> Change {
        let dependency = sap_dependency(self.provider, self.versions, &self.tables);
        let content = New::map([
            ("displayName", New::text(self.folder.file_name().to_title_case())),
            ("description", New::text(self.description)),
            ("category", New::text("source_aligned_product")),
            ("type", New::text(self.folder.file_name())),
            ("builder", New::text(SAP_BUILDER)),
            ("dependencies", New::map([(USUAL_SAP_KEY, dependency)])),
        ]);
        let mut change = Change::default();
        let model = snapshot.project().config().map(|config| config.file);
        change.create(&self.folder.join(MANIFEST), yaml::document(&content, model));
        change
    }
}

/// Where a new module goes, unless something is there.
pub(super) fn free_folder(snapshot: &Snapshot, module_path: &str) -> Result<FilePath, Refusal> {
    let Some((namespace, rest)) = module_path.split_once('.').filter(|_| !module_path.split('.').contains("")) else {
        let example = "such as `acme.sap.products.billing`";
        return Err(Refusal(format!("`{module_path}` is no module path, {example}.")));
    };
    for part in module_path.split('.') {
        check_name("a folder of the module path", part)?;
        if is_skipped(part) {
            return Err(Refusal(format!("`{part}` cannot name a module's folder, as it is kept for generated files.")));
        }
    }
    let folder = namespace_folder(snapshot, namespace)?.join(&rest.replace('.', "/"));
    if let Some(module) = snapshot.project().module_at(&folder) {
        let relation = if module.folder == folder { "already exists" } else { "would hold the new module" };
        return Err(Refusal(format!("The module `{}` {relation}.", module.path)));
    }
    match snapshot.files().below(&folder).next() {
        Some(file) => {
            Err(Refusal(format!("The module's folder is not empty: it holds {}.", snapshot.shown(&file.path))))
        }
        None => Ok(folder),
    }
}

/// Lists a module in the config unless it is there, with the bindings of `model` where that has them.
pub(super) fn register(draft: &mut Draft, module_path: &str, model: Option<ModuleEntry>) -> Result<(), CannotRegister> {
    let project = draft.snapshot().project();
    if project.instances_of(module_path).any(|instance| instance.entry.is_some()) {
        return Ok(());
    }
    let module = project.module(module_path).ok_or(CannotRegister::NotAProduct)?;
    let change = config::register_like(project, &[module], model)?;
    draft.apply(&change).ok_or(CannotRegister::Malformed)
}

/// The SAP foundation for a product: one that it is bound to, or else any. Of several, the first that has `table`.
pub(super) fn sap_provider<'a>(
    snapshot: &'a Snapshot,
    product: Option<&Instance>,
    table: &str,
) -> Option<&'a Instance> {
    let project = snapshot.project();
    let is_sap_foundation = |instance: &&Instance| instance.is_foundation && instance.is_sap;
    let has_table =
        |instance: &&Instance| Foundation::new(snapshot, USUAL_SAP_KEY, Some(&instance.target)).table(table).is_ok();
    let sources = product.into_iter().flat_map(|product| product.sources.values());
    let bound = sources.filter_map(|source| project.provider(source)).map(AsRef::as_ref);
    let enabled = project.instances().iter().map(AsRef::as_ref).filter(|instance: &&Instance| instance.is_enabled);
    let any = || enabled.filter(is_sap_foundation).find_or_first(has_table);
    bound.filter(is_sap_foundation).find_or_first(has_table).or_else(any)
}

/// The key under which a module reads the tables of `provider`. A dependency that it lacks is added and bound.
pub(super) fn depend_on(draft: &mut Draft, module_path: &str, provider: &Instance) -> Result<Name, Refusal> {
    let snapshot = draft.snapshot().clone();
    let project = snapshot.project();
    let unfit = || Refusal(format!("`{module_path}` cannot be made to depend on `{}`.", provider.module_path));
    let instance = project.instances_of(module_path).next().ok_or_else(unfit)?;
    if let Some(key) = key_of(project, instance, provider) {
        return Ok(key);
    }
    let manifest = &instance.module.as_ref().ok_or_else(unfit)?.manifest;
    let (wanted, dependency) = match provider.is_foundation {
        true => (USUAL_SAP_KEY.to_owned(), sap_dependency(Some(provider), &instance.versions, &[])),
        false => (
            provider.module_path.rsplit('.').next().unwrap_or_default().to_lower_camel_case(),
            New::map([("modulePath", New::text(provider.module_path.as_str()))]),
        ),
    };
    let key = free_name(&wanted, |key| manifest.dependency(key).is_some());
    let editor = snapshot.files().get(&manifest.path).and_then(|file| Editor::new(file)).ok_or_else(unfit)?;
    let declared = editor.set(editor.root(), &["dependencies", &key], dependency).ok_or_else(unfit)?;
    let mut change = Change::of(&manifest.path, declared);
    for entry in project.instances_of(module_path).filter_map(|instance| instance.entry) {
        let binding = project.config().and_then(|config| config::bind(config, entry, &key, &provider.id));
        change.merge(binding.ok_or_else(unfit)?);
    }
    draft.apply(&change).ok_or_else(unfit)?;
    Ok(key.into())
}

fn key_of(project: &Project, instance: &Instance, provider: &Instance) -> Option<Name> {
    let mut providers = instance.sources.iter().filter_map(|(key, source)| Some((key, project.provider(source)?)));
    providers.find(|(_, bound)| bound.id == provider.id).map(|(key, _)| key.clone())
}

fn sap_dependency(provider: Option<&Instance>, versions: &[SapVersion], tables: &[&str]) -> New {
    let versions = versions.iter().map(|version| New::text(version.as_str()));
    let names = tables.iter().copied().sorted().dedup().map(New::text);
    // The build refuses an empty list.
    let listed = (!tables.is_empty()).then(|| ("tables", New::map([("common", New::List(names.collect()))])));
    let always = [
        ("modulePath", New::text(provider.map_or(SAP_FOUNDATION, |provider| &provider.module_path))),
        ("supportedVersions", New::List(versions.collect())),
    ];
    New::map(always.into_iter().chain(listed))
}

fn namespace_folder(snapshot: &Snapshot, name: &str) -> Result<FilePath, Refusal> {
    let project = snapshot.project();
    let configured = project.config().and_then(|config| {
        config.folder_of(config.namespaces().find(|namespace| namespace.text_of("name") == Some(name))?)
    });
    let of_lone_module = project
        .modules()
        .find(|module| module.is_lone && module.namespace() == name)
        .and_then(|module| module.folder.ancestors().nth(module.path.matches('.').count()));
    let known =
        project.namespace(name).and_then(|namespace| namespace.folder.clone()).or(configured).or(of_lone_module);
    let is_lone = project.config().is_none() && project.modules().next().is_some_and(|module| module.is_lone);
    match known {
        Some(folder) => Ok(folder),
        None if is_lone => {
            Err(Refusal(format!("There is no workspace here in which to start the namespace `{name}`.")))
        }
        None => Ok(snapshot.root().join(DATA_MODULES).join(name)),
    }
}
