import type { Call, Echo } from "../base/call.ts";
import type { Handover } from "../base/conversation.ts";
import type { Decision } from "../base/decision.ts";
import type { Json, JsonObject } from "../base/json/value.ts";
import type { Outcome } from "../base/outcome.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";
import type { Handling } from "../policy/handling.ts";

export type { Handling, Outcome };

export interface Admission {
  decision: Decision;
  /** The decision's place in its run's records. Absent if nothing could be recorded, and then it is a denial. */
  seq?: number | undefined;
  /** On an `allow`: what to do with the result. Absent means mask it, with no exemptions. */
  handling?: Handling | undefined;
  /** On an `allow`: some `after` waits for this call to succeed, so the next call must not overtake its `report`. */
  awaited?: true | undefined;
}

/** How one listed tool stands against its pin. */
export interface Sighting {
  state: "pinned" | "late" | "changed";
  /** Of the definition as it was listed. Give it to `admit` as `listed`. */
  digest: string;
  /** If present, the model gets this in place of the server's definition. */
  shown?: JsonObject | undefined;
}

/** How the reading of a call's context went. */
export interface Observation {
  /** It is not what it was when this call was first judged. */
  changed?: true | undefined;
  /** Why it could not be read. */
  problem?: string | undefined;
}

/** One moment at which calls came in. Calls that share the object count as sent together. */
export interface Arrival {
  at: number;
}

export interface AdmitOptions {
  /** Ends the wait for a person. */
  signal?: AbortSignal | undefined;
  /** Waits for a person this many milliseconds at most, if that is less than the policy says. */
  wait?: number | undefined;
  /** Called when the call starts waiting for a person, and may return the signal that ends the wait. */
  onHold?: ((decision: Decision) => AbortSignal | undefined) | undefined;
  arrival?: Arrival | undefined;
  /** The token given to `report` with an earlier call's `input_required`, if this call claims to continue it. */
  continuation?: string | undefined;
  echo?: Echo | undefined;
  /** The caller's W3C trace context, which the call's span continues. */
  traceparent?: string | undefined;
  /**
   * The digest that this connection last saw for the tool, or null if it could not find the tool in the server's list.
   * Absent for a door that sees no lists.
   */
  listed?: string | null | undefined;
  /** Reads the call's context, which takes the place of `call.context`: before judging, after a wait, and after the allow. */
  observe?: (() => Promise<Json>) | undefined;
  /** Called each time that the call starts or goes back to waiting for a person. */
  onWait?: (() => void) | undefined;
  /** Names the conversation, for a door that knows it. Otherwise it is that of the gate's connection, or else of the run. */
  conversation?: string | undefined;
  /** Set by a door that will not `report` the outcome. The text names the call to a later `conclude`. */
  unreported?: string | undefined;
  /** An `ask` that this gate's sidecar has just given for the call, which then starts with the wait. */
  ruling?: Ruling | undefined;
}

/** A sidecar's answer to a call. */
export interface Ruling {
  admission: Admission;
  /** The longest that the policy lets the call wait for a person, in milliseconds. */
  wait: number;
}

/** What `admitObserved` adds for the gate underneath it. */
export interface ObservedOptions extends AdmitOptions {
  observation?: Observation | undefined;
  /** Asked before a held call is judged again. If it says no, the wait ends with the `ask`. */
  mayResume?: (() => Promise<boolean>) | undefined;
}

export interface GateHandling extends Handling {
  pins: boolean;
}

/** What a door needs of the gate, for one run. */
export interface RunGate {
  readonly run: string;
  /** The id under which this gate takes part in a conversation. A hook's gate has none. */
  readonly connection: string | undefined;
  /** Never rejects: a failure is a denial. An `allow` has been committed by the time it is returned. */
  admit(call: Call, options?: AdmitOptions): Promise<Admission>;
  /**
   * For a call that another door will judge: whether this run is neither dead nor paused, and still has the tool.
   * A yes counts as activity, and is not recorded. A failure is a no.
   * The proxies that `handover` names are told whose call it is, whatever the answer.
   */
  isFree(server: string | undefined, tool: string, handover?: Handover): Promise<boolean>;
  /** Records, as `bad_request`, something that could not be read as a call. */
  refuse(tool: string, problem: string): Promise<Decision>;
  /** Says what became of an allowed call. It is recorded a moment later, and an `ok` counts for the very next call. */
  report(admission: Admission, outcome: Outcome, continuation?: string): void;
  /** Like `report`, from another process, for a call that was admitted as `unreported` under this name. Never rejects. */
  conclude(call: string, outcome: Outcome): Promise<void>;
  /**
   * Tells the gate what a server lists, a page at a time; `complete` marks the last page. One sighting comes back for
   * each tool, in order. It writes only what is new, and rejects if the store or the policy fails.
   */
  sight(server: string | undefined, tools: readonly JsonObject[], complete: boolean): Promise<Sighting[]>;
  /** The strictest handling under the run's policies, and whether any of them pins. No promise unless one must be loaded. */
  handling(server: string | undefined, tool: string, arrival?: Arrival): GateHandling | Promise<GateHandling>;
  /** For a door that outlives its clients, when the last has gone: ends this gate's connection. Its next call starts another. */
  reconnect(): Promise<void>;
  /** For each tool, whether any call of it could be allowed. */
  offers(server: string | undefined, tools: readonly string[]): Promise<boolean[]>;
  /** Calls back whenever `offers` or a pin may have changed. */
  onChange(listener: () => void): void;
  /** A signal that aborts, with a `Decision` as its reason, when work already admitted must stop. */
  watchForStop(): Promise<AbortSignal>;
  /**
   * Joins or starts a child of this very run, and refuses a name that any other run has.
   * Without a policy, a new child gets this run's, and an existing one keeps its own.
   */
  child(name: string, policy?: PolicyOrigin): Promise<RunGate>;
  close(): Promise<void>;
}
