import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { findMembers, PosixMembers } from "../../../src/doors/process/posix.ts";
import { Stopper } from "../../../src/doors/process/stopper.ts";
import { startTree } from "../../../src/doors/process/tree.ts";
import {
  AT_ONCE,
  eventually,
  FOR_EVER,
  marked,
  NODE,
  running,
  STUBBORN,
  scratch,
  started,
  watchdogsOf,
} from "./support.ts";

function start(command, args = [], env = {}) {
  const tree = startTree(command, args, { stdio: "pipe", env });
  onTestFinished(() => tree.stop(AT_ONCE));
  return tree;
}

afterEach(() => vi.unstubAllEnvs());

describe("starting", () => {
  test("the child gets this environment, less the gate's secrets, plus what was asked for", async () => {
    vi.stubEnv("CUSTOM.CA-FILE", "a b=c");
    const expected = { ...process.env, ASKED: "yes" };
    for (const name of ["GATELATCH_TOKEN", "GATELATCH_TOKEN_FILE", "GATELATCH_STORE"]) {
      vi.stubEnv(name, "secret");
      delete expected[name];
    }
    const tree = start(NODE, ["-p", "JSON.stringify(process.env)"], { ASKED: "yes" });
    expect(JSON.parse(await text(tree.stdout))).toEqual(expected);
  });

  test("arguments arrive as given", async () => {
    const args = ["a b", "", "x&y", "$HOME", '"', "ñ日🙂"];
    const tree = start(NODE, ["-p", "JSON.stringify(process.argv.slice(1))", ...args]);
    expect(JSON.parse(await text(tree.stdout))).toEqual(args);
  });

  test.each([
    ["gatelatch-absent", [], /^Could not start `gatelatch-absent`: .*not found/],
    ["node server.js", [], /`node server.js`: .*separate words/],
    [import.meta.dirname, [], /not an executable file/],
    [join(NODE, "below"), [], /not found/],
    ["", [], /the command is empty/],
    ["bad\0\u001b", [], /`bad\\u\{0\}\\u\{1b\}`/],
    ["echo", ["x".repeat(4_000_000)], /`echo`: the command line is too long/],
  ])("a command that cannot start is explained (%#)", async (command, args, message) => {
    const tree = start(command, args);
    tree.stdin.write("lost\n");
    expect(await tree.exited).toMatchObject({
      code: null,
      signal: null,
      error: { message: expect.stringMatching(message) },
    });
    expect(await text(tree.stdout)).toBe("");
  });
});

describe("exiting", () => {
  test("a slow reader has all the output before `exited` settles", async () => {
    const tree = start("sh", ["-c", "head -c 400000 /dev/zero; exit 3"]);
    let bytes = 0;
    tree.stdout.on("data", (chunk) => {
      bytes += chunk.length;
      tree.stdout.pause();
      setTimeout(() => tree.stdout.resume(), 80);
    });
    expect(await tree.exited).toEqual({ code: 3, signal: null });
    expect(bytes).toBe(400_000);
  });

  test("output waits for a late reader, and late input is harmless", async () => {
    const tree = start("echo", ["hello"]);
    await tree.exited;
    tree.stdin.write("late\n");
    expect(await text(tree.stdout)).toBe("hello\n");
  });

  test("what the child left behind is stopped", async () => {
    const tree = start("sh", ["-c", "trap '' TERM; sleep 100 & echo $!"]);
    const pid = Number(await text(tree.stdout));
    expect(await tree.exited).toEqual({ code: 0, signal: null });
    expect(running([pid])).toEqual([]);
  });

  test("a descendant in its own session is stopped after its parent crashes", async () => {
    const folder = scratch();
    const tree = start("sh", ["-c", 'echo $$; exec "$@"', "sh", NODE, STUBBORN, folder, "own"]);
    const [root] = await once(tree.stdout, "data");
    const pids = await started(folder, 2);
    await sleep(process.platform === "linux" ? 300 : 2500);
    process.kill(Number(root), "SIGKILL");
    expect(await tree.exited).toEqual({ code: null, signal: "SIGKILL" });
    expect(running(pids)).toEqual([]);
  });

  test.runIf(process.platform === "linux")("a daemon that holds the pipe does not hold up `exited`", async () => {
    const tree = start("sh", ["-c", "setsid sh -c 'sleep 100 & echo $!'"]);
    const pid = Number(await text(tree.stdout));
    onTestFinished(() => {
      for (const daemon of running([pid])) process.kill(daemon);
    });
    expect(await tree.exited).toEqual({ code: 0, signal: null });
  });
});

