import type { Notices, Tx, Waiting } from "./tables.ts";

// The pace of notices is kept in the ledger, because a flood can come from many short-lived processes.

const SINGLES = { most: 5, within: 60_000 };
const GATHERING = 10_000;
const MOST_LISTED = 10;

export type Batch = NonNullable<Notices["batch"]>;

export interface Turns {
  /** Those that get a notice each, now. */
  singles: Waiting[];
  /** When the batch that took the others is due. */
  dueAt?: number | undefined;
}

/** Decides how one channel hears of new requests. */
export function takeTurns(tx: Tx, channel: string, requests: Waiting[], now: number): Turns {
  const before = tx.get("notices", channel);
  const recent = (before?.sentAt ?? []).filter((at) => Math.abs(now - at) < SINGLES.within);
  const singles = requests.slice(0, SINGLES.most - recent.length);
  const rest = requests.slice(singles.length);
  const batch = rest.length > 0 ? gather(before?.batch, rest, now) : before?.batch;
  tx.put("notices", channel, { sentAt: [...recent, ...singles.map(() => now)], batch });
  return { singles, dueAt: rest.length > 0 ? batch?.dueAt : undefined };
}

function gather(batch: Batch | undefined, requests: Waiting[], now: number): Batch {
  // A process that was killed leaves its batch behind.
  const open = batch?.listed.some(({ expiresAt }) => now < Date.parse(expiresAt)) ? batch : undefined;
  return {
    dueAt: Math.min(open?.dueAt ?? Number.POSITIVE_INFINITY, now + GATHERING),
    count: (open?.count ?? 0) + requests.length,
    listed: [...(open?.listed ?? []), ...requests].slice(0, MOST_LISTED),
  };
}

/** Gives the batch to the first of its processes that asks. */
export function takeBatch(tx: Tx, channel: string, dueAt: number): Batch | undefined {
  const notices = tx.get("notices", channel);
  if (!notices?.batch || notices.batch.dueAt > dueAt) return undefined;
  tx.put("notices", channel, { sentAt: notices.sentAt });
  return notices.batch;
}
