//! The statements of one run of an action, which Dataform sends as one script.

use std::sync::Arc;

use cortex_model::conventions::{SapQuery, StoredTable};
use cortex_model::render::{Role, Target};
use cortex_model::text::{Location, Name, TextRange};
use cortex_model::workspace::TableView;
use cortex_sql::keywords::identifier;
use cortex_sql::resolve::{Binding, RelationKind};
use cortex_sql::syntax::{
    self, Alteration, ColumnChange, Conditional, Ddl, DdlClause, Dml, ExprId, ExprKind, HOLE_PREFIX, Ident, SelectId,
    StatementKind, SyntaxErrorKind, TableId, TableSource, Transaction, TypeName, Verb,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dialect;
use super::statement::{Edit, Input, PlannedStatement};
use crate::engine::MODIFIED_TABLE;
use crate::fault::{Fault, FaultKind};

#[derive(Hash)]
pub enum Operation {
    /// The action's own query.
    Load(PlannedStatement),
    /// A query whose rows nobody gets, though it may fail.
    Evaluate(PlannedStatement),
    /// The one row of the query has a column for each variable.
    Assign(Vec<Name>, PlannedStatement),
    /// Each of these names its table by its key.
    Create(Name, PlannedStatement),
    Insert(Name, PlannedStatement),
    Update(Name, PlannedStatement),
    Truncate(Name),
    Assert(PlannedStatement),
    /// The first branch whose condition holds, or else the last list.
    If(Vec<(PlannedStatement, Vec<Operation>)>, Vec<Operation>),
}

/// How a run knows a table. A product is the same table to itself and to its readers.
pub fn table_key(table: &StoredTable) -> Name {
    match table {
        StoredTable::Sap(raw) => raw.name.clone(),
        StoredTable::Product(summary) | StoredTable::Own(summary) => {
            format!("{}#{}", summary.path, summary.name).into()
        }
    }
}

pub(super) fn own_key(table: TableView) -> Name {
    table_key(&StoredTable::Own(table.table.summary.clone()))
}

/// `further_edits` gives those that only make a query faster.
pub(super) fn operations(
    table: TableView,
    is_incremental: bool,
    further_edits: &dyn Fn(&SapQuery) -> Vec<Edit>,
) -> Result<Vec<Operation>, Fault> {
    let mut script = Script { table, further_edits, variables: FxHashMap::default(), temporary: FxHashSet::default() };
    let full_run = table.action.queries.iter().filter(|sql| !sql.incremental);
    let mut texts: Vec<_> =
        if is_incremental { table.action.incremental_run.iter().collect() } else { full_run.collect() };
    texts.sort_by_key(|sql| {
        [Role::PreOp, Role::Query, Role::Operation, Role::PostOp].iter().position(|it| *it == sql.role)
    });
    let mut operations = Vec::new();
    for sql in texts {
        let position = table.action.queries.iter().position(|other| Arc::ptr_eq(other, sql));
        let Some(query) = position.and_then(|position| table.table.queries().get(position)) else { continue };
        script.check_text(query)?;
        operations.extend(script.all(query, &query.tree.statements)?);
    }
    Ok(operations)
}

struct Script<'a> {
    table: TableView<'a>,
    further_edits: &'a dyn Fn(&SapQuery) -> Vec<Edit>,
    /// Each with the type that it is declared to have.
    variables: FxHashMap<Name, Option<String>>,
    temporary: FxHashSet<Name>,
}

