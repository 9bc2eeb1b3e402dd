import { setImmediate as nextTurn } from "node:timers/promises";
import { openStore } from "../stores/open.ts";
import type { RecordQuery, Store, StoredRecord } from "../stores/store.ts";
import { DamageError, enact, GATE, gateRow, newId } from "./chain.ts";
import type { Tables, Tx, View } from "./tables.ts";

export type { StoredRecord };

const PAGE = 5000;

/** Runs the rules in this folder against a store, and gives them the time. */
export class Ledger {
  readonly store: Store<Tables>;
  readonly clock: () => number;

  private constructor(store: Store<Tables>, clock: () => number) {
    this.store = store;
    this.clock = clock;
  }

  static async open(place: string, clock: () => number = Date.now): Promise<Ledger> {
    const ledger = new Ledger(await openStore(place), clock);
    try {
      if ((await ledger.store.revision()) === 0) await ledger.transact(found);
      await ledger.read(gateRow);
    } catch (error) {
      await ledger.store.close();
      throw error;
    }
    return ledger;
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

  private apply<Access, Result>(rule: (access: Access, now: number) => Result, access: Access): Result {
    try {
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
