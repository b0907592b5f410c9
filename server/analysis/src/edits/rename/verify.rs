//! Renders and resolves a renamed workspace again, to see that only the name has changed.

use std::sync::Arc;

use cortex_model::conventions::SapQuery;
use cortex_model::project::Build;
use cortex_model::render::options::OptionQuery;
use cortex_model::text::{Name, TextRange};
use cortex_model::workspace::{Definition, QueryView, Snapshot, TableView, VariantView};
use cortex_sql::resolve::{Part, ProblemKind};
use cortex_sql::syntax::{ExprId, ExprKind};
use rayon::prelude::*;

use super::spelling::sql_edits;
use super::{NewNames, unseen};
use crate::edits::text_diff::apply;
use crate::edits::{Change, Refusal};
use crate::mentions::{Search, Subject};

pub(super) fn check(
    snapshot: &Snapshot,
    change: &Change,
    search: &Search,
    definitions: &[Arc<Definition>],
    new: &NewNames,
) -> Result<(), Refusal> {
    let changed = change.applied_to(snapshot).ok_or_else(variants_disagree)?;
    let check_definition = |before: &Arc<Definition>| {
        let after = changed.definition(&before.file.path).ok_or_else(variants_disagree)?;
        let pairs = || tables(snapshot, before).zip(tables(&changed, &after));
        if tables(snapshot, before).count() != tables(&changed, &after).count()
            || pairs().any(|(old, now)| old.name() != now.name() || old.queries().count() != now.queries().count())
        {
            return Err(has_other_uses(search, before));
        }
        pairs().try_for_each(|(old, now)| {
            old.queries().zip(now.queries()).try_for_each(|(old, now)| check_query(old, now, search, new))?;
            check_keys(old, now, search, new)?;
            check_options(old, now, search, new)
        })?;
        unseen::check_names(&changed, &after, change.edits.contains_key(&before.file.path), search, new)
    };
    // The definitions that declare it come first, and so does their reason.
    definitions.par_iter().map(check_definition).find_first(Result::is_err).unwrap_or(Ok(()))?;
    unseen::check_other_readers(&changed, search, new)?;
    check_other_settings(snapshot, &changed, search)
}

pub(super) fn variants_disagree() -> Refusal {
    Refusal("The name cannot be changed in the same way for every variant".to_owned())
}

/// `orders.js:12`, for a range of the SQL.
pub(super) fn place(view: QueryView, sql: TextRange) -> String {
    format!("{}:{}", view.path().file_name(), view.file.lines().line_of(view.source(sql).start()) + 1)
}

fn tables<'a>(snapshot: &'a Snapshot, definition: &'a Definition) -> impl Iterator<Item = TableView<'a>> {
    definition.views(snapshot).flat_map(VariantView::tables)
}

fn check_query(old: QueryView, now: QueryView, search: &Search, new: &NewNames) -> Result<(), Refusal> {
    if apply(old.sql(), &sql_edits(old, search, new)).as_deref() != Some(now.sql()) {
        return Err(has_other_uses(search, old.definition));
    }
    let file = old.path().file_name();
    if repeated_names(now.query) > repeated_names(old.query) {
        return Err(Refusal(format!("`{new}` is already taken in {file}")));
    }
    if now.tree.errors.len() > old.tree.errors.len() {
        return Err(Refusal(format!("`{new}` is not a valid name at that place in {file}")));
    }
    if old.query.exposed_field_names() != now.query.exposed_field_names() {
        let name = search.name();
        return Err(Refusal(format!(
            "`{name}` is a field of a struct or a whole row that {file} outputs; list its fields first"
        )));
    }
    let names = |view: QueryView| view.query.named_columns().map(|(_, name)| name.clone()).collect::<Vec<_>>();
    let expected = names(old).into_iter().map(|name| name_after(*old, name, search, new));
    // A reader that already uses the new name is meant to resolve differently.
    let is_mended = now.query.problems.len() < old.query.problems.len();
    if !is_mended && !now.query.resolves_like(old.query)
        || now.query.problems.len() > old.query.problems.len()
        || old.is_published_query() && !expected.eq(names(now))
    {
        return Err(Refusal(format!("`{new}` would clash with another use of that name in {file}")));
    }
    Ok(())
}

