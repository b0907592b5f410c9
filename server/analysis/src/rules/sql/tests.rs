//! Names, lineage and fixes reach into every form of SQL.

use expect_test::{Expect, expect};
use itertools::Itertools;

use crate::fixture::{Fixture, check_fix};
use crate::ide;
use crate::rules::{Severity, by_name};

/// A product whose columns are all known.
const ORDERS: &str = "
//- orders.sql view
SELECT 'a' AS order_id, 'b' AS plant, 1 AS january, 2 AS february, [1, 2] AS counts";

/// The errors of the SQL rules, each after the text that it marks.
fn errors(fixture: &str) -> Vec<String> {
    let fixture = Fixture::new(fixture);
    let findings = fixture.all_findings().into_iter().filter(|finding| finding.severity == Severity::Error);
    let shown =
        findings.map(|it| format!("{} at {}", it.rule.name, &fixture.text(&it.location.path)[it.location.range]));
    shown.collect()
}

fn reading_orders(query: &str) -> String {
    format!("//- reader.sql view\n{}{ORDERS}", query.replace("ORDERS", "${product('orders')}"))
}

fn writing_orders(statement: &str) -> String {
    let statement = statement.replace("ORDERS", "${ctx.ref('products', 'orders')}");
    format!("//- definitions/load.js\noperate('load', (ctx) => `{statement}`);{ORDERS}")
}

#[test]
fn valid_pipes_structs_and_pivots_have_no_error() {
    for query in [
        "(SELECT 1 AS a) AS t |> SELECT t.a",
        "SELECT n FROM UNNEST([1]) AS n JOIN UNNEST([2]) AS n USING (n)",
        "FROM ORDERS AS o |> EXTEND january + 1 AS next |> WHERE next > 1 |> SET plant = 'x' |> DROP february |> SELECT o.february, next",
        "FROM ORDERS AS o |> LIMIT 1 |> JOIN ORDERS AS p ON p.order_id = o.order_id |> SELECT o.* |> RENAME plant AS site |> ORDER BY site",
        "FROM ORDERS |> AGGREGATE SUM(january) AS total GROUP BY plant AS site |> AS s |> WHERE s.total > 0 |> SELECT site",
        "FROM ORDERS |> WITH one AS (SELECT 1 AS n) |> SELECT plant |> CROSS JOIN one |> UNION ALL (SELECT 'a', n FROM one) |> SELECT n",
        "FROM ${source('vbap')} AS v |> LIMIT 1 |> WHERE zzcode = 'a' |> SELECT v.zzother",
        "SELECT plant, total_a, total_other FROM ORDERS PIVOT (SUM(january) AS total FOR order_id IN ('a', 'b' AS other))",
        "SELECT u.month, u.amount, plant FROM ORDERS UNPIVOT (amount FOR month IN (january, february)) AS u",
        "SELECT plant, top FROM ORDERS MATCH_RECOGNIZE (PARTITION BY plant ORDER BY order_id MEASURES MAX(up.january) AS top PATTERN (up+) DEFINE up AS january > PREV(january))",
        "SELECT l.plant, x.n, m FROM (SELECT ANY_VALUE(o) AS l FROM ORDERS AS o), UNNEST([STRUCT(1 AS n, 2 AS m)]) AS x",
        "SELECT plant FROM (SELECT AS VALUE ARRAY_AGG(o LIMIT 1)[OFFSET(0)] FROM ORDERS AS o GROUP BY order_id)",
        "SELECT c, place FROM ORDERS AS o, o.counts AS c WITH OFFSET AS place",
        "SELECT b FROM (SELECT 1 AS a FULL UNION ALL BY NAME SELECT 2 AS b)",
        "SELECT *, COUNT(*) AS n FROM (SELECT plant, order_id FROM ORDERS) GROUP BY 1, order_id",
        "SELECT SUM(january) OVER w AS total FROM ORDERS WINDOW w AS (PARTITION BY plant)",
        "SELECT plant, ANY_VALUE(order_id HAVING MAX(january)) AS best FROM ORDERS GROUP BY plant",
        "SELECT plant, udfs.max(january, 0) AS most FROM ORDERS",
        "SELECT DATETIME_DIFF(CURRENT_DATE(), DATE '2020-01-01', HOUR) AS hours",
        "SELECT s FROM (SELECT 1 AS s) AS t JOIN ((SELECT 1 AS k) AS a JOIN (SELECT 1 AS k, 1 AS s) AS c USING (k)) USING (s)",
        "FROM ORDERS |> EXTEND ROW_NUMBER() OVER () AS r |> ORDER BY MAX(r) OVER ()",
    ] {
        assert_eq!(errors(&reading_orders(query)), [""; 0], "{query}");
    }
}

