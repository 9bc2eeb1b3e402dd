import { createRequire } from "node:module";
import type Libsql from "libsql";

/** libsql aborts the process when it is given anything else. */
export type Value = string | number | null;

const BUSY_TIMEOUT = 5000;

/** A SQLite connection that prepares each statement once and returns rows as lists. */
export class Connection {
  private readonly database: Libsql.Database;
  private readonly statements = new Map<string, Libsql.Statement<[Value[]]>>();

  constructor(path: string) {
    // `require` skips the pass that `import` makes over a CommonJS module to find its exports.
    const Database: typeof Libsql = createRequire(import.meta.url)("libsql");
    this.database = new Database(path);
    this.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT}`);
  }

  exec(script: string): void {
    this.database.exec(script);
  }

  run(sql: string, values: Value[] = []): void {
    this.prepare(sql).run(values);
  }

  get<Row extends Value[]>(sql: string, values: Value[] = []): Row | undefined {
    return this.prepare(sql).get(values) as Row | undefined;
  }

  all<Row extends Value[]>(sql: string, values: Value[] = []): Row[] {
    return this.prepare(sql).all(values) as Row[];
  }

  within<Result>(begin: "BEGIN" | "BEGIN IMMEDIATE", work: () => Result): Result {
    this.run(begin);
    try {
      const result = work();
      this.run("COMMIT");
      return result;
    } catch (error) {
      if (this.database.inTransaction) this.exec("ROLLBACK");
      throw error;
    }
  }

  close(): void {
    this.statements.clear();
    this.database.close();
  }

  private prepare(sql: string): Libsql.Statement<[Value[]]> {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.database.prepare<[Value[]]>(sql);
      if (statement.reader) statement.raw();
      this.statements.set(sql, statement);
    }
    return statement;
  }
}
