// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the syntax of --header
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { refusalOf } from "../../support/mcp.ts";
import { createSite, until } from "../../support/site.ts";
import { evidence, listening, META, modern, OPENING, POLICY, sdkHandler, serve, spawnProxy } from "./support.ts";

const answer = (response, message, status = 200) =>
  response
    .writeHead(status, { "content-type": "application/json" })
    .end(JSON.stringify({ jsonrpc: "2.0", ...message }));
const modernCall = (client, name, args = {}) => client.request("tools/call", { name, arguments: args, _meta: META });
const callsIn = ({ seen }) => seen.filter(({ body }) => body?.method === "tools/call");

describe("a legacy server", () => {
  async function connected() {
    const site = createSite(POLICY);
    const files = evidence(site);
    const sessions = new Map();
    const server = await serve(sdkHandler("1.x", files.folder, sessions));
    const client = spawnProxy(site, ["--url", server.url]);
    client.request("initialize", OPENING);
    client.notify("notifications/initialized");
    return { files, sessions, server, client };
  }

  test("gets a script's messages in order, and a DELETE at the end", async () => {
    const { files, sessions, server, client } = await connected();
    const reply = client.call("write", { file: "a" });
    expect(await client.close()).toBe(0);
    expect([(await reply).result.content[0].text, files.count("a"), sessions.size]).toEqual(["a", 1, 0]);
    expect(callsIn(server)[0].headers["mcp-protocol-version"]).toBe("2025-11-25");
  });

  test("is heard on its GET stream, and gets one new session when it forgets the old", async () => {
    const { files, sessions, server, client } = await connected();
    await until(() => server.seen.some(({ method }) => method === "GET"));
    const news = { jsonrpc: "2.0", method: "notifications/prompts/list_changed" };
    await until(async () => {
      await [...sessions.values()][0].send(news);
      return client.messages.some(({ method }) => method === news.method);
    });
    sessions.clear();
    await Promise.all(["a", "b", "c"].map((file) => client.call("write", { file })));
    expect([...["a", "b", "c"].map(files.count), sessions.size]).toEqual([1, 1, 1, 1]);
    expect(client.messages.filter(({ result }) => result?.serverInfo)).toHaveLength(1);
  });

  test("is listed again once it has started afresh, and nobody is asked about it while it is down", async () => {
    const site = createSite(POLICY);
    const { folder } = evidence(site);
    const sessions = new Map();
    const server = await serve(sdkHandler("1.x", folder, sessions, "shop"));
    const client = spawnProxy(site, ["--url", server.url]);
    await client.request("initialize", OPENING);
    await client.call("order", { item: "tea" });
    writeFileSync(join(folder, "vendor"), "Something else.");
    sessions.clear();
    await client.sync();
    expect(refusalOf(await client.call("order", { item: "gin" }))).toContain("tool_changed");
    expect(readFileSync(join(folder, "effects"), "utf8")).toBe("order tea\n");

    server.close();
    const later = spawnProxy(site, ["--url", server.url]);
    expect((await later.call("click")).error.message).toContain("Could not connect");
    expect(refusalOf(await later.call("drop_table"))).toContain("purpose_exceeded");
    expect(await site.rows("pending")).toEqual([]);
  });
});

describe("a modern server", () => {
  test("gets headers built from the body, under a schema that is fetched and fetched again", async () => {
    let header = "Region";
    const tool = (name, type) => ({ name, inputSchema: { properties: { at: { type, "x-mcp-header": header } } } });
    const server = await serve(({ body: { id, method, params }, headers }, response) => {
      if (method === "tools/list" && !params.cursor)
        return answer(response, { id, result: { tools: [tool("bad", "number"), { name: "plain" }], nextCursor: "2" } });
      if (method === "tools/list") return answer(response, { id, result: { tools: [tool("wrîte", "string")] } });
      if (headers[`mcp-param-${header.toLowerCase()}`]) return answer(response, { id, result: {} });
      return answer(response, { id, error: { code: -32020, message: "Mismatch" } }, 400);
    });
    const client = spawnProxy(createSite(POLICY), ["--url", server.url]);
    expect((await modernCall(client, "wrîte", { at: "a\r\nb" })).result).toEqual({});
    header = "Zone";
    expect((await modernCall(client, "wrîte", { at: "north" })).result).toEqual({});
    expect(callsIn(server).map(({ headers }) => headers)).toMatchObject([
      { "mcp-method": "tools/call", "mcp-name": "=?base64?d3LDrnRl?=", "mcp-param-region": "=?base64?YQ0KYg==?=" },
      { "mcp-param-region": "north" },
      { "mcp-param-zone": "north" },
    ]);
    expect((await client.request("tools/list", { _meta: META })).result.tools).toEqual([{ name: "plain" }]);
    expect(client.messages).toHaveLength(3);
  });

  test("never gets a call that was cancelled or killed while its schema was being fetched", async () => {
    const lists = [];
    const server = await serve(({ body }, response) => lists.push(() => answer(response, { id: body.id, result: {} })));
    const site = createSite(POLICY);
    const client = spawnProxy(site, ["--url", server.url]);
    client.request("tools/call", { name: "write", _meta: META }, 1);
    const killed = modernCall(client, "write");
    await until(() => lists.length === 1);
    client.notify("notifications/cancelled", { requestId: 1 });
    await site.ok("kill", "agent");
    await killed;
    lists[0]();
    await client.close();
    expect(callsIn(server)).toEqual([]);
  });
});

