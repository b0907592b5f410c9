//! Everything cortex-lsp knows about a workspace, as plain functions of text.
//!
//! There are no protocol types, no async, no disk and no printing here. `docs/architecture.md` follows the data
//! through the stages.

pub mod bigquery;
pub mod data_services;
pub mod definition;
pub mod edits;
pub mod files;
#[cfg(test)]
mod fixture;
pub mod generate;
pub mod ide;
pub mod mentions;
pub mod path;
pub mod project;
pub mod query;
mod quickjs;
pub mod render;
pub mod rules;
pub mod sap;
pub mod settings;
pub mod snapshot;
pub mod syntax;
pub mod text;

pub use snapshot::{Snapshot, Workspace};
