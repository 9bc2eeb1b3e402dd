// The tools of the SDK test servers. `write` and `slow` leave files in a folder, by which the tests judge.
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer as Server1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { inputRequired, McpServer as Server2 } from "@modelcontextprotocol/server";
import { z } from "zod";

const text = (value) => ({ content: [{ type: "text", text: value }] });
const QUESTION = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };

export function createServer(sdk, folder) {
  const server = new (sdk === "1.x" ? Server1 : Server2)({ name: "files", version: "1" });
  const mark = (file) => appendFileSync(join(folder, file), "x");
  const tool = (name, body, more = {}) => {
    const shape = { file: z.string(), ...more };
    server.registerTool(name, { inputSchema: sdk === "1.x" ? shape : z.object(shape) }, (args, context) =>
      body(args, context.mcpReq ?? { ...context, notify: context.sendNotification }),
    );
  };
  const write = ({ file }) => {
    mark(file);
    return text(file);
  };

  tool("write", write, { region: z.string().meta({ "x-mcp-header": "Region" }).optional() });
  tool("pay", write);
  tool("drop_table", write);
  // Reports progress, then finishes when the file `release` appears.
  tool("slow", async ({ file }, { signal, notify, _meta }) => {
    mark(`${file}.started`);
    const { progressToken } = _meta ?? {};
    if (progressToken !== undefined)
      await notify({ method: "notifications/progress", params: { progressToken, progress: 1, message: file } });
    while (!signal.aborted && !existsSync(join(folder, "release")) && existsSync(folder)) await sleep(10);
    return write({ file: signal.aborted ? `${file}.cancelled` : file });
  });
  tool("confirm", async (args, { inputResponses, requestId }) => {
    if (sdk === "1.x") await server.server.elicitInput(QUESTION, { relatedRequestId: requestId });
    else if (!inputResponses) return inputRequired({ inputRequests: { sure: inputRequired.elicit(QUESTION) } });
    return write(args);
  });
  tool("hang_up", async (args, { closeSSEStream }) => {
    closeSSEStream();
    return write(args);
  });
  return server;
}
