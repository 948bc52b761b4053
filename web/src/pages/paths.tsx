import { useMemo, useState } from "preact/hooks";
import { showFact } from "../article/shown.ts";
import { Canvas } from "../entity/canvas.tsx";
import { tie } from "../entity/network.ts";
import { sources } from "../lib/facts.ts";
import { useApi, useTitle } from "../lib/hooks.ts";
import { go, link, route } from "../lib/router.ts";
import type { Entity, Fact } from "../lib/types.ts";
import { count } from "../lib/words.ts";
import { Statement } from "../ui/claim.tsx";
import { Form } from "../ui/form.tsx";
import { Picker } from "../ui/picker.tsx";
import { Await, Empty } from "../ui/states.tsx";

/** One end: what the address gives, until something else is typed or picked. */
function useEnd(name: string) {
  const given = route.value.query.get(name) ?? "";
  const found = useApi<Entity[]>(given ? "entities" : null, { name: given });
  const [edit, setEdit] = useState<{ over: string; text: string; value: string }>();
  const edited = edit?.over === given ? edit : undefined;
  return {
    given,
    iris: found.data?.map((own) => own.iri),
    value: edited?.value ?? given,
    field: {
      text: edited?.text ?? found.data?.[0]?.label ?? given,
      type: (text: string) => setEdit({ over: given, text, value: text.trim() }),
      pick: ({ label, iri }: Entity) => setEdit({ over: given, text: label, value: iri }),
    },
  };
}

function Chains({ chains, from, to }: { chains: Fact[][]; from: string[]; to: string[] }) {
  const ties = useMemo(() => chains.flat().flatMap((fact) => tie(fact) ?? []), [chains]);
  if (!chains.length) {
    return (
      <Empty title="No path was found">
        No short chain of present or former facts joins these two.
      </Empty>
    );
  }
  return (
    <div class="columns profile">
      <div class="stack">
        {chains.map((chain, nth) => (
          <section
            key={chain.map((own) => own.iri).join()}
            class="card"
            aria-label={`Path ${nth + 1}`}
          >
            <h2 class="label">
              Path {nth + 1} · {count(chain.length, "step")}
            </h2>
            <ol class="rows">
              {chain.map((fact) => (
                <li key={fact.iri}>
                  <button type="button" class="line" onClick={() => showFact(fact)}>
                    <span class="grow">
                      <Statement claim={fact} />
                    </span>
                    <span class="chip sources">{count(sources(fact), "source")}</span>
                  </button>
                </li>
              ))}
            </ol>
          </section>
        ))}
      </div>
      <div class="card">
        <Canvas
          ties={ties}
          main={[...from, ...to]}
          start={from}
          tap={(iri) => go(link("entity", iri))}
        />
      </div>
    </div>
  );
}

export function PathsPage() {
  useTitle("Paths");
  const [from, to] = [useEnd("from"), useEnd("to")];
  const asked = from.given && to.given;
  const chains = useApi<Fact[][]>(asked ? "paths" : null, {
    from: from.given,
    to: to.given,
    limit: 12,
  });
  const unknown = [from, to].find((end) => end.iris?.length === 0);
  const result = () => {
    if (unknown)
      return (
        <Empty title={`No entity is called “${unknown.given}”`}>
          Choose one from the list as you type.
        </Empty>
      );
    if (!asked)
      return (
        <Empty title="Choose two entities">
          Every step of a path opens the sentences behind it.
        </Empty>
      );
    const [starts = [], ends = []] = [from.iris, to.iris];
    return (
      <Await of={chains}>
        {(all) => <Chains key={`${starts} ${ends}`} chains={all} from={starts} to={ends} />}
      </Await>
    );
  };
  return (
    <div class="stack">
      <header>
        <h1>Paths</h1>
        <p class="muted">
          The shortest chains of facts between two people, organisations or places.
        </p>
      </header>
      <Form
        class="card fields"
        submit={() => go(link("paths", undefined, { from: from.value, to: to.value }))}
      >
        <Picker label="From" {...from.field} />
        <Picker label="To" {...to.field} />
        <button type="submit" class="primary" disabled={!from.value || !to.value}>
          Find paths
        </button>
      </Form>
      {result()}
    </div>
  );
}
