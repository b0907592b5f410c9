//! A value in a table, held exactly.

mod reading;

use std::fmt;

pub use bigdecimal::BigDecimal;
use cortex_sql::types::Type;
use itertools::Itertools;
use jiff::civil::{Date, DateTime, Time};
use serde_json::Value as Json;

pub use self::reading::{WrittenValue, read_date};
use crate::text::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(Float),
    /// A NUMERIC or a BIGNUMERIC.
    Decimal(BigDecimal),
    /// A STRING, or the text of a JSON value.
    Text(Name),
    Bytes(Vec<u8>),
    Date(Date),
    Time(Time),
    Datetime(DateTime),
    /// In UTC. jiff's own timestamps end before the last day of 9999, which SAP uses for "for ever".
    Timestamp(DateTime),
    Interval {
        months: i32,
        days: i32,
        microseconds: i64,
    },
    /// The elements of an array, the fields of a struct, or the two ends of a range.
    List(Vec<Value>),
}

/// A FLOAT64 that can be a key: it equals itself even if it is not a number.
#[derive(Clone, Copy, Debug)]
pub struct Float(pub f64);

impl Value {
    pub fn text(text: impl Into<Name>) -> Self {
        Self::Text(text.into())
    }

    pub fn is_null(&self) -> bool {
        *self == Self::Null
    }

    /// A number that JSON's readers would round is a string, as in BigQuery's own exports.
    pub fn to_json(&self, of: &Type) -> Json {
        const LARGEST_EXACT: u64 = 1 << 53;
        match (self, of) {
            (Self::Null, _) => Json::Null,
            (Self::Bool(flag), _) => (*flag).into(),
            (Self::Int(number), _) if number.unsigned_abs() <= LARGEST_EXACT => (*number).into(),
            (Self::Float(Float(number)), _) if number.is_finite() => (*number).into(),
            (Self::List(values), Type::Struct(fields)) => fields
                .iter()
                .zip(values)
                .enumerate()
                .map(|(position, (field, value))| (field.label(position).to_string(), value.to_json(&field.of)))
                .collect(),
            (Self::List(values), Type::Array(element) | Type::Range(element)) => {
                values.iter().map(|value| value.to_json(element)).collect()
            }
            _ => self.to_string().into(),
        }
    }
}

/// The text that reads back as the same value.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => formatter.write_str("NULL"),
            Self::Bool(flag) => flag.fmt(formatter),
            Self::Int(number) => number.fmt(formatter),
            Self::Float(Float(number)) => number.fmt(formatter),
            Self::Decimal(number) => number.normalized().to_plain_string().fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
            Self::Bytes(bytes) => bytes.iter().try_for_each(|byte| write!(formatter, "{byte:02x}")),
            Self::Date(date) => date.fmt(formatter),
            Self::Time(time) => time.fmt(formatter),
            Self::Datetime(moment) => write!(formatter, "{} {}", moment.date(), moment.time()),
            Self::Timestamp(moment) => write!(formatter, "{} {} UTC", moment.date(), moment.time()),
            Self::Interval { months, days, microseconds } => {
                let sign = |is_negative: bool| if is_negative { "-" } else { "" };
                let (all_months, micros) = (months.unsigned_abs(), microseconds.unsigned_abs());
                let (seconds, fraction) = (micros / 1_000_000, format!(".{:06}", micros % 1_000_000));
                write!(formatter, "{}{}-{} {days} ", sign(*months < 0), all_months / 12, all_months % 12)?;
                write!(
                    formatter,
                    "{}{}:{}:{}",
                    sign(*microseconds < 0),
                    seconds / 3600,
                    seconds / 60 % 60,
                    seconds % 60
                )?;
                formatter.write_str(fraction.trim_end_matches('0').trim_end_matches('.'))
            }
            Self::List(values) => write!(formatter, "[{}]", values.iter().format(", ")),
        }
    }
}

impl Float {
    /// Adding zero turns -0 into 0.
    fn canonical(self) -> f64 {
        if self.0.is_nan() { f64::NAN } else { self.0 + 0.0 }
    }
}

impl Ord for Float {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.canonical().total_cmp(&other.canonical())
    }
}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Float {}

impl std::hash::Hash for Float {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.canonical().to_bits().hash(state);
    }
}
