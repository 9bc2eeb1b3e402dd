import { GatelatchError } from "../base/errors.ts";
import { isPostgres, isUsed, openStore, showPlace } from "../stores/open.ts";
import type { Portion, Store, StoredRow } from "../stores/store.ts";
import { Ledger } from "./ledger.ts";
import type { Tables } from "./tables.ts";

// Opening a ledger founds one where there is none. Whatever copies or checks a ledger must not.

export type { Portion, StoredRow };
export { isPostgres, showPlace };
export type LedgerStore = Store<Tables>;

/** Does some work on the store at a place, which may be empty. */
export async function withStore<Result>(place: string, work: (store: LedgerStore) => Promise<Result>): Promise<Result> {
  const store = await openStore<Tables>(place);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

export async function holdsLedger(place: string): Promise<boolean> {
  return (await isUsed(place)) && withStore(place, async (store) => (await store.revision()) > 0);
}

export async function withLedger<Result>(place: string, work: (ledger: Ledger) => Promise<Result>): Promise<Result> {
  if (!(await holdsLedger(place))) {
    const advice = "Set GATELATCH_HOME or GATELATCH_STORE to where it is.";
    throw new GatelatchError("not_found", `There is no ledger at ${showPlace(place)}. ${advice}`);
  }
  const ledger = await Ledger.open(place);
  try {
    return await work(ledger);
  } finally {
    await ledger.store.close();
  }
}
