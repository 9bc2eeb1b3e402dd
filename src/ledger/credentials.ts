import { denial, type Finding } from "../base/decision.ts";
import { GatelatchError } from "../base/errors.ts";
import { type Role, TOKEN, TOKEN_PREFIX } from "../base/token.ts";
import { enactApart, newId, sha256 } from "./chain.ts";
import { findRun, isDead, lineageOf, obstacleOf, runById } from "./standing.ts";
import { hasExpired, steadyAt } from "./steady.ts";
import type { Act, Credential, Tx, View } from "./tables.ts";

const DEFAULT_LIFETIME = 90 * 86_400_000;
const MAX_LIFETIME = 3650 * 86_400_000;

export interface CredentialOrder {
  role: Role;
  /** The run of a workload or a supervisor. It need not have started. */
  run?: string | undefined;
  /** Who or what holds it. Records name an operator's acts by it. */
  label?: string | undefined;
  /** Milliseconds. */
  lifetime?: number | undefined;
}

/** A credential as an operator sees it. */
export interface CredentialStatus {
  id: string;
  role: Role;
  label?: string | undefined;
  run?: string | undefined;
  /** The run's parent, if it has one. */
  parent?: string | undefined;
  state: "live" | "revoked" | "expired" | "run_ended";
  issuedBy: string;
  issuedAt: string;
  expiresAt: string;
}

/** The token is returned this once. Only its digest is kept. */
export function issue(tx: Tx, order: CredentialOrder, act: Act): CredentialStatus & { token: string } {
  const { role, run, label, lifetime = DEFAULT_LIFETIME } = order;
  if ((role === "operator") !== (run === undefined)) {
    const problem = run === undefined ? `A ${role} credential is for one run. Name it.` : "An operator has no run.";
    throw new GatelatchError("bad_usage", problem);
  }
  if (!(lifetime > 0 && lifetime <= MAX_LIFETIME)) {
    throw new GatelatchError("bad_usage", "A credential lasts for more than no time, and for 3650d at most.");
  }
  const id = unusedId(tx);
  const token = `${TOKEN_PREFIX}${id}_${newId(32)}`;
  const runId = run === undefined ? undefined : runIdFor(tx, run, act.at);
  const [expiresAt, steady] = [act.at + lifetime, steadyAt(act.at)];
  const credential = { id, role, label, run, runId, digest: sha256(token), issued: act, expiresAt, steady };
  tx.put("credential", id, credential, run);
  const until = new Date(expiresAt).toISOString();
  enactApart(tx, act.at, { kind: "issue", by: act.by, credential: id, role, label, subject: run, until });
  return { ...credentialStatus(tx, credential, act.at), token };
}

function unusedId(view: View): string {
  const id = newId(5);
  return view.get("credential", id) ? unusedId(view) : id;
}

/** A run that has not started gets its id now, so that a credential never follows a name to a later run. */
function runIdFor(view: View, name: string, now: number): string {
  const run = findRun(view, name);
  if (!run) return reservedRunId(view, name) ?? newId(8);
  if (!isDead(obstacleOf(view, lineageOf(view, run.id), now))) return run.id;
  throw new GatelatchError("refused", `Run \`${name}\` has ended. \`gatelatch restart\` it, then issue a credential.`);
}

/** The id that credentials expect of the first run with this name. */
export function reservedRunId(view: View, name: string): string | undefined {
  return view.list("credential", name)[0]?.runId;
}

export function revokeCredential(tx: Tx, id: string, act: Act): void {
  const credential = tx.get("credential", id);
  if (!credential) {
    throw new GatelatchError("not_found", "No credential has that id. `gatelatch credential list` shows the ids.");
  }
  const { role, label, run, revoked = act } = credential;
  tx.put("credential", id, { ...credential, revoked }, run);
  const { at, by, reason } = act;
  enactApart(tx, at, { kind: "revoke", by, reason, credential: id, role, label, subject: run });
}

/** The credential that a token proves, whether or not it still holds. */
export function credentialFor(view: View, token: string): Credential | undefined {
  const { timingSafeEqual } = process.getBuiltinModule("node:crypto");
  const id = TOKEN.exec(token)?.[1];
  const credential = id === undefined ? undefined : view.get("credential", id);
  const proven = credential && timingSafeEqual(Buffer.from(credential.digest), Buffer.from(sha256(token)));
  return proven ? credential : undefined;
}

/** Why a credential no longer holds, if it does not. */
export function lapseOf(view: View, id: string, now: number): Finding | undefined {
  const credential = view.get("credential", id);
  if (credential && !credential.revoked && !hasExpired(credential, now)) return undefined;
  const what = credential && !credential.revoked ? "has expired" : "was revoked";
  return denial("purpose_exceeded", "run", `Credential \`${id}\` ${what}. The operator can issue another.`);
}

export function credentialStatus(view: View, credential: Credential, now: number): CredentialStatus {
  const { id, role, label, run, runId, issued, expiresAt, revoked } = credential;
  const started = runId === undefined ? undefined : view.get("run", runId);
  const ended = started && isDead(obstacleOf(view, lineageOf(view, started.id), now));
  return {
    id,
    role,
    label,
    run,
    parent: started?.parent && runById(view, started.parent).name,
    state: revoked ? "revoked" : hasExpired(credential, now) ? "expired" : ended ? "run_ended" : "live",
    issuedBy: issued.by,
    issuedAt: new Date(issued.at).toISOString(),
    expiresAt: new Date(expiresAt).toISOString(),
  };
}
