import type { ChainedRecord, Head, Transaction } from "../store.ts";
import type { Cache } from "./cache.ts";
import { Chains } from "./chains.ts";
import { type Connection, text, type Value } from "./connection.ts";

const MAX_CACHED_BODY = 16_384;
const BODIES = `SELECT ${text("body")} FROM rows WHERE kind = ?`;

/** A rule's view of the database inside a SQL transaction. It keeps the cache in step with what it reads and writes. */
export class SqlTransaction<Tables> implements Transaction<Tables> {
  changedRows = false;
  mustSync = false;
  private readonly connection: Connection;
  private readonly cache: Cache;
  readonly chains: Chains;

  constructor(connection: Connection, cache: Cache) {
    this.connection = connection;
    this.cache = cache;
    this.chains = new Chains(connection, cache);
    cache.trimHeads();
  }

  get<Kind extends keyof Tables & string>(kind: Kind, key: string): Tables[Kind] | undefined {
    let row = this.cache.rows(kind).get(key);
    if (row === undefined) {
      const [body] = this.connection.get<[string]>(`${BODIES} AND key = ?`, [kind, key]) ?? [];
      row = body === undefined ? null : JSON.parse(body);
      this.remember(kind, key, row, body);
    }
    return (row ?? undefined) as Tables[Kind] | undefined;
  }

  list<Kind extends keyof Tables & string>(kind: Kind, owner?: string): Tables[Kind][] {
    const bodies =
      owner === undefined
        ? this.connection.all<[string]>(`${BODIES} ORDER BY rowid`, [kind])
        : this.connection.all<[string]>(`${BODIES} AND owner = ? ORDER BY rowid`, [kind, owner]);
    return bodies.map(([body]) => JSON.parse(body));
  }

  head(chain: string): Head | undefined {
    return this.chains.head(chain);
  }

  record(chain: string, seq: number): ChainedRecord | undefined {
    return this.chains.record(chain, seq);
  }

  put<Kind extends keyof Tables & string>(kind: Kind, key: string, row: Tables[Kind], owner = ""): void {
    const body = JSON.stringify(row);
    this.change(
      "INSERT INTO rows VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET owner = excluded.owner, body = excluded.body",
      [kind, key, owner, body],
    );
    this.remember(kind, key, row, body);
  }

  remove(kind: keyof Tables & string, key: string): void {
    this.change("DELETE FROM rows WHERE kind = ? AND key = ?", [kind, key]);
    this.remember(kind, key, null);
  }

  append(record: ChainedRecord): void {
    this.chains.append(record);
  }

  removeRecordsThrough(position: number): void {
    this.chains.removeThrough(position);
    this.changedRows = true;
  }

  sync(): void {
    this.mustSync = true;
  }

  private change(sql: string, values: Value[]): void {
    this.connection.run(sql, values);
    this.changedRows = true;
  }

  private remember(kind: string, key: string, row: unknown, body = ""): void {
    if (body.length <= MAX_CACHED_BODY) this.cache.rows(kind).set(key, row);
    else this.cache.rows(kind).delete(key);
  }
}
