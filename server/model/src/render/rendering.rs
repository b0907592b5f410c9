//! What a definition gave when it ran.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::options::{OptionFault, OptionQuery};
use super::{ConfigRead, Inputs, SourceMap};
use crate::text::{Name, TextRange};

#[derive(Debug, Default)]
pub struct Rendering {
    pub actions: Vec<Action>,
    pub tests: Vec<UnitTest>,
    /// What went wrong while it ran. Syntax errors that the parser finds are in `Script::errors` instead.
    pub problems: Vec<RenderProblem>,
    /// Each `${…}` that wrote `null` into the SQL. It is no failure, as SQL has that word too.
    pub nulls: Vec<TextRange>,
    /// The helper calls outside any query, such as `getPublishConfig`.
    pub helper_calls: Vec<HelperCall>,
    /// Each include that was asked for, with the hash of its text if it was found.
    pub includes: Vec<(Name, Option<u64>)>,
    /// Each with the hash of its answer.
    pub config_reads: Vec<(ConfigRead, u64)>,
    /// Whether it ran to its end, so that `actions` lists all that the file publishes.
    pub is_complete: bool,
    /// Whether it may differ between environments.
    pub reads_variables: bool,
    /// The variables that it read and that are not set.
    pub unset_variables: Vec<Name>,
    /// The code that variables switch on or off, where the run got as far as the switch.
    pub branches: Vec<Branch>,
}

#[derive(Debug)]
pub struct Branch {
    pub range: TextRange,
    pub has_run: bool,
}

impl Rendering {
    /// Whether the includes, and the parts of the config, that this rendering read are still the same.
    pub fn is_current(&self, Inputs { includes, config, .. }: &Inputs) -> bool {
        self.includes.iter().all(|(name, hash)| includes.get(name).map(|include| include.hash) == *hash)
            && self.config_reads.iter().all(|(read, hash)| config.hash_of_answer(read) == *hash)
    }

    pub fn queries(&self) -> impl Iterator<Item = &Arc<RenderedSql>> {
        self.actions.iter().flat_map(|action| &action.queries)
    }

    pub fn all_helper_calls(&self) -> impl Iterator<Item = &HelperCall> {
        self.queries().flat_map(|sql| &sql.helper_calls).chain(&self.helper_calls)
    }
}

/// One call of `publish`, `operate`, `assert` or `declare`, or a whole SQLX file.
#[derive(Debug)]
pub struct Action {
    pub kind: ActionKind,
    pub target: Target,
    /// False where a mistake elsewhere hides the options, so that kind, target and keys are only guesses.
    pub has_known_options: bool,
    /// Whether a ref can name it. An operation has to say so.
    pub has_output: bool,
    pub is_disabled: bool,
    pub unique_keys: Vec<Named>,
    /// The partition expression, such as `DATE(created_at)`.
    pub partition_by: Option<Named>,
    pub cluster_by: Vec<Named>,
    pub requires_partition_filter: bool,
    pub on_schema_change: OnSchemaChange,
    /// Whether even a full refresh leaves the stored rows.
    pub is_protected: bool,
    /// A condition that the merge adds to its `ON`, straight after the alias of the stored table and a dot.
    pub update_partition_filter: Option<Named>,
    /// Conditions that the merge adds to its `ON`, over `DATAFORM_DEST` and `DATAFORM_SOURCE`.
    pub incremental_predicates: Vec<Named>,
    pub assertions: Assertions<Named>,
    /// The actions that it names to run first, beside those of its refs.
    pub dependencies: Vec<NamedTarget>,
    /// Whether an incremental run replaces whole partitions instead of merging or appending.
    pub overwrites_partitions: bool,
    pub is_materialized_view: bool,
    /// Whether `.where(…)` or `incremental_where` filters an incremental run. Its SQL is not rendered.
    pub has_incremental_where: bool,
    /// All that it is given apart from its SQL, to tell whether that has changed. The annotation's texts are left out.
    pub options_text: String,
    pub option_faults: Vec<OptionFault>,
    /// One for each piece of SQL in its options.
    pub option_queries: Vec<OptionQuery>,
    /// The word `publish`, or `config` in SQLX: the place for findings about the whole action.
    pub range: TextRange,
    /// The texts of a full run, then those of an incremental run that differ from them.
    pub queries: Vec<Arc<RenderedSql>>,
    /// Those of `queries` that an incremental run consists of. Empty for what is not incremental.
    pub incremental_run: Vec<Arc<RenderedSql>>,
}

impl Action {
    /// The columns on which an incremental run merges. None where it appends, or replaces whole partitions.
    pub fn merge_key(&self) -> Vec<Name> {
        let merges = self.kind == ActionKind::Incremental && self.has_known_options && !self.overwrites_partitions;
        self.unique_keys.iter().filter(|_| merges).map(|key| key.name.clone()).collect()
    }

