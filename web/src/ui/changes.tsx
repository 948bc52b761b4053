import { signal } from "@preact/signals";
import { useState } from "preact/hooks";
import { showChange } from "../article/shown.ts";
import type { FactChange, Outcome } from "../lib/types.ts";
import { count, number } from "../lib/words.ts";
import { Statement } from "./claim.tsx";
import { Dialog } from "./dialog.tsx";
import { Empty, Paged } from "./states.tsx";

const KINDS = { came: ["+", "new"], changed: ["~", "changed"], went: ["−", "gone"] } as const;

function Row({ change }: { change: FactChange }) {
  const [sign, word] = KINDS[change.change];
  const content = (
    <>
      <span class={`sign ${change.change}`} role="img" aria-label={word}>
        {sign}
      </span>
      <span class="grow">
        <Statement claim={change} /> {change.was && <small>was {change.was}</small>}
      </span>
    </>
  );
  return change.change === "went" ? (
    <div class="line">{content}</div>
  ) : (
    <button type="button" class="line" onClick={() => showChange(change)}>
      {content}
    </button>
  );
}

export function ChangeList({ changes, first = 12 }: { changes: FactChange[]; first?: number }) {
  const [only, setOnly] = useState<string>();
  if (!changes.length) return <Empty title="No facts changed" />;
  const kinds = Object.groupBy(changes, (own) => own.change);
  return (
    <div class="changes">
      <div class="row">
        {Object.entries(kinds).map(([kind, own]) => (
          <button
            key={kind}
            type="button"
            class="chip"
            aria-pressed={only === kind}
            onClick={() => setOnly(only === kind ? undefined : kind)}
          >
            {number(own.length)} {KINDS[kind as FactChange["change"]][1]}
          </button>
        ))}
      </div>
      <Paged items={kinds[only as FactChange["change"]] ?? changes} first={first}>
        {(shown) => (
          <ul class="rows">
            {shown.map((change) => (
              <li key={change.fact + change.time}>
                <Row change={change} />
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </div>
  );
}

const report = signal<{ title: string; outcome: Outcome; gloss?: string } | null>(null);

/** Shows what a write did. It outlives the page that asked for the write. */
export function announce(title: string, outcome: Outcome, gloss?: string) {
  report.value = { title, outcome, gloss };
}

export function closeReport() {
  report.value = null;
}

export function Report() {
  if (!report.value) return null;
  const { title, outcome, gloss } = report.value;
  const { added = [], withdrawn = [], notes, facts } = outcome;
  return (
    <Dialog title={title} close={closeReport}>
      {added.length + withdrawn.length > 0 && (
        <p class="muted">
          {count(added.length, "exemplar")} added, {number(withdrawn.length)} withdrawn.
        </p>
      )}
      {gloss && facts.length > 0 && <p class="muted">{gloss}</p>}
      <ChangeList changes={facts} />
      {notes.length > 0 && (
        <details open={!facts.length}>
          <summary>Notes</summary>
          <pre>{notes.join("\n")}</pre>
        </details>
      )}
    </Dialog>
  );
}
