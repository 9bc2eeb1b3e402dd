import { createRequire } from "node:module";
import type Libsql from "libsql";

/** libsql aborts the process when it is given anything else. */
export type Value = string | number | null;

type Statement = Libsql.Statement<[Value[]]>;

/** How long to wait for another process's lock, in milliseconds. */
const PATIENCE = 5000;
/** How long SQLite itself waits before it is asked again. Left alone, it sleeps up to 100 ms between tries. */
const ROUND = 25;

/**
 * Every text column must be selected through this. libsql cuts text at a NUL, and aborts the process on bytes that
 * are not UTF-8, which is what a damaged file holds.
 */
export const text = (column: string): string => `CAST(${column} AS BLOB)`;

/** A SQLite connection that prepares each statement once and returns rows as lists. */
export class Connection {
  private readonly database: Libsql.Database;
  private readonly statements = new Map<string, Statement>();

  constructor(path: string) {
    // `require` skips the pass that `import` makes over a CommonJS module to find its exports.
    const Database: typeof Libsql = createRequire(import.meta.url)("libsql");
    this.database = new Database(path);
    this.exec(`PRAGMA busy_timeout = ${ROUND}`);
  }

  /** A script that meets a lock starts again, so it must be inside a transaction or safe to repeat. */
  exec(script: string): void {
    patiently(() => this.database.exec(script));
  }

  run(sql: string, values: Value[] = []): void {
    const statement = this.prepare(sql);
    try {
      patiently(() => statement.run(values));
    } catch (error) {
      if (isBusy(error)) this.abandon(statement, values);
      throw error;
    }
  }

  get<Row extends Value[]>(sql: string, values: Value[] = []): Row | undefined {
    const row = patiently(() => this.prepare(sql).get(values));
    return row === undefined ? undefined : decode<Row>(row);
  }

  all<Row extends Value[]>(sql: string, values: Value[] = []): Row[] {
    return patiently(() => this.prepare(sql).all(values)).map(decode<Row>);
  }

  within<Result>(begin: "BEGIN" | "BEGIN IMMEDIATE", work: () => Result): Result {
    this.exec(begin);
    try {
      const result = work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      if (this.database.inTransaction) this.exec("ROLLBACK");
      throw error;
    }
  }

  /** libsql keeps the files open until the prepared statements have been collected. */
  close(): void {
    this.statements.clear();
    this.database.close();
  }

  private prepare(sql: string): Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = patiently(() => this.database.prepare<[Value[]]>(sql));
      if (statement.reader) statement.raw();
      this.statements.set(sql, statement);
    }
    return statement;
  }

  /**
   * A write that met a lock stays in progress: from then on the connection would read an old snapshot and commit
   * nothing. libsql has no `reset`, but any other failure ends a statement.
   */
  private abandon(statement: Statement, values: Value[]): void {
    this.exec("PRAGMA query_only = ON");
    try {
      statement.run(values);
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
