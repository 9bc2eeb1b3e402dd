import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LocalGate } from "../../src/gate/local-gate.ts";
import { createGate } from "../support/gate.ts";
import { hasPty, inTerminal, shellWords } from "../support/pty.ts";
import { CLI, jsonLines, until } from "../support/site.ts";

test("learn prints or writes a policy, and replaces a file only when told to", async () => {
  const { site, send, join: joinRun } = await createGate({ mode: "observe", tools: { drop: "deny" } });
  await send("pay", { amount: 30 });
  await (await joinRun("child", { parent: "main" })).send("look");
  await (await joinRun("other")).send("wire");
  const printed = await site.run(["learn", "--run", "child", "main"]);
  expect(printed.stdout).toMatch(/look: .* # 1 call\n {2}pay: .*maximum: 60.*\n.*\n {2}drop: deny\n/);
  expect(printed.stdout).not.toContain("wire");
  expect(printed.stderr).toContain("Learned from 2 calls.");

  const before = readFileSync(site.policy, "utf8");
  const refused = await site.run(["learn", "--out", "gatelatch.yaml"]);
  expect([refused.code, readFileSync(site.policy, "utf8")]).toEqual([1, before]);
  await site.ok("learn", "--out", "gatelatch.yaml", "--force");
  expect([await send("wire"), await send("pay", { amount: 300 })]).toEqual(["allow", "argument_invalid"]);
});

test("an exported log serves as it may have been saved, and a broken one is named", async () => {
  const { site, send } = await createGate({ mode: "observe" });
  expect(await site.run(["learn"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no call to learn from"),
  });
  await send("pay", { amount: 30 });
  const log = await site.ok("log", "--json");
  const from = (content) => {
    writeFileSync(join(site.workspace, "log.jsonl"), content);
    return site.run(["learn", "--from", "log.jsonl", "--policy", "gatelatch.yaml"]);
  };
  expect((await from(`\uFEFF${log.replaceAll("\n", "\r\n\r\n")}`)).stdout).toBe(await site.ok("learn"));
  expect(await from(log.slice(0, -20))).toMatchObject({ code: 2, stderr: expect.stringContaining("log.jsonl:3:") });
  expect((await from(Buffer.from(`\uFEFF${log}`, "utf16le"))).stderr).toContain("save it as UTF-8");
});

test("replay groups the changes, and lists each with --json", async () => {
  const { site, send } = await createGate({ tools: { pay: "allow", run: "allow" } });
  for (const amount of [10, 20, 30, 40, 50]) await send("pay", { amount, memo: "a\u001b[2J" });
  await send("look");
  await send("run", { line: "a ".repeat(600) });
  const tools = {
    "*": "allow",
    pay: { rules: [{ when: "args.amount > 10", action: "ask" }] },
    run: { roles: { line: "shell" } },
  };
  site.setPolicy({ tools }, join(site.workspace, "next.yaml"));
  expect(await site.ok("replay", "--policy", "next.yaml")).toMatchInlineSnapshot(`
    "deny → allow: 1
      1 × look: no longer purpose_exceeded at tool: The policy does not list \`look\`. Use another tool, or ask the operator to permit this one. [gatelatch.yaml:6]
          main #7  

    allow → ask: 4
      4 × pay: needs_human at args.amount: A person must approve a call where \`args.amount > 10\`. [next.yaml:7]
          main #3  20 · a\\u{1b}[2J
          main #4  30 · a\\u{1b}[2J
          main #5  40 · a\\u{1b}[2J

    cannot be judged: 1
      1 × run: args.line was cut in the record
          main #8  a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a …

    7 decisions: 5 would change, 1 would not, 1 cannot be judged.
    Paths were followed on this disk as it is now. No name was looked up: each counts as public unless --hosts lists it.
    Budgets were replayed from empty. Flows, \`after\`, pins and run state were not.
    "
  `);
  const rows = await site.rows("replay", "--policy", "next.yaml");
  expect(rows.map(({ kind }) => kind)).toEqual([...Array(5).fill("changed"), "unjudged", "totals"]);
});

test("replay gives `$PROJECT` the meaning that it had in each run", async () => {
  const { site, keeper } = await createGate({ tools: { save: "allow" }, paths: { write: ["$PROJECT"] } });
  const project = join(site.root, "project");
  const gate = await LocalGate.join(keeper, { run: "there", policy: { path: site.policy, projects: [project] } });
  await gate.admit({ tool: "save", args: { path: join(project, "a") } });
  const changed = async (...more) => (await site.rows("replay", "--policy", "gatelatch.yaml", ...more)).at(-1).changed;
  expect([await changed(), await changed("--project", ".")]).toEqual([0, 1]);
});

test("always shows the rule, and with no terminal adds it only when told to", async () => {
  const { site, decide, send } = await createGate({ default: "ask" });
  const { request } = await decide("look");
  const shown = await site.run(["always", request]);
  expect(shown).toMatchObject({ code: 1, stdout: expect.stringContaining('+   "tools": { "look": "allow" }') });
  const [{ digest }] = jsonLines((await site.run(["always", request, "--json"])).stdout);
  expect((await site.run(["always", request, "--digest", "0"])).code).toBe(1);
  expect(await send("look")).toBe("needs_human");
  expect(await site.rows("always", request, "--digest", digest)).toMatchObject([{ added: true }]);
  expect(await send("look")).toBe("allow");
});

test.runIf(hasPty)("always asks in a terminal", async () => {
  const { site, decide, send } = await createGate({ default: "ask" });
  const terminal = inTerminal(site, shellWords([process.execPath, CLI, "always", (await decide("look")).request]));
  await until(() => terminal.output.includes("Add it?"));
  terminal.type("y\r");
  expect([await terminal.exited, await send("look")]).toEqual([0, "allow"]);
});
