import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openApi } from "../../../src/doors/sidecar/openapi.ts";
import { apiRoutes } from "../../../src/doors/sidecar/routes.ts";
import { Sidecar } from "../../../src/doors/sidecar/sidecar.ts";
import { Desk } from "../../../src/gate/served/desk.ts";
import { Recent } from "../../../src/gate/served/recent.ts";
import { createGate } from "../../support/gate.ts";
import { clientOf, createSidecar } from "../../support/sidecar.ts";
import { until } from "../../support/site.ts";

const tools = { read: "allow", write: "ask", wipe: "deny" };
const document = JSON.parse(JSON.stringify(openApi(apiRoutes())));

describe("every route", () => {
  test("wants a token of one of its roles, and only /healthz is open", async () => {
    const { url, agent, operator, issue } = await createSidecar({ tools });
    const clients = { workload: agent, operator, supervisor: await issue("supervisor", "agent") };
    const forged = agent.token.slice(0, -1) + (agent.token.endsWith("0") ? "1" : "0");
    const [open, ...guarded] = apiRoutes();
    expect([open.path, (await clientOf(url).get("/healthz")).body]).toEqual(["/healthz", { ok: true }]);
    for (const { method, path, roles } of guarded) {
      const statusFor = async (client) => (await client.send(method, path.replace(/\{\w+\}/, "agent"))).status;
      for (const token of [undefined, "nonsense", forged])
        expect(await statusFor(clientOf(url, token)), path).toBe(401);
      for (const [role, client] of Object.entries(clients)) {
        if (!roles.includes(role)) expect(await statusFor(client), `${role} ${path}`).toBe(403);
      }
    }
    expect(await agent.admit("read")).toBe("allow");
    const pathsOf = (role) => guarded.filter(({ roles }) => roles.includes(role)).map(({ path }) => path.slice(4));
    const common = ["whoami", "watch", "openapi.json"];
    expect(pathsOf("supervisor")).toEqual(["join", "runs/{name}/heartbeat", ...common]);
    const calls = ["admit", "check", "requests/{id}/wait", "refusals", "hooks", "tools", "offers", "handling", "mask"];
    const history = ["outcomes", "conclusions", "connections", "connections/{id}/close", "standing"];
    expect(pathsOf("workload")).toEqual([...calls, ...history, "join", "runs/{name}/children", ...common]);
  });

  test("is in the published document (renew it with `npx vitest run test/doors/sidecar -u`)", async () => {
    const format = ["node_modules/@biomejs/biome/bin/biome", "format", "--stdin-file-path=schema/openapi.json"];
    const text = execFileSync(process.execPath, format, { input: JSON.stringify(document, null, 2), encoding: "utf8" });
    await expect(text).toMatchFileSnapshot("../../../schema/openapi.json");
  });

  test("answers as the document says", async () => {
    const { agent, operator, issue } = await createSidecar({ tools, run: { lease: "1h", deadline: "8h" } });
    const supervisor = await issue("supervisor", "agent");
    const covered = new Set(["/v1/events", "/v1/watch"].map((path) => `get ${path}`));
    async function use(client, method, template, subject, body) {
      const { status, body: answer } = await client.send(method, template.replace(/\{\w+\}/, subject), body);
      expect(status, template).toBe(200);
      const { responses, requestBody } = document.paths[template][method];
      const faults = ({ content }, value) => {
        const schema = structuredClone({ ...content["application/json"].schema, components: document.components });
        return new Validator(schema, "2020-12").validate(value).errors;
      };
      expect([...faults(responses[200], answer), ...(body ? faults(requestBody, body) : [])], template).toEqual([]);
      covered.add(`${method} ${template}`);
      return answer;
    }
    const post = (client, template, body, subject = "agent") => use(client, "post", template, subject, body);
    const ask = async (n) => (await post(agent, "/v1/admit", { tool: "write", args: { n }, wait: "0s" })).request;

    const { seq } = await post(agent, "/v1/admit", { tool: "read", args: {} });
    await post(agent, "/v1/outcomes", { outcomes: [{ seq, outcome: "ok" }] });
    await post(agent, "/v1/check", { tool: "wipe" });
    await post(agent, "/v1/refusals", { tool: "x", problem: "y" });
    const event = { host: "claude", declared: "claude", conversation: "chat", payload: {} };
    await post(agent, "/v1/hooks", { ...event, viewpoint: "", own: { tokenFiles: [], script: "/cli.js" } });
    await post(agent, "/v1/offers", { tools: ["read"] });
    await post(agent, "/v1/standing", { tool: "read" });
    await post(agent, "/v1/handling", { tool: "read" });
    await post(agent, "/v1/mask", { tool: "read", result: "plain" });
    await post(agent, "/v1/conclusions", { call: "call-1", outcome: "ok" });
    const connection = "0123456789abcdef";
    await post(agent, "/v1/connections", { connection, where: { machine: "elsewhere", pid: 1, birth: "" } });
    await post(agent, "/v1/connections/{id}/close", {}, connection);
    const tell = (description) => post(agent, "/v1/tools", { server: "s", tools: [{ name: "read", description }] });
    await tell("Old.");
    await tell("New.");
    await post(operator, "/v1/reconcile", { effects: [{ ref: "a" }], tool: "pay", key: "ref" });
    await post(agent, "/v1/join", {});
    await post(agent, "/v1/runs/{name}/children", { name: "helper" });
    await post(supervisor, "/v1/runs/{name}/heartbeat");
    const [first, second, third] = [await ask(1), await ask(2), await ask(3)];
    await post(agent, "/v1/requests/{id}/wait", { wait: 0 }, first);
    await post(operator, "/v1/requests/{id}/reject", { reason: "No." }, second);
    await post(operator, "/v1/requests/{id}/approve", { for: "1m" }, first);
    const { digest } = await use(operator, "get", "/v1/requests/{id}/always", third);
    for (const [path, { get }] of Object.entries(document.paths)) {
      if (get && !covered.has(`get ${path}`)) await use(operator, "get", path, "agent");
    }
    await post(operator, "/v1/requests/{id}/revoke", {}, first);
    await post(operator, "/v1/requests/{id}/always", { digest }, third);
    const [change] = (await operator.get("/v1/pins/changes")).body.changes;
    await post(operator, "/v1/pins/{id}/accept", { tool: "read", digest: change.digest }, change.id);
    await post(operator, "/v1/pins/{id}/forget", {}, change.id);
    await post(operator, "/v1/runs", { name: "other", lease: "1m" });
    for (const verb of ["clip", "unclip"]) await post(operator, `/v1/runs/{name}/${verb}`, { tool: "read" });
    for (const verb of ["pause", "resume", "kill", "restart"]) await post(operator, `/v1/runs/{name}/${verb}`);
    for (const path of ["/v1/pause", "/v1/resume", "/v1/verify"]) await post(operator, path);
    await post(operator, "/v1/prune", { before: "2020-01-01T00:00:00Z" });
    const { id } = await post(operator, "/v1/credentials", { role: "operator", expires: "1h" });
    await post(operator, "/v1/credentials/{id}/revoke", {}, id);
    expect(covered.size).toBe(apiRoutes().length);
  });
});

