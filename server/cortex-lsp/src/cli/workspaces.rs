//! Opens the workspaces that a command's paths lie in.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail, ensure};
use cortex_model::path::FilePath;
use cortex_model::settings;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use super::output::{complain, print, shown, write_to};
use super::report;
use crate::disk::{self, Roots, Watcher};
use crate::sandbox::Sandbox;
use crate::threads;

const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

pub static SANDBOX: LazyLock<Arc<Sandbox>> = LazyLock::new(|| Arc::new(Sandbox::new(threads::count())));

/// The workspace that holds `path`, or else the only one below it.
pub fn open(path: &Path) -> Result<Snapshot> {
    let path = existing(path)?;
    let roots = open_all(std::slice::from_ref(&path))?;
    let snapshot = roots.snapshot_for(&path).or_else(|| roots.snapshots().exactly_one().ok());
    let snapshot = snapshot.with_context(|| {
        let names = roots.snapshots().map(|snapshot| shown(snapshot.root())).sorted().join(", ");
        format!("there are several workspaces here, so run this inside one of them: {names}")
    })?;
    check_settings(&snapshot)?;
    Ok(snapshot)
}

/// The workspaces that hold `paths`, and those below them.
pub fn open_all(paths: &[FilePath]) -> Result<&'static mut Roots> {
    // The process ends sooner than the model could be dropped.
    let roots = Box::leak(Box::new(Roots::new(SANDBOX.clone())));
    for path in paths {
        if disk::native(path).is_dir() {
            disk::discover(path).iter().for_each(|inside| _ = roots.open(inside));
        } else {
            roots.open(path);
        }
    }
    let places = paths.iter().map(|path| path.as_str()).join(", ");
    ensure!(
        roots.snapshots().next().is_some(),
        "found no Cortex module in {places}; a module is a folder with a manifest.yaml and definitions/"
    );
    Ok(roots)
}

pub fn existing(path: &Path) -> Result<FilePath> {
    let found = path.symlink_metadata().and_then(|_| disk::absolute(path));
    found.with_context(|| format!("cannot open {}", path.display()))
}

/// Going on with default settings would give results that the user did not ask for.
pub fn check_settings(snapshot: &Snapshot) -> Result<()> {
    let file = snapshot.files().get(&snapshot.root().join(settings::FILE_NAME));
    let Some((file, error)) = file.zip(cortex_analysis::rules::settings_errors(snapshot).into_iter().next()) else {
        return Ok(());
    };
    let (line, column) = report::place(file, error.range.start());
    bail!("{}:{line}:{column}: {}", shown(&file.path), error.message)
}

/// Does the work now, and again after each change. Its errors end nothing.
pub fn watch<T>(roots: &mut Roots, work: impl Fn(&mut Roots) -> Result<bool>) -> Result<T> {
    let mut watcher = Watcher::new();
    loop {
        if io::stdout().is_terminal() {
            print(CLEAR_SCREEN)?;
        }
        work(roots).map_or_else(|error| complain(&error), drop);
        write_to(io::stderr(), "Watching for changes.\n")?;
        while !roots.refresh(&watcher.wait(roots.places())) {}
    }
}

/// Each release replaces Google's files, so they are left alone unless the user has taken them on: in the settings, or
/// with a `named` path that lies within their namespace.
pub fn may_rewrite(snapshot: &Snapshot, named: &[FilePath], path: &FilePath) -> bool {
    let is_googles = |path: &FilePath| snapshot.project().is_in_google_namespace(path);
    !is_googles(path)
        || snapshot.settings().is_overridden(path)
        || named.iter().any(|named| path.is_within(named) && is_googles(named))
}
