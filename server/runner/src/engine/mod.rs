//! Google's own evaluator of BigQuery's SQL: ZetaSQL, compiled to WebAssembly.
//!
//! Tables reach a query as parameters. So no value ever becomes SQL text, and a query is analysed once, which takes a
//! hundred times longer than running it on a few rows.

mod encoding;
mod host;
mod image;
mod messages;
mod status;
mod wasi;

use std::collections::VecDeque;
use std::sync::Arc;

use cortex_model::value::Value;
use cortex_sql::types::Type;
use itertools::Itertools;
use jiff::civil::DateTime;
use prost::Message;

use self::encoding::{EPOCH, decode_field, decode_row, encode, encode_row, encode_type, named_type};
pub use self::host::{Host, HostFailure, STACK_SIZE, ServiceCall, WasmEngine, machine_code_id};
use self::messages::*;
pub use self::status::{EngineError, ErrorKind};
use crate::relation::{Column, RowSet};

/// The name by which a DML statement must call the table that it changes.
pub const MODIFIED_TABLE: &str = "cortex_target";

/// Enough for a table's two runs and a long chain upstream.
const MOST_PREPARED: usize = 64;

const PRODUCT_EXTERNAL: i32 = 1;
const ONE_LINE_ERRORS: i32 = 1;

/// The language features that ZetaSQL has and BigQuery lacks, by their numbers in `options.proto`.
const NOT_IN_BIGQUERY: [(&str, i32); 16] = [
    ("TIMESTAMP_NANOS", 5),
    ("TIMESTAMP_PICOS", 123),
    ("JSON_TYPE_COMPARISON", 139),
    ("CAST_DIFFERENT_ARRAY_TYPES", 11005),
    ("ARRAY_EQUALITY", 11006),
    ("ARRAY_ORDERING", 13004),
    ("DML_RETURNING", 13031),
    ("ALLOW_SLASH_PATHS", 13040),
    ("ARRAY_GREATEST_LEAST", 13044),
    ("BRACED_PROTO_CONSTRUCTORS", 13045),
    ("LIMIT_OFFSET_EXPRESSIONS", 14042),
    ("WITH_RECURSIVE_DEPTH_MODIFIER", 14052),
    ("IMPLICIT_COERCION_STRING_LITERAL_TO_BYTES", 14056),
    ("UUID_TYPE", 14057),
    ("INSERT_ON_CONFLICT_CLAUSE", 14071),
    ("TIMESTAMP_PRECISION", 14093),
];
const INVERSE_TRIGONOMETRIC_FUNCTIONS: i32 = 72;

/// BigQuery's other names for INT64.
const INTEGER_NAMES: [&str; 6] = ["int", "smallint", "integer", "bigint", "tinyint", "byteint"];

pub struct QueryRequest<'a> {
    pub sql: &'a str,
    /// Each by its name after `@`.
    pub parameters: &'a [(String, QueryParameter)],
    /// In UTC.
    pub now: DateTime,
}

pub enum QueryParameter {
    /// An array of structs.
    Table(Arc<RowSet>),
    Scalar(Value, Type),
}

pub struct Engine {
    host: Box<dyn Host>,
    session: Option<Session>,
    /// The one that was used last comes last.
    prepared: VecDeque<Prepared>,
}

#[derive(Clone)]
struct Session {
    options: AnalyzerOptions,
    catalog: Catalog,
    catalog_id: Option<i64>,
}

struct Prepared {
    sql: String,
    parameters: Vec<NamedType>,
    id: Option<i64>,
    columns: Vec<Column>,
}

/// What [`WasmEngine::load`] takes, from the WebAssembly module.
pub fn compile(wasm: &[u8]) -> Result<Vec<u8>, String> {
    host::compile(wasm, |host| {
        let request = QueryRequest { sql: "SELECT 1 + 1", parameters: &[], now: EPOCH };
        Engine::new(Box::new(host)).query(&request).map(drop).map_err(|error| error.message)
    })
}

impl Engine {
    /// Nothing is asked of the host before the first query.
    pub fn new(host: Box<dyn Host>) -> Self {
        Self { host, session: None, prepared: VecDeque::new() }
    }