    /// The main query of a full or an incremental run. Both are the same `Arc` where the texts are equal.
    pub fn query(&self, incremental: bool) -> Option<&Arc<RenderedSql>> {
        self.queries.iter().rfind(|sql| sql.role == Role::Query && (incremental || !sql.incremental))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ActionKind {
    Table,
    View,
    Incremental,
    Operations,
    Assertion,
    Declaration,
}

impl ActionKind {
    /// Whether Dataform builds a table or a view from the query.
    pub fn is_dataset(self) -> bool {
        matches!(self, Self::Table | Self::View | Self::Incremental)
    }

    /// For messages, with its article.
    pub fn description(self) -> &'static str {
        match self {
            Self::Table => "a table",
            Self::View => "a view",
            Self::Incremental => "an incremental table",
            Self::Operations => "an operation",
            Self::Assertion => "an assertion",
            Self::Declaration => "a declaration",
        }
    }
}

/// What an incremental run does when the query's columns are not those of the stored table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum OnSchemaChange {
    /// New columns are left out, and a missing one fails the run.
    Ignore,
    Fail,
    /// New columns are added, and a missing one fails the run.
    Extend,
    /// New columns are added, and missing ones are dropped.
    Synchronize,
}

/// The checks that an action's options ask for on its rows. Dataform writes each string into SQL as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Assertions<Text> {
    pub unique_keys: Vec<Vec<Text>>,
    pub non_null: Vec<Text>,
    pub row_conditions: Vec<Text>,
}

/// One call of `test`, or a SQLX file of that type.
#[derive(Debug)]
pub struct UnitTest {
    /// The table under test, if it is given and known.
    pub subject: Option<NamedTarget>,
    /// The refs that it gives rows for, as it spells them. `None` if one of them is not known.
    pub inputs: Option<Vec<Target>>,
    pub option_faults: Vec<OptionFault>,
    /// The word `test`, or `config` in SQLX.
    pub range: TextRange,
}

/// An action that an option names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedTarget {
    pub target: Target,
    /// The inside of the string literal that ends in its name, if this file has one.
    pub range: Option<TextRange>,
}

/// A table's name, with as much of its path as is given or known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub project: Option<Name>,
    pub dataset: Option<Name>,
    pub name: Name,
}

/// A string among an action's options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    pub name: Name,
    /// The inside of the string literal that spells it, if this file has one.
    pub range: Option<TextRange>,
}

#[derive(Debug)]
pub struct RenderedSql {
    pub role: Role,
    /// Whether only an incremental run has this text.
    pub incremental: bool,
    pub text: String,
    pub map: SourceMap,
    /// In the order of the text, with those that left no trace in it last. So are `helper_calls`.
    pub refs: Vec<Ref>,
    pub helper_calls: Vec<HelperCall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    Query,
    PreOp,
    PostOp,
    Operation,
}

#[derive(Clone, Debug)]
pub struct Ref {
    pub kind: RefKind,
    /// What the call asked for.
    pub arguments: Target,
    /// What was printed, which is a guess where `arguments` has no dataset.
    pub printed: Target,
    /// The inside of the string literal that spells the name, or else the call.
    pub range: TextRange,
    /// Whether `range` is such a literal.
    pub is_exact: bool,
    /// The quoted name in the SQL. A ref in the unused branch of `when` has none, and is still a dependency.
    pub sql: Option<TextRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RefKind {
    Ref,
    /// `resolve`, which adds no dependency.
    Resolve,
    /// `self`.
    Own,
}

/// A call, written in the definition, of a function that an include exports.
#[derive(Clone, Debug)]
pub struct HelperCall {
    /// The include's name, as `Includes::get` takes it: `currency.js`.
    pub include: Name,
    pub function: Name,
    pub arguments: Vec<HelperArgument>,
    /// The whole call.
    pub range: TextRange,
    /// The function's name in the call.
    pub name_range: TextRange,
    /// What it returned, if that is a string.
    pub result: Option<Arc<str>>,
    /// Where the result is in the SQL.
    pub sql: Option<TextRange>,
}

#[derive(Clone, Debug)]
pub struct HelperArgument {
    pub value: ArgumentValue,
    /// The expression, quotes included. Items of a list that is not written out have the range of the list.
    pub range: TextRange,
}

#[derive(Clone, Debug)]
pub enum ArgumentValue {
    Text(Arc<str>),
    List(Vec<HelperArgument>),
    Other,
}

impl HelperArgument {
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            ArgumentValue::Text(text) => Some(text),
            ArgumentValue::List(_) | ArgumentValue::Other => None,
        }
    }

    /// The items of a list, or the value itself.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            ArgumentValue::List(items) => items,
            ArgumentValue::Text(_) | ArgumentValue::Other => std::slice::from_ref(self),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RenderProblem {
    pub kind: RenderProblemKind,
    pub message: String,
    pub range: TextRange,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RenderProblemKind {
    /// Invalid JavaScript that only the engine notices, such as a name declared twice.
    Syntax,
    Exception,
    Limit,
    UndefinedName(Name),
    /// The path as written.
    UnresolvedInclude(Name),
    UnknownHelper {
        include: Name,
        function: Name,
    },
    /// The key after `sources.`.
    UnknownDependency(Name),
    /// The module id after `config.product.` or `config.foundation.`.
    UnknownInstance(Name),
    /// `undefined`, `NaN` or `[object Object]` reached the SQL. The text keeps it, as Dataform's does.
    UndefinedInSql,
    /// A finished rendering has these in `nulls` instead.
    NullInSql,
}
