import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

interface Reply {
  id: number;
  result?: { isError?: boolean; content?: { text: string }[] };
}

export interface McpClient {
  request(method: string, params: object): Promise<Reply>;
  close(): Promise<unknown>;
}

export interface StdioClient extends McpClient {
  pid: number | undefined;
}

/** The thinnest MCP client, already past the handshake. */
export async function connect([command = "", ...args]: string[], env: Record<string, string>): Promise<StdioClient> {
  const child = spawn(command, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(child, "close");
  const open = new Map<number, (reply: Reply) => void>();
  let nextId = 1;
  createInterface({ input: child.stdout }).on("line", (line) => {
    const reply: Reply = JSON.parse(line);
    open.get(reply.id)?.(reply);
    open.delete(reply.id);
  });
  const request = (method: string, params: object) =>
    new Promise<Reply>((resolve) => {
      open.set(nextId, resolve);
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: nextId++, method, params })}\n`);
    });
  await request("initialize", {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  });
  child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  await request("tools/list", {});
  const close = () => {
    child.stdin.end();
    return closed;
  };
  return { pid: child.pid, request, close };
}
