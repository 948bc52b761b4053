import { useMemo, useState } from "preact/hooks";
import { get } from "../lib/api.ts";
import { useJob } from "../lib/hooks.ts";
import { link } from "../lib/router.ts";
import type { Entity, Fact } from "../lib/types.ts";
import { count, number } from "../lib/words.ts";
import { Choice } from "../ui/form.tsx";
import { Empty, Problem } from "../ui/states.tsx";
import { Canvas } from "./canvas.tsx";
import { neighbours, type Tie, vertices } from "./network.ts";

/** How many neighbours each expansion adds. */
const STEP = 10;

export function Neighbourhood({ entity, facts }: { entity: Entity; facts: Fact[] }) {
  const own = useMemo(() => neighbours(entity.iri, facts), [entity.iri, facts]);
  const [opened, setOpened] = useState<Record<string, { all: Tie[]; most: number }>>({});
  const [picked, setPicked] = useState(entity.iri);
  const job = useJob();
  const state: typeof opened = useMemo(
    () => ({ ...opened, [entity.iri]: { all: own, most: opened[entity.iri]?.most ?? STEP } }),
    [opened, own, entity.iri],
  );
  const ties = useMemo(
    () => Object.values(state).flatMap(({ all, most }) => all.slice(0, most)),
    [state],
  );
  if (!own.length) return <Empty title="No ties to other entities" />;

  const nodes = vertices(ties).sort((a, b) => a.label.localeCompare(b.label));
  const chosen = nodes.some((node) => node.id === picked) ? picked : entity.iri;
  const known = state[chosen];
  const expand = (iri: string) =>
    job.run(async () => {
      setPicked(iri);
      const all = state[iri]?.all ?? neighbours(iri, await get<Fact[]>("facts", { about: iri }));
      setOpened({ ...opened, [iri]: { all, most: (state[iri]?.most ?? 0) + STEP } });
    });
  const reset = () => {
    setOpened({});
    setPicked(entity.iri);
  };
  return (
    <>
      <Canvas ties={ties} main={[entity.iri]} tap={expand} />
      <div class="row controls">
        <Choice
          label="Entity in the graph"
          value={chosen}
          set={setPicked}
          options={nodes.map((node) => [node.id, node.label])}
        />
        <button
          type="button"
          disabled={job.busy || (known && known.most >= known.all.length)}
          onClick={() => expand(chosen)}
        >
          Expand
        </button>
        {chosen !== entity.iri && (
          <a class="button" href={link("entity", chosen)}>
            Open
          </a>
        )}
        {Object.keys(opened).length > 0 && (
          <button type="button" onClick={reset}>
            Reset
          </button>
        )}
      </div>
      <small role="status">
        {known &&
          `Showing ${number(Math.min(known.most, known.all.length))} of ${count(known.all.length, "neighbour")}. `}
        Click an entity to expand it, or a line for its evidence. Drag to move about.
      </small>
      {job.error && <Problem error={job.error} />}
    </>
  );
}
