import { denial, type Finding } from "../base/decision.ts";
import { GatelatchError } from "../base/errors.ts";
import { sameJson } from "../base/json/write.ts";
import { DamageError, enact, gateRow } from "./chain.ts";
import { type Timed, timeFor, timeOfEvent } from "./steady.ts";
import type { Act, PolicyOrigin, Run, Tx, View } from "./tables.ts";

/** A run and its ancestors, nearest first. */
export type Lineage = [Run, ...Run[]];

export const topOf = (lineage: Lineage) => lineage.at(-1) as Run;

export function runById(view: View, id: string): Run {
  const run = view.get("run", id);
  if (!run) throw new DamageError("has lost a run");
  return run;
}

export function findRun(view: View, name: string): Run | undefined {
  const id = view.get("name", name);
  return id === undefined ? undefined : runById(view, id);
}

export function runByName(view: View, name: string): Run {
  const run = findRun(view, name);
  if (!run) throw new GatelatchError("not_found", `No run is named \`${name}\`. \`gatelatch status\` lists the runs.`);
  return run;
}

export function lineageOf(view: View, id: string): Lineage {
  const lineage: Lineage = [runById(view, id)];
  for (let parent = lineage[0].parent; parent; parent = lineage.at(-1)?.parent) lineage.push(runById(view, parent));
  return lineage;
}

/** For a supervised run that was given no policy. Unlike a host's run, it can be joined under one. */
export const NO_POLICY: PolicyOrigin = { text: "version: 1 # none was given", folder: "/" };

/** The policy with which a run judges its own calls and its descendants', if it has one. */
export function policyOf({ policy }: Run): PolicyOrigin | undefined {
  return sameJson(policy, NO_POLICY) ? undefined : policy;
}

/** The policies that bind a lineage's first run. */
export function policiesOf(lineage: readonly Run[]): PolicyOrigin[] {
  return lineage.flatMap((run) => policyOf(run) ?? []);
}

export function descendantsOf(view: View, id: string): Run[] {
  return view.list("run", id).flatMap((child) => [child, ...descendantsOf(view, child.id)]);
}

/** Why a run cannot act, and which run is the cause. A pause of the whole gate has none. */
export type Obstacle =
  (NonNullable<Run["ended"]> & { run: Run }) | (Act & Timed & { code: "paused"; run: Run | undefined });

export function obstacleOf(view: View, lineage: readonly Run[], now: number): Obstacle | undefined {
  const { paused: gatePause } = gateRow(view);
  let pause: (Obstacle & Timed) | undefined = gatePause && { ...gatePause, code: "paused", run: undefined };
  for (let index = lineage.length - 1; index >= 0; index--) {
    const run = lineage[index] as Run;
    if (run.paused && !(pause && pause.at <= run.paused.at)) pause = { ...run.paused, code: "paused", run };
    // A paused run cannot renew its lease, so the lease waits. The deadline waits for nothing.
    const ended = run.ended ?? expiryOf(run, now, pause);
    if (ended) return { ...ended, run };
  }
  return pause;
}

function expiryOf({ lease, deadline }: Run, now: number, pause: (Pick<Act, "at"> & Timed) | undefined): Run["ended"] {
  if (deadline && timeFor(deadline, now) >= deadline.at)
    return { code: "deadline_exceeded", at: deadline.at, by: "gate" };
  if (!lease) return undefined;
  // Heartbeats go on through a pause and through a slow call, so a supervised lease waits for neither.
  const time = pause && !lease.supervised ? timeOfEvent(lease, pause) : timeFor(lease, now);
  const end = lease.renewedAt + lease.length;
  return time >= end ? { code: "lease_expired", at: end, by: "gate" } : undefined;
}

/** Like `obstacleOf`, and makes an expiry permanent, so that no edit or change of the clock can undo it. */
export function settleObstacle(tx: Tx, lineage: readonly Run[], now: number): Obstacle | undefined {
  const obstacle = obstacleOf(tx, lineage, now);
  if (obstacle && obstacle.code !== "paused" && !obstacle.run.ended) {
    const { code, at, by, run } = obstacle;
    enact(tx, { ...run, ended: { code, at, by } }, now, { kind: "end", by, code });
  }
  return obstacle;
}

export function isDead(obstacle: Obstacle | undefined): boolean {
  return obstacle !== undefined && obstacle.code !== "paused";
}

const WHAT_HAPPENED = {
  killed: "was killed",
  lease_expired: "went unrenewed for longer than its lease",
  deadline_exceeded: "has passed its deadline",
  paused: "is paused",
} as const;

export function obstacleFinding(obstacle: Obstacle, own: Run): Finding {
  const { code, run, reason } = obstacle;
  const happened = "finished" in obstacle ? "has finished" : WHAT_HAPPENED[code];
  const subject = !run
    ? "Every run"
    : run.id === own.id
      ? `Run \`${run.name}\``
      : `This run's ancestor \`${run.name}\``;
  const outlook = code === "paused" ? "Nothing is allowed until the operator resumes it." : "Nothing more is allowed.";
  return denial(code, "run", `${subject} ${happened}${reason ? ` (${reason})` : ""}. ${outlook}`);
}

/** The run in the lineage that has lost this tool, if one has. */
export function clipperOf(lineage: readonly Run[], server: string | undefined, tool: string): Run | undefined {
  return lineage.find(({ clipped }) =>
    clipped.some((clip) => [tool, `${server}/${tool}`].some((name) => name.toLowerCase() === clip.toLowerCase())),
  );
}

/** What the state of a run has against a call of this tool. */
export function barriers(
  lineage: Lineage,
  obstacle: Obstacle | undefined,
  server: string | undefined,
  tool: string,
): Finding[] {
  const findings = obstacle ? [obstacleFinding(obstacle, lineage[0])] : [];
  const clipper = clipperOf(lineage, server, tool);
  if (clipper) {
    findings.push(
      denial("purpose_exceeded", "tool", `The operator has taken \`${tool}\` away from run \`${clipper.name}\`.`),
    );
  }
  return findings;
}

/**
 * Why work that was already admitted must stop, or else the time at which that may next change.
 * An idle lease stops nothing: the run may have been idle only because one call is slow.
 */
export function stopOf(lineage: Lineage, now: number): Obstacle | number {
  for (const run of lineage) {
    const ended = run.ended?.code === "lease_expired" && !run.lease?.supervised ? undefined : run.ended;
    const stop = ended ?? expiryOf(run, now, { at: Number.NEGATIVE_INFINITY });
    if (stop) return { ...stop, run };
  }
  return Math.min(...endsOf(lineage).map(({ at }) => at));
}

/** How long it is until that time, which is less than the date shows if the date has been put back. */
export function timeToStop(lineage: Lineage, now: number): number {
  return Math.min(...endsOf(lineage).map((end) => end.at - timeFor(end, now)));
}

function endsOf(lineage: Lineage): (Timed & { at: number })[] {
  return lineage.flatMap(({ deadline, lease }) => [
    ...(deadline ? [deadline] : []),
    ...(lease?.supervised ? [{ at: lease.renewedAt + lease.length, steady: lease.steady }] : []),
  ]);
}
