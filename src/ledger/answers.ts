import { GatelatchError } from "../base/errors.ts";
import { enact } from "./chain.ts";
import { countSetback } from "./halt.ts";
import { iso } from "./record.ts";
import { isGrantable, isOpen, moveRequest } from "./requests.ts";
import { isDead, lineageOf, obstacleOf, runById } from "./standing.ts";
import { steadyAt } from "./steady.ts";
import type { Act, Grant, Request, Tx } from "./tables.ts";

// What a person can do about a request.

const LONGEST_GRANT = 3650 * 86_400_000;

function requestIn(tx: Tx, id: string, states: Request["state"][], now: number): Request {
  const request = tx.get("request", id);
  if (!request) {
    throw new GatelatchError(
      "not_found",
      `There is no request \`${id}\`: it may have expired, or its run may have ended. \`gatelatch pending\` lists them.`,
    );
  }
  const refuse = (why: string) => new GatelatchError("refused", `Request \`${id}\` ${why}.`);
  if (!states.includes(request.state)) throw refuse(`is already ${request.state}`);
  if (!isOpen(request, now)) throw refuse("has expired. The agent must send the call again");
  if (isDead(obstacleOf(tx, lineageOf(tx, request.run), now))) throw refuse("belongs to a run that has ended");
  return request;
}

function recordAnswer(tx: Tx, kind: "approve" | "reject" | "revoke", request: Request, act: Act, grant?: Grant): void {
  const { id, tool, server, fingerprint } = request;
  const lasting = kind === "reject" ? request : grant;
  const content = {
    kind,
    by: act.by,
    reason: act.reason,
    request: id,
    tool,
    server,
    fingerprint,
    grant: grant?.id,
    until: lasting && iso(lasting.expiresAt),
    scopes: grant?.scopes,
    upstream: grant?.upstream,
  };
  enact(tx, runById(tx, request.run), act.at, content);
}

export interface Approval {
  /** Also lets calls like it through, for this many milliseconds. */
  duration?: number | undefined;
  /** The fingerprint that the approver was shown. */
  fingerprint?: string | undefined;
}

export function approve(
  tx: Tx,
  id: string,
  { duration, fingerprint }: Approval,
  act: Act,
): { request: Request; grant?: Grant } {
  const request = requestIn(tx, id, ["pending"], act.at);
  if (fingerprint !== undefined && fingerprint !== request.fingerprint) {
    throw new GatelatchError("refused", `Request \`${id}\` is not the call that you were shown. Look at it again.`);
  }
  const grant = duration === undefined ? undefined : createGrant(tx, request, duration, act);
  // Under a grant the call needs no approval of its own, and revoking the grant must leave none behind.
  moveRequest(tx, request, grant ? "spent" : "approved", act);
  recordAnswer(tx, "approve", request, act, grant);
  return { request, grant };
}

function createGrant(tx: Tx, request: Request, duration: number, act: Act): Grant {
  if (!(Number.isFinite(duration) && duration > 0 && duration <= LONGEST_GRANT)) {
    throw new GatelatchError("bad_usage", "A grant lasts for more than no time, and for 3650d at most.");
  }
  if (!isGrantable(request)) {
    const why = request.spends ? "spends from a budget" : "asks for a reason that needs a fresh look each time";
    throw new GatelatchError("refused", `Request \`${request.id}\` ${why}, so it can only be approved once.`);
  }
  const { run, tool, server, upstream, asks } = request;
  const scopes = [...new Set(asks.map(({ scope }) => scope as string))];
  const life = { expiresAt: act.at + duration, steady: steadyAt(act.at) };
  const grant = { ...act, id: request.id, run, tool, server, upstream, scopes, ...life };
  tx.put("grant", grant.id, grant, run);
  return grant;
}

export function reject(tx: Tx, id: string, act: Act): Request {
  const request = requestIn(tx, id, ["pending", "approved"], act.at);
  // The same call is refused without asking for as long again as the request was open to an answer.
  const expiresAt = act.at + (request.expiresAt - request.createdAt);
  const rejected = { ...request, expiresAt, steady: steadyAt(act.at) };
  moveRequest(tx, rejected, "rejected", act);
  recordAnswer(tx, "reject", rejected, act);
  const flight = { from: request.createdAt, until: Math.min(act.at, request.heldUntil) };
  if (request.halts) countSetback(tx, request, request.tool, flight, act.at);
  return request;
}

/** Takes back a grant, an unspent approval or a rejection. A grant has the id of the request that it answered. */
export function revoke(tx: Tx, id: string, act: Act): "grant" | Request["state"] {
  const grant = tx.get("grant", id);
  if (grant) {
    tx.remove("grant", id);
    const { tool, server } = grant;
    enact(tx, runById(tx, grant.run), act.at, {
      kind: "revoke",
      by: act.by,
      reason: act.reason,
      grant: id,
      tool,
      server,
    });
    return "grant";
  }
  const request = requestIn(tx, id, ["pending", "approved", "rejected"], act.at);
  moveRequest(tx, request, "revoked", act);
  recordAnswer(tx, "revoke", request, act);
  return request.state;
}
