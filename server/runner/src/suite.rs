//! Finds a workspace's tests, and runs one.

use std::sync::Arc;

use cortex_model::path::FilePath;
use cortex_model::test_files::{TableHandle, TestFile};
use cortex_model::text::{Location, Name, TextRange};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::draft::TestDraft;
use crate::engine::Engine;
use crate::fault::{Fault, FaultKind};
use crate::results::Results;
use crate::{generated, written};

/// The name of every generated test. Its table tells it from the others.
const GENERATED: &str = "generated";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestKind {
    Written,
    Generated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Failed,
    NotRun,
}

impl Status {
    /// What starts a test's line in a report.
    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "FAILED",
            Self::NotRun => "not run",
        }
    }
}

pub struct Case<'a> {
    pub name: String,
    /// As it is published.
    pub table: Name,
    /// In the test file, or for a generated test in the definition.
    pub location: Location,
    subject: Subject<'a>,
}

enum Subject<'a> {
    Written(Arc<TestFile<'a>>, usize),
    /// Each build of the table.
    Generated(Vec<TableHandle>),
    /// A file that is too broken to say what tests or tables it has.
    Broken(TestKind, Fault),
}

pub struct Outcome {
    /// What a passing test has tried, if that needs saying.
    pub result: Result<String, Fault>,
    /// A failure of a generated test as a written one, with the table that it is for. A kept result has none.
    pub draft: Option<(TableHandle, TestDraft)>,
}

impl<'a> Case<'a> {
    pub fn written_in(file: TestFile<'a>) -> Vec<Self> {
        let table = file.tested.first().map_or(&file.table, TableHandle::name).clone();
        let place = |range| Location::new(&file.file.path, range);
        if let Some(problem) = file.problems.first().filter(|_| file.tests.is_empty()) {
            let subject = Subject::Broken(TestKind::Written, Fault::not_run(&place(problem.range), &problem.message));
            return vec![Self {
                name: file.file.path.file_name().into(),
                table,
                location: place(problem.range),
                subject,
            }];
        }
        let file = Arc::new(file);
        let case = |(position, test): (usize, &cortex_model::test_files::Test)| Self {
            name: test.name.clone(),
            table: table.clone(),
            location: Location::new(&file.file.path, test.range),
            subject: Subject::Written(file.clone(), position),
        };
        file.tests.iter().enumerate().map(case).collect()
    }

    /// One for each table and view that a definition builds.
    pub fn generated_for(snapshot: &Snapshot, path: &FilePath) -> Vec<Self> {
        let all = TableHandle::all_in(snapshot, path);
        if all.is_empty() && snapshot.definition(path).is_some_and(|definition| !definition.is_sound()) {
            let location = Location::new(path, TextRange::default());
            let fault = Fault::not_run(&location, format!("{} does not compile; `check` says why", path.file_name()));
            let subject = Subject::Broken(TestKind::Generated, fault);
            return vec![Self { name: GENERATED.into(), table: path.stem().into(), location, subject }];
        }
        let built = all.iter().filter(|it| it.view(snapshot).is_published() && !it.view(snapshot).action.is_disabled);
        let case = |first: &TableHandle| Self {
            name: GENERATED.into(),
            table: first.name().clone(),
            location: Location::new(path, first.view(snapshot).action.range),
            subject: Subject::Generated(built.clone().filter(|other| other.name() == first.name()).cloned().collect()),
        };
        built.clone().unique_by(|table| table.name()).map(case).collect()
    }

    pub fn kind(&self) -> TestKind {
        match &self.subject {
            Subject::Written(..) => TestKind::Written,
            Subject::Generated(_) => TestKind::Generated,
            Subject::Broken(kind, _) => *kind,
        }
    }

    pub fn run(&self, engine: &mut Engine, results: &Results, snapshot: &Snapshot) -> Outcome {
        let result = match &self.subject {
            Subject::Written(file, position) => written::run(engine, results, snapshot, file, &file.tests[*position]),
            Subject::Generated(builds) => return run_generated(engine, results, snapshot, builds),
            Subject::Broken(_, fault) => Err(fault.clone()),
        };
        Outcome { result: result.map(|()| String::new()), draft: None }
    }
}

/// A failure in any build outweighs one that could not run.
fn run_generated(engine: &mut Engine, results: &Results, snapshot: &Snapshot, builds: &[TableHandle]) -> Outcome {
    let mut outcome = Outcome { result: Ok(String::new()), draft: None };
    for (position, table) in builds.iter().enumerate() {
        let mut draft = None;
        let fault = match generated::run(engine, results, snapshot, table, &mut draft) {
            Ok(summary) => {
                outcome.result = outcome.result.map(|_| summary);
                continue;
            }
            Err(fault) => fault,
        };
        // A fault of the first build is most likely one of all.
        let only_in = table.version().filter(|_| position > 0 && table.version() != builds[0].version());
        let fault = fault.during(&only_in.map(|version| format!("in {version}, ")).unwrap_or_default());
        if fault.kind.is_failure() || fault.kind == FaultKind::NoEngine {
            let has_twin = snapshot.siblings(&table.definition.file.path).next().is_some();
            let sap_version = if has_twin { table.version() } else { only_in };
            let draft = draft.map(|draft| (table.clone(), TestDraft { sap_version, ..draft }));
            return Outcome { result: Err(fault), draft };
        }
        outcome.result = outcome.result.and(Err(fault));
    }
    outcome
}

impl Outcome {
    pub fn status(&self) -> Status {
        match self.result.as_ref().map_err(|fault| fault.kind) {
            Ok(_) => Status::Passed,
            Err(kind) if kind.is_failure() => Status::Failed,
            Err(_) => Status::NotRun,
        }
    }
}
