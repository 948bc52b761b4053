import { useState } from "preact/hooks";
import { useApi, useTitle } from "../lib/hooks.ts";
import { link } from "../lib/router.ts";
import { relationNamed, relations, spaced } from "../lib/schema.ts";
import type { Portrait, Relation } from "../lib/types.ts";
import { Exemplars } from "../relations/exemplars.tsx";
import { RelationFacts } from "../relations/facts.tsx";
import { PairMap, rivalColour } from "../relations/map.tsx";
import { Sentence } from "../ui/claim.tsx";
import { Await } from "../ui/states.tsx";

const types = (names: string[]) => names.join(", ") || "anything";

const Signature = ({ of }: { of: Relation }) => (
  <>
    <p>A {of.description ?? spaced(of.name)} B</p>
    <small>
      {types(of.subject)} {of.symmetric ? "↔" : "→"} {types(of.object)}
    </small>
  </>
);

function Rivals({ portrait }: { portrait: Portrait }) {
  return (
    <ul class="rows">
      {portrait.contrastive.map((name, nth) => {
        const [base = ""] = name.split(":");
        const example = portrait.map.find((own) => own.origin && own.relation === name);
        return (
          <li key={name} class="finding">
            <p>
              <span class="dot" style={{ background: rivalColour(nth) }} />{" "}
              <b>
                {relationNamed(base) ? (
                  <a href={link("relations", base)}>{spaced(name)}</a>
                ) : (
                  spaced(name)
                )}
              </b>
            </p>
            {example && <Sentence of={example} />}
          </li>
        );
      })}
    </ul>
  );
}

function One({ name }: { name: string }) {
  const portrait = useApi<Portrait>(`relations/${encodeURIComponent(name)}`);
  const [facts, setFacts] = useState(false);
  const relation = relationNamed(name);
  return (
    <>
      <header class="heading">
        <div>
          <a class="label" href={link("relations")}>
            Relations
          </a>
          <h1 class="capital">{spaced(name)}</h1>
          {relation && <Signature of={relation} />}
        </div>
        <a class="button" href={link("review", undefined, { relation: name })}>
          Review this relation
        </a>
      </header>
      <Await of={portrait}>
        {(data) => (
          <div class="columns even">
            <div class="stack">
              <section class="card" aria-label="Map">
                <h2>Map of pairs</h2>
                <PairMap portrait={data} />
              </section>
              <section class="card" aria-label="Contrastive classes">
                <h2>Contrastive classes</h2>
                <p class="muted">What it is most easily taken for, the closest first.</p>
                <Rivals portrait={data} />
              </section>
            </div>
            <section class="card stack" aria-label="Exemplars and facts">
              <div class="tabs">
                <button type="button" aria-pressed={!facts} onClick={() => setFacts(false)}>
                  Exemplars by round
                </button>
                <button type="button" aria-pressed={facts} onClick={() => setFacts(true)}>
                  Surest facts
                </button>
              </div>
              <div>
                {facts ? (
                  <RelationFacts relation={name} />
                ) : (
                  <Exemplars exemplars={data.exemplars} />
                )}
              </div>
            </section>
          </div>
        )}
      </Await>
    </>
  );
}

export function RelationsPage({ id }: { id: string }) {
  useTitle(id ? spaced(id) : "Relations");
  if (id) return <One name={id} />;
  return (
    <>
      <header class="heading">
        <div>
          <h1>Relations</h1>
          <p class="muted">
            The kinds of fact that are looked for, and the sentences that define each.
          </p>
        </div>
        <a class="button primary" href={link("teach")}>
          Teach a new relation
        </a>
      </header>
      <ul class="tiles">
        {relations.value.map((own) => (
          <li key={own.name}>
            <a class="card" href={link("relations", own.name)}>
              <h2 class="capital">
                {spaced(own.name)} {own.taught && <span class="badge planned">taught</span>}
              </h2>
              <Signature of={own} />
            </a>
          </li>
        ))}
      </ul>
    </>
  );
}
