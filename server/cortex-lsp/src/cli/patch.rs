//! A change as a unified diff, which `git apply` and `patch -p1` accept.

use anyhow::{Context, Result};
use cortex_analysis::edits::{Change, unified_diff};
use cortex_model::files::Files;

use super::shown;

pub fn diff(change: &Change, files: &Files) -> Result<String> {
    let change = change.for_disk(files)?;
    let mut diff = String::new();
    for (path, new) in change.new_texts(files).context("the edits overlap")? {
        let (old, name) = (files.get(&path), shown(&path));
        let old_name = old.map_or("/dev/null".into(), |_| format!("a/{name}"));
        diff += &unified_diff([&old_name, &format!("b/{name}")], old.map_or("", |file| file.text()), &new);
    }
    for (old, new) in &change.renamed {
        let (old, new) = (shown(old), shown(new));
        diff += &format!("diff --git a/{old} b/{new}\nrename from {old}\nrename to {new}\n");
    }
    Ok(diff)
}
