import type { HookHost } from "../../base/hosts.ts";
import { isJsonObject, type JsonObject } from "../../base/json/value.ts";
import { hostProcess } from "../../gate/process.ts";
import type { Dialect } from "./dialect.ts";
import { type ConfiguredServers, configuredServers, isCursorMcpHook, wordsOf } from "./host-config.ts";
import { DIALECTS } from "./hosts/index.ts";
import { eventOf, type Firing, serverContext } from "./payload.ts";
import { liveProxies } from "./presence.ts";

export interface ServerTool {
  server: string | undefined;
  tool: string;
  /** Whether a proxy, or another run of this hook, is sure to judge the call. */
  judgedElsewhere: boolean;
  /** The connections of the proxies that may get the call. */
  proxies?: string[];
}

type Reading = Pick<ServerTool, "server" | "tool">;

/** The server and tool behind a host's name for an MCP tool. */
export async function serverToolOf(name: string, firing: Firing): Promise<ServerTool> {
  const { host, payload, projects, authority } = firing;
  const { mcp } = DIALECTS[host];
  if (host === "cursor" && eventOf(payload) !== "beforeMCPExecution") {
    return { server: undefined, tool: name.slice(4), judgedElsewhere: await isCursorMcpHook(authority, projects) };
  }
  const context = serverContext(payload);
  const configured = await configuredServers(host, projects);
  const proxies = await liveProxies(host);
  // Gemini CLI and Cursor say how the server that they are connected to was started.
  const line = context && wordsOf(context).join(" ");
  const names = isJsonObject(payload.mcp_server)
    ? [String(payload.mcp_server.name)]
    : [...configured.entries.map((entry) => entry.name), ...proxies.map(({ server }) => server)];
  const readings = context ? [told(context, name, configured)] : split(name, mcp as Naming, names);

  const owner = await hostProcess();
  const isWrapped = ({ server }: Reading) => {
    const running = proxies.filter((proxy) => proxy.server === server);
    if (line) return running.length > 0 && startsProxy(line, host);
    const entries = configured.entries.filter((entry) => entry.name === server);
    return (
      running.some((proxy) => proxy.owner === owner) &&
      configured.complete &&
      entries.every((entry) => startsProxy(entry.words.join(" "), host))
    );
  };
  const named = proxies.filter((proxy) => readings.some(({ server }) => server === proxy.server));
  const ours = named.filter((proxy) => proxy.owner === owner);
  const judgedElsewhere = readings.every(isWrapped);
  // Another window's proxy is told only if the call is known to go to some proxy, and this window seems to have none.
  const likely = ours.length === 0 && judgedElsewhere ? named : ours;
  return {
    ...(readings[0] as Reading),
    judgedElsewhere,
    proxies: likely.flatMap(({ connection }) => connection ?? []),
  };
}

function startsProxy(line: string, host: HookHost): boolean {
  const own = ` ${line.split(" -- ", 1)[0]} `;
  return own.includes(" proxy ") && (own.includes(` --host ${host} `) || own.includes(` --host=${host} `));
}

function told(context: JsonObject, name: string, { entries }: ConfiguredServers): Reading {
  const line = wordsOf(context).join(" ");
  const server =
    context.server_name ??
    context.mcp_server_name ??
    entries.find((entry) => line && [entry.words.join(" "), entry.name].includes(line))?.name;
  const tool = context.tool_name;
  return { server: typeof server === "string" ? server : undefined, tool: typeof tool === "string" ? tool : name };
}

type Naming = NonNullable<Dialect["mcp"]>;

/** Every way in which a known server's name fits, the longest first. Hosts put `_` for what a name may not hold. */
function split(name: string, { prefix, separator, builtIn = [] }: Naming, servers: readonly string[]): Reading[] {
  const joined = name.slice(prefix.length);
  const fits = (server: string) =>
    joined.startsWith(separator, server.length) &&
    server.split("").every((letter, at) => {
      const seen = joined[at];
      return seen === letter || seen === letter.toLowerCase() || (seen === "_" && /[^A-Za-z\d]/.test(letter));
    });
  const known = [...new Set([...servers, ...builtIn])].filter(fits).sort((a, b) => b.length - a.length);
  const found = known.length > 0 ? known : [joined.slice(0, joined.indexOf(separator, 1))];
  return found.map((server) => ({ server, tool: joined.slice(server.length + separator.length) }));
}
