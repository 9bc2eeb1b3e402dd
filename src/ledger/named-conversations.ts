import { sha256 } from "./chain.ts";
import type { Tx } from "./tables.ts";

// Nobody says when a named conversation is over, and a host can resume one. So it ends after a long silence. Each new
// one clears the ended ones off one of many shelves, so that no call does much of that work and no row is shared.

const DAY = 86_400_000;
const SILENCE = 90 * DAY;

const shelfOf = (id: string) => String(Number.parseInt(sha256(id).slice(0, 3), 16) % 1024);

/** Notes, at most once a day, that a conversation with a past is still going on. Says whether it has one. */
export function keepAlive(tx: Tx, id: string, now: number): boolean {
  const named = tx.get("named", id);
  if (named && now - named.usedAt >= DAY) tx.put("named", id, { ...named, usedAt: now }, shelfOf(id));
  return named !== undefined;
}

/** For a conversation that may have gained a past. */
export function shelve(tx: Tx, id: string, run: string, now: number): void {
  if (keepAlive(tx, id, now)) return;
  const shelf = shelfOf(id);
  // The last call may have come up to a day after it was noted.
  for (const ended of tx.list("named", shelf).filter(({ usedAt }) => now - usedAt >= SILENCE + DAY)) {
    tx.remove("named", ended.id);
    tx.remove("conversation", ended.id);
    for (const attempt of tx.list("attempt", ended.run)) {
      if (attempt.conversations.includes(ended.id)) tx.remove("attempt", attempt.id);
    }
  }
  tx.put("named", id, { id, run, usedAt: now }, shelf);
}
