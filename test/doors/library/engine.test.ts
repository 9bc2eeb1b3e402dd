import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createContext, runInContext } from "node:vm";
import { build } from "tsdown";
import { expect, inject, test } from "vitest";
import { createSite } from "../../support/site.ts";

const POLICY = `
version: 1
extends: [filesystem]
tools:
  fetch: allow
  pay:
    action: allow
    args: { amount: { type: integer }, to: { type: string, pattern: "^[a-z]+$" } }
    rules: [{ when: args.amount > 9007199254740992, action: ask }]
paths: { read: [.] }
`;

const CASES = [
  ["read_text_file", '{ "path": "/workspace/notes.txt" }', "allow"],
  ["read_text_file", '{ "path": "/workspace/out/a.txt" }', "deny path_outside_workspace"],
  ["fetch", '{ "url": "https://example.com/" }', "allow"],
  ["fetch", '{ "url": "https://inside.example.com/" }', "deny address_not_public"],
  ["fetch", `{ "note": "ghp_${"aB3dE6gH9".repeat(4)}" }`, "deny inline_secret"],
  ["pay", '{ "amount": 9007199254740992, "to": "ada" }', "allow"],
  ["pay", '{ "amount": 9007199254740993, "to": "ada" }', "ask needs_human"],
  ["pay", '{ "amount": 1, "to": "Ada" }', "deny argument_invalid"],
];

const PAGE = `(async () => {
  const { loadPolicy, judge, memoryDisk, parseJson } = engine;
  const policy = await loadPolicy(${JSON.stringify(POLICY)});
  const disk = memoryDisk({ files: ["/workspace/notes.txt", "/srv/a.txt"], links: { "/workspace/out": "/srv" } });
  const hosts = { "example.com": ["93.184.216.34"], "inside.example.com": ["10.0.0.1"] };
  const brief = ({ verdict, violations }) => [verdict, ...violations.map(({ code }) => code)].join(" ");
  const cases = ${JSON.stringify(CASES)};
  const judgeAll = (world) => cases.map(([tool, args]) => brief(judge(policy, { tool, args: parseJson(args) }, world)));
  const problems = await loadPolicy("version: 1\\ntool: {}").catch((error) => error.problems);
  return { informed: judgeAll({ disk, hosts }), blind: judgeAll(), problems };
})()`;

test("the built engine bundles for a browser, and judges with no Node and no `eval`", async () => {
  const { root } = createSite();
  await build({
    config: false,
    cwd: root,
    entry: { page: join(inject("dist"), "lib/engine.mjs") },
    platform: "browser",
    format: "iife",
    globalName: "engine",
    failOnWarn: true,
    logLevel: "warn",
  });
  const context = createContext(
    { URL, atob, TextEncoder, TextDecoder },
    { codeGeneration: { strings: false, wasm: false } },
  );
  runInContext(readFileSync(join(root, "dist/page.iife.js"), "utf8"), context);
  const { informed, blind, problems } = await runInContext(PAGE, context);
  expect(informed).toEqual(CASES.map(([, , expected]) => expected));
  for (const verdict of blind.slice(0, 4)) expect(verdict).toMatch(/^deny/);
  expect(problems).toMatchObject([{ file: "gatelatch.yaml", line: 2, column: 1 }]);
});
