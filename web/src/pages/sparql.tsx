import { useEffect, useRef, useState } from "preact/hooks";
import { reason } from "../lib/api.ts";
import { useApi, useTitle } from "../lib/hooks.ts";
import { type Answer, ask } from "../sparql/ask.ts";
import { Editor } from "../sparql/editor.tsx";
import { Results } from "../sparql/results.tsx";
import { Await, Busy, Empty, Problem } from "../ui/states.tsx";

const DRAFT = "factloom.query";
const FIRST = `# Who leads what?
SELECT ?who ?what WHERE {
  ?person rel:leads ?body ; rdfs:label ?who .
  ?body rdfs:label ?what .
}
LIMIT 100
`;

/** A shipped query starts with the question that it answers. */
const question = (query: string) => /^#\s*(.+?[.?])(\s|$)/.exec(query)?.[1];

export function SparqlPage() {
  useTitle("SPARQL");
  const shipped = useApi<{ name: string; query: string }[]>("queries", {}, false);
  const [text, setText] = useState(() => sessionStorage.getItem(DRAFT) ?? FIRST);
  const [state, setState] = useState<{ busy?: boolean; answer?: Answer; error?: string }>({});
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);

  const edit = (query: string) => {
    setText(query);
    sessionStorage.setItem(DRAFT, query);
  };
  const stop = () => {
    running.current?.abort();
    setState({});
  };
  const run = (query: string) => {
    running.current?.abort();
    running.current = new AbortController();
    const { signal } = running.current;
    edit(query);
    setState({ busy: true });
    ask(query, signal).then(
      (answer) => signal.aborted || setState({ answer }),
      (error) => signal.aborted || setState({ error: reason(error) }),
    );
  };
  return (
    <>
      <header class="heading">
        <div>
          <h1>SPARQL</h1>
          <p class="muted">
            Ask the graph anything. The usual prefixes, such as rel:, fl: and rdfs:, are declared
            for you.
          </p>
        </div>
      </header>
      <div class="columns asking">
        <section class="card" aria-label="Ready-made queries">
          <h2 class="label">Ready-made queries</h2>
          <Await of={shipped}>
            {(all) => (
              <ul class="rows shipped">
                {all.map(({ name, query }) => (
                  <li key={name}>
                    <button
                      type="button"
                      class="line"
                      aria-pressed={query === text}
                      onClick={() => run(query)}
                    >
                      <b class="capital">{name.replaceAll("-", " ")}</b>
                      <small>{question(query)}</small>
                    </button>
                  </li>
                ))}
              </ul>
            )}
          </Await>
        </section>
        <div class="stack">
          <Editor text={text} edit={edit} run={run} />
          <div class="row">
            <button type="button" class="primary" onClick={() => run(text)}>
              Run
            </button>
            {state.busy ? (
              <button type="button" onClick={stop}>
                Stop
              </button>
            ) : (
              <small>or press Ctrl+Enter</small>
            )}
          </div>
          {state.busy && <Busy>Running…</Busy>}
          {state.error && <Problem error={state.error} />}
          {state.answer && <Results answer={state.answer} />}
          {!Object.keys(state).length && (
            <Empty title="No results yet">Run this query, or choose a ready-made one.</Empty>
          )}
        </div>
      </div>
    </>
  );
}
