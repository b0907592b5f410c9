//! What BigQuery itself defines: types, functions and keywords.

mod functions;
mod keywords;
mod types;

pub use functions::{Function, FunctionKind, Returns, function, functions};
pub use keywords::{DATE_PARTS, KEYWORDS, identifier, is_date_part, is_plain_identifier, is_reserved, string_literal};
pub use types::Type;
