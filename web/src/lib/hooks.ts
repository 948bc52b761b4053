import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { get, reason, writes } from "./api.ts";
import { type Parameters, withQuery } from "./router.ts";

export interface Loaded<T> {
  data?: T;
  error?: string;
  retry: () => void;
}

/**
 * Reads from the API, unless `path` is null. After a write it reads again, with the old answer
 * left on screen meanwhile; `live: false` keeps the first answer.
 */
export function useApi<T>(path: string | null, parameters?: Parameters, live = true): Loaded<T> {
  const key = path === null ? null : withQuery(path, parameters);
  const version = live ? writes.value : 0;
  const [attempt, setAttempt] = useState(0);
  const [state, setState] = useState<{ key?: string; data?: T; error?: string }>({});
  useEffect(() => {
    if (key === null) return;
    const control = new AbortController();
    get<T>(key, {}, control.signal).then(
      (data) => control.signal.aborted || setState({ key, data }),
      (error) => control.signal.aborted || setState({ key, error: reason(error) }),
    );
    return () => control.abort();
  }, [key, version, attempt]);
  const retry = () => {
    setState({});
    setAttempt(attempt + 1);
  };
  return state.key === key ? { ...state, retry } : { retry };
}

/** Runs one slow job at a time, and keeps its failure to be shown. */
export function useJob() {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const running = useRef(false);
  const run = async (job: () => Promise<unknown>) => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await job();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: reason(error) });
    } finally {
      running.current = false;
    }
  };
  return { ...state, run };
}

export type Job = ReturnType<typeof useJob>;

/** The value, once it has stopped changing. */
export function useSettled<T>(value: T, milliseconds = 180) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

/** Single keys, except while someone types or a dialog is open. */
export function useKeys(actions: Record<string, () => void>) {
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent) => {
      const action = actions[event.key.toLowerCase()];
      const typing = (event.target as Element).closest(
        "input, textarea, select, [contenteditable]",
      );
      if (!action || typing || event.repeat || document.querySelector("dialog[open]")) return;
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · factloom`;
  }, [title]);
}
