import { type Decision, decide, type Finding, strictest, type Verdict } from "../base/decision.ts";
import { sameJson } from "../base/json/write.ts";
import { record } from "./chain.ts";
import type { Credit } from "./continuations.ts";
import { noteCaller } from "./conversations.ts";
import { lapseOf } from "./credentials.ts";
import { openPassage } from "./echoes.ts";
import type { Entry } from "./entry.ts";
import { countAllowed, countRefusal, countSetback, TOGETHER } from "./halt.ts";
import { recall, remember } from "./history.ts";
import { isSameStanding, standingOf } from "./pins.ts";
import { denies, resolve } from "./resolution.ts";
import { renewLeases } from "./runs.ts";
import { barriers, lineageOf, settleObstacle } from "./standing.ts";
import type { Request, Tx } from "./tables.ts";

export interface Settlement {
  decision: Decision;
  seq: number;
  /** Set when the admission used up an approval or a budget. */
  credit?: Credit | undefined;
  /** Set when the refusal counts towards a halt. */
  counted?: boolean;
  /** Set when the credential no longer held. */
  lapse?: Finding | undefined;
  /** Set when this call opened its request, and did not find one waiting. */
  opened?: Request | undefined;
  /** Set when the allowed call reaches a milestone if it succeeds. */
  awaited?: true | undefined;
}

/**
 * Decides one call against the run's state, its approvals and its budgets, and records the decision.
 * Does nothing if the call must first be judged again: an ancestor has come under another policy, or its pin has moved.
 */
export function settle(tx: Tx, entry: Entry, now: number): Settlement | undefined {
  const lineage = lineageOf(tx, entry.run);
  if (entry.inherited?.some((origin, index) => !sameJson(origin, lineage[index + 1]?.policy))) return undefined;
  if (entry.pin && !isSameStanding(standingOf(tx, entry.pin), entry.pin.standing)) return undefined;
  const obstacle = settleObstacle(tx, lineage, now);
  const { tool, server, args, cwd, context, rule, policy } = entry.shown;
  const barring = barriers(lineage, obstacle, server, tool);
  const { credential } = entry;
  const lapse = credential === undefined ? undefined : lapseOf(tx, credential, now);
  if (lapse) barring.push(lapse);
  const barred = barring.length > 0 ? barring : (entry.barredEarlier ?? barring);
  if (entry.limits) noteCaller(tx, lineage, entry, now);
  const past = entry.bearing && recall(tx, lineage, entry, entry.bearing, now);
  const found = barred.length || past ? [...barred, ...entry.findings, ...(past?.findings ?? [])] : entry.findings;
  const { findings, basis, credit, opened } = resolve(tx, entry, found, past?.earlier, now);
  const decision = decide(findings);
  const { verdict, retry, violations } = decision;
  if (verdict === "ask") decision.request = basis?.request;
  const observed = verdict === "allow" && findings.length > 0 ? enforcedVerdict(findings) : undefined;
  const seq = record(tx, lineage[0], now, {
    kind: "decision",
    tool,
    server,
    verdict,
    retry,
    violations,
    args,
    cwd,
    context,
    rule,
    policy,
    observed,
    credential,
    labels: entry.bearing?.labels.length ? entry.bearing.labels.map(({ label }) => label) : undefined,
    unreported: verdict === "allow" && entry.unreported !== undefined ? true : undefined,
    ...basis,
  });

  const awaited = past && remember(tx, lineage[0], entry, past, { verdict, seq }, now);
  if (credit && entry.echo) openPassage(tx, entry.run, seq, credit, entry.echo, now);
  if (verdict === "allow") countAllowed(tx, entry, tool);
  if (verdict !== "deny") renewLeases(tx, lineage, now);
  const counted = verdict === "deny" && !obstacle && !lapse && noteRefused(tx, entry, findings, now);
  return { decision, seq, credit, counted, lapse, opened, awaited };
}

/** The verdict with observe mode set aside. */
export function enforcedVerdict(findings: readonly Finding[]): Verdict {
  return findings.reduce<Verdict>((verdict, { action }) => strictest(verdict, action), "allow");
}

function noteRefused(tx: Tx, entry: Entry, findings: readonly Finding[], now: number): boolean {
  const { limits, shown, arrivedAt } = entry;
  const halt = limits?.run.halt;
  if (!halt) return false;
  const flight = { from: arrivedAt, until: now + TOGETHER };
  countRefusal(tx, entry, shown.tool, halt.denials, flight, now);
  if (findings.some((finding) => finding.code === "budget_exceeded" && denies(finding))) {
    countSetback(tx, entry, shown.tool, flight, now);
  }
  return true;
}
