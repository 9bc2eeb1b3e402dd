import type { Stats } from "node:fs";
import { Connection } from "./connection.ts";
import { fs } from "./safety.ts";
import { APPLICATION_ID } from "./schema.ts";

/** Past this size the log is folded in and starts again. Its file stays this long, since overwriting is quicker. */
const MAX_LOG = 16 << 20;
/** A process that finds the ledger unused reads the whole log, so none leaves more than this behind. */
const MAX_LOG_LEFT = 128 << 10;

/**
 * The write-ahead log, and the only code that checkpoints it.
 *
 * Before SQLite 3.51.3, a checkpoint that starts while another connection's commit resets the log can mark new commits
 * as copied, and so lose them (sqlite.org/wal.html#walresetbug). Only the holder of the write lock can reset the log,
 * so every checkpoint here runs under that lock. FULL and TRUNCATE will not do: if the lock is busy they go on without it.
 */
export class WriteAheadLog {
  private readonly path: string;
  private readonly connection: Connection;
  private readonly descriptor: number;
  private stuckAt = 0;
  private synced = false;

  constructor(path: string, connection: Connection) {
    this.path = path;
    this.connection = connection;
    connection.exec(`PRAGMA journal_size_limit = ${MAX_LOG}`);
    // SQLite keeps no locks on this file, so a second descriptor cannot release them.
    this.descriptor = fs.openSync(`${path}-wal`, "r+");
  }

  stat(): Stats {
    return fs.fstatSync(this.descriptor);
  }

  /** What `synchronous = FULL` does, for one commit, and after the write lock has been released. */
  sync(): void {
    fs.fdatasyncSync(this.descriptor);
    this.synced = true;
  }

  /** Another program's long read defeats it, so a try that failed is not repeated until the log has grown. */
  foldIfLong(size: number): void {
    if (size <= MAX_LOG || Math.abs(size - this.stuckAt) <= MAX_LOG_LEFT) return;
    // Most of a checkpoint's time goes on this, and other writers need not wait for it.
    fs.fdatasyncSync(this.descriptor);
    if (this.stat().size > MAX_LOG) this.fold();
    const left = this.stat().size;
    this.stuckAt = left > MAX_LOG ? left : 0;
  }

  /** Otherwise the log would grow for ever under short-lived processes, and a kill would be in the log alone. */
  get needsLastFold(): boolean {
    return this.synced || this.stat().size > MAX_LOG_LEFT;
  }

  lastFold(): void {
    this.connection.exec("PRAGMA journal_size_limit = 0");
    this.fold();
  }

  close(): void {
    fs.closeSync(this.descriptor);
  }

  /** Gives way within moments to any process that is using the ledger. */
  private fold(): void {
    const { connection } = this;
    try {
      connection.execOnce("BEGIN IMMEDIATE");
      // A connection cannot checkpoint within its own transaction.
      const second = new Connection(this.path);
      try {
        second.execOnce("PRAGMA wal_checkpoint(PASSIVE)");
      } finally {
        second.close();
      }
      // It takes a commit to start the log again and cut its file. This one changes nothing.
      connection.execOnce(`ROLLBACK; PRAGMA application_id = ${APPLICATION_ID}`);
    } catch {
      // The lock is busy or the disk is full. Everything is still in the log.
      connection.rollBack();
    }
  }
}
