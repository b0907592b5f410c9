use cortex_model::text::{TextRange, nearest};
use cortex_model::workspace::QueryView;
use cortex_sql::keywords::string_literal;
use cortex_sql::resolve::{Judged, LiteralFault, LiteralKind, TypeError, Typed, TypingFault};
use cortex_sql::syntax::{ExprKind, Literal, TokenKind};
use cortex_sql::types::{self, FormatFault, RegexFault, Type};

use super::type_errors::{alternatives, errors, offer_text, origins, report};
use crate::edits::sql::token_before;
use crate::rules::standards::is_dummy_date;
use crate::rules::{Check, Findings, Rule, Severity, did_you_mean};

pub(super) static RULE: Rule = Rule {
    name: "invalid-literal",
    severity: Severity::Error,
    summary: "Text that cannot be the date, number, time zone, format or pattern that it is used as.",
    explanation: "
        BigQuery reads a string beside a date as a date, and knows only the form `2024-01-31`, not SAP's `20240131`. Its
        patterns are RE2's, which has no look-around and no back-references. What fails only when a row reaches it is
        exempt under `SAFE.`, `SAFE_CAST` and `IFERROR`. A format such as `YYYYMMDD` is a warning in `FORMAT_DATE`,
        which prints it as it is.

        The fix writes the same date, format or path as BigQuery does, or takes the nearest time zone.",
    wrong: "
        SELECT bkpf.belnr AS document_belnr
        FROM ${source('bkpf')} AS bkpf
        WHERE bkpf.budat >= '20240101'",
    right: "
        SELECT bkpf.belnr AS document_belnr
        FROM ${source('bkpf')} AS bkpf
        WHERE bkpf.budat >= '2024-01-01'",
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    for error in errors(view) {
        let TypingFault::Literal(fault) = &error.fault else { continue };
        if has_other_cause(view, error, fault) {
            continue;
        }
        let meant = meant(fault);
        let message = format!(
            "{}{}{}",
            complaint(fault),
            assumption(view, error),
            did_you_mean(meant.as_deref().map(string_literal))
        );
        let report = report(findings, view, error, message);
        let call = error.within.and_then(|call| view.tree.builtin_call(call));
        if matches!(fault.kind, LiteralKind::DateFormat(_))
            && call.is_some_and(|(call, _)| call.name.key().starts_with("format"))
        {
            report.severity(Severity::Warning);
        }
        if let Some((range, meant)) = quoted_text(view, fault).zip(meant) {
            offer_text(report, view, range, &string_literal(&meant));
        }
    }
}

/// `dummy-date`, `undefined-in-sql` and `lost-backslash` each report a text of their own.
fn has_other_cause(view: QueryView, error: &TypeError, fault: &LiteralFault) -> bool {
    let typed = &view.file.text()[view.source(error.range)];
    let has_lost_backslash = typed != &view.sql()[error.range] && typed.replace(r"\\", "").contains('\\');
    fault.text.contains("undefined") && !typed.contains("undefined")
        || has_lost_backslash && matches!(fault.kind, LiteralKind::Regex(_) | LiteralKind::Groups)
        || error.within.is_some_and(|expr| is_dummy_date(view, expr, fault.literal))
}

fn complaint(fault: &LiteralFault) -> String {
    match &fault.kind {
        LiteralKind::Value(of) if of.is_date_or_time() && fault.text.trim_matches(['0', '-', ' ']).is_empty() => {
            format!("this is no {of}; a blank one is NULL")
        }
        LiteralKind::Value(of) => {
            let form = match of {
                Type::Date => ", which is written `YYYY-MM-DD`",
                Type::Time => ", which is written `HH:MM:SS`",
                Type::Datetime | Type::Timestamp => ", which is written `YYYY-MM-DD HH:MM:SS`",
                _ => "",
            };
            format!("this is no valid {of}{form}")
        }
        LiteralKind::TimeZone => "this is no time zone, such as `Europe/Lisbon` or `+01:00`".to_owned(),
        LiteralKind::Regex(fault) => format!("this is no RE2 pattern: {}", regex_reason(*fault)),
        LiteralKind::Groups => "this pattern may capture only one group; start the others with `(?:`".to_owned(),
        LiteralKind::Format(FormatFault::UnknownLetter(letter)) => format!("`FORMAT` has no placeholder `%{letter}`"),
        LiteralKind::Format(FormatFault::Unfinished) => {
            "this format ends inside a placeholder; a plain `%` is `%%`".to_owned()
        }
        LiteralKind::DateFormat(_) => "this format has none of BigQuery's elements, which start with `%`".to_owned(),
        LiteralKind::JsonPath => "a JSON path starts with `$`".to_owned(),
        LiteralKind::OneOf(words) => format!("expected {}", alternatives(*words)),
    }
}

fn regex_reason(fault: RegexFault) -> String {
    match fault {
        RegexFault::UnclosedGroup => "a `(` is never closed",
        RegexFault::UnopenedGroup => "a `)` closes nothing",
        RegexFault::UnclosedClass => "a `[` is never closed",
        RegexFault::BackwardRange => "a range of characters runs backwards",
        RegexFault::NothingToRepeat => "a `*`, `+` or `?` has nothing to repeat",
        RegexFault::LookAround => "RE2 cannot look ahead or behind",
        RegexFault::BackReference => "RE2 has no back-references",
        RegexFault::TrailingBackslash => "it ends in a backslash",
        RegexFault::UnknownEscape(letter) => return format!("RE2 has no `\\{letter}`"),
    }
    .to_owned()
}

