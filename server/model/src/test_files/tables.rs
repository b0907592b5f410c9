//! The tables that a test names: the one under test, and those that it reads. Rows are checked against them.

use std::collections::VecDeque;
use std::sync::Arc;

use cortex_sql::resolve::{Listed, Schema};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Test, TestFile, TestFileProblem, WrittenRows};
use crate::conventions::StoredTable;
use crate::path::FilePath;
use crate::project::{Module, SapVersion};
use crate::render::Target;
use crate::text::{Name, fold_case, nearest};
use crate::workspace::{Definition, Resolution, Snapshot, TableView};

/// A file's first problems say enough, and a sheet may repeat one in every row.
const MOST_PROBLEMS: usize = 100;

/// One table of one build. Unlike a view, it keeps its definition alive.
#[derive(Clone)]
pub struct TableHandle {
    pub definition: Arc<Definition>,
    variant: usize,
    action: usize,
}

/// A table that a test can give rows for.
#[derive(Clone)]
pub struct NamedSource {
    /// As the SQL spells it, without its dataset.
    pub name: Name,
    pub table: StoredTable,
}

impl TableHandle {
    /// Every action of every build of a file, in the first environment.
    pub fn all_in(snapshot: &Snapshot, path: &FilePath) -> Vec<Self> {
        let Some(definition) = snapshot.definition(path) else { return Vec::new() };
        let variants = definition.variants.iter().enumerate().filter(|(_, it)| it.build.environment.position == 0);
        let counts = variants.map(|(at, variant)| (at, variant.tables.len()));
        let positions = counts.flat_map(|(variant, count)| (0..count).map(move |action| (variant, action)));
        positions.map(|(variant, action)| Self { definition: definition.clone(), variant, action }).collect()
    }

    /// The builds of a module's table, named as its definition's file or as it is published.
    pub fn named(snapshot: &Snapshot, module: &Module, name: &str) -> Vec<Self> {
        let paths = || module.definitions.iter().map(|(path, _)| path);
        let namesakes = paths().filter(|path| path.stem().eq_ignore_ascii_case(name));
        let mut found = namesakes.flat_map(|path| Self::all_in(snapshot, path)).collect_vec();
        found.retain(|table| table.is_main(snapshot));
        if found.is_empty() {
            found = paths().flat_map(|path| Self::all_in(snapshot, path)).collect();
            found.retain(|table| table.view(snapshot).is_published() && table.name().eq_ignore_ascii_case(name));
        }
        found
    }

    pub fn view<'a>(&'a self, snapshot: &'a Snapshot) -> TableView<'a> {
        let variant = self.definition.views(snapshot).nth(self.variant);
        variant.and_then(|variant| variant.tables().nth(self.action)).expect("a handle is made from its definition")
    }

    pub fn name(&self) -> &Name {
        &self.definition.variants[self.variant].rendering.actions[self.action].target.name
    }

    pub fn version(&self) -> Option<SapVersion> {
        self.definition.variants[self.variant].build.version
    }

    /// Whether it is the table that its file's name stands for.
    pub fn is_main(&self, snapshot: &Snapshot) -> bool {
        let view = self.view(snapshot);
        view.main_table().is_some_and(|main| std::ptr::eq(main.action, view.action))
    }

    /// The table that another definition publishes under a name that this one reads.
    pub fn upstream(&self, snapshot: &Snapshot, target: &Target) -> Option<Self> {
        let Resolution::Published(found) = snapshot.resolve_for(target, self.view(snapshot).build) else { return None };
        let definition = snapshot.definition(&found.path)?;
        definition.variants.get(found.variant)?.tables.get(found.action)?;
        Some(Self { definition, variant: found.variant, action: found.action })
    }

    /// What it reads, and then what those tables read, each name once.
    pub fn sources(&self, snapshot: &Snapshot) -> Vec<NamedSource> {
        let (mut pending, mut seen, mut sources) = (VecDeque::from([self.clone()]), FxHashSet::default(), Vec::new());
        while let Some(reader) = pending.pop_front() {
            for (target, table) in reader.view(snapshot).table.reads() {
                let Some(table) = table.filter(|_| seen.insert(target.clone())) else { continue };
                pending.extend(reader.upstream(snapshot, target));
                sources.push(NamedSource { name: target.name.clone(), table: table.clone() });
            }
        }
        sources.into_iter().unique_by(|source| fold_case(&source.name)).collect()
    }

    /// Its own columns.
    pub fn schema(&self, snapshot: &Snapshot) -> StoredTable {
        StoredTable::Product(self.view(snapshot).table.summary.clone())
    }
}