describe("admit", () => {
  test("gives a decision with 200, and records it under the credential", async () => {
    const { agent, records } = await createSidecar({ tools });
    expect((await agent.post("/v1/admit", { tool: "read", args: {} })).body).toEqual({
      verdict: "allow",
      violations: [],
      seq: 2,
    });
    expect(await agent.post("/v1/admit", { name: "wipe" })).toMatchObject({ status: 200, body: { verdict: "deny" } });
    const exact = await agent.post(
      "/v1/admit",
      '\ufeff{"tool":"read","args":{"order":1234567890123456789,"__proto__":1}}',
    );
    expect(exact.body.verdict).toBe("allow");
    expect((await agent.post("/v1/check", { tool: "write" })).body.verdict).toBe("ask");
    expect((await records("kind=decision")).map(({ tool, credential }) => [tool, credential])).toEqual(
      ["read", "wipe", "read"].map((tool) => [tool, agent.id]),
    );
  });

  test("keeps every digit in records and requests, and an approval covers those digits only", async () => {
    const { agent, operator } = await createSidecar({ tools });
    const send = async (order) => (await agent.post("/v1/admit", `{"tool":"write","args":{"order":${order}}}`)).body;
    const { request } = await send("1234567890123456789");
    for (const path of ["/v1/requests", "/v1/records"])
      expect((await operator.get(path)).text).toContain("1234567890123456789");
    expect((await operator.post(`/v1/requests/${request}/approve`, { fingerprint: "0" })).status).toBe(409);
    await operator.post(`/v1/requests/${request}/approve`);
    expect((await send("1234567890123456788")).verdict).toBe("ask");
    expect((await send("1234567890123456789")).verdict).toBe("allow");
  });

  test("refuses what it cannot read, as a recorded denial that names the cause", async () => {
    const { agent, records, site } = await createSidecar({ tools });
    const cases = [
      ["{", "not valid JSON"],
      ["[]", "not a JSON object"],
      ['{"tool":"wipe","tool":"read"}', "same key twice"],
      [Buffer.from('{"tool":"read\xff"}', "latin1"), "not UTF-8"],
      [`{"tool":"read","args":${"[".repeat(200)}`, "nested more than"],
      [{}, "tool's name"],
      [{ tool: "read", args: [] }, "`args` is not an object"],
      [{ tool: "wipe", policy: site.policy }, "`policy` is not known"],
      [{ tool: "wipe", builtIn: true }, "`builtIn` is not known"],
      [{ tool: "read", wait: -1 }, "`wait` must be"],
      [{ tool: "read", disk: { x: { platform: "linux" } } }, "`disk.x.paths` is missing"],
      [{ tool: "read", [agent.token]: 1 }, "is not known"],
    ];
    for (const [body, cause] of cases) {
      const answer = await agent.post("/v1/admit", body);
      expect(answer).toMatchObject({ status: 400, body: { verdict: "deny", violations: [{ code: "bad_request" }] } });
      expect(answer.body.error.message).toContain(cause);
      expect(answer.text).not.toContain(agent.token);
    }
    const recorded = await records("kind=decision");
    expect(recorded.map(({ verdict }) => verdict)).toEqual(cases.map(() => "deny"));
    expect(JSON.stringify(recorded)).not.toContain(agent.token);
  });

  test("is closed to pages of other sites, and to bodies over the limit", async () => {
    const { agent, operator, url, records } = await createSidecar({ tools });
    const statusWith = async (headers) => (await agent.post("/v1/admit", { tool: "read" }, { headers })).status;
    expect(await statusWith({ origin: "https://pages.example" })).toBe(403);
    expect(await statusWith({ origin: "null" })).toBe(403);
    expect(await statusWith({ host: "pages.example" })).toBe(403);
    expect(await records("kind=decision")).toEqual([]);
    expect(await statusWith({ origin: url })).toBe(200);
    expect(await statusWith({ "content-length": 66 << 20 })).toBe(413);
    expect((await operator.post("/v1/pause", "{}", { headers: { "content-length": 2 << 20 } })).status).toBe(413);
    expect(await agent.admit("read", { text: "x ".repeat(2 << 20) })).toBe("allow");
    expect((await agent.get("/v1/admit")).status).toBe(405);
    expect((await agent.get("/v1/nowhere")).status).toBe(404);
    expect((await clientOf(url).get("/v1/nowhere")).status).toBe(401);
    expect((await operator.get("/v1/runs/%ff")).status).toBe(400);
    expect((await operator.post("/v1/pause?run=agent")).status).toBe(400);
  });

  test("follows links that change between calls", async () => {
    const rules = { tools, paths: { write: ["."] } };
    const { agent, site } = await createSidecar(rules);
    const path = join(site.workspace, "out", "a.txt");
    expect(await agent.admit("read", { path })).toBe("allow");
    symlinkSync(site.root, join(site.workspace, "out"));
    expect(await agent.admit("read", { path })).toBe("path_outside_workspace");
  });

  test("commits once for the requests of one turn", async () => {
    const { keeper, site, operator } = await createGate({ tools });
    const sidecar = new Sidecar(await Desk.open(keeper, { path: site.policy }), apiRoutes());
    onTestFinished(() => sidecar.close());
    const url = await sidecar.listen({ address: { host: "127.0.0.1", port: 0 } });
    const { token } = await operator.issueCredential({ role: "workload", run: "agent" });
    const head = `POST /v1/admit HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\nContent-Length: 15`;
    const sockets = Array.from({ length: 16 }, () => connect(Number(new URL(url).port), "127.0.0.1"));
    const sendAll = () =>
      Promise.all(sockets.map((socket) => socket.write(`${head}\r\n\r\n{"tool":"read"}`) && once(socket, "data")));
    await sendAll();
    const commits = vi.spyOn(keeper.ledger, "transact");
    expect((await sendAll()).map((reply) => String(reply).includes('"allow"'))).toEqual(sockets.map(() => true));
    expect(commits).toHaveBeenCalledTimes(1);
    for (const socket of sockets) socket.destroy();
  });
});

