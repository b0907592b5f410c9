import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import type { Server } from "./server";

/** Calls `listener` whenever the server might answer differently: after an edit, a change on disk or a restart. */
export function onDidChangeWorkspace(server: Server, listener: (isEdit: boolean) => unknown): vscode.Disposable {
  const disk = vscode.workspace.createFileSystemWatcher("**/*.{js,sqlx,yaml,yml}");
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (document.uri.scheme === "file" && contentChanges.length > 0) listener(true);
    }),
    server.onDidChangeState((state) => state === State.Running && listener(false)),
    disk,
    ...[disk.onDidChange, disk.onDidCreate, disk.onDidDelete].map((event) => event(() => listener(false))),
  );
}
