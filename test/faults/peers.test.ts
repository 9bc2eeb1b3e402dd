import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { listening, META, MODERN, modern, serve, spawnProxy } from "../doors/mcp-http/support.ts";
import { callLine, markerServer, refusalOf, startProxy } from "../support/mcp.ts";
import { createSidecar } from "../support/sidecar.ts";
import { createSite, jsonLines, until } from "../support/site.ts";
import { IS_LONG, peakOf, report } from "./support.ts";

// Floods and stalls over stdio are in test/doors/mcp/process.test.ts.

const MiB = 1 << 20;
const POLICY = { tools: { "*": "allow" }, pins: "off", secrets: "off", results: "off", run: { halt: "off" } };
/** How much a flood offers, and the most that a process may hold meanwhile, in MiB. */
const [FLOOD, CEILING] = [IS_LONG ? 4096 : 288, 1024];
const PIECE = 16;
const PADDING = Buffer.alloc(PIECE * MiB, " ");

async function dial(url) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  return socket;
}

function head(url, length, headers) {
  const { host, pathname } = new URL(url);
  const all = { host, "content-type": "application/json", "content-length": length, ...headers };
  return `POST ${pathname} HTTP/1.1\r\n${Object.entries(all)
    .map(([name, value]) => `${name}: ${value}\r\n`)
    .join("")}\r\n`;
}

const write = (stream, bytes) => new Promise((resolve) => stream.write(bytes, resolve));

/** Waits until the process has read `least` MiB and stopped, holds it to the ceiling, and says how many MiB it has read. */
async function expectBounded(name, { child }, least = 0) {
  const samples = [];
  await until(() => {
    samples.unshift(Math.floor(/rchar: (\d+)/.exec(readFileSync(`/proc/${child.pid}/io`, "utf8"))[1] / MiB));
    return samples[0] >= least && samples[0] === samples[30];
  }, 50_000);
  report(name, { read: samples[0], peak: peakOf(child) });
  expect(peakOf(child)).toBeLessThan(CEILING);
  return samples[0];
}

const MIRRORED = { "mcp-protocol-version": MODERN, "mcp-method": "tools/call", "mcp-name": "read" };
const modernCall = (args) => callLine(1, "read", args, { _meta: META });

const HTTP_DOORS = {
  async "--listen"(flags = []) {
    const site = createSite(POLICY);
    const server = markerServer(site, { flags });
    const { url, child } = await listening(site, ["--", ...server.command]);
    const works = async () => (await modern(url, "tools/call", { name: "read", arguments: {} }).done).reply.result;
    return { site, child, url, headers: MIRRORED, body: modernCall({}), works, server };
  },
  async "the sidecar"() {
    const { site, serve, url, agent } = await createSidecar(POLICY);
    const headers = { authorization: `Bearer ${agent.token}` };
    const works = async () => (await agent.admit("read")) === "allow";
    return { site, child: serve.child, url: `${url}/v1/admit`, headers, body: '{"tool":"read","args":{}}', works };
  },
};

describe.runIf(process.platform === "linux").each(Object.keys(HTTP_DOORS))("a client of %s", (name) => {
  test("that stalls or dies mid-message gets no call, and holds up nobody", async () => {
    const { site, url, headers, body, works } = await HTTP_DOORS[name]();
    // The body is whole JSON, and one byte short of what was promised.
    const request = head(url, body.length + 1, headers) + body;
    for (const end of ["stall", "end", "destroy", "resetAndDestroy"]) {
      for (const length of [10, request.length - 5, request.length]) {
        const socket = await dial(url);
        await write(socket, request.slice(0, length));
        socket[end]?.();
      }
    }
    expect(await works()).toBeTruthy();
    expect(await site.rows("log", "--verdict", "allow")).toHaveLength(1);
  });

  test("that leaves many large bodies unfinished takes bounded memory, and gives it back", async () => {
    const door = await HTTP_DOORS[name]();
    const sockets = [];
    for (let sent = 0; sent < FLOOD; sent += PIECE) {
      const socket = await dial(door.url);
      socket.write(head(door.url, PADDING.length + 1, door.headers));
      await write(socket, PADDING);
      sockets.push(socket);
    }
    await expectBounded(`${name}, unfinished bodies`, door);
    await until(() => sockets.some((socket) => /^HTTP\/1.1 503/.test(socket.read())));
    expect(await door.works()).toBeTruthy();
    for (const socket of sockets) socket.destroy();
    await until(async () => {
      const socket = await dial(door.url);
      socket.write(head(door.url, door.body.length + PADDING.length, door.headers) + door.body);
      socket.write(PADDING);
      return /^HTTP\/1.1 200/.test((await once(socket, "data"))[0]);
    });
  });

  test("that sends requests without end on one connection, and reads nothing, takes bounded memory", async () => {
    const door = await HTTP_DOORS[name]();
    const socket = await dial(door.url);
    const many = Buffer.from((head(door.url, door.body.length, door.headers) + door.body).repeat(1000));
    for (let sent = 0; sent < (IS_LONG ? 1000 : 5); sent++) socket.write(many);
    await expectBounded(`${name}, pipelined requests`, door);
    socket.destroy();
    await until(() => door.works().catch(() => false));
  });
});

