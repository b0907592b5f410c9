//! Test files: the YAML in a module's `tests/` folder, which gives rows and says what a table must then hold.

mod reader;
mod sheet;
mod tables;

use jiff::civil::Date;

pub use self::reader::{FILE_KEYS, STEP_KEYS, TEST_KEYS, TestKey};
pub use self::tables::{NamedSource, TableHandle};
use crate::files::File;
use crate::path::FilePath;
use crate::project::layout::TESTS;
use crate::project::{Module, SapVersion};
use crate::syntax::yaml::Node;
use crate::text::{Name, TextRange};
use crate::value::WrittenValue;
use crate::workspace::Snapshot;

/// The engine needs about a second for each thousand rows of a wide join.
pub const MOST_ROWS: usize = 10_000;
pub const MOST_RUNS: usize = 100;

pub struct TestFile<'a> {
    pub file: &'a File,
    pub module: &'a Module,
    /// As written, or else the file's stem.
    pub table: Name,
    pub table_node: Option<Node<'a>>,
    /// The table in each build that has it.
    pub tested: Vec<TableHandle>,
    pub tests: Vec<Test>,
    /// Those that keep all its tests from running.
    pub problems: Vec<TestFileProblem>,
}

pub struct Test {
    pub name: String,
    /// Its name, or else its first key.
    pub range: TextRange,
    pub extent: TextRange,
    pub sap_version: Option<SapVersion>,
    /// The first run, and then the later ones.
    pub steps: Vec<Step>,
    pub problems: Vec<TestFileProblem>,
}

#[derive(Hash)]
pub struct Step {
    pub today: Option<Date>,
    pub given: Vec<WrittenRows>,
    pub expect: Option<WrittenRows>,
}

/// The rows under a table's name, or under `expect`.
#[derive(Hash)]
pub struct WrittenRows {
    pub name: Name,
    /// That of the name.
    pub range: TextRange,
    pub rows: Vec<WrittenRow>,
}

#[derive(Hash)]
pub struct WrittenRow {
    pub cells: Vec<Cell>,
    /// For a row of a CSV or XLSX file, its place there. Its cells then have the range of that file's name.
    pub place_in_sheet: Option<String>,
}

#[derive(Hash)]
pub struct Cell {
    pub column: Name,
    pub column_range: TextRange,
    pub value: WrittenValue,
    pub range: TextRange,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TestFileProblem {
    pub range: TextRange,
    pub message: String,
    /// What the name at `range` is probably meant to be.
    pub nearest: Option<Name>,
}

impl Snapshot {
    /// Every test file, in order of path. A file is read when its turn comes.
    pub fn test_files(&self) -> impl Iterator<Item = &File> {
        let folders = self.project().modules().map(|module| module.folder.join(TESTS));
        let files = folders.flat_map(|folder| self.files().below(&folder));
        files.map(|file| &**file).filter(|file| self.is_test_file(file))
    }

    /// Other tools keep YAML in `tests/` too, so the keys decide.
    pub fn is_test_file(&self, file: &File) -> bool {
        self.may_hold_tests(&file.path) && reader::looks_like_tests(file)
    }

    pub fn may_hold_tests(&self, path: &FilePath) -> bool {
        path.is_yaml()
            && self.project().module_at(path).is_some_and(|module| path.is_within(&module.folder.join(TESTS)))
    }
}

impl<'a> TestFile<'a> {
    /// Nothing for a file that is not in a module's `tests/` folder.
    pub fn read(snapshot: &'a Snapshot, file: &'a File) -> Option<Self> {
        let module = snapshot.project().module_at(&file.path).filter(|_| snapshot.may_hold_tests(&file.path))?;
        let mut read = reader::read(snapshot, file, module);
        tables::check(snapshot, &mut read);
        Some(read)
    }

    /// The builds that a test runs on.
    pub fn tables_for<'t>(&'t self, test: &'t Test) -> impl Iterator<Item = &'t TableHandle> {
        self.tested.iter().filter(|table| SapVersion::overlap(table.version(), test.sap_version))
    }
}

impl TestFileProblem {
    fn new(range: TextRange, message: impl Into<String>) -> Self {
        Self { range, message: message.into(), nearest: None }
    }

    fn with_nearest(range: TextRange, statement: &str, nearest: Option<impl Into<Name>>) -> Self {
        let nearest = nearest.map(Into::into);
        let question = nearest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
        Self { range, message: format!("{statement}{question}"), nearest }
    }
}

impl WrittenRow {
    /// A message about one of its cells, with the row's place if that is in another file.
    pub fn describe(&self, message: &str) -> String {
        self.place_in_sheet.as_ref().map_or_else(|| message.to_owned(), |place| format!("{place}: {message}"))
    }
}
