import { decide } from "../base/decision.ts";
import type { Settlement } from "../ledger/admission.ts";
import { concludeAttempts, findAttempt } from "../ledger/attempts.ts";
import { openContinuation } from "../ledger/continuations.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import type { Admission, Outcome } from "./run-gate.ts";

/** What one run's door says became of its calls. */
export class Reports {
  /** Reports that are being committed, and that the next call must see. */
  committing: Promise<void> | undefined;
  private readonly keeper: Gatekeeper;
  private readonly run: string;

  /** `run` is the run's id. */
  constructor(keeper: Gatekeeper, run: string) {
    this.keeper = keeper;
    this.run = run;
  }

  add(admission: Admission, outcome: Outcome, continuation?: string): void {
    const { seq, credit, awaited } = admission as Partial<Settlement>;
    if (seq === undefined) return;
    this.keeper.outcomes.add(this.run, seq, outcome);
    if (!awaited && (!credit || continuation === undefined)) return;
    const commit = this.keeper.ledger.transact((tx, now) => {
      if (awaited) concludeAttempts(tx, this.run, [{ seq, outcome }]);
      if (credit && continuation !== undefined) openContinuation(tx, this.run, seq, credit, continuation, now);
    });
    // If this fails, no milestone is reached, and a retry is judged as a new call.
    const committing = Promise.allSettled([this.committing, commit]).then(() => {
      if (this.committing === committing) this.committing = undefined;
    });
    this.committing = committing;
  }

  async conclude(call: string, outcome: Outcome): Promise<void> {
    const seq = await this.keeper.ledger.read((view) => findAttempt(view, this.run, call)).catch(() => undefined);
    this.add({ decision: decide([]), seq, awaited: true }, outcome);
    await this.committing;
  }
}
