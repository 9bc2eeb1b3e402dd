import type { Host } from "../../base/hosts.ts";
import { isWritableName } from "../../policy/starter.ts";
import type { Config } from "./config/config.ts";
import { formerly, vacate } from "./config/restore.ts";
import { at, itemsOf, type Node, type Splice, textOf } from "./config/tree.ts";
import type { Launch } from "./launch.ts";
import { remoteObstacle, unwrapRemote, wrapRemote } from "./remote.ts";
import { findServers, type InstalledProxy, isWrappedByHand, type Server } from "./servers.ts";

export interface Wrapping extends Launch {
  host: Host;
  /** The policy file for a server's proxy. */
  policyFor(server: Server): string;
  /** More options for it. */
  optionsFor(server: Server): string[];
}

const STATE = "GATELATCH_HOME";

/** Why a server that has no proxy must stay as it is. */
export function obstacleTo(server: Server): string | undefined {
  const { name, entry, words } = server;
  if (isWrappedByHand(server)) return "it already has a Gatelatch proxy that set-up did not write";
  if (!isWritableName(name) || name.includes("/")) return "a policy cannot hold its name; rename it";
  const [args, env] = [at(entry, "args"), at(entry, "env")];
  if (args && (args.kind !== "list" || args.children.some((arg) => textOf(arg) === undefined))) {
    return "its `args` is not a list of strings";
  }
  if (env && env.kind !== "table") return "its `env` is not a table of names and values";
  if (words.length === 0) return remoteObstacle(server);
  // Some hosts split such a command into words, and the proxy does not.
  const isLine = words.length === 1 && /^[^\s/\\]+\s|\s-/.test(words[0] as string);
  return isLine ? "its `command` holds arguments too; move them to `args`" : undefined;
}

/** Puts the proxy in front of every server that can take it, and mends the paths of those that have it. */
export function wrapServers(config: Config, wrapping: Wrapping): Config {
  const wrapped = eachServer(config, (server) => {
    if (server.proxy) return mend(config, server, wrapping);
    return obstacleTo(server) ? [] : wrap(config, server, wrapping);
  });
  return eachServer(wrapped, ({ entry, proxy }) => (proxy ? carryState(wrapped, entry, wrapping.state) : []));
}

export function unwrapServers(config: Config, hosts: readonly Host[], original: Config | undefined): Config {
  const isChosen = ({ proxy }: Server) => proxy !== undefined && hosts.includes(proxy.host);
  const stateless = eachServer(config, (server) => (isChosen(server) ? dropState(config, server.entry, original) : []));
  return eachServer(stateless, (server) => {
    if (!isChosen(server)) return [];
    return (server.proxy?.isRemote ? unwrapRemote : unwrap)(stateless, server, original);
  });
}

function eachServer(config: Config, edit: (server: Server) => Splice[]): Config {
  return config.edited(findServers(config).flatMap(edit));
}

function wrap(config: Config, server: Server, wrapping: Wrapping): Splice[] {
  const { host, node, script } = wrapping;
  const options = [script, "proxy", "--host", host, "--policy", wrapping.policyFor(server), "--server", server.name];
  options.push(...wrapping.optionsFor(server));
  if (server.words.length === 0) return wrapRemote(config, server, node, options);
  const command = at(server.entry, "command") as Node;
  const args = at(server.entry, "args");
  const leading = [...options, "--", config.raw(command)];
  return [
    ...config.replace(command, node),
    ...(args ? config.prepend(args, leading) : config.addAfter(command, { args: leading })),
  ];
}

function unwrap(config: Config, { entry, proxy }: Server, original: Config | undefined): Splice[] {
  const [command, args] = [at(entry, "command"), at(entry, "args")] as [Node, Node];
  const program = args.children[(proxy as InstalledProxy).divide] as Node;
  return [
    ...config.replace(command, config.raw(program)),
    ...(program === args.children.at(-1) ? vacate(config, args, original) : config.removeThrough(args, program)),
  ];
}

/** Options that the user has added since stay. */
function mend(config: Config, server: Server, wrapping: Wrapping): Splice[] {
  const [script, , , , , policy] = itemsOf(at(server.entry, "args"));
  const set = (node: Node | undefined, value: string) =>
    node?.scalar === value ? [] : config.replace(node as Node, value);
  return [
    ...set(at(server.entry, "command"), wrapping.node),
    ...set(script, wrapping.script),
    ...set(policy, wrapping.policyFor(server)),
  ];
}

function carryState(config: Config, entry: Node, state: string | undefined): Splice[] {
  if (state === undefined) return dropState(config, entry, undefined);
  const env = at(entry, "env");
  const carried = at(env, STATE);
  if (carried) return carried.scalar === state ? [] : config.replace(carried, state);
  return env
    ? config.add(env, { [STATE]: state })
    : config.addAfter(at(entry, "args") as Node, { env: { [STATE]: state } });
}

function dropState(config: Config, entry: Node, original: Config | undefined): Splice[] {
  const carried = at(entry, "env", STATE);
  if (!carried) return [];
  const before = formerly(original, carried);
  if (before) return config.replace(carried, before);
  const env = carried.parent as Node;
  return env.children.length === 1 ? vacate(config, env, original) : config.remove(carried);
}
