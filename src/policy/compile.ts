import { BUILT_IN } from "../base/decision.ts";
import { compileArguments } from "./arguments.ts";
import { compileConditions } from "./conditions.ts";
import type { PolicyData, ToolData } from "./data.ts";
import { escapeDots } from "./dotted-path.ts";
import { toolMilestones } from "./milestones.ts";
import { compileNetwork } from "./network.ts";
import { compilePaths, type Project } from "./paths.ts";
import type { Policy, ToolRule } from "./policy.ts";
import { compileShell } from "./shell.ts";
import { foldToolName, ToolKey } from "./tool-key.ts";
import { combine, type Entry, type Match } from "./tool-rule.ts";

// An agent chooses the names, so what is remembered of them is bounded.
const MAX_REMEMBERED = 10_000;
const MAX_REMEMBERED_NAME = 256;

/** Makes a policy ready to judge calls. It runs at every start, so it must not load the YAML reader. */
export async function compilePolicy(data: PolicyData, projects?: readonly Project[]): Promise<Policy> {
  const entries = await Promise.all(
    data.tools.flatMap((tools, layer) => tools.map((tool) => compileEntry(tool, layer))),
  );
  const matching = indexEntries(entries);
  const reachedBy = toolMilestones(data);
  return {
    data,
    namesServers: entries.find(({ key }) => key.server !== "*")?.data.rule,
    paths: compilePaths(data.paths, projects),
    network: compileNetwork(data.network),
    shell: await compileShell(data),
    toolRule: remembering((server, tool) => combine(matching(server, tool), data, tool, reachedBy(server, tool))),
    builtInRule: { ...combine([], data, "", []), action: { value: "allow", rule: BUILT_IN }, readonly: true },
  };
}

async function compileEntry(data: ToolData, layer: number): Promise<Entry> {
  const roles = new Map(Object.entries(data.roles));
  // An argument's name is never a dotted path.
  for (const { name, role } of data.args?.value ?? []) if (role) roles.set(escapeDots(name), role);
  const args = data.args && (await compileArguments(data.args));
  return { data, key: new ToolKey(data.pattern), layer, roles, args, ...(await compileConditions(data)) };
}

/** Finds the entries that fit a call, without trying each exact name. */
function indexEntries(entries: Entry[]): (server: string | undefined, tool: string) => Match[] {
  const patterns = entries.filter(({ key }) => !key.isExact);
  const byEnding = new Map<string, Entry[]>();
  const ending = (name: string) => foldToolName(name.slice(name.lastIndexOf("/") + 1));
  for (const entry of entries.filter(({ key }) => key.isExact)) {
    const name = ending(entry.key.name);
    byEnding.set(name, [...(byEnding.get(name) ?? []), entry]);
  }
  return (server, tool) =>
    [...(byEnding.get(ending(tool)) ?? []), ...patterns].flatMap((entry) => {
      if (entry.data.serverless && server !== undefined) return [];
      const fit = entry.key.fit(server, tool, entry.data.action === "deny");
      return fit ? { entry, fit } : [];
    });
}

function remembering(find: Policy["toolRule"]): Policy["toolRule"] {
  const servers = new Map<string | undefined, Map<string, ToolRule>>();
  let remembered = 0;
  return (server, tool) => {
    const known = servers.get(server)?.get(tool);
    if (known) return known;
    const rule = find(server, tool);
    if (tool.length + (server?.length ?? 0) > MAX_REMEMBERED_NAME) return rule;
    if (++remembered > MAX_REMEMBERED) {
      servers.clear();
      remembered = 1;
    }
    servers.set(server, (servers.get(server) ?? new Map<string, ToolRule>()).set(tool, rule));
    return rule;
  };
}
