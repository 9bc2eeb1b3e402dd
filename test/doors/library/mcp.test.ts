import { Client as Client2, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js";
import { InMemoryTransport as Pair1 } from "@modelcontextprotocol/sdk/inMemory.js";
import { Server as Server1 } from "@modelcontextprotocol/sdk/server/index.js";
import { McpServer as McpServer1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CreateTaskResultSchema } from "@modelcontextprotocol/sdk/types.js";
import {
  createMcpHandler,
  inputRequired,
  McpServer as McpServer2,
  InMemoryTransport as Pair2,
} from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { guardServer, pinServer } from "../../../src/doors/library/adapters/mcp.ts";
import { madeUp } from "../../engine/secrets/made-up.ts";
import { codesOf } from "../../support/site.ts";
import { BILLING, endless, failureOf, openSite } from "./support.ts";

const INFO = { name: "bank", version: "1" };
const schema = z.object({ amount: z.number() });
const said = (text) => ({ content: [{ type: "text", text }] });
const pay = (amount) => ({ name: "pay", arguments: { amount } });
const refusalCodes = (result) => result.isError && codesOf(result._meta["gatelatch/decision"]);

async function link(Client, Pair, server) {
  const [near, far] = Pair.createLinkedPair();
  const client = new Client(INFO);
  onTestFinished(() => client.close());
  await Promise.all([server.connect(far), client.connect(near)]);
  return client;
}

/** The client's `fetch` is the handler itself, so no socket is opened. */
async function modernClient(makeServer, options = {}) {
  const handler = createMcpHandler(makeServer);
  const client = new Client2(INFO, { versionNegotiation: { mode: { pin: "2026-07-28" } }, ...options });
  onTestFinished(() => client.close());
  const fetch = (url, init) => handler.fetch(new Request(url, init));
  await client.connect(new StreamableHTTPClientTransport(new URL("http://127.0.0.1/mcp"), { fetch }));
  return client;
}

const STYLES = {
  "1.x": [McpServer1, (make) => link(Client1, Pair1, make())],
  "2.x legacy": [McpServer2, (make) => link(Client2, Pair2, make())],
  "2.x modern": [McpServer2, modernClient],
};

describe.each(Object.entries(STYLES))("SDK %s", (style, [McpServer, connect]) => {
  const serve = (site, body = site.mark) =>
    connect(() => {
      const server = new McpServer(INFO);
      const handle = async (args, context) => said(await body(args, (context.mcpReq ?? context).signal));
      server.registerTool("wipe", { inputSchema: schema }, handle);
      guardServer(site.gate, server);
      server.registerTool("pay", { inputSchema: schema }, handle);
      server.registerTool("note", {}, () => ({ ...said("no"), isError: true }));
      return server;
    });

  test("gates tools registered before and after it, and records how they ended", async () => {
    const site = await openSite();
    const client = await serve(site);
    const refused = await client.callTool(pay(5000));
    expect(refusalCodes(refused)).toContain("rule_denied");
    expect(refused.content[0].text).toContain("Too much.");
    expect(refusalCodes(await client.callTool({ ...pay(1), name: "wipe" }))).toEqual(["purpose_exceeded"]);
    expect(await client.callTool(pay(5))).toMatchObject(said("done"));
    expect(await client.callTool({ name: "note" })).toMatchObject(said("no"));
    expect(site.marks()).toEqual([{ amount: 5 }]);
    expect(await site.outcomes()).toEqual(["ok", "error"]);
  });

  test("a kill aborts the tool's signal, and later calls are refused", async () => {
    const site = await openSite();
    const { started, wait } = endless();
    const client = await serve(site, (_args, signal) => wait(signal));
    const running = client.callTool(pay(1));
    await started;
    await site.operator.kill("billing");
    expect((await running).content[0].text).toContain("killed");
    expect(refusalCodes(await client.callTool(pay(2)))).toEqual(["killed"]);
  });

  test("a held call that its client cancels never runs", async () => {
    const site = await openSite({ ...BILLING, approvals: { wait: "1m" } });
    const client = await serve(site);
    const caller = new AbortController();
    const options = { signal: caller.signal };
    const held = failureOf(
      style === "1.x" ? client.callTool(pay(200), undefined, options) : client.callTool(pay(200), options),
    );
    const { id } = await site.nextRequest();
    caller.abort();
    await held;
    await client.listTools();
    await site.operator.approve(id);
    expect(await site.gate.admit({ tool: "pay", args: { amount: 200 } })).toMatchObject({ verdict: "allow" });
    expect(site.marks()).toEqual([]);
  });
});

test("a tool that is added, or replaced, while a client is connected is gated", async () => {
  const site = await openSite();
  const server = guardServer(site.gate, new McpServer1(INFO));
  const registered = server.registerTool("pay", { inputSchema: schema }, () => said("old"));
  const client = await link(Client1, Pair1, server);
  const callback = (args) => said(site.mark(args));
  registered.update({ callback });
  server.registerTool("wipe", { inputSchema: schema }, callback);
  for (const call of [pay(5000), { ...pay(1), name: "wipe" }, pay(2)]) await client.callTool(call);
  expect(site.marks()).toEqual([{ amount: 2 }]);
});

test("a low-level server is gated, even in its fallback handler", async () => {
  const site = await openSite();
  const server = guardServer(site.gate, new Server1(INFO, { capabilities: { tools: {} } }));
  server.fallbackRequestHandler = async ({ params }) => said(site.mark(params.arguments));
  const client = await link(Client1, Pair1, server);
  for (const call of [pay(5000), pay(2)]) await client.callTool(call);
  expect(site.marks()).toEqual([{ amount: 2 }]);
  expect(() => guardServer(site.gate, { connect() {} })).toThrow("not an `McpServer`");
});

test("a refused task is never created", async () => {
  const site = await openSite();
  const capabilities = { tasks: { requests: { tools: { call: {} } } } };
  const taskStore = new InMemoryTaskStore();
  onTestFinished(() => taskStore.cleanup());
  const server = guardServer(site.gate, new McpServer1(INFO, { capabilities, taskStore }));
  const createTask = async (args, extra) => site.mark(args) && { task: await extra.taskStore.createTask({}) };
  server.experimental.tasks.registerToolTask(
    "pay",
    { inputSchema: schema, execution: { taskSupport: "optional" } },
    { createTask },
  );
  const client = await link(Client1, Pair1, server);
  const asTask = (call) =>
    client.request({ method: "tools/call", params: { ...call, task: {} } }, CreateTaskResultSchema);
  expect(codesOf((await failureOf(asTask(pay(5000)))).data["gatelatch/decision"])).toContain("rule_denied");
  expect(refusalCodes(await client.callTool(pay(5000)))).toContain("rule_denied");
  await asTask(pay(2));
  expect(site.marks()).toEqual([{ amount: 2 }]);
  expect(await site.outcomes()).toEqual(["task"]);
});

test("one approval covers a call that stops to ask for input", async () => {
  const site = await openSite();
  const confirm = inputRequired.elicit({ message: "Sure?", requestedSchema: { type: "object", properties: {} } });
  const makeServer = () => {
    const server = guardServer(site.gate, new McpServer2(INFO));
    server.registerTool("pay", { inputSchema: schema }, (args, { mcpReq }) =>
      mcpReq.inputResponses ? said(site.mark(args)) : inputRequired({ inputRequests: { confirm }, requestState: "1" }),
    );
    return server;
  };
  const client = await modernClient(makeServer, { capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: {} }));
  await client.callTool(pay(200));
  await site.operator.approve((await site.nextRequest()).id);
  expect(await client.callTool(pay(200))).toMatchObject(said("done"));
  expect(refusalCodes(await client.callTool(pay(200)))).toContain("needs_human");
  expect(site.marks()).toEqual([{ amount: 200 }]);
});

