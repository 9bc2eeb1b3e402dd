import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { PRESETS } from "../../src/policy/presets/index.ts";
import { createSite } from "../support/site.ts";

const FILESYSTEM = resolve("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const fixture = (name) => ["--", process.execPath, join(import.meta.dirname, name)];

function emptySite() {
  const site = createSite();
  rmSync(site.policy);
  return { ...site, text: () => readFileSync(site.policy, "utf8") };
}

function initFrom(site, tools, env = {}) {
  return site.run(["init", ...fixture("listing-server.mjs")], {
    env: { ...site.env, TOOLS: JSON.stringify(tools), ...env },
  });
}

test("with no server it writes a policy that passes its own tests, and never overwrites", async () => {
  const site = emptySite();
  await site.ok("init");
  expect(await site.ok("test", "--strict")).toContain("3 examples passed");
  expect(existsSync(fileURLToPath(/\$schema=(.*)/.exec(site.text())[1]))).toBe(true);
  site.setPolicy("mine");
  expect((await site.run(["init"])).code).toBe(1);
  expect(site.text()).toBe("mine");
  expect(existsSync(site.state)).toBe(false);
});

test("the config printed for the filesystem server works from any folder, and gates it", async () => {
  const site = emptySite();
  const other = join(site.root, "it's [odd] #1");
  mkdirSync(other);
  for (const path of [join(site.workspace, "a.txt"), join(site.workspace, ".env"), join(other, "b.txt")]) {
    writeFileSync(path, "content");
  }
  const printed = await site.ok("init", "--server", "files", "--", "node", FILESYSTEM, ".", other);
  await site.ok("test", "--strict", "--server", "files", "--", "node", FILESYSTEM, ".");
  const { files: config } = JSON.parse(`{${printed.slice(printed.indexOf('"files": {'))}}`);
  expect([config.command, config.args.at(-4), config.args.at(-2)].every(isAbsolute)).toBe(true);

  site.setPolicy(`${site.text()}approvals: { wait: 0s }\n`);
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({ ...config, env: { ...site.env, ...config.env }, cwd: site.root, stderr: "ignore" }),
  );
  const call = async (name, args) => {
    const { content, _meta } = await client.callTool({ name, arguments: args });
    return _meta?.["gatelatch/decision"].verdict ?? content[0].text;
  };
  expect(await call("read_text_file", { path: "a.txt" })).toBe("content");
  expect(await call("read_text_file", { path: join(other, "b.txt") })).toBe("content");
  expect(await call("read_text_file", { path: ".env" })).toBe("deny");
  expect(await call("write_file", { path: "new.txt", content: "x" })).toBe("ask");
  expect(existsSync(join(site.workspace, "new.txt"))).toBe(false);
  site.setPolicy(site.text().replace("# files/write_file", "files/write_file"));
  await call("write_file", { path: "new.txt", content: "x" });
  expect(existsSync(join(site.workspace, "new.txt"))).toBe(true);
});

test.each([...PRESETS])("a server with the %s tools gets that preset", async (name, { tools }) => {
  const site = emptySite();
  await initFrom(
    site,
    [...tools, "newer"].map((name) => ({ name })),
  );
  expect(parse(site.text())).toMatchObject({ extends: [name], tools: { newer: "ask" } });
  await site.ok("test", "--strict");
});

test("nothing that a server says earns an allow, or becomes YAML", async () => {
  const site = emptySite();
  const hostile = ["*", "a: allow\n  b", "<<", "x #y", "\x1b[2J", "get_*"];
  const names = ["read_file", "true", "docs/search", "My Tool", "123", ...hostile];
  const said = { description: "\ndefault: ask", annotations: { readOnlyHint: true } };
  const { stdout } = await initFrom(
    site,
    names.map((name) => ({ name, ...said })),
  );
  expect(stdout).toContain("6 tools with a name");
  const policy = parse(site.text());
  expect(policy.tools).toEqual({ read_file: "ask", true: "ask", "*/docs/search": "ask", "My Tool": "ask", 123: "ask" });
  expect([policy.default, policy.extends]).toEqual(["deny", undefined]);
  await site.ok("test", "--strict");
});

test("a server with no handshake is listed too", async () => {
  const site = emptySite();
  await site.ok("init", ...fixture("stateless-server.mjs"));
  expect(parse(site.text()).tools).toEqual({ forecast: "ask" });
});

test("a server that is absent, ends, hangs or pages for ever leaves no file", async () => {
  const site = emptySite();
  const outcomes = await Promise.all([
    site.run(["init", "--", join(site.root, "absent")]),
    site.run(["init", "--", "node", "-e", "process.exit(3)"]),
    site.run(["init", "--timeout", "200ms", "--", "node", "-e", "setInterval(() => {}, 1000)"]),
    initFrom(site, [{ name: "a" }], { CURSOR: "0" }),
  ]);
  expect(outcomes.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual(
    [/^2 .*not found/, /^1 .*exit code 3/, /^1 .*within 200ms/, /^1 .*circle/].map((words) =>
      expect.stringMatching(words),
    ),
  );
  expect(existsSync(site.policy)).toBe(false);
});
