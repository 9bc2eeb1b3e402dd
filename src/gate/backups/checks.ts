import { GatelatchError } from "../../base/errors.ts";
import { audit, type Checkpoint, type Verification } from "../../ledger/audit.ts";
import { GATE } from "../../ledger/chain.ts";
import { isPostgres, type LedgerStore, showPlace } from "../../ledger/places.ts";
import { rememberTokenFile } from "../token-files.ts";

/** Who is moving a ledger, and from which machine. */
export interface Mover {
  by: string;
  /** This machine's state folder. */
  home: string;
  /** Goes on even if `verify` finds faults, which the copy then has too. */
  withFaults?: boolean | undefined;
}

export function assertSound({ ok, faults }: Verification, what: string, { withFaults }: Mover): void {
  if (ok || withFaults) return;
  throw new GatelatchError(
    "refused",
    `${what} is not intact. ${faults[0]?.message} \`gatelatch verify\` says more; --with-faults takes it as it is.`,
  );
}

export async function assertEmpty(store: LedgerStore, place: string): Promise<void> {
  if ((await store.revision()) === 0) return;
  const { moved } = (await store.read((view) => view.get("gate", GATE))) ?? {};
  const what = moved?.copy ? "the copy from an unfinished move" : moved ? "a ledger that was moved away" : "a ledger";
  const advice = isPostgres(place) ? "Name an empty database" : "Name a new folder, or move that one aside";
  throw new GatelatchError("refused", `${showPlace(place)} holds ${what}, and none is ever written over. ${advice}.`);
}

/** Reads a copy back. Its chains must reach the original's heads, and it may have no fault that the original lacked. */
export async function readBack(
  store: LedgerStore,
  heads: Checkpoint,
  original: Verification,
): ReturnType<typeof audit> {
  const found = await audit(store.dump(), heads);
  const known = new Set(original.faults.map(({ run, message }) => `${run} ${message}`));
  const fresh = found.verification.faults.find(({ run, message }) => !known.has(`${run} ${message}`));
  if (fresh) throw unfaithful(fresh.message);
  return found;
}

export function unfaithful(problem: string): GatelatchError {
  return new GatelatchError("refused", `The copy differs from the original. ${problem} Remove it, and try again.`);
}

/** The list is kept in the state folder, which for Postgres stays where it is. */
export function guardTokenFiles(place: string, files: readonly string[], { home }: Mover): void {
  for (const file of files) rememberTokenFile(isPostgres(place) ? home : place, file);
}
