//! What the rules on types, arguments and literals share: which errors are theirs to report, and some phrases.

use cortex_model::conventions::SapField;
use cortex_model::text::TextRange;
use cortex_model::workspace::QueryView;
use cortex_sql::resolve::{ColumnId, Judged, Origin, Site, TypeError, Typed};
use cortex_sql::syntax::{ExprId, HOLE_PREFIX};
use itertools::Itertools;

use crate::data_services;
use crate::edits::{Change, sql};
use crate::rules::{Findings, Report, Severity};

const LONGEST_EXCERPT: usize = 48;

/// All but those that `data-services-function` names the cause of.
pub(super) fn errors<'a>(view: QueryView<'a>) -> impl Iterator<Item = &'a TypeError> {
    let is_translated = move |expr: ExprId| data_services::called(view.tree, expr).is_some();
    view.query.type_errors.iter().filter(move |error| !error.within.is_some_and(is_translated))
}

pub(super) fn report<'f>(
    findings: &'f mut Findings,
    view: QueryView,
    error: &TypeError,
    message: String,
) -> &'f mut Report {
    let report = findings.report(view.source(error.range), message);
    if error.is_assumed { report.severity(Severity::Warning) } else { report }
}

/// Offers to write `text` in place of a range of the SQL.
pub(super) fn offer_text(report: &mut Report, view: QueryView, range: TextRange, text: &str) {
    if let Some(edit) = sql::replace(view, range, text) {
        report.unsafe_change(format!("Change to `{text}`"), Change::of(view.path(), [edit]));
    }
}

/// A place as the subject or the object of a sentence.
pub(super) fn site_name(site: &Site) -> String {
    match site {
        Site::Argument { function, parameter } if parameter.is_empty() || parameter == "more" => {
            format!("`{function}`")
        }
        Site::Argument { function, parameter } => format!("`{parameter}` of `{function}`"),
        Site::Words(words) => format!("`{words}`"),
        Site::Target(name) => format!("`{name}`"),
        Site::ArrayElement => "an array's element".to_owned(),
        Site::Subscript => "`[…]`".to_owned(),
        Site::Subquery => "a subquery that is used as a value".to_owned(),
    }
}

/// `a`, `a or b`, or `a, b or c`.
pub(super) fn alternatives(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter().map(|item| item.to_string()).collect_vec();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} or {last}", items.join(", ")) }
}

/// A value in backticks, if it is short enough to repeat.
pub(super) fn excerpt(view: QueryView, value: Judged) -> Option<String> {
    let text = match value {
        Judged::Expr(expr) => &view.sql()[view.tree[expr].range],
        Judged::Column(column) => view.query[column].name.as_str(),
    };
    let is_plain = !text.is_empty() && !text.contains(['\n', '\r', '`']) && !text.contains(HOLE_PREFIX);
    (is_plain && text.len() <= LONGEST_EXCERPT).then(|| format!("`{text}`"))
}

/// The end of a message, which says where the types of these values come from.
pub(super) fn origins(view: QueryView, values: &[&Typed]) -> String {
    values.iter().filter_map(|typed| origin(view, typed.value)).unique().map(|origin| format!("; {origin}")).collect()
}

/// The column that a value is, if it is nothing more.
pub(super) fn column_of(view: QueryView, value: Judged) -> Option<ColumnId> {
    match value {
        Judged::Expr(expr) => view.query.plain_column(expr),
        Judged::Column(column) => Some(column),
    }
}

fn origin(view: QueryView, value: Judged) -> Option<String> {
    let query = view.query;
    let Some(column) = column_of(view, value) else {
        // What is computed shows its type, unless that rests on an assumption.
        let Judged::Expr(expr) = value else { return None };
        query.type_of(expr).filter(|found| found.is_assumed)?;
        return assumed_source(view, query.columns_in(expr));
    };
    let original = &query[query.original(column)];
    let found = original.value_type.as_ref()?;
    match original.origin {
        Origin::Item { expr, .. } | Origin::Field { expr, .. } => {
            let definition = excerpt(view, Judged::Expr(expr)).unwrap_or_else(|| found.of.to_string());
            let reason = found.is_assumed.then(|| assumed_source(view, [column])).flatten();
            let reason = reason.map(|reason| format!(", and {reason}")).unwrap_or_default();
            Some(format!("this query defines `{}` as {definition}{reason}", original.name))
        }
        _ => stored_origin(view, column).or_else(|| assumed_source(view, [column])),
    }
}

/// The first stored column behind these whose type is only assumed.
fn assumed_source(view: QueryView, columns: impl IntoIterator<Item = ColumnId>) -> Option<String> {
    let is_assumed = |column: &ColumnId| view.query[*column].value_type.as_ref().is_some_and(|found| found.is_assumed);
    stored_origin(view, view.query.sources(columns).map(|(_, column)| column).find(is_assumed)?)
}

fn stored_origin(view: QueryView, column: ColumnId) -> Option<String> {
    let found = view.query[column].value_type.as_ref()?;
    if let Some(field) = view.query.raw_field(column) {
        let verb = if found.is_assumed { "is usually replicated as" } else { "is exported as" };
        return Some(format!("{} {verb} {}", field_name(&field), found.of));
    }
    let (table, upstream) = view.query.upstream_column(column)?;
    let copied = upstream.field.as_ref().filter(|_| found.is_assumed);
    let copied = copied.map(|field| format!(", as {} usually is", field_name(field))).unwrap_or_default();
    Some(format!("the table `{}` has `{}` as {}{copied}", table.name, upstream.name, found.of))
}

fn field_name(field: &SapField) -> String {
    let sap_type = field.known().and_then(|known| known.sap_type.as_ref());
    format!("`{}.{}`{}", field.table.name, field.name, sap_type.map(|it| format!(" ({})", it.name)).unwrap_or_default())
}
