import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Job, Loaded } from "../lib/hooks.ts";
import { number } from "../lib/words.ts";

export const Busy = ({ children = "Loading…" }: { children?: ComponentChildren }) => (
  <p class="busy" role="status">
    {children}
  </p>
);

export const Empty = ({ title, children }: { title: string; children?: ComponentChildren }) => (
  <div class="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);

export const Problem = ({ error, retry }: { error: string; retry?: () => void }) => (
  <div class="problem" role="alert">
    <span>{error}</span>
    {retry && (
      <button type="button" onClick={retry}>
        Try again
      </button>
    )}
  </div>
);

export function Await<T>({
  of,
  children,
}: {
  of: Loaded<T>;
  children: (data: T) => ComponentChildren;
}) {
  if (of.error) return <Problem error={of.error} retry={of.retry} />;
  return of.data === undefined ? <Busy /> : children(of.data);
}

export function Progress({ job, children }: { job: Job; children: string }) {
  if (job.error) return <Problem error={job.error} />;
  return job.busy ? <Busy>{children}</Busy> : null;
}

/** The start of a long list, and a button for more of it. */
export function Paged<T>(props: {
  items: T[];
  first: number;
  children: (shown: T[]) => ComponentChildren;
}) {
  const [most, setMost] = useState(props.first);
  const left = props.items.length - most;
  return (
    <>
      {props.children(props.items.slice(0, most))}
      {left > 0 && (
        <button type="button" class="plain more" onClick={() => setMost(Math.max(most * 3, 30))}>
          Show more ({number(left)})
        </button>
      )}
    </>
  );
}
