import { fork } from "node:child_process";
import { on } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "tsdown";
import { beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { Ledger } from "../../src/ledger/ledger.ts";
import { usePostgres } from "../support/postgres.ts";
import { createSite } from "../support/site.ts";
import { Model } from "./model/model.ts";
import { POLICY } from "./model/terms.ts";
import { IS_LONG, report, SEED, TIMEOUT, tally } from "./support.ts";

const outDir = join(inject("dist"), "model-worker");
const [PROCESSES, STEPS, ROUNDS] = IS_LONG ? [5, 1000, 6] : [3, 250, 1];

beforeAll(() => {
  const entry = "test/faults/model/worker.ts";
  return build({ config: false, entry, outDir, dts: false, deps: { onlyBundle: false }, logLevel: "error" });
});

async function play(site, seed) {
  const clockFile = join(site.root, "clock");
  writeFileSync(clockFile, "");
  const workers = Array.from({ length: PROCESSES }, (_, index) => {
    const args = [site.policy, clockFile, `${seed}.${index}`, STEPS];
    const child = fork(join(outDir, "worker.mjs"), args, { env: site.env, execArgv: [] });
    onTestFinished(() => void child.kill("SIGKILL"));
    return { child, messages: on(child, "message", { close: ["disconnect"] }) };
  });
  const hear = () => Promise.all(workers.map(async ({ messages }) => (await messages.next()).value[0]));
  await hear();
  for (const { child } of workers) child.send("go");
  return hear();
}

async function recordsOf(place) {
  const ledger = await Ledger.open(place);
  onTestFinished(() => ledger.store.close());
  const records = [];
  for await (const page of ledger.pages({})) {
    records.push(...page.map(({ position, body }) => ({ position, ...JSON.parse(body) })));
  }
  return records;
}

/** Holds what each process was told to the records, in its own order, and gives the acts that were refused. */
function matchRecords(histories, records) {
  const keyOf = ({ by, chain, seq }) => by ?? `${chain} ${seq}`;
  const recorded = new Map(records.map((record) => [keyOf(record), record]));
  for (const history of histories) {
    let before = Number.POSITIVE_INFINITY;
    for (const step of history.toReversed()) {
      const record = recorded.get(keyOf(step));
      expect(record === undefined, JSON.stringify(step)).toBe(step.refusal !== undefined);
      if (step.verdict) expect(record).toMatchObject({ tool: step.tool, args: step.args, verdict: step.verdict });
      if (record) expect(record.position).toBeLessThan(before);
      before = record?.position ?? before;
      step.before = before;
    }
  }
  const steps = histories.flat();
  expect(records.filter(({ kind }) => kind === "decision")).toHaveLength(steps.filter(({ verdict }) => verdict).length);
  return steps.filter(({ refusal }) => refusal);
}

function apply(model, record) {
  try {
    return model.apply(record);
  } catch (cause) {
    throw new Error(`The model disagrees with ${JSON.stringify(record)}`, { cause });
  }
}

/** A refusal leaves no record, so the model must refuse the same act at some point while it was under way. */
function replay(records, refusals) {
  const model = new Model();
  const unexplained = new Set(refusals);
  const isExplained = ({ kind, target, times }) => times.some((now) => !model.permits(kind, target, now));
  const events = records.map((record, index) => {
    const event = apply(model, record);
    const next = records[index + 1]?.position ?? Number.POSITIVE_INFINITY;
    for (const step of unexplained) {
      if (step.after < next && record.position < step.before && isExplained(step)) unexplained.delete(step);
    }
    return event;
  });
  expect([...unexplained]).toEqual([]);
  return events;
}

async function check(store, placeFor) {
  const events = [];
  let refused = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const site = createSite(POLICY);
    const place = await placeFor(site);
    const histories = await play(site, `${SEED}.${round}`);
    const records = await recordsOf(place);
    const refusals = matchRecords(histories, records);
    expect(refusals.filter(({ refusal }) => !["refused", "not_found"].includes(refusal))).toEqual([]);
    events.push(...replay(records, refusals));
    refused += refusals.length;
    expect(await site.rows("verify")).toMatchObject([{ ok: true }]);
  }
  report(`model on ${store}`, { records: events.length, refused, ...tally(events) });
  const reached = ["allow", "allow by approval", "needs_human", "paused", "killed", "restart", "reject", "revoke"];
  expect(Object.keys(tally(events))).toEqual(expect.arrayContaining(reached));
}

const TITLE = "what several processes do at random is what a simple model does in the records' order";

test(TITLE, () => check("SQLite", (site) => site.state), TIMEOUT);

describe("on Postgres", () => {
  const postgres = usePostgres({ fsync: "off" });
  const placeFor = async ({ env }) =>
    Object.assign(env, { GATELATCH_STORE: await postgres().createDatabase() }).GATELATCH_STORE;
  test(TITLE, () => check("Postgres", placeFor), TIMEOUT);
});
