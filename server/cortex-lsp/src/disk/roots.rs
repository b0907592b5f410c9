//! All the workspaces that are open, and which of them a file belongs to.

use std::collections::BTreeSet;
use std::sync::Arc;

use cortex_model::files::Content;
use cortex_model::path::FilePath;
use cortex_model::render::Evaluator;
use cortex_model::workspace::Snapshot;

use super::discover::root_of;
use super::native;
use super::root::{Root, Unsaved};
use super::watch::WatchedFolder;

pub struct Roots {
    roots: Vec<Root>,
    unsaved: Unsaved,
    evaluator: Arc<dyn Evaluator>,
}

/// The methods that return a `bool` tell whether any workspace changed.
impl Roots {
    pub fn new(evaluator: Arc<dyn Evaluator>) -> Self {
        Self { roots: Vec::new(), unsaved: Unsaved::default(), evaluator }
    }

    /// Opens the workspace that holds `path`, if there is one and it is not open yet.
    pub fn open(&mut self, path: &FilePath) -> bool {
        if self.roots.iter().any(|root| root.path == *path || root.inputs.covers(path)) {
            return false;
        }
        let is_new = |found: &FilePath| self.roots.iter().all(|root| root.path != *found);
        let Some(found) = root_of(path).filter(is_new) else { return false };
        let mut root = Root::new(found, &self.unsaved, self.evaluator.clone());
        root.read_files(&self.unsaved);
        self.roots.push(root);
        self.close_parts();
        true
    }

    /// Closes each workspace that is gone, or has nothing to do with any of these folders and files.
    pub fn keep_only<'a>(&mut self, wanted: impl Iterator<Item = &'a FilePath> + Clone) -> bool {
        let before = self.roots.len();
        self.roots.retain(|root| {
            let concerns =
                |path: &FilePath| root.path.is_within(path) || path.is_within(&root.path) || root.inputs.covers(path);
            native(&root.path).exists() && wanted.clone().any(concerns)
        });
        self.roots.len() != before
    }

    /// Lets the editor's text stand for a file, until it is [discarded](Self::discard_unsaved).
    pub fn set_unsaved(&mut self, path: &FilePath, content: Content) -> bool {
        self.unsaved.insert(path.clone(), content);
        self.update(|root, unsaved| root.edit(unsaved, path))
    }

    pub fn discard_unsaved(&mut self, path: &FilePath) -> bool {
        self.unsaved.remove(path);
        self.update(|root, unsaved| root.reads(path) && root.refresh(unsaved, std::slice::from_ref(path)))
    }

    /// Catches up with the disk. `touched` are the paths that changed; if it is empty, any may have.
    pub fn refresh(&mut self, touched: &[FilePath]) -> bool {
        self.update(|root, unsaved| root.refresh(unsaved, touched))
    }

    /// Catches up with what we have written. A workspace that has none of these paths may have hard links to them.
    pub fn refresh_after_writing(&mut self, written: &[FilePath]) -> bool {
        self.update(|root, unsaved| root.refresh(unsaved, written) || root.refresh(unsaved, &[]))
    }

    pub fn snapshots(&self) -> impl Iterator<Item = Snapshot> {
        self.roots.iter().map(|root| root.workspace.snapshot())
    }

    /// The workspace that answers for a file or folder: of those that read it, the one whose root is nearest above it.
    pub fn snapshot_for(&self, path: &FilePath) -> Option<Snapshot> {
        self.owner(path).map(|root| root.workspace.snapshot())
    }

    /// The files that a workspace answers for. Others may read them too, as they do a shared framework.
    pub fn own_files(&self, snapshot: &Snapshot) -> Vec<FilePath> {
        let is_own = |path: &&FilePath| {
            self.roots.len() == 1 || self.owner(path).is_some_and(|root| root.path == *snapshot.root())
        };
        snapshot.files().iter().map(|file| &file.path).filter(is_own).cloned().collect()
    }

    /// The folders that are read, and those in which what is read can appear or vanish.
    pub fn places(&self) -> BTreeSet<WatchedFolder> {
        let inputs = || {
            self.roots.iter().flat_map(|root| {
                let places = root.inputs.places.iter().filter(|place| !root.listing.refused.contains(*place));
                places.chain(root.listing.targets.iter().filter(|target| !root.inputs.covers(target)))
            })
        };
        let is_folder = |path: &FilePath| native(path).is_dir();
        let deep: Vec<_> = inputs().filter(|path| is_folder(path)).collect();
        let above = inputs().filter_map(|path| path.ancestors().skip(1).find(is_folder));
        let above = above.filter(|folder| !deep.iter().any(|deep| folder.is_within(deep)));
        let deep = deep.iter().map(|&folder| WatchedFolder { folder: folder.clone(), is_deep: true });
        deep.chain(above.map(|folder| WatchedFolder { folder, is_deep: false })).collect()
    }

    fn owner(&self, path: &FilePath) -> Option<&Root> {
        let claim =
            |root: &Root| (root.inputs.covers(path), path.is_within(&root.path).then(|| root.path.as_str().len()));
        self.roots.iter().filter(|root| claim(root) != (false, None)).max_by_key(|root| claim(root))
    }

    fn update(&mut self, change: impl Fn(&mut Root, &Unsaved) -> bool) -> bool {
        let has_changed =
            self.roots.iter_mut().fold(false, |has_changed, root| change(root, &self.unsaved) | has_changed);
        if has_changed {
            self.close_parts();
        }
        has_changed
    }

    /// A namespace that lies outside its workspace looks like a lone one until a config that names it is read.
    fn close_parts(&mut self) {
        while let Some(position) = self.roots.iter().position(|root| self.is_part_of_another(root)) {
            self.roots.remove(position);
        }
    }

    fn is_part_of_another(&self, root: &Root) -> bool {
        self.roots.iter().any(|other| other.path != root.path && other.inputs.covers(&root.path))
    }
}
