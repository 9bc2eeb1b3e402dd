import fs from "node:fs";
import { join } from "node:path";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { Connection } from "./connection.ts";
import { APPLICATION_ID, MIGRATIONS } from "./schema.ts";

const MARKER = "Gatelatch keeps its ledger here. This file lets it tell a lost ledger from a first start.\n";
// Each commit rewrites at least two pages, so small pages make small commits cheaper.
const PAGE_SIZE = 2048;
const CHECKPOINT_PAGES = 8000;

/** The ledger's files: made once, private to their owner, and refused if they are ever lost or swapped. */
export class LedgerFile {
  readonly connection: Connection;
  private readonly folder: string;
  private readonly path: string;
  private readonly migrations: readonly string[];
  private readonly log: number;
  private seen: fs.Stats;

  constructor(folder: string, migrations = MIGRATIONS) {
    this.folder = folder;
    this.migrations = migrations;
    this.path = join(folder, "ledger.db");
    try {
      this.seen = this.findOrCreate();
      this.connection = new Connection(this.path);
      this.connection.exec(`PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
      this.migrate();
      // SQLite keeps no locks on this file, so a second descriptor cannot release them.
      this.log = fs.openSync(`${this.path}-wal`, "r+");
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** An open connection goes on using deleted files, where no other process's `kill` could reach it. */
  assertInPlace(): void {
    const now = fs.statSync(this.path, { throwIfNoEntry: false });
    if (now?.ino !== this.seen.ino || fs.fstatSync(this.log).nlink === 0) throw this.damaged("was deleted or replaced");
    if (now.size < this.seen.size) throw this.damaged("was cut short");
    if (now.mode !== this.seen.mode) assertPrivate(this.path, now);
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

  /** What `synchronous = FULL` does, for one commit, and after the write lock has been released. */
  sync(): void {
    fs.fdatasyncSync(this.log);
  }

  close(): void {
    fs.closeSync(this.log);
    this.connection.close();
  }

  damaged(problem: string): GatelatchError {
    return unavailable(
      `The ledger ${this.path} ${problem}. Restore that folder from a backup, or move the folder aside to start ` +
        "afresh, which forgets every kill, approval, budget and record. Then restart whatever uses it.",
    );
  }

  explain(error: unknown): GatelatchError {
    if (error instanceof GatelatchError) return error;
    const message = messageOf(error);
    if (/malformed|not a database|no such table|corrupt/i.test(message)) return this.damaged(`is damaged (${message})`);
    const advice = /locked|busy/i.test(message)
      ? "Another program holds its lock; close that program and try again."
      : "Check that its folder is yours, writable and on a local disk with free space.";
    return unavailable(`The ledger ${this.path} cannot be used (${message}). ${advice}`);
  }

  private findOrCreate(): fs.Stats {
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    assertPrivate(this.folder, fs.statSync(this.folder));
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
    for (const suffix of ["-wal", "-shm"]) {
      assertPrivate(this.path + suffix, fs.statSync(this.path + suffix, { throwIfNoEntry: false }));
    }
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
    if (this.pragma("application_id") !== APPLICATION_ID) throw this.damaged("is not a Gatelatch ledger");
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

  private pragma(name: string): number {
    return this.connection.get<[number]>(`PRAGMA ${name}`)?.[0] ?? 0;
  }
}

function assertPrivate(path: string, stats: fs.Stats | undefined): void {
  // Windows has no mode bits; there the profile folder's access list keeps other users out.
  if (!stats || !process.geteuid) return;
  if (stats.uid !== process.geteuid()) {
    throw unavailable(`${path} belongs to another user. Run as that user, or set GATELATCH_HOME to your own folder.`);
  }
  if (stats.mode & 0o022) {
    const mode = stats.isDirectory() ? 700 : 600;
    throw unavailable(
      `Other users can write ${path}. Run \`chmod ${mode}\` on it, then \`gatelatch verify\` to check the records.`,
    );
  }
}

function unavailable(message: string): GatelatchError {
  return new GatelatchError("store_unavailable", message);
}
