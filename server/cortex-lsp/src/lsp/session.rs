//! What the client has opened: its folders, its documents, and the workspaces that they lie in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cortex_analysis::rules::Checker;
use cortex_model::path::FilePath;
use cortex_model::workspace::Snapshot;
use tower_lsp::lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Url};

use super::document::Document;
use super::support::Support;
use super::uri;
use super::view::View;
use crate::disk::{self, Roots, Survey, WatchedFolder};

pub struct Session {
    pub support: Support,
    pub folders: Vec<FilePath>,
    /// The latest search of the folders.
    pub survey: Survey,
    pub roots: Roots,
    pub checker: Checker,
    documents: Arc<BTreeMap<FilePath, Document>>,
    /// The documents whose latest text has not been taken for checking, the most recently edited last.
    pub edited: Vec<FilePath>,
}

/// The methods that return a `bool` tell whether the diagnostics have to be looked at again.
impl Session {
    pub fn new(roots: Roots) -> Self {
        Self {
            support: Support::default(),
            folders: Vec::new(),
            survey: Survey::default(),
            roots,
            checker: Checker::default(),
            documents: Arc::default(),
            edited: Vec::new(),
        }
    }

    pub fn open(&mut self, item: TextDocumentItem) -> bool {
        let Some(path) = uri::to_path(&item.uri) else { return false };
        let document = Document { uri: item.uri, version: item.version, text: item.text.into() };
        Arc::make_mut(&mut self.documents).insert(path.clone(), document);
        self.take_text(&path);
        self.roots.open(&path);
        true
    }

    /// An edit to a document that was never opened has no text to apply to, and is dropped.
    pub fn change(&mut self, params: &DidChangeTextDocumentParams) -> bool {
        let Some(path) = uri::to_path(&params.text_document.uri) else { return false };
        let Some(document) = Arc::make_mut(&mut self.documents).get_mut(&path) else { return false };
        document.version = params.text_document.version;
        for change in &params.content_changes {
            document.apply(change, self.support.encoding);
        }
        self.take_text(&path) || self.roots.snapshot_for(&path).is_some_and(|snapshot| snapshot.files().contains(&path))
    }

    pub fn close(&mut self, uri: &Url) -> bool {
        let Some(path) = uri::to_path(uri) else { return false };
        Arc::make_mut(&mut self.documents).remove(&path);
        self.roots.discard_unsaved(&path);
        self.close_unused_roots();
        true
    }

    pub fn close_unused_roots(&mut self) -> bool {
        self.roots.keep_only(self.folders.iter().chain(self.documents.keys()))
    }

    /// A document can come to lie in a workspace after it was opened, as when its module gets a manifest.
    pub fn open_roots_of_documents(&mut self) -> bool {
        self.documents.keys().fold(false, |has_opened, path| self.roots.open(path) | has_opened)
    }

    /// What the workspaces read, and the other folders in which one may appear.
    pub fn places(&self) -> BTreeSet<WatchedFolder> {
        let mut places = self.roots.places();
        let is_read = |folder: &FilePath| places.iter().any(|place| place.is_deep && folder.is_within(&place.folder));
        let others: Vec<_> = self.survey.other_folders.iter().filter(|folder| !is_read(folder)).cloned().collect();
        places.extend(others.into_iter().map(|folder| WatchedFolder { folder, is_deep: false }));
        places
    }

    pub fn open_paths(&self) -> impl Iterator<Item = &FilePath> {
        self.documents.keys()
    }

    pub fn view_for(&self, path: &FilePath) -> Option<View> {
        self.roots.snapshot_for(path).map(|snapshot| View { subject: Some(path.clone()), ..self.view(snapshot) })
    }

    pub fn views(&self) -> Vec<View> {
        self.roots.snapshots().map(|snapshot| self.view(snapshot)).collect()
    }

    fn view(&self, snapshot: Snapshot) -> View {
        let (checker, documents) = (self.checker.clone(), self.documents.clone());
        View { snapshot, checker, documents, support: self.support, subject: None }
    }

    fn take_text(&mut self, path: &FilePath) -> bool {
        self.edited.retain(|other| other != path);
        self.edited.push(path.clone());
        self.roots.set_unsaved(path, disk::text_content(&String::from(&self.documents[path].text)))
    }
}
