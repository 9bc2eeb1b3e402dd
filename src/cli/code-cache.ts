import { readFileSync } from "node:fs";
import { Script } from "node:vm";

/** Compiles one CommonJS part of the bundle. V8 ignores a cache that another version of it made. */
export function compilePart(path: string, cachedData?: Buffer): Script {
  const source = `(function (exports, require, module, __filename, __dirname) {${readFileSync(path, "utf8")}\n})`;
  return new Script(source, { filename: path, cachedData });
}

export const cachePathOf = (part: string): string => `${part}.cache`;
