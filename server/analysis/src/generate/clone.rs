//! `new clone`: a product's copy in the user's namespace, which can be built beside the original.

use std::collections::BTreeSet;
use std::sync::Arc;

use cortex_model::files::Content;
use cortex_model::path::FilePath;
use cortex_model::project::config::ModuleEntry;
use cortex_model::project::layout::MANIFEST;
use cortex_model::project::{GOOGLE_NAMESPACES, Module, Project, namespace_of};
use cortex_model::render::{RefKind, Target};
use cortex_model::text::Name;
use cortex_model::workspace::{Publication, Resolution, Snapshot};
use itertools::Itertools;

use super::module::{free_folder, register};
use super::table::publisher;
use super::{Generated, product_module};
use crate::edits::rename::{rename_spelt_table, rename_table};
use crate::edits::sql::free_name;
use crate::edits::yaml::{Editor, New};
use crate::edits::{Change, Draft, Refusal, config};
use crate::mentions;

#[derive(Clone, Debug)]
pub struct ProductClone {
    pub source: String,
    pub target: String,
}

impl ProductClone {
    pub fn generate(&self, snapshot: &Snapshot) -> Result<Generated, Refusal> {
        let source = product_module(snapshot.project(), &self.source)?;
        let namespace = namespace_of(&self.target);
        if GOOGLE_NAMESPACES.contains(&namespace) {
            return Err(Refusal(format!("An upgrade replaces the namespace `{namespace}`. Name one of your own.")));
        }
        let folder = free_folder(snapshot, &self.target)?;
        let mut notes = Vec::new();
        let renamed = with_distinct_names(snapshot, source, namespace, &mut notes)?;
        let mut draft = Draft::new(snapshot);
        draft.apply(&copy(&renamed, source, &folder)?).ok_or_else(|| unfit("its folder is out of reach"))?;
        draft.step(|snapshot| name_type(snapshot, &folder)).ok_or_else(|| unfit("its manifest cannot be edited"))?;

        let copy = draft.snapshot().project().module_at(&folder).cloned();
        let copy = copy.ok_or_else(|| unfit("the build would not see it"))?;
        match register(&mut draft, &copy.path, entry_of(snapshot.project(), &source.path)) {
            Ok(()) => notes.extend(leave_shared_dataset(&mut draft, &copy)?),
            Err(obstacle) => notes.push(format!("The module is not registered, as {obstacle}.")),
        }
        check_refs(snapshot, draft.snapshot(), source, &copy)?;
        if snapshot.project().instances_of(&source.path).any(|instance| instance.has_own_settings()) {
            notes.push("The config gives the original table settings of its own; the copy has the defaults.".into());
        }
        notes.extend(reader_notes(draft.snapshot().project(), source, &copy));
        let definition = copy.definitions.first().map_or(&copy.manifest.path, |(path, _)| path).clone();
        Ok(Generated { change: draft.finish(), definition, notes })
    }
}

/// The workspace in which the source's tables have the names that the copy needs.
///
/// Dataform refuses a ref without a dataset once two tables have its name, whatever their datasets.
fn with_distinct_names(
    snapshot: &Snapshot,
    source: &Module,
    prefix: &str,
    notes: &mut Vec<String>,
) -> Result<Snapshot, Refusal> {
    let bare_names = names_without_dataset(snapshot);
    let tables = tables_of(snapshot, source).filter(|table| bare_names.contains(&table.target.name));
    let mut draft = Draft::new(snapshot);
    for Publication { path, target: Target { name, .. }, .. } in tables.unique_by(|table| &table.target.name) {
        let new = free_name(&format!("{prefix}_{name}"), |name| !snapshot.publications_named(name).is_empty());
        let table = mentions::Product { path: path.clone(), name: name.clone() };
        let change = match path.stem() == name {
            true => rename_table(draft.snapshot(), path, &new).ok(),
            false => None,
        };
        draft.apply(&change.unwrap_or_else(|| rename_spelt_table(draft.snapshot(), &table, &new)));
        if draft.snapshot().publications_named(&new).is_empty() {
            return Err(unfit(&format!("`{name}` is read without its dataset, and its name is computed")));
        }
        notes.push(format!("The copy of `{name}` is called `{new}`, as the original is read by its name alone."));
    }
    Ok(draft.snapshot().clone())
}

fn names_without_dataset(snapshot: &Snapshot) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    for outline in snapshot.outline_all() {
        for rendering in outline.renderings() {
            let refs = rendering.queries().flat_map(|sql| &sql.refs).map(|found| &found.arguments);
            let dependencies = rendering.actions.iter().flat_map(|action| &action.dependencies);
            let targets = refs.chain(dependencies.map(|dependency| &dependency.target));
            names.extend(targets.filter(|target| target.dataset.is_none()).map(|target| target.name.clone()));
        }
    }
    names
}

fn tables_of<'a>(snapshot: &'a Snapshot, module: &'a Module) -> impl Iterator<Item = &'a Publication> {
    snapshot.find_publications();
    let own = snapshot.publications().filter(|publication| publication.path.is_within(&module.folder));
    own.sorted_by_key(|publication| (&publication.target.name, &publication.path))
}

