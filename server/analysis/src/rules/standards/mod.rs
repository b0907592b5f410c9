//! Rules for Cortex's modelling standards.

mod missing_audit_column;
mod slash_in_name;

use super::Rule;

#[rustfmt::skip]
pub(super) static RULES: &[&Rule] = &[
    &slash_in_name::RULE,
    &missing_audit_column::RULE,
];
