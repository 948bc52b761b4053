import { useState } from "preact/hooks";
import { Correction } from "../article/fact-form.tsx";
import { showCitation } from "../article/shown.ts";
import { claimOf, keyOf, verdictOn } from "../lib/facts.ts";
import { useKeys } from "../lib/hooks.ts";
import { post } from "../lib/outbox.ts";
import { link } from "../lib/router.ts";
import { phrase } from "../lib/schema.ts";
import type { Doubt, Participant, Verdict } from "../lib/types.ts";
import { day, percent } from "../lib/words.ts";
import { Badges, Sentence, Source, Statement } from "../ui/claim.tsx";
import { Busy, Empty, Problem } from "../ui/states.tsx";
import { useQueue } from "./queue.ts";

const End = ({ end, side }: { end: Participant; side: string }) => (
  <mark class={side}>
    {end.type === "date" ? day(end.name) : <a href={link("entity", end.name)}>{end.name}</a>}
  </mark>
);

const Question = ({ doubt }: { doubt: Doubt }) => (
  <>
    <p class="label">Does the sentence say this?</p>
    <h2>
      <End end={doubt.subject} side="subject" /> <span class="verb">{phrase(doubt.relation)}</span>{" "}
      <End end={doubt.object} side="object" /> <Badges status={doubt.status} />
    </h2>
    <blockquote>
      <Sentence of={doubt} />
    </blockquote>
    <Source of={doubt} />
    <small>
      {percent(doubt.confidence)} sure · {doubt.kept ? "in the graph now" : "left out of the graph"}
    </small>
  </>
);

export function Desk({ relation }: { relation: string }) {
  const queue = useQueue(relation);
  const { current, decide } = queue;
  const [editing, setEditing] = useState<"correct" | "add">();
  const judge = (accept: boolean) =>
    current && decide(accept ? "Accepted" : "Rejected", [verdictOn(current, accept)]);
  const actions = [
    { key: "a", name: "Accept", look: "yes", run: () => judge(true) },
    { key: "r", name: "Reject", look: "no", run: () => judge(false) },
    { key: "c", name: "Correct", run: () => current && setEditing("correct") },
    { key: "s", name: "Skip", run: () => decide("Skipped") },
    { key: "u", name: "Undo", run: queue.undo },
    { key: "m", name: "Add missed", run: () => current && setEditing("add") },
    { key: "o", name: "Open article", run: () => current && showCitation(current) },
  ];
  useKeys(Object.fromEntries(actions.map(({ key, run }) => [key, run])));
  const save = (verdicts: Verdict[], words: string) => {
    if (editing === "correct") decide("Corrected", verdicts);
    else if (current) post(verdicts, current.doc, words);
    setEditing(undefined);
  };
  const instead = () => {
    if (queue.error) return <Problem error={queue.error} retry={queue.refill} />;
    if (!queue.drained) return <Busy>Choosing what would teach most…</Busy>;
    return (
      <Empty title="Nothing is left to review">
        Re-expand to let your verdicts spread to similar sentences.
      </Empty>
    );
  };
  return (
    <div class="stack">
      <section class="card desk" aria-label="Statement to review">
        <div class="question" aria-live="polite" aria-atomic="true">
          {current ? <Question doubt={current} /> : instead()}
        </div>
        <div class="row">
          {actions.map(({ key, name, look, run }) => (
            <button
              key={key}
              type="button"
              class={look}
              aria-keyshortcuts={key}
              disabled={key === "u" ? !queue.behind.length : !current}
              onClick={run}
            >
              {name}
              <Key name={key} />
            </button>
          ))}
        </div>
        <small class="note" role="status">
          {queue.note}
        </small>
      </section>
      <div class="columns even">
        <section class="card" aria-label="Coming next">
          <h2 class="label">Coming next</h2>
          {queue.ahead.length < 2 && <p class="muted">Nothing more.</p>}
          <ol class="rows">
            {queue.ahead.slice(1, 6).map((own) => (
              <li key={keyOf(own)} class="line">
                <Statement claim={claimOf(own)} />
              </li>
            ))}
          </ol>
        </section>
        <section class="card" aria-label="Done">
          <h2 class="label">Done · {queue.behind.length}</h2>
          {!queue.behind.length && <p class="muted">Your verdicts are saved as you go.</p>}
          <ol class="rows">
            {queue.behind.slice(0, 5).map(({ doubt, word }) => (
              <li key={keyOf(doubt)} class="line">
                <span class="grow">
                  <Statement claim={claimOf(doubt)} />
                </span>
                <span class={`badge ${word.toLowerCase()}`}>{word}</span>
              </li>
            ))}
          </ol>
        </section>
      </div>
      {editing && current && (
        <Correction
          citation={current}
          adding={editing === "add"}
          save={save}
          close={() => setEditing(undefined)}
        />
      )}
    </div>
  );
}

/** Screen readers have the key from `aria-keyshortcuts`. */
const Key = ({ name }: { name: string }) => (
  <span class="key" aria-hidden="true">
    {name.toUpperCase()}
  </span>
);