fn repeated_names(query: &SapQuery) -> usize {
    let outputs = query.selects().map(|(select, _)| query.select_output(select));
    let columns = outputs.flat_map(|output| output.columns.iter().filter(|column| output.is_repeated(**column)));
    columns.count() + query.problems.iter().filter(|it| matches!(it.kind, ProblemKind::DuplicateAlias)).count()
}

fn check_keys(old: TableView, now: TableView, search: &Search, new: &NewNames) -> Result<(), Refusal> {
    let keys = |table: TableView| {
        table.action.unique_keys.iter().chain(&table.action.cluster_by).map(|it| it.name.clone()).collect::<Vec<_>>()
    };
    let expected = keys(old).into_iter().map(|key| name_after(old, key, search, new));
    if expected.eq(keys(now)) {
        return Ok(());
    }
    Err(Refusal(format!("The key `{}` is built by JavaScript in {}", search.name(), old.path().file_name())))
}

fn check_options(old: TableView, now: TableView, search: &Search, new: &NewNames) -> Result<(), Refusal> {
    let has_changed = |name: &Name| !name_after(old, name.clone(), search, new).eq_ignore_ascii_case(name);
    let keeps_old_name = |option: &OptionQuery| {
        let query = now.resolve_option(option);
        // What a subquery selects is its own table's.
        let is_selected = |path: ExprId| {
            let place = query.place(path).filter(|place| place.part == Part::Items);
            place.is_some_and(|place| !query.root_selects().contains(&place.select))
        };
        let is_other_tables = |path: ExprId| query.binding(path).table().is_some_and(|table| !query.is_own(table));
        query.tree.all_exprs().any(|(path, expr)| match &expr.kind {
            ExprKind::Path(parts) if parts.len() == 1 => {
                has_changed(&parts[0].name) && !(is_selected(path) && is_other_tables(path))
            }
            _ => false,
        }) || query.problems.iter().any(|problem| has_changed(&problem.name))
    };
    if !now.action.option_queries.iter().any(keeps_old_name) {
        return Ok(());
    }
    let (name, file) = (search.name(), old.path().file_name());
    Err(Refusal(format!("`{name}` is in a partition or an assertion that cannot be edited safely in {file}")))
}

/// A YAML anchor can give the same partition or cluster columns to several tables.
fn check_other_settings(snapshot: &Snapshot, changed: &Snapshot, search: &Search) -> Result<(), Refusal> {
    let builds = search.builds();
    let Some(first) = builds.first() else { return Ok(()) };
    if std::ptr::eq(snapshot.project(), changed.project()) {
        return Ok(());
    }
    let pairs = snapshot.project().builds_of(&first.module).zip(changed.project().builds_of(&first.module));
    let mut others = pairs.filter(|(old, _)| old.stem() != first.stem());
    let values = |build: &Build| build.settings.as_ref().map(|settings| settings.values.clone());
    match others.find(|(old, now)| values(old) != values(now)) {
        Some((other, _)) => {
            Err(Refusal(format!("The settings that name `{}` also serve `{}`", search.name(), other.stem())))
        }
        None => Ok(()),
    }
}

/// The name that an output column is meant to have after the change.
fn name_after(table: TableView, column: Name, search: &Search, new: &NewNames) -> Name {
    new.get(&column).filter(|_| search.includes(&Subject::output_column(table, &column))).cloned().unwrap_or(column)
}

fn has_other_uses(search: &Search, definition: &Definition) -> Refusal {
    let (name, file) = (search.name(), definition.file.path.file_name());
    Refusal(format!("`{name}` is built by JavaScript in {file}, from text that also stands for something else"))
}
