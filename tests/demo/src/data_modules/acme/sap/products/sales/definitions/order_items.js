// ___MODULE_CONTEXT___
// ___TABLE_CONFIG___

const moduleConfig = config.product[moduleContext.moduleId];
const materializationType = tableConfig.materializationType || "table";
const currency = require("includes/currency.js");
const date = require("includes/date.js");
const publish_config = require("includes/publish_config.js");

const publishConfig = publish_config.getPublishConfig(materializationType, tableConfig, moduleConfig, []);

publish("order_items", publishConfig).query(
  (ctx) => `
WITH currency_decimal AS (
  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, "tcurx"))}
),
date_dimension AS (
  ${date.getDateDimension()}
)
SELECT
  vbap.mandt AS client_mandt,
  vbap.vbeln AS sales_document_vbeln,
  vbap.posnr AS item_posnr,
  vbak.kunnr AS sold_to_party_kunnr,
  vbap.matnr AS material_number_matnr,
  vbak.audat AS document_date_audat,
  dimensional_date_audat.cal_year AS year_of_document_date_audat,
  dimensional_date_audat.cal_month AS month_of_document_date_audat,
  dimensional_date_audat.cal_quarter AS quarter_of_document_date_audat,
  dimensional_date_audat.cal_week AS week_of_document_date_audat,
  vbap.waerk AS document_currency_waerk,
  ${currency.amountWithDecimalShift("vbap.netwr", "currency_decimal_waerk")} AS net_value_netwr
FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "vbap")} AS vbap
INNER JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "vbak")} AS vbak
  ON vbap.mandt = vbak.mandt
  AND vbap.vbeln = vbak.vbeln
LEFT JOIN currency_decimal AS currency_decimal_waerk
  ON vbap.waerk = currency_decimal_waerk.currkey
LEFT JOIN date_dimension AS dimensional_date_audat
  ON vbak.audat = dimensional_date_audat.date
`
);
