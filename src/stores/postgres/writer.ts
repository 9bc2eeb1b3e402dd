import { Batch, type Group } from "./batch.ts";
import { type Cache, Confirmed } from "./cache.ts";
import { type Database, MAX_WAITING, type Session } from "./database.ts";
import { settle } from "./exchange.ts";
import { fail, type Job, patienceFor, Queue } from "./jobs.ts";
import { Locks, MAX_LOCKS } from "./locks.ts";
import { WHOLE_LEDGER } from "./schema.ts";
import { Scout } from "./scout.ts";

/** A run that this node has not seen takes two round trips to load. */
const OPTIMISTIC_TRIES = 3;
const MAX_WAITERS = 4;
/** Milliseconds before a blocked job tries again, if there is no connection for it to wait on. */
const RETRY_DELAY = 10;
/** Milliseconds for which a node that has frozen can keep its locks. */
const LONGEST_SILENCE = 2000;

/**
 * Commits rules. Those that are ready go in one batch, which takes one round trip and waits for no lock. A group that
 * finds a lock taken, or keeps being overtaken, waits its turn on another connection while the batches go on.
 *
 * A job is run again only when the database has said that it wrote nothing of it. After any other failure it may have
 * been committed, so it is refused: that can waste an approval, but never spend one twice.
 */
export class Writer {
  readonly queue: Queue;
  private readonly database: Database;
  private readonly cache: Cache;
  private readonly scout: Scout;
  private readonly onRowsChanged: () => void;
  private readonly waiters = new Set<Group>();
  private isSending = false;
  /** Jobs are only ever left behind work in progress, which keeps the process alive. */
  private readonly retry = setTimeout(() => this.queue.wake(), RETRY_DELAY).unref();

  constructor(database: Database, cache: Cache, onRowsChanged: () => void) {
    this.database = database;
    this.cache = cache;
    this.scout = new Scout(database, cache);
    this.onRowsChanged = onRowsChanged;
    this.queue = new Queue(database, () => this.serve());
  }

  private serve(): void {
    if (this.isSending) return;
    const optimistic: Group[] = [];
    for (const group of this.nextBatch().groups()) {
      if (this.waiters.size < MAX_WAITERS && isContended(group)) void this.waitForLocks(group);
      else optimistic.push(group);
    }
    if (optimistic.length > 0) void this.send(optimistic);
    else this.retry.refresh();
  }

  /** A job that must wait keeps later ones from its locks, so that a kill is not overtaken for ever. */
  private nextBatch(): Batch {
    const batch = new Batch(this.cache);
    const spokenFor = new Locks();
    for (const { locks } of this.waiters) spokenFor.addAll(locks);
    const rested = this.waiters.size < MAX_WAITERS ? Number.POSITIVE_INFINITY : performance.now() - RETRY_DELAY;
    const left: Job[] = [];
    for (const job of this.queue.take()) {
      if (batch.isFull) left.push(job);
      else if ((job.blockedAt ?? 0) < rested && batch.offer(job, spokenFor)) continue;
      // Calls behind a lock must leave room in the queue for those of other runs.
      else if (left.length >= MAX_WAITING / 2) fail([job], this.database.failures.overloaded());
      else {
        left.push(job);
        if (job.locks) spokenFor.addAll(job.locks);
      }
    }
    this.queue.putBack(left);
    return batch;
  }

  private async send(groups: Group[]): Promise<void> {
    const { database, queue } = this;
    this.isSending = true;
    try {
      const { failed, busy, corrections } = await database.use("admissions", (session) =>
        settle(session, groups, { mayWait: false, sentAt: database.clock.now(), locksOf: ({ locks }) => locks }),
      );
      this.scout.noteStale(corrections);
      this.cache.learn(corrections);
      for (const group of groups) {
        const wasBlocked = busy.some((name) => group.locks.has(name));
        if (failed.has(group)) this.turnedBack(group, wasBlocked, corrections.size);
        else this.committed(group);
      }
      this.scout.noteAppended(groups.reduce((sum, { changes }) => sum + changes.records.length, 0));
    } catch (error) {
      // Those in the queue would only meet the same failure later.
      fail([...groups.flatMap(({ jobs }) => jobs), ...queue.take()], error);
    }
    this.isSending = false;
    queue.wake();
  }

  private async waitForLocks(group: Group): Promise<void> {
    this.waiters.add(group);
    try {
      const done = await this.database.use("admissions", (session) => this.settleUnderLocks(session, group));
      if (done) this.committed(done);
      else this.turnedBack(group, true);
    } catch (error) {
      fail(group.jobs, error);
    }
    this.waiters.delete(group);
    this.queue.wake();
  }

  /** Gives the group as it was committed, or nothing if it turned out to need a further lock that is taken. */
  private async settleUnderLocks(session: Session, first: Group): Promise<Group | undefined> {
    const confirmed = new Confirmed(this.cache);
    const held = new Locks();
    await session.rows(`BEGIN; ${allowSilence(first.reads.size)}`);
    for (let group = first; ; group = group.redrafted(confirmed)) {
      const locks = group.locks.limited().beyond(held);
      const { failed, busy, corrections } = await settle(session, [group], {
        mayWait: group === first,
        sentAt: group === first ? this.database.clock.now() : null,
        locksOf: () => locks,
      });
      this.cache.learn(corrections);
      if (failed.size === 0 || busy.length > 0) {
        await session.rows("COMMIT");
        return failed.size === 0 ? group : undefined;
      }
      if (corrections.size > MAX_LOCKS) await session.rows(allowSilence(group.reads.size + corrections.size));
      held.addAll(locks);
      confirmed.confirm(group.reads, corrections);
    }
  }

  private committed(group: Group): void {
    this.cache.learn(group.changes.cells);
    if (group.changes.changesRows) this.onRowsChanged();
    group.finish();
  }

  private turnedBack({ jobs }: Group, wasBlocked: boolean, cellsLoaded = 0): void {
    for (const job of jobs) {
      job.setbacks++;
      job.deadline += patienceFor(cellsLoaded, 0);
      if (wasBlocked) job.blockedAt = performance.now();
    }
    this.queue.putBack(jobs);
  }
}

function allowSilence(cells: number): string {
  return `SET LOCAL idle_in_transaction_session_timeout = ${patienceFor(cells, LONGEST_SILENCE)}`;
}

function isContended({ jobs, locks }: Group): boolean {
  return (
    locks.get(WHOLE_LEDGER) === true ||
    jobs.some(({ setbacks, blockedAt }) => setbacks >= OPTIMISTIC_TRIES || blockedAt !== undefined)
  );
}
