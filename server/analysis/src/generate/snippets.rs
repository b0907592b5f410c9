//! The date generators as whole queries with tab stops, for a definition that exists already.

use super::date_dimension;
use super::effective_dates::{valid_to, window};
use super::table::indented;

pub fn date_dimension_snippet() -> String {
    date_dimension::query("${1:1997-01-01}", "${2:2000-12-31}", "${4:1}", "${3:DAY}").text()
}

pub fn effective_dates_snippet() -> String {
    let (source, key, date) = ("${1:history}", "${2:key_column}", "${3:effdt}");
    let latest = window("ROW_NUMBER()", &format!("{key}, {date}"), "${4:sequence_number} DESC");
    let versions = indented(&format!("SELECT *\nFROM {source}\nQUALIFY {latest} = 1"));
    let end = indented(&valid_to(date, key, "${5:9999-12-31}", false));
    format!("WITH versions AS (\n{versions}\n)\nSELECT\n  *,\n{end} AS valid_to\nFROM versions")
}
