//! The layout of a test file. Nothing is passed over in silence, as a misspelt `expect` would make a test pass.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Cell, MOST_ROWS, MOST_RUNS, Step, Test, TestFile, TestFileProblem, WrittenRow, WrittenRows, sheet};
use crate::files::{Content, File};
use crate::project::{Module, SapVersion};
use crate::syntax::yaml::{Entry, Kind, Node};
use crate::text::{TextRange, fold_case, nearest};
use crate::value::{WrittenValue, read_date};
use crate::workspace::Snapshot;

pub struct TestKey {
    pub name: &'static str,
    pub meaning: &'static str,
}

const TODAY: TestKey = TestKey { name: "today", meaning: "The day of the run, which CURRENT_DATE() gives." };
const GIVEN: TestKey =
    TestKey { name: "given", meaning: "The rows of each source, or the CSV or XLSX file that holds them." };
const EXPECT: TestKey =
    TestKey { name: "expect", meaning: "Every row of the table, in any order, with the columns to compare." };

pub const FILE_KEYS: &[TestKey] = &[
    TestKey { name: "tests", meaning: "The tests of one table." },
    TestKey { name: "table", meaning: "The table under test, where the file is not named after it." },
];
pub const TEST_KEYS: &[TestKey] = &[
    TestKey { name: "name", meaning: "What the test shows." },
    GIVEN,
    EXPECT,
    TestKey { name: "then", meaning: "Later runs, each incremental where the table is." },
    TODAY,
    TestKey { name: "sapVersion", meaning: "The one SAP version to test: ecc or s4." },
];
pub const STEP_KEYS: &[TestKey] = &[GIVEN, EXPECT, TODAY];

/// The engine's clock counts nanoseconds from 1970.
const YEARS: std::ops::RangeInclusive<i16> = 1971..=2200;

pub(super) fn looks_like_tests(file: &File) -> bool {
    let is_telling = |node: Node| node.is_key() && ["given", "expect"].iter().any(|key| is_key(node, key));
    matches!(file.content, Content::Unreadable(_))
        || file.yaml().root().entries().any(|entry| is_key(entry.key, "tests"))
        || file.yaml().nodes().any(is_telling)
        // Past a limit, nothing of it is parsed.
        || !file.yaml().is_sound() && file.text().lines().any(|line| line.starts_with("tests:"))
}

pub(super) fn read<'a>(snapshot: &'a Snapshot, file: &'a File, module: &'a Module) -> TestFile<'a> {
    let mut reader = Reader { snapshot, file, module, problems: Vec::new() };
    if let Content::Unreadable(cause) = &file.content {
        reader.report(TextRange::default(), &cause.reason);
    }
    let (root, errors) = (file.yaml().root(), &file.yaml().errors);
    // A key of one's own can hold anchors for the tests to share.
    let entries = reader.entries(root, FILE_KEYS, "a test file is a map with the key `tests`", true);
    let table_node = find(&entries, "table").map(|entry| entry.value).filter(|node| !node.is_null());
    let items = find(&entries, "tests").map(|entry| reader.list(entry)).unwrap_or_default();
    if find(&entries, "tests").is_none() && reader.problems.is_empty() {
        reader.report(root.short_range(), "this file has no key `tests`, under which its tests belong");
    }
    let mut problems = std::mem::take(&mut reader.problems);
    if !errors.is_empty() {
        problems = errors.iter().map(|error| TestFileProblem::new(error.range, &error.message)).collect();
    }

    let mut tests = items.into_iter().enumerate().map(|(index, node)| reader.test(index, node)).collect_vec();
    let mut names = FxHashSet::default();
    for test in tests.iter_mut().filter(|test| !names.insert(test.name.clone())) {
        test.problems.push(TestFileProblem::new(test.range, format!("an earlier test is also called `{}`", test.name)));
    }
    let table = table_node.map_or(file.path.stem(), Node::scalar).into();
    TestFile { file, module, table, table_node, tested: Vec::new(), tests, problems }
}

struct Reader<'a> {
    snapshot: &'a Snapshot,
    file: &'a File,
    module: &'a Module,
    problems: Vec<TestFileProblem>,
}

impl<'a> Reader<'a> {
    fn test(&mut self, index: usize, node: Node<'a>) -> Test {
        let entries = self.entries(node, TEST_KEYS, "a test is a map with `name`, `given` and `expect`", false);
        let name = find(&entries, "name").map(|entry| entry.value).filter(|name| !name.scalar().is_empty());
        let range = name.unwrap_or(node).short_range();
        let sap_version = find(&entries, "sapVersion").and_then(|entry| {
            let version = SapVersion::parse(&entry.value.scalar().to_ascii_lowercase().replace('/', ""));
            version.or_else(|| self.refuse(entry.value, "`sapVersion` must be `ecc` or `s4`"))
        });

        let mut steps = vec![self.step(&entries)];
        let later = find(&entries, "then").map(|entry| self.list(entry)).unwrap_or_default();
        if let Some(surplus) = later.get(MOST_RUNS - 1) {
            self.report(surplus.short_range(), format!("a test may have at most {MOST_RUNS} runs"));
        }
        for node in later.into_iter().take(MOST_RUNS - 1) {
            let entries = self.entries(node, STEP_KEYS, "a later run is a map with `given` and `expect`", false);
            steps.push(self.step(&entries));
        }
        if self.problems.is_empty() && steps.iter().all(|step| step.expect.is_none()) {
            self.report(range, "this test has no `expect`, so it would check nothing");
        }
        let name = name.map_or_else(|| format!("test {}", index + 1), |name| name.scalar().trim().to_owned());
        Test {
            name,
            range,
            extent: node.item_range(),
            sap_version,
            steps,
            problems: std::mem::take(&mut self.problems),
        }
    }

