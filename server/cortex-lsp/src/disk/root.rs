//! One workspace, kept in step with the disk and with the editor's unsaved texts.

use std::sync::Arc;

use cortex_model::files::Content;
use cortex_model::path::FilePath;
use cortex_model::project::layout::{self, ReadAs, Territory};
use cortex_model::render::Evaluator;
use cortex_model::settings;
use cortex_model::workspace::Workspace;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::bounds::out_of_bounds;
use super::discover::inputs;
use super::list::{Listing, Stamp};
use super::native;
use super::read::read;

pub(super) type Unsaved = FxHashMap<FilePath, Content>;

pub(super) struct Root {
    pub path: FilePath,
    pub workspace: Workspace,
    pub inputs: Territory,
    pub listing: Listing,
    /// Of the files whose content came from the disk.
    stamps: FxHashMap<FilePath, Stamp>,
}

impl Root {
    /// Reads only the entry files; [`Self::read_files`] does the rest.
    pub fn new(path: FilePath, unsaved: &Unsaved, evaluator: Arc<dyn Evaluator>) -> Self {
        let (workspace, inputs) = (Workspace::new(path.clone(), evaluator), current_inputs(&path, unsaved));
        Self { path, workspace, inputs, listing: Listing::default(), stamps: FxHashMap::default() }
    }

    /// Tells whether anything changed. `touched` files are read again even if their size and time are the same.
    pub fn refresh(&mut self, unsaved: &Unsaved, touched: &[FilePath]) -> bool {
        // Saving a buffer, with its swap and backup files, is the usual event, and must not hold up the next keystroke.
        if !touched.is_empty() && !touched.iter().any(|path| self.is_affected_by(unsaved, path)) {
            return false;
        }
        let snapshot = self.workspace.snapshot();
        for path in touched.iter().flat_map(|path| snapshot.files().links().names(path)) {
            self.stamps.remove(path);
        }
        self.inputs = current_inputs(&self.path, unsaved);
        self.read_files(unsaved)
    }

    /// Takes the unsaved text of `path`, and tells whether that changed anything.
    pub fn edit(&mut self, unsaved: &Unsaved, path: &FilePath) -> bool {
        // Most keystrokes in the config move no folder, and need not wait for a walk of the disk.
        let changes_inputs = layout::entry_files(&self.path).contains(path)
            && (path.file_name() == settings::FILE_NAME
                || !current_inputs(&self.path, unsaved).has_places_of(&self.inputs));
        if changes_inputs {
            return self.refresh(unsaved, &[]);
        }
        let snapshot = self.workspace.snapshot();
        let names = snapshot.files().links().names(path);
        if names.len() == 1 && !self.takes_unsaved(path) {
            return self.listing.has_other_name_of(path) && self.read_files(unsaved);
        }
        let mut has_changed = false;
        for name in names {
            if let Some(content) = self.buffer_for(name, names, unsaved) {
                self.stamps.remove(name);
                has_changed |= self.workspace.set_file(name.clone(), content.clone());
            }
        }
        has_changed
    }

    pub fn read_files(&mut self, unsaved: &Unsaved) -> bool {
        self.listing = Listing::new(&self.path, &self.inputs);
        let links = self.listing.links(unsaved.keys());
        let open = unsaved.keys().flat_map(|path| links.names(path));
        let open = open.filter_map(|path| Some((path, self.buffer_for(path, links.names(path), unsaved)?.clone())));
        let refused = self.listing.refused.iter().map(|path| (path, out_of_bounds()));
        let given: FxHashMap<_, _> = open.chain(refused).collect();

        let mut stamps = self.listing.files.clone();
        stamps.retain(|path, _| !given.contains_key(path));
        let stale = stamps.iter().filter(|(path, stamp)| self.stamps.get(*path) != Some(stamp)).collect_vec();
        // A few files are read on this thread, without waiting for a busy pool.
        let stale = stale.into_par_iter().with_min_len(32);
        let fresh: Vec<_> = stale.map(|(path, stamp)| (path, read(path, stamp.read_as))).collect();

        let mut has_changed = false;
        for file in self.workspace.snapshot().files().iter() {
            if !stamps.contains_key(&file.path) && !given.contains_key(&file.path) {
                has_changed |= self.workspace.remove_file(&file.path);
            }
        }
        for (path, content) in fresh.into_iter().chain(given) {
            has_changed |= self.workspace.set_file(path.clone(), content);
        }
        self.stamps = stamps;
        self.workspace.set_links(links) | has_changed
    }

    /// Whether the workspace reads a file or folder, under this name or another.
    pub fn reads(&self, path: &FilePath) -> bool {
        self.inputs.covers(path) || self.is_other_name(path)
    }

    fn is_other_name(&self, path: &FilePath) -> bool {
        self.listing.targets.iter().any(|target| path.is_within(target))
            || self.workspace.snapshot().files().links().names(path).len() > 1
    }

    fn is_affected_by(&self, unsaved: &Unsaved, path: &FilePath) -> bool {
        let is_buffer = unsaved.contains_key(path) && self.takes_unsaved(path);
        let was_folder = || self.workspace.snapshot().files().below(path).next().is_some();
        self.inputs.read_as(path).is_some() && !is_buffer
            || self.is_other_name(path)
            || self.listing.refused.contains(path)
            || native(path).is_dir()
            || was_folder()
    }

    /// The unsaved text of a file under this name, or else under another of its `names`.
    fn buffer_for<'a>(&self, path: &FilePath, names: &[FilePath], unsaved: &'a Unsaved) -> Option<&'a Content> {
        let buffer = std::iter::once(path).chain(names).find_map(|name| unsaved.get(name));
        buffer.filter(|_| self.takes_unsaved(path))
    }

    fn takes_unsaved(&self, path: &FilePath) -> bool {
        let is_refused = self.listing.refused.iter().any(|refused| path.is_within(refused));
        self.inputs.read_as(path) == Some(ReadAs::Text) && !is_refused
    }
}

fn current_inputs(root: &FilePath, unsaved: &Unsaved) -> Territory {
    inputs(root, |path| unsaved.get(path).cloned())
}
