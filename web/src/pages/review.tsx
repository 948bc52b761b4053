import { useState } from "preact/hooks";
import { useTitle } from "../lib/hooks.ts";
import { effects } from "../lib/outbox.ts";
import { go, link, route } from "../lib/router.ts";
import { Desk } from "../review/desk.tsx";
import { Expand } from "../review/expand.tsx";
import { ChangeList } from "../ui/changes.tsx";
import { RelationChoice } from "../ui/form.tsx";
import { Picker } from "../ui/picker.tsx";

export function ReviewPage() {
  useTitle("Review");
  const relation = route.value.query.get("relation") ?? "";
  const [name, setName] = useState("");
  return (
    <>
      <header class="heading">
        <div>
          <h1>Review</h1>
          <p class="muted">
            First come the statements whose answer would teach the classifier most.
          </p>
        </div>
        <RelationChoice
          none="All relations"
          value={relation}
          set={(own) => go(link("review", undefined, { relation: own }))}
        />
      </header>
      <div class="columns sided">
        <Desk key={relation} relation={relation} />
        <div class="stack">
          <Expand />
          <section class="card stack" aria-label="Merge or split">
            <h2>Merge or split</h2>
            <Picker
              label="Open an entity to mend it"
              text={name}
              type={setName}
              pick={({ iri }) => go(link("entity", iri))}
            />
          </section>
          {effects.value.length > 0 && (
            <section class="card" aria-label="What your verdicts changed">
              <h2>What your verdicts changed</h2>
              <ChangeList changes={effects.value} first={6} />
            </section>
          )}
        </div>
      </div>
    </>
  );
}
