import type { IncomingMessage, ServerResponse } from "node:http";
import type * as v from "valibot";
import type { Call } from "../../base/call.ts";
import type { Role } from "../../base/token.ts";
import type { Arrival } from "../../gate/run-gate.ts";
import type { DiskWanted, ServedDecision } from "../../gate/served/admit.ts";
import type { Caller, Desk, Target } from "../../gate/served/desk.ts";

export const BODY_LIMIT = 1 << 20;
/** A whole MCP message, with room for what the gate adds to it. */
export const CALL_LIMIT = 65 << 20;

export interface Exchange<Input> {
  desk: Desk;
  caller: Caller;
  /** The decoded value of the path's one `{parameter}`. */
  subject: string;
  /** The body of a POST, or the query of a GET. */
  input: Input;
  request: IncomingMessage;
  response: ServerResponse;
  /** Resolves, for all who ask in one turn of the event loop, once that turn's requests have been read. */
  turn(): Promise<Arrival>;
  /** Begins a long wait. The signal aborts when the caller hangs up, the sidecar stops, or too many are waiting. */
  ended(): AbortSignal;
  /** Whether the sidecar is stopping, so that a wait which it has ended may go on at another. */
  isLeaving(): boolean;
  /** Times an admission, and gives it a span if tracing is on. The default `target` is the one in the input. */
  traced(
    call: Call,
    admit: () => Promise<ServedDecision | DiskWanted>,
    target?: Target,
  ): Promise<ServedDecision | DiskWanted>;
}

interface Description {
  method: "GET" | "POST";
  /** May hold one `{parameter}`. */
  path: string;
  summary: string;
  /** Describes what `handle` returns. It is not enforced. */
  output: v.GenericSchema;
  /** The media type of the answer, if it is not JSON. */
  produces?: string;
}

/** `handle` returns the answer, or nothing if it has answered by itself. */
export interface GuardedRoute<Input extends v.GenericSchema = v.GenericSchema> extends Description {
  roles: readonly Role[];
  input: Input;
  /** The body may be as large as a call. */
  large?: boolean;
  /** Takes a call and gives a decision, so every failure is also worded as a denial. */
  decides?: boolean;
  /** Whether `handle` checks the credential again in the transaction that gives it a `seq`. Otherwise that is done just before. */
  checksCredential?: boolean;
  /** Told of a body that cannot be read. */
  onUnreadable?(exchange: Exchange<undefined>, problem: string): Promise<unknown>;
  handle(exchange: Exchange<v.InferOutput<Input>>): Promise<object | undefined>;
}

/** Needs no token, and so is given nothing of the gate. */
export interface OpenRoute extends Description {
  roles: "anyone";
  handle(exchange: Pick<Exchange<undefined>, "subject" | "request" | "response">): Promise<object | undefined>;
}

export type Route = GuardedRoute | OpenRoute;

/** Gives `handle` the type of its input. */
export function route<Input extends v.GenericSchema>(definition: GuardedRoute<Input>): Route {
  return definition;
}
