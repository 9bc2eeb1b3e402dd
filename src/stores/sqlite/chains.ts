import type { ChainedRecord, Head } from "../store.ts";
import type { Cache } from "./cache.ts";
import { type Connection, text } from "./connection.ts";

// An index on `records` would make every commit write a second page, which is a quarter of an admission's cost. So
// `places` indexes records by chain only now and then, in bulk, and the short tail beyond it is read directly.

/** A transaction that holds the lock anyway indexes a tail of this length. */
const LONG_TAIL = 32;

const TAIL_HEADS = `SELECT ${text("chain")}, seq + 0, ${text("hash")}, max(position) FROM records
                    WHERE position > ? GROUP BY chain`;
const INDEXED = "FROM places JOIN records USING (position) WHERE places.chain = ?";
const CONTENT = `SELECT ${text("body")}, ${text("hash")}`;

/** The records of each chain, within one SQL transaction. */
export class Chains {
  private readonly connection: Connection;
  private readonly cache: Cache;
  private caughtUp = false;

  constructor(connection: Connection, cache: Cache) {
    this.connection = connection;
    this.cache = cache;
  }

  head(chain: string): Head | undefined {
    this.catchUp();
    const { heads } = this.cache;
    if (!heads.has(chain)) {
      const sql = `SELECT places.seq + 0, ${text("hash")} ${INDEXED} ORDER BY places.seq DESC LIMIT 1`;
      const row = this.connection.get<[number, string]>(sql, [chain]);
      heads.set(chain, row ? { seq: row[0], hash: row[1] } : null);
    }
    return heads.get(chain) ?? undefined;
  }

  record(chain: string, seq: number): ChainedRecord | undefined {
    const inTail = `${CONTENT} FROM records WHERE position > (SELECT position FROM places_through) AND chain = ? AND seq = ?`;
    const row =
      this.connection.get<[string, string]>(`${CONTENT} ${INDEXED} AND places.seq = ?`, [chain, seq]) ??
      this.connection.get<[string, string]>(inTail, [chain, seq]);
    return row && { chain, seq, body: row[0], hash: row[1] };
  }

  append({ chain, seq, body, hash }: ChainedRecord): void {
    this.catchUp();
    this.connection.run("INSERT INTO records VALUES (?, ?, ?, ?, ?)", [++this.cache.position, chain, seq, body, hash]);
    this.cache.heads.set(chain, { seq, hash });
  }

  removeThrough(position: number): void {
    this.connection.run("DELETE FROM records WHERE position <= ?", [position]);
    this.cache.forgetHeads();
    this.caughtUp = false;
  }

  /** For the end of a transaction that holds the lock. */
  indexLongTail(): void {
    const { cache, connection } = this;
    if (!this.caughtUp || cache.position - cache.indexed < LONG_TAIL) return;
    const sql = "INSERT OR REPLACE INTO places SELECT chain, seq, position FROM records WHERE position > ?";
    connection.run(sql, [cache.indexed]);
    connection.run("UPDATE places_through SET position = ?", [cache.position]);
    cache.indexed = cache.position;
  }

  /** Brings the cached heads up to date with what other processes have appended. */
  catchUp(): void {
    if (this.caughtUp) return;
    const { cache, connection } = this;
    const sql = `SELECT coalesce((SELECT position + 0 FROM places_through), 0),
                        coalesce((SELECT max(position) FROM records), 0)`;
    const [indexed = 0, last = 0] = connection.get<[number, number]>(sql) ?? [];
    if (cache.position < indexed || cache.position > last) cache.forgetHeads();
    const seen = Math.max(cache.position, indexed);
    if (seen < last) {
      for (const [chain, seq, hash] of connection.all<[string, number, string, number]>(TAIL_HEADS, [seen])) {
        cache.heads.set(chain, { seq, hash });
      }
    }
    cache.indexed = indexed;
    cache.position = Math.max(last, indexed);
    this.caughtUp = true;
  }
}
