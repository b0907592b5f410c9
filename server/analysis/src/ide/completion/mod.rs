//! Completion, in each of a workspace's languages.

mod slot;
mod snippets;
mod sql;

use super::{Completion, script, yaml};
use crate::path::FilePath;
use crate::snapshot::Snapshot;
use crate::text::TextSize;

/// The best come first.
pub fn completions(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Vec<Completion> {
    let names = yaml::completions(snapshot, path, offset)
        .or_else(|| yaml::settings::completions(snapshot, path, offset))
        .or_else(|| script::completions(snapshot, path, offset))
        .or_else(|| sql::completions(snapshot, path, offset));
    names.into_iter().chain(snippets::completions(snapshot, path, offset)).flatten().collect()
}
