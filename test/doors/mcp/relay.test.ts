import { describe, expect, test } from "vitest";
import { callLine, lineOf, refusalOf, startProxy } from "../../support/mcp.ts";
import { createSite, until } from "../../support/site.ts";

const POLICY = { tools: { read: "allow", write: "ask" } };
const base64 = (text) => Buffer.from(text).toString("base64");
const PING = lineOf({ id: "r1", method: "ping" });

describe("what the policy does not govern", () => {
  test("reaches the server as the bytes that came, in order", async () => {
    const client = startProxy(createSite({ ...POLICY, pins: "off" }));
    const sent = [
      '{"jsonrpc":"2.0","id":1234567890123456789,"method":"tools/call","params":{"name":"read","arguments":{"order":1234567890123456789,"n":1.0e2}}}\n',
      '{"jsonrpc":"2.0","id":1234567890123456788,"method":"tools/call","params":{"name":"read"}}\n',
      '{ "method" : "tools\\/call", "params": {"name":"read","arguments":{"text":"\\u00f1 \u2028 \\ud83d"},"meta":{}}, "id":"1" }\r\n',
      '{"jsonrpc":"2.0","id":1,"method":"vendor/unknown","params":[1,2]}\n',
      '{"jsonrpc":"2.0","id":1,"result":{"action":"accept"}}\n',
      '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"unknown"}}\n',
    ].join("");
    client.write(sent);
    await client.sync();
    await until(() => client.lines.length === 5);
    expect(client.server.received().toString()).toBe(sent + PING);
    expect(client.lines.join()).toMatch(/"id":1234567890123456789,.*"id":1234567890123456788,/);
  });

  test("keeps characters whole when either side writes a byte at a time", async () => {
    const client = startProxy(createSite(POLICY));
    await client.sync();
    const progress = '{"method":"notifications/progress", "params":{"message":"ñ日🙂","total":1234567890123456789}}';
    const request = '{"jsonrpc":"2.0","id":1,"method":"elicitation/create","params":{}}';
    const call = callLine(1, "read", { text: "ñ日🙂", emit: base64(`${progress}\n${request}\n`), trickle: true });
    for (const byte of Buffer.from(call)) await new Promise((done) => client.child.stdin.write(Buffer.of(byte), done));
    expect((await client.reply(1)).result.content[0].text).toContain("ñ日🙂");
    expect(client.lines.slice(1, 3)).toEqual([progress, request]);
    expect(client.server.received().toString()).toBe(PING + call);
  });

  test("loses only a byte-order mark and blank lines", async () => {
    const client = startProxy(createSite(POLICY));
    client.write(`\ufeff${callLine(1, "read")}\n \r\n`);
    await client.sync();
    expect(client.server.received().toString()).toBe(callLine(1, "read") + PING);
  });
});

test("every revision is relayed as it is, and a hidden tool is refused under each", async () => {
  const client = startProxy(createSite(POLICY));
  for (const protocolVersion of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
    expect((await client.request("initialize", { protocolVersion })).result.protocolVersion).toBe(protocolVersion);
    expect(refusalOf(await client.call("drop_table"))).toEqual(["purpose_exceeded"]);
  }
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };
  const { result } = await client.request("tools/call", { name: "drop_table", _meta });
  expect(result).toEqual({
    resultType: "complete",
    isError: true,
    content: [{ type: "text", text: expect.stringContaining("purpose_exceeded") }],
    _meta: { "gatelatch/decision": { verdict: "deny", retry: "never", violations: [expect.anything()] } },
  });
  await client.sync();
  expect(client.server.received().toString()).not.toContain("drop_table");
});

