/** The server's commands for `workspace/executeCommand`. */

import type { Location, Position } from "vscode-languageclient";

export interface Commands {
  "cortex.compiledSql": { argument: Variant; result: CompiledSql };
  "cortex.lineage": { argument: { uri: string; position?: Position }; result: Lineage };
  "cortex.catalog": { argument: { uri: string; table?: string }; result: Catalog };
  "cortex.new": { argument: { uri: string; arguments: string[] }; result: { files: string[]; notes: string[] } };
}

export type SapVersion = "ecc" | "s4";

export interface Variant {
  uri: string;
  sapVersion?: SapVersion | null;
  incremental?: boolean;
}

export interface CompiledSql {
  sql: string;
  sapVersion: SapVersion | null;
  sapVersions: SapVersion[];
  incremental: boolean;
  hasIncremental: boolean;
  problem?: string | null;
}

export interface Lineage {
  focus: string;
  nodes: LineageNode[];
  /** Each edge points downstream. */
  edges: { from: string; to: string }[];
}

export interface LineageNode {
  id: string;
  table: string;
  column: string | null;
  kind: "sap" | "product" | "unknown";
  location: Location | null;
}

export interface Catalog {
  namespaces: string[];
  modules: string[];
  tables: { name: string; label: string | null }[];
  fields: Field[];
}

export interface Field {
  name: string;
  label: string | null;
  isKey: boolean;
  isDate: boolean;
}
