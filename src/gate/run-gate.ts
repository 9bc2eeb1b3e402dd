import type { Call, Echo } from "../base/call.ts";
import type { Decision } from "../base/decision.ts";
import type { Outcome } from "../ledger/record.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";

export type { Outcome };

export interface Admission {
  decision: Decision;
  /** The decision's place in its run's records. Absent if nothing could be recorded, and then it is a denial. */
  seq?: number | undefined;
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
}

/** What a door needs of the gate, for one run. */
export interface RunGate {
  readonly run: string;
  /** Never rejects: a failure is a denial. An `allow` has been committed by the time it is returned. */
  admit(call: Call, options?: AdmitOptions): Promise<Admission>;
  /**
   * For a call that another door will judge: whether this run is neither dead nor paused, and still has the tool.
   * A yes counts as activity, and is not recorded. A failure is a no.
   */
  isFree(server: string | undefined, tool: string): Promise<boolean>;
  /** Records, as `bad_request`, something that could not be read as a call. */
  refuse(tool: string, problem: string): Promise<Decision>;
  /** Says what became of an allowed call. It is recorded a moment later. */
  report(admission: Admission, outcome: Outcome, continuation?: string): void;
  /** For each tool, whether any call of it could be allowed. */
  offers(server: string | undefined, tools: readonly string[]): Promise<boolean[]>;
  /** Calls back whenever `offers` may have changed. */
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
