//! The date generators as snippets, for a definition that exists already.

use super::effective_dates::{valid_to, window};
use super::{date_dimension, table};

pub struct Snippet {
    pub label: &'static str,
    pub detail: &'static str,
    /// A whole query, with tab stops.
    pub text: String,
}

pub fn snippets() -> [Snippet; 2] {
    let calendar = date_dimension::query("${1:1997-01-01}", "${2:2000-12-31}", "${4:1}", "${3:DAY}");
    let (source, key, date) = ("${1:history}", "${2:key_column}", "${3:effdt}");
    let latest = window("ROW_NUMBER()", &format!("{key}, {date}"), "${4:sequence_number} DESC");
    let versions = table::indented(&format!("SELECT *\nFROM {source}\nQUALIFY {latest} = 1"));
    let end = table::indented(&valid_to(date, key, "${5:9999-12-31}", false));
    [
        Snippet { label: "date-dimension", detail: "One row for each date, like Date_Generation", text: calendar.text() },
        Snippet {
            label: "effective-dates",
            detail: "The end of each version, like Effective_Date",
            text: format!("WITH versions AS (\n{versions}\n)\nSELECT\n  *,\n{end} AS valid_to\nFROM versions"),
        },
    ]
}
