import type { ComponentChildren } from "preact";
import { relations, spaced } from "../lib/schema.ts";

export const Form = (props: {
  submit: () => void;
  class?: string;
  children: ComponentChildren;
}) => (
  <form
    class={props.class ?? "stack"}
    onSubmit={(event) => {
      event.preventDefault();
      props.submit();
    }}
  >
    {props.children}
  </form>
);

interface Control {
  label: string;
  value: string;
  set: (value: string) => void;
  required?: boolean;
}

interface FieldProps extends Control {
  type?: "text" | "date" | "url" | "search" | "password";
  placeholder?: string;
  pattern?: string;
  autofocus?: boolean;
}

export const Field = ({ label, set, type = "text", ...rest }: FieldProps) => (
  <label class="field">
    <span>{label}</span>
    <input
      type={type as "text"}
      autocomplete="off"
      {...rest}
      onInput={(event) => set(event.currentTarget.value)}
    />
  </label>
);

export const Choice = ({ label, set, options, ...rest }: Control & { options: string[][] }) => (
  <label class="field">
    <span>{label}</span>
    <select {...rest} onChange={(event) => set(event.currentTarget.value)}>
      {options.map(([value, words]) => (
        <option key={value} value={value}>
          {words ?? value}
        </option>
      ))}
    </select>
  </label>
);

export const RelationChoice = ({ none, ...rest }: Omit<Control, "label"> & { none: string }) => (
  <Choice
    label="Relation"
    options={[["", none], ...relations.value.map(({ name }) => [name, spaced(name)])]}
    {...rest}
  />
);

export const Tick = (props: {
  on: boolean;
  set: (on: boolean) => void;
  children: ComponentChildren;
}) => (
  <label class="tick">
    <input
      type="checkbox"
      checked={props.on}
      onChange={(event) => props.set(event.currentTarget.checked)}
    />
    <span>{props.children}</span>
  </label>
);
