import { fork } from "node:child_process";
import { on } from "node:events";
import { join } from "node:path";
import { build } from "tsdown";
import { beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { createGate } from "../support/gate.ts";
import { createSite } from "../support/site.ts";

const outDir = join(inject("dist"), "ledger-worker");
const PAY = { tools: { pay: { action: "allow", spend: { cap: "args.amount" } } } };

beforeAll(() =>
  build({
    config: false,
    entry: "test/ledger/worker.ts",
    outDir,
    dts: false,
    deps: { onlyBundle: false },
    logLevel: "error",
  }),
);

/** Starts workers, and gives the function that tells them all to take a step and gathers what they say. */
async function startWorkers(site, runs, tool, args, ...repeat) {
  const workers = runs.map((run) => {
    const child = fork(join(outDir, "worker.mjs"), [site.policy, run, tool, JSON.stringify(args), ...repeat], {
      env: site.env,
      execArgv: [],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    return { child, messages: on(child, "message", { close: ["disconnect"] }) };
  });
  const hear = () => Promise.all(workers.map(async ({ messages }) => (await messages.next()).value?.[0]));
  await hear();
  const step = () => {
    for (const { child } of workers) child.send("go");
    return hear();
  };
  return { step, hear };
}

test("20 processes open a new store together, and share one run and one chain", async () => {
  const site = createSite({ tools: { read: "allow" } });
  const { step } = await startWorkers(site, Array(20).fill("shared"), "read", {});
  expect(await step()).toEqual(Array(20).fill("joined"));
  expect(await step()).toEqual(Array(20).fill("allow"));
  expect(await site.rows("verify")).toMatchObject([{ ok: true, chains: 2, records: 22 }]);
});

test("with 90 of 100 spent, one of five processes gets 8", async () => {
  const { site, send, operator } = await createGate({ ...PAY, budgets: { cap: { limit: 100, per: "day" } } });
  expect(await send("pay", { amount: 90 })).toBe("allow");
  const { step } = await startWorkers(site, [..."abcde"], "pay", { amount: 8 });
  await step();
  expect((await step()).sort()).toEqual(["allow", ...Array(4).fill("budget_exceeded")]);
  expect((await operator.status("main"))[0].budgets[0].left).toBe("2");
});

test("kill gets past writers that never rest, and nothing is allowed after it", async () => {
  const { site, operator, records } = await createGate({ ...PAY, budgets: { cap: { limit: 1e12, per: "run" } } });
  const { step, hear } = await startWorkers(site, Array(6).fill("main"), "pay", { amount: 1 }, "repeat");
  await step();
  expect(await step()).toEqual(Array(6).fill("busy"));
  await operator.kill("main");
  expect(await hear()).toEqual(Array(6).fill("killed"));
  const after = (await records()).map(({ kind, verdict }) => verdict ?? kind).slice(-7);
  expect(after).toEqual(["kill", ...Array(6).fill("deny")]);
  expect((await operator.verify()).faults).toEqual([]);
});
