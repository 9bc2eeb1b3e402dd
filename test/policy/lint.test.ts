import fc from "fast-check";
import { expect, test } from "vitest";
import { compileWhen } from "../../src/policy/cel/expression.ts";
import { canHold } from "../../src/policy/lint/conditions.ts";
import { lintHosts } from "../../src/policy/lint/hosts.ts";
import { lintAgainstList } from "../../src/policy/lint/listed.ts";
import { lintTools } from "../../src/policy/lint/tools.ts";
import { policyOf } from "../support/policy.ts";

async function codesFor(settings, files = {}) {
  const policy = await policyOf(settings, "/ws", files);
  return [...(await lintTools(policy)), ...lintHosts(policy)].map(({ code }) => code).join();
}
const ask = (when) => ({ when, action: "ask" });
const rules = [ask("args.n > 5")];

test.each([
  [{ "*": "ask", "list_*": "allow" }, "entry_shadowed"],
  [{ "*": "ask", list_files: "allow" }, ""],
  [{ "*delete*": "deny", delete_draft: "allow" }, "entry_shadowed"],
  [{ "*delete*": "deny", "*draft*": "allow" }, ""],
  [{ push: "ask", "git/push": "allow" }, "entry_shadowed"],
  [{ push: "allow", "git/push": "ask" }, ""],
  [{ pay: { action: "deny", rules } }, "tool_denied"],
  [{ pay: { rules } }, "tool_denied"],
  [{ pay: { rules }, "bank/*": "allow" }, ""],
  [{ "pay_*": { rules }, "*_bill": "ask" }, ""],
  [{ "pay_*": { rules }, "get_*": "ask" }, "tool_denied"],
])("tools %j: %j", async (tools, codes) => {
  expect(await codesFor({ tools })).toBe(codes);
});

test("overriding a preset or an extended file is no fault, but an inherited denial is reported", async () => {
  const files = { "base.yaml": { tools: { send: "allow", drop: "deny" } } };
  const policy = { extends: ["filesystem", "./base.yaml"], tools: { send: "ask", "read_*": "deny" } };
  expect(await codesFor(policy, files)).toBe("");
  expect(await codesFor({ ...policy, tools: { drop: "allow" } }, files)).toBe("entry_shadowed");
});

test.each([
  ["false", true],
  ["1 > 2", true],
  ["args.n > 9 && args.n < 5", true],
  ["args.n > 100", true],
  ["args.n >= 100", false],
  ["args.n > 4 && args.n < 5", true],
  ["args.x > 4 && args.x < 4.5", false],
  ["args.x < -3.5", false],
  ["!(args.currency in ['GBP', 'EUR'])", true],
  ["args.currency != 'GBP'", false],
  ["!has(args.n)", true],
  ["!has(args.x)", false],
  ["args.currency.startsWith('G') && args.n < 1", true],
  ["args.currency.startsWith('G') || args.n < 1", false],
])("`%s` is never true: %s", async (when, dead) => {
  const args = {
    n: { type: "integer", minimum: 1, maximum: 100 },
    x: { type: "number", optional: true },
    currency: { enum: ["GBP", "EUR"] },
  };
  expect(await codesFor({ tools: { pay: { action: "allow", args, rules: [ask(when)] } } })).toBe(
    dead ? "rule_never_true" : "",
  );
});

test("an ask inside a denial never asks, and a budget that nothing spends limits nothing", async () => {
  const denying = (when) => ({ "*": { rules: [{ when, action: "deny" }] }, pay: { action: "allow", rules } });
  expect(await codesFor({ tools: denying("args.n >= 5") })).toBe("rule_subsumed");
  expect(await codesFor({ tools: denying("args.n > 6") })).toBe("");
  expect(await codesFor({ budgets: { daily: { limit: 1, per: "day" } } })).toBe("budget_unused");
});

test.each([
  [{ allow: ["a.example.com"], deny: ["*.example.com"] }, true],
  [{ allow: ["*.a.example.com"], deny: ["*.example.com"] }, true],
  [{ allow: ["*.example.com"], deny: ["a.example.com"] }, false],
  [{ allow: ["example.com"], deny: ["example.com:8443"] }, false],
  [{ private: ["10.1.0.0/16"], deny: ["10.0.0.0/8"] }, true],
  [{ private: ["10.0.0.0/8"], deny: ["10.0.0.0/16", "10.255.0.0/16"] }, false],
  [{ private: ["localhost"], allow: ["example.com"] }, true],
  [{ private: ["localhost"], allow: ["localhost:3000"] }, false],
])("network %j has a dead entry: %s", async (network, dead) => {
  expect(await codesFor({ network })).toBe(dead ? "host_refused" : "");
});

test("a condition that some call meets is never called dead", async () => {
  const number = fc.constantFrom(-2, -0.5, 0, 1, 1.5, 2, 7);
  const field = fc.constantFrom("args.a", "args.b");
  const atom = fc.oneof(
    fc.tuple(field, fc.constantFrom("<", "<=", ">", ">=", "==", "!="), number).map((parts) => parts.join(" ")),
    field.chain((name) => fc.constantFrom(`has(${name})`, name, `${name} in ["x", "y"]`, `${name} != null`)),
  );
  const signed = atom.chain((text) => fc.constantFrom(text, `!(${text})`));
  const joiner = fc.constantFrom("&&", "&&", "||");
  const condition = fc.tuple(signed, joiner, signed, joiner, signed).map((parts) => parts.join(" "));
  const values = [undefined, null, true, false, "x", "z", -9, -2, -1, -0.5, -0.2, 0, 0.3, 1, 1.2, 1.5, 1.7, 2, 3, 7, 9];
  const calls = values.flatMap((a) => values.map((b) => ({ tool: "t", args: JSON.parse(JSON.stringify({ a, b })) })));
  await fc.assert(
    fc.asyncProperty(condition, async (when) => {
      if (await canHold(when, [])) return;
      const { evaluate } = await compileWhen(when, undefined);
      expect(calls.find((call) => evaluate(call) === true)).toBeUndefined();
    }),
    { seed: 11, numRuns: 300 },
  );
});

test("a role for a field with a dot in its name is found in the server's schema", async () => {
  const tools = [{ name: "get", inputSchema: { properties: { "file.path": { type: "string" } } } }];
  const codesOf = async (roles) =>
    lintAgainstList(await policyOf({ tools: { get: { action: "allow", roles } } }), undefined, tools).map(
      ({ code }) => code,
    );
  expect(await codesOf({ "file\\.path": "read-path" })).toEqual([]);
  expect(await codesOf({ "file.path": "read-path" })).toEqual(["field_unlisted"]);
});
