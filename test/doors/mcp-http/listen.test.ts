import { describe, expect, test } from "vitest";
import { isAlive, markerServer, refusalOf } from "../../support/mcp.ts";
import { createSite, until } from "../../support/site.ts";
import { evidence, listening, META, MODERN, modern, OPENING, POLICY, send, session, upstreamArgs } from "./support.ts";

async function withMarker(flags = []) {
  const site = createSite(POLICY);
  const server = markerServer(site);
  const proxy = await listening(site, [...flags, "--", ...server.command]);
  return { site, server, proxy, url: proxy.url };
}

async function withSdk(kind, sdk) {
  const site = createSite(POLICY);
  const files = evidence(site);
  const { url } = await listening(site, await upstreamArgs(kind, sdk, files.folder));
  return { site, files, url };
}

const emitting = (...messages) => ({
  emit: Buffer.from(messages.map((message) => `${JSON.stringify(message)}\n`).join("")).toString("base64"),
});
const LOG = { jsonrpc: "2.0", method: "notifications/message", params: { level: "info", data: "private" } };

describe("several clients", () => {
  test.for(["stdio", "http"])("with one id and one progress token hear only their own, over %s", async (kind) => {
    const { files, url } = await withSdk(kind, "2.x");
    const sessions = await Promise.all([session(url), session(url)]);
    const meta = { progressToken: 7 };
    const calls = [
      ...sessions.map((client, index) => client.call(7, "slow", { file: `c${index}` }, meta)),
      ...Array.from({ length: 20 }, (_, index) =>
        modern(url, "tools/call", { name: "slow", arguments: { file: `c${index + 2}` }, _meta: meta }, { id: 7 }),
      ),
    ];
    await until(() => calls.every(({ messages }) => messages.length > 0));
    const cancellation = { method: "notifications/cancelled", params: { requestId: 7, _meta: META } };
    expect((await send(url, { headers: { "mcp-protocol-version": MODERN }, body: cancellation }).done).status).toBe(
      202,
    );
    files.release();
    for (const [index, call] of calls.entries()) {
      expect((await call.done).messages).toMatchObject([
        { method: "notifications/progress", params: { progressToken: 7, message: `c${index}` } },
        { id: 7, result: { content: [{ text: `c${index}` }] } },
      ]);
      expect(files.count(`c${index}`)).toBe(1);
    }
  });

  test("get nothing that a shared server sends without saying whose it is", async () => {
    const { url, server } = await withMarker();
    const waiting = modern(url, "tools/call", { name: "read", arguments: { hang: true }, _meta: { progressToken: 1 } });
    await until(() => server.effects().length === 1);
    const strays = emitting(
      LOG,
      { jsonrpc: "2.0", method: "notifications/progress", params: { progressToken: 1, progress: 1 } },
      { jsonrpc: "2.0", id: 1, result: {} },
      { jsonrpc: "2.0", id: 1, method: "roots/list" },
    );
    const { messages } = await modern(url, "tools/call", { name: "read", arguments: strays }).done;
    expect(messages).toMatchObject([{ id: 1, result: { resultType: "complete" } }]);
    expect(waiting.text).toBe("");
  });

  test("each hear of a policy change under their own subscription id", async () => {
    const { site, url } = await withSdk("stdio", "2.x");
    await modern(url, "tools/list").done;
    const listen = (id) => modern(url, "subscriptions/listen", { notifications: { toolsListChanged: true } }, { id });
    const streams = [listen(1), listen(1), listen("two")];
    await until(() => streams.every(({ messages }) => messages.length === 1));
    site.setPolicy({ tools: { write: "allow" } });
    await until(() => streams.every(({ messages }) => messages.length === 2));
    const heard = streams.map(({ messages }) =>
      messages.map(({ params }) => params._meta["io.modelcontextprotocol/subscriptionId"]),
    );
    expect(heard).toEqual([
      [1, 1],
      [1, 1],
      ["two", "two"],
    ]);
  });
});

