import { useState } from "preact/hooks";
import { write } from "../lib/api.ts";
import { useJob } from "../lib/hooks.ts";
import type { Exemplar } from "../lib/types.ts";
import { count } from "../lib/words.ts";
import { announce } from "../ui/changes.tsx";
import { Sentence, Source } from "../ui/claim.tsx";
import { Tick } from "../ui/form.tsx";
import { Paged, Progress } from "../ui/states.tsx";

const isRejected = (exemplar: Exemplar) => exemplar.relation.endsWith(":rejected");

function stage(exemplar: Exemplar) {
  if (isRejected(exemplar)) return "Rejected";
  return { seed: "Seeds", reviewed: "Accepted in review", expanded: `Round ${exemplar.round}` }[
    exemplar.origin
  ];
}

export function Exemplars({ exemplars }: { exemplars: Exemplar[] }) {
  const [ticked, setTicked] = useState<string[]>([]);
  const job = useJob();
  const reject = async () => {
    announce("What rejecting changed", await write("exemplars/reject", ticked));
    setTicked([]);
  };
  const row = (own: Exemplar) => {
    const words = (
      <>
        <Sentence of={own} />
        {own.doc !== "schema" && <Source of={own} />}
      </>
    );
    const set = (on: boolean) =>
      setTicked(on ? [...ticked, own.id] : ticked.filter((id) => id !== own.id));
    return (
      <li key={own.id} class="finding">
        {isRejected(own) ? (
          words
        ) : (
          <Tick on={ticked.includes(own.id)} set={set}>
            {words}
          </Tick>
        )}
      </li>
    );
  };
  const inOrder = exemplars.toSorted((a, b) => +isRejected(a) - +isRejected(b));
  return (
    <>
      <p class="muted">
        Each round adds sentences like those before it. Tick any that have drifted.
      </p>
      {[...Map.groupBy(inOrder, stage)].map(([title, group]) => (
        <section key={title} class="group">
          <h3>
            {title} <small>{group.length}</small>
          </h3>
          <Paged items={group} first={5}>
            {(shown) => <ul class="rows">{shown.map(row)}</ul>}
          </Paged>
        </section>
      ))}
      {ticked.length > 0 && (
        <div class="row pinned">
          <button type="button" class="primary" disabled={job.busy} onClick={() => job.run(reject)}>
            Reject {count(ticked.length, "exemplar")}
          </button>
          <Progress job={job}>Updating the graph…</Progress>
        </div>
      )}
    </>
  );
}
