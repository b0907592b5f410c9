import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";

export const DEFINITIONS = { scheme: "file", pattern: "**/definitions/**/*.{js,sqlx}" };

export function placeOf({ uri, range: { start, end } }: Location): vscode.Location {
  return new vscode.Location(
    vscode.Uri.parse(uri),
    new vscode.Range(start.line, start.character, end.line, end.character),
  );
}
