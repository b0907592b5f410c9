//! Finds the roots of Cortex workspaces.

use std::path::Path;

use cortex_model::files::{Content, Files};
use cortex_model::path::FilePath;
use cortex_model::project::layout::{self, ReadAs, Territory};
use cortex_model::settings::{self, Settings};
use ignore::WalkBuilder;

use super::bounds::{Bounds, out_of_bounds};
use super::read::read;
use super::{absolute, native};

/// The system allows a user only so many watches, and other programs need them too.
const MAX_WATCHED_FOLDERS: usize = 1_000;

/// What a search of some folders has found.
#[derive(Default)]
pub struct Survey {
    /// A path in each workspace. The roots would not do: nothing marks that of a lone namespace but its modules.
    pub clues: Vec<FilePath>,
    /// The folders that no workspace reads, in which one may yet appear. Of too many, those nearest the top.
    pub other_folders: Vec<FilePath>,
}

/// A path in the workspace that holds `folder`, and one in each workspace below it.
pub fn discover(folder: &FilePath) -> Vec<FilePath> {
    Survey::of(std::slice::from_ref(folder)).clues
}

impl Survey {
    pub fn of(folders: &[FilePath]) -> Self {
        let mut found: Vec<(FilePath, Territory)> = Vec::new();
        let mut other_folders = Vec::new();
        for folder in folders {
            follow(folder.clone(), &mut found);
            // No other workspace can lie in the places of those that are found.
            let places: Vec<_> =
                found.iter().flat_map(|(_, inputs)| &inputs.places).map(|it| native(it).to_owned()).collect();
            // What git ignores is not searched, but once a root is found, it is read whole.
            let mut walk = WalkBuilder::new(native(folder));
            walk.filter_entry(move |entry| {
                !layout::is_skipped(&entry.file_name().to_string_lossy())
                    && !places.iter().any(|place| place == entry.path())
            });
            for entry in walk.build().flatten() {
                if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                    other_folders.extend(absolute(entry.path()));
                } else if is_clue(entry.path()) {
                    absolute(entry.path()).into_iter().for_each(|clue| follow(clue, &mut found));
                }
            }
        }
        other_folders.retain(|folder| !found.iter().any(|(_, inputs)| inputs.covers(folder)));
        other_folders.sort_by_cached_key(|folder| (folder.as_str().matches('/').count(), folder.clone()));
        other_folders.truncate(MAX_WATCHED_FOLDERS);
        Self { clues: found.into_iter().map(|(clue, _)| clue).collect(), other_folders }
    }

    /// Whether a change at `path` may have made, moved or removed a workspace.
    pub fn is_outdated_by(&self, path: &FilePath) -> bool {
        let lies_in_other = path.parent().is_some_and(|parent| self.other_folders.contains(&parent));
        let is_new_folder = || !layout::is_skipped(path.file_name()) && native(path).is_dir();
        self.other_folders.contains(path) || lies_in_other && (is_clue(native(path)) || is_new_folder())
    }
}

/// Adds the workspace that a path is in, unless it has been found.
fn follow(clue: FilePath, found: &mut Vec<(FilePath, Territory)>) {
    if !found.iter().any(|(_, inputs)| inputs.covers(&clue)) {
        found.extend(root_of(&clue).map(|root| (clue, inputs(&root, |_| None))));
    }
}

fn is_clue(path: &Path) -> bool {
    [layout::MANIFEST, layout::CONFIG, layout::CONFIG_EXAMPLE].iter().any(|clue| path.ends_with(clue))
}

pub(super) fn root_of(path: &FilePath) -> Option<FilePath> {
    let text = |entry: &FilePath| {
        let levels = if entry.file_name() == settings::FILE_NAME { 1 } else { 2 };
        let root = entry.ancestors().nth(levels)?;
        match read_entry_file(entry, || Bounds::new(&root, &[]))? {
            Content::Text(text) => Some(text.to_string()),
            Content::Bytes(_) | Content::Unreadable(_) => Some(String::new()),
        }
    };
    layout::find_root(path, |path| native(path).exists(), text)
}

/// What belongs to the workspace at `root`, going by its entry files, or by the `unsaved` text of one.
pub(super) fn inputs(root: &FilePath, unsaved: impl Fn(&FilePath) -> Option<Content>) -> Territory {
    let has_data_modules = native(&root.join(layout::DATA_MODULES)).is_dir();
    let inputs_of = |files: &Files| Territory::new(root, files, &Settings::load(root, files), has_data_modules);
    let mut files = Files::default();
    // The settings come first, and may name the folder that the config is a link into.
    for path in layout::entry_files(root) {
        let bounds = || Bounds::new(root, &inputs_of(&files).named);
        if let Some(content) = unsaved(&path).or_else(|| read_entry_file(&path, bounds)) {
            files.set(path, content);
        }
    }
    inputs_of(&files)
}

fn read_entry_file(path: &FilePath, bounds: impl FnOnce() -> Bounds) -> Option<Content> {
    let bounds = native(path).is_file().then(bounds)?;
    Some(if bounds.contains(&bounds.real(path)) { read(path, ReadAs::Text) } else { out_of_bounds() })
}
