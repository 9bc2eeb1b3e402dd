import { join } from "node:path";
import { isPostgres } from "./place.ts";
import { statOf } from "./sqlite/safety.ts";
import { SqliteStore } from "./sqlite/store.ts";
import type { Store } from "./store.ts";

export { isPostgres, showPlace } from "./place.ts";

/** A new place gives an empty store. A folder shows by itself that it has been used; a database needs `wasUsed`. */
export async function openStore<Tables>(place: string, wasUsed = false): Promise<Store<Tables>> {
  if (!isPostgres(place)) return new SqliteStore(place);
  return (await import("./postgres/store.ts")).PostgresStore.open(place, wasUsed);
}

/** Whether opening would find a store, or the remains of one. This makes nothing. */
export async function isUsed(place: string): Promise<boolean> {
  if (isPostgres(place)) return (await import("./postgres/migrate.ts")).isUsed(place);
  try {
    return ["ledger.db", "ledger.db-wal", "ledger.marker"].some((name) => statOf(join(place, name)));
  } catch {
    // Opening says what is wrong with the folder.
    return true;
  }
}
