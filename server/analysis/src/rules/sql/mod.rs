//! Rules on the rendered SQL.

mod ambiguous_column;
mod data_services_function;
mod duplicate_column;
mod filtered_aggregate;
mod sql_syntax;
mod type_mismatch;
mod ungrouped_column;
mod union_mismatch;
mod unknown_alias;
mod unknown_column;
mod unknown_function;
mod unnamed_column;
mod unused_cte;

use super::Rule;
use crate::definition::QueryView;
use crate::query::Output;
use crate::render::Role;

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
    &unused_cte::RULE,
    &filtered_aggregate::RULE,
];

/// The output of a query that becomes a table or a view, as an assertion's does too.
fn stored_output<'a>(view: QueryView<'a>) -> Option<&'a Output> {
    view.query.output().filter(|_| view.query.sql.role == Role::Query)
}
