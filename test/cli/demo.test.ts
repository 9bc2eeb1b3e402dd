import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { expect, test } from "vitest";
import { refusalOf } from "../support/mcp.ts";
import { sdkClient } from "../support/sdk-clients.ts";
import { CLI, codesOf, createSite, jsonLines, until } from "../support/site.ts";

/** A site whose temporary folder can be watched. `preload` runs first in each of the demo's processes. */
function demoSite(preload = "") {
  const site = createSite();
  const [temporary, script] = [join(site.root, "temporary files"), join(site.root, "preload.cjs")];
  mkdirSync(temporary);
  writeFileSync(script, preload);
  const env = { ...site.env, TMPDIR: temporary, NODE_OPTIONS: `--require ${script}` };
  return { ...site, env, temporary, demo: (...flags) => site.run(["demo", ...flags], { env }) };
}

test("shows each step, with no network and none of the user's state, and leaves nothing", async () => {
  const site = demoSite(`
    const refuse = () => process.exit(70);
    require("node:net").Socket.prototype.connect = refuse;
    for (const dns of [require("node:dns"), require("node:dns/promises")]) dns.lookup = dns.Resolver = refuse;
    require("node:module").syncBuiltinESMExports();`);
  site.env.GATELATCH_STORE = "postgres://ledger.invalid/gatelatch";
  const { code, stdout, stderr } = await site.demo("--json");
  expect([code, stderr]).toEqual([0, ""]);
  expect(jsonLines(stdout).map((row) => [row.step, row.verdict, codesOf(row).sort(), row.ran, row.ok])).toEqual([
    ["allowed", "allow", [], true, true],
    ["purpose_exceeded", "deny", ["purpose_exceeded"], false, true],
    ["needs_human", "ask", ["needs_human"], false, true],
    ["approved_once", "allow", [], true, true],
    ["approval_spent", "ask", ["needs_human"], false, true],
    ["denied_three_times", "deny", ["address_not_public", "path_outside_workspace", "url_not_https"], false, true],
    ["killed", "deny", ["killed"], false, true],
  ]);
  expect([readdirSync(site.temporary), readdirSync(site.env.HOME)]).toEqual([[], []]);
  expect(readdirSync(site.root)).not.toContain("state");
});

test("exits 1 and marks the step when the gate lets a call through", async () => {
  const site = demoSite(`
    const fs = require("node:fs");
    const policy = process.argv[2] === "proxy" && process.argv[4];
    if (policy) fs.writeFileSync(policy, fs.readFileSync(policy, "utf8").replace("  read_notes", "  delete_backups: allow\\n$&"));`);
  const { code, stdout } = await site.demo();
  expect(code).toBe(1);
  expect(stdout.match(/.*WRONG.*/g)).toEqual(["    tool   ran ✗ WRONG: expected deny purpose_exceeded"]);
});

test("cleans up when interrupted", async () => {
  const site = demoSite();
  const demo = spawn(process.execPath, [CLI, "demo"], { env: site.env });
  await once(demo.stdout, "data");
  demo.kill("SIGINT");
  expect(await once(demo, "close")).toEqual([1, null]);
  expect(readdirSync(site.temporary)).toEqual([]);
});

test.each(["1.x", "2.x auto"])("--keep leaves a config that works with client %s", async (style) => {
  const site = demoSite();
  const { code, stdout } = await site.demo("--keep");
  const [config] = /\/.*mcp\.json/.exec(stdout);
  const [, launcher] = /node "(.*)" pending/.exec(stdout);
  const gatelatch = (...args) => execFileSync(process.execPath, [launcher, ...args], { env: site.env }).toString();
  const emails = () => readdirSync(join(config, "../markers")).filter((name) => name.startsWith("send_email")).length;
  const entry = JSON.parse(readFileSync(config, "utf8")).mcpServers["gatelatch-demo"];
  expect([code, isAbsolute(entry.command), isAbsolute(entry.args[0])]).toEqual([0, true, true]);

  const client = await sdkClient(style, { ...entry, env: { HOME: site.env.HOME, ...entry.env }, cwd: "/" });
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["read_notes", "send_email", "fetch_page"]);
  expect((await client.callTool({ name: "read_notes" })).isError).toBeFalsy();
  const sending = client.callTool({ name: "send_email", arguments: { to: "team@example.com", subject: "Notes" } });
  const { id } = await until(() => jsonLines(gatelatch("pending", "--json"))[0]);
  const before = emails();
  gatelatch("approve", id);
  await sending;
  expect(emails()).toBe(before + 1);
  gatelatch("kill", "editor");
  expect(refusalOf(await client.callTool({ name: "read_notes" }))).toEqual(["killed"]);
});
