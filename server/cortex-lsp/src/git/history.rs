//! A workspace as it was at a commit, without a checkout.
//!
//! What git does not hold is taken as it is now: ignored files, and a framework outside the repository. So are the
//! dictionary's exports, as better knowledge of SAP changes no table.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use cortex_model::files::{Content, Files};
use cortex_model::path::FilePath;
use cortex_model::project::layout::{self, ReadAs, Territory};
use cortex_model::settings::{self, Settings};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Repository;
use super::objects::Object;

/// The content that each file had, where that is not what it has now.
type Differences = BTreeMap<FilePath, Option<Content>>;

/// Nothing if no file of the workspace differs.
pub fn snapshot_at_branch_point(current: &Snapshot, revision: &str) -> Result<Option<Snapshot>> {
    let repository = Repository::holding(current.root())?;
    let commit = repository.branch_point(revision)?;
    let entry_files = old_entry_files(&repository, &commit, current)?;
    let (root, files) = (current.root(), current.files());
    let has_data_modules = files.below(&root.join(layout::DATA_MODULES)).next().is_some();
    let inputs = Territory::new(root, &entry_files, &Settings::load(root, &entry_files), has_data_modules);

    let mut differences = Differences::new();
    add_differences(&repository, &commit, files, &inputs, &mut differences)?;
    for path in layout::entry_files(root) {
        differences.insert(path.clone(), entry_files.get(&path).map(|file| file.content.clone()));
    }
    differences.retain(|path, old| !is_same(old.as_ref(), files.get(path).map(|file| &file.content)));
    Ok((!differences.is_empty()).then(|| current.with_files(differences)))
}

/// One that the commit lacks stays as it is: a config is often kept out of git, and without it every table would move.
fn old_entry_files(repository: &Repository, commit: &str, current: &Snapshot) -> Result<Files> {
    let (root, paths) = (current.root(), layout::entry_files(current.root()));
    let mut files = Files::default();
    for (path, object) in paths.iter().zip(repository.read_at(commit, &paths)?) {
        let now = current.files().get(path).map(|file| file.content.clone());
        let content = match object {
            Object::File(Content::Unreadable(cause)) => {
                anyhow::bail!("cannot use the old {}: {cause}", path.file_name())
            }
            Object::File(content) => Some(content),
            Object::Missing | Object::Outside => now,
        };
        content.into_iter().for_each(|content| _ = files.set(path.clone(), content));
    }
    if !are_comparable(&Settings::load(root, &files), current.settings()) {
        let path = root.join(settings::FILE_NAME);
        files.remove(&path);
        current.files().get(&path).into_iter().for_each(|file| _ = files.set(path.clone(), file.content.clone()));
    }
    Ok(files)
}

/// Another value of a variable changes tables. To declare an environment, a framework or an export does not.
fn are_comparable(old: &Settings, new: &Settings) -> bool {
    let declared = |settings: &Settings| settings.environments().iter().filter(|it| !it.variables.is_empty()).count();
    old.errors.is_empty()
        && (declared(old), old.environments().len()) == (declared(new), new.environments().len())
        && old.framework == new.framework
        && old.dictionary_places().eq(new.dictionary_places())
}

fn add_differences(
    repository: &Repository,
    commit: &str,
    current: &Files,
    inputs: &Territory,
    differences: &mut Differences,
) -> Result<()> {
    let is_text = |path: &FilePath| inputs.read_as(path) == Some(ReadAs::Text);
    let present = || current.iter().filter(|file| !matches!(file.content, Content::Bytes(_))).map(|file| &file.path);
    // A place may be a link to another folder of the repository.
    let places =
        inputs.places.iter().flat_map(|place| [place.clone(), current.links().entry(place)]).unique().collect_vec();
    let old_names = repository.files_at(commit, &places)?.into_iter().flat_map(|path| {
        let aliases =
            inputs.places.iter().filter_map(|place| Some(place.join(path.relative_to(&current.links().entry(place))?)));
        aliases.chain([path.clone()]).collect_vec()
    });
    let paths = old_names.filter(is_text).chain(present().cloned()).unique().collect_vec();
    let mut missing = Vec::new();
    for (path, object) in paths.iter().zip(repository.read_at(commit, &paths)?) {
        match object {
            Object::File(content) => drop(differences.insert(path.clone(), Some(content))),
            Object::Missing => missing.push((path, current.links().entry(path))),
            Object::Outside => {}
        }
    }
    let folders = missing.iter().filter_map(|(_, real)| real.parent()).collect_vec();
    let shared =
        folders.first().and_then(|first| first.ancestors().find(|above| folders.iter().all(|it| it.is_within(above))));
    if let Some(shared) = shared {
        let unignored: FxHashSet<_> = repository.unignored_files(&[shared])?.into_iter().collect();
        let added = missing.into_iter().filter(|(_, real)| unignored.contains(real));
        differences.extend(added.map(|(path, _)| (path.clone(), None)));
    }

    for (submodule, old_commit) in repository.changed_submodules(commit)? {
        let inside = present().filter(|path| path.is_within(&submodule.top)).collect_vec();
        match old_commit.filter(|_| !inside.is_empty()) {
            Some(old_commit) => add_differences(&submodule, &old_commit, current, inputs, differences)
                .with_context(|| format!("cannot read the old commit of the submodule {}", submodule.top))?,
            None => differences.extend(inside.into_iter().map(|path| (path.clone(), None))),
        }
    }
    Ok(())
}

/// git may store other line ends than it checks out.
fn is_same(old: Option<&Content>, new: Option<&Content>) -> bool {
    match old.zip(new) {
        Some((Content::Text(old), Content::Text(new))) => old.lines().eq(new.lines()),
        _ => old == new,
    }
}
