import { saveRun } from "./chain.ts";
import { assertRunName, openRun, type RunStart, startRun } from "./runs.ts";
import { findRun, isDead, type Lineage, lineageOf, runById, runByName, settleObstacle } from "./standing.ts";
import type { Run, Tx, View } from "./tables.ts";

// A host's run is a handle for the operator. It has no policy, so no lease or deadline ends it, and nothing that one
// project's policy says reaches another's conversations.

export interface Hosting {
  /** The name of the host's run. */
  host: string;
  /** Otherwise it is the proxy of one of the host's servers. */
  conversation: boolean;
  /** The conversation's name, which its descendants in other processes then share. */
  session?: string | undefined;
}

/** Joins or starts a child of a host's run, and starts that too if need be. */
export function openUnderHost(tx: Tx, { host, conversation, session }: Hosting, start: RunStart, now: number): Lineage {
  const { name, terms, by } = start;
  assertRunName(name);
  const act = { at: now, by };
  const hostRun = findRun(tx, host) ?? startRun(tx, { name: host }, { budgets: {} }, act);
  const parent = start.parent === undefined ? hostRun : runByName(tx, start.parent);
  const earlier = findRun(tx, name);
  // A conversation keeps the project that it started in.
  const policy = (conversation && earlier?.policy) || start.policy;
  const birth = { name, policy, parent, conversation: conversation || undefined, session };
  if (!earlier) startRun(tx, birth, terms, act);
  else if (startsAfresh(tx, earlier, parent, now)) {
    const { clipped, paused } = earlier;
    saveRun(tx, { ...startRun(tx, { ...birth, restarts: earlier.id }, terms, act), clipped, paused });
  }
  return openRun(tx, { ...start, policy, parent: parent.name }, now);
}

/** Whether the operator has killed or paused a host's run, or taken a tool from it. */
export function isHeld(view: View, host: string): boolean {
  const run = findRun(view, host);
  return run !== undefined && Boolean(run.ended ?? run.paused ?? run.clipped.length);
}

/** Whether a dead run's name passes to a new run without the operator naming it. */
function startsAfresh(tx: Tx, run: Run, host: Run, now: number): boolean {
  const parent = run.parent === undefined ? undefined : runById(tx, run.parent);
  if (parent?.name !== host.name || run.ended?.code === "killed" || run.lease?.supervised) return false;
  if (!isDead(settleObstacle(tx, lineageOf(tx, run.id), now)) || host.ended) return false;
  // A kill may have been aimed at any conversation that was going on, but not at one that began afterwards.
  return !run.conversation || (parent.ended !== undefined && run.startedAt > parent.ended.at);
}
