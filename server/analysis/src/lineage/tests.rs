use expect_test::{Expect, expect};
use itertools::Itertools;

use super::*;
use crate::fixture::Fixture;

const PROJECT: &str = "
    //- definitions/ecc/items.js
    publish('items', { schema: 'products' }).query((ctx) => `
      SELECT mseg.dmbtr AS Amount, mseg.bukrs AS company FROM ${ctx.ref('sap_foundation', 'mseg')} AS mseg`);
    //- definitions/s4/items.js
    publish('items', { schema: 'products' }).query((ctx) => `
      SELECT matdoc.dmbtr AS Amount, matdoc.bukrs AS company FROM ${ctx.ref('sap_foundation', 'matdoc')} AS matdoc`);
    //- totals.sql incremental company
    WITH all_items AS (SELECT * FROM ${product('items')})
    SELECT company, SUM(all_items.amount * rates.rate) AS to$0tal
    FROM all_items, elsewhere.rates
    ${ctx.when(ctx.incremental(), `WHERE company NOT IN (SELECT company FROM ${ctx.self()})`)}
    GROUP BY company
    //- report.sql view
    SELECT * FROM ${product('totals')}
    //- unrelated.sql view
    SELECT company FROM ${product('items')}
    //- mseg.fields
    bukrs dmbtr";

fn show(fixture: &Fixture, lineage: &Lineage) -> String {
    let node = |index: usize| {
        let node = &lineage.nodes[index];
        format!("{} [{:?} in {}]", node.name, node.kind, node.location.as_ref().map_or("-", |it| it.path.file_name()))
    };
    let edge = |edge: &LineageEdge| {
        let text = fixture.text(&lineage.nodes[edge.to].location.as_ref().unwrap().path);
        let reads = edge.reads.iter().map(|range| &text[*range]).collect_vec();
        let kind = if edge.kind == EdgeKind::Value { "" } else { edge.kind.name() };
        format!("{} -{kind}> {} {reads:?}\n", node(edge.from), lineage.nodes[edge.to].name)
    };
    format!("{}\n{}", node(lineage.focus), lineage.edges.iter().map(edge).join(""))
}

#[track_caller]
fn check(fixture: &Fixture, target: &str, expected: Expect) {
    expected.assert_eq(&lineage_of(&fixture.snapshot, target, None).map_or_else(|it| it.0, |it| show(fixture, &it)));
}

