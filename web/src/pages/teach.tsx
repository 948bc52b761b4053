import { useState } from "preact/hooks";
import { useApi, useTitle } from "../lib/hooks.ts";
import { go, link, route } from "../lib/router.ts";
import { spaced } from "../lib/schema.ts";
import type { Hit } from "../lib/types.ts";
import { Candidates } from "../relations/candidates.tsx";
import { RelationFacts } from "../relations/facts.tsx";
import { Field, Form } from "../ui/form.tsx";
import { Hits } from "../ui/hits.tsx";
import { Await } from "../ui/states.tsx";

function FirstFacts({ relation }: { relation: string }) {
  return (
    <div class="narrow stack">
      <header>
        <p class="label">New relation</p>
        <h1>First facts of “{spaced(relation)}”</h1>
        <p class="muted">
          One example is only a start. Each fact that you accept or reject sharpens it.
        </p>
      </header>
      <div class="row">
        <a class="button primary" href={link("review", undefined, { relation })}>
          Review the doubtful ones
        </a>
        <a class="button" href={link("relations", relation)}>
          See its exemplars
        </a>
        <a class="button" href={link("teach", undefined, { q: spaced(relation), relation })}>
          Mark another example
        </a>
      </div>
      <section class="card" aria-label="First facts">
        <RelationFacts relation={relation} />
      </section>
      <section class="card" aria-label="Likely too">
        <h2>Likely too</h2>
        <Candidates relation={relation} />
      </section>
    </div>
  );
}

function Start() {
  const q = route.value.query.get("q") ?? "";
  const [words, setWords] = useState(q);
  const hits = useApi<Hit[]>(q ? "search" : null, { q });
  // A further example of a relation is added like any missed fact.
  const relation = route.value.query.get("relation") ?? undefined;
  const purpose = relation ? { relation } : { teach: 1 };
  const address = (hit: Hit) => link("article", hit.document, { ...purpose, find: hit.snippet });
  return (
    <div class="narrow stack">
      <header>
        <h1>{relation ? `Another example of “${spaced(relation)}”` : "Teach a new relation"}</h1>
        <p class="muted">
          {relation
            ? "One that is worded differently helps most."
            : "One sentence is enough to start."}
        </p>
      </header>
      <ol class="steps">
        <li>Find a sentence that states it.</li>
        <li>Mark its two mentions, and {relation ? "add the fact" : "name the relation"}.</li>
        <li>See the facts that the other articles give.</li>
      </ol>
      <Form
        class="card fields"
        submit={() => go(link("teach", undefined, { q: words.trim(), relation }))}
      >
        <Field
          label="Words that such a sentence would have"
          type="search"
          placeholder="suppl*, sued, “met with”"
          value={words}
          set={setWords}
          required
        />
        <button type="submit" class="primary">
          Find sentences
        </button>
      </Form>
      {q && <Await of={hits}>{(all) => <Hits hits={all} address={address} />}</Await>}
    </div>
  );
}

export function TeachPage({ id }: { id: string }) {
  useTitle("Teach");
  return id ? <FirstFacts relation={id} /> : <Start />;
}
