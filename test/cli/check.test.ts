import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codesOf, createSite, jsonLines } from "../support/site.ts";

const POLICY = {
  tools: {
    echo: "allow",
    send: "ask",
    pay: { action: "allow", spend: { daily: "args.amount" } },
  },
  paths: { write: ["out"] },
  budgets: { daily: { limit: 100, per: "day" } },
};
const ECHO = { name: "echo", arguments: { text: "café" } };
const SEND = { tool: "send", args: { to: [{ name: "echo" }] } };

async function check(site, input, ...args) {
  const { stdout, ...rest } = await site.run(["check", "--json", ...args, "-"], { input });
  const decisions = jsonLines(stdout);
  return { ...rest, decisions, verdicts: decisions.map(({ verdict }) => verdict) };
}
const lines = (...calls) => calls.map((call) => (typeof call === "string" ? call : JSON.stringify(call))).join("\n");

test("each call is judged alone, in order, and no state is made", async () => {
  const site = createSite(POLICY);
  const pay = (amount) => ({ name: "pay", arguments: { amount } });
  const read = { jsonrpc: "2.0", id: 1, method: "resources/read", params: { uri: `file://${site.root}/other` } };
  const write = { name: "echo", arguments: { path: "out/a.txt" }, cwd: site.workspace };
  const { code, decisions } = await check(site, lines(pay(100), pay(100), pay(101), SEND, read, write));
  expect(decisions.map(codesOf)).toEqual([
    [],
    [],
    ["budget_exceeded"],
    ["needs_human"],
    ["path_outside_workspace"],
    [],
  ]);
  expect(code).toBe(1);
  expect((await check(site, lines(ECHO))).code).toBe(0);
  expect(existsSync(site.state)).toBe(false);
});

test.each([
  ["an array", JSON.stringify([ECHO, SEND])],
  ["a pretty-printed array", JSON.stringify([ECHO, SEND], null, "\t")],
  ["pretty-printed values", `${JSON.stringify(ECHO, null, 2)}\n${JSON.stringify(SEND, null, 2)}`],
  ["a Windows file", `\ufeff${lines(ECHO, "", SEND, "").replaceAll("\n", "\r\n")}`],
  ["comments and a fence", lines("```json", "// first", ECHO, "# second", SEND, "```")],
])("%s is read like JSON Lines", async (_, input) => {
  expect((await check(createSite(POLICY), input)).verdicts).toEqual(["allow", "ask"]);
});

test("an unreadable call is refused by its line, and spoils no other", async () => {
  const input = lines(
    '{"name":"echo",',
    ECHO,
    '{"name":"x","name":"echo"}',
    { name: "echo", argumnets: {} },
    "[]",
    ECHO,
  );
  const { decisions, verdicts } = await check(createSite(POLICY), input);
  expect(verdicts).toEqual(["deny", "allow", "deny", "deny", "deny", "allow"]);
  expect(decisions.flatMap(({ violations }) => violations).map(({ code, message }) => `${code} ${message}`)).toEqual([
    expect.stringMatching(/^bad_request .*line 1 .*comma/),
    expect.stringMatching(/^bad_request .*line 3 .*same key twice/),
    expect.stringMatching(/^bad_request .*line 4 .*`argumnets` looks like `arguments`/),
    expect.stringMatching(/^bad_request .*line 5 /),
  ]);
});

test("no piece of a broken pretty-printed value passes for a call", async () => {
  const site = createSite(POLICY);
  expect((await check(site, '{\n  "name": "send", "arguments":\n  {"name": "echo"},\n}')).verdicts).toEqual(["deny"]);
  expect((await check(site, `[\n${lines(ECHO)},\n${lines(ECHO)}\n`)).verdicts).toEqual(["deny"]);
});

test("--hosts stands in for DNS, and a faulty table is bad usage", async () => {
  const site = createSite(POLICY);
  const hosts = join(site.root, "hosts.json");
  const input = lines(
    ...["a", "b", "c"].map((name) => ({ name: "echo", arguments: { url: `https://${name}.test/` } })),
  );
  writeFileSync(hosts, JSON.stringify({ "A.test": "93.184.215.14", "b.test": ["10.0.0.5"] }));
  const { decisions } = await check(site, input, "--hosts", hosts);
  expect(decisions.map(codesOf)).toEqual([[], ["address_not_public"], ["host_unresolved"]]);
  writeFileSync(hosts, JSON.stringify({ "a.test": ["10.0.0"] }));
  expect(await check(site, input, "--hosts", hosts)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("`a.test`"),
  });
});

test.each([
  [{ version: 1, tools: { echo: "allow" }, paths: { write: ["out"] } }],
  ["version: 1\ntools: { echo: allow }\npaths: { write: [out] }"],
])("one file can hold policy and request, and entries start at its folder", async (policy) => {
  const site = createSite();
  const folder = join(site.root, "report");
  mkdirSync(folder);
  const file = join(folder, "case.json");
  const request = [folder, site.workspace].map((at) => ({ name: "echo", arguments: { path: join(at, "out/a") } }));
  writeFileSync(file, JSON.stringify({ policy, request }, null, "\t"));
  const { stdout } = await site.run(["check", "--json", file]);
  expect(jsonLines(stdout).map(codesOf)).toEqual([[], ["path_outside_workspace"]]);
  expect(await site.run(["check", "--policy", site.policy, file])).toMatchObject({ code: 2, stdout: "" });
});

test("no input, bad bytes or a broken policy give no decision", async () => {
  const site = createSite(POLICY);
  const refusal = (words) => ({ code: 2, decisions: [], stderr: expect.stringContaining(words) });
  expect(await check(site, " \n")).toMatchObject(refusal("no call"));
  expect(await check(site, Buffer.from(`\ufeff${lines(ECHO)}`, "utf16le"))).toMatchObject(refusal("UTF-8"));
  site.setPolicy("version: 1\ntool: {}");
  expect(await check(site, lines(ECHO))).toMatchObject(refusal("gatelatch.yaml:2:1"));
});

test("the plain report shows a tool's name as text", async () => {
  const { stdout } = await createSite(POLICY).run(["check", "-"], { input: lines(ECHO, { name: "\x1b[2J" }) });
  expect(stdout).toMatch(
    /^allow echo \(line 1\)\ndeny {2}\\u\{1b\}\[2J \(line 2\)\n.*2 calls: 1 allow, 0 ask, 1 deny\.\n$/s,
  );
  expect(stdout).not.toContain("\x1b");
});

test("a call that needs an earlier one is refused, as in a new run", async () => {
  const site = createSite({ tools: { echo: { action: "allow", after: ["send"] }, send: "allow" } });
  const { code, decisions } = await check(site, lines(SEND, ECHO));
  expect([code, ...decisions.map(codesOf)]).toEqual([1, [], ["rule_denied"]]);
});
