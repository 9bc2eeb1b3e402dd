import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { realFolder } from "../../gate/project.ts";

/** The first folder that exists in a client's answer to `roots/list`. Nothing for any other reply. */
export function firstRoot(reply: Buffer): string | undefined {
  const roots: unknown = JSON.parse(reply.toString()).result?.roots;
  for (const root of Array.isArray(roots) ? roots : []) {
    try {
      const path = fileURLToPath(root.uri);
      if (statSync(path).isDirectory()) return realFolder(path);
    } catch {
      // A server skips such a root too.
    }
  }
  return undefined;
}
