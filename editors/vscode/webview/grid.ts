/** Draws the rows that the extension sends, and lets the user pick their input. */

import type { Rows } from "../src/protocol";
import type { GridMessage, PageMessage } from "../src/rows";

const extension = acquireVsCodeApi();
const input = document.querySelector("select")!;
const status = document.querySelector("output")!;
const table = document.querySelector("table")!;

window.addEventListener("message", ({ data }: MessageEvent<GridMessage>) => {
  const { rows, problem, offersMadeUpRows, tests, test } = data;
  status.textContent = problem ?? (rows ? countOf(rows) : "");
  document.body.classList.toggle("failed", problem !== undefined);
  table.tHead!.replaceChildren(...(rows ? [headerOf(rows)] : []));
  table.tBodies[0]!.replaceChildren(...(rows?.rows.map((row) => rowOf(rows, row)) ?? []));
  const options = tests.map((name) => new Option(name, name, false, name === test));
  input.replaceChildren(...(offersMadeUpRows ? [new Option("Made-up rows", "")] : []), ...options);
});
input.addEventListener("change", () => send({ type: "input", test: input.value || undefined }));
send({ type: "ready" });

function send(message: PageMessage): void {
  extension.postMessage(message);
}

function countOf({ rows, count }: Rows): string {
  if (count > rows.length) return `The first ${rows.length} of ${count} rows`;
  return count === 1 ? "1 row" : `${count} rows`;
}

function headerOf({ columns }: Rows): HTMLElement {
  const cells = columns.map(({ name, type, isNumber }) =>
    element("th", isNumber ? "number" : "", name, element("small", "", type)),
  );
  return element("tr", "", ...cells);
}

function rowOf({ columns }: Rows, values: (string | null)[]): HTMLElement {
  const cells = values.map((value, position) => {
    const classes = [columns[position]?.isNumber && "number", value === null && "null"];
    return element("td", classes.filter(Boolean).join(" "), value ?? "NULL");
  });
  return element("tr", "", ...cells);
}

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const created = Object.assign(document.createElement(tag), { className });
  created.append(...children);
  return created;
}
