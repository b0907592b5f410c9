//! Everything cortex-lsp knows about a workspace, as plain functions of text.
//!
//! There are no protocol types, no async, no disk and no printing here. `docs/architecture.md` follows the data
//! through the stages.

pub mod bigquery;
pub mod edits;
pub mod files;
pub mod ide;
pub mod path;
pub mod project;
mod quickjs;
pub mod render;
pub mod sap;
pub mod settings;
pub mod syntax;
pub mod text;
