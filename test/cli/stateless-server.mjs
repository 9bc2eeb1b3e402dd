import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(
  () => {
    const server = new McpServer({ name: "stateless", version: "1.0.0" });
    server.registerTool("forecast", {}, () => ({ content: [] }));
    return server;
  },
  { legacy: "reject" },
);
