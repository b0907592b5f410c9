use cortex_model::text::TextEdit;
use expect_test::{Expect, expect};
use itertools::Itertools;

use crate::edits::Change;
use crate::fixture::Fixture;
use crate::ide::{Completion, completions};

const FROM: &str = "FROM ${source('bseg')} AS bseg\nJOIN ${source('bkpf')} AS bkpf USING (mandt, bukrs, belnr, gjahr)";

fn complete(fixture: &str) -> Vec<Completion> {
    let fixture = Fixture::new(fixture);
    let (path, offset) = fixture.cursor();
    completions(&fixture.snapshot, path, offset)
}

#[track_caller]
fn inserted(fixture: &str, label: &str) -> String {
    let entry = complete(fixture).into_iter().find(|entry| entry.label == label);
    entry.unwrap_or_else(|| panic!("no `{label}` in:\n{fixture}")).text
}

#[track_caller]
fn check_first(fixture: &str, count: usize, expected: Expect) {
    let show = |entry: &Completion| format!("{} ({})\n", entry.text, entry.detail.as_deref().unwrap_or_default());
    expected.assert_eq(&complete(fixture).iter().take(count).map(show).join(""));
}

#[test]
fn an_output_item_gets_its_alias_however_broken_the_statement_is() {
    let lists = [
        "bkpf.$0",
        "bkpf.bu$0krs, bseg.buzei AS item_buzei",
        "bseg.buzei AS item_buzei,\n  bkpf.$0\n  bseg.hkont AS account_hkont",
        "bkpf.$0\n  CURRENT_TIMESTAMP() AS bq_loaded_at",
        "bkpf.$0\n  ${currency.amountWithDecimalShift('bseg.dmbtr', 'fix')} AS amount_dmbtr",
        "bseg.buzei AS item_buzei\n  bkpf.$0",
        "bseg. ,\n  IFNULL(bseg.hkont, AS account_hkont,\n  1 AS one),\n  bkpf.$0",
        "${nope.nope()},\n  ${broken(},\n  bkpf.$0",
    ];
    for list in lists {
        let comma = if list.contains("$0\n") { "," } else { "" };
        assert_eq!(
            inserted(&format!("SELECT\n  {list}\n{FROM}\nWHERE"), "bukrs"),
            format!("bukrs AS company_code_bukrs{comma}"),
            "{list}"
        );
    }
    assert_eq!(inserted("SELECT bkpf.$0", "bukrs"), "bukrs AS company_code_bukrs");
    assert_eq!(inserted("select h.$0 from ${source('bkpf')} h", "bukrs"), "bukrs as company_code_bukrs");
}

#[test]
fn a_column_that_is_accepted_anywhere_in_a_list_leaves_valid_sql() {
    let lists = [
        "@\n  1 AS one",
        "1 AS one,\n  @\n  bkpf.blart AS kind",
        "1 AS one,\n  @\n  -- why\n  CASE WHEN TRUE THEN 1 END AS two",
        "1 AS one,\n  @\n  LEFT(bkpf.blart, 1) AS kind",
        "1 AS one,\n  @,\n  2 AS two",
        "1 AS one -- why\n  @\n  2 AS two",
        "1 AS one\n  @",
        "1 AS one,\n  @",
    ];
    let entries = [("bseg.hk$0", "hkont"), ("bseg.dm$0", "dmbtr shifted"), ("bkpf.bu$0", "budat with breakdown")];
    let outputs = lists
        .iter()
        .cartesian_product(entries)
        .map(|(list, (typed, label))| (format!("SELECT\n  {}\n{FROM}", list.replace('@', typed)), label));
    let others = [
        format!("SELECT\n  bseg.hk$0\n  (1 + 1) AS two {FROM}"),
        "SELECT\n  a.s.hk$0\n  2 AS two FROM (SELECT STRUCT(1 AS hkont) AS s) AS a".to_owned(),
        format!("{FROM}\n|> EXTEND\n  bseg.hk$0\n  2 AS two"),
        format!("SELECT\n  bseg.hk$0\n  DATE '2024-01-01' AS start {FROM}"),
        format!("SELECT bseg.hk$0 bkpf.blart AS kind {FROM}"),
        format!("WITH a AS (SELECT\n  hk$0\n  bkpf.blart {FROM}) SELECT 1 AS one FROM a"),
        format!("SELECT 1 AS one {FROM}\nGROUP BY\n  bseg.hk$0\n  bkpf.blart"),
        format!("SELECT 1 AS one {FROM}\nORDER BY\n  bseg.hk$0\n  DESC"),
        format!("SELECT\n  bseg.hk$0\n  || 'a' AS one {FROM}"),
    ];
    for (text, label) in outputs.chain(others.map(|text| (text, "hkont"))) {
        let fixture = Fixture::new(&text);
        let (path, offset) = fixture.cursor();
        let entry = completions(&fixture.snapshot, path, offset).into_iter().find(|entry| entry.label == label);
        let entry = entry.unwrap_or_else(|| panic!("no `{label}` in:\n{text}"));
        let edits = [TextEdit::replace(entry.replace, entry.text)].into_iter().chain(entry.further_edits);
        let changed = Change::of(path, edits).applied_to(&fixture.snapshot).unwrap().definition(path).unwrap();
        assert!(changed.is_sound(), "{}", changed.file.text());
    }
}

