//! A change to several files, which is applied whole or not at all.

use std::collections::BTreeMap;

use cortex_model::files::{Content, File, Files};
use cortex_model::path::FilePath;
use cortex_model::text::{TextEdit, TextSize};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use super::text_diff::{apply, difference};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Change {
    /// In order of position, and all against the text before the change. Insertions at one place keep their order.
    pub edits: BTreeMap<FilePath, Vec<TextEdit>>,
    pub created: BTreeMap<FilePath, String>,
    /// Old and new paths. Files are renamed after they are edited.
    pub renamed: Vec<(FilePath, FilePath)>,
}

/// Why something cannot be done, as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

impl Change {
    pub fn of(path: &FilePath, edits: impl IntoIterator<Item = TextEdit>) -> Self {
        let mut change = Self::default();
        change.edit(path, edits);
        change
    }

    /// The smallest edits that give a file a new text.
    pub fn rewrite(&mut self, file: &File, text: &str) {
        self.edit(&file.path, difference(file.text(), text));
    }

    /// Adds edits. One that is already there counts once, as variants often ask for the same.
    pub fn edit(&mut self, path: &FilePath, edits: impl IntoIterator<Item = TextEdit>) {
        let place = |edit: &TextEdit| (edit.range.start(), edit.range.end());
        let mut all = self.edits.remove(path).unwrap_or_default();
        for edit in edits.into_iter().sorted_by_key(place) {
            let position = all.partition_point(|other| place(other) <= place(&edit));
            if !all[..position].iter().rev().take_while(|other| other.range == edit.range).contains(&edit) {
                all.insert(position, edit);
            }
        }
        if !all.is_empty() {
            self.edits.insert(path.clone(), all);
        }
    }

    pub fn create(&mut self, path: &FilePath, text: impl Into<String>) {
        self.created.insert(path.clone(), text.into());
    }

    pub fn merge(&mut self, other: Self) {
        for (path, edits) in other.edits {
            self.edit(&path, edits);
        }
        self.created.extend(other.created);
        self.renamed.extend(other.renamed);
    }

    /// Takes in `other`, unless both edit one place or create one file in different ways, or either renames a file.
    pub fn merge_unless_conflicting(&mut self, other: Self) {
        let collides = |path: &FilePath, edit: &TextEdit| {
            let mine = self.edits.get(path).map_or(&[][..], Vec::as_slice);
            // The same new line can be inserted before a line break or after it.
            let reach = TextSize::of("\r\n");
            let from_edit = &mine[mine.partition_point(|mine| mine.range.end() + reach < edit.range.start())..];
            from_edit.iter().take_while(|mine| mine.range.start() <= edit.range.end() + reach).any(|mine| mine != edit)
        };
        let conflicts = other.edits.iter().any(|(path, edits)| edits.iter().any(|edit| collides(path, edit)))
            || other.created.iter().any(|(path, text)| self.created.get(path).is_some_and(|mine| mine != text))
            || !self.is_empty() && self.renamed.len() + other.renamed.len() > 0;
        if !conflicts {
            self.merge(other);
        }
    }

    /// The workspace as it would be after this change, unless the edits do not fit.
    pub fn applied_to(&self, snapshot: &Snapshot) -> Option<Snapshot> {
        let files = snapshot.files();
        self.check_paths(files).ok()?;
        let mut contents = BTreeMap::new();
        for (path, text) in self.new_texts(files)? {
            let content = Content::from(text.as_str());
            contents.extend(files.names_in_step(&path).map(|name| (name.clone(), Some(content.clone()))));
        }
        for (old, new) in &self.renamed {
            let edited = contents.insert(old.clone(), None);
            let content = edited.unwrap_or_else(|| Some(files.get(old)?.content.clone()))?;
            contents.insert(new.clone(), Some(content));
        }
        Some(snapshot.with_files(contents))
    }

    /// The same change, in which a file that has several names is edited only under the first.
    pub fn one_per_file(mut self, files: &Files) -> Self {
        let first_name = |path: &FilePath| files.names_in_step(path).next().filter(|first| *first != path).cloned();
        let linked = self.edits.keys().filter_map(|path| Some((path.clone(), first_name(path)?))).collect_vec();
        for (path, first) in linked {
            let edits = self.edits.remove(&path).unwrap_or_default();
            self.edit(&first, edits);
        }
        self
    }

    /// The change as it is carried out, if it can be: a linked folder shows a new or renamed file under each name.
    pub fn for_disk(&self, files: &Files) -> Result<Self, Refusal> {
        self.check_paths(files)?;
        let Self { edits, created, renamed } = self.clone().one_per_file(files);
        let created = files.links().one_per_entry(created).into_iter().collect();
        Ok(Self { edits, created, renamed: files.links().one_per_entry(renamed) })
    }

    /// Refuses to write what could not be read or lies outside, and to break a link.
    pub fn check_paths(&self, files: &Files) -> Result<(), Refusal> {
        for path in self.paths().chain(self.renamed.iter().map(|(_, new)| new)) {
            if let Some((path, cause)) = files.unreadable_at(path) {
                return Err(Refusal(format!("Nothing can be written to {path}: {cause}")));
            }
            if let Some(link) = files.links().exit_above(path) {
                return Err(Refusal(format!("Nothing can be written to {link}, which leads out of the workspace")));
            }
        }
        match self.renamed.iter().find_map(|(old, new)| files.links().broken_by_rename(old, new)) {
            Some(link) => Err(Refusal(format!("That would break the symbolic link {link}"))),
            None => Ok(()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.created.is_empty() && self.renamed.is_empty()
    }

    /// The files that are edited or created.
    pub fn paths(&self) -> impl Iterator<Item = &FilePath> {
        self.edits.keys().chain(self.created.keys())
    }

    /// The text of each edited or created file, or `None` if edits overlap or do not fit their file.
    pub fn new_texts(&self, files: &Files) -> Option<Vec<(FilePath, String)>> {
        let edits = Self { edits: self.edits.clone(), ..Self::default() }.one_per_file(files).edits;
        let edited = edits.iter().map(|(path, edits)| Some((path.clone(), apply(files.get(path)?.text(), edits)?)));
        edited.chain(self.created.clone().into_iter().map(Some)).collect()
    }
}

impl FromIterator<Change> for Change {
    fn from_iter<I: IntoIterator<Item = Change>>(changes: I) -> Self {
        let mut edits: BTreeMap<FilePath, Vec<TextEdit>> = BTreeMap::new();
        let mut all = Self::default();
        for mut change in changes {
            for (path, more) in std::mem::take(&mut change.edits) {
                edits.entry(path).or_default().extend(more);
            }
            all.merge(change);
        }
        all.merge(Self { edits, ..Self::default() });
        all
    }
}
