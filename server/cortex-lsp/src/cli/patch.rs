//! A change as a unified diff, which `git apply` and `patch -p1` accept.

use std::path::Path;

use anyhow::{Context, Result};
use cortex_analysis::edits::{Change, unified_diff};
use cortex_model::path::FilePath;
use cortex_model::workspace::Snapshot;

use super::output::{self, remark};
use crate::disk;

pub fn print(change: &Change, snapshot: &Snapshot) -> Result<()> {
    let (files, current) = (snapshot.files(), disk::absolute(Path::new("."))?);
    let change = change.for_disk(files)?;
    let base = base_of(&change, &current, snapshot.root());
    let name = |path: &FilePath| path.relative_to(&base).unwrap_or(path.as_str()).to_owned();

    let mut diff = String::new();
    for (path, new) in change.new_texts(files).context("the edits overlap")? {
        let (old, name) = (files.get(&path), name(&path));
        let old_name = old.map_or("/dev/null".into(), |_| format!("a/{name}"));
        diff += &unified_diff([&old_name, &format!("b/{name}")], old.map_or("", |file| file.text()), &new);
    }
    for (old, new) in &change.renamed {
        let (old, new) = (name(old), name(new));
        diff += &format!("diff --git a/{old} b/{new}\nrename from {old}\nrename to {new}\n");
    }
    output::print(&diff)?;
    if base == current { Ok(()) } else { remark(&format!("this diff leaves the current folder; apply it in {base}")) }
}

/// The folder that the paths start from. Neither program takes one with `..` in it.
fn base_of(change: &Change, current: &FilePath, root: &FilePath) -> FilePath {
    let paths = || change.paths().chain(change.renamed.iter().flat_map(|(old, new)| [old, new]));
    let mut folders = std::iter::once(current.clone()).chain(root.ancestors());
    folders.find(|folder| paths().all(|path| path.is_within(folder))).unwrap_or_else(|| root.clone())
}
