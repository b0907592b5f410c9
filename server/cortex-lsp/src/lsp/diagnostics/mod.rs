//! Decides which file is checked when.
//!
//! One thread checks the documents that were just edited, at once. When it has caught up, a second checks the other
//! open ones, and everything else once the typing pauses. It gives up as soon as the session changes again. What it had
//! worked out stays in the analysis's caches.

mod baselines;
mod publisher;

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use cortex_analysis::rules::Reach;
use cortex_model::path::FilePath;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::baselines::Baselines;
use self::publisher::Publisher;
pub use self::publisher::SOURCE;
use super::progress::Progress;
use super::server::Server;
use super::view::View;
use crate::guard::{self, guarded};
use crate::threads;

/// Going through all files after each keystroke would take a core from the next one.
const TYPING_PAUSE: Duration = Duration::from_millis(75);
/// A change that comes later than this after the last one stands alone, as a paste or a checkout does.
const SLOWEST_TYPING: Duration = Duration::from_millis(300);

struct Scheduler {
    server: Arc<Server>,
    publisher: Publisher,
    baselines: Baselines,
}

/// Every workspace at one revision, each with the files that it answers for.
struct Round {
    revision: u64,
    workspaces: Vec<(View, Vec<FilePath>)>,
}

pub fn start(server: &Arc<Server>) {
    let (publisher, baselines) = (Publisher::start(server), Baselines::default());
    let scheduler = Arc::new(Scheduler { server: server.clone(), publisher, baselines });
    let (caught_up, revisions) = mpsc::channel();
    let background = scheduler.clone();
    threads::spawn("edited files", move || scheduler.follow_edits(&caught_up));
    threads::spawn("other files", move || background.follow_rounds(&revisions));
}

impl Scheduler {
    fn follow_edits(&self, caught_up: &mpsc::Sender<u64>) {
        let mut revisions = self.server.revision.subscribe();
        loop {
            let mut session = self.server.session.lock();
            let revision = *revisions.borrow_and_update();
            let next = session.edited.pop().map(|path| (session.view_for(&path), path));
            drop(session);
            match next {
                Some((Some(view), path)) => self.check_quickly(&self.server.in_own_sandbox(view), &path, revision),
                Some((None, _)) => {}
                None => {
                    let _ = caught_up.send(revision);
                    let _ = self.server.runtime.block_on(revisions.changed());
                }
            }
        }
    }

    fn follow_rounds(&self, revisions: &mpsc::Receiver<u64>) {
        // One core is left to the user's typing.
        let pool = threads::pool((threads::count() - 1).max(1)).build().expect("the system should allow more threads");
        let mut indexed = FxHashSet::default();
        let mut watched = Vec::new();
        let mut progress = None;
        let mut last_change: Option<Instant> = None;
        let after_pause = |first| {
            let is_typing = last_change.is_some_and(|last| last.elapsed() < SLOWEST_TYPING);
            let pause = if is_typing { TYPING_PAUSE } else { Duration::ZERO };
            let changes = std::iter::once(first).chain(std::iter::from_fn(|| revisions.recv_timeout(pause).ok()));
            let last = changes.inspect(|revision| self.check_open(*revision)).last().unwrap_or(first);
            last_change = Some(Instant::now());
            last
        };
        for round in revisions.iter().map(after_pause).filter_map(|revision| self.round(revision)) {
            let roots: Vec<_> = round.workspaces.iter().map(|(view, _)| view.snapshot.root().clone()).collect();
            if roots != watched {
                self.server.watch_roots();
                watched.clone_from(&roots);
            }
            if progress.is_none()
                && self.server.session.lock().support.progress
                && !roots.iter().all(|root| indexed.contains(root))
            {
                progress = Some(Progress::begin(&self.server.client, &self.server.runtime));
            }
            if pool.install(|| self.check_all(&round, progress.as_ref())).is_some() {
                if !roots.iter().all(|root| indexed.contains(root)) {
                    // Or else each thread would keep the memory that it needed for the largest file.
                    pool.broadcast(|_| mimalloc::collect(true));
                }
                (indexed, progress) = (roots.into_iter().collect(), None);
                self.server.index_sandbox.rest();
                let files: FxHashSet<_> = round.workspaces.iter().flat_map(|(_, files)| files).collect();
                let checker = self.server.session.lock().checker.clone();
                checker.keep_only(|path| files.contains(path));
                self.publisher.finish(round.revision, files);
            }
        }
    }

    /// The other open documents may be in view, so they do not wait for the typing to pause.
    fn check_open(&self, revision: u64) {
        let session = self.server.session.lock();
        // One that waits for the index would keep the others waiting.
        let is_due =
            |path: &&FilePath| self.publisher.is_behind(path, revision) && self.publisher.reach(path) == Reach::File;
        let due = session.open_paths().filter(is_due).filter_map(|path| Some((session.view_for(path)?, path.clone())));
        let due: Vec<_> = due.collect();
        drop(session);
        for (view, path) in due.iter().take_while(|_| self.if_current(revision).is_some()) {
            self.check_quickly(view, path, revision);
        }
    }

    fn round(&self, revision: u64) -> Option<Round> {
        let session = self.server.session.lock();
        self.if_current(revision)?;
        let with_files = |view: View| (session.roots.own_files(&view.snapshot), view);
        let workspaces = session.views().into_iter().map(with_files).map(|(files, view)| (view, files)).collect();
        Some(Round { revision, workspaces })
    }

    /// `None` if a newer revision came first.
    fn check_all(&self, round: &Round, progress: Option<&Progress>) -> Option<()> {
        let files = round.workspaces.iter().flat_map(|(view, files)| files.iter().map(move |path| (view, path)));
        let files: Vec<_> = files.collect();
        // The rules that need the index would build it in one go, which could not be given up halfway.
        let advance = progress.map(|progress| progress.steps(files.len()));
        files.par_iter().try_for_each(|(view, path)| {
            self.if_current(round.revision)?;
            guarded(|| view.checker.prepare(&view.snapshot, path));
            advance.iter().for_each(|advance| advance());
            Some(())
        })?;
        files.par_iter().try_for_each(|(view, path)| {
            self.if_current(round.revision).map(|()| self.check(view, path, Reach::Workspace, round.revision))
        })
    }

    /// Leaves out the rules that need the index, unless what one of them shows would then flicker.
    fn check_quickly(&self, view: &View, path: &FilePath, revision: u64) {
        if view.snapshot.files().contains(path) {
            self.check(view, path, self.publisher.reach(path), revision);
        }
    }

    fn check(&self, view: &View, path: &FilePath, reach: Reach, revision: u64) {
        let findings = guard::findings(&view.checker, &view.snapshot, path, reach);
        let findings = self.baselines.apply(&view.snapshot, path, findings);
        let is_edited_since = self.if_current(revision).is_none() && self.server.session.lock().edited.contains(path);
        if !is_edited_since {
            self.publisher.publish(view, path, revision, findings);
        }
    }

    fn if_current(&self, revision: u64) -> Option<()> {
        (*self.server.revision.borrow() == revision).then_some(())
    }
}
