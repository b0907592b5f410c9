use cortex_model::render::Side;
use cortex_model::text::TextEdit;
use cortex_model::workspace::QueryView;
use cortex_sql::facts::UndoneJoin;
use cortex_sql::syntax::{ExprId, ExprKind, Join, JoinKind, JoinSpelling, Operator, Select, SelectId};
use itertools::Itertools;

use crate::edits::{Change, sql};
use crate::rules::wording::relation;
use crate::rules::{Check, Findings, Report, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "undone-outer-join",
    severity: Severity::Warning,
    summary: "A `WHERE` that drops the rows which an outer join is there to keep.",
    explanation: "
        An unmatched row has NULL in each column of the other table, and fails any comparison of one. The join then acts as an
        inner one. An anti-join is exempt, and so is a table that the `WHERE` tests with `IS NOT NULL`, which says what it means.
        The fix moves the condition to `ON`, which keeps those rows. Where it cannot, it writes the join that is in effect.",
    wrong: "
        SELECT vbak.vbeln AS order_vbeln, vbap.matnr AS material_matnr
        FROM ${source('vbak')} AS vbak
        LEFT JOIN ${source('vbap')} AS vbap ON vbak.mandt = vbap.mandt AND vbak.vbeln = vbap.vbeln
        WHERE vbap.werks = '1000'",
    right: "
        SELECT vbak.vbeln AS order_vbeln, vbap.matnr AS material_matnr
        FROM ${source('vbak')} AS vbak
        LEFT JOIN ${source('vbap')} AS vbap ON vbak.mandt = vbap.mandt AND vbak.vbeln = vbap.vbeln AND vbap.werks = '1000'",
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    let query = view.query;
    let may_undo = |select: &Select| {
        let mut joins = select.tables().iter().filter_map(|table| view.tree[*table].join.as_ref());
        select.filter.is_some()
            && !select.incomplete
            && joins.any(|join| !matches!(join.kind, JoinKind::Inner | JoinKind::Cross))
    };
    let is_explicit = |undone: &&UndoneJoin| matches!(view.tree[undone.term].kind, ExprKind::IsNull { negated: true });
    for (select, _) in query.selects().filter(|(_, select)| may_undo(select)) {
        let by_join = query.facts().of_select(select).undone_joins().iter().into_group_map_by(|undone| undone.joined);
        for (joined, undone) in by_join.into_iter().sorted_by_key(|(joined, _)| *joined) {
            let Some(join) = view.tree[joined].join.as_ref().filter(|_| !undone.iter().any(is_explicit)) else {
                continue;
            };
            let message = format!(
                "this drops the rows that have no match in {}, which the `{}` is there to keep",
                relation(query, undone[0].optional),
                keywords(join.kind)
            );
            offer_fix(
                findings.report(view.source(view.tree[undone[0].term].range), message),
                view,
                select,
                join,
                &undone,
            );
        }
    }
}

fn keywords(kind: JoinKind) -> &'static str {
    match kind {
        JoinKind::Left => "LEFT JOIN",
        JoinKind::Right => "RIGHT JOIN",
        JoinKind::Full => "FULL JOIN",
        JoinKind::Inner | JoinKind::Cross => "INNER JOIN",
    }
}

fn offer_fix(report: &mut Report, view: QueryView, select: SelectId, join: &Join, undone: &[&UndoneJoin]) {
    if undone.iter().any(|undone| sql::may_be_left_out(view, view.tree[undone.term].range, join.keywords)) {
        return;
    }
    if let Some(edits) = undone.iter().exactly_one().ok().and_then(|undone| move_to_join(view, select, join, undone)) {
        report.unsafe_change("Move the condition to `ON`", Change::of(view.path(), edits));
        return;
    }
    let needs_right_side = undone.iter().map(|it| it.optional >= it.joined).all_equal_value();
    let effective = keywords(match (join.kind, needs_right_side) {
        (JoinKind::Full, Ok(true)) => JoinKind::Right,
        (JoinKind::Full, Ok(false)) => JoinKind::Left,
        _ => JoinKind::Inner,
    });
    let is_plain = join.spelling == JoinSpelling::Join && (join.on.is_some() || !join.using.is_empty());
    if let Some(edit) = sql::replace_with_fragment(view, join.keywords, effective).filter(|_| is_plain) {
        report.unsafe_change(format!("Change to `{effective}`"), Change::of(view.path(), [edit]));
    }
}

