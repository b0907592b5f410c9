/** Questions whose dismissal cancels the whole command, so that a wizard reads as a plain list of them. */

import * as vscode from "vscode";

export class Prompts {
  constructor(private readonly title: string) {}

  async text(prompt: string, value = ""): Promise<string> {
    const answer = await vscode.window.showInputBox({
      ...this.options(),
      prompt,
      value,
      valueSelection: value.endsWith(".") ? [value.length, value.length] : undefined,
      validateInput: complaintAbout,
    });
    return answered(answer).trim();
  }

  /** Falls back on free text where there is nothing to choose from. */
  async one(prompt: string, items: vscode.QuickPickItem[]): Promise<string> {
    if (items.length === 0) return this.text(prompt);
    return answered(await vscode.window.showQuickPick(items, this.options(prompt))).label;
  }

  async many(prompt: string, items: vscode.QuickPickItem[]): Promise<string[]> {
    if (items.length === 0) return [];
    const answer = await vscode.window.showQuickPick(items, { ...this.options(prompt), canPickMany: true });
    return answered(answer).map((item) => item.label);
  }

  /** Like `many`, but asks again until there is an answer. */
  async some(prompt: string, items: vscode.QuickPickItem[]): Promise<string[]> {
    if (items.length === 0) return [await this.text(prompt)];
    const chosen = await this.many(`${prompt}; choose at least one`, items);
    return chosen.length > 0 ? chosen : this.some(prompt, items);
  }

  private options(placeHolder?: string) {
    return { title: this.title, placeHolder, ignoreFocusOut: true, matchOnDescription: true };
  }
}

function complaintAbout(text: string): string | undefined {
  if (!text.trim()) return "Enter a value.";
  return text.trim().endsWith(".") ? "Add a name after the dot." : undefined;
}

function answered<Answer>(answer: Answer | undefined): Answer {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
