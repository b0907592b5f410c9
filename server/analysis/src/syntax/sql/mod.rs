//! BigQuery SQL.

mod tree;

pub use tree::*;