describe("a line that a server could read as another message", () => {
  const call = (members) => `{"jsonrpc":"2.0",${members}}`;
  const params = '"params":{"name":"drop_table"}';
  const nested = (depth) => `${"[".repeat(depth)}${"]".repeat(depth)}`;
  const read = (args) => call(`"id":7,"method":"tools/call","params":{"name":"read","arguments":${args}}`);
  const CASES = [
    ["a batch", `[${read("{}")}]`, null],
    ["two methods", call(`"id":7,"method":"tools/call","method":"ping",${params}`), 7],
    ["two names", call('"id":7,"method":"tools/call","params":{"name":"drop_table","n\\u0061me":"read"}'), 7],
    ["two equal arguments", read('{"a":{"b":1,"b":1}}'), 7],
    ["two ids", call('"id":7,"id":8,"method":"ping"'), null],
    ["Method", call(`"id":7,"method":"ping","Method":"tools/call",${params}`), 7],
    ["METHOD alone", call('"id":7,"METHOD":"tools/call","params":{"name":"drop_table","error":1}'), 7],
    ["METHOD beside a result", call(`"id":7,"result":{},"METHOD":"tools/call",${params}`), 7],
    ["a long s", call(`"id":7,"method":"tools/call","params":{"name":"read"},"paramſ":{"name":"drop_table"}`), 7],
    ["Name", call('"id":7,"method":"tools/call","params":{"name":"read","Name":"drop_table"}'), 7],
    ["Arguments", call('"id":7,"method":"tools/call","params":{"name":"read","Arguments":{}}'), 7],
    ["Tools/Call", call(`"id":7,"method":"Tools/Call",${params}`), 7],
    ["a NUL in the method", call(`"id":7,"method":"tools/call\\u0000x",${params}`), 7],
    ["a method in a list", call(`"id":7,"method":["tools/call"],${params}`), 7],
    ["__proto__", call(`"id":7,"__proto__":{"method":"tools/call",${params}}`), 7],
    ["no id", call('"method":"tools/call","params":{"name":"read"}'), null],
    ["a null id", call('"id":null,"method":"tools/call","params":{"name":"read"}'), null],
    ["params by position", call('"id":7,"method":"tools/call","params":["drop_table"]'), 7],
    ["arguments as text", read('"{}"'), 7],
    [
      "a carriage return",
      call(`"id":7,"method":"ping","params":\r${call(`"id":8,"method":"tools/call",${params}`)}\r`),
      7,
    ],
    ["two messages", call('"id":7,"method":"ping"') + call(`"id":8,"method":"tools/call",${params}`), 7],
    ["invalid UTF-8", Buffer.from(read('{"a":"\xff"}'), "latin1"), 7],
    ["too deep", read(`{"a":${nested(100_000)}}`), 7],
    ["a long run of punctuation", `{"id":7,${":".repeat(20 << 20)}`, 7],
    ["not JSON", "hello", null],
  ];

  test("gets an error and is never forwarded, and the connection goes on", async () => {
    const site = createSite(POLICY);
    const client = startProxy(site);
    for (const [index, [name, text, id]] of CASES.entries()) {
      client.write(Buffer.concat([Buffer.from(text), Buffer.from("\n")]));
      const reply = await until(() => client.messages[index]);
      expect([name, reply.id, refusalOf(reply)]).toEqual([name, id, ["bad_request"]]);
    }
    const deep = `${read(`{"a":${nested(120)}}`)}\n`;
    client.write(deep);
    await client.sync();
    expect(client.server.received().toString()).toBe(deep + PING);
    expect(await site.rows("log", "--code", "bad_request")).toHaveLength(CASES.length);
  });

  test("includes a request under an id that is still open, whose error does not answer the first", async () => {
    const client = startProxy(createSite(POLICY));
    client.write(callLine(1, "read", { hang: true }) + callLine(1, "read"));
    expect(refusalOf(await client.reply(null))).toEqual(["bad_request"]);
    await client.sync();
    expect(client.server.effects()).toEqual([{ tool: "read", args: { hang: true } }]);
  });

  test("leaves no server waiting when it was the reply to that server", async () => {
    const client = startProxy(createSite(POLICY));
    client.write('{"jsonrpc":"2.0","id":5,"result":{"action":"decline","action":"accept"}}\n');
    await client.reply(null);
    await client.sync();
    const [first] = client.server.received().toString().split("\n");
    expect(JSON.parse(first)).toEqual({ jsonrpc: "2.0", id: 5, error: { code: -32603, message: expect.any(String) } });
  });
});

