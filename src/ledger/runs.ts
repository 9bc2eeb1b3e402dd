import type { RunLimits } from "../base/call.ts";
import { GatelatchError } from "../base/errors.ts";
import { sameJson } from "../base/json/write.ts";
import { enact, gateRow, newId, record, saveRun } from "./chain.ts";
import { reservedRunId } from "./credentials.ts";
import type { ActContent } from "./record.ts";
import { forgetFamilyRequests, forgetRequests } from "./requests.ts";
import {
  descendantsOf,
  findRun,
  isDead,
  type Lineage,
  lineageOf,
  obstacleFinding,
  obstacleOf,
  runById,
  runByName,
  settleObstacle,
} from "./standing.ts";
import { steadyAt, timeFor } from "./steady.ts";
import type { Act, Budget, PolicyOrigin, Run, Tx } from "./tables.ts";

const MAX_GENERATIONS = 32;

/** What a policy says about the run that it governs. */
export interface Terms extends RunLimits {
  budgets: Record<string, Budget>;
}

export interface RunStart {
  name: string;
  /** The parent's name. */
  parent?: string | undefined;
  policy: PolicyOrigin;
  terms: Terms;
  by: string;
  /** Leaves a run that has started under the policy and the terms that it has. */
  asItIs?: boolean | undefined;
}

export function assertRunName(name: string): void {
  // Unicode's classes take a millisecond to compile, which a hook would pay on every call.
  if (/^\w[\w.:@/+ -]{0,199}$/.test(name)) return;
  if (/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:@/+ -]{0,199}$/u.test(name)) return;
  throw new GatelatchError(
    "bad_usage",
    "A run's name starts with a letter or digit, goes on with those, spaces or `_.:@/+-`, and has at most 200 characters.",
  );
}

/** Joins the run of this name, dead or alive, or starts it. */
export function openRun(tx: Tx, { name, parent, policy, terms, by, asItIs }: RunStart, now: number): Lineage {
  assertRunName(name);
  let run = findRun(tx, name);
  if (!run) {
    run = startRun(tx, { name, policy, parent: parent === undefined ? undefined : runByName(tx, parent) }, terms, {
      at: now,
      by,
    });
  } else if (parent !== undefined && (!run.parent || runById(tx, run.parent).name !== parent)) {
    throw new GatelatchError(
      "refused",
      `Run \`${name}\` exists and is not a child of \`${parent}\`. Use another name.`,
    );
  } else if (!asItIs) {
    if (!run.policy) {
      const advice = "Use another name, or give a proxy `--host` in place of `--run`.";
      throw new GatelatchError("refused", `Run \`${name}\` stands for a whole host, and takes no policy. ${advice}`);
    }
    if (!sameJson(run.policy, policy)) saveRun(tx, { ...run, policy });
    adoptTerms(tx, run.id, terms, now);
  }
  return lineageOf(tx, run.id);
}

/** Joins or starts a child of the run with this id. The parent's name will not do, since `restart` gives it away. */
export function openChild(tx: Tx, parentId: string, start: Omit<RunStart, "parent">, now: number): Lineage {
  const { name, policy, terms, by } = start;
  assertRunName(name);
  const lineage = lineageOf(tx, parentId);
  const [parent] = lineage;
  const existing = findRun(tx, name);
  if (existing?.parent === parentId) return openRun(tx, start, now);
  if (existing || reservedRunId(tx, name)) {
    const advice = "Use another name. If it is dead, the operator can `restart` it.";
    throw new GatelatchError("refused", `Run \`${name}\` exists and is not a child of this run. ${advice}`);
  }
  const obstacle = obstacleOf(tx, lineage, now);
  if (obstacle && isDead(obstacle)) throw new GatelatchError("refused", obstacleFinding(obstacle, parent).message);
  return lineageOf(tx, startRun(tx, { name, policy, parent }, terms, { at: now, by }).id);
}

interface Birth {
  name: string;
  policy?: PolicyOrigin | undefined;
  parent?: Run | undefined;
  conversation?: true | undefined;
  session?: string | undefined;
  restarts?: string;
}

