//! Reads a value from the text that someone typed, by the type of its column.

use bigdecimal::{BigDecimal, ToPrimitive, Zero};
use cortex_sql::types::Type;
use itertools::Itertools;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};

use super::{Float, Value};
use crate::text::Name;

/// No BigQuery number is nearly this long.
const LONGEST_NUMBER: usize = 400;

/// A value before its type is known. YAML's own idea of it, by which `000010` is 8, plays no part.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum WrittenValue {
    Null,
    Text(Name),
    List(Vec<WrittenValue>),
    Map(Vec<(Name, WrittenValue)>),
}

impl WrittenValue {
    /// The error says what is wrong, and how to write such a value.
    pub fn read(&self, of: &Type) -> Result<Value, String> {
        let list = |items: &[Self], of: &Type| items.iter().map(|item| item.read(of)).try_collect().map(Value::List);
        match (self, of) {
            (Self::Null, _) => Ok(Value::Null),
            (Self::Text(text), _) => Value::read(text, of),
            (Self::List(items), Type::Array(element)) => list(items, element),
            (Self::List(ends), Type::Range(element)) if ends.len() == 2 => list(ends, element),
            (Self::Map(entries), Type::Struct(fields)) => {
                let mut values = vec![Value::Null; fields.len()];
                for (name, written) in entries {
                    let position = (0..fields.len()).find(|at| fields[*at].label(*at).eq_ignore_ascii_case(name));
                    let position = position.ok_or_else(|| format!("{of} has no field `{name}`"))?;
                    values[position] = written.read(&fields[position].of)?;
                }
                Ok(Value::List(values))
            }
            (Self::List(_), _) => Err(format!("this list is no {of}")),
            (Self::Map(_), _) => Err(format!("this map is no {of}")),
        }
    }
}

impl Value {
    pub fn read(written: &str, of: &Type) -> Result<Self, String> {
        let text = written.trim();
        let value = match of {
            Type::String => Some(Self::text(written)),
            _ if text.is_empty() || is_blank_date(text, of) => Some(Self::Null),
            Type::Bool => boolean(text).map(Self::Bool),
            Type::Int => decimal(text, 19, 0).and_then(|number| number.to_i64()).map(Self::Int),
            Type::Float => text.parse().ok().map(|number| Self::Float(Float(number))),
            Type::Numeric => decimal(text, 29, 9).map(Self::Decimal),
            Type::BigNumeric => decimal(text, 38, 38).map(Self::Decimal),
            Type::Bytes => bytes(text).map(Self::Bytes),
            Type::Date => datetime(text).filter(|it| it.time() == Time::MIN).map(|it| Self::Date(it.date())),
            Type::Time => time(text).map(Self::Time),
            Type::Datetime => datetime(text).map(Self::Datetime),
            Type::Timestamp => timestamp(text).map(Self::Timestamp),
            Type::Interval => interval(text),
            Type::Json => serde_json::from_str(text).ok().map(|mut json: serde_json::Value| {
                json.sort_all_objects();
                Self::text(json.to_string())
            }),
            _ => None,
        };
        value.ok_or_else(|| format!("`{}` is no {of}; {}", shortened(text), advice(text, of)))
    }
}

/// With the year first, or as in `31.03.2026`. With slashes and the year last, nobody can tell the day from the month.
pub fn read_date(text: &str) -> Option<Date> {
    let (year, month, day) = match text.split(['-', '.', '/']).collect_vec()[..] {
        [digits] if digits.len() == 8 => (digits.get(..4)?, digits.get(4..6)?, digits.get(6..)?),
        [year, month, day] if year.len() == 4 => (year, month, day),
        [day, month, year] if year.len() == 4 && !text.contains(['-', '/']) => (year, month, day),
        _ => return None,
    };
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok().filter(|date| date.year() > 0)
}

/// SAP shows a blank date as zeros, and replication makes NULL of it.
fn is_blank_date(text: &str, of: &Type) -> bool {
    *of == Type::Date && text.replace(['-', '.', '/'], "") == "00000000"
}

fn boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// A number that does not fit is refused, not rounded. SAP's lists put the minus sign last.
fn decimal(text: &str, whole_digits: i64, decimals: i64) -> Option<BigDecimal> {
    let signed = text.strip_suffix('-').map_or_else(|| text.to_owned(), |digits| format!("-{digits}"));
    let number = (text.len() <= LONGEST_NUMBER).then(|| signed.parse::<BigDecimal>().ok())??.normalized();
    let fits = number.fractional_digit_count() <= decimals
        && (number.digits() as i64).saturating_sub(number.fractional_digit_count()) <= whole_digits;
    (number.is_zero() || fits).then_some(number)
}

fn bytes(text: &str) -> Option<Vec<u8>> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok()).collect()
}

fn time(text: &str) -> Option<Time> {
    let is_plain = text.chars().all(|character| character.is_ascii_digit() || ":.".contains(character));
    // Without the `T`, SAP's 093001 could also be a year and a month.
    let padded = format!("T{}{text}", if text.find(':') == Some(1) { "0" } else { "" });
    padded.parse::<Time>().ok().filter(|time| is_plain && time.nanosecond() == 0)
}

fn datetime(text: &str) -> Option<DateTime> {
    match text.split_once([' ', 'T']) {
        Some((day, rest)) => Some(read_date(day)?.to_datetime(time(rest.trim())?)),
        None => Some(read_date(text)?.to_datetime(Time::MIN)),
    }
}

