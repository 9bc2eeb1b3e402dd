import { setImmediate as nextTurn } from "node:timers/promises";
import { GatelatchError, messageOf } from "../base/errors.ts";
import { Connection, text } from "../stores/sqlite/connection.ts";

const PAGE = 2000;

/**
 * Sorts more than memory should hold. SQLite keeps temporary tables in a private file
 * that goes when the process does.
 */
export class Sorter {
  private readonly connection = new Connection(":memory:");
  private waiting: string[] = [];

  constructor() {
    this.connection.exec(
      "PRAGMA temp_store = FILE; PRAGMA temp.journal_mode = OFF; CREATE TEMP TABLE lines (line TEXT)",
    );
  }

  /** Neither may hold a control character, and JSON text does not. */
  add(key: string, value: string): void {
    if (this.waiting.push(`${key}\t${value}`) >= PAGE) this.flush();
  }

  async *sorted(): AsyncGenerator<[key: string, value: string][]> {
    this.flush();
    await this.connection
      .execInBackground("CREATE TEMP TABLE sorted AS SELECT line FROM lines ORDER BY line")
      .catch(noRoom);
    const sql = `SELECT ${text("group_concat(line, char(10))")} FROM sorted WHERE rowid > ? AND rowid <= ?`;
    for (let after = 0; ; after += PAGE) {
      const [lines] = this.connection.get<[string | null]>(sql, [after, after + PAGE]) ?? [];
      if (!lines) return;
      yield lines.split("\n").map((line) => line.split("\t") as [string, string]);
      // A long read must not hold up the admissions of the same process.
      await nextTurn();
    }
  }

  close(): void {
    // This frees the file at once. libsql would keep it until its statements had been collected.
    this.connection.exec("PRAGMA temp_store = MEMORY");
    this.connection.close();
  }

  private flush(): void {
    try {
      this.connection.run("INSERT INTO lines SELECT value FROM json_each(?)", [JSON.stringify(this.waiting)]);
    } catch (error) {
      noRoom(error);
    }
    this.waiting = [];
  }
}

function noRoom(error: unknown): never {
  const advice = "Free some space, or set TMPDIR to a folder that has more.";
  throw new GatelatchError("refused", `A temporary file cannot be written (${messageOf(error)}). ${advice}`);
}
