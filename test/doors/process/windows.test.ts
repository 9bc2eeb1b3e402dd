// Checks the command lines that Windows would be given. Nothing is started.
import childProcess from "node:child_process";
import { EventEmitter } from "node:events";
import { writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { AT_ONCE, scratch } from "./support.ts";

const platform = process.platform;
let child: EventEmitter;
const spawn = vi.spyOn(childProcess, "spawn").mockImplementation(() => child);
const execFile = vi.spyOn(childProcess, "execFile").mockImplementation((_file, _args, _options, done) => {
  Object.assign(child, { exitCode: 1 }).emit("exit", 1, null);
  done(null);
});
syncBuiltinESMExports();
Object.defineProperty(process, "platform", { value: "win32" });
const { startTree } = await import("../../../src/doors/process/tree.ts");

beforeEach(() => {
  child = Object.assign(new EventEmitter(), { pid: 4242, exitCode: null, signalCode: null });
  vi.clearAllMocks();
});
afterAll(() => {
  Object.defineProperty(process, "platform", { value: platform });
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

function install(name) {
  const folder = scratch();
  writeFileSync(join(folder, name), "");
  return { file: join(folder, name), options: { stdio: "pipe", env: { PATH: folder, PATHEXT: ".EXE;.CMD" } } };
}

test("a `.cmd` file is found through PATHEXT and quoted for cmd.exe", () => {
  const { file, options } = install("npx.CMD");
  startTree("npx", ["C:\\My Files\\", "a&b", ""], options);
  const [shell, args, { windowsVerbatimArguments, detached }] = spawn.mock.calls[0];
  expect([shell, windowsVerbatimArguments, detached]).toEqual(["cmd.exe", true, false]);
  expect(args.at(-1)).toBe(`""${file}" "C:\\My Files\\\\" "a&b" """`);
});

test("an `.exe` file needs no shell, and secrets are withheld in any letter case", () => {
  vi.stubEnv("Gatelatch_Token", "secret");
  startTree("server", ["a&b", ""], install("server.EXE").options);
  const [command, args, { env }] = spawn.mock.calls[0];
  expect([command, args, env.Gatelatch_Token]).toEqual(["server", ["a&b", ""], undefined]);
});

test("a missing command is named", async () => {
  const tree = startTree("absent", [], install("other.EXE").options);
  Object.assign(child, { exitCode: 1 }).emit("exit", 1, null);
  expect((await tree.exited).error.message).toMatch(/`absent`: .*not found/);
  expect(execFile).not.toHaveBeenCalled();
});

test("taskkill stops the tree", async () => {
  await startTree("server", [], install("server.EXE").options).stop(AT_ONCE);
  const commands = execFile.mock.calls.map(([file, args]) => [file, ...args].join(" "));
  expect(commands).toEqual(["C:\\Windows\\System32\\taskkill.exe /PID 4242 /T /F"]);
});
