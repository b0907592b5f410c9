//! Rules for tables that are right after their first run, and wrong after later ones.

mod deleted_rows_kept;
mod frozen_clock;
mod non_unique_key;
mod nullable_key;
mod stranded_row;

use super::Rule;

#[rustfmt::skip]
pub(super) static RULES: &[&Rule] = &[
    &non_unique_key::RULE,
    &nullable_key::RULE,
    &frozen_clock::RULE,
    &stranded_row::RULE,
    &deleted_rows_kept::RULE,
];
