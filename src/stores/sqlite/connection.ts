import { type Database, native, type Statement, type Value } from "./native.ts";

export type { Value };

/** How long to wait for another process's lock, in milliseconds. */
const PATIENCE = 5000;
/** How long SQLite itself waits before it is asked again. Left alone, it sleeps up to 100 ms between tries. */
const ROUND = 25;
const ROWS_IN_PAGE = 100;

/**
 * Every text column must be selected through this. libsql cuts text at a NUL, and aborts the process on bytes that
 * are not UTF-8, which is what a damaged file holds.
 */
export const text = (column: string): string => `CAST(${column} AS BLOB)`;

/** A SQLite connection that prepares each statement once and returns rows as lists. */
export class Connection {
  private readonly sqlite = native();
  private readonly database: Database;
  private readonly statements = new Map<string, Statement>();

  constructor(path: string) {
    this.database = this.sqlite.databaseOpen(path, "", "aes256cbc", "", 0, "");
    // SQLite's own checkpoints are not safe: see log.ts.
    this.exec(`PRAGMA busy_timeout = ${ROUND}; PRAGMA wal_autocheckpoint = 0`);
  }

  /** A script that meets a lock starts again, so it must be inside a transaction or safe to repeat. */
  exec(script: string): void {
    patiently(() => this.execOnce(script));
  }

  /** Waits only a moment for a lock. */
  execOnce(script: string): void {
    this.sqlite.databaseExecSync.call(this.database, script);
  }

  /** Runs a long script on another thread. Any other use of the connection meanwhile would block this one. */
  execInBackground(script: string): Promise<void> {
    const patient = `PRAGMA busy_timeout = ${PATIENCE}; ${script}; PRAGMA busy_timeout = ${ROUND}`;
    return this.sqlite.databaseExecAsync.call(this.database, patient);
  }

  run(sql: string, values: Value[] = []): void {
    const statement = this.prepare(sql);
    try {
      patiently(() => this.sqlite.statementRun.call(statement, values));
    } catch (error) {
      if (isBusy(error)) this.abandon(statement, values);
      throw error;
    }
  }

  get<Row extends Value[]>(sql: string, values: Value[] = []): Row | undefined {
    const row = patiently(() => this.sqlite.statementGet.call(this.prepare(sql), values));
    return row === undefined ? undefined : decode<Row>(row);
  }

  all<Row extends Value[]>(sql: string, values: Value[] = []): Row[] {
    return patiently(() => this.rowsOf(this.prepare(sql), values)).map(decode<Row>);
  }

  within<Result>(begin: "BEGIN" | "BEGIN IMMEDIATE", work: () => Result): Result {
    this.exec(begin);
    try {
      const result = work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      this.rollBack();
      throw error;
    }
  }

  rollBack(): void {
    if (this.sqlite.databaseInTransaction(this.database)) this.exec("ROLLBACK");
  }

  /** libsql keeps the files open until the prepared statements have been collected. */
  close(): void {
    this.statements.clear();
    this.sqlite.databaseClose.call(this.database);
  }

  private prepare(sql: string): Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = patiently(() => this.sqlite.databasePrepareSync.call(this.database, sql));
      if (this.sqlite.statementIsReader.call(statement)) this.sqlite.statementRaw.call(statement, true);
      this.statements.set(sql, statement);
    }
    return statement;
  }

  private rowsOf(statement: Statement, values: Value[]): unknown[][] {
    const cursor = this.sqlite.statementRowsSync.call(statement, values);
    const rows: unknown[][] = [];
    for (;;) {
      const page = new Array<unknown[] | undefined>(ROWS_IN_PAGE);
      this.sqlite.rowsNext.call(cursor, page);
      for (const row of page) {
        if (!row) return rows;
        rows.push(row);
      }
    }
  }

  /**
   * A write that met a lock stays in progress: from then on the connection would read an old snapshot and commit
   * nothing. libsql has no `reset`, but any other failure ends a statement.
   */
  private abandon(statement: Statement, values: Value[]): void {
    this.exec("PRAGMA query_only = ON");
    try {
      this.sqlite.statementRun.call(statement, values);
    } catch {
      this.exec("PRAGMA query_only = OFF");
    }
  }
}

function isBusy(error: unknown): boolean {
  return /database is locked/.test((error as Error).message);
}

function patiently<Result>(attempt: () => Result): Result {
  let deadline: number | undefined;
  for (;;) {
    try {
      return attempt();
    } catch (error) {
      deadline ??= performance.now() + PATIENCE;
      if (!isBusy(error) || performance.now() > deadline) throw error;
    }
  }
}

function decode<Row>(row: unknown): Row {
  return (row as unknown[]).map((value) => (Buffer.isBuffer(value) ? value.toString() : value)) as Row;
}