impl Script<'_> {
    fn check_text(&self, query: &SapQuery) -> Result<(), Fault> {
        if let Some(start) = query.sql.text.find(HOLE_PREFIX) {
            let place = self.locate(query, cortex_model::text::range(start..start + HOLE_PREFIX.len()));
            return Err(Fault::not_run(
                &place,
                "only the built Dataform project knows what this prints; `vars` can say it",
            ));
        }
        query.tree.errors.first().map_or(Ok(()), |error| {
            let kind = if error.kind == SyntaxErrorKind::Limit { FaultKind::NotRun } else { FaultKind::Invalid };
            Err(Fault::new(kind, &self.locate(query, error.range), &error.message))
        })
    }

    fn all(&mut self, query: &Arc<SapQuery>, statements: &[syntax::Statement]) -> Result<Vec<Operation>, Fault> {
        let mut operations = Vec::new();
        for statement in statements {
            operations.extend(self.one(query, statement)?);
        }
        Ok(operations)
    }

    /// Nothing for a statement that changes no row of any table that a run reads.
    fn one(&mut self, query: &Arc<SapQuery>, statement: &syntax::Statement) -> Result<Vec<Operation>, Fault> {
        let range = statement.range;
        let operation = match &statement.kind {
            StatementKind::Query(_) if query.sql.role == Role::Query => {
                Operation::Load(self.statement(query, range, None)?)
            }
            StatementKind::Query(_) => Operation::Evaluate(self.statement(query, range, None)?),
            StatementKind::Dml { scope, kind, .. } => return self.dml(query, range, *scope, kind),
            StatementKind::Truncate(name) => {
                return Ok(self.writable(name).map(Operation::Truncate).into_iter().collect());
            }
            StatementKind::Ddl(ddl) => return self.ddl(query, range, ddl),
            StatementKind::Declare { names, of, default } => return self.declare(query, names, of.as_ref(), *default),
            StatementKind::Set { variables, is_list, value } if variables.iter().all(|it| self.is_variable(it)) => {
                let value = match (variables.as_slice(), is_list) {
                    ([variable], false) => self.value(query, *value, self.variables[&variable.key()].as_deref())?,
                    _ => self.statement(query, query.tree[*value].range, None)?.enclosed("SELECT (", ").*"),
                };
                Operation::Assign(variables.iter().map(Ident::key).collect(), value)
            }
            StatementKind::Assert { condition, .. } => Operation::Assert(self.value(query, *condition, None)?),
            StatementKind::If(conditional) => self.conditional(query, conditional)?,
            StatementKind::Block { body, handler: None } => return self.all(query, body),
            StatementKind::Grant(_) | StatementKind::Transaction(Transaction::Begin | Transaction::Commit) => {
                return Ok(Vec::new());
            }
            StatementKind::Unread if query.sql.text[range].eq_ignore_ascii_case("end") => return Ok(Vec::new()),
            _ => return Err(self.unsupported(query, range)),
        };
        Ok(vec![operation])
    }

    fn dml(
        &self,
        query: &Arc<SapQuery>,
        range: TextRange,
        scope: SelectId,
        kind: &Dml,
    ) -> Result<Vec<Operation>, Fault> {
        let target = query.tables_of(scope).first().copied().ok_or_else(|| self.unsupported(query, range))?;
        let TableSource::Path { parts, range: path } = &query.tree[target].source else {
            return Err(self.unsupported(query, range));
        };
        let key = match self.writable(parts) {
            Some(key) if !matches!(kind, Dml::Merge(_)) => key,
            // A log of runs, or the like. No statement that reads it can run.
            None if query.stored_table(target).is_none() => return Ok(Vec::new()),
            _ => return Err(self.unsupported(query, range)),
        };
        let mut statement = self.statement(query, range, Some(target))?;
        statement.edits.push(Edit::replace(*path, MODIFIED_TABLE));
        if matches!(kind, Dml::Insert(_)) {
            return Ok(vec![Operation::Insert(key, statement)]);
        }
        statement.edits.extend(kept_alias(query, target, *path));
        Ok(vec![Operation::Update(key, statement)])
    }

    fn ddl(&mut self, query: &Arc<SapQuery>, range: TextRange, ddl: &Ddl) -> Result<Vec<Operation>, Fault> {
        let changes_no_row = |clause: &DdlClause| {
            matches!(
                clause,
                DdlClause::Action(
                    Alteration::SetOptions(_)
                        | Alteration::AddConstraint(_)
                        | Alteration::DropConstraint { .. }
                        | Alteration::AlterColumn { change: ColumnChange::SetOptions(_), .. }
                )
            )
        };
        let rows = ddl.clauses.iter().find_map(|it| if let DdlClause::AsQuery(rows) = it { Some(*rows) } else { None });
        match (ddl.verb, rows, ddl.name.last()) {
            (Verb::Create | Verb::CreateOrReplace, Some(rows), Some(name))
                if ddl.is_temporary && ddl.object == "TABLE" && ddl.elements.is_none() =>
            {
                let rows = self.statement(query, query.tree[rows].range, None)?;
                self.temporary.insert(name.key());
                Ok(vec![Operation::Create(temporary_key(name), rows)])
            }
            (Verb::Alter, ..) if ddl.clauses.iter().all(changes_no_row) => Ok(Vec::new()),
            (Verb::Drop, ..) if self.temporary_table(&ddl.name).is_some() => Ok(Vec::new()),
            _ if ["INDEX", "POLICY", "POLICIES"].iter().any(|object| ddl.object.ends_with(object)) => Ok(Vec::new()),
            _ => Err(self.unsupported(query, range)),
        }
    }

    fn declare(
        &mut self,
        query: &Arc<SapQuery>,
        names: &[Ident],
        of: Option<&TypeName>,
        default: Option<ExprId>,
    ) -> Result<Vec<Operation>, Fault> {
        let type_text = of.map(|of| &query.sql.text[of.range]);
        let value = match (default, of) {
            (Some(default), _) => self.value(query, default, type_text)?,
            (None, Some(of)) => self.statement(query, of.range, None)?.enclosed("SELECT CAST(NULL AS ", ")"),
            (None, None) => return Ok(Vec::new()),
        };
        self.variables.extend(names.iter().map(|name| (name.key(), type_text.map(String::from))));
        Ok(names.iter().map(|name| Operation::Assign(vec![name.key()], value.clone())).collect())
    }

    fn conditional(&mut self, query: &Arc<SapQuery>, conditional: &Conditional) -> Result<Operation, Fault> {
        let mut branches = Vec::new();
        for (condition, body) in &conditional.branches {
            branches.push((self.value(query, *condition, None)?, self.all(query, body)?));
        }
        Ok(Operation::If(branches, self.all(query, conditional.otherwise.as_deref().unwrap_or_default())?))
    }

    fn value(&self, query: &Arc<SapQuery>, expr: ExprId, of: Option<&str>) -> Result<PlannedStatement, Fault> {
        let statement = self.statement(query, query.tree[expr].range, None)?;
        Ok(match of {
            Some(of) => statement.enclosed("SELECT CAST((", &format!(") AS {of})")),
            None => statement.enclosed("SELECT (", ")"),
        })
    }

    /// Has a part of a text read its tables and variables from parameters, all but the `target` that it changes.
    fn statement(
        &self,
        query: &Arc<SapQuery>,
        range: TextRange,
        target: Option<TableId>,
    ) -> Result<PlannedStatement, Fault> {
        let mut edits = (self.further_edits)(query);
        for (id, table) in
            query.tree.all_tables().filter(|(id, it)| range.contains_range(it.range) && Some(*id) != target)
        {
            let TableSource::Path { parts, range: path } = &table.source else { continue };
            let Some(key) = self.key_of(query, id, parts)? else { continue };
            if table.system_time.is_some() {
                return Err(Fault::not_run(
                    &self.locate(query, table.range),
                    "a test has no earlier states of a table",
                ));
            }
            edits.push(Edit::input(*path, Input::Table(key)));
            edits.extend(kept_alias(query, id, *path));
        }
        for (id, expr) in query.tree.all_exprs().filter(|_| !self.variables.is_empty()) {
            if let (ExprKind::Path(parts), Binding::None) = (&expr.kind, query.binding(id)) {
                let variable = parts.first().filter(|first| self.is_variable(first));
                edits.extend(variable.map(|name| Edit::input(name.range, Input::Variable(name.key()))));
            }
        }
        edits.extend(dialect::function_edits(query));
        edits.extend(named_variables(query, &self.variables));
        let first_token = query.tree.tokens.iter().find(|token| token.range.start() >= range.start());
        let location = self.locate(query, first_token.map_or(range, |token| token.range));
        Ok(PlannedStatement {
            query: Some(query.clone()),
            range,
            edits,
            long_array_edits: dialect::long_array_edits(query),
            location,
        })
    }

    /// Nothing for a CTE or an array.
    fn key_of(&self, query: &SapQuery, table: TableId, parts: &[Ident]) -> Result<Option<Name>, Fault> {
        if matches!(query.kind(table), RelationKind::Cte(_) | RelationKind::Array(_)) {
            return Ok(None);
        }
        let key = query.stored_table(table).map(table_key).or_else(|| self.temporary_table(parts));
        if key.is_some() || parts.len() == 1 {
            return Ok(key);
        }
        let reason = format!("the workspace does not say what columns `{}` has", query.table_name(table));
        Err(Fault::not_run(&self.locate(query, query.tree[table].range), reason))
    }

    /// The key of the action's own table, or of a temporary one.
    fn writable(&self, parts: &[Ident]) -> Option<Name> {
        let is_own = |named: Target| self.table.action.target.is_named_by(&named);
        self.temporary_table(parts)
            .or_else(|| Target::from_path(parts).is_some_and(is_own).then(|| own_key(self.table)))
    }

    fn temporary_table(&self, parts: &[Ident]) -> Option<Name> {
        let (name, qualifiers) = parts.split_last()?;
        (qualifiers.iter().all(|it| it.is("_session")) && self.temporary.contains(&name.key()))
            .then(|| temporary_key(name))
    }

    fn is_variable(&self, name: &Ident) -> bool {
        self.variables.contains_key(&name.key())
    }

    fn unsupported(&self, query: &SapQuery, range: TextRange) -> Fault {
        let line = query.sql.text[range].lines().next().unwrap_or_default();
        let opening = line.split_whitespace().take(3).take_while(|word| word.chars().all(char::is_alphabetic));
        let reason = format!("the engine cannot run `{} …`", opening.collect::<Vec<_>>().join(" "));
        Fault::not_run(
            &self.locate(query, TextRange::at(range.start(), cortex_model::text::offset(line.len()))),
            reason,
        )
    }

    fn locate(&self, query: &SapQuery, sql: TextRange) -> Location {
        Location::new(self.table.path(), query.sql.map.to_source(sql).range)
    }
}

fn temporary_key(name: &Ident) -> Name {
    format!("_session.{}", name.key()).into()
}

/// The last part of a table's name is its alias, unless it has one.
fn kept_alias(query: &SapQuery, table: TableId, path: TextRange) -> Option<Edit> {
    let name = query.tree[table].name().filter(|_| query.tree[table].alias.is_none())?;
    Some(Edit::insert(path.end(), format!(" AS {}", identifier(&name.name))))
}

/// A variable that is a whole item gives its column its name, and a parameter does not.
fn named_variables(query: &SapQuery, variables: &FxHashMap<Name, Option<String>>) -> Vec<Edit> {
    let items = query.tree.all_selects().flat_map(|(_, select)| &select.items).filter(|_| !variables.is_empty());
    let named = items.filter_map(|item| {
        let syntax::ItemKind::Expr { expr, alias: None } = item.kind else { return None };
        let name = query.tree.implicit_name(expr).filter(|name| variables.contains_key(&name.key()))?;
        Some(Edit::insert(item.range.end(), format!(" AS {}", identifier(&name.name))))
    });
    named.collect()
}
