import { describe, expect, test } from "vitest";
import { PolicyError } from "../../src/policy/errors.ts";
import { dataOf } from "../support/policy.ts";

async function failure(policy, files?) {
  const error = await dataOf(policy, "/ws", files).then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(PolicyError);
  return error;
}

const CLEAN = 'version: 1\ntools:\n  "list_*": allow\n  pay: ask\npaths:\n  read: [src]\n';

test("only the version is required", async () => {
  const labels = { private: [], untrusted: [], outbound: [] };
  expect(await dataOf("version: 1")).toEqual({
    files: ["/ws/gatelatch.yaml"],
    mode: "enforce",
    default: { value: "deny", rule: "built-in" },
    tools: [[]],
    extended: [[]],
    paths: { rooted: false, rule: "built-in", read: [], write: [], deny: [], ask: [], labels },
    network: { deny: [], private: [], http: [], synthetic: [] },
    shell: {
      default: { value: "ask", rule: "built-in" },
      allow: [],
      ask: [],
      deny: [],
      routine: false,
      labels,
      after: [],
    },
    secrets: { value: "deny", rule: "built-in" },
    pins: { value: "on", rule: "built-in" },
    results: { value: "mask", rule: "built-in" },
    flows: { value: "ask", rule: "built-in" },
    budgets: {},
    run: { halt: { denials: 10 } },
    approvals: { wait: 45_000, expires: 900_000 },
    notify: {},
    examples: [],
  });
});

test("a tool's entry keeps the line of each part", async () => {
  const { tools } = await dataOf(`version: 1
tools:
  pay:
    action: allow
    secrets: off
    args:
      amount: { type: integer, minimum: 1 }
      memo: { role: text, optional: true }
    rules:
      - { when: args.amount > 5000, action: ask, message: Over £50 needs a person. }
    spend: { daily: args.amount }
budgets: { daily: { limit: 20000, per: day } }`);
  const line = (number) => `gatelatch.yaml:${number}`;
  expect(tools[0]).toEqual([
    {
      pattern: "pay",
      rule: line(3),
      action: "allow",
      secrets: { value: "off", rule: line(5) },
      roles: {},
      args: {
        rule: line(6),
        value: [
          { name: "amount", schema: { type: "integer", minimum: 1 }, optional: false, rule: line(7) },
          { name: "memo", role: "text", optional: true, rule: line(8) },
        ],
      },
      rules: [{ when: "args.amount > 5000", action: "ask", message: "Over £50 needs a person.", rule: line(10) }],
      spend: [{ budget: "daily", amount: "args.amount", rule: line(11) }],
    },
  ]);
});

