//! The functions of SAP Data Services that migrating teams still type, each with its BigQuery form.
//!
//! A *template* is SQL in which `{0}`, `{1}` and so on stand for the arguments of a call.

use cortex_model::text::{TextRange, range};
use cortex_sql::keywords::string_literal;
use cortex_sql::syntax::{ExprId, ExprKind, Literal, Tree};
use heck::ToLowerCamelCase;
use itertools::Itertools;

pub struct DataServicesFunction {
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    pub meaning: &'static str,
    /// What may differ from a real Data Services system, or what SAP's documentation did not confirm.
    pub caveat: Option<&'static str>,
    form: Form,
}

enum Form {
    Template(&'static str),
    /// Depends on the number of arguments, or on the texts of those that are strings. The first field is an example.
    Computed(&'static str, fn(&[Option<&str>]) -> Option<String>),
    /// Only a sketch, as the author has choices to make.
    Manual(&'static str),
}

const LOOKUP: &str = "lookup_ext";
const UNCONFIRMED: Option<&str> = Some("This meaning is not confirmed by SAP's documentation.");
const JULIAN_OFFSET: Option<&str> = Some(
    "The offset rests on SAP's one documented example and is otherwise unconfirmed, so compare one stored value. \
     Differences between two values are safe.",
);

pub static FUNCTIONS: &[DataServicesFunction] = &[
    DataServicesFunction {
        name: "add_months",
        parameters: &["date", "months"],
        meaning: "The date this many months later. The last day of a month stays a last day, unlike with `DATE_ADD`.",
        caveat: None,
        form: Form::Template(
            "IF({0} = LAST_DAY({0}), LAST_DAY(DATE_ADD({0}, INTERVAL {1} MONTH)), DATE_ADD({0}, INTERVAL {1} MONTH))",
        ),
    },
    DataServicesFunction {
        name: "cast",
        parameters: &["value", "type"],
        meaning: "The value as another type, whose name is in quotes.",
        caveat: Some(
            "The fix cuts a fraction off, as Data Services does, but fails on bad text. Only numbers have one.",
        ),
        form: Form::Computed("CAST(value AS type)", to_number),
    },
    DataServicesFunction {
        name: "date_diff",
        parameters: &["start_date", "end_date", "unit"],
        meaning: "The second date minus the first. BigQuery's `DATE_DIFF` takes the end first, and an unquoted unit.",
        caveat: Some("The order and the rounding are not confirmed by SAP's documentation, so only `'D'` has a fix."),
        form: Form::Computed("DATE_DIFF(end_date, start_date, DAY)", days_between),
    },
    DataServicesFunction {
        name: "day_in_month",
        parameters: &["date"],
        meaning: "The day of the month, from 1.",
        caveat: UNCONFIRMED,
        form: Form::Template("EXTRACT(DAY FROM {0})"),
    },
    DataServicesFunction {
        name: "day_in_week",
        parameters: &["date"],
        meaning: "1 for Monday, up to 7 for Sunday. BigQuery's `DAYOFWEEK` starts on Sunday.",
        caveat: None,
        form: Form::Template("MOD(EXTRACT(DAYOFWEEK FROM {0}) + 5, 7) + 1"),
    },
    DataServicesFunction {
        name: "day_in_year",
        parameters: &["date"],
        meaning: "The day of the year, from 1.",
        caveat: None,
        form: Form::Template("EXTRACT(DAYOFYEAR FROM {0})"),
    },
    DataServicesFunction {
        name: "decode",
        parameters: &["condition", "value", "…", "default"],
        meaning: "The value after the first condition that holds. Oracle's `DECODE` differs: it matches values.",
        caveat: None,
        form: Form::Computed("CASE WHEN condition THEN value … ELSE default END", first_true),
    },
    DataServicesFunction {
        name: "fiscal_day",
        parameters: &["year_start", "date"],
        meaning: "The day of a fiscal year that starts on `'mm.dd'`.",
        caveat: Some("It seems to count from 0, which is unconfirmed, so there is no fix."),
        form: Form::Manual("DATE_DIFF(date, start_of_its_fiscal_year, DAY)"),
    },
    DataServicesFunction {
        name: "gen_row_num",
        parameters: &[],
        meaning: "A running number from 1, in no particular order.",
        caveat: Some("A row may get another number in each run, so it is no key for an incremental table."),
        form: Form::Template("ROW_NUMBER() OVER ()"),
    },
    DataServicesFunction {
        name: "gen_row_num_by_group",
        parameters: &["group", "…"],
        meaning: "A running number from 1 within each group, in the order in which the rows arrive.",
        caveat: Some("BigQuery's rows have no order, so you have to name one, and there is no fix."),
        form: Form::Manual("ROW_NUMBER() OVER (PARTITION BY group ORDER BY sort_key)"),
    },
    DataServicesFunction {
        name: "ifthenelse",
        parameters: &["condition", "when_true", "otherwise"],
        meaning: "The second argument if the condition holds, else the third.",
        caveat: UNCONFIRMED,
        form: Form::Template("IF({0}, {1}, {2})"),
    },
    DataServicesFunction {
        name: "isweekend",
        parameters: &["date"],
        meaning: "1 on a Saturday or Sunday, else 0.",
        caveat: None,
        form: Form::Template("CAST(EXTRACT(DAYOFWEEK FROM {0}) IN (1, 7) AS INT64)"),
    },
    DataServicesFunction {
        name: "julian",
        parameters: &["date"],
        meaning: "SAP's running day number, which is 729436 for 19 April 1997. It is not the astronomical one.",
        caveat: JULIAN_OFFSET,
        form: Form::Template("UNIX_DATE({0}) + 719466"),
    },
    DataServicesFunction {
        name: "julian_to_date",
        parameters: &["day_number"],
        meaning: "The date of one of `julian`'s day numbers.",
        caveat: JULIAN_OFFSET,
        form: Form::Template("DATE_FROM_UNIX_DATE({0} - 719466)"),
    },
    DataServicesFunction {
        name: "last_date",
        parameters: &["date"],
        meaning: "The last day of the date's month.",
        caveat: None,
        form: Form::Template("LAST_DAY({0})"),
    },
    DataServicesFunction {
        name: "lookup",
        parameters: &["table", "result", "default", "cache", "key", "value"],
        meaning: "A column of the row that matches in another table, or the default.",
        caveat: Some(
            "The table needs a ref, its client a condition, and several matches a choice, so there is no fix.",
        ),
        form: Form::Manual("IFNULL((SELECT MAX(t.result) FROM table AS t WHERE t.key = value), default)"),
    },
    DataServicesFunction {
        name: LOOKUP,
        parameters: &["[table, cache, policy]", "[result]", "[default]", "[key, '=', value]"],
        meaning: "A column of the row that matches in another table, or the default. Of several rows, the policy takes the `'MIN'` or the `'MAX'`. For several columns, use a `LEFT JOIN` to one row for each key.",
        caveat: Some(
            "The table needs a ref, its client a condition, and several matches a choice, so there is no fix.",
        ),
        form: Form::Manual("IFNULL((SELECT MAX(t.result) FROM table AS t WHERE t.key = value), default)"),
    },
    DataServicesFunction {
        name: "ltrim_blanks",
        parameters: &["text"],
        meaning: "The text without the spaces at its start. Tabs and line breaks stay.",
        caveat: None,
        form: Form::Template("LTRIM({0}, ' ')"),
    },
    DataServicesFunction {
        name: "ltrim_blanks_ext",
        parameters: &["text"],
        meaning: "The text without the spaces and control characters at its start.",
        caveat: Some("Which characters count as control characters is unconfirmed."),
        form: Form::Template("REGEXP_REPLACE({0}, r'^[\\x00-\\x20\\x7f]+', '')"),
    },
    DataServicesFunction {
        name: "month",
        parameters: &["date"],
        meaning: "The month, from 1 to 12.",
        caveat: None,
        form: Form::Template("EXTRACT(MONTH FROM {0})"),
    },
    DataServicesFunction {
        name: "nvl",
        parameters: &["value", "fallback"],
        meaning: "The value, or the fallback if it is NULL.",
        caveat: None,
        form: Form::Template("IFNULL({0}, {1})"),
    },
    DataServicesFunction {
        name: "quarter",
        parameters: &["date"],
        meaning: "The quarter, from 1 to 4.",
        caveat: None,
        form: Form::Template("EXTRACT(QUARTER FROM {0})"),
    },
    DataServicesFunction {
        name: "replace_substr",
        parameters: &["text", "old", "new"],
        meaning: "The text with each `old` replaced.",
        caveat: None,
        form: Form::Template("REPLACE({0}, {1}, {2})"),
    },
    DataServicesFunction {
        name: "rtrim_blanks",
        parameters: &["text"],
        meaning: "The text without the spaces at its end. Tabs and line breaks stay.",
        caveat: None,
        form: Form::Template("RTRIM({0}, ' ')"),
    },
    DataServicesFunction {
        name: "rtrim_blanks_ext",
        parameters: &["text"],
        meaning: "The text without the spaces and control characters at its end.",
        caveat: Some("Which characters count as control characters is unconfirmed."),
        form: Form::Template("REGEXP_REPLACE({0}, r'[\\x00-\\x20\\x7f]+$', '')"),
    },
    DataServicesFunction {
        name: "sysdate",
        parameters: &[],
        meaning: "Today's date.",
        caveat: Some("It may follow the server's time zone and carry a time, which is unconfirmed. BigQuery uses UTC."),
        form: Form::Template("CURRENT_DATE()"),
    },
    DataServicesFunction {
        name: "to_char",
        parameters: &["value", "format"],
        meaning: "A date as text, with codes such as `YYYY.MM.DD`. A number's format has no fix.",
        caveat: Some("That it has the codes of `to_date`, and the case of its month names, are unconfirmed."),
        form: Form::Computed("FORMAT_DATE('%Y.%m.%d', value)", |arguments| with_format("FORMAT", arguments)),
    },
    DataServicesFunction {
        name: "to_date",
        parameters: &["text", "format"],
        meaning: "A date from text, with codes such as `YYYY.MM.DD`.",
        caveat: Some("BigQuery fails on surplus text, which Data Services ignores. Two-digit years may differ."),
        form: Form::Computed("PARSE_DATE('%Y.%m.%d', text)", |arguments| with_format("PARSE", arguments)),
    },
    DataServicesFunction {
        name: "to_decimal",
        parameters: &["text", "decimal_mark", "thousands_mark", "scale"],
        meaning: "A number from text, with these separators and this many decimals.",
        caveat: Some("BigQuery fails on text that is no number. That surplus decimals are rounded is unconfirmed."),
        form: Form::Template("ROUND(CAST(REPLACE(REPLACE({0}, {2}, ''), {1}, '.') AS NUMERIC), {3})"),
    },
    DataServicesFunction {
        name: "week_in_month",
        parameters: &["date"],
        meaning: "1 for the first seven days of the month, 2 for the next seven, and so on.",
        caveat: None,
        form: Form::Template("DIV(EXTRACT(DAY FROM {0}) - 1, 7) + 1"),
    },
    DataServicesFunction {
        name: "week_in_year",
        parameters: &["date", "kind"],
        meaning: "With `'WW'`, week 1 is 1 to 7 January. `'IW'` gives the ISO week, which is `ISOWEEK` in BigQuery.",
        caveat: Some("That `'WW'` is the default is not confirmed by SAP's documentation."),
        form: Form::Computed("DIV(EXTRACT(DAYOFYEAR FROM date) - 1, 7) + 1", week_in_year),
    },
    DataServicesFunction {
        name: "year",
        parameters: &["date"],
        meaning: "The year.",
        caveat: UNCONFIRMED,
        form: Form::Template("EXTRACT(YEAR FROM {0})"),
    },
];

/// The function that an expression calls. Only a quoted unit tells `date_diff` from BigQuery's own.
pub fn called(tree: &Tree, expr: ExprId) -> Option<&'static DataServicesFunction> {
    let (call, arguments) = tree.builtin_call(expr)?;
    let has_quoted_unit = || matches!(strings(tree, arguments)[..], [_, _, Some(_)]);
    FUNCTIONS.iter().find(|function| call.name.is(function.name) && (function.name != "date_diff" || has_quoted_unit()))
}

/// The name in each call of `lookup_ext`, which is told by its first argument even where the SQL does not parse.
pub fn lookups(tree: &Tree) -> impl Iterator<Item = (TextRange, &'static DataServicesFunction)> {
    let calls = tree.tokens.iter().tuple_windows().filter(|(name, bracket, list)| {
        tree.text[name.range].eq_ignore_ascii_case(LOOKUP)
            && [bracket, list].map(|it| &tree.text[it.range]) == ["(", "["]
    });
    calls.filter_map(|(name, ..)| Some((name.range, FUNCTIONS.iter().find(|function| function.name == LOOKUP)?)))
}

/// Each global variable, such as `$G_START_DATE`, outside strings and comments.
pub fn variables(tree: &Tree) -> impl Iterator<Item = TextRange> {
    tree.text.match_indices('$').filter_map(|(start, _)| {
        let name = tree.text[start + 1..].split(|next: char| !next.is_alphanumeric() && next != '_').next()?;
        let place = range(start..start + 1 + name.len());
        let around = tree.tokens.get(tree.tokens.partition_point(|token| token.range.end() <= place.start()));
        let is_quoted = around.is_some_and(|token| token.range.start() < place.start());
        let is_global = ["G_", "GV_"].iter().any(|prefix| name.to_ascii_uppercase().starts_with(prefix));
        (is_global && !is_quoted).then_some(place)
    })
}

/// The table setting that takes a variable's place: `startDate` for `$G_START_DATE`.
pub fn setting_for(variable: &str) -> String {
    variable.split_once('_').map_or(variable, |(_, name)| name).to_lower_camel_case()
}

/// The text of each argument that is a string.
pub fn strings<'a>(tree: &'a Tree, arguments: &[ExprId]) -> Vec<Option<&'a str>> {
    let text = |argument: &ExprId| match &tree[*argument].kind {
        ExprKind::Literal(Literal::String(text)) => Some(text.as_str()),
        _ => None,
    };
    arguments.iter().map(text).collect()
}

