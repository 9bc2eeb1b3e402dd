import type { Code, Verdict } from "../../base/decision.ts";

// The console's page imports these, so they need nothing of Node.

export interface RecordFilter {
  text?: string | undefined;
  run?: string | undefined;
  /** `act` is anything that changed who may do what. */
  show?: Verdict | "act" | undefined;
  rule?: string | undefined;
  code?: Code | undefined;
  /** Epoch milliseconds. */
  since?: number | undefined;
  until?: number | undefined;
}

export type Counts = Record<Verdict, number>;

export interface RecordPage {
  /** How much of the ledger the rest accounts for, from 0 to 1. Asking again carries on. */
  progress: number;
  total: number;
  counts: Counts;
  /** Verdicts in steps of `step` milliseconds from `start`. */
  plot: { start: number; step: number; bars: Counts[] };
  rules: { rule: string; code: Code; count: number }[];
  /** Newest first. Each record is its JSON text. */
  rows: { position: number; json: string }[];
  hasOlder: boolean;
}
