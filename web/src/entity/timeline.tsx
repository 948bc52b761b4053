import { useMemo, useState } from "preact/hooks";
import { showFact } from "../article/shown.ts";
import type { Fact } from "../lib/types.ts";
import { count, DATE, day } from "../lib/words.ts";
import { Statement } from "../ui/claim.tsx";
import { Empty, Paged } from "../ui/states.tsx";

interface Moment {
  date: string;
  what: string;
  fact: Fact;
}

/** A date that the text gives, and the first report of each status. */
function moments(fact: Fact): Moment[] {
  if (!fact.object_iri && DATE.test(fact.object)) return [{ date: fact.object, what: "", fact }];
  // An implied fact would repeat the one that implies it.
  const stated = fact.evidence.filter((own) => own.relation === fact.relation);
  const first = (dates: (string | undefined)[], what: string, own = fact) => {
    const [date] = dates.filter((one) => !!one).sort();
    return date ? [{ date, what, fact: own }] : [];
  };
  return [
    ...first(
      stated.map((own) => own.start),
      "began",
    ),
    ...first(
      stated.map((own) => own.end),
      "ended",
    ),
    ...[...Map.groupBy(stated, (own) => own.status)].flatMap(([status, group]) =>
      first(
        group.map((own) => own.date),
        "first reported",
        { ...fact, status },
      ),
    ),
  ];
}

const yearOf = (moment: Moment) => moment.date.slice(0, 4);

export function Timeline({ facts }: { facts: Fact[] }) {
  const all = useMemo(
    () => facts.flatMap(moments).sort((a, b) => b.date.localeCompare(a.date)),
    [facts],
  );
  const [year, setYear] = useState("");
  if (!all.length) return <Empty title="None of these facts has a date" />;
  const years = Map.groupBy(all.toReversed(), yearOf);
  const most = Math.max(...years.values().map((own) => own.length));
  return (
    <>
      {years.size > 1 && all.length > 12 && (
        <div class="years">
          {[...years].map(([own, { length }]) => (
            <button
              key={own}
              type="button"
              aria-pressed={year === own}
              aria-label={`${own}: ${count(length, "event")}`}
              title={count(length, "event")}
              onClick={() => setYear(year === own ? "" : own)}
            >
              <span style={{ height: `${3 + (45 * length) / most}px` }} />
              {own}
            </button>
          ))}
        </div>
      )}
      <Paged items={years.get(year)?.toReversed() ?? all} first={10}>
        {(shown) => (
          <ol class="timeline">
            {shown.map(({ date, what, fact }) => (
              <li key={fact.iri + what + fact.status}>
                <time dateTime={date}>{day(date)}</time>
                <button type="button" class="line" onClick={() => showFact(fact)}>
                  <span>
                    <Statement claim={fact} /> <small>{what}</small>
                  </span>
                </button>
              </li>
            ))}
          </ol>
        )}
      </Paged>
    </>
  );
}
