import { GatelatchError } from "../../base/errors.ts";
import type { Portion, RecordQuery, Store, StoredRecord, Transaction, Reader as View } from "../store.ts";
import { Bell } from "./bell.ts";
import { Cache } from "./cache.ts";
import { Database } from "./database.ts";
import type { Rule } from "./draft.ts";
import { look } from "./exchange.ts";
import { migrate } from "./migrate.ts";
import { Reader } from "./reader.ts";
import { Records } from "./records.ts";
import { dump, load } from "./transfer.ts";
import { Writer } from "./writer.ts";

/** One PostgreSQL database, shared by any number of processes on any number of machines. */
export class PostgresStore<Tables> implements Store<Tables> {
  readonly clock: () => number;
  private readonly database: Database;
  private readonly bell: Bell;
  private readonly writer: Writer;
  private readonly reader: Reader;
  private readonly history: Records;
  private closing: Promise<void> | undefined;

  private constructor(database: Database) {
    const cache = new Cache();
    this.database = database;
    this.clock = database.clock.now;
    this.bell = new Bell(database);
    this.writer = new Writer(database, cache, () => this.bell.ring());
    this.reader = new Reader(database, cache);
    this.history = new Records(database);
  }

  static async open<Tables>(url: string, mustExist = false): Promise<PostgresStore<Tables>> {
    const database = new Database(url);
    try {
      await migrate(database, mustExist);
      // Sets the clock.
      await database.use("admissions", (session) => look(session, new Map()));
    } catch (error) {
      database.close();
      throw error;
    }
    return new PostgresStore(database);
  }

  async transact<Result>(rule: (transaction: Transaction<Tables>) => Result): Promise<Result> {
    this.assertOpen();
    return (await this.writer.queue.add(rule as Rule)) as Result;
  }

  async transactRoutine<Result>(rule: (transaction: Transaction<Tables>) => Result): Promise<Result> {
    this.assertOpen();
    return (await this.writer.queue.add(rule as Rule, true)) as Result;
  }

  async read<Result>(rule: (reader: View<Tables>) => Result): Promise<Result> {
    this.assertOpen();
    return (await this.reader.queue.add(rule as Rule)) as Result;
  }

  async revision(): Promise<number> {
    const { revision } = await this.database.use("admissions", (session) =>
      session.call<{ revision: number | null }>("revision", []),
    );
    if (revision === null) throw this.damaged("has been emptied");
    return revision;
  }

  watch(onChange: () => void): void {
    this.bell.listen(onChange);
  }

  async lastPosition(): Promise<number> {
    return (await this.history.extent()).last;
  }

  records(query: RecordQuery): Promise<StoredRecord[]> {
    return this.history.find(query);
  }

  dump(): AsyncGenerator<Portion> {
    return dump(this.database);
  }

  load(portions: AsyncIterable<Portion>): Promise<void> {
    return load(this.database, portions);
  }

  /** Logical replication, and a restore of tables alone, leave sequences behind. */
  async faults(): Promise<string[]> {
    const sql = `SELECT (SELECT max(position) FROM gatelatch.records) > last_value FROM gatelatch.records_position_seq`;
    const isBehind = await this.database.use("reports", (session) => session.value<boolean | null>(sql));
    return isBehind
      ? ["the sequence `gatelatch.records_position_seq` is behind the records. Advance it with `setval`."]
      : [];
  }

  damaged(problem: string): Error {
    return this.database.failures.damaged(problem);
  }

  /** What has been asked for already is finished first. */
  close(): Promise<void> {
    this.closing ??= Promise.all([this.writer.queue.drained(), this.reader.queue.drained()])
      .then(() => this.bell.close())
      .then(() => this.database.close());
    return this.closing;
  }

  private assertOpen(): void {
    if (this.closing) throw new GatelatchError("store_unavailable", "The gate has been closed.");
  }
}
