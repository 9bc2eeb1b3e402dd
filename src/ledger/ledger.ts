import { openStore } from "../stores/open.ts";
import type { RecordQuery, Store, StoredRecord } from "../stores/store.ts";
import { batched, type Transact } from "./batch.ts";
import { DamageError, enact, GATE, gateRow, newId } from "./chain.ts";
import type { Tables, Tx, View } from "./tables.ts";
import { nextTurn } from "./timers.ts";

export { isPostgres, passwordIn, showPlace } from "../stores/place.ts";
export type { StoredRecord };

const PAGE = 5000;

/** Runs the rules in this folder against a store, and gives them the time. */
export class Ledger {
  readonly store: Store<Tables>;
  readonly clock: () => number;
  /** For the work that comes with every call. Rules that come together share a commit, and may fail together. */
  readonly transactRoutine: Transact;
  /** The id of the ledger that was opened. Another one in its place knows nothing of this one's kills. */
  #id: string | undefined;

  private constructor(store: Store<Tables>, clock: () => number) {
    this.store = store;
    this.clock = clock;
    const routine = store.transactRoutine?.bind(store);
    this.transactRoutine = routine
      ? (rule) => routine((tx) => this.apply(rule, tx))
      : batched((rule) => this.transact(rule));
  }

  /** Makes a ledger where there is none, unless `seen` gives the id of one that must be there. */
  static async open(place: string, clock?: () => number, seen?: string): Promise<Ledger> {
    const store = await openStore<Tables>(place, seen !== undefined);
    const ledger = new Ledger(store, clock ?? store.clock);
    try {
      if (seen === undefined && (await store.revision()) === 0) await ledger.transact(found);
      ledger.#id = seen;
      ledger.#id = (await ledger.read(gateRow)).ledger;
    } catch (error) {
      await ledger.store.close();
      throw error;
    }
    return ledger;
  }

  get id(): string {
    return this.#id as string;
  }

  /** What the store's clock said when this machine's said `time`. */
  timeOf(time: number): number {
    return time + this.store.clock() - Date.now();
  }

  /** The clock is read inside the transaction, so that time spent waiting for the lock counts. */
  transact<Result>(rule: (tx: Tx, now: number) => Result): Promise<Result> {
    return this.store.transact((tx) => this.apply(rule, tx));
  }

  read<Result>(rule: (view: View, now: number) => Result): Promise<Result> {
    return this.store.read((view) => this.apply(rule, view));
  }

  /** The records that there are now, oldest first. */
  async *pages({ after = 0, ...filter }: Partial<Omit<RecordQuery, "limit">>): AsyncGenerator<StoredRecord[]> {
    for (let position = after; ; ) {
      const page = await this.store.records({ ...filter, after: position, limit: PAGE });
      if (page.length > 0) yield page;
      if (page.length < PAGE) return;
      position = (page.at(-1) as StoredRecord).position;
      // A long read must not hold up the admissions of the same process.
      await nextTurn();
    }
  }

  private apply<Access extends View, Result>(rule: (access: Access, now: number) => Result, access: Access): Result {
    try {
      if (this.#id !== undefined && gateRow(access).ledger !== this.#id)
        throw new DamageError("was replaced by another");
      return rule(access, this.clock());
    } catch (error) {
      throw error instanceof DamageError ? this.store.damaged(error.message) : error;
    }
  }
}

function found(tx: Tx, now: number): void {
  if (!tx.get("gate", GATE))
    enact(tx, { id: GATE, ledger: newId(16), recorded: 0 }, now, { kind: "create", by: "gate" });
}