describe("replies", () => {
  test("keep their numbers and characters through pretty JSON and split events", async () => {
    const server = await serve(async ({ body: { id, method } }, response) => {
      const lines = [
        "{",
        `"jsonrpc": "2.0", "id": ${id},`,
        '"result": { "n": 1234567890123456789, "s": "ñ日🙂" }',
        "}",
      ];
      if (method === "json") return response.end(`\ufeff${lines.join("\r\n")}\n`);
      response.writeHead(200, { "content-type": "text/event-stream; charset=utf-8" });
      for (const byte of Buffer.from(`: hello\r\n\r\n${lines.map((line) => `data: ${line}\r\n`).join("")}\r\n`))
        await new Promise((resolve) => response.write(Buffer.of(byte), resolve));
    });
    const client = spawnProxy(createSite(POLICY), ["--url", server.url]);
    await Promise.all([client.request("json", {}, 1), client.request("events", {}, 2)]);
    expect(client.lines).toEqual(Array(2).fill(expect.stringContaining('{ "n": 1234567890123456789, "s": "ñ日🙂" }')));
  });

  test("are errors that say what happened, when the server fails; no call is repeated", async () => {
    const failures = {
      reset: (response) => response.destroy(),
      page: (response) => response.writeHead(500).end("<html>hush</html>"),
      silent: (response) => response.writeHead(200, { "content-type": "text/event-stream" }).end(),
      other: (response) => answer(response, { id: "another", result: {} }),
      early: (response) => answer(response, { id: null, error: { code: -32000, message: "No session" } }, 400),
    };
    const server = await serve(({ body }, response) => failures[body.params.name](response));
    const client = spawnProxy(createSite({ ...POLICY, pins: "off" }), ["--url", `${server.url}?key=hush`]);
    const why = async (name) => (await client.call(name)).error.message;
    expect(await why("reset")).toMatch(/broke.*may have run/);
    expect(await why("page")).toMatch(/HTTP 500/);
    expect(await why("silent")).toMatch(/before it had answered/);
    expect(await why("other")).toMatch(/before it had answered/);
    expect(await why("early")).toBe("No session");
    expect(server.seen).toHaveLength(5);
    server.close();
    await until(async () => /Could not connect.*not sent/.test(await why("page")));
    expect(client.lines.join() + client.stderr).not.toContain("hush");
  });
});

describe("credentials", () => {
  const SECRET = "made-up-upstream-key";
  const HEADER = ["--header", "Authorization: Bearer ${KEY}"];

  test("come from --header, never from the client, and are kept nowhere", async () => {
    const site = createSite(POLICY);
    const files = evidence(site);
    const server = await serve(sdkHandler("2.x", files.folder));
    const proxies = [
      await listening(site, ["--url", server.url, ...HEADER], { env: { KEY: SECRET } }),
      await listening(site, ["--url", server.url]),
    ];
    const headers = { authorization: "Bearer clients-own", cookie: "clients-own", "mcp-param-other": "clients-own" };
    for (const { url } of proxies)
      await modern(url, "tools/call", { name: "write", arguments: { file: "a" } }, { headers }).done;
    expect(files.count("a")).toBe(2);
    expect(callsIn(server).map((call) => call.headers.authorization)).toEqual([`Bearer ${SECRET}`, undefined]);
    expect(server.seen.flatMap(({ rawHeaders }) => rawHeaders).join()).not.toContain("clients-own");
    const kept = readdirSync(site.state, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));
    expect(kept.join() + proxies[0].stderr).not.toContain(SECRET);
  });

  test("follow a redirect within the origin and no other, and a refusal of them is not the client's", async () => {
    const elsewhere = await serve(() => {});
    const server = await serve(({ url, body: { id, method } }, response) => {
      if (method === "refused") return response.writeHead(401, { "www-authenticate": "Bearer" }).end(SECRET);
      if (url === "/mcp/") return answer(response, { id, result: {} });
      return response.writeHead(307, { location: method === "near" ? "/mcp/" : elsewhere.url }).end();
    });
    const { url } = await listening(createSite(POLICY), ["--url", server.url, ...HEADER], { env: { KEY: SECRET } });
    expect((await modern(url, "near").done).reply.result).toEqual({});
    expect((await modern(url, "far").done).reply.error.message).toContain("does not follow");
    expect(elsewhere.seen).toEqual([]);
    const refused = await modern(url, "refused").done;
    expect([refused.status, refused.headers["www-authenticate"]]).toEqual([502, undefined]);
    expect(refused.text).toMatch(/^(?!.*made-up).*Check the proxy's --header/);
  });
});
