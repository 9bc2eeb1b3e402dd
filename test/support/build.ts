import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "tsdown";

// Tests drive a fresh bundle of their own, so that they never meet a stale or half-written dist/.
export default async function setup({ provide, config }) {
  const builds = join(config.root, ".test-builds");
  mkdirSync(builds, { recursive: true });
  const outDir = mkdtempSync(join(builds, "dist-"));
  await build({ cwd: config.root, outDir, dts: false });
  provide("dist", outDir);
  return () => rmSync(outDir, { recursive: true, force: true });
}
