use cortex_model::sap::RECORD_STAMP;
use cortex_model::text::{counted, nearest};
use cortex_model::workspace::{QueryView, TableView};
use cortex_sql::functions::Pattern;
use cortex_sql::resolve::{Binding, Site, TypeFault, TypingFault};
use cortex_sql::syntax::{ExprId, ExprKind, Ident};
use cortex_sql::types::{Property, Type};

use super::conversions;
use super::type_errors::{alternatives, errors, excerpt, origins, report, site_name};
use crate::rules::{Check, Findings, Rule, Severity, did_you_mean};

pub(super) static RULE: Rule = Rule {
    name: "type-mismatch",
    severity: Severity::Error,
    summary: "A value whose type does not fit its place.",
    explanation: "
        It covers arguments, operators, conditions, the branches of `CASE` and of set operations, casts, fields,
        subscripts, `USING`, keys that cannot be grouped or sorted, the values that DML and scripts store, and a
        column that an incremental run cannot merge into the table that the full run has made. Types
        are followed through CTEs and from table to table. A value of unknown type fits everything.

        SAP's dates, times and amounts usually arrive as `DATE`, `TIME` and `NUMERIC`, and its years and document
        numbers as `STRING`. Where only that built-in knowledge says so, the finding is a warning; an export of the real
        schema settles it. The fix writes the one obvious literal or conversion, if there is one.

        `getFilter` and `getWhere` add `.recordstamp` to a name without a dot, so giving them a column breaks every
        incremental run.",
    wrong: "
        SELECT bkpf.belnr AS document_belnr
        FROM ${source('bkpf')} AS bkpf
        WHERE bkpf.gjahr >= 2024",
    right: "
        SELECT bkpf.belnr AS document_belnr
        FROM ${source('bkpf')} AS bkpf
        WHERE bkpf.gjahr >= '2024'",
    checks: &[Check::Query(check), Check::Table(check_second_run)],
};

fn check(findings: &mut Findings, view: QueryView) {
    for (id, expr) in view.tree.all_exprs() {
        if let ExprKind::Path(parts) = &expr.kind {
            check_path(findings, view, id, parts);
        }
    }
    for error in errors(view) {
        let TypingFault::Type(fault) = &error.fault else { continue };
        if let Some(message) = message(view, fault) {
            conversions::offer(report(findings, view, error, message), view, error, fault);
        }
    }
}

/// The full run gives the table its types, and later runs must keep to them.
fn check_second_run(findings: &mut Findings, table: TableView) {
    let Some((full, later)) = table.main_query(false).zip(table.main_query(true)) else { return };
    if !full.tree.errors.is_empty() || !later.tree.errors.is_empty() {
        return;
    }
    let is_first_of_name = |column, name| later.query.output().and_then(|output| output.get(name)) == Some(column);
    for (column, name) in later.query.named_columns().filter(|(column, name)| is_first_of_name(*column, name.as_str()))
    {
        let stored = full.query.output().and_then(|output| full.query[output.get(name)?].value_type.as_ref());
        let Some((stored, found)) = stored.zip(later.query[column].value_type.as_ref()) else { continue };
        if !found.of.coerces_to(&stored.of) {
            let message = format!(
                "expected {} for `{name}`, as the full run makes it, found {} in incremental runs",
                stored.of, found.of
            );
            let report = findings.report(later.column_source(column), message);
            if stored.is_assumed || found.is_assumed {
                report.severity(Severity::Warning);
            }
        }
    }
}

