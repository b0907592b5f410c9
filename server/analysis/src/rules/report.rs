//! What a check hands in: a place, a message, and the name of a fix.

use std::fmt;
use std::sync::{Arc, OnceLock};

use cortex_model::path::FilePath;
use cortex_model::text::{Name, TextRange};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use super::{Checker, Rule, Severity};
use crate::edits::columns::{Respelling, respell};
use crate::edits::config::register_module;
use crate::edits::rename::rename_columns;
use crate::edits::{self, Change, proof};
use crate::mentions::Product;

const FEW_READERS: usize = 10;

pub(crate) struct Findings<'a> {
    pub(super) checker: &'a Checker,
    pub(super) rule: &'static Rule,
    pub(super) reports: Vec<Report>,
}

#[derive(Clone, Debug)]
pub(crate) struct Report {
    pub(super) rule: &'static Rule,
    pub(super) severity: Severity,
    pub(super) range: TextRange,
    pub(super) message: String,
    pub(super) fix: Option<Fix>,
    pub(super) others: Vec<Name>,
    /// Whether it leaves nothing else to say about its file.
    pub(super) is_sole: bool,
    /// Whether it falls away if the column that it points at gets back a name that it has lost.
    pub(super) rests_on_name: bool,
    /// Whether it marks SQL that no rule could look at.
    pub(super) is_unchecked: bool,
}

/// A fix by name. Its edits are computed only when someone asks for them.
#[derive(Clone)]
pub struct Fix {
    pub title: String,
    /// Whether it changes no table's rows or columns. It is applied only where `proof` shows that.
    pub safe: bool,
    pub(super) edits: Arc<Edits>,
    /// Present for a fix in a definition.
    pub(super) peers: Option<Arc<Peers>>,
}

/// The fixes that one rule offers for one place of a definition, one for each time that a run prints that place.
pub(super) struct Peers {
    path: FilePath,
    fixes: Vec<Arc<Edits>>,
    agree: OnceLock<bool>,
}

pub(super) enum Edits {
    Ready(Change),
    Deferred(Box<Compute>),
    /// Told apart so that many can be made in one pass.
    Rename(ColumnRename),
    /// Likewise.
    Respell(FilePath, Respelling),
    /// Likewise: lists the module of this manifest in the config.
    Register(FilePath),
}

type Compute = dyn Fn(&Snapshot) -> Option<Change> + Send + Sync;

pub(super) struct ColumnRename {
    pub table: Product,
    pub old: Name,
    pub new: Name,
    /// Whether it gives back a name that the column has lost and its annotation still has.
    pub restores: bool,
}

impl Findings<'_> {
    /// `range` is in the file being checked; `QueryView::source` leads there from the SQL.
    pub(super) fn report(&mut self, range: TextRange, message: impl Into<String>) -> &mut Report {
        let (rule, message) = (self.rule, message.into());
        self.reports.push_mut(Report {
            rule,
            severity: rule.severity,
            range,
            message,
            fix: None,
            others: Vec::new(),
            is_sole: false,
            rests_on_name: false,
            is_unchecked: false,
        })
    }
}

impl Report {
    /// Two reports that agree in this are one.
    pub(super) fn identity(&self) -> (&'static str, TextRange, String) {
        (self.rule.name, self.range, self.message.clone())
    }

    pub(super) fn also_about(&mut self, others: &[Name]) -> &mut Self {
        self.others = others.to_vec();
        self
    }

    pub(super) fn sole(&mut self) -> &mut Self {
        self.is_sole = true;
        self
    }

    pub(super) fn resting_on_name(&mut self) -> &mut Self {
        self.rests_on_name = true;
        self
    }

