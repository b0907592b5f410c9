//! Sends diagnostics in order, and only those that the client does not have yet.

use std::sync::Arc;

use cortex_analysis::rules::{Finding, Reach, Severity};
use cortex_model::path::FilePath;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticSeverity, DiagnosticTag, NumberOrString, PublishDiagnosticsParams, Url,
};

use crate::lsp::server::Server;
use crate::lsp::view::{View, ViewedFile};

pub const SOURCE: &str = "cortex";

pub(super) struct Publisher {
    shown: Mutex<FxHashMap<FilePath, Shown>>,
    outbox: UnboundedSender<Outgoing>,
}

/// What the client has for one file.
struct Shown {
    revision: u64,
    reach: Reach,
    params: PublishDiagnosticsParams,
}

enum Outgoing {
    Diagnostics(PublishDiagnosticsParams),
    EndOfRevision(u64),
}

impl Publisher {
    pub fn start(server: &Arc<Server>) -> Self {
        let (outbox, mut outgoing) = unbounded_channel();
        let (client, settled) = (server.client.clone(), server.settled.clone());
        server.runtime.spawn(async move {
            while let Some(message) = outgoing.recv().await {
                match message {
                    Outgoing::Diagnostics(PublishDiagnosticsParams { uri, diagnostics, version }) => {
                        client.publish_diagnostics(uri, diagnostics, version).await;
                    }
                    Outgoing::EndOfRevision(revision) => drop(settled.send_replace(revision)),
                }
            }
        });
        Self { shown: Mutex::default(), outbox }
    }

    /// How far a check of this file must reach to find again all that it shows.
    pub fn reach(&self, path: &FilePath) -> Reach {
        self.shown.lock().get(path).map_or(Reach::File, |shown| shown.reach)
    }

    pub fn is_behind(&self, path: &FilePath, revision: u64) -> bool {
        self.shown.lock().get(path).is_none_or(|shown| shown.revision < revision)
    }

    /// Each version of an open document gets an answer, even one that is the same as the last.
    pub fn publish(&self, view: &View, path: &FilePath, revision: u64, findings: Vec<Finding>) {
        let version = view.version(path);
        let Some(source) = view.source(path) else { return };
        let reach =
            if findings.iter().any(|finding| finding.rule.needs_index()) { Reach::Workspace } else { Reach::File };
        let diagnostics: Vec<_> = findings.into_iter().map(|finding| diagnostic(&source, finding)).collect();

        let mut shown = self.shown.lock();
        let before = shown.get(path);
        let is_blank = before.is_none() && version.is_none() && diagnostics.is_empty();
        if is_blank || before.is_some_and(|before| before.revision > revision) {
            return;
        }
        // A closed document keeps the client's spelling, under which it has its diagnostics.
        let uri =
            before.filter(|_| version.is_none()).map_or_else(|| view.uri(path), |before| before.params.uri.clone());
        let params = PublishDiagnosticsParams::new(uri, diagnostics, version);
        if let Some(before) = before.filter(|before| before.params.uri != params.uri) {
            self.clear(&before.params.uri);
        }
        if before.is_none_or(|before| before.params != params) {
            let _ = self.outbox.send(Outgoing::Diagnostics(params.clone()));
        }
        shown.insert(path.clone(), Shown { revision, reach, params });
    }

    /// Clears the diagnostics of all but `files`, which are those that exist at this revision.
    pub fn finish(&self, revision: u64, files: FxHashSet<&FilePath>) {
        let mut shown = self.shown.lock();
        for (_, gone) in shown.extract_if(|path, shown| shown.revision <= revision && !files.contains(path)) {
            self.clear(&gone.params.uri);
        }
        let _ = self.outbox.send(Outgoing::EndOfRevision(revision));
    }

    fn clear(&self, uri: &Url) {
        let _ = self.outbox.send(Outgoing::Diagnostics(PublishDiagnosticsParams::new(uri.clone(), Vec::new(), None)));
    }
}

fn diagnostic(source: &ViewedFile, finding: Finding) -> Diagnostic {
    let severity = match finding.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Info => DiagnosticSeverity::INFORMATION,
        Severity::Hint => DiagnosticSeverity::HINT,
    };
    Diagnostic {
        range: source.fault().unwrap_or_else(|| source.range(finding.location.range)),
        severity: Some(severity),
        code: Some(NumberOrString::String(finding.rule.name.into())),
        source: Some(SOURCE.into()),
        message: finding.message,
        tags: finding.rule.name.starts_with("unused-").then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..Diagnostic::default()
    }
}
