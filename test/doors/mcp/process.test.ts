import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callLine, isAlive, lineOf, markerServer, proxyArgs, refusalOf, startProxy } from "../../support/mcp.ts";
import { createSite, jsonLines, until } from "../../support/site.ts";

const POLICY = { tools: { read: "allow", write: "ask" } };
const pipeThrough = (site, command, input) => site.run(proxyArgs(site, command).slice(1), { input });
const node = (script) => [process.execPath, "-e", script];

describe("a script that pipes in its requests", () => {
  test("gets every answer, even without a last newline", async () => {
    const site = createSite(POLICY);
    const server = markerServer(site);
    const input = callLine(1, "read") + callLine(2, "drop_table") + callLine(3, "write") + callLine(4, "read").trim();
    const { code, stdout } = await pipeThrough(site, server.command, input);
    const answers = Object.fromEntries(jsonLines(stdout).map((reply) => [reply.id, refusalOf(reply)]));
    expect([code, answers]).toEqual([0, { 1: [], 2: ["purpose_exceeded"], 3: ["needs_human"], 4: [] }]);
    expect(server.effects()).toHaveLength(2);
  });

  test("gets them from a server that is slow to start", async () => {
    const site = createSite(POLICY);
    const answer = "(line) => console.log(JSON.stringify({ id: JSON.parse(line).id, result: {} }))";
    const slow = node(`setTimeout(() => readline.createInterface(process.stdin).on("line", ${answer}), 3300)`);
    expect(jsonLines((await pipeThrough(site, slow, callLine(1, "read"))).stdout)).toEqual([{ id: 1, result: {} }]);
  });

  test("is told when the server fails", async () => {
    const site = createSite(POLICY);
    const { code, stdout, stderr } = await pipeThrough(
      site,
      markerServer(site).command,
      callLine(1, "read", { exit: 3 }),
    );
    expect([code, jsonLines(stdout)[0].error.message]).toEqual([1, "The server has exited (code 3)."]);
    expect(stderr).toContain("code 3");
  });
});

describe("starting", () => {
  test.each([
    ["a broken policy", "version: 1\ntols: {}\n", /gatelatch\.yaml:2:.*tools/],
    ["a policy that names servers, with no --server", { tools: { "files/read": "allow" } }, /--server NAME/],
  ])("is refused under %s, and the server never runs", async (_what, policy, message) => {
    const site = createSite(policy);
    const { code, stdout, stderr } = await pipeThrough(site, markerServer(site).command, callLine(1, "read"));
    expect([code, stdout, stderr]).toEqual([2, "", expect.stringMatching(message)]);
    expect(existsSync(join(site.root, "marker"))).toBe(false);
  });

  test("names a command that is missing", async () => {
    const site = createSite(POLICY);
    const { code, stderr } = await pipeThrough(site, [join(site.root, "absent")], callLine(1, "read"));
    expect([code, stderr]).toEqual([2, expect.stringMatching(/Could not start `.*absent`/)]);
  });

  test("gives the server its arguments and environment, less the gate's secrets", async () => {
    const site = createSite(POLICY);
    const show = node(
      "console.log(JSON.stringify({ id: 1, result: { env: process.env, args: process.argv.slice(1) } }))",
    );
    const args = ["My Files", "", "a&b", "--policy"];
    const env = { HTTPS_PROXY: "http://proxy.example", GATELATCH_TOKEN: "made-up" };
    const { result } = await startProxy(site, { server: { command: [...show, ...args] }, env }).reply(1);
    expect(result.args).toEqual(args);
    expect(result.env).toMatchObject({ ...site.env, HTTPS_PROXY: env.HTTPS_PROXY });
    expect(result.env).not.toHaveProperty("GATELATCH_TOKEN");
  });
});

