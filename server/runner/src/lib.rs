//! Runs a definition on sample rows, with Google's own evaluator of BigQuery's SQL.
//!
//! A `plan` turns a table and what it reads into statements for the `engine`, and `run` does with them what Dataform
//! does. The rows come from a `written` test, or from `sample` for a `generated` one.

mod difference;
pub mod draft;
pub mod engine;
mod fault;
mod generated;
pub mod grid;
mod plan;
mod preview;
mod relation;
mod results;
mod run;
mod sample;
pub mod starter;
mod suite;
mod written;

pub use fault::{Fault, FaultKind};
pub use preview::Preview;
pub use relation::{Column, RowSet};
pub use results::Results;
pub use suite::{Case, Outcome, Status, TestKind};
