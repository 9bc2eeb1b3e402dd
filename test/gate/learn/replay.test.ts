import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR } from "../../support/gate.ts";
import { createPast, FLOWS, TOKEN } from "./support.ts";

const ALL = { tools: { "*": "allow" } };

test("lists each change with its reason, and has no effect", async () => {
  const past = await createPast({ tools: { keep: "allow", lose: "allow", send: "ask", fetch: "allow" } });
  for (const tool of ["keep", "lose", "gain"]) await past.call(tool);
  await past.call("fetch", { url: "https://api.example.com/" });
  await past.approved("send");
  const [records, lookedUp] = [await past.records(), [...past.lookedUp]];
  const { lines, results, totals } = await past.replay({ tools: { "*": "allow", lose: "deny" } });
  expect(lines).toEqual(["lose allow>deny", "gain deny>allow", "send ask>allow", "send ask>allow"]);
  expect(results[0]).toMatchObject({ run: "main", violations: [{ code: "purpose_exceeded", rule: "next.yaml:5" }] });
  expect(totals).toEqual({ decisions: 6, same: 2, changed: 4, unjudged: 0, skipped: 0 });
  expect([await past.records(), past.lookedUp]).toEqual([records, lookedUp]);
});

test("observe mode is set aside on both sides", async () => {
  const past = await createPast({ mode: "observe", tools: { a: "allow" } });
  for (const tool of ["a", "b"]) await past.call(tool);
  expect((await past.replay({ mode: "observe", tools: { b: "allow" } })).lines).toEqual([
    "a allow>deny",
    "b deny>allow",
  ]);
});

test("a cut or masked value stands in the way only if the new policy would look at it", async () => {
  const long = "a ".repeat(1000);
  const past = await createPast({ tools: { "*": "allow", login: { roles: { key: "secret" } } } });
  await past.call("note", { text: long });
  await past.call("run", { line: long });
  await past.call("ruled", { text: long });
  await past.call("sized", { body: long });
  await past.call("gone", { path: long });
  await past.call("many", { text: Array(9000).fill("a") });
  await past.call("login", { key: TOKEN });
  await past.call("post", { text: long + TOKEN });
  const tools = {
    "*": "allow",
    run: { roles: { line: "shell" } },
    ruled: { rules: [{ when: "args.text.endsWith('x')", action: "deny" }] },
    sized: { args: { body: { maxLength: 500 } } },
    gone: "deny",
  };
  expect((await past.replay({ tools })).lines).toEqual([
    "run cut args.line",
    "ruled cut args.text",
    "sized cut args.body",
    "gone allow>deny",
    expect.stringMatching(/^many cut args\.text\[\d+\]$/),
    "login masked args.key",
    "post cut args.text",
  ]);
  const secret = await past.replay({ tools: { login: { action: "allow", roles: { key: "secret" } } } });
  expect(secret.lines.join()).not.toContain("login");
});

test("a name counts as public, unless its address refused it or a table gives one", async () => {
  const past = await createPast(ALL);
  await past.call("outer", { url: "https://api.example.com/" });
  await past.call("inner", { url: "https://inner.example.com/" });
  await past.call("meet", { host: "Alice" });
  expect((await past.replay(ALL)).lines).toEqual(["inner dns args.url"]);
  const table = new Map([
    ["api.example.com", ["10.0.0.9"]],
    ["inner.example.com", ["93.184.215.14"]],
  ]);
  expect((await past.replay(ALL, table)).lines).toEqual(["outer allow>deny", "inner deny>allow"]);
});

test("budgets are spent again by the records' clock, once for a call that asked", async () => {
  const past = await createPast({
    tools: { pay: { action: "allow", rules: [{ when: "args.n == 6", action: "ask" }] } },
  });
  await past.approved("pay", { n: 6 });
  await past.call("pay", { n: 4 });
  await past.call("pay", { n: 1 });
  past.pass(2 * HOUR);
  await past.call("pay", { n: 9 });
  const { results } = await past.replay({
    tools: { pay: { action: "allow", spend: { cash: "args.n" } } },
    budgets: { cash: { limit: 10, per: "hour" } },
  });
  const refused = results.filter(({ after }) => after === "deny");
  expect(refused).toMatchObject([{ args: { n: 1 }, violations: [{ code: "budget_exceeded" }] }]);
});

test("what the run's state refused is not put down to the policy, and `after` is not guessed at", async () => {
  const past = await createPast(ALL);
  await past.call("deploy");
  await past.operator.clip("main", "clipped");
  await past.call("clipped");
  await past.operator.pause("main");
  await past.call("paused");
  const { lines, totals } = await past.replay({ tools: { "*": "allow", deploy: { after: ["check"] } } });
  expect([lines, totals.skipped]).toEqual([["deploy history tool"], 2]);
});

test("a call that a flow put to a person is not taken for one that the policy did", async () => {
  const past = await createPast(FLOWS);
  await past.call("inbox");
  await past.approved("mail");
  expect((await past.replay(FLOWS)).totals).toMatchObject({ same: 1, changed: 0, skipped: 2 });
});

test("each of many calls is judged by its own paths, links included", async () => {
  const past = await createPast(ALL, ["in/a", "out/a"]);
  symlinkSync("../out", join(past.site.workspace, "in/link"));
  const paths = Array.from({ length: 450 }, (_, index) => `${["in", "out", "in/link"][index % 3]}/${index}`);
  await Promise.all(paths.map((path, index) => past.call(index % 2 ? "save" : "load", { path })));
  const { results } = await past.replay({
    tools: { save: "allow", load: { action: "allow", readonly: true } },
    paths: { write: ["in"] },
  });
  expect(results.map(({ args }) => args.path).sort()).toEqual(paths.filter((_, index) => index % 3 > 0).sort());
});