/// Where the type that the literal is read as comes from, if that is only assumed.
fn assumption(view: QueryView, error: &TypeError) -> String {
    let mut operands = error.within.iter().filter(|_| error.is_assumed).flat_map(|expr| &view.tree[*expr].operands);
    let assumed = operands.find_map(|expr| {
        let found = view.query.type_of(*expr).filter(|found| found.is_assumed && found.of.is_date_or_time())?;
        Some(Typed { value: Judged::Expr(*expr), of: found.of.clone() })
    });
    assumed.map(|typed| origins(view, &[&typed])).unwrap_or_default()
}

fn meant(fault: &LiteralFault) -> Option<String> {
    let text = fault.text.as_str();
    match &fault.kind {
        LiteralKind::Value(of) => types::respelled(of, text),
        LiteralKind::TimeZone => nearest(text, types::time_zones()).map(str::to_owned),
        LiteralKind::DateFormat(own) => Some(own.clone()),
        LiteralKind::JsonPath if text.starts_with(char::is_alphabetic) => Some(format!("$.{text}")),
        LiteralKind::OneOf(words) => nearest(text, *words).map(|word| (*word).to_owned()),
        _ => None,
    }
}

/// The literal's one string, without a type's name before it.
fn quoted_text(view: QueryView, fault: &LiteralFault) -> Option<TextRange> {
    let literal = &view.tree[fault.literal];
    let last = token_before(view, literal.range.end()).filter(|token| token.kind == TokenKind::String)?;
    Some(if matches!(literal.kind, ExprKind::Literal(Literal::Typed { .. })) { last.range } else { literal.range })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check_fix, check_silent};

    #[test]
    fn says_what_the_text_is_used_as() {
        let messages = |item: &str| -> String {
            let fixture = Fixture::new(&format!("SELECT {item} AS a FROM ${{source('bkpf')}} AS bkpf"));
            let findings = fixture.findings(&RULE).into_iter();
            findings.map(|it| format!("{item}\n  {}: {}\n", it.severity.name(), it.message)).collect()
        };
        let items = [
            "budat >= '20240101'",
            "IFNULL(budat, '')",
            "DATE '2023-02-29'",
            "CAST('1,5' AS NUMERIC)",
            "CURRENT_DATE('Europe/Lisboa')",
            "REGEXP_CONTAINS(belnr, '^(?!9)')",
            "REGEXP_EXTRACT(belnr, '(1)(2)')",
            "PARSE_DATE('YYYYMMDD', belnr)",
            "FORMAT_DATE('yyyy-MM', budat)",
            "JSON_VALUE(bktxt, 'name')",
            "SAFE.UNIX_DATE('31.12.2024')",
        ];
        expect![[r#"
            budat >= '20240101'
              warning: this is no valid DATE, which is written `YYYY-MM-DD`; `bkpf.budat` (DATS) is usually replicated as DATE; did you mean `'2024-01-01'`?
            IFNULL(budat, '')
              warning: this is no DATE; a blank one is NULL; `bkpf.budat` (DATS) is usually replicated as DATE
            DATE '2023-02-29'
              error: this is no valid DATE, which is written `YYYY-MM-DD`
            CAST('1,5' AS NUMERIC)
              error: this is no valid NUMERIC
            CURRENT_DATE('Europe/Lisboa')
              error: this is no time zone, such as `Europe/Lisbon` or `+01:00`; did you mean `'Europe/Lisbon'`?
            REGEXP_CONTAINS(belnr, '^(?!9)')
              error: this is no RE2 pattern: RE2 cannot look ahead or behind
            REGEXP_EXTRACT(belnr, '(1)(2)')
              error: this pattern may capture only one group; start the others with `(?:`
            PARSE_DATE('YYYYMMDD', belnr)
              error: this format has none of BigQuery's elements, which start with `%`; did you mean `'%Y%m%d'`?
            FORMAT_DATE('yyyy-MM', budat)
              warning: this format has none of BigQuery's elements, which start with `%`; did you mean `'%Y-%m'`?
            JSON_VALUE(bktxt, 'name')
              error: a JSON path starts with `$`; did you mean `'$.name'`?
            SAFE.UNIX_DATE('31.12.2024')
              error: this is no valid DATE, which is written `YYYY-MM-DD`; did you mean `'2024-12-31'`?
        "#]].assert_eq(&items.map(messages).concat());
    }

    #[test]
    fn writes_the_same_date_as_bigquery_does() {
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            -WHERE bkpf.budat >= '20240101'
            +WHERE bkpf.budat >= '2024-01-01'
        "#]],
        );
        check_fix(
            &RULE,
            "SELECT TIMESTAMP '20240131235959' AS a",
            expect![[r#"
            definitions/example.js
            -SELECT TIMESTAMP '20240131235959' AS a
            +SELECT TIMESTAMP '2024-01-31 23:59:59' AS a
        "#]],
        );
    }

    #[test]
    fn what_is_caught_or_has_a_rule_of_its_own_is_exempt() {
        check_silent(
            &RULE,
            r"
            SELECT SAFE_CAST('x' AS DATE) AS a, SAFE.REGEXP_CONTAINS(belnr, '(') AS b, IFERROR(CAST('x' AS INT64), 0) AS c,
              budat = '00000000' AS d, zzdate = '20240101' AS e, REGEXP_CONTAINS(belnr, r'\(') AS f
            FROM ${source('bkpf')}",
        );
    }
}