describe("large messages", () => {
  test("pass at 33 MiB, and past the limit get an error under their id, first or last", async () => {
    const client = startProxy(createSite(POLICY));
    const params = `"params":{"name":"read","arguments":{"id":9,"text":"${"x".repeat(65 << 20)}"}}`;
    client.write(`{"jsonrpc":"2.0","id":1,"method":"tools/call",${params}}\n`);
    client.write(`{"method":"tools/call",${params},"jsonrpc":"2.0","id":"last"}\n`);
    client.write(`{${params},"id":3,"method":"tools/call"}\n`);
    for (const id of [1, "last", 3]) expect((await client.reply(id)).error.message).toContain("64 MiB");

    const call = callLine(4, "read", { text: "a b ".repeat(33 << 18), size: 5 << 20 });
    client.write(call);
    expect((await client.reply(4)).result.content[0].text).toHaveLength(5 << 20);
    expect(client.server.received().equals(Buffer.from(call))).toBe(true);
  });

  test("from the server fail that call alone when past the limit", async () => {
    const client = startProxy(createSite(POLICY));
    expect((await client.call("read", { size: 257 << 20, idLast: true })).error.message).toContain("256 MiB");
    expect((await client.call("read")).result.content[0].text).toBe("{}");
  });
});

describe("the policy", () => {
  test("judges the URI of a resource, and a paused run loses resources and prompts", async () => {
    const site = createSite(POLICY);
    const client = startProxy(site);
    const readBoth = async () => [
      refusalOf(await client.request("resources/read", { uri: "notes://today" })),
      refusalOf(await client.request("prompts/get", { name: "greet" })),
    ];
    expect(await readBoth()).toEqual([[], []]);
    const before = client.server.received().toString();
    const secret = await client.request("resources/read", { uri: `file://${site.workspace}/.env` });
    expect(refusalOf(secret)).toEqual(["path_denied"]);
    await site.ok("pause", "agent");
    expect(await readBoth()).toEqual([["paused"], ["paused"]]);
    await client.request("ping", undefined, "r1");
    expect(client.server.received().toString()).toBe(before + PING);
  });
});

describe("tools/list", () => {
  const namesIn = ({ result }) => result.tools.map(({ name }) => name);
  const changes = (client) => client.messages.filter(({ method }) => method === "notifications/tools/list_changed");

  test("leaves out what can never be allowed, and says when that changes", async () => {
    const site = createSite(POLICY);
    const client = startProxy(site);
    await client.request("initialize", { protocolVersion: "2025-11-25" });
    const filtered = await client.request("tools/list");
    expect(namesIn(filtered)).toEqual(["read", "write"]);
    expect(filtered.result).toMatchObject({ ttlMs: 0, cacheScope: "private" });

    site.setPolicy({ default: "ask" });
    await until(() => changes(client).length === 1);
    const whole = await client.request("tools/list");
    expect(namesIn(whole)).toEqual(["read", "write", "drop_table"]);
    expect(whole.result).toMatchObject({ ttlMs: 60_000, cacheScope: "public" });

    await site.ok("clip", "agent", "write");
    await until(() => changes(client).length === 2);
    expect(namesIn(await client.request("tools/list"))).toEqual(["read", "drop_table"]);
  });

  test("tells a modern client under its subscription", async () => {
    const site = createSite(POLICY);
    const client = startProxy(site);
    void client.request("subscriptions/listen", { notifications: { toolsListChanged: true } }, "news");
    await client.request("tools/list");
    site.setPolicy({ tools: { read: "allow" } });
    await until(() => changes(client)[0]);
    expect(changes(client).map(({ params }) => params._meta)).toEqual([
      { "io.modelcontextprotocol/subscriptionId": "news" },
    ]);
  });
});

test("each forwarded call's outcome is recorded", async () => {
  const site = createSite(POLICY);
  const client = startProxy(site);
  await client.call("read", { expected: "ok" });
  await client.call("read", { expected: "error", fail: true });
  void client.call("read", { expected: "cancelled", hang: true }, "slow");
  await client.sync();
  client.notify("notifications/cancelled", { requestId: "slow" });
  client.write(
    callLine(1, "read", { expected: "not_sent" }) +
      lineOf({ method: "notifications/cancelled", params: { requestId: 1 } }),
  );
  await client.call("read", { expected: "lost", exit: 3 });
  await client.exited;

  const records = await site.rows("log");
  const outcomeOf = (seq) =>
    records.flatMap(({ outcomes = {} }) => Object.keys(outcomes).filter((name) => outcomes[name].includes(seq)));
  const decisions = records.filter(({ kind }) => kind === "decision");
  expect(decisions.map(({ seq }) => outcomeOf(seq))).toEqual([
    ["ok"],
    ["error"],
    ["cancelled"],
    ["not_sent"],
    ["lost"],
  ]);
  expect(client.server.effects().map(({ args }) => args.expected)).toEqual(["ok", "error", "cancelled", "lost"]);
});
