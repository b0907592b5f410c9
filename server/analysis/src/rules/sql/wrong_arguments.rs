use cortex_model::render::Side;
use cortex_model::text::{counted, nearest};
use cortex_model::workspace::QueryView;
use cortex_sql::functions::Constancy;
use cortex_sql::resolve::{ArgumentFault, Site, TypeError, TypingFault};
use cortex_sql::types::Type;
use itertools::Itertools;

use super::offer_name;
use super::type_errors::{alternatives, errors, report, site_name};
use crate::edits::{Change, sql};
use crate::rules::{Check, Findings, Report, Rule, Severity, did_you_mean};

pub(super) static RULE: Rule = Rule {
    name: "wrong-arguments",
    severity: Severity::Error,
    summary: "A call with the wrong number or names of arguments, or with a date part or a modifier that does not suit.",
    explanation: "
        It also covers an argument that must be a literal and is none, a window that lacks the order that its function
        or its frame needs, a position in `GROUP BY` or `ORDER BY` that no column has, and a sort key that `DISTINCT`
        has dropped. The fix takes the nearest
        name of a parameter, or adds `DAY` to a `DATE_DIFF` that has no part.",
    wrong: "
        SELECT DATE_DIFF(bkpf.budat, bkpf.bldat) AS days_to_post
        FROM ${source('bkpf')} AS bkpf",
    right: "
        SELECT DATE_DIFF(bkpf.budat, bkpf.bldat, DAY) AS days_to_post
        FROM ${source('bkpf')} AS bkpf",
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    for error in errors(view) {
        let TypingFault::Argument(fault) = &error.fault else { continue };
        let report = report(findings, view, error, message(fault));
        match fault {
            ArgumentFault::UnknownName { .. } => offer_name(report, view, &[error.range], nearest_name(fault)),
            ArgumentFault::Count { function, found: 2, .. } if function == "DATE_DIFF" => {
                offer_days(report, view, error)
            }
            _ => {}
        }
    }
}

fn message(fault: &ArgumentFault) -> String {
    match fault {
        ArgumentFault::Count { function, found, parameters } => {
            let forms = alternatives(parameters.iter().map(|parameters| format!("`{function}({parameters})`")));
            format!("expected {forms}, found {}", counted(*found, "argument"))
        }
        ArgumentFault::UnknownName { function, name } => {
            format!("`{}` has no named parameter `{name}`{}", function.name, did_you_mean(nearest_name(fault)))
        }
        ArgumentFault::Misplaced => "an argument is given once, and those with names come last".to_owned(),
        ArgumentFault::DatePart { site, part, of, suitable } => {
            let subject =
                if let Site::Argument { function, .. } = site { format!("`{function}`") } else { site_name(site) };
            let of = if *of == Type::Unknown { String::new() } else { format!(" with {of}") };
            format!("expected {} for {subject}{of}, found {part}", alternatives(suitable))
        }
        ArgumentFault::Modifier { function, words, obstacle } => {
            let beside = obstacle.map(|obstacle| format!(" together with {obstacle}")).unwrap_or_default();
            format!("`{function}` takes no {words}{beside}")
        }
        ArgumentFault::UnorderedWindow { function } => format!("`{function}` needs an `ORDER BY` in its window"),
        ArgumentFault::RangeFrame => "this `RANGE` needs its window to have one key in `ORDER BY`".to_owned(),
        ArgumentFault::DistinctOrder => "`ORDER BY` can only read what `DISTINCT` keeps".to_owned(),
        ArgumentFault::BackwardFrame => "this frame starts after it ends".to_owned(),
        ArgumentFault::NotConstant { site, needed: Constancy::Literal } => {
            format!("expected a literal other than `NULL` for {}", site_name(site))
        }
        ArgumentFault::NotConstant { site, .. } => format!("{} cannot be computed from a column", site_name(site)),
        ArgumentFault::OutOfBounds { site, bounds } if bounds.end().is_infinite() => {
            format!("expected at least {} for {}", bounds.start(), site_name(site))
        }
        ArgumentFault::OutOfBounds { site, bounds } => {
            format!("expected a number from {} to {} for {}", bounds.start(), bounds.end(), site_name(site))
        }
        ArgumentFault::Position { clause, columns } => {
            format!("a literal in `{clause}` must be the position of a column, from 1 to {columns}")
        }
        ArgumentFault::Placeholders { expected, found } => {
            format!("this format prints {}, and is given {found}", counted(*expected, "value"))
        }
    }
}

fn nearest_name(fault: &ArgumentFault) -> Option<&'static str> {
    let ArgumentFault::UnknownName { function, name } = fault else { return None };
    let parameters = function.overloads().iter().flat_map(|overload| &overload.parameters);
    nearest(name, parameters.filter(|parameter| parameter.is_named).map(|parameter| parameter.name).unique())
}

