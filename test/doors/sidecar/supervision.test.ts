import { expect, onTestFinished, test } from "vitest";
import { chosenSidecar } from "../../../src/gate/remote/address.ts";
import { superviseRemotely } from "../../../src/gate/remote/remote-supervisor.ts";
import { superviseLocally } from "../../../src/gate/supervisor.ts";
import { heartbeat, supervise } from "../../../src/ledger/supervision.ts";
import { createGate, SECOND } from "../../support/gate.ts";
import { refusalOf, startProxy } from "../../support/mcp.ts";
import { createSidecar } from "../../support/sidecar.ts";
import { codesOf, createSite, until } from "../../support/site.ts";

const tools = { read: "allow" };
const supervised = { tools, run: { lease: "10s", renew: "supervisor" } };
const beat = ({ keeper, gate }) => keeper.ledger.transact((tx, now) => heartbeat(tx, gate.id, now));

test("only heartbeats renew a supervised run, and its expiry is final and stops work in flight", async () => {
  const world = await createGate(supervised);
  const { send, pass, gate } = world;
  const child = await world.join("child", { parent: "main" });
  const stop = await gate.watchForStop();
  for (let count = 0; count < 3; count++) {
    pass(9 * SECOND);
    expect(await beat(world)).toEqual({ run: "main", state: "live", supervised: true, lease: 10 * SECOND });
  }
  pass(10 * SECOND - 1);
  expect([await send("read"), await child.send("read"), stop.aborted]).toEqual(["allow", "allow", false]);
  pass(1);
  expect(codesOf(await until(() => stop.reason))).toEqual(["lease_expired"]);
  expect((await beat(world)).state).toBe("lease_expired");
  pass(-5 * SECOND);
  expect([await send("read"), await child.send("read")]).toEqual(["lease_expired", "lease_expired"]);
  expect((await child.gate.watchForStop()).aborted).toBe(true);
});

test.each([
  ["an edit that drops the lease", ({ edit }) => edit({ tools })],
  ["an edit to an idle lease", ({ edit }) => edit({ tools, run: { lease: "1h" } })],
  ["an edit to a longer lease", ({ edit }) => edit({ tools, run: { lease: "1h", renew: "supervisor" } })],
  ["an edit to a shorter lease", ({ edit }) => edit({ tools, run: { lease: "9s", renew: "supervisor" } })],
  ["a join under another policy", ({ join }) => join("main", { policy: { tools } })],
  ["a pause and a resume", ({ operator }) => operator.pause("main").then(() => operator.resume("main"))],
  [
    "a second supervisor",
    ({ keeper, gate }) => keeper.ledger.transact((tx, at) => supervise(tx, gate.id, 60_000, { at, by: "x" })),
  ],
])("%s does not put off the end", async (_what, attempt) => {
  const world = await createGate(supervised);
  world.pass(8 * SECOND);
  await attempt(world);
  expect(await world.send("read")).toBe("allow");
  world.pass(2 * SECOND);
  expect(await world.send("read")).toBe("lease_expired");
});

test("a paused run still needs its heartbeats", async () => {
  const world = await createGate(supervised);
  await world.operator.pause("main");
  world.pass(9 * SECOND);
  expect((await beat(world)).state).toBe("paused");
  world.pass(10 * SECOND);
  expect(await world.send("read")).toBe("lease_expired");
});

test("`renew: supervisor` with no lease is an error", async () => {
  await expect(createGate({ run: { renew: "supervisor" } })).rejects.toThrow("no lease to renew");
});

test("a local supervisor's run stops a proxy's call when the heartbeats stop", async () => {
  const site = createSite({ tools });
  const client = startProxy(site);
  const reply = client.call("read", { hang: true });
  await until(() => client.server.effects().length);
  const supervisor = await superviseLocally({
    run: "agent",
    policy: { path: site.policy },
    lease: 300,
    home: site.state,
  });
  onTestFinished(() => supervisor.close());
  expect(refusalOf(await reply)).toEqual(["lease_expired"]);
  expect([(await supervisor.heartbeat()).state, (await supervisor.watchForStop()).aborted]).toEqual([
    "lease_expired",
    true,
  ]);
});

test("a supervisor's credential renews its own run over HTTP, and hears of its end", async () => {
  const { url, operator, issue, agent } = await createSidecar({ tools });
  const client = await issue("supervisor", "agent");
  const supervisor = await superviseRemotely(chosenSidecar({ gate: url, token: client.token }));
  onTestFinished(() => supervisor.close());
  expect(await supervisor.heartbeat()).toEqual({ run: "agent", state: "live", supervised: false });
  const before = (await operator.post("/v1/runs", { name: "agent", lease: "1h" })).body.leaseEndsAt;
  await agent.post("/v1/runs/agent/children", { name: "child" });
  expect((await client.post("/v1/runs/agent%2Fchild/heartbeat")).status).toBe(403);
  expect(await supervisor.heartbeat()).toMatchObject({ supervised: true, lease: 3_600_000 });
  expect((await operator.get("/v1/runs/agent")).body.leaseEndsAt > before).toBe(true);
  const stop = await supervisor.watchForStop();
  await operator.post("/v1/runs", { name: "agent", lease: "100ms" });
  expect(codesOf(await until(() => stop.reason))).toEqual(["lease_expired"]);
  expect(await agent.admit("read")).toBe("lease_expired");
});
