import { isKnown, type Outcome } from "../base/outcome.ts";
import { type Checkpoint, takeCheckpoint, type Verification, verify } from "../ledger/audit.ts";
import { GATE } from "../ledger/chain.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { type PendingRequest, pendingRequests, type RunStatus, statusOf } from "../ledger/overview.ts";
import type { LedgerRecord } from "../ledger/record.ts";
import { lineageOf } from "../ledger/standing.ts";
import { familyOf, LogEntry } from "./log.ts";

/** All that the ledger knows of a run's name and its descendants, to be read without the ledger. */
export interface Incident {
  run: string;
  generatedAt: string;
  summary: {
    verdicts: Record<string, number>;
    codes: Record<string, number>;
    outcomes: Record<string, number>;
    /** Allowed calls that may or may not have had their effect. */
    withoutOutcome: { run: string | undefined; seq: number; tool: string }[];
  };
  runs: RunStatus[];
  ancestors: RunStatus[];
  pending: PendingRequest[];
  verification: Verification;
  checkpoint: Checkpoint;
  /** The runs' own records, with those of the gate itself, such as a pause of everything. */
  records: LedgerRecord[];
}

export async function incident(ledger: Ledger, name: string): Promise<Incident> {
  const { checkpoint, ...state } = await ledger.read((view, now) => {
    const family = familyOf(view, name);
    const ancestors = lineageOf(view, family[0]?.id ?? "").slice(1);
    return {
      runs: family.map((run) => statusOf(view, run, now)),
      ancestors: ancestors.map((run) => statusOf(view, run, now)),
      pending: family.flatMap(({ id }) => pendingRequests(view, now, id)),
      checkpoint: takeCheckpoint(view, now),
    };
  });
  const chains = [GATE, ...state.runs.map(({ id }) => id)];
  const records: LedgerRecord[] = [];
  for await (const page of ledger.pages({ chains })) records.push(...page.map((stored) => new LogEntry(stored).record));
  const heads = Object.fromEntries(Object.entries(checkpoint.heads).filter(([chain]) => chains.includes(chain)));
  return {
    run: name,
    generatedAt: checkpoint.at,
    summary: summarise(records),
    ...state,
    verification: await verify(ledger),
    checkpoint: { ...checkpoint, heads },
    records,
  };
}

function summarise(records: LedgerRecord[]): Incident["summary"] {
  const summary: Omit<Incident["summary"], "withoutOutcome"> = { verdicts: {}, codes: {}, outcomes: {} };
  const unfinished = new Map<string, Incident["summary"]["withoutOutcome"][number]>();
  const count = (counts: Record<string, number>, key: string) => {
    counts[key] = (counts[key] ?? 0) + 1;
  };
  for (const record of records) {
    const { run, chain, seq } = record;
    if (record.kind === "decision") {
      count(summary.verdicts, record.verdict);
      for (const { code } of record.violations) count(summary.codes, code);
      if (record.verdict === "allow") unfinished.set(`${chain}/${seq}`, { run, seq, tool: record.tool });
    } else if (record.kind === "outcome") {
      for (const [outcome, calls] of Object.entries(record.outcomes)) {
        for (const call of calls) {
          count(summary.outcomes, outcome);
          if (isKnown(outcome as Outcome)) unfinished.delete(`${chain}/${call}`);
        }
      }
    }
  }
  return { ...summary, withoutOutcome: [...unfinished.values()] };
}
