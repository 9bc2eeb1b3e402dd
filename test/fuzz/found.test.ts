// Faults that generated input has shown, each with its right answer.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/cli/setup/config/file.ts";
import { loadPolicy } from "../../src/engine/index.ts";
import { maskResult, maskResultJson } from "../../src/engine/secrets/results.ts";
import { newKeyPair, readKey } from "../../src/gate/backups/signing.ts";
import { madeUp } from "../engine/secrets/made-up.ts";
import { gateWith } from "../engine/shell/support.ts";
import { createPast } from "../gate/learn/support.ts";
import { createSite } from "../support/site.ts";

const numbered = (text, count) => Array.from({ length: count }, (_, at) => text.replaceAll("#", at)).join("");

test("links that could lead too many ways are put to a person", async () => {
  const { sh } = await gateWith();
  const forks = sh(`mkdir${numbered(" d#", 8)};${numbered("ln -sfn a d#;", 8)}`);
  expect(forks.verdict).not.toBe("allow");
  expect(forks.text).toContain("too many links");
  const links = numbered("ln -s a d#;", 60);
  expect(sh(`${links} cat${numbered(" f#", 50)}`).verdict).toBe("allow");
  expect(sh(`${links} cat${numbered(" f#", 1000)}`).summary).toBe("ask command_unclear");
});

test.each([
  ["key.pem\n", "allow"],
  ["key.pem  \r\n", "allow"],
  ["\ufeffkey.pem\n", "allow"],
  ["key.pem\t\n", "deny"],
  ["key.pem\u00a0\n", "deny"],
  ["//key.pem\n", "deny"],
])("where .gitignore has %j, a search gets %s", async (rule, verdict) => {
  const { sh } = await gateWith({}, { texts: { "/top/ws/.gitignore": `${rule}.env\n/out\n/settings\n` } });
  expect(sh("git grep --untracked a").verdict).toBe(verdict);
});

test("a `?` may stand for one byte of a letter", async () => {
  const { sh } = await gateWith({}, { files: ["/top/ws/src/é.pem"] });
  expect(["cat src/?.p*", "cat src/??.p*", "cat src/???.p*"].map((command) => sh(command).verdict)).toEqual([
    "deny",
    "deny",
    "allow",
  ]);
});

test("a name holds for its value across a list or object between them", () => {
  const value = madeUp("<32>");
  const result = [{ name: "API_KEY", tags: [], scope: { name: "all" }, value }, { value }];
  const masked = [{ ...result[0], value: "[gatelatch:masked named-secret]" }, { value }];
  expect(maskResult(result, [])).toEqual(masked);
  expect(maskResultJson(JSON.stringify(result), [])).toBe(JSON.stringify(masked));
});

test("a policy that was pasted with its code fence says so", async () => {
  await expect(loadPolicy("\n```yaml\nversion: 1\n```\n")).rejects.toThrow(":2:1: This is a Markdown code fence");
});

test.each([500, 4000, 50_000])("%i operators in a row are refused by name", async (depth) => {
  const when = `${"!".repeat(depth)}true`;
  const policy = JSON.stringify({ version: 1, tools: { t: { rules: [{ when, action: "ask" }] } } });
  await expect(loadPolicy(policy)).rejects.toThrow("operators in a row");
});

test("a config that is nested too deeply says so", () => {
  expect(() => parseConfig("a.json", `{"a":${"[".repeat(50_000)}`)).toThrow("nested too deeply");
});

test("a key that was saved as UTF-16 says so", () => {
  const path = join(createSite().workspace, "audit.pub");
  writeFileSync(path, `\ufeff${newKeyPair().publicKey}`, "utf16le");
  expect(() => readKey(path, "public")).toThrow("not UTF-8");
});

test.each([
  { tools: { click: { action: "allow", observe: "look" }, look: { action: "allow", readonly: true } } },
  { tools: { click: { action: "allow", observe: { tool: "look" } }, "l*": { action: "allow", readonly: true } } },
  { extends: "playwright", tools: { click: { action: "allow", observe: "browser_snapshot" } } },
])("a learned policy keeps an observer that no agent called: %j", async (policy) => {
  const past = await createPast({ tools: { ...policy.tools, ping: "allow" }, extends: policy.extends });
  await past.call("ping");
  const { judge, text } = await past.learn();
  expect([judge("ping"), text]).toEqual(["allow", expect.stringContaining("observe:")]);
});
