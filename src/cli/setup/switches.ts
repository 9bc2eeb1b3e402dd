import { dirname, join } from "node:path";
import { managedFiles } from "../../base/host-files.ts";
import type { HookHost } from "../../base/hosts.ts";
import { canonicalJson } from "../../base/json/write.ts";
import { thisMachine } from "../../gate/installation.ts";
import { readText } from "../../gate/text-file.ts";
import { sha256 } from "../../ledger/chain.ts";
import type { Config } from "./config/config.ts";
import { parseConfig, realPlace } from "./config/file.ts";
import { at, dataOf, itemsOf, textOf } from "./config/tree.ts";
import { findHook, type InstalledHook } from "./hooks.ts";
import { filesOf } from "./places.ts";
import { HOOK_SHAPES } from "./profiles.ts";

type When = "before" | "after";

const CODEX_EVENTS = { before: "pre_tool_use", after: "post_tool_use" };

/** Settings that stop a host from running the user's hooks. */
const SWITCHES: Record<HookHost, [keys: string[], off: boolean][]> = {
  claude: [
    [["disableAllHooks"], true],
    [["allowManagedHooksOnly"], true],
  ],
  codex: [
    [["features", "hooks"], false],
    [["features", "codex_hooks"], false],
    [["allow_managed_hooks_only"], true],
  ],
  gemini: [[["hooksConfig", "enabled"], false]],
  copilot: [[["disableAllHooks"], true]],
  cursor: [],
  vscode: [
    [["chat.useHooks"], false],
    [["chat.hookFilesLocations", "~/.copilot/hooks"], false],
  ],
};

function tryRead(path: string): Config | undefined {
  try {
    return parseConfig(path, readText(path));
  } catch {
    return undefined;
  }
}

/** Why a host would not run, for every tool, the hook that is in this file: the one before tools, or the one after. */
export function hookSwitch(host: HookHost, path: string, when: When = "before"): string | undefined {
  const { events, postEvents } = HOOK_SHAPES[host];
  const config = tryRead(path);
  const hook = config && findHook(config, host, when === "before" ? events[0] : postEvents[0]);
  if (!hook) return `there is no hook in ${path}.`;
  const matcher = textOf(at(hook.group ?? hook.handler, "matcher")) ?? "";
  if (!["", "*", ".*"].includes(matcher)) return `the hook sees only tools that match \`${matcher}\`.`;
  if (at(hook.handler, "async")?.scalar === true) return "the hook is `async`, so the host does not wait for it.";

  const managed = managedFiles(thisMachine()).filter((file) => file.host === host);
  for (const file of new Set([path, ...[...filesOf(host), ...managed].map((each) => each.path)])) {
    const root = tryRead(file)?.root;
    const [keys] = SWITCHES[host].find(([each, off]) => at(root, ...each)?.scalar === off) ?? [];
    if (keys) return `\`${keys.join(".")}\` in ${file} turns the hook off.`;
    const names = [textOf(at(hook.handler, "name")), hook.line];
    if (itemsOf(at(root, "hooksConfig", "disabled")).some((name) => names.includes(textOf(name) ?? ""))) {
      return `\`hooksConfig.disabled\` in ${file} turns the hook off.`;
    }
  }
  return host === "codex" ? codexDistrust(path, hook, when) : undefined;
}

/** Codex keeps a digest of each hook that its user has trusted, under the hook's file and position. */
function codexDistrust(path: string, { group, handler }: InstalledHook, when: When): string | undefined {
  const settings = filesOf("codex").find(({ holds }) => holds.includes("servers"))?.path as string;
  const states = at(tryRead(settings)?.root, "hooks", "state");
  const position = [group, handler].map((node) => node?.parent?.children.indexOf(node)).join(":");
  const spellings = [path, join(realPlace(dirname(path)), "hooks.json")];
  const state = spellings.map((each) => at(states, `${each}:${CODEX_EVENTS[when]}:${position}`)).find(Boolean);
  const digest = codexDigest(textOf(at(group, "matcher")), dataOf(handler) as object, when);
  if (at(state, "enabled")?.scalar === false) return "the hook is turned off. Turn it on with /hooks in Codex.";
  if (textOf(at(state, "trusted_hash")) === digest) return undefined;
  return "it skips a new or changed hook, with no warning, until you trust it. Start Codex and run /hooks.";
}

export function codexDigest(matcher: string | undefined, handler: object, when: When = "before"): string {
  const identity = { event_name: CODEX_EVENTS[when], matcher, hooks: [{ async: false, timeout: 600, ...handler }] };
  return `sha256:${sha256(canonicalJson(identity))}`;
}