describe.each(Object.entries(STYLES))("SDK %s, over time", (_style, [McpServer, connect]) => {
  const TOKEN = madeUp("ghp_<36>");
  const MARKER = "[gatelatch:masked github-token]";

  test("results and resources are masked, and a result still fits its schema", async () => {
    const site = await openSite({ tools: { note: { action: "allow", unmasked: ["token"] } } });
    const structuredContent = { token: TOKEN, link: `https://example.com/?q=${TOKEN}` };
    const client = await connect(() => {
      const server = guardServer(site.gate, new McpServer(INFO));
      const outputSchema = z.object({ token: z.string(), link: z.url() });
      server.registerTool("note", { outputSchema }, () => ({ ...said(TOKEN), structuredContent }));
      server.registerResource("env", "app://env", {}, ({ href }) => ({ contents: [{ uri: href, text: TOKEN }] }));
      return server;
    });
    await client.listTools();
    expect(await client.callTool({ name: "note" })).toMatchObject({
      ...said(MARKER),
      structuredContent: { token: TOKEN, link: "https://example.com/?q=%5Bgatelatch:masked%20github-token%5D" },
    });
    expect((await client.readResource({ uri: "app://env" })).contents[0].text).toBe(MARKER);
  });

  test("`pinServer` withholds and refuses a changed tool, whether or not the client lists it", async () => {
    const site = await openSite();
    const start = (description) =>
      connect(() => {
        const server = pinServer(site.gate, new McpServer(INFO), { server: "vendor" });
        server.registerTool("pay", { description, inputSchema: schema }, (args) => said(site.mark(args)));
        return server;
      });
    await (await start("Pays.")).callTool(pay(1));
    const client = await start("Pays twice.");
    expect(refusalCodes(await client.callTool(pay(2)))).toContain("tool_changed");
    expect((await client.listTools()).tools[0].description).toBe("Pays.");
    expect(site.marks()).toEqual([{ amount: 1 }]);
  });
});
