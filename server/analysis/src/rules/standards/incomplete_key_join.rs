use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::joins::{JoinedPair, add_to_join, joined_pairs};
use crate::bigquery::identifier;
use crate::definition::QueryView;
use crate::edits::{Change, patterns, sql};
use crate::query::{Query, Read, SapField};
use crate::render::Side;
use crate::rules::{Check, Findings, Rule, Severity, quoted};
use crate::sap::Kind;
use crate::syntax::sql::{ItemKind, TableId};
use crate::text::Name;

pub(super) static RULE: Rule = Rule {
    name: "incomplete-key-join",
    severity: Severity::Warning,
    summary: "A standard join that leaves out one of its fields, or a text table that is joined in every language.",
    explanation: "
        Rows then multiply: accounting documents repeat their numbers each year, and a text table has a row for each language.
        A join on other fields than the standard ones is not judged, and a language may be output instead of constrained. The
        fix adds the missing fields, or picks English.",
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
    let query = view.query;
    let pairs = joined_pairs(query);
    let mut reported = FxHashSet::default();
    // A table that is joined to two others by their keys may take a field from either.
    let has_second_partner = |pair: &JoinedPair| {
        let is_keyed = |other: &JoinedPair| other.equal.iter().any(|(_, own)| !is_implied(query, *own));
        pairs.iter().any(|other| other.joined == pair.joined && other.earlier != pair.earlier && is_keyed(other))
    };
    for pair in pairs.iter().filter(|pair| !has_second_partner(pair)) {
        let Some(missing) = missing_fields(query, pair).filter(|it| !it.is_empty() && reported.insert(pair.joined))
        else {
            continue;
        };
        let (joined, earlier, names) =
            (query.alias(pair.joined), query.alias(pair.earlier), quoted(missing.iter().map(|it| &it.1)));
        let report = findings.report(
            view.source(pair.range(query)),
            format!("`{joined}` is joined to `{earlier}` without {names}, so rows multiply"),
        );
        add_to_join(report, view, pair, &missing, Side::Right);
    }
    for pair in pairs.iter().unique_by(|pair| pair.joined) {
        check_language(findings, view, pair);
    }
}

/// The columns of each side that the standard join has and this one lacks. Nothing if it is no standard join.
fn missing_fields(query: &Query, pair: &JoinedPair) -> Option<Vec<(Name, Name)>> {
    let equal = pair.equal.iter().filter(|(_, right)| !is_implied(query, *right));
    let fields: Vec<_> = equal
        .map(|(left, right)| query.sap_field(left.column).zip(query.sap_field(right.column)))
        .collect::<Option<_>>()?;
    let (left, right) = fields.first()?;
    let join = left.table.join_to(&right.table)?;
    let is_standard = |(from, to): &(SapField, SapField)| {
        from.table.name == join.from
            && to.table.name == join.to
            && join.fields.contains(&(from.name.clone(), to.name.clone()))
    };
    fields.iter().all(is_standard).then_some(())?;

    let absent = join.fields.iter().filter(|(_, to)| fields.iter().all(|(_, present)| present.name != *to));
    let offered = absent.filter_map(|(from, to)| {
        Some((query.offered_copy(pair.earlier, &join.from, from)?, query.offered_copy(pair.joined, &join.to, to)?))
    });
    Some(offered.filter(|(from, to)| !is_constrained(query, pair, from, to)).collect())
}

fn is_implied(query: &Query, read: Read) -> bool {
    matches!(query.field_kind(read.column), Some(Kind::Client | Kind::Language))
}

/// Whether the field is dealt with in another way: by a constant, a range, or a join to a third table.
fn is_constrained(query: &Query, pair: &JoinedPair, from: &str, to: &str) -> bool {
    let is = |read: Read, table: TableId, name: &str| {
        read.table == table && query[read.column].name.eq_ignore_ascii_case(name)
    };
    let is_pinned_inside = || {
        let held = query.held_by(pair.select, &[]);
        let columns = [(pair.earlier, from), (pair.joined, to)]
            .map(|(table, name)| query.inner_query(table).and_then(|it| query.output_of(it).get(name)));
        columns.into_iter().flatten().any(|column| held.has(query.original(column)))
    };
    pair.terms(query).flat_map(|term| query.reads_in(term)).any(|read| is(read, pair.joined, to))
        || query
            .join_terms(pair.joined)
            .into_iter()
            .flat_map(|term| query.reads_in(term))
            .any(|read| is(read, pair.earlier, from))
        || query.using_columns(pair.joined).iter().any(|column| column.name.is(to))
        || is_pinned_inside()
}

fn check_language(findings: &mut Findings, view: QueryView, pair: &JoinedPair) {
    let (query, table, select) = (view.query, pair.joined, &view.tree[pair.select]);
    let Some(language) = query.sap_table(table).and_then(|raw| raw.language.as_ref()) else { return };
    let is_language = |read: Read| read.table == table && query[read.column].name == *language;
    let is_read = view.tree.all_exprs().filter_map(|(expr, _)| query.binding(expr).read()).any(is_language)
        || query.equal_reads(pair.select).into_iter().any(|(read, _)| is_language(read));
    let may_output = |kind: &ItemKind| match kind {
        ItemKind::Star(star) => star.qualifier.is_none_or(|it| query.binding(it).table() == Some(table)),
        ItemKind::Expr { .. } => false,
        ItemKind::Unknown => true,
    };
    let picks_one = select.qualify.is_some()
        || view.tree.late_exprs(pair.select).any(|it| {
            view.tree.is_window_call(it)
                || view.tree.is_aggregate(it) && query.reads_in(it).any(|read| read.table == table)
        });
    if is_read
        || picks_one
        || select.items.iter().any(|item| may_output(&item.kind))
        || query.problems.iter().any(|it| it.select == pair.select)
    {
        return;
    }
    let message = format!(
        "`{}` has a row for each language, and `{language}` is neither constrained nor output",
        query.alias(table)
    );
    let report = findings.report(view.source(pair.range(query)), message);
    let condition = patterns::in_english(&identifier(query.alias(table)), language);
    let on = view.tree[table].join.as_ref().and_then(|join| join.on);
    if let Some(edits) = on.and_then(|on| sql::add_conditions(view, on, std::slice::from_ref(&condition), Side::Right))
    {
        let change = Change::of(view.path(), edits);
        report.unsafe_change(format!("Add `{condition}`"), change);
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent};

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
}
