import { setImmediate } from "node:timers/promises";
import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import { messageOf } from "./errors";
import type { CompiledSql, Variant } from "./protocol";
import type { Server } from "./server";

const PREVIEW = vscode.Uri.parse("cortex-sql:/Compiled SQL.sql");
const TOP = new vscode.Range(0, 0, 0, 0);
const SAP_NAMES = { ecc: "ECC", s4: "S/4" };

/** One read-only document with the compiled SQL of the definition in use. Its code lenses switch the variant. */
export class Preview implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider, vscode.Disposable {
  private readonly contentChanged = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.contentChanged.event;
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.lensesChanged.event;

  private readonly subscriptions: vscode.Disposable;
  private wanted?: Variant;
  private compiled?: CompiledSql;
  private problem?: string | null;
  private latestRequest = 0;
  private isFollowingEdit = false;

  constructor(private readonly server: Server) {
    const disk = vscode.workspace.createFileSystemWatcher("**/*.{js,sqlx,yaml}");
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(PREVIEW.scheme, this),
      vscode.languages.registerCodeLensProvider({ scheme: PREVIEW.scheme }, this),
      vscode.workspace.onDidChangeTextDocument((change) => this.documentChanged(change)),
      vscode.window.onDidChangeActiveTextEditor((editor) => editor && isDefinition(editor) && this.follow(editor)),
      server.onDidChangeState((state) => state === State.Running && this.follow()),
      disk,
      disk.onDidChange(() => this.follow()),
    );
  }

  async show(variant: Variant): Promise<void> {
    this.wanted = { uri: variant.uri, sapVersion: variant.sapVersion, incremental: variant.incremental };
    this.display(await this.compile(this.wanted));
    const viewColumn = previewTab()?.group.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(PREVIEW, { viewColumn, preserveFocus: true, preview: false });
  }

  switchSapVersion(): Promise<void> {
    return this.switchTo({ sapVersion: this.compiled?.sapVersion === "ecc" ? "s4" : "ecc" });
  }

  switchLoad(): Promise<void> {
    return this.switchTo({ incremental: !this.compiled?.incremental });
  }

  provideTextDocumentContent(): string {
    return this.compiled?.sql ?? "";
  }

  provideCodeLenses(): vscode.CodeLens[] {
    if (!this.wanted) return [];
    const lenses = [lens(this.wanted.uri.split("/").map(decodeURIComponent).pop() ?? "")];
    if (this.compiled) {
      const { sapVersion, sapVersions, incremental, hasIncremental } = this.compiled;
      if (sapVersion) lenses.push(switchLens(SAP_NAMES[sapVersion], sapVersions.length > 1, "cortex.switchSapVersion"));
      lenses.push(switchLens(incremental ? "Incremental load" : "Full load", hasIncremental, "cortex.switchLoad"));
    }
    if (this.problem) lenses.push(lens(`$(warning) ${this.problem}`));
    return lenses;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async documentChanged({ document, contentChanges }: vscode.TextDocumentChangeEvent): Promise<void> {
    const [change] = contentChanges;
    if (!change) return;
    // Includes, settings and annotations shape the SQL too.
    if (document.uri.scheme === "file") {
      this.isFollowingEdit = true;
      await this.follow();
    } else if (document.uri.scheme === PREVIEW.scheme && this.isFollowingEdit) {
      // Helpers print a lot of SQL, so the place that changed is often out of sight.
      previewEditor()?.revealRange(change.range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  private async switchTo(change: Partial<Variant>): Promise<void> {
    if (!this.wanted) throw new Error("Run “Cortex: Show Compiled SQL” first.");
    this.wanted = { ...this.wanted, ...change };
    this.isFollowingEdit = false;
    await this.follow();
  }

  private async follow(editor?: vscode.TextEditor): Promise<void> {
    if (!this.wanted || !previewTab()) return;
    if (editor && editor.document.uri.toString() !== this.wanted.uri) {
      this.wanted = { ...this.wanted, uri: editor.document.uri.toString() };
      this.compiled = undefined;
      this.isFollowingEdit = false;
      previewEditor()?.revealRange(TOP);
    }
    const request = ++this.latestRequest;
    // The language client hears of the same edit, and has to send it first.
    await setImmediate();
    try {
      const compiled = await this.compile(this.wanted);
      if (request === this.latestRequest) this.display(compiled);
    } catch (error) {
      if (request === this.latestRequest) this.display(this.compiled, messageOf(error));
    }
  }

  private compile(variant: Variant): Promise<CompiledSql> {
    return this.server.execute("cortex.compiledSql", variant);
  }

  private display(compiled?: CompiledSql, problem = compiled?.problem): void {
    // Half-typed JavaScript may print nothing, and the last SQL is more use than an empty page.
    this.compiled = compiled?.sql ? compiled : (this.compiled ?? compiled);
    this.problem = problem;
    this.contentChanged.fire(PREVIEW);
    this.lensesChanged.fire();
  }
}

function previewTab(): vscode.Tab | undefined {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .find(({ input }) => input instanceof vscode.TabInputText && input.uri.scheme === PREVIEW.scheme);
}

function previewEditor(): vscode.TextEditor | undefined {
  return vscode.window.visibleTextEditors.find(({ document }) => document.uri.scheme === PREVIEW.scheme);
}

function isDefinition({ document }: vscode.TextEditor): boolean {
  return vscode.languages.match({ scheme: "file", pattern: "**/definitions/**/*.{js,sqlx}" }, document) > 0;
}

function switchLens(title: string, hasAlternative: boolean, command: string): vscode.CodeLens {
  return hasAlternative ? lens(`$(arrow-swap) ${title}`, command) : lens(title);
}

function lens(title: string, command = ""): vscode.CodeLens {
  return new vscode.CodeLens(TOP, { title, command });
}
