import { Client as Client2, StreamableHTTPClientTransport as Http2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Transport2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished } from "vitest";

const STYLES = {
  "1.x": [Client1, Transport1, {}],
  "2.x legacy": [Client2, Transport2, {}],
  "2.x auto": [Client2, Transport2, { versionNegotiation: { mode: "auto" } }],
  "2.x modern": [Client2, Transport2, { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
};

/** An official client, connected to an `mcpServers` entry until the test ends. `prepare` may add handlers. */
export async function sdkClient(style, entry, { prepare = (_client) => {}, ...options } = {}) {
  const [Client, Transport, negotiation] = STYLES[style];
  const client = new Client({ name: "test", version: "1" }, { ...negotiation, ...options });
  prepare(client);
  onTestFinished(() => client.close());
  const Http = Client === Client1 ? Http1 : Http2;
  await client.connect(entry.url ? new Http(new URL(entry.url)) : new Transport({ stderr: "ignore", ...entry }));
  return client;
}
