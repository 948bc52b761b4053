import type { ComponentType } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { EvidenceDrawer } from "./article/drawer.tsx";
import { closeEvidence } from "./article/shown.ts";
import { reason } from "./lib/api.ts";
import { useApi } from "./lib/hooks.ts";
import { resume } from "./lib/outbox.ts";
import { route } from "./lib/router.ts";
import { entityBase, relations } from "./lib/schema.ts";
import { locked } from "./lib/token.ts";
import type { Relation } from "./lib/types.ts";
import { ArticlePage } from "./pages/article.tsx";
import { EntityPage } from "./pages/entity.tsx";
import { HomePage } from "./pages/home.tsx";
import { PathsPage } from "./pages/paths.tsx";
import { RelationsPage } from "./pages/relations.tsx";
import { ReviewPage } from "./pages/review.tsx";
import { SearchPage } from "./pages/search.tsx";
import { SparqlPage } from "./pages/sparql.tsx";
import { TeachPage } from "./pages/teach.tsx";
import { Unlock } from "./pages/unlock.tsx";
import { closeReport, Report } from "./ui/changes.tsx";
import { Masthead } from "./ui/masthead.tsx";
import { SavingFailures } from "./ui/saving.tsx";
import { Await, Empty, Problem } from "./ui/states.tsx";

const PAGES = new Map<string, ComponentType<{ id: string }>>([
  ["", HomePage],
  ["search", SearchPage],
  ["entity", EntityPage],
  ["article", ArticlePage],
  ["paths", PathsPage],
  ["review", ReviewPage],
  ["teach", TeachPage],
  ["relations", RelationsPage],
  ["sparql", SparqlPage],
]);

function Page({ page, id }: { page: string; id: string }) {
  const [error, retry] = useErrorBoundary((caught) => console.error(caught));
  const Chosen = PAGES.get(page);
  if (error)
    return <Problem error={`This page could not be shown: ${reason(error)}`} retry={retry} />;
  return Chosen ? <Chosen id={id} /> : <Empty title="There is no such page" />;
}

function Workspace() {
  const now = route.value;
  const main = useRef<HTMLElement>(null);
  const arrived = useRef(now);
  const schema = useApi<{ base: string; relations: Relation[] }>("schema");
  const isReady = relations.value.length > 0;
  useLayoutEffect(() => {
    if (!schema.data) return;
    relations.value = schema.data.relations;
    entityBase.value = schema.data.base;
  }, [schema.data]);
  useEffect(() => void resume(), []);
  useLayoutEffect(() => {
    closeEvidence();
    closeReport();
    scrollTo(0, 0);
    // A screen reader then starts at the new page.
    if (now !== arrived.current) main.current?.focus({ preventScroll: true });
  }, [now]);
  const page = <Page key={`${now.page}/${now.id}`} page={now.page} id={now.id} />;
  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Masthead />
      <main ref={main} tabIndex={-1}>
        <SavingFailures />
        {isReady ? page : <Await of={schema}>{() => null}</Await>}
      </main>
      <Report />
      <EvidenceDrawer />
    </>
  );
}

export const App = () => (locked.value ? <Unlock /> : <Workspace />);
