import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import type { Lineage } from "./protocol";
import type { Server } from "./server";

/** What the page tells the extension. The extension answers `ready` with a `Lineage`. */
export type GraphMessage = { type: "ready" } | { type: "open"; location: Location };

/** The panel that holds the lineage graph, which `webview/graph.ts` draws. */
export class LineageView implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private lineage?: Lineage;
  private editorColumn?: vscode.ViewColumn;

  constructor(
    private readonly server: Server,
    private readonly extensionUri: vscode.Uri,
  ) {}

  /** Shows the lineage of the editor's table, or of the column at a position. */
  async show(editor: vscode.TextEditor, at?: vscode.Position): Promise<void> {
    const position = at && { line: at.line, character: at.character };
    const lineage = await this.server.execute("cortex.lineage", { uri: editor.document.uri.toString(), position });
    const focus = lineage.nodes.find((node) => node.id === lineage.focus);
    this.lineage = lineage;
    this.editorColumn = editor.viewColumn;
    this.panel ??= this.createPanel();
    this.panel.title = `Lineage of ${focus?.column ?? focus?.table}`;
    this.panel.reveal(undefined, true);
    await this.panel.webview.postMessage(lineage);
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const assets = vscode.Uri.joinPath(this.extensionUri, "dist");
    const panel = vscode.window.createWebviewPanel(
      "cortex.lineage",
      "Lineage",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots: [assets] },
    );
    panel.webview.html = page(panel.webview, assets);
    panel.webview.onDidReceiveMessage((message: GraphMessage) =>
      message.type === "ready" ? panel.webview.postMessage(this.lineage) : this.open(message.location),
    );
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }

  private async open({ uri, range: { start, end } }: Location): Promise<void> {
    const selection = new vscode.Range(start.line, start.character, end.line, end.character);
    await vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection, viewColumn: this.editorColumn });
  }
}

/** Holds none of the workspace's text: names arrive by message and are drawn on a canvas. */
function page(webview: vscode.Webview, assets: vscode.Uri): string {
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource} 'unsafe-inline'`;
  return `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${policy}" />
        <link rel="stylesheet" href="${asset("graph.css")}" />
      </head>
      <body>
        <main id="graph" role="img" aria-label="Lineage graph"></main>
        <footer>
          <span class="sap">SAP table</span> <span class="product">Product</span> <span class="unknown">Unknown</span>
          Click a box to open it.
        </footer>
        <script src="${asset("graph.js")}"></script>
      </body>
    </html>`;
}
