publish("escapes", { ...own.target, type: "view" }).query(
  () => `SELECT r'\d' AS a, r'\\d' AS b, '\u{e4}\xe4\uD83D\uDE00\t' AS c, 'ä😀' AS d, '\${e}' AS e, '$' AS f \
FROM \`p.d.t\` -- ${1 + 1}
# ${own.shout(setByInclude)} ${String.raw`\d${0.1 + 0.2}`} ${[1, [2, null]]} ${undefined} ${1e21} ${{}}`,
);
