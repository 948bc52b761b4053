import { signal } from "@preact/signals";
import type { Relation } from "./types.ts";

/** The application loads these before it shows a page. */
export const relations = signal<Relation[]>([]);

export const relationNamed = (name: string) => relations.value.find((own) => own.name === name);

/** A relation or a class, as a heading: "born in", "founded by (reversed)". */
export const spaced = (name: string) =>
  name.replaceAll("_", " ").replace(":reverse", " (reversed)").replace(":rejected", " (rejected)");

/** A relation as the verb between two names: "was born in". */
export function phrase(name: string) {
  const description = relationNamed(name)?.description;
  return description && description.length <= 32 ? description : spaced(name);
}

/** What the IRIs of entities start with. */
export const entityBase = signal("");
