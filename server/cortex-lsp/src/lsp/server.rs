//! The state that all the server's threads share.

use std::sync::Arc;

use cortex_model::path::FilePath;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use tower_lsp::Client;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::proposals::Proposals;
use super::scratch::Scratch;
use super::session::Session;
use super::view::View;
use super::{diagnostics, internal_error, uri};
use crate::disk::{Roots, Survey, Waker, Watcher};
use crate::sandbox::Sandbox;
use crate::threads;

pub struct Server {
    pub client: Client,
    pub runtime: Handle,
    pub session: Mutex<Session>,
    /// Counts the changes of the session.
    pub revision: watch::Sender<u64>,
    /// The latest revision whose diagnostics have all been sent.
    pub settled: watch::Sender<u64>,
    /// Held while folders are searched for workspaces.
    pub search: tokio::sync::Mutex<()>,
    /// Where compiled SQL is put for the editor to open.
    pub scratch: Scratch,
    pub proposals: Proposals,
    /// Runs the file that the user is working on, so that it never queues behind the index.
    own_sandbox: Arc<Sandbox>,
    /// Runs all other files.
    pub index_sandbox: Arc<Sandbox>,
    watcher: Waker,
}

impl Server {
    pub fn start(client: Client, runtime: &Handle) -> Arc<Self> {
        let watcher = Watcher::new();
        let index_sandbox = Arc::new(Sandbox::new(threads::count()));
        let server = Arc::new(Self {
            client,
            runtime: runtime.clone(),
            session: Mutex::new(Session::new(Roots::new(index_sandbox.clone()))),
            revision: watch::Sender::new(0),
            settled: watch::Sender::new(0),
            search: tokio::sync::Mutex::new(()),
            scratch: Scratch::default(),
            proposals: Proposals::default(),
            own_sandbox: Arc::new(Sandbox::new(1)),
            index_sandbox,
            watcher: watcher.waker(),
        });
        server.own_sandbox.warm_up(1);
        diagnostics::start(&server);
        let shared = server.clone();
        threads::spawn("watch", move || shared.follow_disk(watcher));
        server
    }

    /// Changes the session. `change` tells whether the diagnostics have to be looked at again.
    pub fn update(&self, change: impl FnOnce(&mut Session) -> bool) {
        let mut session = self.session.lock();
        if change(&mut session) {
            self.revision.send_modify(|revision| *revision += 1);
        }
    }

    /// Opens the workspaces in and around `added`, and closes those that only `removed` kept open.
    pub async fn change_folders(self: &Arc<Self>, added: Vec<FilePath>, removed: &[FilePath]) {
        let _searching = self.search.lock().await;
        self.update(|session| {
            session.folders.retain(|folder| !removed.contains(folder) && !added.contains(folder));
            session.folders.extend(added);
            session.close_unused_roots()
        });
        let server = self.clone();
        let _ = self.compute(move || server.search_folders()).await;
    }

    /// Opens the workspaces that the folders hold by now, and closes those that are gone. The caller holds `search`.
    fn search_folders(&self) {
        let folders = self.session.lock().folders.clone();
        let survey = Survey::of(&folders);
        self.update(Session::close_unused_roots);
        for clue in &survey.clues {
            self.update(|session| session.roots.open(clue));
        }
        let mut session = self.session.lock();
        if session.survey.other_folders != survey.other_folders {
            self.watcher.wake();
        }
        session.survey = survey;
    }

    /// Catches up with the disk, now.
    pub fn refresh(&self, touched: &[FilePath]) {
        self.update(|session| session.roots.refresh(touched) | session.open_roots_of_documents());
    }

    /// Has the watcher take in the workspaces that were opened or closed.
    pub fn watch_roots(&self) {
        self.watcher.wake();
    }

    /// The workspace that `uri` lies in, and the path that it names. The search of the folders may not be there yet.
    pub fn locate(&self, uri: &Url) -> Option<(View, FilePath)> {
        let path = uri::to_path(uri)?;
        self.update(|session| session.roots.snapshot_for(&path).is_none() && session.roots.open(&path));
        Some((self.session.lock().view_for(&path)?, path))
    }

    /// The view with the sandbox that is kept free for the user's own file.
    pub fn in_own_sandbox(&self, view: View) -> View {
        View { snapshot: view.snapshot.using(self.own_sandbox.clone()), ..view }
    }

    /// Does `work` on another thread, unless the request is cancelled before it starts. A panic becomes an error.
    pub async fn compute<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        self.runtime.spawn_blocking(move || {
            if !sender.is_closed() {
                let _ = sender.send(work());
            }
        });
        receiver.await.map_err(|_| internal_error())
    }

    fn follow_disk(&self, mut watcher: Watcher) {
        loop {
            let places = self.session.lock().places();
            let touched = watcher.wait(places);
            self.refresh(&touched);
            let is_outdated = |survey: &Survey| touched.iter().any(|path| survey.is_outdated_by(path));
            if watcher.had_gap || is_outdated(&self.session.lock().survey) {
                let _searching = self.search.blocking_lock();
                self.search_folders();
            }
        }
    }
}
