import { setImmediate } from "node:timers/promises";
import * as vscode from "vscode";
import { onDidChangeWorkspace } from "./changes";
import { messageOf } from "./errors";
import { DEFINITIONS } from "./places";
import { type CompiledSql, otherVersion, SAP_NAMES, type Variant } from "./protocol";
import type { Server } from "./server";
import { columnBeside, type Subject, subjectAt } from "./subject";

const PREVIEW = vscode.Uri.parse("cortex-sql:/Compiled SQL.sql");
const TOP = new vscode.Range(0, 0, 0, 0);
const STATE_KEY = "preview";

/** What is kept over a reload of the window, as VS Code restores no such document by itself. */
interface SavedPreview {
  variant: Variant;
  viewColumn: vscode.ViewColumn;
}

/** One read-only document with the compiled SQL of the definition in use. Its code lenses switch the variant. */
export class Preview implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider, vscode.Disposable {
  private readonly contentChanged = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.contentChanged.event;
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.lensesChanged.event;

  private readonly subscriptions: vscode.Disposable;
  /** Its SAP version and load hold for the files that have them. */
  private wanted?: Variant;
  private compiled?: CompiledSql;
  private problem?: string | null;
  private latestRequest = 0;
  private isFollowingEdit = false;

  constructor(
    private readonly server: Server,
    private readonly state: vscode.Memento,
  ) {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(PREVIEW.scheme, this),
      vscode.languages.registerCodeLensProvider({ scheme: PREVIEW.scheme }, this),
      // Includes, settings and annotations shape the SQL too.
      onDidChangeWorkspace(server, (isEdit) => {
        this.isFollowingEdit ||= isEdit;
        return this.refresh();
      }),
      vscode.workspace.onDidChangeTextDocument((change) => this.revealChange(change)),
      vscode.window.onDidChangeActiveTextEditor((editor) => this.follow(editor)),
      vscode.window.tabGroups.onDidChangeTabs(() => this.save()),
    );
  }

  async show({ uri, sapVersion, incremental }: Variant): Promise<void> {
    const isShown = previewTab() !== undefined && uri === this.wanted?.uri;
    const wanted = { uri, sapVersion, incremental };
    const variant = isShown && incremental === undefined ? { ...this.wanted, uri } : wanted;
    const compiled = await this.compile(variant);
    this.turnTo(variant);
    this.display(compiled);
    await reveal(previewTab()?.group.viewColumn ?? vscode.ViewColumn.Beside);
  }

  /** Opens the preview again if it was open when the window was last closed. */
  async restore(): Promise<void> {
    const saved = this.state.get<SavedPreview>(STATE_KEY);
    if (!saved || this.wanted) return;
    const active = vscode.window.activeTextEditor;
    this.turnTo({ ...saved.variant, uri: active && isDefinition(active) ? uriOf(active) : saved.variant.uri });
    await reveal(saved.viewColumn);
    await this.refresh();
  }

  /** The definition, while the focus is in the preview. */
  subject(): Subject | undefined {
    const hasFocus = vscode.window.activeTextEditor?.document.uri.scheme === PREVIEW.scheme;
    return hasFocus && this.wanted ? subjectAt(this.wanted.uri) : undefined;
  }

  /** A definition for one version leads to its twin, which is opened too. */
  async switchSapVersion(): Promise<void> {
    const { uri } = this.shown();
    if (!this.compiled?.sapVersion) throw new Error(`${fileName(uri)} is not built for an SAP version.`);
    const { sapVersion: current, sapVersions, twins } = this.compiled;
    const sapVersion = otherVersion(current);
    if (sapVersions.includes(sapVersion)) return this.switchTo({ sapVersion });
    const twin = twins?.[sapVersion];
    if (!twin) throw new Error(`${fileName(uri)} is built only for ${SAP_NAMES[current]}.`);
    this.wanted = { ...this.shown(), sapVersion };
    const viewColumn = columnBeside(previewTab()?.group.viewColumn, uri);
    await this.follow(await vscode.window.showTextDocument(vscode.Uri.parse(twin), { viewColumn }));
  }

  switchLoad(): Promise<void> {
    return this.switchTo({ incremental: !this.compiled?.incremental });
  }

  provideTextDocumentContent(): string {
    return this.compiled?.sql ?? "";
  }

  provideCodeLenses(): vscode.CodeLens[] {
    if (!this.wanted) return [];
    const lenses = [lens(fileName(this.wanted.uri))];
    if (this.compiled) {
      const { sapVersion, sapVersions, twins, incremental, hasIncremental } = this.compiled;
      if (sapVersion) {
        const hasOther = sapVersions.length > 1 || twins?.[otherVersion(sapVersion)] !== undefined;
        lenses.push(switchLens(SAP_NAMES[sapVersion], hasOther, "cortex.switchSapVersion"));
      }
      lenses.push(switchLens(incremental ? "Incremental load" : "Full load", hasIncremental, "cortex.switchLoad"));
    }
    if (this.problem) lenses.push(lens(`$(warning) ${this.problem}`));
    return lenses;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private shown(): Variant {
    if (!this.wanted || !previewTab()) throw new Error("Run “Cortex: Show Compiled SQL” first.");
    return this.wanted;
  }

  private async switchTo(change: Partial<Variant>): Promise<void> {
    this.turnTo({ ...this.shown(), ...change });
    await this.refresh();
  }

  private async follow(editor?: vscode.TextEditor): Promise<void> {
    if (!editor || !isDefinition(editor) || !previewTab() || uriOf(editor) === this.wanted?.uri) return;
    previewEditor()?.revealRange(TOP);
    this.turnTo({ ...this.wanted, uri: uriOf(editor) });
    await this.refresh();
  }

  /** Forgets all about the variant before, and any answer that is still on its way. */
  private turnTo(variant: Variant): void {
    this.wanted = variant;
    this.compiled = undefined;
    this.isFollowingEdit = false;
    this.latestRequest++;
    if (previewTab()) this.save();
  }

  private async refresh(): Promise<void> {
    if (!this.wanted || !previewTab()) return;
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

  /** A file that is not built for the wanted SAP version is shown for its own. */
  private async compile(variant: Variant): Promise<CompiledSql> {
    try {
      return await this.server.execute("cortex.compiledSql", variant);
    } catch (error) {
      if (!variant.sapVersion) throw error;
      return this.compile({ ...variant, sapVersion: undefined });
    }
  }

  private display(compiled?: CompiledSql, problem = compiled?.problem): void {
    // Half-typed JavaScript may print nothing, and its last SQL is more use than an empty page.
    const isHalfTyped = Boolean(problem) && !compiled?.sql;
    this.compiled = isHalfTyped ? (this.compiled ?? compiled) : compiled;
    this.problem = problem;
    this.contentChanged.fire(PREVIEW);
    this.lensesChanged.fire();
  }

  /** Helpers print a lot of SQL, so the place that changed is often out of sight. */
  private revealChange({ document, contentChanges: [change] }: vscode.TextDocumentChangeEvent): void {
    if (change && document.uri.scheme === PREVIEW.scheme && this.isFollowingEdit) {
      previewEditor()?.revealRange(change.range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  private save(): void {
    if (!this.wanted) return;
    const viewColumn = previewTab()?.group.viewColumn;
    const saved: SavedPreview | undefined = viewColumn && { variant: this.wanted, viewColumn };
    void this.state.update(STATE_KEY, saved);
  }
}

async function reveal(viewColumn: vscode.ViewColumn): Promise<void> {
  await vscode.window.showTextDocument(PREVIEW, { viewColumn, preserveFocus: true, preview: false });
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
  return vscode.languages.match(DEFINITIONS, document) > 0;
}

function uriOf({ document }: vscode.TextEditor): string {
  return document.uri.toString();
}

function fileName(uri: string): string {
  return vscode.Uri.parse(uri).path.split("/").pop() ?? "";
}

function switchLens(title: string, hasAlternative: boolean, command: string): vscode.CodeLens {
  return hasAlternative ? lens(`$(arrow-swap) ${title}`, command) : lens(title);
}

function lens(title: string, command = ""): vscode.CodeLens {
  return new vscode.CodeLens(TOP, { title, command });
}
