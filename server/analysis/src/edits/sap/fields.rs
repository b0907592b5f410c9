//! Adds and removes output columns, keeping `GROUP BY` and `ORDER BY` in step.

use cortex_model::conventions::SapField;
use cortex_model::sap::Kind;
use cortex_model::text::{Name, TextEdit};
use cortex_model::workspace::QueryView;
use cortex_sql::resolve::{Binding, ColumnId, Origin};
use cortex_sql::syntax::{ExprId, ExprKind, Item, Literal, SelectId, TableId};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Extension, with_stamps};
use crate::edits::patterns::{self, NewColumn};
use crate::edits::{Change, audit, sql};

/// Adds fields of a raw table to its select, before the audit columns: named, shifted, parsed and annotated.
pub fn add_fields(view: QueryView, table: TableId, names: &[Name]) -> Option<Change> {
    let mut extension = Extension::new(view);
    let (query, select) = (view.query, extension.select_of(table)?);
    // The other branches of a set operation would lack them.
    (query.selects_of(query.scope(select)?.query).len() == 1).then_some(())?;
    let (output, usual) = (query.select_output(select), view.snapshot.usual_aliases(view.definition));
    let mut taken = FxHashSet::default();
    let mut columns = Vec::new();
    for name in names {
        let field = SapField { table: query.sap_table(table)?.clone(), name: name.clone() };
        let alias = usual.of(&field).find(|alias| !output.has(alias) && !taken.contains(alias));
        let alias =
            alias.unwrap_or_else(|| format!("{}_{}", query.alias(table), usual.of(&field).last().unwrap_or_default()));
        taken.insert(alias.clone());
        columns.push(NewColumn::new(extension.standard_value(table, &field)?, alias, ""));
    }
    let items = &view.tree[select].items;
    let is_audit = |item: &&Item| {
        item.exprs()
            .filter_map(|expr| item.name(view.tree, expr))
            .any(|name| audit::AUDIT_COLUMNS.iter().any(|it| name.is(it)))
    };
    extension.insert_columns(select, items.len() - items.iter().rev().take_while(is_audit).count(), &columns)?;
    extension.group_by(select, &columns)?;
    with_stamps(*view, &extension.finish()?)
}

/// Removes the item that makes a column, unless the select groups or sorts by it.
pub fn remove_column(view: QueryView, column: ColumnId) -> Option<Vec<TextEdit>> {
    let Origin::Item { select, item, .. } = view.query[column].origin else { return None };
    let is_key = view.tree.all_exprs().any(|(expr, _)| view.query.binding(expr) == Binding::Alias(column));
    let edits = [sql::remove_item(view, select, item)?, renumber(view, select, item + 1, -1)?];
    (!is_key).then(|| edits.concat())
}

impl Extension<'_> {
    /// The fragment that reads a field as the standards ask. An amount whose currency is out of reach stays as it is.
    pub fn standard_value(&mut self, table: TableId, field: &SapField) -> Option<String> {
        let plain = self.column(table, &field.name)?;
        let mut attempt = self.clone();
        let standard = match field.kind() {
            Some(Kind::Amount) => attempt.shifted(table, &field.name),
            Some(kind @ (Kind::ValidFrom | Kind::ValidTo)) => attempt
                .helper("sql_helper", "parseValidityFromTimestamp")
                .and_then(|helper| patterns::parsed_validity(&helper, kind, &plain)),
            _ => None,
        };
        if standard.is_some() {
            *self = attempt;
        }
        Some(standard.unwrap_or(plain))
    }

    pub(super) fn insert_columns(&mut self, select: SelectId, position: usize, columns: &[NewColumn]) -> Option<()> {
        let items = columns.iter().map(NewColumn::item).collect_vec();
        self.edits.extend(sql::insert_items(self.view, select, position, &items)?);
        self.edits.extend(renumber(self.view, select, position, isize::try_from(items.len()).ok()?)?);
        Some(())
    }

    /// Makes new columns keys of a select that lists its groups. One that aggregates without groups takes none.
    pub(super) fn group_by(&mut self, select: SelectId, columns: &[NewColumn]) -> Option<()> {
        let view = self.view;
        match &view.tree[select].group_by {
            None => (!view.tree.aggregates(select)).then_some(()),
            Some(_) if !view.tree[select].is_standard() => None,
            Some(group_by) if group_by.all => Some(()),
            Some(group_by) if group_by.has_sets => None,
            Some(group_by) => {
                let keys = group_by.keys.iter().map(|key| view.tree[*key].range).collect_vec();
                let is_spread = view.sql()[keys.first()?.cover(*keys.last()?)].contains('\n');
                let names = columns.iter().map(|column| column.name.clone()).collect_vec();
                self.edits.extend(sql::insert_into_list(view, &keys, keys.len(), &names, is_spread)?);
                Some(())
            }
        }
    }
}

/// Moves the positions in `GROUP BY` and `ORDER BY` that name the items from `first` on.
pub fn renumber(view: QueryView, select: SelectId, first: usize, by: isize) -> Option<Vec<TextEdit>> {
    let (query, tree) = (view.query, view.tree);
    let grouped = tree[select].group_by.iter().flat_map(|group_by| &group_by.keys);
    let moved = |key: &ExprId| {
        let ExprKind::Literal(Literal::Number(number)) = &tree[*key].kind else { return None };
        let (Origin::Item { select: own, item, .. } | Origin::Star { select: own, item, .. }) =
            query[query.binding(*key).column()?].origin
        else {
            return None;
        };
        let number = number.parse::<isize>().ok().filter(|_| own == select && item >= first)?;
        Some(sql::replace(view, tree[*key].range, &(number + by).to_string()))
    };
    grouped.chain(tree[query.scope(select)?.query].order_by.iter().map(|key| &key.expr)).filter_map(moved).collect()
}
