import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openGate } from "../../../src/doors/library/index.ts";
import { Desk } from "../../../src/gate/served/desk.ts";
import { createGate, DAY } from "../../support/gate.ts";
import { createSidecar } from "../../support/sidecar.ts";
import { codesOf, createSite } from "../../support/site.ts";

const tools = { read: "allow", write: "ask" };

test("the command writes a token to a new private file, and keeps it nowhere else", async () => {
  const site = createSite();
  const out = join(site.root, "token");
  const issue = (...flags) => site.run(["credential", "issue", ...flags, "--out", out]);
  for (const flags of [
    ["--role", "workload"],
    ["--role", "operator", "--run", "a"],
    ["--role", "workload", "--run", '"'],
  ]) {
    expect([(await issue(...flags)).code, existsSync(out)]).toEqual([2, false]);
  }
  const { stdout } = await issue("--role", "workload", "--run", "agent", "--expires", "1h");
  const token = readFileSync(out, "utf8").trim();
  expect(statSync(out).mode & 0o077).toBe(0);
  expect([(await issue("--role", "operator")).code, readFileSync(out, "utf8").trim()]).toEqual([1, token]);
  const [{ id }, ...others] = await site.rows("credential", "list");
  expect(others).toEqual([]);
  await site.ok("credential", "revoke", id);
  expect(await site.rows("credential", "list")).toMatchObject([
    { id, role: "workload", run: "agent", state: "revoked" },
  ]);
  expect((await site.rows("log")).slice(1)).toMatchObject(
    ["issue", "revoke"].map((kind) => ({ kind, credential: id })),
  );
  const stored = readdirSync(site.state).filter((name) => name.startsWith("ledger"));
  for (const text of [stdout, ...stored.map((name) => readFileSync(join(site.state, name), "latin1"))]) {
    expect(text).not.toContain(token.slice(-64));
  }
});

test("a token file that the environment names is protected from a local gate's tools too", async () => {
  const site = createSite({ tools });
  const path = join(site.workspace, "agent.txt");
  const input = JSON.stringify({ tool: "read", args: { path } });
  const check = async (more) => (await site.run(["check", "-"], { input, env: { ...site.env, ...more } })).stdout;
  expect(await check({})).not.toContain("gate_protected");
  expect(await check({ GATELATCH_TOKEN_FILE: path })).toContain("gate_protected");
});

test("no tool may read an issued token, which would let an agent approve its own calls", async () => {
  const site = createSite({ tools });
  await site.ok("credential", "issue", "--role", "operator", "--out", "mine.txt");
  const input = JSON.stringify({ tool: "read", args: { path: join(site.workspace, "mine.txt") } });
  expect(codesOf(JSON.parse((await site.run(["check", "--json", "-"], { input })).stdout))).toEqual(["gate_protected"]);
});

test("a workload reaches its run and that run's descendants, and nothing else", async () => {
  const { agent, issue, operator } = await createSidecar({ tools });
  const other = await issue("workload", "other");
  await issue("workload", "agent/unstarted");
  const { runId } = (await other.post("/v1/join")).body;
  const child = async (client, parent, name) => (await client.post(`/v1/runs/${parent}/children`, { name })).status;
  expect([await child(agent, "agent", "sub"), await child(agent, "agent%2Fsub", "leaf")]).toEqual([200, 200]);
  expect(await agent.admit("read", {}, { run: "agent/sub/leaf" })).toBe("allow");
  for (const target of [{ run: "other" }, { runId }, { run: "nowhere" }, { runId: "gate" }]) {
    expect((await agent.post("/v1/admit", { tool: "read", ...target })).status).toBe(403);
  }
  expect(await child(agent, "other", "x")).toBe(403);
  expect(await child(agent, "agent", "unstarted")).toBe(409);
  const sub = await issue("workload", "agent/sub");
  expect((await sub.post("/v1/admit", { tool: "read", run: "agent" })).status).toBe(403);
  expect(await sub.admit("read", { text: other.token })).toBe("inline_secret");
  await operator.post("/v1/runs/agent/kill");
  expect([await sub.admit("read"), await agent.admit("read", {}, { run: "agent/sub/leaf" })]).toEqual([
    "killed",
    "killed",
  ]);
  expect([await child(agent, "agent", "late"), await other.admit("read")]).toEqual([409, "allow"]);
});