    /// Departs from the rule's default.
    pub(super) fn severity(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    /// `compute` must not hold a snapshot or a view, as reports outlive them; see the views' `defer`.
    pub(super) fn safe_fix(
        &mut self,
        title: impl Into<String>,
        compute: impl Fn(&Snapshot) -> Option<Change> + Send + Sync + 'static,
    ) -> &mut Self {
        self.offer(title.into(), true, Edits::Deferred(Box::new(compute)))
    }

    pub(super) fn unsafe_fix(
        &mut self,
        title: impl Into<String>,
        compute: impl Fn(&Snapshot) -> Option<Change> + Send + Sync + 'static,
    ) -> &mut Self {
        self.offer(title.into(), false, Edits::Deferred(Box::new(compute)))
    }

    /// A safe fix whose edits are cheap enough to have been made already.
    pub(super) fn safe_change(&mut self, title: impl Into<String>, change: Change) -> &mut Self {
        self.offer(title.into(), true, Edits::Ready(change))
    }

    /// Likewise, an unsafe one.
    pub(super) fn unsafe_change(&mut self, title: impl Into<String>, change: Change) -> &mut Self {
        self.offer(title.into(), false, Edits::Ready(change))
    }

    pub(super) fn rename_column(&mut self, rename: ColumnRename) -> &mut Self {
        self.offer(format!("Rename to `{}` in every file that uses it", rename.new), false, Edits::Rename(rename))
    }

    pub(super) fn respell(&mut self, path: &FilePath, respelling: Respelling) -> &mut Self {
        self.offer(format!("Change to `{}`", respelling.new), false, Edits::Respell(path.clone(), respelling))
    }

    pub(super) fn register_module(&mut self, manifest: &FilePath) -> &mut Self {
        self.offer("Register the module in config.yaml".to_owned(), false, Edits::Register(manifest.clone()))
    }

    fn offer(&mut self, title: String, safe: bool, edits: Edits) -> &mut Self {
        self.fix = Some(Fix { title, safe, edits: Arc::new(edits), peers: None });
        self
    }
}

impl Fix {
    /// The edits, unless they cannot be made or would break something. `snapshot` is the one that was checked.
    pub fn change(&self, snapshot: &Snapshot) -> Option<Change> {
        let test = if self.safe { proof::is_safe } else { edits::is_harmless };
        self.unverified_change(snapshot).filter(|change| test(snapshot, change))
    }

    /// Marks as unsafe an edit that a YAML alias would carry to other places.
    pub(super) fn into_offer(self, snapshot: &Snapshot) -> Self {
        let spreads =
            matches!(&*self.edits, Edits::Ready(change) if self.safe && !proof::spares_aliases(snapshot, change));
        Self { safe: self.safe && !spreads, ..self }
    }

    pub(super) fn unverified_change(&self, snapshot: &Snapshot) -> Option<Change> {
        let change = self.edits.change(snapshot)?;
        // A safe fix and a rename have proofs of their own.
        let needs_peers = !self.safe && matches!(*self.edits, Edits::Ready(_) | Edits::Deferred(_));
        let peers = self.peers.as_ref().filter(|_| needs_peers);
        peers.is_none_or(|peers| peers.support(snapshot, &change)).then_some(change)
    }

    /// Whether working out the edits takes long, as it does for a column that many definitions may read.
    pub fn is_costly(&self, snapshot: &Snapshot) -> bool {
        let Some(ColumnRename { table, .. }) = self.as_rename() else { return false };
        let files = snapshot.project().definitions().filter_map(|path| snapshot.files().get(path));
        files.filter(|file| file.text().contains(table.name.as_str())).nth(FEW_READERS).is_some()
    }

    pub(super) fn as_rename(&self) -> Option<&ColumnRename> {
        if let Edits::Rename(rename) = &*self.edits { Some(rename) } else { None }
    }

    pub(super) fn as_respelling(&self) -> Option<&Respelling> {
        if let Edits::Respell(_, respelling) = &*self.edits { Some(respelling) } else { None }
    }
}

impl Edits {
    fn change(&self, snapshot: &Snapshot) -> Option<Change> {
        let change = match self {
            Self::Ready(change) => change.clone(),
            Self::Deferred(compute) => compute(snapshot)?,
            Self::Rename(ColumnRename { table, old, new, .. }) => rename_columns(snapshot, table, [(old, new)]).ok()?,
            Self::Respell(path, respelling) => respell(snapshot, path, &[respelling])?,
            Self::Register(manifest) => {
                register_module(snapshot.project(), snapshot.project().module_at(manifest)?).ok()?
            }
        };
        (!change.is_empty()).then_some(change)
    }
}

impl Peers {
    pub(super) fn new(path: &FilePath, fixes: Vec<Arc<Edits>>) -> Self {
        Self { path: path.clone(), fixes, agree: OnceLock::new() }
    }

    /// An edit reaches every printing of its text, so each of them must have asked for it.
    fn support(&self, snapshot: &Snapshot, change: &Change) -> bool {
        let Some((definition, own)) = snapshot.definition(&self.path).zip(change.edits.get(&self.path)) else {
            return true;
        };
        let printings = own.iter().map(|edit| edits::printings(&definition, edit.range.start())).max().unwrap_or(0);
        let agree = || self.fixes.iter().map(|fix| fix.change(snapshot)?.edits.remove(&self.path)).all_equal();
        printings <= 1 || printings <= self.fixes.len() && *self.agree.get_or_init(agree)
    }
}

impl fmt::Debug for Fix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.title)
    }
}