fn move_to_join(view: QueryView, select: SelectId, join: &Join, undone: &UndoneJoin) -> Option<Vec<TextEdit>> {
    let (query, term) = (view.query, undone.term);
    let is_subquery = |expr: ExprId| matches!(view.tree[expr].kind, ExprKind::Subquery { .. });
    let fits_join =
        query.reads_in(term).all(|read| read.table <= undone.joined) && !view.tree.descendants(term).any(is_subquery);
    // Moved to one of the joins that it undoes, it would leave the other's fix half right.
    let is_alone =
        query.facts().of_select(select).undone_joins().iter().filter(|other| other.term == term).count() == 1;
    if join.kind != JoinKind::Left || !fits_join || !is_alone || may_feed_key(view, undone) {
        return None;
    }
    let range = view.tree[term].range;
    let text =
        sql::source_text(view, range).filter(|typed| **typed == view.sql()[range] && !sql::has_comment(view, range))?;
    let is_or = matches!(view.tree[term].kind, ExprKind::Binary(Operator::Or));
    let condition = if is_or { format!("({text})") } else { text.to_owned() };
    let mut edits = sql::add_conditions(view, join.on?, &[condition], Side::Right)?;
    let filter = view.tree[select].filter?;
    edits.push(sql::remove_condition(view, filter, term)?);
    // A `${…}` that is empty here may add an `AND` in another run, which would then belong to the `ON`.
    let may_grow = sql::unprinted_after(view, filter.range.end()).is_some();
    (!may_grow || view.tree.unnested(filter.condition) != term).then_some(edits)
}

