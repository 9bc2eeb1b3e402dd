import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { record } from "../../src/ledger/chain.ts";
import { Ledger } from "../../src/ledger/ledger.ts";
import type { RecordContent } from "../../src/ledger/record.ts";
import { startRun } from "../../src/ledger/runs.ts";
import { runByName } from "../../src/ledger/standing.ts";
import { gateIn } from "./library.ts";
import { fullSettings, policyText, WORKLOADS } from "./workloads.ts";

export const PARENT = "fleet";
export const RECORDS_IN_RUN = 100;
/** The runs that are at work together, and whose records alternate. */
const RUNS_IN_BATCH = 50;
export const BATCH = RUNS_IN_BATCH * RECORDS_IN_RUN;
const SPAN = 30 * 86_400_000;

/** Decisions as the gate itself recorded them, one in ten of which is a denial. */
async function samplesIn(folder: string, ledger: Ledger): Promise<RecordContent[]> {
  const gate = await gateIn(folder, PARENT);
  const stateless = WORKLOADS.filter(({ needs, feature }) => !needs && feature !== "budgets");
  for (const { passes, caught } of stateless)
    for (let count = 0; count < 50; count++) await gate.admit((count % 10 ? passes : caught)(count, 1));
  await gate.close();
  const stored = await ledger.store.records({ after: 0, limit: BATCH, containing: ['"kind":"decision"'] });
  return stored.map(({ body }) => {
    const { at, run, chain, seq, ...content } = JSON.parse(body);
    return content;
  });
}

/**
 * Makes a folder with a full policy and thirty days of records, in runs named `run-0` and on under one parent.
 * They are chained by the ledger's own rules, but not judged one by one. Gives the time of the last batch.
 */
export async function fillLedger(folder: string, records: number): Promise<Date> {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "gatelatch.yaml"), policyText(fullSettings()));
  const ledger = await Ledger.open(join(folder, "state"));
  const samples = await samplesIn(folder, ledger);
  const end = Date.now();
  for (let done = 0; done < records; done += BATCH) {
    const at = Math.round(end - SPAN * (1 - (done + BATCH) / records));
    await ledger.transact((tx) => {
      const parent = runByName(tx, PARENT);
      const runs = Array.from({ length: RUNS_IN_BATCH }, (_, index) => {
        const name = `run-${done / RECORDS_IN_RUN + index}`;
        return startRun(tx, { name, policy: parent.policy, parent }, { budgets: {} }, { at, by: "bench" });
      });
      let count = done;
      for (let round = 1; round < RECORDS_IN_RUN; round++)
        for (const run of runs) record(tx, run, at, samples[(count++ * 7) % samples.length] as RecordContent);
    });
  }
  await ledger.store.close();
  return new Date(end);
}
