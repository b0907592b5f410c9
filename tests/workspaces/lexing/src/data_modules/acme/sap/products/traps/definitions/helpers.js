// ___MODULE_CONTEXT___
// ___TABLE_CONFIG___

const moduleConfig = config.product[moduleContext.moduleId];
const currency = require("includes/cortex/currency.js");
const { getFilter, getWhere } = require("includes/incremental");
const sql = require("../../../../../includes/sql_helper.js");

const source = (ctx, table) => ctx.ref(moduleConfig.sources.sapModule.datasetId, table);
const options = publish_config.getPublishConfig(tableConfig.materializationType, tableConfig, moduleConfig, ["a"]);

publish("not_its_name", options).query(
  (ctx) => `
WITH factors AS (${currency.currencyDecimalShift(source(ctx, "tcurx"))}),
calendar AS (${date.getDateDimension(1, 2)}),
languages AS (${language.getLanguageKeys(source(ctx, "t002"), tableConfig.filters.languages)}),
changed AS (SELECT * FROM ${source(ctx, "t001")} ${getWhere(ctx)})
SELECT
  ${currency.convertCurrency(currency.amountWithDecimalShift("t.a", "factors"), "t.waers", "'USD'")} AS a,
  ${po_helper.getOpenQuantity("t.b", "t.c", "t.d")} AS b,
  ${["From", "To"].map((end) => sql[`parseValidity${end}Timestamp`]("t.e")).join(",\n  ")},
  ${JSON.stringify(Object.keys(config.product))} AS modules
FROM changed AS t
${currency.joinExchangeRateTable("t", "day", "waers", "'USD'", "rates")}
${sql.buildDynamicWhere([`t.spras IN (${sql.formatFilterArray(tableConfig.filters.languages)})`, "", getFilter(ctx, "t")])}
`,
);
