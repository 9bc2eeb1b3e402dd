// A sidecar remembers whose a token is, and leaves it to each admission's transaction to say whether it still holds.
import { expect, onTestFinished, test, vi } from "vitest";
import { GatelatchError } from "../../../src/base/errors.ts";
import { apiRoutes } from "../../../src/doors/sidecar/routes.ts";
import { Sidecar } from "../../../src/doors/sidecar/sidecar.ts";
import { Desk } from "../../../src/gate/served/desk.ts";
import { createGate, DAY } from "../../support/gate.ts";
import { clientOf } from "../../support/sidecar.ts";

const POLICY = { tools: { read: "allow", fetch: "allow" }, paths: { read: ["/"] } };

async function rememberedAgent() {
  const world = await createGate(POLICY);
  const desk = await Desk.open(world.keeper, { path: world.site.policy });
  const sidecar = new Sidecar(desk, apiRoutes());
  const url = await sidecar.listen({ address: { host: "127.0.0.1", port: 0 } });
  onTestFinished(async () => void (await sidecar.close()));
  const { id, token } = await world.operator.issueCredential({ role: "workload", run: "agent" });
  const agent = clientOf(url, token);
  expect(await agent.admit("read")).toBe("allow");
  return { ...world, desk, agent, id };
}

test("later admissions take no look at the token, and stop when it expires", async () => {
  const { desk, agent, pass } = await rememberedAgent();
  const looks = vi.spyOn(desk, "authenticate");
  for (let count = 0; count < 20; count++) expect(await agent.admit("read")).toBe("allow");
  expect(looks).not.toHaveBeenCalled();
  pass(90 * DAY);
  expect((await agent.post("/v1/admit", { tool: "read" })).status).toBe(401);
});

test("a store that fails is a 503, whether the token is remembered or not", async () => {
  const { agent, keeper } = await rememberedAgent();
  const away = new GatelatchError("store_unavailable", "It is away.");
  for (const use of ["transact", "read"]) vi.spyOn(keeper.ledger.store, use).mockRejectedValue(away);
  const refusal = { status: 503, body: { verdict: "deny", error: { code: away.code, message: away.message } } };
  for (const _ of [1, 2]) expect(await agent.post("/v1/admit", { tool: "read" })).toMatchObject(refusal);
});

test.each([
  ["a call", "/v1/admit", { tool: "read" }, 401],
  ["a call with a host to look up", "/v1/admit", { tool: "fetch", args: { url: "https://example.com/" } }, 401],
  ["what is not JSON", "/v1/admit", "{", 401],
  ["another role's route", "/v1/pause", {}, 401],
  ["a check", "/v1/check", { tool: "read" }, 401],
  ["what is not a call", "/v1/admit", { tool: 1 }, 400],
  ["a call that needs its disk", "/v1/admit", { tool: "read", args: { path: "/srv/a" }, disk: {} }, 428],
])("a revoked token that sends %s gets nothing, and is not let in again", async (_, path, body, status) => {
  const { agent, id, operator, records, lookedUp } = await rememberedAgent();
  await operator.revokeCredential(id);
  expect((await agent.post(path, body)).status).toBe(status);
  const recorded = await records();
  expect((await agent.post(path, body)).status).toBe(401);
  expect([await records(), lookedUp]).toEqual([recorded, []]);
  expect(await records({ verdict: "allow" })).toHaveLength(1);
});