#[test]
fn a_mistake_in_any_form_is_one_error() {
    for (query, expected) in [
        ("FROM ORDERS |> WHERE nope > 0", "unknown-column at nope"),
        ("FROM ORDERS |> SELECT plant, , ,", "sql-syntax at ,"),
        ("FROM ORDERS |> DROP plant |> WHERE plant = 'a'", "unknown-column at plant"),
        ("FROM ORDERS |> SET nope = 1", "unknown-column at nope"),
        ("FROM ORDERS |> RENAME nope AS site |> SELECT site", "unknown-column at nope"),
        ("FROM ORDERS AS o |> SELECT plant |> WHERE o.plant = 'a'", "unknown-alias at o"),
        ("FROM ORDERS |> SELECT plant |> ORDER BY january", "unknown-column at january"),
        ("FROM ORDERS |> AGGREGATE SUM(january) + february AS total GROUP BY plant", "ungrouped-column at february"),
        ("FROM ORDERS |> EXTEND 1 AS plant", "duplicate-column at plant"),
        ("FROM ORDERS |> SELECT plant |> UNION ALL (SELECT 'a', 'b')", "union-mismatch at SELECT"),
        ("FROM ORDERS |> AGGREGATE SUM SUM(january) AS total |> SELECT total", "sql-syntax at SUM"),
        ("SELECT ARRAY_AGG(plant LIMIT january) AS plants FROM ORDERS", "unknown-column at january"),
        ("SELECT o, COUNT(*) AS n FROM ORDERS AS o GROUP BY o.plant", "ungrouped-column at o"),
        ("SELECT STRUCT(1 AS a).nope AS b", "unknown-column at nope"),
        ("SELECT x.nope FROM UNNEST(ARRAY(SELECT AS STRUCT plant FROM ORDERS)) AS x", "unknown-column at nope"),
        ("SELECT c FROM ORDERS AS o, o.nope AS c", "unknown-column at nope"),
        ("SELECT january FROM ORDERS PIVOT (SUM(january) FOR plant IN ('a'))", "unknown-column at january"),
        ("SELECT * FROM ORDERS PIVOT (SUM(nope) FOR plant IN ('a'))", "unknown-column at nope"),
        ("SELECT * FROM ORDERS UNPIVOT (amount FOR month IN (january, march))", "unknown-column at march"),
        ("SELECT a FROM (SELECT 1 AS a, 2 AS b UNION ALL CORRESPONDING SELECT 3 AS b)", "unknown-column at a"),
        ("SELECT *, COUNT(*) AS n FROM (SELECT plant, order_id FROM ORDERS) GROUP BY plant", "ungrouped-column at *"),
        ("SELECT SUM(january) OVER v AS total FROM ORDERS WINDOW w AS ()", "unknown-alias at v"),
    ] {
        assert_eq!(errors(&reading_orders(query)), [expected], "{query}");
    }
}

#[test]
fn statements_are_resolved_against_their_target() {
    for (statement, expected) in [
        ("UPDATE ORDERS AS o SET plant = n.plant FROM ORDERS AS n WHERE o.order_id = n.order_id", None),
        ("DECLARE cutoff INT64; IF TRUE THEN DELETE FROM ORDERS WHERE january < cutoff; END IF", None),
        ("ALTER TABLE ORDERS ADD COLUMN march INT64; UPDATE ORDERS SET march = 1 WHERE TRUE", None),
        ("CREATE TEMP TABLE t AS SELECT 'a' AS p; INSERT INTO ORDERS (plant) SELECT p FROM t", None),
        ("FOR r IN (SELECT plant FROM ORDERS) DO INSERT INTO ORDERS (plant) VALUES (r.plant); END FOR", None),
        ("UPDATE ORDERS SET nope = 1 WHERE TRUE", Some("unknown-column at nope")),
        ("BEGIN DELETE FROM ORDERS WHERE nope; END", Some("unknown-column at nope")),
        ("DELETE FROM ORDERS", Some("sql-syntax at DELETE")),
        ("INSERT INTO ORDERS (nope) VALUES (1)", Some("unknown-column at nope")),
        ("INSERT INTO ORDERS (plant, january) SELECT 'a'", Some("union-mismatch at SELECT")),
        (
            "MERGE ORDERS AS t USING (SELECT 'a' AS p) AS s ON t.plant = s.p WHEN MATCHED THEN UPDATE SET plant = s.nope",
            Some("unknown-column at nope"),
        ),
        (
            "MERGE ORDERS AS t USING (SELECT 'a' AS p) AS s ON FALSE WHEN NOT MATCHED THEN INSERT (plant) VALUES (t.plant)",
            Some("unknown-alias at t"),
        ),
    ] {
        assert_eq!(errors(&writing_orders(statement)), Vec::from_iter(expected), "{statement}");
    }
}

