//! Plausible values for one field, each of which SAP could hold there.

use cortex_model::sap::Kind;
use cortex_model::text::Name;
use cortex_model::value::Value;
use cortex_sql::types::Type;
use jiff::ToSpan;
use jiff::civil::{Date, Time};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::plan::SourceField;

pub(super) const CURRENCIES: [&str; 4] = ["EUR", "JPY", "KWD", "USD"];
const CLIENTS: [&str; 2] = ["100", "200"];
const LANGUAGES: [&str; 2] = ["E", "D"];
const UNITS: [&str; 2] = ["ST", "KG"];

/// The tables of what a company may number with letters.
const NUMBERED_FREELY: [&str; 4] = ["mara", "kna1", "lfa1", "but000"];

/// Text fields of this length and more hold names and descriptions.
const PROSE_LENGTH: usize = 20;

/// Gives out values. Numbers that could be taken for each other come from one series, so none is equal by chance.
#[derive(Default)]
pub struct Values {
    counts: FxHashMap<Name, usize>,
    /// Without their leading zeros.
    invented: FxHashSet<String>,
}

impl Values {
    /// A value as ordinary as can be, in rows about `day`.
    pub fn usual(&mut self, field: &SourceField, day: Date) -> Value {
        match codes(field) {
            _ if is_unset_at_first(field) => blank(field),
            Some(codes) if field.sap.values.is_none() || field.sap.changes.is_some() => read(&codes[0], field),
            _ => self.next(field, day),
        }
    }

    /// A value other than `current`, and not blank, where the field has one.
    pub fn other(&mut self, field: &SourceField, current: &Value, day: Date) -> Value {
        let mut candidates = (1..5).map(|weeks| self.next(field, day.saturating_sub(weeks.weeks())));
        candidates.find(|value| value != current && *value != blank(field)).unwrap_or_else(|| current.clone())
    }

    /// Whether it is one that we made up for a field whose format is unknown.
    pub fn is_invented(&self, text: &str) -> bool {
        self.invented.contains(text.trim_start_matches('0'))
    }

    fn next(&mut self, field: &SourceField, day: Date) -> Value {
        let length = field.length();
        let is_long = field.of == Type::String && codes(field).is_none() && length.is_none_or(|length| length > 4);
        let series = if is_long { format!("{length:?}").into() } else { field.name.clone() };
        let count = self.counts.entry(series).or_default();
        let turn = std::mem::replace(count, *count + 1);
        if let Some(codes) = codes(field) {
            return read(&codes[turn % codes.len()], field);
        }
        let text = match (field.sap.kind, &field.of) {
            (Kind::ValidTo, _) => "99991231235959".to_owned(),
            _ if is_temporal(field) => return on_day(day, field).unwrap_or_default(),
            (Kind::Time, Type::String) => format!("{:02}3000", 8 + turn % 10),
            (_, Type::Time) => format!("{:02}:30:00", 8 + turn % 10),
            (_, Type::Bool) => "false".to_owned(),
            (Kind::Amount | Kind::Rate, Type::Numeric | Type::BigNumeric | Type::Float) => {
                format!(
                    "{}.{}",
                    12 + 11 * turn + field.name.bytes().map(usize::from).sum::<usize>() % 80,
                    25 + turn % 7 * 10
                )
            }
            (_, of) if is_year(field) && (of.is_number() || *of == Type::String) => (2026 - turn % 6).to_string(),
            (Kind::Quantity, _) => (2 + turn).to_string(),
            (_, of) if of.is_number() => (1 + turn % if length.is_some_and(|it| it < 10) { 9 } else { 99 }).to_string(),
            (_, Type::String) => self.text(field, turn),
            (_, Type::Bytes) => format!("{turn:08x}"),
            _ => String::new(),
        };
        read(&text, field)
    }