describe("bodies", () => {
  test("keep their numbers and bytes when pretty-printed, in both styles", async () => {
    const { url, server } = await withMarker();
    const args = '{ "order": 1234567890123456789, "price": 1.10, "note": "\\u00f1日\\n" }';
    const pretty = (meta) =>
      `\ufeff{\r\n  "jsonrpc": "2.0",\r\n  "id": 9007199254740993,\n  "method": "tools/call",\r  "params": {\n"name": "write", "arguments": ${args}${meta}\n}\n}\n`;
    const headers = { "mcp-protocol-version": MODERN, "mcp-method": "tools/call", "mcp-name": "write" };
    const stateless = await send(url, { headers, body: pretty(`, "_meta": ${JSON.stringify(META, null, 2)}`) }).done;
    expect(stateless.text).toMatch(/"id": *9007199254740993,"result"/);
    (await session(url)).post(pretty("").replace("9007199254740993", "1"));
    await until(() => server.effects().length === 2);
    expect(server.received().toString().split(args)).toHaveLength(3);
    expect(server.received().includes("\r")).toBe(false);
  });

  test("that are unreadable, or two messages, reach no server", async () => {
    const { site, url, server } = await withMarker();
    const client = await session(url);
    const call = (name) => `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}"}}`;
    const bodies = [
      `{"jsonrpc":"2.0","method":"notifications/x"}\n${call("drop_table")}`,
      call("wri\nte"),
      `[${call("write")}]`,
      call("write").replace('"name"', '"name":"drop_table","name"'),
      Buffer.from(call("write\xff"), "latin1"),
      "",
    ];
    for (const body of bodies) {
      const { status, reply } = await client.post(body).done;
      expect([status, refusalOf(reply)]).toEqual([400, ["bad_request"]]);
    }
    const nested = `{"jsonrpc":"2.0","id":2,"method":"ping","params":{"inner":\n${call("drop_table")}\n}}`;
    expect((await client.post(nested).done).reply).toMatchObject({ id: 2, result: {} });
    expect(server.effects()).toEqual([]);
    expect((await site.rows("log")).filter(({ verdict }) => verdict === "deny")).toHaveLength(bodies.length);
  });

  test("may be large, and are refused at once past the limit", async () => {
    const { url } = await withMarker();
    const client = await session(url);
    const { reply } = await client.call(1, "write", { text: "word ".repeat(1 << 20), size: 20 << 20 }).done;
    expect(reply.result.content[0].text).toHaveLength(20 << 20);
    const response = await client.post("{", { "content-length": (64 << 20) + 1 }).begun;
    expect(response.statusCode).toBe(413);
    expect((await client.call(2, "read", {}).done).status).toBe(200);
  });
});

describe("the modern style", () => {
  test("refuses headers that disagree with the body, and judges the body", async () => {
    const { files, url } = await withSdk("stdio", "2.x");
    const call = async (params, headers) => {
      const { status, reply } = await modern(url, "tools/call", params, { headers }).done;
      return [status, reply.id, reply.error?.code];
    };
    const write = (file, region = undefined) => ({ name: "write", arguments: { file, region } });
    for (const [params, headers] of [
      [{ name: "drop_table", arguments: { file: "bad" } }, { "mcp-name": "write" }],
      [write("bad"), { "mcp-name": undefined }],
      [write("bad"), { "mcp-method": "tools/list" }],
      [write("bad"), { "mcp-protocol-version": "2025-11-25" }],
      [write("bad", "north"), {}],
      [write("bad", "north"), { "mcp-param-region": "south" }],
      [write("bad"), { "mcp-param-region": "south" }],
      [write("bad", "Hello"), { "mcp-param-region": "=?base64?SGVsbG8?=" }],
    ])
      expect(await call(params, headers)).toEqual([400, 1, -32020]);
    const encoded = { "mcp-param-region": "=?base64?SGVsbG8=?=", "mcp-name": "=?base64?d3JpdGU=?=" };
    expect(await call(write("good", "Hello"), encoded)).toEqual([200, 1, undefined]);
    expect([files.count("bad"), files.count("good")]).toEqual([0, 1]);
    expect((await modern(url, "no/such").done).status).toBe(404);
    const _meta = { "io.modelcontextprotocol/protocolVersion": "2099-01-01" };
    const unknown = await call({ ...write("bad"), _meta }, { "mcp-protocol-version": "2099-01-01" });
    expect([unknown, files.count("bad")]).toEqual([[400, 1, -32022], 0]);
  });

  test("takes a disconnect as a cancellation, which a late approval does not undo", async () => {
    const { site, files, url } = await withSdk("stdio", "2.x");
    const call = (name, file) => modern(url, "tools/call", { name, arguments: { file } });
    const [held, running] = [call("pay", "paid"), call("slow", "slow")];
    const request = await site.nextRequest();
    await until(() => files.count("slow.started"));
    held.abort();
    running.abort();
    await until(() => files.count("slow.cancelled"));
    await site.ok("approve", request.id);
    await call("write", "after").done;
    expect([files.count("paid"), files.count("after")]).toEqual([0, 1]);
  });

  test("starts a server again after it exits", async () => {
    const { url } = await withMarker();
    const call = async (args) => (await modern(url, "tools/call", { name: "read", arguments: args }).done).reply;
    expect((await call({ exit: 3 })).error.message).toBe("The server has exited (code 3).");
    expect((await call({})).result.content).toEqual([{ type: "text", text: "{}" }]);
  });
});

