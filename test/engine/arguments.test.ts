import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decide, VERDICTS } from "../../src/base/decision.ts";
import { parseJson } from "../../src/base/json/parse.ts";
import { inspect } from "../../src/engine/inspect.ts";
import { policyOf } from "../support/policy.ts";

const BUDGETS = { daily: { limit: 20000, per: "day" } };

/** Arguments are JSON text where an object could not say the same: exact numbers, or `__proto__`. */
async function toolWith(entry) {
  const policy = await policyOf({ tools: { t: { action: "allow", ...entry } }, budgets: BUDGETS });
  return (args, rest = {}) => {
    const call = { tool: "t", args: typeof args === "string" ? parseJson(args) : args, ...rest };
    const { findings, charges } = inspect(policy, call).judge({});
    const found = findings.map(({ code, field }) => `${code} ${field}`);
    return { findings, charges, found, verdict: decide(findings).verdict };
  };
}

const deny = (when) => ({ rules: [{ when, action: "deny" }] });

describe("args", () => {
  const args = {
    amount: { type: "integer", minimum: 1 },
    currency: { enum: ["GBP"] },
    memo: { role: "text", optional: true },
  };

  test("a call that fits passes, with or without what is optional", async () => {
    const pay = await toolWith({ args });
    expect(pay({ amount: 1, currency: "GBP" }).found).toEqual([]);
    expect(pay({ amount: 1, currency: "GBP", memo: ["a", "b"] }).found).toEqual([]);
  });

  test("every problem is reported, with its field and its line", async () => {
    const policy = await policyOf(
      "version: 1\ntools:\n  t:\n    action: allow\n    args:\n      amount: { type: integer }\n      memo: text\n",
    );
    const { findings } = inspect(policy, { tool: "t", args: { amont: 5, memo: ["a", 2] } }).judge({});
    expect(findings.map(({ code, field, message, rule }) => [code, field, message, rule])).toEqual([
      [
        "argument_unknown",
        "args.amont",
        "`args.amont` is not a field that may be sent. Did you mean `amount`?",
        "gatelatch.yaml:5",
      ],
      ["argument_invalid", "args.amount", "`args.amount` is missing. Send it.", "gatelatch.yaml:6"],
      ["argument_invalid", "args.memo[1]", "`args.memo[1]` must be a string.", "gatelatch.yaml:7"],
    ]);
  });

  test("an empty list takes no arguments", async () => {
    const ping = await toolWith({ args: {} });
    expect(ping({}).found).toEqual([]);
    expect(ping({ a: 1 }).found).toEqual(["argument_unknown args.a"]);
  });

  test("no message quotes a value", async () => {
    const schema = { a: { enum: ["x"] }, b: { pattern: "^x$" }, c: { type: "integer" }, d: { format: "uuid" } };
    const tool = await toolWith({ args: schema, ...deny("int(args.a) > 1"), spend: { daily: "args.c" } });
    const { findings } = tool({ a: "hunter2", b: "hunter2", c: "hunter2", d: "hunter2", e: "hunter2" });
    expect(findings).toHaveLength(7);
    expect(JSON.stringify(findings)).not.toContain("hunter2");
  });

  const item = { type: "object", properties: { n: { type: "integer" } } };
  const either = { anyOf: [item, { type: "null" }] };
  const tagged = (kind, field) => ({ properties: { kind: { const: kind }, [field]: {} }, required: ["kind"] });

  test.each([
    ["any", { deep: [null] }, []],
    ["text", null, ["argument_invalid args.v"]],
    ["text", [["a"]], ["argument_invalid args.v[0]"]],
    ["secret", { a: "b" }, ["argument_invalid args.v"]],
    [{ role: "text", maxLength: 2 }, ["ab", "abc"], ["argument_invalid args.v[1]"]],
    [{ role: "text", maxLength: 2 }, ["ab"], []],
    [{ role: "text", maxItems: 1 }, "abc", []],
    [{ role: "text", type: "array" }, [5], ["argument_invalid args.v[0]"]],
    [{ role: "text", type: ["string", "null"] }, null, []],
    [{ role: "text", type: "array", items: item }, [{ n: 1 }], []],
    [{ maximum: 5 }, "900", ["argument_invalid args.v"]],
    [{ maximum: 5 }, [900], ["argument_invalid args.v"]],
    [{ pattern: "^a$" }, ["b"], ["argument_invalid args.v"]],
    [{ properties: { n: { maximum: 5 } } }, { n: "900" }, ["argument_invalid args.v.n"]],
    [{ type: "object" }, { a: 1 }, []],
    [
      { items: item },
      [{ n: 1 }, { n: "x", "odd key": 1 }],
      ["argument_invalid args.v[1].n", 'argument_unknown args.v[1]["odd key"]'],
    ],
    [{ ...item, additionalProperties: true }, { m: 1 }, []],
    [{ ...item, additionalProperties: true }, { N: "x" }, ["argument_invalid args.v.N"]],
    [{ ...item, additionalProperties: false }, { m: 1 }, ["argument_unknown args.v.m"]],
    [{ ...item, patternProperties: { "^x": {} } }, { x1: 1, y: 1 }, ["argument_unknown args.v.y"]],
    [{ ...item, required: ["m"] }, { m: 1 }, []],
    [either, { n: 1.5 }, ["argument_invalid args.v.n"]],
    [either, { m: 1 }, ["argument_unknown args.v.m"]],
    [{ allOf: [item, { properties: { m: {} } }] }, { n: 1, m: 1 }, []],
    [{ oneOf: [tagged("a", "x"), tagged("b", "y")] }, { kind: "a", y: 1 }, ["argument_unknown args.v.y"]],
    [{ $ref: "#/$defs/item", $defs: { item } }, { m: 1 }, ["argument_unknown args.v.m"]],
    [{ not: { properties: { n: { const: 1 } }, required: ["n"] } }, { n: 1, m: 1 }, ["argument_invalid args.v"]],
  ])("%j on %j", async (v, value, found) => {
    expect((await toolWith({ args: { v } }))({ v: value }).found).toEqual(found);
  });

  test("`constructor` is an ordinary key, and nothing is read through `__proto__`", async () => {
    const tool = await toolWith({ args: { constructor: "text", toString: { role: "text", optional: true } } });
    expect(tool({ constructor: "a" }).found).toEqual([]);
    expect(tool('{"__proto__":{"constructor":"a"}}').found).toEqual([
      "argument_unknown args.__proto__",
      "argument_invalid args.constructor",
      "argument_invalid args.__proto__",
    ]);
  });

  test("a flood of problems is cut short, and says so", async () => {
    const { findings } = (await toolWith({ args: { v: { items: { type: "string" } } } }))({ v: Array(5000).fill(1) });
    expect(findings.length).toBeLessThanOrEqual(1001);
    expect(findings.at(-1).message).toMatch(/more of this kind|Further problems/);
  });
});

