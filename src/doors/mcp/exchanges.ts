import type { Admission, Handling, Outcome, RunGate } from "../../gate/run-gate.ts";
import { Holds } from "./holds.ts";
import { type Id, type IdKey, keyOf } from "./ids.ts";
import type { Listing } from "./known-tools.ts";
import type { Lane, Place } from "./lane.ts";

const RENEWAL = 64;

/** The call that a result comes from. */
export interface Source {
  tool: string;
  handling: Handling | undefined;
}

/** A request of the client's that has had no answer yet. */
export class Exchange {
  readonly id: Id;
  readonly method: string;
  /** Its place on the way to the server. It has none while it stands aside to wait for a person. */
  place: Place | undefined;
  /** Handed to the lane, where it may still be behind a call that is with the gate. */
  forwarded = false;
  admission: Admission | undefined;
  /** Set on an allowed call, and on a request about the task that one began. */
  source: Source | undefined;
  /** Set on a request for a page of tools. */
  listing: Listing | undefined;
  onEnd: (() => void) | undefined;

  constructor(id: Id, method: string) {
    this.id = id;
    this.method = method;
  }

  /** Whether the server has heard of it. */
  get started(): boolean {
    return this.forwarded && !this.place?.bytes;
  }
}

/** The client's open requests, and what ends with each. */
export class Exchanges {
  open = new Map<IdKey, Exchange>();
  readonly holds = new Holds<Exchange>();
  private readonly gate: RunGate;
  private readonly toServer: Lane;
  private begun = 0;

  constructor(gate: RunGate, toServer: Lane) {
    this.gate = gate;
    this.toServer = toServer;
  }

  begin(id: Id, method: string): Exchange {
    // Each table that a Map outgrows points to its next, so once V8 has promoted one, every later call is promoted too.
    if (++this.begun > RENEWAL + this.open.size) [this.open, this.begun] = [new Map(this.open), 0];
    const exchange = new Exchange(id, method);
    this.open.set(keyOf(id), exchange);
    return exchange;
  }

  isOpen(exchange: Exchange): boolean {
    return this.open.get(keyOf(exchange.id)) === exchange;
  }

  /** A tool call that the server has not finished, if there is one. */
  get running(): Exchange | undefined {
    for (const exchange of this.open.values())
      if (exchange.started && exchange.method === "tools/call") return exchange;
    return undefined;
  }

  leaveLane(exchange: Exchange): void {
    if (exchange.place && exchange.place.bytes !== null) this.toServer.fill(exchange.place, null);
    exchange.place = undefined;
  }

  /** Ends an exchange unanswered, and says whether the server has heard of it. */
  cancel(exchange: Exchange): boolean {
    const { started } = exchange;
    this.end(exchange, started ? "cancelled" : "not_sent");
    return started;
  }

  end(exchange: Exchange, outcome: Outcome, continuation?: string): void {
    this.open.delete(keyOf(exchange.id));
    this.leaveLane(exchange);
    if (!exchange.forwarded) this.holds.release(exchange);
    if (exchange.admission) this.gate.report(exchange.admission, outcome, continuation);
    exchange.onEnd?.();
  }
}
