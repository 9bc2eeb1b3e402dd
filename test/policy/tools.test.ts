import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { VERDICTS } from "../../src/base/decision.ts";
import { wildcard } from "../../src/policy/wildcard.ts";
import { policyOf } from "../support/policy.ts";

const seeded = { seed: 7, numRuns: 150 };

async function ruleFor(tools, server, tool, inherited = {}, rest = {}) {
  const policy = await policyOf({ extends: "base.yaml", tools, ...rest }, "/ws", { "base.yaml": { tools: inherited } });
  return policy.toolRule(server, tool);
}

test.each([
  [{}, "s", "t", "deny"],
  [{ "*": "ask", t: "allow" }, "s", "t", "allow"],
  [{ "*": "deny", t: "allow" }, "s", "t", "deny"],
  [{ "*": "ask", "read_*": "allow" }, "s", "read_a", "ask"],
  [{ "s/t": "allow", t: "ask" }, "s", "t", "ask"],
  [{ "s/t": "allow", "s/*": "ask" }, "s", "t", "allow"],
  [{ "s/t": "allow" }, "other", "t", "deny"],
  [{ "s/t": "allow" }, undefined, "t", "deny"],
  [{ "*": "allow", t: { readonly: true } }, "s", "t", "allow"],
  [{ t: { readonly: true } }, "s", "t", "deny"],
  // Letter case
  [{ t: "allow" }, "s", "T", "deny"],
  [{ "*": "allow", "git/*delete*": "deny" }, "Git", "repoDelete", "deny"],
  [{ "*": "allow", drop: "deny", DROP: "allow" }, "s", "DROP", "allow"],
  [{ "*": "allow", drop: "deny", DROP: { readonly: true } }, "s", "DROP", "deny"],
  // Names that hold a slash
  [{ "s/t": "allow" }, undefined, "s/t", "deny"],
  [{ "s/*": "allow" }, "other", "s/t", "deny"],
  [{ "s/a/t": "allow" }, "s/a", "t", "deny"],
  [{ "s/t": "ask" }, "other", "s/t", "deny"],
  [{ "s/a/t": "allow" }, "s", "a/t", "allow"],
  [{ "*/a/t": "allow" }, undefined, "a/t", "allow"],
  [{ "*": "allow", "admin/*": "deny" }, "s", "admin/drop", "deny"],
  [{ "*": "allow", "admin/drop": "ask" }, "s", "admin/drop", "ask"],
  [{ "*": "allow", "@org/db/drop": "deny" }, "@org/db", "drop", "deny"],
])("%j on %s, %s is %s", async (tools, server, tool, verdict) => {
  expect((await ruleFor(tools, server, tool)).action.value).toBe(verdict);
});

test.each([
  [{ write: "allow" }, { write: "ask" }, "allow"],
  [{ "s/write": "allow" }, { write: "ask" }, "allow"],
  [{ write: "allow" }, { "*": "ask" }, "allow"],
  [{ "*": "allow" }, { "*": "ask" }, "allow"],
  [{ "w*": "ask" }, { write: "allow" }, "ask"],
  [{ "*": "allow" }, { write: "ask" }, "ask"],
  [{ write: "allow" }, { write: "deny" }, "deny"],
  [{ Write: "deny" }, { write: "allow" }, "deny"],
  [{ write: { readonly: true } }, { write: "ask" }, "ask"],
])("%j over an inherited %j is %s", async (own, inherited, verdict) => {
  expect((await ruleFor(own, "s", "write", inherited)).action.value).toBe(verdict);
});

test("the deciding entry is named", async () => {
  const policy = await policyOf('version: 1\ndefault: ask\ntools:\n  "a*": allow\n  "s/b": deny');
  expect(policy.toolRule("s", "ab")).toMatchObject({ pattern: "a*", action: { rule: "gatelatch.yaml:4" } });
  expect(policy.toolRule("s", "c")).toMatchObject({ pattern: undefined, action: { rule: "gatelatch.yaml:2" } });
  expect(policy.namesServers).toBe("gatelatch.yaml:5");
  expect(policy.builtInRule).toMatchObject({ action: { value: "allow" }, readonly: true, rules: [] });
  expect((await policyOf({ tools: { "*/a/b": "allow" } })).namesServers).toBeUndefined();
});

