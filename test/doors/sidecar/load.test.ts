import { once } from "node:events";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { Load, Place } from "../../../src/doors/sidecar/load.ts";
import { apiRoutes } from "../../../src/doors/sidecar/routes.ts";
import { Sidecar } from "../../../src/doors/sidecar/sidecar.ts";
import { Gatekeeper } from "../../../src/gate/gatekeeper.ts";
import { Desk } from "../../../src/gate/served/desk.ts";
import { clientOf, createSidecar, startServe } from "../../support/sidecar.ts";
import { scrape, startCall } from "../../support/signals.ts";
import { createSite, until } from "../../support/site.ts";

const policy = { tools: { read: "allow", write: "ask" }, approvals: { wait: "1m" } };
const read = { tool: "read", args: {} };

async function createMonitored(...flags) {
  const sidecar = await createSidecar(policy, { flags: ["--monitor", "0", ...flags] });
  const metric = async (name) => (await scrape(sidecar.serve.monitor))[`gatelatch_${name}`];
  const untilUsed = (pool, count) => until(async () => (await metric(`pool_used{pool="${pool}"}`)) === count);
  return { ...sidecar, metric, untilUsed };
}

describe("overload", () => {
  test("is a 503 and a denial that records nothing, while kill and heartbeats get through", async () => {
    const { agent, operator, issue, records, metric, untilUsed, serve } = await createMonitored("--capacity", "4");
    const [second, third] = [await issue("workload", "second"), await issue("workload", "third")];
    const supervisor = await issue("supervisor", "watched");
    await agent.admit("read");
    const slow = [startCall(agent, read), startCall(agent, read)];
    await untilUsed("calls", 2);
    expect(await agent.post("/v1/admit", { tool: "read", args: { mark: "refused" } })).toMatchObject({
      status: 503,
      headers: { "retry-after": "1" },
      body: { verdict: "deny", retry: "later", violations: [{ code: "store_unavailable" }] },
    });
    expect(await second.admit("read"), "one caller cannot take all the room").toBe("allow");

    slow.push(startCall(second, read), startCall(third, read));
    await untilUsed("calls", 4);
    expect(await (await issue("workload", "fourth")).admit("read")).toBe("store_unavailable");
    expect((await supervisor.post("/v1/runs/watched/heartbeat")).status).toBe(200);
    expect((await operator.post("/v1/runs/agent/kill")).status).toBe(200);

    const answers = await Promise.all(slow.map((call) => call.finish()));
    expect(answers.map(({ body }) => body.verdict)).toEqual(["deny", "deny", "allow", "allow"]);
    expect(await second.admit("read")).toBe("allow");
    expect(JSON.stringify(await records())).not.toContain("refused");
    expect([await metric('overloads_total{pool="calls"}'), await metric("store_failures_total")]).toEqual([2, 0]);
    expect(serve.log.map((line) => JSON.parse(line).event)).toEqual(["overloaded"]);
  });

  test("does not come of holds or streams, and a call with no room to wait gets its ask at once", async () => {
    const { agent, operator, untilUsed, nextRequest } = await createMonitored("--capacity", "2");
    const held = agent.admit("write", { n: 1 });
    const { id } = await nextRequest();
    await agent.follow("/v1/watch");
    await Promise.all([untilUsed("holds", 1), untilUsed("streams", 1)]);
    expect(await agent.admit("read")).toBe("allow");
    expect(await agent.decide("write", { n: 2 })).toMatchObject({ verdict: "ask", request: expect.any(String) });
    await operator.post(`/v1/requests/${id}/approve`);
    expect(await held).toBe("allow");
    await operator.post("/v1/runs/agent/kill");
    await Promise.all([untilUsed("holds", 0), untilUsed("streams", 0)]);
  });

  test("ends when callers hang up", async () => {
    const { agent, untilUsed } = await createMonitored("--capacity", "2");
    const { request } = startCall(agent, read);
    await untilUsed("calls", 1);
    request.destroy();
    await untilUsed("calls", 0);
    expect(await agent.admit("read")).toBe("allow");
  });

  test("comes of too many large bodies at once, however small the capacity", () => {
    const load = new Load(8, () => {});
    const places = ["a", "a", "a", "a", "b"].map((holder) => new Place(load, holder));
    expect(places.map((place) => place.growTo(100 << 20))).toEqual([true, true, true, false, true]);
    for (const place of places) place.leave();
    expect(load.bodies.used).toBe(0);
  });
});

