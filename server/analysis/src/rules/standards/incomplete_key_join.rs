use cortex_model::conventions::SapQuery;
use cortex_model::render::Side;
use cortex_model::workspace::QueryView;
use cortex_sql::keywords::identifier;
use cortex_sql::syntax::{Clause, Join, JoinKind, TableId};

use super::joins::{JoinedPair, add_to_join, place_of, uncorrelated_pairs};
use super::partial_joins::{PartialJoin, partial_joins};
use super::text_joins::{OpenLanguage, open_languages};
use crate::edits::{Change, patterns, sql};
use crate::rules::{Check, Findings, Rule, Severity, quoted};

pub(super) static RULE: Rule = Rule {
    name: "incomplete-key-join",
    severity: Severity::Warning,
    summary: "A standard join that leaves out one of its fields, or a text table that is joined in every language.",
    explanation: "
        Rows then multiply: accounting documents repeat their numbers each year, and a text table has a row for each language.
        A join on other fields than the standard ones is not judged, and a language may be output instead of constrained. A text
        table counts on either side of a join and behind a plain CTE, but not where the query only asks whether it has a row.
        The fix adds the missing fields, or picks English.",
    wrong: "
        SELECT bkpf.blart AS document_type_blart
        FROM ${source('bseg')} AS bseg
        JOIN ${source('bkpf')} AS bkpf
          ON bseg.mandt = bkpf.mandt
          AND bseg.bukrs = bkpf.bukrs
          AND bseg.belnr = bkpf.belnr",
    right: "
        SELECT bkpf.blart AS document_type_blart
        FROM ${source('bseg')} AS bseg
        JOIN ${source('bkpf')} AS bkpf
          ON bseg.mandt = bkpf.mandt
          AND bseg.bukrs = bkpf.bukrs
          AND bseg.belnr = bkpf.belnr
          AND bseg.gjahr = bkpf.gjahr",
    checks: &[Check::Standard(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    let pairs = uncorrelated_pairs(view.query);
    partial_joins(view.query, &pairs).iter().for_each(|join| report_fields(findings, view, join));
    open_languages(view.query, &pairs).iter().for_each(|open| report_language(findings, view, open));
}

fn report_fields(findings: &mut Findings, view: QueryView, PartialJoin { pair, missing }: &PartialJoin) {
    let (joined, earlier) = (view.query.alias(pair.joined), view.query.alias(pair.earlier));
    let names = quoted(missing.iter().map(|(_, name)| name));
    let message = format!("`{joined}` is joined to `{earlier}` without {names}, so rows multiply");
    add_to_join(findings.report(place_of(view, pair.joined), message), view, pair, missing, Side::Right);
}

fn report_language(findings: &mut Findings, view: QueryView, OpenLanguage { pair, side, texts, field }: &OpenLanguage) {
    let query = view.query;
    let alias = query.alias(*side);
    let message = format!("`{alias}` has a row for each language, and `{field}` is neither constrained nor output");
    let report = findings.report(place_of(view, *side), message);
    let column = query.sap_table(*texts).and_then(|raw| query.offered_copy(*side, &raw.name, field));
    let Some(column) = column.filter(|_| !alias.is_empty()) else { return };
    let condition = patterns::in_english(&identifier(alias), &identifier(&column));
    let may_be_set =
        |clause: &Clause| sql::unprinted_after(view, clause.range.end()).is_some_and(|it| it.contains(&*column));
    let clause = filtering_clause(query, pair, *side).filter(|clause| !may_be_set(clause));
    if let Some(edits) =
        clause.and_then(|it| sql::add_conditions(view, it, std::slice::from_ref(&condition), Side::Right))
    {
        report.unsafe_change(format!("Add `{condition}`"), Change::of(view.path(), edits));
    }
}

/// The clause in which a condition on `table` drops rows of that table, and none that an outer join is there to keep.
fn filtering_clause(query: &SapQuery, pair: &JoinedPair, table: TableId) -> Option<Clause> {
    let filters = |join: &&Join| join.kind == JoinKind::Inner || join.kind == JoinKind::Left && table == pair.joined;
    let on = query.tree[pair.joined].join.as_ref().filter(filters).and_then(|join| join.on);
    on.or(query.tree[pair.select].filter.filter(|_| query.relation(table).is_some_and(|it| !it.is_optional)))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_no_fix, check_silent};

    #[test]
    fn adds_the_missing_field() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'bkpf')} AS bkpf
                                                                                             ^^^^ warning: `bkpf` is joined to `bseg` without `gjahr`, so rows multiply [unsafe: Join on `bseg.gjahr = bkpf.gjahr`]
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            +  AND bseg.gjahr = bkpf.gjahr
        "#]],
        );
    }

    #[test]
    fn looks_through_a_cte() {
        check_fix(
            &RULE,
            "
            WITH items AS (SELECT mandt, vbeln AS id, posnr AS item FROM ${source('vbap')})
            SELECT vbep.etenr AS schedule_line_etenr
            FROM items JOIN ${source('vbep')} AS vbep ON items.mandt = vbep.mandt AND items.id = vbep.vbeln",
            expect![[r#"
                definitions/example.js
                -FROM items JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbep')} AS vbep ON items.mandt = vbep.mandt AND items.id = vbep.vbeln
                +FROM items JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbep')} AS vbep ON items.mandt = vbep.mandt AND items.id = vbep.vbeln AND items.item = vbep.posnr
            "#]],
        );
    }

    #[test]
    fn picks_a_language() {
        let query = "
            SELECT makt.maktx AS description_maktx
            FROM ${source('mara')} AS mara
            LEFT JOIN ${source('makt')} AS makt ON mara.mandt = makt.mandt AND mara.matnr = makt.matnr";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'makt')} AS makt ON mara.mandt = makt.mandt AND mara.matnr = makt.matnr
                                                                                                  ^^^^ warning: `makt` has a row for each language, and `spras` is neither constrained nor output [unsafe: Add `makt.spras = 'E'`]
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            definitions/example.js
            -LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'makt')} AS makt ON mara.mandt = makt.mandt AND mara.matnr = makt.matnr
            +LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'makt')} AS makt ON mara.mandt = makt.mandt AND mara.matnr = makt.matnr AND makt.spras = 'E'
        "#]],
        );
    }

    #[test]
    fn a_language_may_be_output_or_filtered() {
        check_silent(
            &RULE,
            "
            SELECT makt.spras AS language_spras, makt.maktx AS description_maktx
            FROM ${source('mara')} AS mara
            LEFT JOIN ${source('makt')} AS makt ON mara.mandt = makt.mandt AND mara.matnr = makt.matnr",
        );
        check_silent(
            &RULE,
            "
            SELECT makt.maktx AS description_maktx
            FROM ${source('mara')} AS mara
            LEFT JOIN ${source('makt')} AS makt ON mara.mandt = makt.mandt AND mara.matnr = makt.matnr
            WHERE makt.spras IN UNNEST(['E', 'D'])",
        );
    }

    #[test]
    fn other_joins_and_other_constraints_are_not_judged() {
        check_silent(
            &RULE,
            "
            SELECT bkpf.blart AS document_type_blart
            FROM ${source('bseg')} AS bseg
            JOIN ${source('bkpf')} AS bkpf
              ON bseg.mandt = bkpf.mandt
              AND bseg.bukrs = bkpf.bukrs
              AND bseg.augbl = bkpf.belnr",
        );
        check_silent(
            &RULE,
            "
            SELECT bkpf.blart AS document_type_blart
            FROM ${source('bseg')} AS bseg
            JOIN ${source('bkpf')} AS bkpf
              ON bseg.mandt = bkpf.mandt
              AND bseg.bukrs = bkpf.bukrs
              AND bseg.belnr = bkpf.belnr
              AND bkpf.gjahr = EXTRACT(YEAR FROM bseg.augdt)",
        );
        check_silent(
            &RULE,
            "
            WITH counts AS (SELECT mandt, vbeln, COUNT(*) AS line_count FROM ${source('vbep')} GROUP BY 1, 2)
            SELECT counts.line_count FROM ${source('vbap')} AS vbap JOIN counts USING (mandt, vbeln)",
        );
    }

    #[test]
    fn a_table_may_take_its_key_from_two_others() {
        check_silent(
            &RULE,
            "
            SELECT vbrp.vbeln AS invoice_vbeln
            FROM ${source('vbap')} AS vbap
            JOIN ${source('lips')} AS lips ON lips.vgbel = vbap.vbeln AND lips.vgpos = vbap.posnr
            JOIN ${source('vbrp')} AS vbrp ON vbrp.aubel = vbap.vbeln AND vbrp.vgbel = lips.vbeln AND vbrp.vgpos = lips.posnr",
        );
    }

    #[test]
    fn a_text_table_may_come_first() {
        let query = |join: &str, rest: &str| {
            format!(
                "SELECT makt.maktx AS description_maktx FROM ${{source('makt')}} AS makt {join} ${{source('mara')}} AS mara
ON mara.mandt = makt.mandt AND mara.matnr = makt.matnr
{rest}"
            )
        };
        check_fix(
            &RULE,
            &query("JOIN", ""),
            expect![[r#"
            definitions/example.js
            -ON mara.mandt = makt.mandt AND mara.matnr = makt.matnr
            +ON mara.mandt = makt.mandt AND mara.matnr = makt.matnr AND makt.spras = 'E'
        "#]],
        );
        check_fix(
            &RULE,
            &query("LEFT JOIN", "WHERE makt.matnr != ''"),
            expect![[r#"
            definitions/example.js
            +AND makt.spras = 'E'
        "#]],
        );
        check_no_fix(&RULE, &query("FULL JOIN", "WHERE makt.matnr != ''"));
        check_silent(&RULE, &query("JOIN", "WHERE makt.spras = 'D'"));
    }

    #[test]
    fn follows_a_text_table_through_a_cte() {
        let query = |texts: &str| {
            format!(
                "WITH texts AS ({texts})
SELECT texts.maktx AS description_maktx FROM ${{source('mara')}} AS mara
LEFT JOIN texts ON mara.mandt = texts.mandt AND mara.matnr = texts.matnr"
            )
        };
        check_fix(
            &RULE,
            &query("SELECT mandt, matnr, spras AS language, maktx FROM ${source('makt')}"),
            expect![[r#"
            definitions/example.js
            -LEFT JOIN texts ON mara.mandt = texts.mandt AND mara.matnr = texts.matnr
            +LEFT JOIN texts ON mara.mandt = texts.mandt AND mara.matnr = texts.matnr AND texts.language = 'E'
        "#]],
        );
        check_no_fix(&RULE, &query("SELECT mandt, matnr, maktx FROM ${source('makt')}"));
        check_silent(&RULE, &query("SELECT mandt, matnr, maktx FROM ${source('makt')} WHERE spras = 'E'"));
        check_silent(&RULE, &query("SELECT * FROM (SELECT * FROM ${source('makt')}) WHERE spras = 'E'"));
        check_silent(&RULE, &query("SELECT mandt, matnr, MAX(maktx) AS maktx FROM ${source('makt')} GROUP BY 1, 2"));
    }

    #[test]
    fn a_search_in_every_language_multiplies_nothing() {
        let from = "FROM ${source('mara')} AS mara LEFT JOIN ${source('makt')} AS makt USING (mandt, matnr)";
        for query in [
            format!("SELECT DISTINCT mara.mtart AS type_mtart {from} WHERE makt.maktx LIKE '%STEEL%'"),
            format!("SELECT mara.mtart AS type_mtart {from} WHERE makt.maktx LIKE '%STEEL%' GROUP BY 1"),
            format!("SELECT mara.mtart AS type_mtart {from} WHERE makt.maktx IS NULL"),
            format!("SELECT EXISTS (SELECT 1 {from} WHERE makt.maktx LIKE '%STEEL%') AS has_steel"),
        ] {
            check_silent(&RULE, &query);
        }
    }

    #[test]
    fn a_cte_that_picks_one_item_is_joined_by_its_document() {
        check_silent(
            &RULE,
            "
            WITH earliest AS (
              SELECT mandt, ebeln, ebelp, eindt FROM ${source('eket')}
              QUALIFY ROW_NUMBER() OVER (PARTITION BY mandt, ebeln ORDER BY eindt) = 1
            )
            SELECT earliest.eindt AS first_date_eindt FROM ${source('ekpo')} AS ekpo JOIN earliest USING (mandt, ebeln)",
        );
    }

    #[test]
    fn a_range_of_years_does_not_stand_in_for_the_year() {
        let filtered = |condition: &str| format!("{} WHERE {condition}", RULE.wrong);
        assert_eq!(Fixture::new(&filtered("bkpf.gjahr >= '2020'")).findings(&RULE).len(), 1);
        check_silent(&RULE, &filtered("bkpf.gjahr BETWEEN bseg.gjahr AND bseg.auggj"));
    }

    #[test]
    fn a_using_list_takes_no_name_that_two_earlier_tables_have() {
        let query = "
            SELECT bkpf.blart AS document_type_blart
            FROM ${source('bseg')} AS bseg
            CROSS JOIN (SELECT 2024 AS gjahr) AS current_year
            JOIN ${source('bkpf')} AS bkpf USING (mandt, bukrs, belnr)";
        let findings = Fixture::new(query).findings(&RULE);
        assert_eq!(findings.iter().map(|finding| finding.fix.is_some()).collect::<Vec<_>>(), [false]);
    }
}
