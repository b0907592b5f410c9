//! Rename, for a position and for a file.

use super::Refusal;
use crate::edits::{self, Change};
use crate::mentions;
use crate::path::FilePath;
use crate::snapshot::Snapshot;
use crate::text::{TextRange, TextSize};

/// The name that a rename would change. Nothing where the position is not ours.
pub fn prepare_rename(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Result<Option<TextRange>, Refusal> {
    let hit = mentions::at(snapshot, path, offset).pop();
    hit.map(|hit| edits::rename::check_renamable(snapshot, &hit.subject).map(|()| hit.range)).transpose()
}

/// On an item without an alias, it is the item that gets the new name, not what it reads.
pub fn rename(snapshot: &Snapshot, path: &FilePath, offset: TextSize, new: &str) -> Result<Option<Change>, Refusal> {
    let hit = mentions::at(snapshot, path, offset).pop();
    hit.map(|hit| edits::rename::rename(snapshot, &hit.subject, new)).transpose()
}

/// What has to change when a file is renamed, which the client does itself.
pub fn rename_file(snapshot: &Snapshot, old: &FilePath, new: &FilePath) -> Change {
    edits::rename::rename_definition(snapshot, old, new).unwrap_or_default()
}