test.each([
  ["the end of input", (child) => child.stdin.end()],
  ["SIGTERM", (child) => child.kill("SIGTERM")],
  ["SIGKILL", (child) => child.kill("SIGKILL")],
])("a stubborn server behind a launcher does not outlive %s", async (_how, leave) => {
  const site = createSite(POLICY);
  const marker = markerServer(site, { name: "with a space", flags: ["--stubborn"] });
  const launcher = node('child_process.spawn(process.argv[1], process.argv.slice(2), { stdio: "inherit" })');
  const client = startProxy(site, { server: { ...marker, command: [...launcher, ...marker.command] } });
  await client.sync();
  const pid = await marker.pid();
  expect(isAlive(pid)).toBe(true);
  leave(client.child);
  await until(() => !isAlive(pid));
});

test("after kill -9 under load, every effect has its record and the chain is intact", async () => {
  const site = createSite(POLICY);
  const server = markerServer(site);
  const clients = [0, 1, 2].map(() => startProxy(site, { server }));
  for (const [proxy, client] of clients.entries()) {
    const keepCalling = async (stream) => {
      for (let n = 0; ; n++) await client.call("read", { mark: `${proxy}.${stream}.${n}` });
    };
    for (let stream = 0; stream < 16; stream++) void keepCalling(stream);
  }
  await until(() => clients.every(({ messages }) => messages.length > 300), 40_000);
  for (const { child } of clients) child.kill("SIGKILL");
  await Promise.all(clients.map(({ exited }) => exited));

  const recorded = new Set((await site.rows("log", "--verdict", "allow")).map(({ args }) => args.mark));
  expect(server.effects().length).toBeGreaterThan(900);
  expect(server.effects().filter(({ args }) => !recorded.has(args.mark))).toEqual([]);
  expect(await site.rows("verify")).toMatchObject([{ ok: true }]);
});

describe.runIf(process.platform === "linux")("memory stays bounded", () => {
  const MiB = 1 << 20;
  const peakOf = ({ child }) =>
    Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]) / 1024;
  const bytesReadBy = ({ child }) => Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${child.pid}/io`, "utf8"))[1]);
  /** How many MiB the proxy has read, once that is past its buffer and has stopped growing. */
  async function intakeOf(client) {
    const samples = [];
    await until(() => {
      samples.unshift(Math.floor(bytesReadBy(client) / MiB));
      return samples[0] > 16 && samples[0] === samples[30];
    });
    return samples[0];
  }
  const padding = Buffer.from(lineOf({ method: "notifications/padding", params: { text: "x".repeat(MiB) } }));

  test("when the server does not read, and nothing is lost when it does", async () => {
    const site = createSite(POLICY);
    const go = join(site.root, "go");
    const client = startProxy(site, { server: markerServer(site, { flags: [`--after=${go}`] }) });
    for (let n = 0; n < 64; n++) client.write(padding);
    expect(await intakeOf(client)).toBeLessThan(32);
    writeFileSync(go, "");
    await client.sync();
    expect(client.server.received().length).toBe(64 * padding.length + lineOf({ id: "r1", method: "ping" }).length);
  });

  test("when the server does not read, and kill still gets the client an answer", async () => {
    const site = createSite(POLICY);
    const client = startProxy(site, { server: markerServer(site, { flags: ["--deaf"] }) });
    for (let n = 0; n < 32; n++) client.write(padding);
    const call = client.call("read");
    await intakeOf(client);
    await site.ok("kill", "agent");
    expect(refusalOf(await call)).toEqual(["killed"]);
  });

  test("when the client does not read, and nothing is lost when it does", async () => {
    const client = startProxy(createSite(POLICY));
    client.child.stdout.pause();
    const call = client.call("read", { flood: 1024 });
    expect(await intakeOf(client)).toBeLessThan(32);
    client.child.stdout.resume();
    await call;
    expect(client.messages).toHaveLength(1025);
  });

  test("under a line that never ends", async () => {
    const client = startProxy(createSite(POLICY));
    const chunk = Buffer.alloc(MiB, "x");
    for (let n = 0; n < 600; n++) await new Promise((done) => client.child.stdin.write(chunk, done));
    client.write("\n");
    expect(refusalOf(await client.reply(null))).toEqual(["bad_request"]);
    expect(peakOf(client)).toBeLessThan(400);
  });
});
