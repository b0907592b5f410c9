//! The changes that fixes, completions, rename and generators share. Each follows the style of the file it edits.

pub mod annotation;
pub mod audit;
mod change;
pub mod columns;
pub mod config;
mod draft;
pub mod keys;
pub mod layout;
pub mod manifest;
pub mod patterns;
mod printings;
pub mod proof;
pub mod rename;
pub mod sap;
pub mod script;
pub mod sql;
pub mod table_settings;
mod text_diff;
mod verify;
pub mod yaml;

pub use change::{Change, Refusal};
pub use draft::Draft;
pub use printings::printings;
pub use text_diff::unified_diff;
pub use verify::is_harmless;
