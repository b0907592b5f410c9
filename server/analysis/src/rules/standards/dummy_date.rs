use cortex_model::conventions::{SapField, SapQuery};
use cortex_model::sap::{self, Kind};
use cortex_model::workspace::QueryView;
use cortex_sql::syntax::{ExprId, ExprKind, Literal, Operator, Tree};
use cortex_sql::types::Type;

use crate::edits::{Change, sql};
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "dummy-date",
    severity: Severity::Warning,
    summary: "A date that is compared with `'00000000'`.",
    explanation: "
        Replication turns SAP's blank date into NULL, and the comparison fails on a DATE column. It is an error where an export
        or the query shows that the column is one; `NULLIF(…, '00000000')` fails there too. Fields that are no dates are exempt,
        as some identifiers have eight digits. Where the type is unknown, the label or the name must say that it is a date.

        The fix tests for NULL, through `NULLIF` where the column is known to be a string.",
    wrong: "
        SELECT bseg.augdt = '00000000' AS is_open
        FROM ${source('bseg')} AS bseg",
    right: "
        SELECT bseg.augdt IS NULL AS is_open
        FROM ${source('bseg')} AS bseg",
    checks: &[Check::Query(check)],
};

const BLANK: &str = "00000000";

/// What an expression does with a value and the blank date.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    IsBlank,
    IsNotBlank,
    NullIf,
    /// A range, a list or a `CASE`, which has no plain equivalent.
    Other,
}

fn check(findings: &mut Findings, view: QueryView) {
    for (expr, _) in view.tree.all_exprs() {
        let Some((blank, value, used)) = blank_date(view, expr) else { continue };
        let certain = certain_type(view, value);
        let name = &view.sql()[view.tree[value].range];
        let range = view.source(view.tree[blank].range);
        let report = if certain == Some(&Type::Date) {
            findings
                .report(range, format!("`{name}` is a DATE, which `'{BLANK}'` is not; a blank date is NULL"))
                .severity(Severity::Error)
        } else {
            findings.report(
                range,
                format!("a blank `{name}` usually arrives as NULL, and comparing a DATE with `'{BLANK}'` fails"),
            )
        };
        if let Some((fragment, change)) = rewrite(view, expr, value, used, certain == Some(&Type::String)) {
            report.unsafe_change(format!("Change to `{fragment}`"), change);
        }
    }
}

/// Whether this rule reports a literal that is an operand of `expr`.
pub(in crate::rules) fn is_dummy_date(view: QueryView, expr: ExprId, literal: ExprId) -> bool {
    blank_date(view, expr).is_some_and(|(blank, ..)| blank == literal)
}

/// The blank among an expression's operands, the date that it meets, and how.
fn blank_date(view: QueryView, expr: ExprId) -> Option<(ExprId, ExprId, Use)> {
    let &blank = view.tree[expr].operands.iter().find(|operand| is_text(view.tree, **operand, BLANK))?;
    let (value, used) = use_of(view.tree, expr, blank)?;
    let is_date = certain_type(view, value) == Some(&Type::Date)
        || used != Use::NullIf && view.follows_standards() && is_date_field(view.query, value);
    is_date.then_some((blank, value, used))
}

fn certain_type<'a>(view: QueryView<'a>, value: ExprId) -> Option<&'a Type> {
    view.query.type_of(value).filter(|found| !found.is_assumed).map(|found| &found.of)
}

fn is_text(tree: &Tree, expr: ExprId, text: &str) -> bool {
    matches!(&tree[expr].kind, ExprKind::Literal(Literal::String(value)) if value == text)
}

fn use_of(tree: &Tree, expr: ExprId, blank: ExprId) -> Option<(ExprId, Use)> {
    let operands = &tree[expr].operands;
    let (&value, is_reversed) = (operands.iter().find(|operand| **operand != blank)?, operands[0] == blank);
    let lists_only_blanks = || operands[1..].iter().all(|it| is_text(tree, *it, BLANK) || is_text(tree, *it, ""));
    let used = match &tree[expr].kind {
        ExprKind::Binary(Operator::Equal | Operator::NotDistinct) => Use::IsBlank,
        ExprKind::Binary(Operator::NotEqual | Operator::Distinct) => Use::IsNotBlank,
        ExprKind::Binary(Operator::Greater) if !is_reversed => Use::IsNotBlank,
        ExprKind::Binary(Operator::Less) if is_reversed => Use::IsNotBlank,
        ExprKind::Binary(Operator::Less | Operator::LessOrEqual | Operator::Greater | Operator::GreaterOrEqual) => {
            Use::Other
        }
        ExprKind::In { negated: false, .. } if lists_only_blanks() => Use::IsBlank,
        ExprKind::In { negated: true, .. } if lists_only_blanks() => Use::IsNotBlank,
        ExprKind::In { .. } | ExprKind::Between { .. } => Use::Other,
        ExprKind::Case { has_subject: true } if tree[expr].as_case()?.tests().any(|test| test == blank) => Use::Other,
        ExprKind::Call(call) if call.name.is("nullif") => Use::NullIf,
        ExprKind::Call(call) if call.name.is("ifnull") || call.name.is("coalesce") => Use::Other,
        _ => return None,
    };
    Some((value, used))
}

