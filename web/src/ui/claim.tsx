import { link } from "../lib/router.ts";
import { phrase } from "../lib/schema.ts";
import { covers, inSentence, pieces } from "../lib/spans.ts";
import type { Claim, Entity, Evidence, Span } from "../lib/types.ts";
import { count, day, MEANINGS, objectOf } from "../lib/words.ts";

/** An asserted fact is the usual kind, and has no badge. */
export const Badges = ({ status, disputed }: Pick<Claim, "status" | "disputed">) => (
  <>
    {status !== "asserted" && (
      <span class={`badge ${status}`} title={`The text says that this ${MEANINGS[status]}`}>
        {status}
      </span>
    )}
    {disputed && <span class="badge negated">disputed</span>}
  </>
);

export const Statement = ({ claim }: { claim: Claim }) => (
  <span class="statement">
    <b>{claim.subject}</b> <span class="verb">{phrase(claim.relation)}</span>{" "}
    <b>{objectOf(claim)}</b> <Badges status={claim.status} disputed={claim.disputed} />
  </span>
);

export function Marked({ text, marks }: { text: string; marks: (Span & { role?: string })[] }) {
  const letters = [...text];
  return pieces(letters, { start: 0, end: letters.length }, marks).map((piece) => {
    const mark = marks.find((own) => covers(own, piece));
    return mark ? (
      <mark key={piece.start} class={mark.role}>
        {piece.text}
      </mark>
    ) : (
      piece.text
    );
  });
}

export function Sentence({ of }: { of: Evidence }) {
  const marks = Object.entries(inSentence(of)).map(([role, span]) => ({ ...(span as Span), role }));
  return (
    <span class="sentence">
      <Marked text={of.sentence} marks={marks} />
    </span>
  );
}

export const Source = ({ of }: { of: Evidence }) => (
  <span class="source">
    {[of.title ?? of.doc, of.date && day(of.date)].filter(Boolean).join(" · ")}
  </span>
);

export const Dot = ({ type }: { type: string }) => <span class="dot" data-type={type} />;

export const EntitySummary = ({ entity }: { entity: Entity }) => (
  <>
    <Dot type={entity.type} />
    <span class="grow">{entity.label}</span>
    <small>
      {entity.type} · {count(entity.facts, "fact")}
    </small>
  </>
);

export const EntityList = ({ entities }: { entities: Entity[] }) => (
  <ul class="rows">
    {entities.map((entity) => (
      <li key={entity.iri}>
        <a class="line" href={link("entity", entity.iri)}>
          <EntitySummary entity={entity} />
        </a>
      </li>
    ))}
  </ul>
);
