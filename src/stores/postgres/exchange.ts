import type { Group } from "./batch.ts";
import { type Cell, type Contents, cellsOf, columnsOf } from "./cells.ts";
import type { Session } from "./database.ts";
import { patienceFor } from "./jobs.ts";
import type { Locks } from "./locks.ts";

// The calling side of the functions `look` and `settle` in schema.ts.

const EVERY_GROUP = 0;

/** Gives the cells that were not as guessed, as they all stood at one moment. */
export async function look(
  session: Session,
  guesses: Map<string, Cell>,
  patience?: number,
): Promise<Map<string, Cell>> {
  const { stale } = await session.call<{ stale: Contents }>(
    "look",
    [[...guesses.keys()], Array.from(guesses.values(), ({ digest }) => digest)],
    patienceFor(guesses.size, patience),
  );
  return cellsOf(stale);
}

export interface Terms {
  /** Waiting is safe from deadlock only for a transaction that holds no lock yet. */
  mayWait: boolean;
  /** The database's time as this node has it, if that is to be checked. */
  sentAt: number | null;
  locksOf(group: Group): Locks;
}

export interface Verdict {
  /** Those of which nothing was written. */
  failed: Set<Group>;
  busy: string[];
  corrections: Map<string, Cell>;
}

export async function settle(session: Session, groups: Group[], { mayWait, sentAt, locksOf }: Terms): Promise<Verdict> {
  const numbered = <Item>(itemsOf: (group: Group) => Iterable<Item>) =>
    groups.flatMap((group, index) => Array.from(itemsOf(group), (item): [number, Item] => [index + 1, item]));
  // All nodes take locks in one order.
  const locks = distinct(numbered(locksOf)).sort(([, a], [, b]) => (a < b ? -1 : 1));
  const reads = distinct(numbered(({ reads }) => reads));
  const puts = numbered(({ changes }) => changes.puts.values());
  const records = numbered(({ changes }) => changes.records);
  const values = [
    mayWait,
    sentAt,
    Math.max(...groups.map(({ changes }) => changes.removeThrough)),
    ...columns(3, locks),
    ...columns(
      3,
      reads.map(([group, name, { digest }]) => [group, name, digest]),
    ),
    ...columns(
      2,
      numbered(({ changes }) => changes.removals),
    ),
    ...columns(
      7,
      puts.map(([group, put]) => [group, ...columnsOf(put)]),
    ),
    ...columns(
      5,
      records.map(([group, { chain, seq, body, hash }]) => [group, chain, seq, body, hash]),
    ),
  ];
  const { stale, busy, failed } = await session.call<{
    stale: Contents;
    busy: string[];
    failed: number[];
  }>("settle", values, patienceFor(reads.length));
  const numbers = new Set(failed);
  return {
    failed: new Set(groups.filter((_, index) => numbers.has(EVERY_GROUP) || numbers.has(index + 1))),
    busy,
    corrections: cellsOf(stale),
  };
}

/** What several groups need, such as the gate's own row, is sent once. */
function distinct<Value>(items: [number, [string, Value]][]): [group: number, name: string, value: Value][] {
  const byName = new Map<string, [number, string, Value]>();
  for (const [group, [name, value]] of items) byName.set(name, [byName.has(name) ? EVERY_GROUP : group, name, value]);
  return [...byName.values()];
}

export function columns(count: number, rows: unknown[][]): unknown[][] {
  return Array.from({ length: count }, (_, column) => rows.map((row) => row[column]));
}
