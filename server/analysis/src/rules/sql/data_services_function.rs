use cortex_model::text::TextEdit;
use cortex_model::workspace::QueryView;
use cortex_sql::syntax::{ExprId, ItemKind, Token, TokenKind};
use cortex_sql::types::Type;
use itertools::Itertools;

use super::calls_of_built_ins;
use crate::data_services::{self, DataServicesFunction};
use crate::edits::{Change, sql};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "data-services-function",
    severity: Severity::Error,
    summary: "A function of SAP Data Services, such as `julian`, `isweekend` or `to_char`.",
    explanation: "
        The fix writes BigQuery's equivalent, which keeps SAP's meaning: Monday is day 1, and `add_months` keeps a
        month's end. Hovering over the name shows that form and what about it is unconfirmed. There is no fix for
        `lookup_ext`, `fiscal_day`, `date_diff` in units other than days, number formats, or Oracle's kind of `DECODE`.
        A global variable such as `$G_START_DATE` is reported too; its value belongs in the table settings.",
    wrong: "
        SELECT day_in_week(bkpf.budat) AS posting_weekday
        FROM ${source('bkpf')} AS bkpf",
    right: "
        SELECT MOD(EXTRACT(DAYOFWEEK FROM bkpf.budat) + 5, 7) + 1 AS posting_weekday
        FROM ${source('bkpf')} AS bkpf",
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    for variable in data_services::variables(view.tree) {
        let (name, setting) = (&view.sql()[variable], data_services::setting_for(&view.sql()[variable]));
        let advice = format!("put its value in the table settings, and write `${{tableConfig.{setting}}}`");
        // The syntax errors that it causes are not worth a finding each.
        findings.report(view.source(variable), format!("`{name}` is a variable of SAP Data Services; {advice}")).sole();
    }
    // A lookup's arguments are tables and columns, which SQL would take for values, and its options do not parse.
    for (place, function) in data_services::lookups(view.tree) {
        findings.report(view.source(place), message(function)).sole();
    }
    for (expr, call) in calls_of_built_ins(view) {
        let Some(function) = data_services::called(view.tree, expr) else { continue };
        let report = findings.report(view.source(call.name.range), message(function));
        if function.name == "lookup" {
            report.sole();
        }
        if let Some(edit) = translate(view, expr, function) {
            report
                .unsafe_change(format!("Write `{}` as BigQuery does", function.name), Change::of(view.path(), [edit]));
        }
    }
}

fn message(function: &DataServicesFunction) -> String {
    format!("`{}` is from SAP Data Services; BigQuery writes `{}`", function.name, function.general_form())
}

/// The arguments move as they are typed, with their escapes and `${…}`.
fn translate(view: QueryView, expr: ExprId, function: &DataServicesFunction) -> Option<TextEdit> {
    let (call, arguments) = view.tree.builtin_call(expr)?;
    let (range, map) = (view.tree[expr].range, &view.query.sql.map);
    let tokens = &view.tree.tokens[view.tree.tokens.partition_point(|token| token.range.start() < range.start())..];
    let has_comment = tokens
        .iter()
        .take_while(|token| token.range.end() <= range.end())
        .any(|token| token.kind == TokenKind::Comment);
    let is_plain = range.start() == call.name.range.start() && arguments.len() == view.tree[expr].operands.len();
    let fits = match function.name {
        "decode" => has_conditions(view, arguments),
        "gen_row_num" => is_whole_item(view, expr),
        _ => true,
    };
    if has_comment || !is_plain || !fits {
        return None;
    }

    let place = map.editable(range)?;
    let strings = data_services::strings(view.tree, arguments);
    let mut template = function.template(&strings)?;
    let is_sum = template.ends_with(|last: char| last.is_ascii_digit());
    if is_sum
        && [sql::token_before(view, range.start()), sql::token_after(view, range.end())]
            .into_iter()
            .flatten()
            .any(|token| binds_tightly(view, token))
    {
        template = format!("({template})");
    }
    let typed = arguments.iter().enumerate().map(|(position, argument)| {
        let source = map.editables(view.tree[*argument].range).find(|inner| place.range.contains_range(inner.range))?;
        let text = &view.file.text()[source.range];
        // What decides the form must not change with a setting.
        if strings[position].is_some()
            && !template.contains(&format!("{{{position}}}"))
            && text != &view.sql()[view.tree[*argument].range]
        {
            return None;
        }
        let parameter = function.parameters.get(position).copied().unwrap_or_default();
        let (is_date, is_formatted) = (parameter.ends_with("date"), function.name == "to_char" && position == 0);
        match view.query.type_of(*argument).map(|known| &known.of) {
            Some(Type::Datetime | Type::Timestamp) if is_date => {
                Some(format!("{}({text})", sql::in_keyword_case(view, "DATE")))
            }
            Some(of) if is_date && *of != Type::Date || parameter == "text" && *of != Type::String => None,
            Some(of) if is_formatted && !matches!(of, Type::Date | Type::Datetime | Type::Timestamp) => None,
            _ => Some(text.to_owned()),
        }
    });
    let typed: Vec<_> = typed.collect::<Option<_>>()?;
    let written = place.quoting.escape(&sql::in_keyword_case(view, &template));
    Some(TextEdit::replace(place.range, data_services::fill(&written, &typed)))
}

fn binds_tightly(view: QueryView, token: &Token) -> bool {
    matches!(&view.sql()[token.range], "*" | "/" | "-" | "||" | "~")
}

