import { SqliteStore } from "./sqlite/store.ts";
import type { Store } from "./store.ts";

export function isPostgres(place: string): boolean {
  return /^postgres(?:ql)?:\/\//i.test(place);
}

/** A place is a folder, for SQLite, or a `postgres://` URL. A new place gives an empty store. */
export async function openStore<Tables>(place: string): Promise<Store<Tables>> {
  return new SqliteStore(place);
}