    fn text(&mut self, field: &SourceField, turn: usize) -> String {
        let is_numeric = field.sap.sap_type.as_ref().is_some_and(|it| it.is_numeric_text());
        let is_code = field.sap.is_key || field.sap.is_zero_padded || !field.sap.identifies.is_empty();
        let digits = match field.length() {
            // Periods and months are among these.
            Some(length @ ..=3) if is_numeric => return format!("{:0length$}", 1 + turn % 9),
            Some(length @ 5..=6) if is_numeric => return format!("{:0length$}", 10 * (1 + turn)),
            Some(length) if length >= PROSE_LENGTH && !is_code => {
                let label: String = field.sap.label.as_deref().unwrap_or("Text").chars().take(length - 5).collect();
                return format!("{} {}", label.trim_end(), 1 + turn);
            }
            Some(length @ ..=4) => {
                let first = 10_usize.pow(length as u32 - 1);
                (first + turn % (9 * first)).to_string()
            }
            Some(length) if field.sap.is_zero_padded => format!("{:0length$}", 1001 + turn),
            _ => (1001 + turn).to_string(),
        };
        self.invented.insert(digits.trim_start_matches('0').to_owned());
        digits
    }
}

/// The few values that a field takes turns with.
fn codes(field: &SourceField) -> Option<Vec<Name>> {
    let usual = |codes: &[&'static str]| Some(codes.iter().map(|code| Name::new_static(code)).collect());
    match field.sap.kind {
        _ if field.is_client() => usual(&CLIENTS),
        Kind::Language => usual(&LANGUAGES),
        Kind::Currency => usual(&CURRENCIES),
        Kind::Unit => usual(&UNITS),
        Kind::Technical if field.name == "operation_flag" => usual(&["I"]),
        _ => match field.sap.values.as_ref().filter(|fixed| !fixed.values.is_empty()) {
            Some(fixed) => Some(fixed.values.iter().map(|fixed| fixed.value.clone()).collect()),
            None if field.sap.changes.is_some() && field.length() == Some(1) => usual(&["X"]),
            None => None,
        },
    }
}

fn read(text: &str, field: &SourceField) -> Value {
    Value::read(text, &field.of).unwrap_or_default()
}

fn is_year(field: &SourceField) -> bool {
    let is_four_digits = field.sap.sap_type.as_ref().is_some_and(|it| it.is_numeric_text() && it.length == 4);
    let is_labelled = field.sap.label.as_ref().is_some_and(|label| label.contains("Year"));
    field.name.contains("jah") || field.name.ends_with("year") || is_four_digits && is_labelled
}

pub(super) fn is_temporal(field: &SourceField) -> bool {
    on_day(Date::ZERO, field).is_some()
}

/// A day as a field holds it, if it holds days.
pub(super) fn on_day(day: Date, field: &SourceField) -> Option<Value> {
    let digits = i64::from(day.year()) * 10_000 + i64::from(day.month()) * 100 + i64::from(day.day());
    Some(match (&field.of, field.sap.kind) {
        (Type::Date, _) => Value::Date(day),
        (Type::Datetime, _) => Value::Datetime(day.to_datetime(Time::MIN)),
        (Type::Timestamp, _) => Value::Timestamp(day.to_datetime(Time::MIN)),
        (_, Kind::Date | Kind::PrimaryDate) => read(&digits.to_string(), field),
        (_, Kind::InvertedDate) => read(&(99_999_999 - digits).to_string(), field),
        (_, Kind::Timestamp | Kind::ValidFrom | Kind::ValidTo) => read(&format!("{digits}093000"), field),
        _ => return None,
    })
}

/// What SAP holds in a field that was never filled.
pub fn blank(field: &SourceField) -> Value {
    match &field.of {
        Type::String if field.sap.kind.is_date() => Value::text("00000000"),
        Type::String if field.sap.sap_type.as_ref().is_some_and(|it| it.is_numeric_text()) => {
            Value::text("0".repeat(field.length().unwrap_or(1)))
        }
        Type::String => Value::text(""),
        of if of.is_number() => read("0", field),
        _ => Value::Null,
    }
}

/// Whether it stays blank until its document is cleared, rejected, blocked or the like.
fn is_unset_at_first(field: &SourceField) -> bool {
    let has_stages = field.sap.values.as_ref().is_some_and(|fixed| fixed.values.len() > 1);
    field.sap.changes.is_some()
        && !has_stages
        && if is_temporal(field) { field.sap.may_be_blank } else { !field.sap.is_key }
}

/// The same number with letters in it, for a material or a partner.
pub(super) fn with_letters(field: &SourceField, usual: &Value) -> Option<Value> {
    let is_free = field.sap.identifies.iter().any(|entity| NUMBERED_FREELY.contains(&entity.table));
    (is_free && field.of == Type::String)
        .then(|| Value::text(format!("A{}", usual.to_string().trim_start_matches('0'))))
}