/// Elsewhere a window function may be forbidden.
fn is_whole_item(view: QueryView, call: ExprId) -> bool {
    let mut items = view.tree.selects.iter().filter(|select| select.from.is_some()).flat_map(|select| &select.items);
    items.any(|item| matches!(item.kind, ItemKind::Expr { expr, .. } if expr == call))
}

/// Oracle's `DECODE` can have as many arguments, but starts with a value to match.
fn has_conditions(view: QueryView, arguments: &[ExprId]) -> bool {
    let is_boolean = |condition| view.query.type_of(condition).is_some_and(|known| known.of == Type::Bool);
    arguments.iter().tuples().all(|(condition, _)| is_boolean(*condition))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_no_fix, check_silent};
    use crate::rules::Severity;

    #[test]
    fn shows_the_bigquery_form() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: SELECT day_in_week(bkpf.budat) AS posting_weekday
                               ^^^^^^^^^^^ error: `day_in_week` is from SAP Data Services; BigQuery writes `MOD(EXTRACT(DAYOFWEEK FROM date) + 5, 7) + 1` [unsafe: Write `day_in_week` as BigQuery does]
        "#]],
        );
    }

    #[test]
    fn brackets_a_sum_where_an_operator_would_split_it() {
        check_fix(
            &RULE,
            "SELECT 2 * julian(budat) AS doubled FROM ${source('bkpf')}",
            expect![[r#"
            definitions/example.js
            -SELECT 2 * julian(budat) AS doubled FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
            +SELECT 2 * (UNIX_DATE(budat) + 719466) AS doubled FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
        "#]],
        );
    }

    #[test]
    fn keeps_interpolations_escapes_and_keyword_case() {
        check_fix(
            &RULE,
            r"select to_char(nvl(\`budat\`, date '${2000 + 20}-01-01'), 'YYYY.MM.DD') as day from ${source('bkpf')}",
            expect![[r#"
                definitions/example.js
                -select to_char(nvl(\`budat\`, date '${2000 + 20}-01-01'), 'YYYY.MM.DD') as day from ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
                +select format_date('%Y.%m.%d', nvl(\`budat\`, date '${2000 + 20}-01-01')) as day from ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
            "#]],
        );
    }

    #[test]
    fn swaps_the_dates_of_date_diff_and_takes_the_date_of_a_timestamp() {
        check_fix(
            &RULE,
            "SELECT date_diff(budat, recordstamp, 'D') AS delay FROM ${source('bkpf')}",
            expect![[r#"
            definitions/example.js
            -SELECT date_diff(budat, recordstamp, 'D') AS delay FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
            +SELECT DATE_DIFF(DATE(recordstamp), budat, DAY) AS delay FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
        "#]],
        );
    }

    #[test]
    fn turns_decode_into_case() {
        check_fix(
            &RULE,
            "SELECT decode(blart = 'RV', 1, blart LIKE 'K%', 2, 0) AS kind FROM ${source('bkpf')}",
            expect![[r#"
                definitions/example.js
                -SELECT decode(blart = 'RV', 1, blart LIKE 'K%', 2, 0) AS kind FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
                +SELECT CASE WHEN blart = 'RV' THEN 1 WHEN blart LIKE 'K%' THEN 2 ELSE 0 END AS kind FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')}
            "#]],
        );
    }

    #[test]
    fn a_variable_or_a_lookup_is_one_finding() {
        let lookup = "lookup_ext([erp.sap.t001, 'PRE_LOAD_CACHE', 'MAX'], [butxt], [NULL], [bukrs, '=', bkpf.bukrs])";
        let with_options = format!("{lookup} SET (\"run_as_separate_process\" = 'no')");
        for item in ["IF(budat > $G_START_DATE, '$G_TEXT', NULL) /* $G_OLD */", lookup, &with_options] {
            let findings = Fixture::new(&format!("SELECT {item} AS a FROM ${{source('bkpf')}} AS bkpf")).all_findings();
            let errors: Vec<_> = findings.iter().filter(|finding| finding.severity == Severity::Error).collect();
            assert!(matches!(errors[..], [only] if only.rule == &RULE), "{item}: {errors:?}");
        }
    }

    #[test]
    fn offers_no_fix_that_could_be_wrong() {
        check_no_fix(
            &RULE,
            "
            SELECT
              fiscal_day('03.01', budat) AS a, date_diff(bldat, budat, 'MM') AS b, to_char(1.5, '999.99') AS c,
              decode(blart, 'RV', 1, 'KR', 2) AS d, year('1997.04.19') AS e, nvl(blart) AS f,
              nvl(blart, /* none */ '') AS g, to_char(budat, '${'YYYY'}') AS h,
              SUM(gen_row_num()) AS i, cast(budat, 'varchar(10)') AS j
            FROM ${source('bkpf')}",
        );
    }

    #[test]
    fn bigquerys_own_forms_and_the_users_functions_are_exempt() {
        check_silent(
            &RULE,
            "
            SELECT DATE_DIFF(budat, bldat, MONTH) AS year, EXTRACT(QUARTER FROM budat) AS month, udfs.julian(budat) AS day
            FROM ${source('bkpf')}",
        );
    }

    #[test]
    fn a_field_that_bigquerys_form_does_not_take_has_no_fix() {
        for call in ["to_char(erzet, 'HH24:MI:SS')", "to_date(audat, 'YYYYMMDD')", "to_decimal(netwr, '.', ',', 2)"] {
            check_no_fix(&RULE, &format!("SELECT {call} AS a FROM ${{source('vbak')}}"));
        }
    }
}
