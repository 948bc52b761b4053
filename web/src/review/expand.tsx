import { write } from "../lib/api.ts";
import { useJob } from "../lib/hooks.ts";
import { flush } from "../lib/outbox.ts";
import { announce } from "../ui/changes.tsx";
import { Progress } from "../ui/states.tsx";

export function Expand() {
  const job = useJob();
  const expand = async () => {
    await flush();
    announce("What re-expanding changed", await write("expand", {}));
  };
  return (
    <section class="card stack" aria-label="Re-expand">
      <h2>Learn from your verdicts</h2>
      <p class="muted">Gather each relation’s exemplars afresh, and see which facts come and go.</p>
      <button type="button" class="primary" disabled={job.busy} onClick={() => job.run(expand)}>
        Re-expand
      </button>
      <Progress job={job}>Re-expanding. This can take a while…</Progress>
    </section>
  );
}
