import { useLayoutEffect, useState } from "preact/hooks";
import { useKeys } from "../lib/hooks.ts";
import { go, link, route } from "../lib/router.ts";
import { Form } from "./form.tsx";
import { Picker } from "./picker.tsx";
import { SavingState } from "./saving.tsx";

const SECTIONS = {
  "": "Overview",
  paths: "Paths",
  review: "Review",
  teach: "Teach",
  relations: "Relations",
  sparql: "SPARQL",
};

export const Brand = () => (
  <a class="brand" href="#/">
    <svg viewBox="0 0 24 24" aria-hidden="true">
      <rect width="24" height="24" rx="5" />
      <path d="M9 5v14M15 5v14M5 9h14M5 15h14" />
    </svg>
    factloom
  </a>
);

export function Masthead() {
  const now = route.value;
  const [text, setText] = useState("");
  useLayoutEffect(() => setText(now.page === "search" ? (now.query.get("q") ?? "") : ""), [now]);
  useKeys({ "/": () => document.getElementById("search")?.focus() });
  return (
    <header class="masthead">
      <Brand />
      <nav aria-label="Sections">
        {Object.entries(SECTIONS).map(([page, name]) => (
          <a key={page} href={link(page)} aria-current={now.page === page ? "page" : undefined}>
            {name}
          </a>
        ))}
      </nav>
      <SavingState />
      <search>
        <Form submit={() => go(link("search", undefined, { q: text.trim() }))}>
          <Picker
            id="search"
            label="Search"
            placeholder="Search articles and entities"
            text={text}
            type={setText}
            pick={({ iri }) => go(link("entity", iri))}
          />
        </Form>
      </search>
    </header>
  );
}
