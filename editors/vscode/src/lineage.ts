import * as vscode from "vscode";
import { onDidChangeWorkspace } from "./changes";
import { messageOf } from "./errors";
import { type Lineage, type LineageRequest, otherVersion } from "./protocol";
import type { Server } from "./server";
import { columnBeside, type Subject, subjectAt } from "./subject";
import { placeOf } from "./places";
import { page } from "./webviews";

const BODY = `
  <header>
    <button id="version" title="Switch between ECC and S/4" hidden></button>
    <label class="filter" hidden><input type="checkbox" value="filter" checked />Filters</label>
    <label class="join" hidden><input type="checkbox" value="join" checked />Joins</label>
    <label class="group" hidden><input type="checkbox" value="group" checked />Groups</label>
    <span id="problem" role="status"></span>
  </header>
  <main id="graph" role="img" aria-label="Lineage graph"></main>
  <footer>
    <span class="sap">SAP table</span> <span class="product">Product</span> <span class="unknown">Unknown</span>
    Click a box to open it.
  </footer>`;

const VIEW_TYPE = "cortex.lineage";
/** Lineage reads the whole workspace, so it waits for a pause in the typing. */
const PAUSE_MS = 300;

/** What the page tells the extension. */
export type GraphMessage = { type: "ready" } | { type: "open"; name: string } | { type: "switchSapVersion" };

/** What the extension tells the page, which keeps `request` over a reload of the window. */
export interface GraphUpdate {
  request: LineageRequest;
  lineage?: Lineage;
  /** Why `lineage` is out of date. */
  problem?: string;
}

/** The panel that holds the lineage graph, which `webview/graph.ts` draws. */
export class LineageView implements vscode.WebviewPanelSerializer<LineageRequest>, vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;
  private panel?: vscode.WebviewPanel;
  /** Its request names the focus, which holds wherever its text moves. */
  private shown?: GraphUpdate;
  private pause?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly server: Server,
    private readonly extensionUri: vscode.Uri,
  ) {
    this.subscriptions = vscode.Disposable.from(
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, this),
      onDidChangeWorkspace(server, () => {
        clearTimeout(this.pause);
        this.pause = setTimeout(() => this.panel?.visible && void this.refresh(), PAUSE_MS);
      }),
    );
  }

  /** Shows the lineage of a file's table, or of the column at a position. */
  async show({ uri, position: at }: Subject): Promise<void> {
    await this.load({ uri, position: at && { line: at.line, character: at.character } });
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const panel = this.panel ?? this.adopt(vscode.window.createWebviewPanel(VIEW_TYPE, "Lineage", place));
    panel.reveal(undefined, true);
    await this.draw();
  }

  deserializeWebviewPanel(panel: vscode.WebviewPanel, request?: LineageRequest): Promise<void> {
    if (request && !this.panel) {
      this.shown = { request };
      this.adopt(panel);
    } else {
      panel.dispose();
    }
    return Promise.resolve();
  }

  /** The file that the graph was opened for, while the focus is in it. */
  subject(): Subject | undefined {
    return this.panel?.active && this.shown ? subjectAt(this.shown.request.uri) : undefined;
  }

  dispose(): void {
    clearTimeout(this.pause);
    this.subscriptions.dispose();
  }

  private adopt(panel: vscode.WebviewPanel): vscode.WebviewPanel {
    const assets = vscode.Uri.joinPath(this.extensionUri, "dist");
    panel.webview.options = { enableScripts: true, localResourceRoots: [assets] };
    panel.webview.html = page(panel.webview, assets, "graph", BODY, "'unsafe-inline'");
    panel.webview.onDidReceiveMessage((message: GraphMessage) =>
      this.answer(message).catch((error) => vscode.window.showErrorMessage(messageOf(error))),
    );
    panel.onDidDispose(() => (this.panel = undefined));
    return (this.panel = panel);
  }

  private async answer(message: GraphMessage): Promise<void> {
    const request = this.shown?.request;
    if (message.type === "switchSapVersion" && request?.sapVersion) {
      await this.load({ ...request, sapVersion: otherVersion(request.sapVersion) });
      return this.draw();
    }
    // Also before a file is opened, as the last edit may not have been followed yet.
    await this.refresh();
    if (message.type === "open") await this.open(message.name);
  }

  private async load(request: LineageRequest): Promise<void> {
    const lineage = await this.server.execute("cortex.lineage", request);
    const target = lineage.nodes.find((node) => node.id === lineage.focus)?.name;
    this.shown = { request: { uri: request.uri, target, sapVersion: lineage.sapVersion }, lineage };
  }

  /** Keeps the last graph if its focus is gone, as it is while a name is being typed. */
  private async refresh(): Promise<void> {
    if (!this.shown) return;
    const { request } = this.shown;
    const update = await this.server.execute("cortex.lineage", request).then(
      (lineage) => ({ lineage, problem: undefined }),
      (error) => ({ problem: messageOf(error) }),
    );
    if (this.shown.request === request) this.shown = { ...this.shown, ...update };
    await this.draw();
  }

  private async draw(): Promise<void> {
    if (!this.panel || !this.shown) return;
    this.panel.title = `Lineage of ${this.shown.request.target?.split(/[./]/).pop()}`;
    await this.panel.webview.postMessage(this.shown);
  }

  private async open(name: string): Promise<void> {
    if (!this.shown) return;
    const { request, lineage, problem } = this.shown;
    // An outdated graph has outdated lines.
    const current = problem ? await this.server.execute("cortex.lineage", { ...request, target: name }) : lineage;
    const location = current?.nodes.find((node) => node.name === name)?.location;
    if (!location) return;
    const { uri, range } = placeOf(location);
    await vscode.window.showTextDocument(uri, {
      selection: range,
      viewColumn: columnBeside(this.panel?.viewColumn, request.uri),
    });
  }
}
