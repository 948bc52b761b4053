import { Judged } from "../article/judge.tsx";
import { claimOf, keyOf } from "../lib/facts.ts";
import { useApi } from "../lib/hooks.ts";
import type { Doubt } from "../lib/types.ts";
import { Statement } from "../ui/claim.tsx";
import { Await, Empty } from "../ui/states.tsx";

const Row = ({ doubt }: { doubt: Doubt }) => (
  <li class="finding">
    <div class="line">
      <Statement claim={claimOf(doubt)} />
    </div>
    <Judged citation={doubt} />
  </li>
);

/** The likeliest statements that are no facts yet. A single example seldom makes any sure. */
export function Candidates({ relation }: { relation: string }) {
  // The queue also has facts. It is read once, so that a judged row stays and can be changed.
  const doubts = useApi<Doubt[]>("review", { relation, limit: 100 }, false);
  const list = (all: Doubt[]) => {
    const open = all.filter((doubt) => !doubt.kept).slice(0, 10);
    if (!open.length) return <Empty title="No other sentence is like it" />;
    return (
      <ul class="rows">
        {open.map((doubt) => (
          <Row key={keyOf(doubt)} doubt={doubt} />
        ))}
      </ul>
    );
  };
  return <Await of={doubts}>{list}</Await>;
}
