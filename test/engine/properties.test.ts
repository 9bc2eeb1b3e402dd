import fc from "fast-check";
import { expect, test } from "vitest";
import { compileObject, gatherFixedFacts, WORKSPACE } from "../../scripts/fixed-world.ts";
import { decide, VERDICTS } from "../../src/base/decision.ts";
import { inspect } from "../../src/engine/inspect.ts";

const RUNS = { seed: 2027, numRuns: 80 };
const one = fc.constantFrom;
const some = (item) => fc.uniqueArray(item, { maxLength: 2 });
const partial = (members) => fc.record(members, { requiredKeys: [], noNullPrototype: true });

const key = one(
  "*",
  "read_*",
  "*_file",
  "read_file",
  "READ_FILE",
  "write_file",
  "pay",
  "bank/*",
  "bank/pay",
  "*/a/b",
  "a/b",
);
const pathEntry = one(".", "src", "out", "**/*.ts", "*.md", "/tmp", "~");
const hostEntry = one("example.com", "*.example.com", "localhost", "10.0.0.0/8", "api.example.com:443", "*");
const condition = fc.record({
  when: one("has(args.amount) && args.amount > 50", "args.amount < 10", "tool == 'pay'", "size(args) > 1", "false"),
  action: one("ask", "deny"),
});
const entry = partial({
  action: one("allow", "allow", "allow", "ask", "deny"),
  readonly: fc.boolean(),
  loopback: one("ask", "deny"),
  secrets: one("off", "ask", "deny"),
  roles: partial({ path: one("text", "read-path", "write-path"), url: one("text", "url") }),
  rules: fc.array(condition, { maxLength: 1 }),
  spend: partial({ calls: one(1, 2) }),
});
const policy = fc
  .tuple(
    fc.dictionary(key, entry, { maxKeys: 4, noNullPrototype: true }),
    partial({
      default: one("ask", "deny"),
      extends: some(one("filesystem", "playwright")),
      paths: partial({ read: some(pathEntry), write: some(pathEntry), deny: some(pathEntry) }),
      network: partial({
        allow: some(hostEntry),
        deny: some(hostEntry),
        private: some(hostEntry),
        http: some(hostEntry),
      }),
    }),
  )
  .map(([tools, rest]) => ({
    ...rest,
    tools: { "*": { action: "allow" }, ...tools },
    budgets: { calls: { limit: 9, per: "run" } },
  }));

const path = one("src/index.ts", "out/a.txt", "notes.md", ".env", "/tmp/a", "../other/a.ts", "src");
const url = one("https://example.com/", "https://api.example.com/a", "http://localhost:3000/", "https://10.0.0.5/");
const args = fc.oneof(
  partial({ path, amount: one(5, 20, 99) }),
  partial({ url, host: one("example.com"), options: partial({ output: path, callback: url }) }),
  partial({
    source: path,
    destination: path,
    filename: path,
    note: one("hello", `token ghp_${"q7Zk2Rm9X".repeat(4)}`),
  }),
);
const calls = fc.array(
  fc.record({
    tool: one(
      "read_file",
      "Read_File",
      "write_file",
      "move_file",
      "pay",
      "a/b",
      "browser_navigate",
      "browser_snapshot",
    ),
    server: one(undefined, "bank", "a"),
    cwd: one(undefined, WORKSPACE),
    args,
  }),
  { minLength: 25, maxLength: 25 },
);

function judge(compiled, call) {
  const inspection = inspect(compiled, call);
  const { findings, charges } = inspection.judge(gatherFixedFacts(inspection.needs));
  const { verdict, retry, violations } = decide(findings);
  // One question can stand for several fields, and is put at the first of them.
  const reasons = violations.map(({ code, field }) => (code === "needs_human" ? code : `${code} ${field}`)).sort();
  return { verdict, retry, reasons, charges: charges.map(({ budget, amount }) => `${budget} ${amount}`) };
}

const withEntry = (before, name, change) => ({
  ...before,
  tools: { ...before.tools, [name]: change(before.tools[name] ?? {}) },
});
const withDenied = (section) => (before, item) => ({
  ...before,
  [section]: { ...before[section], deny: [...(before[section]?.deny ?? []), item] },
});

test.each([
  ["a tool denial", key, (before, name) => withEntry(before, name, (old) => ({ ...old, action: "deny" }))],
  [
    "a condition",
    fc.tuple(key, condition),
    (before, [name, rule]) => withEntry(before, name, (old) => ({ ...old, rules: [...(old.rules ?? []), rule] })),
  ],
  ["a path denial", pathEntry, withDenied("paths")],
  ["a host denial", hostEntry, withDenied("network")],
])("adding %s never loosens a verdict", async (_, addition, add) => {
  const changes = new Set();
  await fc.assert(
    fc.asyncProperty(policy, addition, calls, async (settings, added, calls) => {
      const [before, after] = await Promise.all([settings, add(settings, added)].map(compileObject));
      for (const call of calls) {
        const [was, is] = [before, after].map((compiled) => judge(compiled, call).verdict);
        expect(VERDICTS.indexOf(is), JSON.stringify(call)).toBeGreaterThanOrEqual(VERDICTS.indexOf(was));
        changes.add(`${was} ${is}`);
      }
    }),
    RUNS,
  );
  expect([...changes]).toEqual(expect.arrayContaining(["allow allow", "allow deny", "ask deny"]));
});

function shuffled(value, random) {
  if (Array.isArray(value)) return value.map((item) => shuffled(item, random));
  if (typeof value !== "object") return value;
  const ranked = Object.entries(value).map(([name, member]) => [name, shuffled(member, random), random.next().value]);
  return Object.fromEntries(ranked.sort((a, b) => a[2] - b[2]));
}

test("the order of keys, in a policy or in arguments, changes nothing", async () => {
  await fc.assert(
    fc.asyncProperty(policy, calls, fc.infiniteStream(fc.noBias(fc.nat())), async (settings, calls, random) => {
      const [typed, reordered] = await Promise.all([settings, shuffled(settings, random)].map(compileObject));
      for (const call of calls) {
        expect(judge(reordered, { ...call, args: shuffled(call.args, random) })).toEqual(judge(typed, call));
      }
    }),
    RUNS,
  );
});
