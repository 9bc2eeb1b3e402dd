import type { EarlierCall } from "../base/conversation.ts";
import { denial, type Finding } from "../base/decision.ts";
import { mergeCharges, overspending, spend } from "./budgets.ts";
import { reviewContext } from "./context.ts";
import { type Credit, findContinuation, useContinuation } from "./continuations.ts";
import { findPassage, usePassage } from "./echoes.ts";
import type { Entry } from "./entry.ts";
import { type DecisionContent, iso } from "./record.ts";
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
import { steadyAt } from "./steady.ts";
import type { Request, Tx } from "./tables.ts";

type Basis = Pick<DecisionContent, "request" | "until" | "grant" | "approvedBy" | "continues" | "spent">;

/** What a call's findings come to once approvals and budgets have had their say. */
interface Resolution {
  findings: readonly Finding[];
  basis?: Basis;
  credit?: Credit;
  opened?: Request;
}

export const denies = ({ action, observed }: Finding) => action === "deny" && !observed;
const asks = ({ action, observed }: Finding) => action === "ask" && !observed;

/** Spends what an allowed call uses up, or opens the request of one that asks. */
export function resolve(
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
  return { findings: asked, basis: { request: opened.id, until: iso(expiresAt) }, opened };
}
