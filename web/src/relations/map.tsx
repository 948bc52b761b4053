import { useMemo, useState } from "preact/hooks";
import { showCitation } from "../article/shown.ts";
import { spaced } from "../lib/schema.ts";
import type { Point, Portrait } from "../lib/types.ts";
import { Sentence, Source } from "../ui/claim.tsx";
import { Empty } from "../ui/states.tsx";

const [WIDTH, HEIGHT, MARGIN] = [720, 440, 16];
const RIVAL_COLOURS = ["organisation", "place", "title", "date"];

export const rivalColour = (nth: number) => `var(--${RIVAL_COLOURS[nth % RIVAL_COLOURS.length]})`;

function scale(values: number[], size: number) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return (value: number) =>
    MARGIN + (high > low ? (value - low) / (high - low) : 0.5) * (size - 2 * MARGIN);
}

export function PairMap({ portrait: { relation, contrastive, map } }: { portrait: Portrait }) {
  const [at, setAt] = useState(-1);
  const points = useMemo(() => {
    const across = scale(
      map.map((own) => own.x),
      WIDTH,
    );
    const down = scale(
      map.map((own) => own.y),
      HEIGHT,
    );
    return map
      .map((own) => ({ ...own, x: across(own.x), y: down(own.y) }))
      .sort((a, b) => a.x - b.x);
  }, [map]);
  if (!points.length) return <Empty title="There are no pairs to map" />;

  const colours = new Map([
    [relation.name, "var(--accent)"],
    ...contrastive.map((name, nth) => [name, rivalColour(nth)] as const),
  ]);
  const rejected = `${relation.name}:rejected`;
  if (map.some((own) => own.relation === rejected) && !colours.has(rejected))
    colours.set(rejected, "var(--ink)");
  const colour = (point: Point) => colours.get(point.relation) ?? "var(--edge)";
  const chosen = points[at];
  const open = (point?: Point) =>
    point && point.document !== null && showCitation({ ...point, document: point.document });

  // The nearest point is taken, as the dots are too small to hit with a finger.
  const point = (event: MouseEvent) => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    const [x, y] = [
      ((event.clientX - box.x) / box.width) * WIDTH,
      ((event.clientY - box.y) / box.height) * HEIGHT,
    ];
    const distances = points.map((own) => Math.hypot(own.x - x, own.y - y));
    const least = Math.min(...distances);
    if (least < 24) setAt(distances.indexOf(least));
    return least < 24 ? points[distances.indexOf(least)] : undefined;
  };
  const press = (event: KeyboardEvent) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) setAt(Math.max(0, Math.min(points.length - 1, at + step)));
    else if (event.key === "Enter") open(chosen);
    else return;
    event.preventDefault();
  };
  return (
    <>
      <div
        class="map"
        role="slider"
        tabIndex={0}
        aria-label="Pair on the map, from left to right"
        aria-valuemin={0}
        aria-valuemax={points.length}
        aria-valuenow={at + 1}
        aria-valuetext={chosen ? `${spaced(chosen.relation)}: ${chosen.sentence}` : "none"}
        onMouseMove={point}
        onClick={(event) => open(point(event))}
        onKeyDown={press}
      >
        <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} aria-hidden="true">
          {points.map((own, nth) => (
            <circle
              key={nth}
              cx={own.x}
              cy={own.y}
              r={own.origin ? 5 : 3.2}
              class={own.origin ? "exemplar" : "pair"}
              style={{ color: colour(own) }}
            />
          ))}
          {chosen && <circle cx={chosen.x} cy={chosen.y} r={9} class="chosen" />}
        </svg>
      </div>
      <div class="legend">
        {[...colours, ["other classes", "var(--edge)"]].map(([name = "", background]) => (
          <span key={name}>
            <span class="dot" style={{ background }} /> {spaced(name)}
          </span>
        ))}
      </div>
      <div class="pointed">
        {chosen ? (
          <>
            <p class="label">
              {spaced(chosen.relation)} ·{" "}
              {chosen.origin ? `${chosen.origin} exemplar` : "pair in an article"}
            </p>
            <Sentence of={chosen} />
            {chosen.document !== null && <Source of={chosen} />}
          </>
        ) : (
          <p class="muted">
            Pairs that lie close together are worded alike. Filled dots are exemplars, and rings are
            other pairs in the articles. Point at one, or use the arrow keys, to read it.
          </p>
        )}
      </div>
    </>
  );
}
