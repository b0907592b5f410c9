//! Which date parts go with which functions and types.

use crate::types::Type;

pub const INTERVAL_PARTS: [&str; 10] =
    ["YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"];

const PERIODS: &[&str] = &["YEAR", "QUARTER", "MONTH", "WEEK"];
const ISO_PERIODS: &[&str] = &["ISOYEAR", "ISOWEEK"];
const DAY: &[&str] = &["DAY"];
const DAY_NUMBERS: &[&str] = &["DAYOFWEEK", "DAYOFYEAR"];
const CLOCK: &[&str] = &["HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"];

/// The parts that a function takes when its first argument has this type.
pub fn suitable_parts(function: &str, of: &Type) -> Vec<&'static str> {
    let of = match function {
        "LAST_DAY" => return [PERIODS, ISO_PERIODS].concat(),
        "GENERATE_DATE_ARRAY" => &Type::Date,
        "GENERATE_TIMESTAMP_ARRAY" => &Type::Timestamp,
        "DATETIME_DIFF" | "TIMESTAMP_DIFF" if *of == Type::Date => &Type::Datetime,
        _ if function.starts_with("TIME_") => &Type::Time,
        _ => of,
    };
    let truncates = function.ends_with("_TRUNC");
    let iso_periods = if truncates || function.ends_with("_DIFF") { ISO_PERIODS } else { &[] };
    match of {
        Type::Date => [PERIODS, iso_periods, DAY].concat(),
        Type::Time => CLOCK.to_vec(),
        // The length of a month or a week depends on the time zone.
        Type::Timestamp if !truncates => [DAY, CLOCK].concat(),
        _ => [PERIODS, iso_periods, DAY, CLOCK].concat(),
    }
}

/// The parts that `EXTRACT` takes from a value of this type.
pub fn extracted_parts(of: &Type) -> Vec<&'static str> {
    match of {
        Type::Date => [PERIODS, ISO_PERIODS, DAY, DAY_NUMBERS].concat(),
        Type::Time => CLOCK.to_vec(),
        Type::Interval => [&["YEAR", "MONTH"], DAY, CLOCK].concat(),
        Type::Datetime => [PERIODS, ISO_PERIODS, DAY, DAY_NUMBERS, CLOCK, &["DATE", "TIME"]].concat(),
        _ => [PERIODS, ISO_PERIODS, DAY, DAY_NUMBERS, CLOCK, &["DATE", "TIME", "DATETIME"]].concat(),
    }
}
