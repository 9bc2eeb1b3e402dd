// Lists the tools in the TOOLS variable, two to a page, with the rough edges of real servers.
import { createInterface } from "node:readline";

const tools = JSON.parse(process.env.TOOLS);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

console.log("Server ready");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: "2024-11-05", capabilities: { tools: {} } } });
  if (method === "tools/call") send({ id, error: { code: -32601, message: "Not here" } });
  if (method !== "tools/list") continue;
  const start = Number(params.cursor ?? 0);
  const nextCursor = process.env.CURSOR ?? (start + 2 < tools.length ? String(start + 2) : undefined);
  send({ id, method: "ping" });
  send({ id, result: { tools: tools.slice(start, start + 2), nextCursor } });
}