test("a workload cannot take the name of a run that the operator starts later", async () => {
  const { agent, operator, site } = await createSidecar({ tools });
  const child = async (name) => (await agent.post("/v1/runs/agent/children", { name })).body;
  const claimed = await child("deploy");
  expect([claimed.run, await child("deploy"), await child("agent/deploy")]).toEqual(["agent/deploy", claimed, claimed]);
  const deploy = await openGate({ policy: site.policy, run: "deploy", home: site.state });
  expect((await agent.post("/v1/admit", { tool: "read", run: "deploy" })).status).toBe(403);
  await operator.post("/v1/runs", { name: "given", parent: "agent" });
  expect((await child("given")).run).toBe("given");
  await operator.post("/v1/runs/agent/kill");
  expect((await deploy.admit({ tool: "read" })).verdict).toBe("allow");
  await deploy.close();
});

test("both the sidecar's policy and a child's own bind, and neither replaces the other", async () => {
  const { site, issue } = await createSidecar({ tools: { a: "allow", b: "allow" } });
  const local = await openGate({ policy: { version: 1, tools: { "*": "allow" } }, run: "local", home: site.state });
  await local.child("narrow", { version: 1, tools: { b: "allow", c: "allow" } });
  await local.close();
  const narrow = await issue("workload", "narrow");
  expect([await narrow.admit("a"), await narrow.admit("b"), await narrow.admit("c")]).toEqual([
    "purpose_exceeded",
    "allow",
    "purpose_exceeded",
  ]);
});

test("a workload gets no fresh budget by starting a child", async () => {
  const pay = { action: "allow", spend: { total: "args.amount" } };
  const { site, issue } = await createSidecar({ tools: { pay }, budgets: { total: { limit: 10, per: "run" } } });
  const local = await openGate({ policy: { version: 1, tools: { "*": "allow" } }, run: "local", home: site.state });
  await local.child("worker");
  await local.close();
  const worker = await issue("workload", "worker");
  const { run } = (await worker.post("/v1/runs/worker/children", { name: "fresh" })).body;
  expect(await worker.admit("pay", { amount: 6 })).toBe("allow");
  expect(await worker.admit("pay", { amount: 6 }, { run })).toContain("budget_exceeded");
});

test.each([
  ["refusals", 20, { tool: "wipe", args: {} }],
  ["rejections", 30, { tool: "write", args: {} }],
])("a workload that starts a child for each try is halted, after ten times the %s", async (_, limit, call) => {
  const run = { halt: { denials: 2 } };
  const { keeper, operator, site, pass } = await createGate({ tools, run });
  const desk = await Desk.open(keeper, { path: site.policy });
  const caller = await desk.authenticate((await operator.issueCredential({ role: "workload", run: "agent" })).token);
  let children = 0;
  async function send(sent) {
    pass(1000);
    const gate = await desk.gate(caller, await desk.child(caller, {}, `try-${children++}`));
    const { decision } = await gate.admit(sent);
    if (decision.request) await operator.reject(decision.request);
    return codesOf(decision).join() || "allow";
  }
  const read = { tool: "read", args: {} };
  for (let n = 1; n < limit; n++) await send(call);
  expect((await operator.status("agent"))[0].state).toBe("live");
  await send(call);
  expect(await send(read)).toBe("paused");
  await operator.resume("agent");
  await send(call);
  expect(await send(read)).toBe("allow");
  expect((await operator.verify()).faults).toEqual([]);
});

