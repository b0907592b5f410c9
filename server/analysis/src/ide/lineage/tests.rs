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
        format!("{} [{:?} in {}]", node.name(), node.kind, node.location.as_ref().map_or("-", |it| it.path.file_name()))
    };
    let edge = |edge: &LineageEdge| {
        let text = fixture.text(&lineage.nodes[edge.to].location.as_ref().unwrap().path);
        let reads = edge.reads.iter().map(|range| &text[*range]).collect_vec();
        format!("{} -> {} {reads:?}\n", node(edge.from), lineage.nodes[edge.to].name())
    };
    format!("{}\n{}", node(lineage.focus), lineage.edges.iter().map(edge).join(""))
}

#[track_caller]
fn check(fixture: &Fixture, target: &str, expected: Expect) {
    expected.assert_eq(&lineage_of(&fixture.snapshot, target).map_or_else(|it| it.0, |it| show(fixture, &it)));
}

#[test]
fn a_column_comes_from_both_versions_and_goes_through_a_star() {
    let fixture = Fixture::new(PROJECT);
    let (path, offset) = fixture.cursor();
    expect![[r#"
        totals.total [Product in totals.js]
        items.Amount [Product in items.js] -> totals.total ["amount"]
        rates.rate [Unknown in -] -> totals.total ["rate"]
        mseg.dmbtr [Sap in mseg.yaml] -> items.Amount ["dmbtr"]
        matdoc.dmbtr [Sap in -] -> items.Amount []
        totals.total [Product in totals.js] -> report.total ["*"]
    "#]]
    .assert_eq(&show(&fixture, &lineage_at(&fixture.snapshot, path, Some(offset)).unwrap()));
}

#[test]
fn a_file_has_the_lineage_of_its_table_and_plain_javascript_has_none() {
    let fixture = Fixture::new(PROJECT);
    let path = fixture.cursor().0;
    expect![[r#"
        totals [Product in totals.js]
        items [Product in items.js] -> totals ["items"]
        rates [Unknown in -] -> totals ["rates"]
        mseg [Sap in mseg.yaml] -> items ["mseg"]
        matdoc [Sap in -] -> items []
        totals [Product in totals.js] -> report ["totals"]
    "#]]
    .assert_eq(&show(&fixture, &lineage_at(&fixture.snapshot, path, None).unwrap()));
    assert_eq!(lineage_at(&fixture.snapshot, path, Some(0.into())), None);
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
            items.company [Product in items.js] -> unrelated.company ["company"]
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
        a.two [Product in a.sqlx]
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
