import { useId, useState } from "preact/hooks";
import { useApi, useSettled } from "../lib/hooks.ts";
import type { Entity } from "../lib/types.ts";
import { EntitySummary } from "./claim.tsx";

interface Props {
  label: string;
  text: string;
  type: (text: string) => void;
  pick: (entity: Entity) => void;
  id?: string;
  placeholder?: string;
  /** An IRI not to offer. */
  except?: string;
  autofocus?: boolean;
}

/** A text field that suggests entities. Enter with none chosen submits the form around it. */
export function Picker({ label, text, type, pick, except, ...rest }: Props) {
  const list = useId();
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const q = useSettled(text.trim());
  const found = useApi<Entity[]>(open && q ? "entities" : null, { q, limit: 8 }, false);
  const offered = (open && found.data?.filter((own) => own.iri !== except)) || [];
  const choose = (entity: Entity) => {
    setOpen(false);
    pick(entity);
  };
  const press = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const chosen = offered[active];
    if (step) {
      setOpen(true);
      setActive(Math.max(-1, Math.min(offered.length - 1, active + step)));
    } else if (event.key === "Enter" && chosen) choose(chosen);
    else if (event.key === "Escape" && offered.length) setOpen(false);
    else {
      if (event.key === "Enter") setOpen(false);
      return;
    }
    event.preventDefault();
  };
  return (
    <div class="picker">
      <label class="field">
        <span>{label}</span>
        <input
          {...rest}
          type="text"
          role="combobox"
          autocomplete="off"
          aria-autocomplete="list"
          aria-controls={list}
          aria-expanded={offered.length > 0}
          aria-activedescendant={offered[active] ? `${list}-${active}` : undefined}
          value={text}
          onInput={(event) => {
            setOpen(true);
            setActive(-1);
            type(event.currentTarget.value);
          }}
          onKeyDown={press}
          onBlur={() => setOpen(false)}
        />
      </label>
      <div id={list} role="listbox" aria-label="Entities" hidden={!offered.length}>
        {offered.map((entity, nth) => (
          <div
            key={entity.iri}
            id={`${list}-${nth}`}
            class="line"
            role="option"
            tabIndex={-1}
            aria-selected={nth === active}
            onMouseDown={(event) => {
              // Before the field loses the focus, which would close the list.
              event.preventDefault();
              choose(entity);
            }}
          >
            <EntitySummary entity={entity} />
          </div>
        ))}
      </div>
    </div>
  );
}
