import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../../support/site.ts";
import { createHookSite, createServedHookSite, hasShortcut } from "./support.ts";

// A hook's time goes on what it loads. `npm run bench -- hook` says what a change here costs.

const HEAVY = /^(?:crypto|net|https?|stream|child_process|perf_hooks|timers\/promises|internal\/abort_controller)$/;
const MAX_BYTES = { first: 60_000, gate: 390_000 };

const callsIn = (site) => [
  ["Bash", { command: "git status --short && ls -la | head -20" }],
  ["Write", { file_path: join(site.workspace, "a.ts"), content: "export {};\n" }],
];
const nameOf = (part) => part.replace(/(?:-[\w-]{8})?\.js$/, "");

test("a passing call loads the gate and the shell's parser from bytecode, and nothing heavy of Node's", async () => {
  const site = createHookSite();
  expect(await site.sh("ls")).toBe("pass");
  for (const [tool, input] of callsIn(site)) {
    const { said, parts, uncached, modules } = await site.traced(tool, input);
    expect([said, ...parts.map(nameOf)]).toEqual(["pass", "main", "rolldown-runtime", "first", "gate", "parser"]);
    expect(uncached).toEqual([]);
    expect(modules.filter((name) => HEAVY.test(name))).toEqual([]);
    for (const part of parts) {
      expect(statSync(join(dirname(CLI), "cli", part)).size, part).toBeLessThan(MAX_BYTES[nameOf(part)] ?? Infinity);
    }
  }
});

test.runIf(hasShortcut)("beside a sidecar, a call that passes or is denied loads only the first part", async () => {
  const site = await createServedHookSite();
  const outcomes = [];
  for (const [tool, input] of [...callsIn(site), ["Bash", { command: "cat .env" }]]) {
    const { said, parts, modules } = await site.traced(tool, input);
    outcomes.push(said);
    expect(parts.map(nameOf)).toEqual(["main", "rolldown-runtime", "first"]);
    expect(modules.filter((name) => name === "crypto" || name === "http")).toEqual([]);
  }
  expect(outcomes).toEqual(["pass", "pass", "path_denied"]);
});