/// The rows that come back would have a NULL key.
fn may_feed_key(view: QueryView, undone: &UndoneJoin) -> bool {
    let bases = view.query.base_tables(undone.optional);
    view.query.sources(view.key_columns().unwrap_or_default()).any(|(table, _)| bases.contains(&table))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_silent};

    fn filtered(kind: &str, clause: &str) -> String {
        format!(
            "SELECT h.vbeln AS order_vbeln FROM ${{source('vbak')}} AS h
{kind} JOIN
  ${{source('vbap')}} AS i
  ON h.mandt = i.mandt
  AND h.vbeln = i.vbeln
{clause}"
        )
    }

    #[test]
    fn moves_the_condition() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: WHERE vbap.werks = '1000'
                              ^^^^^^^^^^^^^^^^^^^ warning: this drops the rows that have no match in `vbap`, which the `LEFT JOIN` is there to keep [unsafe: Move the condition to `ON`]
        "#]],
        );
        check_fix(
            &RULE,
            &filtered("LEFT", "WHERE i.werks = '1000' OR i.matnr = 'A'\n"),
            expect![[r#"
            definitions/example.js
            -WHERE i.werks = '1000' OR i.matnr = 'A'
            +  AND (i.werks = '1000' OR i.matnr = 'A')
        "#]],
        );
        check_fix(
            &RULE,
            &filtered("LEFT", "WHERE i.werks = '1000' AND h.vbtyp = 'C'"),
            expect![[r#"
            definitions/example.js
            -WHERE i.werks = '1000' AND h.vbtyp = 'C'
            +  AND i.werks = '1000'
            +WHERE h.vbtyp = 'C'
        "#]],
        );
        check_fix(
            &RULE,
            &filtered("LEFT", "WHERE h.vbtyp = 'C'\n  AND (i.werks = '1000')"),
            expect![[r#"
            definitions/example.js
            +  AND i.werks = '1000'
            -  AND (i.werks = '1000')
        "#]],
        );
    }

    #[test]
    fn takes_it_out_of_a_helper() {
        let clause = "${sql_helper.buildDynamicWhere([\"i.werks = '1000'\"])}";
        check_fix(
            &RULE,
            &filtered("LEFT", clause),
            expect![[r#"
            definitions/example.js
            -${sql_helper.buildDynamicWhere(["i.werks = '1000'"])}
            +  AND i.werks = '1000'
            +${sql_helper.buildDynamicWhere([])}
        "#]],
        );
    }

    #[test]
    fn otherwise_writes_the_join_that_is_in_effect() {
        check_fix(
            &RULE,
            &filtered("LEFT", "WHERE i.werks = '1000' ${ctx.when(false, 'AND TRUE')}"),
            expect![[r#"
                definitions/example.js
                -LEFT JOIN
                +INNER JOIN
            "#]],
        );
        check_fix(
            &RULE,
            &filtered("RIGHT", "WHERE h.vbtyp = 'C'"),
            expect![[r#"
            definitions/example.js
            -RIGHT JOIN
            +INNER JOIN
        "#]],
        );
        check_fix(
            &RULE,
            &filtered("FULL", "WHERE h.vbtyp = 'C'"),
            expect![[r#"
            definitions/example.js
            -FULL JOIN
            +LEFT JOIN
        "#]],
        );
    }

    #[test]
    fn knows_the_forms_that_reject_nulls() {
        for condition in [
            "i.werks != '1000'",
            "i.werks NOT IN ('1000', '2000')",
            "UPPER(i.arktx) LIKE 'A%'",
            "i.netwr * 2 > h.netwr",
            "NOT (i.werks = '1000')",
            "h.erdat BETWEEN i.erdat AND CURRENT_DATE()",
            "i.werks = '1000' AND i.matnr = 'A'",
        ] {
            assert_eq!(
                Fixture::new(&filtered("LEFT", &format!("WHERE {condition}"))).findings(&RULE).len(),
                1,
                "{condition}"
            );
        }
    }

    #[test]
    fn what_keeps_the_rows_or_says_what_it_means_is_silent() {
        for condition in [
            "i.vbeln IS NULL",
            "i.vbeln IS NOT NULL AND i.werks = '1000'",
            "i.werks = '1000' OR i.werks IS NULL",
            "i.werks = '1000' OR h.vbtyp = 'C'",
            "IFNULL(i.werks, '1000') = '1000'",
            "i.werks IS DISTINCT FROM '1000'",
            "(i.werks = '1000') IS NOT FALSE",
            "h.vbtyp = 'C'",
        ] {
            check_silent(&RULE, &filtered("LEFT", &format!("WHERE {condition}")));
        }
        check_silent(
            &RULE,
            &filtered("LEFT", "${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['h', 'i'])])}"),
        );
        check_silent(
            &RULE,
            "SELECT vbeln FROM ${source('vbak')} FULL JOIN ${source('vbap')} USING (mandt, vbeln) WHERE mandt = '100'",
        );
    }

    #[test]
    fn a_condition_that_undoes_two_joins_makes_both_inner() {
        let second = "LEFT JOIN ${source('mara')} AS m ON m.mandt = i.mandt AND m.matnr = i.matnr";
        let fixture = Fixture::new(&filtered("LEFT", &format!("{second}\nWHERE i.matkl = m.matkl")));
        let diff = fixture.diff(&fixture.fix_all(|finding| finding.rule == &RULE));
        assert!(diff.matches("+INNER JOIN").count() == 2 && !diff.contains("WHERE"), "{diff}");
    }

    #[test]
    fn a_condition_that_a_setting_may_leave_out_has_no_fix() {
        for clause in [
            "${sql_helper.buildDynamicWhere([tableConfig.all ? '' : `i.werks = '1000'`])}",
            "${ctx.when(!tableConfig.all, `WHERE i.werks = '1000'`)}",
        ] {
            let findings = Fixture::new(&filtered("LEFT", clause)).findings(&RULE);
            assert!(findings.len() == 1 && findings[0].fix.is_none(), "{clause}");
        }
    }
}
