/** Pickers that put together the arguments of `cortex-lsp new`. The server validates them. */

import * as vscode from "vscode";
import { Prompts } from "./prompts";
import type { Field } from "./protocol";
import type { Server } from "./server";

const OTHER_TABLE = { label: "A product's table…", alwaysShow: true };
const NO_SEQUENCE = { label: "None", description: "No field tells them apart" };

export async function newProduct(server: Server): Promise<void> {
  const ask = new Prompts("New Product");
  const uri = await workspaceUri();
  const { namespaces, tables } = await server.execute("cortex.catalog", { uri });
  const ownNamespace = namespaces.find((name) => !name.startsWith("cortex")) ?? "custom";

  const modulePath = await ask.text("Module path, ending in the product's name", `${ownNamespace}.sap.products.`);
  const table = await ask.one("Main SAP table", tables.map(labelled));
  const joins = await ask.many("Tables to join, if any", tables.filter(({ name }) => name !== table).map(labelled));
  const fields = (await fieldsOf(server, uri, table)).map(labelled);
  for (const join of joins) {
    const joined = await fieldsOf(server, uri, join);
    fields.push(...joined.map(({ name, label }) => labelled({ name: `${join}.${name}`, label })));
  }
  const chosen = await ask.many("Fields; choose none to take them all", fields);

  const options = ["--table", table, ...list("--join", joins), ...list("--fields", chosen)];
  await generate(server, uri, ["product", modulePath, ...options]);
}

export async function newDateDimension(server: Server): Promise<void> {
  const ask = new Prompts("New Date Dimension");
  const uri = await workspaceUri();
  const { modules } = await server.execute("cortex.catalog", { uri });
  const year = new Date().getFullYear();

  await generate(server, uri, [
    "date-dimension",
    await ask.one("Module", modules.map(plain)),
    await ask.text("Table name", "calendar"),
    ...["--start", await ask.text("First date", `${year - 10}-01-01`)],
    ...["--end", await ask.text("Last date", `${year + 10}-12-31`)],
    ...["--increment", await ask.one("Increment", ["daily", "weekly", "monthly"].map(plain))],
  ]);
}

export async function newEffectiveDates(server: Server): Promise<void> {
  const ask = new Prompts("New Effective Dates Table");
  const uri = await workspaceUri();
  const { modules, tables } = await server.execute("cortex.catalog", { uri });

  const modulePath = await ask.one("Module", modules.map(plain));
  const source = await ask.one("Source table", [...tables.map(labelled), OTHER_TABLE]);
  const table = source === OTHER_TABLE.label ? await ask.text("A table of this module or of a dependency") : source;
  const name = await ask.text("Table name", `${table}_history`);
  const fields = await fieldsOf(server, uri, table);
  // Timestamps and dates held as text can start a version too.
  const datesFirst = [...fields].sort((first, second) => Number(second.isDate) - Number(first.isDate));
  const date = await ask.one("Effective date", datesFirst.map(labelled));
  const others = fields.filter(({ name }) => name !== date);
  const keyItems = others.map((field) => ({ ...labelled(field), picked: field.isKey }));
  const keys = await ask.some("Key that the versions of a row share", keyItems);
  const sequenceItems = others.filter(({ name }) => !keys.includes(name)).map(labelled);
  const sequence = await ask.one("Sequence that orders the rows of one date", [NO_SEQUENCE, ...sequenceItems]);
  const flags = await ask.many("Options, if any", [
    { label: "--inclusive", description: "A version ends the day before the next one starts" },
    { label: "--incremental", description: "Reload only the keys that changed" },
  ]);

  const options = ["--from", table, "--effective-date", date, ...list("--key", keys), ...flags];
  if (sequence !== NO_SEQUENCE.label) options.push("--sequence", sequence);
  await generate(server, uri, ["effective-dates", modulePath, name, ...options]);
}

async function fieldsOf(server: Server, uri: string, table: string): Promise<Field[]> {
  return (await server.execute("cortex.catalog", { uri, table })).fields;
}

async function generate(server: Server, uri: string, words: string[]): Promise<void> {
  const { files, notes } = await server.execute("cortex.new", { uri, arguments: words });
  const documents = await Promise.all(files.map((file) => vscode.workspace.openTextDocument(vscode.Uri.parse(file))));
  await Promise.all(documents.map((document) => document.save()));
  if (documents[0]) await vscode.window.showTextDocument(documents[0]);
  for (const note of notes) void vscode.window.showInformationMessage(note);
}

/** Any file or folder of the Cortex workspace to generate in. */
async function workspaceUri(): Promise<string> {
  const active = vscode.window.activeTextEditor?.document.uri;
  if (active?.scheme === "file") return active.toString();
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Error("Open a Cortex workspace first.");
  const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
  if (!folder) throw new vscode.CancellationError();
  return folder.uri.toString();
}

function list(option: string, values: string[]): string[] {
  return values.length > 0 ? [option, values.join(",")] : [];
}

function labelled({ name, label }: { name: string; label: string | null }): vscode.QuickPickItem {
  return { label: name, description: label ?? undefined };
}

function plain(label: string): vscode.QuickPickItem {
  return { label };
}