#[test]
fn a_column_comes_from_the_configured_version_and_goes_through_a_star() {
    let fixture = Fixture::new(PROJECT);
    let (path, offset) = fixture.cursor();
    expect![[r#"
        totals.total [Product in totals.js]
        items.Amount [Product in items.js] -> totals.total ["amount"]
        rates.rate [Unknown in -] -> totals.total ["rate"]
        matdoc.dmbtr [Sap in -] -> items.Amount ["dmbtr"]
        items.company [Product in items.js] -group> totals.total ["company"]
        items.company [Product in items.js] -filter> totals.total ["company"]
        matdoc.bukrs [Sap in -] -> items.company ["bukrs"]
        totals.total [Product in totals.js] -> report.total ["*"]
    "#]]
    .assert_eq(&show(&fixture, &lineage_at(&fixture.snapshot, path, Some(offset), None).unwrap()));
}

#[test]
fn a_file_has_the_lineage_of_its_table_and_plain_javascript_has_none() {
    let fixture = Fixture::new(PROJECT);
    let path = fixture.cursor().0;
    expect![[r#"
        totals [Product in totals.js]
        items [Product in items.js] -> totals ["items"]
        rates [Unknown in -] -> totals ["rates"]
        matdoc [Sap in -] -> items ["matdoc"]
        totals [Product in totals.js] -> report ["totals"]
    "#]]
    .assert_eq(&show(&fixture, &lineage_at(&fixture.snapshot, path, None, None).unwrap()));
    assert_eq!(lineage_at(&fixture.snapshot, path, Some(0.into()), None), None);
}

#[test]
fn a_sap_field_goes_downstream() {
    check(
        &Fixture::new(PROJECT),
        "MSEG.bukrs",
        expect![[r#"
            mseg.bukrs [Sap in mseg.yaml]
            mseg.bukrs [Sap in mseg.yaml] -> items.company ["bukrs"]
            items.company [Product in items.js] -> totals.company ["company"]
            items.company [Product in items.js] -group> totals ["company"]
            items.company [Product in items.js] -filter> totals ["company"]
            items.company [Product in items.js] -> unrelated.company ["company"]
            totals [Product in totals.js] -> report ["totals"]
            totals.company [Product in totals.js] -> report.company ["*"]
        "#]],
    );
}

#[test]
fn unknown_names_are_refused_with_the_nearest() {
    let fixture = Fixture::new(PROJECT);
    check(&fixture, "itmes", expect!["There is no table `itmes`; did you mean `items`?"]);
    check(&fixture, "totals.totl", expect!["`totals` has no column `totl`; did you mean `total`?"]);
}

#[test]
fn a_module_tells_namesakes_apart() {
    let fixture = Fixture::new(
        "//- a.sql\nSELECT 1 AS one\n//- ../other/definitions/a.sqlx\nconfig { type: 'view' } SELECT 2 AS two",
    );
    check(&fixture, "a", expect!["Several modules publish `a`; ask for `other/a` or `shop/a`"]);
    check(
        &fixture,
        "other/a.two",
        expect![[r#"
            other/a.two [Product in a.sqlx]
        "#]],
    );
}

#[test]
fn a_cycle_ends() {
    let fixture = Fixture::new(
        "//- a.sql\nSELECT b.x FROM ${product('b')} AS b\n//- b.sql\nSELECT a.x FROM ${product('a')} AS a",
    );
    check(
        &fixture,
        "a.x",
        expect![[r#"
        a.x [Product in a.js]
        b.x [Product in b.js] -> a.x ["x"]
        a.x [Product in a.js] -> b.x ["x"]
    "#]],
    );
}

/// Each edge as `from kind to`.
fn edges(fixture: &Fixture, target: &str, version: Option<SapVersion>) -> Vec<String> {
    let Lineage { nodes, edges, .. } = lineage_of(&fixture.snapshot, target, version).unwrap();
    edges.iter().map(|it| format!("{} {} {}", nodes[it.from].name, it.kind.name(), nodes[it.to].name)).collect()
}

const CONDITIONS: &str = "
    //- items.sql view
    WITH days AS (${date.getDateDimension()}), spare AS (SELECT 1 FROM ${source('vbap')} AS vbap WHERE vbap.werks = '1')
    SELECT vbap.netwr AS amount, vbap.abgru != '' AS is_rejected, vbak.kunnr AS customer, days.cal_year AS year
    FROM ${source('vbap')} AS vbap JOIN ${source('vbak')} AS vbak USING (vbeln)
    LEFT JOIN days ON vbak.audat = days.date
    //- revenue.sql view
    WITH open AS (SELECT * FROM ${product('items')} WHERE NOT is_rejected)
    SELECT SUM(amount) AS total FROM open GROUP BY customer
    //- report.sql view
    SELECT 1 AS one FROM ${product('revenue')}";

#[test]
fn a_filter_a_join_key_and_a_group_go_into_their_table_and_its_readers() {
    let fixture = Fixture::new(CONDITIONS);
    let edges = |target| edges(&fixture, target, None);
    assert!(
        edges("items.is_rejected")
            .ends_with(&["items.is_rejected filter revenue", "revenue value report"].map(String::from))
    );
    assert!(edges("items.customer").contains(&"items.customer group revenue".into()));
    assert_eq!(edges("vbak.vbeln"), ["vbak.vbeln join items", "items value revenue", "revenue value report"]);
    assert_eq!(edges("vbap.werks"), [""; 0]);
}

#[test]
fn a_column_depends_on_the_conditions_of_each_table_that_it_passes() {
    check(
        &Fixture::new(CONDITIONS),
        "revenue.total",
        expect![[r#"
        revenue.total [Product in revenue.js]
        items.amount [Product in items.js] -> revenue.total ["amount"]
        vbap.netwr [Sap in -] -> items.amount ["netwr"]
        items.customer [Product in items.js] -group> revenue.total ["customer"]
        items.is_rejected [Product in items.js] -filter> revenue.total ["is_rejected"]
        vbak.audat [Sap in -] -join> items.amount ["audat"]
        vbap.vbeln [Sap in -] -join> items.amount ["vbeln"]
        vbak.vbeln [Sap in -] -join> items.amount ["vbeln"]
        vbap.abgru [Sap in -] -> items.is_rejected ["abgru"]
        vbak.kunnr [Sap in -] -> items.customer ["kunnr"]
    "#]],
    );
}

#[test]
fn a_calendar_column_comes_from_its_date() {
    let fixture = Fixture::new(CONDITIONS);
    for target in ["items.year", "vbak.audat"] {
        assert!(edges(&fixture, target, None).contains(&"vbak.audat value items.year".into()), "{target}");
    }
}

#[test]
fn every_clause_that_chooses_rows_counts() {
    for (rest, edge) in [
        ("GROUP BY ALL", "t001.bukrs group a"),
        ("|> WHERE code > '1'", "t001.bukrs filter a"),
        ("|> AGGREGATE COUNT(*) AS n GROUP BY code", "t001.bukrs group a"),
        ("GROUP BY ROLLUP (t001.bukrs)", "t001.bukrs group a"),
        ("QUALIFY ROW_NUMBER() OVER w = 1 WINDOW w AS (PARTITION BY t001.land1)", "t001.land1 filter a"),
        ("GROUP BY 1", "t001.bukrs group a"),
        ("GROUP BY code HAVING code > '1'", "t001.bukrs filter a"),
        ("QUALIFY ROW_NUMBER() OVER (PARTITION BY t001.land1 ORDER BY t001.waers) = 1", "t001.land1 filter a"),
        ("QUALIFY ROW_NUMBER() OVER (PARTITION BY t001.land1 ORDER BY t001.waers) = 1", "t001.waers filter a"),
        ("WHERE t001.bukrs IN (SELECT bkpf.bukrs FROM ${source('bkpf')} AS bkpf)", "bkpf.bukrs filter a"),
        ("WHERE EXISTS (SELECT 1 FROM ${source('bkpf')} AS bkpf WHERE bkpf.blart = 'A')", "bkpf.blart filter a"),
    ] {
        let fixture =
            Fixture::new(&format!("//- a.sql view\nSELECT t001.bukrs AS code FROM ${{source('t001')}} AS t001 {rest}"));
        assert!(edges(&fixture, edge.split(' ').next().unwrap(), None).contains(&edge.into()), "{rest}");
    }
}

#[test]
fn one_sap_version_is_shown_at_a_time() {
    let only_s4 = "\n    //- definitions/s4/late.js
    publish('late', { schema: 'products' }).query((ctx) => `SELECT company FROM ${ctx.ref('products', 'items')}`);";
    let fixture = Fixture::new(&format!("{PROJECT}{only_s4}"));
    for (version, source) in [(SapVersion::Ecc, "mseg"), (SapVersion::S4, "matdoc")] {
        let expected = ["items value unrelated".to_owned(), format!("{source} value items")];
        assert_eq!(edges(&fixture, "unrelated", Some(version)), expected);
        // Without a version, a table is shown in the one that uses it.
        assert_eq!(lineage_of(&fixture.snapshot, source, None).unwrap().sap_version, Some(version));
    }
    let by_file = lineage_at(&fixture.snapshot, &Fixture::path("definitions/s4/late.js"), None, None).unwrap();
    assert_eq!(by_file, lineage_of(&fixture.snapshot, "late", None).unwrap());
    assert_eq!(by_file.nodes[1].location.as_ref().unwrap().path, Fixture::path("definitions/s4/items.js"));
    let refusal = lineage_of(&fixture.snapshot, "late", Some(SapVersion::Ecc)).unwrap_err();
    assert_eq!(refusal.0, "`late` is not built for ECC");
}

#[test]
fn every_table_has_a_name_that_reaches_it() {
    let fixture = Fixture::new(
        "
        //- t001.sql view
        SELECT 1 AS one FROM ${source('t001')} AS a, east.t001 AS b, west.t001 AS c, ${ctx.ref('copies', 't001')} AS d
        //- /src/data_modules/acme/sap/clones/shop/manifest.yaml
        type: shop
        //- /src/data_modules/acme/sap/clones/shop/definitions/t001.sqlx
        config { type: 'view', schema: 'copies' } SELECT 2 AS one",
    );
    check(
        &fixture,
        "t001",
        expect!["Several modules publish `t001`; ask for `clones.shop/t001` or `products.shop/t001`"],
    );
    let all = lineage_of(&fixture.snapshot, "acme.sap.products.shop/t001", None).unwrap().nodes;
    let names = all.iter().map(|node| node.name.as_str()).collect_vec();
    assert_eq!(names, ["products.shop/t001", "sap/t001", "east/t001", "west/t001", "clones.shop/t001"]);
    for node in &all {
        assert_eq!(&lineage_of(&fixture.snapshot, &node.name, None).unwrap().nodes[0], node);
    }
    assert_eq!(
        lineage_of(&fixture.snapshot, "clones.shop/t001.one", None).unwrap().nodes[0].name,
        "clones.shop/t001.one"
    );
}

#[test]
fn a_column_also_comes_from_what_an_operation_writes_into_it() {
    let fixture = Fixture::new(
        "//- definitions/codes.sqlx
config { type: 'table', schema: 'products' }
SELECT bukrs, butxt AS label FROM ${ref('t001')}
post_operations {
  UPDATE ${self()} AS own SET label = k.bwkey FROM ${ref('t001k')} AS k WHERE k.bukrs = own.bukrs
}",
    );
    let lineage = lineage_of(&fixture.snapshot, "codes.label", None).unwrap();
    let sources = lineage.edges.iter().map(|edge| (lineage.nodes[edge.from].name.as_str(), edge.kind));
    let values = [("t001.butxt", EdgeKind::Value), ("t001k.bwkey", EdgeKind::Value)];
    assert_eq!(sources.collect_vec(), [&values[..], &[("t001k.bukrs", EdgeKind::Filter)]].concat());
}

#[test]
fn only_definitions_that_name_a_table_are_resolved_for_it() {
    let fixture = Fixture::new(PROJECT);
    let mut candidates = candidates::Candidates::new(&fixture.snapshot);
    let names = |paths: Vec<FilePath>| paths.iter().map(|path| path.file_name().to_owned()).collect_vec();
    assert_eq!(names(candidates.take_publishers(&"totals".into())), ["totals.js"]);
    assert_eq!(names(candidates.take_readers(&"TOTALS".into())), ["report.js"]);
    assert_eq!(names(candidates.take_publishers(&"items".into())), ["items.js", "items.js"]);
    assert_eq!(names(candidates.take_all()), ["unrelated.js"]);
}

#[test]
fn a_namespaced_table_has_the_readers_of_its_renamed_copy() {
    let fixture = Fixture::new(
        "
        //- /src/data_modules/cortex/sap/foundations/sap/table_settings.default.yaml
        common:
          - source: { tableName: bev1_rbvbak, sapTableName: /BEV1/RBVBAK }
            target: { tableName: deposits }
        //- spelled.sql view
        SELECT d.vbeln AS bev1_rbvbak FROM ${source('deposits')} AS d
        //- plain.sql view
        SELECT d.vbeln FROM ${source('deposits')} AS d",
    );
    let lineage = lineage_of(&fixture.snapshot, "bev1_rbvbak", None).unwrap();
    let readers = lineage.edges.iter().map(|edge| lineage.nodes[edge.to].name.to_string()).sorted();
    assert_eq!(readers.collect_vec(), ["plain", "spelled"]);
}

#[test]
fn less_direct_ways_are_followed() {
    let inputs = |definition: &str| {
        let fixture = Fixture::new(definition);
        let lineage = lineage_of(&fixture.snapshot, "t.a", None).unwrap();
        let into_focus = lineage.edges.iter().filter(|edge| edge.to == lineage.focus && edge.kind == EdgeKind::Value);
        into_focus.map(|edge| &lineage.nodes[edge.from].name).sorted().join(" ")
    };
    for (query, expected) in [
        (
            "WITH u AS (SELECT * FROM @bsid UNION ALL SELECT * FROM @bsad) SELECT dmbtr AS a FROM u",
            "bsad.dmbtr bsid.dmbtr",
        ),
        ("WITH u AS (SELECT * FROM @vbak), v AS (SELECT * FROM u) SELECT v.zzregion AS a FROM v", "vbak.zzregion"),
        ("SELECT matnr AS a FROM @mara FULL JOIN @marc USING (mandt, matnr)", "mara.matnr marc.matnr"),
        (
            "WITH m AS (SELECT matnr FROM @mara), c AS (SELECT matnr FROM m FULL JOIN @marc USING (matnr)) SELECT matnr AS a FROM m",
            "mara.matnr",
        ),
        (
            "SELECT RANK() OVER w AS a FROM @vbak WINDOW w AS (PARTITION BY kunnr ORDER BY audat)",
            "vbak.audat vbak.kunnr",
        ),
    ] {
        let source = |word: &str| match word.strip_prefix('@') {
            Some(rest) => format!("${{source('{}')}}{}", &rest[..4], &rest[4..]),
            None => word.to_owned(),
        };
        assert_eq!(inputs(&format!("//- t.sql view\n{}", query.split(' ').map(source).join(" "))), expected);
    }
}

#[test]
fn an_operation_on_the_own_table_has_inputs_and_filters() {
    let fixture = Fixture::new(
        "//- definitions/t.js
publish('t', { type: 'table', schema: 'products' }).query('SELECT 1 AS a, 2 AS b').postOps((ctx) => `
  UPDATE ${ctx.self()} SET a = a + b WHERE TRUE;
  DELETE FROM ${ctx.self()} WHERE EXISTS (SELECT 1 FROM ${ctx.ref('sap_foundation', 'vbap')} WHERE abgru != '')`);",
    );
    check(
        &fixture,
        "t.a",
        expect![[r#"
        t.a [Product in t.js]
        t.b [Product in t.js] -> t.a ["a + b"]
        vbap.abgru [Sap in -] -filter> t.a ["abgru"]
        vbap.abgru [Sap in -] -filter> t.b ["abgru"]
    "#]],
    );
}