fn copy(snapshot: &Snapshot, source: &Module, folder: &FilePath) -> Result<Change, Refusal> {
    let mut change = Change::default();
    for file in snapshot.files().below(&source.folder) {
        if let Content::Unreadable(cause) = &file.content {
            return Err(Refusal(format!("{} cannot be copied: {cause}.", snapshot.shown(&file.path))));
        }
        let is_own = snapshot.project().module_at(&file.path).is_some_and(|module| module.folder == source.folder);
        if let Some(relative) = file.path.relative_to(&source.folder).filter(|_| is_own) {
            let not_text = |_| Refusal(format!("{} cannot be copied: it is not UTF-8.", snapshot.shown(&file.path)));
            change.create(&folder.join(relative), str::from_utf8(file.bytes()).map_err(not_text)?);
        }
    }
    Ok(change)
}

/// A manifest's `type` must be the name of its folder.
fn name_type(snapshot: &Snapshot, folder: &FilePath) -> Option<Change> {
    let manifest = snapshot.files().get(&folder.join(MANIFEST))?;
    let editor = Editor::new(manifest)?;
    Some(Change::of(&manifest.path, editor.set(editor.root(), &["type"], New::text(folder.file_name()))?))
}

fn entry_of<'a>(project: &'a Project, module_path: &str) -> Option<ModuleEntry<'a>> {
    let id = &project.registered_instance_of(module_path)?.id;
    project.config()?.modules().find(|entry| entry.id() == Some(id))
}

/// Gives the copy a dataset of its own if its tables' names are taken in the usual one, and then says so.
fn leave_shared_dataset(draft: &mut Draft, copy: &Module) -> Result<Option<String>, Refusal> {
    let snapshot = draft.snapshot().clone();
    if !tables_of(&snapshot, copy).any(|table| publisher(&snapshot, copy, &table.target.name, &[]).is_some()) {
        return Ok(None);
    }
    let entry = snapshot.project().config().zip(entry_of(snapshot.project(), &copy.path));
    let moved = entry.and_then(|(config, entry)| config::give_own_dataset(config, entry));
    let dataset = moved.and_then(|(change, dataset)| draft.apply(&change).map(|()| dataset));
    let dataset = dataset.ok_or_else(|| unfit("no dataset can be added to the config"))?;
    // A table that names its own dataset would stay behind.
    let after = draft.snapshot();
    let is_shared = |table: &&Publication| {
        let mut namesakes = after.publications_named(&table.target.name).iter();
        namesakes.any(|other| other.target == table.target && !other.path.is_within(&copy.folder))
    };
    match tables_of(after, copy).find(is_shared) {
        Some(table) => Err(unfit(&format!("`{}` does not take its dataset from the config", table.target.name))),
        None => Ok(Some(format!("The copy's tables go to a new dataset, `{dataset}`, as their names are taken."))),
    }
}

/// Holds that the copy finds what the original does. That may rely on sharing a dataset with other modules.
fn check_refs(before: &Snapshot, after: &Snapshot, source: &Module, copy: &Module) -> Result<(), Refusal> {
    let known = lost_refs(before, source);
    match lost_refs(after, copy).difference(&known).next() {
        Some(name) => Err(unfit(&format!("it reads `{name}` without depending on the module that builds it"))),
        None => Ok(()),
    }
}

fn lost_refs(snapshot: &Snapshot, module: &Module) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    for outline in module.definitions.iter().filter_map(|(path, _)| snapshot.outline(path)) {
        for (build, rendering) in &outline.builds {
            let refs = rendering.queries().flat_map(|sql| &sql.refs).filter(|found| found.kind != RefKind::Own);
            let is_lost = |wanted: &&Target| {
                matches!(snapshot.resolve_for(wanted, build), Resolution::Missing | Resolution::Ambiguous(_))
            };
            names.extend(refs.map(|found| &found.arguments).filter(is_lost).map(|wanted| wanted.name.clone()));
        }
    }
    names
}

fn reader_notes(project: &Project, source: &Module, copy: &Arc<Module>) -> Vec<String> {
    let id = project.registered_instance_of(&copy.path).map_or("its id".to_owned(), |it| format!("`{}`", it.id));
    let dependencies = project.modules().flat_map(|it| it.manifest.dependencies.iter().map(move |on| (it, on)));
    let on_source = dependencies.filter(|(_, dependency)| dependency.module_path.as_ref() == Some(&source.path));
    let note = |reader: &Name, key: &Name| {
        format!(
            "`{reader}` could read the copy: set the modulePath of `{key}` to `{}`, and bind it to {id}.",
            copy.path
        )
    };
    let notes = on_source.map(|(reader, dependency)| note(&reader.path, &dependency.key)).collect_vec();
    if notes.is_empty() { vec!["No module reads the original.".to_owned()] } else { notes }
}

fn unfit(cause: &str) -> Refusal {
    Refusal(format!("The product cannot be copied, as {cause}."))
}
