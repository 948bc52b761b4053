import { signal } from "@preact/signals";
import { decoded, takeTokenFromAddress } from "./token.ts";

export type Parameters = Record<string, string | number | undefined>;

function read() {
  takeTokenFromAddress();
  const [, page = "", id = "", query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page, id: decoded(id), query: new URLSearchParams(query) };
}

export const route = signal(read());

addEventListener("hashchange", () => {
  route.value = read();
});

/** Empty values are left out. */
export function withQuery(path: string, parameters: Parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? "") !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return query.size ? `${path}?${query}` : path;
}

export const link = (page: string, id?: string | number, parameters?: Parameters) =>
  withQuery(id === undefined ? `#/${page}` : `#/${page}/${encodeURIComponent(id)}`, parameters);

export function go(address: string) {
  location.hash = address;
}
