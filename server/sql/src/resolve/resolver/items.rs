//! A select list: its columns, with stars expanded.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Resolver;
use crate::resolve::{Binding, Column, ColumnId, Origin, Output, Problem, ProblemKind};
use crate::syntax::{ExprId, ExprKind, Ident, ItemKind, RowForm, SelectId, Star, TableId};
use crate::text::fold_case;

/// BigQuery's limit for a table. Stars that pass it count as unknown, so that doubling CTEs cannot fill the memory.
pub(super) const MAX_OUTPUT_COLUMNS: usize = 10_000;
const MAX_STATEMENT_COLUMNS: usize = 500_000;

/// The columns behind a star, and whether that is all of them.
type Expansion = (Vec<(TableId, ColumnId)>, bool);

/// What a star stands for.
struct Behind {
    tables: Vec<TableId>,
    /// Each with its table. The fields of a struct have none.
    columns: Vec<(Option<TableId>, ColumnId)>,
    complete: bool,
}

impl Behind {
    fn of_tables(tables: Vec<TableId>, (columns, complete): Expansion) -> Self {
        Self { tables, columns: columns.into_iter().map(|(table, column)| (Some(table), column)).collect(), complete }
    }
}

impl Resolver<'_> {
    pub(super) fn items(&mut self, select: SelectId) {
        let items = &self.tree[select].items;
        let mut output = Output::with_capacity(items.len());
        output.has_unknown_items = items.is_empty();
        for (position, item) in items.iter().enumerate() {
            match &item.kind {
                ItemKind::Expr { expr, alias } => {
                    let problems = self.query.problems.len();
                    self.expr(*expr);
                    // Without an alias, a misspelt or unfinished item has the wrong name, and its readers are not to blame.
                    let is_unknown_column = |problem: &Problem| {
                        matches!(problem.kind, ProblemKind::UnknownColumn { .. } | ProblemKind::UnknownField { .. })
                    };
                    let is_misspelt = self.query.problems[problems..].iter().any(is_unknown_column);
                    output.has_unknown_items |= alias.is_none() && (is_misspelt || self.tree.lacks_comma(item));
                    self.computed(&mut output, select, position, *expr);
                }
                ItemKind::Star(star) => self.star(&mut output, select, position, star),
                ItemKind::Unknown => output.has_unknown_items = true,
            }
        }
        output.complete &= !output.has_unknown_items;
        if self.tree[select].row == RowForm::Value {
            output = self.value_table(select, &output);
        }
        self.query.select_outputs[select.index()] = output;
    }

    /// The columns of a `SELECT AS VALUE`, which are the fields of its one item.
    fn value_table(&mut self, select: SelectId, items: &Output) -> Output {
        let fields = items.columns.first().and_then(|value| self.query.fields_of_column(*value));
        let (columns, complete) = fields.map(|fields| self.all_fields(fields)).unwrap_or_default();
        let mut output = Output::with_capacity(columns.len());
        output.complete = complete;
        for column in columns {
            let origin = Origin::Unpacked { select, item: 0, column };
            let unpacked = self.add_column(Column { origin, ..self.query[column].clone() });
            output.push(&self.query[unpacked].name, unpacked);
        }
        output
    }

    fn computed(&mut self, output: &mut Output, select: SelectId, item: usize, expr: ExprId) {
        let name = self.tree[select].items[item].name(self.tree, expr);
        output.has_unknown_items |= name.map_or(matches!(self.tree[expr].kind, ExprKind::Unknown), Ident::is_unknown);
        let name = name.filter(|name| !name.is_unknown()).map(|name| name.name.clone()).unwrap_or_default();
        let column = Column {
            name: name.clone(),
            origin: Origin::Item { select, item, expr },
            value_type: self.query.type_of(expr).cloned(),
        };
        output.push(&name, self.add_column(column));
    }

    fn star(&mut self, output: &mut Output, select: SelectId, item: usize, star: &Star) {
        let mut changes = self.tree[select].items[item].exprs().collect_vec();
        changes.iter().for_each(|expr| self.expr(*expr));
        let Behind { tables, columns, complete } = self.behind(select, star);
        if output.columns.len() + columns.len() > MAX_OUTPUT_COLUMNS || self.query.columns.len() > MAX_STATEMENT_COLUMNS
        {
            (output.complete, output.has_unknown_items) = (false, output.has_unknown_items || star.is_implied);
            return;
        }
        output.complete &= complete;

        let offered: FxHashSet<_> = columns.iter().map(|(_, column)| fold_case(&self.query[*column].name)).collect();
        let named = star.except.iter().chain(star.replace.iter().map(|(_, name)| name));
        let key = |name: &Ident| {
            let schemas = tables.iter().filter_map(|table| self.query.schema(*table));
            schemas.map(|schema| schema.spelling(&name.name)).find(|it| offered.contains(it)).unwrap_or(name.key())
        };
        let unknown = named.filter(|name| complete && !offered.contains(&key(name))).collect_vec();
        let excepted: FxHashSet<_> = star.except.iter().map(key).collect();
        for name in unknown {
            self.report(select, name, ProblemKind::UnknownColumn { tables: tables.clone() });
        }
        for (table, column) in columns {
            let name = self.query[column].name.clone();
            let replacing = star.replace.iter().find(|(_, replaced)| replaced.is(&name));
            let renaming = || star.rename.iter().find(|(old, _)| self.query.plain_column(*old) == Some(column));
            if let Some(&(expr, _)) = replacing.or_else(renaming) {
                changes.retain(|change| *change != expr);
                self.computed(output, select, item, expr);
            } else if !excepted.contains(&fold_case(&name)) {
                let copy = |origin| Column { origin, ..self.query[column].clone() };
                let passed = match table {
                    Some(table) if star.is_implied => self.passed_on(select, table, column),
                    Some(table) => self.add_column(copy(Origin::Star { select, item, table, column })),
                    None => self.add_column(copy(Origin::Unpacked { select, item, column })),
                };
                output.push(&name, passed);
            }
        }
        // These change columns that are not listed, or whose old name is misspelt.
        for expr in changes.into_iter().filter(|_| !complete || !star.rename.is_empty()) {
            self.computed(output, select, item, expr);
        }
    }

    fn behind(&mut self, select: SelectId, star: &Star) -> Behind {
        let own = self.tree[select].tables();
        let Some(qualifier) = star.qualifier else {
            return Behind::of_tables(own.to_vec(), self.joined_columns(select));
        };
        if let Some(table) = self.star_table(select, qualifier) {
            let (mut columns, complete) = self.columns_of(table);
            if let Some(&input) = own.first().filter(|input| self.query.carried_tables(**input).contains(&table)) {
                columns =
                    columns.into_iter().map(|(_, column)| (input, self.carried_column(input, table, column))).collect();
            }
            return Behind::of_tables(vec![table], (columns, complete));
        }
        let (fields, complete) =
            self.query.fields_of(qualifier).map(|fields| self.all_fields(fields)).unwrap_or_default();
        Behind { tables: Vec::new(), columns: fields.into_iter().map(|field| (None, field)).collect(), complete }
    }

    /// The relation of `t.*`, unless `t` is a struct or unknown.
    fn star_table(&mut self, select: SelectId, qualifier: ExprId) -> Option<TableId> {
        let problems = self.query.problems.len();
        self.expr(qualifier);
        let ExprKind::Path(parts) = &self.tree[qualifier].kind else { return None };
        let [alias] = &parts[..] else { return None };
        if self.query.problems.drain(problems..).next().is_some() {
            self.report(select, alias, ProblemKind::UnknownAlias);
        }
        if let Binding::Row(table) = self.query.binding(qualifier) { Some(table) } else { None }
    }

    /// The columns of all tables. Those of a `USING` list come first, and once.
    pub(super) fn joined_columns(&mut self, select: SelectId) -> Expansion {
        let tables = self.query.tables_of(select).to_vec();
        let (mut joined, mut all_complete) = (Vec::new(), !tables.is_empty() && !self.tree[select].incomplete);
        for table in tables {
            let (mut columns, complete) = self.columns_of(table);
            let using = self.tree[table].join.as_ref().map_or(&[][..], |join| &join.using);
            if !using.is_empty() {
                let rank = |column: ColumnId| using.iter().position(|name| name.is(&self.query[column].name));
                joined.sort_by_key(|(_, column)| rank(*column).unwrap_or(usize::MAX));
                columns.retain(|(_, column)| rank(*column).is_none());
            }
            joined.append(&mut columns);
            all_complete &= complete;
            if joined.len() > MAX_OUTPUT_COLUMNS {
                break;
            }
        }
        (joined, all_complete)
    }

    fn columns_of(&mut self, table: TableId) -> Expansion {
        let (columns, complete) = self.all_columns(table);
        (columns.into_iter().map(|column| (table, column)).collect(), complete)
    }
}
