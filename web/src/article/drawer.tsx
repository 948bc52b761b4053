import { useState } from "preact/hooks";
import { citations, keyOf } from "../lib/facts.ts";
import { useApi } from "../lib/hooks.ts";
import { link } from "../lib/router.ts";
import { relationNamed, spaced } from "../lib/schema.ts";
import type { Article, Citation, Claim, Fact, FactChange } from "../lib/types.ts";
import { count, percent } from "../lib/words.ts";
import { Badges, Sentence, Source, Statement } from "../ui/claim.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Await, Empty, Paged } from "../ui/states.tsx";
import { Judge } from "./judge.tsx";
import { closeEvidence, shown } from "./shown.ts";
import { ArticleText, Byline } from "./text.tsx";

function InArticle({ citation }: { citation: Citation }) {
  const article = useApi<Article>(`documents/${citation.document}`, {}, false);
  return (
    <Await of={article}>
      {(data) => (
        <article>
          <h3>
            <a href={link("article", data.document, { at: citation.subject.start })}>
              {data.title ?? data.id}
            </a>
          </h3>
          <Byline article={data} />
          <ArticleText article={data} ends={citation} focus={citation.subject} />
        </article>
      )}
    </Await>
  );
}

/** Those that give the fact its status come first, and among them the latest. */
function inOrder(cited: Citation[], { status }: Claim) {
  const agrees = (own: Citation) => Number(own.status === status);
  return cited.toSorted(
    (a, b) => agrees(b) - agrees(a) || (b.date ?? "").localeCompare(a.date ?? ""),
  );
}

function Sentences({ claim, cited }: { claim: Claim; cited: Citation[] }) {
  const [sorted] = useState(() => inOrder(cited, claim));
  const [chosen, setChosen] = useState(sorted[0]);
  if (!chosen) return <Empty title="This fact is no longer in the graph" />;
  return (
    <div class="evidence">
      <section aria-label="Sentences">
        <h3 class="label">
          {count(cited.length, "sentence")} in{" "}
          {count(new Set(cited.map((own) => own.document)).size, "article")}
        </h3>
        <Paged items={sorted} first={20}>
          {(some) =>
            some.map((own) => (
              <div key={keyOf(own)} class="quote" data-chosen={own === chosen}>
                <button type="button" aria-pressed={own === chosen} onClick={() => setChosen(own)}>
                  <Sentence of={own} />
                  <Source of={own} />
                  <small>
                    {own.confidence > 0 && `${percent(own.confidence)} sure `}
                    {own.relation !== claim.relation && `· implied by “${spaced(own.relation)}” `}
                    <Badges status={own.status} />
                  </small>
                </button>
                {relationNamed(own.relation) && <Judge citation={own} />}
              </div>
            ))
          }
        </Paged>
      </section>
      <section aria-label="Article">
        <InArticle citation={chosen} />
      </section>
    </div>
  );
}

function LookedUp({ change }: { change: FactChange }) {
  const facts = useApi<Fact[]>(
    "facts",
    { about: change.subject, relation: change.relation },
    false,
  );
  const cited = (all: Fact[]) =>
    all.filter((own) => own.iri.endsWith(change.fact)).flatMap(citations);
  return <Await of={facts}>{(all) => <Sentences claim={change} cited={cited(all)} />}</Await>;
}

export function EvidenceDrawer() {
  const open = shown.value;
  if (!open) return null;
  return (
    <Dialog kind="drawer" title={<Statement claim={open.claim} />} close={closeEvidence}>
      {open.cited ? (
        <Sentences claim={open.claim} cited={open.cited} />
      ) : (
        <LookedUp change={open.claim} />
      )}
    </Dialog>
  );
}