/// A stored column of unknown type is taken for a date if its label or its name says so.
fn is_date_field(query: &SapQuery, value: ExprId) -> bool {
    let Some(column) = query.plain_column(value) else { return false };
    let (stored, field) = (query.original(column), query.sap_field(column));
    let label = field.as_ref().and_then(|field| field.known()?.label.as_deref());
    let says_date = |text: &str| sap::flatten(text).split('_').any(|word| word == "date" || word.ends_with("dat"));
    let is_untyped = query.stored_in(stored).is_some() && query[stored].value_type.is_none();
    field.as_ref().and_then(SapField::kind).is_some_and(Kind::is_date)
        || is_untyped && (label.is_some_and(says_date) || says_date(&query[stored].name))
}

fn rewrite(view: QueryView, expr: ExprId, value: ExprId, used: Use, is_string: bool) -> Option<(String, Change)> {
    let typed = sql::source_text(view, view.tree[value].range).filter(|text| !text.contains(['\\', '`', '\n']))?;
    let tested = if is_string { format!("NULLIF({typed}, '{BLANK}')") } else { typed.to_owned() };
    let fragment = match used {
        Use::IsBlank => format!("{tested} IS NULL"),
        Use::IsNotBlank => format!("{tested} IS NOT NULL"),
        Use::NullIf => tested,
        Use::Other => return None,
    };
    let edit = sql::replace_with_fragment(view, view.tree[expr].range, &fragment)?;
    Some((fragment, Change::of(view.path(), [edit])))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_silent};

    #[test]
    fn tests_for_null() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: SELECT bseg.augdt = '00000000' AS is_open
                                            ^^^^^^^^^^ warning: a blank `bseg.augdt` usually arrives as NULL, and comparing a DATE with `'00000000'` fails [unsafe: Change to `bseg.augdt IS NULL`]
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            -SELECT bseg.augdt = '00000000' AS is_open
            +SELECT bseg.augdt IS NULL AS is_open
        "#]],
        );
    }

    #[test]
    fn finds_lists_and_conditions_in_helper_arguments() {
        let query = r#"
            SELECT belnr AS document_number_belnr
            FROM ${source('bseg')}
            ${sql_helper.buildDynamicWhere(["augdt NOT IN ('00000000', '')", "'00000000' < zfbdt"])}"#;
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: ${sql_helper.buildDynamicWhere(["augdt NOT IN ('00000000', '')", "'00000000' < zfbdt"])}
                                                                       ^^^^^^^^^^ warning: a blank `augdt` usually arrives as NULL, and comparing a DATE with `'00000000'` fails [unsafe: Change to `augdt IS NOT NULL`]
            example.js: ${sql_helper.buildDynamicWhere(["augdt NOT IN ('00000000', '')", "'00000000' < zfbdt"])}
                                                                                          ^^^^^^^^^^ warning: a blank `zfbdt` usually arrives as NULL, and comparing a DATE with `'00000000'` fails [unsafe: Change to `zfbdt IS NOT NULL`]
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            definitions/example.js
            -${sql_helper.buildDynamicWhere(["augdt NOT IN ('00000000', '')", "'00000000' < zfbdt"])}
            +${sql_helper.buildDynamicWhere(["augdt IS NOT NULL", "'00000000' < zfbdt"])}
        "#]],
        );
    }

    #[test]
    fn on_a_known_date_even_nullif_is_an_error() {
        let query = "
            SELECT NULLIF(augdt, '00000000') AS clearing_date_augdt FROM ${source('bseg')}
            //- /config/sap_dictionary/columns.csv
            table_name,column_name,data_type
            bseg,belnr,STRING
            bseg,augdt,DATE";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: SELECT NULLIF(augdt, '00000000') AS clearing_date_augdt FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bseg')}
                                             ^^^^^^^^^^ error: `augdt` is a DATE, which `'00000000'` is not; a blank date is NULL [unsafe: Change to `augdt`]
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            definitions/example.js
            -SELECT NULLIF(augdt, '00000000') AS clearing_date_augdt FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bseg')}
            +SELECT augdt AS clearing_date_augdt FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bseg')}
        "#]],
        );
    }

    #[test]
    fn on_a_known_string_the_fix_uses_nullif() {
        check_fix(
            &RULE,
            "
            SELECT augdt != '00000000' AS is_cleared FROM ${source('bseg')}
            //- /config/sap_dictionary/columns.csv
            table_name,column_name,data_type
            bseg,belnr,STRING
            bseg,augdt,STRING",
            expect![[r#"
                definitions/example.js
                -SELECT augdt != '00000000' AS is_cleared FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bseg')}
                +SELECT NULLIF(augdt, '00000000') IS NOT NULL AS is_cleared FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bseg')}
            "#]],
        );
    }

    #[test]
    fn nullif_identifiers_and_other_constants_are_fine() {
        check_silent(
            &RULE,
            "
            SELECT NULLIF(augdt, '00000000') AS clearing_date_augdt
            FROM ${source('bseg')}
            WHERE projk != '00000000' AND zfbdt != '9999-12-31' AND gjahr != '0000' AND 99999999 - 1 > 0",
        );
    }

    #[test]
    fn a_field_of_unknown_type_is_judged_by_its_name() {
        for (field, count) in [("zz_due_date", 1), ("zzlfdat", 1), ("zz_mandate", 0), ("zz_project", 0)] {
            let query = format!("SELECT vbak.{field} = '00000000' AS is_blank FROM ${{source('vbak')}} AS vbak");
            assert_eq!(Fixture::new(&query).findings(&RULE).len(), count, "{field}");
        }
    }
}
