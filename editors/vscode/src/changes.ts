import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import type { Server } from "./server";

/** Calls `listener` whenever the server might answer differently: after an edit, a change on disk or a restart. */
export function onDidChangeWorkspace(server: Server, listener: (isEdit: boolean) => unknown): vscode.Disposable {
  const disk = vscode.workspace.createFileSystemWatcher("**/*.{js,sqlx,yaml,yml}");
  // A folder that comes or goes is reported without its files.
  const folders = vscode.workspace.createFileSystemWatcher("**/{definitions,tests}/**", false, true);
  const events = [disk.onDidChange, disk.onDidCreate, disk.onDidDelete, folders.onDidCreate, folders.onDidDelete];
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (document.uri.scheme === "file" && contentChanges.length > 0) listener(true);
    }),
    server.onDidChangeState((state) => state === State.Running && listener(false)),
    disk,
    folders,
    ...events.map((event) => event(() => listener(false))),
  );
}
