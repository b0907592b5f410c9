//! Rules on the rendered SQL.

mod unknown_alias;
mod unknown_column;

use super::Rule;

#[rustfmt::skip]
pub(super) static RULES: &[&Rule] = &[
    &unknown_alias::RULE,
    &unknown_column::RULE,
];
