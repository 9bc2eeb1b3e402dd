import type { ApprovalLimits, Echo, RunLimits } from "../base/call.ts";
import type { EarlierCall } from "../base/conversation.ts";
import { type Decision, decide, denial, type Finding, strictest, type Verdict } from "../base/decision.ts";
import { sameJson } from "../base/json/write.ts";
import { mergeCharges, overspending, type RunCharge, spend } from "./budgets.ts";
import { record } from "./chain.ts";
import { reviewContext } from "./context.ts";
import { type Credit, findContinuation, useContinuation } from "./continuations.ts";
import { noteCaller, type Speaker } from "./conversations.ts";
import { lapseOf } from "./credentials.ts";
import { findPassage, openPassage, usePassage } from "./echoes.ts";
import { countAllowed, countRefusal, countSetback, TOGETHER } from "./halt.ts";
import { type Bearing, recall, remember } from "./history.ts";
import { isSameStanding, type PinClaim, standingOf } from "./pins.ts";
import type { DecisionContent } from "./record.ts";
import {
  answersAll,
  askKey,
  coveringGrant,
  createRequest,
  MAX_PENDING,
  moveRequest,
  openRequests,
  requestFor,
} from "./requests.ts";
import { renewLeases } from "./runs.ts";
import { barriers, lineageOf, settleObstacle } from "./standing.ts";
import { steadyAt } from "./steady.ts";
import type { PolicyOrigin, Request, Tx } from "./tables.ts";

/** A call that the engine has judged, in the form in which the ledger may keep it. */
export interface Entry extends Speaker {
  run: string;
  /** Where the policies of the run's ancestors were read, nearest first. */
  inherited?: readonly (PolicyOrigin | undefined)[] | undefined;
  /** A digest that tells apart servers which have no name. */
  upstream?: string | undefined;
  /** The id of the credential that the caller showed, if it needed one. */
  credential?: string | undefined;
  /** What the record shows of the call. */
  shown: Pick<DecisionContent, "tool" | "server" | "args" | "cwd" | "context" | "rule" | "policy">;
  findings: readonly Finding[];
  charges: readonly RunCharge[];
  /** What barred the run when facts were due, so that they were not gathered. It counts even if it has since lifted. */
  barredEarlier?: Finding[] | undefined;
  /** Absent when the policy could not be read. */
  limits: { run: RunLimits; approvals: ApprovalLimits } | undefined;
  arrivedAt: number;
  /** Present when the call says that it continues an earlier one. */
  continuation?: string | undefined;
  echo?: Echo | undefined;
  /** How the tool was taken to stand against its pin. */
  pin?: PinClaim | undefined;
  /** Absent if the call has no label, and no part in an `after`. */
  bearing?: Bearing | undefined;
  /** Present if the gate read the context itself. */
  observation?: { changed?: true | undefined } | undefined;
  /** Present if the door will not report the outcome: the name under which another process may. */
  unreported?: string | undefined;
  /** Whether every policy is in observe mode. */
  readonly onlyObserves: boolean;
  /** These cost time, and most calls need none of them. The intent is the fingerprint less the context. */
  fingerprint(): string;
  intent(): string;
  argsDigest(): string;
  wholeCall(): string;
}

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

type Basis = Pick<DecisionContent, "request" | "grant" | "approvedBy" | "continues" | "spent">;

/** What a call's findings come to once approvals and budgets have had their say. */
interface Resolution {
  findings: readonly Finding[];
  basis?: Basis;
  credit?: Credit;
  opened?: Request;
}

const denies = ({ action, observed }: Finding) => action === "deny" && !observed;
const asks = ({ action, observed }: Finding) => action === "ask" && !observed;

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
  const observed = verdict === "allow" && findings.length > 0 ? wouldHaveBeen(findings) : undefined;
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

function wouldHaveBeen(findings: readonly Finding[]): Verdict {
  return findings.reduce<Verdict>((verdict, { action }) => strictest(verdict, action), "allow");
}

