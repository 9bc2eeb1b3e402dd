import type { Connect } from "../../mcp/upstream.ts";
import { Endpoint } from "./endpoint.ts";
import { RemoteServer } from "./server.ts";
import { readHeaders, readServerUrl } from "./target.ts";

/** Each connection is a session of its own. They share sockets and credentials. */
export function remoteServer(
  address: string,
  headerLines: readonly string[],
  stateFolder: string,
): { connect: Connect; href: string; hostname: string } {
  const url = readServerUrl(address);
  const endpoint = new Endpoint(url, readHeaders(headerLines, process.env), stateFolder);
  return { connect: (downstream) => new RemoteServer(endpoint, downstream), href: url.href, hostname: url.hostname };
}