fn offer_days(report: &mut Report, view: QueryView, error: &TypeError) {
    let last = error.within.and_then(|call| view.tree[call].operands.last());
    if let Some(edit) = last.and_then(|last| sql::insert(view, view.tree[*last].range.end(), Side::Left, ", DAY")) {
        report.unsafe_change("Count days", Change::of(view.path(), [edit]));
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check_fix, check_silent};

    #[test]
    fn says_what_the_function_takes() {
        let messages = |item: &str| -> String {
            let fixture = Fixture::new(&format!("SELECT {item} FROM ${{source('bkpf')}} AS bkpf"));
            let findings = fixture.findings(&RULE).into_iter();
            findings.map(|it| format!("{item}\n  {}: {}\n", it.severity.name(), it.message)).collect()
        };
        let items = [
            "SUBSTR(belnr)",
            "DATE(1, 2, 3, 4)",
            "DATE_ADD(budat, INTERVAL 1 HOUR)",
            "TIMESTAMP_DIFF(CURRENT_TIMESTAMP(), CURRENT_TIMESTAMP(), MONTH)",
            "EXTRACT(HOUR FROM CURRENT_DATE())",
            "MAKE_INTERVAL(dya => 1)",
            "SUM(1 IGNORE NULLS)",
            "COUNT(DISTINCT belnr) OVER (ORDER BY budat)",
            "LAG(belnr) OVER (PARTITION BY bukrs)",
            "STRING_AGG(belnr, CHR(10))",
            "NTILE(0) OVER (ORDER BY belnr)",
            "FORMAT('%s-%s', belnr)",
            "(SELECT 1 ORDER BY 2)",
            "ARRAY(SELECT DISTINCT a FROM (SELECT 1 AS a, 2 AS b) ORDER BY a, b)",
            "SUM(1) OVER (ORDER BY budat ROWS BETWEEN CURRENT ROW AND 1 PRECEDING)",
        ];
        expect![[r#"
            SUBSTR(belnr)
              error: expected `SUBSTR(text, position, [length])`, found 1 argument
            DATE(1, 2, 3, 4)
              error: expected `DATE(year, month, day)`, `DATE(timestamp, [time_zone])` or `DATE(date)`, found 4 arguments
            DATE_ADD(budat, INTERVAL 1 HOUR)
              warning: expected YEAR, QUARTER, MONTH, WEEK or DAY for `DATE_ADD` with DATE, found HOUR
            TIMESTAMP_DIFF(CURRENT_TIMESTAMP(), CURRENT_TIMESTAMP(), MONTH)
              error: expected DAY, HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND for `TIMESTAMP_DIFF` with TIMESTAMP, found MONTH
            EXTRACT(HOUR FROM CURRENT_DATE())
              error: expected YEAR, QUARTER, MONTH, WEEK, ISOYEAR, ISOWEEK, DAY, DAYOFWEEK or DAYOFYEAR for `EXTRACT` with DATE, found HOUR
            MAKE_INTERVAL(dya => 1)
              error: `MAKE_INTERVAL` has no named parameter `dya`; did you mean `day`?
            SUM(1 IGNORE NULLS)
              error: `SUM` takes no `IGNORE NULLS`
            COUNT(DISTINCT belnr) OVER (ORDER BY budat)
              error: `COUNT` takes no ordered window together with `DISTINCT`
            LAG(belnr) OVER (PARTITION BY bukrs)
              error: `LAG` needs an `ORDER BY` in its window
            STRING_AGG(belnr, CHR(10))
              error: expected a literal other than `NULL` for `separator` of `STRING_AGG`
            NTILE(0) OVER (ORDER BY belnr)
              error: expected at least 1 for `count` of `NTILE`
            FORMAT('%s-%s', belnr)
              error: this format prints 2 values, and is given 1
            (SELECT 1 ORDER BY 2)
              error: a literal in `ORDER BY` must be the position of a column, from 1 to 1
            ARRAY(SELECT DISTINCT a FROM (SELECT 1 AS a, 2 AS b) ORDER BY a, b)
              error: `ORDER BY` can only read what `DISTINCT` keeps
            SUM(1) OVER (ORDER BY budat ROWS BETWEEN CURRENT ROW AND 1 PRECEDING)
              error: this frame starts after it ends
        "#]].assert_eq(&items.map(messages).concat());
    }

    #[test]
    fn adds_the_part_or_mends_the_name() {
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            -SELECT DATE_DIFF(bkpf.budat, bkpf.bldat) AS days_to_post
            +SELECT DATE_DIFF(bkpf.budat, bkpf.bldat, DAY) AS days_to_post
        "#]],
        );
        check_fix(
            &RULE,
            "SELECT MAKE_INTERVAL(monht => 1) AS a",
            expect![[r#"
            definitions/example.js
            -SELECT MAKE_INTERVAL(monht => 1) AS a
            +SELECT MAKE_INTERVAL(month => 1) AS a
        "#]],
        );
    }

    #[test]
    fn holes_named_windows_and_calls_from_data_services_are_exempt() {
        check_silent(
            &RULE,
            "
            SELECT date_diff(budat, bldat, 'D') AS a, RANK() OVER (ordered) AS b, DATE_ADD(zzdate, INTERVAL 1 HOUR) AS c
            FROM ${source('bkpf')}
            WINDOW ordered AS (ORDER BY budat)",
        );
    }
}
