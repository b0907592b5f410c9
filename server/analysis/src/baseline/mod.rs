//! The findings that a team has accepted for now, and which of today's findings they are.

mod identity;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use cortex_model::files::{Content, File};
use cortex_model::path::FilePath;
use cortex_model::project::layout;
use cortex_model::text::{BYTE_ORDER_MARK, Name};
use cortex_model::workspace::Snapshot;
use serde::{Deserialize, Serialize};

use self::identity::Identity;
use crate::edits::{Change, Refusal};
use crate::rules::Finding;

const VERSION: u64 = 1;

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    files: BTreeMap<FilePath, BTreeMap<Identity, Entry>>,
}

/// The findings of one file, in their order.
#[derive(Default)]
pub struct Sorted {
    pub new: Vec<Finding>,
    pub accepted: Vec<Finding>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    files: BTreeMap<String, Vec<Entry>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry {
    rule: String,
    code: String,
    message: String,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    others: BTreeSet<Name>,
    count: usize,
}

pub fn path(snapshot: &Snapshot) -> FilePath {
    snapshot.root().join(layout::BASELINE)
}

impl Baseline {
    /// That of a workspace, which is empty if it has no such file.
    pub fn load(snapshot: &Snapshot) -> Result<Self, Refusal> {
        let mut baseline = Self::default();
        let Some(file) = snapshot.files().get(&path(snapshot)) else { return Ok(baseline) };
        for (name, entries) in read(file).map_err(Refusal)?.files {
            let path = snapshot.root().join(&name);
            entries.into_iter().for_each(|entry| baseline.insert(&path, entry));
        }
        Ok(baseline)
    }

    /// Whether the file is of a later format, and so must not be replaced.
    pub fn is_from_later_release(snapshot: &Snapshot) -> bool {
        snapshot.files().get(&path(snapshot)).and_then(|file| later_version(file)).is_some()
    }

    /// Of findings that cannot be told apart, as many are accepted as were recorded, and the last ones are new.
    pub fn sort(&self, file: &File, findings: Vec<Finding>) -> Sorted {
        let Some(entries) = self.files.get(&file.path) else { return Sorted { new: findings, accepted: Vec::new() } };
        let mut left: BTreeMap<_, _> =
            entries.iter().map(|(identity, entry)| (identity, (entry, entry.count))).collect();
        let (accepted, new) = findings.into_iter().partition(|finding| {
            let found = Entry::new(file, finding);
            let room = identity_among(entries, &found).and_then(|identity| left.get_mut(identity));
            let room = room.filter(|(entry, count)| *count > 0 && entry.covers_others_of(&found));
            room.map(|(_, count)| *count -= 1).is_some()
        });
        Sorted { new, accepted }
    }

    pub fn has_entry_for(&self, file: &File, finding: &Finding) -> bool {
        self.files.get(&file.path).is_some_and(|entries| identity_among(entries, &Entry::new(file, finding)).is_some())
    }

    pub fn remove_entry_for(&mut self, file: &File, finding: &Finding) {
        if let Some(entries) = self.files.get_mut(&file.path)
            && let Some(identity) = identity_among(entries, &Entry::new(file, finding)).cloned()
        {
            entries.remove(&identity);
        }
    }

    /// How many findings it records for the files and rules that `is_counted` picks.
    pub fn count(&self, is_counted: impl Fn(&FilePath, &str) -> bool) -> usize {
        let entries = self.files.iter().flat_map(|(path, entries)| entries.values().map(move |entry| (path, entry)));
        let counted = entries.filter(|(path, entry)| is_counted(path, &entry.rule));
        counted.fold(0, |sum, (_, entry)| sum.saturating_add(entry.count))
    }

    /// Drops the entries of the files and rules that `is_dropped` picks.
    pub fn remove(&mut self, is_dropped: impl Fn(&FilePath, &str) -> bool) {
        for (path, entries) in &mut self.files {
            entries.retain(|_, entry| !is_dropped(path, &entry.rule));
        }
    }

