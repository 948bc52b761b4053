/** Facts as nodes and edges. */

import type { ElementDefinition } from "cytoscape";
import { byWeight } from "../lib/facts.ts";
import { spaced } from "../lib/schema.ts";
import type { Fact } from "../lib/types.ts";

export interface Vertex {
  id: string;
  label: string;
  type: string;
}

export interface Tie {
  from: Vertex;
  to: Vertex;
  label: string;
  fact: Fact;
}

/** A title ties its holder to the place where it is held, unless the title itself is wanted. */
export function tie(fact: Fact, wanted?: string): Tie | undefined {
  const [first] = fact.evidence;
  if (!fact.subject_iri || !fact.object_iri) return;
  const from = { id: fact.subject_iri, label: fact.subject, type: first?.subject.type ?? "other" };
  if (fact.at_iri && fact.at && wanted !== undefined && wanted !== fact.object_iri) {
    const type = fact.evidence.find((own) => own.at)?.at?.type ?? "other";
    return { from, to: { id: fact.at_iri, label: fact.at, type }, label: fact.object, fact };
  }
  const to = { id: fact.object_iri, label: fact.object, type: first?.object.type ?? "other" };
  return { from, to, label: spaced(fact.relation), fact };
}

const isImplied = (fact: Fact) => fact.evidence.every((own) => own.relation !== fact.relation);

/** The best tie to each neighbour. Relations take turns, so that one cannot fill the picture. */
export function neighbours(iri: string, facts: Fact[]): Tie[] {
  const best = new Map<string, Tie>();
  for (const fact of facts.toSorted((a, b) => +isImplied(a) - +isImplied(b) || byWeight(a, b))) {
    const own = tie(fact, iri);
    const other = own && (own.from.id === iri ? own.to.id : own.from.id);
    if (own && other && other !== iri && !best.has(other)) best.set(other, own);
  }
  return [...Map.groupBy(best.values(), (own) => own.fact.relation).values()]
    .flatMap((group) => group.map((own, turn) => ({ own, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ own }) => own);
}

export const vertices = (ties: Tie[]) => [
  ...new Map(ties.flatMap(({ from, to }) => [from, to]).map((own) => [own.id, own])).values(),
];

export function elements(ties: Tie[], main: string[]): ElementDefinition[] {
  const edges = ties.map(({ from, to, label, fact }) => {
    const id = [from.id, to.id].sort().join(" ");
    const classes = fact.status === "asserted" ? "" : "unsure";
    return { data: { id, source: from.id, target: to.id, label, fact }, classes };
  });
  return [
    ...vertices(ties).map((own) => ({
      data: { ...own },
      classes: main.includes(own.id) ? "main" : "",
    })),
    ...new Map(edges.toReversed().map((own) => [own.data.id, own])).values(),
  ];
}
