import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { expect } from "vitest";
import { parse } from "yaml";
import { policyOf } from "../support/policy.ts";
import { createSite, jsonLines } from "../support/site.ts";
import { agentOn, example, notRun, runBy } from "./example.ts";
import { blockOf } from "./pages.ts";
import { createShell, steady } from "./shell.ts";

const SCHEMA = JSON.parse(readFileSync("schema/policy.schema.json", "utf8"));
const ASKING = { default: "ask", approvals: { wait: "0s" } };

export const isPolicy = ({ language, text }) =>
  language === "yaml" && Object.keys(SCHEMA.properties).some((key) => new RegExp(`^${key}:`, "m").test(text));

/** A whole policy or a part of one: it loads, and an editor would mark nothing in it. */
export async function checkPolicy(text) {
  const extended = (text.match(/(?<=\.\/)[\w-]+\.yaml/g) ?? []).map((name) => [name, {}]);
  const whole = /^version:/m.test(text) ? text : `version: 1\n${text}`;
  await expect(policyOf(whole, "/ws", Object.fromEntries(extended))).resolves.toHaveProperty("toolRule");
  expect(new Validator(SCHEMA, "7").validate(parse(whole)).errors).toEqual([]);
}

function withProject(policy = {}) {
  const shell = createShell(policy);
  mkdirSync(join(shell.env.HOME, "project"));
  return shell;
}

export const POLICY_EXAMPLES = [
  runBy("ARCHITECTURE.md", "cli, web", "test/layers.test.ts"),
  runBy("ARCHITECTURE.md", ["checkLength", "function serve"], "test/docs/architecture.test.ts"),
  notRun("ARCHITECTURE.md", "commitIfUnchanged", "It is an outline, with no database behind it."),
  example("docs/policy.md", "examples:", async (text) => {
    expect(await createSite(text).ok("test")).toContain("2 examples passed, 0 failed; 0 warnings.");
  }),
  example("docs/policy.md", "Unknown key", async (text) => {
    const site = createSite("version: 1\ntool:\n  read: allow\n\n\nrun:\n  lease: 60\n");
    expect((await site.run(["test"])).stderr).toContain(text);
  }),
  example("docs/policy.md", "yaml-language-server", async (text) => {
    const [start, end] = text.trim().split("./path/to/gatelatch");
    const site = createSite();
    await site.ok("init", "--out", "new.yaml");
    const [line] = readFileSync(join(site.workspace, "new.yaml"), "utf8").split("\n");
    expect([line.slice(0, start.length), line.slice(-end.length)]).toEqual([start, end]);
  }),
  example("docs/codes.md", "url_not_https", async (text) => {
    const shell = createShell({ tools: { fetch: "allow" } }, { "hosts.json": { "example.com": "93.184.215.14" } });
    const input = JSON.stringify({ name: "fetch", arguments: { url: "http://example.com" } });
    const { stdout } = await shell.run(["check", "--json", "--hosts", "hosts.json", "-"], { input });
    expect(JSON.parse(stdout.replace(/"message":"(?:[^"\\]|\\.)*"/, '"message":"…"'))).toEqual(JSON.parse(text));
  }),
  example("docs/authoring.md", "gatelatch init", async (text) => {
    const shell = withProject();
    await shell.type(`rm gatelatch.yaml\n${text}`);
    expect(parse(readFileSync(shell.policy, "utf8"))).toMatchObject({ extends: ["filesystem"] });
  }),
  example("docs/authoring.md", "gatelatch test --", async (text) => {
    const [{ output }] = await withProject({ tools: { wirte_file: "deny" } }).type(text);
    expect(output).toContain("`write_file`");
  }),
  example("docs/authoring.md", ["gatelatch check -", "db.example.com"], async (text) => {
    const urls = ["https://api.example.com", "https://db.example.com"];
    const shell = createShell(blockOf("README.md", "version: 1"), {
      "team.yaml": { version: 1, tools: { fetch: "allow" } },
      "hosts.json": blockOf("docs/authoring.md", "db.example.com"),
      "calls.jsonl": urls.map((url) => JSON.stringify({ name: "fetch", arguments: { url } })).join("\n"),
    });
    const [piped, listed] = await shell.type(text, { code: 1 });
    expect(piped.output).toMatch(/^ask +pay.*Over £50/s);
    expect(jsonLines(listed.output).map(({ verdict }) => verdict)).toEqual(["allow", "deny"]);
  }),
  example("docs/authoring.md", '"request"', async (text) => {
    const { stdout } = await createShell({}, { "bug.json": text }).run(["check", "--json", "bug.json"]);
    expect(JSON.parse(stdout).verdict).toBe("ask");
  }),
  example("docs/authoring.md", "$ gatelatch test", async (text) => {
    const shell = createShell(blockOf("docs/authoring.md", "examples:"));
    shell.swaps["/work/out"] = shell.path("out");
    await shell.type(text, { code: 1 });
  }),
  example("docs/learning.md", "gatelatch learn", async (text) => {
    const shell = createShell({ mode: "observe" });
    const { gate, call } = await agentOn(shell, "my-agent");
    await call("lookup");
    shell.setPolicy(ASKING);
    shell.swaps["3fa9c1d2e0"] = `${(await gate.admit({ tool: "search" })).request} --yes`;
    await shell.type(text);
    expect(parse(readFileSync(shell.path("learned.yaml"), "utf8")).tools).toHaveProperty("lookup");
    expect(await call("search")).toBe("done");
  }),
  example("docs/learning.md", "$ gatelatch replay", async (text) => {
    const rules = "    rules:\n      - { when: args.amount > 10, action: ask }";
    const next = `version: 1\ntools:\n  bash: { action: allow, roles: { command: shell } }\n  pay:\n    action: allow\n${rules}\n`;
    const shell = createShell({ tools: { "*": "allow" } }, { "next.yaml": next });
    const { call } = await agentOn(shell, "billing");
    for (const amount of [5, 20, 35, 6]) await call("pay", { amount, memo: "rent" });
    await call("bash", { command: `cat ${"reports/2027.csv ".repeat(99)}` });
    await shell.type(text);
  }),
  example("docs/flows.md", "private read_notes", async (text) => {
    const shell = createShell(blockOf("docs/flows.md", "version: 1"));
    const { gate, call } = await agentOn(shell, "agent");
    await call("read_notes", { title: "salaries.md" });
    await call("read_issue", { number: 4812 });
    await gate.admit({ tool: "send_mail" }, { wait: 0 });
    expect(steady(await shell.ok("pending"))).toContain(steady(text));
  }),
];
