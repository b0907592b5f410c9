//! Which definitions may publish or read a table, so that the others need not be resolved.

use cortex_model::path::FilePath;
use cortex_model::text::{Name, fold_case};
use cortex_model::workspace::{Rendered, Snapshot};
use itertools::Itertools;
use memchr::memmem::Finder;
use rustc_hash::FxHashSet;

/// Each search goes through all the SQL that is left. A walk that needs more reaches much of the workspace anyway.
const MOST_SEARCHES: usize = 64;

/// Each definition is handed out once.
pub(super) struct Candidates {
    left: Vec<Candidate>,
    searched: FxHashSet<Name>,
}

/// Its texts are in lower case.
struct Candidate {
    path: FilePath,
    published: Vec<Name>,
    sql: String,
}

impl Candidates {
    pub(super) fn new(snapshot: &Snapshot) -> Self {
        let left = snapshot.outline_all().iter().map(|outline| Candidate::new(outline)).collect();
        Self { left, searched: FxHashSet::default() }
    }

    pub(super) fn take_publishers(&mut self, table: &Name) -> Vec<FilePath> {
        let table = fold_case(table);
        self.take(|candidate| candidate.published.contains(&table))
    }

    pub(super) fn take_readers(&mut self, table: &Name) -> Vec<FilePath> {
        let table = fold_case(table);
        if !self.searched.insert(table.clone()) {
            return Vec::new();
        }
        if self.searched.len() > MOST_SEARCHES {
            return self.take_all();
        }
        let finder = Finder::new(table.as_bytes());
        let goes_on = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        self.take(|Candidate { sql, .. }| {
            finder.find_iter(sql.as_bytes()).any(|at| !sql.as_bytes().get(at + table.len()).is_some_and(goes_on))
        })
    }

    pub(super) fn take_all(&mut self) -> Vec<FilePath> {
        self.take(|_| true)
    }

    fn take(&mut self, is_wanted: impl Fn(&Candidate) -> bool) -> Vec<FilePath> {
        self.left.extract_if(.., |candidate| is_wanted(candidate)).map(|candidate| candidate.path).collect()
    }
}

impl Candidate {
    fn new(outline: &Rendered) -> Self {
        let actions = || outline.renderings().flat_map(|rendering| &rendering.actions);
        let mut sql = actions().flat_map(|action| &action.queries).map(|sql| &sql.text).join("\n");
        sql.make_ascii_lowercase();
        let published = actions().map(|action| fold_case(&action.target.name)).collect();
        Self { path: outline.file.path.clone(), published, sql }
    }
}
