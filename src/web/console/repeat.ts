import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";

const INTERVAL = 1500;
/** After each answer the page rests this many times as long as it took, so that a long ledger is not read nonstop. */
const REST = 10;

/** Loads something now, and again and again while the tab is shown. */
export function useRepeated<Value>(
  load: (signal: AbortSignal) => Promise<Value>,
  inputs: unknown[],
): { value?: Value | undefined; problem?: string } {
  const [state, setState] = useState<{ value?: Value | undefined; problem?: string }>({});
  useEffect(() => {
    const stale = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const look = async (isFirst = false) => {
      const started = performance.now();
      try {
        const value = isFirst || !document.hidden ? await load(stale.signal) : undefined;
        if (value !== undefined && !stale.signal.aborted) setState({ value });
      } catch (error) {
        if (!stale.signal.aborted) setState(({ value }) => ({ value, problem: messageOf(error) }));
      }
      // The first answer's time is mostly that of starting the reader.
      const rest = (performance.now() - started) * (isFirst ? 1 : REST);
      if (!stale.signal.aborted) timer = setTimeout(() => look(), Math.max(INTERVAL, rest));
    };
    void look(true);
    return () => {
      stale.abort();
      clearTimeout(timer);
    };
  }, inputs);
  return state;
}
