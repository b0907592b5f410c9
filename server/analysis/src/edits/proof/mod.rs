//! The gate that every safe fix passes.
//!
//! A change is safe if every variant of every definition means the same before and after it, and if no run that has not
//! been seen could need what it removes.

mod ctes;
mod meaning;
mod requires;
#[cfg(test)]
mod tests;

use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::project::YamlRole;
use cortex_model::syntax::yaml::{self, Document};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;
use rayon::prelude::*;

pub use self::ctes::is_removable;
pub use self::requires::is_inert;
use super::text_diff::apply;
use super::{Change, is_harmless};
use crate::mentions::Unseen;

pub fn is_safe(snapshot: &Snapshot, change: &Change) -> bool {
    let Some(changed) = change.applied_to(snapshot) else { return false };
    let holds = |path: &&FilePath| {
        meaning::is_kept(snapshot, &changed, path) && removes_nothing_needed(snapshot, &changed, change, path)
    };
    change.renamed.is_empty()
        && spares_aliases(snapshot, change)
        && is_harmless(snapshot, change)
        && affected_definitions(snapshot, &changed, change).par_iter().all(holds)
}

/// Whether each YAML alias still stands for what it did, so that an edit changes only the place where it is made.
pub fn spares_aliases(snapshot: &Snapshot, change: &Change) -> bool {
    let values = |document: &Document| document.aliases().map(|alias| alias.to_json()).collect_vec();
    change.edits.iter().filter(|(path, _)| path.is_yaml()).all(|(path, edits)| {
        let Some(file) = snapshot.files().get(path).filter(|file| file.text().contains('*')) else { return true };
        let mut before = values(file.yaml()).into_iter();
        let after = apply(file.text(), edits).map(|text| values(&yaml::parse(text.into())));
        after.is_some_and(|after| after.iter().all(|value| before.any(|earlier| earlier == *value)))
    })
}

/// The definitions whose text, or whose injected values, a change may alter.
fn affected_definitions<'a>(snapshot: &'a Snapshot, changed: &'a Snapshot, change: &Change) -> Vec<&'a FilePath> {
    let project = snapshot.project();
    let (mut affected, mut modules) = (Vec::new(), Vec::new());
    for path in change.paths().flat_map(|path| changed.files().names(path)) {
        match (changed.project().yaml_role(path), project.module_at(path)) {
            (None, _) if !project.builds(path).is_empty() => affected.push(&project.builds(path)[0].definition),
            (Some(YamlRole::Annotation), _) => affected.extend(changed.project().annotated_by(path)),
            // Cortex refuses these files, or reads the same text from them, however their scalars are quoted.
            (Some(YamlRole::Config | YamlRole::Manifest), _) if has_same_scalars(snapshot, changed, path) => {}
            (Some(_), Some(module)) if project.instances_with_settings(path).next().is_none() => modules.push(module),
            _ => return project.definitions().collect(),
        }
    }
    let modules = modules.into_iter().unique_by(|module| &module.folder);
    affected.extend(modules.flat_map(|module| &module.definitions).map(|(path, _)| path));
    affected.into_iter().unique().collect()
}

fn has_same_scalars(snapshot: &Snapshot, changed: &Snapshot, path: &FilePath) -> bool {
    fn scalars(file: &File) -> impl Iterator<Item = &str> {
        file.yaml().nodes().map(|node| node.scalar())
    }
    let files = snapshot.files().get(path).zip(changed.files().get(path));
    files.is_some_and(|(before, after)| scalars(before).eq(scalars(after)))
}

fn removes_nothing_needed(snapshot: &Snapshot, changed: &Snapshot, change: &Change, path: &FilePath) -> bool {
    let Some(edits) = snapshot.files().names(path).find_map(|name| change.edits.get(name)) else { return true };
    let Some((before, after)) = snapshot.definition(path).zip(changed.definition(path)) else { return false };
    let unseen = Unseen::of(snapshot, &before);
    !edits.iter().any(|edit| !edit.range.is_empty() && unseen.has_sql_in(edit.range))
        && requires::removes_only_inert(snapshot, &before.file, &after.file)
        && ctes::removes_only_spare(snapshot, &unseen, &before, &after)
}
