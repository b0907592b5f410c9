//! The SQL of the modelling standards' patterns, as it is typed in a template.
//!
//! A `helper` is the JavaScript name under which the definition knows the include.

use cortex_model::render::Quoting;
use cortex_model::sap::{Kind, StandardJoin, Table};
use cortex_model::text::Name;
use cortex_sql::keywords::string_literal;
use heck::ToTitleCase;
use itertools::Itertools;

pub const CURRENCY_CTE: &str = "currency_decimal";
pub const DATE_CTE: &str = "date_dimension";

/// One item of a select list, with what its annotation says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewColumn {
    pub sql: String,
    pub name: String,
    pub description: String,
}

impl NewColumn {
    pub fn new(sql: impl Into<String>, name: impl Into<String>, description: impl Into<String>) -> Self {
        Self { sql: sql.into(), name: name.into(), description: description.into() }
    }

    pub fn item(&self) -> String {
        let is_bare = self.sql.rsplit('.').next() == Some(&self.name);
        if is_bare { self.sql.clone() } else { format!("{} AS {}", self.sql, self.name) }
    }
}

/// The body of [`CURRENCY_CTE`], given the `ctx.ref(…)` of [`cortex_model::sap::CURRENCY_DECIMALS`].
pub fn currency_factors(helper: &str, reference: &str) -> String {
    format!("${{{helper}.currencyDecimalShift({reference})}}")
}

/// The alias under which the factors are joined on a currency field.
pub fn factors_alias(currency_field: &str) -> String {
    format!("{CURRENCY_CTE}_{currency_field}")
}

pub fn factors_condition(currency: &str, factors: &str) -> String {
    format!("{currency} = {factors}.currkey")
}

pub fn shifted(helper: &str, amount: &str, factors: &str) -> String {
    format!("${{{helper}.amountWithDecimalShift({}, {})}}", script_string(amount), script_string(factors))
}

/// The same shift, for a place where no helper can be called.
pub fn shifted_by_hand(amount: &str, factors: &str) -> String {
    format!("({amount} * COALESCE({factors}.currfix, 1))")
}

/// The body of [`DATE_CTE`].
pub fn calendar(helper: &str) -> String {
    format!("${{{helper}.getDateDimension()}}")
}

/// The alias under which the calendar is joined on a date field.
pub fn calendar_alias(date_field: &str) -> String {
    format!("dimensional_date_{date_field}")
}

pub fn calendar_condition(date: &str, calendar: &str) -> String {
    format!("{date} = {calendar}.date")
}

/// The column for one part of the output column `date_name`, which `date_label` describes.
pub fn date_part(part: &str, calendar: &str, date_name: &str, date_label: &str) -> NewColumn {
    let description = format!("{} of {date_label}", part.to_title_case());
    NewColumn::new(format!("{calendar}.cal_{part}"), format!("{part}_of_{date_name}"), description)
}

/// A date from a field that replication has left as YYYYMMDD text.
pub fn date_from_text(text: &str) -> String {
    format!("SAFE.PARSE_DATE('%Y%m%d', {text})")
}

/// A date from a field such as `gdatu`, which holds 99999999 minus its digits.
pub fn date_from_inverted(text: &str) -> String {
    date_from_text(&text_from_inverted(text))
}

/// The same date as YYYYMMDD text.
pub fn text_from_inverted(text: &str) -> String {
    format!("CAST(99999999 - CAST({text} AS INT64) AS STRING)")
}

/// The condition that a row of a change log is no deletion.
pub fn is_not_deletion(alias: Option<&str>) -> String {
    format!("IFNULL({}operation_flag, '') != 'D'", alias.map(|alias| format!("{alias}.")).unwrap_or_default())
}

/// The parser of a validity field, if `kind` is one.
pub fn parsed_validity(helper: &str, kind: Kind, field: &str) -> Option<String> {
    let end = match kind {
        Kind::ValidFrom => "From",
        Kind::ValidTo => "To",
        _ => return None,
    };
    Some(format!("${{{helper}.parseValidity{end}Timestamp({})}}", script_string(field)))
}

/// The call that gives the condition of an incremental run. Each of `stamped` is an alias or a column.
pub fn filter_call(helper: &str, context: &str, stamped: &[String]) -> String {
    let items = stamped.iter().map(|item| script_string(item)).collect::<Vec<_>>().join(", ");
    format!("{helper}.getFilter({context}, [{items}])")
}

/// A `WHERE` clause of JavaScript conditions, which are given on indented lines.
pub fn dynamic_where(helper: &str, conditions: &str) -> String {
    format!("${{{helper}.buildDynamicWhere([\n{conditions}\n])}}")
}

/// The conditions of a standard join, the client first. Each side is a table and its alias.
pub fn join_conditions(join: &StandardJoin, from: (&Table, &str), to: (&Table, &str)) -> Vec<String> {
    let clients = from.0.client.as_ref().zip(to.0.client.as_ref());
    let pairs = clients.into_iter().chain(join.pairs().map(|(left, right)| (left, right)));
    let constants = join.constants.iter().map(|constant| {
        let alias = if constant.table == join.from { from.1 } else { to.1 };
        constant_condition(&format!("{alias}.{}", constant.field), &constant.values)
    });
    pairs.map(|(left, right)| format!("{}.{left} = {}.{right}", from.1, to.1)).chain(constants).collect()
}

/// The condition that a column holds one of some codes.
pub fn constant_condition(column: &str, values: &[Name]) -> String {
    let literals = values.iter().map(|value| string_literal(value)).join(", ");
    if values.len() == 1 { format!("{column} = {literals}") } else { format!("{column} IN ({literals})") }
}

/// The condition that keeps one row of a text table for each key.
pub fn in_english(texts: &str, language: &str) -> String {
    format!("{texts}.{language} = 'E'")
}

/// A JavaScript string.
pub fn script_string(text: &str) -> String {
    format!("\"{}\"", Quoting::String('"').escape(text))
}