function resolve(
  tx: Tx,
  entry: Entry,
  judged: readonly Finding[],
  earlier: EarlierCall[] | undefined,
  now: number,
): Resolution {
  const mayHaveMoved = entry.observation || (entry.shown.context !== undefined && judged.some(asks));
  const found = mayHaveMoved ? reviewContext(tx, entry, judged, now) : judged;
  if (found.length === 0 && entry.charges.length === 0) return { findings: found };
  const asked = found.filter(asks);
  const passing = found.filter((finding) => !asks(finding));
  const credit = (round: number): Credit => ({
    fingerprint: entry.fingerprint(),
    asks: asked.map(askKey),
    round,
    expiresAt: now + (entry.limits?.approvals.expires ?? 0),
    steady: steadyAt(now),
  });

  if (entry.continuation !== undefined) {
    const retry = { fingerprint: entry.fingerprint(), token: entry.continuation, asks: asked };
    const continuation = findContinuation(tx, entry.run, retry, now);
    if (continuation && found.some(denies)) return { findings: found };
    if (continuation) {
      useContinuation(tx, continuation);
      return { findings: passing, basis: { continues: continuation.seq }, credit: credit(continuation.round + 1) };
    }
  }

  const { echo } = entry;
  const passage = echo && findPassage(tx, entry.run, echo, { fingerprint: entry.fingerprint(), asks: asked }, now);
  if (passage && !found.some(denies)) {
    usePassage(tx, passage, echo);
    return { findings: passing, basis: { continues: passage.seq } };
  }

  const charges = mergeCharges(entry.charges);
  const overspent = charges.flatMap((charge) => overspending(tx, charge, now) ?? []);
  if (found.some(denies) || overspent.some(denies)) return { findings: [...found, ...overspent] };
  const answer = asked.length > 0 ? consult(tx, entry, asked, earlier, now) : undefined;
  if (answer?.findings.length) return { ...answer, findings: [...answer.findings, ...passing, ...overspent] };

  for (const charge of charges) spend(tx, charge, now);
  const spent = charges.length ? Object.fromEntries(charges.map(({ budget, amount }) => [budget, amount])) : undefined;
  return {
    findings: [...passing, ...overspent],
    basis: { ...answer?.basis, spent },
    credit: answer?.basis?.request || spent ? credit(0) : undefined,
  };
}

/** Spends the approval that a call has, or opens its request. No findings come back when a person has said yes. */
function consult(tx: Tx, entry: Entry, asked: Finding[], earlier: EarlierCall[] | undefined, now: number): Resolution {
  const fingerprint = entry.fingerprint();
  const open = openRequests(tx, entry.run, now);
  const request = requestFor(open, fingerprint, asked);
  if (request?.state === "rejected") {
    const reason = request.answer?.reason;
    const message = `A person rejected this call${reason ? `, and said: ${reason}` : "."}`;
    return { findings: [denial("rejected", "tool", message, asked[0]?.rule)], basis: { request: request.id } };
  }
  const fits = request !== undefined && answersAll(request.asks.map(askKey), asked);
  if (fits && request.state === "approved") {
    moveRequest(tx, request, "spent");
    return { findings: [], basis: { request: request.id, approvedBy: request.answer?.by } };
  }

  const { credential } = entry;
  const { tool, server } = entry.shown;
  const asking = {
    run: entry.run,
    tool,
    server,
    upstream: entry.upstream,
    asks: asked,
    spends: entry.charges.length > 0,
  };
  const grant = coveringGrant(tx, asking, now);
  if (fits && !grant) return { findings: asked, basis: { request: request.id } };
  if (request) moveRequest(tx, request, grant ? "spent" : "revoked");
  if (grant) return { findings: [], basis: { grant: grant.id, approvedBy: grant.by } };

  if (open.filter(({ state }) => state === "pending").length >= MAX_PENDING) {
    const message = `This run already has ${MAX_PENDING} calls waiting for a person. Wait until some are answered.`;
    return { findings: [{ ...denial("needs_human", "run", message), retry: "later" }] };
  }
  const expiresAt = now + (entry.limits?.approvals.expires ?? 0);
  // Even with no wait, calls that are settled in one moment were in flight together.
  const heldUntil = now + (entry.limits?.approvals.wait || 1);
  const halts = entry.limits?.run.halt !== undefined;
  const intent = entry.shown.context === undefined ? undefined : entry.intent();
  const draft = { ...asking, fingerprint, intent, earlier, halts, credential, createdAt: now, heldUntil, expiresAt };
  const opened = createRequest(tx, draft, entry.wholeCall());
  return { findings: asked, basis: { request: opened.id }, opened };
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