describe("files as people save them", () => {
  test.each([
    ["a byte-order mark", `\uFEFF${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["a quoted version", CLEAN.replace("1", '"1"')],
    ["one value for a list", CLEAN.replace("[src]", "src")],
    ["a $schema key", `${CLEAN}$schema: ./policy.schema.json`],
    ["empty sections", `${CLEAN}network:\nrun:\n  halt:\napprovals:\nbudgets:\nexamples:\nextends:\n`],
    ["a closing marker", `${CLEAN}...\n`],
  ])("%s changes nothing", async (_, text) => {
    expect(await dataOf(text)).toEqual(await dataOf(CLEAN));
  });

  test("JSON may be indented with tabs, or not at all", async () => {
    const policy = { version: 1, tools: { a: { action: "allow" } }, paths: { read: ["a", "b"] } };
    expect(await dataOf(JSON.stringify(policy, null, "\t"))).toEqual(await dataOf(policy));
    expect((await dataOf(JSON.stringify(policy))).paths.read).toHaveLength(2);
  });

  test("an emptied list of roots or hosts permits none", async () => {
    const { paths, network } = await dataOf("version: 1\npaths:\n  read:\nnetwork:\n  allow:\n");
    expect([paths.rooted, network.allow.value]).toEqual([true, []]);
  });

  test("anchors and merge keys are applied, and a key of its own wins wherever it stands", async () => {
    const text = "version: 1\ntools:\n  a: &r { action: allow, readonly: true }\n  b: *r\n  c: { action: ask, <<: *r }";
    expect((await dataOf(text)).tools[0]).toMatchObject([
      { action: "allow", readonly: true },
      { action: "allow", readonly: true, rule: "gatelatch.yaml:4" },
      { action: "ask", readonly: true },
    ]);
  });

  test.each(["off", "false"])("%s switches halting and the secret check off", async (word) => {
    const { run, secrets } = await dataOf(`version: 1\nsecrets: ${word}\nrun: { halt: ${word} }`);
    expect([run.halt, secrets.value]).toEqual([undefined, "off"]);
  });

  test("durations become milliseconds, and zero needs no unit", async () => {
    const data = await dataOf("version: 1\nrun: { lease: 60s, deadline: 1h30m }\napprovals: { wait: 0 }");
    expect([data.run.lease, data.run.deadline, data.approvals.wait]).toEqual([60_000, 5_400_000, 0]);
  });

  test("amounts keep every digit", async () => {
    const { budgets, tools } = await dataOf(
      "version: 1\nbudgets: { b: { limit: 12345678901234567890.01, per: run } }\ntools: { t: { spend: { b: 0.00000001 } } }",
    );
    expect([budgets.b.limit, tools[0][0].spend[0].amount]).toEqual(["12345678901234567890.01", "0.00000001"]);
  });

  test.each(["__proto__", "constructor", "prototype", "007", "null"])("%s is an ordinary name", async (name) => {
    const data = await dataOf(
      `version: 1\ntools:\n  ${name}: { action: deny, roles: { ${name}: url }, spend: { ${name}: 1 } }\nbudgets:\n  ${name}: { limit: 1, per: run }`,
    );
    expect(data.tools[0][0]).toMatchObject({ pattern: name, action: "deny" });
    expect([Object.keys(data.budgets), Object.keys(data.tools[0][0].roles)]).toEqual([[name], [name]]);
    expect((await failure(`version: 1\ntools:\n  ${name}: dney`)).message).toContain("Did you mean `deny`?");
    expect((await failure(`version: 1\n${name}: {}`)).message).toContain("Unknown key");
  });

  test("both spellings of an example mean the same", async () => {
    const { examples } = await dataOf({
      examples: [
        { tool: "pay", args: { n: 1 }, cwd: "app", expect: "deny", codes: "rule_denied" },
        { call: { name: "pay", arguments: { n: 1 }, cwd: "/ws/app" }, verdict: "deny", codes: ["rule_denied"] },
      ],
    });
    const example = { call: { tool: "pay", args: { n: 1 }, cwd: "/ws/app" }, expect: "deny", codes: ["rule_denied"] };
    expect(examples).toMatchObject([example, example]);
  });
});

describe("problems", () => {
  test.each([
    ["tool: {}", "2:1", "Unknown key `tool`. Did you mean `tools`?"],
    ["shell: { allow: ['npm *'] }", "2:18", "There are no wildcards"],
    ["mode: enforcing", "2:7", "Did you mean `enforce`?"],
    ["default: allow", "2:10", '`"*": allow`'],
    ["tools:\n  a: alow", "3:6", "Did you mean `allow`?"],
    ["tools:\n  a:", "3:5", "`a` has no value"],
    ["tools: [a]", "2:8", "cannot be a list"],
    ["tools:\n  a: { acton: ask }", "3:8", "Did you mean `action`?"],
    ["tools:\n  a: { action:ask }", "3:8", "Put a space after"],
    ["tools:\n  a: { readonly: yes }", "3:18", "`true` or `false`"],
    ["tools:\n  a: { roles: { c: read_path } }", "3:20", "Did you mean `read-path`?"],
    ["tools:\n  a: { rules: [{ when: 'true', action: allow }] }", "3:40", "can only tighten"],
    ["tools:\n  a: { rules: [{ action: ask }] }", "3:16", "needs `when`"],
    ["tools:\n  a: { rules: [{ wehn: 'true', action: ask }] }", "3:18", "Did you mean `when`?"],
    ["tools:\n  a: { args: { n: { const: 12345678901234567891 } } }", "3:28", "cannot be held exactly"],
    ["tools:\n  a: deny\n  a: allow", "4:3", "already set on line 3"],
    ["tools:\n  a, b: deny", "3:3", "one name"],
    ["tools:\n  github/: deny", "3:3", "`SERVER/*`"],
    ['tools:\n  "drop ": deny', "3:3", "stray space"],
    ["tools:\n  *: ask", "3:3", "in quotes"],
    ["tools:\n  *delete*: deny", "3:3", "in quotes"],
    ["network:\n  allow: [*.example.com]", "3:11", "in quotes"],
    ["paths:\n  deny:\n    - **/*.pem", "4:7", "in quotes"],
    ["tools:\n  a:\n    rules:\n      - when: ! args.ok\n        action: deny", "5:17", "leading `!`"],
    ["tools:\n  “drop_*”: deny", "3:3", "curly quotes"],
    ["tools:\n\u00a0\u00a0drop: deny", "3:1", "no-break space"],
    ["tools:\n  drop:\u00a0deny", "3:3", "no-break space"],
    ["tools:\n\tdrop: deny", "3:1", "tabs"],
    ['paths:\n  read: ["C:\\work"]', "3:13", "single quotes"],
    ["paths:\n  deny: ~", "3:9", "home folder"],
    ["paths:\n  deny: [~]", "3:10", "home folder"],
    ["tools:\n  a: { args: { n: integer } }", "3:19", "{ type: integer }"],
    ["---\nmode: observe", "2:1", "second YAML document"],
    ["run: { lease: 60 }", "2:15", "with a unit"],
    ["run: { lease: 0 }", "2:15", "Leave `lease` out"],
    ["run: { halt: 5 }", "2:14", "{ denials: 10 }"],
    ["run: { halt: { denials: 0 } }", "2:25", "1 or more"],
    ["budgets: { b: { limit: -1, per: day } }", "2:24", "plain digits"],
    ["budgets: { b: { limit: 0x10, per: day } }", "2:24", "plain digits"],
    ["budgets: { b: { limit: 5, per: daily } }\ntools: { a: { spend: { b: 1 } } }", "2:32", "`day`"],
    ["budgets: { daily: { limit: 5, per: day } }\ntools: { a: { spend: { dialy: 1 } } }", "3:24", "mean `daily`?"],
    ["tools: { a: { spend: { toString: 1 } } }", "2:24", "no budget"],
    ["examples: [{ tool: a }]", "2:12", "needs `tool` and `expect`"],
    ["extends: [filesytem]", "2:11", "Did you mean `filesystem`?"],
    ["extends: [gone.yaml]", "2:11", "`gone.yaml` does not exist"],
    ["extends: ./gatelatch.yaml", "2:10", "in a circle"],
  ])("%j", async (text, place, advice) => {
    const { message, problems } = await failure(`version: 1\n${text}`);
    expect(message).toContain(`gatelatch.yaml:${place}: `);
    expect(message).toContain(advice);
    expect(problems).toHaveLength(1);
  });

  test.each([
    ["", "is empty"],
    ["# nothing yet\n", "is empty"],
    ["tools: {}", "needs `version`"],
    ["version: 2", "reads `version: 1`"],
    ["\uFFFD\uFFFDv\0e\0r\0", "UTF-16"],
    ['{ "version": 1, "tools": {\n// never\n"drop": "deny" } }', "Comments start with"],
    ['{ "version": 1,, "tools": {} }', "not valid YAML or JSON"],
  ])("the file %j", async (text, advice) => {
    expect((await failure(text)).message).toContain(advice);
  });

  test("all of them are reported at once, from every file", async () => {
    const text = [
      "extends: base.yaml",
      "colour: red",
      "flavour: lime",
      "tools:",
      "  a: { action: perhaps, rules: { when: 'args.n >', action: ask }, spend: { none: 1 } }",
      "network: { private: [10.0.0.0/99] }",
    ].join("\n");
    const { code, problems } = await failure(text, { "base.yaml": "version: 1\nmode: lax" });
    expect(code).toBe("policy_invalid");
    expect(problems.map(({ file, line }) => `${file}:${line}`)).toEqual([
      ...[1, 2, 3, 5, 5, 5, 6].map((line) => `gatelatch.yaml:${line}`),
      "base.yaml:2",
    ]);
  });

  test("a secret in the wrong place is not repeated", async () => {
    const token = `tok_${"q7Zk2Rm9Xv".repeat(4)}`;
    for (const text of [`KEY=${token}`, `version: 1\nmode: ${token}`, `version: 1\n${token}: 1`, `a: [b] ${token}`]) {
      expect((await failure(text)).message).not.toContain("q7Zk2Rm9Xv");
    }
  });

  test("input past a limit is refused", async () => {
    const levels = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`);
    expect((await failure(`a0: &a0 x\n${levels.join("\n")}`)).message).toContain("500,000 values");
    expect((await failure(`version: 1\n#${"x".repeat(1_000_000)}`)).message).toContain("1,000,000 characters");
    expect((await failure(`a: ${"[".repeat(5000)}${"]".repeat(5000)}`)).message).toContain("64 levels");
    const chain = Array.from({ length: 120 }, (_, n) => [`${n}.yaml`, { extends: `${n + 1}.yaml` }]);
    expect((await failure({ extends: "0.yaml" }, Object.fromEntries(chain))).message).toContain("at most 100 files");
  });
});

describe("extends", () => {
  test("lists join, each entry from its own folder, and a file reached twice counts once", async () => {
    const data = await dataOf({ extends: ["a.yaml", "team/b.yaml"], paths: { read: "." } }, "/ws", {
      "a.yaml": { extends: "team/c.yaml", network: { allow: "a.example.com" } },
      "team/b.yaml": { extends: "c.yaml", network: { allow: "b.example.com" } },
      "team/c.yaml": { paths: { read: "docs" } },
    });
    expect(data.files).toEqual(["/ws/gatelatch.yaml", "/ws/a.yaml", "/ws/team/c.yaml", "/ws/team/b.yaml"]);
    expect(data.paths.read).toMatchObject([
      { value: ".", folder: "/ws" },
      { value: "docs", folder: "/ws/team" },
    ]);
    expect(data.network.allow.value.map(({ value }) => value)).toEqual(["a.example.com", "b.example.com"]);
  });

  const lax = { mode: "observe", default: "ask", secrets: "off", run: { lease: "2h", halt: "off" } };
  const strict = { mode: "enforce", default: "deny", secrets: "ask", run: { lease: "1h", halt: { denials: 3 } } };
  const files = { "lax.yaml": lax, "strict.yaml": strict };
  const settings = (data) => [data.mode, data.default.value, data.secrets.value, data.run.lease, data.run.halt];

  test("the extending file's settings win", async () => {
    const data = await dataOf({ extends: "strict.yaml", ...lax }, "/ws", files);
    expect(settings(data)).toEqual(["observe", "ask", "off", 7_200_000, undefined]);
  });

  test.each([[["lax.yaml", "strict.yaml"]], [["strict.yaml", "lax.yaml"]]])("%j gives the strictest", async (both) => {
    const data = await dataOf({ extends: both }, "/ws", files);
    expect(settings(data)).toEqual(["enforce", "deny", "ask", 3_600_000, { denials: 3 }]);
  });

  test("budgets that disagree must be settled by the extending file", async () => {
    const budget = (per) => ({ budgets: { b: { limit: 5, per } } });
    const files = { "a.yaml": budget("day"), "b.yaml": budget("hour") };
    const both = { extends: ["a.yaml", "b.yaml"] };
    expect((await failure(both, files)).message).toContain("disagree on the budget `b`");
    expect((await dataOf({ ...both, ...budget("run") }, "/ws", files)).budgets.b.per).toBe("run");
  });
});
