import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openGate } from "../../../src/doors/library/index.ts";
import { chosenSidecar } from "../../../src/gate/remote/address.ts";
import { RemoteGate } from "../../../src/gate/remote/remote-gate.ts";
import { certificate } from "../../support/certificate.ts";
import { callLine, isAlive, lineClient, markerServer, refusalOf } from "../../support/mcp.ts";
import { createSidecar, startServe } from "../../support/sidecar.ts";
import { CLI, codesOf, createSite, until } from "../../support/site.ts";

const tools = { read: "allow", write: "ask", drop_table: "deny" };
const waiting = { tools, approvals: { wait: "1m" } };
const MADE_UP = `gltk_${"1".repeat(10)}_${"2".repeat(64)}`;

/** A proxy with a HOME of its own, a token file, and no policy. */
function remoteProxy({ site, url, agent }, { flags = [], node = [] } = {}) {
  const home = join(site.root, "elsewhere");
  mkdirSync(home, { recursive: true });
  const tokenFile = join(site.workspace, "agent.txt");
  writeFileSync(tokenFile, `\ufeff${agent.token}\r\n`);
  const server = markerServer(site);
  const args = [...node, CLI, "proxy", "--gate", url, "--token-file", tokenFile, ...flags, "--", ...server.command];
  return Object.assign(lineClient(process.execPath, args, { env: { HOME: home }, cwd: home }), {
    server,
    home,
    tokenFile,
  });
}

async function remoteGate(gate, token, options = {}) {
  const remote = await RemoteGate.join(chosenSidecar({ gate, token }), options);
  onTestFinished(() => remote.close());
  return remote;
}

describe("a proxy with --gate", () => {
  test("judges by the caller's disk, with one record a call, and opens neither state nor policy", async () => {
    const world = await createSidecar({ tools, paths: { write: [".", "~/notes"] } });
    const { site, records } = world;
    const [probe, loaded] = [join(site.root, "probe.cjs"), join(site.root, "loaded")];
    writeFileSync(
      probe,
      `const fs = require("fs"), { readFileSync } = fs, read = [];
      fs.readFileSync = (path, ...rest) => (read.push(path), readFileSync(path, ...rest));
      process.on("exit", () => fs.writeFileSync(${JSON.stringify(loaded)}, read.join()));`,
    );
    const client = remoteProxy(world, { node: ["--require", probe] });
    const read = async (path) => refusalOf(await client.call("read", { path }));
    expect(await read(join(client.home, "notes/a.txt"))).toEqual([]);
    expect(await read(join(site.env.HOME, "notes/a.txt"))).toEqual(["path_outside_workspace"]);
    symlinkSync(client.tokenFile, join(site.workspace, "link"));
    for (const path of [client.tokenFile, join(site.workspace, "link"), site.policy])
      expect(await read(path)).toEqual(["gate_protected"]);
    expect(await read(join(site.state, "ledger.db"))).toContain("gate_protected");
    expect(refusalOf(await client.request("prompts/get", { name: "hello" }))).toEqual([]);
    client.write("{\n");
    await client.close();
    expect(client.server.effects()).toHaveLength(1);
    expect((await records("kind=decision")).map(({ verdict }) => verdict[0]).join("")).toBe("adddddad");
    await until(async () => (await records("kind=outcome")).flatMap(({ outcomes }) => outcomes.ok).length === 2);
    expect(existsSync(join(client.home, ".local"))).toBe(false);
    expect(readFileSync(loaded, "utf8")).toMatch(/remote-gate/);
    expect(readFileSync(loaded, "utf8")).not.toMatch(/libsql|[/\\]read-|gatelatch\.yaml/);
  });

  test("holds a call for a person, and looks at the disk again afterwards", async () => {
    const world = await createSidecar({ ...waiting, paths: { write: ["."] } });
    const { site, operator, nextRequest, records } = world;
    const client = remoteProxy(world);
    const approved = async (path, meanwhile) => {
      const reply = client.call("write", { path: join(site.workspace, path) });
      const { id } = await nextRequest();
      await meanwhile();
      await operator.post(`/v1/requests/${id}/approve`);
      return refusalOf(await reply);
    };
    expect(await approved("a.txt", () => client.call("read"))).toEqual([]);
    expect(await approved("out/a.txt", () => symlinkSync(site.root, join(site.workspace, "out")))).toContain(
      "path_outside_workspace",
    );
    expect(client.server.effects().map(({ tool }) => tool)).toEqual(["read", "write"]);
    expect((await records("tool=write&kind=decision")).map(({ verdict }) => verdict)).toEqual([
      "ask",
      "allow",
      "ask",
      "deny",
    ]);
  });

  test("hides tools, announces a change, and stops its server on a kill", async () => {
    const world = await createSidecar({ tools });
    const client = remoteProxy(world);
    const listed = async () => (await client.request("tools/list")).result.tools.map(({ name }) => name);
    await client.request("initialize", { protocolVersion: "2025-06-18" });
    expect(await listed()).toEqual(["read", "write"]);
    await world.operator.post("/v1/runs/agent/clip", { tool: "write" });
    await until(() => client.messages.some(({ method }) => method === "notifications/tools/list_changed"));
    expect(await listed()).toEqual(["read"]);
    const reply = client.call("read", { hang: true });
    await until(() => client.server.effects().length);
    await world.site.ok("kill", "agent");
    expect(refusalOf(await reply)).toEqual(["killed"]);
    const pid = await client.server.pid();
    await until(() => !isAlive(pid));
  });

  test("counts refusals that were sent together once", async () => {
    const world = await createSidecar({ tools, run: { halt: { denials: 2 } } });
    const client = remoteProxy(world);
    const ids = Array.from({ length: 200 }, (_, id) => id);
    await client.sync();
    client.write(ids.map((id) => callLine(id, "drop_table")).join(""));
    await Promise.all(ids.map((id) => client.reply(id)));
    expect(refusalOf(await client.call("read"))).toEqual([]);
    await client.call("drop_table");
    expect(refusalOf(await client.call("read"))).toEqual(["paused"]);
  });

  test("starts while the sidecar is away, denies until it is back, and then hears a kill", async () => {
    const world = await createSidecar(waiting);
    await world.serve.stop();
    const client = remoteProxy(world);
    expect(refusalOf(await client.call("read"))).toEqual(["store_unavailable"]);
    const second = await world.revive();
    const held = client.call("write");
    await world.nextRequest();
    await second.stop();
    expect(refusalOf(await held)).toEqual(["store_unavailable"]);
    expect(client.server.effects()).toEqual([]);
    await world.revive();
    const reply = client.call("read", { hang: true });
    await until(() => client.server.effects().length);
    await world.operator.post("/v1/runs/agent/kill");
    expect(refusalOf(await reply)).toEqual(["killed"]);
  });

  test("refuses to start with a policy, another's run, a bad token, or plain HTTP beyond loopback", async () => {
    const { site, url, agent } = await createSidecar({ tools });
    const server = markerServer(site);
    const start = async (token, ...flags) => {
      const env = { ...site.env, GATELATCH_URL: url, GATELATCH_TOKEN: token };
      const { code, stderr } = await site.run(["proxy", ...flags, "--", ...server.command], { env });
      return `${code} ${stderr}`;
    };
    expect(await start(agent.token, "--policy", site.policy)).toMatch(/^2 .*its own policy/);
    expect(await start(agent.token, "--run", "other")).toMatch(/^1 .*is for run `agent`/);
    expect(await start(MADE_UP)).toMatch(/^1 .*did not issue/);
    expect(await start("")).toMatch(/^2 .*needs a token/);
    expect(await start("", "--token-file", agent.token)).not.toContain(agent.token);
    for (const host of ["gate.example", "127.0.0.1.example", "localhost.example"]) {
      expect(() => chosenSidecar({ gate: `http://${host}`, token: MADE_UP })).toThrow("plain HTTP");
    }
  });
});

