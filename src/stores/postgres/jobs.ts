import { type Database, MAX_WAITING, PATIENCE } from "./database.ts";
import type { Outcome, Rule } from "./draft.ts";
import type { Locks } from "./locks.ts";

/** A rule that someone is waiting on. */
export interface Job {
  rule: Rule;
  finish(outcome: Outcome): void;
  /** A routine job gives way to the others, and takes none of their room. */
  isRoutine: boolean;
  deadline: number;
  /** How many times the database has turned it back. */
  setbacks: number;
  /** What it needed when it was last run. */
  locks?: Locks;
  /** When it last found one of those taken. */
  blockedAt?: number;
}

/** The time to allow for work on this many cells, in milliseconds. Killing a run reads lists for every descendant. */
export function patienceFor(cells: number, least = PATIENCE): number {
  return least + Math.floor(cells / 5);
}

/** Jobs in order of arrival, bounded in number and in how long they wait. */
export class Queue {
  private jobs: Job[] = [];
  private readonly database: Database;
  private readonly serve: () => void;
  private isDue = false;
  private readonly unfinished = { routine: 0, other: 0 };
  private readonly whenIdle: (() => void)[] = [];

  /** `serve` is called once the calls that arrive together have all joined. */
  constructor(database: Database, serve: () => void) {
    this.database = database;
    this.serve = serve;
  }

  add(rule: Rule, isRoutine = false): Promise<unknown> {
    const { failures } = this.database;
    const sort = isRoutine ? "routine" : "other";
    if (this.unfinished[sort] >= MAX_WAITING) return Promise.reject(failures.overloaded());
    this.unfinished[sort]++;
    return new Promise((resolve, reject) => {
      const finish = (outcome: Outcome) => {
        if ("result" in outcome) resolve(outcome.result);
        else reject(failures.explain(outcome.error));
        this.unfinished[sort]--;
        if (this.isIdle) for (const tell of this.whenIdle.splice(0)) tell();
      };
      this.jobs.push({ rule, finish, isRoutine, deadline: performance.now() + PATIENCE, setbacks: 0 });
      this.wake();
    });
  }

  /** Empties the queue, refusing those that have waited too long. */
  take(): Job[] {
    const now = performance.now();
    const [late, first, routine]: [Job[], Job[], Job[]] = [[], [], []];
    for (const job of this.jobs.splice(0)) (job.deadline < now ? late : job.isRoutine ? routine : first).push(job);
    if (late.length > 0) fail(late, this.database.failures.slow());
    return first.concat(routine);
  }

  /** Ahead of those that have come since. */
  putBack(jobs: Job[]): void {
    this.jobs = jobs.concat(this.jobs);
  }

  wake(): void {
    if (this.isDue || this.jobs.length === 0) return;
    this.isDue = true;
    setImmediate(() => {
      this.isDue = false;
      this.serve();
    });
  }

  async drained(): Promise<void> {
    if (!this.isIdle) await new Promise<void>((resolve) => this.whenIdle.push(resolve));
  }

  private get isIdle(): boolean {
    return this.unfinished.routine + this.unfinished.other === 0;
  }
}

export function fail(jobs: Job[], error: unknown): void {
  for (const { finish } of jobs) finish({ error });
}