impl NamedSource {
    /// A foundation may build a raw table under another name than SAP's.
    pub fn is_called(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
            || matches!(&self.table, StoredTable::Sap(raw) if raw.name.eq_ignore_ascii_case(name))
    }
}

/// Finds the table under test, and reports the names and values that do not suit it.
pub(super) fn check(snapshot: &Snapshot, file: &mut TestFile) {
    file.tested = TableHandle::named(snapshot, file.module, &file.table);
    if file.tested.is_empty() {
        file.problems.push(unknown_table(file));
        return;
    }
    // What is broken in the definition is reported there, and may hide tables and columns.
    if !file.tested.iter().all(|table| table.definition.is_sound()) {
        return;
    }
    let sources = file.tested.iter().map(|table| table.sources(snapshot)).collect_vec();
    for test in &mut file.tests {
        let serves = |(table, _): &(&TableHandle, _)| SapVersion::overlap(table.version(), test.sap_version);
        let builds = file.tested.iter().zip(&sources).filter(serves).collect_vec();
        let problems = check_test(snapshot, test, &builds);
        test.problems.extend(problems.into_iter().unique().take(MOST_PROBLEMS));
    }
}

fn unknown_table(file: &TestFile) -> TestFileProblem {
    let stems = file.module.definitions.iter().map(|(path, _)| path.stem());
    let (meant, statement) = (nearest(&file.table, stems), format!("this module has no table `{}`", file.table));
    match file.table_node {
        Some(node) => TestFileProblem::with_nearest(node.content_range(), &statement, meant),
        None => TestFileProblem::new(
            file.file.yaml().root().short_range(),
            format!("{statement}; name this file after the table that it tests, or add `table:`"),
        ),
    }
}

fn check_test(snapshot: &Snapshot, test: &Test, builds: &[(&TableHandle, &Vec<NamedSource>)]) -> Vec<TestFileProblem> {
    let Some((first, _)) = builds.first() else {
        let version = test.sap_version.map(|version| version.to_string()).unwrap_or_default();
        return vec![TestFileProblem::new(test.range, format!("the table is not built for {version}"))];
    };
    let sources = || builds.iter().flat_map(|(_, sources)| sources.iter());
    let mut problems = Vec::new();
    for step in &test.steps {
        for rows in &step.given {
            let namesakes = sources().filter(|source| source.is_called(&rows.name));
            let checked = namesakes.map(|source| check_rows(rows, &source.name, &source.table));
            // A field of one SAP version may be given in a test of both.
            problems.extend(checked.min_by_key(Vec::len).unwrap_or_else(|| {
                let statement = format!("`{}` reads no table `{}`", first.name(), rows.name);
                let meant = nearest(&rows.name, sources().map(|source| &source.name)).cloned();
                vec![TestFileProblem::with_nearest(rows.range, &statement, meant)]
            }));
        }
        let Some(rows) = &step.expect else { continue };
        let found =
            builds.iter().map(|(table, _)| check_rows(rows, table.name(), &table.schema(snapshot))).collect_vec();
        let is_everywhere = found.iter().all_equal();
        for ((table, _), found) in builds.iter().zip(found) {
            let only_in = table.version().filter(|_| !is_everywhere);
            problems.extend(found.into_iter().map(|problem| match only_in {
                Some(version) => TestFileProblem::new(
                    problem.range,
                    format!("in {version}, {} (`sapVersion` holds a test to one version)", problem.message),
                ),
                None => problem,
            }));
        }
    }
    problems
}

fn check_rows(rows: &WrittenRows, table: &str, schema: &StoredTable) -> Vec<TestFileProblem> {
    let (mut problems, mut types) = (Vec::new(), FxHashMap::default());
    for row in &rows.rows {
        for cell in &row.cells {
            let is_first = !types.contains_key(&cell.column);
            match types.entry(&cell.column).or_insert_with(|| schema.column(&schema.spelling(&cell.column))) {
                Listed::Yes(Some(known)) => {
                    let message = |cause| row.describe(&format!("`{}`: {cause}", cell.column));
                    problems.extend(
                        cell.value.read(&known.of).err().map(|cause| TestFileProblem::new(cell.range, message(cause))),
                    );
                }
                Listed::No if is_first || row.place_in_sheet.is_none() => {
                    let statement = row.describe(&format!("`{table}` has no column `{}`", cell.column));
                    let meant = nearest(&cell.column, schema.columns().into_iter().map(|(name, _)| name));
                    let problem = TestFileProblem::with_nearest(cell.column_range, &statement, meant);
                    problems.push(TestFileProblem {
                        nearest: problem.nearest.filter(|_| row.place_in_sheet.is_none()),
                        ..problem
                    });
                }
                _ => {}
            }
        }
        if problems.len() >= MOST_PROBLEMS {
            break;
        }
    }
    problems
}
