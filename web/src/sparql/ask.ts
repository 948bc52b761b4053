import { request } from "../lib/api.ts";

export interface Term {
  type: string;
  value: string;
}

export type Answer = { query: string } & (
  | { kind: "rows"; names: string[]; rows: Record<string, Term | undefined>[] }
  | { kind: "boolean"; value: boolean }
  | { kind: "triples"; lines: string[] }
);

const JSON_ROWS = "application/sparql-results+json";
const N_TRIPLES = "application/n-triples";

/** Each is a name, a file ending and a media type. */
export const ROW_FORMATS = [
  ["CSV", "csv", "text/csv"],
  ["TSV", "tsv", "text/tab-separated-values"],
  ["JSON", "json", JSON_ROWS],
  ["XML", "xml", "application/sparql-results+xml"],
] as const;

export const TRIPLE_FORMATS = [
  ["Turtle", "ttl", "text/turtle"],
  ["N-Triples", "nt", N_TRIPLES],
  ["JSON-LD", "jsonld", "application/ld+json"],
] as const;

const send = (query: string, accept: string, signal?: AbortSignal) =>
  request("/sparql", {
    method: "POST",
    headers: { "Content-Type": "application/sparql-query", Accept: accept },
    body: query,
    signal,
  });

export async function ask(query: string, signal: AbortSignal): Promise<Answer> {
  const response = await send(query, `${JSON_ROWS}, ${N_TRIPLES}`, signal);
  if (response.headers.get("Content-Type")?.startsWith(N_TRIPLES)) {
    return { query, kind: "triples", lines: (await response.text()).split("\n").filter(Boolean) };
  }
  const { head, results, boolean } = await response.json();
  return results
    ? { query, kind: "rows", names: head.vars, rows: results.bindings }
    : { query, kind: "boolean", value: boolean };
}

/** A plain link could not send the token. */
export async function download(query: string, ending: string, type: string) {
  const href = URL.createObjectURL(await (await send(query, type)).blob());
  Object.assign(document.createElement("a"), { href, download: `results.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
