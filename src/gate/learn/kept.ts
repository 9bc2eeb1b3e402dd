import { dirname, relative, sep } from "node:path";
import { parse } from "yaml";
import { GatelatchError } from "../../base/errors.ts";
import { isSettings, membersOf, type Setting, type Settings } from "../../policy/edit/flow.ts";
import { entryFor } from "../../policy/starter.ts";
import { ToolKey } from "../../policy/tool-key.ts";
import { holdsSecret } from "../given-policy.ts";
import { PolicyFiles } from "../policy-files.ts";
import { isInside } from "./folders.ts";

/** What a learned policy takes over from the one that was in force: all but its lists of what is allowed. */
export interface Kept {
  extends: Setting[];
  tools: Map<string, Settings>;
  paths: Settings;
  network: Settings;
  shell: Settings;
  others: Settings;
  /** Whether it had a `notify`, which is left behind because a webhook's address is often a secret. */
  notified: boolean;
}

const ANCHORED = /^(?:[/\\~]|[A-Za-z]:|\$PROJECT)/;
const ANYWHERE = /^\*\*\/|^[^/]*[*?][^/]*\/?$/;

export const withSlashes = (path: string) => path.replaceAll(sep, "/");

export const listOf = (value: Setting | undefined): Setting[] => [value ?? []].flat();

const sectionOf = (value: Setting | undefined): Settings => (isSettings(value) ? value : {});

/** `folder` is where the new policy will lie, if that is known. `path` must be a valid policy. */
export function keptOf(path: string | undefined, folder: string | undefined): Kept {
  const text = path === undefined ? "{}" : new PolicyFiles("").read(path).text.replace(/\r\n?/g, "\n");
  const settings: Settings = parse(text, {
    merge: true,
    intAsBigInt: true,
    maxAliasCount: -1,
    logLevel: "error",
    uniqueKeys: false,
  });
  const { extends: extended, tools, paths, network, shell, notify, ...rest } = settings;
  const from = dirname(path ?? "");
  const moved = (entry: Setting) =>
    typeof entry !== "string" || from === folder || ANCHORED.test(entry) || ANYWHERE.test(entry)
      ? entry
      : `${entryFor(withSlashes(from))}/${entry}`.replace(/\/\.(?=\/|$)/, "");
  const { outside, unrooted: _unrooted, base, ...lists } = without(sectionOf(paths), "read", "write");
  const kept = {
    extends: listOf(extended).map((entry) =>
      typeof entry === "string" && /[./\\]/.test(entry) ? moved(entry) : entry,
    ),
    paths: {
      ...Object.fromEntries(membersOf(lists).map(([list, entries]) => [list, listOf(entries).map(moved)])),
      base: base ? moved(base) : undefined,
      outside,
    },
    network: without(sectionOf(network), "allow"),
    shell: without(sectionOf(shell), "allow", ...(sectionOf(shell).default === "allow" ? ["default"] : [])),
    others: without(rest, "$schema", "version", "mode", "default", "examples"),
  };
  const entries = membersOf(sectionOf(tools)).map(([key, entry]) => [key, constraintsOf(entry)] as const);
  if (holdsSecret([kept, entries])) {
    const advice = "Take it out, or name another policy with --policy.";
    throw new GatelatchError("refused", `${path} holds what looks like a secret, which would be copied. ${advice}`);
  }
  return { ...kept, tools: withObservers(new Map(entries)), notified: isSettings(notify) };
}

/** The gate calls these tools by itself, so they stay allowed though no agent used them. */
function withObservers(tools: Map<string, Settings>): Map<string, Settings> {
  for (const [pattern, { observe }] of [...tools]) {
    const name = isSettings(observe) ? observe.tool : observe;
    if (typeof name !== "string") continue;
    const { server } = new ToolKey(pattern);
    const key = server === "*" && !name.includes("/") ? name : `${server}/${name}`;
    tools.set(key, { ...tools.get(key), action: "allow" });
  }
  return tools;
}

function constraintsOf(entry: Setting): Settings {
  const settings = isSettings(entry) ? entry : { action: entry ?? undefined };
  return settings.action === "allow" ? without(settings, "action") : settings;
}

function without(settings: Settings, ...keys: string[]): Settings {
  return Object.fromEntries(membersOf(settings).filter(([key, value]) => value !== null && !keys.includes(key)));
}

/** An absolute path as the new policy spells it: from the policy's own folder, if it lies there. */
export function spelling(path: string, folder: string | undefined): string {
  if (folder === undefined || !isInside(path, withSlashes(folder))) return path;
  const rest = withSlashes(relative(folder, path));
  return rest === "" ? "." : /^\w[\w./-]*$/.test(rest) ? rest : `./${rest}`;
}
