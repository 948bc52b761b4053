import { useState } from "preact/hooks";
import { showFact } from "../article/shown.ts";
import { byWeight, sources } from "../lib/facts.ts";
import { useApi } from "../lib/hooks.ts";
import { link } from "../lib/router.ts";
import { phrase, relationNamed, spaced } from "../lib/schema.ts";
import { type Entity, type Fact, STATUSES } from "../lib/types.ts";
import { count, day, number, objectOf, percent } from "../lib/words.ts";
import { Badges } from "../ui/claim.tsx";
import { Choice, Field } from "../ui/form.tsx";
import { Await, Empty, Paged } from "../ui/states.tsx";

const Name = ({ label, iri }: { label: string; iri: string | null }) =>
  iri ? <a href={link("entity", iri)}>{label}</a> : day(label);

function heading(fact: Fact, { iri, label }: Entity) {
  if (fact.subject_iri === iri || relationNamed(fact.relation)?.symmetric)
    return `${label} ${phrase(fact.relation)} …`;
  return fact.object_iri === iri ? `… ${phrase(fact.relation)} ${label}` : `Posts at ${label}`;
}

/** It leaves out the entity that the page is about. */
function Row({ fact, iri }: { fact: Fact; iri: string }) {
  const ends: [string | null | undefined, string | null][] = [
    [fact.subject, fact.subject_iri],
    [fact.object, fact.object_iri],
    [fact.at, fact.at_iri],
  ];
  const others = ends.filter(([label, own]) => label && own !== iri);
  const from = count(sources(fact), "source");
  return (
    <li class="line">
      <span class="grow">
        {others.map(([label, own], nth) => (
          <span key={own ?? label} class={nth ? "muted" : undefined}>
            {nth > 0 && ", "}
            <Name label={label ?? ""} iri={own} />
          </span>
        ))}{" "}
        <Badges status={fact.status} disputed={fact.disputed} />
      </span>
      <small title="Confidence">{percent(fact.confidence)}</small>
      <button
        type="button"
        class="chip sources"
        aria-label={`${from} for ${fact.subject} ${spaced(fact.relation)} ${objectOf(fact)}`}
        onClick={() => showFact(fact)}
      >
        {from}
      </button>
    </li>
  );
}

function Groups({ entity, facts }: { entity: Entity; facts: Fact[] }) {
  if (!facts.length) return <Empty title="No facts match" />;
  const isOwn = ([first]: Fact[]) => Number(first?.subject_iri === entity.iri);
  const groups = [...Map.groupBy(facts.toSorted(byWeight), (own) => heading(own, entity))];
  return groups
    .sort((a, b) => isOwn(b[1]) - isOwn(a[1]))
    .map(([title, group]) => (
      <section key={title} class="group">
        <h3>
          {title} {group.length > 1 && <small>{number(group.length)}</small>}
        </h3>
        <Paged items={group} first={6}>
          {(shown) => (
            <ul class="rows">
              {shown.map((fact) => (
                <Row key={fact.iri} fact={fact} iri={entity.iri} />
              ))}
            </ul>
          )}
        </Paged>
      </section>
    ));
}

export function FactList({ entity, facts }: { entity: Entity; facts: Fact[] }) {
  const [words, setWords] = useState("");
  const [status, setStatus] = useState("");
  const [date, setDate] = useState("");
  const then = useApi<Fact[]>(date ? "facts" : null, { about: entity.iri, as_of: date });
  const fits = (fact: Fact) =>
    (!status || fact.status === status) &&
    `${fact.subject} ${spaced(fact.relation)} ${phrase(fact.relation)} ${objectOf(fact)}`
      .toLowerCase()
      .includes(words.trim().toLowerCase());
  return (
    <>
      <div class="fields">
        <Field label="Filter" type="search" value={words} set={setWords} />
        <Choice
          label="Status"
          value={status}
          set={setStatus}
          options={[["", "any"], ...STATUSES.map((own) => [own])]}
        />
        <Field label="Held on" type="date" value={date} set={setDate} />
      </div>
      <Await of={date ? then : { data: facts, retry: then.retry }}>
        {(all) => <Groups entity={entity} facts={all.filter(fits)} />}
      </Await>
    </>
  );
}
