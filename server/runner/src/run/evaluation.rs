//! Sends one statement to the engine, and traces its error back to what the author typed.

use std::sync::Arc;

use cortex_model::conventions::SapQuery;
use cortex_model::text::{Location, Name, TextRange};
use cortex_model::value::Value;
use cortex_sql::syntax::{Expr, ExprKind, Operator, SubqueryKind};
use cortex_sql::types::Type;
use indexmap::IndexSet;
use itertools::Itertools;
use jiff::civil::DateTime;
use rustc_hash::FxHashMap;

use crate::engine::{Engine, EngineError, ErrorKind, QueryParameter, QueryRequest};
use crate::fault::{Fault, FaultKind};
use crate::plan::{Edit, EditedSql, Input, PlannedStatement};
use crate::relation::RowSet;

/// Each try has the engine analyse the query again.
const MOST_SUSPECTS: usize = 30;

/// The tables and variables that a script sees.
#[derive(Clone)]
pub struct Warehouse {
    pub tables: FxHashMap<Name, Arc<RowSet>>,
    pub variables: FxHashMap<Name, (Value, Type)>,
    pub now: DateTime,
    /// The engine does not say where a run-time error arose, and finding out takes further runs.
    pub locates_errors: bool,
}

/// How the engine is asked.
pub(super) type Method<'a> = &'a dyn Fn(&mut Engine, &QueryRequest) -> Result<RowSet, EngineError>;

impl Warehouse {
    pub fn query(&self, engine: &mut Engine, statement: &PlannedStatement) -> Result<RowSet, Fault> {
        self.evaluate(engine, statement, &|engine, request| engine.query(request))
    }

    pub(super) fn evaluate(
        &self,
        engine: &mut Engine,
        statement: &PlannedStatement,
        method: Method,
    ) -> Result<RowSet, Fault> {
        let (mut sql, mut result) = self.attempt(engine, statement, &[], method)?;
        if result.as_ref().is_err_and(EngineError::is_about_long_array) && !statement.long_array_edits.is_empty() {
            (sql, result) = self.attempt(engine, statement, &statement.long_array_edits, method)?;
        }
        result.map_err(|error| {
            let location = match error.offset {
                Some(offset) => Some(statement.locate_offset(&sql, offset)),
                None if error.kind == ErrorKind::Runtime && self.locates_errors => {
                    self.culprit(engine, statement, &error, method)
                }
                None => None,
            };
            explain(statement, error, location)
        })
    }

    fn attempt(
        &self,
        engine: &mut Engine,
        statement: &PlannedStatement,
        further: &[Edit],
        method: Method,
    ) -> Result<(EditedSql, Result<RowSet, EngineError>), Fault> {
        let mut inputs = IndexSet::new();
        let sql = statement.edited(further, |input| match (input, inputs.insert_full(input.clone()).0) {
            (Input::Table(_), number) => format!("(SELECT * FROM UNNEST(@input{number}))"),
            (_, number) => format!("@input{number}"),
        });
        let parameter = |(number, input)| {
            Ok::<_, Fault>((format!("input{number}"), self.parameter(input, &inputs, &statement.location)?))
        };
        let parameters: Vec<_> = inputs.iter().enumerate().map(parameter).try_collect()?;
        let result = method(engine, &QueryRequest { sql: &sql.text, parameters: &parameters, now: self.now });
        Ok((sql, result))
    }

    pub fn parameter(
        &self,
        input: &Input,
        all: &IndexSet<Input>,
        location: &Location,
    ) -> Result<QueryParameter, Fault> {
        match input {
            Input::Table(key) => self.table(key, location).map(|table| QueryParameter::Table(table.clone())),
            Input::Variable(name) => {
                let undeclared = || Fault::new(FaultKind::Invalid, location, format!("`{name}` is not declared"));
                self.variables
                    .get(name)
                    .cloned()
                    .map(|(value, of)| QueryParameter::Scalar(value, of))
                    .ok_or_else(undeclared)
            }
            Input::Days => {
                let tables =
                    all.iter().filter_map(|it| if let Input::Table(key) = it { self.tables.get(key) } else { None });
                let mut days = Vec::new();
                tables.flat_map(|table| &table.rows).flatten().for_each(|value| collect_days(value, &mut days));
                let days = days.into_iter().sorted().dedup().collect();
                Ok(QueryParameter::Scalar(Value::List(days), Type::Array(Arc::new(Type::Date))))
            }
        }
    }

