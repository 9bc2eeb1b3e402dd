import { GatelatchError } from "../../base/errors.ts";
import type { Outcome } from "../../base/outcome.ts";
import type { Settlement } from "../../ledger/admission.ts";
import { concludeAttempts, hasAttempt } from "../../ledger/attempts.ts";
import { type Credit, openContinuation } from "../../ledger/continuations.ts";
import type { LedgerRecord } from "../../ledger/record.ts";
import type { View } from "../../ledger/tables.ts";
import type { Gatekeeper } from "../gatekeeper.ts";
import type { Admission } from "../run-gate.ts";
import { Recent } from "./recent.ts";

const MAX_CREDITS = 10_000;
const MAX_REPORTED = 50_000;

export interface Report {
  /** Of the `allow` that admitted the call. */
  seq: number;
  outcome: Outcome;
  continuation?: string | undefined;
}

/** Ties what callers say of their calls to admissions that really happened. */
export class Receipts {
  private readonly keeper: Gatekeeper;
  /** What admissions used up. It never leaves this process, so a caller cannot claim more. */
  private readonly credits = new Recent<Credit>(MAX_CREDITS);
  private readonly reported = new Recent<Outcome>(MAX_REPORTED);

  constructor(keeper: Gatekeeper) {
    this.keeper = keeper;
  }

  keep(run: string, admission: Admission): void {
    const { seq, credit } = admission as Partial<Settlement>;
    if (credit) this.credits.set(`${run}/${seq}`, credit);
  }

  /** Takes all the reports or none, and returns how many were news. A caller may safely send one again. */
  async report(run: string, reports: readonly Report[]): Promise<number> {
    const { ledger, outcomes } = this.keeper;
    const { stray, awaited } = await ledger.read((view) => ({
      stray: reports.find(({ seq }) => !isAllow(view, run, seq)),
      awaited: reports.filter(({ seq }) => hasAttempt(view, run, seq)),
    }));
    if (stray) throw new GatelatchError("not_found", `Record ${stray.seq} of this run is not an \`allow\`.`);
    // Milestones go by the ledger alone, since another sidecar may have admitted the call.
    if (awaited.length > 0) await ledger.transact((tx) => concludeAttempts(tx, run, awaited));
    const openings: Promise<void>[] = [];
    let taken = 0;
    for (const { seq, outcome, continuation } of reports) {
      const key = `${run}/${seq}`;
      // A task's end is reported after its start.
      const earlier = this.reported.get(key);
      if (earlier && (earlier !== "task" || outcome === "task")) continue;
      this.reported.set(key, outcome);
      outcomes.add(run, seq, outcome);
      taken++;
      const credit = outcome === "input_required" && this.credits.get(key);
      if (!credit || continuation === undefined) continue;
      openings.push(ledger.transact((tx, now) => openContinuation(tx, run, seq, credit, continuation, now)));
    }
    await Promise.all(openings);
    return taken;
  }
}

function isAllow(view: View, run: string, seq: number): boolean {
  const record: LedgerRecord | null = JSON.parse(view.record(run, seq)?.body ?? "null");
  return record?.kind === "decision" && record.verdict === "allow";
}