describe("a remote gate", () => {
  test("guards a library's functions and children, and stays with its run across a restart", async () => {
    const { url, agent, operator, records } = await createSidecar({ tools });
    const gate = await openGate({ gate: url, token: agent.token });
    onTestFinished(() => gate.close());
    const child = await gate.child("helper");
    const ran = [];
    const call = (via, tool) =>
      via
        .guard(tool, () => ran.push(`${via.run} ${tool}`))({})
        .catch(({ decision }) => codesOf(decision));
    await Promise.all([call(gate, "drop_table"), call(gate, "read")]);
    await call(child, "read");
    expect((await gate.check({ tool: "write" })).verdict).toBe("ask");
    await expect(gate.child("wide", { version: 1 })).rejects.toThrow("sidecar's policy");
    await expect(openGate({ gate: url, token: agent.token, policy: { version: 1 } })).rejects.toThrow(
      "Leave out `policy`",
    );
    await operator.post("/v1/runs/agent%2Fhelper/kill");
    await operator.post("/v1/runs/agent%2Fhelper/restart");
    expect(await call(child, "read")).toEqual(["killed"]);
    expect(ran).toEqual(["agent read", "agent/helper read"]);
    await until(async () => (await records("kind=outcome")).length === 2);
  });

  test("finishes an approved call without asking twice, and keeps outcomes through an outage", async () => {
    const { url, agent, operator, serve, revive, records } = await createSidecar({ tools });
    const gate = await remoteGate(url, agent.token);
    const write = (options) => gate.admit({ tool: "write", args: {} }, options);
    await operator.post(`/v1/requests/${(await write()).decision.request}/approve`);
    gate.report(await write(), "input_required", "asked");
    const second = await write({ continuation: "asked" });
    expect([second.decision.verdict, (await write({ continuation: "asked" })).decision.verdict]).toEqual([
      "allow",
      "ask",
    ]);
    await serve.stop();
    gate.report(second, "ok");
    await revive();
    await until(async () => (await records("kind=outcome")).some(({ outcomes }) => outcomes.ok?.[0] === second.seq));
  });

  test("stops work when a supervised lease runs out, though the sidecar is gone", async () => {
    const { url, agent, serve } = await createSidecar({ tools, run: { lease: "2s", renew: "supervisor" } });
    const stop = await (await remoteGate(url, agent.token)).watchForStop();
    await serve.stop();
    expect(codesOf(await until(() => stop.reason))).toEqual(["lease_expired"]);
  });

  test("takes no nonsense, and no silence, for an allow", async () => {
    const allow = '{"verdict":"allow","violations":[],"seq":2}';
    const answers = {
      sound: (response) => response.end(allow),
      html: (response) => response.end("<html>allow</html>"),
      empty: (response) => response.end("{}"),
      unrecorded: (response) => response.end('{"verdict":"allow","violations":[]}'),
      shouted: (response) => response.end(allow.replace("allow", "ALLOW")),
      failed: (response) => response.writeHead(500).end(allow),
      wanting: (response) => response.writeHead(428).end(allow),
      insatiable: (response) => response.writeHead(428).end('{"needs":{},"stateFolder":"/"}'),
      moved: (response) => response.writeHead(307, { location: "/v1/admit" }).end(allow),
      cut: (response) => response.writeHead(200, { "content-length": 99 }).write(allow, () => response.destroy()),
      unfinished: (response) => response.write(allow),
      silent: () => {},
    };
    const server = createServer(async (request, response) => {
      const { tool } = JSON.parse(Buffer.concat(await request.toArray()).toString());
      if (tool) answers[tool](response);
      else response.end('{"run":"agent","runId":"1"}');
    }).listen(0, "127.0.0.1");
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, "listening");
    const gate = await remoteGate(`http://127.0.0.1:${server.address().port}`, MADE_UP);
    const [sound, ...rest] = await Promise.all(Object.keys(answers).map((tool) => gate.admit({ tool, args: {} })));
    expect(sound.decision.verdict).toBe("allow");
    expect(rest.map(({ decision }) => `${decision.verdict} ${codesOf(decision)}`)).toEqual(
      rest.map(() => "deny store_unavailable"),
    );
    expect((await gate.admit({ tool: "sound", args: {} })).decision.verdict).toBe("allow");
  });
});

