import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { FactForm } from "../article/fact-form.tsx";
import { useMarks } from "../article/marks.tsx";
import { showCitation } from "../article/shown.ts";
import { TeachForm } from "../article/teach-form.tsx";
import { ArticleText, Byline } from "../article/text.tsx";
import { claimOf, keyOf } from "../lib/facts.ts";
import { useApi, useTitle } from "../lib/hooks.ts";
import { flush, post } from "../lib/outbox.ts";
import { go, link, route } from "../lib/router.ts";
import { occurrences } from "../lib/spans.ts";
import type { Article, Verdict } from "../lib/types.ts";
import { count } from "../lib/words.ts";
import { Statement } from "../ui/claim.tsx";
import { Await, Empty } from "../ui/states.tsx";

function Reader({ article }: { article: Article }) {
  useTitle(article.title ?? article.id);
  const { query } = route.value;
  const marks = useMarks(article);
  const [teaching, setTeaching] = useState(query.has("teach"));
  const focus = useMemo(() => {
    const at = Number(query.get("at"));
    return query.has("at")
      ? { start: at, end: at }
      : occurrences(article.text, query.get("find") ?? "")[0];
  }, [query, article.text]);
  const form = useRef<HTMLElement>(null);
  const isMarked = !!marks.pair;
  // On a phone the form is below the article, however long that is.
  useEffect(() => {
    if (isMarked) form.current?.scrollIntoView({ block: "nearest" });
  }, [isMarked]);
  const add = (verdict: Verdict) => {
    post([verdict], article.id, marks.words("subject"));
    flush();
    marks.clear();
    if (verdict.relation === query.get("relation")) go(link("teach", verdict.relation));
  };
  const cited = article.evidence.map((own) => ({ ...own, document: article.document }));
  return (
    <div class="columns reader">
      <article>
        <h1>{article.title ?? article.id}</h1>
        <Byline article={article} />
        <small class="hint">
          Tap two mentions in one sentence to {teaching ? "teach a relation" : "add a fact"}.
        </small>
        <ArticleText article={article} ends={marks.ends} focus={focus} mark={marks.mark} />
      </article>
      <aside class="stack">
        <section ref={form} class="card stack" aria-label="Mark a fact">
          <div class="tabs">
            <button type="button" aria-pressed={!teaching} onClick={() => setTeaching(false)}>
              Add a missed fact
            </button>
            <button type="button" aria-pressed={teaching} onClick={() => setTeaching(true)}>
              Teach a new relation
            </button>
          </div>
          <p class="muted">Click two mentions in one sentence, or select any words.</p>
          {teaching ? (
            <TeachForm article={article} marks={marks} />
          ) : (
            <FactForm article={article} marks={marks} first={query.get("relation")} save={add} />
          )}
        </section>
        <section class="card" aria-label="Statements">
          <h2 class="label">{count(cited.length, "statement")} in this article</h2>
          {!cited.length && <Empty title="None was found" />}
          <ul class="rows">
            {cited.map((own) => (
              <li key={keyOf(own)}>
                <button type="button" class="line" onClick={() => showCitation(own)}>
                  <Statement claim={claimOf(own)} />
                </button>
              </li>
            ))}
          </ul>
        </section>
      </aside>
    </div>
  );
}

export function ArticlePage({ id }: { id: string }) {
  const article = useApi<Article>(`documents/${encodeURIComponent(id)}`);
  return <Await of={article}>{(data) => <Reader article={data} />}</Await>;
}