/// What BigQuery writes for a call, given the SQL of its arguments.
pub fn bigquery_form(name: &str, arguments: &[impl AsRef<str>]) -> Option<String> {
    let strings = arguments.iter().map(|sql| sql.as_ref().strip_prefix('\'')?.strip_suffix('\'')).collect_vec();
    Some(fill(&FUNCTIONS.iter().find(|function| function.name == name)?.template(&strings)?, arguments))
}

/// Puts arguments in the places of a template.
pub fn fill(template: &str, arguments: &[impl AsRef<str>]) -> String {
    let pieces = template.split('{').map(|piece| {
        let filled =
            piece.split_once('}').and_then(|(place, rest)| Some((arguments.get(place.parse::<usize>().ok()?)?, rest)));
        filled.map_or_else(|| piece.to_owned(), |(argument, rest)| format!("{}{rest}", argument.as_ref()))
    });
    pieces.collect()
}

impl DataServicesFunction {
    /// The template for a call, unless no form is known to be right for it. See [`strings`].
    pub fn template(&self, strings: &[Option<&str>]) -> Option<String> {
        match self.form {
            Form::Template(template) => (strings.len() == self.parameters.len()).then(|| template.to_owned()),
            Form::Computed(_, compute) => compute(strings),
            Form::Manual(_) => None,
        }
    }

