import * as vscode from "vscode";
import { messageOf } from "./errors";
import { newDateDimension, newEffectiveDates, newProduct } from "./generators";
import { LineageView } from "./lineage";
import { Preview } from "./preview";
import { Server } from "./server";
import { createStatusItem, showMenu } from "./status";

let server: Server;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  server = new Server(context.extensionUri, (variant) => preview.show(variant));
  const preview: Preview = new Preview(server);
  const lineage = new LineageView(server, context.extensionUri);

  const commands: Record<string, () => unknown> = {
    showCompiledSql: () => preview.show({ uri: activeEditor().document.uri.toString() }),
    switchSapVersion: () => preview.switchSapVersion(),
    switchLoad: () => preview.switchLoad(),
    showTableLineage: () => lineage.show(activeEditor()),
    showColumnLineage: () => lineage.show(activeEditor(), activeEditor().selection.active),
    newProduct: () => newProduct(server),
    newDateDimension: () => newDateDimension(server),
    newEffectiveDates: () => newEffectiveDates(server),
    restart: () => server.restart(),
    showLog: () => server.log.show(),
    showMenu,
  };

  context.subscriptions.push(
    preview,
    lineage,
    createStatusItem(server),
    ...Object.entries(commands).map(([name, run]) => registerCommand(`cortex.${name}`, run)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("cortex.server")) await server.restart();
    }),
  );
  await vscode.commands.executeCommand("setContext", "cortex.isActive", true);
  await server.restart();
}

export function deactivate(): Promise<void> {
  return server.stop();
}

/** Shows a failure as its own sentence, without the wrapping that VS Code would add. */
function registerCommand(id: string, run: () => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(id, async () => {
    try {
      await run();
    } catch (error) {
      if (!(error instanceof vscode.CancellationError)) void vscode.window.showErrorMessage(messageOf(error));
    }
  });
}

function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error("Open a Cortex definition first.");
  return editor;
}