describe.runIf(process.platform === "linux")("--listen", () => {
  test("takes bounded memory when clients do not read their replies, and loses none", async () => {
    const door = await HTTP_DOORS["--listen"]();
    const body = modernCall({ size: PIECE * MiB });
    const sockets = await Promise.all(Array.from({ length: Math.min(FLOOD, 512) / PIECE }, () => dial(door.url)));
    for (const socket of sockets)
      socket.write(head(door.url, body.length, { ...MIRRORED, connection: "close" }) + body);
    await until(() => door.server.effects().length === sockets.length);
    await Promise.race(sockets.map((socket) => once(socket, "readable")));
    expect(await expectBounded("--listen, unread replies", door, 128)).toBeLessThan(200);
    const lengthOf = (socket) => socket.reduce((length, chunk) => length + chunk.length, 0);
    expect(Math.min(...(await Promise.all(sockets.map(lengthOf))))).toBeGreaterThan(PIECE * MiB);
  });
});

describe.runIf(process.platform === "linux")("a server behind --url", () => {
  const EVENTS = { "content-type": "text/event-stream" };
  const JSON_TYPE = { "content-type": "application/json" };
  async function proxyTo(handle) {
    const [site, server] = [createSite(POLICY), await serve(handle)];
    return Object.assign(spawnProxy(site, ["--url", server.url]), { site, server });
  }

  test("that dies mid-message fails that call alone, which is not repeated", async () => {
    const client = await proxyTo(({ body: { id, params } }, response) => {
      const reply = JSON.stringify({ jsonrpc: "2.0", id, result: {} });
      if (params.name === "whole") return response.writeHead(200, JSON_TYPE).end(reply);
      const [type, text] = params.name === "json" ? [JSON_TYPE, reply.slice(0, -3)] : [EVENTS, `data: ${reply}`];
      return response.writeHead(200, type).write(text, () => response.destroy());
    });
    for (const tool of ["json", "event"]) expect((await client.call(tool)).error.message).toMatch(/may have run/);
    expect(await client.call("whole")).toMatchObject({ result: {} });
    expect(client.server.seen).toHaveLength(3);
  });

  test("that stalls takes bounded memory however much is sent, and kill still answers", async () => {
    const client = await proxyTo((request) => Object.assign(request, { text: "", body: undefined }));
    const first = client.call("read");
    for (let id = 0; id < FLOOD / PIECE; id++) {
      for (const part of [callLine(id, "read").trim(), PADDING, "\n"]) client.write(part);
    }
    await until(() => client.server.seen.length > 128 / PIECE);
    expect(await expectBounded("--url, stalled server", client, 128)).toBeLessThan(200);
    await client.site.ok("kill", "agent");
    expect(refusalOf(await first)).toEqual(["killed"]);
  });

  test.for([
    ["a body", JSON_TYPE, ""],
    ["an event", EVENTS, "data: "],
  ])("that sends %s without end is cut off", async ([name, type, start]) => {
    const client = await proxyTo(async (_, response) => {
      response.writeHead(200, type).write(start);
      const closed = once(response, "close");
      while (!response.destroyed) await Promise.race([write(response, PADDING), closed]);
    });
    expect((await client.call("read")).error.message).toMatch(/over Gatelatch's limit/);
    await expectBounded(`--url, ${name} without end`, client);
  });

  test("that floods a client which does not read takes bounded memory", async () => {
    const event = `data: {"jsonrpc":"2.0","method":"notifications/message","params":{"data":"${"x".repeat(MiB)}"}}\n\n`;
    const client = await proxyTo(async (_, response) => {
      response.writeHead(200, EVENTS);
      for (let sent = 0; sent < FLOOD && !response.destroyed; sent++) await write(response, event);
    });
    client.child.stdout.pause();
    void client.call("read");
    await until(() => client.server.seen.length > 0);
    expect(await expectBounded("--url, flood of events", client, 16)).toBeLessThan(64);
  });
});

describe("over stdio", () => {
  test("a client that dies mid-message has that part neither run nor forwarded", async () => {
    const client = startProxy(createSite(POLICY));
    await client.call("read");
    client.write(callLine(2, "write", { path: "notes" }).slice(0, -8));
    await client.close();
    expect(client.server.effects()).toEqual([{ tool: "read", args: {} }]);
    expect(client.server.received().toString()).not.toContain("write");
  });

  test("a server that dies mid-message leaves every call with an error, on a line of its own", async () => {
    const client = startProxy(createSite(POLICY));
    const output = text(client.child.stdout.removeAllListeners("data"));
    const cut = '{"jsonrpc":"2.0","id":1,"result":{"content":[{"ty';
    client.write(callLine(1, "read", { emit: Buffer.from(cut).toString("base64"), hang: true }));
    await until(() => client.server.effects().length === 1);
    client.write(callLine(2, "read", { exit: 3 }));
    const replies = jsonLines((await output).replace(`${cut}\n`, ""));
    expect(replies.map(({ id, error }) => [id, typeof error.message])).toEqual([
      [1, "string"],
      [2, "string"],
    ]);
    expect(await client.exited).toBe(1);
  });
});
