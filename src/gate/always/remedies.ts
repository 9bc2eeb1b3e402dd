import { posix } from "node:path";
import type { Addition } from "../../base/always.ts";
import type { Call } from "../../base/call.ts";
import type { Finding } from "../../base/decision.ts";
import { quote } from "../../engine/paths/wording.ts";
import { withTilde } from "../../engine/shell/value.ts";
import type { Edit } from "../../policy/edit/edit.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Examined } from "../history/examine.ts";
import { isUnlisted } from "../history/objections.ts";
import { entryOf, entryText, runsAnyCode } from "../learn/command-entry.ts";
import { hostEntry, toolKey } from "../learn/entries.ts";
import { Folders } from "../learn/folders.ts";
import { spelling } from "../learn/kept.ts";
import { commandRole } from "../learn/names.ts";

export interface Remedy {
  addition: Addition;
  edits: Edit[];
}

export interface Case {
  call: Call;
  policy: Policy;
  examined: Examined;
  /** The folder of the file that is to be edited. */
  folder: string;
  /** How that file has the entry of `tools` with this key. */
  entryAt(key: string): "absent" | "action" | "map";
}

/** The narrowest rules that answer one finding, or a sentence on why there are none. */
export function remediesFor(finding: Finding, given: Case): Remedy[] | string {
  const { action, code, scope = "", rule, message } = finding;
  if (action === "deny") return `The call would be refused all the same: ${message}`;
  if (code === "inline_secret") return "It holds a secret, which needs a fresh look each time.";
  if (code === "command_unclear") return `No entry covers a command that is unclear: ${message}`;
  if (scope.startsWith("tool:")) return forTool(given);
  if (scope.startsWith("host:")) return forHost(finding, given);
  if (scope.startsWith("folder:")) return forFolder(finding, given);
  if (scope.startsWith("rule:")) return `The rule at ${rule} asks, and nothing overrides a rule. Change it there.`;
  if (scope === "write:(no roots)") {
    return "The policy has no `paths.write`, and its first entry would confine every tool. Choose the folders yourself.";
  }
  if (isUnlisted(finding) && message.includes("`shell.allow`")) return forCommand(finding, given);
  return `No addition overrides what asks at ${rule}: ${message}`;
}

function forTool({ call, policy, examined, entryAt }: Case): Remedy[] | string {
  const { isNamed, pattern, roles } = examined.inspection.tool;
  // Of two entries that name one tool the stricter wins, so the one that asks must itself change.
  const key = isNamed && pattern !== undefined && entryAt(pattern) !== "absent" ? pattern : toolKey(call);
  if (key === undefined) return "No key of `tools` names this tool alone, since its name would be read as a pattern.";
  const commands = Object.keys(call.args).flatMap((field) => {
    const role = roles.has(field) ? undefined : commandRole(call.tool, field);
    return role ? [[field, role] as const] : [];
  });
  const edits: Edit[] =
    entryAt(key) === "map"
      ? [
          { path: ["tools", key, "action"], value: "allow" },
          ...commands.map(([field, role]) => ({ path: ["tools", key, "roles", field], value: role })),
        ]
      : [
          {
            path: ["tools", key],
            value: commands.length > 0 ? { action: "allow", roles: Object.fromEntries(commands) } : "allow",
          },
        ];
  const from = key.includes("/") && !key.startsWith("*/") ? "" : " from any server";
  const cautions = [
    commands.length > 0 ? " Each command that it is given will be judged." : "",
    !policy.paths.rooted && examined.paths.length > 0 ? " The policy has no roots, so that is in any folder." : "",
  ];
  const covers = `Every call of ${quote(call.tool)}${from}, with any arguments that the other checks pass.${cautions.join("")}`;
  return [{ addition: { kind: "tool", section: "tools", entry: key, covers }, edits }];
}

function forCommand({ message }: Finding, { examined }: Case): Remedy[] | string {
  const command = examined.unlisted.find(({ text }) => message.startsWith(quote(withTilde(text))));
  const entry = command && entryOf(command);
  if (!entry || runsAnyCode(entry)) {
    const shown = command ? quote(withTilde(command.text)) : "this command";
    return `The narrowest entry for ${shown} would let any other command or code through, or cannot be written.`;
  }
  const text = entryText(entry);
  const covers = `${quote(text)} with any further arguments, and whatever that program then does.`;
  return [listed("command", ["shell", "allow"], text, covers)];
}

function forHost({ scope }: Finding, { policy, examined }: Case): Remedy[] | string {
  const found = examined.destinations
    .map(({ destination }) => destination)
    .filter(({ host, port }) => `host:${host?.name}:${port}` === scope);
  if (!found[0] || hostEntry(found[0]) === undefined) return "No entry can name this host.";
  const entry = (scope as string).slice("host:".length);
  const isPlain = found.some(({ transport }) => transport === "plain" || transport === "unstated");
  return [
    listed("host", ["network", "private"], entry, "That one port of this machine, for every tool."),
    ...(isPlain ? [listed("host", ["network", "http"], entry, "Plain HTTP to that port.")] : []),
    ...(policy.network.allow
      ? [listed("host", ["network", "allow"], entry, "That port, among the hosts listed.")]
      : []),
  ];
}

function forFolder({ scope }: Finding, { call, examined, folder }: Case): Remedy[] | string {
  const asked = (scope as string).slice("folder:".length);
  const places = new Folders();
  for (const target of examined.paths.flatMap(({ use, targets }) => (use.write ? [] : targets))) {
    const holder = target.kind === "folder" ? target.path : posix.dirname(target.path);
    if (holder === asked) places.add(target, call.cwd);
  }
  const roots = places.roots();
  if (roots.length === 0)
    return `${quote(asked)} is too wide to be a root, or has a name that would be read as a pattern.`;
  return roots.map((root) => {
    const covers = `Reading ${quote(root)} and anything in it, by every tool. Credential files stay denied.`;
    return listed("folder", ["paths", "read"], spelling(root, folder), covers);
  });
}

function listed(kind: Addition["kind"], path: string[], entry: string, covers: string): Remedy {
  return { addition: { kind, section: path.join("."), entry, covers }, edits: [{ path, value: entry, appends: true }] };
}