test("a workload's children are not halted while some of their calls pass", async () => {
  const pay = { action: "allow", rules: [{ when: "args.amount > 1", action: "deny" }] };
  const { keeper, operator, site, pass } = await createGate({ tools: { pay }, run: { halt: { denials: 1 } } });
  const desk = await Desk.open(keeper, { path: site.policy });
  const caller = await desk.authenticate((await operator.issueCredential({ role: "workload", run: "agent" })).token);
  for (let n = 1; n <= 20; n++) {
    pass(1000);
    const gate = await desk.gate(caller, await desk.child(caller, {}, `customer-${n}`));
    const { decision } = await gate.admit({ tool: "pay", args: { amount: n % 10 === 0 ? 1 : 2 } });
    expect(codesOf(decision)).toEqual(n % 10 === 0 ? [] : ["rule_denied"]);
  }
});

test("restart gives the new run none of the old one's credentials, used or not", async () => {
  const { agent, issue, operator, site } = await createSidecar({ tools });
  const [unused, supervisor] = [await issue("workload", "agent"), await issue("supervisor", "agent")];
  await (await openGate({ policy: site.policy, run: "agent", home: site.state })).close();
  expect(await agent.admit("read")).toBe("allow");
  await site.ok("kill", "agent");
  await expect(issue("workload", "agent")).rejects.toThrow("has ended");
  const { id: runId } = (await operator.post("/v1/runs/agent/restart")).body;
  for (const old of [agent, unused]) {
    expect([await old.admit("read"), await old.admit("read", {}, { run: "agent" })]).toEqual(["killed", "killed"]);
    expect((await old.post("/v1/admit", { tool: "read", runId })).status).toBe(403);
  }
  expect((await supervisor.post("/v1/runs/agent/heartbeat")).body.state).toBe("killed");
  expect(await (await issue("workload", "agent")).admit("read")).toBe("allow");
});

test("revoking ends the next admission, one on its way, a held one and streams", async () => {
  const { agent, issue, site, nextRequest, records } = await createSidecar({ tools, approvals: { wait: "1m" } });
  const second = await issue("operator");
  const [watch, events] = [await agent.follow("/v1/watch"), await second.follow("/v1/events")];
  const held = agent.post("/v1/admit", { tool: "write" });
  const slow = [agent.open("POST", "/v1/admit"), second.open("POST", "/v1/runs/agent/kill")];
  for (const sent of slow) sent.write("{");
  await nextRequest();
  for (const { id } of [agent, second]) await site.ok("credential", "revoke", id);

  slow[0].end('"tool":"read"}');
  slow[1].end("}");
  const late = await Promise.all(slow.map((sent) => once(sent, "response")));
  expect(late.map(([response]) => response.statusCode)).toEqual([401, 401]);
  expect(await held).toMatchObject({ status: 401, body: { verdict: "deny" } });
  expect((await agent.post("/v1/admit", { tool: "read" })).status).toBe(401);
  await Promise.all([watch.ended, events.ended]);
  expect(codesOf(watch.events.at(-1).data.stop)).toEqual(["purpose_exceeded"]);
  expect(events.events.at(-1).event).toBe("end");
  expect([await records("verdict=allow"), await records("kind=kill")]).toEqual([[], []]);
});

test("a credential expires, even for a caller that has been let in", async () => {
  const { keeper, site, operator, pass } = await createGate({ tools });
  const desk = await Desk.open(keeper, { path: site.policy });
  const { token } = await operator.issueCredential({ role: "workload", run: "agent" });
  const gate = await desk.gate(await desk.authenticate(token), {});
  const verdict = async () => (await gate.admit({ tool: "read", args: {} })).decision.verdict;
  pass(90 * DAY - 1);
  expect(await verdict()).toBe("allow");
  pass(1);
  expect(await verdict()).toBe("deny");
  await expect(desk.authenticate(token)).rejects.toThrow("has expired");
  expect(await operator.credentials()).toMatchObject([{ state: "expired" }]);
});