describe("keys that differ only by case", () => {
  test.each([
    [deny("args.amount > 5"), { amount: 1, Amount: 900 }, "args.Amount"],
    [deny("has(args.force)"), JSON.parse('{ "__proto__": { "force": true } }'), "args.__proto__"],
    [deny("has(args.force)"), { FORCE: true }, "args.FORCE"],
    [deny('"task" in args'), { "ta\u017f\u212a": 1 }, 'args["ta\u017f\u212a"]'],
    [deny('false && args["a b"] == 1'), { "A B": 1 }, 'args["A B"]'],
    [deny('["force", "hard"].exists(k, k in args)'), { Hard: true }, "args.Hard"],
    [deny('args.exists(k, k in ["force"])'), { Force: true }, "args.Force"],
    [deny("args.items.exists(i, i.price > 5)"), { items: [{ price: 1, Price: 9 }] }, "args.items[0].Price"],
    [deny("args.a.filter(i, true).map(i, i.b)[0].c > 5"), { a: [{ b: { c: 1, C: 9 } }] }, "args.a[0].b.C"],
    [deny("args.by.exists(k, args.by[k].n > 5)"), { by: { x: { n: 1, N: 9 } } }, "args.by.x.N"],
    [{ spend: { daily: "args.amount" } }, { amount: 1, AMOUNT: 900 }, "args.AMOUNT"],
    [{ roles: { "files.note": "text" } }, { files: [{ Note: "a" }] }, "args.files[0].Note"],
  ])("%j refuses %j", async (entry, args, field) => {
    expect((await toolWith(entry))(args).found).toEqual([`argument_invalid ${field}`]);
  });

  test("other keys, other places and names that the policy itself uses all pass", async () => {
    const tool = await toolWith(deny("args.id > 5 || has(args.a) || has(args.A) && args.A > 1"));
    expect(tool({ id: 1, _id: 9, A: 1, meta: { ID: 9 }, x: 1, X: 2 }).found).toEqual([]);
  });
});

describe("rules", () => {
  test("each rule that matches is reported", async () => {
    const tool = await toolWith({
      rules: [
        { when: "args.amount > 5000", action: "ask", message: "Over £50 needs a person." },
        { when: "args.amount > 500000", action: "deny" },
      ],
    });
    expect(tool({ amount: 5000 }).verdict).toBe("allow");
    expect(tool({ amount: 5001 }).findings).toMatchObject([
      {
        action: "ask",
        code: "needs_human",
        field: "args.amount",
        message: "Over £50 needs a person.",
        scope: "rule:args.amount > 5000",
      },
    ]);
    expect(tool({ amount: 500001 }).found).toEqual(["needs_human args.amount", "rule_denied args.amount"]);
  });

  test("a rule that fails denies, even one that would only ask, and says how to mend it", async () => {
    const tool = await toolWith({ rules: [{ when: "(args.a + args.total) * 2 > 100", action: "ask" }] });
    expect(tool({ a: 1 }).findings).toMatchObject([
      {
        action: "deny",
        code: "rule_error",
        field: "args.total",
        message:
          "The rule `(args.a + args.total) * 2 > 100` could not be checked: `args.total` is missing. " +
          "Send it, or have the policy test for it first with `has(args.total)`.",
      },
    ]);
    expect((await toolWith(deny("args.flag")))({ flag: "yes" }).found).toEqual(["rule_error args.flag"]);
  });

  test("a rule sees the whole call", async () => {
    const tool = await toolWith(deny('tool == "t" && server == "s" && cwd == "/ws" && context.user == "guest"'));
    expect(tool({}, { server: "s", cwd: "/ws", context: { user: "guest" } }).found).toEqual(["rule_denied tool"]);
    expect(tool({}).found).toEqual([]);
  });
});

