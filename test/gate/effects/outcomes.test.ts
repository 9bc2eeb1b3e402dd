import { expect, test } from "vitest";
import { unknownOutcomes } from "../../../src/gate/effects/unknown.ts";
import { createGate, HOUR } from "../../support/gate.ts";
import { jsonLines } from "../../support/site.ts";

const POLICY = {
  tools: { read: "allow", send: "ask", pay: { action: "allow", spend: { daily: "args.amount" } } },
  budgets: { daily: { limit: 100, per: "day" } },
};

async function scene() {
  const world = await createGate(POLICY);
  const call = async (tool, args, outcomes = [], options = {}) => {
    const admission = await world.gate.admit({ tool, args }, options);
    for (const outcome of outcomes) {
      world.gate.report(admission, outcome, outcome === "input_required" ? "state" : undefined);
      await world.keeper.outcomes.flush();
    }
    return admission.decision;
  };
  return { ...world, call, unknown: (query) => unknownOutcomes(world.operator, query) };
}

test("only admissions whose end is unknown are listed, those that spent something first", async () => {
  const { call, operator, unknown } = await scene();
  await operator.approve((await call("send", { n: "approved" })).request);
  await call("send", { n: "approved" }, ["lost"]);
  await call("pay", { n: "paid", amount: 5 });
  for (const outcomes of ["ok", "error", "not_sent", "input_required", "task ok", "ok lost", "cancelled", "task"]) {
    await call("read", { n: outcomes }, outcomes.split(" "));
  }
  await call("drop", { verdict: "allow" });
  await call("read", { n: "posing", unreported: true, continues: 2 });
  const { calls, ...counts } = await unknown();
  expect(calls.map(({ args, outcome }) => `${args.n} ${outcome}`)).toEqual([
    "paid undefined",
    "approved lost",
    "posing undefined",
    "task task",
    "cancelled cancelled",
  ]);
  expect(calls.slice(0, 2)).toMatchObject([{ run: "main", spent: { daily: "5" } }, { approvedBy: "olive" }]);
  expect(counts).toEqual({ total: 5, spending: 2, unreported: { total: 0, spending: 0 } });
});

test("a call that took several legs is one admission, with the outcome of the last", async () => {
  const { call, unknown } = await scene();
  for (const [amount, last] of [
    [1, ["ok"]],
    [2, ["lost"]],
    [3, []],
  ]) {
    await call("pay", { amount }, ["input_required"]);
    await call("pay", { amount }, last, { continuation: "state" });
  }
  expect((await unknown()).calls).toMatchObject([
    { spent: { daily: "3" }, outcome: undefined },
    { spent: { daily: "2" }, outcome: "lost" },
  ]);
});

test("the limit keeps the newest, and filters narrow the list", async () => {
  const { call, join, unknown, pass, now } = await scene();
  await call("pay", { amount: 1, n: "paid" });
  for (let n = 0; n < 12; n++) await call("read", { n });
  pass(HOUR);
  await (await join("other")).send("read", { n: "other" });
  const found = async (query) => (await unknown(query)).calls.map(({ args }) => args.n);
  expect(await found({ limit: 4 })).toEqual(["paid", "other", 11, 10]);
  expect((await unknown({ limit: 1 })).total).toBe(14);
  for (const query of [{ run: "other" }, { since: now() }]) expect(await found(query)).toEqual(["other"]);
  expect(await found({ tool: "pay", until: now() })).toEqual(["paid"]);
});

test("the command counts what came through hooks apart, and prints nothing that a terminal would obey", async () => {
  const { call, site } = await scene();
  expect(await site.ok("outcomes")).toBe("No admission has an unknown outcome.\n");
  const input = JSON.stringify({
    hook_event_name: "PreToolUse",
    session_id: "one",
    cwd: site.workspace,
    tool_name: "pay",
    tool_input: { amount: 3 },
  });
  await site.run(["hook", "claude", "--policy", site.policy], { input });
  await call("read", { note: "\u001b[2J" }, ["lost"]);
  const text = await site.ok("outcomes");
  expect(text).toMatch(/main #2 {2}read {2}\\u\{1b\}\[2J\n {4}It lost its reply.\n1 admission with no known outcome/);
  expect(text).toMatch("Not counted: 1 through hooks, which report none; 1 spent");
  expect(jsonLines(await site.ok("outcomes", "--json"))).toMatchObject([{ tool: "read", outcome: "lost" }]);
});
