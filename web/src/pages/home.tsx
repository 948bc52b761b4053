import { useState } from "preact/hooks";
import { AddArticle } from "../article/add.tsx";
import { useApi, useTitle } from "../lib/hooks.ts";
import { link } from "../lib/router.ts";
import { relations } from "../lib/schema.ts";
import type { Counts, Entity, FactChange } from "../lib/types.ts";
import { number } from "../lib/words.ts";
import { ChangeList } from "../ui/changes.tsx";
import { EntityList } from "../ui/claim.tsx";
import { Field } from "../ui/form.tsx";
import { Await, Empty } from "../ui/states.tsx";

export function HomePage() {
  useTitle("Overview");
  const [adding, setAdding] = useState(false);
  const [since, setSince] = useState("");
  const status = useApi<Counts>("status");
  const changes = useApi<FactChange[]>("changes", { since });
  const entities = useApi<Entity[]>("entities", { limit: 40 });
  const figures = (counts: Counts) => ({
    Articles: counts.documents,
    Entities: counts.entities,
    Facts: counts.facts,
    Relations: relations.value.length,
  });
  // Titles such as "president" have many facts, but nobody follows them.
  const leading = (all: Entity[]) => all.filter((own) => own.type !== "title").slice(0, 13);
  return (
    <div class="stack">
      <header class="heading">
        <div>
          <h1>Who is tied to whom, and who says so</h1>
          <p class="muted">Every fact here leads back to the sentences that state it.</p>
        </div>
        <div class="row">
          <a class="button" href={link("review")}>
            Review facts
          </a>
          <button type="button" class="primary" onClick={() => setAdding(true)}>
            Add an article
          </button>
        </div>
      </header>
      <Await of={status}>
        {(counts) => (
          <dl class="figures">
            {Object.entries(figures(counts)).map(([name, value]) => (
              <div key={name} class="card">
                <dt class="label">{name}</dt>
                <dd>{number(value)}</dd>
              </div>
            ))}
          </dl>
        )}
      </Await>
      <div class="columns">
        <section class="card" aria-label="Latest changes">
          <div class="row spread inline">
            <h2>Latest changes</h2>
            <Field label="Since" type="date" value={since} set={setSince} />
          </div>
          <Await of={changes}>{(all) => <ChangeList changes={all} />}</Await>
        </section>
        <section class="card" aria-label="Most connected">
          <h2>Most connected</h2>
          <Await of={entities}>
            {(all) =>
              all.length ? (
                <EntityList entities={leading(all)} />
              ) : (
                <Empty title="Nothing yet">Add an article to begin.</Empty>
              )
            }
          </Await>
        </section>
      </div>
      {adding && <AddArticle close={() => setAdding(false)} />}
    </div>
  );
}
