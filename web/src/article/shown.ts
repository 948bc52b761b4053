/** What the evidence drawer shows. Any page may open it. */

import { signal } from "@preact/signals";
import { citations, claimOf } from "../lib/facts.ts";
import type { Citation, Claim, Fact, FactChange } from "../lib/types.ts";

/** A change has no evidence with it, so the drawer looks that up. */
export const shown = signal<
  { claim: Claim; cited: Citation[] } | { claim: FactChange; cited: null } | null
>(null);

export function showFact(fact: Fact) {
  shown.value = { claim: fact, cited: citations(fact) };
}

export function showCitation(citation: Citation) {
  shown.value = { claim: claimOf(citation), cited: [citation] };
}

export function showChange(change: FactChange) {
  shown.value = { claim: change, cited: null };
}

export function closeEvidence() {
  shown.value = null;
}