export function startRun(
  tx: Tx,
  { name, policy, parent, conversation, session, restarts }: Birth,
  terms: Terms,
  { at, by }: Act,
): Run {
  const ancestors = parent ? lineageOf(tx, parent.id) : [];
  if (ancestors.length >= MAX_GENERATIONS) {
    throw new GatelatchError("refused", `Runs nest at most ${MAX_GENERATIONS} deep.`);
  }
  const blank: Run = {
    id: (restarts === undefined ? reservedRunId(tx, name) : undefined) ?? newId(8),
    recorded: 0,
    name,
    parent: parent?.id,
    policy,
    conversation,
    session,
    budgets: {},
    startedAt: at,
    clipped: [],
    strikes: [],
  };
  const run = withTerms([blank, ...ancestors], terms, at);
  record(tx, run, at, { kind: "start", by, parent: parent?.name, restarts, ...limitsOf(run) });
  tx.put("name", name, run.id);
  return saveRun(tx, run);
}

function withTerms(lineage: Lineage, terms: Terms, now: number): Run {
  const [run] = lineage;
  const { deadline, budgets } = terms;
  const changed = { ...run, budgets };
  const lease = leaseUnder(lineage, terms, now);
  if (lease !== run.lease) changed.lease = lease;
  if (deadline !== undefined) {
    const first = run.deadline ?? { from: now, at: Number.POSITIVE_INFINITY, steady: steadyAt(now) };
    changed.deadline = { ...first, at: Math.min(first.from + deadline, first.at) };
  }
  return changed;
}

export const renewal = (now: number) => ({ renewedAt: now, steady: steadyAt(now) });

function leaseUnder([run, ...ancestors]: Lineage, { lease: length, renew }: Terms, now: number): Run["lease"] {
  // A descendant has no supervisor of its own, and dies with the ancestor that has.
  const covers = ({ lease, policy }: Run) => lease?.supervised || sameJson(policy, run.policy);
  if (length !== undefined && renew === "supervisor" && !ancestors.some(covers))
    return supervisedLease(run, length, now);
  if (run.lease?.supervised) return run.lease;
  if (length === undefined || renew === "supervisor") return undefined;
  return length === run.lease?.length ? run.lease : { length, ...renewal(now) };
}

/** Only a heartbeat can put off the end of a lease that is supervised already. */
export function supervisedLease({ lease }: Run, length: number, now: number): Run["lease"] {
  if (!lease?.supervised) return { length, ...renewal(now), supervised: true };
  if (length >= lease.length) return lease;
  return { ...lease, length, renewedAt: Math.min(timeFor(lease, now), lease.renewedAt + lease.length - length) };
}

function limitsOf({ lease, deadline }: Run): Pick<ActContent, "lease" | "supervised" | "deadline"> {
  return {
    lease: lease?.length,
    supervised: lease?.supervised,
    deadline: deadline && new Date(deadline.at).toISOString(),
  };
}

/** Applies an edited policy to a run. It can bring a deadline forward, but never put it back or revive the run. */
export function adoptTerms(tx: Tx, id: string, terms: Terms, now: number): void {
  const lineage = lineageOf(tx, id);
  changeTerms(tx, lineage, withTerms(lineage, terms, now), { at: now, by: "policy" });
}

/** Stores a living run's new terms, with a record if its limits are among them. */
export function changeTerms(tx: Tx, lineage: Lineage, changed: Run, { at, by }: Act): void {
  const [run] = lineage;
  if (sameJson(changed, run) || isDead(settleObstacle(tx, lineage, at))) return;
  if (sameJson(limitsOf(changed), limitsOf(run))) saveRun(tx, changed);
  else enact(tx, changed, at, { kind: "limit", by, ...limitsOf(changed) });
}

/** A parent that waits on a busy child is not idle, so the whole lineage is renewed. */
export function renewLeases(tx: Tx, lineage: Lineage, now: number): void {
  for (const { id, lease } of lineage) {
    // Skipping the first hundredth of a lease lets a burst of calls go without a write each.
    if (!lease || lease.supervised) continue;
    const age = Math.max(Math.abs(now - lease.renewedAt), timeFor(lease, now) - lease.renewedAt);
    if (age > Math.min(lease.length / 100, 1000)) {
      saveRun(tx, { ...runById(tx, id), lease: { ...lease, ...renewal(now) } });
    }
  }
}

