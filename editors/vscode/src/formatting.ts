import {
  DocumentFormattingRequest,
  DocumentRangeFormattingRequest,
  type LanguageClient,
} from "vscode-languageclient/node";
import { DEFINITIONS } from "./places";

const documentSelector = [DEFINITIONS];

/** Where two formatters claim a file, VS Code stops formatting it until the user picks one. */
export function formatOnlyDefinitions(client: LanguageClient): void {
  const features = [
    client.getFeature(DocumentFormattingRequest.method),
    client.getFeature(DocumentRangeFormattingRequest.method),
  ];
  for (const feature of features) {
    const initialize = feature.initialize.bind(feature);
    feature.initialize = (capabilities) => initialize(capabilities, documentSelector);
  }
}