    fn step(&mut self, entries: &[Entry<'a>]) -> Step {
        let today = find(entries, "today").and_then(|entry| {
            let day = read_date(entry.value.scalar()).filter(|day| YEARS.contains(&day.year()));
            day.or_else(|| self.refuse(entry.value, "`today` must be a day from 1971 to 2200, such as 2026-03-31"))
        });
        let given = find(entries, "given").map(|entry| self.map(entry.value, "`given` is a map from tables to rows"));
        let given = given.into_iter().flatten().map(|entry| self.rows(entry)).collect();
        let expect = find(entries, "expect").map(|entry| {
            if entry.value.is_null() {
                self.report(entry.key.range(), "`expect` lists no rows; write `[]` for an empty table");
            }
            self.rows(entry)
        });
        Step { today, given, expect }
    }

    fn rows(&mut self, entry: Entry<'a>) -> WrittenRows {
        let mut rows = match entry.value.kind() {
            Kind::Null => Vec::new(),
            Kind::List => entry.value.items().take(MOST_ROWS + 1).map(|node| self.row(node)).collect(),
            Kind::Map => self.refuse(entry.value, "rows go in a list: put a dash before each").unwrap_or_default(),
            _ => sheet::read(self.snapshot, self.module, self.file, entry.value)
                .unwrap_or_else(|cause| self.refuse(entry.value, &cause).unwrap_or_default()),
        };
        if rows.len() > MOST_ROWS {
            self.report(entry.key.range(), format!("a table in a test may have at most {MOST_ROWS} rows"));
            rows.clear();
        }
        WrittenRows { name: entry.name().into(), range: entry.key.content_range(), rows }
    }

    fn row(&mut self, node: Node<'a>) -> WrittenRow {
        let mut cells = Vec::new();
        for entry in self.map(node, "a row is a map from columns to values") {
            let name = entry.name();
            if entry.value.is_null() && name.starts_with(|first: char| first.is_ascii_digit()) {
                self.report(entry.key.range(), "a comma ends a value here; write a number with a decimal point");
            } else if entry.value.is_null() && name.contains(':') {
                self.report(entry.key.range(), "a space is missing after the colon");
            } else {
                let (column_range, range) = (entry.key.content_range(), entry.value.short_range());
                cells.push(Cell { column: name.into(), column_range, value: written(entry.value), range });
            }
        }
        WrittenRow { cells, place_in_sheet: None }
    }

    /// The entries of a map with known keys, which may be written in any case.
    fn entries(&mut self, node: Node<'a>, keys: &[TestKey], layout: &str, is_open: bool) -> Vec<Entry<'a>> {
        let entries = self.map(node, layout);
        for entry in entries.iter().filter(|entry| !keys.iter().any(|key| is_key(entry.key, key.name))) {
            let meant = nearest(entry.name(), keys.iter().map(|key| key.name));
            if meant.is_some() || !is_open || TEST_KEYS.iter().any(|key| is_key(entry.key, key.name)) {
                let known = keys.iter().map(|key| format!("`{}`", key.name)).join(", ");
                let list = if meant.is_some() { String::new() } else { format!(", which are {known}") };
                let statement = format!("`{}` is none of the keys here{list}", entry.name());
                self.problems.push(TestFileProblem::with_nearest(entry.key.content_range(), &statement, meant));
            }
        }
        entries
    }

    fn map(&mut self, node: Node<'a>, layout: &str) -> Vec<Entry<'a>> {
        if !matches!(node.kind(), Kind::Map | Kind::Null) {
            self.report(node.short_range(), layout);
        }
        let mut seen = FxHashSet::default();
        for repeat in node.written_entries().filter(|entry| !seen.insert(fold_case(&entry.name().into()))) {
            self.report(repeat.key.range(), format!("`{}` is repeated; is a dash missing?", repeat.name()));
        }
        node.entries().collect()
    }

    fn list(&mut self, entry: Entry<'a>) -> Vec<Node<'a>> {
        if !matches!(entry.value.kind(), Kind::List | Kind::Null) {
            self.report(entry.key.range(), format!("`{}` is a list: put a dash before each item", entry.name()));
        }
        entry.value.items().collect()
    }

    fn refuse<T>(&mut self, node: Node, message: &str) -> Option<T> {
        self.report(node.short_range(), message);
        None
    }

    fn report(&mut self, range: TextRange, message: impl Into<String>) {
        self.problems.push(TestFileProblem::new(range, message));
    }
}

fn find<'a>(entries: &[Entry<'a>], key: &str) -> Option<Entry<'a>> {
    entries.iter().copied().find(|entry| is_key(entry.key, key))
}

fn is_key(node: Node, key: &str) -> bool {
    node.scalar()
        .bytes()
        .filter(|byte| *byte != b'_')
        .map(|byte| byte.to_ascii_lowercase())
        .eq(key.bytes().map(|byte| byte.to_ascii_lowercase()))
}

fn written(node: Node) -> WrittenValue {
    match node.kind() {
        Kind::Null => WrittenValue::Null,
        Kind::List => WrittenValue::List(node.items().map(written).collect()),
        Kind::Map => {
            WrittenValue::Map(node.entries().map(|entry| (entry.name().into(), written(entry.value))).collect())
        }
        _ => WrittenValue::Text(node.scalar().into()),
    }
}
