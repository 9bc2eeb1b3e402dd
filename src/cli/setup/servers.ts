import { HOSTS, type Host } from "../../base/hosts.ts";
import type { Config } from "./config/config.ts";
import { at, itemsOf, membersOf, type Node, textOf } from "./config/tree.ts";

export const URL_KEYS = ["httpUrl", "serverUrl", "url"];
const SERVERS_KEYS = ["mcpServers", "servers", "mcp_servers"];

export interface Server {
  name: string;
  entry: Node;
  /** For one that Claude Code keeps for a single project. */
  project: string | undefined;
  /** Its command and arguments, or nothing for a remote one. */
  words: string[];
  proxy: InstalledProxy | undefined;
}

/** The proxy that set-up put in front of a server. */
export interface InstalledProxy {
  host: Host;
  policy: string;
  /** Where in `words` the `--` or `--url` is. */
  divide: number;
  isRemote: boolean;
}

/** Every MCP server in a file. A plugin's `.mcp.json` lists them at the top. */
export function findServers({ root }: Config): Server[] {
  const tables = (holder: Node) => SERVERS_KEYS.flatMap((key) => membersOf(at(holder, key)));
  const top = membersOf(root);
  // A setting such as Claude Code's `statusLine` has a command too, and says so in its `type`.
  const isServer = (entry: Node) =>
    textOf(at(entry, "type")) !== "command" && ["command", ...URL_KEYS].some((key) => textOf(at(entry, key)));
  return [
    ...(top.every(isServer) ? top : tables(root)).map((entry) => serverOf(entry, undefined)),
    ...membersOf(at(root, "projects")).flatMap((project) =>
      tables(project).map((entry) => serverOf(entry, project.key)),
    ),
  ].filter(({ entry }) => entry.kind === "table");
}

function serverOf(entry: Node, project: string | undefined): Server {
  const command = textOf(at(entry, "command"));
  const args = itemsOf(at(entry, "args")).map(({ scalar }) => String(scalar));
  const words = command === undefined ? [] : [command, ...args];
  return { name: entry.key as string, entry, project, words, proxy: proxyOf(words) };
}

function proxyOf(words: string[]): InstalledProxy | undefined {
  const [, script, verb, hostFlag, host, policyFlag, policy] = words;
  const divide = words.findIndex((word) => word === "--" || word === "--url");
  const isOurs = script?.endsWith("cli.js") && verb === "proxy" && hostFlag === "--host" && policyFlag === "--policy";
  if (!isOurs || !HOSTS.includes(host as Host) || policy === undefined || divide < 0) return undefined;
  if (divide === words.length - 1) return undefined;
  return { host: host as Host, policy, divide, isRemote: words[divide] === "--url" };
}

/** Whether a person put a Gatelatch proxy there, as `init` suggests. */
export function isWrappedByHand({ words, proxy }: Server): boolean {
  const verb = words.indexOf("proxy");
  const program = words[verb - 1] ?? "";
  const isOurs = /(?:^|[/\\])gatelatch(?:@[\w.]+|\.cmd)?$/.test(program);
  return !proxy && (isOurs || (program.endsWith("cli.js") && words.includes("--policy")));
}

export function isDisabled({ entry }: Server): boolean {
  return at(entry, "disabled")?.scalar === true || at(entry, "enabled")?.scalar === false;
}
