// A door's `open(scene, child)` joins a run, under a parent if `child` is set, and gives `send(tool, args)`.
// `args` is JSON text. `send` resolves to what the agent is told of a refusal, or to undefined once the body has run.
// A door that lists tools also gives `list()`, which resolves to the definitions that the model would get.
import { randomUUID } from "node:crypto";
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
  const { id, method, params } = JSON.parse(text);
  if (id === undefined) return undefined;
  const { result = {}, fails, tools, page } = scene.world;
  const reply = (result) => JSON.stringify({ jsonrpc: "2.0", id, result });
  const said = (text) => [{ type: "text", text }];
  if (method === "initialize") {
    return reply({ protocolVersion: LEGACY, capabilities: { tools: {} }, serverInfo: { name: "scene", version: "1" } });
  }
  if (method !== "tools/call") return reply({ tools });
  if (params.name === "look") return reply({ content: said(page) });
  scene.body(/"arguments":(.*)\}\}$/.exec(text.trim())[1]);
  return reply({ content: said(JSON.stringify(result)), isError: fails });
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

/** A proxy that starts again must find the very same server, whose address is all that names it. */
const serverOf = (scene, start) => (scene.upstream ??= start(scene));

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

function mcpDoor(scene, exchange) {
  let id = 0;
  return {
    async send(tool, args) {
      const reply = await exchange(++id, callText(id, tool, args));
      if (reply.error) throw new Error(reply.error.message);
      const [{ text }] = reply.result.content;
      return decisionOf(reply) ? text : void scene.received.push(JSON.parse(text));
    },
    list: async () => (await exchange(++id, `{"jsonrpc":"2.0","id":${id},"method":"tools/list"}`)).result.tools,
  };
}

const stdioProxy = (served, server) => async (scene, child) => {
  const client = await startProxy(scene, child, served, await serverOf(scene, server));
  await client.request("initialize", OPENING);
  client.notify("notifications/initialized");
  const exchange = (id, text) => {
    client.write(`${text}\n`);
    return client.reply(id);
  };
  return mcpDoor(scene, exchange);
};

async function listeningProxy(scene, child) {
  const proxy = await startProxy(scene, child, false, ["--listen", "0", ...(await serverOf(scene, stdioServer))]);
  const { post } = await session(await until(() => /Listening on (\S+)/.exec(proxy.stderr)?.[1]));
  return mcpDoor(scene, async (_id, text) => (await post(text).done).reply);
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
    const { world } = scene;
    const failure = new Error("The body failed.");
    function body(args) {
      scene.body(toJson(args));
      return world.fails ? Promise.reject(failure) : world.result;
    }
    async function send(tool, args) {
      const definition = world.tools?.find(({ name }) => name === tool);
      const observe = world.page && (() => world.page);
      try {
        return void scene.received.push(await gate.guard(tool, body, { definition, observe })(fromJson(args)));
      } catch (error) {
        if (error instanceof RefusedError) return error.message;
        if (error !== failure) throw error;
      }
    }
    return { gate, send };
  };

/** The test plays a program that starts its work only on `allow`, and takes any failure for a refusal. */
async function plainHttp(scene, child) {
  const { url, token } = await scene.sidecar();
  const client = clientOf(url, token);
  const run = child ? (await client.post("/v1/runs/agent/children", { name: "helper" })).body.run : "agent";
  const { world } = scene;
  async function list() {
    const { body } = await client.post("/v1/tools", { run, tools: world.tools });
    return body.tools.map(({ shown }, index) => shown ?? world.tools[index]);
  }
  async function send(tool, args) {
    const rest = JSON.stringify({ tool, run, context: world.page }).slice(1);
    const { body } = await client.post("/v1/admit", `{"args":${args},${rest}`);
    if (body.verdict !== "allow") return explain(body);
    scene.body(args);
    await client.post("/v1/outcomes", { run, outcomes: [{ seq: body.seq, outcome: world.fails ? "error" : "ok" }] });
    return void scene.received.push(
      (await client.post("/v1/mask", { run, tool, result: world.result ?? {} })).body?.result,
    );
  }
  if (world.tools) await list();
  return { send, list };
}

/** The test plays the host, which runs the tool unless its hook exits with 2. A conversation's run is always a child. */
const hook = (served) => async (scene) => {
  const { flags, env } = await footing(scene, served);
  async function send(tool, args) {
    const event = { session_id: "chat", cwd: scene.site.workspace, tool_name: tool, tool_use_id: randomUUID() };
    function fire(more, ...words) {
      const input = `${JSON.stringify({ ...event, ...more }).slice(0, -1)},"tool_input":${args}}`;
      return scene.site.run(["hook", "claude", ...words, ...flags], { input, env });
    }
    const { code, stderr } = await fire({ hook_event_name: "PreToolUse" });
    if (code === 2) return stderr;
    scene.body(args);
    const { result, fails } = scene.world;
    // Each event is a process, so the second is fired only for a test that gave the body a result.
    if (!result) return;
    const ending = fails
      ? { hook_event_name: "PostToolUseFailure" }
      : { hook_event_name: "PostToolUse", tool_response: result };
    const { stdout } = await fire(ending, "--post");
    return void scene.received.push(stdout ? JSON.parse(stdout).hookSpecificOutput.updatedToolOutput : result);
  }
  return { send };
};

/**
 * `remote` marks a door that must itself cope when the sidecar has gone.
 * `blind` marks one that sees no definitions or context.
 */
export const DOORS = [
  { name: "proxy", open: stdioProxy(false, stdioServer) },
  { name: "proxy --url", open: stdioProxy(false, httpServer) },
  { name: "proxy --listen", open: listeningProxy },
  { name: "proxy --gate", open: stdioProxy(true, stdioServer), remote: true },
  { name: "library", open: library(false) },
  { name: "library with a sidecar", open: library(true), remote: true },
  { name: "POST /v1/admit", open: plainHttp },
  { name: "hook", open: hook(false), blind: true },
  { name: "hook --gate", open: hook(true), remote: true, blind: true },
];
