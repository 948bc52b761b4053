import { useState } from "preact/hooks";
import { keyOf, verdictOn } from "../lib/facts.ts";
import { useApi } from "../lib/hooks.ts";
import { relationNamed } from "../lib/schema.ts";
import { type Article, type Citation, STATUSES, type Status, type Verdict } from "../lib/types.ts";
import { MEANINGS } from "../lib/words.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Choice, Form, RelationChoice } from "../ui/form.tsx";
import { Await } from "../ui/states.tsx";
import { MarkFields, type Marks, useMarks } from "./marks.tsx";
import { ArticleText } from "./text.tsx";

interface FormProps {
  article: Article;
  marks: Marks;
  /** The statement to correct, if this is not a new one. */
  old?: Citation;
  /** The relation to offer for a new one. */
  first?: string | null;
  save: (verdict: Verdict) => void;
}

export function FactForm({ article, marks, old, first, save }: FormProps) {
  const [relation, setRelation] = useState(relationNamed(old?.relation ?? first ?? "")?.name ?? "");
  const [status, setStatus] = useState<string>(old?.status ?? "asserted");
  const submit = () =>
    marks.pair &&
    save({
      document: article.document,
      relation,
      ...marks.pair,
      accept: true,
      status: status as Status,
    });
  return (
    <Form submit={submit}>
      <MarkFields marks={marks} />
      <div class="fields">
        <RelationChoice none="Choose…" value={relation} set={setRelation} required />
        <Choice
          label="The text says it"
          value={status}
          set={setStatus}
          options={STATUSES.map((own) => [own, MEANINGS[own]])}
        />
      </div>
      <button type="submit" class="primary" disabled={!marks.pair}>
        {old ? "Save correction" : "Add fact"}
      </button>
    </Form>
  );
}

interface Props {
  citation: Citation;
  /** Adds another fact from the citation's sentence, and leaves its own alone. */
  adding?: boolean;
  save: (verdicts: Verdict[], words: string) => void;
  close: () => void;
}

function Editor({ article, citation, adding, save }: Props & { article: Article }) {
  const sentence = article.sentences.find((own) => own.end > citation.subject.start);
  const marks = useMarks(
    article,
    adding ? {} : { subject: citation.subject, object: citation.object },
    sentence,
  );
  const finish = (verdict: Verdict) => {
    // A change of status alone leaves nothing to reject.
    if (adding || keyOf(verdict) === keyOf(citation)) save([verdict], marks.words("subject"));
    else save([verdictOn(citation, false), verdict], citation.subject.text);
  };
  return (
    <>
      <p class="muted">Click a mention, or select any words, to mark the subject and the object.</p>
      <ArticleText article={article} ends={marks.ends} within={sentence} mark={marks.mark} />
      <FactForm article={article} marks={marks} old={adding ? undefined : citation} save={finish} />
    </>
  );
}

export function Correction(props: Props) {
  const article = useApi<Article>(`documents/${props.citation.document}`, {}, false);
  return (
    <Dialog title={props.adding ? "Add a missed fact" : "Correct this fact"} close={props.close}>
      <Await of={article}>{(data) => <Editor article={data} {...props} />}</Await>
    </Dialog>
  );
}
