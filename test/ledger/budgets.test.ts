import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../src/base/json/parse.ts";
import { overspending, spend } from "../../src/ledger/budgets.ts";
import { createGate, DAY, HOUR, MINUTE, SECOND } from "../support/gate.ts";

const paying = (action = "allow") => ({ action, spend: { cap: "args.amount" } });
const policyOf = (limit, per = "day", rest = {}) => ({
  tools: { pay: paying(), tip: paying(), wire: paying("ask"), read: "allow" },
  budgets: { cap: { limit, per } },
  run: { halt: "off" },
  ...rest,
});
const leftIn = async (operator, run = "main") => (await operator.status(run))[0].budgets[0].left;
const pay = (run, amount) => run.send("pay", { amount });

test("amounts are exact, and shared across tools", async () => {
  const { send, operator, records } = await createGate(policyOf(0.3));
  expect(await send("pay", { amount: 0.1 })).toBe("allow");
  expect(await send("tip", { amount: parseJson("0.20000000000000000001") })).toBe("budget_exceeded");
  expect(await send("tip", { amount: 0.2 })).toBe("allow");
  expect([await leftIn(operator), await send("pay", { amount: 1e-30 }), await send("pay", { amount: 0 })]).toEqual([
    "0",
    "budget_exceeded",
    "allow",
  ]);
  expect((await records({ verdict: "allow" })).map(({ spent }) => spent.cap)).toEqual(["0.1", "0.2", "0"]);
});

test("a refused or waiting call costs nothing, and an approval does not beat the budget", async () => {
  const { send, decide, operator } = await createGate(policyOf(100));
  for (const args of [{ amount: -1 }, {}, { amount: "lots" }, { amount: null }, { amount: true }, { amount: [1] }]) {
    expect(await send("pay", args)).toBe("argument_invalid");
  }
  expect(await send("pay", { amount: 101 })).toBe("budget_exceeded");
  await operator.pause("main");
  await send("pay", { amount: 5 });
  await operator.resume("main");
  await operator.approve((await decide("wire", { amount: 60 })).request);
  expect(await leftIn(operator)).toBe("100");
  await send("pay", { amount: 50 });
  expect([await send("wire", { amount: 60 }), await leftIn(operator)]).toEqual(["needs_human budget_exceeded", "50"]);
});

test("a call that one budget refuses takes nothing from another", async () => {
  const { send, operator } = await createGate({
    tools: { pay: { action: "allow", spend: { cap: "args.amount", calls: 1 } } },
    budgets: { cap: { limit: 100, per: "day" }, calls: { limit: 2, per: "minute" } },
  });
  expect(await Promise.all([1, 2, 3].map(() => send("pay", { amount: 10 })))).toEqual([
    "allow",
    "allow",
    "budget_exceeded",
  ]);
  expect(await leftIn(operator)).toBe("80");
});

test.each([
  ["minute", MINUTE],
  ["hour", HOUR],
  ["day", DAY],
])("a window of a %s rolls, spend by spend", async (per, length) => {
  const world = await createGate(policyOf(10, per));
  await pay(world, 6);
  world.pass(100);
  await pay(world, 4);
  world.pass(length - 101);
  expect(await world.decide("pay", { amount: 6 })).toMatchObject({
    retry: "later",
    violations: [{ field: "args.amount", message: expect.stringMatching("free in 1ms") }],
  });
  expect((await world.decide("pay", { amount: 11 })).retry).toBe("after_change");
  world.pass(1);
  expect([await pay(world, 7), await pay(world, 6)]).toEqual(["budget_exceeded", "allow"]);
});

test("no window ever holds more than the limit, and its row stays small", () => {
  const steps = fc.array(fc.tuple(fc.nat(300), fc.nat(3)), { minLength: 500, maxLength: 700 });
  const property = fc.property(steps, (calls) => {
    let [row, now] = [[], 0];
    const tx = { get: () => row, put: (_kind, _key, next) => (row = next), sync() {} };
    const spent = [];
    const within = (length) => spent.reduce((sum, [at, amount]) => (at > now - length ? sum + amount : sum), 0);
    for (const [gap, amount] of calls) {
      now += gap;
      const charge = { budget: "b", amount: String(amount), limit: "400", per: "minute" };
      if (overspending(tx, charge, now)) expect(within(MINUTE + 500) + amount).toBeGreaterThan(400);
      else spend(tx, charge, now, spent.push([now, amount]));
      expect(within(MINUTE)).toBeLessThanOrEqual(400);
      expect(row.length).toBeLessThanOrEqual(141);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 4 });
});

test("a clock that goes back frees nothing", async () => {
  const world = await createGate(policyOf(10, "hour"));
  await pay(world, 6);
  world.pass(-DAY);
  expect([await pay(world, 5), await pay(world, 4)]).toEqual(["budget_exceeded", "allow"]);
  world.pass(DAY);
  expect(await pay(world, 1)).toBe("budget_exceeded");
});

test.each([
  ["day", "budget_exceeded"],
  ["run", "allow"],
])("per %s, another run and a restarted one get %s", async (per, result) => {
  const world = await createGate(policyOf(10, per));
  await pay(world, 10);
  expect(await pay(await world.join("main", { via: await world.connect() }), 1)).toBe("budget_exceeded");
  await world.operator.kill("main");
  await world.operator.restart("main");
  expect([await pay(await world.join("other"), 1), await pay(await world.join("main"), 1)]).toEqual([result, result]);
});

test.each([
  ["run", "the same policy", undefined],
  ["run", "no budget", { tools: { pay: "allow" } }],
  ["run", "a larger one", policyOf(999, "run")],
  ["day", "a larger one", policyOf(999)],
  ["day", "observe mode", policyOf(1, "day", { mode: "observe" })],
])("a parent's budget per %s is charged once by a child with %s", async (per, _, policy) => {
  const world = await createGate(policyOf(10, per));
  await world.join("child", { parent: "main", policy });
  const grandchild = await world.join("grandchild", { parent: "child", policy });
  expect([await pay(world, 3), await pay(grandchild, 4), await leftIn(world.operator)]).toEqual([
    "allow",
    "allow",
    "3",
  ]);
  expect(await pay(grandchild, 4)).toMatch("budget_exceeded");
});

test("a child's smaller budget binds the child alone", async () => {
  const world = await createGate(policyOf(10, "run"));
  const child = await world.join("child", { parent: "main", policy: policyOf(2, "run") });
  expect([await pay(world, 5), await pay(child, 2), await pay(child, 1), await pay(world, 3)]).toEqual([
    "allow",
    "allow",
    "budget_exceeded",
    "allow",
  ]);
});

test("three budget refusals in a row halt the run", async () => {
  const world = await createGate(policyOf(1, "day", { run: {} }));
  const results = [];
  for (const amount of [2, 2, 0, 2, 2, 2, 0]) {
    world.pass(SECOND);
    results.push(await pay(world, amount));
  }
  expect(results.slice(-2)).toEqual(["budget_exceeded", "paused"]);
});