describe("the operator's commands", () => {
  test("do and print through a sidecar what they do at the ledger", async () => {
    const { site, url, agent, operatorFile } = await createSidecar({ tools });
    const env = { HOME: site.env.HOME, GATELATCH_URL: url, GATELATCH_TOKEN_FILE: operatorFile };
    const remotely = (...args) => site.run(args, { env });
    await agent.post("/v1/admit", '{"tool":"write","args":{"n":1234567890123456789,"2":"ñ"}}');
    const { request } = await agent.decide("write");
    for (const command of [
      ["pending"],
      ["status"],
      ["log"],
      ["log", "--verdict", "ask"],
      ["verify"],
      ["credential", "list"],
    ]) {
      const [far, near] = await Promise.all([remotely(...command, "--json"), site.ok(...command, "--json")]);
      expect(far.stdout).toBe(near);
    }
    expect((await remotely("approve", request)).code).toBe(0);
    expect(await agent.admit("write")).toBe("allow");
    expect((await remotely("kill", "nowhere")).stderr).toContain("No run is named");
    expect((await remotely("pause", "--all")).code).toBe(0);
    expect(await agent.admit("read")).toBe("paused");
    expect(existsSync(join(site.env.HOME, ".local"))).toBe(false);
  });

  test("reach a socket, and TLS only with a certificate that is trusted", async () => {
    const site = createSite({ tools });
    const [token, socket] = [join(site.root, "token"), join(site.root, "gate.sock")];
    const { cert, key } = certificate(site);
    await site.ok("credential", "issue", "--role", "operator", "--out", token);
    const { url } = await startServe(site, ["--port", "0", "--tls-cert", cert, "--tls-key", key, "--socket", socket]);
    const status = async (gate, env) =>
      (await site.run(["status", "--gate", gate, "--token-file", token], { env })).code;
    expect(await status(`unix:${socket}`, {})).toBe(0);
    expect(await status(url, { NODE_EXTRA_CA_CERTS: cert })).toBe(0);
    expect(await status(url, { NODE_TLS_REJECT_UNAUTHORIZED: "0" })).toBe(1);
    expect((await site.run(["serve", "--tls-cert", cert])).code).toBe(2);
  });
});
