use super::joins::{JoinedPair, add_to_join, joined_pairs};
use crate::definition::QueryView;
use crate::query::{OfferedColumn, Query};
use crate::render::Side;
use crate::rules::{Check, Findings, Rule, Severity};
use crate::sap::{self, CLIENT_NAMES, Kind};
use crate::syntax::sql::TableId;
use crate::text::Name;

pub(super) static RULE: Rule = Rule {
    name: "missing-client-join",
    severity: Severity::Warning,
    summary: "A join of two client-dependent tables that does not match the client.",
    explanation: "
        The foundation holds every client, and document numbers repeat among them, so rows multiply and mix. The client may be
        called `mandt`, `client` or `rclnt`, may come through a CTE or a product, and may be matched in `WHERE`. Cross-client
        tables such as `tcurx` are exempt. The fix adds the condition first.",
    wrong: "
        SELECT vbak.kunnr AS customer_kunnr
        FROM ${source('vbap')} AS vbap
        JOIN ${source('vbak')} AS vbak ON vbap.vbeln = vbak.vbeln",
    right: "
        SELECT vbak.kunnr AS customer_kunnr
        FROM ${source('vbap')} AS vbap
        JOIN ${source('vbak')} AS vbak ON vbap.mandt = vbak.mandt AND vbap.vbeln = vbak.vbeln",
    checks: &[Check::Standard(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    let query = view.query;
    let mut reported = None;
    for pair in joined_pairs(query) {
        let JoinedPair { earlier, joined, .. } = pair;
        if reported == Some(joined) || matches_client(query, &pair) {
            continue;
        }
        let Some(clients) = client_of(query, joined).and_then(|own| Some((client_of(query, earlier)?, own))) else {
            continue;
        };
        if !is_one_client(query, &pair) {
            reported = Some(joined);
            let message = format!(
                "`{}` is joined to `{}` without the client, so rows of different clients meet",
                query.alias(joined),
                query.alias(earlier)
            );
            let report = findings.report(view.source(pair.range(query)), message);
            add_to_join(report, view, &pair, &[clients], Side::Left);
        }
    }
}

/// Whether a condition compares the joined table's client with anything but itself.
fn matches_client(query: &Query, pair: &JoinedPair) -> bool {
    let is_client = |column| {
        CLIENT_NAMES.iter().any(|name| sap::has_suffix(&query[column].name, name))
            || query.field_kind(column) == Some(Kind::Client)
    };
    let is_merged = query.using_columns(pair.joined).iter().any(|it| it.right.column().is_some_and(is_client));
    is_merged
        || pair.terms(query).any(|term| {
            let reads: Vec<_> = query.reads_in(term).collect();
            reads.iter().any(|read| read.table == pair.joined)
                && reads.iter().any(|read| is_client(read.column))
                && reads.iter().any(|read| read.table != pair.joined)
        })
}

/// Whether filters, here or in CTEs, hold both sides to a client.
fn is_one_client(query: &Query, pair: &JoinedPair) -> bool {
    let held = query.held_by(pair.select, &[]);
    let clients = || held.columns().filter(|column| query.field_kind(*column) == Some(Kind::Client));
    let is_held =
        |table| query.base_tables(table).iter().any(|base| clients().any(|it| query.stored_in(it) == Some(*base)));
    is_held(pair.earlier) && is_held(pair.joined)
}

fn client_of(query: &Query, table: TableId) -> Option<Name> {
    if let Some(raw) = query.sap_table(table) {
        return raw.client.clone();
    }
    // The columns of a set operation copy no one field, but keep their names.
    let is_client = |column: &OfferedColumn| match &column.field {
        Some(field) => field.table.client.as_ref() == Some(&field.name),
        None => sap::has_suffix(&column.name, "mandt"),
    };
    Some(query.offered_columns(table).into_iter().find(is_client)?.name)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn adds_the_client_first() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbak')} AS vbak ON vbap.vbeln = vbak.vbeln
                                                                                             ^^^^ warning: `vbak` is joined to `vbap` without the client, so rows of different clients meet [unsafe: Join on `vbap.mandt = vbak.mandt`]
        "#]],
        );
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            definitions/example.js
            -JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbak')} AS vbak ON vbap.vbeln = vbak.vbeln
            +JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbak')} AS vbak ON vbap.mandt = vbak.mandt AND vbap.vbeln = vbak.vbeln
        "#]],
        );
    }

    #[test]
    fn knows_each_spelling_and_looks_through_ctes() {
        check_fix(
            &RULE,
            "
            WITH customers AS (SELECT mandt AS system, adrnr FROM ${source('kna1')})
            SELECT adrc.city1 AS city_city1
            FROM customers
            LEFT JOIN ${source('adrc')} AS adrc
              ON customers.adrnr = adrc.addrnumber",
            expect![[r#"
                definitions/example.js
                -  ON customers.adrnr = adrc.addrnumber
                +  ON customers.system = adrc.client
                +  AND customers.adrnr = adrc.addrnumber
            "#]],
        );
    }

    #[test]
    fn extends_a_using_list() {
        check_fix(
            &RULE,
            "SELECT vbak.kunnr AS customer_kunnr FROM ${source('vbap')} AS vbap JOIN ${source('vbak')} AS vbak USING (vbeln)",
            expect![[r#"
                definitions/example.js
                -SELECT vbak.kunnr AS customer_kunnr FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbap')} AS vbap JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbak')} AS vbak USING (vbeln)
                +SELECT vbak.kunnr AS customer_kunnr FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbap')} AS vbap JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbak')} AS vbak USING (mandt, vbeln)
            "#]],
        );
    }

    #[test]
    fn a_client_that_is_compared_with_itself_is_not_matched() {
        check(
            &RULE,
            "
            SELECT vbak.kunnr AS customer_kunnr
            FROM ${source('vbap')} AS vbap
            JOIN ${source('vbak')} AS vbak ON vbak.mandt = vbak.mandt AND vbap.vbeln = vbak.vbeln",
            expect![[r#"
                example.js: JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbak')} AS vbak ON vbak.mandt = vbak.mandt AND vbap.vbeln = vbak.vbeln
                                                                                                 ^^^^ warning: `vbak` is joined to `vbap` without the client, so rows of different clients meet [unsafe: Join on `vbap.mandt = vbak.mandt`]
            "#]],
        );
    }

    #[test]
    fn where_and_constants_match_it_too() {
        check_silent(
            &RULE,
            "
            SELECT vbak.kunnr AS customer_kunnr
            FROM ${source('vbap')} AS vbap
            JOIN ${source('vbak')} AS vbak ON vbap.vbeln = vbak.vbeln WHERE vbak.mandt = vbap.mandt",
        );
        check_silent(
            &RULE,
            "
            SELECT vbak.kunnr AS customer_kunnr
            FROM ${source('vbap')} AS vbap
            JOIN ${source('vbak')} AS vbak ON vbap.vbeln = vbak.vbeln AND vbak.mandt = '100' WHERE vbap.mandt = '100'",
        );
    }

    #[test]
    fn cross_client_tables_have_none_whatever_their_annotation_says() {
        check_silent(
            &RULE,
            "
            SELECT tcurx.currdec AS decimals_currdec, t002.laiso AS language_laiso
            FROM ${source('kna1')} AS kna1
            LEFT JOIN ${source('tcurx')} AS tcurx ON tcurx.currkey = kna1.uwaer
            LEFT JOIN ${source('t002')} AS t002 ON t002.spras = kna1.spras
            //- tcurx.fields
            mandt currkey currdec",
        );
    }

    #[test]
    fn finds_the_client_of_a_union() {
        check_fix(
            &RULE,
            "
            WITH buyers AS (SELECT mandt, kunnr FROM ${source('vbak')} UNION ALL SELECT mandt, kunrg FROM ${source('vbrk')})
            SELECT kna1.name1 AS name_name1
            FROM buyers JOIN ${source('kna1')} AS kna1
              ON buyers.kunnr = kna1.kunnr",
            expect![[r#"
                definitions/example.js
                -  ON buyers.kunnr = kna1.kunnr
                +  ON buyers.mandt = kna1.mandt
                +  AND buyers.kunnr = kna1.kunnr
            "#]],
        );
    }
}
