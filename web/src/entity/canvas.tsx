import cytoscape, { type Core, type NodeCollection, type NodeSingular } from "cytoscape";
import { useEffect, useRef } from "preact/hooks";
import { showFact } from "../article/shown.ts";
import { count } from "../lib/words.ts";
import { Dot } from "../ui/claim.tsx";
import { canvasStyle } from "./canvas-style.ts";
import { elements, type Tie, vertices } from "./network.ts";

const PADDING = 20;
const READABLE = 0.8;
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

/** Lays chains out step by step from their first end, across the frame if there is room. */
function steps(cy: Core, roots: NodeCollection) {
  const layers: NodeSingular[][] = [];
  cy.elements().bfs({
    roots,
    visit: (node, _edge, _previous, _nth, depth) => {
      layers[depth] = [...(layers[depth] ?? []), node];
    },
  });
  const isWide = cy.width() / layers.length >= 130;
  const along = isWide ? Math.max(160, (cy.width() - 150) / (layers.length - 1)) : 120;
  layers.forEach((layer, depth) => {
    layer.forEach((node, nth) => {
      const aside = (nth - (layer.length - 1) / 2) * (isWide ? 64 : 115);
      node.position(isWide ? { x: depth * along, y: aside } : { x: aside, y: depth * along });
    });
  });
}

function arrange(cy: Core, added: NodeCollection, start?: string[]) {
  const [main, rest] = [cy.nodes(".main"), cy.nodes().not(".main")];
  const isStar = main.length === 1 && cy.edges().length === main.connectedEdges().length;
  const [anchor] = added.neighborhood().not(added).nodes().toArray();
  if (start?.length)
    steps(
      cy,
      main.filter((own) => start.includes(own.id())),
    );
  else if (isStar && rest.length <= 16) {
    main.positions(() => ({ x: 0, y: 0 }));
    ring(rest, { x: 0, y: 0 }, [Math.max(140, cy.width() / 2 - 75), cy.height() / 2 - 50]);
  } else {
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
  // Names that cannot be read are of no use, so a large graph shows the part that just grew.
  if (anchor && cy.zoom() < READABLE) cy.zoom(READABLE).center(added.union(anchor));
}

interface Props {
  ties: Tie[];
  /** The IRIs that the picture is about. */
  main: string[];
  /** Those of them at which chains start, if the ties are chains. */
  start?: string[];
  tap: (iri: string) => void;
}

export function Canvas({ ties, main, start, tap }: Props) {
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
    // A tap comes before its click, which would land outside the drawer and close it again.
    cy.on("tap", "edge", (event) => setTimeout(showFact, 0, event.target.data("fact")));
    cy.on("mouseover mouseout", "node, edge", (event) => {
      container.current?.classList.toggle("pointing", event.type === "mouseover");
    });
    let width = cy.width();
    cy.on("resize", () => {
      // A phone's address bar comes and goes, which must not undo a zoom.
      if (cy.width() !== width) fit(cy);
      width = cy.width();
    });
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
    if (added.length || gone.length) arrange(cy, added, start);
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
