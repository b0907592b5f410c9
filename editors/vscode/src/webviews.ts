import * as vscode from "vscode";

/**
 * A page with the script and the styles that are bundled under `name`. The workspace's text must not be in `body`: it
 * arrives by message, and never becomes markup.
 */
export function page(
  webview: vscode.Webview,
  assets: vscode.Uri,
  name: string,
  body: string,
  styleSources = "",
): string {
  const asset = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, file)).toString();
  const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource} ${styleSources}`;
  return `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${policy}" />
        <link rel="stylesheet" href="${asset(`${name}.css`)}" />
      </head>
      <body>
        ${body}
        <script src="${asset(`${name}.js`)}"></script>
      </body>
    </html>`;
}
