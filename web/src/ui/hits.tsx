import type { Hit } from "../lib/types.ts";
import { day } from "../lib/words.ts";
import { Marked } from "./claim.tsx";
import { Empty, Paged } from "./states.tsx";

export function Hits({ hits, address }: { hits: Hit[]; address: (hit: Hit) => string }) {
  if (!hits.length) {
    return (
      <Empty title="No article has all of these words">
        Try fewer words, or end one with * to match all that start so.
      </Empty>
    );
  }
  return (
    <Paged items={hits} first={20}>
      {(shown) => (
        <ol class="hits">
          {shown.map((hit) => (
            <li key={hit.document}>
              {hit.date && <small>{day(hit.date)}</small>}
              <h3>
                <a href={address(hit)}>{hit.title ?? hit.id}</a>
              </h3>
              <p class="sentence">
                <Marked text={hit.snippet} marks={hit.marks} />
              </p>
            </li>
          ))}
        </ol>
      )}
    </Paged>
  );
}
