import type { Guesses } from "./cache.ts";
import type { Cell } from "./cells.ts";
import { Changes } from "./changes.ts";
import { Draft } from "./draft.ts";
import type { Job } from "./jobs.ts";
import { Locks, MAX_LOCKS } from "./locks.ts";
import { WHOLE_LEDGER } from "./schema.ts";

const MAX_JOBS = 256;
const MAX_CHARACTERS = 4 << 20;

/** Jobs that depend on each other, and so commit together or not at all. */
export class Group {
  readonly jobs: Job[] = [];
  readonly drafts: Draft[] = [];
  readonly reads = new Map<string, Cell>();
  readonly changes = new Changes();
  readonly locks = new Locks();

  add(job: Job, draft: Draft): void {
    this.jobs.push(job);
    this.drafts.push(draft);
    for (const [name, cell] of draft.reads) this.reads.set(name, cell);
    this.changes.absorb(draft.changes);
    this.locks.addAll(draft.locks);
  }

  /** Runs the jobs again, in order. */
  redrafted(guesses: Guesses): Group {
    const group = new Group();
    for (const job of this.jobs) {
      const draft = new Draft(job.rule, guesses, group.changes);
      job.locks = draft.locks;
      group.add(job, draft);
    }
    return group;
  }

  finish(): void {
    for (const [index, { outcome }] of this.drafts.entries()) this.jobs[index]?.finish(outcome);
  }
}

/** The jobs of one round trip. Each is run on what those before it wrote. */
export class Batch {
  private readonly guesses: Guesses;
  private readonly all = new Group();

  constructor(guesses: Guesses) {
    this.guesses = guesses;
  }

  get isFull(): boolean {
    const { jobs, changes, locks } = this.all;
    const isAlone = locks.get(WHOLE_LEDGER) === true;
    return isAlone || jobs.length >= MAX_JOBS || locks.size >= MAX_LOCKS / 2 || changes.size >= MAX_CHARACTERS;
  }

  /** Takes the job, unless it needs a lock that is spoken for. */
  offer(job: Job, spokenFor: Locks): boolean {
    if (job.locks?.conflictsWith(spokenFor)) return false;
    const draft = new Draft(job.rule, this.guesses, this.all.changes);
    job.locks = draft.locks;
    if (draft.locks.conflictsWith(spokenFor)) return false;
    this.all.add(job, draft);
    return true;
  }

  /** Splits the batch as finely as can be: two jobs stay together if one takes alone a lock that the other needs. */
  groups(): Group[] {
    const { jobs, drafts, locks } = this.all;
    const leaders = drafts.map((_, index) => index);
    const leaderOf = (index: number): number => (leaders[index] === index ? index : leaderOf(leaders[index] as number));
    const firstUsers = new Map<string, number>();
    for (const [index, draft] of drafts.entries()) {
      for (const name of draft.locks.keys()) {
        if (!locks.get(name)) continue;
        const first = firstUsers.get(name);
        if (first === undefined) firstUsers.set(name, index);
        else leaders[leaderOf(index)] = leaderOf(first);
      }
    }
    const groups = new Map<number, Group>();
    for (const [index, draft] of drafts.entries()) {
      const group = groups.get(leaderOf(index)) ?? new Group();
      groups.set(leaderOf(index), group);
      group.add(jobs[index] as Job, draft);
    }
    return [...groups.values()];
  }
}
