import { Judged } from "../article/judge.tsx";
import { showFact } from "../article/shown.ts";
import { citations } from "../lib/facts.ts";
import { useApi } from "../lib/hooks.ts";
import type { Fact } from "../lib/types.ts";
import { percent } from "../lib/words.ts";
import { Statement } from "../ui/claim.tsx";
import { Await, Empty, Paged } from "../ui/states.tsx";

function Row({ fact }: { fact: Fact }) {
  const [best] = citations(fact);
  return (
    <li class="finding">
      <button type="button" class="line" onClick={() => showFact(fact)}>
        <span class="grow">
          <Statement claim={fact} />
        </span>
        <small>{percent(fact.confidence)}</small>
      </button>
      {best && <Judged citation={best} />}
    </li>
  );
}

/** A relation's surest facts, each with its best sentence. */
export function RelationFacts({ relation }: { relation: string }) {
  const facts = useApi<Fact[]>("facts", { relation, limit: 300 });
  const list = (shown: Fact[]) => (
    <ul class="rows">
      {shown.map((fact) => (
        <Row key={fact.iri} fact={fact} />
      ))}
    </ul>
  );
  return (
    <Await of={facts}>
      {(all) =>
        all.length ? (
          <Paged items={all} first={15}>
            {list}
          </Paged>
        ) : (
          <Empty title="No facts yet" />
        )
      }
    </Await>
  );
}
