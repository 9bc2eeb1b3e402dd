import type { Outcome } from "../base/outcome.ts";
import { record } from "../ledger/chain.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { OutcomeContent } from "../ledger/record.ts";
import { runById } from "../ledger/standing.ts";

const DELAY = 25;

/** Gathers outcomes for a moment, so that recording them is never on a call's own path. */
export class Outcomes {
  private readonly ledger: Ledger;
  private waiting = new Map<string, OutcomeContent["outcomes"]>();
  private timer: NodeJS.Timeout | undefined;

  constructor(ledger: Ledger) {
    this.ledger = ledger;
  }

  add(run: string, seq: number, outcome: Outcome): void {
    let outcomes = this.waiting.get(run);
    if (!outcomes) {
      outcomes = {};
      this.waiting.set(run, outcomes);
    }
    outcomes[outcome] ??= [];
    outcomes[outcome].push(seq);
    this.timer ??= setTimeout(() => void this.flush(), DELAY);
  }

  /** A process that is exiting has no later turn in which to share a commit. */
  async flush(commit: "transactRoutine" | "transact" = "transactRoutine"): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const { waiting } = this;
    if (waiting.size === 0) return;
    this.waiting = new Map();
    const recording = [...waiting].map(([run, outcomes]) =>
      this.ledger[commit]((tx, now) => record(tx, runById(tx, run), now, { kind: "outcome", outcomes })),
    );
    // The calls have run. If this fails their admissions stand with no known outcome, and the next call reports it.
    await Promise.allSettled(recording);
  }
}
