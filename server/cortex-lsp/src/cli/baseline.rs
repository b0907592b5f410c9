//! How `check` uses and renews a workspace's baseline.

use anyhow::{Context, Result};
use cortex_analysis::baseline::{self, Baseline};
use cortex_analysis::rules::{self, Rule};
use cortex_model::path::FilePath;
use cortex_model::workspace::Snapshot;

use super::output::shown;

/// The files and rules that one run of `check` answers for. Entries for others are neither judged nor dropped.
pub struct BaselineScope<'a> {
    pub paths: &'a [FilePath],
    pub select: &'a [&'static Rule],
    pub ignore: &'a [&'static Rule],
}

impl BaselineScope<'_> {
    pub fn covers(&self, path: &FilePath, rule: &str) -> bool {
        let lists = |rules: &[&Rule]| rules::by_name(rule).is_some_and(|rule| rules.contains(&rule));
        self.paths.iter().any(|asked| path.is_within(asked))
            && (self.select.is_empty() || lists(self.select))
            && !lists(self.ignore)
    }

    fn is_whole(&self, snapshot: &Snapshot) -> bool {
        self.paths.iter().any(|asked| snapshot.root().is_within(asked))
            && self.select.is_empty()
            && self.ignore.is_empty()
    }
}

pub fn load(snapshot: &Snapshot) -> Result<Baseline> {
    Baseline::load(snapshot).with_context(|| format!("cannot use {}", shown(&baseline::path(snapshot))))
}

/// A damaged file is no obstacle where all of it is about to be written anew.
pub fn load_to_update(snapshot: &Snapshot, scope: &BaselineScope) -> Result<Baseline> {
    match load(snapshot) {
        Err(_) if scope.is_whole(snapshot) && !Baseline::is_from_later_release(snapshot) => Ok(Baseline::default()),
        loaded => loaded,
    }
}
