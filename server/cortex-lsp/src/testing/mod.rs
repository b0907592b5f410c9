//! What the command line and the server share to run tests, preview rows and write new tests.

mod cache;
mod new_test;

use cortex_analysis::edits::Refusal;
use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::test_files::{TableHandle, Test, TestFile};
use cortex_model::text::{Location, nearest};
use cortex_model::workspace::Snapshot;
use cortex_runner::{Case, Fault, FaultKind, TestKind};
use itertools::Itertools;
use rayon::prelude::*;

pub use self::cache::ResultCache;
pub use self::new_test::{addition, new_test};

/// The tests in the files that `is_wanted`. A definition stands for its generated tests and for those written about it.
pub fn cases<'a>(
    snapshot: &'a Snapshot,
    only: Option<TestKind>,
    is_wanted: &(dyn Fn(&FilePath) -> bool + Sync),
) -> Vec<Case<'a>> {
    let is_wanted = |path: &FilePath| is_wanted(path) && !snapshot.settings().is_excluded(path);
    let files = snapshot
        .test_files()
        .filter(|file| only != Some(TestKind::Generated) && !snapshot.settings().is_excluded(&file.path));
    let files = files.filter(|file| {
        let mut definitions =
            snapshot.project().module_at(&file.path).into_iter().flat_map(|module| &module.definitions);
        is_wanted(&file.path) || definitions.any(|(path, _)| is_wanted(path))
    });
    let written = files.collect_vec().into_par_iter().filter_map(|file| TestFile::read(snapshot, file));
    let written = written
        .filter(|it| is_wanted(&it.file.path) || it.tested.iter().any(|table| is_wanted(&table.definition.file.path)));
    let definitions =
        snapshot.project().definitions().filter(|path| only != Some(TestKind::Written) && is_wanted(path));
    let generated = definitions.collect_vec().into_par_iter().flat_map_iter(|path| Case::generated_for(snapshot, path));
    written.flat_map_iter(Case::written_in).chain(generated).collect()
}

/// What a preview is of.
pub struct TestSubject<'a> {
    pub table: TableHandle,
    /// Those of the table, whether or not one of them is chosen.
    pub test_files: Vec<TestFile<'a>>,
    /// Positions among the files, and among that file's tests.
    chosen: Option<(usize, usize)>,
}

pub struct SubjectRequest<'a> {
    /// A definition or a test file.
    pub path: &'a FilePath,
    /// Which of the definition's tables. The default is the one that it is named after.
    pub table: Option<&'a str>,
    pub test: Option<&'a str>,
    pub sap_version: Option<SapVersion>,
}

impl<'a> TestSubject<'a> {
    pub fn find(snapshot: &'a Snapshot, request: &SubjectRequest) -> Result<Self, Refusal> {
        let name = request.path.file_name();
        let own = snapshot.files().get(request.path).and_then(|file| TestFile::read(snapshot, file));
        let mut builds =
            own.as_ref().map_or_else(|| TableHandle::all_in(snapshot, request.path), |it| it.tested.clone());
        builds.retain(|it| {
            own.is_some() || request.table.map_or_else(|| it.is_main(snapshot), |table| it.name() == table)
        });
        let Some(first) = builds.first().filter(|_| own.as_ref().is_none_or(|file| !file.tests.is_empty())).cloned()
        else {
            let cause = match &own {
                Some(file) => {
                    file.problems.first().map_or("it holds no test".into(), |problem| problem.message.clone())
                }
                None if snapshot.definition(request.path).is_some() => "it builds no table; `check` may say why".into(),
                None => "it is neither a definition nor a test file".into(),
            };
            return Err(Refusal(format!("{name} cannot be run: {cause}")));
        };

        let is_test_file = own.is_some();
        let test_files = own.map_or_else(|| tests_of(snapshot, &first), |own| vec![own]);
        let tests =
            || test_files.iter().enumerate().flat_map(|(file, it)| (0..it.tests.len()).map(move |test| (file, test)));
        let test_at = |(file, test): (usize, usize)| &test_files[file].tests[test];
        let chosen = match request.test {
            Some(wanted) => Some(tests().find(|at| test_at(*at).name == wanted).ok_or_else(|| {
                let meant =
                    nearest(wanted, tests().map(|at| &test_at(at).name)).map(|it| format!("; did you mean `{it}`?"));
                Refusal(format!("`{}` has no test `{wanted}`{}", first.name(), meant.unwrap_or_default()))
            })?),
            None => tests().next().filter(|_| is_test_file),
        };
        let version = request.sap_version.or(chosen.and_then(|at| test_at(at).sap_version));
        let table =
            builds.iter().find(|table| SapVersion::overlap(table.version(), version)).cloned().ok_or_else(|| {
                Refusal(format!(
                    "{name} is built only for {}",
                    builds.iter().filter_map(TableHandle::version).unique().join(" and ")
                ))
            })?;
        Ok(Self { table, test_files, chosen })
    }

    pub fn test(&self) -> Option<(&TestFile<'a>, &Test)> {
        self.chosen.map(|(file, test)| (&self.test_files[file], &self.test_files[file].tests[test]))
    }
}

pub fn tests_of<'a>(snapshot: &'a Snapshot, table: &TableHandle) -> Vec<TestFile<'a>> {
    let folder = &table.view(snapshot).build.module.folder;
    let files = snapshot
        .test_files()
        .filter(|file| file.path.is_within(folder))
        .filter_map(|file| TestFile::read(snapshot, file));
    files.filter(|file| file.tested.iter().any(|tested| tested.name() == table.name())).collect()
}

/// A fault as one line, after its place. `shown` spells a path.
pub fn placed(snapshot: &Snapshot, fault: &Fault, shown: impl Fn(&FilePath) -> String) -> String {
    let Location { path, range } = &fault.location;
    match snapshot.files().get(path).filter(|_| fault.kind != FaultKind::NoEngine) {
        Some(file) => format!("{}:{}: {}", shown(path), file.lines().line_of(range.start()) + 1, fault.message),
        None => fault.message.clone(),
    }
}

/// The same with the rows that show it.
pub fn explained(snapshot: &Snapshot, fault: &Fault, shown: impl Fn(&FilePath) -> String) -> String {
    format!("{}\n\n{}", placed(snapshot, fault, shown), fault.details).trim_end().to_owned()
}