    /// The BigQuery form in terms of the parameters' names.
    pub fn general_form(&self) -> String {
        let (Form::Template(form) | Form::Computed(form, _) | Form::Manual(form)) = self.form;
        fill(form, self.parameters)
    }
}

/// BigQuery's `CAST` alone would round.
fn to_number(arguments: &[Option<&str>]) -> Option<String> {
    let [_, Some(name)] = arguments else { return None };
    match name.to_ascii_lowercase().replace(' ', "").as_str() {
        "int" | "integer" => Some("CAST(TRUNC(CAST({0} AS BIGNUMERIC)) AS INT64)".to_owned()),
        "double" | "real" => Some("CAST({0} AS FLOAT64)".to_owned()),
        other => {
            let (_, scale) = other.strip_prefix("decimal(")?.strip_suffix(')')?.split_once(',')?;
            let scale = scale.parse::<u8>().ok().filter(|scale| *scale <= 9)?;
            Some(format!("CAST(TRUNC(CAST({{0}} AS BIGNUMERIC), {scale}) AS NUMERIC)"))
        }
    }
}

fn days_between(arguments: &[Option<&str>]) -> Option<String> {
    matches!(arguments, [_, _, Some("D" | "d")]).then(|| "DATE_DIFF({1}, {0}, DAY)".to_owned())
}

