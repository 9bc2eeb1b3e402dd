import type { HookHost } from "../../base/hosts.ts";
import type { Config } from "./config/config.ts";
import { JsonConfig } from "./config/json.ts";
import { vacate } from "./config/restore.ts";
import { at, itemsOf, type Members, membersOf, type Node, type Splice, textOf } from "./config/tree.ts";
import { callsHook, type HookLine, readHookLine, writeHookLine } from "./hook-line.ts";
import { HOOK_SHAPES } from "./profiles.ts";

export interface InstalledHook {
  handler: Node;
  group: Node | undefined;
  line: string;
  /** Absent if a person wrote the line. */
  parts: HookLine | undefined;
}

export function findHook(
  config: Config,
  host: HookHost,
  event = HOOK_SHAPES[host].events[0],
): InstalledHook | undefined {
  const { matcher, lineKey } = HOOK_SHAPES[host];
  const found = itemsOf(at(config.root, "hooks", event)).flatMap((item) =>
    (matcher ? itemsOf(at(item, "hooks")) : [item]).map((handler) => {
      const line = textOf(at(handler, lineKey)) ?? "";
      return { handler, group: matcher ? item : undefined, line, parts: readHookLine(line) };
    }),
  );
  return found.find(({ parts }) => parts?.host === host) ?? found.find(({ line }) => callsHook(line, host));
}

export function hasPostHook(config: Config, host: HookHost): boolean {
  return HOOK_SHAPES[host].postEvents.some((event) => findHook(config, host, event)?.parts);
}

/** Adds the hook after the user's own, or mends the one that set-up added before. `post` adds or removes the second. */
export function installHook(config: Config, parts: HookLine, post: boolean): Config {
  const { events, postEvents } = HOOK_SHAPES[parts.host];
  const hooked = events.reduce((edited, event) => installAt(edited, event, parts), config);
  return postEvents.reduce(
    (edited, event) =>
      post ? installAt(edited, event, { ...parts, post }) : removeAt(edited, event, parts.host, undefined),
    hooked,
  );
}

function installAt(config: Config, event: string, parts: HookLine): Config {
  if (!(config instanceof JsonConfig)) throw new Error("set-up puts hooks only in JSON files");
  const { matcher, header = {}, lineKey, handler: settings } = HOOK_SHAPES[parts.host];
  const handler = { ...settings, [lineKey]: writeHookLine(parts) };
  const found = findHook(config, parts.host, event);
  if (found) {
    const widened = found.group && matcher ? assign(config, found.group, { matcher }) : [];
    return config.edited([...widened, ...assign(config, found.handler, handler)]);
  }
  const item = matcher ? { matcher, hooks: [handler] } : handler;
  const hooks = at(config.root, "hooks");
  const list = at(hooks, event);
  if (hooks && hooks.kind !== "table") throw new Error("its `hooks` is not an object");
  if (list && list.kind !== "list") throw new Error(`its \`hooks.${event}\` is not a list`);
  if (list) return config.edited(config.append(list, item));
  if (hooks) return config.edited(config.add(hooks, { [event]: [item] }));
  const missing = Object.fromEntries(Object.entries(header).filter(([key]) => !at(config.root, key)));
  return config.edited(config.add(config.root, { ...missing, hooks: { [event]: [item] } }));
}

function assign(config: Config, table: Node, members: Members): Splice[] {
  return Object.entries(members).flatMap(([key, value]) => {
    const node = at(table, key);
    if (!node) return config.add(table, { [key]: value });
    return node.scalar === value ? [] : config.replace(node, value);
  });
}

/** Takes out the hook that set-up added, with whatever was added only to hold it. */
export function removeHook(config: Config, host: HookHost, original: Config | undefined): Config {
  const { events, postEvents } = HOOK_SHAPES[host];
  return [...events, ...postEvents].reduceRight((edited, event) => removeAt(edited, event, host, original), config);
}

function removeAt(config: Config, event: string, host: HookHost, original: Config | undefined): Config {
  const found = findHook(config, host, event);
  if (found?.parts?.host !== host) return config;
  const { header = {} } = HOOK_SHAPES[host];
  const item = found.group && found.handler.parent?.children.length === 1 ? found.group : found.handler;
  const hooks = at(config.root, "hooks") as Node;
  const list = at(hooks, event) as Node;
  if (item.parent !== list || list.children.length > 1) {
    return removeAt(config.edited(config.remove(item)), event, host, original);
  }
  const isNeeded = membersOf(hooks).length > 1 || at(original?.root, "hooks", event);
  let rest = config.edited(vacate(config, isNeeded ? list : hooks, original));
  for (const key of at(rest.root, "hooks") ? [] : Object.keys(header)) {
    const node = at(rest.root, key);
    if (node && !at(original?.root, key)) rest = rest.edited(rest.remove(node));
  }
  const wasEmpty = original?.root.children.length === 0 && /^\{\s*\}$/.test(rest.raw(rest.root).text);
  return wasEmpty ? rest.edited(rest.replace(rest.root, original.raw(original.root))) : rest;
}
