//! Rules on the rendered SQL.

mod ambiguous_column;
mod conversions;
mod data_services_function;
mod duplicate_column;
mod filtered_aggregate;
mod invalid_literal;
mod misplaced_aggregate;
mod refused_name;
mod sql_syntax;
#[cfg(test)]
mod tests;
mod type_errors;
mod type_mismatch;
mod ungrouped_column;
mod union_mismatch;
mod unknown_alias;
mod unknown_column;
mod unknown_function;
mod unnamed_column;
mod unsupported_sql;
mod unused_cte;
mod wrong_arguments;

use cortex_model::render::Role;
use cortex_model::text::TextRange;
use cortex_model::workspace::QueryView;
use cortex_sql::keywords::identifier;
use cortex_sql::resolve::{Output, Place};
use cortex_sql::syntax::{Call, ExprId, Form, HOLE_PREFIX};

use super::{Report, Rule};
use crate::edits::{Change, sql};

#[rustfmt::skip]
pub(super) static RULES: &[&Rule] = &[
    &sql_syntax::RULE,
    &unknown_alias::RULE,
    &unknown_column::RULE,
    &ambiguous_column::RULE,
    &duplicate_column::RULE,
    &unnamed_column::RULE,
    &union_mismatch::RULE,
    &ungrouped_column::RULE,
    &unknown_function::RULE,
    &data_services_function::RULE,
    &type_mismatch::RULE,
    &wrong_arguments::RULE,
    &misplaced_aggregate::RULE,
    &invalid_literal::RULE,
    &unsupported_sql::RULE,
    &unused_cte::RULE,
    &filtered_aggregate::RULE,
];

/// The output of a query that becomes a table or a view, as an assertion's does too.
fn stored_output<'a>(view: QueryView<'a>) -> Option<&'a Output> {
    view.query.output().filter(|_| view.query.sql.role == Role::Query)
}

/// Offers to write `name` in place of each of `ranges`.
fn offer_name(report: &mut Report, view: QueryView, ranges: &[TextRange], name: Option<&str>) {
    let Some(name) = name else { return };
    let edits: Option<Vec<_>> = ranges.iter().map(|range| sql::replace(view, *range, &identifier(name))).collect();
    if let Some(change) = edits.map(|edits| Change::of(view.path(), edits)) {
        report.unsafe_change(format!("Change to `{name}`"), change);
    }
}

/// The calls that only BigQuery itself can answer, as they name no dataset and no temporary function.
fn calls_of_built_ins<'a>(view: QueryView<'a>) -> impl Iterator<Item = (ExprId, &'a Call)> {
    let scripts = || view.queries().filter(|script| script.query.sql.role != Role::Query);
    let created = scripts().flat_map(|script| script.tree.creations());
    let temporary: Vec<_> = created.filter(|(_, ddl)| ddl.object.ends_with("FUNCTION")).map(|(name, _)| name).collect();
    let runs_first = |script: &QueryView| script.query.sql.role != Role::PostOp || view.query.sql.role == Role::PostOp;
    let may_create_more =
        scripts().filter(runs_first).any(|script| script.sql().contains(HOLE_PREFIX) || !script.tree.errors.is_empty());
    view.tree.all_exprs().filter_map(move |(expr, _)| {
        let (call, _) = view.tree.builtin_call(expr)?;
        let is_broken =
            view.query.place(expr).map_or(!view.tree.errors.is_empty(), |place| view.tree.is_broken(place.select));
        let is_temporary = may_create_more || temporary.iter().any(|name| name.is(&call.name.name));
        // `MATCH_RECOGNIZE` has functions of its own.
        let is_in_pattern = |place: Place| matches!(view.tree[place.select].form, Form::MatchRecognize(_));
        (!is_broken && !is_temporary && !view.query.place(expr).is_some_and(is_in_pattern) && !call.name.is_unknown())
            .then_some((expr, call))
    })
}
