//! The changes that fixes, completions, rename and generators share. Each follows the style of the file it edits.

pub mod annotation;
mod change;
pub mod config;
pub mod layout;
pub mod manifest;
pub mod patterns;
pub mod table_settings;
pub mod yaml;

pub use change::Change;
