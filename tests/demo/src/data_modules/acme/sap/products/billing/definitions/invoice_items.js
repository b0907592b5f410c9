// ___MODULE_CONTEXT___
// ___TABLE_CONFIG___

const moduleConfig = config.product[moduleContext.moduleId];
const materializationType = tableConfig.materializationType || "incremental";
const date = require("includes/date.js");
const incremental = require("includes/incremental.js");
const publish_config = require("includes/publish_config.js");
const sql_helper = require("includes/sql_helper.js");

const publishConfig = publish_config.getPublishConfig(materializationType, tableConfig, moduleConfig, [
  "client_mandt",
  "billing_document_vbeln",
  "item_posnr",
]);

publish("invoice_items", publishConfig).query(
  (ctx) => `
WITH date_dimension AS (
  ${date.getDateDimension()}
)
SELECT
  item.mandt AS client_mandt,
  item.vbeln AS billing_document_vbeln,
  item.posnr AS item_posnr,
  header.kunrg AS payer_kunrg,
  header.fkdat AS billing_date_fkdat,
  dimensional_date_fkdat.cal_year AS year_of_billing_date_fkdat,
  dimensional_date_fkdat.cal_month AS month_of_billing_date_fkdat,
  dimensional_date_fkdat.cal_quarter AS quarter_of_billing_date_fkdat,
  dimensional_date_fkdat.cal_week AS week_of_billing_date_fkdat,
  header.waerk AS document_currency_waerk,
  item.netwr AS net_value_netwr,
  GREATEST(
    IFNULL(item.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
    IFNULL(header.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00'))
  ) AS source_last_updated_at,
  CURRENT_TIMESTAMP() AS bq_loaded_at
FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "vbrp")} AS item
INNER JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "vbrk")} AS header
  ON item.mandt = header.mandt
  AND item.vbeln = header.vbeln
LEFT JOIN date_dimension AS dimensional_date_fkdat
  ON header.fkdat = dimensional_date_fkdat.date
${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ["item", "vbrk"])])}
`
);
