// ___MODULE_CONTEXT___
// ___TABLE_CONFIG___
const moduleConfig = config.product[moduleContext.moduleId];
const currency = require("includes/currency.js");
const incremental = require("includes/incremental.js");
const publish_config = require("includes/publish_config.js");
const sql_helper = require("includes/sql_helper.js");
const filters = require("includes/acme/filters.js");

const keys = ["client_mandt", "sales_document_vbeln"];
publish("orders", publish_config.getPublishConfig("incremental", tableConfig, moduleConfig, keys)).query(
  (ctx) => `
WITH currency_decimal AS (
  ${currency.currencyDecimalShift(ctx.ref(moduleConfig.sources.sapModule.datasetId, "tcurx"))}
)
SELECT
  vbak.mandt AS client_mandt,
  vbak.vbeln AS sales_document_vbeln,
  vbak.kunnr AS customer_kunnr,
  vbak.waerk AS currency_waerk,
  ${currency.amountWithDecimalShift("vbak.netwr", "currency_decimal")} AS net_value_netwr,
  IFNULL(vbak.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')) AS source_last_updated_at,
  CURRENT_TIMESTAMP() AS bq_loaded_at
FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "vbak")} AS vbak
LEFT JOIN currency_decimal
  ON vbak.waerk = currency_decimal.currkey
${sql_helper.buildDynamicWhere([filters.isOrder("vbak"), incremental.getFilter(ctx, ["vbak"])])}
`
);
