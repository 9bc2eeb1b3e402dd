// Checks that each config in a folder survives set-up and undo. Nothing that a config names is run or contacted.
// A file's name starts with its host and `--`, as in `cursor--team.json`.
import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { createStage, REPOSITORY } from "./stage.ts";

const HOSTS: Record<string, string> = { desktop: "claude-desktop", mcpjson: "claude" };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { dist: { type: "string", default: join(REPOSITORY, "dist") } },
});
const [folder] = positionals;
assert(folder, "Name a folder of configs.");
const stage = createStage(mkdtempSync(join(tmpdir(), "gatelatch-configs-")), values.dist);

for (const name of readdirSync(folder)) {
  const [kind = ""] = name.split("--");
  const path = join(stage.project, name.replace(/^mcpjson/, "mcp"));
  const original = readFileSync(join(folder, name), "utf8");
  const run = async (...flags: string[]) => {
    const { code, output } = await stage.gatelatch("setup", HOSTS[kind] ?? kind, "--config", path, "--yes", ...flags);
    assert.equal(code, 0, output);
    return readFileSync(path, "utf8");
  };
  try {
    writeFileSync(path, original);
    const wired = await run();
    assert.equal(await run(), wired, "a second run changed it");
    assert.equal(await run("--undo"), original, "undo did not restore it");
    // After an edit the backup cannot simply be put back.
    writeFileSync(path, `${await run()}\n`);
    assert.equal(await run("--undo"), `${original}\n`, "undo after an edit did not restore the rest");
    const count = (pattern: RegExp) => wired.match(pattern)?.length ?? 0;
    console.log(`ok    ${name}: ${count(/"proxy", "--host"/g)} wrapped, ${count(/ hook \w+ --policy/g)} hooked`);
  } catch (error) {
    process.exitCode = 1;
    console.log(`FAIL  ${name}:`, error);
  }
}
rmSync(stage.root, { recursive: true });
