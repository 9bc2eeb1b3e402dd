import { Agent, type IncomingMessage, request } from "node:http";
import { readBody } from "../../src/doors/http/body.ts";
import type { McpClient } from "./stdio-client.ts";

/** The thinnest Streamable HTTP client, already past the handshake. */
export async function connectOverHttp(url: string): Promise<McpClient> {
  const agent = new Agent({ keepAlive: true });
  const protocolVersion = "2025-11-25";
  const headers: Record<string, string> = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-protocol-version": protocolVersion,
  };
  const post = async (message: object) => {
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request(url, { method: "POST", agent, headers }, resolve)
        .on("error", reject)
        .end(JSON.stringify({ jsonrpc: "2.0", ...message })),
    );
    const session = response.headers["mcp-session-id"];
    if (session) headers["mcp-session-id"] = String(session);
    const body = (await readBody(response, Infinity)).toString();
    return JSON.parse(/^(?:data: )?(\{.*)/m.exec(body)?.[1] ?? "{}");
  };
  let id = 0;
  const clientInfo = { name: "bench", version: "1" };
  await post({ id: ++id, method: "initialize", params: { protocolVersion, capabilities: {}, clientInfo } });
  await post({ method: "notifications/initialized" });
  return {
    request: (method: string, params: object) => post({ id: ++id, method, params }),
    close: async () => agent.destroy(),
  };
}
