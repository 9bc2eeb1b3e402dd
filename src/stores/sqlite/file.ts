import type { Stats } from "node:fs";
import { join } from "node:path";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { Connection, text } from "./connection.ts";
import { WriteAheadLog } from "./log.ts";
import { assertPrivate, fs, statOf, unavailable, warnIfShared } from "./safety.ts";
import { APPLICATION_ID, MIGRATIONS } from "./schema.ts";

const MARKER = "Gatelatch keeps its ledger here. This file lets it tell a lost ledger from a first start.\n";
// Each commit rewrites at least two pages, so small pages make small commits cheaper.
const PAGE_SIZE = 2048;
/** Milliseconds between looks at what else could have changed in the folder. No process starts as quickly. */
const SURVEY_INTERVAL = 10;

/** In milliseconds. `performance` would load nine of Node's modules for every hook. */
const uptime = () => process.uptime() * 1000;

/** The ledger's files: made once, private to their owner, and refused if they are ever lost or swapped. */
export class LedgerFile {
  readonly connection: Connection;
  private readonly folder: string;
  readonly path: string;
  private readonly migrations: readonly string[];
  readonly log: WriteAheadLog;
  private readonly index: Stats | undefined;
  private seen: Stats;
  private logSize = 0;
  private surveyedAt = 0;

