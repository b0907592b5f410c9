//! What a check hands in: a place, a message, and the name of a fix.

use std::fmt;
use std::sync::Arc;

use super::{Rule, Severity};
use crate::edits::{self, Change};
use crate::snapshot::Snapshot;
use crate::text::{Name, TextRange};

pub(crate) struct Findings {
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
}

/// A fix by name. Its edits are computed only when someone asks for them.
#[derive(Clone)]
pub struct Fix {
    pub title: String,
    /// Whether it changes no table's rows or columns.
    pub safe: bool,
    /// Whether other fixes in its file must wait for it, as they would write a name that it changes.
    pub(super) goes_first: bool,
    /// The name that it gives back to a column whose annotation still has it.
    pub(super) restores: Option<Name>,
    pub(super) compute: Arc<Compute>,
}

type Compute = dyn Fn(&Snapshot) -> Option<Change> + Send + Sync;

impl Findings {
    /// `range` is in the file being checked; `QueryView::source` leads there from the SQL.
    pub(super) fn report(&mut self, range: TextRange, message: impl Into<String>) -> &mut Report {
        let rule = self.rule;
        self.reports.push_mut(Report { rule, severity: rule.severity, range, message: message.into(), fix: None })
    }
}

impl Report {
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
        self.offer(title.into(), true, Arc::new(compute))
    }

    pub(super) fn unsafe_fix(
        &mut self,
        title: impl Into<String>,
        compute: impl Fn(&Snapshot) -> Option<Change> + Send + Sync + 'static,
    ) -> &mut Self {
        self.offer(title.into(), false, Arc::new(compute))
    }

    fn offer(&mut self, title: String, safe: bool, compute: Arc<Compute>) -> &mut Self {
        self.fix = Some(Fix { title, safe, goes_first: false, restores: None, compute });
        self
    }

    pub(super) fn goes_first(&mut self) -> &mut Self {
        self.fix.iter_mut().for_each(|fix| fix.goes_first = true);
        self
    }

    pub(super) fn restores(&mut self, name: Option<Name>) {
        if let Some(fix) = &mut self.fix {
            fix.restores = name;
        }
    }

    /// A safe fix whose edits are cheap enough to have been made already.
    pub(super) fn safe_change(&mut self, title: impl Into<String>, change: Change) -> &mut Self {
        self.safe_fix(title, move |_| Some(change.clone()))
    }

    /// Likewise, an unsafe one.
    pub(super) fn unsafe_change(&mut self, title: impl Into<String>, change: Change) -> &mut Self {
        self.unsafe_fix(title, move |_| Some(change.clone()))
    }
}

impl Fix {
    /// The edits, unless they cannot be made or would break something. `snapshot` is the one that was checked.
    pub fn change(&self, snapshot: &Snapshot) -> Option<Change> {
        (self.compute)(snapshot).filter(|change| !change.is_empty() && edits::is_harmless(snapshot, change))
    }
}

impl fmt::Debug for Fix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.title)
    }
}
