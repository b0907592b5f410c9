// ___MODULE_CONTEXT___
// ___TABLE_CONFIG___

const moduleConfig = config.product[moduleContext.moduleId];
const materializationType = tableConfig.materializationType || "view";
const publish_config = require("includes/publish_config.js");

const publishConfig = publish_config.getPublishConfig(materializationType, tableConfig, moduleConfig, []);

publish("customers", publishConfig).query(
  (ctx) => `
SELECT
  kna1.mandt AS client_mandt,
  kna1.kunnr AS customer_kunnr,
  kna1.name1 AS customer_name,
  kna1.land1 AS country_land1,
  t005t.landx AS country_name_landx
FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "kna1")} AS kna1
LEFT JOIN ${ctx.ref(moduleConfig.sources.sapModule.datasetId, "t005t")} AS t005t
  ON kna1.mandt = t005t.mandt
  AND kna1.land1 = t005t.land1
  AND t005t.spras = 'E'
`
);
