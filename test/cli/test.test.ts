import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { createSite, jsonLines } from "../support/site.ts";

const FILESYSTEM = resolve("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const ofKind = (rows, wanted) => rows.filter(({ kind }) => kind === wanted);

test("an example fails on its verdict or on a missing code", async () => {
  const fetch = (url, more) => ({ tool: "fetch", args: { url }, ...more });
  const site = createSite({
    tools: { fetch: "allow" },
    examples: [
      fetch("https://nowhere.test/", { expect: "allow" }),
      fetch("http://nowhere.test/", { expect: "allow" }),
      fetch("http://nowhere.test/", { expect: "deny", codes: ["host_not_allowed"] }),
    ],
  });
  const { code, stdout } = await site.run(["test", "--json"]);
  expect(ofKind(jsonLines(stdout), "example").map(({ passed }) => passed)).toEqual([true, false, false]);
  expect(code).toBe(1);
  expect((await site.run(["test"])).stdout).toMatch(/FAIL .* expected allow, got deny\n +url_not_https/);
  expect(existsSync(site.state)).toBe(false);
});

test("it shows where path entries lead, and which permit nothing", async () => {
  const site = createSite({
    paths: {
      read: ["link", "vault/public", "certs/*.pem", "certs/*", "**/*.md", "~/.ssh"],
      deny: ["vault", "**/*.pem", "*/*.md", "/generated-here"],
    },
  });
  mkdirSync(join(site.workspace, "generated-here"));
  symlinkSync(site.env.HOME, join(site.workspace, "link"));
  const rows = await site.rows("test");
  expect(ofKind(rows, "path")[0]).toMatchObject({ list: "read", entry: "link", path: site.env.HOME, exists: true });
  expect(ofKind(rows, "warning").map(({ code, message }) => `${code} ${message.split(" ")[0]}`)).toEqual([
    "path_refused `vault/public`",
    "path_refused `certs/*.pem`",
    "path_refused `~/.ssh`",
    "path_absolute `/generated-here`",
  ]);
  expect((await site.run(["test", "--strict"])).code).toBe(1);
});

test("given a server, it reports names and fields that the server lacks", async () => {
  const site = createSite({
    extends: ["filesystem", "memory"],
    tools: {
      wirte_file: "deny",
      "list_*": "allow",
      "other/drop": "deny",
      read_file: { rules: [{ when: "has(args.tial)", action: "ask" }] },
      edit_file: { args: { path: "write-path" } },
    },
  });
  const { stdout } = await site.run(["test", "--json", "--server", "files", "--", "node", FILESYSTEM, "."]);
  expect(ofKind(jsonLines(stdout), "warning").map(({ code, message }) => `${code} ${message}`)).toEqual([
    expect.stringMatching(/^tool_unlisted `wirte_file`.*Did you mean `write_file`\?/),
    expect.stringMatching(/^field_unlisted .*`tial`.*Did you mean `tail`\?/),
    expect.stringMatching(/^field_missing .*`edits`/),
  ]);
});

test("an example that needs an earlier call passes only with that said", async () => {
  const tools = { deploy: { action: "allow", after: ["review"] }, review: "allow" };
  const site = createSite({ tools, examples: [{ tool: "deploy", expect: "allow" }] });
  expect(await site.ok("test")).toMatch(/deploy: allow, if .*\n.*only after `review`/);
  expect(jsonLines(await site.ok("test", "--json"))[0].after).toMatchObject([{ code: "rule_denied" }]);
});
