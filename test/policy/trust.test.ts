import { expect, test } from "vitest";
import { lintShell } from "../../src/engine/shell/lint.ts";
import { handlingOf } from "../../src/policy/handling.ts";
import { dataOf, policyOf } from "../support/policy.ts";

const switches = ({ pins, results, flows }) => [pins.value, results.value, flows.value];
const look = { action: "allow", readonly: true };

test("pins, masking and flows are on by default, and `off` may be saved as `false`", async () => {
  expect(switches(await dataOf({}))).toEqual(["on", "mask", "ask"]);
  expect(switches(await dataOf("version: 1\npins: off\nresults: off\nflows: off"))).toEqual(["off", "off", "off"]);
  expect(switches(await dataOf({ pins: false, results: false, flows: false }))).toEqual(["off", "off", "off"]);
});

test("the extending file decides, and between files side by side the strictest", async () => {
  const files = {
    "a.yaml": { pins: "off", results: "off", flows: "off" },
    "b.yaml": { pins: true, results: "mask", flows: "deny" },
  };
  for (const order of [
    ["./a.yaml", "./b.yaml"],
    ["./b.yaml", "./a.yaml"],
  ]) {
    expect(switches(await dataOf({ extends: order }, "/ws", files))).toEqual(["on", "mask", "deny"]);
  }
  expect(switches(await dataOf({ extends: "./b.yaml", flows: "ask" }, "/ws", files))).toEqual(["on", "mask", "ask"]);
});

test("an inherited exemption never widens the file's own, and observing masks nothing", async () => {
  const files = { "a.yaml": { tools: { mint: { action: "allow", unmasked: ["token", "key"] } } } };
  const handling = async (settings) =>
    handlingOf(await policyOf({ extends: "./a.yaml", ...settings }, "/ws", files), "s", "mint");
  expect(await handling({})).toEqual({ mask: true, unmasked: ["token", "key"] });
  expect((await handling({ tools: { "*": { unmasked: ["token", "other"] } } })).unmasked).toEqual(["token"]);
  expect((await handling({ tools: { mint: { unmasked: [] } } })).unmasked).toEqual([]);
  expect((await handling({ mode: "observe" })).mask).toBe(false);
});

test("a pattern leaves out the tool that it waits for or observes with", async () => {
  const observe = { tool: "look", args: { depth: 2 } };
  const policy = await policyOf({ tools: { "*": { action: "allow", after: "login", observe }, look } });
  const rule = (tool) => policy.toolRule(undefined, tool);
  expect([rule("click").handling.observe, rule("look").handling.observe]).toEqual([observe, undefined]);
  expect([rule("click").after.length, rule("login").after.length]).toEqual([1, 0]);
});

test.each([
  ["flows: dney", "2:8: `flows` cannot be `dney`. Did you mean `deny`?"],
  ["pins: strict", "2:7: `pins` cannot be `strict`. Use `on` or `off`."],
  ["tools: { a: { labels: [privat] } }", "2:24: An item of `labels` cannot be `privat`. Did you mean `private`?"],
  ["tools: { a: { after: [{}] } }", "2:23: This needs `tool` or `shell`"],
  ["tools: { a: { unmasked: '*' } }", "2:25: There are no wildcards here."],
  ["paths: { private: ['$HOME/a'] }", "2:20: Variables are not expanded."],
  ["shell: { labels: { outbond: [curl] } }", "2:20: Unknown key `outbond`. Did you mean `outbound`?"],
  ["shell: { after: { 'deploy *': [make] } }", "2:19: There are no wildcards"],
  ["shell: { after: { deploy: [make && make test] } }", "2:28: An entry is one command"],
  ["tools: { a: { observe: b }, b: allow }", "2:24: The gate calls `b` with nobody asked"],
  ["tools: { a: { observe: b }, b: { action: ask, readonly: true } }", "2:24: The gate calls `b`"],
  ["tools: { x/a: { observe: b }, y/b: { action: allow, readonly: true } }", "2:26: The gate calls `b`"],
  ["tools: { a: { action: allow, readonly: true, observe: a } }", "2:55: A tool cannot observe itself."],
  ["extends: playwright\ntools: { a: { observe: browser_snapshots } }", "Did you mean `browser_snapshot`?"],
])("%s is an error", async (text, message) => {
  await expect(dataOf(`version: 1\n${text}`)).rejects.toThrow(message);
});

const deploy = (...after) => ({ action: "allow", after });
const agent = (shell) => ({ extends: "coding-agent", shell: { after: { "make deploy": "make test" }, ...shell } });

test.each([
  [{ tools: { deploy: deploy("run_tests"), run_tests: "ask" } }, undefined],
  [{ tools: { deploy: deploy("run_tests"), "ci/run_*": "allow" } }, undefined],
  [{ tools: { deploy: deploy("run_test"), run_tests: "allow" } }, "denies that tool. Did you mean `run_tests`?"],
  [{ tools: { deploy: deploy("npm test") }, default: "ask" }, "write `{ shell: npm test }`"],
  [{ tools: { deploy: deploy({ shell: "npm test" }) } }, "no tool has a field with the role `shell`"],
  [{ tools: { a: deploy("b"), b: deploy("a") } }, "waits for itself"],
  [agent({}), undefined],
  [agent({ default: "deny", allow: "make" }), undefined],
  [agent({ default: "deny" }), "not under `shell.allow`"],
  [agent({ deny: "make" }), "`make` in `shell.deny`"],
  [agent({ after: { make: "make test" } }), "waits for itself"],
])("%j warns: %s", async (settings, message) => {
  const [first] = lintShell(await policyOf(settings));
  expect(first?.message).toEqual(message && expect.stringContaining(message));
});
