import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startProxy } from "../../support/mcp.ts";
import { jsonLines } from "../../support/site.ts";

export const reply = (result) => `{"jsonrpc":"2.0","id":$ID,"result":${JSON.stringify(result)}}`;

/** scripted-server.mjs. Every proxy that `connect` starts stands before the same server, so they share pins. */
export function scripted(site, script = {}) {
  const folder = join(site.root, "scripted");
  mkdirSync(folder);
  writeFileSync(join(folder, "received"), "");
  const received = () => jsonLines(readFileSync(join(folder, "received"), "utf8"));
  const server = {
    command: [process.execPath, join(import.meta.dirname, "scripted-server.mjs"), folder],
    play: (next) => writeFileSync(join(folder, "script"), JSON.stringify(next)),
    connect: () => startProxy(site, { server }),
    lists: () => received().filter(({ method }) => method === "tools/list"),
    ran: () => received().flatMap(({ method, params }) => (method === "tools/call" ? [params.name] : [])),
  };
  server.play(script);
  return server;
}
