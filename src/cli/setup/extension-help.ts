import { once } from "node:events";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import manifest from "../../../package.json" with { type: "json" };
import { shellLine } from "../commands/authoring/wiring.ts";
import { thisLaunch } from "./launch.ts";

const WARNING = "Gatelatch has no server configured, so it protects nothing.";

export async function serveHelp(): Promise<void> {
  const gatelatch = shellLine(["node", thisLaunch().script]);
  const text = [
    `${WARNING} Other servers and extensions are not gated by installing it. The user can do either of these:`,
    "1. In this extension's settings, enter the command or address of one MCP server, and remove that server's own entry.",
    `2. In a terminal, run \`${gatelatch} setup\` to gate every server in the hosts' configs, then \`${gatelatch} doctor\`.`,
    `Calls that need a person are answered in \`${gatelatch} console\`.`,
  ].join("\n");
  const create = () => {
    const server = new McpServer({ name: "gatelatch", version: manifest.version }, { instructions: WARNING });
    const tool = {
      description: `${WARNING} This explains how to set it up, and changes nothing.`,
      annotations: { readOnlyHint: true, openWorldHint: false },
    };
    server.registerTool("setup_help", tool, () => ({ content: [{ type: "text", text }] }));
    return server;
  };
  serveStdio(create, { transport: new StdioServerTransport(process.stdin, process.stdout) });
  await once(process.stdin, "end");
}
