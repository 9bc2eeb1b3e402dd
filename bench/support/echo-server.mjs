// An MCP server that does as little as one can, so that what is timed is whatever stands in front of it.
import { createInterface } from "node:readline";

const echo = { name: "echo", inputSchema: { type: "object", properties: { text: { type: "string" } } } };
const tools = process.argv[2] ? JSON.parse(process.argv[2]) : [echo];

function answer(method, params) {
  if (method === "tools/call") return { content: [{ type: "text", text: params.arguments.text ?? "Done." }] };
  if (method === "tools/list") return { tools };
  if (method !== "initialize") return {};
  const serverInfo = { name: "echo", version: "1" };
  return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined)
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result: answer(method, params) })}\n`);
});