describe("settings", () => {
  test("constraints of every matching entry apply", async () => {
    const entry = (when) => ({ args: { n: "any" }, rules: [{ when, action: "ask" }] });
    const rule = await ruleFor({ "*": entry("args.n > 1"), t: entry("args.n > 2") }, "s", "t", {
      t: entry("args.n > 3"),
    });
    expect([rule.args.length, rule.rules.length]).toEqual([3, 3]);
  });

  test("the most specific entry sets each, and a tie goes to the stricter", async () => {
    const tools = {
      "*": { readonly: false, secrets: "ask", roles: { a: "url", b: "url" } },
      "get*": { readonly: true, secrets: "off", roles: { a: "text" } },
      "*url": { secrets: "deny" },
    };
    const rule = await ruleFor(tools, "s", "get_url");
    expect([rule.readonly, rule.secrets.value, Object.fromEntries(rule.roles)]).toEqual([
      true,
      "deny",
      { a: "text", b: "url" },
    ]);
  });

  test("nothing inherited loosens a setting", async () => {
    const own = { "*": { readonly: false, secrets: "deny", loopback: "deny", roles: { p: "write-path" } } };
    const inherited = { t: { readonly: true, secrets: "off", loopback: "ask", roles: { p: "text" } } };
    const { readonly, secrets, loopback, roles } = await ruleFor(own, "s", "t", inherited);
    expect([readonly, secrets.value, loopback.value, roles.get("p")]).toEqual([false, "deny", "deny", "write-path"]);
  });

  test("a key that only looks like the name loosens no check", async () => {
    const rule = await ruleFor({ "*": "allow", "a/t": { readonly: true, secrets: "off" } }, "s", "a/t");
    expect([rule.readonly, rule.secrets.value]).toEqual([false, "deny"]);
  });

  test("a budget is charged once, by the most specific entry or the largest of a tie", async () => {
    const policy = await policyOf(`version: 1
budgets: { calls: { limit: 9, per: run } }
tools:
  "*": { spend: { calls: 1 } }
  "a*": { spend: { calls: 9 } }
  "*z": { spend: { calls: 10 } }
  "*n": { spend: { calls: args.n } }
  free: { spend: { calls: 0 } }`);
    const charges = (tool, n) =>
      policy.toolRule(undefined, tool).spend.map(({ amount }) => amount.evaluate({ tool, args: { n } }));
    expect(["x", "ab", "az", "free"].map((tool) => charges(tool, 0))).toEqual([["1"], ["9"], ["10"], ["0"]]);
    expect([charges("an", 2), charges("an", 20)]).toEqual([["9"], ["20"]]);
    expect(charges("an", "many")).toEqual([expect.objectContaining({ reason: expect.any(String) })]);
  });
});

test("rules stay right when more names are seen than are remembered", async () => {
  const policy = await policyOf({ tools: { "*0": "allow" } });
  const names = Array.from({ length: 25_000 }, (_, n) => `t${n}`);
  expect(names.filter((name) => policy.toolRule("s", name).action.value === "allow")).toHaveLength(2500);
});

describe("properties", () => {
  const word = (...letters) => fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 2 });
  const key = fc.oneof(
    word("a", "A", "*"),
    fc.tuple(word("a", "*"), word("a", "A", "*")).map((parts) => parts.join("/")),
  );
  const entry = fc.record(
    {
      action: fc.constantFrom("allow", "allow", "ask", "ask", "deny"),
      readonly: fc.boolean(),
      secrets: fc.constantFrom("off", "ask"),
    },
    { requiredKeys: [] },
  );
  const tools = fc.dictionary(key, entry, { maxKeys: 5 });
  const CALLS = [undefined, "a", "A"].flatMap((server) => ["a", "A", "aA", "aa", "a/a"].map((tool) => [server, tool]));

  async function outcomes([own, a, b], order = ["a.yaml", "b.yaml"]) {
    const files = { "a.yaml": { tools: a }, "b.yaml": { tools: b } };
    const policy = await policyOf({ extends: order, default: "ask", tools: own }, "/ws", files);
    return CALLS.map(([server, tool]) => policy.toolRule(server, tool)).map((rule) => ({
      strictness: VERDICTS.indexOf(rule.action.value),
      pattern: rule.pattern,
      readonly: rule.readonly,
      secrets: rule.secrets.value,
    }));
  }

  test("the order of keys and of extended files changes nothing", () =>
    fc.assert(
      fc.asyncProperty(fc.tuple(tools, tools, tools), async (layers) => {
        const reversed = layers.map((layer) => Object.fromEntries(Object.entries(layer).reverse()));
        expect(await outcomes(reversed, ["b.yaml", "a.yaml"])).toEqual(await outcomes(layers));
      }),
      seeded,
    ));

  test("adding a denial to any file never loosens a verdict", () =>
    fc.assert(
      fc.asyncProperty(fc.tuple(tools, tools, tools), fc.nat(2), key, async (layers, index, denied) => {
        const before = await outcomes(layers);
        const after = await outcomes(layers.with(index, { ...layers[index], [denied]: "deny" }));
        expect(after.filter(({ strictness }, call) => strictness < before[call].strictness)).toEqual([]);
      }),
      seeded,
    ));

  test("extending never loosens what a file's own entries give", () =>
    fc.assert(
      fc.asyncProperty(fc.tuple(tools, tools, tools), async (layers) => {
        const [alone, extending] = [await outcomes(layers, []), await outcomes(layers)];
        const loosened = alone.filter(
          ({ pattern, strictness }, call) => pattern && extending[call].strictness < strictness,
        );
        expect(loosened).toEqual([]);
      }),
      seeded,
    ));

  test("a wildcard agrees with a regular expression", () => {
    const text = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
    const agrees = (pattern, name) =>
      wildcard(pattern)(name) === new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name);
    fc.assert(fc.property(text("a", "b", "*"), text("a", "b"), agrees), { ...seeded, numRuns: 5000 });
  });
});