fn first_true(arguments: &[Option<&str>]) -> Option<String> {
    let last = arguments.len().checked_sub(1).filter(|last| *last >= 2 && last.is_multiple_of(2))?;
    let branches = (0..last).step_by(2).map(|condition| format!("WHEN {{{condition}}} THEN {{{}}}", condition + 1));
    Some(format!("CASE {} ELSE {{{last}}} END", branches.format(" ")))
}

fn week_in_year(arguments: &[Option<&str>]) -> Option<String> {
    match arguments {
        [_] | [_, Some("WW" | "ww")] => Some("DIV(EXTRACT(DAYOFYEAR FROM {0}) - 1, 7) + 1".to_owned()),
        [_, Some("IW" | "iw")] => Some("EXTRACT(ISOWEEK FROM {0})".to_owned()),
        _ => None,
    }
}

/// Each code with BigQuery's, longer ones before those that they start with.
const DATE_CODES: &[(&str, &str)] =
    &[("YYYY", "%Y"), ("YY", "%y"), ("MONTH", "%B"), ("MON", "%b"), ("MM", "%m"), ("DD", "%d")];
const TIME_CODES: &[(&str, &str)] = &[("HH24", "%H"), ("MI", "%M"), ("SS.FF", "%E*S"), ("SS", "%S")];

