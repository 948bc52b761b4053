import { recall, retry, savedCount, unsaved } from "../lib/outbox.ts";
import { count } from "../lib/words.ts";

export function SavingState() {
  const pending = unsaved.value.filter((own) => own.state !== "failed").length;
  const saved = savedCount.value > 0 && !unsaved.value.length;
  return (
    <span class={pending ? "saving busy" : "saving"} role="status">
      {pending ? `Saving ${count(pending, "verdict")}…` : saved && "All saved"}
    </span>
  );
}

export function SavingFailures() {
  const failed = unsaved.value.filter((own) => own.state === "failed");
  if (!failed.length) return null;
  return (
    <div class="problem" role="alert">
      <span>
        {count(failed.length, "verdict")} not saved:{" "}
        {[...new Set(failed.map((own) => own.error))].join("; ")}
      </span>
      <button type="button" onClick={retry}>
        Try again
      </button>
      <button type="button" onClick={() => failed.forEach(recall)}>
        Discard
      </button>
    </div>
  );
}
