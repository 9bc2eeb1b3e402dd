import pg from "pg";
import { GatelatchError } from "../../base/errors.ts";
import { showPlace } from "../place.ts";
import { type Address, addressOf } from "./address.ts";
import { DatabaseClock } from "./clock.ts";
import { Failures } from "./failures.ts";
import { FORMAT } from "./schema.ts";

/** How long the database may take over ordinary work, in milliseconds. The functions in schema.ts give up sooner. */
export const PATIENCE = 4000;
/** For a statement that scans or copies many records. */
export const LONG_PATIENCE = 60_000;
/** The most that may wait in any one queue. */
export const MAX_WAITING = 10_000;

/** Admissions have connections of their own, so that no report can keep them waiting. */
const CONNECTIONS = { admissions: 8, reports: 3 };
export type Purpose = keyof typeof CONNECTIONS;

/** One connection, for as long as some work has it. */
export class Session {
  private readonly client: pg.Client;
  private readonly database: Database;

  constructor(client: pg.Client, database: Database) {
    this.client = client;
    this.database = database;
  }

  rows<Row extends unknown[]>(text: string, values: unknown[] = [], patience?: number): Promise<Row[]> {
    return this.query({ text, values, rowMode: "array" }, patience);
  }

  async value<Value>(text: string): Promise<Value> {
    return (await this.rows<[Value]>(text))[0]?.[0] as Value;
  }

  /** Calls one of the functions in schema.ts. Each takes the format first, and tells the time in its answer. */
  async call<Answer>(name: string, given: unknown[], patience?: number): Promise<Answer> {
    const values = [FORMAT, ...given];
    const text = `SELECT gatelatch.${name}(${values.map((_, index) => `$${index + 1}`)})`;
    const askedAt = performance.now();
    const rows = await this.query<[Answer & { now: number }]>({ name, text, values, rowMode: "array" }, patience);
    const [[answer]] = rows as [(typeof rows)[number]];
    this.database.clock.correct(answer.now, askedAt);
    return answer;
  }

  /** A frozen server enforces no time limit, so this side does, by dropping the connection. */
  private async query<Row extends unknown[]>(query: pg.QueryArrayConfig, patience = PATIENCE): Promise<Row[]> {
    const timer = setTimeout(() => this.client.connection.stream.destroy(new Error("no answer in time")), patience);
    try {
      return (await this.client.query<Row>(query)).rows;
    } catch (error) {
      throw this.database.failures.explain(error);
    } finally {
      clearTimeout(timer);
    }
  }
}

/** The connections to one database. One that fails in any way is dropped, and the next use makes another. */
export class Database {
  readonly clock = new DatabaseClock();
  readonly failures: Failures;
  private readonly address: Address;
  private readonly pools: Partial<Record<Purpose, pg.Pool>> = {};
  private readonly prepared = new WeakSet<pg.Client>();
  private closed = false;

  constructor(place: string) {
    this.address = addressOf(place);
    this.failures = new Failures(showPlace(place));
  }

  /** A connection outside the pools, not yet made. */
  client(): pg.Client {
    return new pg.Client(this.config());
  }

  /** Work that fails may leave its transaction open: dropping the connection rolls that back. */
  async use<Result>(purpose: Purpose, work: (session: Session) => Promise<Result>): Promise<Result> {
    const { session, release } = await this.borrow(purpose);
    try {
      const result = await work(session);
      release(true);
      return result;
    } catch (error) {
      release(false);
      throw error;
    }
  }

  async borrow(purpose: Purpose): Promise<{ session: Session; release(isClean: boolean): void }> {
    const client = await this.connect(purpose);
    const session = new Session(client, this);
    if (!this.prepared.has(client)) {
      this.prepared.add(client);
      // The statement in progress, or the next, reports the failure.
      client.on("error", () => {});
      await session.rows("SET default_transaction_isolation = 'read committed'").catch((error) => {
        client.release(true);
        throw error;
      });
    }
    return { session, release: (isClean) => client.release(!isClean) };
  }

  /** Does not wait for the server, which may be frozen. Idle connections keep no process alive. */
  close(): void {
    this.closed = true;
    for (const pool of Object.values(this.pools)) void pool.end();
  }

  private config(): pg.ClientConfig {
    return { ...this.address.config, connectionTimeoutMillis: PATIENCE };
  }

  private async connect(purpose: Purpose): Promise<pg.PoolClient> {
    if (this.closed) throw new GatelatchError("store_unavailable", "The gate has been closed.");
    const settings = { max: CONNECTIONS[purpose], idleTimeoutMillis: 30_000, allowExitOnIdle: true };
    this.pools[purpose] ??= new pg.Pool({ ...this.config(), ...settings }).on("error", () => {});
    const pool = this.pools[purpose];
    if (pool.waitingCount >= MAX_WAITING) throw this.failures.overloaded();
    try {
      return await pool.connect();
    } catch (error) {
      if (!this.address.tlsIsOptional || !/does not support SSL/.test((error as Error).message)) {
        throw this.failures.explain(error);
      }
      this.address.config.ssl = false;
      if (this.pools[purpose] === pool) delete this.pools[purpose];
      return this.connect(purpose);
    }
  }
}
