import { useApi, useTitle } from "../lib/hooks.ts";
import { link, route } from "../lib/router.ts";
import type { Entity, Hit } from "../lib/types.ts";
import { count } from "../lib/words.ts";
import { EntityList } from "../ui/claim.tsx";
import { Hits } from "../ui/hits.tsx";
import { Await, Empty, Paged } from "../ui/states.tsx";

const MOST = 200;

export function SearchPage() {
  const q = route.value.query.get("q")?.trim() ?? "";
  useTitle(q || "Search");
  const hits = useApi<Hit[]>(q ? "search" : null, { q, limit: MOST });
  const entities = useApi<Entity[]>(q ? "entities" : null, { q });
  if (!q)
    return (
      <Empty title="Search the articles">Type words, a “quoted phrase” or a name above.</Empty>
    );
  const found = hits.data?.length;
  return (
    <div class="stack">
      <h1>Results for {q}</h1>
      <div class="columns results">
        <section aria-label="Articles">
          <h2 class="label">
            {found === MOST && "The best "}
            {found ? count(found, "article") : "Articles"}
          </h2>
          <Await of={hits}>
            {(all) => (
              <Hits
                hits={all}
                address={(hit) => link("article", hit.document, { find: hit.snippet })}
              />
            )}
          </Await>
        </section>
        <section class="card" aria-label="Entities">
          <h2 class="label">Entities</h2>
          <Await of={entities}>
            {(all) =>
              all.length ? (
                <Paged items={all} first={6}>
                  {(shown) => <EntityList entities={shown} />}
                </Paged>
              ) : (
                <p class="muted">No entity has such a name.</p>
              )
            }
          </Await>
        </section>
      </div>
    </div>
  );
}
