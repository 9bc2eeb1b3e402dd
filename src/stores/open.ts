import { isPostgres } from "./place.ts";
import { SqliteStore } from "./sqlite/store.ts";
import type { Store } from "./store.ts";

export { isPostgres, showPlace } from "./place.ts";

/** A new place gives an empty store. A folder shows by itself that it has been used; a database needs `wasUsed`. */
export async function openStore<Tables>(place: string, wasUsed = false): Promise<Store<Tables>> {
  if (!isPostgres(place)) return new SqliteStore(place);
  return (await import("./postgres/store.ts")).PostgresStore.open(place, wasUsed);
}