    pub fn query(&mut self, request: &QueryRequest) -> Result<RowSet, EngineError> {
        let prepared = self.prepare(request)?;
        let evaluation = EvaluateQueryRequest { prepared_id: prepared.id, parameters: request.values() };
        let columns = prepared.columns.clone();
        self.prepared.push_back(prepared);
        let response: EvaluateQueryResponse = self.call("EvaluateQuery", &evaluation, request)?;
        let rows = response.content.and_then(|content| content.data).map(|data| data.rows).unwrap_or_default();
        let rows = rows.into_iter().map(|row| decode_row(row.values)).collect::<Option<_>>();
        Ok(RowSet { columns, rows: rows.ok_or_else(EngineError::unreadable_answer)? })
    }

    /// The table after an `INSERT`.
    pub fn insert(&mut self, request: &QueryRequest, table: &RowSet) -> Result<RowSet, EngineError> {
        let added = self.modify(request, table, Vec::new())?.into_iter().map(|row| decode_row(row.cells));
        let rows = table.rows.iter().cloned().map(Some).chain(added).collect::<Option<_>>();
        Ok(RowSet { columns: table.columns.clone(), rows: rows.ok_or_else(EngineError::unreadable_answer)? })
    }

    /// The table after an `UPDATE` or a `DELETE`.
    pub fn update(&mut self, request: &QueryRequest, table: &RowSet) -> Result<RowSet, EngineError> {
        // ZetaSQL tells the changed rows by their primary key, so each gets its number in a hidden column.
        let numbered = table.rows.iter().zip(0..).map(|(row, number)| {
            let mut encoded = encode_row(row, &table.columns);
            encoded.values.push(encode(&Value::Int(number), &Type::Int));
            encoded
        });
        let mut rows = table.rows.iter().cloned().map(Some).collect_vec();
        for ModifiedRow { mut cells, old_key } in self.modify(request, table, numbered.collect())? {
            let Some([Value::Int(number)]) = decode_row(old_key).and_then(|key| <[Value; 1]>::try_from(key).ok())
            else {
                return Err(EngineError::unreadable_answer());
            };
            rows[number as usize] = cells.pop().and_then(|_| decode_row(cells));
        }
        Ok(RowSet { columns: table.columns.clone(), rows: rows.into_iter().flatten().collect() })
    }

    fn modify(
        &mut self,
        request: &QueryRequest,
        table: &RowSet,
        numbered: Vec<Values>,
    ) -> Result<Vec<ModifiedRow>, EngineError> {
        let Session { options, catalog, .. } = self.session(request)?;
        let column = |name: &str, of: &Type, is_hidden: bool| CatalogColumn {
            name: name.into(),
            of: Some(encode_type(of)),
            is_pseudo_column: is_hidden,
            is_writable: Some(!is_hidden),
        };
        let mut target = CatalogTable { name: MODIFIED_TABLE.into(), ..CatalogTable::default() };
        target.columns.extend(table.columns.iter().map(|it| column(&it.name, &it.of, false)));
        if !numbered.is_empty() {
            target.primary_key.push(target.columns.len() as i32);
            target.columns.push(column("cortex_row", &Type::Int, true));
        }
        let content = Some(TableContent { data: Some(TableData { rows: numbered }) });
        let modification = EvaluateModifyRequest {
            sql: request.sql.into(),
            options: Some(AnalyzerOptions { parameters: request.types(), ..options }),
            pools: Some(builtin_pool()),
            catalog: Some(Catalog { tables: vec![target], ..catalog }),
            contents: vec![NamedContent { name: MODIFIED_TABLE.into(), content }],
            parameters: request.values(),
        };
        self.call("EvaluateModify", &modification, request).map(|response: EvaluateModifyResponse| response.rows)
    }