fn message(view: QueryView, fault: &TypeFault) -> Option<String> {
    Some(match fault {
        TypeFault::Mismatch { found, expected, site } => {
            format!(
                "expected {} for {}, found {}{}",
                choices(expected, site),
                site_name(site),
                found.of,
                origins(view, &[found])
            )
        }
        TypeFault::Conflict { found, settled, site } => {
            let other = excerpt(view, settled.value).unwrap_or_else(|| "the rest".to_owned());
            let place = match site {
                Site::Argument { function, .. } => format!("`{function}`"),
                Site::ArrayElement => "the array".to_owned(),
                site => site_name(site),
            };
            let origins = origins(view, &[settled, found]);
            format!("expected {} to go with {other} in {place}, found {}{origins}", settled.of, found.of)
        }
        TypeFault::Lacks { found, property, site } => {
            let wanted = match property {
                Property::Comparable => "a type that can be compared",
                Property::Orderable => "a type that can be sorted",
                Property::Groupable | Property::Partitionable => "a type that can be grouped",
                Property::NoArray => "anything but an array",
            };
            format!("expected {wanted} for {}, found {}{}", site_name(site), found.of, origins(view, &[found]))
        }
        TypeFault::Cast { found, to } => {
            let is_digits = to.is_number() && found.of.is_date_or_time() && found.of != Type::Time;
            let advice = if is_digits { "; cast `FORMAT_DATE('%Y%m%d', …)` instead" } else { "" };
            format!("{} cannot be cast to {to}{}{advice}", found.of, origins(view, &[found]))
        }
        TypeFault::CastClause { words, found, to } => {
            format!("a cast from {} to {to} takes no `{words}`{}", found.of, origins(view, &[found]))
        }
        // `check_path` reports it, also where the type is unknown.
        TypeFault::Field { of, column: Some(_), .. } if !of.has_fields() => return None,
        TypeFault::Field { of, name, .. } => missing_field(of, name),
        TypeFault::FieldPosition { of } => format!("expected a literal position of one of the fields of {of}"),
        TypeFault::NullOperand(symbol @ ("=" | "!=")) => {
            format!("`{symbol}` takes no bare `NULL`, and would never hold; test with `IS NULL` or `IS NOT NULL`")
        }
        TypeFault::NullOperand(symbol) => format!("`{symbol}` takes no bare `NULL`, and would always give NULL"),
        TypeFault::Count { found, expected, site } => {
            let noun = if matches!(site, Site::Subquery) { "column" } else { "value" };
            format!("expected {} for {}, found {found}", counted(*expected, noun), site_name(site))
        }
        TypeFault::ImpossibleType(of @ Type::Range(_)) => {
            format!("BigQuery has no {of}; a range holds dates, datetimes or timestamps")
        }
        TypeFault::ImpossibleType(of) => format!("BigQuery has no {of}; put the inner array in a struct"),
    })
}

/// Every number coerces to FLOAT64, so where that is taken they are named as one.
fn choices(expected: &[Pattern], site: &Site) -> String {
    let is_placeholder = matches!(site, Site::Argument { parameter, .. } if parameter.starts_with('%'));
    if is_placeholder || !expected.contains(&Pattern::Exact(Type::Float)) {
        return alternatives(expected);
    }
    let others = expected.iter().filter(|pattern| !matches!(pattern, Pattern::Exact(of) if of.is_number()));
    alternatives(std::iter::once("a number".to_owned()).chain(others.map(Pattern::to_string)))
}

fn missing_field(of: &Type, name: &str) -> String {
    let names = || of.fields().into_iter().flatten().map(|field| &field.name);
    match of {
        _ if names().any(|field| field.eq_ignore_ascii_case(name)) => {
            format!("{of} has several fields called `{name}`")
        }
        Type::Array(_) => format!("a value of type {of} has no field `{name}`; `UNNEST` it, or pick one element"),
        _ => format!("a value of type {of} has no field `{name}`{}", did_you_mean(nearest(name, names()))),
    }
}

