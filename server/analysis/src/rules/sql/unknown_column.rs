use cortex_model::render::Role;
use cortex_model::sap::{self, Listing};
use cortex_model::text::{Name, TextRange, nearest};
use cortex_model::workspace::{QueryView, TableView};
use cortex_sql::resolve::{Problem, ProblemKind};
use cortex_sql::syntax::{Alteration, Ddl, DdlClause, SelectId, StatementKind, TableId, has_hole};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::offer_name;
use crate::rules::{Check, Findings, Rule, Severity, did_you_mean, quoted};

pub(super) static RULE: Rule = Rule {
    name: "unknown-column",
    severity: Severity::Error,
    summary: "A column that its table, CTE or upstream product lacks, or a field that its struct lacks.",
    explanation: "
        It is a warning where only a foundation annotation lists a table's fields, as those lists are approximate, and
        then never for ZZ or YY fields. Built-in knowledge alone reports nothing. The fix takes the nearest name.",
    wrong: "
        WITH companies AS (SELECT bukrs FROM ${source('t001')})
        SELECT companies.bukr AS company_code_bukrs
        FROM companies",
    right: "
        WITH companies AS (SELECT bukrs FROM ${source('t001')})
        SELECT companies.bukrs AS company_code_bukrs
        FROM companies",
    checks: &[Check::Query(check), Check::Table(check_alterations)],
};

/// Looking for the nearest of thousands of names is not worth it for thousands of findings.
const MAX_SUGGESTIONS: usize = 50;

fn check(findings: &mut Findings, view: QueryView) {
    let mut without_tables = FxHashSet::default();
    for (count, Problem { select, name, range, kind }) in view.query.problems.iter().enumerate() {
        if let ProblemKind::UnknownField { fields } = kind {
            let near = nearest(name, fields);
            let message = format!("this struct has no field `{name}`{}", did_you_mean(near));
            offer_name(findings.report(view.source(*range), message), view, &[*range], near.map(Name::as_str));
        }
        // `excluded-field` and `slash-in-name` name the cause of those.
        let has_own_rule = sap::is_data_aging(name) || name.contains('/');
        let (ProblemKind::UnknownColumn { tables }, false) = (kind, has_own_rule) else { continue };
        // Where `FROM` is yet to be typed, that is the one mistake.
        if view.query.tables_of(*select).is_empty() && !without_tables.insert(*select) {
            continue;
        }
        let near = (count < MAX_SUGGESTIONS).then(|| suggestion(view, tables, name)).flatten();
        let advice = match near {
            None if reads_own_item(view, *select, name, *range) => {
                "; only HAVING, QUALIFY, ORDER BY and a whole key of GROUP BY can read this select's own names"
                    .to_owned()
            }
            _ => did_you_mean(near.as_ref()),
        };
        let names = tables.iter().map(|table| view.query.alias(*table)).filter(|alias| !alias.is_empty()).collect_vec();
        let message = match names[..] {
            [only] if tables.len() == 1 => format!("`{only}` has no column `{name}`{advice}"),
            [_, _, ..] => format!("none of {} has a column `{name}`{advice}", quoted(names)),
            _ => format!("there is no column `{name}` here{advice}"),
        };
        let report = findings.report(view.source(*range), message);
        if tables.iter().any(|table| is_approximate(view, *table)) {
            report.severity(Severity::Warning);
        }
        offer_name(report, view, &[*range], near.as_deref());
    }
}

/// After a full run, a table has its query's columns and no others.
fn check_alterations(findings: &mut Findings, table: TableView) {
    let after = || table.queries().filter(|view| view.query.sql.role == Role::PostOp && !view.query.sql.incremental);
    let may_add_columns = |view: QueryView| {
        let is_unseen = |statement: &StatementKind| {
            use StatementKind::{Call, ExecuteImmediate, Unread};
            matches!(statement, Call { .. } | ExecuteImmediate { .. } | Unread)
        };
        view.tree.all_statements().any(|statement| is_unseen(&statement.kind)) || has_hole(view.sql())
    };
    let summary = &table.table.summary;
    if !summary.complete || after().any(may_add_columns) {
        return;
    }
    for view in after() {
        // A branch or a block may test for the column, or catch the error.
        let is_at_top = |ddl: &&Ddl| {
            let mut top = view.tree.statements.iter();
            top.any(|statement| matches!(&statement.kind, StatementKind::Ddl(it) if std::ptr::eq(&**it, *ddl)))
        };
        for ddl in view.own_ddl().filter(is_at_top) {
            let drops = ddl.clauses.iter().any(|it| matches!(it, DdlClause::Action(Alteration::DropColumn { .. })));
            for (column, is_guarded) in ddl.altered_columns() {
                if !is_guarded && summary.column(&column.name).is_none() {
                    let near = nearest(&column.name, summary.columns().map(|it| &it.name)).filter(|_| !drops);
                    let message = format!("`{}` has no column `{}`{}", table.name(), column.name, did_you_mean(near));
                    let report = findings.report(view.source(column.range), message);
                    offer_name(report, view, &[column.range], near.map(Name::as_str));
                }
            }
        }
    }
}

