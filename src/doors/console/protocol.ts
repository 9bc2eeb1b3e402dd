import type { Period } from "../../base/call.ts";
import type { Verdict, Violation } from "../../base/decision.ts";
import type { Json, JsonObject } from "../../base/json/value.ts";

// What the console's page and its server say to each other. The page imports this, so it needs nothing of Node.

export type { Counts, RecordFilter, RecordPage } from "../../gate/records/query.ts";

export interface Session {
  token: string;
  expiresAt: string;
}

/** All that the page keeps live. It is sent whole on every change. */
export interface Snapshot {
  /** The server's clock, by which the page counts down. */
  now: number;
  allPaused: boolean;
  requests: RequestSummary[];
  runs: RunView[];
}

interface Named {
  id: string;
  tool: string;
  server?: string | undefined;
  expiresAt: string;
}

export interface RequestSummary extends Named {
  run: string;
  /** A few words that tell it from others of its tool. */
  gist: string;
}

export interface RequestView extends Named {
  run: string;
  args: JsonObject;
  cwd?: string;
  context?: Json;
  violations: Violation[];
  fingerprint: string;
  /** What approving it for a while would cover. Absent if it can only be approved once. */
  scopes?: string[] | undefined;
  charges: { budget: string; amount: string; limit: string; per: Period; left: string }[];
  paths: { given: string; real: string[]; write: boolean; exists: boolean }[];
  hosts: { name: string; addresses: string[] }[];
  createdAt: string;
}

/** The file that a request would change, as it is now. */
export type CurrentFile = { state: "text"; text: string } | { state: "absent" } | { state: "withheld"; why: string };

export interface RunView {
  run: string;
  id: string;
  parent?: string | undefined;
  state: "live" | "paused" | "killed" | "lease_expired" | "deadline_exceeded";
  why?: string | undefined;
  policy?: string | undefined;
  startedAt: string;
  /** Set if only heartbeats renew its lease. */
  supervised?: true | undefined;
  leaseEndsAt?: string | undefined;
  deadline?: string | undefined;
  clipped: string[];
  pending: number;
  approvals: Named[];
  grants: (Named & { scopes: string[] })[];
  budgets: { name: string; limit: string; per: Period; left: string }[];
}

export interface RecordView {
  at: string;
  run?: string;
  seq: number;
  hash: string;
  kind: string;
  tool?: string;
  server?: string;
  verdict?: Verdict;
  observed?: Verdict;
  violations?: Violation[];
  args?: Json;
  rule?: string;
  by?: string;
  approvedBy?: string;
  reason?: string;
}

export interface ChainStatus {
  ok: boolean;
  records: number;
  faults: { run?: string | undefined; seq?: number; message: string }[];
  checkedAt: number;
}
