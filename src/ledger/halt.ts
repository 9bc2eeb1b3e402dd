import { plural } from "../base/text.ts";
import { enact, saveRun } from "./chain.ts";
import type { Flight, Run, Streak, Tx } from "./tables.ts";

/**
 * Calls sent together reach the gate a moment apart, and must count once. So the gate keeps a counted refusal back
 * for this many milliseconds: whatever arrives meanwhile cannot be a reaction to it.
 */
export const TOGETHER = 8;

const MAX_SETBACKS = 3;
const MAX_TOOLS = 100;

/** The streak with one more, or undefined if this call was in flight with the last one counted. */
function lengthen(streak: Streak | undefined, tool: string, flight: Flight): Streak | undefined {
  if (streak && flight.from < streak.until && streak.from < flight.until) return undefined;
  return { tool, count: (streak?.count ?? 0) + 1, ...flight };
}

function saveOrHalt(tx: Tx, run: Run, now: number, reason: string | false): void {
  if (!reason || run.paused) saveRun(tx, run);
  else enact(tx, { ...run, paused: { at: now, by: "halt", reason } }, now, { kind: "pause", by: "halt", reason });
}

export function countRefusal(tx: Tx, run: Run, tool: string, limit: number, flight: Flight, now: number): void {
  const before = run.strikes.find((strike) => strike.tool === tool);
  const streak = lengthen(before, tool, flight);
  if (!streak) return;
  const strikes = [...run.strikes.filter((strike) => strike !== before).slice(1 - MAX_TOOLS), streak];
  const reason = streak.count >= limit && `halted after ${plural(streak.count, "refusal")} of \`${tool}\``;
  saveOrHalt(tx, { ...run, strikes }, now, reason);
}

/** Counts a rejection or a budget refusal. */
export function countSetback(tx: Tx, run: Run, tool: string, flight: Flight, now: number): void {
  const setbacks = lengthen(run.setbacks, tool, flight);
  if (!setbacks) return;
  const reason =
    setbacks.count >= MAX_SETBACKS && `halted after ${setbacks.count} rejections or budget refusals in a row`;
  saveOrHalt(tx, { ...run, setbacks }, now, reason);
}

export function countAllowed(tx: Tx, run: Run, tool: string): void {
  if (!run.setbacks && !run.strikes.some((strike) => strike.tool === tool)) return;
  saveRun(tx, { ...run, strikes: run.strikes.filter((strike) => strike.tool !== tool), setbacks: undefined });
}
