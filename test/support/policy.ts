import { posix } from "node:path";
import { compilePolicy } from "../../src/policy/compile.ts";
import { readPolicy } from "../../src/policy/read.ts";

/** Reads YAML text, or an object to which `version: 1` is added. `files` holds what it may extend, by relative path. */
export function dataOf(policy: string | object, folder = "/ws", files: Record<string, string | object> = {}) {
  const source = (path: string, content: string | object) => ({
    text: typeof content === "string" ? content : JSON.stringify({ version: 1, ...content }, null, 2),
    name: path,
    folder: path.includes("/") ? `${folder}/${posix.dirname(path)}` : folder,
    path: `${folder}/${path}`,
  });
  const all = { ...files, "gatelatch.yaml": policy };
  return readPolicy(source("gatelatch.yaml", policy), (from, reference) => {
    const path = posix.join(posix.dirname(from.name), reference);
    if (!Object.hasOwn(all, path)) throw new Error(`\`${path}\` does not exist.`);
    return source(path, all[path]);
  });
}

/** A compiled policy. It passes through JSON on the way, as a cached one does. */
export async function policyOf(policy: string | object, folder = "/ws", files: Record<string, string | object> = {}) {
  return compilePolicy(JSON.parse(JSON.stringify(await dataOf(policy, folder, files))));
}
