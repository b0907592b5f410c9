use cortex_model::conventions::{CalendarPart, DATE_PARTS, SapField, SapQuery};
use cortex_model::sap::{Kind, has_suffix};
use cortex_model::workspace::QueryView;
use cortex_sql::keywords::identifier;
use cortex_sql::syntax::ExprId;
use indexmap::IndexMap;
use itertools::Itertools;

use crate::edits::sap::{Extension, Lookup};
use crate::edits::{Change, sql};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "mismatched-date-breakdown",
    severity: Severity::Warning,
    summary: "A `year_of_…` column or its kin that reads another part, or another date, than its name says.",
    explanation: "
        It is the slip of a copied block. Only columns that come from a calendar or from `EXTRACT` are judged, as ordinary
        fields may start with `year_of_` too. The fix reads the right part, or uses or adds the join on the right date.",
    wrong: "
        WITH date_dimension AS (${date.getDateDimension()})
        SELECT days.cal_month AS year_of_posting_date_budat
        FROM ${source('bkpf')} AS bkpf
        LEFT JOIN date_dimension AS days ON bkpf.budat = days.date",
    right: "
        WITH date_dimension AS (${date.getDateDimension()})
        SELECT days.cal_year AS year_of_posting_date_budat
        FROM ${source('bkpf')} AS bkpf
        LEFT JOIN date_dimension AS days ON bkpf.budat = days.date",
    checks: &[Check::Standard(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    let query = view.query;
    let mut by_date = IndexMap::<_, Vec<_>>::new();
    for (column, name) in query.named_columns() {
        let date_after = |part: &&'static str| Some((*part, name.strip_prefix(part)?.strip_prefix("_of_")?));
        let Some((part, date_name)) = DATE_PARTS.iter().find_map(date_after) else { continue };
        let Some(found) = query.date_part(column) else { continue };
        if found.part != part {
            report_part(findings, view, name, part, found);
        }
        if let Some((used, meant)) = other_date(query, date_name, found) {
            by_date
                .entry((found.date, used.name, meant.table.name.clone(), meant.name))
                .or_default()
                .push((name, found.expr));
        }
    }
    for ((date, used, table, meant), columns) in by_date {
        let report = findings.report(
            view.source(view.tree[columns[0].1].range),
            format!("`{}` is taken from `{used}`, not from `{meant}`", columns[0].0),
        );
        let paths = columns.iter().map(|(_, expr)| *expr).collect_vec();
        let in_scope = query.place(date).into_iter().flat_map(|place| query.tables_of(place.select));
        let offered = in_scope.filter_map(|it| Some((query.alias(*it), query.offered_copy(*it, &table, &meant)?)));
        let Ok(key) = offered.map(|(alias, name)| format!("{}.{}", identifier(alias), identifier(&name))).exactly_one()
        else {
            continue;
        };
        if query.plain_column(date).is_some() && redate(view, date, &paths, &key).is_some() {
            report.unsafe_fix(
                format!("Break down `{key}` instead of `{used}`"),
                view.defer(move |view| redate(view, date, &paths, &key)),
            );
        }
    }
}

fn report_part(findings: &mut Findings, view: QueryView, name: &str, part: &str, found: CalendarPart) {
    let report = findings
        .report(view.source(view.tree[found.expr].range), format!("`{name}` holds the {}, not the {part}", found.part));
    let read = view.query.column_ident(found.expr).filter(|read| read.key().contains(found.part));
    if let Some(edit) = read.and_then(|read| sql::replace(view, read.range, &read.key().replace(found.part, part))) {
        let change = Change::of(view.path(), [edit]);
        report.unsafe_change(format!("Read the {part} for `{name}`"), change);
    }
}

/// The date that a part is taken from and the one that its name means, if both are known and they differ.
fn other_date(query: &SapQuery, date_name: &str, found: CalendarPart) -> Option<(SapField, SapField)> {
    let used = query.sap_field(query.dates_in(found.date).exactly_one().ok()?)?;
    let is_date = |field: &SapField| field.kind().is_some_and(Kind::is_date);
    let by_suffix = || {
        let suffixes = date_name.match_indices('_').map(|(at, _)| &date_name[at + 1..]);
        let tables = || query.relations().filter_map(|(table, _)| query.sap_table(table));
        suffixes
            .flat_map(|name| tables().map(move |raw| SapField { table: raw.clone(), name: name.into() }))
            .find(is_date)
    };
    let meant = match query.output()?.get(date_name) {
        Some(date) => query.sap_field(date).filter(is_date)?,
        None => by_suffix()?,
    };
    (meant.name != used.name && !has_suffix(date_name, &used.name)).then_some((used, meant))
}

fn redate(view: QueryView, date: ExprId, parts: &[ExprId], key: &str) -> Option<Change> {
    if view.query.plain_read(*parts.first()?).is_none() {
        return Some(Change::of(view.path(), [sql::replace(view, view.tree[date].range, key)?]));
    }
    let mut extension = Extension::new(view);
    extension.rejoin(Lookup::Calendar, parts, key)?;
    Some(Change::of(view.path(), extension.edits()?))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn reads_the_right_part() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: SELECT days.cal_month AS year_of_posting_date_budat
                               ^^^^^^^^^^^^^^ warning: `year_of_posting_date_budat` holds the month, not the year [unsafe: Read the year for `year_of_posting_date_budat`]
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            -SELECT days.cal_month AS year_of_posting_date_budat
            +SELECT days.cal_year AS year_of_posting_date_budat
        "#]],
        );
    }

    #[test]
    fn mends_a_join_on_the_wrong_date() {
        let query = "
            WITH date_dimension AS (${date.getDateDimension()})
            SELECT
              bkpf.budat AS posting_date_budat,
              days.cal_year AS year_of_posting_date_budat,
              days.cal_month AS month_of_posting_date_budat,
              days.cal_quarter AS quarter_of_posting_date_budat,
              days.cal_week AS week_of_posting_date_budat
            FROM ${source('bkpf')} AS bkpf
            LEFT JOIN date_dimension AS days ON bkpf.bldat = days.date";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: days.cal_year AS year_of_posting_date_budat,
                        ^^^^^^^^^^^^^ warning: `year_of_posting_date_budat` is taken from `bldat`, not from `budat` [unsafe: Break down `bkpf.budat` instead of `bldat`]
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            definitions/example.js
            -LEFT JOIN date_dimension AS days ON bkpf.bldat = days.date
            +LEFT JOIN date_dimension AS days ON bkpf.budat = days.date
        "#]],
        );
    }

    #[test]
    fn adds_a_join_where_the_calendar_serves_another_date() {
        check_fix(
            &RULE,
            "
            WITH date_dimension AS (${date.getDateDimension()})
            SELECT
              days.cal_year AS year_of_posting_date_budat,
              days.cal_year AS year_of_document_date_bldat
            FROM ${source('bkpf')} AS bkpf
            LEFT JOIN date_dimension AS days ON bkpf.budat = days.date",
            expect![[r#"
                definitions/example.js
                -  days.cal_year AS year_of_document_date_bldat
                +  dimensional_date_bldat.cal_year AS year_of_document_date_bldat
                +LEFT JOIN date_dimension AS dimensional_date_bldat
                +  ON bkpf.bldat = dimensional_date_bldat.date
            "#]],
        );
    }

    #[test]
    fn judges_extract_alike() {
        let query = "SELECT EXTRACT(YEAR FROM bkpf.cpudt) AS year_of_posting_date_budat FROM ${source('bkpf')} AS bkpf";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: SELECT EXTRACT(YEAR FROM bkpf.cpudt) AS year_of_posting_date_budat FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')} AS bkpf
                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ warning: `year_of_posting_date_budat` is taken from `cpudt`, not from `budat` [unsafe: Break down `bkpf.budat` instead of `cpudt`]
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            definitions/example.js
            -SELECT EXTRACT(YEAR FROM bkpf.cpudt) AS year_of_posting_date_budat FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')} AS bkpf
            +SELECT EXTRACT(YEAR FROM bkpf.budat) AS year_of_posting_date_budat FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')} AS bkpf
        "#]],
        );
    }

    #[test]
    fn accepts_short_stems_no_suffix_and_ordinary_fields() {
        check_silent(
            &RULE,
            "
            WITH date_dimension AS (${date.getDateDimension()})
            SELECT
              days.cal_year AS year_of_posting_budat,
              days.cal_month AS month_of_posting_date,
              days.day_of_month AS day_of_month_of_posting_date_budat,
              bkpf.stjah AS year_of_reversal_stjah
            FROM ${source('bkpf')} AS bkpf
            LEFT JOIN date_dimension AS days ON PARSE_DATE('%Y%m%d', CAST(bkpf.budat AS STRING)) = days.date",
        );
    }
}
