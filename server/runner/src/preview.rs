//! The rows of a query or of one of its CTEs, on a test's input or on made-up rows.

use cortex_model::test_files::{TableHandle, Test, TestFile};
use cortex_model::text::{Location, TextRange, nearest};
use cortex_model::value::{Float, Value};
use cortex_model::workspace::Snapshot;
use cortex_sql::keywords::{identifier, string_literal};
use cortex_sql::types::Type;
use itertools::Itertools;

use crate::engine::{Engine, QueryParameter};
use crate::fault::Fault;
use crate::generated::Trial;
use crate::plan::{Edit, Needs, Plan, PlannedStatement};
use crate::relation::RowSet;
use crate::run::{USUAL_DAY, Warehouse, first_run_on};
use crate::sample::{self, Sampler, source_rows};
use crate::written;

pub struct Preview<'a> {
    pub snapshot: &'a Snapshot,
    pub table: &'a TableHandle,
    /// Its first run gives the input. Without one, the rows are those of the generated test.
    pub test: Option<(&'a TestFile<'a>, &'a Test)>,
    /// One of the outermost `WITH`.
    pub cte: Option<&'a str>,
}

impl Preview<'_> {
    /// The table after a full load, or the rows of the CTE.
    pub fn rows(&self, engine: &mut Engine) -> Result<RowSet, Fault> {
        let plan = self.plan(self.cte.is_some())?;
        let rows = self.sources(engine, &plan).and_then(|warehouse| match self.cte {
            Some(_) => warehouse.before_query(engine, &plan.table)?.query(engine, &self.statement(&plan)?),
            None => warehouse.run(engine, &plan.table, None).map(std::sync::Arc::unwrap_or_clone),
        });
        rows.map_err(|fault| plan.unless_guessed(fault))
    }

    /// One query that needs no table, as it holds its input.
    pub fn sql(&self, engine: &mut Engine) -> Result<String, Fault> {
        let plan = self.plan(true)?;
        let (statement, warehouse) =
            (self.statement(&plan)?, self.sources(engine, &plan)?.before_query(engine, &plan.table)?);
        let mut missing = None;
        let sql =
            statement.edited(&[], |input| match warehouse.parameter(input, &Default::default(), &statement.location) {
                Ok(QueryParameter::Scalar(value, of)) => {
                    format!("CAST({} AS {})", literal(&value, &of), type_name(&of))
                }
                Ok(QueryParameter::Table(table)) => inline(&table),
                Err(fault) => missing.insert(fault).message.clone(),
            });
        missing.map_or_else(|| Ok(format!("{}\n", sql.text.trim())), Err)
    }

    fn plan(&self, is_verbatim: bool) -> Result<Plan, Fault> {
        let needs = Needs { is_verbatim, ..Needs::default() };
        let Some((file, test)) = self.test else { return Plan::new(self.snapshot, self.table, &needs) };
        written::check(file, test)?;
        written::plan(self.snapshot, self.table, test, needs)
    }

    fn sources(&self, engine: &mut Engine, plan: &Plan) -> Result<Warehouse, Fault> {
        let (rows, now) = match self.test {
            Some((file, test)) => {
                written::first_input(self.snapshot, plan, test, &Location::new(&file.file.path, test.range))?
            }
            None => {
                let shapes = sample::shapes(self.snapshot, plan);
                (
                    source_rows(plan, &Trial::new(self.snapshot, &mut Sampler::new(plan, &shapes)).first),
                    first_run_on(USUAL_DAY),
                )
            }
        };
        Warehouse::new(engine, plan, &rows, now, true)
    }

    fn statement(&self, plan: &Plan) -> Result<PlannedStatement, Fault> {
        let refuse = |reason: String| Fault::not_run(&plan.table.location, reason);
        let mut statement = plan.table.query().cloned().ok_or_else(|| refuse("it has no query".into()))?;
        let (Some(name), Some(query)) = (self.cte, statement.query.clone()) else { return Ok(statement) };
        let with = query.root().and_then(|root| query.tree[root].with.as_ref());
        let ctes = with.iter().flat_map(|with| &with.ctes).map(|cte| &query.tree[*cte]).collect_vec();
        let cte = ctes.iter().find(|cte| cte.name.is(name)).ok_or_else(|| {
            let meant =
                nearest(name, ctes.iter().map(|cte| &cte.name.name)).map(|it| format!("; did you mean `{it}`?"));
            refuse(format!("the query starts with no CTE `{name}`{}", meant.unwrap_or_default()))
        })?;
        // A recursive CTE may read those after it.
        let last = ctes.last().filter(|_| with.is_some_and(|with| with.recursive)).unwrap_or(cte);
        statement.range = TextRange::new(statement.range.start(), last.range.end());
        statement.edits.push(Edit::insert(last.range.end(), format!("\nSELECT * FROM {}", identifier(&cte.name.name))));
        Ok(statement)
    }
}

fn inline(table: &RowSet) -> String {
    let row_type = Type::Struct(table.columns.iter().cloned().collect());
    let rows = table.rows.iter().map(|row| format!("\n  {}", literal(&Value::List(row.clone()), &row_type))).join(",");
    format!("(SELECT * FROM UNNEST(ARRAY<{}>[{rows}\n]))", type_name(&row_type))
}

fn type_name(of: &Type) -> String {
    match of {
        Type::Array(element) => format!("ARRAY<{}>", type_name(element)),
        Type::Struct(fields) => {
            let name = |name: &str| if name.is_empty() { String::new() } else { identifier(name) + " " };
            format!("STRUCT<{}>", fields.iter().map(|field| name(&field.name) + &type_name(&field.of)).join(", "))
        }
        _ => of.to_string(),
    }
}

/// Text gets into SQL only as a quoted string.
fn literal(value: &Value, of: &Type) -> String {
    let quoted = || string_literal(&value.to_string());
    match (value, of) {
        (Value::Null | Value::Bool(_) | Value::Int(_), _) => value.to_string(),
        (Value::List(values), Type::Struct(fields)) => {
            let values = values.iter().zip(fields.iter()).map(|(value, field)| literal(value, &field.of)).join(", ");
            format!("{}({values})", if fields.len() > 1 { String::new() } else { type_name(of) })
        }
        (Value::List(values), Type::Array(element)) => {
            format!("{}[{}]", type_name(of), values.iter().map(|it| literal(it, element)).join(", "))
        }
        (Value::List(ends), Type::Range(element)) => {
            format!(
                "RANGE({})",
                ends.iter().map(|end| format!("CAST({} AS {element})", literal(end, element))).join(", ")
            )
        }
        (Value::Float(Float(_)) | Value::Interval { .. }, _) => format!("CAST({} AS {of})", quoted()),
        (Value::Bytes(_), _) => format!("FROM_HEX({})", quoted()),
        (_, Type::String) => quoted(),
        _ => format!("{of} {}", quoted()),
    }
}