fn findings(query: &str) -> Vec<(&'static str, String)> {
    let findings =
        Fixture::new(&format!("//- example.sql view\n{query}\n//- vbap.fields\nmandt vbeln posnr netwr waerk"))
            .all_findings();
    let serious = findings.into_iter().filter(|finding| finding.severity >= Severity::Warning);
    serious.map(|finding| (finding.rule.name, finding.message)).sorted().collect()
}

#[test]
fn a_pipe_at_the_end_hides_nothing() {
    let query = "SELECT nope.posnr AS item_posnr, vbap.netwr AS value_netwr FROM ${source('vbap')} AS vbap";
    assert_eq!(findings(query).iter().map(|(rule, _)| *rule).collect_vec(), ["unknown-alias", "unshifted-amount"]);
    for end in ["|> LIMIT 10", "|> ORDER BY value_netwr |> LIMIT 1 |> LIMIT 1", "|> WHERE TRUE |> DISTINCT"] {
        assert_eq!(findings(&format!("{query} {end}")), findings(query), "{end}");
    }
}

#[test]
fn amounts_are_followed_through_rows_arrays_and_pivots() {
    let latest = "ARRAY_AGG(v ORDER BY recordstamp DESC LIMIT 1)[OFFSET(0)]";
    let rules = |query: &str| {
        findings(&query.replace("VBAP", "${source('vbap')} AS v")).into_iter().map(|(rule, _)| rule).collect_vec()
    };
    let query = format!("SELECT l.netwr AS value_netwr, l.nope FROM (SELECT {latest} AS l FROM VBAP GROUP BY vbeln)");
    assert_eq!(rules(&query), ["unknown-column", "unshifted-amount"]);
    for query in [
        &format!("SELECT netwr AS value_netwr FROM (SELECT {latest}.* FROM VBAP GROUP BY vbeln)"),
        "SELECT ARRAY_AGG(STRUCT(v.posnr, v.netwr)) AS items FROM VBAP",
        "SELECT i.netwr AS value_netwr FROM (SELECT ARRAY_AGG(STRUCT(v.netwr)) AS items FROM VBAP) AS o, o.items AS i",
        "SELECT a AS value_netwr FROM (SELECT v.netwr, v.waerk FROM VBAP) PIVOT (SUM(netwr) FOR waerk IN ('JPY' AS a))",
        "SELECT amount FROM VBAP UNPIVOT (amount FOR kind IN (netwr))",
        "FROM VBAP |> LIMIT 1 |> SELECT v.netwr AS value_netwr",
    ] {
        assert!(rules(query).contains(&"unshifted-amount"), "{query}");
    }
}

#[test]
fn a_cast_of_data_services_hides_nothing() {
    let found = errors(&reading_orders("SELECT cast(plant, 'int') AS number, nope AS other FROM ORDERS"));
    assert_eq!(found, ["data-services-function at cast", "unknown-column at nope"]);
}

#[test]
fn a_null_safe_comparison_keeps_unmatched_rows() {
    for (condition, keeps_them) in [("IS DISTINCT FROM 'X'", true), ("!= 'X'", false), ("LIKE 'X%'", false)] {
        let fixture = Fixture::new(&format!(
            "SELECT 1 AS one FROM ${{source('vbak')}} AS vbak LEFT JOIN ${{source('vbap')}} AS vbap USING (mandt, vbeln) \
             WHERE vbap.matnr {condition}"
        ));
        let definition = fixture.snapshot.definition(&Fixture::path("definitions/example.js")).unwrap();
        let query = definition.queries().next().unwrap();
        assert_eq!(query.may_be_unmatched(query.relations().last().unwrap().0), keeps_them, "{condition}");
    }
}