#[test]
fn elsewhere_only_the_field_is_inserted() {
    let queries = [
        format!("SELECT bkpf.$0 AS code {FROM}"),
        format!("SELECT bkpf.bu$0 code {FROM}"),
        format!("SELECT TRIM(bkpf.$0) {FROM}"),
        format!("SELECT TRIM(bkpf.$0\n{FROM}"),
        format!("SELECT 1 AS one {FROM} JOIN ${{source('t001')}} AS t001 ON t001.mandt = bkpf.mandt AND bkpf.$0"),
        format!("SELECT 1 AS one {FROM} WHERE bkpf.$0 = "),
        format!("SELECT 1 AS one {FROM} GROUP BY bkpf.$0"),
        format!("SELECT ${{currency.amountWithDecimalShift(\"bkpf.$0\", 'fix')}} {FROM}"),
        format!("SELECT 1 AS one {FROM} ${{sql_helper.buildDynamicWhere([\"bkpf.$0\"])}}"),
        format!("//- a.sql incremental\nSELECT 1 AS one {FROM} ${{ctx.when(ctx.incremental(), `WHERE bkpf.$0`)}}"),
        format!("WITH items AS (SELECT bkpf.$0 {FROM}) SELECT 1 AS one"),
    ];
    for query in queries {
        assert_eq!(inserted(&query, "bukrs"), "bukrs", "{query}");
    }
}

#[test]
fn a_word_of_the_label_finds_the_field() {
    let first = complete(&format!("SELECT bkpf.company$0 {FROM}")).remove(0);
    assert_eq!((first.label.as_str(), first.detail.as_deref()), ("bukrs", Some("Company Code, STRING")));
    assert!(first.filter_text.unwrap().starts_with("company"));
}