    pub fn accept(&mut self, file: &File, finding: &Finding) {
        self.insert(&file.path, Entry::new(file, finding));
    }

    /// The change that stores it.
    pub fn save(&self, snapshot: &Snapshot) -> Change {
        let used = self.files.iter().filter(|(_, entries)| !entries.is_empty());
        let files = used.map(|(path, entries)| (relative(path, snapshot.root()), entries.values().cloned().collect()));
        let text = format!("{:#}\n", serde_json::json!(Stored { version: VERSION, files: files.collect() }));
        let mut change = Change::default();
        match snapshot.files().get(&path(snapshot)) {
            Some(file) if file.bytes() == text.as_bytes() => {}
            Some(file) => change.rewrite(file, &text),
            None => change.create(&path(snapshot), text),
        }
        change
    }

    fn insert(&mut self, path: &FilePath, entry: Entry) {
        let same = self.files.entry(path.clone()).or_default().entry(entry.identity());
        let same = same.or_insert_with(|| Entry { count: 0, ..entry.clone() });
        same.count = same.count.saturating_add(entry.count);
        same.others.extend(entry.others);
    }
}

impl Entry {
    fn new(file: &File, finding: &Finding) -> Self {
        Self {
            rule: finding.rule.name.to_owned(),
            code: identity::code(file, finding.location.range),
            message: identity::statement(&finding.message),
            others: finding.others.iter().cloned().collect(),
            count: 1,
        }
    }

    /// Mending one of them leaves a finding accepted. An entry that lists none holds as many as its message counts.
    fn covers_others_of(&self, found: &Self) -> bool {
        let first = identity::split_first_name(&self.message).map(|(name, _)| name);
        found.others.iter().all(|name| self.others.contains(name) || Some(name.as_str()) == first)
            || self.others.is_empty() && self.message == found.message
    }

    /// Mending the first of several moves their finding to the next.
    fn has_moved_to(&self, found: &Self) -> bool {
        if self.others.is_empty() || self.rule != found.rule {
            return false;
        }
        let [own, moved] = [self, found].map(|entry| identity::split_first_name(&entry.message));
        let subjects = |rest| Identity::new(&self.rule, "", rest);
        own.zip(moved)
            .is_some_and(|((_, rest), (name, same))| self.others.contains(name) && subjects(rest) == subjects(same))
    }

    fn identity(&self) -> Identity {
        Identity::new(&self.rule, &self.code, &self.message)
    }
}

fn identity_among<'a>(entries: &'a BTreeMap<Identity, Entry>, found: &Entry) -> Option<&'a Identity> {
    let same = entries.get_key_value(&found.identity());
    same.or_else(|| entries.iter().find(|(_, entry)| entry.has_moved_to(found))).map(|(identity, _)| identity)
}

fn read(file: &File) -> Result<Stored, String> {
    if let Content::Unreadable(cause) = &file.content {
        return Err(cause.to_string());
    }
    if let Some(version) = later_version(file) {
        return Err(format!("it has format {version}, which needs a later release of cortex-lsp"));
    }
    let has_conflict = || memchr::memmem::find(file.bytes(), b"\n<<<<<<< ").is_some();
    serde_json::from_slice(json(file)).map_err(|error| {
        let cause = if has_conflict() { "it has a merge conflict".to_owned() } else { error.to_string() };
        format!("{cause}; mend it, or write it anew with `cortex-lsp check --update-baseline`")
    })
}

fn later_version(file: &File) -> Option<u64> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }
    serde_json::from_slice::<Header>(json(file)).ok().map(|header| header.version).filter(|found| *found > VERSION)
}

fn json(file: &File) -> &[u8] {
    file.bytes().strip_prefix(BYTE_ORDER_MARK.to_string().as_bytes()).unwrap_or(file.bytes())
}

/// A namespace may lie outside the root.
fn relative(path: &FilePath, root: &FilePath) -> String {
    path.path_from(root).unwrap_or_else(|| path.to_string())
}
