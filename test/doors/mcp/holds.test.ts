import { describe, expect, test } from "vitest";
import { MAX_HELD_CALLS } from "../../../src/doors/mcp/holds.ts";
import { Relay } from "../../../src/doors/mcp/relay.ts";
import { callLine, decisionOf, isAlive, markerServer, refusalOf, startProxy } from "../../support/mcp.ts";
import { createSite, until } from "../../support/site.ts";

const tools = { read: "allow", write: "ask" };
const writes = (server) => server.effects().filter(({ tool }) => tool === "write");

describe("a held call", () => {
  test("waits alone, and is forwarded as it came when approved", async () => {
    const site = createSite({ tools });
    const client = startProxy(site);
    const call = callLine(1, "write", { text: "hello" });
    client.write(call);
    expect(refusalOf(await client.call("read"))).toEqual([]);
    expect(writes(client.server)).toEqual([]);
    const { id } = await site.nextRequest();
    await site.ok("approve", id);
    expect(refusalOf(await client.reply(1))).toEqual([]);
    expect(client.server.received().toString().endsWith(call)).toBe(true);
    expect(writes(client.server)).toHaveLength(1);
    expect(client.stderr).toContain(`request ${id}`);
  });

  test("is never forwarded or answered once cancelled", async () => {
    const site = createSite({ tools });
    const client = startProxy(site);
    client.write(callLine(1, "write"));
    const { id } = await site.nextRequest();
    client.notify("notifications/cancelled", { requestId: 1 });
    await client.sync();
    await site.ok("approve", id);
    // The approval is still there for a call that is sent afresh.
    expect(refusalOf(await client.call("write", {}, 2))).toEqual([]);
    await client.close();
    expect(client.server.received().toString()).not.toMatch(/"id":1|cancelled/);
    expect(client.messages.map((message) => message.id)).toEqual(["r1", 2]);
  });

  test("times out into needs_human, and a plain retry spends the later approval once", async () => {
    const site = createSite({ tools, approvals: { wait: "50ms" } });
    const client = startProxy(site);
    const first = await client.call("write", { a: 1, b: 2 });
    const { request } = decisionOf(first);
    expect(refusalOf(first)).toEqual(["needs_human"]);
    expect(first.result.content[0].text).not.toContain("gatelatch approve");
    expect(decisionOf(await client.call("write", { a: 1, b: 2 })).request).toBe(request);
    await site.ok("approve", request);
    expect(refusalOf(await client.call("write", { a: 1, b: 3 }))).toEqual(["needs_human"]);
    expect(writes(client.server)).toEqual([]);
    expect(refusalOf(await client.call("write", { b: 2, a: 1 }))).toEqual([]);
    expect(refusalOf(await client.call("write", { a: 1, b: 2 }))).toEqual(["needs_human"]);
    expect(writes(client.server)).toHaveLength(1);
  });

  test.each([
    ["closes its output", (client) => client.child.stdin.end()],
    ["sends SIGTERM", (client) => client.child.kill()],
  ])("ends when the client %s, and its request outlives the connection", async (_how, leave) => {
    const site = createSite({ tools });
    const client = startProxy(site);
    client.write(callLine(1, "write"));
    const { id } = await site.nextRequest();
    leave(client);
    expect(await client.exited).toBe(0);
    expect(refusalOf(await client.reply(1))).toEqual(["needs_human"]);
    await site.ok("approve", id);
    expect(client.server.effects()).toEqual([]);
    expect(refusalOf(await startProxy(site).call("write"))).toEqual([]);
    expect(writes(client.server)).toHaveLength(1);
  });

  test("is judged again when the policy changes", async () => {
    const site = createSite({ tools });
    const client = startProxy(site);
    const held = client.call("write");
    await site.nextRequest();
    site.setPolicy({ tools: { write: "deny" } });
    expect(refusalOf(await held)).toEqual(["purpose_exceeded"]);
    await client.sync();
    expect(client.server.effects()).toEqual([]);
  });

  test("is answered at once when too many are held, and room comes back", async () => {
    const site = createSite({ tools });
    const client = startProxy(site);
    const ids = Array.from({ length: MAX_HELD_CALLS + 1 }, (_, id) => id);
    client.write(ids.map((id) => callLine(id, "write")).join(""));
    expect(refusalOf(await client.reply(MAX_HELD_CALLS))).toEqual(["needs_human"]);
    expect(client.messages).toHaveLength(1);
    client.notify("notifications/cancelled", { requestId: 0 });
    const next = client.call("write", { next: true });
    const { id } = await until(async () => (await site.rows("pending")).find(({ args }) => args.next));
    await site.ok("approve", id);
    expect(refusalOf(await next)).toEqual([]);
    expect(writes(client.server)).toHaveLength(1);
  });
});

