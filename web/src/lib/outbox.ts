/** A write takes seconds, so verdicts wait here and are sent in batches. */

import { signal } from "@preact/signals";
import { get, Refusal, reason, write } from "./api.ts";
import { slice } from "./spans.ts";
import type { Article, FactChange, Verdict } from "./types.ts";

/** How long a verdict can be taken back. */
const GRACE = 4000;
const KEY = "factloom.unsaved";

export interface Letter {
  /** A correction is two verdicts, which are saved together or not at all. */
  verdicts: Verdict[];
  /** The document's id and the subject's words, by which a later visit knows the document. */
  doc: string;
  words: string;
  due: number;
  state: "waiting" | "sending" | "failed" | "saved";
  error?: string;
}

export const unsaved = signal<Letter[]>([]);
export const savedCount = signal(0);
/** What the saved verdicts did to the graph, the latest first. */
export const effects = signal<FactChange[]>([]);

const inState = (state: Letter["state"]) => unsaved.value.filter((own) => own.state === state);
const verdictsOf = (letters: Letter[]) => letters.flatMap((own) => own.verdicts);

function mark(letters: Letter[], state: Letter["state"], error?: string) {
  for (const letter of letters) Object.assign(letter, { state, error });
  unsaved.value = unsaved.value.filter((own) => own.state !== "saved");
}

async function send(letters: Letter[]) {
  try {
    const outcome = await write("review", verdictsOf(letters));
    effects.value = [...outcome.facts, ...effects.value];
    savedCount.value += letters.length;
    mark(letters, "saved");
  } catch (error) {
    // One verdict that the server cannot take must not hold back the others.
    if (letters.length > 1 && error instanceof Refusal && error.status === 400) {
      for (const letter of letters) await send([letter]);
    } else mark(letters, "failed", reason(error));
  }
}

let timer: ReturnType<typeof setTimeout> | undefined;
let sending = Promise.resolve();

function sendDue(before: number) {
  sending = sending.then(async () => {
    const due = inState("waiting").filter((own) => own.due <= before);
    if (due.length) {
      mark(due, "sending");
      await send(due);
    }
    schedule();
  });
  return sending;
}

function schedule() {
  clearTimeout(timer);
  const [next] = inState("waiting");
  if (next) timer = setTimeout(() => sendDue(Date.now()), next.due - Date.now());
}

export const flush = () => sendDue(Number.POSITIVE_INFINITY);

export function post(verdicts: Verdict[], doc: string, words: string) {
  const letter: Letter = { verdicts, doc, words, due: Date.now() + GRACE, state: "waiting" };
  unsaved.value = [...unsaved.value, letter];
  schedule();
  return letter;
}

/** False if the server has it already. */
export function recall(letter: Letter) {
  if (letter.state === "sending" || letter.state === "saved") return false;
  unsaved.value = unsaved.value.filter((own) => own !== letter);
  return true;
}

export function retry() {
  mark(inState("failed"), "waiting");
  flush();
}

const stored = (): Letter[] => JSON.parse(localStorage.getItem(KEY) ?? "[]");

/** The reply to a last request is never seen, so a copy is kept. Sending it twice does no harm. */
function leave() {
  const letters = unsaved.value;
  if (!letters.length) return;
  localStorage.setItem(KEY, JSON.stringify([...stored(), ...letters]));
  unsaved.value = [];
  write("review", verdictsOf(letters), true).catch(() => {});
}

/** Another knowledge base may be at this address by now, with other documents at these numbers. */
async function belongsHere({ verdicts: [first], doc, words }: Letter) {
  if (!first) return false;
  try {
    const article = await get<Article>(`documents/${first.document}`);
    return article.id === doc && slice(article.text, first.subject) === words;
  } catch (error) {
    if (error instanceof Refusal && error.status === 404) return false;
    throw error;
  }
}

/** Sends what the last visit left. If the server cannot be asked, that stays for the next. */
export async function resume() {
  const letters = stored();
  if (!letters.length) return;
  const fits = await Promise.all(letters.map(belongsHere)).catch(() => null);
  if (!fits) return;
  const own = letters.filter((_, nth) => fits[nth]);
  localStorage.setItem(KEY, JSON.stringify(letters.filter((_, nth) => !fits[nth])));
  unsaved.value = [...own, ...unsaved.value];
  mark(own, "waiting");
  flush();
}

addEventListener("pagehide", leave);
addEventListener("pageshow", (event) => event.persisted && resume());
