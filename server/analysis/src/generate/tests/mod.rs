mod existing_modules;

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

fn product(table: &str, joins: &str, fields: &str) -> NewProduct {
    let module_path = "acme.sap.products.billing".to_owned();
    NewProduct { module_path, name: None, table: table.into(), joins: words(joins), fields: words(fields) }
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
    assert_clean(&after);
    assert!(after.snapshot.definition(&generated.definition).is_some());
    (after, generated)
}

#[track_caller]
fn assert_clean(fixture: &Fixture) {
    let serious = fixture.all_findings().into_iter().filter(|finding| finding.severity >= Severity::Warning);
    assert_eq!(fixture.show_findings(&serious.collect_vec()), "");
    assert!(fixture.snapshot.index().iter().all(|definition| definition.is_sound()));
    fixture.export("generated");
}

/// The text from `WITH` or `SELECT` to the end of the template.
#[track_caller]
fn query(fixture: &Fixture, generated: Result<Generated, Refusal>) -> String {
    let (after, generated) = checked(fixture, generated);
    let text = after.text(&generated.definition);
    text.rsplit_once("(ctx) => `\n")
        .unwrap()
        .1
        .replace("`\n);\n", "")
        .replace("moduleConfig.sources.sapModule.datasetId, ", "")
}

#[test]
fn a_product_has_all_five_files() {
    let fixture = workspace();
    let request =
        NewProduct { module_path: "north.sap.products.billing".into(), ..product("vbrp", "vbrk", "netwr fkdat") };
    let (_, generated) = checked(&fixture, request.generate(&fixture.snapshot));
    expect![[r#"
        config/config.yaml
        +    - name: north
        +      path: ../src/data_modules/north
        +      - moduleId: north_billing
        +        modulePath: north.sap.products.billing
        +        dataTargetId: product_target
        +        dependencyBindings:
        +          sapModule: erp
        src/data_modules/north/sap/products/billing/annotations/billing.yaml
        +description: Billing Document Item, from VBRP, VBRK.
        +fields:
        +  - name: client_mandt
        +    description: Client, PK
        +  - name: billing_document_vbeln
        +    description: Billing Document, PK
        +  - name: item_posnr
        +    description: Item, PK
        +  - name: net_value_netwr
        +    description: Net Value
        +  - name: billing_date_fkdat
        +    description: Billing Date
        +  - name: year_of_billing_date_fkdat
        +    description: Year of Billing Date
        +  - name: month_of_billing_date_fkdat
        +    description: Month of Billing Date
        +  - name: quarter_of_billing_date_fkdat
        +    description: Quarter of Billing Date
        +  - name: week_of_billing_date_fkdat
        +    description: Week of Billing Date
        +  - name: document_currency_waerk
        +    description: Document Currency
        +  - name: source_last_updated_at
        +    description: Source Last Updated At
        +  - name: bq_loaded_at
        +    description: BigQuery Loaded At
        src/data_modules/north/sap/products/billing/definitions/billing.js
        +// ___MODULE_CONTEXT___
        +// ___TABLE_CONFIG___
        +
        +const moduleConfig = config.product[moduleContext.moduleId];
        +const materializationType = tableConfig.materializationType || "incremental";
        +const currency = require("includes/currency.js");
        +const date = require("includes/date.js");
        +const incremental = require("includes/incremental.js");
        +const publish_config = require("includes/publish_config.js");
        +const sql_helper = require("includes/sql_helper.js");
        +
        +const publishConfig = publish_config.getPublishConfig(
        +  materializationType,
        +  tableConfig,
        +  moduleConfig,
        +  [
        +    "client_mandt",
        +    "billing_document_vbeln",
        +    "item_posnr"
        +  ]
        +);
        +
        +publish(moduleContext.moduleId + "_" + tableConfig.tableName, publishConfig).query(
        +  (ctx) => `
        +WITH currency_decimal AS (
        +  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, "tcurx"))}
        +),
        +date_dimension AS (
        +  ${date.getDateDimension()}
        +)
        +SELECT
        +  vbrp.mandt AS client_mandt,
        +  vbrp.vbeln AS billing_document_vbeln,
        +  vbrp.posnr AS item_posnr,
        +  ${currency.amountWithDecimalShift("vbrp.netwr", "currency_decimal_waerk")} AS net_value_netwr,
        +  vbrk.fkdat AS billing_date_fkdat,
        +  dimensional_date_fkdat.cal_year AS year_of_billing_date_fkdat,
        +  dimensional_date_fkdat.cal_month AS month_of_billing_date_fkdat,
        +  dimensional_date_fkdat.cal_quarter AS quarter_of_billing_date_fkdat,
        +  dimensional_date_fkdat.cal_week AS week_of_billing_date_fkdat,
        +  vbrk.waerk AS document_currency_waerk,
        +  GREATEST(
        +    IFNULL(vbrp.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
        +    IFNULL(vbrk.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00'))
        +  ) AS source_last_updated_at,
        +  CURRENT_TIMESTAMP() AS bq_loaded_at
        +FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "vbrp")} AS vbrp
        +LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "vbrk")} AS vbrk
        +  ON vbrp.mandt = vbrk.mandt
        +  AND vbrp.vbeln = vbrk.vbeln
        +LEFT JOIN currency_decimal AS currency_decimal_waerk
        +  ON vbrk.waerk = currency_decimal_waerk.currkey
        +LEFT JOIN date_dimension AS dimensional_date_fkdat
        +  ON vbrk.fkdat = dimensional_date_fkdat.date
        +${sql_helper.buildDynamicWhere([
        +  incremental.getFilter(ctx, ["vbrp", "vbrk"])
        +])}
        +`
        +);
        src/data_modules/north/sap/products/billing/manifest.yaml
        +displayName: Billing
        +description: Billing Document Item, from VBRP, VBRK.
        +category: source_aligned_product
        +type: billing
        +builder: sap_product
        +dependencies:
        +  sapModule:
        +    modulePath: cortex.sap.foundations.sap
        +    supportedVersions:
        +      - ecc
        +      - s4
        +    tables:
        +      common:
        +        - tcurx
        +        - vbrk
        +        - vbrp
        src/data_modules/north/sap/products/billing/table_settings.default.yaml
        +ecc:
        +  billing:
        +    materializationType: incremental
        +    dataformTags: [sap, dataproduct]
        +s4:
        +  billing:
        +    materializationType: incremental
        +    dataformTags: [sap, dataproduct]
    "#]]
    .assert_eq(&fixture.diff(&generated.change));
}

#[test]
fn a_product_of_any_built_in_table_has_nothing_to_report() {
    let fixture = workspace();
    let (mut all, mut refused) = (Change::default(), Vec::new());
    for table in fixture.snapshot.dictionary().table_names() {
        let request = NewProduct { module_path: format!("acme.sap.products.{table}_rows"), ..product(&table, "", "") };
        match request.generate(&fixture.snapshot) {
            Ok(generated) => all.created.extend(generated.change.created),
            Err(_) => refused.push(table),
        }
    }
    assert_clean(&fixture.changed(&all));
    assert_eq!(refused, ["fincs_ref_vers_r", "wb2_d_bvdetail"], "only these have no fields built in");
}

#[test]
fn a_currency_is_reached_through_joins_that_are_added_or_there() {
    let fixture = workspace();
    expect![[r#"
        WITH currency_decimal AS (
          ${currency.currencyDecimalShift(ctx.ref("tcurx"))}
        )
        SELECT
          mbew.mandt AS client_mandt,
          mbew.matnr AS material_matnr,
          mbew.bwkey AS valuation_area_bwkey,
          mbew.bwtar AS valuation_type_bwtar,
          ${currency.amountWithDecimalShift("mbew.stprs", "currency_decimal_waers")} AS standard_price_stprs,
          makt.maktx AS material_description_maktx,
          t001.waers AS currency_key_waers,
          GREATEST(
            IFNULL(mbew.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(makt.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00'))
          ) AS source_last_updated_at,
          CURRENT_TIMESTAMP() AS bq_loaded_at
        FROM ${ctx.ref("mbew")} AS mbew
        LEFT JOIN ${ctx.ref("makt")} AS makt
          ON mbew.mandt = makt.mandt
          AND mbew.matnr = makt.matnr
          AND makt.spras = 'E'
        LEFT JOIN ${ctx.ref("t001k")} AS t001k
          ON mbew.mandt = t001k.mandt
          AND mbew.bwkey = t001k.bwkey
        LEFT JOIN ${ctx.ref("t001")} AS t001
          ON t001k.mandt = t001.mandt
          AND t001k.bukrs = t001.bukrs
        LEFT JOIN currency_decimal AS currency_decimal_waers
          ON t001.waers = currency_decimal_waers.currkey
        ${sql_helper.buildDynamicWhere([
          incremental.getFilter(ctx, ["mbew", "makt"])
        ])}
    "#]]
    .assert_eq(&query(&fixture, product("mbew", "makt", "stprs maktx").generate(&fixture.snapshot)));
    let items = query(&fixture, product("bkpf", "bseg", "dmbtr").generate(&fixture.snapshot));
    assert_eq!(items.matches("ctx.ref(\"bkpf\")").count(), 1, "{items}");
    assert!(
        items.contains("INNER JOIN ${ctx.ref(\"bseg\")}") && items.contains("bseg.buzei AS line_item_buzei"),
        "{items}"
    );
}

#[test]
fn joined_tables_give_each_field_once() {
    let fixture = workspace();
    for (table, joins) in [("vbap", "vbak kna1 makt"), ("acdoca", "bkpf t001"), ("csks", "cskt"), ("but0bk", "but000")]
    {
        let text = query(&fixture, product(table, joins, "").generate(&fixture.snapshot));
        assert_eq!(text.matches(" AS client_").count(), 1, "{text}");
    }
    let both = query(&fixture, product("vbap", "vbak", "vbap.netwr vbak.netwr").generate(&fixture.snapshot));
    assert!(both.contains(" AS net_value_netwr,") && both.contains(" AS vbak_net_value_netwr,"), "{both}");
}

/// The joins of a generated product, each on one line and without its client.
fn joins_of(table: &str, joins: &str) -> String {
    let fixture = workspace();
    let text = query(&fixture, product(table, joins, "mandt").generate(&fixture.snapshot)).replace("\n  ", " ");
    let joins = text.lines().filter(|line| line.contains("JOIN ${")).map(|line| {
        let (kind, conditions) = line.split_once(" JOIN").unwrap();
        format!("{kind} {}\n", conditions.split_once(" AND ").unwrap().1)
    });
    joins.collect()
}

#[test]
fn documents_are_joined_along_their_flow_in_any_order() {
    for joins in ["lips vbrp", "vbrp lips"] {
        expect![[r#"
            LEFT vbap.vbeln = lips.vgbel AND vbap.posnr = lips.vgpos
            LEFT lips.vbeln = vbrp.vgbel AND lips.posnr = vbrp.vgpos
        "#]]
        .assert_eq(&joins_of("vbap", joins));
    }
    for joins in words("vbap mara vbep").iter().permutations(3) {
        let written = joins_of("vbak", &joins.iter().join(" "));
        expect![[r#"
            INNER vbak.vbeln = vbap.vbeln
            INNER vbap.vbeln = vbep.vbeln AND vbap.posnr = vbep.posnr
            LEFT vbap.matnr = mara.matnr"#]]
        .assert_eq(&written.lines().sorted().join("\n"));
    }
    assert!(joins_of("vbap", "t001w kna1 vbak").contains("vbak.kunnr = kna1.kunnr"));
}

#[test]
fn a_condition_is_joined_to_its_own_item() {
    for (table, joins) in [("vbap", "prcd_elements vbak"), ("vbak", "prcd_elements vbap")] {
        let written = joins_of(table, joins);
        assert!(
            written.contains("LEFT vbak.knumv = prcd_elements.knumv AND vbap.posnr = prcd_elements.kposn"),
            "{written}"
        );
    }
}

#[test]
fn where_no_right_join_is_known_it_says_so() {
    for (table, joins) in [("vbak", "likp"), ("vbak", "kna1 likp"), ("bkpf", "rbkp")] {
        let refusal = product(table, joins, "").generate(&workspace().snapshot).unwrap_err();
        assert!(refusal.0.starts_with("No join from"), "{refusal:?}");
    }
    let notes = |table, joins| product(table, joins, "mandt").generate(&workspace().snapshot).unwrap().notes.concat();
    assert!(notes("vbak", "vbap vbpa").contains("between `vbap` and `vbpa`"));
    assert!(notes("vbap", "vbak vbpa").contains("between `vbap` and `vbpa`"));
    assert!(!notes("vbak", "vbap vbep kna1 adrc").contains("No join between"));
}

#[test]
fn open_items_are_rebuilt_in_full_and_have_no_blank_key() {
    let generated = product("bsid", "", "dmbtr").generate(&workspace().snapshot).unwrap();
    let text = &generated.change.created[&generated.definition];
    assert!(!text.contains("incremental") && !text.contains("_augdt\""), "{text}");
    assert!(generated.notes.iter().any(|note| note.contains("rows move out of `bsid`")), "{:?}", generated.notes);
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
    expect![[r#"
        SELECT
          kna1.mandt AS client_mandt,
          kna1.kunnr AS customer_kunnr,
          kna1.bev1_luleinh AS units_loaded__bev1_luleinh,
          kna1.zz_reg_cd AS region_code_zz_reg_cd,
          IFNULL(kna1.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')) AS source_last_updated_at,
          CURRENT_TIMESTAMP() AS bq_loaded_at
        FROM ${ctx.ref("kna1")} AS kna1
        ${sql_helper.buildDynamicWhere([
          incremental.getFilter(ctx, ["kna1"])
        ])}
    "#]]
    .assert_eq(&query(&fixture, product("kna1", "", "").generate(&fixture.snapshot)));
    assert!(query(&fixture, product("kna1", "", "kunnr").generate(&fixture.snapshot)).contains("kna1.zz_reg_cd"));
}

#[test]
fn without_an_export_a_custom_field_is_taken_on_trust() {
    let generated = product("kna1", "", "ZZ_REG").generate(&workspace().snapshot).unwrap();
    assert!(generated.change.created[&generated.definition].contains("kna1.zz_reg AS custom_field_zz_reg,"));
}

#[test]
fn notes_say_what_the_user_cannot_see() {
    let fixture = Fixture::new("//- vbfa.fields\nmandt vbelv vbeln\n");
    let notes = [("vbfa", ""), ("cosp", "wkg001"), ("mseg", "dmbtr")].map(|(table, fields)| {
        checked(&fixture, product(table, "", fields).generate(&fixture.snapshot)).1.notes.join("\n")
    });
    expect![[r#"
        The fields of `vbfa` come from the foundation's annotation, which mixes ECC and S/4 and has no custom fields. Remove those that your system lacks, or export your dictionary first.
        The table is rebuilt in full on each run, as no unique key is known for its rows.
        These amounts are not shifted, as their currency is unknown: wkg001.
        The module is not registered, as the foundation `erp` is set up for S/4, which lacks its tables."#]].assert_eq(&notes.join("\n"));
}

#[test]
fn a_date_dimension_reads_its_dates_from_the_settings() {
    let fixture = workspace();
    let (_, generated) = checked(&fixture, calendar("1997.01.01", "2000-12-31").generate(&fixture.snapshot));
    expect![[r#"
        table_settings.default.yaml
        +  calendar:
        +    materializationType: table
        +    dataformTags: [sap, dataproduct]
        +    startDate: "1997-01-01"
        +    endDate: "2000-12-31"
        +    increment: "daily"
        annotations/calendar.yaml
        +description: Date dimension, with one row for each generated date.
        +fields:
        +  - name: generated_date
        +    description: Generated Date, PK
        +  - name: julian_day
        +    description: Julian Day, as Data Services Counts It
        +  - name: year_number
        +    description: Year
        +  - name: quarter_number
        +    description: Quarter (1 to 4)
        +  - name: month_number
        +    description: Month (1 to 12)
        +  - name: day_in_week
        +    description: Day in Week (Monday Is 1)
        +  - name: is_weekend
        +    description: Is Weekend (1 or 0)
        +  - name: date_text
        +    description: Date as Text (YYYY.MM.DD)
        +  - name: source_last_updated_at
        +    description: Source Last Updated At
        +  - name: bq_loaded_at
        +    description: BigQuery Loaded At
        definitions/calendar.js
        +// ___MODULE_CONTEXT___
        +// ___TABLE_CONFIG___
        +
        +const moduleConfig = config.product[moduleContext.moduleId];
        +const materializationType = tableConfig.materializationType || "table";
        +const publish_config = require("includes/publish_config.js");
        +
        +// The table settings hold these three, so change them there.
        +const startDate = (tableConfig.startDate || "1997-01-01").replace(/\./g, "-");
        +const endDate = (tableConfig.endDate || "2000-12-31").replace(/\./g, "-");
        +const increment = tableConfig.increment || "daily";
        +const [stepSize, stepUnit] = { daily: [1, "DAY"], weekly: [7, "DAY"], monthly: [1, "MONTH"] }[increment];
        +
        +const publishConfig = publish_config.getPublishConfig(
        +  materializationType,
        +  tableConfig,
        +  moduleConfig,
        +  ["generated_date"]
        +);
        +
        +publish(moduleContext.moduleId + "_" + tableConfig.tableName, publishConfig).query(
        +  (ctx) => `
        +WITH dates AS (
        +  -- Each date is counted from the start, so that monthly steps do not drift after a short month.
        +  SELECT DATE_ADD(DATE '${startDate}', INTERVAL step ${stepUnit}) AS generated_date
        +  FROM UNNEST(
        +    GENERATE_ARRAY(0, DATE_DIFF(DATE '${endDate}', DATE '${startDate}', ${stepUnit}), ${stepSize})
        +  ) AS step
        +)
        +SELECT
        +  generated_date,
        +  UNIX_DATE(generated_date) + 719466 AS julian_day,
        +  EXTRACT(YEAR FROM generated_date) AS year_number,
        +  EXTRACT(QUARTER FROM generated_date) AS quarter_number,
        +  EXTRACT(MONTH FROM generated_date) AS month_number,
        +  MOD(EXTRACT(DAYOFWEEK FROM generated_date) + 5, 7) + 1 AS day_in_week,
        +  CAST(EXTRACT(DAYOFWEEK FROM generated_date) IN (1, 7) AS INT64) AS is_weekend,
        +  FORMAT_DATE('%Y.%m.%d', generated_date) AS date_text,
        +  CURRENT_TIMESTAMP() AS source_last_updated_at,
        +  CURRENT_TIMESTAMP() AS bq_loaded_at
        +FROM dates
        +WHERE generated_date <= DATE '${endDate}'
        +`
        +);
    "#]]
    .assert_eq(&fixture.diff(&generated.change));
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
    expect![[r#"
        // ___MODULE_CONTEXT___
        // ___TABLE_CONFIG___

        const moduleConfig = config.product[moduleContext.moduleId];
        const materializationType = tableConfig.materializationType || "incremental";
        const incremental = require("includes/incremental.js");
        const publish_config = require("includes/publish_config.js");
        const sql_helper = require("includes/sql_helper.js");

        // The end of each key's last version. The table settings hold it, so change it there.
        const defaultValidTo = (tableConfig.defaultValidTo || "9999-12-31").replace(/\./g, "-");

        const publishConfig = publish_config.getPublishConfig(
          materializationType,
          tableConfig,
          moduleConfig,
          [
            "client_mandt",
            "bill_of_material_stlnr",
            "valid_from_datuv"
          ]
        );

        publish(moduleContext.moduleId + "_" + tableConfig.tableName, publishConfig).preOps(
          (ctx) => ctx.when(ctx.incremental(), `
        -- Every version of a changed key is loaded again, so the stored ones go first.
        DELETE FROM ${ctx.self()} AS stored
        WHERE EXISTS (
          SELECT 1
          FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "stko")} AS stko
          WHERE stko.mandt = stored.client_mandt
            AND stko.stlnr = stored.bill_of_material_stlnr
            AND ${incremental.getFilter(ctx, ["stko"])}
        )
        `)
        ).query(
          (ctx) => `
        WITH changed_keys AS (
          SELECT DISTINCT
            stko.mandt AS client_mandt,
            stko.stlnr AS bill_of_material_stlnr
          FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "stko")} AS stko
          ${sql_helper.buildDynamicWhere([
            incremental.getFilter(ctx, ["stko"])
          ])}
        ),
        versions AS (
          SELECT
            stko.mandt AS client_mandt,
            stko.stlnr AS bill_of_material_stlnr,
            stko.datuv AS valid_from_datuv,
            stko.stkoz AS counter_stkoz,
            stko.bmeng AS base_quantity_bmeng,
            MAX(IFNULL(stko.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00'))) OVER (
              PARTITION BY stko.mandt, stko.stlnr
            ) AS source_last_updated_at
          FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "stko")} AS stko
          INNER JOIN changed_keys
            ON stko.mandt = changed_keys.client_mandt
            AND stko.stlnr = changed_keys.bill_of_material_stlnr
          WHERE stko.datuv IS NOT NULL
            AND IFNULL(stko.operation_flag, '') != 'D'
            AND stko.is_deleted IS NOT TRUE
          QUALIFY ROW_NUMBER() OVER (
            PARTITION BY stko.mandt, stko.stlnr, stko.datuv
            ORDER BY stko.stkoz DESC, stko.recordstamp DESC
          ) = 1
        )
        SELECT
          client_mandt,
          bill_of_material_stlnr,
          valid_from_datuv,
          counter_stkoz,
          base_quantity_bmeng,
          LEAD(DATE_SUB(valid_from_datuv, INTERVAL 1 DAY), 1, DATE '${defaultValidTo}') OVER (
            PARTITION BY client_mandt, bill_of_material_stlnr
            ORDER BY valid_from_datuv
          ) AS valid_to,
          source_last_updated_at,
          CURRENT_TIMESTAMP() AS bq_loaded_at
        FROM versions
        `
        );
    "#]]
    .assert_eq(after.text(&generated.definition));
}

#[test]
fn effective_dates_take_a_products_table_and_its_effdt() {
    let fixture = workspace();
    let request = effective_dates("prices", "material_matnr", None);
    expect![[r#"
        WITH versions AS (
          SELECT
            prices.client_mandt,
            prices.material_matnr,
            prices.effdt,
            prices.created_by_ernam,
            MAX(IFNULL(prices.source_last_updated_at, TIMESTAMP('1900-01-01 00:00:00+00'))) OVER (
              PARTITION BY prices.client_mandt, prices.material_matnr
            ) AS source_last_updated_at
          FROM ${ctx.ref(moduleConfig.targetDatasetId, "prices")} AS prices
          WHERE prices.effdt IS NOT NULL
        )
        SELECT
          client_mandt,
          material_matnr,
          effdt,
          created_by_ernam,
          LEAD(effdt, 1, DATE '${defaultValidTo}') OVER (
            PARTITION BY client_mandt, material_matnr
            ORDER BY effdt
          ) AS valid_to,
          source_last_updated_at,
          CURRENT_TIMESTAMP() AS bq_loaded_at
        FROM versions
    "#]]
    .assert_eq(&query(&fixture, request.generate(&fixture.snapshot)));
    checked(&fixture, EffectiveDates { is_incremental: true, ..request }.generate(&fixture.snapshot));
}

#[test]
fn effective_dates_follow_the_standards_on_raw_tables() {
    let fixture = workspace();
    let sources = [
        ("tcurr", "kurst fcurr tcurr", "gdatu"),
        ("but0bk", "partner", "bk_valid_from"),
        ("mbew", "matnr bwkey", "laepr"),
        ("bsid", "kunnr", "budat"),
    ];
    for ((table, key, date), is_incremental) in sources.into_iter().cartesian_product([false, true]) {
        let request =
            EffectiveDates { is_incremental, to_column: "ends_on".into(), ..effective_dates(table, key, Some(date)) };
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
    let at = |module_path: &str| NewProduct { module_path: module_path.into(), ..product("vbap", "", "") };
    let products = [
        at("billing"),
        at("acme.sap.products.../x"),
        at(SHOP),
        at("acme.sap.products.shop.inner"),
        at("acme.sap.products.prices"),
        product("vbapp", "", ""),
        product("vbap", "tcurr", ""),
        product("vbap", "vbap", ""),
        product("acdoca", "bkpf bsid", ""),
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
    expect![[r#"
        `billing` is no module path, such as `acme.sap.products.billing`.
        `acme.sap.products.../x` is no module path, such as `acme.sap.products.billing`.
        The module `acme.sap.products.shop` already exists.
        The module `acme.sap.products.shop` would hold the new module.
        The name `prices` is taken by src/data_modules/acme/sap/products/shop/definitions/prices.js. Choose another.
        There is no table `vbapp` whose fields are known. Did you mean `vbap`?
        No join from `vbap` to `tcurr` is known, and equal field names prove none. Add the table between them, export the dictionary with its check tables, or write the join by hand.
        `vbap` is named twice.
        `bsid` does not exist in S/4, which the rest needs.
        No field `netwrt` is known in `vbap`. Did you mean `netwr`?
        `vbak.kunnr` is in a table that is not joined. Add it with --join.
        `_dataaging` is SAP's own field for data aging, which products must leave out.
        `1997.02.30` is no date. Give --start as 1997.01.31 or 1997-01-31, in the years 1 to 9999.
        `97.01.01` is no date. Give --start as 1997.01.31 or 1997-01-31, in the years 1 to 9999.
        The end, 2000-12-31, lies before the start, 2001-01-01.
        That is 2958463 days, but BigQuery generates at most about a million rows at once.
        The name `prices` is taken by src/data_modules/acme/sap/products/shop/annotations/prices.yaml. Choose another.
        `My Dates` cannot name a table. Use lower-case letters, digits and underscores, starting with a letter.
        There is no module `acme.sap.products.shops`. Did you mean `acme.sap.products.shop`?
        `cortex.sap.foundations.sap` is a foundation, which has no definitions. Name a product.
        The table has no column `effdt`, so name the effective date with --effective-date.
        --key must name a column besides the client, the date and the sequence.
        The effective date must be a date, but `stko.stlal` is a STRING.
        `stprs` is an amount, so it cannot be a key, a date or a sequence.
        There is a column `valid_to` already. Name another with --to-column.
        `prices` has no column `material`.
    "#]]
    .assert_eq(&results.map(|result| format!("{}\n", result.unwrap_err())).join(""));
}

#[test]
fn the_catalog_lists_what_the_generators_take() {
    let snapshot = workspace().snapshot;
    let raw = serde_json::to_value(catalog(&snapshot, Some("sflight"))).unwrap();
    assert_eq!((&raw["namespaces"][0], &raw["modules"]), (&"acme".into(), &[SHOP].into()));
    assert_eq!(
        raw["fields"][3],
        serde_json::json!({"name": "fldate", "label": "Flight Date", "isKey": true, "isDate": true})
    );
    let product = serde_json::to_value(catalog(&snapshot, Some("prices"))).unwrap();
    assert_eq!(product["fields"].as_array().unwrap().len(), 4);
}

#[test]
fn the_snippets_are_whole_queries() {
    let history = "(SELECT 1 AS key_column, CURRENT_DATE() AS effdt, 1 AS sequence_number)";
    for label in ["date-dimension", "effective-dates"] {
        let fixture = Fixture::new(&format!("//- dates.sql view\n{}$0", &label[..4]));
        let (path, offset) = fixture.cursor();
        let offered = crate::ide::completions(&fixture.snapshot, path, offset);
        let entry = offered.iter().find(|entry| entry.label == label).expect(label);
        let query = entry.text.replace("history", history);
        assert_clean(&Fixture::new(&format!("//- dates.sql view\n{query}")));
    }
}

#[test]
fn the_group_currency_snippet_has_nothing_to_report() {
    let fixture = Fixture::new("//- converted.sql view\ngroup$0");
    let (path, offset) = fixture.cursor();
    let offered = crate::ide::completions(&fixture.snapshot, path, offset);
    let entry = offered.iter().find(|entry| entry.label == "group-currency").unwrap();
    assert_clean(&Fixture::new(&format!("//- converted.sql view\n{}", entry.text)));
}

#[test]
fn stock_is_tied_to_its_material_and_plant_in_any_order() {
    let fixture = workspace();
    let joined = |table: &str, joins: &str| query(&fixture, product(table, joins, "matnr").generate(&fixture.snapshot));
    for joins in ["mard", "t001w", "t001l"].into_iter().permutations(3).map(|tables| tables.join(" ")) {
        let query = joined("marc", &joins);
        assert!(query.contains("marc.matnr = mard.matnr"), "{query}");
    }
    for joins in ["makt marc", "marc makt"] {
        assert!(joined("mara", joins).contains("mara.matnr = marc.matnr"));
    }
    assert!(joined("mara", "marc mchb").contains("marc.werks = mchb.werks"));
    for (table, joins) in [("mara", "marc mchb"), ("aufk", "afko afpo")] {
        let notes = product(table, joins, "matnr").generate(&fixture.snapshot).unwrap().notes;
        assert!(notes.iter().all(|note| !note.starts_with("No join")), "{notes:?}");
    }
}
