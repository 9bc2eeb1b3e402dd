import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { cachePathOf, compilePart } from "../src/cli/code-cache.ts";

/** Marks the built command as CommonJS, and writes the bytecode that its launcher loads. */
export function finishCli(dist: string): void {
  writeFileSync(join(dist, "package.json"), '{ "type": "commonjs" }\n');
  for (const name of readdirSync(join(dist, "cli")).filter((file) => file.endsWith(".js"))) {
    const path = join(dist, "cli", name);
    // Compiles every function now. The flag must be back before the cache is taken, which records V8's flags.
    setFlagsFromString("--no-lazy");
    const script = compilePart(path);
    setFlagsFromString("--lazy");
    writeFileSync(cachePathOf(path), script.createCachedData());
  }
}
