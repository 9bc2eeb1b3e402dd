import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { build } from "tsdown";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { eventually, NODE, running, STUBBORN, scratch, started, watchdogsOf } from "./support.ts";

const outDir = mkdtempSync(join(tmpdir(), "gatelatch-host-"));
const HOST = join(outDir, "host.mjs");

beforeAll(async () => {
  const entry = join(import.meta.dirname, "host.ts");
  await build({ config: false, entry, outDir, dts: false, deps: { onlyBundle: false }, logLevel: "error" });
});
afterAll(() => rmSync(outDir, { recursive: true }));

function run(folder, command, args, env = {}) {
  const child = spawn(command, args, { cwd: folder, detached: true, env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

test.each(["pipe", "inherit", "ps"])("the tree dies when the host's group gets SIGKILL (%s)", async (mode) => {
  const folder = scratch();
  const bystander = run(folder, "cat", []);
  const host = run(folder, NODE, [HOST, mode, NODE, STUBBORN, folder, "own", "same", "own"]);
  const pids = await started(folder, 4);
  const watchdogs = watchdogsOf(host.pid);
  expect(watchdogs).toHaveLength(1);
  process.kill(-host.pid, "SIGKILL");
  await eventually(() => expect(running([...pids, ...watchdogs])).toEqual([]));
  bystander.stdin.end("alive");
  expect(await text(bystander.stdout)).toBe("alive");
});

test("orphans die too when the host's SIGKILL ends their parent's input", async () => {
  const folder = scratch();
  const host = run(folder, NODE, [HOST, "pipe", "sh", "-c", '"$@" & cat', "sh", NODE, STUBBORN, folder, "own"]);
  const pids = await started(folder, 2);
  host.kill("SIGKILL");
  await eventually(() => expect(running(pids)).toEqual([]));
});

test.each(["SIGTERM", "SIGINT", "SIGHUP"])("%s tells the host that it is abandoned", async (signal) => {
  const folder = scratch();
  const host = run(folder, NODE, [HOST, "pipe", NODE, STUBBORN, folder, "own"]);
  const pids = [...(await started(folder, 2)), ...watchdogsOf(host.pid)];
  host.kill(signal);
  await once(host, "close");
  expect(readFileSync(join(folder, "cause"), "utf8")).toBe(signal);
  expect(running(pids)).toEqual([]);
});

test("so does the death of its parent", async () => {
  const folder = scratch();
  const launcher = run(folder, "sh", ["-c", '"$@"; true', "sh", NODE, HOST, "pipe", NODE, STUBBORN, folder]);
  const pids = await started(folder, 1);
  launcher.kill("SIGKILL");
  await once(launcher, "close");
  expect(readFileSync(join(folder, "cause"), "utf8")).toBe("parent_died");
  expect(running(pids)).toEqual([]);
});

test("nothing keeps the host alive after its child", async () => {
  const host = run(scratch(), NODE, [HOST, "inherit", "sh", "-c", "echo out; echo err >&2; exit 7"]);
  const results = await Promise.all([text(host.stdout), text(host.stderr), once(host, "close")]);
  expect(results).toEqual(["out\n", "err\n", [7, null]]);
});

const inTerminal = (folder, line) =>
  run(folder, "script", ["-qec", line, "/dev/null"], { SHELL: "/bin/sh", NODE, HOST, STUBBORN });

test.runIf(process.platform === "linux")("an interactive child keeps its terminal", async () => {
  const child = `test -t 0 && read word </dev/tty && echo "got $word" >/dev/tty`;
  const terminal = inTerminal(scratch(), `"$NODE" "$HOST" inherit sh -c '${child}'`);
  terminal.stdin.write("typed\n");
  expect(await text(terminal.stdout)).toContain("got typed");
});

test.runIf(process.platform === "linux").each(["SIGTERM", "SIGKILL"])(
  "in a terminal, %s ends the tree and spares the rest of the host's group",
  async (signal) => {
    const folder = scratch();
    const host = `"$NODE" "$HOST" inherit "$NODE" "$STUBBORN" . same own & echo $! >host`;
    const terminal = inTerminal(folder, `${host}; head -n 1 | sed s/^/spared-/`);
    const pids = await started(folder, 3);
    process.kill(Number(readFileSync(join(folder, "host"), "utf8")), signal);
    await eventually(() => expect(running(pids)).toEqual([]));
    terminal.stdin.write("yes\n");
    expect(await text(terminal.stdout)).toContain("spared-yes");
  },
);
