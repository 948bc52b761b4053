import cytoscape, { type Core, type NodeCollection } from "cytoscape";
import { useEffect, useRef } from "preact/hooks";
import { showFact } from "../article/shown.ts";
import { count } from "../lib/words.ts";
import { Dot } from "../ui/claim.tsx";
import { canvasStyle } from "./canvas-style.ts";
import { elements, type Tie, vertices } from "./network.ts";

const PADDING = 20;
const TYPES = ["person", "organisation", "place", "title"];

function fit(cy: Core) {
  cy.fit(undefined, PADDING);
  if (cy.zoom() > 1.15) cy.zoom(1.15).center();
}

/** Spreads nodes round a point, in an oval that suits the frame. */
function ring(
  nodes: NodeCollection,
  { x, y }: { x: number; y: number },
  [across, down]: [number, number],
) {
  nodes.forEach((node, nth) => {
    const angle = (2 * Math.PI * (nth + 0.25)) / nodes.length;
    node.position({ x: x + across * Math.cos(angle), y: y + down * Math.sin(angle) });
  });
}

function arrange(cy: Core, added: NodeCollection) {
  const [main, rest] = [cy.nodes(".main"), cy.nodes().not(".main")];
  if (
    main.length === 1 &&
    cy.edges().length === main.connectedEdges().length &&
    rest.length <= 16
  ) {
    main.positions(() => ({ x: 0, y: 0 }));
    ring(rest, { x: 0, y: 0 }, [Math.max(140, cy.width() / 2 - 75), cy.height() / 2 - 50]);
  } else {
    const [anchor] = added.neighborhood().not(added).nodes().toArray();
    ring(added, anchor ? { ...anchor.position() } : { x: 0, y: 0 }, [150, 120]);
    cy.layout({
      name: "cose",
      animate: false,
      randomize: false,
      nodeDimensionsIncludeLabels: true,
      idealEdgeLength: () => 70,
      nodeRepulsion: () => 40000,
      numIter: 400,
    }).run();
  }
  fit(cy);
}

interface Props {
  ties: Tie[];
  /** The IRIs that the picture is about. */
  main: string[];
  tap: (iri: string) => void;
}

export function Canvas({ ties, main, tap }: Props) {
  const container = useRef<HTMLDivElement>(null);
  const graph = useRef<Core>(null);
  const onTap = useRef(tap);
  onTap.current = tap;

  useEffect(() => {
    // The wheel is left to scroll the page.
    const cy = cytoscape({
      container: container.current,
      style: canvasStyle(),
      userZoomingEnabled: false,
      boxSelectionEnabled: false,
      minZoom: 0.1,
      maxZoom: 3,
    });
    cy.on("tap", "node", (event) => onTap.current(event.target.id()));
    cy.on("tap", "edge", (event) => showFact(event.target.data("fact")));
    cy.on("mouseover mouseout", "node, edge", (event) => {
      container.current?.classList.toggle("pointing", event.type === "mouseover");
    });
    cy.on("resize", () => fit(cy));
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    const restyle = () => cy.style(canvasStyle());
    scheme.addEventListener("change", restyle);
    graph.current = cy;
    return () => {
      scheme.removeEventListener("change", restyle);
      cy.destroy();
    };
  }, []);

  useEffect(() => {
    const cy = graph.current;
    if (!cy) return;
    const wanted = elements(ties, main);
    const ids = new Set(wanted.map((own) => own.data.id));
    const gone = cy.nodes().filter((own) => !ids.has(own.id()));
    cy.remove(cy.edges().union(gone));
    for (const { data } of wanted) cy.getElementById(data.id ?? "").data("label", data.label);
    const added = cy
      .add(wanted.filter((own) => cy.getElementById(own.data.id ?? "").empty()))
      .nodes();
    if (added.length || gone.length) arrange(cy, added);
  }, [ties]);

  const zoom = (factor: number) => {
    const cy = graph.current;
    cy?.zoom({
      level: cy.zoom() * factor,
      renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 },
    });
  };
  return (
    <div class="graph">
      <div
        ref={container}
        class="canvas"
        role="img"
        aria-label={`A graph of ${count(vertices(ties).length, "entity", "entities")}`}
      />
      <div class="row spread">
        <div class="legend">
          {TYPES.map((type) => (
            <span key={type}>
              <Dot type={type} /> {type}
            </span>
          ))}
        </div>
        <div class="row zoom">
          <button type="button" aria-label="Zoom in" onClick={() => zoom(1.3)}>
            +
          </button>
          <button type="button" aria-label="Zoom out" onClick={() => zoom(1 / 1.3)}>
            −
          </button>
          <button type="button" onClick={() => graph.current && fit(graph.current)}>
            Fit
          </button>
        </div>
      </div>
    </div>
  );
}
