import type { Members } from "./members.ts";
import { carriesMark, newestPid, type ProcessRow, readProc, readPs, type TableReader } from "./table.ts";
import { startWatchdog, type Watchdog } from "./watchdog.ts";

const TABLES = { proc: readProc, ps: readPs };
const FORK_CHECK_MS = 100;
const LONGEST_CENSUS_GAP_MS = 2000;
const MOST_FREEZES = 8;

/**
 * Keeps a census of a child's descendants. It is taken all along, because a process that has left the child's session
 * can be recognised only while its parent lives, unless it carries a mark in its environment.
 */
export class PosixMembers implements Members {
  /** Members, and dead leaders whose session or group lives on: the system does not reuse those pids either. */
  #births: Map<number, string>;
  #running: number[];
  #lastCensus: Promise<unknown> = Promise.resolve();
  #routine: { at: number; newestPid?: string } = { at: -Infinity };
  #undecided = new Set<number>();
  readonly #strangers = new Set<number>();
  readonly #read: TableReader;
  readonly #mark: string | undefined;
  readonly #watchdog: Watchdog;
  readonly #timer: NodeJS.Timeout;

  constructor(root: number, table: keyof typeof TABLES, mark?: string) {
    this.#births = new Map([[root, ""]]);
    this.#running = [root];
    this.#read = TABLES[table];
    this.#watchdog = startWatchdog(this.#births, table, mark);
    this.#mark = mark;
    this.#timer = setInterval(() => this.#keepUp(), FORK_CHECK_MS).unref();
  }

  async anyAlive(): Promise<boolean> {
    // One that this user may not signal, as under sudo, is not worth waiting for.
    return (await this.#census()).some((pid) => send(pid, 0));
  }

  async signal(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    // In case a member has the pid of a stranger that ended between two censuses.
    if (signal === "SIGTERM") this.#strangers.clear();
    const frozen = await this.#freeze();
    for (const pid of frozen) send(pid, signal);
    if (signal === "SIGTERM") for (const pid of frozen) send(pid, "SIGCONT");
  }

  async release(): Promise<void> {
    clearInterval(this.#timer);
    await this.#watchdog.dismiss();
  }

  /** A routine census is seldom worth its cost while nothing on the system has forked. */
  #keepUp(): void {
    const now = { at: performance.now(), newestPid: newestPid() };
    if (now.newestPid === this.#routine.newestPid && now.at - this.#routine.at < LONGEST_CENSUS_GAP_MS) return;
    this.#routine = now;
    this.#census();
  }

  /** Suspends every member, so that none can fork between being counted and being signalled. */
  async #freeze(): Promise<Set<number>> {
    const frozen = new Set<number>();
    for (let round = 0; round < MOST_FREEZES; round++) {
      const moving = (await this.#census()).filter((pid) => !frozen.has(pid));
      if (moving.length === 0) break;
      for (const pid of moving) {
        send(pid, "SIGSTOP");
        frozen.add(pid);
      }
    }
    return frozen;
  }

  /** The pids of running members. Censuses take turns, so that an old table never overrules a newer one. */
  #census(): Promise<number[]> {
    const census = this.#lastCensus
      .then(() => this.#read(this.#strangers))
      .then(
        (rows) => this.#count(rows),
        // With no table to read (no free descriptor, say), the last count is the best there is.
        () => this.#running.filter((pid) => send(pid, 0)),
      )
      .then((running) => (this.#running = running));
    this.#lastCensus = census;
    return census;
  }

  #count(rows: ProcessRow[]): number[] {
    const known = new Map(this.#births);
    const undecided = new Set<number>();
    for (const { pid, birth } of rows) {
      const marked = this.#mark !== undefined && known.get(pid) !== birth && carriesMark(pid, this.#mark);
      if (marked) known.set(pid, birth);
      // Kernel threads never have an environment, so each process is given one more look and no more.
      else if (marked === undefined && !this.#undecided.has(pid)) undecided.add(pid);
    }
    this.#undecided = undecided;
    const { members, births } = findMembers(rows, known);
    for (const { pid } of rows) if (!births.has(pid) && !undecided.has(pid)) this.#strangers.add(pid);
    this.#births = births;
    this.#watchdog.update(births);
    return members.filter((row) => !row.zombie).map((row) => row.pid);
  }
}

/** The rows that are known, or have a member as parent or leader; and what to know next time. */
export function findMembers(
  rows: ProcessRow[],
  known: ReadonlyMap<number, string>,
): { members: ProcessRow[]; births: Map<number, string> } {
  const ours = new Set(known.keys());
  const followers = new Map<number, number[]>();
  for (const row of rows) {
    const birth = known.get(row.pid);
    if (birth && birth !== row.birth) ours.delete(row.pid);
    for (const elder of [row.parent, row.leader]) {
      if (!followers.has(elder)) followers.set(elder, []);
      followers.get(elder)?.push(row.pid);
    }
  }
  // A set's iterator also visits what is added on the way.
  for (const pid of ours) for (const follower of followers.get(pid) ?? []) ours.add(follower);

  const members = rows.filter((row) => ours.has(row.pid));
  const leaders = [...known].filter(([pid]) => ours.has(pid) && followers.has(pid));
  return { members, births: new Map([...leaders, ...members.map((row) => [row.pid, row.birth] as const)]) };
}

export function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false; // It has ended, or belongs to another user.
  }
}
