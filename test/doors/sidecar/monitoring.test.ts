import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { usePostgres } from "../../support/postgres.ts";
import { needProgram } from "../../support/programs.ts";
import { clientOf, createSidecar } from "../../support/sidecar.ts";
import { scrape } from "../../support/signals.ts";
import { until } from "../../support/site.ts";

const tools = { read: "allow", write: "ask", drop: "deny" };
const flags = ["--monitor", "0"];
const DOCS = readFileSync("docs/monitoring.md", "utf8");

const readiness = async (url) => {
  const { status, body } = await clientOf(url).get("/readyz");
  return { status, ...body };
};
const READY = { status: 200, ok: true, store: true, policy: true, draining: false };

describe("metrics", () => {
  test("count decisions, codes, holds and waiting requests", async () => {
    const { agent, operator, serve, nextRequest } = await createSidecar(
      { tools, approvals: { wait: "1m" } },
      { flags },
    );
    for (const tool of ["read", "read", "drop"]) await agent.admit(tool);
    await clientOf(serve.url, "wrong").admit("read");
    const held = agent.admit("write");
    const { id } = await nextRequest();
    expect(await scrape(serve.monitor)).toMatchObject({
      'gatelatch_decisions_total{verdict="allow"}': 2,
      'gatelatch_decisions_total{verdict="ask"}': 1,
      'gatelatch_decisions_total{verdict="deny"}': 1,
      'gatelatch_violations_total{code="purpose_exceeded"}': 1,
      'gatelatch_violations_total{code="killed"}': 0,
      'gatelatch_request_failures_total{code="unauthenticated"}': 1,
      'gatelatch_pool_used{pool="calls"}': 0,
      'gatelatch_pool_used{pool="holds"}': 1,
      gatelatch_admit_duration_seconds_count: 4,
      gatelatch_pending_requests: 1,
      gatelatch_store_up: 1,
      process_resident_memory_bytes: expect.any(Number),
    });
    await operator.post(`/v1/requests/${id}/approve`);
    expect(await held).toBe("allow");
    await until(async () => (await scrape(serve.monitor)).gatelatch_pending_requests === 0);
    expect(await scrape(serve.monitor)).toMatchObject({
      'gatelatch_pool_used{pool="holds"}': 0,
      gatelatch_admit_duration_seconds_count: 4,
    });
  });

  test("have the same series whatever agents send, and are the ones that the docs name", async () => {
    const { agent, serve } = await createSidecar({ default: "ask" }, { flags });
    const series = async () => Object.keys(await scrape(serve.monitor)).filter((name) => name.startsWith("gatelatch"));
    const before = await series();
    await agent.admit("novel", { novel: "novel" }, { server: "novel" });
    await agent.get("/novel");
    await agent.post("/v1/admit", "novel");
    expect(await series()).toEqual(before);
    expect(Object.keys(await scrape(serve.monitor)).join()).not.toMatch(/novel|agent/);
    const family = (name) => name.replace(/\{.*/, "").replace(/_(?:bucket|sum|count)$/, "");
    expect(new Set(DOCS.match(/\bgatelatch_\w+/g).map(family))).toEqual(new Set(before.map(family)));
  });

  test("take an operator's token on the sidecar's port, and the monitor's port offers nothing else", async () => {
    const { agent, operator, serve } = await createSidecar({}, { flags });
    expect((await clientOf(serve.url).get("/metrics")).status).toBe(401);
    expect((await agent.get("/metrics")).status).toBe(403);
    const answer = await fetch(`${serve.url}/metrics`, { headers: { authorization: `Bearer ${operator.token}` } });
    expect(answer.headers.get("content-type")).toMatch(/^text\/plain; version=0.0.4/);
    expect(await answer.text()).toContain("gatelatch_store_up 1");
    const watcher = clientOf(serve.monitor, operator.token);
    expect((await watcher.get("/v1/runs")).status).toBe(404);
    expect((await watcher.get("/healthz")).body).toEqual({ ok: true });
    expect((await watcher.get("/metrics", { headers: { host: "other.example" } })).status).toBe(403);
  });

  test("and the documented alerts pass promtool", async (context) => {
    needProgram(context, "promtool --version");
    const { serve, site } = await createSidecar({}, { flags });
    const input = await (await fetch(`${serve.monitor}/metrics`)).text();
    expect(spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" })).toMatchObject({ status: 0 });
    const rules = join(site.root, "rules.yaml");
    writeFileSync(rules, /```yaml\n(groups:.*?)```/s.exec(DOCS)[1]);
    expect(spawnSync("promtool", ["check", "rules", rules], { encoding: "utf8" })).toMatchObject({ status: 0 });
  });
});

test("readiness follows the policy, and only the log says why", async () => {
  const { serve, site, edit } = await createSidecar({ tools }, { flags });
  expect([await readiness(serve.url), await readiness(serve.monitor)]).toEqual([READY, READY]);
  const secret = `ghp_${"aB3dE5gH7".repeat(4)}`;
  site.setPolicy(`version: 1\n${secret}: 1\n`);
  expect(await readiness(serve.url)).toEqual({ ...READY, status: 503, ok: false, policy: false });
  expect((await scrape(serve.monitor)).gatelatch_policy_valid).toBe(0);
  expect((await clientOf(serve.url).get("/healthz")).status).toBe(200);
  edit({ tools });
  expect(await readiness(serve.url)).toEqual(READY);
  await until(() => serve.log.length === 2);
  expect(serve.log.map((line) => JSON.parse(line))).toEqual([
    {
      time: expect.any(String),
      level: "error",
      event: "not_ready",
      message: expect.stringContaining("gatelatch.yaml"),
    },
    { time: expect.any(String), level: "info", event: "ready", message: expect.any(String) },
  ]);
  expect(serve.log.join()).not.toContain(secret);
});

test("with --json, a failure to start is a JSON line too", async () => {
  const { serve, site } = await createSidecar();
  const { code, stderr } = await site.run(["serve", "--json", "--port", "0", "--monitor", new URL(serve.url).port]);
  expect([code, JSON.parse(stderr)]).toMatchObject([1, { level: "error", message: expect.stringContaining("in use") }]);
});

describe("on Postgres", () => {
  const postgres = usePostgres();

  test("readiness and metrics follow the store", async () => {
    const env = { GATELATCH_STORE: await postgres().createDatabase() };
    const { agent, serve } = await createSidecar({ tools }, { flags, env });
    expect(await readiness(serve.monitor)).toEqual(READY);
    await postgres().stop();
    await until(async () => (await readiness(serve.monitor)).store === false);
    expect(await agent.admit("read")).toBe("store_unavailable");
    const metrics = await scrape(serve.monitor);
    expect(metrics).toMatchObject({ gatelatch_store_up: 0, gatelatch_store_failures_total: 1 });
    expect(metrics).not.toHaveProperty("gatelatch_pending_requests");
    await postgres().start();
    await until(async () => (await readiness(serve.monitor)).ok);
    expect(await agent.admit("read")).toBe("allow");
  });
});
