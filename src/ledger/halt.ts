import { plural } from "../base/text.ts";
import { enact, saveRun } from "./chain.ts";
import { runById } from "./standing.ts";
import type { Counts, Flight, Run, Streak, Tx, View } from "./tables.ts";

/**
 * Calls sent together reach the gate a moment apart, and must count once. So the gate keeps a counted refusal back
 * for this many milliseconds: whatever arrives meanwhile cannot be a reaction to it.
 */
export const TOGETHER = 8;

const MAX_SETBACKS = 3;
const MAX_TOOLS = 100;
/** Descendants together get this many times one run's limits, so that a few in trouble do not halt the rest. */
const DESCENDANTS_ALLOWANCE = 10;

/** The streak with one more, or undefined if this call was in flight with the last one counted. */
function lengthen(streak: Streak | undefined, tool: string, flight: Flight): Streak | undefined {
  if (streak && flight.from < streak.until && streak.from < flight.until) return undefined;
  return { tool, count: (streak?.count ?? 0) + 1, ...flight };
}

/** Whose call it was. */
interface Caller {
  run: string;
  credential?: string | undefined;
}

/** One set of counts, and the run that it can halt. */
interface Tally {
  run: Run;
  counts: Counts;
  isOfDescendants: boolean;
}

/** A workload can start children at will, each with clean counts. So its credential's run counts for them all too. */
function talliesOf(view: View, { run: id, credential }: Caller): Tally[] {
  const run = runById(view, id);
  const own = { run, counts: run, isOfDescendants: false };
  const holderId = credential === undefined ? undefined : view.get("credential", credential)?.runId;
  if (holderId === undefined || holderId === id) return [own];
  const holder = runById(view, holderId);
  return [own, { run: holder, counts: holder.descendants ?? { strikes: [] }, isOfDescendants: true }];
}

function withCounts({ run, counts, isOfDescendants }: Tally, change: Partial<Counts>): Run {
  return isOfDescendants ? { ...run, descendants: { ...counts, ...change } } : { ...run, ...change };
}

/** Why the run must halt, if it must. */
function haltReason({ isOfDescendants }: Tally, count: number, limit: number, what: string): string | false {
  if (!isOfDescendants) return count >= limit && `halted after ${what}`;
  return count >= limit * DESCENDANTS_ALLOWANCE && `halted after ${what} among its descendants`;
}

function saveOrHalt(tx: Tx, run: Run, now: number, reason: string | false): void {
  if (!reason || run.paused) saveRun(tx, run);
  else enact(tx, { ...run, paused: { at: now, by: "halt", reason } }, now, { kind: "pause", by: "halt", reason });
}

export function countRefusal(tx: Tx, caller: Caller, tool: string, limit: number, flight: Flight, now: number): void {
  for (const tally of talliesOf(tx, caller)) {
    const before = tally.counts.strikes.find((strike) => strike.tool === tool);
    const streak = lengthen(before, tool, flight);
    if (!streak) continue;
    const strikes = [...tally.counts.strikes.filter((strike) => strike !== before).slice(1 - MAX_TOOLS), streak];
    const what = `${plural(streak.count, "refusal")} of \`${tool}\``;
    saveOrHalt(tx, withCounts(tally, { strikes }), now, haltReason(tally, streak.count, limit, what));
  }
}

/** Counts a rejection or a budget refusal. */
export function countSetback(tx: Tx, caller: Caller, tool: string, flight: Flight, now: number): void {
  for (const tally of talliesOf(tx, caller)) {
    const setbacks = lengthen(tally.counts.setbacks, tool, flight);
    if (!setbacks) continue;
    const what = `${setbacks.count} rejections or budget refusals in a row`;
    saveOrHalt(tx, withCounts(tally, { setbacks }), now, haltReason(tally, setbacks.count, MAX_SETBACKS, what));
  }
}

export function countAllowed(tx: Tx, caller: Caller, tool: string): void {
  for (const tally of talliesOf(tx, caller)) {
    const { strikes, setbacks } = tally.counts;
    if (!setbacks && !strikes.some((strike) => strike.tool === tool)) continue;
    saveRun(tx, withCounts(tally, { strikes: strikes.filter((strike) => strike.tool !== tool), setbacks: undefined }));
  }
}
