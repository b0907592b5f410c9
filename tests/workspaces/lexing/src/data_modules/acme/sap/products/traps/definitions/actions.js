declare({ database: "elsewhere", schema: "crm", name: "leads" });

publish("chained", { ...own.target, type: "incremental", uniqueKey: ["a"] })
  .tags(["x"])
  .preOps(["SELECT 'first'", " "])
  .preOps((ctx) => ctx.when(ctx.incremental(), `DELETE FROM ${ctx.self()} WHERE TRUE`))
  .postOps((ctx) => `SELECT '${ctx.database()} ${ctx.schema()} ${ctx.name()} ${ctx.incremental()}'`)
  .query(
    (ctx) => `SELECT 1 AS a FROM ${ctx.ref("leads")}, ${ctx.ref("crm", "leads")}, ${ctx.ref("escapes")},
  ${ctx.ref("sap_raw", "t001")}, ${ctx.ref(["sap_foundation", "t001"])}, ${ctx.ref({ schema: "sap_raw", name: "t002" })},
  ${ctx.ref("acme-data", "sap_foundation", "t002")}, ${ctx.resolve("sap_raw", "tcurx")}, ${ctx.ref("output")}`,
  );

for (const name of ["first", "second"]) {
  publish(`looped_${name}`, { ...own.target }).query(`SELECT '${name}' AS name`);
}

const { database: project, schema: dataset } = own.target;

operate("output", { project, dataset, hasOutput: true }).queries((ctx) => [
  `CREATE TABLE ${ctx.self()} (a INT64)`,
  "SELECT 2",
]);

assert("no_negatives", { project, dataset }).query((ctx) => "SELECT * FROM " + ctx.ref("chained") + " WHERE a < 0");
