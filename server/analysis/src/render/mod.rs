//! Runs a definition as Dataform would, and keeps track of where each piece of its SQL was typed.

mod evaluator;
mod inputs;
mod rendering;
#[expect(dead_code)]
mod source_map;

pub use evaluator::{Evaluator, Failure, Job, MEMORY_LIMIT, OUTPUT_LIMIT, Trace};
pub use inputs::{Config, Include, Includes, Inputs};
pub use rendering::*;
pub use source_map::{Editable, Mapped, Quoting, Side, SourceMap};
