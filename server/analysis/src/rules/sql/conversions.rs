//! The fixes of `type-mismatch`: the one obvious way to give a value the type that is expected.

use cortex_model::text::{TextEdit, TextRange};
use cortex_model::workspace::QueryView;
use cortex_sql::functions::Pattern;
use cortex_sql::keywords::{identifier, string_literal};
use cortex_sql::resolve::{Judged, Site, TypeError, TypeFault, Typed};
use cortex_sql::syntax::{Call, ExprId, ExprKind, ItemKind, Literal, Operator};
use cortex_sql::types::{Type, is_literal_of, respelled};
use itertools::Itertools;

use super::type_errors::{column_of, offer_text};
use crate::edits::{Change, sql};
use crate::rules::Report;

pub(super) fn offer(report: &mut Report, view: QueryView, error: &TypeError, fault: &TypeFault) -> Option<()> {
    match fault {
        TypeFault::Conflict { found, settled, site } => {
            list_of_literals(report, view, found).or_else(|| conflict(report, view, found, settled, site))
        }
        TypeFault::Mismatch { found, expected, site } => mismatch(report, view, error, found, expected, site),
        TypeFault::NullOperand(_) => null_test(report, view, error),
        _ => None,
    }
}

/// Gives all the literals that go with one value its type, as changing one alone would only move the mistake.
fn list_of_literals(report: &mut Report, view: QueryView, found: &Typed) -> Option<()> {
    let Judged::Expr(found) = found.value else { return None };
    let is_literal = |expr: &ExprId| matches!(view.tree[view.tree.unnested(*expr)].kind, ExprKind::Literal(_));
    let (literals, others): (Vec<_>, Vec<_>) = values_with(view, found)?.into_iter().partition(is_literal);
    let anchor = *others.first().filter(|_| literals.len() > 1)?;
    let (of, length) = (&view.query.type_of(anchor)?.of, padded_length(view, Judged::Expr(anchor)));
    let converted = literals.iter().filter_map(|literal| literal_as(view, Judged::Expr(*literal), of, length));
    let edits: Vec<_> = converted.map(|(range, text)| sql::replace(view, range, &text)).collect::<Option<_>>()?;
    // Here no fix is better than that of one literal.
    if !edits.is_empty() {
        report.unsafe_change(format!("Write the literals as {of}"), Change::of(view.path(), edits));
    }
    Some(())
}

/// The values that must share a type with this one, where there can be more than two.
fn values_with(view: QueryView, value: ExprId) -> Option<Vec<ExprId>> {
    let id = view.tree.parent(value)?;
    let parent = &view.tree[id];
    let takes_a_list = |(call, _): (&Call, _)| ["coalesce", "greatest", "least"].iter().any(|name| call.name.is(name));
    match parent.kind {
        ExprKind::In { .. } | ExprKind::Between { .. } => Some(parent.operands.to_vec()),
        ExprKind::Case { .. } => {
            let case = parent.as_case()?;
            let tested = case.subject.into_iter().chain(case.tests()).collect_vec();
            Some(if tested.contains(&value) { tested } else { case.results().collect() })
        }
        _ => view.tree.builtin_call(id).filter(|call| takes_a_list(*call)).map(|(_, arguments)| arguments.to_vec()),
    }
}

fn conflict(report: &mut Report, view: QueryView, found: &Typed, settled: &Typed, site: &Site) -> Option<()> {
    if let Some((range, text)) = literal_as(view, found.value, &settled.of, padded_length(view, settled.value)) {
        offer_text(report, view, range, &text);
        return Some(());
    }
    // A date becomes a timestamp without loss, and not the other way round.
    match (&found.of, &settled.of) {
        _ if matches!(site, Site::Words("USING" | "UNPIVOT" | "IN")) => None,
        (Type::Date | Type::Datetime, Type::Timestamp) => wrap(report, view, found, "TIMESTAMP(", ")"),
        (Type::Timestamp, Type::Date | Type::Datetime) => wrap(report, view, settled, "TIMESTAMP(", ")"),
        _ => None,
    }
}

fn mismatch(
    report: &mut Report,
    view: QueryView,
    error: &TypeError,
    found: &Typed,
    expected: &[Pattern],
    site: &Site,
) -> Option<()> {
    let types = || expected.iter().filter_map(|it| if let Pattern::Exact(of) = it { Some(of) } else { None });
    if let Some((range, text)) = types().find_map(|of| literal_as(view, found.value, of, None)) {
        offer_text(report, view, range, &text);
        return Some(());
    }
    let function = if let Site::Argument { function, .. } = site { function.as_str() } else { "" };
    let takes = |of: Type| types().any(|expected| *expected == of);
    match &found.of {
        of if function.strip_prefix("PARSE_") == Some(of.name()) => unwrap(report, view, error.within?, found),
        Type::Int if expected == [Pattern::Step] && function.starts_with("DATE_") => {
            wrap(report, view, found, "INTERVAL ", " DAY")
        }
        of if of.is_number() && takes(Type::String) => wrap(report, view, found, "CAST(", " AS STRING)"),
        of if of.is_number() && expected == [Pattern::Exact(Type::Int)] => {
            wrap(report, view, found, "CAST(", " AS INT64)")
        }
        Type::Timestamp | Type::Datetime if takes(Type::Date) => wrap(report, view, found, "DATE(", ")"),
        // `DATE(TIMESTAMP(day), zone)` may be the day before.
        Type::Date | Type::Datetime if takes(Type::Timestamp) && function.contains('_') => {
            wrap(report, view, found, "TIMESTAMP(", ")")
        }
        _ => None,
    }
}

