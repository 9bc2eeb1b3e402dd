import type { Json, JsonObject } from "./json/value.ts";

/** What an agent wants to do. */
export interface Call {
  tool: string;
  args: JsonObject;
  server?: string | undefined;
  /** The absolute folder in which the tool resolves relative paths. */
  cwd?: string | undefined;
  /** Other absolute folders in which the tool might resolve them. A relative path must pass from each of these too. */
  roots?: readonly string[] | undefined;
  /** Supplied by trusted code, never by the model. An approval covers it. */
  context?: Json | undefined;
  /**
   * Marks a protocol's own read, such as MCP's `resources/read`, whose method stands in `tool`.
   * The `tools` section does not govern it; run state and the checks on its arguments do.
   */
  builtIn?: boolean | undefined;
}

/** For a call that its host may show to several hooks, and that must still ask and pay once. */
export interface Echo {
  /** Tells this hook from the others that see the call. */
  witness: string;
  /** The host's id for the call, if no other call can have the same. */
  call?: string | undefined;
}

/** What one call takes from one budget. Amounts are exact decimal text. */
export interface Charge {
  budget: string;
  amount: string;
  limit: string;
  per: Period;
  /** The argument that the amount came from, or `tool`. */
  field: string;
  /** `file:line` of the budget. */
  rule: string;
}

export const PERIODS = ["run", "minute", "hour", "day"] as const;
export type Period = (typeof PERIODS)[number];

/** The strictest first. */
export const RENEWALS = ["supervisor", "activity"] as const;
export type Renewal = (typeof RENEWALS)[number];

/** Durations are milliseconds. */
export interface RunLimits {
  lease?: number | undefined;
  /** What renews the lease. Activity does, unless this says `supervisor`. */
  renew?: Renewal | undefined;
  deadline?: number | undefined;
  /** Absent when halting is off. */
  halt?: { denials: number } | undefined;
}

/** Durations are milliseconds. */
export interface ApprovalLimits {
  wait: number;
  expires: number;
}