#[test]
fn an_amount_is_shifted_in_a_pipe_and_in_a_struct() {
    let rule = by_name("unshifted-amount").unwrap();
    check_fix(
        rule,
        "//- example.sql view\nFROM ${source('vbap')} AS vbap\n|> WHERE vbap.posnr > '000010'\n|> SELECT vbap.netwr AS value_netwr",
        expect![[r#"
            definitions/example.js
            +const currency = require("includes/currency.js");
            +WITH currency_decimal AS (
            +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
            +)
            +|> LEFT JOIN currency_decimal AS currency_decimal_waerk
            +  ON vbap.waerk = currency_decimal_waerk.currkey
            -|> SELECT vbap.netwr AS value_netwr
            +|> SELECT ${currency.amountWithDecimalShift("vbap.netwr", "currency_decimal_waerk")} AS value_netwr
            manifest.yaml
            +        - tcurx
        "#]],
    );
    check_fix(
        rule,
        "//- example.sql view\nSELECT STRUCT(vbap.netwr) AS item\nFROM ${source('vbap')} AS vbap",
        expect![[r#"
            definitions/example.js
            +const currency = require("includes/currency.js");
            -SELECT STRUCT(vbap.netwr) AS item
            +WITH currency_decimal AS (
            +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
            +)
            +SELECT STRUCT(${currency.amountWithDecimalShift("vbap.netwr", "currency_decimal_waerk")} AS netwr) AS item
            +LEFT JOIN currency_decimal AS currency_decimal_waerk
            +  ON vbap.waerk = currency_decimal_waerk.currkey
            manifest.yaml
            +        - tcurx
        "#]],
    );
}

/// Renames a column of `orders`, and shows what becomes of a reader's lines.
#[track_caller]
fn check_rename(column: &str, reader: &str, expected: Expect) {
    let fixture = Fixture::new(&reader.replace(&format!(" AS {column},"), &format!(" AS $0{column},")));
    let (path, offset) = fixture.cursor();
    let change = match ide::rename(&fixture.snapshot, path, offset, "renamed") {
        Ok(change) => change.unwrap(),
        Err(refusal) => return expected.assert_eq(&refusal.0),
    };
    fixture.assert_nothing_new(&fixture.changed(&change));
    let diff = fixture.diff(&change);
    expected.assert_eq(&diff.lines().filter(|line| line.starts_with('+') && line.contains("ctx.ref")).join("\n"));
}

#[test]
fn a_rename_reaches_every_reader_and_keeps_its_names() {
    let check = |column, query, expected| check_rename(column, &reading_orders(query), expected);
    check(
        "plant",
        "SELECT l.plant FROM (SELECT ARRAY_AGG(o LIMIT 1)[OFFSET(0)] AS l FROM ORDERS AS o)",
        expect![
            "+SELECT l.renamed AS plant FROM (SELECT ARRAY_AGG(o LIMIT 1)[OFFSET(0)] AS l FROM ${ctx.ref(moduleConfig.targetDatasetId, 'orders')} AS o)"
        ],
    );
    check(
        "plant",
        "SELECT STRUCT(plant) AS place FROM ORDERS",
        expect!["+SELECT STRUCT(renamed AS plant) AS place FROM ${ctx.ref(moduleConfig.targetDatasetId, 'orders')}"],
    );
    check(
        "plant",
        "SELECT * FROM ORDERS PIVOT (SUM(january) FOR order_id IN ('a'))",
        expect![
            "+SELECT renamed AS plant, february, counts, a FROM ${ctx.ref(moduleConfig.targetDatasetId, 'orders')} PIVOT (SUM(january) FOR order_id IN ('a'))"
        ],
    );
    check(
        "january",
        "SELECT a FROM ORDERS PIVOT (SUM(january) FOR order_id IN ('a'))",
        expect![
            "+SELECT a FROM ${ctx.ref(moduleConfig.targetDatasetId, 'orders')} PIVOT (SUM(renamed) FOR order_id IN ('a'))"
        ],
    );
    check(
        "january",
        "SELECT month FROM ORDERS UNPIVOT (amount FOR month IN (january, february))",
        expect![
            "+SELECT month FROM ${ctx.ref(moduleConfig.targetDatasetId, 'orders')} UNPIVOT (amount FOR month IN (renamed AS 'january', february))"
        ],
    );
    check(
        "plant",
        "FROM ORDERS AS o |> SET plant = UPPER(plant) |> AGGREGATE COUNT(o.plant) AS n GROUP BY plant DESC",
        expect![
            "+FROM ${ctx.ref(moduleConfig.targetDatasetId, 'orders')} AS o |> SET renamed = UPPER(renamed) |> AGGREGATE COUNT(o.renamed) AS n GROUP BY renamed AS plant DESC"
        ],
    );
    check(
        "plant",
        "FROM ORDERS |> RENAME plant AS site",
        expect!["+FROM ${ctx.ref(moduleConfig.targetDatasetId, 'orders')} |> RENAME renamed AS site"],
    );
    check_rename(
        "plant",
        &writing_orders("UPDATE ORDERS SET plant = 'a' WHERE plant = ''; INSERT ORDERS (plant) VALUES ('b')"),
        expect![
            "+operate('load', (ctx) => `UPDATE ${ctx.ref('products', 'orders')} SET renamed = 'a' WHERE renamed = ''; INSERT ${ctx.ref('products', 'orders')} (renamed) VALUES ('b')`);"
        ],
    );
}

#[test]
fn a_rename_that_would_change_a_whole_row_is_refused() {
    let check = |query, expected| check_rename("plant", &reading_orders(query), expected);
    check(
        "SELECT TO_JSON_STRING(o) AS text FROM ORDERS AS o",
        expect!["`plant` is a field of a struct or a whole row that reader.js outputs; list its fields first"],
    );
    check(
        "SELECT o AS whole FROM ORDERS AS o",
        expect!["`plant` is a field of a struct or a whole row that reader.js outputs; list its fields first"],
    );
    check("FROM ORDERS |> LIMIT 1", expect!["`plant` passes through the `*` at reader.js:11; list its columns first"]);
}

#[test]
fn a_column_that_unpivot_makes_can_be_renamed() {
    let query = "SELECT * FROM ORDERS UNPIVOT (Amount FOR month IN (january, february))";
    check_fix(
        by_name("column-case").unwrap(),
        &reading_orders(query),
        expect![[r#"
        annotations/reader.yaml
        -  - name: Amount
        +  - name: amount
        definitions/reader.js
        -SELECT * FROM ${ctx.ref(moduleConfig.targetDatasetId, 'orders')} UNPIVOT (Amount FOR month IN (january, february))
        +SELECT * FROM ${ctx.ref(moduleConfig.targetDatasetId, 'orders')} UNPIVOT (amount FOR month IN (january, february))
    "#]],
    );
}

#[test]
fn completion_knows_each_form() {
    for (fixture, expected) in [
        (reading_orders("FROM ORDERS |> $0"), "AGGREGATE"),
        (reading_orders("FROM ORDERS AS o |> LIMIT 1 |> WHERE o.$0"), "plant"),
        (reading_orders("FROM ORDERS |> EXTEND 1 AS added |> DROP $0"), "added"),
        (reading_orders("FROM ORDERS |> EXTEND 1 AS added |> EXTEND $0"), "added"),
        (reading_orders("SELECT l.$0 FROM (SELECT ANY_VALUE(o) AS l FROM ORDERS AS o)"), "plant"),
        (reading_orders("SELECT x.$0 FROM UNNEST([STRUCT(1 AS inside)]) AS x"), "inside"),
        (reading_orders("SELECT * FROM ORDERS PIVOT (SUM($0) FOR plant IN ('a'))"), "january"),
        (reading_orders("SELECT $0 FROM ORDERS PIVOT (SUM(january) FOR plant IN ('north'))"), "north"),
        (writing_orders("UPDATE ORDERS SET $0 = 1 WHERE TRUE"), "plant"),
        (writing_orders("INSERT INTO ORDERS (plant, $0) VALUES ('a', 1)"), "january"),
    ] {
        let project = Fixture::new(&fixture);
        let (path, offset) = project.cursor();
        assert!(
            ide::completions(&project.snapshot, path, offset).iter().any(|entry| entry.label == expected),
            "{fixture}"
        );
    }
}

#[test]
fn a_window_that_is_partitioned_by_itself_is_an_error() {
    for windows in [
        "w AS (PARTITION BY SUM(january) OVER w)",
        "w AS (PARTITION BY MAX(1) OVER x), x AS (PARTITION BY MAX(1) OVER w)",
    ] {
        let query = format!("SELECT SUM(january) OVER w AS total FROM ORDERS WINDOW {windows}");
        assert!(!errors(&reading_orders(&query)).is_empty(), "{query}");
    }
}
