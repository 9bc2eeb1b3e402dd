import { GatelatchError } from "../base/errors.ts";
import { enact, GATE, gateRow } from "./chain.ts";
import { revokeCredential } from "./credentials.ts";
import { forgetRequests } from "./requests.ts";
import { pause, resume } from "./runs.ts";
import { isDead, lineageOf, obstacleOf } from "./standing.ts";
import type { Act, GateRow, Move, Tx } from "./tables.ts";

// Two live ledgers with one past would each honour an approval, and each miss the other's kills. So a move closes the
// source, copies it closed, makes the source's closing final, and only then opens the copy. A crash at any point
// leaves at most one that is open. A backup has a past that went on without it, so it comes back with no authority.

/** Who holds the pause that stops leases from running out during a move. */
const MOVER = "move";

const refused = (message: string) => new GatelatchError("refused", message);

/** Refuses unless this ledger is open, or could be opened again. */
export function assertOriginal({ moved }: GateRow): void {
  if (moved?.copy) throw refused("This is the copy of an unfinished move. Run `gatelatch store copy` on the original.");
  if (moved?.done) throw refused(`This ledger has moved to ${moved.to} for good. Use that one, or restore a backup.`);
}

/** From here on the ledger takes no record: it admits nothing, and refuses every act. */
export function closeForMove(tx: Tx, move: Move, { at, by }: Act): void {
  assertOriginal(gateRow(tx));
  const gate = enact(tx, { ...gateRow(tx), moved: undefined }, at, { kind: "move", by, label: move.to });
  const paused = gate.paused ?? { at, by: MOVER, reason: `the ledger is moving to ${move.to}` };
  tx.put("gate", GATE, { ...gate, paused, moved: move });
}

export function closeForGood(tx: Tx, id: string): void {
  const gate = gateRow(tx);
  if (gate.moved?.id !== id) throw refused("This move was cancelled, or another was started. Remove the copy.");
  tx.put("gate", GATE, { ...gate, moved: { ...gate.moved, done: true } });
  tx.sync();
}

/** Opens the copy, if no one has yet. */
export function openCopy(tx: Tx, id: string, act: Act): void {
  const { moved } = gateRow(tx);
  if (moved?.id === id && moved.copy) reopen(tx, { ...act, reason: "arrived" });
}

/** Opens the original again, and says where it was going. With an id, it leaves any other move alone. */
export function cancelMove(tx: Tx, id: string | undefined, act: Act): string | undefined {
  const gate = gateRow(tx);
  assertOriginal(gate);
  if (!gate.moved || (id !== undefined && id !== gate.moved.id)) return undefined;
  reopen(tx, { ...act, reason: "cancelled" });
  return gate.moved.to;
}

function reopen(tx: Tx, { at, by, reason }: Act): void {
  const gate = enact(tx, { ...gateRow(tx), moved: undefined }, at, { kind: "move", by, reason });
  if (gate.paused?.by === MOVER) resume(tx, undefined, { at, by });
}

export interface Withdrawn {
  /** Runs that were alive at the backup, and may have been killed since. */
  runs: string[];
  /** Approvals, grants and waiting requests. */
  approvals: number;
  /** The ids of operators' credentials, one of which could undo the pauses. */
  credentials: string[];
}

/** Takes from a backup all that may have been spent, killed or revoked since it was made. */
export function withdrawAuthority(tx: Tx, madeAt: string, pauseRuns: boolean, { at, by }: Act): Withdrawn {
  const act = { at, by, reason: `restored from a backup of ${madeAt}` };
  const gate = gateRow(tx);
  const paused = gate.paused?.by === MOVER ? undefined : gate.paused;
  enact(tx, { ...gate, paused, moved: undefined }, at, { kind: "restore", by, until: madeAt });
  pause(tx, undefined, act);

  const open = tx.list("request").filter(({ state }) => state === "pending" || state === "approved");
  const approvals = [...open, ...tx.list("grant")].filter(({ expiresAt }) => at < expiresAt).length;
  const rejections = tx.list("request").filter(({ state }) => state === "rejected");
  const runs = tx.list("run");
  for (const { id } of runs) forgetRequests(tx, id);
  for (const request of rejections) tx.put("request", request.id, request, request.run);

  const living = runs.filter(({ id }) => !isDead(obstacleOf(tx, lineageOf(tx, id), at))).map(({ name }) => name);
  if (pauseRuns) for (const name of living) pause(tx, name, act);
  const credentials = tx
    .list("credential")
    .filter(({ role, revoked, expiresAt }) => role === "operator" && !revoked && at < expiresAt)
    .map(({ id }) => id);
  for (const id of credentials) revokeCredential(tx, id, act);
  return { runs: living, approvals, credentials };
}