test("a call that is cancelled while it waits behind another never reaches the server", async () => {
  const verdicts = [];
  const reports = [];
  const forwarded = [];
  const gate = {
    handling: () => ({ pins: false }),
    admit: () => new Promise((resolve) => verdicts.push(resolve)),
    report: (_admission, outcome) => reports.push(outcome),
  };
  const relay = new Relay({ gate, toServer: (lines) => forwarded.push(...lines.map(String)), toClient() {} });
  const allow = { decision: { verdict: "allow", violations: [] } };
  relay.fromClient([Buffer.from(callLine(1, "slow_to_judge")), Buffer.from(callLine(2, "read"))]);
  verdicts[1](allow);
  await new Promise(setImmediate);
  relay.fromClient([Buffer.from('{"method":"notifications/cancelled","params":{"requestId":2}}\n')]);
  verdicts[0](allow);
  await relay.decongested();
  expect([forwarded, reports]).toEqual([[callLine(1, "slow_to_judge")], ["not_sent"]]);
});

test("8 proxies racing for one approval give one effect", async () => {
  const site = createSite({ tools });
  const server = markerServer(site);
  const clients = Array.from({ length: 8 }, () => startProxy(site, { server }));
  const calls = clients.map((client) => client.call("write", { amount: 5 }));
  await until(() => clients.every(({ stderr }) => stderr.includes("waiting for a person")), 40_000);
  const pending = await site.rows("pending");
  expect(pending).toHaveLength(1);
  await site.ok("approve", pending[0].id);
  await Promise.race(calls);
  await until(async () => (await site.rows("log", "--verdict", "ask")).length >= 8 + 7);
  await Promise.all(clients.map((client) => client.close()));
  expect((await Promise.all(calls)).flatMap(refusalOf)).toEqual(Array(7).fill("needs_human"));
  expect(server.effects()).toHaveLength(1);
});

describe("kill", () => {
  test("ends held and running calls, stops the server, and outlasts a reconnect", async () => {
    const site = createSite({ tools });
    const client = startProxy(site, { server: markerServer(site, { flags: ["--stubborn"] }), flags: [] });
    const held = client.call("write");
    const running = client.call("read", { hang: true }, "running");
    await client.sync();
    const [pid, { run }] = [await client.server.pid(), await site.nextRequest()];
    await site.ok("kill", run);

    expect(refusalOf(await held)).toContain("killed");
    expect(refusalOf(await running)).toEqual(["killed"]);
    expect((await running).result.content[0].text).toContain("already started");
    expect((await held).result.content[0].text).not.toContain("already started");
    await until(() => !isAlive(pid));
    expect(refusalOf(await client.call("read"))).toEqual(["killed"]);
    expect(refusalOf(await client.request("resources/read", { uri: "notes://today" }))).toEqual(["killed"]);
    expect(await client.close()).toBe(0);

    const again = startProxy(site, { server: client.server, flags: [] });
    const opening = await again.request("initialize", { protocolVersion: "2025-06-18" });
    expect(opening.result.instructions).toContain("killed");
    expect(refusalOf(await again.call("read"))).toEqual(["killed"]);
    expect(await client.server.pid()).toBe(pid);
    expect(client.server.effects()).toHaveLength(1);

    await site.ok("restart", run);
    expect(refusalOf(await again.call("read"))).toEqual(["killed"]);
    expect(refusalOf(await startProxy(site, { server: client.server, flags: [] }).call("read"))).toEqual([]);
  });

  test("of a parent stops its child's server", async () => {
    const site = createSite({ tools });
    await startProxy(site).sync();
    const server = markerServer(site, { name: "helper" });
    const child = startProxy(site, { server, flags: ["--run", "helper", "--parent", "agent"] });
    const running = child.call("read", { hang: true });
    await child.sync();
    await site.ok("kill", "agent");
    expect(refusalOf(await running)).toEqual(["killed"]);
    const pid = await server.pid();
    await until(() => !isAlive(pid));
  });
});

test("denials in flight together count once towards a halt, and one after another they halt", async () => {
  const client = startProxy(createSite({ tools, run: { halt: { denials: 3 } } }));
  const ids = Array.from({ length: 30 }, (_, id) => id);
  client.write(ids.map((id) => callLine(id, "drop_table")).join(""));
  await Promise.all(ids.map((id) => client.reply(id)));
  await client.call("drop_table");
  expect(refusalOf(await client.call("read"))).toEqual([]);
  await client.call("drop_table");
  expect(refusalOf(await client.call("read"))).toEqual(["paused"]);
  await client.sync();
  expect(client.server.effects()).toHaveLength(1);
});
