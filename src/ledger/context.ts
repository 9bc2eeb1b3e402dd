import { BUILT_IN, type Finding } from "../base/decision.ts";
import { enact } from "./chain.ts";
import type { Entry } from "./entry.ts";
import { moveRequest, openRequests } from "./requests.ts";
import { runById } from "./standing.ts";
import type { Request, Tx } from "./tables.ts";

/** Neither has a scope, so no grant covers them. */
export const CONTEXT_CHANGED: readonly [changed: Finding, review: Finding] = [
  {
    action: "ask",
    code: "context_changed",
    field: "context",
    message: "What this call would act on has changed, so no earlier approval covers it. Check that you still want it.",
    rule: BUILT_IN,
  },
  {
    action: "ask",
    code: "needs_human",
    field: "context",
    message: "A person must review this call in its new context.",
    rule: BUILT_IN,
  },
];

const isChange = ({ code }: Finding) => code === "context_changed";

/** Withdraws what was asked or approved for the same call in another context, and adds the findings that follow. */
export function reviewContext(tx: Tx, entry: Entry, found: readonly Finding[], now: number): readonly Finding[] {
  if (entry.shown.context === undefined || entry.onlyObserves) return found;
  const intent = entry.intent();
  const alike = openRequests(tx, entry.run, now).filter((request) => request.intent === intent);
  const own = alike.find(({ fingerprint }) => fingerprint === entry.fingerprint());
  const { observation } = entry;
  // Two callers may really be in two contexts at once, so one that still waits is left to find a change for itself.
  const isStale = ({ state, heldUntil }: Request) =>
    (state === "approved" && !own) ||
    (state !== "rejected" && observation !== undefined && (observation.changed || now >= heldUntil));
  const stale = alike.filter((request) => request !== own && isStale(request));
  for (const request of stale) withdraw(tx, request, now);
  if (found.some(isChange)) return found;
  if (own) return own.asks.some(isChange) ? [...found, CONTEXT_CHANGED[1]] : found;
  return stale.length > 0 ? [...found, ...CONTEXT_CHANGED] : found;
}

function withdraw(tx: Tx, request: Request, at: number): void {
  const { id, run, tool, server, fingerprint } = request;
  const why = { by: "context", reason: "its context changed" };
  moveRequest(tx, request, "revoked", { ...why, at });
  enact(tx, runById(tx, run), at, { kind: "revoke", ...why, request: id, tool, server, fingerprint });
}
