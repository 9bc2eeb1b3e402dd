import type { Period } from "../../base/call.ts";
import type { EarlierCall } from "../../base/conversation.ts";
import type { Verdict, Violation } from "../../base/decision.ts";
import type { Json, JsonObject } from "../../base/json/value.ts";
import type { Label } from "../../base/labels.ts";
import type { PinChange, ServerPins } from "../../base/pins.ts";
import type { RunStatus } from "../../base/run-status.ts";
import type { AdmittedCall, UnknownOutcomes } from "../../gate/effects/shapes.ts";

// What the console's page and its server say to each other. The page imports this, so it needs nothing of Node.

export type { AdmittedCall, Finding, Reconciliation } from "../../gate/effects/shapes.ts";
export type { Counts, RecordFilter, RecordPage } from "../../gate/records/query.ts";

/** The most bytes of a file to reconcile. */
export const UPLOAD_LIMIT = 32 << 20;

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
  runs: RunStatus[];
  /** How many tools wait to be accepted, and something that changes when any pin does. */
  pins: { waiting: number; stamp: string };
  labels: HeldLabels[];
}

export interface HeldLabels {
  /** The run's id. */
  run: string;
  /** For each of its latest conversations that hold a label, the calls that brought them in. */
  conversations: EarlierCall[][];
  older: number;
}

export interface PinsView {
  servers: ServerPins[];
  changes: PinChange[];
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
  earlier?: EarlierCall[] | undefined;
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

export interface RecordView {
  at: string;
  run?: string;
  chain: string;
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
  context?: Json;
  labels?: Label[];
  unreported?: true;
  /** For each tool of a pin's record, the digest of its definition. */
  tools?: Record<string, string>;
  /** What "always allow" added, and to which file. */
  added?: string[];
  file?: string;
  label?: string;
  until?: string;
}

export type Outcome = NonNullable<AdmittedCall["outcome"]>;

export interface OpenOutcomes extends Omit<UnknownOutcomes, "calls"> {
  calls: (AdmittedCall & { gist: string })[];
}

/** Past decisions of one tool that would change in the same way, or that cannot be judged for the same reason. */
export type ReplayGroup = {
  tool: string;
  server?: string | undefined;
  before: Verdict;
  count: number;
  examples: { at: string; run?: string | undefined; seq: number; gist: string }[];
} & (
  | { kind: "changed"; after: Verdict; violations: Violation[] }
  | { kind: "unjudged"; why: "cut" | "masked" | "dns" | "history" | "pin"; field: string }
);

export interface Replayed {
  totals: Record<"decisions" | "same" | "changed" | "unjudged" | "skipped", number>;
  /** The largest first. */
  groups: ReplayGroup[];
  ungrouped: number;
}

export interface ChainStatus {
  ok: boolean;
  records: number;
  faults: { run?: string | undefined; seq?: number; message: string }[];
  checkedAt: number;
}
