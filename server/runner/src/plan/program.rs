//! All that Dataform does to build one table.

use std::hash::{Hash, Hasher};

use cortex_model::conventions::SapQuery;
use cortex_model::render::{ActionKind, OnSchemaChange, RenderProblemKind};
use cortex_model::text::{Location, Name};
use cortex_model::workspace::TableView;

use super::options;
use super::script::{self, Operation};
use super::statement::{Edit, PlannedStatement};
use crate::fault::Fault;

pub struct Program {
    pub key: Name,
    pub name: Name,
    pub full_run: Vec<Operation>,
    /// Absent for a view and a plain table.
    pub incremental_run: Option<Vec<Operation>>,
    pub unique_key: Vec<Name>,
    /// Pairs stored and new rows, where more than the key decides that.
    pub merge_condition: Option<PlannedStatement>,
    pub on_schema_change: OnSchemaChange,
    /// The call that publishes it.
    pub location: Location,
    pub key_location: Location,
}

impl Program {
    pub(super) fn new(table: TableView, further_edits: &dyn Fn(&SapQuery) -> Vec<Edit>) -> Result<Self, Fault> {
        check_rendering(table)?;
        let (action, key) = (table.action, script::own_key(table));
        let location = Location::new(table.path(), action.range);
        let is_incremental = action.kind == ActionKind::Incremental;
        let unmodelled =
            [(action.overwrites_partitions, "`INSERT_OVERWRITE`"), (action.has_incremental_where, "`where`")];
        if let Some((_, option)) = unmodelled.into_iter().find(|(is_set, _)| *is_set && is_incremental) {
            return Err(Fault::not_run(&location, format!("a test cannot do what Dataform does for {option}")));
        }
        let unique_key = action.unique_keys.iter().filter(|_| is_incremental);
        Ok(Self {
            full_run: script::operations(table, false, further_edits)?,
            incremental_run: is_incremental.then(|| script::operations(table, true, further_edits)).transpose()?,
            unique_key: unique_key.map(|named| named.name.clone()).collect(),
            key_location: options::locate(table, &action.unique_keys),
            name: action.target.name.clone(),
            key,
            merge_condition: options::merge_condition(table),
            on_schema_change: action.on_schema_change,
            location,
        })
    }

    /// The main query of its full run.
    pub fn query(&self) -> Option<&PlannedStatement> {
        self.full_run
            .iter()
            .find_map(|operation| if let Operation::Load(query) = operation { Some(query) } else { None })
    }
}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.key, &self.full_run, &self.incremental_run, &self.unique_key, &self.merge_condition).hash(state);
        std::mem::discriminant(&self.on_schema_change).hash(state);
    }
}

fn check_rendering(table: TableView) -> Result<(), Fault> {
    // Dataform prints an `undefined` without complaint.
    let problems = table.rendering.problems.iter().filter(|problem| problem.kind != RenderProblemKind::UndefinedInSql);
    let errors = table.file.script().errors.iter().map(|error| (error.range, error.message.as_str()));
    let unknown = (!table.action.has_known_options).then_some((table.action.range, "its options are not known"));
    let missing = table.action.query(false).is_none().then_some((table.action.range, "it has no query"));
    match errors.chain(problems.map(|it| (it.range, it.message.as_str()))).chain(unknown).chain(missing).next() {
        Some((range, cause)) => {
            let reason = format!("{} does not compile: {cause}", table.path().file_name());
            Err(Fault::not_run(&Location::new(table.path(), range), reason))
        }
        None => Ok(()),
    }
}
