import { setTimeout as sleep } from "node:timers/promises";
import type { Members } from "./members.ts";

export interface StopOptions {
  /** Milliseconds between the end of the child's input and SIGTERM. */
  patience: number;
  /** Milliseconds between SIGTERM and SIGKILL. */
  grace: number;
}

const POLL_MS = 5;
/** A process stuck in the kernel, as on a dead network disk, outlasts SIGKILL but runs no more code. */
const LONGEST_DEATH_MS = 2000;

/** Takes a tree through end of input, SIGTERM and SIGKILL, once, at the pace of the most urgent request. */
export class Stopper {
  #terminateAt = Infinity;
  #grace = Infinity;
  #stopped: Promise<void> | undefined;
  readonly #members: Members;
  readonly #closeInput: () => void;

  constructor(members: Members, closeInput: () => void) {
    this.#members = members;
    this.#closeInput = closeInput;
  }

  stop({ patience, grace }: StopOptions): Promise<void> {
    this.#terminateAt = Math.min(this.#terminateAt, performance.now() + patience);
    this.#grace = Math.min(this.#grace, grace);
    this.#stopped ??= this.#run();
    return this.#stopped;
  }

  /** Stops what an exited child left behind. A stop that is under way keeps its own grace. */
  stopLeftovers(grace: number): Promise<void> {
    return this.stop({ patience: 0, grace: this.#stopped ? this.#grace : grace });
  }

  async #run(): Promise<void> {
    // Count them first: a child that exits at the end of its input takes the trail to its descendants with it.
    await this.#members.anyAlive();
    this.#closeInput();
    while (performance.now() < this.#terminateAt) await sleep(POLL_MS);

    await this.#members.signal("SIGTERM");
    const terminated = performance.now();
    while (performance.now() < terminated + this.#grace && (await this.#members.anyAlive())) await sleep(POLL_MS);

    const giveUpAt = performance.now() + LONGEST_DEATH_MS;
    while (performance.now() < giveUpAt && (await this.#members.anyAlive())) {
      await this.#members.signal("SIGKILL");
      await sleep(POLL_MS);
    }
    await this.#members.release();
  }
}
