import { enact, saveRun } from "./chain.ts";
import { forgetRequests } from "./requests.ts";
import { pause, setClip, startRun } from "./runs.ts";
import { findRun, isDead, lineageOf, obstacleOf, runById, runByName, settleObstacle } from "./standing.ts";
import type { Act, Run, Tx } from "./tables.ts";

// How a supervised run finishes, and how its name and its children's pass to new runs when the agent is started again.

function otherSupervisors({ supervisors = {}, lease }: Run, own: string, now: number): Record<string, number> {
  const isPresent = ([id, seenAt]: [string, number]) => id !== own && now < seenAt + (lease?.length ?? 0);
  return Object.fromEntries(Object.entries(supervisors).filter(isPresent));
}

/** Notes that a supervisor is still there, so that another does not finish the run under it. */
export function attend(tx: Tx, id: string, supervisor: string, now: number): void {
  const run = runById(tx, id);
  saveRun(tx, { ...run, supervisors: { ...otherSupervisors(run, supervisor, now), [supervisor]: now } });
}

/** The last supervisor to leave finishes the run, so that no authority outlasts the agent. */
export function leave(tx: Tx, id: string, supervisor: string, { at, by }: Act): void {
  if (isDead(settleObstacle(tx, lineageOf(tx, id), at))) return;
  const run = runById(tx, id);
  const supervisors = otherSupervisors(run, supervisor, at);
  const end = { code: "lease_expired", by, reason: "its agent exited" } as const;
  if (Object.keys(supervisors).length > 0) saveRun(tx, { ...run, supervisors });
  else enact(tx, { ...run, supervisors, ended: { ...end, at, finished: true } }, at, { kind: "end", ...end });
}

/** Starts a new run under the name of one that has finished. A run that ended in any other way needs `restart`. */
export function startAgain(tx: Tx, name: string, act: Act): void {
  const run = findRun(tx, name);
  if (run?.ended?.finished) succeed(tx, run, run.parent ? runByName(tx, runById(tx, run.parent).name) : undefined, act);
}

/** A supervised agent's runs start afresh when its own does, or it could run only once. One that was killed stays dead. */
export function followParent(tx: Tx, name: string, parent: Run | undefined, act: Act): void {
  const child = findRun(tx, name);
  if (!parent || !child?.parent || child.parent === parent.id || child.ended?.code === "killed") return;
  const former = lineageOf(tx, child.parent);
  if (former[0].name === parent.name && former.some(({ lease }) => lease?.supervised)) succeed(tx, child, parent, act);
}

/** Like `restart`, but no operator has asked for it, so a pause and clips are handed on. */
function succeed(tx: Tx, dead: Run, parent: Run | undefined, act: Act): void {
  if (parent && isDead(obstacleOf(tx, lineageOf(tx, parent.id), act.at))) return;
  const { name, policy, conversation, session, budgets, paused, clipped } = dead;
  forgetRequests(tx, dead.id);
  startRun(tx, { name, policy, parent, conversation, session, restarts: dead.id }, { budgets }, act);
  if (paused) pause(tx, name, { ...paused, at: act.at });
  for (const tool of clipped) setClip(tx, name, tool, true, act);
}
