import { type Cache, Confirmed } from "./cache.ts";
import type { Cell } from "./cells.ts";
import { type Database, LONG_PATIENCE, type Session } from "./database.ts";
import { Draft, type Outcome } from "./draft.ts";
import { look } from "./exchange.ts";
import { fail, type Job, Queue } from "./jobs.ts";

/** A rule that reads more cells, lists a whole kind or takes more tries is a report, and must not hold up the rest. */
const MAX_CELLS = 100;
const MAX_TRIES = 4;
const MAX_JOBS = 2000;
/** Milliseconds. A rule that was run this long before its cells were confirmed is given the time again. */
const FRESH = 100;

/** Answers rules that only read. They take no lock, and those that are ready share one round trip. */
export class Reader {
  readonly queue: Queue;
  private readonly database: Database;
  private readonly cache: Cache;
  private isSending = false;

  constructor(database: Database, cache: Cache) {
    this.database = database;
    this.cache = cache;
    this.queue = new Queue(database, () => this.serve());
  }

  private serve(): void {
    if (this.isSending) return;
    const jobs = this.queue.take();
    this.queue.putBack(jobs.splice(MAX_JOBS));
    const draftedAt = this.database.clock.now();
    const drafts = new Map<Job, Draft>();
    for (const job of jobs) {
      const draft = new Draft(job.rule, this.cache);
      if (job.setbacks >= MAX_TRIES || draft.reads.size > MAX_CELLS || draft.listsWholeKind) void this.report(job);
      else drafts.set(job, draft);
    }
    if (drafts.size > 0) void this.send(drafts, draftedAt);
    else this.queue.wake();
  }

  private async send(drafts: Map<Job, Draft>, draftedAt: number): Promise<void> {
    const { database, queue } = this;
    this.isSending = true;
    const guesses = new Map<string, Cell>();
    for (const { reads } of drafts.values()) for (const [name, cell] of reads) guesses.set(name, cell);
    try {
      const corrections = await database.use("admissions", (session) => look(session, guesses));
      this.cache.learn(corrections);
      const confirmed = new Confirmed(this.cache);
      confirmed.confirm(guesses, corrections);
      const wereRight = corrections.size === 0 && Math.abs(database.clock.now() - draftedAt) < FRESH;
      const unfinished: Job[] = [];
      for (const [job, first] of drafts) {
        const draft = wereRight ? first : new Draft(job.rule, confirmed);
        if (wereRight || confirmed.unconfirmed(draft.reads).size === 0) job.finish(draft.outcome);
        else unfinished.push({ ...job, setbacks: job.setbacks + 1 });
      }
      queue.putBack(unfinished);
    } catch (error) {
      // Those in the queue would only meet the same failure later.
      fail([...drafts.keys(), ...queue.take()], error);
    }
    this.isSending = false;
    queue.wake();
  }

  private async report(job: Job): Promise<void> {
    const reading = this.database.use("reports", (session) => this.inSnapshot(session, job));
    job.finish(await reading.catch((error) => ({ error })));
  }

  /** Nothing changes within a snapshot, so every round trip gets the rule further, however busy the writers are. */
  private async inSnapshot(session: Session, { rule }: Job): Promise<Outcome> {
    const confirmed = new Confirmed(this.cache);
    await session.rows("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    for (;;) {
      const { reads, outcome } = new Draft(rule, confirmed);
      const guesses = confirmed.unconfirmed(reads);
      if (guesses.size === 0) {
        await session.rows("COMMIT");
        return outcome;
      }
      if ("error" in outcome) confirmed.widen(guesses);
      const corrections = await look(session, guesses, LONG_PATIENCE);
      confirmed.confirm(guesses, corrections);
      this.cache.learn(corrections);
    }
  }
}