#[test]
fn the_workspaces_alias_comes_before_the_labels() {
    let other = "//- other.sql\nSELECT t001.bukrs AS legal_entity_bukrs FROM ${source('t001')} AS t001";
    check_first(
        &format!("SELECT bkpf.bukrs AS $0\n{FROM}\n{other}"),
        5,
        expect![[r#"
        legal_entity_bukrs (Company Code)
        company_code_bukrs (Company Code)
    "#]],
    );
    assert_eq!(inserted(&format!("SELECT bkpf.$0 {FROM}\n{other}"), "bukrs"), "bukrs AS legal_entity_bukrs");
}

#[test]
fn a_started_alias_is_finished_with_the_suffix() {
    for typed in ["paying_unit", "paying_unit_", "paying_unit_bu"] {
        assert_eq!(complete(&format!("SELECT bkpf.bukrs AS {typed}$0 {FROM}"))[0].text, "paying_unit_bukrs");
    }
    assert_eq!(complete(&format!("SELECT bkpf.bukrs AS comp$0 {FROM}"))[0].text, "company_code_bukrs");
}

#[test]
fn shifted_amounts_stamps_and_date_parts_have_names_too() {
    let with = "WITH days AS (${date.getDateDimension()}), fix AS (${currency.currencyDecimalShift(source('tcurx'))})";
    let joins = "LEFT JOIN days ON days.date = bkpf.budat LEFT JOIN fix ON fix.currkey = bkpf.hwaer";
    let items = [
        "${currency.amountWithDecimalShift('bseg.dmbtr', 'fix')}",
        "days.cal_week",
        "bseg.recordstamp",
        "CURRENT_TIMESTAMP()",
    ];
    let names = items.map(|item| complete(&format!("{with} SELECT {item} AS $0 {FROM} {joins}")).remove(0).text);
    expect!["amount_in_local_currency_dmbtr week_of_posting_date_budat source_last_updated_at bq_loaded_at"]
        .assert_eq(&names.join(" "));
}

#[test]
fn ctes_and_products_offer_their_own_columns() {
    let codes = "SELECT bukrs, land1 AS country_land1, 1 AS one FROM ${source('t001')}";
    check_first(
        &format!("WITH codes AS ({codes}) SELECT codes.$0 FROM codes"),
        5,
        expect![[r#"
            bukrs AS company_code_bukrs (Company Code, STRING)
            country_land1 (Country Key, STRING)
            one (INT64)
        "#]],
    );
    check_first(
        &format!("SELECT c.$0 FROM ${{product('codes')}} AS c\n//- codes.sql\n{codes}"),
        5,
        expect![[r#"
            bukrs AS company_code_bukrs (Company Code, STRING)
            country_land1 (Country Key, STRING)
            one (INT64)
        "#]],
    );
}

#[test]
fn a_bare_word_may_be_an_alias_a_column_a_function_or_a_keyword() {
    let query = format!("SELECT b$0 {FROM}");
    assert_eq!(
        ["bkpf", "blart", "IFNULL", "CASE"].map(|label| inserted(&query, label)),
        ["bkpf", "bkpf.blart AS document_type_blart", "IFNULL", "CASE"]
    );
    assert_eq!(inserted("select 1 as one from ${source('t001')} order by $0", "one"), "one");
    assert_eq!(inserted("select $0 from ${source('t001')}", "ifnull"), "ifnull");
}

#[test]
fn a_test_of_a_field_is_offered_its_fixed_values() {
    let query = |condition: &str| format!("SELECT 1 AS one\n{FROM}\nWHERE {condition}");
    check_first(
        &query("bseg.shkzg = $0"),
        2,
        expect![[r#"
        'S' (Debit)
        'H' (Credit)
    "#]],
    );
    check_first(
        &query("koart IN ('D', '$0')"),
        9,
        expect![[r#"
        A (Assets)
        D (Customers)
        K (Vendors)
        M (Materials)
        S (G/L accounts)
    "#]],
    );
    assert_eq!(inserted(&query("CASE bkpf.bstat WHEN $0 THEN TRUE END"), "'V'"), "'V'");
    assert_eq!(
        inserted(&format!("SELECT 1 AS one\n{FROM}\n${{sql_helper.buildDynamicWhere([\"shkzg != '$0'\"])}}"), "H"),
        "H"
    );
    assert!(complete(&query("bseg.sgtxt = '$0'")).is_empty());
}

#[test]
fn after_on_comes_the_document_flow_and_no_join_by_name() {
    let joins = |from: &str, to: &str| {
        let fixture = crate::fixture::Fixture::new(&format!("SELECT 1 AS one FROM {from} AS a JOIN {to} AS b ON $0"));
        let (path, offset) = fixture.cursor();
        let all = super::completions(&fixture.snapshot, path, offset).unwrap();
        let joins = all.into_iter().filter(|entry| entry.detail.as_deref() == Some("Join condition"));
        joins.map(|entry| entry.label + "\n").collect::<String>()
    };
    let raw = |name: &str| format!("${{source('{name}')}}");
    let pairs = [("vbrp", "lips"), ("vbfa", "lips"), ("vbrk", "bkpf"), ("vbak", "likp"), ("ekko", "tcurr")];
    expect![[r#"
        a.mandt = b.mandt AND a.vgbel = b.vbeln AND a.vgpos = b.posnr
        a.mandt = b.mandt AND a.vbeln = b.vbeln AND a.posnn = b.posnr AND a.vbtyp_n IN ('J', 'T', '7')
        a.mandt = b.mandt AND a.vbelv = b.vbeln AND a.posnv = b.posnr AND a.vbtyp_v IN ('J', 'T', '7')
        a.mandt = b.mandt AND a.vbeln = b.awkey AND b.awtyp = 'VBRK'
        a.mandt = b.mandt AND a.waers = b.fcurr AND b.tcurr = 'USD' AND b.kurst = 'M' AND SAFE.PARSE_DATE('%Y%m%d', CAST(99999999 - CAST(b.gdatu AS INT64) AS STRING)) <= a.bedat
    "#]].assert_eq(&pairs.map(|(from, to)| joins(&raw(from), &raw(to))).concat());

    let orders = format!("(SELECT mandt, vbeln AS id, posnr FROM {})", raw("vbap"));
    let deliveries = |columns: &str| format!("(SELECT mandt, vbeln, posnr {columns} FROM {})", raw("lips"));
    assert_eq!(joins(&orders, &deliveries("")), "");
    assert_eq!(
        joins(&orders, &deliveries(", vgbel, vgpos")),
        "a.mandt = b.mandt AND a.id = b.vgbel AND a.posnr = b.vgpos\n"
    );
}

#[test]
fn after_on_comes_the_whole_key_with_the_client_first() {
    check_first(
        "SELECT 1 AS one FROM ${source('acdoca')} AS j JOIN ${source('bkpf')} AS bkpf ON $0",
        1,
        expect![[r#"
        j.rclnt = bkpf.mandt AND j.rbukrs = bkpf.bukrs AND j.belnr = bkpf.belnr AND j.gjahr = bkpf.gjahr (Join condition)
    "#]],
    );
    check_first(
        "
        WITH fix AS (${currency.currencyDecimalShift(source('tcurx'))})
        SELECT 1 AS one FROM ${source('vbak')} AS vbak LEFT JOIN fix ON $0",
        1,
        expect![[r#"
            vbak.waerk = fix.currkey (Join condition)
        "#]],
    );
    check_first(
        "
        SELECT 1 AS one FROM ${source('vbak')} AS vbak JOIN ${product('customers')} AS c ON $0
        //- customers.sql
        SELECT kunnr AS customer_kunnr, mandt AS client_mandt, erdat AS created_erdat FROM ${source('kna1')}",
        1,
        expect![[r#"
            vbak.mandt = c.client_mandt AND vbak.kunnr = c.customer_kunnr (Join condition)
        "#]],
    );
}

#[test]
fn strings_comments_and_plain_javascript_get_nothing() {
    for query in [format!("SELECT 'bkpf.$0' AS a {FROM}"), format!("SELECT 1 AS a -- bkpf.$0\n{FROM}")] {
        assert_eq!(complete(&query), []);
    }
    assert_eq!(complete("//- definitions/a.js\nconst total = Math.$0;"), []);
}

#[test]
fn works_in_sqlx() {
    let file = "//- definitions/a.sqlx\nconfig { type: \"view\" }\nSELECT h.$0\nFROM ${ref(\"sap_foundation\", \"bkpf\")} AS h";
    assert_eq!(inserted(file, "bukrs"), "bukrs AS company_code_bukrs");
}

/// Accepts an entry, and holds that the definition is then sound.
#[track_caller]
fn check_accepted(fixture: &str, label: &str, expected: Expect) {
    let entry = complete(fixture).into_iter().find(|entry| entry.label == label).expect("an entry of that label");
    let fixture = Fixture::new(fixture);
    let (path, _) = fixture.cursor();
    let change =
        Change::of(path, entry.further_edits.into_iter().chain([TextEdit::replace(entry.replace, entry.text)]));
    expected.assert_eq(&fixture.diff(&change));
    let definition = fixture.changed(&change).snapshot.definition(path).unwrap();
    assert!(definition.is_sound() && definition.queries().all(|query| query.problems.is_empty()));
}

#[test]
fn an_amount_is_also_offered_shifted() {
    check_accepted(
        &format!("SELECT\n  bseg.dmb$0\n{FROM}"),
        "dmbtr shifted",
        expect![[r#"
        definitions/example.js
        +const currency = require("includes/currency.js");
        +WITH currency_decimal AS (
        +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
        +)
        -  bseg.dmb
        +  ${currency.amountWithDecimalShift("bseg.dmbtr", "currency_decimal_hwaer")} AS amount_in_local_currency_dmbtr
        +LEFT JOIN currency_decimal AS currency_decimal_hwaer
        +  ON bkpf.hwaer = currency_decimal_hwaer.currkey
    "#]],
    );
    check_accepted(
        "SELECT\n  net$0\nFROM ${source('vbrp')} AS item",
        "netwr shifted",
        expect![[r#"
        definitions/example.js
        +const currency = require("includes/currency.js");
        +WITH currency_decimal AS (
        +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, 'tcurx'))}
        +)
        -  net
        +  ${currency.amountWithDecimalShift("item.netwr", "currency_decimal_waerk")} AS net_value_netwr
        +LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'vbrk')} AS vbrk
        +  ON item.mandt = vbrk.mandt
        +  AND item.vbeln = vbrk.vbeln
        +LEFT JOIN currency_decimal AS currency_decimal_waerk
        +  ON vbrk.waerk = currency_decimal_waerk.currkey
    "#]],
    );
}

#[test]
fn a_date_is_also_offered_with_its_breakdown() {
    check_accepted(
        &format!("SELECT\n  bkpf.$0\n  1 AS one\n{FROM}"),
        "budat with breakdown",
        expect![[r#"
        definitions/example.js
        +const date = require("includes/date.js");
        +WITH date_dimension AS (
        +  ${date.getDateDimension()}
        +)
        -  bkpf.
        +  bkpf.budat AS posting_date_budat,
        +  dimensional_date_budat.cal_year AS year_of_posting_date_budat,
        +  dimensional_date_budat.cal_month AS month_of_posting_date_budat,
        +  dimensional_date_budat.cal_quarter AS quarter_of_posting_date_budat,
        +  dimensional_date_budat.cal_week AS week_of_posting_date_budat,
        +LEFT JOIN date_dimension AS dimensional_date_budat
        +  ON bkpf.budat = dimensional_date_budat.date
    "#]],
    );
    check_accepted(
        &format!("SELECT\n  1 AS one,\n  bkpf.bud$0\n{FROM}"),
        "budat with breakdown",
        expect![[r#"
        definitions/example.js
        +const date = require("includes/date.js");
        +WITH date_dimension AS (
        +  ${date.getDateDimension()}
        +)
        -  bkpf.bud
        +  bkpf.budat AS posting_date_budat,
        +  dimensional_date_budat.cal_year AS year_of_posting_date_budat,
        +  dimensional_date_budat.cal_month AS month_of_posting_date_budat,
        +  dimensional_date_budat.cal_quarter AS quarter_of_posting_date_budat,
        +  dimensional_date_budat.cal_week AS week_of_posting_date_budat
        +LEFT JOIN date_dimension AS dimensional_date_budat
        +  ON bkpf.budat = dimensional_date_budat.date
    "#]],
    );
}

#[test]
fn after_from_come_ctes_and_the_manifests_tables() {
    check_first(
        "WITH codes AS (SELECT 1 AS one FROM ${source('t001')}) SELECT 1 AS one FROM $0",
        2,
        expect![[r#"
        codes ()
        ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 't001')} AS t001 (Company Code)
    "#]],
    );
}

/// The first labels for each query, in which `T` stands for `bkpf` under its alias.
#[track_caller]
fn check_labels(queries: &[&str], expected: Expect) {
    let line = |query: &&str| {
        let entries = complete(&query.replace("FROM T", "FROM ${source('bkpf')} AS bkpf"));
        format!("{query:?}: {}\n", entries.iter().take(3).map(|entry| &entry.label).join(", "))
    };
    expected.assert_eq(&queries.iter().map(line).join(""));
}

#[test]
fn the_keywords_that_can_follow_come_first() {
    check_labels(
        &[
            "SEL$0",
            "WITH a AS (SEL$0) SELECT 1",
            "WITH a AS (SELECT 1 AS one) SEL$0",
            "SELECT bkpf.bukrs A$0 FROM T",
            "SELECT bkpf.bukrs AS code\nFR$0",
            "SELECT CASE WHEN bukrs = '' TH$0 FROM T",
            "SELECT 1 AS one FROM T WH$0",
            "SELECT 1 AS one FROM T LEFT J$0",
            "SELECT 1 AS one FROM T GROUP B$0",
            "SELECT 1 AS one FROM T WHERE bukrs IS N$0",
            "SELECT 1 AS one FROM T WHERE bukrs = '' AN$0",
            "SELECT 1 AS one FROM T WHERE NOT bu$0",
            "SELECT 1 AS one FROM T WINDOW w AS (PARTITION B$0)",
            "SELECT 1 AS one FROM T WINDOW w AS (PARTI$0)",
            "SELECT 1 AS one FROM T ORDER BY one DE$0",
        ],
        expect![[r#"
            "SEL$0": SELECT, WITH
            "WITH a AS (SEL$0) SELECT 1": SELECT, WITH
            "WITH a AS (SELECT 1 AS one) SEL$0": SELECT, AND, AS
            "SELECT bkpf.bukrs A$0 FROM T": AS, AND, ASC
            "SELECT bkpf.bukrs AS code\nFR$0": FROM, FROM_BASE32, FROM_BASE64
            "SELECT CASE WHEN bukrs = '' TH$0 FROM T": THEN, ELSE, END
            "SELECT 1 AS one FROM T WH$0": WHERE, AND, AS
            "SELECT 1 AS one FROM T LEFT J$0": JOIN
            "SELECT 1 AS one FROM T GROUP B$0": BY
            "SELECT 1 AS one FROM T WHERE bukrs IS N$0": NOT NULL, NULL
            "SELECT 1 AS one FROM T WHERE bukrs = '' AN$0": AND, AS, ASC
            "SELECT 1 AS one FROM T WHERE NOT bu$0": bukrs, budat, glvor
            "SELECT 1 AS one FROM T WINDOW w AS (PARTITION B$0)": BY
            "SELECT 1 AS one FROM T WINDOW w AS (PARTI$0)": PARTITION BY, bkpf, mandt
            "SELECT 1 AS one FROM T ORDER BY one DE$0": DESC, AND, AS
        "#]],
    );
}

#[test]
fn types_date_parts_and_families_of_functions_have_their_places() {
    check_labels(
        &[
            "SELECT CAS$0 FROM T",
            "SELECT CAST(bukrs AS $0) FROM T",
            "SELECT EXTRACT($0 FROM budat) FROM T",
            "SELECT EXTRACT(YEAR FROM bud$0) FROM T",
            "SELECT DATE_ADD(budat, INTERVAL 1 M$0) FROM T",
            "SELECT DATE_DIFF(budat, bl$0) FROM T",
            "SELECT DATE_DIFF(budat, bldat, D$0) FROM T",
            "SELECT SAFE.PARSE_D$0 FROM T",
            "SELECT NET.HO$0 FROM T",
        ],
        expect![[r#"
            "SELECT CAS$0 FROM T": CAST, CASE, bkpf
            "SELECT CAST(bukrs AS $0) FROM T": STRING, INT64, NUMERIC
            "SELECT EXTRACT($0 FROM budat) FROM T": YEAR, ISOYEAR, QUARTER
            "SELECT EXTRACT(YEAR FROM bud$0) FROM T": budat, bkpf, bldat
            "SELECT DATE_ADD(budat, INTERVAL 1 M$0) FROM T": MONTH, MINUTE, MILLISECOND
            "SELECT DATE_DIFF(budat, bl$0) FROM T": bldat, blart, bkpf
            "SELECT DATE_DIFF(budat, bldat, D$0) FROM T": DAY, DAYOFWEEK, DAYOFYEAR
            "SELECT SAFE.PARSE_D$0 FROM T": PARSE_DATE, PARSE_DATETIME, AGG
            "SELECT NET.HO$0 FROM T": HOST, IP_FROM_STRING, IP_NET_MASK
        "#]],
    );
}

#[test]
fn lists_of_names_take_no_qualifier() {
    assert_eq!(inserted(&format!("SELECT * EXCEPT (buk$0) {FROM}"), "bukrs"), "bukrs");
    let query = "SELECT 1 AS one FROM (SELECT 1 AS a, 2 AS b) AS x JOIN (SELECT 2 AS b, 3 AS c) AS y USING ($0)";
    assert_eq!(complete(query).into_iter().map(|entry| entry.text).collect_vec(), ["b"]);
}

#[test]
fn a_list_that_is_typed_before_its_from_gets_aliases() {
    assert_eq!(inserted("SELECT bkpf.bukrs AS $0", "company_code_bukrs"), "company_code_bukrs");
    assert_eq!(inserted(&format!("SELECT bk$0\n//- other.sql\nSELECT 1 AS one {FROM}"), "bkpf"), "bkpf");
}

#[test]
fn a_table_that_the_manifest_lacks_is_found_by_its_start() {
    assert!(inserted(&format!("SELECT 1 AS one {FROM} JOIN mak$0"), "makt").ends_with("'makt')} AS makt"));
    assert!(complete(&format!("SELECT 1 AS one {FROM} JOIN acd$0")).iter().all(|it| it.label != "acdoca"), "S/4 only");
}

#[test]
fn a_snippet_is_offered_only_where_it_can_stand() {
    let snippets = |query: &str| {
        let labels = complete(query).into_iter().map(|entry| entry.label);
        labels.filter(|label| label.contains('-')).join(" ")
    };
    assert_eq!(snippets("$0"), "date-dimension effective-dates group-currency");
    assert_eq!(snippets("WITH a AS (SELECT 1 AS one), $0 SELECT 1 AS one"), "currency-cte calendar-cte");
    assert_eq!(snippets(&format!("SELECT $0 {FROM}")), "shifted-amount date-breakdown validity-period audit-columns");
    assert_eq!(snippets(&format!("SELECT 1 AS one {FROM}\nc$0")), "currency-join calendar-join");
    for query in ["SELECT SUM($0) AS one", "SELECT 1 AS one FROM t LEFT $0", "SELECT 1.$0", "SELECT 1 AS one -- $0"] {
        assert_eq!(snippets(query), "", "{query}");
    }
}

#[test]
fn what_fits_the_place_comes_first() {
    let order = |condition: &str| {
        let table = "(SELECT 'a' AS text, 1.5 AS rate, udfs.mine() AS other, CURRENT_DATE() AS day) AS t";
        let entries = complete(&format!("SELECT 1 AS a FROM {table} WHERE {condition}")).into_iter();
        entries
            .map(|entry| entry.label)
            .filter(|label| ["text", "rate", "other", "day"].contains(&label.as_str()))
            .join(" ")
    };
    assert_eq!(order("CURRENT_DATE() > $0"), "day other text rate");
    assert_eq!(order("ROUND(t.$0) > 1"), "rate other text day");
    assert_eq!(order("DATE_DIFF(day, $0"), "day other text rate");
    assert_eq!(order("TRUE AND $0"), "text rate other day");
    let labels = complete("SELECT CURRENT_DATE() > cur$0 AS a").into_iter().map(|entry| entry.label).collect_vec();
    assert_eq!(labels[..3], ["CURRENT_DATE", "CURRENT_DATETIME", "CURRENT_TIME"]);
}

#[test]
fn a_name_that_needs_backticks_gets_them_escaped() {
    let with = r"WITH t AS (SELECT 1 AS \`order\`, 2 AS \`net value\`)";
    assert_eq!(inserted(&format!("{with} SELECT t.$0 FROM t"), "order"), r"\`order\`");
    assert_eq!(inserted(&format!("{with} SELECT * EXCEPT ($0) FROM t"), "order"), r"\`order\`");
    assert_eq!(inserted(&format!("{with} SELECT $0 FROM t AS u"), "net value"), r"u.\`net value\`");
    assert_eq!(inserted(r"SELECT 1 AS \`order\` FROM UNNEST([1]) ORDER BY $0", "order"), r"\`order\`");
}

#[test]
fn a_breakdown_moves_later_positions_and_is_not_for_one_branch() {
    let breakdown = |rest: &str| {
        let entries = complete(&format!("SELECT\n  v.aud$0,\n  v.vbeln\nFROM ${{source('vbak')}} AS v\n{rest}"));
        entries.into_iter().find(|entry| entry.label == "audat with breakdown")
    };
    assert!(breakdown("ORDER BY 2").unwrap().further_edits.iter().any(|edit| edit.text == "6"));
    assert!(breakdown("UNION ALL SELECT CURRENT_DATE(), 'a'").is_none());
}

#[test]
fn no_second_alias_and_no_comma_inside_a_case() {
    let joined = inserted("SELECT 1 AS a FROM ${source('vbak')} AS v JOIN vba$0 p ON TRUE", "vbak");
    assert!(!joined.contains(" AS "), "{joined}");
    let entries = complete("SELECT\n  CASE WHEN TRUE THEN 1\n    $0\n  END AS a\nFROM ${source('vbak')} AS v");
    assert!(!entries.is_empty() && entries.iter().flat_map(|entry| &entry.further_edits).all(|edit| edit.text != ","));
}