describe("spend", () => {
  test.each([
    ["args.amount", '{"amount":1200}', "1200", "args.amount"],
    ["args.amount", '{"amount":-0}', "0", "args.amount"],
    ["args.amount", '{"amount":5000.0000000000000001}', "5000.0000000000000001", "args.amount"],
    ["args.price * args.qty", '{"price":0.1,"qty":3}', "0.3", "args.price"],
    ["args.cents / 100", '{"cents":1999}', "19.99", "args.cents"],
    ["args.n / 3", '{"n":1}', "0.333333333333333334", "args.n"],
    ["args.items.map(i, i.price).sum()", '{"items":[{"price":0.1},{"price":0.2}]}', "0.3", "args.items"],
    ["double(args.amount)", '{"amount":"12.50"}', "12.5", "args.amount"],
    [1, "{}", "1", "tool"],
  ])("%s of %s is %s", async (daily, args, amount, field) => {
    const { found, charges } = (await toolWith({ spend: { daily } }))(args);
    expect(found).toEqual([]);
    expect(charges).toEqual([{ budget: "daily", amount, limit: "20000", per: "day", field, rule: expect.any(String) }]);
  });

  test.each(["-1", "-1e-30", '"50"', "null", "true", "[5]", "1e400", "1e-400", undefined])(
    "an amount of %s is refused and costs nothing",
    async (amount) => {
      const tool = await toolWith({ spend: { daily: "args.amount" } });
      expect(tool(amount ? `{"amount":${amount}}` : "{}")).toMatchObject({
        found: ["argument_invalid args.amount"],
        charges: [],
      });
    },
  );

  test("the factor at fault is the one blamed", async () => {
    const tool = await toolWith({ spend: { daily: "args.price * args.qty" } });
    expect(tool({ price: 1, qty: "3" }).found).toEqual(["argument_invalid args.qty"]);
  });
});

describe("properties", () => {
  const key = fc.constantFrom("a", "b", "A", "c", "constructor");
  const scalar = fc.oneof(fc.integer({ min: -3, max: 9 }), fc.constantFrom("x", "5", 0.5, true, null));
  const value = fc.oneof(scalar, fc.array(scalar, { maxLength: 3 }), fc.dictionary(key, scalar));
  const calls = fc.array(fc.dictionary(key, value), { minLength: 10 });
  const when = fc.constantFrom(
    "args.a > 3",
    "has(args.b) && args.b == 5",
    '"c" in args',
    "size(args) > 3",
    'args.map(k, k)[0] == "a"',
    "args.c.exists(x, x == 1)",
    "args.b.a * 2 < args.a",
    "false",
  );
  const rule = fc.record({ when, action: fc.constantFrom("ask", "deny") });
  const rules = fc.array(rule, { maxLength: 3 });

  test("adding a rule never loosens a verdict", async () => {
    const action = fc.constantFrom(...VERDICTS);
    const holds = fc.asyncProperty(action, rules, rule, fc.nat(3), calls, async (action, rules, extra, at, calls) => {
      const before = await toolWith({ action, rules });
      const after = await toolWith({ action, rules: rules.toSpliced(at, 0, extra) });
      for (const args of calls) {
        expect(VERDICTS.indexOf(after(args).verdict)).toBeGreaterThanOrEqual(VERDICTS.indexOf(before(args).verdict));
      }
    });
    await fc.assert(holds, { seed: 3, numRuns: 60 });
  });

  test("the order of keys changes nothing", async () => {
    const reversed = (value) =>
      value && typeof value === "object" && !Array.isArray(value)
        ? Object.fromEntries(
            Object.entries(value)
              .reverse()
              .map(([key, member]) => [key, reversed(member)]),
          )
        : value;
    const args = { a: { type: "number" }, b: { properties: { a: { maximum: 3 } } }, c: "any" };
    const holds = fc.asyncProperty(rules, fc.boolean(), calls, async (rules, isListed, calls) => {
      const listed = isListed ? { args, rules: rules.filter(({ when }) => !when.includes("args.b ==")) } : { rules };
      const tool = await toolWith({ ...listed, spend: { daily: "args.a" } });
      for (const args of calls) expect(tool(reversed(args))).toEqual(tool(args));
    });
    await fc.assert(holds, { seed: 3, numRuns: 60 });
  });
});
