import * as vscode from "vscode";
import { onDidChangeWorkspace } from "./changes";
import { messageOf } from "./errors";
import { placeOf } from "./places";
import type { ListedTest, TestRequest, TestResult } from "./protocol";
import type { Server } from "./server";

const REFRESH_DELAY_MS = 500;

/** The written and generated tests in the Test Explorer, by module and table. */
export class TestExplorer implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("cortex", "Cortex");
  private readonly listed = new WeakMap<vscode.TestItem, ListedTest>();
  private readonly subscriptions: vscode.Disposable[];
  private timer?: NodeJS.Timeout;

  constructor(private readonly server: Server) {
    this.controller.refreshHandler = () => this.refresh();
    this.controller.createRunProfile(
      "Run",
      vscode.TestRunProfileKind.Run,
      (request, token) => this.run(request, token),
      true,
    );
    const refreshSoon = () => {
      clearTimeout(this.timer);
      // A server that is not running has said so already.
      this.timer = setTimeout(() => void this.refresh().catch(() => undefined), REFRESH_DELAY_MS);
    };
    this.subscriptions = [this.controller, onDidChangeWorkspace(server, (isEdit) => isEdit || refreshSoon())];
  }

  /** Runs the tests of a file, or those of them that are named, as a lens asks. */
  async runFile({ uri, only }: TestRequest): Promise<void> {
    await this.refresh();
    const all = this.leaves(this.controller.items);
    const own = all.filter(([item]) => item.uri?.toString() === vscode.Uri.parse(uri).toString());
    // A definition stands for the written tests of its tables too.
    const tables = new Set(own.filter(([, test]) => test.kind === "generated").map(([item]) => item.parent));
    const chosen = only
      ? own.filter(([, test]) => only.some(({ name, table }) => name === test.name && table === test.table))
      : [...own, ...all.filter(([item, test]) => test.kind === "written" && tables.has(item.parent))];
    if (chosen.length === 0) throw new Error("This file has no such test.");
    await this.run(new vscode.TestRunRequest(chosen.map(([item]) => item)));
    await vscode.commands.executeCommand("testing.showMostRecentOutput");
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.forEach((subscription) => void subscription.dispose());
  }

  private async refresh(): Promise<void> {
    const tests = await this.server.execute("cortex.tests", {});
    const current = new Set<vscode.TestItem>();
    const child = (items: vscode.TestItemCollection, id: string, label: string, uri?: vscode.Uri) => {
      const item = items.get(id) ?? this.controller.createTestItem(id, label, uri);
      if (!items.get(id)) items.add(item);
      current.add(item);
      return item;
    };
    for (const test of tests) {
      const table = child(child(this.controller.items, test.module, test.module).children, test.table, test.table);
      const uri = vscode.Uri.parse(test.location.uri);
      const item = child(table.children, `${test.location.uri}#${test.name}`, test.name, uri);
      item.range = placeOf(test.location).range;
      item.description = /\/definitions\/(ecc|s4)\//.exec(uri.path)?.[1];
      this.listed.set(item, test);
    }
    const prune = (items: vscode.TestItemCollection) =>
      [...items].forEach(([id, item]) => (current.has(item) ? prune(item.children) : items.delete(id)));
    prune(this.controller.items);
  }

  private leaves(items: Iterable<[string, vscode.TestItem]>): [vscode.TestItem, ListedTest][] {
    return [...items].flatMap(([, item]): [vscode.TestItem, ListedTest][] => {
      const test = this.listed.get(item);
      return test ? [[item, test]] : this.leaves(item.children);
    });
  }

  /** One request for each file, so that results come in as they are ready. */
  private async run(request: vscode.TestRunRequest, token?: vscode.CancellationToken): Promise<void> {
    const below = (items: readonly vscode.TestItem[]) => this.leaves(items.map((item) => [item.id, item]));
    const excluded = new Set(below(request.exclude ?? []).map(([item]) => item));
    const wanted = request.include ? below(request.include) : this.leaves(this.controller.items);
    const chosen = wanted.filter(([item]) => !excluded.has(item));
    const run = this.controller.createTestRun(request);
    chosen.forEach(([item]) => run.enqueued(item));
    for (const uri of new Set(chosen.map(([, test]) => test.location.uri))) {
      if (run.token.isCancellationRequested || token?.isCancellationRequested) break;
      const batch = chosen.filter(([, test]) => test.location.uri === uri);
      batch.forEach(([item]) => run.started(item));
      try {
        const { results, text } = await this.server.execute("cortex.test", {
          uri,
          only: batch.map(([, test]) => test),
        });
        run.appendOutput(text.replaceAll("\n", "\r\n"));
        for (const [item, test] of batch) {
          const result = results.find(({ name, table }) => name === test.name && table === test.table);
          if (result) report(run, item, result);
        }
      } catch (error) {
        batch.forEach(([item]) => run.errored(item, new vscode.TestMessage(messageOf(error))));
      }
    }
    run.end();
  }
}

/** A definition as `new test` names it: its module's folder, and then its stem. */
export function tableOf(definition: string): string {
  return vscode.Uri.parse(definition).path.replace(/\/definitions(?:\/ecc|\/s4)?(\/[^/]+)\.\w+$/, "$1");
}

function report(run: vscode.TestRun, item: vscode.TestItem, result: TestResult): void {
  if (result.status === "passed") return run.passed(item);
  if (result.status === "not-run" && result.kind === "generated") return run.skipped(item);
  // As plain text, the rows stay aligned and nothing in them is taken for markup.
  const message = new vscode.TestMessage(`${result.message}\n\n${result.details ?? ""}`.trimEnd());
  message.location = result.failure ? placeOf(result.failure) : undefined;
  return result.status === "failed" ? run.failed(item, message) : run.errored(item, message);
}
