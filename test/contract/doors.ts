// A door's `open(scene, child)` joins a run, under a parent if `child` is set, and gives `send(tool, args)`.
// `args` is JSON text. `send` resolves to what the agent is told of a refusal, or to undefined once the body has run.
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { explain, openGate, RefusedError } from "../../src/doors/library/index.ts";
import { LEGACY, OPENING, serve, session } from "../doors/mcp-http/support.ts";
import { decisionOf, lineClient } from "../support/mcp.ts";
import { clientOf } from "../support/sidecar.ts";
import { CLI, until } from "../support/site.ts";

const BRIDGE = `const socket = require("net").connect(process.argv[1], "127.0.0.1").on("error", () => process.exit());
  process.stdin.pipe(socket).pipe(process.stdout)`;

const callText = (id, tool, args) =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"${tool}","arguments":${args}}}`;

/** What an MCP server whose every tool is the scene's body says to one message. */
function answer(scene, text) {
  const { id, method } = JSON.parse(text);
  if (id === undefined) return undefined;
  if (method === "tools/call") scene.body(/"arguments":(.*)\}\}$/.exec(text.trim())[1]);
  const opened = { protocolVersion: LEGACY, capabilities: { tools: {} }, serverInfo: { name: "scene", version: "1" } };
  return JSON.stringify({ jsonrpc: "2.0", id, result: method === "initialize" ? opened : { content: [] } });
}

/** A stdio server's command. It passes its input to this process, where the body is. */
async function stdioServer(scene) {
  const server = createServer((socket) => {
    socket.on("error", () => {});
    createInterface(socket)
      .on("error", () => {})
      .on("line", (line) => {
        const reply = answer(scene, line);
        if (reply) socket.write(`${reply}\n`);
      });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return ["--", process.execPath, "-e", BRIDGE, String(server.address().port)];
}

async function httpServer(scene) {
  const { url } = await serve(({ method, text }, response) => {
    const reply = method === "POST" && answer(scene, text);
    if (reply) response.writeHead(200, { "content-type": "application/json" }).end(reply);
    else response.writeHead(method === "POST" ? 202 : 405).end();
  });
  return ["--url", url];
}

/** The flags and environment that lead a command to its gate. Through a sidecar, it has no state folder to find. */
async function footing(scene, served) {
  const { policy, env, root } = scene.site;
  if (!served) return { flags: ["--policy", policy], env };
  const { url, token } = await scene.sidecar();
  return { flags: ["--gate", url], env: { ...env, GATELATCH_TOKEN: token, GATELATCH_HOME: join(root, "unused") } };
}

async function startProxy(scene, child, served, rest) {
  const { flags, env } = await footing(scene, served);
  if (child && !served) await (await library(false)(scene)).gate.close();
  const run = child ? ["--run", "helper", "--parent", "agent"] : ["--run", "agent"];
  return lineClient(process.execPath, [CLI, "proxy", ...flags, ...run, ...rest], { env, cwd: scene.site.workspace });
}

function mcpSender(exchange) {
  let id = 0;
  return async (tool, args) => {
    const reply = await exchange(++id, callText(id, tool, args));
    if (reply.error) throw new Error(reply.error.message);
    return decisionOf(reply) && reply.result.content[0].text;
  };
}

const stdioProxy = (served, server) => async (scene, child) => {
  const client = await startProxy(scene, child, served, await server(scene));
  await client.request("initialize", OPENING);
  client.notify("notifications/initialized");
  const exchange = (id, text) => {
    client.write(`${text}\n`);
    return client.reply(id);
  };
  return { send: mcpSender(exchange) };
};

async function listeningProxy(scene, child) {
  const proxy = await startProxy(scene, child, false, ["--listen", "0", ...(await stdioServer(scene))]);
  const { post } = await session(await until(() => /Listening on (\S+)/.exec(proxy.stderr)?.[1]));
  return { send: mcpSender(async (_id, text) => (await post(text).done).reply) };
}

// A program has a BigInt where JSON has a long integer.
const fromJson = (text) =>
  JSON.parse(text.replace(/:(\d{16,})/g, ':"$1n"'), (_key, value) =>
    /^\d+n$/.test(value) ? BigInt(value.slice(0, -1)) : value,
  );
const toJson = (args) =>
  JSON.stringify(args, (_key, value) => (typeof value === "bigint" ? `${value}n` : value)).replace(/"(\d+)n"/g, "$1");

const library =
  (served) =>
  async (scene, child = false) => {
    const { url, token } = served ? await scene.sidecar() : {};
    const { policy, state } = scene.site;
    const own = await openGate(served ? { gate: url, token } : { policy, home: state, run: "agent" });
    onTestFinished(() => own.close());
    const gate = child ? await own.child("helper") : own;
    const refusal = (error) => (error instanceof RefusedError ? error.message : Promise.reject(error));
    const body = (args) => scene.body(toJson(args));
    return { gate, send: (tool, args) => gate.guard(tool, body)(fromJson(args)).catch(refusal) };
  };

/** The test plays a program that starts its work only on `allow`, and takes any failure for a refusal. */
async function plainHttp(scene, child) {
  const { url, token } = await scene.sidecar();
  const client = clientOf(url, token);
  const run = child ? (await client.post("/v1/runs/agent/children", { name: "helper" })).body.run : "agent";
  async function send(tool, args) {
    const { body } = await client.post("/v1/admit", `{"tool":"${tool}","args":${args},"run":"${run}"}`);
    return body.verdict === "allow" ? scene.body(args) : explain(body);
  }
  return { send };
}

/** The test plays the host, which runs the tool unless its hook exits with 2. A conversation's run is always a child. */
const hook = (served) => async (scene) => {
  const { flags, env } = await footing(scene, served);
  const event = { hook_event_name: "PreToolUse", session_id: "chat", cwd: scene.site.workspace };
  async function send(tool, args) {
    const input = `${JSON.stringify({ ...event, tool_name: tool }).slice(0, -1)},"tool_input":${args}}`;
    const { code, stderr } = await scene.site.run(["hook", "claude", ...flags], { input, env });
    return code === 2 ? stderr : scene.body(args);
  }
  return { send };
};

/** `remote` marks a door that must itself cope when the sidecar has gone. */
export const DOORS = [
  { name: "proxy", open: stdioProxy(false, stdioServer) },
  { name: "proxy --url", open: stdioProxy(false, httpServer) },
  { name: "proxy --listen", open: listeningProxy },
  { name: "proxy --gate", open: stdioProxy(true, stdioServer), remote: true },
  { name: "library", open: library(false) },
  { name: "library with a sidecar", open: library(true), remote: true },
  { name: "POST /v1/admit", open: plainHttp },
  { name: "hook", open: hook(false) },
  { name: "hook --gate", open: hook(true), remote: true },
];
