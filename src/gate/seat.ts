import type { Whereabouts } from "../base/conversation.ts";
import { GatelatchError } from "../base/errors.ts";
import { newId } from "../ledger/chain.ts";
import { whereabouts } from "./process.ts";

/** A third of the time after which the ledger takes a silent connection on another machine to have gone. */
const PULSE = 20_000;

/** How a seat reaches the ledger. */
export interface Usher {
  /** Adds the connection, or says that it is still there. */
  sit(connection: string, where: Whereabouts): Promise<void>;
  leave(connection: string): Promise<void>;
}

/** Keeps a gate's connection in its conversation for as long as the gate is open. */
export class Seat {
  id = newId(12);
  private readonly usher: Usher;
  private readonly projects: readonly string[] | undefined;
  private where: Promise<Whereabouts> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private taking: Promise<void> | undefined;
  private users = 1;
  isTaken = false;

  constructor(usher: Usher, projects?: readonly string[]) {
    this.usher = usher;
    this.projects = projects;
  }

  /** For a child's gate, which may stay open after its parent's has closed. */
  share(): this {
    this.users++;
    return this;
  }

  /** Called once by each gate that has the seat. */
  async release(): Promise<void> {
    if (--this.users === 0) await this.leave();
  }

  /** No call may be sent until this has succeeded. It can be tried again. */
  take(): Promise<void> {
    if (this.users === 0) return Promise.reject(new GatelatchError("store_unavailable", "The gate has been closed."));
    const { id } = this;
    this.taking ??= this.sit().then(
      () => {
        if (id !== this.id) return;
        this.isTaken = true;
        this.timer ??= setInterval(() => this.sit().catch(() => {}), PULSE).unref();
      },
      (error) => {
        if (id === this.id) this.taking = undefined;
        throw error;
      },
    );
    return this.taking;
  }

  /** Leaves, so that the next `take` is a new connection. If the ledger cannot be told, it will notice the silence. */
  async leave(): Promise<void> {
    const { id, taking } = this;
    this.id = newId(12);
    this.isTaken = false;
    this.taking = undefined;
    await taking?.then(() => this.usher.leave(id)).catch(() => {});
    if (this.taking) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private async sit(): Promise<void> {
    const { id } = this;
    this.where ??= whereabouts(this.projects);
    await this.usher.sit(id, await this.where);
  }
}
