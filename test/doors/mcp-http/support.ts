import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { createParser } from "eventsource-parser";
import { onTestFinished } from "vitest";
import { lineClient } from "../../support/mcp.ts";
import { CLI, until } from "../../support/site.ts";
import { KITS } from "./kits.mjs";

export const POLICY = { tools: { "*": "allow", pay: "ask", drop_table: "deny" } };
export const MODERN = "2026-07-28";
export const LEGACY = "2025-11-25";
export const META = {
  "io.modelcontextprotocol/protocolVersion": MODERN,
  "io.modelcontextprotocol/clientCapabilities": {},
};
export const OPENING = { protocolVersion: LEGACY, capabilities: {}, clientInfo: { name: "test", version: "1" } };

/** The folder in which the SDK servers' tools leave their files. */
export function evidence(site) {
  const folder = join(site.root, "files");
  mkdirSync(folder, { recursive: true });
  const read = (file) => (existsSync(join(folder, file)) ? readFileSync(join(folder, file), "utf8") : "");
  return {
    folder,
    /** How many times a tool wrote this file. */
    count: (file) => read(file).length,
    release: () => writeFileSync(join(folder, "release"), ""),
    pids: () => read("pids").split("\n").filter(Boolean).map(Number),
  };
}

/** A loopback server until the test ends. `seen` holds each request, whose `text` is its body. */
export async function serve(handle, tls = undefined) {
  const seen = [];
  const listener = async (request, response) => {
    request.text = await textOf(request);
    if (request.headers["content-type"] === "application/json") request.body = JSON.parse(request.text);
    seen.push(request);
    await handle(request, response);
  };
  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const origin = `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;
  return { origin, url: `${origin}/mcp`, seen, close };
}

/** An official server's request handler. The 1.x one has sessions and resumable streams. */
export function sdkHandler(sdk, folder, sessions = new Map(), kit = "files") {
  const createServer = KITS[kit];
  if (sdk === "2.x") {
    const handle = toNodeHandler(createMcpHandler(() => createServer(sdk, folder)));
    return (request, response) => handle(request, response, request.body);
  }
  return async (request, response) => {
    const id = request.headers["mcp-session-id"];
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    const transport =
      sessions.get(id) ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        eventStore: new InMemoryEventStore(),
        retryInterval: 50,
        onsessioninitialized: (opened) => sessions.set(opened, transport),
        onsessionclosed: (closed) => sessions.delete(closed),
      });
    if (!id) await createServer(sdk, folder).connect(transport);
    await transport.handleRequest(request, response, request.body);
  };
}

/** The proxy's arguments for an official server of this kind. */
export async function upstreamArgs(kind, sdk, folder, kit = "files") {
  if (kind === "http") return ["--url", (await serve(sdkHandler(sdk, folder, new Map(), kit))).url];
  return ["--", process.execPath, join(import.meta.dirname, "stdio-server.mjs"), sdk, folder, kit];
}

export const proxyEntry = (site, args, env = {}) => ({
  command: process.execPath,
  args: [CLI, "proxy", "--policy", site.policy, "--run", "agent", ...args],
  env: { ...site.env, ...env },
  cwd: site.workspace,
});

export function spawnProxy(site, flags, env = {}) {
  const { command, args, ...options } = proxyEntry(site, flags, env);
  return lineClient(command, args, options);
}

/** A listening proxy, with its `url`. */
export async function listening(site, args, { address = "0", env = {} } = {}) {
  const proxy = spawnProxy(site, ["--listen", address, ...args], env);
  const url = await until(() => {
    if (proxy.child.exitCode !== null) throw new Error(proxy.stderr);
    return /Listening on (\S+)/.exec(proxy.stderr)?.[1];
  });
  return Object.assign(proxy, { url });
}

/** Sends exactly these headers and bytes. `begun` resolves at the response's head, and `done` at its end. */
export function send(url, { method = "POST", headers = {}, body = undefined, ...options } = {}) {
  const all = { accept: "application/json, text/event-stream", "content-type": "application/json", ...headers };
  const request = (url.startsWith("https") ? https : http).request(url, {
    method,
    headers: Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
    agent: false,
    ...options,
  });
  const call = { text: "", events: [], messages: [], abort: () => request.destroy() };
  const parser = createParser({
    onEvent(event) {
      call.events.push(event);
      if (event.data) call.messages.push(JSON.parse(event.data));
    },
  });
  call.begun = new Promise((resolve) => request.on("response", resolve));
  call.done = new Promise((resolve) => {
    request.on("error", (error) => resolve(Object.assign(call, { error })));
    request.on("response", (response) => {
      const streamed = response.headers["content-type"] === "text/event-stream";
      Object.assign(call, { status: response.statusCode, headers: response.headers });
      response.setEncoding("utf8").on("error", () => {});
      response.on("data", (chunk) => {
        call.text += chunk;
        if (streamed) parser.feed(chunk);
      });
      response.on("close", () => {
        if (!streamed && call.text) call.messages.push(JSON.parse(call.text));
        resolve(Object.assign(call, { reply: call.messages.at(-1) }));
      });
    });
  });
  onTestFinished(call.abort);
  request.end(body?.constructor === Object ? JSON.stringify({ jsonrpc: "2.0", ...body }) : body);
  return call;
}

export function modern(url, method, params = {}, { id = 1, headers = {}, ...options } = {}) {
  return send(url, {
    headers: { "mcp-protocol-version": MODERN, "mcp-method": method, "mcp-name": params.name, ...headers },
    body: { id, method, params: { ...params, _meta: { ...META, ...params._meta } } },
    ...options,
  });
}

/** An open legacy session, spoken to by hand. */
export async function session(url, protocolVersion = LEGACY) {
  const opened = await send(url, { body: { id: 0, method: "initialize", params: { ...OPENING, protocolVersion } } })
    .done;
  const own = { "mcp-session-id": opened.headers["mcp-session-id"], "mcp-protocol-version": protocolVersion };
  const post = (body, headers = {}) => send(url, { headers: { ...own, ...headers }, body });
  await post({ method: "notifications/initialized" }).done;
  return {
    post,
    call: (id, name, args, _meta = undefined) =>
      post({ id, method: "tools/call", params: { name, arguments: args, _meta } }),
    get: (lastEventId = undefined) => send(url, { method: "GET", headers: { ...own, "last-event-id": lastEventId } }),
    end: () => send(url, { method: "DELETE", headers: own }).done,
  };
}