    fn prepare(&mut self, request: &QueryRequest) -> Result<Prepared, EngineError> {
        let parameters = request.types();
        let known = self.prepared.iter().rposition(|it| it.sql == request.sql && it.parameters == parameters);
        if let Some(prepared) = known.and_then(|position| self.prepared.remove(position)) {
            return Ok(prepared);
        }
        if self.prepared.len() >= MOST_PREPARED {
            let id = self.prepared.pop_front().and_then(|oldest| oldest.id);
            self.call::<Empty>("UnprepareQuery", &Id { id }, request)?;
        }
        let Session { options, catalog_id, .. } = self.session(request)?;
        let options = Some(AnalyzerOptions { parameters: parameters.clone(), ..options });
        let preparation =
            PrepareQueryRequest { sql: request.sql.into(), options, pools: Some(builtin_pool()), catalog_id };
        let response: PrepareQueryResponse = self.call("PrepareQuery", &preparation, request)?;
        let PreparedQuery { id, columns } = response.prepared.unwrap_or_default();
        let columns =
            columns.iter().map(decode_field).collect::<Option<_>>().ok_or_else(EngineError::unreadable_answer)?;
        Ok(Prepared { sql: request.sql.into(), parameters, id, columns })
    }

    fn session(&mut self, request: &QueryRequest) -> Result<Session, EngineError> {
        if let Some(session) = &self.session {
            return Ok(session.clone());
        }
        let all_features = LanguageOptionsRequest { maximum_features: true };
        let mut language: LanguageOptions = self.call("GetLanguageOptions", &all_features, request)?;
        language.product_mode = PRODUCT_EXTERNAL;
        language.features.retain(|feature| NOT_IN_BIGQUERY.iter().all(|(_, lacking)| lacking != feature));
        language.features.push(INVERSE_TRIGONOMETRIC_FUNCTIONS);
        let options = AnalyzerOptions {
            language: Some(language.clone()),
            error_message_mode: ONE_LINE_ERRORS,
            default_timezone: "UTC".into(),
            ..self.call("GetAnalyzerOptions", &Empty {}, request)?
        };
        let catalog = Catalog {
            tables: Vec::new(),
            named_types: INTEGER_NAMES.iter().map(|name| named_type(name, &Type::Int)).collect(),
            builtin_functions: Some(BuiltinFunctions { language: Some(language) }),
        };
        let registration = RegisterCatalogRequest { catalog: Some(catalog.clone()), pools: Some(builtin_pool()) };
        let Id { id: catalog_id } = self.call("RegisterCatalog", &registration, request)?;
        Ok(self.session.insert(Session { options, catalog, catalog_id }).clone())
    }

    fn call<Answer: Message + Default>(
        &mut self,
        method: &str,
        message: &impl Message,
        request: &QueryRequest,
    ) -> Result<Answer, EngineError> {
        let now = request.now.duration_since(EPOCH).as_micros() as i64;
        let answer = self.host.call(&ServiceCall { method: method.into(), request: message.encode_to_vec(), now });
        if matches!(answer, Err(HostFailure::Ended(_) | HostFailure::Unavailable(_))) {
            self.session = None;
            self.prepared.clear();
        }
        let bytes = answer.map_err(|failure| EngineError::new(failure, request.sql))?;
        Answer::decode(bytes.as_slice()).map_err(|_| EngineError::unreadable_answer())
    }
}

impl QueryRequest<'_> {
    fn types(&self) -> Vec<NamedType> {
        self.parameters.iter().map(|(name, parameter)| named_type(name, &parameter.of())).collect()
    }

    fn values(&self) -> Vec<NamedValue> {
        let value = |parameter: &QueryParameter| match parameter {
            QueryParameter::Scalar(value, of) => encode(value, of),
            QueryParameter::Table(table) => {
                let row =
                    |row: &Vec<Value>| ValueMessage { content: Some(Content::Struct(encode_row(row, &table.columns))) };
                ValueMessage { content: Some(Content::Array(Values { values: table.rows.iter().map(row).collect() })) }
            }
        };
        self.parameters.iter().map(|(name, it)| NamedValue { name: name.clone(), value: Some(value(it)) }).collect()
    }
}

impl QueryParameter {
    pub fn of(&self) -> Type {
        match self {
            Self::Scalar(_, of) => of.clone(),
            Self::Table(table) => Type::Array(Arc::new(Type::Struct(table.columns.iter().cloned().collect()))),
        }
    }
}

fn builtin_pool() -> DescriptorPools {
    DescriptorPools { definitions: vec![DescriptorPool { builtin: Some(Empty {}) }] }
}
