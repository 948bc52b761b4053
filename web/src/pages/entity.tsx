import { useState } from "preact/hooks";
import { Merge, Rename, Split } from "../entity/edit.tsx";
import { FactList } from "../entity/fact-list.tsx";
import { Neighbourhood } from "../entity/neighbourhood.tsx";
import { Timeline } from "../entity/timeline.tsx";
import { useApi, useTitle } from "../lib/hooks.ts";
import { link } from "../lib/router.ts";
import type { Entity, Fact } from "../lib/types.ts";
import { count } from "../lib/words.ts";
import { Dot, EntityList } from "../ui/claim.tsx";
import { Await, Empty } from "../ui/states.tsx";

const EDITS = { Rename, Merge, Split };
const ALIASES = 8;

function Profile({ entity }: { entity: Entity }) {
  useTitle(entity.label);
  const facts = useApi<Fact[]>("facts", { about: entity.iri });
  const [editing, setEditing] = useState<keyof typeof EDITS>();
  const Edit = editing && EDITS[editing];
  const articles = facts.data && new Set(facts.data.flatMap((own) => own.documents)).size;
  const more = entity.aliases.length - ALIASES;
  return (
    <>
      <header class="heading">
        <div>
          <p class="label">
            <Dot type={entity.type} /> {entity.type}
          </p>
          <h1>{entity.label}</h1>
          <p class="muted">
            {count(facts.data?.length ?? entity.facts, "fact")}
            {articles ? ` from ${count(articles, "article")}` : ""}
            {entity.aliases.length > 0 &&
              ` · also called ${entity.aliases.slice(0, ALIASES).join(", ")}`}
            {more > 0 && ` and ${more} more`}
          </p>
        </div>
        <div class="row">
          <a class="button" href={link("search", undefined, { q: `"${entity.label}"` })}>
            Articles
          </a>
          <a class="button" href={link("paths", undefined, { from: entity.iri })}>
            Find a path
          </a>
          {(Object.keys(EDITS) as (keyof typeof EDITS)[]).map((name) => (
            <button key={name} type="button" onClick={() => setEditing(name)}>
              {name}
            </button>
          ))}
        </div>
      </header>
      <Await of={facts}>
        {(all) => (
          <div class="columns profile">
            <section class="card" aria-label="Facts">
              <h2>Facts</h2>
              <FactList entity={entity} facts={all} />
            </section>
            <div class="stack">
              <section class="card" aria-label="Neighbours">
                <h2>Neighbours</h2>
                <Neighbourhood entity={entity} facts={all} />
              </section>
              <section class="card" aria-label="Timeline">
                <h2>Timeline</h2>
                <Timeline facts={all} />
              </section>
            </div>
            {Edit && <Edit entity={entity} facts={all} close={() => setEditing(undefined)} />}
          </div>
        )}
      </Await>
    </>
  );
}

/** The address has an IRI or a name, and several entities may share a name. */
export function EntityPage({ id }: { id: string }) {
  const found = useApi<Entity[]>("entities", { name: id, limit: 1000 });
  const page = (entities: Entity[]) => {
    const [only] = entities;
    if (!only) {
      return (
        <Empty title="There is no such entity">
          It may have been merged, or have lost its facts.{" "}
          <a href={link("search", undefined, { q: id })}>Search for it</a>.
        </Empty>
      );
    }
    if (entities.length === 1) return <Profile key={only.iri} entity={only} />;
    return (
      <div class="narrow stack">
        <h1>Which {id}?</h1>
        <div class="card">
          <EntityList entities={entities} />
        </div>
      </div>
    );
  };
  return <Await of={found}>{page}</Await>;
}