fn with_format(verb: &str, arguments: &[Option<&str>]) -> Option<String> {
    let [_, Some(format)] = arguments else { return None };
    let format = format.to_ascii_uppercase();
    let (mut rest, mut translated) = (format.as_str(), String::new());
    while let Some(next) = rest.chars().next() {
        let code = DATE_CODES.iter().chain(TIME_CODES).find(|(code, _)| rest.starts_with(code)).copied();
        let separator = || " .,-/:_T".contains(next).then(|| (&rest[..1], &rest[..1]));
        let (read, written) = code.or_else(separator)?;
        translated.push_str(written);
        rest = &rest[read.len()..];
    }
    let has_time = TIME_CODES.iter().any(|(_, code)| translated.contains(code));
    let function = format!("{verb}_{}", if has_time { "DATETIME" } else { "DATE" });
    translated.contains('%').then(|| format!("{function}({}, {{0}})", string_literal(&translated)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn translates_format_codes_in_either_case() {
        let form = |name, format| bigquery_form(name, &["x", format]);
        assert_eq!(form("to_date", "'mon dd, yyyy'").unwrap(), "PARSE_DATE('%b %d, %Y', x)");
        assert_eq!(form("to_char", "'YY HH24:MI:SS.FF'").unwrap(), "FORMAT_DATETIME('%y %H:%M:%E*S', x)");
        assert_eq!([form("to_char", "'999.99'"), form("to_char", "'DDD'"), form("to_char", "f")], [None, None, None]);
    }

    #[test]
    fn arguments_are_not_read_as_templates() {
        assert_eq!(bigquery_form("nvl", &["'{1}'", "b"]).unwrap(), "IFNULL('{1}', b)");
    }
}
