import type { ChainedRecord, Head, Transaction } from "../store.ts";
import type { Guesses } from "./cache.ts";
import { Cell, headName, listName, recordName, rowName } from "./cells.ts";
import { Changes } from "./changes.ts";
import { Locks } from "./locks.ts";
import { WHOLE_LEDGER } from "./schema.ts";

export type Rule = (transaction: Transaction<Record<string, unknown>>) => unknown;
export type Outcome = { result: unknown } | { error: unknown };

const NO_CHANGES = new Changes();

/** One run of a rule, on guesses. Its outcome, even a failure, counts only if the database confirms all that it read. */
export class Draft implements Transaction<Record<string, unknown>> {
  readonly reads = new Map<string, Cell>();
  readonly outcome: Outcome;
  listsWholeKind = false;
  changes = new Changes();
  locks = new Locks([[WHOLE_LEDGER, false]]);
  private readonly guesses: Guesses;
  private readonly earlier: Changes;

  /** `earlier` is what the rules ahead of this one in its batch have written. */
  constructor(rule: Rule, guesses: Guesses, earlier = NO_CHANGES) {
    this.guesses = guesses;
    this.earlier = earlier;
    try {
      this.outcome = { result: rule(this) };
    } catch (error) {
      this.outcome = { error };
      this.changes = NO_CHANGES;
    }
    this.locks = this.locks.limited();
  }

  get(kind: string, key: string): unknown {
    const name = rowName(kind, key);
    this.locks.add(name, false);
    return this.cell(name).row;
  }

  list(kind: string, owner?: string): unknown[] {
    const name = listName(kind, owner);
    this.locks.add(name, true);
    this.listsWholeKind ||= owner === undefined;
    const members = new Map(this.cell(name).members);
    for (const changes of [this.earlier, this.changes]) changes.applyTo(members, kind, owner);
    return Array.from(members.values(), ({ row }) => row);
  }

  head(chain: string): Head | undefined {
    const name = headName(chain);
    this.locks.add(name, false);
    const { first, rest } = this.cell(name);
    return rest === undefined ? undefined : { seq: Number(first), hash: rest };
  }

  record(chain: string, seq: number): ChainedRecord | undefined {
    if (!Number.isSafeInteger(seq)) return undefined;
    this.locks.add(headName(chain), false);
    const isIt = (record: ChainedRecord) => record.seq === seq && record.chain === chain;
    const appended = this.changes.records.find(isIt) ?? this.earlier.records.find(isIt);
    if (appended) return appended;
    const { first = "", rest } = this.cell(recordName(chain, seq));
    return rest === undefined ? undefined : { chain, seq, hash: first, body: rest };
  }

  put(kind: string, key: string, row: unknown, owner = ""): void {
    const [list, body] = [listName(kind, owner), JSON.stringify(row)];
    this.locks.add(list, false);
    this.changes.put(this.takeRow(kind, key), { kind, key, owner, body, cell: Cell.ofRow(list, body) });
  }

  remove(kind: string, key: string): void {
    this.changes.remove(this.takeRow(kind, key));
  }

  append(record: ChainedRecord): void {
    this.locks.add(headName(record.chain), true);
    this.changes.append(record);
  }

  removeRecordsThrough(position: number): void {
    this.locks.add(WHOLE_LEDGER, true);
    this.changes.removeThrough = Math.max(this.changes.removeThrough, position);
  }

  sync(): void {
    // Every commit is synced.
  }

  /** Locks a row for writing, with the lists that it is in now. */
  private takeRow(kind: string, key: string): string {
    const name = rowName(kind, key);
    const list = this.cell(name).first;
    this.locks.add(name, true);
    this.locks.add(listName(kind), false);
    if (list !== undefined) this.locks.add(list, false);
    return name;
  }

  private cell(name: string): Cell {
    const known = this.changes.cells.get(name) ?? this.earlier.cells.get(name) ?? this.reads.get(name);
    if (known) return known;
    const guess = this.guesses.get(name);
    this.reads.set(name, guess);
    return guess;
  }
}
