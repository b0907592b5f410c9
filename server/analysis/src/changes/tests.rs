use expect_test::{Expect, expect};

use super::*;
use crate::fixture::Fixture;

const SHOP: &str = "
//- orders.sql incremental id
SELECT vbak.vbeln AS id, vbak.kunnr AS customer, vbak.netwr AS amount, vbak.vkorg AS unit, vbak.ernam AS author
FROM ${source('vbak')} AS vbak
WHERE vbak.vbtyp = 'C' AND vbak.netwr > 0
//- large.sql view
SELECT id, customer, amount * 2 AS doubled FROM ${product('orders')} WHERE unit = '1000'
//- history.sql incremental id
WITH recent AS (SELECT id, doubled, customer FROM ${product('large')})
SELECT id, doubled FROM recent";

fn shown(old: &str, new: &str) -> String {
    let Comparison { changes, refresh } = compare(&Fixture::new(old).snapshot, &Fixture::new(new).snapshot);
    let show = |change: &TableChange| {
        let readers =
            if change.readers.is_empty() { String::new() } else { format!(" -> {}", change.readers.join(" ")) };
        format!("{} {:?} {}: {}{readers}\n", change.impact.name(), change.kind, change.table, change.message)
    };
    let actions = (!refresh.actions.is_empty()).then(|| format!("run {}\n", refresh.actions.join(",")));
    changes.iter().map(show).chain(actions).collect()
}

