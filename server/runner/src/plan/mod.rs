//! What it takes to run one table: the sources to supply, the products to compute first, and the statements to send.

mod dialect;
mod guessing;
mod options;
mod planner;
mod program;
mod pruning;
mod script;
mod sources;
mod statement;

use std::hash::{Hash, Hasher};

use cortex_model::files::File;
use cortex_model::test_files::{NamedSource, TableHandle};
use itertools::Itertools;

pub use self::options::{Assertion, Check, MERGE_SIDES, ROW_NUMBER};
pub use self::program::Program;
pub use self::script::{Operation, table_key};
pub use self::sources::{SourceField, SourceTable};
pub use self::statement::{Edit, EditedSql, Input, PlannedStatement};
use crate::fault::{Fault, FaultKind};

pub struct Plan {
    pub tested: TableHandle,
    pub sources: Vec<SourceTable>,
    /// Each comes after those that it reads.
    pub upstream: Vec<(TableHandle, Program)>,
    pub table: Program,
    pub assertions: Vec<Assertion>,
}

/// What a test or a preview asks of a plan.
#[derive(Default)]
pub struct Needs<'a> {
    /// The tables that are supplied by name, with the columns that are named for each.
    pub given: Vec<(&'a str, Vec<&'a str>)>,
    /// The output columns that must be there.
    pub columns: Vec<&'a str>,
    /// How many further columns that only copy a field are kept for each table. Without a number, all are.
    pub copies: Option<usize>,
    /// Whether the SQL stays as BigQuery would get it, calendars and all.
    pub is_verbatim: bool,
    /// Whether the module's own assertions about the table run too.
    pub has_module_assertions: bool,
}

impl Plan {
    pub fn source(&self, key: &str) -> Option<usize> {
        self.sources.iter().position(|source| source.key == key)
    }

    /// The source that a test file means by a name.
    pub fn source_called(&self, name: &str) -> Option<usize> {
        self.sources
            .iter()
            .position(|it| NamedSource { name: it.name.clone(), table: it.table.clone() }.is_called(name))
    }

    /// A type error may be ours, where the type of some field is a guess.
    pub fn unless_guessed(&self, fault: Fault) -> Fault {
        let is_about_types = ["signature", "type"].iter().any(|word| fault.message.contains(word));
        let guessed = self.sources.iter().flat_map(|source| {
            source
                .fields
                .iter()
                .filter(|field| field.is_guessed)
                .map(|field| format!("`{}.{}`", source.name, field.name))
        });
        let guessed = guessed.take(5).join(", ");
        if fault.kind != FaultKind::Invalid || !is_about_types || guessed.is_empty() {
            return fault;
        }
        let message =
            format!("{}; the type of {guessed} is a guess, which a dictionary export would settle", fault.message);
        Fault { kind: FaultKind::NotRun, message, ..fault }
    }
}

impl Hash for Plan {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.sources
            .iter()
            .for_each(|source| (&source.key, source.relation(Vec::new()), &source.primary_key).hash(state));
        self.assertions.iter().for_each(|it| (&it.check, &it.description, &it.location).hash(state));
        // The places in a failure depend on a file's text, and not only on the SQL that it prints.
        self.upstream.iter().for_each(|(table, program)| (File::hash(&table.definition.file), program).hash(state));
        (File::hash(&self.tested.definition.file), &self.table).hash(state);
    }
}
