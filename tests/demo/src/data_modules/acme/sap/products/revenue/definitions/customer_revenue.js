// ___MODULE_CONTEXT___
// ___TABLE_CONFIG___

const moduleConfig = config.product[moduleContext.moduleId];
const materializationType = tableConfig.materializationType || "view";
const publish_config = require("includes/publish_config.js");

const publishConfig = publish_config.getPublishConfig(materializationType, tableConfig, moduleConfig, []);

publish("customer_revenue", publishConfig).query(
  (ctx) => `
SELECT
  items.client_mandt,
  items.sold_to_party_kunnr,
  customers.customer_name,
  items.year_of_document_date_audat,
  items.document_currency_waerk,
  SUM(items.net_value_netwr) AS revenue
FROM ${ctx.ref(moduleConfig.sources.sales.datasetId, "order_items")} AS items
LEFT JOIN ${ctx.ref(moduleConfig.sources.partners.datasetId, "customers")} AS customers
  ON items.client_mandt = customers.client_mandt
  AND items.sold_to_party_kunnr = customers.customer_kunnr
GROUP BY ALL
`
);
