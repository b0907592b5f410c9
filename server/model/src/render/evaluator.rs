//! The border between the analysis and whatever runs JavaScript for it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ActionKind, Assertions, ConfigRead, Includes, InjectedConfig, OnSchemaChange, RefKind, Role, Target};
use crate::text::Name;

pub trait Evaluator: Send + Sync {
    /// `config` and `includes` seldom change, and their hashes tell when they have.
    fn evaluate(&self, job: &Job, config: &Arc<InjectedConfig>, includes: &Arc<Includes>) -> Result<Trace, Failure>;
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Job {
    /// The definition, rewritten to report what it does.
    pub program: String,
    pub texts: Vec<String>,
    pub module_context: Arc<str>,
    pub table_config: Arc<str>,
    pub columns: Option<Arc<str>>,
    pub withholds_annotation: bool,
    pub skips_sql: bool,
    pub variables: Arc<str>,
    pub defaults: Arc<str>,
    /// The unset variables that stand for a value which is not known, and not for `undefined`.
    pub hole_variables: Vec<Name>,
    pub resolved_refs: Vec<(Target, Target)>,
}

/// Why an evaluation gave nothing at all. A limit comes with the place that was running, where that is known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    #[error("invalid JavaScript: {0}")]
    Syntax(String),
    #[error("the JavaScript ran past its time limit; look for an endless loop")]
    Time(Option<SiteId>),
    #[error("the JavaScript used more than {} MB of memory", MEMORY_LIMIT >> 20)]
    Memory(Option<SiteId>),
    #[error("the JavaScript nests or recurses too deeply")]
    Stack(Option<SiteId>),
    #[error("the rendered SQL is larger than {} MB", OUTPUT_LIMIT >> 20)]
    Output,
    #[error("the JavaScript could not be evaluated: {0}")]
    Crash(String),
}

pub const MEMORY_LIMIT: usize = 64 << 20;
pub const OUTPUT_LIMIT: usize = 4 << 20;

/// An index into the program's sites: the places in the source that report.
pub type SiteId = u32;

/// What a program did.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Trace {
    pub(super) events: Vec<Event>,
    pub(super) actions: Vec<TracedAction>,
    pub(super) tests: Vec<TracedTest>,
    pub(super) faults: Vec<Fault>,
    pub(super) includes: Vec<(Name, Option<u64>)>,
    pub(super) config_reads: BTreeSet<ConfigRead>,
    pub(super) has_used_unknown: bool,
    /// Whether it came near enough to the limit on time that a rewritten program might pass it.
    pub(super) is_long: bool,
    pub(super) reads_variables: bool,
    pub(super) unset_variables: Vec<Name>,
    /// Each outcome that a condition on variables had.
    pub(super) decisions: BTreeSet<(SiteId, bool)>,
}

/// Events are listed as they end, so each follows those that happened inside it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Event {
    pub site: SiteId,
    /// The index of the first event inside this one, or its own.
    pub first: usize,
    pub text: Option<Arc<str>>,
    pub kind: EventKind,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum EventKind {
    Interpolation {
        is_nothing: bool,
    },
    Helper {
        include: Name,
        function: Name,
        arguments: Vec<Value>,
        lacks_argument: bool,
    },
    Ref {
        kind: RefKind,
        arguments: Target,
        printed: Target,
    },
    /// A call of `replace` or `replaceAll`, with its receiver cut into what was kept and what was replaced, in turn.
    Replacement {
        pieces: Vec<Arc<str>>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Value {
    Text(Arc<str>),
    List(Vec<Value>),
    Other,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct TracedAction {
    pub options: Options,
    pub texts: Vec<TracedText>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Options {
    pub site: SiteId,
    pub kind: ActionKind,
    pub target: Target,
    pub is_known: bool,
    pub has_output: bool,
    pub is_disabled: bool,
    pub unique_keys: Vec<Name>,
    pub partition_by: Option<Name>,
    pub cluster_by: Vec<Name>,
    pub requires_partition_filter: bool,
    pub on_schema_change: OnSchemaChange,
    pub is_protected: bool,
    pub update_partition_filter: Option<Name>,
    pub incremental_predicates: Vec<Name>,
    pub assertions: Assertions<Name>,
    pub dependencies: Vec<Target>,
    pub overwrites_partitions: bool,
    pub is_materialized_view: bool,
    pub given: Given,
}

/// What an action was made with, before anything is read from it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Given {
    /// The kind that the function makes by default, so `View` for `publish`. `None` for a SQLX file.
    pub function: Option<ActionKind>,
    /// The first argument.
    pub name: Option<Name>,
    #[serde(with = "json_text")]
    pub options: serde_json::Value,
    pub calls: Vec<MethodCall>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct MethodCall {
    pub site: SiteId,
    pub method: Name,
    /// As JSON. Empty for the methods that take SQL.
    pub argument: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct TracedTest {
    pub site: SiteId,
    pub subject: Option<Target>,
    pub inputs: Vec<Option<Target>>,
    #[serde(with = "json_text")]
    pub options: serde_json::Value,
}

/// JSON inside a string. What cannot be read, such as half a surrogate pair, becomes `null` and spares the rest.
mod json_text {
    use serde::{Deserialize, Deserializer, Serializer};
    use serde_json::Value;

    pub fn serialize<S: Serializer>(value: &Value, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&value.to_string())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        Ok(serde_json::from_str(&String::deserialize(deserializer)?).unwrap_or_default())
    }
}

/// The statements that one argument of `query`, `preOps` or the like gave in one kind of run.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct TracedText {
    pub site: SiteId,
    pub role: Role,
    pub incremental: bool,
    pub statements: Vec<String>,
    pub events: std::ops::Range<usize>,
}

/// An error that the program survived.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Fault {
    pub site: SiteId,
    pub cause: Cause,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Cause {
    /// `origin` is the include and line that threw, if it was not the definition itself.
    Thrown {
        message: String,
        origin: Option<(Name, usize)>,
    },
    UnresolvedInclude {
        path: Name,
        from: Option<Name>,
    },
    NotAFunction,
    MisplacedPublishArguments,
}
