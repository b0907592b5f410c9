//! Signature help.

mod function;

use super::{Signature, script};
use crate::path::FilePath;
use crate::snapshot::Snapshot;
use crate::text::TextSize;

pub fn signature(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Signature> {
    script::signature(snapshot, path, offset).or_else(|| function::signature(snapshot, path, offset))
}
