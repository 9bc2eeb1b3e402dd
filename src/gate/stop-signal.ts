import { setMaxListeners } from "node:events";
import { type Decision, decide } from "../base/decision.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { type Lineage, lineageOf, obstacleFinding, stopOf, timeToStop } from "../ledger/standing.ts";

/** Aborts, with a `Decision` as its reason, when a run's work in flight must stop. `listen` says when to look again. */
export async function stopSignal(
  ledger: Ledger,
  run: string,
  listen: (look: (changed: boolean) => Promise<void>) => void,
): Promise<AbortSignal> {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  let due = { date: 0, steady: 0 };
  const isDue = () => ledger.clock() >= due.date || performance.now() >= due.steady;
  const look = async (changed: boolean) => {
    if (controller.signal.aborted || !(changed || isDue())) return;
    const { stop, left } = await ledger.read((view, now) => {
      const lineage = lineageOf(view, run);
      return { stop: stopAt(lineage, now), left: timeToStop(lineage, now) };
    });
    if (typeof stop === "number") due = { date: stop, steady: performance.now() + left };
    else controller.abort(stop);
  };
  await look(true);
  listen(look);
  return controller.signal;
}

/** The decision that stops work in flight, or else the time at which there may next be one. */
export function stopAt(lineage: Lineage, now: number): Decision | number {
  const stop = stopOf(lineage, now);
  return typeof stop === "number" ? stop : decide([obstacleFinding(stop, lineage[0])]);
}
