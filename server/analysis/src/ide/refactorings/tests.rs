use expect_test::{Expect, expect};

use super::*;
use crate::fixture::Fixture;

fn offered(fixture: &Fixture, title: &str) -> Option<EditorAction> {
    let (path, offset) = fixture.cursor();
    refactorings(&fixture.checker, &fixture.snapshot, path, TextRange::empty(offset))
        .into_iter()
        .find(|it| it.title.starts_with(title))
}

#[track_caller]
fn check(title: &str, fixture: &str, expected: Expect) {
    let fixture = Fixture::new(fixture);
    let action = offered(&fixture, title).expect("an action of this title");
    let change = (action.change)().expect("a change that can be made");
    expected.assert_eq(&format!("{}\n{}", action.title, fixture.diff(&change)));
    let changed = fixture.changed(&change);
    fixture.assert_nothing_new(&changed);
    changed.export("refactoring");
}

#[track_caller]
fn check_not_offered(title: &str, fixture: &str) {
    assert!(offered(&Fixture::new(fixture), title).is_none());
}

#[test]
fn a_star_keeps_its_exceptions_replacements_and_order() {
    check(
        "Expand",
        "
        //- a.sql view
        WITH a AS (SELECT 1 AS one, 2 AS two, 3 AS three, 4 AS \\`from\\`)
        SELECT
          0 AS zero
          , a.*$0 EXCEPT (two) REPLACE (three + ${1} AS three)
        FROM a",
        expect![[r#"
            Expand `*`
            definitions/a.js
            -  , a.* EXCEPT (two) REPLACE (three + ${1} AS three)
            +  , a.one
            +  , three + ${1} AS three
            +  , a.\`from\`
        "#]],
    );
}

#[test]
fn a_wide_star_gets_a_line_for_each_column() {
    check(
        "Expand",
        "//- a.sql view\nSELECT $0* FROM (SELECT 1 AS a, 2 AS b, 3 AS c) AS x JOIN (SELECT 4 AS d, 5 AS e, 3 AS c) AS y USING (c)",
        expect![[r#"
            Expand `*`
            definitions/a.js
            -SELECT * FROM (SELECT 1 AS a, 2 AS b, 3 AS c) AS x JOIN (SELECT 4 AS d, 5 AS e, 3 AS c) AS y USING (c)
            +SELECT
            +  c,
            +  x.a,
            +  x.b,
            +  y.d,
            +  y.e
            +FROM (SELECT 1 AS a, 2 AS b, 3 AS c) AS x JOIN (SELECT 4 AS d, 5 AS e, 3 AS c) AS y USING (c)
        "#]],
    );
}

#[test]
fn a_star_over_a_raw_table_needs_its_annotation() {
    let query = "//- a.sql view\nWITH a AS (SELECT *$0 FROM ${source('t001')})\nSELECT a.bukrs AS code_bukrs FROM a";
    check(
        "Expand",
        &format!("{query}\n//- t001.fields\nmandt bukrs"),
        expect![[r#"
        Expand `*` to the annotated fields
        definitions/a.js
        -WITH a AS (SELECT * FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')})
        +WITH a AS (SELECT
        +  mandt,
        +  bukrs,
        +  operation_flag,
        +  is_deleted,
        +  recordstamp
        +FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')})
    "#]],
    );
    check_not_offered("Expand", query);
    check_not_offered("Expand", "SELECT *$0 FROM (SELECT 1 AS one, ${nope})");
}

#[test]
fn a_date_gets_its_breakdown_once() {
    let query = "
        //- a.sql view
        SELECT
          vbak.erdat$0 AS created_on_erdat,
          vbak.vbeln AS order_vbeln
        FROM ${source('vbak')} AS vbak";
    check(
        "Add a date",
        query,
        expect![[r#"
        Add a date breakdown of `created_on_erdat` here and in a.yaml
        annotations/a.yaml
        +  - name: year_of_created_on_erdat
        +    description: Year Of Created On
        +  - name: month_of_created_on_erdat
        +    description: Month Of Created On
        +  - name: quarter_of_created_on_erdat
        +    description: Quarter Of Created On
        +  - name: week_of_created_on_erdat
        +    description: Week Of Created On
        definitions/a.js
        +const date = require("includes/date.js");
        +WITH date_dimension AS (
        +  ${date.getDateDimension()}
        +)
        +  dimensional_date_erdat.cal_year AS year_of_created_on_erdat,
        +  dimensional_date_erdat.cal_month AS month_of_created_on_erdat,
        +  dimensional_date_erdat.cal_quarter AS quarter_of_created_on_erdat,
        +  dimensional_date_erdat.cal_week AS week_of_created_on_erdat,
        +LEFT JOIN date_dimension AS dimensional_date_erdat
        +  ON vbak.erdat = dimensional_date_erdat.date
    "#]],
    );
    check_not_offered("Add a date", &query.replace("erdat$0", "erdat").replace("vbak.vbeln", "vbak.vbeln$0"));
}

#[test]
fn the_remaining_fields_follow_the_standards() {
    check(
        "Add the remaining",
        "
        //- a.sql view
        SELECT
          vbak.mandt AS client_mandt,
          vbak.vbeln AS order_vbeln,
          vbap.posnr AS item_posnr
        FROM ${source('vbak')} AS vbak
        JOIN ${source('vbap')} AS vb$0ap ON vbak.mandt = vbap.mandt AND vbak.vbeln = vbap.vbeln
        //- vbap.fields
        mandt vbeln posnr matnr netwr waerk _dataaging recordstamp",
        expect![[r#"
            Add the remaining fields of `vbap` here and in a.yaml
            annotations/a.yaml
            +  - name: matnr
            +    description: matnr
            +  - name: netwr
            +    description: Netwr
            +  - name: waerk
            +    description: waerk
            definitions/a.js
            +const currency = require("includes/currency.js");
            +WITH currency_decimal AS (
            +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
            +)
            -  vbap.posnr AS item_posnr
            +  vbap.posnr AS item_posnr,
            +  vbap.matnr,
            +  ${currency.amountWithDecimalShift("vbap.netwr", "currency_decimal_waerk")} AS netwr,
            +  vbap.waerk
            +LEFT JOIN currency_decimal AS currency_decimal_waerk
            +  ON vbap.waerk = currency_decimal_waerk.currkey
            manifest.yaml
            +        - tcurx
        "#]],
    );
}

#[test]
fn fields_are_not_added_where_they_would_change_the_rows() {
    check_not_offered("Add the remaining", "SELECT DISTINCT t001.bukrs$0 FROM ${source('t001')} AS t001");
    check_not_offered(
        "Add the remaining",
        "SELECT t001.bukrs$0, COUNT(*) AS n FROM ${source('t001')} AS t001 GROUP BY 1",
    );
}

#[test]
fn an_annotation_gains_loses_and_sorts_its_fields() {
    check(
        "Bring",
        "
        //- a.sql view
        SELECT 1 AS one, 2 AS two, 3 AS three, 4 AS four
        //- annotations/a.yaml
        description: Numbers$0
        fields:
          - name: three
            description: >
              The third,
              on two lines
          - name: obsolete
            description: Gone
          - name: one
            description: The first",
        expect![[r#"
            Bring a.yaml in line with the SQL
            annotations/a.yaml
            +  - name: one
            +    description: The first
            +  - name: two
            +    description: Two
            -  - name: obsolete
            -    description: Gone
            -  - name: one
            -    description: The first
            +  - name: four
            +    description: Four
        "#]],
    );
}

#[test]
fn a_missing_annotation_is_created_and_a_matching_one_left_alone() {
    check(
        "Bring",
        "//- a.sql view\nSELECT 1 AS one$0\n//- annotations/a.yaml absent",
        expect![[r#"
        Bring a.yaml in line with the SQL
        annotations/a.yaml
        +description: A
        +fields:
        +  - name: one
        +    description: One
    "#]],
    );
    check_not_offered("Bring", "//- a.sql view\nSELECT 1 AS one$0");
}

#[test]
fn no_fields_are_added_where_a_reader_cannot_take_them() {
    let items = "SELECT p.$0vbeln FROM ${source('vbap')} AS p";
    let title = "Add the remaining fields of `p`";
    assert!(offered(&Fixture::new(&format!("WITH t AS ({items}) SELECT * FROM t")), title).is_some());
    for query in [
        format!("SELECT 'a' IN ({items}) AS found"),
        format!("WITH t AS ({items}) SELECT * FROM t UNION ALL SELECT 'a'"),
        format!("WITH t AS ({items}), u AS (SELECT * FROM t) SELECT DISTINCT * FROM u"),
    ] {
        check_not_offered(title, &query);
    }
}
