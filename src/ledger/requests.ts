import type { Finding } from "../base/decision.ts";
import { newId } from "./chain.ts";
import { lineageOf } from "./standing.ts";
import { hasExpired, steadyAt } from "./steady.ts";
import type { Grant, Request, Tx, View } from "./tables.ts";

export const MAX_PENDING = 200;

/** Names a reason for asking, whatever line of the policy it stands on. */
export function askKey({ code, field, scope, message }: Finding): string {
  return JSON.stringify([code, field, scope ?? message]);
}

/** An approval answers the reasons that its approver was shown, and no others. */
export function answersAll(shown: readonly string[], asks: readonly Finding[]): boolean {
  return asks.every((ask) => shown.includes(askKey(ask)));
}

/** The scope of a flow's ask starts with this, and goes on with a digest of its conversation. */
export const FLOW = "flow:";

const flowOf = (asks: readonly Finding[]) => asks.find(({ scope }) => scope?.startsWith(FLOW))?.scope;

/** The request for a call. Two conversations of one run can send the same call, and each has its own. */
export function requestFor(
  open: readonly Request[],
  fingerprint: string,
  asks: readonly Finding[],
): Request | undefined {
  const same = open.filter((request) => request.fingerprint === fingerprint);
  return (
    same.find(({ state }) => state === "rejected") ??
    same.find((request) => flowOf(request.asks) === flowOf(asks)) ??
    same.find((request) => flowOf(request.asks) === undefined)
  );
}

export function isOpen(request: Request, now: number): boolean {
  return !hasExpired(request, now) && request.state !== "spent" && request.state !== "revoked";
}

export function openRequests(view: View, run: string, now: number): Request[] {
  return view.list("request", run).filter((request) => isOpen(request, now));
}

export function createRequest(tx: Tx, draft: Omit<Request, "id" | "state">, call: string): Request {
  forgetRequests(tx, draft.run, draft.createdAt);
  const request: Request = { ...draft, id: unusedId(tx), state: "pending", steady: steadyAt(draft.createdAt) };
  tx.put("request", request.id, request, request.run);
  tx.put("call", request.id, call);
  return request;
}

/** Short enough to type. A grant keeps its request's id, and can outlive the request. */
function unusedId(view: View): string {
  const id = newId(5);
  return view.get("request", id) || view.get("grant", id) ? unusedId(view) : id;
}

export function moveRequest(tx: Tx, request: Request, state: Request["state"], answer = request.answer): void {
  tx.put("request", request.id, { ...request, state, answer }, request.run);
  if (state !== "approved") tx.remove("call", request.id);
  tx.sync();
}

const HELD = ["request", "grant", "continuation", "passage"] as const;
/** With more children than this, it is quicker to read what every run holds than to ask after each child. */
const FEW_CHILDREN = 100;

/** Drops a run's requests, grants, continuations and passages: all of them, or those that had expired by a time. */
export function forgetRequests(tx: Tx, run: string, expiredBy = Number.POSITIVE_INFINITY): void {
  for (const kind of HELD) {
    for (const row of tx.list(kind, run)) {
      if (!hasExpired(row, expiredBy)) continue;
      tx.remove(kind, row.id);
      if (kind === "request") tx.remove("call", row.id);
    }
  }
}

/** The same for all that a run and its descendants hold. */
export function forgetFamilyRequests(tx: Tx, run: string): void {
  forgetRequests(tx, run);
  const children = tx.list("run", run);
  if (children.length <= FEW_CHILDREN) {
    for (const child of children) forgetFamilyRequests(tx, child.id);
    return;
  }
  for (const holder of new Set(HELD.flatMap((kind) => tx.list(kind).map((row) => row.run)))) {
    if (lineageOf(tx, holder).some(({ id }) => id === run)) forgetRequests(tx, holder);
  }
}

type Asking = Pick<Request, "run" | "tool" | "server" | "upstream" | "asks" | "spends">;

export function isGrantable({ asks, spends }: Asking): boolean {
  return !spends && asks.every(({ scope }) => scope !== undefined);
}

export function coveringGrant(view: View, asking: Asking, now: number): Grant | undefined {
  if (!isGrantable(asking)) return undefined;
  return view
    .list("grant", asking.run)
    .filter((grant) => !hasExpired(grant, now))
    .find(
      ({ tool, server, upstream, scopes }) =>
        tool === asking.tool &&
        server === asking.server &&
        upstream === asking.upstream &&
        asking.asks.every(({ scope }) => scopes.includes(scope as string)),
    );
}
