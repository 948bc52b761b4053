/** Rename, merge and split. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { write } from "../lib/api.ts";
import { useJob } from "../lib/hooks.ts";
import type { Entity, Fact } from "../lib/types.ts";
import { announce } from "../ui/changes.tsx";
import { EntitySummary, Sentence, Source } from "../ui/claim.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Field, Form, Tick } from "../ui/form.tsx";
import { Picker } from "../ui/picker.tsx";
import { Paged, Progress } from "../ui/states.tsx";

const MOVED =
  "A fact that moved is gone from one entity, and new on the other unless it was known there.";

interface Props {
  entity: Entity;
  facts: Fact[];
  close: () => void;
}

interface EditProps extends Props {
  verb: string;
  done: string;
  /** The request, once the form is complete. */
  change: object | undefined;
  children: ComponentChildren;
}

function Edit({ entity, verb, done, change, close, children }: EditProps) {
  const job = useJob();
  const save = async () => {
    const outcome = await write("entities", change);
    close();
    announce(done, outcome, MOVED);
  };
  return (
    <Dialog title={`${verb} ${entity.label}`} close={close}>
      <Form submit={() => change && job.run(save)}>
        {children}
        <button type="submit" class="primary" disabled={!change || job.busy}>
          {verb}
        </button>
        <Progress job={job}>Updating the graph…</Progress>
      </Form>
    </Dialog>
  );
}

export function Rename(props: Props) {
  const [label, setLabel] = useState(props.entity.label);
  const isNew = label.trim() && label !== props.entity.label;
  return (
    <Edit
      {...props}
      verb="Rename"
      done="Renamed"
      change={isNew ? { rename: { entity: props.entity.iri, label } } : undefined}
    >
      <Field label="New name" value={label} set={setLabel} required autofocus />
    </Edit>
  );
}

export function Merge(props: Props) {
  const [text, setText] = useState("");
  const [other, setOther] = useState<Entity>();
  const type = (typed: string) => {
    setText(typed);
    setOther(undefined);
  };
  const pick = (entity: Entity) => {
    setText(entity.label);
    setOther(entity);
  };
  return (
    <Edit
      {...props}
      verb="Merge"
      done="Merged"
      change={other && { merge: [props.entity.iri, other.iri] }}
    >
      <p class="muted">The two become one entity, with the names and facts of both.</p>
      <Picker
        label="The same as"
        placeholder="Type a name, and choose from the list"
        text={text}
        type={type}
        pick={pick}
        except={props.entity.iri}
        autofocus
      />
      {other && (
        <p class="line">
          <EntitySummary entity={other} />
        </p>
      )}
    </Edit>
  );
}

export function Split(props: Props) {
  const { entity, facts } = props;
  const [names, setNames] = useState<string[]>([]);
  const [documents, setDocuments] = useState<string[]>([]);
  const [words, setWords] = useState("");
  const cited = [
    ...new Map(facts.flatMap((own) => own.evidence).map((own) => [own.doc, own])).values(),
  ];
  const matching = cited.filter((own) =>
    `${own.title} ${own.sentence}`.toLowerCase().includes(words.toLowerCase()),
  );
  const tick = (list: string[], set: (list: string[]) => void, item: string) => ({
    on: list.includes(item),
    set: (on: boolean) => set(on ? [...list, item] : list.filter((own) => own !== item)),
  });
  const change =
    names.length + documents.length
      ? { split: { entity: entity.iri, names, documents } }
      : undefined;
  return (
    <Edit {...props} verb="Split" done="Split in two" change={change}>
      <p class="muted">
        Tick what belongs to someone or something else. With both names and articles ticked, only
        those names in those articles move.
      </p>
      {entity.aliases.length > 0 && (
        <fieldset>
          <legend class="label">Names</legend>
          {[entity.label, ...entity.aliases].map((name) => (
            <Tick key={name} {...tick(names, setNames, name)}>
              {name}
            </Tick>
          ))}
        </fieldset>
      )}
      {cited.length > 8 && (
        <Field label="Filter the articles" type="search" value={words} set={setWords} />
      )}
      <fieldset>
        <legend class="label">Articles</legend>
        <Paged items={matching} first={20}>
          {(shown) =>
            shown.map((own) => (
              <Tick key={own.doc} {...tick(documents, setDocuments, own.doc)}>
                <Sentence of={own} />
                <Source of={own} />
              </Tick>
            ))
          }
        </Paged>
      </fieldset>
    </Edit>
  );
}
