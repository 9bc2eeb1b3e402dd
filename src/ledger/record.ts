import type { Retry, Verdict, Violation } from "../base/decision.ts";
import type { Json } from "../base/json/value.ts";
import type { Label } from "../base/labels.ts";
import type { Outcome } from "../base/outcome.ts";
import type { Role } from "../base/token.ts";
import type { EndCode } from "./tables.ts";

export interface DecisionContent {
  kind: "decision";
  tool: string;
  server?: string | undefined;
  verdict: Verdict;
  retry?: Retry | undefined;
  violations: Violation[];
  /** Masked, with long values cut. */
  args: Json;
  cwd?: string | undefined;
  context?: Json | undefined;
  /** The policy entry that gave the tool its action. */
  rule?: string | undefined;
  policy?: string | undefined;
  /** What enforcement would have said, in observe mode. */
  observed?: Verdict | undefined;
  request?: string | undefined;
  /** On the `ask` that opened its request: when that expires. */
  until?: string | undefined;
  grant?: string | undefined;
  approvedBy?: string | undefined;
  /** The decision whose call this one finishes. */
  continues?: number | undefined;
  spent?: Record<string, string> | undefined;
  /** The credential with which the call came, if it came to a sidecar. */
  credential?: string | undefined;
  /** On an `allow`: its door does not report outcomes, so to have none is no cause for concern. */
  unreported?: true | undefined;
  /** What the call took in or sent. */
  labels?: Label[] | undefined;
}

export interface ActContent {
  kind:
    | "create"
    | "start"
    | "limit"
    | "end"
    | "pause"
    | "resume"
    | "clip"
    | "unclip"
    | "kill"
    | "approve"
    | "reject"
    | "revoke"
    | "issue"
    | "prune"
    | "always"
    | "move"
    | "restore"
    | "pin"
    | "late"
    | "change"
    | "accept"
    | "forget"
    | "unreadable";
  by: string;
  reason?: string | undefined;
  parent?: string | undefined;
  /** The id of the dead run whose name this one takes over. */
  restarts?: string | undefined;
  lease?: number | undefined;
  supervised?: true | undefined;
  deadline?: string | undefined;
  code?: EndCode;
  tool?: string;
  server?: string | undefined;
  request?: string;
  fingerprint?: string;
  grant?: string | undefined;
  until?: string | undefined;
  /** What a grant covers, and a digest that tells apart servers which have no name. */
  scopes?: string[] | undefined;
  upstream?: string | undefined;
  removed?: number;
  /** The latest time of any record that a prune removed, or that the prunes which it removed had. */
  newest?: string;
  credential?: string;
  role?: Role;
  label?: string | undefined;
  /** The run that a credential is for. */
  subject?: string | undefined;
  /** The policy file that "always allow" edited, and the lines that it added. */
  file?: string;
  added?: string[];
  /** The id of a server's pins. */
  pins?: string;
  /** For each tool, the digest of its definition. */
  tools?: Record<string, string>;
  /** For each definition's digest, that of the text which is kept of it. */
  texts?: Record<string, string>;
  /** These tools ended a whole list. */
  complete?: true | undefined;
}

/** Calls that finished close together share a record. Each is named by the `seq` of its decision. */
export interface OutcomeContent {
  kind: "outcome";
  outcomes: Partial<Record<Outcome, number[]>>;
}

export type RecordContent = DecisionContent | ActContent | OutcomeContent;

export type LedgerRecord = RecordContent & { at: string; run?: string; chain: string; seq: number; hash: string };

const LAST_DATE = 8.64e15;

/** Epoch milliseconds, as records and reports spell them. A policy's durations can reach past the last date there is. */
export const iso = (at: number): string => new Date(Math.min(at, LAST_DATE)).toISOString();
