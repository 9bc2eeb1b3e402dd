import type { Cache } from "./cache.ts";
import { Cell, headName, isHead } from "./cells.ts";
import type { Database } from "./database.ts";

/** Milliseconds between looks, and for which they go on after a chain was last found to have moved. */
const PAUSE = 30;
const MEMORY = 10_000;
/** Records read for each of this node's own. In a fleet so large that this misses most, it still costs little. */
const SHARE = 8;

const NEWEST = `SELECT max(position)::float8, json_agg(json_build_array(chain, seq, hash)) FROM (
  SELECT position, chain, seq, hash FROM gatelatch.records WHERE position > $1 ORDER BY position DESC LIMIT $2
) AS newest`;
type Newest = [last: number | null, heads: [chain: string, seq: number, hash: string][] | null];

/**
 * A run whose last call went to another node is judged twice here, the first time on a stale head. While that keeps
 * happening, this reads ahead what the others have appended. It only betters the guesses, which are all checked.
 */
export class Scout {
  private readonly database: Database;
  private readonly cache: Cache;
  private position = 0;
  private appended = 0;
  private wantedUntil = 0;
  private nextLook = 0;

  constructor(database: Database, cache: Cache) {
    this.database = database;
    this.cache = cache;
  }

  /** Takes a batch's corrections, before the cache does. */
  noteStale(corrections: Map<string, Cell>): void {
    for (const name of corrections.keys()) {
      if (isHead(name) && this.cache.get(name).content !== null) this.wantedUntil = performance.now() + MEMORY;
    }
  }

  /** Looks are paid for by this node's own work, so an idle one makes none. */
  noteAppended(count: number): void {
    const now = performance.now();
    if (now >= this.wantedUntil) return;
    this.appended += count;
    if (now >= this.nextLook && this.appended > 0) void this.look();
  }

  private async look(): Promise<void> {
    const bounds = [this.position, this.appended * SHARE];
    this.appended = 0;
    this.nextLook = Number.POSITIVE_INFINITY;
    const reading = this.database.use("reports", (session) => session.rows<Newest>(NEWEST, bounds));
    // An admission meets the same failure, and reports it.
    const [[last, heads] = []] = await reading.catch(() => []);
    this.position = last ?? 0;
    for (const [chain, seq, hash] of heads ?? []) {
      const name = headName(chain);
      const known = this.cache.get(name).first;
      if (known !== undefined && Number(known) < seq) this.cache.learn([[name, Cell.ofHead({ seq, hash })]]);
    }
    this.nextLook = performance.now() + PAUSE;
  }
}