describe("a held call", () => {
  const waiting = { tools, approvals: { wait: "1m" } };

  test("is told to the event stream, and answered when a person approves", async () => {
    const { agent, operator, records } = await createSidecar(waiting);
    const stream = await operator.follow("/v1/events");
    const held = agent.admit("write", { to: "a" });
    const { id, fingerprint, args } = await stream.next("request");
    expect(args).toEqual({ to: "a" });
    await operator.post(`/v1/requests/${id}/approve`, { fingerprint });
    expect(await held).toBe("allow");
    expect(await stream.next("settled")).toEqual({ id });
    expect(await records("kind=decision")).toMatchObject([
      { verdict: "ask" },
      { verdict: "allow", approvedBy: expect.stringMatching(/^ops \(credential \w+\)$/) },
    ]);
  });

  test("waits no longer than the policy says, whatever it asks for", async () => {
    const { agent } = await createSidecar({ tools, approvals: { wait: "50ms" } });
    const { verdict, request, wait } = await agent.decide("write", {}, { wait: "1h" });
    expect([verdict, wait]).toEqual(["ask", 50]);
    expect((await agent.post(`/v1/requests/${request}/wait`, { wait: "1h" })).body).toEqual({ changed: false });
  });

  test("spends nothing once its connection has dropped", async () => {
    const { agent, operator, nextRequest } = await createSidecar(waiting);
    const sent = agent
      .open("POST", "/v1/admit")
      .on("error", () => {})
      .end('{"tool":"write"}');
    const { id } = await nextRequest();
    await new Promise((resolve) => sent.on("close", resolve).destroy());
    // The stream hears of the approval in the same look as a hold would.
    const stream = await operator.follow("/v1/events");
    await operator.post(`/v1/requests/${id}/approve`);
    await stream.next("settled");
    expect((await operator.get("/v1/runs/agent")).body.approvals).toMatchObject([{ id }]);
    expect(await agent.admit("write")).toBe("allow");
  });

  test("gets its ask when the sidecar is told to stop", async () => {
    const { agent, serve, nextRequest } = await createSidecar(waiting);
    const held = agent.admit("write");
    await nextRequest();
    expect(await serve.stop("SIGTERM")).toEqual([0, null]);
    expect(await held).toBe("needs_human");
  });
});

