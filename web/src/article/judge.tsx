import { useState } from "preact/hooks";
import { verdictOn } from "../lib/facts.ts";
import { type Letter, post, recall, unsaved } from "../lib/outbox.ts";
import type { Citation, Verdict } from "../lib/types.ts";
import { Sentence, Source } from "../ui/claim.tsx";
import { Correction } from "./fact-form.tsx";

/** Accept, reject or correct one statement, outside the queue. */
export function Judge({ citation }: { citation: Citation }) {
  const [done, setDone] = useState<{ word: string; letter: Letter }>();
  const [correcting, setCorrecting] = useState(false);
  const give = (word: string, verdicts: Verdict[]) => {
    setCorrecting(false);
    setDone({ word, letter: post(verdicts, citation.doc, citation.subject.text) });
  };
  const state = done && (unsaved.value.find((own) => own === done.letter) ?? done.letter).state;
  const discarded = done && state !== "saved" && !unsaved.value.includes(done.letter);
  if (done && !discarded) {
    return (
      <div class="row judge">
        <span role="status">
          <b>{done.word}</b> ·{" "}
          {state === "saved" ? "saved" : state === "failed" ? "not saved" : "saving…"}
        </span>
        <button
          type="button"
          onClick={() => {
            recall(done.letter);
            setDone(undefined);
          }}
        >
          {state === "saved" || state === "sending" ? "Change" : "Undo"}
        </button>
      </div>
    );
  }
  return (
    <div class="row judge">
      <button
        type="button"
        class="yes"
        onClick={() => give("Accepted", [verdictOn(citation, true)])}
      >
        Accept
      </button>
      <button
        type="button"
        class="no"
        onClick={() => give("Rejected", [verdictOn(citation, false)])}
      >
        Reject
      </button>
      <button type="button" onClick={() => setCorrecting(true)}>
        Correct
      </button>
      {correcting && (
        <Correction
          citation={citation}
          save={(verdicts) => give("Corrected", verdicts)}
          close={() => setCorrecting(false)}
        />
      )}
    </div>
  );
}

/** A statement's sentence, above its source and its buttons. */
export const Judged = ({ citation }: { citation: Citation }) => (
  <>
    <Sentence of={citation} />
    <div class="row spread">
      <Source of={citation} />
      <Judge citation={citation} />
    </div>
  </>
);
