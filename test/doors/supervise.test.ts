import { spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { callLine, isAlive, markerServer, proxyArgs, refusalOf } from "../support/mcp.ts";
import { hasPty, inTerminal, shellWords } from "../support/pty.ts";
import { createSidecar } from "../support/sidecar.ts";
import { CLI, createSite, jsonLines, until } from "../support/site.ts";
import { NODE, STUBBORN, started } from "./process/support.ts";

const TOOLS = { tools: { read: "allow", write: "allow" } };
const words = (command, flags = []) => ["supervise", "--run", "agent", ...flags, "--", ...command];
const script = (source) => [NODE, "--input-type=module", "-e", source];
const MARK = script('(await import("node:fs")).appendFileSync("marker", "x")');
const marks = (site) =>
  existsSync(join(site.workspace, "marker")) ? readFileSync(join(site.workspace, "marker"), "utf8") : "";
const statusOf = async (site, run = "agent") => (await site.rows("status", run))[0];

/** Supervises a stubborn tree, whose members are `pids`. */
async function startTree(site, { flags = [], command = [NODE, STUBBORN, site.root, "own"], count = 2 } = {}) {
  const child = spawn(NODE, [CLI, ...words(command, flags)], { env: site.env, cwd: site.workspace, detached: true });
  const exited = new Promise((resolve) => child.on("exit", resolve));
  const stderr = child.stderr.toArray().then((chunks) => chunks.join(""));
  onTestFinished(() => void child.kill("SIGKILL"));
  const pids = await started(site.root, count);
  onTestFinished(() => {
    for (const pid of pids.filter(isAlive)) process.kill(pid, "SIGKILL");
  });
  return { child, exited, stderr, pids, alive: () => pids.filter(isAlive) };
}

test("the agent has the supervisor's stdio and its run's name, and its exit code is passed on", async () => {
  const site = createSite();
  const agent = script(
    "process.stdin.pipe(process.stdout); console.error(process.env.GATELATCH_RUN); process.exitCode = 7",
  );
  expect(await site.run(words(agent), { input: "hello" })).toEqual({ code: 7, stdout: "hello", stderr: "agent\n" });
  expect(await statusOf(site)).toMatchObject({ state: "lease_expired", why: expect.stringContaining("has finished") });
  expect((await site.run(words(script('process.kill(process.pid, "SIGKILL")')))).code).toBe(137);
});

test("a finished run starts again, with its pause and clips, and a killed one does not", async () => {
  const site = createSite();
  expect((await site.run(words(["no-such-agent"]))).code).toBe(2);
  await site.ok(...words([NODE, CLI, "clip", "agent", "write"]));
  await site.ok(...words([NODE, CLI, "pause", "agent"]));
  const before = await statusOf(site);
  const [during] = jsonLines(await site.ok(...words([NODE, CLI, "status", "agent", "--json"])));
  expect(during).toMatchObject({ state: "paused", clipped: ["write"], supervised: true });
  expect(during.id).not.toBe(before.id);
  await site.ok("kill", "agent");
  expect(await site.run(words(MARK))).toMatchObject({ code: 1, stderr: expect.stringContaining("was killed") });
  expect(marks(site)).toBe("");
  await site.ok("restart", "agent");
  await site.ok(...words(MARK));
  expect(marks(site)).toBe("x");
  await site.ok("verify");
});

test.each([
  [["--run", "claude"], "stands for the whole host"],
  [[], "Name the run"],
  [["--run", "agent", "--lease", "1ms"], "Give a longer one"],
  [["--run", "agent", "--policy", "absent.yaml"], "There is no policy"],
])("%j starts nothing", async (flags, advice) => {
  const site = createSite();
  const { code, stderr } = await site.run(["supervise", ...flags, "--", ...MARK]);
  expect([code, stderr, marks(site), await site.rows("status")]).toEqual([2, expect.stringContaining(advice), "", []]);
});

test("a second supervisor's exit does not end the run under the first", async () => {
  const site = createSite();
  const { alive } = await startTree(site);
  await site.ok(...words(MARK));
  expect([(await statusOf(site)).state, alive().length]).toEqual(["live", 2]);
});

describe.skipIf(process.platform === "win32")("the whole tree stops", () => {
  test("on a kill, having outlived its first lease", async () => {
    const site = createSite();
    const { exited, stderr, alive } = await startTree(site, { flags: ["--lease", "2s"] });
    const { leaseEndsAt } = await statusOf(site);
    await until(() => Date.now() > Date.parse(leaseEndsAt));
    expect([(await statusOf(site)).state, alive().length]).toEqual(["live", 2]);
    await site.ok("kill", "agent", "--reason", "enough");
    expect([await exited, alive()]).toEqual([1, []]);
    expect(await stderr).toContain("was killed (enough)");
  });

  test("at the deadline", async () => {
    const site = createSite({ run: { deadline: "3s" } });
    const { exited, stderr, alive } = await startTree(site);
    expect([await exited, alive(), await stderr]).toEqual([1, [], expect.stringContaining("deadline")]);
  });

  test("when the supervisor wakes to find its lease over", async () => {
    const site = createSite();
    const { child, exited, alive } = await startTree(site, { flags: ["--lease", "2s"] });
    // Straight after a heartbeat, so that it is not frozen while it holds the ledger.
    const { leaseEndsAt } = await statusOf(site);
    await until(async () => (await statusOf(site)).leaseEndsAt !== leaseEndsAt);
    child.kill("SIGSTOP");
    await until(async () => (await statusOf(site)).state === "lease_expired");
    child.kill("SIGCONT");
    expect([await exited, alive()]).toEqual([1, []]);
  });

  test("on kill -9 of the supervisor, after which the run dies and stays dead", async () => {
    const site = createSite();
    const { child, alive } = await startTree(site, { flags: ["--lease", "2s"] });
    child.kill("SIGKILL");
    await until(async () => alive().length === 0 && (await statusOf(site)).state === "lease_expired");
    expect([(await site.run(words(MARK))).code, marks(site)]).toEqual([1, ""]);
  });

  test.skipIf(process.platform !== "linux").each(["kill", "kill -9", "exit"])(
    "with a daemon, on %s",
    async (ending) => {
      const site = createSite();
      const daemon = `setsid -f ${shellWords([NODE, STUBBORN, site.root])} >/dev/null 2>&1; read line`;
      const { child, alive } = await startTree(site, { command: ["sh", "-c", daemon], count: 1 });
      if (ending === "kill") await site.ok("kill", "agent");
      else if (ending === "exit") child.stdin.end();
      else child.kill("SIGKILL");
      await until(() => alive().length === 0);
    },
  );
});

describe.skipIf(process.platform === "win32")("signals", () => {
  const COUNTING = script(`import { appendFileSync, writeFileSync } from "node:fs";
    process.on("SIGINT", () => appendFileSync("marker", "i")).on("SIGTERM", () => process.exit(5));
    process.stdin.on("data", () => process.exit(4));
    writeFileSync("../" + process.pid + ".pid", "");`);

  test("with no terminal, SIGINT is passed on, and SIGTERM lets the agent end in its own way", async () => {
    const site = createSite();
    const { child, exited } = await startTree(site, { command: COUNTING, count: 1 });
    child.kill("SIGINT");
    await until(() => marks(site));
    child.kill("SIGTERM");
    expect([await exited, marks(site)]).toEqual([5, "i"]);
    expect((await statusOf(site)).why).toContain("has finished");
  });

  test.skipIf(!hasPty)("Ctrl-C reaches the agent once, and ends nothing", async () => {
    const site = createSite();
    const terminal = inTerminal(site, `exec ${shellWords([NODE, CLI, ...words(COUNTING)])}`);
    await started(site.root, 1);
    terminal.type("\x03");
    await until(() => marks(site));
    expect((await statusOf(site)).state).toBe("live");
    terminal.type("\r");
    expect([await terminal.exited, marks(site)]).toEqual([4, "i"]);
  });
});

describe("the agent's gates", () => {
  const library = pathToFileURL(join(inject("dist"), "lib/index.mjs")).href;
  const asking = (options) =>
    script(`const gate = await (await import("${library}")).openGate(${JSON.stringify(options)});
      const { verdict, violations } = await gate.admit({ tool: "write", args: { url: "http://127.0.0.1/" } });
      console.log(JSON.stringify({ run: gate.run, verdict, codes: violations.map(({ code }) => code), env: process.env }));
      await gate.close();`);
  const LOOSE = { version: 1, ...TOOLS, network: { private: ["127.0.0.1"], http: ["127.0.0.1"] } };

  test("a proxy is a child of the run each time, bound by its policy, until it is killed itself", async () => {
    const site = createSite(TOOLS);
    const strict = site.setPolicy({ tools: { read: "allow" } }, join(site.root, "strict.yaml"));
    const server = markerServer(site);
    const proxy = words([NODE, ...proxyArgs(site, server.command, [])], ["--policy", strict]);
    const send = async (tool) => refusalOf(JSON.parse((await site.run(proxy, { input: callLine(1, tool) })).stdout));
    expect([await send("read"), await send("write"), await send("read")]).toEqual([[], ["purpose_exceeded"], []]);
    const child = (await site.rows("status")).find(({ parent }) => parent === "agent");
    await site.ok("kill", child.run);
    expect(await send("read")).not.toEqual([]);
    expect(server.effects().map(({ tool }) => tool)).toEqual(["read", "read"]);
  });

  test.each([
    [undefined, "agent/library", "agent"],
    ["billing", "billing", "agent"],
    ["agent", "agent", undefined],
  ])("the library's run %s is %s, under a supervisor with no policy", async (given, run, parent) => {
    const site = createSite();
    rmSync(site.policy);
    for (let time = 0; time < 2; time++) {
      const answer = JSON.parse(await site.ok(...words(asking({ policy: LOOSE, run: given }))));
      expect(answer).toMatchObject({ run, verdict: "allow", codes: [] });
    }
    const status = await statusOf(site, run);
    expect([status.parent, status.state]).toEqual([parent, "lease_expired"]);
  });

  async function createRemote(run = { lease: "3s", renew: "supervisor" }) {
    const sidecar = await createSidecar({ ...LOOSE, run });
    const fileOf = async (role, name = "agent") => {
      const path = join(sidecar.site.root, `${role}-${name}.token`);
      writeFileSync(path, (await sidecar.issue(role, name)).token);
      return path;
    };
    const own = await fileOf("supervisor");
    return { ...sidecar, fileOf, own, flags: ["--gate", sidecar.url, "--token-file", own] };
  }

  test("through a sidecar, the agent gets its own token and never the supervisor's", async () => {
    const { site, url, fileOf, own, operatorFile } = await createRemote({ lease: "1m", renew: "supervisor" });
    const token = readFileSync(own, "utf8");
    const env = { ...site.env, GATELATCH_URL: url, GATELATCH_TOKEN: token };
    for (const wrong of [own, operatorFile, await fileOf("workload", "other")]) {
      const { code, stderr } = await site.run(words(MARK, ["--agent-token-file", wrong]), { env });
      expect([code, stderr, marks(site)]).toEqual([1, expect.stringContaining("must be a workload's"), ""]);
    }
    const { stdout } = await site.run(words(asking({}), ["--agent-token-file", await fileOf("workload")]), { env });
    expect(JSON.parse(stdout)).toMatchObject({ run: "agent", verdict: "allow" });
    expect(stdout).not.toContain(token);
  });

  test.each(["a kill", "silence"])("through a sidecar, %s stops the tree", async (cause) => {
    const { site, serve, operator, flags } = await createRemote();
    const { exited, alive } = await startTree(site, { flags });
    if (cause === "a kill") await operator.post("/v1/runs/agent/kill");
    else serve.child.kill("SIGSTOP");
    expect([await exited, alive()]).toEqual([1, []]);
  });

  test("through a sidecar, a run that calls could keep alive is refused", async () => {
    const { site, flags } = await createRemote({});
    const { code, stderr } = await site.run(words(MARK, flags));
    expect([code, stderr, marks(site)]).toEqual([1, expect.stringContaining("renew: supervisor"), ""]);
  });
});
