import type { Decision } from "../../base/decision.ts";

/** A policy file's path or URL, or an object with the keys that such a file has. */
export type PolicyInput = string | URL | { readonly version: number; readonly [key: string]: unknown };

export interface GateOptions {
  policy: PolicyInput;
  /**
   * The run to join or start. Keep it the same across restarts, so that a kill outlasts them.
   * Only under `gatelatch supervise` may it be left out.
   */
  run?: string | undefined;
  /** The name of the run to start under. */
  parent?: string | undefined;
  /** The `SERVER` that `SERVER/NAME` entries match. */
  server?: string | undefined;
  /** Where relative paths start. The default is `process.cwd()` at the time of each call. */
  cwd?: string | undefined;
  /** The state folder. The default is the one that the `gatelatch` command uses. */
  home?: string | undefined;
}

export interface CallSettings {
  server?: string | undefined;
  /** The folder in which the tool resolves relative paths. */
  cwd?: string | undefined;
  /** Data from your own code, never from the model. Rules can read it, and an approval covers it. */
  context?: unknown;
}

export interface ToolCall extends CallSettings {
  tool: string;
  args?: object | undefined;
}

export interface WaitOptions {
  /** Ends the wait for a person. */
  signal?: AbortSignal | undefined;
  /** Waits for a person this long at most, if that is less than the policy says: milliseconds, or text such as `"10s"`. */
  wait?: number | string | undefined;
  /** Called when the call starts to wait for a person. `decision.request` is the request's id. */
  onHold?: ((decision: Decision) => void) | undefined;
}

/**
 * Reads what a call depends on, such as the page in front of a click. It runs before the call is judged and again just
 * before the body starts, and must give the same data for as long as the call means the same.
 */
export type Observer<Args> = (call: { tool: string; server: string | undefined; args: Args }) => unknown;

export interface AdmitOptions<Args = Record<string, unknown>> extends WaitOptions {
  observe?: Observer<Args> | undefined;
  /** For a gate that serves many chats: whose call this is. Flows and `after` are then followed for each by itself. */
  conversation?: string | undefined;
}

export interface GuardOptions<Args = Record<string, unknown>> extends CallSettings, AdmitOptions<Args> {}

/** What a model is told of a tool, in the members that MCP uses. */
export interface ToolDefinition {
  description?: string | undefined;
  /** A JSON Schema. */
  inputSchema?: object | undefined;
  readonly [member: string]: unknown;
}

export interface ToolOptions<Args = Record<string, unknown>> extends GuardOptions<Args> {
  /** For a tool that someone else defines. It is pinned at the first call, and a later change stops the tool. */
  definition?: ToolDefinition | undefined;
}

export interface Execution {
  /** Aborts when the run is killed or passes its deadline, or when the caller's own signal does. */
  readonly signal: AbortSignal;
}

/** Options given with a call take the place of those given to `guard`, except that both signals count. */
export type Guarded<Args, Result> = (
  ...call: Record<never, never> extends Args
    ? [args?: Args, options?: GuardOptions<Args>]
    : [args: Args, options?: GuardOptions<Args>]
) => Promise<Awaited<Result>>;

export const CALL_OUTCOMES = ["ok", "error", "cancelled", "not_sent"] as const;
export type CallOutcome = (typeof CALL_OUTCOMES)[number];

/** One run's way to ask for permission. It holds none of the operator's authority, so it is safe to pass around. */
export interface Gate extends AsyncDisposable {
  readonly run: string;
  /**
   * Wraps a function so that it starts only once an `allow` has been committed, with a frozen copy of the arguments
   * that were judged. Otherwise the call rejects with a `RefusedError`. Secrets in its result are masked.
   */
  guard<Args extends object = Record<string, unknown>, Result = unknown>(
    tool: string,
    body: (args: Args, execution: Execution) => Result,
    options?: ToolOptions<NoInfer<Args>>,
  ): Guarded<Args, Result>;
  /** Decides and records a call that you will run yourself. It never rejects: a failure is a denial. */
  admit(call: ToolCall, options?: AdmitOptions): Promise<Decision>;
  /** The result of a call that `admit` allowed, with its secrets masked as the policy says. */
  mask<Result>(decision: Decision, result: Result): Result;
  /** Records what became of a call that `admit` allowed. */
  report(decision: Decision, outcome: CallOutcome): void;
  /** What the policy says of a call. It is no permission: run state, approvals and spent budgets play no part. */
  check(call: ToolCall): Promise<Decision>;
  /** A gate for a sub-agent. Its policy can only narrow this run's, and it dies with this run. */
  child(run: string, policy?: PolicyInput): Promise<Gate>;
  /** Refuses new calls and ends waits, for children too. Bodies that are running finish, and are recorded. */
  close(): Promise<void>;
}
