//! Rules on a definition's JavaScript and what it publishes.

use super::Rule;

#[rustfmt::skip]
pub(super) static RULES: &[&Rule] = &[
];
