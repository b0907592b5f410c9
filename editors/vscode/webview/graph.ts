import cytoscape from "cytoscape";
import dagre from "cytoscape-dagre";
import type { GraphMessage } from "../src/lineage";
import type { Lineage, LineageNode } from "../src/protocol";

const FONT_SIZE = 13;

const extension = acquireVsCodeApi();
const container = document.getElementById("graph")!;
cytoscape.use(dagre);
const graph = cytoscape({ container, style: themedStyle(), maxZoom: 1.25, autounselectify: true });

window.addEventListener("message", (event: MessageEvent<Lineage>) => draw(event.data));
// VS Code writes the theme's colours to the root element.
new MutationObserver(() => graph.style(themedStyle())).observe(document.documentElement, { attributes: true });
graph.on("resize", () => graph.fit(undefined, 20));
graph.on("mouseover mouseout", "node[?location]", (event) => {
  container.classList.toggle("pointing", event.type === "mouseover");
});
graph.on("tap", "node", (event: cytoscape.EventObjectNode) => {
  const { location } = event.target.data() as LineageNode;
  if (location) post({ type: "open", location });
});
post({ type: "ready" });

function draw({ focus, nodes, edges }: Lineage): void {
  graph.elements().remove();
  graph.add(
    nodes.map((node) => {
      const lines = node.column === null ? [node.table] : [node.table, node.column];
      const width = Math.max(...lines.map((line) => line.length)) * FONT_SIZE * 0.6;
      const data = { ...node, label: lines.join("\n"), width, height: lines.length * FONT_SIZE };
      return { data, classes: node.id === focus ? [node.kind, "focus"] : [node.kind] };
    }),
  );
  graph.add(edges.map(({ from, to }) => ({ data: { source: from, target: to } })));
  const layout: dagre.DagreLayoutOptions = { name: "dagre", rankDir: "LR", nodeSep: 16, rankSep: 40, padding: 20 };
  graph.layout(layout).run();
}

/** A canvas cannot read CSS variables, so their values are copied. */
function themedStyle(): cytoscape.StylesheetJson {
  const theme = getComputedStyle(document.documentElement);
  const value = (name: string) => theme.getPropertyValue(name).trim();
  return [
    {
      selector: "node",
      style: {
        label: "data(label)",
        width: "data(width)",
        height: "data(height)",
        shape: "round-rectangle",
        padding: "10px",
        color: value("--vscode-editor-foreground"),
        "background-color": value("--vscode-editorWidget-background"),
        "border-width": 1.5,
        "font-family": "monospace",
        "font-size": FONT_SIZE,
        "text-valign": "center",
        "text-wrap": "wrap",
      },
    },
    { selector: ".sap", style: { "border-color": value("--sap") } },
    { selector: ".product", style: { "border-color": value("--product") } },
    { selector: ".unknown", style: { "border-color": value("--unknown"), "border-style": "dashed" } },
    { selector: ".focus", style: { "border-width": 4, "font-weight": "bold" } },
    {
      selector: "edge",
      style: {
        width: 1.5,
        "curve-style": "bezier",
        "line-color": value("--unknown"),
        "target-arrow-color": value("--unknown"),
        "target-arrow-shape": "triangle",
      },
    },
  ];
}

function post(message: GraphMessage): void {
  extension.postMessage(message);
}
