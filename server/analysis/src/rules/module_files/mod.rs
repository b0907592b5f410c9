//! Rules on config, manifests, settings and annotations.

pub(super) mod unused_suppression;

use super::Rule;

#[rustfmt::skip]
pub(super) static RULES: &[&Rule] = &[
    &unused_suppression::RULE,
];
