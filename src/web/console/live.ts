import { createParser } from "eventsource-parser";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";
import type { Snapshot } from "../../doors/console/protocol.ts";
import { send } from "./api.ts";

const RETRY = 1000;
const HIDDEN_INTERVAL = 5000;

/** How far the server's clock is ahead of this device's. */
let skew = 0;

export const serverNow = (): number => Date.now() + skew;

/** The server's time, drawn afresh every second. */
export function useNow(): number {
  const [, redraw] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => redraw(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return serverNow();
}

export interface Live {
  snapshot?: Snapshot;
  /** Why the snapshot may be out of date. */
  problem?: string;
}

export function useLive(): Live {
  const [live, setLive] = useState<Live>({});
  useEffect(() => {
    const ended = new AbortController();
    const take = (snapshot: Snapshot) => {
      skew = snapshot.now - Date.now();
      setLive({ snapshot });
    };
    (async () => {
      while (!ended.signal.aborted) {
        await follow(take, ended.signal).catch((error) => setLive((last) => ({ ...last, problem: messageOf(error) })));
        await pause(document.hidden ? HIDDEN_INTERVAL : RETRY);
      }
    })();
    return () => ended.abort();
  }, []);
  return live;
}

/** A browser keeps six connections to a server, so a hidden tab takes one snapshot and lets go of its own. */
async function follow(take: (snapshot: Snapshot) => void, signal: AbortSignal): Promise<void> {
  const response = await send("live", {}, signal);
  const reader = (response.body as NonNullable<Response["body"]>).pipeThrough(new TextDecoderStream()).getReader();
  const parser = createParser({
    onEvent({ event, data }) {
      if (event === "problem") throw new Error(data);
      take(JSON.parse(data));
    },
  });
  let taken = false;
  try {
    while (!(taken && document.hidden)) {
      const { done, value } = await reader.read().catch(() => ({ done: true, value: undefined }) as const);
      if (done) throw new Error("The connection to the gate was lost.");
      parser.feed(value);
      taken = value.endsWith("\n\n");
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

/** Ends early when the tab is shown or hidden. */
function pause(milliseconds: number): Promise<unknown> {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(milliseconds);
    signal.onabort = resolve;
    document.addEventListener("visibilitychange", resolve, { signal });
  });
}