describe("told to stop", () => {
  test("it answers what is in flight, takes nothing new, and keeps the last outcome", async () => {
    const { agent, serve, site, untilUsed } = await createMonitored();
    const { seq } = await agent.decide("read");
    const slow = startCall(agent, read);
    await untilUsed("calls", 1);
    await agent.post("/v1/outcomes", { outcomes: [{ seq, outcome: "ok" }] });
    const exited = serve.stop("SIGTERM");
    await until(async () => (await clientOf(serve.monitor).get("/readyz")).body.draining);
    await until(() => agent.get("/healthz").then(() => false, Boolean));
    expect(await slow.finish()).toMatchObject({ headers: { connection: "close" }, body: { verdict: "allow" } });
    expect(await exited).toEqual([0, null]);
    expect(await site.rows("log")).toContainEqual(expect.objectContaining({ outcomes: { ok: [seq] } }));
  });

  test("it fails readiness and goes on serving while it drains, and a second signal ends it", async () => {
    const { agent, serve } = await createMonitored("--drain", "1m");
    serve.child.kill("SIGTERM");
    await until(async () => (await agent.get("/readyz")).status === 503);
    expect(await agent.admit("read")).toBe("allow");
    expect(await serve.stop("SIGTERM")).toEqual([null, "SIGTERM"]);
  });

  test("a held call is let go, and its approval is spent once at another node", async () => {
    const { agent, operator, serve, site, nextRequest } = await createSidecar(policy);
    const other = (await startServe(site)).url;
    const held = agent.decide("write");
    const { id } = await nextRequest();
    await serve.stop("SIGTERM");
    expect(await held).toMatchObject({ verdict: "ask", request: id });
    await clientOf(other, operator.token).post(`/v1/requests/${id}/approve`);
    const retry = () => clientOf(other, agent.token).admit("write", {}, { wait: 0 });
    expect([await retry(), await retry()]).toEqual(["allow", "needs_human"]);
  });

  test("it cuts off at its deadline what has not finished", async () => {
    const { agent, site } = await createSidecar(policy);
    const keeper = await Gatekeeper.open({ home: site.state });
    onTestFinished(() => keeper.close());
    const sidecar = new Sidecar(await Desk.open(keeper, { path: site.policy }), apiRoutes());
    const client = clientOf(await sidecar.listen({ address: { host: "127.0.0.1", port: 0 } }), agent.token);
    const request = client.open("POST", "/v1/admit", { headers: { expect: "100-continue" } });
    await once(request, "continue");
    const cut = once(request, "error");
    expect(await sidecar.close(10)).toBe(1);
    expect(await cut).toMatchObject([{ code: "ECONNRESET" }]);
  });
});

describe("behind a balancer", () => {
  test("its public name and pages are let in, and no other", async () => {
    const { agent } = await createSidecar(policy, { flags: ["--public-url", "https://Gate.example.com"] });
    const status = async (headers) => (await agent.post("/v1/admit", read, { headers })).status;
    expect(await status({ host: "gate.example.com" })).toBe(200);
    expect(await status({ host: "gate.example.com:443", origin: "https://gate.example.com" })).toBe(200);
    expect(await status({ origin: "https://gate.example.com" })).toBe(200);
    expect(await status({ host: "gate.example.com.other.example" })).toBe(403);
    expect(await status({ host: "gate.example.com", origin: "https://gate.example.com:8443" })).toBe(403);
    expect(await status({ host: "gate.example.com", origin: "https://other.example" })).toBe(403);
  });

  test("a probe with no Host is answered", async () => {
    const { url } = await createSidecar();
    const socket = connect(new URL(url).port, "127.0.0.1");
    socket.write("GET /readyz HTTP/1.0\r\n\r\n");
    expect(Buffer.concat(await socket.toArray()).toString()).toMatch(/^HTTP\/1.1 200/);
  });

  test.each([
    ["--public-url", "gate.example.com", /a scheme and a host/],
    ["--public-url", "https://gate.example.com/gate", /no path/],
    ["--capacity", "0", /from 1 to/],
    ["--drain", "soon", /such as 5s/],
    ["--monitor", "metrics", /not an address/],
  ])("%s %s is refused", async (flag, value, message) => {
    const { code, stderr } = await createSite().run(["serve", "--port", "0", flag, value]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});