/// A literal as one of another type that means the same. `length` is what digits are padded to.
fn literal_as(view: QueryView, value: Judged, of: &Type, length: Option<usize>) -> Option<(TextRange, String)> {
    let Judged::Expr(expr) = value else { return None };
    let is_ordered = || view.tree.parent(expr).is_some_and(|parent| orders(&view.tree[parent].kind));
    let expr = &view.tree[view.tree.unnested(expr)];
    let ExprKind::Literal(literal) = &expr.kind else { return None };
    let text = match (literal, of) {
        // As text, '1000' comes before '999'.
        (Literal::Number(_), Type::String) if length.is_none() && is_ordered() => return None,
        (Literal::Number(digits), Type::String) => string_literal(&format!("{digits:0>0$}", length.unwrap_or(0))),
        (Literal::Number(digits), Type::Bool) if digits == "0" || digits == "1" => {
            sql::in_keyword_case(view, if digits == "1" { "TRUE" } else { "FALSE" })
        }
        (Literal::Number(digits), _) if of.is_date_or_time() => string_literal(&respelled(of, digits)?),
        (Literal::String(text), _) if of.is_number() && is_literal_of(of, text) => {
            // A sign could join the operator before it.
            Some(text.to_string()).filter(|text| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))?
        }
        _ => return None,
    };
    Some((expr.range, text))
}

fn orders(comparison: &ExprKind) -> bool {
    use Operator::{Greater, GreaterOrEqual, Less, LessOrEqual};
    matches!(comparison, ExprKind::Between { .. } | ExprKind::Binary(Less | LessOrEqual | Greater | GreaterOrEqual))
}

/// The length of a SAP field whose numbers have zeros on their left.
fn padded_length(view: QueryView, value: Judged) -> Option<usize> {
    let field = view.query.sap_field(column_of(view, value)?)?;
    Some(field.known().filter(|known| known.is_zero_padded)?.sap_type.as_ref()?.length.into())
}

/// Puts text around a value. An item that had its name from a column keeps it.
fn wrap(report: &mut Report, view: QueryView, typed: &Typed, before: &str, after: &str) -> Option<()> {
    let Judged::Expr(expr) = typed.value else { return None };
    let range = view.tree[expr].range;
    let items = view.query.place(expr).map_or(&[][..], |place| &view.tree[place.select].items);
    let is_bare_item =
        items.iter().any(|item| matches!(item.kind, ItemKind::Expr { expr: own, alias: None } if own == expr));
    let name = view.tree.implicit_name(expr).filter(|_| is_bare_item);
    let alias = name.map(|name| format!(" AS {}", identifier(&name.name))).unwrap_or_default();
    view.query.sql.map.editables(range).next()?;
    let edits = sql::surround(view, range, before, &format!("{after}{alias}"))?;
    report.unsafe_change(format!("Change to `{before}…{after}`"), Change::of(view.path(), edits));
    Some(())
}

/// Leaves only the value of a call that would parse what is already parsed.
fn unwrap(report: &mut Report, view: QueryView, call: ExprId, typed: &Typed) -> Option<()> {
    let Judged::Expr(value) = typed.value else { return None };
    let place = view.query.sql.map.editable(view.tree[call].range)?;
    let text = sql::source_text(view, view.tree[value].range).filter(|_| view.tree[value].operands.is_empty())?;
    report
        .unsafe_change(format!("Change to `{text}`"), Change::of(view.path(), [TextEdit::replace(place.range, text)]));
    Some(())
}

/// `a = NULL` becomes `a IS NULL`.
fn null_test(report: &mut Report, view: QueryView, error: &TypeError) -> Option<()> {
    let comparison = &view.tree[error.within?];
    let test = match comparison.kind {
        ExprKind::Binary(Operator::Equal) => "IS NULL",
        ExprKind::Binary(Operator::NotEqual) => "IS NOT NULL",
        _ => return None,
    };
    let tested = Some(view.tree[*comparison.operands.first()?].range).filter(|tested| *tested != error.range)?;
    let rest = Some(TextRange::new(tested.end(), error.range.end())).filter(|rest| !sql::has_comment(view, *rest))?;
    let edit = sql::replace_with_fragment(view, rest, &format!(" {test}"))?;
    report.unsafe_change(format!("Change to `{test}`"), Change::of(view.path(), [edit]));
    Some(())
}