describe("a session", () => {
  test("outlives a disconnect, and gives the reply to its own client only", async () => {
    const { files, url } = await withSdk("http", "1.x");
    const [client, other] = [await session(url), await session(url)];
    const call = client.call(1, "slow", { file: "slow" });
    const { id } = await until(() => call.events[0]);
    expect((await client.call(1, "write", { file: "twin" }).done).status).toBe(400);
    call.abort();
    await call.done;
    files.release();
    await until(() => files.count("slow"));
    expect((await other.get(id).done).messages).toEqual([]);
    expect((await client.get(id).done).messages).toMatchObject([{ id: 1, result: { content: [{ text: "slow" }] } }]);
    expect(["slow", "slow.cancelled", "twin"].map(files.count)).toEqual([1, 0, 0]);
  });

  test("keeps for its GET stream what no other could carry, and replays from an id", async () => {
    const { url } = await withMarker();
    const client = await session(url, "2025-06-18");
    const second = { ...LOG, params: { level: "info", data: "second" } };
    const call = { id: 1, method: "tools/call", params: { name: "read", arguments: emitting(LOG, second) } };
    expect((await client.post(call, { accept: "application/json" }).done).messages).toMatchObject([{ id: 1 }]);
    const stream = client.get();
    await until(() => stream.messages.length === 2);
    // A client this old would fail on an event without data.
    expect(stream.events.map(({ data }) => JSON.parse(data))).toEqual([LOG, second]);
    const resumed = client.get(stream.events[0].id);
    await stream.done;
    await client.end();
    expect((await resumed.done).messages).toEqual([second]);
  });

  test("ends on DELETE, with its server and its held call", async () => {
    const { site, url, server } = await withMarker();
    const client = await session(url);
    const held = client.call(1, "pay", {});
    const request = await site.nextRequest();
    expect((await client.end()).status).toBe(200);
    expect((await held.done).reply.error.message).toBe("The client ended the session.");
    await site.ok("approve", request.id);
    const pid = await server.pid();
    await until(() => !isAlive(pid));
    expect([(await client.call(2, "read", {}).done).status, server.effects()]).toEqual([404, []]);
  });

  test("is one of a bounded number, and ends when idle but not while it listens", async () => {
    const { url, server } = await withMarker(["--max-sessions", "2", "--session-idle", "1s"]);
    const listener = await session(url);
    await listener.get().begun;
    const idler = await session(url);
    const [stream, pid] = [idler.get(), await server.pid()];
    await stream.begun;
    expect((await send(url, { body: { id: 0, method: "initialize", params: OPENING } }).done).status).toBe(503);
    stream.abort();
    await until(() => !isAlive(pid));
    expect((await idler.call(1, "read", {}).done).status).toBe(404);
    expect((await listener.call(1, "read", {}).done).status).toBe(200);
  });

  test("opened after a kill starts no server, and is told why", async () => {
    const { site, url, server, proxy } = await withMarker();
    await site.ok("kill", "agent");
    await until(() => proxy.stderr.includes("killed"));
    const replies = [(await session(url)).call(1, "write", {}), modern(url, "tools/call", { name: "write" })];
    for (const call of replies) expect(refusalOf((await call.done).reply)).toEqual(["killed"]);
    expect(server.received()).toHaveLength(0);
  });

  test("is answered, and its server stopped, when the proxy is told to end", async () => {
    const { url, server, proxy } = await withMarker();
    const call = (await session(url)).call(1, "read", { hang: true });
    await until(() => server.effects().length === 1);
    proxy.child.kill();
    expect((await call.done).reply.error.message).toBe("The proxy is shutting down.");
    expect([await proxy.exited, isAlive(await server.pid())]).toEqual([0, false]);
  });
});

test("a request that is not MCP gets a status that says why", async () => {
  const { url } = await withMarker();
  const client = await session(url);
  const ping = { id: 1, method: "ping" };
  const statuses = await Promise.all(
    [
      send(url, { body: ping }),
      send(url, { body: ping, headers: { "mcp-session-id": "unknown" } }),
      send(url, { method: "GET" }),
      send(url, { method: "DELETE" }),
      send(`${url}x`, { body: ping }),
      client.post(ping, { "content-type": "text/plain" }),
      client.post(ping, { accept: "text/html" }),
      client.post(ping, { "mcp-protocol-version": "1999-01-01" }),
      client.post(ping, { "mcp-protocol-version": MODERN }),
      client.post(ping, { accept: undefined, "content-type": "Application/JSON; charset=utf-8" }),
    ].map(async ({ done }) => (await done).status),
  );
  expect(statuses).toEqual([400, 404, 405, 405, 404, 415, 406, 400, 400, 200]);
});
