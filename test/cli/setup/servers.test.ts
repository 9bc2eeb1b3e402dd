import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, it, onTestFinished } from "vitest";
import { sdkClient } from "../../support/sdk-clients.ts";
import { CLI, until } from "../../support/site.ts";
import { createMachine } from "./support.ts";

const REPOSITORY = join(import.meta.dirname, "../../..");
const FILESYSTEM = join(REPOSITORY, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

/** Starts an installed entry as a host would, with nothing of Gatelatch's in the environment. */
const connect = (machine, { command, args, env }, options, style = "1.x") =>
  sdkClient(style, { command, args, env: { HOME: machine.home, ...env }, cwd: machine.workspace }, options);
const read = async (client, path) =>
  (await client.callTool({ name: "read_text_file", arguments: { path } })).content[0].text;

it("gives each filesystem server its own folders and base, and follows a client's roots", async () => {
  const machine = createMachine();
  const entries = ["one", "two"].map((name) => {
    const folder = dirname(machine.put(`${name}/a.txt`, name));
    return [name, { command: process.execPath, args: [FILESYSTEM, folder] }];
  });
  machine.put(join(machine.workspace, "a.txt"), "project");
  machine.put(".cursor/mcp.json", { mcpServers: Object.fromEntries(entries) });
  await machine.ok("setup", "--yes");
  machine.put(
    machine.userPolicy,
    machine.text(machine.userPolicy).replace("paths:\n", "paths:\n  deny: [$PROJECT/b.txt]\n"),
  );
  const { one, two } = machine.json(".cursor/mcp.json").mcpServers;
  expect(await read(await connect(machine, one), "a.txt")).toBe("one");
  expect(await read(await connect(machine, two), "a.txt")).toBe("two");

  const roots = [{ uri: pathToFileURL(machine.workspace).href }];
  const prepare = (client) => client.setRequestHandler(ListRootsRequestSchema, () => ({ roots }));
  const rooted = await connect(machine, one, { capabilities: { roots: {} }, prepare });
  await until(async () => (await read(rooted, "a.txt")) === "project");
  expect(await read(rooted, "b.txt")).toContain("path_denied");
});

it("keeps a remote server working, with its header", async () => {
  const seen = new Set();
  const remote = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    seen.add(request.headers.authorization);
    const { id, method, params } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    const opening = { ...params, capabilities: { tools: {} }, serverInfo: { name: "remote", version: "1" } };
    const result = method === "initialize" ? opening : { tools: [{ name: "look", inputSchema: { type: "object" } }] };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  await once(remote.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => remote.close().closeAllConnections());
  const machine = createMachine();
  const serverUrl = `http://127.0.0.1:${remote.address().port}/mcp`;
  const path = machine.put(".codeium/windsurf/mcp_config.json", {
    mcpServers: { far: { serverUrl, headers: { Authorization: "Bearer made-up" } } },
  });
  expect(await machine.ok("setup", "--yes")).not.toContain("made-up");
  const client = await connect(machine, machine.json(path).mcpServers.far);
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["look"]);
  expect([...seen]).toEqual(["Bearer made-up"]);
});

it("builds a valid bundle that gives only help until it has a server, and then gates it", {
  timeout: 90_000,
}, async () => {
  const machine = createMachine();
  const tool = (name, ...args) =>
    execFileSync(join(REPOSITORY, "node_modules/.bin", name), args, { cwd: machine.root, encoding: "utf8" });
  const [bundle] = /\S+\.mcpb/.exec(
    tool("tsx", join(REPOSITORY, "scripts/bundle.ts"), "--local", "--dist", dirname(CLI)),
  );
  const digest = hash("sha256", readFileSync(join(machine.root, bundle)));
  expect(machine.text(join(machine.root, `${bundle}.sha256`))).toBe(`${digest}  ${bundle}\n`);
  const extensionPath = join(machine.root, "unpacked");
  tool("mcpb", "unpack", bundle, extensionPath);
  expect(tool("mcpb", "validate", join(extensionPath, "manifest.json"))).toContain("validation passes");

  const manifest = machine.json(join(extensionPath, "manifest.json"));
  const start = async (userConfig, style) => {
    const entry = await getMcpConfigForManifest({
      manifest,
      extensionPath,
      userConfig,
      systemDirs: {},
      pathSeparator: "/",
    });
    return connect(machine, { ...entry, command: process.execPath }, {}, style);
  };
  for (const style of ["1.x", "2.x modern"]) {
    const bare = await start({}, style);
    expect((await bare.listTools()).tools).toMatchObject([{ name: "setup_help", annotations: { readOnlyHint: true } }]);
    expect((await bare.callTool({ name: "setup_help" })).content[0].text).toContain("protects nothing");
  }
  expect([machine.snapshot(), existsSync(machine.userPolicy)]).toEqual([{}, false]);

  machine.put("my notes/.env", "COLOUR=green");
  const folder = dirname(machine.put("my notes/a.txt", "hello"));
  const gated = await start({ server: `"${process.execPath}" "${FILESYSTEM}" "${folder}"` });
  expect(await read(gated, "a.txt")).toBe("hello");
  expect(await read(gated, ".env")).toContain("path_denied");
});
