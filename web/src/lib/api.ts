import { signal } from "@preact/signals";
import { type Parameters, withQuery } from "./router.ts";
import { locked, token } from "./token.ts";
import type { Outcome } from "./types.ts";

/** Goes up with each write, so that what is on screen is read again. */
export const writes = signal(0);

export class Refusal extends Error {
  status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

export const reason = (error: unknown) => (error instanceof Error ? error.message : String(error));

export async function request(path: string, options: RequestInit = {}) {
  const headers = new Headers(options.headers);
  if (token()) headers.set("Authorization", `Bearer ${token()}`);
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    throw options.signal?.aborted ? error : new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) locked.value = true;
  const text = await response.text();
  const isJson = response.headers.get("Content-Type")?.includes("json");
  throw new Refusal(
    (isJson ? JSON.parse(text).error : text) || response.statusText,
    response.status,
  );
}

export async function get<T>(path: string, parameters?: Parameters, signal?: AbortSignal) {
  return (await (await request(withQuery(`/api/${path}`, parameters), { signal })).json()) as T;
}

export async function write(path: string, body: unknown, keepalive = false): Promise<Outcome> {
  const response = await request(`/api/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    keepalive,
  });
  const outcome = await response.json();
  writes.value++;
  return outcome;
}
