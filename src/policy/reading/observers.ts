import { closest } from "../../base/suggest.ts";
import { compilePolicy } from "../compile.ts";
import type { PolicyData } from "../data.ts";
import { canObserve } from "../handling.ts";
import { ToolKey } from "../tool-key.ts";
import { wildcard } from "../wildcard.ts";
import type { Layer } from "./layer.ts";
import { quoted } from "./wording.ts";

/** Reports each `observe` whose tool is not allowed and read-only on any server that its entry covers. */
export async function checkObservers(data: PolicyData, layers: readonly Layer[]): Promise<void> {
  const entries = data.tools.flat();
  if (!entries.some(({ observe }) => observe)) return;
  const policy = await compilePolicy(data);
  const keys = entries.map(({ pattern }) => new ToolKey(pattern));
  const servers = [...new Set(keys.map(({ server }) => server))];
  for (const { root, tools } of layers) {
    const observers = new Map(tools.map(({ pattern, observe }) => [pattern, observe?.value.tool]));
    for (const [pattern, entry] of root.get("tools")?.members() ?? []) {
      const tool = observers.get(pattern);
      if (tool === undefined) continue;
      const key = new ToolKey(pattern);
      const covered = servers.filter(wildcard(key.server)).map((server) => (server === "*" ? undefined : server));
      const fits = (name: string) => covered.some((server) => canObserve(policy, server, name));
      if (tool === key.name) entry.get("observe")?.report("A tool cannot observe itself. Name one that only reads.");
      else if (!fits(tool)) entry.get("observe")?.report(problemWith(tool, keys.map(({ name }) => name).filter(fits)));
    }
  }
}

function problemWith(tool: string, fitting: string[]): string {
  const meant = closest(tool, fitting);
  const advice = meant
    ? `Did you mean ${quoted(meant)}?`
    : "Name a tool of the same server, and give it `{ action: allow, readonly: true }` and no `observe` of its own.";
  return `The gate calls ${quoted(tool)} with nobody asked, so the policy must allow it and mark it \`readonly\`. ${advice}`;
}