function livingRun(tx: Tx, name: string, now: number): Run {
  const lineage = lineageOf(tx, runByName(tx, name).id);
  const obstacle = obstacleOf(tx, lineage, now);
  if (!obstacle || !isDead(obstacle)) return lineage[0];
  const { message } = obstacleFinding(obstacle, lineage[0]);
  throw new GatelatchError("refused", `${message} \`gatelatch restart\` starts a new run with a dead run's name.`);
}

/** Pauses one run, or with no name every run, present and future. */
export function pause(tx: Tx, name: string | undefined, act: Act): void {
  const owner = name === undefined ? gateRow(tx) : livingRun(tx, name, act.at);
  const paused = owner.paused ?? { ...act, steady: steadyAt(act.at) };
  enact(tx, { ...owner, paused }, act.at, { kind: "pause", by: act.by, reason: act.reason });
}

/** Undoes `pause`, and returns what still holds the run, if anything does. */
export function resume(tx: Tx, name: string | undefined, { at, by }: Act): string | undefined {
  const own = name === undefined ? undefined : livingRun(tx, name, at);
  const pausedAt = (own ?? gateRow(tx)).paused?.at;
  if (pausedAt !== undefined) {
    for (const run of own ? [own, ...descendantsOf(tx, own.id)] : tx.list("run")) {
      if (!run.lease || run.lease.supervised || isDead(settleObstacle(tx, lineageOf(tx, run.id), at))) continue;
      saveRun(tx, { ...run, lease: { ...run.lease, ...renewal(at) } });
    }
  }
  const cleared = { strikes: [], setbacks: undefined, descendants: undefined };
  const owner = own ? { ...runById(tx, own.id), ...cleared } : gateRow(tx);
  enact(tx, { ...owner, paused: undefined }, at, { kind: "resume", by });
  const obstacle = own && obstacleOf(tx, lineageOf(tx, own.id), at);
  return obstacle && obstacleFinding(obstacle, own).message;
}

export function setClip(tx: Tx, name: string, tool: string, clip: boolean, { at, by, reason }: Act): void {
  if (!/^[^\s*](?:[^*]*[^\s*])?$/.test(tool)) {
    throw new GatelatchError(
      "bad_usage",
      "Name one tool, as NAME or SERVER/NAME, with no `*`. `pause` stops them all.",
    );
  }
  const run = livingRun(tx, name, at);
  const others = run.clipped.filter((clipped) => clipped.toLowerCase() !== tool.toLowerCase());
  if (!clip && others.length === run.clipped.length) {
    throw new GatelatchError("not_found", `\`${tool}\` is not clipped from \`${name}\`.`);
  }
  const clipped = clip ? [...others, tool] : others;
  enact(tx, { ...run, clipped }, at, { kind: clip ? "clip" : "unclip", by, reason, tool });
}

/** Descendants need no mark of their own: every admission looks at the whole lineage. */
export function kill(tx: Tx, name: string, act: Act): void {
  const run = runByName(tx, name);
  const ended = run.ended?.code === "killed" ? run.ended : { ...act, code: "killed" as const };
  enact(tx, { ...run, ended }, act.at, { kind: "kill", by: act.by, reason: act.reason });
  forgetFamilyRequests(tx, run.id);
}

/** Gives a dead run's name to a new run. Whatever had joined the dead run stays with it. */
export function restart(tx: Tx, name: string, act: Act): void {
  const dead = runByName(tx, name);
  if (!isDead(settleObstacle(tx, lineageOf(tx, dead.id), act.at))) {
    throw new GatelatchError(
      "refused",
      `Run \`${name}\` is not dead. Use \`resume\` if it is paused, or \`kill\` it first.`,
    );
  }
  const parent = dead.parent === undefined ? undefined : livingRun(tx, runById(tx, dead.parent).name, act.at);
  forgetRequests(tx, dead.id);
  // The lease and the deadline start when the new run is first joined, from the policy as it then stands.
  startRun(tx, { ...dead, parent, restarts: dead.id }, { budgets: dead.budgets }, act);
  tx.sync();
}
