/** The server counts code points, and JavaScript strings count UTF-16 units. */

import type { Evidence, Span } from "./types.ts";

export const length = (text: string) => [...text].length;

export const slice = (text: string, { start, end }: Span) => [...text].slice(start, end).join("");

export const covers = (outer: Span, inner: Span) =>
  outer.start <= inner.start && inner.end <= outer.end;

export const overlaps = (a: Span, b: Span) => a.start < b.end && b.start < a.end;

export const bare = ({ start, end }: Span): Span => ({ start, end });

/** Cuts a part of a text wherever one of the spans starts or ends. */
export function pieces(letters: string[], within: Span, spans: Span[]) {
  const inside = spans.flatMap((own) => [own.start, own.end]);
  const cuts = [...new Set([within.start, within.end, ...inside])]
    .filter((at) => within.start <= at && at <= within.end)
    .sort((a, b) => a - b);
  return cuts.slice(1).map((end, nth) => {
    const start = cuts[nth] ?? 0;
    return { start, end, text: letters.slice(start, end).join("") };
  });
}

/** Every place where the words stand. */
export function occurrences(text: string, words: string): Span[] {
  const found = [];
  let [before, start] = [0, 0];
  for (let at = words ? text.indexOf(words) : -1; at >= 0; at = text.indexOf(words, at + 1)) {
    start += length(text.slice(before, at));
    before = at;
    found.push({ start, end: start + length(words) });
  }
  return found;
}

/** Evidence counts from its document's start, so its mentions are found by words and distance. */
export function inSentence({ sentence, subject, object }: Evidence) {
  const objects = occurrences(sentence, object.text);
  for (const first of occurrences(sentence, subject.text)) {
    const second = objects.find((own) => own.start - first.start === object.start - subject.start);
    if (second) return { subject: first, object: second };
  }
  return {};
}
