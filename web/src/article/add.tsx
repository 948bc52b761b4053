import { useState } from "preact/hooks";
import { write } from "../lib/api.ts";
import { useJob } from "../lib/hooks.ts";
import { announce } from "../ui/changes.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Field, Form } from "../ui/form.tsx";
import { Progress } from "../ui/states.tsx";

export function AddArticle({ close }: { close: () => void }) {
  const [fields, setFields] = useState({ title: "", date: "", url: "", text: "" });
  const job = useJob();
  const bind = (name: keyof typeof fields) => ({
    value: fields[name],
    set: (value: string) => setFields((old) => ({ ...old, [name]: value })),
  });
  const add = async () => {
    const given = Object.entries(fields).filter(([, value]) => value.trim());
    const outcome = await write("documents", Object.fromEntries(given));
    close();
    announce("What the article changed", outcome);
  };
  return (
    <Dialog title="Add an article" close={close}>
      <Form submit={() => job.run(add)}>
        <Field label="Headline" {...bind("title")} autofocus />
        <div class="fields">
          <Field label="Published" type="date" {...bind("date")} />
          <Field label="Web address" type="url" {...bind("url")} />
        </div>
        <label class="field">
          <span>Text</span>
          <textarea
            rows={10}
            required
            value={fields.text}
            onInput={(event) => bind("text").set(event.currentTarget.value)}
          />
        </label>
        <small>Give the date if you can: words such as “Monday” are read against it.</small>
        <button type="submit" class="primary" disabled={job.busy}>
          Add article
        </button>
        <Progress job={job}>Reading the article…</Progress>
      </Form>
    </Dialog>
  );
}
