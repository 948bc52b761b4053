import type { Claim, Status } from "./types.ts";

export const number = (value: number) => value.toLocaleString("en-GB");

export const count = (value: number, one: string, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

/** Nothing that a model finds is shown as certain. */
export const percent = (share: number) =>
  `${share < 1 ? Math.min(99, Math.round(share * 100)) : 100}%`;

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
export const DATE = /^(\d{4})(?:-(\d\d))?(?:-(\d\d))?$/;

/** A date may be a year or a month alone. Any other text is left as it is. */
export function day(date: string) {
  const [, year, month, nth] = DATE.exec(date) ?? [];
  if (!year) return date;
  return [nth && Number(nth), month && MONTHS[Number(month) - 1], year].filter(Boolean).join(" ");
}

export const objectOf = (claim: Claim) => day(claim.object) + (claim.at ? `, ${claim.at}` : "");

export const MEANINGS: Record<Status, string> = {
  asserted: "holds",
  former: "held once",
  planned: "is intended or sought",
  alleged: "is rumoured or possible",
  negated: "is denied",
};

/** Only web addresses become links; a document could give `javascript:`. */
export function webAddress(url: string | null) {
  const parsed = url ? URL.parse(url) : null;
  return parsed && ["http:", "https:"].includes(parsed.protocol) ? parsed : null;
}