test("outcomes and continuations need a real admission of the caller's own run", async () => {
  const { agent, operator, issue, records } = await createSidecar({ tools });
  const other = await issue("workload", "other");
  const report = (client, seq, outcome = "input_required") =>
    client.post("/v1/outcomes", { outcomes: [{ seq, outcome, continuation: "c1" }] });
  const asked = await agent.decide("write");
  for (const seq of [1, asked.seq, 99]) expect((await report(agent, seq)).status).toBe(404);
  await report(agent, (await agent.decide("read")).seq);
  const retry = (args = {}) => agent.admit("write", args, { continuation: "c1" });
  expect(await retry()).toBe("needs_human");

  await operator.post(`/v1/requests/${asked.request}/approve`);
  const { seq } = await agent.decide("write");
  expect((await report(other, seq)).status).toBe(404);
  expect((await other.post("/v1/outcomes", { run: "agent", outcomes: [{ seq, outcome: "ok" }] })).status).toBe(403);
  expect([(await report(agent, seq)).body, (await report(agent, seq, "ok")).body]).toEqual([
    { taken: 1 },
    { taken: 0 },
  ]);
  expect([await retry({ more: 1 }), await retry(), await retry()]).toEqual(["needs_human", "allow", "needs_human"]);
  const reported = async () =>
    (await records("kind=outcome")).flatMap(({ outcomes }) => Object.values(outcomes).flat());
  await until(async () => (await reported()).includes(seq));
  expect(await reported()).toHaveLength(2);
});

test("runs and records come a page at a time", async () => {
  const { agent, operator } = await createSidecar({ tools });
  for (const name of ["a/b", "c", "d"]) await agent.post("/v1/runs/agent/children", { name });
  expect((await operator.get("/v1/runs?offset=1&limit=2")).body).toMatchObject({
    runs: [{ run: "agent/a/b" }, { run: "agent/c" }],
    total: 4,
  });
  expect((await operator.post("/v1/runs/agent%2Fc/kill")).body).toMatchObject({ run: "agent/c", state: "killed" });
  const first = (await operator.get("/v1/records?kind=start&limit=3")).body;
  const second = (await operator.get(`/v1/records?kind=start&after=${first.after}`)).body;
  expect([first.more, second.more]).toEqual([true, false]);
  expect([...first.records, ...second.records].map(({ record }) => record.run)).toEqual([
    "agent",
    "agent/a/b",
    "agent/c",
    "agent/d",
  ]);
});

test("what the sidecar remembers is bounded, and keeps what is in use", () => {
  const recent = new Recent(10);
  recent.set("busy", 0);
  for (let count = 0; count < 1000; count++) recent.set(`${count}`, recent.get("busy"));
  expect([recent.get("busy"), recent.get("999"), recent.get("970")]).toEqual([0, 0, undefined]);
});
