//! Rules for Cortex's modelling standards.

mod missing_audit_column;

use super::Rule;

#[rustfmt::skip]
pub(super) static RULES: &[&Rule] = &[
    &missing_audit_column::RULE,
];
