import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { describe, expect, inject, test } from "vitest";
import { exportSettings } from "../../src/gate/signals/export-settings.ts";
import { traceparentIn } from "../../src/gate/signals/traceparent.ts";
import { callLine, lineClient, markerServer } from "../support/mcp.ts";
import { createSidecar } from "../support/sidecar.ts";
import { startCollector } from "../support/signals.ts";
import { CLI, createSite, until } from "../support/site.ts";

const [traceId, spanId] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
const traceparent = `00-${traceId}-${spanId}-01`;
const SECRET = `ghp_${"aB3dE5gH7".repeat(4)}`;
const policy = { tools: { read: "allow", write: "ask" }, approvals: { wait: "1m" } };
const SOON = { OTEL_BSP_SCHEDULE_DELAY: "1" };

describe("settings", () => {
  const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: "https://collector.example" };
  test.each([
    [{}, undefined],
    [{ OTEL_SERVICE_NAME: "app", OTEL_EXPORTER_OTLP_ENDPOINT: " " }, undefined],
    [{ OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: "https://collector.example" }, undefined],
    [{ ...endpoint, OTEL_SDK_DISABLED: "TRUE" }, undefined],
    [{ ...endpoint, OTEL_TRACES_EXPORTER: "none" }, undefined],
    [endpoint, "http/protobuf"],
    [{ OTEL_TRACES_EXPORTER: "console, otlp" }, "http/protobuf"],
    [
      { ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc", OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "http/json" },
      "http/json",
    ],
  ])("%j gives %s", (env, protocol) => {
    expect(exportSettings(env)?.protocol).toBe(protocol);
  });

  test("that cannot be followed are named", () => {
    expect(() => exportSettings({ OTEL_EXPORTER_OTLP_ENDPOINT: "collector:4318" })).toThrow(/http or https URL/);
    expect(() => exportSettings({ ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" })).toThrow(/over HTTP only/);
  });
});

test("only a well-formed traceparent is taken", () => {
  expect(traceparentIn({ traceparent })).toBe(traceparent);
  expect(traceparentIn({ traceparent: `01-${traceId}-${spanId}-01-more\r\n` })).toBe(traceparent);
  const bad = [null, "text", { traceparent: [traceparent] }, { traceparent: `${traceparent}\n` }];
  expect(bad.map(traceparentIn)).toEqual(bad.map(() => undefined));
});

describe("the sidecar", () => {
  test("continues the caller's trace, shows no argument or secret, and flushes when it stops", async () => {
    const collector = await startCollector();
    const env = { ...collector.env, OTEL_EXPORTER_OTLP_HEADERS: "x-team=ops", OTEL_RESOURCE_ATTRIBUTES: "region=eu" };
    const { agent, operator, serve, nextRequest } = await createSidecar(policy, { env });
    const headers = { traceparent, tracestate: `vendor=${SECRET}` };
    const held = agent.post("/v1/admit", { tool: "write", server: "notes", args: { text: "private" } }, { headers });
    await operator.post(`/v1/requests/${(await nextRequest()).id}/approve`);
    const { seq } = (await held).body;
    const params = { name: SECRET, arguments: {}, _meta: { traceparent } };
    await agent.post("/v1/admit", { jsonrpc: "2.0", id: 1, method: "tools/call", params });
    await agent.post("/v1/admit", { tool: "read" }, { headers: { traceparent: `00-${traceId}-${spanId}-00` } });
    await serve.stop("SIGTERM");

    expect(collector.spans()).toMatchObject([
      {
        name: "gatelatch.admit",
        traceId,
        parentSpanId: spanId,
        events: [{ name: "gatelatch.held" }],
        resource: { "service.name": "gatelatch", region: "eu" },
      },
      { traceId, status: { code: 0 }, attributes: { "gatelatch.codes": expect.arrayContaining(["purpose_exceeded"]) } },
    ]);
    expect(collector.spans()[0].attributes).toEqual({
      "gen_ai.tool.name": "write",
      "gatelatch.server": "notes",
      "gatelatch.run": "agent",
      "gatelatch.seq": seq,
      "gatelatch.verdict": "allow",
    });
    expect(collector.posts).toMatchObject([{ path: "/v1/traces", headers: { "x-team": "ops" } }]);
    expect(collector.posts[0].body.toString()).not.toMatch(new RegExp(`private|${SECRET}|${agent.token}`));
  });

  test("sends protobuf by default, and neither calls nor stopping wait for a collector that hangs", async () => {
    const { url, posts } = await startCollector({ hangs: true });
    const env = { ...SOON, OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_TIMEOUT: "600000" };
    const { agent, serve } = await createSidecar(policy, { env });
    await agent.post("/v1/admit", { tool: "read" }, { headers: { traceparent } });
    const { headers, body } = await until(() => posts[0]);
    expect([headers["content-type"], body.includes(traceId, "hex")]).toEqual(["application/x-protobuf", true]);
    expect(await agent.admit("read")).toBe("allow");
    expect(await serve.stop("SIGTERM")).toEqual([0, null]);
    await until(() => serve.log.some((line) => line.includes("not taking spans")));
  });
});

describe("the proxy", () => {
  const line = callLine(1, "read", {}, { _meta: { traceparent } });

  test("continues the trace in _meta, and hands it to its sidecar", async () => {
    const collector = await startCollector();
    const { site, agent, url } = await createSidecar(policy, { env: { ...collector.env, ...SOON } });
    const server = markerServer(site);
    const env = { GATELATCH_URL: url, GATELATCH_TOKEN: agent.token, OTEL_SERVICE_NAME: "proxy" };
    const options = { env: { ...site.env, ...env, OTEL_BSP_SCHEDULE_DELAY: "600000" } };
    const proxy = lineClient(process.execPath, [CLI, "proxy", "--", ...server.command], options);
    proxy.child.stdin.write(line);
    await until(() => server.effects().length === 1 && collector.spans().length === 1);
    proxy.child.stdin.end();
    const [inner, outer] = await until(() => collector.spans().length === 2 && collector.spans());
    expect(outer).toMatchObject({ traceId, parentSpanId: spanId, resource: { "service.name": "proxy" } });
    expect(inner).toMatchObject({ traceId, parentSpanId: outer.spanId });
    expect(server.received().toString()).toContain(line);
  });
});

describe("the library", () => {
  const urlOf = (path) => JSON.stringify(pathToFileURL(path).href);

  /** Makes one guarded call within a span of the application's own. */
  async function runApplication(env) {
    const site = createSite(policy);
    const [program, coverage] = [join(site.root, "app.mjs"), join(site.root, "coverage")];
    writeFileSync(
      program,
      `import { AsyncLocalStorage } from "node:async_hooks";
      import api from ${urlOf(createRequire(import.meta.url).resolve("@opentelemetry/api"))};
      import { openGate } from ${urlOf(join(inject("dist"), "lib/index.mjs"))};
      const storage = new AsyncLocalStorage();
      api.context.setGlobalContextManager({
        active: () => storage.getStore() ?? api.ROOT_CONTEXT,
        with: (context, work) => storage.run(context, work),
      });
      const gate = await openGate({ policy: ${JSON.stringify(site.policy)}, run: "app" });
      const active = api.trace.setSpanContext(api.ROOT_CONTEXT, { traceId: "${traceId}", spanId: "${spanId}", traceFlags: 1 });
      console.log(await api.context.with(active, () => gate.guard("read", () => "ran")({})));
      await gate.close();
      process.exit();`,
    );
    const options = { env: { ...site.env, ...env, NODE_V8_COVERAGE: coverage } };
    const output = await promisify(execFile)(process.execPath, [program], options);
    const loaded = readdirSync(coverage).map((name) => readFileSync(join(coverage, name), "utf8"));
    return { ...output, loadedSdk: loaded.join().includes("BatchSpanProcessor") };
  }

  test("continues the application's active span", async () => {
    const collector = await startCollector();
    expect(await runApplication(collector.env)).toEqual({ stdout: "ran\n", stderr: "", loadedSdk: true });
    expect(collector.spans()).toMatchObject([
      { traceId, parentSpanId: spanId, attributes: { "gatelatch.run": "app" } },
    ]);
  });

  test("loads none of OpenTelemetry unless asked, and works on under settings that it cannot follow", async () => {
    expect(await runApplication({})).toEqual({ stdout: "ran\n", stderr: "", loadedSdk: false });
    const { env } = await startCollector();
    expect(await runApplication({ ...env, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" })).toEqual({
      stdout: "ran\n",
      stderr: expect.stringContaining("No spans will be sent"),
      loadedSdk: false,
    });
  });
});
