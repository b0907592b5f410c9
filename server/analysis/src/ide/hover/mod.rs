//! Hover, in each of a workspace's languages.

mod data_services;
mod sql;

use super::{Hover, script, yaml};
use crate::path::FilePath;
use crate::snapshot::Snapshot;
use crate::text::TextSize;

pub fn hover(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Hover> {
    yaml::hover(snapshot, path, offset)
        .or_else(|| yaml::settings::hover(snapshot, path, offset))
        .or_else(|| script::hover(snapshot, path, offset))
        .or_else(|| sql::hover(snapshot, path, offset))
}
