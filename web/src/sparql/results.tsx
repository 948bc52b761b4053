import { useJob } from "../lib/hooks.ts";
import { link } from "../lib/router.ts";
import { entityBase } from "../lib/schema.ts";
import { count } from "../lib/words.ts";
import { Empty, Paged, Progress } from "../ui/states.tsx";
import { type Answer, download, ROW_FORMATS, type Term, TRIPLE_FORMATS } from "./ask.ts";

function Cell({ term }: { term?: Term }) {
  const isEntity = term?.type === "uri" && term.value.startsWith(entityBase.value);
  return <td>{isEntity ? <a href={link("entity", term.value)}>{term.value}</a> : term?.value}</td>;
}

function Body({ answer }: { answer: Answer }) {
  if (answer.kind === "boolean") return <Empty title={answer.value ? "Yes" : "No"} />;
  if (answer.kind === "triples") {
    return (
      <Paged items={answer.lines} first={100}>
        {(shown) => <pre>{shown.join("\n")}</pre>}
      </Paged>
    );
  }
  if (!answer.rows.length) return <Empty title="Nothing matches this query" />;
  return (
    <Paged items={answer.rows} first={100}>
      {(shown) => (
        <div class="table">
          <table>
            <thead>
              <tr>
                {answer.names.map((name) => (
                  <th key={name} scope="col">
                    {name}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {shown.map((row, nth) => (
                <tr key={nth}>
                  {answer.names.map((name) => (
                    <Cell key={name} term={Object.hasOwn(row, name) ? row[name] : undefined} />
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Paged>
  );
}

export function Results({ answer }: { answer: Answer }) {
  const job = useJob();
  return (
    <section class="card stack" aria-label="Results">
      <div class="row spread">
        <h2 aria-live="polite">
          {answer.kind === "rows" && count(answer.rows.length, "row")}
          {answer.kind === "triples" && count(answer.lines.length, "triple")}
          {answer.kind === "boolean" && "Answer"}
        </h2>
        <div class="row">
          <small>Download</small>
          {(answer.kind === "triples" ? TRIPLE_FORMATS : ROW_FORMATS).map(
            ([name, ending, type]) => (
              <button
                key={name}
                type="button"
                class="chip"
                aria-label={`Download ${name}`}
                onClick={() => job.run(() => download(answer.query, ending, type))}
              >
                {name}
              </button>
            ),
          )}
        </div>
      </div>
      <Progress job={job}>Preparing the file…</Progress>
      <Body answer={answer} />
    </section>
  );
}
