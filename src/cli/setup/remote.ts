import type { Host } from "../../base/hosts.ts";
import { isLoopback } from "../../doors/http/address.ts";
import type { Config } from "./config/config.ts";
import { formerly } from "./config/restore.ts";
import { at, itemsOf, type Members, membersOf, type Node, pathOf, type Splice, textOf } from "./config/tree.ts";
import { PROFILES } from "./profiles.ts";
import { type Server, URL_KEYS } from "./servers.ts";

// A remote server's entry becomes a local one by renaming its keys. Header values stay where they are, as the proxy's
// environment, so the host still fills in their references and no token reaches a command line.

const HEADERS_KEYS = ["headers", "http_headers"];
const BEARER_KEY = "bearer_token_env_var";
const HTTP_TYPES = ["http", "streamable-http", "streamableHttp"];
const CREDENTIAL = /auth|key|token|secret/i;
/** Settings that mean the same for a local server. Any other may be one that only the host can honour. */
const NEUTRAL =
  /^(?:_.*|type|description|disabled|enabled|required|trust|tools|timeout|\w+_timeout_sec|autoApprove|alwaysAllow|(?:include|exclude|disabled)Tools|(?:enabled|disabled)_tools|default_tools_approval_mode)$/;

const firstOf = (entry: Node, keys: string[]) => keys.map((key) => at(entry, key)).find(Boolean);
const variableFor = (header: string) => `GATELATCH_HEADER_${header.toUpperCase().replaceAll("-", "_")}`;

/** Why `proxy --url` might not reach this server as its host does. */
export function remoteObstacle({ entry }: Server): string | undefined {
  const address = firstOf(entry, URL_KEYS);
  const text = textOf(address);
  if (text === undefined) return "it has neither a command nor an address";
  if (!URL.canParse(text) || /\$\{/.test(text)) return "its address is filled in by the host";
  const url = new URL(text);
  const type = textOf(at(entry, "type"));
  const isHttp = type ? HTTP_TYPES.includes(type) : /\/mcp\/?$/.test(url.pathname) || address?.key === "httpUrl";
  if (!isHttp || /\/sse\/?$/.test(url.pathname)) return "it may use the older SSE transport, which the proxy lacks";
  const isLocal = isLoopback(url.hostname);
  if (url.protocol !== "https:" && !(isLocal && url.protocol === "http:")) return "the proxy needs HTTPS to reach it";
  if (url.username || url.search) return "its address may hold a credential, which a command line would show";

  const headers = firstOf(entry, HEADERS_KEYS);
  const understood = [address, headers, at(entry, BEARER_KEY)];
  const other = membersOf(entry).find((member) => !understood.includes(member) && !NEUTRAL.test(member.key ?? ""));
  if (other) return `only the host can honour its \`${other.key}\``;
  const names = membersOf(headers).map(({ key = "" }) => key);
  const isCarried = ({ key = "", scalar }: Node) =>
    /^(?!mcp-|content-|accept|host$|connection$)[a-z\d-]+$/i.test(key) && typeof scalar === "string" && scalar !== "";
  const areCarried = membersOf(headers).every(isCarried) && new Set(names.map(variableFor)).size === names.length;
  if (headers && (names.length === 0 || !areCarried)) return "the proxy cannot send its headers as they are";
  if (isLocal) return undefined;
  if (!at(entry, BEARER_KEY) && !names.some((name) => CREDENTIAL.test(name))) return "the host may be signed in to it";
  const route = ["HTTPS_PROXY", "https_proxy", "NODE_EXTRA_CA_CERTS"].find((name) => process.env[name]);
  return route && `it may be reachable only with \`${route}\``;
}

export function wrapRemote(config: Config, { entry }: Server, node: string, options: string[]): Splice[] {
  const address = firstOf(entry, URL_KEYS) as Node;
  const [type, bearer] = [at(entry, "type"), at(entry, BEARER_KEY)];
  const headers = firstOf(entry, HEADERS_KEYS);
  const sent = membersOf(headers).flatMap(({ key = "" }) => ["--header-env", `${key}=${variableFor(key)}`]);
  if (bearer) sent.push("--header", `Authorization: Bearer \${${bearer.scalar}}`);
  return [
    ...config.rename(address, "command"),
    ...config.replace(address, node),
    ...config.addAfter(address, { args: [...options, "--url", config.raw(address), ...sent] }),
    ...(type ? config.replace(type, "stdio") : []),
    ...(bearer ? [...config.rename(bearer, "env_vars"), ...config.replace(bearer, [config.raw(bearer)])] : []),
    ...(headers ? config.rename(headers, "env") : []),
    ...membersOf(headers).flatMap((header) => config.rename(header, variableFor(header.key ?? ""))),
  ];
}

export function unwrapRemote(config: Config, server: Server, original: Config | undefined): Splice[] {
  const { entry, words } = server;
  const { host, divide } = server.proxy as { host: Host; divide: number };
  const [command, args] = [at(entry, "command"), at(entry, "args")] as [Node, Node];
  const [type, env, passed] = [at(entry, "type"), at(entry, "env"), at(entry, "env_vars")];
  const before = at(original?.root, ...pathOf(entry));
  const [bearer] = itemsOf(passed);
  const headers: Members = Object.fromEntries(
    words.filter((_, index) => words[index - 1] === "--header-env").map((pair) => pair.split("=").reverse()),
  );
  return [
    ...config.rename(command, (before && firstOf(before, URL_KEYS)?.key) ?? PROFILES[host].urlKey),
    ...config.replace(command, config.raw(args.children[divide] as Node)),
    ...config.remove(args),
    ...(type ? config.replace(type, formerly(original, type) ?? "http") : []),
    ...(passed && bearer ? [...config.rename(passed, BEARER_KEY), ...config.replace(passed, config.raw(bearer))] : []),
    ...(env && Object.keys(headers).length > 0
      ? config.rename(env, host === "codex" ? "http_headers" : "headers")
      : []),
    ...membersOf(env).flatMap((member) => {
      const name = headers[member.key ?? ""];
      return typeof name === "string" ? config.rename(member, name) : [];
    }),
  ];
}