/// Whether a bare name is that of another item of its select.
fn reads_own_item(view: QueryView, select: SelectId, name: &str, range: TextRange) -> bool {
    let is_qualified = view.sql()[..range.start().into()].ends_with('.');
    let item = view.query.select_output(select).get(name).and_then(|column| view.query.item_of(column));
    !is_qualified && item.is_some_and(|(_, item)| !item.range.contains_range(range))
}

/// A close name, another spelling of the client, or the suffixed name that an upstream product has given to a SAP field.
fn suggestion(view: QueryView, tables: &[TableId], name: &str) -> Option<Name> {
    let names =
        tables.iter().flat_map(|table| view.query.offered_columns(*table)).map(|column| column.name).collect_vec();
    let suffixed = names.iter().filter(|column| sap::has_suffix(column, name)).exactly_one().ok().cloned();
    let is_client = |name: &str| sap::CLIENT_NAMES.iter().any(|client| client.eq_ignore_ascii_case(name));
    let client = || names.iter().find(|column| is_client(name) && is_client(column)).cloned();
    suffixed.or_else(client).or_else(|| nearest(name, names))
}

fn is_approximate(view: QueryView, table: TableId) -> bool {
    // A pipe or a pivot can rule a column out without knowing all that it passes on.
    let passes_on_unknown = view.query.inner_query(table).is_some_and(|inner| !view.query.output_of(inner).complete);
    passes_on_unknown || view.query.sap_table(table).is_some_and(|raw| raw.listing != Listing::Export)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_no_fix, check_silent};

    #[test]
    fn a_misspelling_is_reported_where_it_is_and_not_in_its_readers() {
        let query = "
            WITH one AS (SELECT 1 AS total), two AS (SELECT totl FROM one)
            SELECT two.total FROM two JOIN (SELECT 1 FROM one JOIN one AS again USING (tota)) ON TRUE";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: WITH one AS (SELECT 1 AS total), two AS (SELECT totl FROM one)
                                                                        ^^^^ error: `one` has no column `totl`; did you mean `total`? [unsafe: Change to `total`]
            example.js: SELECT two.total FROM two JOIN (SELECT 1 FROM one JOIN one AS again USING (tota)) ON TRUE
                                                                                                   ^^^^ error: `one` has no column `tota`; did you mean `total`? [unsafe: Change to `total`]
        "#]],
        );
    }

    #[test]
    fn an_annotation_gives_a_warning_but_not_for_custom_fields() {
        check(
            &RULE,
            "
            SELECT t001.bukrz AS code_bukrs, nope AS other, t001.zz_region AS region_zz_region, yy_site AS site_yy_site
            FROM ${source('t001')} AS t001
            //- t001.fields
            mandt bukrs",
            expect![[r#"
                example.js: SELECT t001.bukrz AS code_bukrs, nope AS other, t001.zz_region AS region_zz_region, yy_site AS site_yy_site
                                        ^^^^^ warning: `t001` has no column `bukrz`; did you mean `bukrs`? [unsafe: Change to `bukrs`]
                example.js: SELECT t001.bukrz AS code_bukrs, nope AS other, t001.zz_region AS region_zz_region, yy_site AS site_yy_site
                                                             ^^^^ warning: `t001` has no column `nope`
            "#]],
        );
    }

    #[test]
    fn a_post_operation_alters_only_columns_that_are_there() {
        let findings = |alteration: &str| {
            let action = "publish('a', { type: 'table', schema: 'products' }).query('SELECT 1 AS total')";
            let after = format!(".postOps((ctx) => `ALTER TABLE ${{ctx.self()}} {alteration}`);");
            Fixture::new(&format!("//- definitions/a.js\n{action}{after}")).findings(&RULE).len()
        };
        for wrong in ["ADD PRIMARY KEY (totl) NOT ENFORCED", "ALTER COLUMN totl DROP NOT NULL", "DROP COLUMN totl"] {
            assert_eq!((findings(wrong), findings(&wrong.replace("totl", "TOTAL"))), (1, 0), "{wrong}");
        }
        assert_eq!(findings("DROP COLUMN IF EXISTS old"), 0);
        assert_eq!(findings("ADD COLUMN more INT64; ALTER TABLE ${ctx.self()} ALTER COLUMN more DROP NOT NULL"), 0);
    }

    #[test]
    fn built_in_knowledge_reports_nothing() {
        check_silent(&RULE, "SELECT t001.nope AS a_nope, other AS b_other FROM ${source('t001')} AS t001");
    }

    #[test]
    fn suggests_the_name_that_a_field_has_upstream() {
        check_fix(
            &RULE,
            "
            //- codes.sql view
            SELECT companies.bukrs AS company_code_bukrs FROM ${product('companies')} AS companies
            //- companies.sql view
            SELECT bukrs AS company_code_bukrs FROM ${source('t001')}",
            expect![[r#"
                definitions/codes.js
                -SELECT companies.bukrs AS company_code_bukrs FROM ${ctx.ref(moduleConfig.targetDatasetId, 'companies')} AS companies
                +SELECT companies.company_code_bukrs AS company_code_bukrs FROM ${ctx.ref(moduleConfig.targetDatasetId, 'companies')} AS companies
            "#]],
        );
    }

    #[test]
    fn a_selects_own_names_are_visible_only_in_late_clauses() {
        check(
            &RULE,
            "
            WITH numbers AS (SELECT 1 AS n)
            SELECT n + 1 AS successor FROM numbers
            WHERE successor > 0
            GROUP BY successor HAVING successor > 1 ORDER BY successor",
            expect![[r#"
                example.js: WHERE successor > 0
                                  ^^^^^^^^^ error: `numbers` has no column `successor`; only HAVING, QUALIFY, ORDER BY and a whole key of GROUP BY can read this select's own names
            "#]],
        );
    }

    #[test]
    fn follows_stars_with_their_exceptions() {
        check(
            &RULE,
            "
            WITH a AS (SELECT 1 AS x, 2 AS y), b AS (SELECT * EXCEPT (y, z) FROM a JOIN (SELECT 1 AS x) USING (x))
            SELECT x, y FROM b",
            expect![[r#"
                example.js: WITH a AS (SELECT 1 AS x, 2 AS y), b AS (SELECT * EXCEPT (y, z) FROM a JOIN (SELECT 1 AS x) USING (x))
                                                                                         ^ error: there is no column `z` here
                example.js: SELECT x, y FROM b
                                      ^ error: `b` has no column `y`
            "#]],
        );
    }

    #[test]
    fn knows_variables_offsets_and_pseudo_columns() {
        check_silent(
            &RULE,
            "
            //- definitions/days.sqlx
            config { type: \"table\" }
            pre_operations {
              DECLARE d DATE DEFAULT NULL; -- note }
            }
            SELECT d AS x, n, position, _PARTITIONTIME AS loaded
            FROM UNNEST(GENERATE_ARRAY(1, 3)) AS n WITH OFFSET AS position",
        );
    }

    #[test]
    fn a_typo_after_pre_operations_is_on_its_own_line() {
        check(
            &RULE,
            "
            //- definitions/days.sqlx
            config { type: \"table\" }
            pre_operations {
              DECLARE d DATE DEFAULT NULL; -- note }
            }
            SELECT dd AS x",
            expect![[r#"
                days.sqlx: SELECT dd AS x
                                  ^^ error: there is no column `dd` here
            "#]],
        );
    }

    #[test]
    fn ctes_that_double_their_columns_or_lineage_are_resolved_quickly() {
        let steps = (1..200).map(|n| {
            format!(", s{n} AS (SELECT *, * FROM s{0}), t{n} AS (SELECT a + b AS a, a - b AS b FROM t{0})", n - 1)
        });
        let start = "WITH s0 AS (SELECT 1 AS a), t0 AS (SELECT dmbtr AS a, wrbtr AS b FROM ${source('bseg')})";
        check_silent(&RULE, &format!("{start}{} SELECT t199.a FROM t199, s199", steps.collect::<String>()));
    }

    #[test]
    fn offers_the_client_as_the_table_spells_it() {
        check_fix(
            &RULE,
            "SELECT adrc.mandt AS client_mandt FROM ${source('adrc')} AS adrc\n//- adrc.fields\nclient addrnumber",
            expect![[r#"
                definitions/example.js
                -SELECT adrc.mandt AS client_mandt FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'adrc')} AS adrc
                +SELECT adrc.client AS client_mandt FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'adrc')} AS adrc
            "#]],
        );
    }

    #[test]
    fn a_select_without_its_from_is_reported_once() {
        check(
            &RULE,
            "SELECT first AS a, second AS b",
            expect![[r#"
            example.js: SELECT first AS a, second AS b
                               ^^^^^ error: there is no column `first` here
        "#]],
        );
    }

    #[test]
    fn an_item_that_is_being_typed_may_yet_get_the_name() {
        let query = "
            WITH totals AS (
              SELECT
                SUM(1)
                MAX(2) AS most
            )
            SELECT total FROM totals";
        check(&RULE, query, expect![""]);
    }

    #[test]
    fn readers_may_use_a_column_that_a_post_operation_adds() {
        check_silent(
            &RULE,
            "SELECT a, b FROM ${product('t')}
//- definitions/t.js
publish('t', { type: 'table', schema: 'products' }).query('SELECT 1 AS a')
  .postOps((ctx) => `ALTER TABLE ${ctx.self()} ADD COLUMN b INT64`);",
        );
    }

    #[test]
    fn a_drop_gets_no_other_column_and_may_be_tested_for() {
        let after = |statement: &str| {
            let action = "publish('a', { type: 'table', schema: 'products' }).query('SELECT 1 AS total')";
            format!("//- definitions/a.js\n{action}.postOps((ctx) => `{statement}`);")
        };
        let drop = "ALTER TABLE ${ctx.self()} DROP COLUMN total2";
        check_no_fix(&RULE, &after(drop));
        check_silent(&RULE, &after(&format!("IF RAND() > 2 THEN {drop}; END IF")));
    }
}
