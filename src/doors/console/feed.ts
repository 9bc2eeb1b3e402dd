import { messageOf } from "../../base/errors.ts";
import type { Gatekeeper } from "../../gate/gatekeeper.ts";
import type { EventStream } from "../http/event-stream.ts";
import type { Snapshot } from "./protocol.ts";

/** Requests and leases lapse with no change to any row. */
const REFRESH = 1000;
/** After each look the feed rests this many times as long as the look took, so that admissions keep the process. */
const REST = 10;

/** Sends a snapshot whenever it changes, for as long as `assertSignedIn` passes. Returns the way to stop. */
export function feed(
  { watcher }: Gatekeeper,
  snapshot: () => Promise<Snapshot>,
  events: EventStream,
  assertSignedIn: () => Promise<unknown>,
): () => void {
  let sent = "";
  let stale = false;
  let restUntil = 0;
  const look = async (changed: boolean) => {
    const started = performance.now();
    stale ||= changed || started > restUntil + REFRESH;
    if (!stale || started < restUntil) return;
    stale = false;
    try {
      await assertSignedIn();
      const { now, ...state } = await snapshot();
      const text = JSON.stringify(state);
      if (text !== sent) events.send(`{"now":${now},${text.slice(1)}`);
      sent = text;
    } catch (error) {
      events.send(messageOf(error), { event: "problem" });
      events.end();
    }
    restUntil = performance.now() + (performance.now() - started) * REST;
  };
  void look(true);
  return watcher.listen(look);
}
