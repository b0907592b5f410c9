use expect_test::{Expect, expect};

use crate::fixture::Fixture;
use crate::ide;

#[track_caller]
fn check(new: &str, fixture: &str, expected: Expect) {
    let fixture = Fixture::new(fixture);
    let (path, offset) = fixture.cursor();
    match ide::rename(&fixture.snapshot, path, offset, new) {
        Ok(change) => {
            let change = change.expect("a name at the cursor");
            expected.assert_eq(&fixture.diff(&change));
            let renamed = fixture.changed(&change);
            fixture.assert_nothing_new(&renamed);
            renamed.export("rename");
        }
        Err(refusal) => expected.assert_eq(&refusal.0),
    }
}

#[track_caller]
fn check_file(old: &str, new: &str, fixture: &str, expected: Expect) {
    let fixture = Fixture::new(fixture);
    let (old, new) = (Fixture::path(old), Fixture::path(new));
    let mut change = match ide::rename_file(&fixture.snapshot, &old, &new) {
        Ok(change) => change,
        Err(refusal) => return expected.assert_eq(&refusal.0),
    };
    expected.assert_eq(&fixture.diff(&change));
    if !change.is_empty() {
        change.renamed.push((old, new));
        let renamed = fixture.changed(&change);
        fixture.assert_nothing_new(&renamed);
        renamed.export("rename-file");
    }
}

const STAMPS: &str = "IFNULL(t001.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')) AS source_last_updated_at, \
                      CURRENT_TIMESTAMP() AS bq_loaded_at";

/// A product `companies`, with the cursor on its column `code_bukrs`, and further files.
fn with_companies(rest: &str) -> String {
    format!(
        "//- companies.sql view\nSELECT t001.mandt AS client_mandt, t001.bukrs AS code$0_bukrs, t001.waers AS currency_waers\n\
         FROM ${{source('t001')}} AS t001\n{}",
        rest.lines().map(|line| format!("{}\n", line.trim_start())).collect::<String>()
    )
}

