import { GATE } from "../chain.ts";
import type { ActContent, DecisionContent } from "../record.ts";

/** An act, or a decision that may have used an approval or a budget. */
export type Noted = (ActContent | DecisionContent) & { at: string; chain: string; seq: number };

export interface Mismatch {
  chain: string;
  /** The default is the chain's last record. */
  seq?: number | undefined;
  message: string;
}

type Place = Omit<Mismatch, "message">;

export function edited({ chain, seq }: Place, problem: string): Mismatch {
  return { chain, seq, message: `${problem}: it was edited.` };
}

/** For a row that the last record about it contradicts. If there is no such record, it is reported in `chain`. */
export function unfounded(what: string, last: Place | undefined, chain = GATE): Mismatch {
  return edited(last ?? { chain }, `${last ? "This record does not bear out" : "No record gives"} the stored ${what}`);
}

/** Holds some kinds of row against the records of the same snapshot. It never faults what the gate itself wrote. */
export interface RowCheck {
  /** Reads the rows, before any record. */
  gather(): Promise<void>;
  note(record: Noted): void;
  /** Records from before `horizon` may have been pruned. */
  mismatches(horizon: number): AsyncIterable<Mismatch>;
}
