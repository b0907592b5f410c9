//! A screenful of findings, for a commit hook.

use std::cmp::Reverse;

use cortex_model::path::FilePath;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{ListedFinding, terminal};

const MAX_FINDINGS: usize = 20;

/// Those in the `staged` files come first, and then the gravest.
pub fn brief(entries: &[ListedFinding], staged: &FxHashSet<FilePath>) -> String {
    let urgency = |entry: &&ListedFinding| Reverse((staged.contains(&entry.file.path), entry.severity));
    let mut text: String = entries.iter().sorted_by_key(urgency).take(MAX_FINDINGS).map(terminal::concise).collect();
    if entries.len() > MAX_FINDINGS {
        text += &format!(
            "… and {} more. `cortex-lsp check` shows them, and with --update-baseline accepts them for now.\n",
            entries.len() - MAX_FINDINGS
        );
    }
    text
}
