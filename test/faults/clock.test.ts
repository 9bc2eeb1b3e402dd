import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LocalGate } from "../../src/gate/local-gate.ts";
import { lineageOf } from "../../src/ledger/standing.ts";
import { heartbeat, supervise } from "../../src/ledger/supervision.ts";
import { createGate, DAY, HOUR, MINUTE } from "../support/gate.ts";
import { codesOf, until } from "../support/site.ts";

const tools = { read: "allow", send: "ask", pay: { action: "allow", spend: { cap: "args.amount" } } };
const POLICY = { tools, budgets: { cap: { limit: 10, per: "day" } } };

/** `wait` moves the date and the machine's steady clocks together. `jump` moves the date alone. */
async function createWorld(policy = {}) {
  let waited = 0;
  const [bigint, now] = [process.hrtime.bigint, performance.now.bind(performance)];
  vi.spyOn(process.hrtime, "bigint").mockImplementation(() => bigint() + BigInt(waited) * 1_000_000n);
  vi.spyOn(performance, "now").mockImplementation(() => now() + waited);
  onTestFinished(() => void vi.restoreAllMocks());
  const world = await createGate({ ...POLICY, ...policy });
  const wait = (time) => {
    waited += time;
    world.pass(time);
  };
  const reboot = () => {
    waited = -Number(bigint() / 1_000_000n);
  };
  return { ...world, wait, reboot, jump: world.pass };
}

/** Each makes something that lasts an hour, and gives the test of whether it still holds. */
const HOURS = {
  "an approval": [
    { approvals: { wait: "0s", expires: "1h" } },
    async ({ decide, send, operator }) => {
      await operator.approve((await decide("send")).request);
      return async () => (await send("send")) === "allow";
    },
  ],
  "a waiting request": [
    { approvals: { wait: "0s", expires: "1h" } },
    async ({ decide, operator }) => {
      const { request } = await decide("send");
      return () => operator.approve(request).then(Boolean, () => false);
    },
  ],
  "a grant": [
    {},
    async ({ decide, send, operator }) => {
      await operator.approve((await decide("send")).request, { duration: HOUR });
      return async () => (await send("send")) === "allow";
    },
  ],
  "a lease": [
    { run: { lease: "1h" } },
    ({ send }) =>
      async () =>
        (await send("read")) === "allow",
  ],
  "a lease that is paused at the last moment": [
    { run: { lease: "1h" } },
    ({ send, operator }) =>
      async () => {
        await operator.pauseAll();
        await operator.resumeAll();
        return (await send("read")) === "allow";
      },
  ],
  "a supervised lease": [
    {},
    async ({ keeper: { ledger }, gate }) => {
      await ledger.transact((tx, at) => supervise(tx, gate.id, HOUR, { at, by: "olive" }));
      return async () => (await ledger.transact((tx, now) => heartbeat(tx, gate.id, now))).state === "live";
    },
  ],
  "a deadline": [
    { run: { deadline: "1h" } },
    ({ send }) =>
      async () =>
        (await send("read")) === "allow",
  ],
  "a credential": [
    {},
    async ({ operator, keeper, gate }) => {
      const { id } = await operator.issueCredential({ role: "workload", run: "main", lifetime: HOUR });
      const lineage = await keeper.ledger.read((view) => lineageOf(view, gate.id));
      const visitor = LocalGate.attend(keeper, lineage, { credential: id });
      return async () => (await visitor.admit({ tool: "read", args: {} })).decision.verdict === "allow";
    },
  ],
};

describe.each(Object.keys(HOURS))("%s", (name) => {
  test.for([
    ["is not revived by a date put back", ({ wait, jump }) => [wait(HOUR), jump(-30 * MINUTE)], false],
    ["is not extended by one", ({ wait, jump }) => [jump(-DAY), wait(HOUR)], false],
    ["is not cut short by one", ({ wait, jump }) => [jump(-DAY), wait(55 * MINUTE)], true],
    ["ends when the date is put forward", ({ jump }) => jump(HOUR), false],
    ["outlasts a reboot", ({ wait, reboot }) => [wait(55 * MINUTE), reboot()], true],
  ])("%s", async ([, happen, expected]) => {
    const [policy, make] = HOURS[name];
    const world = await createWorld(policy);
    const holds = await make(world);
    happen(world);
    expect(await holds()).toBe(expected);
  });
});

test("a lease that is renewed or paused goes on through a date put back", async () => {
  const { send, wait, jump, operator } = await createWorld({ run: { lease: "1h" } });
  for (const back of [50 * MINUTE, DAY, 0]) {
    wait(50 * MINUTE);
    jump(-back);
    expect(await send("read")).toBe("allow");
  }
  await operator.pause("main");
  jump(-DAY);
  wait(2 * HOUR);
  await operator.resume("main");
  expect(await send("read")).toBe("allow");
});

test("work in flight stops at its deadline, though the date was put back", async () => {
  const { gate, wait, jump } = await createWorld({ run: { deadline: "1h" } });
  jump(-DAY);
  const stop = await gate.watchForStop();
  wait(HOUR);
  await until(() => stop.aborted);
  expect(codesOf(stop.reason)).toEqual(["deadline_exceeded"]);
});

test("a date that goes back, or forward and back, frees no budget", async () => {
  const { send, jump } = await createWorld();
  expect(await send("pay", { amount: 10 })).toBe("allow");
  jump(-2 * DAY);
  expect(await send("pay", { amount: 1 })).toBe("budget_exceeded");
  jump(9 * DAY);
  expect(await send("read")).toBe("allow");
  jump(-7 * DAY);
  expect(await send("pay", { amount: 1 })).toBe("budget_exceeded");
});
