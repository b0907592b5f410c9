//! Statements, and what a script brings into scope for its queries.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Resolver;
use crate::resolve::typing::Declarations;
use crate::resolve::{Catalog, ResolvedSql, Schema};
use crate::syntax::{Body, Conditional, Ddl, DdlClause, HOLE_PREFIX, Ident, LoopKind, StatementKind, Tree};
use crate::text::Name;

/// What any statement of a table's operations declares. All names are folded.
#[derive(Default)]
pub(super) struct Script {
    /// Variables and parameters, which a column of the same name hides.
    pub variables: FxHashSet<Name>,
    /// The tables that it creates or gives new columns, by the last part of their names.
    pub reshaped_tables: FxHashSet<Name>,
    /// Whether something that we cannot read may declare more.
    pub may_declare_variables: bool,
    pub may_create_tables: bool,
}

impl Script {
    pub(super) fn of(tree: &Tree, earlier: &[Arc<Tree>]) -> Self {
        let mut script = Self::default();
        for tree in earlier {
            script.may_declare_variables |= !tree.errors.is_empty();
            tree.all_statements().for_each(|statement| script.add(tree, &statement.kind));
        }
        tree.all_statements().for_each(|statement| script.add(tree, &statement.kind));
        script.may_create_tables |= script.may_declare_variables;
        script
    }

    fn add(&mut self, tree: &Tree, statement: &StatementKind) {
        match statement {
            StatementKind::Declare { names, .. } => {
                self.may_declare_variables |= names.iter().any(Ident::is_unknown);
                self.variables.extend(names.iter().map(Ident::key));
            }
            StatementKind::Loop { kind: LoopKind::For { variable, .. }, .. } => self.variables.extend([variable.key()]),
            StatementKind::Ddl(ddl) => self.add_definition(ddl),
            StatementKind::Set { variables, .. } => {
                self.may_create_tables |= variables.iter().any(|variable| variable.is("@@dataset_id"));
            }
            StatementKind::Call { .. } | StatementKind::ExecuteImmediate { .. } => self.may_create_tables = true,
            StatementKind::Unread => self.may_declare_variables = true,
            StatementKind::Query(query) => {
                let is_hole = || tree.text[tree[*query].range].starts_with(HOLE_PREFIX);
                self.may_declare_variables |= matches!(tree[*query].body, Body::Unknown) && is_hole();
            }
            _ => {}
        }
    }

    fn add_definition(&mut self, ddl: &Ddl) {
        if ddl.object.ends_with("FUNCTION") || ddl.object == "PROCEDURE" {
            let parameters = || ddl.columns().map(|parameter| parameter.name.key());
            self.variables.extend(parameters());
            // A table function may take a table.
            self.reshaped_tables.extend(parameters());
        }
        if ddl.may_add_columns() {
            self.may_create_tables |= ddl.name.iter().any(Ident::is_unknown);
            self.reshaped_tables.extend(ddl.name.last().map(Ident::key));
        }
    }
}

/// What the earlier operations declare. They are resolved without their tables, for the sake of types not written.
pub(super) fn earlier_declarations(earlier: &[Arc<Tree>]) -> Declarations {
    let mut declarations = Declarations::default();
    for tree in earlier.iter().filter(|tree| tree.all_statements().any(|it| Declarations::are_made_by(&it.kind))) {
        let resolved = ResolvedSql::new(tree.clone(), &NoTables);
        tree.all_statements().for_each(|statement| declarations.leave(&resolved, &statement.kind));
    }
    declarations
}

struct NoTables;

impl Catalog for NoTables {
    fn table(&self, _: &[Ident]) -> Option<Arc<dyn Schema>> {
        None
    }

    fn earlier_statements(&self) -> &[Arc<Tree>] {
        &[]
    }
}

impl<'a> Resolver<'a> {
    /// Resolves one statement, but not those inside it.
    pub(super) fn statement(&mut self, statement: &'a StatementKind) {
        let conditions = |branches: &'a Conditional| branches.branches.iter().map(|(condition, _)| *condition);
        match statement {
            StatementKind::Query(query) | StatementKind::Loop { kind: LoopKind::For { rows: query, .. }, .. } => {
                self.query(*query);
            }
            StatementKind::Dml { query, scope, kind } => {
                self.query(*query);
                self.dml(*scope, kind);
            }
            StatementKind::Ddl(ddl) => ddl.clauses.iter().for_each(|clause| self.ddl_clause(clause)),
            StatementKind::Declare { default: value, .. }
            | StatementKind::Raise { message: value }
            | StatementKind::Loop { kind: LoopKind::RepeatUntil(value), .. } => self.constants(*value),
            StatementKind::Set { value, .. }
            | StatementKind::Assert { condition: value, .. }
            | StatementKind::Loop { kind: LoopKind::While(value), .. } => self.expr(*value),
            StatementKind::If(branches) => self.constants(conditions(branches)),
            StatementKind::Case { subject, branches } => {
                self.constants(subject.iter().copied().chain(conditions(branches)))
            }
            StatementKind::Call { arguments, .. } => self.constants(arguments.iter().map(|(_, value)| *value)),
            StatementKind::ExecuteImmediate { sql, using, .. } => {
                self.constants([*sql].into_iter().chain(using.iter().map(|(value, _)| *value)));
            }
            _ => {}
        }
    }

    fn ddl_clause(&mut self, clause: &DdlClause) {
        match clause {
            DdlClause::AsQuery(query) => self.query(*query),
            DdlClause::AsExpr(body) => self.expr(*body),
            _ => {}
        }
    }
}