#[test]
fn an_output_column_takes_its_key_annotation_and_settings_along() {
    let fixture = format!(
        "
        //- companies.sql incremental code_bukrs
        SELECT
          t001.bukrs AS code_bukrs$0,
          {STAMPS}
        FROM ${{source('t001')}} AS t001
        ${{sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['t001'])])}}
        QUALIFY ROW_NUMBER() OVER (PARTITION BY CODE_BUKRS ORDER BY t001.waers) = 1
        //- table_settings.default.yaml
        common:
          companies:
            materializationType: incremental
            clusterDetails: {{ columns: [\"code_bukrs\"] }}"
    );
    check(
        "company_bukrs",
        &fixture,
        expect![[r#"
        annotations/companies.yaml
        -  - name: code_bukrs
        +  - name: company_bukrs
        definitions/companies.js
        -const publishConfig = publish_config.getPublishConfig("incremental", tableConfig, moduleConfig, ["code_bukrs"]);
        +const publishConfig = publish_config.getPublishConfig("incremental", tableConfig, moduleConfig, ["company_bukrs"]);
        -  t001.bukrs AS code_bukrs,
        +  t001.bukrs AS company_bukrs,
        -QUALIFY ROW_NUMBER() OVER (PARTITION BY CODE_BUKRS ORDER BY t001.waers) = 1
        +QUALIFY ROW_NUMBER() OVER (PARTITION BY company_bukrs ORDER BY t001.waers) = 1
        table_settings.default.yaml
        -    clusterDetails: { columns: ["code_bukrs"] }
        +    clusterDetails: { columns: ["company_bukrs"] }
    "#]],
    );
}

#[test]
fn readers_keep_their_output_names() {
    let readers = "
        //- plain.sql view
        SELECT c.code_bukrs, UPPER(code_bukrs) AS upper_code
        FROM ${product('companies')} AS c
        WHERE c.code_bukrs != '' GROUP BY code_bukrs, upper_code
        //- starred.sql view
        WITH known AS (SELECT * REPLACE (TRIM(code_bukrs) AS code_bukrs) FROM ${product('companies')})
        SELECT known.code_bukrs FROM known
        //- excepting.sql view
        SELECT * EXCEPT (code_bukrs) FROM ${product('companies')}
        //- helped.sql view
        SELECT ${currency.convertCurrency('1', 'c.code_bukrs', 'c.currency_waers')} AS one
        FROM ${product('companies')} AS c, (SELECT 2 AS exchange_rate_ukurs) AS xr
        //- further.sql view
        SELECT code_bukrs FROM ${product('plain')}";
    check(
        "company_bukrs",
        &with_companies(readers),
        expect![[r#"
        annotations/companies.yaml
        -  - name: code_bukrs
        +  - name: company_bukrs
        definitions/companies.js
        -SELECT t001.mandt AS client_mandt, t001.bukrs AS code_bukrs, t001.waers AS currency_waers
        +SELECT t001.mandt AS client_mandt, t001.bukrs AS company_bukrs, t001.waers AS currency_waers
        definitions/excepting.js
        -SELECT * EXCEPT (code_bukrs) FROM ${ctx.ref(moduleConfig.targetDatasetId, 'companies')}
        +SELECT * EXCEPT (company_bukrs) FROM ${ctx.ref(moduleConfig.targetDatasetId, 'companies')}
        definitions/helped.js
        -SELECT ${currency.convertCurrency('1', 'c.code_bukrs', 'c.currency_waers')} AS one
        +SELECT ${currency.convertCurrency('1', 'c.company_bukrs', 'c.currency_waers')} AS one
        definitions/plain.js
        -SELECT c.code_bukrs, UPPER(code_bukrs) AS upper_code
        +SELECT c.company_bukrs AS code_bukrs, UPPER(company_bukrs) AS upper_code
        -WHERE c.code_bukrs != '' GROUP BY code_bukrs, upper_code
        +WHERE c.company_bukrs != '' GROUP BY code_bukrs, upper_code
        definitions/starred.js
        -WITH known AS (SELECT * REPLACE (TRIM(code_bukrs) AS code_bukrs) FROM ${ctx.ref(moduleConfig.targetDatasetId, 'companies')})
        -SELECT known.code_bukrs FROM known
        +WITH known AS (SELECT * REPLACE (TRIM(company_bukrs) AS company_bukrs) FROM ${ctx.ref(moduleConfig.targetDatasetId, 'companies')})
        +SELECT known.company_bukrs AS code_bukrs FROM known
    "#]],
    );
}

#[test]
fn a_star_that_publishes_the_column_is_written_out() {
    check(
        "company_bukrs",
        &with_companies("//- all.sql view\nSELECT * FROM ${product('companies')}"),
        expect![[r#"
        annotations/companies.yaml
        -  - name: code_bukrs
        +  - name: company_bukrs
        definitions/all.js
        -SELECT * FROM ${ctx.ref(moduleConfig.targetDatasetId, 'companies')}
        +SELECT client_mandt, company_bukrs AS code_bukrs, currency_waers FROM ${ctx.ref(moduleConfig.targetDatasetId, 'companies')}
        definitions/companies.js
        -SELECT t001.mandt AS client_mandt, t001.bukrs AS code_bukrs, t001.waers AS currency_waers
        +SELECT t001.mandt AS client_mandt, t001.bukrs AS company_bukrs, t001.waers AS currency_waers
    "#]],
    );
}

#[test]
fn a_using_list_changes_on_both_sides_or_becomes_a_condition() {
    let readers = "
        //- both.sql view
        SELECT a.client_mandt FROM ${product('companies')} AS a JOIN ${product('companies')} AS b USING (code_bukrs)
        //- one.sql view
        WITH other AS (SELECT '100' AS client_mandt, '1000' AS code_bukrs, 1 AS one)
        SELECT * FROM other LEFT JOIN ${product('companies')} AS c USING (client_mandt, code_bukrs)
        WHERE code_bukrs != ''";
    check(
        "company_bukrs",
        &with_companies(readers),
        expect![[r#"
        annotations/companies.yaml
        -  - name: code_bukrs
        +  - name: company_bukrs
        definitions/both.js
        -SELECT a.client_mandt FROM ${ctx.ref(moduleConfig.targetDatasetId, 'companies')} AS a JOIN ${ctx.ref(moduleConfig.targetDatasetId, 'companies')} AS b USING (code_bukrs)
        +SELECT a.client_mandt FROM ${ctx.ref(moduleConfig.targetDatasetId, 'companies')} AS a JOIN ${ctx.ref(moduleConfig.targetDatasetId, 'companies')} AS b USING (company_bukrs)
        definitions/companies.js
        -SELECT t001.mandt AS client_mandt, t001.bukrs AS code_bukrs, t001.waers AS currency_waers
        +SELECT t001.mandt AS client_mandt, t001.bukrs AS company_bukrs, t001.waers AS currency_waers
        definitions/one.js
        -SELECT * FROM other LEFT JOIN ${ctx.ref(moduleConfig.targetDatasetId, 'companies')} AS c USING (client_mandt, code_bukrs)
        -WHERE code_bukrs != ''
        +SELECT other.client_mandt, other.code_bukrs, other.one, c.currency_waers FROM other LEFT JOIN ${ctx.ref(moduleConfig.targetDatasetId, 'companies')} AS c ON other.client_mandt = c.client_mandt AND other.code_bukrs = c.company_bukrs
        +WHERE other.code_bukrs != ''
    "#]],
    );
}

#[test]
fn a_full_join_that_merges_the_name_is_refused() {
    let reader = "
        //- full.sql view
        SELECT code_bukrs FROM (SELECT '1' AS code_bukrs) AS a FULL JOIN ${product('companies')} AS c USING (code_bukrs)";
    check(
        "company_bukrs",
        &with_companies(reader),
        expect!["The query at full.js:11 joins with `USING (code_bukrs)`; write that with `ON` first"],
    );
}

#[test]
fn an_item_without_an_alias_gets_one() {
    check(
        "code_bukrs",
        "//- a.sql view\nselect t001.buk$0rs from ${source('t001')} as t001 where bukrs != '' order by bukrs",
        expect![[r#"
            annotations/a.yaml
            -  - name: bukrs
            +  - name: code_bukrs
            definitions/a.js
            -select t001.bukrs from ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')} as t001 where bukrs != '' order by bukrs
            +select t001.bukrs as code_bukrs from ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')} as t001 where bukrs != '' order by code_bukrs
        "#]],
    );
}

#[test]
fn every_branch_and_the_cte_behind_a_star_follow() {
    check(
        "total",
        "
        //- a.sql view
        WITH parts AS (
          SELECT 1 AS amount
          UNION ALL
          SELECT 2 AS amount
        )
        SELECT * FROM parts WHERE parts.amount$0 > 0",
        expect![[r#"
            annotations/a.yaml
            -  - name: amount
            +  - name: total
            definitions/a.js
            -  SELECT 1 AS amount
            +  SELECT 1 AS total
            -  SELECT 2 AS amount
            +  SELECT 2 AS total
            -SELECT * FROM parts WHERE parts.amount > 0
            +SELECT * FROM parts WHERE parts.total > 0
        "#]],
    );
}

#[test]
fn a_cte_column_stops_at_the_output() {
    check(
        "depth",
        "
        //- a.sql view
        WITH RECURSIVE steps AS (
          SELECT 1 AS level$0
          UNION ALL
          SELECT steps.level + 1 FROM steps WHERE level < 3
        )
        SELECT level FROM steps",
        expect![[r#"
            definitions/a.js
            -  SELECT 1 AS level
            +  SELECT 1 AS depth
            -  SELECT steps.level + 1 FROM steps WHERE level < 3
            +  SELECT steps.depth + 1 FROM steps WHERE depth < 3
            -SELECT level FROM steps
            +SELECT depth AS level FROM steps
        "#]],
    );
}

#[test]
fn the_files_of_both_versions_are_one_table() {
    check(
        "total",
        "
        //- definitions/ecc/a.js
        publish('a', { type: 'view', schema: 'products' }).query('SELECT 1 AS amount');
        //- definitions/s4/a.sqlx
        config { type: 'view', schema: 'products', columns: { amount: 'An amount' } }
        SELECT 2 AS amount
        //- annotations/a.yaml
        description: A table
        fields:
          - { name: amo$0unt, description: An amount }",
        expect![[r#"
            annotations/a.yaml
            -  - { name: amount, description: An amount }
            +  - { name: total, description: An amount }
            definitions/ecc/a.js
            -publish('a', { type: 'view', schema: 'products' }).query('SELECT 1 AS amount');
            +publish('a', { type: 'view', schema: 'products' }).query('SELECT 1 AS total');
            definitions/s4/a.sqlx
            -config { type: 'view', schema: 'products', columns: { amount: 'An amount' } }
            -SELECT 2 AS amount
            +config { type: 'view', schema: 'products', columns: { total: 'An amount' } }
            +SELECT 2 AS total
        "#]],
    );
}

#[test]
fn dataforms_own_options_follow() {
    check(
        "day",
        "
        //- definitions/a.sqlx
        config {
          type: 'table',
          bigquery: { partitionBy: 'DATE(created)', clusterBy: ['created'] },
          assertions: { nonNull: ['crea$0ted'], rowConditions: [\"created > '2020-01-01' OR 'created' = ''\"] }
        }
        SELECT CURRENT_TIMESTAMP() AS created",
        expect![[r#"
            annotations/a.yaml
            -  - name: created
            +  - name: day
            definitions/a.sqlx
            -  bigquery: { partitionBy: 'DATE(created)', clusterBy: ['created'] },
            -  assertions: { nonNull: ['created'], rowConditions: ["created > '2020-01-01' OR 'created' = ''"] }
            +  bigquery: { partitionBy: 'DATE(day)', clusterBy: ['day'] },
            +  assertions: { nonNull: ['day'], rowConditions: ["day > '2020-01-01' OR 'created' = ''"] }
            -SELECT CURRENT_TIMESTAMP() AS created
            +SELECT CURRENT_TIMESTAMP() AS day
        "#]],
    );
}

#[test]
fn the_keys_of_a_table_that_is_not_incremental_follow() {
    check(
        "two",
        "//- a.sql table one\nSELECT 1 AS one$0",
        expect![[r#"
        annotations/a.yaml
        -  - name: one
        +  - name: two
        definitions/a.js
        -const publishConfig = publish_config.getPublishConfig("table", tableConfig, moduleConfig, ["one"]);
        +const publishConfig = publish_config.getPublishConfig("table", tableConfig, moduleConfig, ["two"]);
        -SELECT 1 AS one
        +SELECT 1 AS two
    "#]],
    );
}

#[test]
fn an_alias_changes_in_its_own_select_and_in_helper_arguments() {
    let fixture = format!(
        "
        //- companies.sql incremental code_bukrs
        WITH other AS (SELECT t001.bukrs FROM ${{source('t001')}} AS t001)
        SELECT
          t001.bukrs AS code_bukrs,
          {STAMPS}
        FROM ${{source('t001')}} AS t0$001
        ${{sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['t001']), 't001.bukrs IN (SELECT * FROM other)'])}}"
    );
    check(
        "company",
        &fixture,
        expect![[r#"
        definitions/companies.js
        -  t001.bukrs AS code_bukrs,
        -  IFNULL(t001.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')) AS source_last_updated_at, CURRENT_TIMESTAMP() AS bq_loaded_at
        -FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')} AS t001
        -${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['t001']), 't001.bukrs IN (SELECT * FROM other)'])}
        +  company.bukrs AS code_bukrs,
        +  IFNULL(company.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')) AS source_last_updated_at, CURRENT_TIMESTAMP() AS bq_loaded_at
        +FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')} AS company
        +${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['company']), 'company.bukrs IN (SELECT * FROM other)'])}
    "#]],
    );
}

#[test]
fn a_cte_changes_with_the_qualifiers_that_use_its_name() {
    check(
        "numbers",
        "
        //- a.sql view
        WITH `one` AS (SELECT 1 AS one)
        SELECT one.one, again.one AS two
        FROM one$0, one AS again"
            .replace('`', "\\`")
            .as_str(),
        expect![[r#"
            definitions/a.js
            -WITH \`one\` AS (SELECT 1 AS one)
            -SELECT one.one, again.one AS two
            -FROM one, one AS again
            +WITH numbers AS (SELECT 1 AS one)
            +SELECT numbers.one, again.one AS two
            +FROM numbers, numbers AS again
        "#]],
    );
}

#[test]
fn alternatives_for_full_and_incremental_runs_change_together() {
    check(
        "picked",
        "
        //- a.sql incremental one
        WITH ${ctx.when(ctx.incremental(), `base AS (SELECT 1 AS one)`, `ba$0se AS (SELECT 2 AS one)`)}
        SELECT one FROM base",
        expect![[r#"
            definitions/a.js
            -WITH ${ctx.when(ctx.incremental(), `base AS (SELECT 1 AS one)`, `base AS (SELECT 2 AS one)`)}
            -SELECT one FROM base
            +WITH ${ctx.when(ctx.incremental(), `picked AS (SELECT 1 AS one)`, `picked AS (SELECT 2 AS one)`)}
            +SELECT one FROM picked
        "#]],
    );
}

#[test]
fn invalid_names_are_refused() {
    let fixture = "SELECT 1 AS one$0";
    check("select", fixture, expect!["`select` is not a valid name: it is a reserved word in BigQuery"]);
    check(
        "a b",
        fixture,
        expect!["`a b` is not a valid name: use letters, digits and underscores, and do not start with a digit"],
    );
    check(
        "",
        fixture,
        expect!["`` is not a valid name: use letters, digits and underscores, and do not start with a digit"],
    );
    check(
        "_partition_day",
        fixture,
        expect!["`_partition_day` is not a valid name: BigQuery reserves column names that start with `_PARTITION`"],
    );
}

#[test]
fn taken_names_are_refused() {
    check("TWO", "SELECT 1 AS one$0, 2 AS two", expect!["`TWO` is already taken in example.js"]);
    check(
        "b",
        "SELECT 1 AS one FROM (SELECT 1) AS a$0, (SELECT 2) AS b",
        expect!["`b` is already taken in example.js"],
    );
    check(
        "b",
        "WITH a$0 AS (SELECT 1 AS x), b AS (SELECT 2 AS x) SELECT x FROM a",
        expect!["`b` is already taken in example.js"],
    );
}

#[test]
fn names_that_would_capture_or_be_captured_are_refused() {
    check(
        "waers",
        "SELECT MAX(bukrs) AS code$0 FROM ${source('t001')} GROUP BY waers",
        expect!["`waers` would clash with another use of that name in example.js"],
    );
    check(
        "b",
        "SELECT (SELECT a.x FROM (SELECT 2 AS x) AS b) AS y FROM (SELECT 1 AS x) AS a$0",
        expect!["`b` would clash with another use of that name in example.js"],
    );
    let reader = "//- b.sql\nSELECT one FROM ${product('companies')}, (SELECT 1 AS one)";
    check("one", &with_companies(reader), expect!["`one` would clash with another use of that name in b.js"]);
}

#[test]
fn names_that_javascript_builds_are_refused() {
    check("x", "SELECT 1 AS per$0iod_${1 + 1}", expect!["`period_2` is built by JavaScript at example.js:11"]);
    check(
        "x",
        "WITH shift AS (${currency.currencyDecimalShift(source('tcurx'))}) SELECT shift.currfix$0 + 1 AS y FROM shift",
        expect![
            "`currfix` is built by JavaScript at example.js:12: `currencyDecimalShift` writes it, in the shared include currency.js"
        ],
    );
    check(
        "x",
        "//- definitions/a.js\nconst t = 'one';\npublish('a').query(`SELECT 1 AS ${t}, '${t}' AS two ORDER BY one$0`);",
        expect!["`one` is built by JavaScript in a.js, from text that also stands for something else"],
    );
}

#[test]
fn what_is_saps_is_refused() {
    check(
        "x",
        "SELECT t001.bukrs$0 AS code FROM ${source('t001')} AS t001",
        expect!["`bukrs` is a field of the SAP table `t001`; rename its alias instead"],
    );
}

#[test]
fn a_mention_that_cannot_be_resolved_is_not_left_behind() {
    check(
        "two",
        "
        //- definitions/a.sqlx
        config { type: 'table' }
        SELECT 1 AS one$0
        post_operations { CREATE SEARCH INDEX words ON ${self()} (one) }",
        expect!["It is not clear what `one` means at a.sqlx:3"],
    );
}

#[test]
fn a_script_downstream_is_not_left_behind() {
    let script = "
        //- definitions/clean_up.sqlx
        ALTER TABLE ${ref('companies')} ALTER COLUMN code_bukrs DROP NOT NULL";
    check(
        "company_bukrs",
        &with_companies(script),
        expect!["It is not clear what `code_bukrs` means at clean_up.sqlx:1"],
    );
}

#[test]
fn a_failing_interpolation_is_not_left_behind() {
    let query = "SELECT ${nope('a.x')} AS y FROM (SELECT 1 AS x) AS a$0";
    check("b", query, expect!["It is not clear what `a` means at example.js:11"]);
}

#[test]
fn half_typed_text_elsewhere_is_no_obstacle() {
    check(
        "b",
        "SELECT a$0.x, a. , 1 + FROM (SELECT 1 AS x) AS a",
        expect![[r#"
        definitions/example.js
        -SELECT a.x, a. , 1 + FROM (SELECT 1 AS x) AS a
        +SELECT b.x, b. , 1 + FROM (SELECT 1 AS x) AS b
    "#]],
    );
}

#[test]
fn a_file_takes_its_annotation_settings_and_refs_along() {
    let readers = "
        //- plain.sql view
        SELECT companies.code_bukrs FROM ${product('companies')}
        //- ../other/definitions/far.sqlx
        config { type: 'view' }
        SELECT code_bukrs FROM ${ref('companies')}";
    check_file(
        "definitions/companies.js",
        "definitions/firms.js",
        &with_companies(readers),
        expect![[r#"
        other/definitions/far.sqlx
        -SELECT code_bukrs FROM ${ref('companies')}
        +SELECT code_bukrs FROM ${ref('firms')}
        definitions/companies.js
        -publish("companies", publishConfig).query(
        +publish("firms", publishConfig).query(
        definitions/plain.js
        -SELECT companies.code_bukrs FROM ${ctx.ref(moduleConfig.targetDatasetId, 'companies')}
        +SELECT companies.code_bukrs FROM ${ctx.ref(moduleConfig.targetDatasetId, 'firms')} AS companies
        table_settings.default.yaml
        -  companies:
        +  firms:
        annotations/companies.yaml -> annotations/firms.yaml
    "#]],
    );
    let refused = |new, reason| check_file("definitions/companies.js", new, &with_companies(readers), reason);
    refused("definitions/plain.js", expect!["The module already has a file plain.js"]);
}

#[test]
fn a_file_cannot_take_the_name_of_another_table_in_its_dataset() {
    let other = |dataset| {
        format!("//- definitions/b.sqlx\nconfig {{ type: 'view', schema: '{dataset}', name: 'firms' }} SELECT 1 AS one")
    };
    let (old, new) = ("definitions/companies.js", "definitions/firms.js");
    check_file(
        old,
        new,
        &with_companies(&other("products")),
        expect!["src/data_modules/acme/sap/products/shop/definitions/b.sqlx already publishes a table `firms`"],
    );
    let apart = Fixture::new(&with_companies(&other("elsewhere")));
    assert!(ide::rename_file(&apart.snapshot, &Fixture::path(old), &Fixture::path(new)).is_ok());
}

#[test]
fn a_file_that_stops_being_a_definition_takes_nothing_along() {
    check_file("definitions/companies.js", "definitions/old.txt", &with_companies(""), expect![[""]]);
}

#[test]
fn a_list_of_dependencies_follows_a_file() {
    let readers = "
        //- definitions/a.sqlx
        config { type: 'view', dependencies: ['companies'], tags: ['companies'] }
        SELECT 1 AS one
        //- definitions/b.js
        operate('b').dependencies('companies').queries('SELECT 1');";
    check_file(
        "definitions/companies.js",
        "definitions/firms.js",
        &with_companies(readers),
        expect![[r#"
        definitions/a.sqlx
        -config { type: 'view', dependencies: ['companies'], tags: ['companies'] }
        +config { type: 'view', dependencies: ['firms'], tags: ['companies'] }
        definitions/b.js
        -operate('b').dependencies('companies').queries('SELECT 1');
        +operate('b').dependencies('firms').queries('SELECT 1');
        definitions/companies.js
        -publish("companies", publishConfig).query(
        +publish("firms", publishConfig).query(
        table_settings.default.yaml
        -  companies:
        +  firms:
        annotations/companies.yaml -> annotations/firms.yaml
    "#]],
    );
}

#[test]
fn a_table_is_renamed_from_a_ref_to_it() {
    let fixture = "//- a.sql view\nSELECT 1 AS one\n//- b.sql view\nSELECT one FROM ${product('a$0')}";
    check(
        "numbers",
        fixture,
        expect![[r#"
        definitions/a.js
        -publish("a", publishConfig).query(
        +publish("numbers", publishConfig).query(
        definitions/b.js
        -SELECT one FROM ${ctx.ref(moduleConfig.targetDatasetId, 'a')}
        +SELECT one FROM ${ctx.ref(moduleConfig.targetDatasetId, 'numbers')}
        table_settings.default.yaml
        -  a:
        +  numbers:
        annotations/a.yaml -> annotations/numbers.yaml
        definitions/a.js -> definitions/numbers.js
    "#]],
    );
    check("b", fixture, expect!["The module already has a file b.js"]);
    check("../c", fixture, expect!["`../c` is not a valid table name: use letters, digits, underscores and dashes"]);
    let elsewhere = format!("{fixture}\n//- ../other/definitions/c.sqlx\nconfig {{ type: 'view' }} SELECT 1 AS one");
    check(
        "c",
        &elsewhere,
        expect!["src/data_modules/acme/sap/products/other/definitions/c.sqlx already publishes a table `c`"],
    );
    let fixed = "
        SELECT one FROM ${ctx.ref('a$0')}
        //- definitions/a.sqlx
        config { type: 'view', name: 'a' }
        SELECT 1 AS one";
    check("numbers", fixed, expect!["a.sqlx sets the table's name itself; change it there"]);
}

#[test]
fn requires_and_globals_follow_an_include() {
    check_file(
        "/src/data_modules/acme/includes/periods.js",
        "/src/data_modules/acme/includes/quarters.js",
        "
        SELECT ${periods.count} AS a, ${require('includes/periods').count} AS periods
        //- /src/data_modules/acme/includes/periods.js
        exports.count = 4;
        //- /src/data_modules/acme/includes/years.js
        const periods = require('./periods.js');
        exports.count = periods.count / 4;",
        expect![[r#"
            src/data_modules/acme/includes/years.js
            -const periods = require('./periods.js');
            +const periods = require('./quarters.js');
            definitions/example.js
            -SELECT ${periods.count} AS a, ${require('includes/periods').count} AS periods
            +SELECT ${quarters.count} AS a, ${require('includes/quarters').count} AS periods
        "#]],
    );
}

#[test]
fn refs_stay_where_the_table_is_not_named_after_its_file() {
    check_file(
        "definitions/ecc/a.js",
        "definitions/ecc/b.js",
        "
        //- definitions/ecc/a.js
        publish('Fixed', { type: 'view', schema: 'products' }).query('SELECT 1 AS one');
        //- definitions/s4/a.js
        publish('Fixed', { type: 'view', schema: 'products' }).query('SELECT 2 AS one');
        //- reader.sql view
        SELECT one FROM ${ctx.ref('Fixed')}",
        expect![[r#"
            table_settings.default.yaml
            -  a:
            +  b:
            definitions/s4/a.js -> definitions/s4/b.js
            annotations/ecc/a.yaml -> annotations/ecc/b.yaml
            annotations/s4/a.yaml -> annotations/s4/b.yaml
        "#]],
    );
}

#[test]
fn a_filter_that_does_not_run_yet_follows() {
    check(
        "company",
        "
        //- a.sql view
        SELECT t$0.bukrs AS code_bukrs
        FROM ${source('t001')} AS t
        ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['t', 't.recordstamp'])])}",
        expect![[r#"
            definitions/a.js
            -SELECT t.bukrs AS code_bukrs
            -FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')} AS t
            -${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['t', 't.recordstamp'])])}
            +SELECT company.bukrs AS code_bukrs
            +FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')} AS company
            +${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['company', 'company.recordstamp'])])}
        "#]],
    );
}

#[test]
fn settings_that_an_anchor_shares_with_another_table_are_refused() {
    check(
        "two",
        "
        //- a.sql
        SELECT 1 AS one$0
        //- b.sql
        SELECT 1 AS one
        //- table_settings.default.yaml
        common:
          a: { materializationType: table, clusterDetails: &clusters { columns: [one] } }
          b: { materializationType: table, clusterDetails: *clusters }",
        expect!["The settings that name `one` also serve `b`"],
    );
}

#[test]
fn a_byte_order_mark_and_crlf_are_kept() {
    let clean = Fixture::new(&with_companies("//- all.sql view\nSELECT * -- ä\nFROM ${product('companies')}"));
    let save = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let path = clean.cursor().0;
    let renamed = |fixture: &Fixture| {
        let cursor = cortex_model::text::offset(fixture.text(path).find("code_bukrs").unwrap());
        fixture.changed(&ide::rename(&fixture.snapshot, path, cursor, "firm_bukrs").unwrap().unwrap())
    };
    let (expected, actual) = (renamed(&clean).saved_as(save), renamed(&clean.saved_as(save)));
    for file in expected.snapshot.files().iter() {
        assert_eq!(actual.text(&file.path), file.text());
    }
}

#[test]
fn an_alter_of_its_own_table_follows() {
    check(
        "two",
        "
        //- definitions/a.sqlx
        config { type: 'table', schema: 'products' }
        SELECT 1 AS one$0
        post_operations {
          ALTER TABLE ${self()} ADD PRIMARY KEY (one) NOT ENFORCED
        }",
        expect![[r#"
            annotations/a.yaml
            -  - name: one
            +  - name: two
            definitions/a.sqlx
            -SELECT 1 AS one
            +SELECT 1 AS two
            -  ALTER TABLE ${self()} ADD PRIMARY KEY (one) NOT ENFORCED
            +  ALTER TABLE ${self()} ADD PRIMARY KEY (two) NOT ENFORCED
        "#]],
    );
}

#[test]
fn a_namesake_in_an_option_stays() {
    check(
        "two",
        "
        //- definitions/a.sqlx
        config {
          type: 'table',
          schema: 'products',
          columns: { b: { columns: { one: 'A field' } } },
          assertions: { rowConditions: ['one IN (SELECT one FROM other.t)'] }
        }
        SELECT 1 AS one$0, STRUCT(2 AS one) AS b",
        expect![[r#"
            annotations/a.yaml
            -  - name: one
            +  - name: two
            definitions/a.sqlx
            -  assertions: { rowConditions: ['one IN (SELECT one FROM other.t)'] }
            +  assertions: { rowConditions: ['two IN (SELECT one FROM other.t)'] }
            -SELECT 1 AS one, STRUCT(2 AS one) AS b
            +SELECT 1 AS two, STRUCT(2 AS one) AS b
        "#]],
    );
}

#[test]
fn a_name_that_would_be_left_behind_is_refused() {
    let table = |options: &str, after: &str| {
        format!(
            "//- definitions/a.js
const partitionBy = 'day';
publish('a', {{ type: 'table', schema: 'products', {options} }}).query(`SELECT CURRENT_DATE() AS day$0`){after};"
        )
    };
    check(
        "two",
        &table("partitionBy", ""),
        expect!["`day` is in a partition or an assertion that cannot be edited safely in a.js"],
    );
    let correlated = "assertions: { rowConditions: ['EXISTS (SELECT 1 FROM other.t AS t WHERE t.id = day)'] }";
    check(
        "two",
        &table(correlated, ""),
        expect!["`day` is in a partition or an assertion that cannot be edited safely in a.js"],
    );
    let dynamic = ".postOps((ctx) => `EXECUTE IMMEDIATE 'DELETE FROM ${ctx.self()} WHERE day IS NULL'`)";
    check("two", &table("", dynamic), expect!["It is not clear what `day` means at a.js:2"]);
    let both =
        "WITH t AS (SELECT 1 AS a), u AS (SELECT 1 AS a$0), w AS (SELECT * FROM t UNION ALL BY NAME SELECT * FROM u)";
    check(
        "two",
        &format!("{both} SELECT a AS x FROM w"),
        expect!["`two` would clash with another use of that name in example.js"],
    );
}
