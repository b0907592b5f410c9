//! The changes that fixes, completions, rename and generators share. Each follows the style of the file it edits.

mod change;
pub mod layout;

pub use change::Change;
