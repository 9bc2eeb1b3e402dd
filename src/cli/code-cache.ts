import { readFileSync } from "node:fs";
import { Script } from "node:vm";

/**
 * Compiles one part of the bundle, which the build has made into a function and written in ASCII.
 * V8 ignores a cache that another version of it made.
 */
export function compilePart(path: string, cachedData?: Buffer): Script {
  return new Script(readFileSync(path, "latin1"), { filename: path, cachedData });
}

export const cachePathOf = (part: string): string => `${part}.cache`;
