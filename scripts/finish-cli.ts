import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { cachePathOf, compilePart } from "../src/cli/code-cache.ts";

/** The parts that every hook loads. A call uses under half of them, and loading bytecode takes time too. */
const REHEARSED = /^(?:first|gate|parser)-[\w-]{8}\.js$/;

const POLICY = "version: 1\nextends: [coding-agent]\npaths: { write: [$PROJECT] }\n";
const CALLS: [tool: string, input: object][] = [
  [
    "Bash",
    { command: `cd . && git diff --stat 2>&1 | head -n 5; grep -rn "a" . | wc -l; ls -l *.ts; sed -n '1p' a > b` },
  ],
  ["Edit", { file_path: "a", old_string: "a = 1", new_string: "b: 2" }],
  ["Grep", { pattern: "a" }],
  ["Write", { file_path: "new/b.ts", content: "export const b = 2;\n" }],
];

/**
 * Replaces the cache of each rehearsed part with whatever had been compiled of it by the end of the process.
 * A cache notes which functions became machine code, and V8 then makes that at their first call, which costs a hook
 * more than it saves. So that compiler is off, but for the moments at which V8 compares its flags with a cache's.
 */
const RECORDER = `
const vm = require("node:vm");
const { setFlagsFromString } = require("node:v8");
const { writeFileSync } = require("node:fs");
const { basename } = require("node:path");
vm.Script = class extends vm.Script {
  constructor(source, options) {
    setFlagsFromString("--sparkplug");
    super(source, options);
    setFlagsFromString("--no-sparkplug");
    if (!${REHEARSED}.test(basename(options.filename))) return;
    process.on("exit", () => {
      setFlagsFromString("--sparkplug");
      writeFileSync(options.filename + ".cache", this.createCachedData());
    });
  }
};`;

/** Marks the built command as CommonJS, and writes the bytecode that its launcher loads. */
export function finishCli(dist: string): void {
  writeFileSync(join(dist, "package.json"), '{ "type": "commonjs" }\n');
  for (const name of readdirSync(join(dist, "cli")).filter((file) => file.endsWith(".js"))) {
    const path = join(dist, "cli", name);
    // One character outside ASCII would double the memory that the text takes, and triple the time to read it.
    const body = readFileSync(path, "utf8").replace(/[^\0-\x7f]/g, escaped);
    writeFileSync(path, `(function (exports, require, module, __filename, __dirname) {${body}\n})`);
    // Compiles every function now. The flag must be back before the cache is taken, which records V8's flags.
    if (!REHEARSED.test(name)) setFlagsFromString("--no-lazy");
    const script = compilePart(path);
    setFlagsFromString("--lazy");
    writeFileSync(cachePathOf(path), script.createCachedData());
  }
  rehearse(join(dist, "cli.js"));
}

/** Means the same in a string, a name or a pattern. So `String.raw` may hold such characters only for a pattern. */
function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Has a few everyday calls judged in a scratch folder. Nothing runs them. If this fails, starts are merely slower. */
function rehearse(cli: string): void {
  const folder = mkdtempSync(join(tmpdir(), "gatelatch-build-"));
  const [cwd, policy, recorder] = [join(folder, "project"), join(folder, "policy.yaml"), join(folder, "recorder.cjs")];
  mkdirSync(cwd);
  writeFileSync(join(cwd, "a"), "a = 1\n");
  writeFileSync(policy, POLICY);
  writeFileSync(recorder, RECORDER);
  const env = { HOME: folder, USERPROFILE: folder, GATELATCH_HOME: join(folder, "state") };
  const fire = ([tool_name, tool_input]: (typeof CALLS)[number], ...flags: string[]) => {
    const input = JSON.stringify({ session_id: "build", cwd, tool_name, tool_input });
    const hook = ["hook", "claude", "--policy", policy, "--timeout", "1m"];
    spawnSync(process.execPath, [...flags, cli, ...hook], { input, env });
  };
  // A first call also makes the ledger and reads the policy, which no later call does.
  fire(["TodoWrite", {}]);
  for (const call of CALLS) fire(call, "--require", recorder);
  rmSync(folder, { recursive: true, force: true });
}
