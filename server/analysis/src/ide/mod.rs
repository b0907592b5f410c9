//! What an editor asks for, as plain functions of a snapshot and a position.
//!
//! Each answers only for what is Cortex's own, as the same buffer is also served by a JavaScript or YAML server.

mod completion;
mod results;

pub use completion::completions;
pub use results::*;