fn check_path(findings: &mut Findings, view: QueryView, path: ExprId, parts: &[Ident]) {
    let Binding::Column { column, part, .. } = view.query.binding(path) else { return };
    let [name, field, ..] = &parts[usize::from(part)..] else { return };
    // However a SAP field is replicated, it is no struct.
    let is_plain = match &view.query[column].value_type {
        Some(known) => !known.of.has_fields(),
        None => view.query.sap_field(column).is_some_and(|source| source.known().is_some()),
    };
    if is_plain && !field.is_unknown() {
        let is_added = field.is(RECORD_STAMP) && !view.query.sql.map.to_source(field.range).exact;
        let advice = if is_added { "; give the filter a table's alias, or a timestamp as `alias.column`" } else { "" };
        let message = format!("`{}` is a plain column, which has no field `{}`{advice}", name.name, field.name);
        findings.report(view.source(name.range), message);
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_no_fix, check_silent};

    #[test]
    fn finds_the_filter_that_breaks_only_incremental_runs_and_the_misread_dates() {
        check(
            &RULE,
            "
            //- departures.sql incremental departure_fldate
            WITH planned AS (SELECT fldate, CAST(fldate AS INT64) AS digits FROM ${source('sflight')})
            SELECT departure_fldate
            FROM (SELECT PARSE_TIMESTAMP('%Y%m%d', fldate) AS departure_fldate FROM planned)
            ${incremental.getWhere(ctx, ['departure_fldate'])}",
            expect![[r#"
                departures.js: WITH planned AS (SELECT fldate, CAST(fldate AS INT64) AS digits FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'sflight')})
                                                                    ^^^^^^ warning: DATE cannot be cast to INT64; `sflight.fldate` (DATS) is usually replicated as DATE; cast `FORMAT_DATE('%Y%m%d', …)` instead
                departures.js: FROM (SELECT PARSE_TIMESTAMP('%Y%m%d', fldate) AS departure_fldate FROM planned)
                                                                      ^^^^^^ warning: expected STRING for `text` of `PARSE_TIMESTAMP`, found DATE; `sflight.fldate` (DATS) is usually replicated as DATE
                departures.js: ${incremental.getWhere(ctx, ['departure_fldate'])}
                                                             ^^^^^^^^^^^^^^^^ error: `departure_fldate` is a plain column, which has no field `recordstamp`; give the filter a table's alias, or a timestamp as `alias.column` (incremental runs only)
            "#]],
        );
    }

    #[test]
    fn a_certain_type_makes_an_error() {
        check(
            &RULE,
            "SELECT SUBSTR(CURRENT_DATE(), 1, 4) AS year, LENGTH('a').size",
            expect![[r#"
                example.js: SELECT SUBSTR(CURRENT_DATE(), 1, 4) AS year, LENGTH('a').size
                                          ^^^^^^^^^^^^^^ error: expected STRING or BYTES for `text` of `SUBSTR`, found DATE
                example.js: SELECT SUBSTR(CURRENT_DATE(), 1, 4) AS year, LENGTH('a').size
                                                                                     ^^^^ error: a value of type INT64 has no field `size`
            "#]],
        );
    }

    #[test]
    fn an_export_that_has_the_date_as_text_settles_it() {
        check_silent(
            &RULE,
            "
            SELECT PARSE_DATE('%Y%m%d', bkpf.budat) AS posting_date_budat FROM ${source('bkpf')} AS bkpf
            //- /config/sap_dictionary/columns.csv
            table_name,column_name,data_type
            bkpf,budat,STRING",
        );
    }

    #[test]
    fn structs_json_and_converted_dates_are_fine() {
        check_silent(
            &RULE,
            "
            SELECT pair.a, document.b, CAST(CAST(budat AS STRING) AS DATE) AS c, CAST(EXTRACT(YEAR FROM budat) AS NUMERIC) AS d,
              SUBSTR(CONCAT(budat, ''), 1, 4) AS e
            FROM (SELECT STRUCT(1 AS a) AS pair, JSON '{}' AS document, budat FROM ${source('bkpf')})",
        );
    }

    /// The findings in one item of a select over `bseg`.
    fn messages(item: &str) -> String {
        let fixture = Fixture::new(&format!("SELECT {item} AS a FROM ${{source('bseg')}} AS bseg"));
        let findings = fixture.findings(&RULE).into_iter();
        findings.map(|it| format!("{item}\n  {}: {}\n", it.severity.name(), it.message)).collect()
    }

    #[test]
    fn says_what_was_expected_what_was_found_and_where_that_came_from() {
        let items = [
            "gjahr >= 2024",
            "IFNULL(kunnr, 0)",
            "SUM(belnr)",
            "CASE WHEN TRUE THEN 1 ELSE 'none' END",
            "DATE(CURRENT_DATE(), 'Europe/Lisbon')",
            "CURRENT_DATETIME() <= CURRENT_TIMESTAMP()",
            "IF(COUNT(*), 1, 2)",
            "(SELECT 1, 2)",
            "(SELECT amount + 1 FROM (SELECT CAST(dmbtr AS STRING) AS amount))",
            "LENGTH(dmbtr * 2)",
            "augdt = NULL",
            "[1] = [1]",
            "DATE_ADD(augdt, 1)",
        ];
        expect![[r#"
            gjahr >= 2024
              warning: expected STRING to go with `gjahr` in `>=`, found INT64; `bseg.gjahr` (NUMC) is usually replicated as STRING
            IFNULL(kunnr, 0)
              warning: expected STRING to go with `kunnr` in `IFNULL`, found INT64; `bseg.kunnr` (CHAR) is usually replicated as STRING
            SUM(belnr)
              warning: expected a number or INTERVAL for `number` of `SUM`, found STRING; `bseg.belnr` (CHAR) is usually replicated as STRING
            CASE WHEN TRUE THEN 1 ELSE 'none' END
              error: expected INT64 to go with `1` in `CASE`, found STRING
            DATE(CURRENT_DATE(), 'Europe/Lisbon')
              error: expected TIMESTAMP for `DATE`, found DATE
            CURRENT_DATETIME() <= CURRENT_TIMESTAMP()
              error: expected DATETIME to go with `CURRENT_DATETIME()` in `<=`, found TIMESTAMP
            IF(COUNT(*), 1, 2)
              error: expected BOOL for `condition` of `IF`, found INT64
            (SELECT 1, 2)
              error: expected 1 column for a subquery that is used as a value, found 2
            (SELECT amount + 1 FROM (SELECT CAST(dmbtr AS STRING) AS amount))
              error: expected a number, DATE, INTERVAL, DATETIME or TIMESTAMP for `+`, found STRING; this query defines `amount` as `CAST(dmbtr AS STRING)`
            LENGTH(dmbtr * 2)
              warning: expected STRING or BYTES for `text` of `LENGTH`, found NUMERIC; `bseg.dmbtr` (CURR) is usually replicated as NUMERIC
            augdt = NULL
              error: `=` takes no bare `NULL`, and would never hold; test with `IS NULL` or `IS NOT NULL`
            [1] = [1]
              error: expected a type that can be compared for `=`, found ARRAY<INT64>
            DATE_ADD(augdt, 1)
              error: expected `INTERVAL n part` for `step` of `DATE_ADD`, found INT64
        "#]].assert_eq(&items.map(messages).concat());
    }

    #[test]
    fn one_mistake_gives_one_finding() {
        assert_eq!(messages("ROUND(SUM(UPPER(1 + 'a')) / 2) > DATE '2024-01-01'").lines().count(), 2);
    }

    #[test]
    fn follows_a_type_from_product_to_product() {
        check(
            &RULE,
            "
            //- amounts.sql
            SELECT CAST(dmbtr AS STRING) AS amount, gjahr AS year_gjahr FROM ${source('bseg')}
            //- totals.sql
            SELECT SUM(amount) AS total FROM ${product('amounts')}
            WHERE year_gjahr = 2024",
            expect![[r#"
                totals.js: SELECT SUM(amount) AS total FROM ${ctx.ref(moduleConfig.targetDatasetId, 'amounts')}
                                      ^^^^^^ error: expected a number or INTERVAL for `number` of `SUM`, found STRING; the table `amounts` has `amount` as STRING
                totals.js: WHERE year_gjahr = 2024
                                              ^^^^ warning: expected STRING to go with `year_gjahr` in `=`, found INT64; the table `amounts` has `year_gjahr` as STRING, as `bseg.gjahr` (NUMC) usually is [unsafe: Change to `'2024'`]
            "#]],
        );
    }

    #[test]
    fn an_incremental_run_must_keep_to_the_types_of_the_full_run() {
        check(
            &RULE,
            r#"
            //- loads.sql incremental id
            SELECT ${ctx.incremental() ? 1 : 1.5} AS id,
              ${ctx.incremental() ? "CURRENT_DATE()" : "NULL"} AS changed_on"#,
            expect![[r#"
                loads.js: ${ctx.incremental() ? "CURRENT_DATE()" : "NULL"} AS changed_on
                                                                              ^^^^^^^^^^ error: expected INT64 for `changed_on`, as the full run makes it, found DATE in incremental runs
            "#]],
        );
    }

    #[test]
    fn offers_the_one_obvious_literal_or_conversion() {
        let fixed = |query: &str| {
            let fixture = Fixture::new(&format!("{query} FROM ${{source('vbap')}} AS vbap"));
            let fix = fixture.findings(&RULE).remove(0).fix.unwrap();
            let change = fix.change(&fixture.snapshot).unwrap();
            assert!(fixture.changed(&change).findings(&RULE).is_empty(), "{query}");
            let diff = fixture.diff(&change);
            format!("{}\n", diff.lines().last().unwrap().split(" FROM ${").next().unwrap())
        };
        let queries = [
            "SELECT posnr = 10 AS a",
            "SELECT netwr > '1.5' AS a",
            "SELECT erdat >= 20240101 AS a",
            "SELECT erdat <= CURRENT_TIMESTAMP() AS a",
            "SELECT LPAD(EXTRACT(MONTH FROM erdat), 2, '0') AS a",
            "SELECT PARSE_DATE('%Y%m%d', erdat) AS a",
            "SELECT DATE_ADD(erdat, 30) AS a",
            "SELECT abgru != NULL AS a",
            "SELECT CURRENT_TIMESTAMP() AS a UNION ALL SELECT erdat",
        ];
        expect![[r#"
            +SELECT posnr = '000010' AS a
            +SELECT netwr > 1.5 AS a
            +SELECT erdat >= '2024-01-01' AS a
            +SELECT TIMESTAMP(erdat) <= CURRENT_TIMESTAMP() AS a
            +SELECT LPAD(CAST(EXTRACT(MONTH FROM erdat) AS STRING), 2, '0') AS a
            +SELECT erdat AS a
            +SELECT DATE_ADD(erdat, INTERVAL 30 DAY) AS a
            +SELECT abgru IS NOT NULL AS a
            +SELECT CURRENT_TIMESTAMP() AS a UNION ALL SELECT TIMESTAMP(erdat) AS erdat
        "#]]
        .assert_eq(&queries.map(fixed).concat());
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            -WHERE bkpf.gjahr >= 2024
            +WHERE bkpf.gjahr >= '2024'
        "#]],
        );
        check_no_fix(&RULE, "SELECT SUM(belnr) AS a FROM ${source('bseg')}");
    }

    #[test]
    fn unknown_types_holes_and_broken_text_cause_nothing() {
        check_silent(
            &RULE,
            "
            SELECT zzfield + 1 AS a, SUBSTR(zzfield, 1) AS b, udfs.mine(1) || 'x' AS c, IFNULL(zzfield, 0) * 1.5 > 1 AS d
            FROM ${source('bseg')}",
        );
        assert_eq!(messages("SUBSTR(gjahr 1, 'a')"), "");
    }

    #[test]
    fn all_the_literals_of_a_list_are_converted_at_once() {
        for (wrong, right) in [
            ("monat IN (1, 2, 12)", "monat IN ('01', '02', '12')"),
            ("monat IN ('01', 2)", "monat IN ('01', '02')"),
            ("budat BETWEEN 20240101 AND 20241231", "budat BETWEEN '2024-01-01' AND '2024-12-31'"),
            ("CASE monat WHEN 1 THEN 5 WHEN 2 THEN 6 END > 5", "CASE monat WHEN '01' THEN 5 WHEN '02' THEN 6 END > 5"),
            ("COALESCE(gjahr, 2023, 2024) > '2000'", "COALESCE(gjahr, '2023', '2024') > '2000'"),
        ] {
            let fixture = crate::fixture::Fixture::new(&format!("SELECT belnr FROM ${{source('bkpf')}} WHERE {wrong}"));
            let diff = fixture.diff(&fixture.fix_all(|finding| finding.rule == &RULE));
            assert!(diff.ends_with(&format!("WHERE {right}\n")), "{diff}");
        }
    }

    #[test]
    fn a_range_of_numbers_does_not_become_one_of_text() {
        for term in ["werks BETWEEN 900 AND 1100", "werks > 999"] {
            check_no_fix(&RULE, &format!("SELECT vbeln FROM ${{source('vbap')}} WHERE {term}"));
        }
    }
}
