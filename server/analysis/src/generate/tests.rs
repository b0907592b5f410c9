use expect_test::expect;
use itertools::Itertools;

use super::*;
use crate::fixture::Fixture;
use crate::rules::Severity;

const SHOP: &str = "acme.sap.products.shop";

/// A product with a table of price changes.
const PRICES: &str = "
//- prices.sql
SELECT
  a.mandt AS client_mandt,
  a.matnr AS material_matnr,
  DATE_TRUNC(a.ersda, MONTH) AS effdt,
  a.ernam AS created_by_ernam,
  IFNULL(a.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')) AS source_last_updated_at,
  CURRENT_TIMESTAMP() AS bq_loaded_at
FROM ${source('mara')} AS a
";

fn workspace() -> Fixture {
    Fixture::new(PRICES)
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

fn product(table: &str, joins: &str, fields: &str) -> Product {
    let module_path = "acme.sap.products.billing".to_owned();
    Product { module_path, name: None, table: table.into(), joins: words(joins), fields: words(fields) }
}

fn calendar(start: &str, end: &str) -> DateDimension {
    let (start, end) = (start.into(), end.into());
    DateDimension { module_path: SHOP.into(), name: "calendar".into(), start, end, increment: Increment::Daily }
}

fn effective_dates(from: &str, key: &str, date: Option<&str>) -> EffectiveDates {
    EffectiveDates {
        module_path: SHOP.into(),
        name: "history".into(),
        from: from.into(),
        key: words(key),
        effective_date: date.map(str::to_owned),
        sequence: None,
        fields: Vec::new(),
        to_column: "valid_to".into(),
        default_to: "9999.12.31".into(),
        is_inclusive: false,
        is_incremental: false,
    }
}

/// Applies what was generated, holds that it has no error or warning, and hands it to the oracles.
#[track_caller]
fn checked(fixture: &Fixture, generated: Result<Generated, Refusal>) -> (Fixture, Generated) {
    let generated = generated.unwrap();
    let after = fixture.changed(&generated.change);
    let serious = after.all_findings().into_iter().filter(|finding| finding.severity >= Severity::Warning);
    assert_eq!(after.show_findings(&serious.collect_vec()), "", "{}", after.text(&generated.definition));
    assert!(after.snapshot.definition(&generated.definition).is_some_and(|definition| definition.is_sound()));
    after.export("generated");
    (after, generated)
}

/// The text from `WITH` or `SELECT` to the end of the template.
#[track_caller]
fn query(fixture: &Fixture, generated: Result<Generated, Refusal>) -> String {
    let (after, generated) = checked(fixture, generated);
    let text = after.text(&generated.definition);
    text.rsplit_once("(ctx) => `\n").unwrap().1.replace("`\n);\n", "").replace("moduleConfig.sources.sapModule.datasetId, ", "")
}

#[test]
fn a_product_has_all_five_files() {
    let fixture = workspace();
    let request = Product { module_path: "north.sap.products.billing".into(), ..product("vbrp", "vbrk", "netwr fkdat zz_reg") };
    let (_, generated) = checked(&fixture, request.generate(&fixture.snapshot));
    expect![].assert_eq(&fixture.diff(&generated.change));
}

#[test]
fn a_product_of_any_built_in_table_has_nothing_to_report() {
    let fixture = workspace();
    let mut unknown = Vec::new();
    for table in fixture.snapshot.dictionary().table_names() {
        match product(&table, "", "").generate(&fixture.snapshot) {
            Err(refusal) if refusal.0.contains("unknown") || refusal.0.contains("are known") => unknown.push(table),
            generated => drop(checked(&fixture, generated)),
        }
    }
    assert_eq!(unknown, ["fincs_ref_vers_r", "wb2_d_bvdetail"]);
}

#[test]
fn a_currency_is_reached_through_joins_that_are_added_or_there() {
    let fixture = workspace();
    expect![].assert_eq(&query(&fixture, product("mbew", "makt", "stprs maktx").generate(&fixture.snapshot)));
    let items = query(&fixture, product("bkpf", "bseg", "dmbtr").generate(&fixture.snapshot));
    assert_eq!(items.matches("ctx.ref(\"bkpf\")").count(), 1, "{items}");
    assert!(items.contains("INNER JOIN ${ctx.ref(\"bseg\")}") && items.contains("bseg.buzei AS line_item_buzei"), "{items}");
}

#[test]
fn joined_tables_give_each_field_once() {
    let fixture = workspace();
    for (table, joins) in [("vbap", "vbak kna1 makt"), ("acdoca", "bkpf t001"), ("csks", "cskt"), ("but0bk", "but000")] {
        let text = query(&fixture, product(table, joins, "").generate(&fixture.snapshot));
        assert_eq!(text.matches(" AS client_").count(), 1, "{text}");
    }
    let both = query(&fixture, product("vbap", "vbak", "vbap.netwr vbak.netwr").generate(&fixture.snapshot));
    assert!(both.contains(" AS net_value_netwr,") && both.contains(" AS vbak_net_value_netwr,"), "{both}");
}

#[test]
fn an_export_brings_custom_and_namespaced_fields_but_no_data_aging() {
    let fixture = Fixture::new(
        "
//- /config/sap_dictionary/fields.csv
tabname,fieldname,keyflag,datatype,ddtext
KNA1,MANDT,X,CLNT,Client
KNA1,KUNNR,X,CHAR,Customer
KNA1,/BEV1/LULEINH,,CHAR,\"Units: `${loaded}`\"
KNA1,ZZ_REG_CD,,CHAR,Region Code
KNA1,_DATAAGING,,DATS,Data Aging
",
    );
    expect![].assert_eq(&query(&fixture, product("kna1", "", "").generate(&fixture.snapshot)));
    assert!(query(&fixture, product("kna1", "", "kunnr").generate(&fixture.snapshot)).contains("kna1.zz_reg_cd"));
}

#[test]
fn notes_say_what_the_user_cannot_see() {
    let fixture = Fixture::new("//- vbfa.fields\nmandt vbelv vbeln\n");
    let notes = [("vbfa", ""), ("cosp", "wkg001"), ("mseg", "dmbtr")].map(|(table, fields)| {
        checked(&fixture, product(table, "", fields).generate(&fixture.snapshot)).1.notes.join("\n")
    });
    expect![].assert_eq(&notes.join("\n"));
}

#[test]
fn a_date_dimension_reads_its_dates_from_the_settings() {
    let fixture = workspace();
    let (_, generated) = checked(&fixture, calendar("1997.01.01", "2000-12-31").generate(&fixture.snapshot));
    expect![].assert_eq(&fixture.diff(&generated.change));
}

#[test]
fn incremental_effective_dates_reload_each_changed_key() {
    let fixture = workspace();
    let request = EffectiveDates {
        sequence: Some("stkoz".into()),
        fields: words("bmeng"),
        is_inclusive: true,
        is_incremental: true,
        ..effective_dates("stko", "stlnr datuv", Some("datuv"))
    };
    let (after, generated) = checked(&fixture, request.generate(&fixture.snapshot));
    expect![].assert_eq(after.text(&generated.definition));
}

#[test]
fn effective_dates_take_a_products_table_and_its_effdt() {
    let fixture = workspace();
    let request = effective_dates("prices", "material_matnr", None);
    expect![].assert_eq(&query(&fixture, request.generate(&fixture.snapshot)));
    checked(&fixture, EffectiveDates { is_incremental: true, ..request }.generate(&fixture.snapshot));
}

#[test]
fn effective_dates_follow_the_standards_on_raw_tables() {
    let fixture = workspace();
    let sources = [("tcurr", "kurst fcurr tcurr", "gdatu"), ("but0bk", "partner", "bk_valid_from"), ("mbew", "matnr bwkey", "laepr"), ("bsid", "kunnr", "budat")];
    for ((table, key, date), is_incremental) in sources.into_iter().cartesian_product([false, true]) {
        let request = EffectiveDates { is_incremental, to_column: "ends_on".into(), ..effective_dates(table, key, Some(date)) };
        checked(&fixture, request.generate(&fixture.snapshot));
    }
}

#[test]
fn new_files_take_the_line_breaks_of_the_module() {
    let fixture = workspace().saved_as(|text| text.replace('\n', "\r\n"));
    let (after, generated) = checked(&fixture, calendar("1997.01.01", "1997.01.01").generate(&fixture.snapshot));
    for text in generated.change.paths().map(|path| after.text(path)) {
        assert_eq!(text.matches('\n').count(), text.matches("\r\n").count(), "{text}");
    }
}

#[test]
fn a_wrong_argument_is_refused_with_its_cause() {
    let fixture = workspace();
    let snapshot = &fixture.snapshot;
    let at = |module_path: &str| Product { module_path: module_path.into(), ..product("vbap", "", "") };
    let products = [
        at("billing"),
        at("acme.sap.products.../x"),
        at(SHOP),
        at("acme.sap.products.shop.inner"),
        at("acme.sap.products.prices"),
        product("vbapp", "", ""),
        product("vbap", "tcurr", ""),
        product("vbap", "vbap", ""),
        product("acdoca", "bseg mseg", ""),
        product("vbap", "", "netwrt"),
        product("vbap", "", "vbak.kunnr"),
        product("vbap", "", "_dataaging"),
    ];
    let calendars = [
        calendar("1997.02.30", "2000.12.31"),
        calendar("97.01.01", "2000.12.31"),
        calendar("2001.01.01", "2000.12.31"),
        calendar("1900.01.01", "9999.12.31"),
        DateDimension { name: "prices".into(), ..calendar("1997.01.01", "2000.12.31") },
        DateDimension { name: "My Dates".into(), ..calendar("1997.01.01", "2000.12.31") },
        DateDimension { module_path: "acme.sap.products.shops".into(), ..calendar("1997.01.01", "2000.12.31") },
        DateDimension { module_path: "cortex.sap.foundations.sap".into(), ..calendar("1997.01.01", "2000.12.31") },
    ];
    let histories = [
        effective_dates("stko", "stlnr", None),
        effective_dates("stko", "mandt datuv", Some("datuv")),
        effective_dates("stko", "stlnr", Some("stlal")),
        effective_dates("mbew", "stprs", Some("laepr")),
        effective_dates("but0bk", "partner", Some("bk_valid_from")),
        effective_dates("prices", "material", None),
    ];
    let results = products.iter().map(|request| request.generate(snapshot));
    let results = results.chain(calendars.iter().map(|request| request.generate(snapshot)));
    let results = results.chain(histories.iter().map(|request| request.generate(snapshot)));
    expect![].assert_eq(&results.map(|result| format!("{}\n", result.unwrap_err())).join(""));
}

#[test]
fn the_catalog_lists_what_the_generators_take() {
    let snapshot = workspace().snapshot;
    let raw = serde_json::to_value(catalog(&snapshot, Some("sflight"))).unwrap();
    assert_eq!((&raw["namespaces"][0], &raw["modules"]), (&"acme".into(), &[SHOP].into()));
    assert_eq!(raw["fields"][3], serde_json::json!({"name": "fldate", "label": "Flight Date", "isKey": true, "isDate": true}));
    let product = serde_json::to_value(catalog(&snapshot, Some("prices"))).unwrap();
    assert_eq!(product["fields"].as_array().unwrap().len(), 4);
}
