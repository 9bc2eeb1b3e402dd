import { expect, test } from "vitest";
import { CallError, toCall } from "../../src/base/to-call.ts";
import { readClientMessage } from "../../src/doors/mcp/client-message.ts";

const params = { name: "pay", arguments: { amount: 5 } };
const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params };

test.each([
  [params],
  [{ tool: "pay", args: { amount: 5 } }],
  [{ ...params, task: "a label", note: "another" }],
  [request],
  [{ method: "tools/call", params: { ...params, _meta: { progressToken: 1 } } }],
])("%j is a call", (value) => {
  const settings = { server: "bank", cwd: "/ws", context: { user: 7 } };
  expect(toCall({ ...value, ...settings })).toEqual({ tool: "pay", args: { amount: 5 }, ...settings });
});

test("only a request can be one of the protocol's own reads", () => {
  const args = { uri: "file:///a" };
  expect(toCall({ method: "resources/read", params: args })).toEqual({ tool: "resources/read", args, builtIn: true });
  expect(toCall({ tool: "resources/read", args, builtIn: true }).builtIn).toBeUndefined();
});

test.each([
  [{ name: "pay", argumnets: { amount: 5 } }, "looks like `arguments`"],
  [{ name: "pay", input: { amount: 5 } }, "`input` and no `arguments`"],
  [{ name: "pay", amount: 5 }, "`amount` and no `arguments`"],
  [{ ...params, sever: "bank" }, "looks like `server`"],
  [{ ...params, args: {} }, "both"],
  [{ name: "pay", arguments: '{"amount":5}' }, "not an object"],
  [{ ...params, cwd: "src" }, "relative"],
  [{ ...request, params: { name: "pay", args: { amount: 5 } } }, "`args`"],
  [{ ...request, params: { ...params, cwd: "/ws" } }, "beside `params`"],
  [{ ...request, method: "tools/list" }, "`method`"],
])("%j is refused", (value, words) => {
  expect(() => toCall(value)).toThrow(words);
});

test.each([
  [[request]],
  [{ ...request, id: undefined }],
  [{ ...request, id: null }],
  [{ ...request, result: {} }],
  [{ ...request, Params: {} }],
  [{ ...request, "id\0x": 2 }],
  [{ ...request, ["__proto__"]: {} }],
  [{ ...request, method: "Tools/Call" }],
  [{ ...request, params: { ...params, NAME: "other" } }],
  [{ ...request, params: { ...params, argumentſ: {} } }],
  [{ ...request, params: { name: "pay", arguments: [] } }],
  [{ ...request, params: { name: 5 } }],
])("%j is refused, as it is by the proxy", (value) => {
  const text = JSON.stringify(value);
  expect(readClientMessage(Buffer.from(`${text}\n`))).toHaveProperty("problem");
  expect(() => toCall(JSON.parse(text))).toThrow(CallError);
});
