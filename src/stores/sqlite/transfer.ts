import { GatelatchError } from "../../base/errors.ts";
import type { Portion } from "../store.ts";
import { Connection, text } from "./connection.ts";
import type { LedgerFile } from "./file.ts";
import { RECORDS, type RecordRow, recordOf } from "./records.ts";

// Each of these keeps a transaction open while it waits, and so has a connection of its own.

const PORTION = 1000;
const ROWS = `SELECT rowid, ${["kind", "key", "owner", "body"].map(text).join(", ")} FROM rows`;

function explained<Result>(file: LedgerFile, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw file.explain(error);
  }
}

export function* dump(file: LedgerFile): Generator<Portion> {
  const connection = explained(file, () => new Connection(file.path));
  function* pages<Row extends [number, ...(string | number)[]]>(sql: string): Generator<Row[]> {
    for (let after = 0; ; ) {
      const page = explained(file, () =>
        connection.all<Row>(`${sql} WHERE rowid > ? ORDER BY rowid LIMIT ?`, [after, PORTION]),
      );
      const last = page.at(-1);
      if (!last) return;
      yield page;
      [after] = last;
    }
  }
  connection.exec("BEGIN");
  try {
    for (const page of pages<[number, string, string, string, string]>(ROWS)) {
      yield { rows: page.map(([, kind, key, owner, body]) => ({ kind, key, owner, body })) };
    }
    for (const page of pages<RecordRow>(RECORDS)) yield { records: page.map(recordOf) };
  } finally {
    connection.rollBack();
    connection.close();
  }
}

/** SQLite's own check, which reads the whole file in one statement. */
export async function faults(file: LedgerFile): Promise<string[]> {
  const connection = explained(file, () => new Connection(file.path));
  try {
    await connection.execInBackground(
      `PRAGMA temp_store = MEMORY; CREATE TEMP TABLE faults AS
       SELECT integrity_check AS fault FROM pragma_integrity_check(10, 'main')`,
    );
    return connection.all<[string]>(`SELECT ${text("fault")} FROM faults WHERE fault <> 'ok'`).flat();
  } catch (error) {
    throw file.explain(error);
  } finally {
    connection.close();
  }
}

export async function load(file: LedgerFile, portions: AsyncIterable<Portion>): Promise<void> {
  const connection = explained(file, () => new Connection(file.path));
  try {
    const used = explained(file, () => {
      connection.exec("BEGIN IMMEDIATE");
      return connection.get("SELECT 1 FROM revision WHERE number > 0 OR EXISTS (SELECT 1 FROM records)");
    });
    if (used) throw new GatelatchError("refused", `The ledger ${file.path} is not empty. Name a new folder.`);
    for await (const portion of portions) explained(file, () => insert(connection, portion));
    explained(file, () => {
      connection.exec(
        `INSERT OR REPLACE INTO places SELECT chain, seq, position FROM records;
         UPDATE places_through SET position = coalesce((SELECT max(position) FROM records), 0);
         UPDATE revision SET number = 1; COMMIT`,
      );
      file.log.sync();
    });
  } finally {
    connection.rollBack();
    connection.close();
  }
}

function insert(connection: Connection, portion: Portion): void {
  if ("rows" in portion) {
    for (const { kind, key, owner, body } of portion.rows) {
      connection.run("INSERT INTO rows VALUES (?, ?, ?, ?)", [kind, key, owner, body]);
    }
    return;
  }
  for (const { position, chain, seq, body, hash } of portion.records) {
    connection.run("INSERT INTO records VALUES (?, ?, ?, ?, ?)", [position, chain, seq, body, hash]);
  }
}
