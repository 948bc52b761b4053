/** Choosing the subject and the object of a statement. */

import { useState } from "preact/hooks";
import { bare, covers, occurrences, overlaps, slice } from "../lib/spans.ts";
import type { Article, Span } from "../lib/types.ts";
import type { Ends } from "./text.tsx";

type Role = keyof Ends;
const other = (role: Role) => (role === "subject" ? "object" : "subject");

export function useMarks(article: Article, first: Ends = {}, within?: Span) {
  const [ends, setEnds] = useState(first);
  const [next, setNext] = useState<Role>("subject");
  const [typed, setTyped] = useState<{ role: Role; words: string }>();
  const sentenceOf = (span: Span) => article.sentences.find((own) => covers(own, span));
  const set = (changed: Ends) => {
    setTyped(undefined);
    setEnds(changed);
  };
  const { subject, object } = ends;
  let problem: string | undefined;
  if (subject && object && overlaps(subject, object)) problem = "Mark two different mentions.";
  else if (
    subject &&
    object &&
    (!sentenceOf(subject) || sentenceOf(subject) !== sentenceOf(object))
  ) {
    problem = "Both mentions must be in one sentence.";
  } else if (typed?.words.trim() && !ends[typed.role])
    problem = "The text does not have those words.";

  return {
    ends,
    next,
    setNext,
    problem,
    pair:
      subject && object && !problem ? { subject: bare(subject), object: bare(object) } : undefined,
    words: (role: Role) =>
      typed?.role === role ? typed.words : ends[role] ? slice(article.text, ends[role]) : "",
    mark(span: Span) {
      set({ ...ends, [next]: span });
      setNext(other(next));
    },
    /** Typing is how a keyboard marks words that are no tagged mention. */
    type(role: Role, words: string) {
      const partner = ends[other(role)];
      const near = within ?? (partner && sentenceOf(partner));
      const found = occurrences(article.text, words.trim()).filter(
        (own) => !partner || !overlaps(own, partner),
      );
      const close = found.find((own) => near && covers(near, own));
      setTyped({ role, words });
      setEnds({ ...ends, [role]: close ?? (within ? undefined : found[0]) });
    },
    swap: () => set({ subject: object, object: subject }),
    clear() {
      set({});
      setNext("subject");
    },
  };
}

export type Marks = ReturnType<typeof useMarks>;

export function MarkFields({ marks }: { marks: Marks }) {
  const field = (role: Role, label: string) => (
    <label class={`field end ${role}`} data-next={marks.next === role}>
      <span>{label}</span>
      <input
        value={marks.words(role)}
        placeholder={marks.next === role ? "Click in the text" : ""}
        onFocus={() => marks.setNext(role)}
        onInput={(event) => marks.type(role, event.currentTarget.value)}
      />
    </label>
  );
  return (
    <>
      <div class="ends">
        {field("subject", "Subject")}
        <button type="button" aria-label="Swap the two" title="Swap the two" onClick={marks.swap}>
          ⇄
        </button>
        {field("object", "Object")}
      </div>
      {marks.problem && (
        <p class="warning" role="status">
          {marks.problem}
        </p>
      )}
    </>
  );
}