fn edited(fixture: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(fixture.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

#[track_caller]
fn check(edits: &[(&str, &str)], expected: Expect) {
    expected.assert_eq(&shown(SHOP, &edited(SHOP, edits)));
}

fn with_options(options: &str, columns: &str) -> String {
    format!("//- definitions/a.js\npublish('a', {{ schema: 'products', {options} }}).query(`SELECT {columns}`);")
}

#[test]
fn another_spelling_of_the_same_query_is_no_change() {
    for edit in [
        ("SELECT", "-- note\nselect\n"),
        ("vbak.", "VBAK."),
        ("vbak.vbtyp = 'C' AND vbak.netwr > 0", "(vbak.netwr > 0) AND \"C\" = vbtyp"),
        ("recent", "latest"),
        ("WITH recent", "WITH unused AS (SELECT 1 AS one), recent"),
        ("SELECT id, doubled, customer FROM", "SELECT doubled, id FROM"),
        ("amount * 2 AS doubled", "(amount) * 2 doubled"),
    ] {
        assert_eq!(shown(SHOP, &edited(SHOP, &[edit])), "", "{edit:?}");
    }
    assert_eq!(shown(SHOP, &edited(SHOP, &[("vbak.", "header."), ("AS vbak", "header")])), "");
}

#[test]
fn a_removed_column_breaks_the_next_run_and_names_its_readers() {
    check(
        &[(", vbak.vkorg AS unit", "")],
        expect![[r#"
        breaking Removed orders: `unit` is removed; the next incremental run fails -> large history
        refresh Upstream history: what it reads from `large` changes; stored rows keep their old values
        run orders,large,history
    "#]],
    );
}

#[test]
fn a_column_that_keeps_its_values_under_another_name_is_renamed() {
    check(
        &[("AS doubled", "AS twice"), ("id, doubled, customer", "id, twice AS doubled, customer")],
        expect![[r#"
        breaking Renamed large: `doubled` is renamed to `twice` -> history.doubled
    "#]],
    );
}

#[test]
fn a_new_type_is_followed_downstream() {
    check(
        &[("vbak.kunnr AS", "CAST(vbak.kunnr AS INT64) AS")],
        expect![[r#"
        breaking Retyped orders: `customer` changes from `STRING` to `INT64`; stored rows keep the old type -> large.customer
        breaking Retyped large: `customer` changes from `STRING` to `INT64`
        run orders
    "#]],
    );
}

#[test]
fn new_logic_reaches_only_the_incremental_tables_that_read_it() {
    check(
        &[("amount * 2", "amount * 3")],
        expect![[r#"
        safe Recomputed large: `doubled` is computed differently -> history.doubled
        refresh Upstream history: what it reads from `large` changes; stored rows keep their old values
        run large,history
    "#]],
    );
    check(
        &[("SELECT id, customer,", "SELECT id, LOWER(customer) AS customer, 1 AS one,")],
        expect![[r#"
        safe Added large: `one` is added
        safe Recomputed large: `customer` is computed differently
    "#]],
    );
    check(
        &[("vbak.vkorg AS", "vbak.vtweg AS")],
        expect![[r#"
        refresh Recomputed orders: `unit` is computed differently; stored rows keep their old values -> large history
        refresh Upstream history: what it reads from `large` changes; stored rows keep their old values
        run orders,large,history
    "#]],
    );
    check(
        &[("vbak.ernam AS", "vbak.aenam AS")],
        expect![[r#"
        refresh Recomputed orders: `author` is computed differently; stored rows keep their old values
        run orders
    "#]],
    );
}

#[test]
fn tables_come_go_and_take_other_names() {
    check(
        &[("history.sql", "archive.sql"), ("//- large", "//- fresh.sql\nSELECT 1 AS one\n//- large")],
        expect![[r#"
        safe Added fresh: it is new, as a table
        breaking Renamed history: it becomes `archive`; the old table stays in BigQuery, and goes stale
    "#]],
    );
    expect![[r#"
        breaking Removed large: it is no longer built; what is deployed stays in BigQuery, and goes stale -> history
        breaking Removed history: it is no longer built; what is deployed stays in BigQuery, and goes stale
    "#]]
    .assert_eq(&shown(SHOP, SHOP.split("//- large").next().unwrap()));
}

#[test]
fn a_definition_that_no_longer_runs_is_not_called_removed() {
    check(
        &[("SELECT id, doubled FROM", "SELECT ${nope()} FROM")],
        expect![[r#"
        breaking Unknown history: it cannot be compared, as its definition has a fault: `nope` is not defined
    "#]],
    );
    check(
        &[("SELECT id, doubled FROM", "SELECT id doubled x FROM")],
        expect![[r#"
        breaking Unknown history: it cannot be compared, as its definition has a fault: a comma is missing after `doubled`
    "#]],
    );
}

#[test]
fn each_on_schema_change_has_its_own_consequences() {
    let of_mode = |mode| {
        let with = |columns| with_options(&format!("type: 'incremental', onSchemaChange: '{mode}'"), columns);
        let old = with("1 AS a, 2 AS b");
        ["1 AS a, 2 AS b, 3 AS c", "1 AS a", "1 AS a, 2 AS B"].map(|columns| shown(&old, &with(columns))).concat()
    };
    expect![[r#"
        refresh Added a: `c` is added; under `IGNORE`, the table lacks it until a full refresh
        run a
        breaking Removed a: `b` is removed; the next incremental run fails
        run a
        safe Renamed a: `b` is now spelled `B`

        breaking Added a: `c` is added; under `FAIL`, the next incremental run fails
        run a
        breaking Removed a: `b` is removed; the next incremental run fails
        run a
        breaking Renamed a: `b` is now spelled `B`, which an incremental run takes for another column
        run a

        refresh Added a: `c` is added; it is NULL in stored rows
        run a
        breaking Removed a: `b` is removed; the next incremental run fails
        run a
        breaking Renamed a: `b` is now spelled `B`, which an incremental run takes for another column
        run a

        refresh Added a: `c` is added; it is NULL in stored rows
        run a
        breaking Removed a: `b` is removed; the next run drops the old column
        breaking Renamed a: `b` is now spelled `B`, which an incremental run takes for another column
        run a
    "#]]
    .assert_eq(&["IGNORE", "FAIL", "EXTEND", "SYNCHRONIZE"].map(of_mode).join("\n"));
}

#[test]
fn keys_layout_and_materialization_are_compared() {
    let pairs = [
        ("type: 'incremental', uniqueKey: ['a', 'b']", "type: 'incremental', uniqueKey: ['B', 'a']"),
        ("type: 'incremental', uniqueKey: ['a', 'b']", "type: 'incremental', uniqueKey: ['a']"),
        ("type: 'incremental'", "type: 'incremental', bigquery: { partitionBy: 'b', clusterBy: ['a'] }"),
        ("type: 'table'", "type: 'table', bigquery: { partitionBy: 'b' }"),
        ("type: 'view'", "type: 'incremental', bigquery: { partitionBy: 'b' }"),
        ("type: 'table'", "type: 'table', disabled: true"),
    ];
    let columns = "1 AS a, CURRENT_DATE() AS b";
    let show = |(old, new)| shown(&with_options(old, columns), &with_options(new, columns));
    expect![[r#"
        safe Options a: its options or descriptions change
        refresh Key a: its unique key changes from `a, b` to `a`; stored rows were merged by the old one
        run a
        refresh Partition a: its partition changes from none to `b`; the table keeps the old one until it is dropped and loaded again
        refresh Clustering a: its clustering changes from none to `a`; the table keeps the old one until it is dropped and loaded again
        run a
        breaking Partition a: its partition changes from none to `b`; BigQuery refuses to replace the table, so drop it first
        safe Materialization a: it was a view, and becomes an incremental table
        breaking Removed a: it is no longer built; what is deployed stays in BigQuery, and goes stale
    "#]].assert_eq(&pairs.map(show).concat());
}

#[test]
fn what_runs_beside_the_query_counts_if_it_can_change_rows() {
    let with = |method: &str| with_options("type: 'incremental'", "1 AS a").replace(");", &format!("){method};"));
    let impacts = |old, new| shown(&with(old), &with(new)).split(' ').next().unwrap().to_owned();
    assert_eq!(impacts(".preOps('DECLARE x DEFAULT 1')", ".preOps('declare x  default 1')"), "");
    assert_eq!(impacts(".preOps('DECLARE x DEFAULT 1')", ".preOps('DECLARE x DEFAULT 2')"), "refresh");
    assert_eq!(impacts(".where(() => 'a > 1')", ".where(() => 'a > 2')"), "refresh");
    assert_eq!(impacts("", ".postOps('GRANT `roles/viewer` ON TABLE d.t TO \"user:a\"')"), "safe");
}

/// Each edit changes the stored rows, in a way that a shallow comparison would miss.
#[test]
fn a_new_column_is_breaking_if_a_query_no_longer_runs() {
    let tables = "//- a.sql view\nSELECT 1 AS id\n//- b.sql view\nSELECT 1 AS id, 2 AS day\n//- reader.sql view\n";
    for reader in [
        "SELECT * FROM ${product('a')} UNION ALL SELECT id FROM ${product('b')}",
        "SELECT id, day FROM ${product('a')} JOIN ${product('b')} USING (id)",
        "SELECT a.*, b.day FROM ${product('a')} AS a JOIN ${product('b')} AS b USING (id)",
    ] {
        let fixture = format!("{tables}{reader}");
        let found = shown(&fixture, &fixture.replacen("1 AS id", "1 AS id, 3 AS day", 1));
        assert!(found.contains("breaking Unknown reader: its next run fails"), "{reader}\n{found}");
    }
    let grouped = "//- a.sql view\nSELECT x FROM (SELECT 1 AS x, 2 AS y) GROUP BY x";
    assert!(shown(grouped, &edited(grouped, &[("SELECT x", "SELECT x, y")])).contains("its next run fails"));
    assert!(shown(grouped, &edited(grouped, &[("2 AS y", "nope AS y")])).contains("its next run fails"));
}

#[test]
fn an_alias_or_a_cte_may_take_another_name_in_any_form() {
    for query in [
        "SELECT old.* FROM other.unknown AS old",
        "SELECT SUM(x) OVER w AS v FROM t AS old WINDOW w AS (PARTITION BY old.y)",
        "SELECT old.x FROM t AS old GROUP BY ROLLUP(old.x)",
        ", old AS (SELECT x, y FROM t) SELECT * FROM old PIVOT (SUM(x) FOR y IN (1 AS a))",
        "SELECT e FROM (SELECT [x, y] AS list FROM t) AS old, old.list AS e",
    ] {
        let fixture = format!("//- a.sql incremental\nWITH t AS (SELECT 1 AS x, 2 AS y)\n{query}");
        assert_eq!(shown(&fixture, &edited(&fixture, &[("old", "newer")])), "", "{query}");
    }
}

#[test]
fn no_change_of_meaning_is_missed() {
    for (query, old, new) in [
        ("SELECT a.x FROM t a JOIN t b ON a.x = b.y", "SELECT a.x", "SELECT b.x"),
        ("SELECT a.x FROM t a JOIN t b ON a.x = b.y", "JOIN", "LEFT JOIN"),
        ("SELECT x FROM t a JOIN t b USING (x, y)", "(x, y)", "(x)"),
        ("SELECT x FROM t a JOIN (SELECT x, y + 1 AS y FROM t) b USING (x, y)", "y + 1", "y + 2"),
        ("SELECT x - y AS v FROM t", "x - y", "y - x"),
        ("SELECT x FROM (SELECT DISTINCT x, y FROM t)", "x, y FROM t", "x FROM t"),
        ("SELECT x FROM (SELECT x, y FROM t GROUP BY ALL)", "x, y FROM t", "x FROM t"),
        ("SELECT x FROM (SELECT x, y + 1 AS z FROM t GROUP BY 1, 2)", "y + 1", "y * 0"),
        ("SELECT x FROM (SELECT x, 1 AS z FROM t UNION DISTINCT SELECT x, 2 FROM t)", "x, 2", "x, 1"),
        ("SELECT x FROM (SELECT x, y + 1 AS z FROM t ORDER BY z LIMIT 1)", "y + 1", "-y"),
        ("SELECT x FROM t ORDER BY y LIMIT 1", "BY y", "BY y DESC"),
        ("SELECT x FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.x = a.y)", "a.y", "b.y"),
        ("SELECT TO_JSON_STRING(u) AS v FROM (SELECT x, y AS z FROM t) u", "AS z", "AS w"),
        ("SELECT SUM(x) OVER w AS v FROM t WINDOW w AS (ORDER BY y)", "BY y", "BY x"),
        ("SELECT SUM(x) OVER (ORDER BY y ROWS 1 PRECEDING) AS v FROM t", "ROWS 1", "ROWS 2"),
        ("SELECT s.a AS v FROM (SELECT STRUCT(x AS a, y AS b) AS s FROM t)", "s.a", "s.b"),
        ("SELECT e FROM (SELECT [x, y] AS list FROM t) u, u.list AS e", "[x, y]", "[x]"),
        ("SELECT (SELECT SUM(e) FROM u.list AS e) AS v FROM (SELECT [x, y] AS list FROM t) u", "[x, y]", "[x]"),
        ("SELECT e FROM t, UNNEST([x, y]) AS e", "[x, y]", "[x]"),
        ("SELECT e FROM UNNEST([5, 6]) AS e WITH OFFSET o", "e WITH OFFSET o", "o WITH OFFSET e"),
        ("SELECT TO_JSON_STRING(STRUCT(doc)) AS v FROM (SELECT x AS doc FROM t)", "doc", "id"),
        ("SELECT p.* FROM other.unknown p JOIN other.unknown q ON p.x = q.y", "p.*", "q.*"),
        ("SELECT * EXCEPT (a) FROM other.unknown", "(a)", "(b)"),
        ("SELECT * FROM t PIVOT (SUM(x) FOR y IN (1 AS a))", "1 AS a", "2 AS a"),
        ("FROM t |> EXTEND x + 1 AS z |> WHERE z > 1 |> SELECT x", "x + 1", "x + 2"),
        ("SELECT ${dataform.projectConfig.vars.a} AS v", "vars.a", "vars.b"),
        (
            "SELECT x FROM (WITH RECURSIVE r AS (SELECT 1 AS x, 0 AS n UNION ALL SELECT x, n + 1 FROM r WHERE n < 4) SELECT x FROM r)",
            "n + 1",
            "n + 2",
        ),
    ] {
        let fixture = format!("//- a.sql incremental\nWITH t AS (SELECT 1 AS x, 2 AS y)\n{query}");
        let found = shown(&fixture, &edited(&fixture, &[(old, new)]));
        assert!(found.starts_with("refresh Recomputed"), "{query}: {new}\n{found}");
    }
}

#[test]
fn what_cannot_be_built_is_breaking() {
    let with = |rest: &str| shown(SHOP, &format!("{SHOP}\n{rest}"));
    let clustered = |by: &str| with_options(&format!("type: 'incremental', clusterBy: ['{by}']"), "1 AS id");
    for shown in [
        shown(SHOP, &edited(SHOP, &[("product('large')", "product('larg')")])),
        shown(
            SHOP,
            &edited(SHOP, &[("WHERE vbak.vbtyp", "WHERE EXISTS (SELECT 1 FROM ${product('history')}) AND vbak.vbtyp")]),
        ),
        with("//- new.sql view\nSELECT nope FROM ${product('orders')}"),
        with("//- definitions/new.js\nnope.x;\npublish('new', { schema: 'products' }).query('SELECT 1 AS a');"),
        with("//- definitions/new.js\nconst a = [;"),
        shown(&clustered("id"), &clustered("nope")),
    ] {
        assert!(shown.contains("breaking"), "{shown}");
    }
}

#[test]
fn a_shared_column_of_a_full_join_is_not_the_left_tables() {
    let query = |item: &str| {
        format!(
            "//- a.sql incremental id\nSELECT {item} AS id FROM ${{source('vbak')}} AS h FULL JOIN ${{source('vbap')}} AS i USING (vbeln)"
        )
    };
    assert!(shown(&query("h.vbeln"), &query("vbeln")).starts_with("refresh Recomputed"));
}

#[test]
fn a_further_aggregate_changes_no_group() {
    let query = |more: &str| {
        format!(
            "//- a.sql view\nSELECT kunnr, SUM(netwr) AS total{more} FROM ${{source('vbak')}} GROUP BY ALL
//- b.sql incremental kunnr\nSELECT kunnr, total FROM ${{product('a')}}"
        )
    };
    expect![[r#"
        safe Added a: `orders` is added
    "#]]
    .assert_eq(&shown(&query(""), &query(", COUNT(*) AS orders")));
}

#[test]
fn a_changed_function_reaches_its_callers() {
    let project = |factor: usize| {
        format!(
            "//- definitions/scaled.js
operate('scaled', {{ hasOutput: true, schema: 'products' }})
  .queries((ctx) => `CREATE OR REPLACE FUNCTION ${{ctx.self()}}(x NUMERIC) AS (x * {factor})`);
//- a.sql incremental id
SELECT vbeln AS id, ${{product('scaled')}}(netwr) AS amount FROM ${{source('vbak')}}"
        )
    };
    expect![[r#"
        safe Recomputed scaled: the statements that run with it change
        refresh Upstream a: what it reads from `scaled` changes; stored rows keep their old values
        run scaled,a
    "#]]
    .assert_eq(&shown(&project(2), &project(3)));
}