    pub(super) fn table(&self, key: &Name, location: &Location) -> Result<&Arc<RowSet>, Fault> {
        self.tables.get(key).ok_or_else(|| {
            let name = key.rsplit('#').next().unwrap_or(key);
            Fault::new(FaultKind::Invalid, location, format!("this uses `{name}` before the run has made that table"))
        })
    }

    /// The innermost expression that raises an error: the first under which `IFERROR` makes it go away.
    fn culprit(
        &self,
        engine: &mut Engine,
        statement: &PlannedStatement,
        error: &EngineError,
        method: Method,
    ) -> Option<Location> {
        let query = statement.query.as_ref()?;
        let is_sent = |expr: &&Expr| {
            statement.range.contains_range(expr.range)
                && !statement.edits.iter().any(|edit| edit.range.contains_range(expr.range))
        };
        let suspects = query.tree.exprs.iter().filter(|expr| may_raise(expr, &error.message)).filter(is_sent);
        // What a helper prints is the less likely to be at fault.
        let suspects = suspects
            .sorted_by_key(|expr| !query.sql.map.to_source(TextRange::at(expr.range.start(), 1.into())).exact)
            .collect_vec();
        let is_guilty = |expr: &&&Expr| {
            let guard = [Edit::insert(expr.range.start(), "IFERROR("), Edit::insert(expr.range.end(), ", NULL)")];
            self.attempt(engine, statement, &guard, method).is_ok_and(|(_, result)| {
                result.err().is_none_or(|other| other.kind == ErrorKind::Runtime && other.message != error.message)
            })
        };
        let found =
            if let [only] = &suspects[..] { Some(only) } else { suspects.iter().take(MOST_SUSPECTS).find(is_guilty) };
        found.map(|expr| statement.locate(expr.range))
    }
}

fn collect_days(value: &Value, days: &mut Vec<Value>) {
    match value {
        Value::Date(_) => days.push(value.clone()),
        Value::Datetime(moment) => days.push(Value::Date(moment.date())),
        Value::List(values) => values.iter().for_each(|value| collect_days(value, days)),
        _ => {}
    }
}

fn may_raise(expr: &Expr, message: &str) -> bool {
    const HARMLESS: [&str; 10] =
        ["ifnull", "coalesce", "if", "nullif", "greatest", "least", "current_date", "current_timestamp", "max", "min"];
    let is_division = message.starts_with("division by zero");
    match &expr.kind {
        ExprKind::Binary(Operator::Divide) | ExprKind::Chain(_) => true,
        ExprKind::Call(call) if is_division => call.name.is("mod") || call.name.is("div"),
        _ if is_division => false,
        ExprKind::Binary(Operator::Add | Operator::Subtract | Operator::Multiply) => message.contains("overflow"),
        ExprKind::Cast { is_safe, .. } => !is_safe,
        ExprKind::Call(call) => !call.is_safe() && !HARMLESS.iter().any(|name| call.name.is(name)),
        ExprKind::Subscript(_) | ExprKind::Subquery { kind: SubqueryKind::Scalar, .. } => true,
        _ => false,
    }
}

fn explain(statement: &PlannedStatement, error: EngineError, location: Option<Location>) -> Fault {
    let query = statement.query.as_deref();
    let recursion = query
        .into_iter()
        .flat_map(|query| &query.tree.queries)
        .filter_map(|it| it.with.as_ref())
        .find(|it| it.recursive);
    let is_exhausted = error.message.contains("limit of") || error.message.contains("Out of memory");
    if let Some(with) = recursion.filter(|_| is_exhausted) {
        let message =
            format!("{}; the recursion seems never to end, and BigQuery fails after 500 rounds", error.message);
        return Fault::new(FaultKind::Endless, &statement.locate(with.keyword), message);
    }
    let location = location.unwrap_or_else(|| statement.location.clone());
    if error.message.starts_with("Unrecognized name") && query.is_some_and(may_lack_fields) {
        let advice = "no dictionary says which table has it, so put the table's alias before it";
        return Fault::not_run(&location, format!("{}; {advice}", error.message));
    }
    Fault::new(error.kind.into(), &location, error.message)
}

/// The resolver reports a name that is sure to be wrong. It is silent where any of several tables may have it.
fn may_lack_fields(query: &SapQuery) -> bool {
    query.problems.is_empty()
        && query.relations().any(|(table, _)| query.schema(table).is_some_and(|it| !it.is_complete()))
}
