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
  note(record: Noted): void;
  mismatches(): Iterable<Mismatch>;
}
