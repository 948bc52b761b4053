import type { NodeSingular, StylesheetJson } from "cytoscape";

/** A canvas cannot use the style sheet's colours, so they are read from it. */
export function canvasStyle(): StylesheetJson {
  const page = getComputedStyle(document.body);
  const colour = (name: string) => page.getPropertyValue(`--${name}`).trim();
  const fill = (node: NodeSingular) => colour(node.data("type")) || colour("other");
  const label = {
    label: "data(label)",
    "font-family": page.fontFamily,
    "text-background-color": colour("card"),
    "text-background-opacity": 0.9,
    "text-background-padding": "2px",
  };
  return [
    {
      selector: "node",
      style: {
        ...label,
        width: 18,
        height: 18,
        color: colour("ink"),
        "background-color": fill,
        "font-size": 12,
        "text-valign": "bottom",
        "text-margin-y": 5,
        "text-wrap": "wrap",
        "text-max-width": "104px",
      },
    },
    { selector: "node.main", style: { width: 32, height: 32, "font-weight": "bold" } },
    { selector: "node:selected", style: { "border-width": 3, "border-color": colour("ink") } },
    {
      selector: "edge",
      style: {
        ...label,
        width: 1.4,
        color: colour("muted"),
        "line-color": colour("edge"),
        "target-arrow-color": colour("edge"),
        "target-arrow-shape": "triangle",
        "curve-style": "straight",
        "font-size": 10,
        "min-zoomed-font-size": 5,
        "text-rotation": "autorotate",
        "text-wrap": "ellipsis",
        "text-max-width": "100px",
        "text-events": "yes",
      },
    },
    { selector: "edge.unsure", style: { "line-style": "dashed" } },
  ];
}