describe("stopping", () => {
  test("a server that exits at the end of its input gets no signal and no wait", async () => {
    const tree = start("cat");
    tree.stdin.write("last words");
    await tree.stop({ patience: FOR_EVER, grace: FOR_EVER });
    expect(await text(tree.stdout)).toBe("last words");
    expect(await tree.exited).toEqual({ code: 0, signal: null });
    expect(watchdogsOf(process.pid)).toEqual([]);
  });

  test("SIGTERM is enough for a server that obeys it, and zombies are not waited for", async () => {
    const tree = start("sh", ["-c", "true & sleep 100 & echo; exec sleep 100"]);
    await once(tree.stdout, "data");
    await tree.stop({ patience: 10, grace: FOR_EVER });
    expect(await tree.exited).toEqual({ code: null, signal: "SIGTERM" });
  });

  test("a later call hurries an earlier one, and every generation hears SIGTERM first", async () => {
    const folder = scratch();
    const tree = start("sh", ["-c", '"$@"; true', "sh", NODE, STUBBORN, folder, "own", "same", "own"]);
    const pids = await started(folder, 4);
    const first = tree.stop({ patience: FOR_EVER, grace: FOR_EVER });
    await sleep(100);
    expect(marked(folder, ".term")).toEqual([]);
    tree.stop({ patience: 0, grace: FOR_EVER });
    await eventually(() => expect(marked(folder, ".term")).toEqual(pids));
    expect(running(pids)).toEqual(pids);
    await Promise.all([first, tree.stop(AT_ONCE)]);
    expect(running(pids)).toEqual([]);
  });

  test("a server behind npx is stopped", async () => {
    const folder = scratch();
    mkdirSync(join(folder, "node_modules/.bin"), { recursive: true });
    writeFileSync(join(folder, "package.json"), "{}");
    const program = `#!/usr/bin/env node\nimport(${JSON.stringify(STUBBORN)});`;
    writeFileSync(join(folder, "node_modules/.bin/stubborn"), program, { mode: 0o755 });
    const script = 'cd "$HOME" && exec npx --offline --no-install stubborn "$HOME" own';
    const tree = start("sh", ["-c", script], { HOME: folder, npm_config_update_notifier: "false" });
    const pids = await started(folder, 2);
    await tree.stop(AT_ONCE);
    expect(running(pids)).toEqual([]);
  });

  test.runIf(process.platform === "linux")("a server that keeps starting new sessions loses none", async () => {
    const list = join(scratch(), "pids");
    const script = `trap '' TERM; for n in $(seq 200); do setsid sleep 100 & echo $! >>"$0"; sleep 0.002; done; wait`;
    const tree = start("sh", ["-c", script, list]);
    const pids = () => readFileSync(list, "utf8").trim().split("\n").map(Number);
    await eventually(() => expect(pids().length).toBeGreaterThan(5));
    await tree.stop(AT_ONCE);
    expect(running(pids())).toEqual([]);
  });

  test("another tree is left alone", async () => {
    const other = start("cat");
    await start("sleep", ["100"]).stop(AT_ONCE);
    other.stdin.end("still here");
    expect(await text(other.stdout)).toBe("still here");
  });

  test("`ps` finds the same tree as /proc", async () => {
    const folder = scratch();
    const child = spawn(NODE, [STUBBORN, folder, "own", "same"], { detached: true, stdio: "ignore" });
    const stopper = new Stopper(new PosixMembers(child.pid, "ps"), () => {});
    const pids = await started(folder, 3);
    await stopper.stop(AT_ONCE);
    expect(running(pids)).toEqual([]);
  });
});

describe("reused pids", () => {
  const row = (pid, parent, leader, birth) => ({ pid, parent, leader, birth, zombie: false });
  const known = new Map([[10, "early"]]);

  test("a stranger with a member's pid is no member, nor are its children", () => {
    const rows = [row(10, 1, 10, "late"), row(11, 10, 10, "later")];
    expect(findMembers(rows, known)).toEqual({ members: [], births: new Map() });
  });

  test("a dead leader is remembered only while its session lives", () => {
    expect([...findMembers([row(11, 1, 10, "later")], known).births.keys()]).toEqual([10, 11]);
    expect(findMembers([row(11, 1, 1, "later")], known).births.size).toBe(0);
  });
});
