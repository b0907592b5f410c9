//! BigQuery SQL.

mod lexer;
mod parser;
mod quoted;
mod tree;

pub use parser::parse;
pub use tree::*;
