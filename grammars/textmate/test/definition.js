// SYNTAX TEST "source.js"

publish("orders", publishConfig).query(
//                               ^^^^^ entity.name.function.js
  (ctx) => `
   SELECT vbak.vbeln, 'C' -- it's ${note}
// ^^^^^^ meta.embedded.block.sql keyword.other.sql - string.template.js
//                    ^^^ string.quoted.sql
//                           ^^^^ comment.line.sql
//                                  ^^^^ meta.embedded.line.js
   FROM ${ctx.ref("vbak")} AS vbak, \`p.d.t\` WHERE 1
//            ^^^ meta.embedded.line.js entity.name.function.js
//                         ^^ keyword.other.sql
//                                            ^^^^^ keyword.other.sql
   AND 'half typed`
).preOps(ctx => `SET a = 1 -- note`);
//               ^^^ keyword.other.sql

   const after = 1;
// ^^^^^ storage.type.js - meta.embedded.block.sql

const greeting = (ctx) => `SELECT a seat`;
//                         ^^^^^^ string.template.js - keyword.other.sql
database().query(
  `SELECT 1`
// ^^^^^^ string.template.js - keyword.other.sql
);
