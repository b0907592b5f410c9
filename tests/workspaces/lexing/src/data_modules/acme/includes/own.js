const config = require("includes/config.js");
const { shout } = require("./text/case");

global.setByInclude = "global";

module.exports = {
  target: { database: config.product.traps.targetProjectId, schema: config.product.traps.targetDatasetId },
  shout,
};
