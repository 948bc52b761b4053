import { useEffect, useState } from "preact/hooks";
import { get } from "../lib/api.ts";
import { keyOf } from "../lib/facts.ts";
import { useJob } from "../lib/hooks.ts";
import { type Letter, post, recall } from "../lib/outbox.ts";
import type { Doubt, Verdict } from "../lib/types.ts";

const BATCH = 30;
/** With this few left, more are fetched, so that nobody waits. */
const LOW = 5;

export interface Step {
  doubt: Doubt;
  word: "Accepted" | "Rejected" | "Corrected" | "Skipped";
  letter?: Letter;
}

export function useQueue(relation: string) {
  const [{ ahead, behind, drained, note }, setState] = useState({
    ahead: [] as Doubt[],
    behind: [] as Step[],
    drained: false,
    note: "",
  });
  const job = useJob();

  const refill = () =>
    job.run(async () => {
      // The server still lists those that were skipped, or are not yet saved.
      const listed = behind.filter((own) => own.letter?.state !== "saved").length + ahead.length;
      const found = await get<Doubt[]>("review", { relation, limit: BATCH + listed });
      setState((old) => {
        const seen = new Set([...old.ahead, ...old.behind.map((own) => own.doubt)].map(keyOf));
        const fresh = found.filter((own) => !seen.has(keyOf(own)));
        return { ...old, ahead: [...old.ahead, ...fresh], drained: !fresh.length };
      });
    });
  useEffect(() => {
    if (ahead.length <= LOW && !drained && !job.busy && !job.error) refill();
  });

  const [current] = ahead;
  return {
    current,
    ahead,
    behind,
    drained,
    note,
    error: job.error,
    refill,
    decide(word: Step["word"], verdicts: Verdict[] = []) {
      if (!current) return;
      const letter = verdicts.length
        ? post(verdicts, current.doc, current.subject.text)
        : undefined;
      const step = { doubt: current, word, letter };
      setState((old) => ({
        ...old,
        ahead: old.ahead.filter((own) => own !== current),
        behind: [step, ...old.behind],
        note: `${word}.`,
      }));
    },
    undo() {
      const [last] = behind;
      if (!last) return;
      const note =
        !last.letter || recall(last.letter)
          ? "Undone."
          : `This one is already saved as ${last.word.toLowerCase()}. Accept or reject it to replace that verdict.`;
      setState((old) => ({
        ...old,
        ahead: [last.doubt, ...old.ahead],
        behind: old.behind.slice(1),
        note,
      }));
    },
  };
}
