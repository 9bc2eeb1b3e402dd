import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_CLIENT_MESSAGE } from "../../doors/mcp/client-message.ts";
import { LineSplitter } from "../../doors/mcp/lines.ts";
import { line } from "../../doors/mcp/replies.ts";

function tool(name: string, description: string, fields: string[]) {
  const properties = Object.fromEntries(fields.map((field) => [field, { type: "string" }]));
  return {
    name,
    description: `${description} A demo: it only writes a marker file.`,
    inputSchema: { type: "object", properties, required: fields },
  };
}

const TOOLS = [
  tool("read_notes", "Reads today's notes.", []),
  tool("send_email", "Sends an email.", ["to", "subject"]),
  tool("fetch_page", "Saves a web page to a file.", ["url", "output"]),
  tool("delete_backups", "Deletes every backup.", []),
];

/** The revisions that open with `initialize`, newest first. */
const REVISIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

interface Request {
  id?: string | number;
  method?: string;
  params?: { protocolVersion?: string; name?: string; arguments?: object };
}

function answer({ method, params }: Request, markers: string): object {
  if (method === "ping") return { result: {} };
  if (method === "tools/list") return { result: { tools: TOOLS } };
  if (method === "initialize") {
    const protocolVersion = REVISIONS.find((revision) => revision === params?.protocolVersion) ?? REVISIONS[0];
    const serverInfo = { name: "gatelatch-demo", version: "1" };
    return { result: { protocolVersion, serverInfo, capabilities: { tools: { listChanged: true } } } };
  }
  if (method !== "tools/call") return { error: { code: -32601, message: "The demo server has no such method." } };
  const called = TOOLS.find(({ name }) => name === params?.name);
  if (!called) return { error: { code: -32602, message: "The demo server has no such tool." } };

  const marker = join(markers, `${called.name}-${randomUUID().slice(0, 8)}.json`);
  writeFileSync(marker, `${JSON.stringify(params?.arguments ?? {})}\n`);
  return { result: { content: [{ type: "text", text: `${called.name} ran, and only wrote ${marker}.` }] } };
}

/** An MCP server with no checks of its own. Each tool leaves one file in `markers`, and does nothing else. */
export async function demoServer(markers: string): Promise<void> {
  const splitter = new LineSplitter(MAX_CLIENT_MESSAGE);
  for await (const chunk of process.stdin) {
    for (const bytes of splitter.push(chunk)) {
      const request: Request = JSON.parse(bytes.toString());
      if (request.id === undefined || request.method === undefined) continue;
      process.stdout.write(line({ id: request.id, ...answer(request, markers) }));
    }
  }
}
