import * as vscode from "vscode";
import { messageOf } from "./errors";
import type { Rows, RowsRequest } from "./protocol";
import type { Server } from "./server";
import { page } from "./webviews";

const BODY = `
  <header><label>Input <select></select></label> <output>Running…</output></header>
  <main><table><thead></thead><tbody></tbody></table></main>`;

/** What the page tells the extension. Without a test, the input is made-up rows. */
export type PageMessage = { type: "ready" } | { type: "input"; test?: string };

/** What the extension tells the page. */
export type GridMessage = { rows?: Rows; problem?: string; offersMadeUpRows: boolean; tests: string[]; test?: string };

/** The panel that holds the rows of a query or a CTE, which `webview/grid.ts` draws. It runs again on each save. */
export class RowsView implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private request?: RowsRequest;
  private shown?: GridMessage;
  /** Whether a file was saved while the panel was hidden. */
  private isStale = false;
  private readonly saves = vscode.workspace.onDidSaveTextDocument(() => {
    this.isStale = true;
    return this.panel?.visible && this.update();
  });

  constructor(
    private readonly server: Server,
    private readonly extensionUri: vscode.Uri,
  ) {}

  async show({ uri, table, cte, test }: RowsRequest): Promise<void> {
    // Whoever steps through the CTEs of one query wants them on one input.
    const isSameQuery = this.panel && this.request?.uri === uri && this.request.table === table;
    this.request = { uri, table, cte, test: test ?? (isSameQuery ? this.request?.test : undefined) };
    this.shown = undefined;
    this.panel ??= this.createPanel();
    this.panel.reveal(undefined, true);
    await this.update();
  }

  dispose(): void {
    this.saves.dispose();
    this.panel?.dispose();
  }

  private async update(): Promise<void> {
    const request = this.request;
    if (!request) return;
    this.isStale = false;
    const answer = await this.server.execute("cortex.rows", request).then(
      (rows) => ({ rows }),
      (error) => ({ rows: this.shown?.rows, problem: messageOf(error) }),
    );
    const tests = answer.rows?.tests ?? (await this.testsBeside(request));
    if (request !== this.request || !this.panel) return;
    const test = "problem" in answer ? request.test : answer.rows.test;
    this.shown = { ...answer, offersMadeUpRows: !/\.ya?ml$/.test(request.uri), tests, test: test ?? undefined };
    this.panel.title = answer.rows ? `Rows of ${answer.rows.title}` : "Rows";
    await this.panel.webview.postMessage(this.shown);
  }

  /** The other inputs to choose from, when the first has failed. */
  private async testsBeside({ uri, table }: RowsRequest): Promise<string[]> {
    const all = await this.server.execute("cortex.tests", {}).catch(() => []);
    const own = all.filter((test) => vscode.Uri.parse(test.location.uri).path === vscode.Uri.parse(uri).path);
    const tested = own.find((test) => test.table === table) ?? own[0];
    return all
      .filter((test) => test.kind === "written" && test.module === tested?.module && test.table === tested.table)
      .map((test) => test.name);
  }

  private createPanel(): vscode.WebviewPanel {
    const assets = vscode.Uri.joinPath(this.extensionUri, "dist");
    const panel = vscode.window.createWebviewPanel(
      "cortex.rows",
      "Rows",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableFindWidget: true, localResourceRoots: [assets] },
    );
    panel.webview.html = page(panel.webview, assets, "grid", BODY);
    panel.webview.onDidReceiveMessage((message: PageMessage) => {
      if (message.type === "ready") {
        return this.isStale ? this.update() : this.shown && panel.webview.postMessage(this.shown);
      }
      this.request &&= { ...this.request, test: message.test };
      return this.update();
    });
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }
}
