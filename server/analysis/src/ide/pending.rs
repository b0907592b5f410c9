//! The signatures of the features that are not written yet. The server does not announce them.

use super::*;
use crate::path::FilePath;
use crate::snapshot::Snapshot;
use crate::text::TextRange;

pub fn refactorings(_: &Snapshot, _: &FilePath, _: TextRange) -> Vec<Action> {
    Vec::new()
}
