// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the syntax of --header
import fc from "fast-check";
import { expect, test } from "vitest";
import { RawMessage } from "../../../src/doors/mcp/raw-message.ts";
import { asLine } from "../../../src/doors/mcp-http/line-body.ts";
import { Backlog } from "../../../src/doors/mcp-http/listen/backlog.ts";
import { httpProxy } from "../../../src/doors/mcp-http/listen/proxy.ts";
import { headersOf, mismatch } from "../../../src/doors/mcp-http/mirror.ts";
import { readHeaders, readServerUrl } from "../../../src/doors/mcp-http/remote/target.ts";
import { mirroredArguments, ToolCatalog } from "../../../src/doors/mcp-http/tool-catalog.ts";

test("an address that others can reach needs both TLS and a token", () => {
  for (const given of [{}, { listenTokenFile: "token" }, { tlsCert: "cert", tlsKey: "key" }])
    expect(() => httpProxy({ listen: "192.0.2.1:8931", ...given })).toThrow("Other machines can reach");
});

test("plain HTTP is for loopback only, and no message quotes a secret", () => {
  for (const url of ["http://localhost:1/mcp", "http://[::1]/", "http://127.1/", "https://example.com/mcp"])
    expect(readServerUrl(url)).toBeInstanceOf(URL);
  for (const url of [
    "http://example.com/hush",
    "http://localhost.example.com/?hush",
    "https://a:hush@example.com",
    "hush",
  ])
    expect(() => readServerUrl(url)).toThrow(/^(?!.*hush)/);
});

test("headers take values from the environment, and a bad one is refused unquoted", () => {
  const env = { KEY: "hush\n", BROKEN: "hush\r\nX: y" };
  expect(readHeaders(["Authorization: Bearer ${KEY}", "X-Team:a:b$"], env)).toEqual({
    authorization: "Bearer hush",
    "x-team": "a:b$",
  });
  for (const line of ["hush", "A: ${UNSET}", "A: ${BROKEN}", "A: ${hush", "Authorization: Bearer ", "Mcp-Name: hush"])
    expect(() => readHeaders([line], env)).toThrow(/^(?!.*hush).*header/);
});

test("a mirrored header matches its own value and no other", () => {
  const value = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string(),
    fc.constant("=?base64?YQ==?="),
    fc.integer(),
    fc.boolean(),
  );
  const property = fc.property(value, value, (sent, other) => {
    const headers = headersOf([["h", sent]]);
    expect(headers.h).toMatch(/^[!-~](?:[\t -~]*[!-~])?$/);
    expect(mismatch([["h", sent]], headers)).toBeUndefined();
    if (String(sent) !== String(other)) expect(mismatch([["h", other]], headers)).toBeDefined();
  });
  fc.assert(property, { seed: 1 });
  expect(mismatch([["h", 42]], { h: "42.0" })).toBeUndefined();
});

test("only a plain property may be marked for a header", () => {
  const marked = (mark = "A", type = "string") => ({ type, "x-mcp-header": mark });
  const nested = { properties: { a: { properties: { b: marked() } }, "x-mcp-header": { default: marked() } } };
  expect(mirroredArguments(nested)).toEqual([{ header: "mcp-param-a", path: ["a", "b"] }]);
  for (const schema of [
    { properties: { a: marked("A"), b: marked("a") } },
    { properties: { a: marked("A B") } },
    { properties: { a: marked("A", "number") } },
    { properties: { a: { items: marked() } } },
    { anyOf: [{ properties: { a: marked() } }] },
    { $defs: { a: marked() } },
  ])
    expect(mirroredArguments(schema)).toBeUndefined();
});

test("a body made into a line, and given a new id, means what it meant", () => {
  const property = fc.property(fc.jsonValue({ stringUnit: "binary" }), (params) => {
    const text = JSON.stringify({ params: { id: 1, params }, id: "é" }, null, "\r\n ");
    const line = new RawMessage(asLine(Buffer.from(text))).with([["id"], "7"]).toString();
    expect(line).toMatch(/^[^\r\n]*\n$/);
    expect(JSON.parse(line)).toEqual({ ...JSON.parse(text), id: 7 });
  });
  fc.assert(property, { seed: 1 });
});

test("a backlog is bounded, and chatter does not push out a reply that was never sent", () => {
  const backlog = new Backlog();
  const line = Buffer.alloc(1 << 20);
  backlog.add({ stream: 1, serial: 1, line }, false);
  for (let serial = 2; serial < 100; serial++) backlog.add({ stream: 0, serial, line }, true);
  expect([backlog.replay(0, 0).length, backlog.replay(1, 0).length]).toEqual([8, 1]);
});

test.each([
  ["an empty cursor", "", [undefined]],
  ["a null cursor", null, [undefined]],
  ["a cursor that leads back to itself", "2", [undefined, "2"]],
])("a list of tools ends at %s", async (_, nextCursor, expected) => {
  const asked = [];
  const catalog = new ToolCatalog(async ({ cursor }) => {
    asked.push(cursor);
    return Buffer.from(JSON.stringify({ id: 1, result: { tools: [{ name: "a" }], nextCursor } }));
  });
  await catalog.mirroredBy({ name: "a" });
  expect(asked).toEqual(expected);
});