/// Without a zone, it is in UTC.
fn timestamp(text: &str) -> Option<DateTime> {
    let text = text.trim_end_matches("UTC").trim_end_matches('Z').trim_end();
    let Some(sign) = text.rfind(['+', '-']).filter(|at| text[..*at].contains(':')) else { return datetime(text) };
    let ahead = time(&text[sign + 1..])?.duration_since(Time::MIN);
    let ahead: SignedDuration = if text[sign..].starts_with('-') { -ahead } else { ahead };
    datetime(text[..sign].trim_end())?.checked_sub(ahead).ok().filter(|moment| moment.year() > 0)
}

/// BigQuery's own form: years-months days hours:minutes:seconds.
fn interval(text: &str) -> Option<Value> {
    let sign = |part: &str| if part.starts_with('-') { -1 } else { 1 };
    let (calendar, days, clock) = text.split_whitespace().collect_tuple()?;
    let (years, months) = calendar.trim_start_matches('-').split_once('-')?;
    let months = i32::from(years.parse::<i16>().ok()?) * 12 + i32::from(months.parse::<u8>().ok()?);
    let (hours, minutes, seconds) = clock.trim_start_matches('-').split(':').collect_tuple()?;
    let minutes = i64::from(hours.parse::<i32>().ok()?) * 60 + i64::from(minutes.parse::<u8>().ok()?);
    let microseconds = minutes * 60_000_000 + (decimal(seconds, 2, 6)? * BigDecimal::from(1_000_000)).to_i64()?;
    Some(Value::Interval {
        months: months * sign(calendar),
        days: days.parse().ok()?,
        microseconds: microseconds * i64::from(sign(clock)),
    })
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

fn advice(text: &str, of: &Type) -> &'static str {
    match of {
        _ if of.is_number() && text.contains(',') => "write it with a decimal point and no commas, as 1234.5",
        Type::Bool => "write true or false",
        Type::Int => "write a whole number of at most 19 digits",
        Type::Float => "write a number, as 1234.5",
        Type::Numeric => "write a number with at most 29 digits before the point and 9 after it",
        Type::BigNumeric => "write a number with at most 38 digits before the point and 38 after it",
        Type::Bytes => "write two hexadecimal digits for each byte",
        Type::Date => "write a day that exists, as 2026-03-31 or 31.03.2026",
        Type::Time => "write it as 14:30:00",
        Type::Datetime | Type::Timestamp => "write it as 2026-03-31 14:30:00",
        Type::Interval => "write it as years-months days hours:minutes:seconds",
        Type::Json => "write valid JSON, in quotes",
        Type::Array(_) | Type::Range(_) => "write a list",
        Type::Struct(_) => "write a map",
        _ => "a test cannot hold such a value",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, of: &str) -> Result<String, String> {
        Value::read(text, &Type::from_name(of).unwrap()).map(|value| value.to_string())
    }

    #[test]
    fn values_are_read_as_people_write_them() {
        let cases = [
            ("000010", "STRING", "000010"),
            (" a ", "STRING", " a "),
            ("000010", "INT64", "10"),
            ("12.340", "NUMERIC", "12.34"),
            ("12.34-", "NUMERIC", "-12.34"),
            ("1200", "NUMERIC", "1200"),
            ("99999999999999999999999999999.999999999", "NUMERIC", "99999999999999999999999999999.999999999"),
            ("31.03.2026", "DATE", "2026-03-31"),
            ("1.3.2026", "DATE", "2026-03-01"),
            ("20260331", "DATE", "2026-03-31"),
            ("2026-03-31 00:00:00", "DATE", "2026-03-31"),
            ("00.00.0000", "DATE", "NULL"),
            ("9:30", "TIME", "09:30:00"),
            ("093001", "TIME", "09:30:01"),
            ("2026-03-31T01:00:00.25+02:00", "TIMESTAMP", "2026-03-30 23:00:00.25 UTC"),
            ("9999-12-31 23:59:59+00", "TIMESTAMP", "9999-12-31 23:59:59 UTC"),
            ("2026-03-31", "TIMESTAMP", "2026-03-31 00:00:00 UTC"),
            ("-1-2 3 -4:5:6.7", "INTERVAL", "-1-2 3 -4:5:6.7"),
            ("{\"b\": 1, \"a\": 2}", "JSON", "{\"a\":2,\"b\":1}"),
            ("00ff", "BYTES", "00ff"),
        ];
        for (text, of, expected) in cases {
            assert_eq!(read(text, of).as_deref(), Ok(expected), "{text} as {of}");
            assert_eq!(read(expected, of).ok().filter(|_| expected != "NULL").as_deref().unwrap_or("NULL"), expected);
        }
    }

    #[test]
    fn what_is_ambiguous_or_would_be_rounded_is_refused() {
        let cases = [
            ("1,234", "NUMERIC"),
            ("0.0000000001", "NUMERIC"),
            ("1e999999999", "NUMERIC"),
            ("1.5", "INT64"),
            ("9223372036854775808", "INT64"),
            ("03/04/2026", "DATE"),
            ("31.02.2026", "DATE"),
            ("31.03.26", "DATE"),
            ("2026-03-31 10:00:00+02", "DATETIME"),
            ("X", "BOOL"),
        ];
        for (text, of) in cases {
            assert!(read(text, of).is_err(), "{text} as {of}");
        }
    }
}
