import { GatelatchError } from "../../base/errors.ts";
import type { ChainedRecord, Portion, Reader, RecordQuery, Store, StoredRecord, Transaction } from "../store.ts";
import { Cache, CachedTransaction } from "./cache.ts";
import type { Value } from "./connection.ts";
import { LedgerFile } from "./file.ts";
import { SqlTransaction } from "./transaction.ts";

const MAX_ROWS_IN_STATEMENT = 128;
/** Past this many records that are not indexed, the next commit indexes them first. */
const MAX_TAIL = 1024;
const appendStatements = new Map<number, string>();

/**
 * Inserts `count` records, and fails whole if the cache that they were made from is stale: another revision makes
 * the first chain NULL, and another process's record has taken the first position.
 */
function appendStatement(count: number): string {
  let statement = appendStatements.get(count);
  if (statement === undefined) {
    const first = "INSERT INTO records VALUES (?1, (SELECT ?3 FROM revision WHERE number = ?2), ?, ?, ?)";
    statement = first + ", (NULL, ?, ?, ?, ?)".repeat(count - 1);
    appendStatements.set(count, statement);
  }
  return statement;
}

/** One SQLite file, shared by any number of processes. No lock is ever held across an `await`. */
export class SqliteStore<Tables> implements Store<Tables> {
  readonly clock = (): number => Date.now();
  private readonly file: LedgerFile;
  private readonly cache = new Cache();
  private closed = false;

  constructor(folder: string, migrations?: readonly string[]) {
    this.file = new LedgerFile(folder, migrations);
  }

  async transact<Result>(rule: (transaction: Transaction<Tables>) => Result): Promise<Result> {
    this.assertUsable();
    if (this.cache.position - this.cache.indexed > MAX_TAIL)
      this.inSql("BEGIN IMMEDIATE", ({ chains }) => chains.catchUp());
    // The usual admission only adds a record, and so takes one statement.
    const cached = new CachedTransaction<Tables>(this.cache);
    const attempt = cached.attempt(rule);
    if (attempt && this.appendIfCurrent(cached.appended)) return attempt.result;
    cached.undo();
    return this.inSql("BEGIN IMMEDIATE", rule);
  }

  async read<Result>(rule: (reader: Reader<Tables>) => Result): Promise<Result> {
    this.assertUsable();
    return this.inSql("BEGIN", rule);
  }

  async revision(): Promise<number> {
    return this.query(() => this.currentRevision());
  }

  async lastPosition(): Promise<number> {
    return this.query(() => this.file.connection.get<[number | null]>("SELECT max(position) FROM records")?.[0] ?? 0);
  }

  async records(query: RecordQuery): Promise<StoredRecord[]> {
    const { search } = await import("./search.ts");
    return search(query, (sql, values) => this.query(() => this.file.connection.all(sql, values)));
  }

  async *dump(): AsyncGenerator<Portion> {
    this.assertUsable();
    yield* (await import("./transfer.ts")).dump(this.file);
  }

  async load(portions: AsyncIterable<Portion>): Promise<void> {
    this.assertUsable();
    await (await import("./transfer.ts")).load(this.file, portions);
  }

  async faults(): Promise<string[]> {
    this.assertUsable();
    return (await import("./transfer.ts")).faults(this.file);
  }

  damaged(problem: string): Error {
    return this.file.damaged(problem);
  }

  async close(): Promise<void> {
    if (!this.closed) this.file.close();
    this.closed = true;
  }

  private appendIfCurrent(records: ChainedRecord[]): boolean {
    if (records.length === 0 || records.length > MAX_ROWS_IN_STATEMENT) return false;
    const values: Value[] = [this.cache.position + 1, this.cache.revision];
    for (const { chain, seq, body, hash } of records) values.push(chain, seq, body, hash);
    try {
      this.file.connection.run(appendStatement(records.length), values);
      this.cache.position += records.length;
      return true;
    } catch (error) {
      if (/constraint failed/.test((error as Error).message)) return false;
      this.cache.reset();
      throw this.file.explain(error);
    }
  }

  private inSql<Result>(
    begin: "BEGIN" | "BEGIN IMMEDIATE",
    rule: (transaction: SqlTransaction<Tables>) => Result,
  ): Result {
    const { connection } = this.file;
    const transaction = new SqlTransaction<Tables>(connection, this.cache);
    try {
      const result = connection.within(begin, () => {
        const revision = this.currentRevision();
        if (revision !== this.cache.revision) {
          this.file.assertFormat();
          this.cache.reset(revision);
        }
        const outcome = rule(transaction);
        if (begin === "BEGIN IMMEDIATE") transaction.chains.indexLongTail();
        if (transaction.changedRows) connection.run("UPDATE revision SET number = ?", [++this.cache.revision]);
        return outcome;
      });
      if (transaction.mustSync) this.file.log.sync();
      return result;
    } catch (error) {
      this.cache.reset();
      throw this.file.explain(error);
    }
  }

  private currentRevision(): number {
    const row = this.file.connection.get<[number]>("SELECT number + 0 FROM revision");
    if (!row) throw this.file.damaged("has been emptied");
    return row[0];
  }

  private query<Result>(work: () => Result): Result {
    this.assertUsable();
    try {
      return work();
    } catch (error) {
      throw this.file.explain(error);
    }
  }

  private assertUsable(): void {
    if (this.closed) throw new GatelatchError("store_unavailable", "The gate has been closed.");
    try {
      this.file.assertInPlace();
    } catch (error) {
      throw this.file.explain(error);
    }
  }
}
