//! Signature help.

mod function;

use super::Signature;
use crate::path::FilePath;
use crate::snapshot::Snapshot;
use crate::text::TextSize;

pub fn signature(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Signature> {
    function::signature(snapshot, path, offset)
}
