import { useState } from "preact/hooks";
import { write } from "../lib/api.ts";
import { useJob } from "../lib/hooks.ts";
import { go, link } from "../lib/router.ts";
import type { Article } from "../lib/types.ts";
import { Field, Form, Tick } from "../ui/form.tsx";
import { Progress } from "../ui/states.tsx";
import { MarkFields, type Marks } from "./marks.tsx";

export function TeachForm({ article, marks }: { article: Article; marks: Marks }) {
  const [name, setName] = useState("");
  const [symmetric, setSymmetric] = useState(false);
  const job = useJob();
  const teach = async () => {
    const relation = name
      .trim()
      .toLowerCase()
      .replace(/[\s-]+/g, "_");
    const example = { document: article.document, relation, ...marks.pair, accept: true };
    await write("relations", { example, symmetric });
    go(link("teach", relation));
  };
  return (
    <Form submit={() => job.run(teach)}>
      <MarkFields marks={marks} />
      <Field
        label="Name of the relation"
        placeholder="supplies"
        value={name}
        set={setName}
        required
      />
      <Tick on={symmetric} set={setSymmetric}>
        It holds both ways, like “is married to”
      </Tick>
      <button type="submit" class="primary" disabled={!marks.pair || job.busy}>
        Find its facts
      </button>
      <Progress job={job}>Looking through every article for sentences like this…</Progress>
    </Form>
  );
}
