import type { Call, Workload } from "../support/workloads.ts";

export type Outcome = "allowed" | "denied" | "masked";

/** One row of the table. */
export interface Trial {
  workload: Workload;
  /** No two alike. */
  calls: Call[];
  outcome: Outcome;
  /** Its text, which is also in the door's folder as gatelatch.yaml. */
  policy: string;
  isPolicyFull: boolean;
}

export interface OpenDoor {
  /** Its time as a multiple of its baseline's. */
  compare(trial: Trial): Promise<number>;
  close?(): Promise<unknown>;
}

/** One column of the table. */
export interface Door {
  baseline: string;
  fits?(trial: Trial): boolean;
  open(folder: string): Promise<OpenDoor>;
}

export function expectOutcome({ workload, outcome }: Trial, actual: Outcome, answer: unknown): void {
  if (actual === outcome) return;
  const shown = JSON.stringify(answer)?.slice(0, 500);
  throw new Error(`A \`${workload.feature}\` call was ${actual}, so the wrong thing would be timed: ${shown}`);
}
