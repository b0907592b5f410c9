//! Completion, in each of a workspace's languages.

mod sql;

use super::{Completion, yaml};
use crate::path::FilePath;
use crate::snapshot::Snapshot;
use crate::text::TextSize;

/// The best come first.
pub fn completions(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Vec<Completion> {
    yaml::completions(snapshot, path, offset).or_else(|| sql::completions(snapshot, path, offset)).unwrap_or_default()
}
