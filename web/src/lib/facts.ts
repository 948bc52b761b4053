import { bare } from "./spans.ts";
import type { Citation, Claim, Evidence, Fact, Verdict } from "./types.ts";

export const citations = (fact: Fact): Citation[] =>
  fact.evidence.flatMap((own, nth) => {
    const document = fact.documents[nth];
    return document === undefined ? [] : [{ ...own, document }];
  });

export const sources = (fact: Fact) => new Set(fact.documents).size;

/** What is reported most often comes first. */
export const byWeight = (a: Fact, b: Fact) =>
  sources(b) - sources(a) || b.confidence - a.confidence;

export const claimOf = ({ subject, relation, object, at, status }: Evidence): Claim => ({
  subject: subject.name,
  relation,
  object: object.name,
  at: at?.name,
  status,
});

/** It has the evidence's own relation, which for an implied fact is not the fact's. */
export const verdictOn = (citation: Citation, accept: boolean): Verdict => ({
  document: citation.document,
  relation: citation.relation,
  subject: bare(citation.subject),
  object: bare(citation.object),
  accept,
});

export const keyOf = ({ document, relation, subject, object }: Omit<Verdict, "accept">) =>
  [document, relation, subject.start, subject.end, object.start, object.end].join(" ");
