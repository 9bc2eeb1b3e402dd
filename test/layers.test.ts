import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createSite } from "./support/site.ts";

const MAY_IMPORT = {
  base: [],
  policy: ["base"],
  engine: ["policy", "base"],
  stores: ["base"],
  ledger: ["stores", "base"],
  gate: ["ledger", "engine", "policy", "base"],
  doors: ["gate", "base"],
};
const PURE = ["base", "policy", "engine"];

test("lint rejects exactly the imports that run the wrong way, and impurity in a pure layer", () => {
  const { root } = createSite();
  const config = JSON.parse(readFileSync("biome.json", "utf8"));
  writeFileSync(join(root, "biome.json"), JSON.stringify({ ...config, vcs: undefined }));
  const expected = [];
  const add = (path, source, wrong) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `${source}\n`);
    if (wrong) expected.push(path);
  };
  for (const [layer, allowed] of Object.entries(MAY_IMPORT)) {
    for (const other of [...Object.keys(MAY_IMPORT), "cli", "web"]) {
      const wrong = other !== layer && !allowed.includes(other);
      add(`src/${layer}/${other}.ts`, `import "../${other}/x.ts";`, wrong);
      add(`src/${layer}/a/b/${other}.ts`, `export { x } from "../../../${other}/y/x.ts";`, wrong);
      add(`src/${layer}/${other}-lazy.ts`, `export const x = import("../${other}/x.ts");`, wrong);
      add(`src/${layer}/${other}-type.ts`, `import type { X } from "../${other}/x.ts"; export type Y = X;`, wrong);
    }
    add(`src/${layer}/node.ts`, 'import fs from "node:fs"; export const x = fs;', PURE.includes(layer));
    add(`src/${layer}/clock.ts`, "export const x = Date.now();", PURE.includes(layer));
  }

  const biome = createRequire(import.meta.url).resolve("@biomejs/biome/bin/biome");
  const { stdout } = spawnSync(
    process.execPath,
    [biome, "lint", "--reporter=github", "--max-diagnostics=none", "src"],
    { cwd: root, encoding: "utf8" },
  );
  const rejected = [...stdout.matchAll(/^::error .*?file=[^,]*?(src[/\\][^,]+)/gm)].map(([, path]) =>
    path.replaceAll("\\", "/"),
  );
  expect([...new Set(rejected)].sort()).toEqual(expected.sort());
});
