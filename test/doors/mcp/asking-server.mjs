// An SDK 2.x server for both protocol styles. `pay` asks for a confirmation first; each payment adds a line to a file.
import { appendFileSync } from "node:fs";
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const inputSchema = z.object({ amount: z.number() });
const confirm = inputRequired.elicit({ message: "Pay?", requestedSchema: { type: "object", properties: {} } });

function record(amount) {
  appendFileSync(process.argv[2], `${amount}\n`);
  return { content: [{ type: "text", text: "done" }] };
}

serveStdio(() => {
  const server = new McpServer({ name: "asking", version: "1" });
  server.registerTool("pay", { inputSchema }, ({ amount }, { mcpReq }) =>
    mcpReq.inputResponses ? record(amount) : inputRequired({ inputRequests: { confirm }, requestState: "state-1" }),
  );
  server.registerTool("note", { inputSchema }, ({ amount }) => record(amount));
  return server;
});