  constructor(folder: string, migrations = MIGRATIONS) {
    this.folder = folder;
    this.migrations = migrations;
    this.path = join(folder, "ledger.db");
    try {
      this.seen = this.findOrCreate();
      this.connection = new Connection(this.path);
      this.connection.exec("PRAGMA synchronous = NORMAL");
      this.migrate();
      this.log = new WriteAheadLog(this.path, this.connection);
      this.index = statOf(`${this.path}-shm`);
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** An open connection goes on using deleted files, where no other process's `kill` could reach it. */
  assertInPlace(): void {
    const now = statOf(this.path);
    if (now?.ino !== this.seen.ino) throw this.damaged("was deleted or replaced");
    if (now.size < this.seen.size) throw this.damaged("was cut short");
    if (now.mode !== this.seen.mode || now.uid !== this.seen.uid) assertPrivate(this.path, now);
    if (now.mtimeMs !== this.seen.mtimeMs) this.reread();
    if (uptime() - this.surveyedAt > SURVEY_INTERVAL) this.survey();
    this.seen = now;
  }

  assertFormat(): void {
    const version = this.pragma("user_version");
    if (version <= this.migrations.length) return;
    throw unavailable(
      `The ledger ${this.path} has format ${version}, and this Gatelatch knows formats up to ` +
        `${this.migrations.length}. Upgrade Gatelatch, and restart whatever uses it.`,
    );
  }

  close(): void {
    try {
      if (this.log.needsLastFold) {
        this.assertInPlace();
        this.log.lastFold();
      }
    } catch {
      // Everything is committed, and whoever opens the ledger next meets the failure.
    }
    this.log.close();
    this.connection.close();
  }

  damaged(problem: string): GatelatchError {
    return unavailable(
      `The ledger ${this.path} ${problem}. Stop whatever uses it, move that folder aside, and run ` +
        "`gatelatch store restore FILE`. Without a backup, every kill, approval, budget and record is forgotten.",
    );
  }

  explain(error: unknown): GatelatchError {
    if (error instanceof GatelatchError) return error;
    const message = messageOf(error);
    // The parser's own message quotes what it read.
    if (error instanceof SyntaxError) return this.damaged("is damaged (a row is not JSON)");
    if (/malformed|not a database|no such (?:table|column)|corrupt/i.test(message))
      return this.damaged(`is damaged (${message})`);
    const advice = /locked|busy/i.test(message)
      ? "Another program holds its lock; close that program and try again."
      : "Check that its folder is yours, writable and on a local disk with free space.";
    return unavailable(`The ledger ${this.path} cannot be used (${message}). ${advice}`);
  }

  /** The files usually change by a checkpoint. If it was something else, the pages held in memory would hide it. */
  private reread(): void {
    this.connection.exec("PRAGMA shrink_memory");
    this.assertIsLedger();
    try {
      this.connection.get("SELECT (SELECT max(position) FROM records), count(*) FROM revision");
    } catch (error) {
      throw /I\/O error/.test(messageOf(error)) ? this.damaged("was cut short") : error;
    }
  }

  /** Processes that do not share one index of the log overwrite each other's commits. */
  private survey(): void {
    const [log, index] = [this.log.stat(), statOf(`${this.path}-shm`)];
    if (log.nlink === 0) throw this.damaged("lost its `-wal` file while in use");
    // The index is mapped into memory, where to touch a part that has been cut off ends the process.
    if (index?.ino !== this.index?.ino || (index?.size ?? 0) < (this.index?.size ?? 0)) {
      throw this.damaged("lost its `-shm` file while in use");
    }
    // It may have grown and been emptied since the last look.
    if (log.size < this.logSize || log.size === 0) this.reread();
    this.logSize = log.size;
    assertPrivate(this.folder, statOf(this.folder));
    assertPrivate(`${this.path}-wal`, log);
    assertPrivate(`${this.path}-shm`, index);
    this.log.foldIfLong(log.size);
    this.surveyedAt = uptime();
  }

  private findOrCreate(): Stats {
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    assertPrivate(this.folder, statOf(this.folder));
    warnIfShared(this.folder);
    const marker = join(this.folder, "ledger.marker");
    // Read before the ledger is looked for, since another process may be creating both.
    const marked = fs.existsSync(marker);
    const used = marked || fs.existsSync(`${this.path}-wal`);
    if (!fs.existsSync(this.path)) {
      if (used) throw this.damaged("is missing");
      this.create();
    }
    const stats = fs.statSync(this.path);
    if (stats.size < PAGE_SIZE) throw this.damaged(stats.size === 0 ? "is empty" : "is damaged");
    assertPrivate(this.path, stats);
    for (const suffix of ["-wal", "-shm"]) assertPrivate(this.path + suffix, statOf(this.path + suffix));
    if (!marked) fs.writeFileSync(marker, MARKER, { mode: 0o600 });
    return stats;
  }

  /** Built aside and linked into place, so that the ledger is either absent or whole, and one creator wins. */
  private create(): void {
    const aside = fs.mkdtempSync(join(this.folder, "new-"));
    const draft = join(aside, "ledger.db");
    try {
      fs.writeFileSync(draft, "", { mode: 0o600 });
      const connection = new Connection(draft);
      connection.exec(
        `PRAGMA page_size = ${PAGE_SIZE}; PRAGMA synchronous = OFF; BEGIN; ${this.migrations.join(";")};
         PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${this.migrations.length}; COMMIT;
         PRAGMA journal_mode = WAL`,
      );
      connection.close();
      fs.appendFileSync(draft, "", { flush: true });
      fs.linkSync(draft, this.path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    } finally {
      fs.rmSync(aside, { recursive: true, force: true });
    }
  }

  private migrate(): void {
    this.assertIsLedger();
    // libsql aborts the process on a column whose name or type is not UTF-8.
    const [schema] =
      this.connection.get<[string | null]>(`SELECT ${text("group_concat(sql)")} FROM sqlite_schema`) ?? [];
    if (schema?.includes("\ufffd")) throw this.damaged("is damaged (its schema is not text)");
    // A ledger restored from `VACUUM INTO` comes back in another journal mode.
    this.connection.exec("PRAGMA journal_mode = WAL");
    if (this.pragma("user_version") === this.migrations.length) return;
    this.connection.within("BEGIN IMMEDIATE", () => {
      this.assertFormat();
      // The new revision makes older programs that have the ledger open look at its format again.
      this.connection.exec(
        `${this.migrations.slice(this.pragma("user_version")).join(";")};
         PRAGMA user_version = ${this.migrations.length}; UPDATE revision SET number = number + 1 WHERE number > 0`,
      );
    });
  }

  private assertIsLedger(): void {
    if (this.pragma("application_id") !== APPLICATION_ID) throw this.damaged("is not a Gatelatch ledger");
  }

  private pragma(name: string): number {
    return this.connection.get<[number]>(`PRAGMA ${name}`)?.[0] ?? 0;
  }
}
