/** The shapes of the server's JSON. All offsets count Unicode code points. */

export interface Span {
  start: number;
  end: number;
}

export const STATUSES = ["asserted", "former", "planned", "alleged", "negated"] as const;
export type Status = (typeof STATUSES)[number];
export type Origin = "seed" | "expanded" | "reviewed";

export interface Mention extends Span {
  type: string;
}

export interface Participant extends Mention {
  name: string;
  text: string;
}

export interface Evidence {
  doc: string;
  relation: string;
  subject: Participant;
  object: Participant;
  at?: Participant;
  confidence: number;
  status: Status;
  sentence: string;
  start?: string;
  end?: string;
  title?: string;
  date?: string;
}

/** Evidence with the number of its document. */
export interface Citation extends Evidence {
  document: number;
}

export interface Doubt extends Citation {
  kept: boolean;
}

export interface Claim {
  subject: string;
  relation: string;
  object: string;
  at?: string | null;
  status: Status;
  disputed?: boolean;
}

export interface Fact extends Claim {
  iri: string;
  subject_iri: string | null;
  object_iri: string | null;
  at_iri: string | null;
  confidence: number;
  evidence: Evidence[];
  documents: number[];
}

export interface FactChange extends Claim {
  change: "came" | "changed" | "went";
  fact: string;
  was?: Status;
  time: string;
}

export interface Entity {
  iri: string;
  type: string;
  label: string;
  aliases: string[];
  same_as: string[];
  facts: number;
}

export interface Heading {
  document: number;
  id: string;
  title: string | null;
  date: string | null;
  url: string | null;
}

export interface Hit extends Heading {
  snippet: string;
  marks: Span[];
}

export interface Article extends Heading {
  metadata: Record<string, unknown>;
  text: string;
  sentences: Span[];
  mentions: Mention[];
  evidence: Evidence[];
}

export interface Relation {
  name: string;
  description: string | null;
  subject: string[];
  object: string[];
  symmetric: boolean;
  taught: boolean;
}

export interface Exemplar extends Evidence {
  id: string;
  origin: Origin;
  round: number;
  score?: number;
}

export interface Point extends Evidence {
  x: number;
  y: number;
  origin: Origin | null;
  document: number | null;
}

export interface Portrait {
  relation: Relation;
  exemplars: Exemplar[];
  contrastive: string[];
  map: Point[];
}

export interface Counts {
  documents: number;
  entities: number;
  facts: number;
  exemplars: number;
}

export interface Verdict {
  document: number;
  relation: string;
  subject: Span;
  object: Span;
  accept: boolean;
  status?: Status;
}

/** What a write did. */
export interface Outcome {
  facts: FactChange[];
  added?: Exemplar[];
  withdrawn?: Exemplar[];
  notes: string[];
}
