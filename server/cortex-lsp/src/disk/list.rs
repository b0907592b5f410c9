//! Lists the files of a workspace, and the links among them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::time::SystemTime;

use cortex_model::links::Links;
use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::project::layout::{self, ReadAs, Territory};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use super::bounds::Bounds;
use super::identity::FileId;
use super::{absolute, native};

#[derive(Default)]
pub(super) struct Listing {
    /// With the folders that cannot be listed.
    pub files: FxHashMap<FilePath, Stamp>,
    /// The files and folders that lead out of bounds.
    pub refused: FxHashSet<FilePath>,
    /// Where the links lead that are followed.
    pub targets: Vec<FilePath>,
    symbolic: FxHashSet<FilePath>,
    folders: BTreeMap<FilePath, FilePath>,
    exits: Vec<FilePath>,
}

/// What tells, without reading a file, that it has to be read again.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Stamp {
    pub read_as: ReadAs,
    id: Option<FileId>,
    size_and_time: Option<(u64, SystemTime)>,
}

impl Listing {
    pub fn new(root: &FilePath, inputs: &Territory) -> Self {
        let (mut listing, bounds) = (Self::default(), Bounds::new(root, &inputs.named));
        inputs.places.iter().for_each(|place| listing.walk(place, inputs, &bounds));
        listing
    }

    /// Whether a path that is not listed itself leads to a file that is.
    pub fn has_other_name_of(&self, path: &FilePath) -> bool {
        let id = FileId::at(native(path));
        id.is_some() && self.files.values().any(|stamp| stamp.id == id)
    }

    /// `open` are the paths that an editor holds, which may be further names of the files.
    pub fn links<'a>(&self, open: impl Iterator<Item = &'a FilePath>) -> Links {
        let listed = self.files.iter().filter(|(_, stamp)| stamp.read_as == ReadAs::Text);
        let listed = listed.filter_map(|(path, stamp)| Some((stamp.id.clone()?, path.clone())));
        let unlisted = open.filter(|path| !self.files.contains_key(*path));
        let unlisted = unlisted.filter_map(|path| Some((FileId::at(native(path))?, path.clone())));
        Links::new(listed.chain(unlisted).into_group_map().into_values(), self.symbolic.clone(), self.folders.clone())
            .with_exits(self.exits.iter().cloned().sorted().collect())
    }

    fn walk(&mut self, place: &FilePath, inputs: &Territory, bounds: &Bounds) {
        if !native(place).exists() && !bounds.contains(&bounds.real(place)) && !bounds.is_on_the_way(place) {
            // Nothing is there to read, but a generator might write there.
            self.refused.extend(place.ancestors().find(|above| native(above).is_symlink()));
            return;
        }
        // Where each folder above the entry really lies.
        let mut above: Vec<FilePath> = Vec::new();
        let mut entries = WalkDir::new(native(place)).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.loop_ancestor().is_some() => {
                    error.path().into_iter().flat_map(absolute).for_each(|link| self.skip_loop(link, bounds));
                    continue;
                }
                Err(error) => {
                    self.files.extend(unlistable(&error, inputs));
                    continue;
                }
            };
            above.truncate(entry.depth());
            if !entry.file_type().is_dir() {
                self.add_file(&entry, above.last(), inputs, bounds);
            } else if let Some(real) = self.enter(&entry, above.last(), bounds) {
                above.push(real);
            } else {
                entries.skip_current_dir();
            }
        }
    }

    /// Where a folder really lies, if it is to be listed.
    fn enter(&mut self, entry: &walkdir::DirEntry, parent: Option<&FilePath>, bounds: &Bounds) -> Option<FilePath> {
        let path =
            absolute(entry.path()).ok().filter(|path| parent.is_none() || !layout::is_skipped(path.file_name()))?;
        let real = real_path(entry, &path, parent, bounds);
        // The walk would notice this loop only after reading all that is up there.
        if parent.is_some_and(|parent| entry.path_is_symlink() && parent.is_within(&real)) {
            self.skip_loop(path, bounds);
            return None;
        }
        if !bounds.contains(&real) && !bounds.is_on_the_way(&path) {
            self.refused.insert(path);
            return None;
        }
        if real != path && (parent.is_none() || entry.path_is_symlink()) {
            self.targets.push(real.clone());
            self.folders.insert(path, real.clone());
        }
        Some(real)
    }

    /// Nothing of the workspace is missed behind a link upwards, so one that leaves it is reported only where Cortex
    /// would look.
    fn skip_loop(&mut self, link: FilePath, bounds: &Bounds) {
        match bounds.contains(&bounds.real(&link)) {
            true => {}
            false if is_known_to_cortex(link.file_name()) => self.refused.extend([link]),
            false => self.exits.push(link),
        }
    }

    fn add_file(&mut self, entry: &walkdir::DirEntry, parent: Option<&FilePath>, inputs: &Territory, bounds: &Bounds) {
        let Ok(path) = absolute(entry.path()) else { return };
        let Some(read_as) = inputs.read_as(&path) else { return };
        let real = real_path(entry, &path, parent, bounds);
        if !bounds.contains(&real) {
            self.refused.insert(path);
            return;
        }
        if entry.path_is_symlink() {
            self.targets.push(real);
            self.symbolic.insert(path.clone());
        }
        let metadata = entry.metadata().ok();
        let id = metadata.as_ref().and_then(|file| FileId::new(entry.path(), file));
        let size_and_time = metadata.and_then(|file| Some((file.len(), file.modified().ok()?)));
        self.files.insert(path, Stamp { read_as, id, size_and_time });
    }
}

fn is_known_to_cortex(folder: &str) -> bool {
    [layout::DEFINITIONS, layout::ANNOTATIONS, layout::INCLUDES].contains(&folder)
        || SapVersion::parse(folder).is_some()
}

/// Asks the system only about links and the start of a walk.
fn real_path(entry: &walkdir::DirEntry, path: &FilePath, parent: Option<&FilePath>, bounds: &Bounds) -> FilePath {
    let parent = parent.filter(|_| !entry.path_is_symlink());
    parent.map_or_else(|| bounds.real(path), |parent| parent.join(path.file_name()))
}

/// A closed folder or a link that leads nowhere. Reading it says why.
fn unlistable(error: &walkdir::Error, inputs: &Territory) -> Option<(FilePath, Stamp)> {
    let path = absolute(error.path()?).ok().filter(|path| inputs.covers(path))?;
    let (path, read_as) = match error.io_error()?.kind() {
        // Whether a file exists in a closed folder cannot be told, so the folder stands for it.
        ErrorKind::PermissionDenied => {
            (path.ancestors().find(|above| native(above).symlink_metadata().is_ok())?, ReadAs::Text)
        }
        _ => (path.clone(), inputs.read_as(&path).filter(|_| native(&path).is_symlink())?),
    };
    Some((path, Stamp { read_as, id: None, size_and_time: None }))
}
