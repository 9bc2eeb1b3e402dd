import type { ActContent, DecisionContent } from "../record.ts";

/** An act, or a decision that may have used an approval or a budget. */
export type Noted = (ActContent | DecisionContent) & { at: string; chain: string; seq: number };

export interface Mismatch {
  chain: string;
  /** The default is the chain's last record. */
  seq?: number | undefined;
  message: string;
}

/** Holds some kinds of row against the records of the same snapshot. It never faults what the gate itself wrote. */
export interface RowCheck {
  /** Reads the rows, before any record. */
  gather(): Promise<void>;
  note(record: Noted): void;
  /** Records from before `horizon` may have been pruned. */
  mismatches(horizon: number): AsyncIterable<Mismatch>;
}
