import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished } from "vitest";
import { lineClient } from "../support/mcp.ts";
import { shellWords } from "../support/pty.ts";
import { CLI, createSite, until } from "../support/site.ts";
import { commandsIn } from "./commands.ts";

export const FILESYSTEM = resolve("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
export const MARKER = resolve("test/support/marker-server.mjs");

/** Commands that go on running, and print a line when they are ready. */
const LASTING = /gatelatch (?:serve|console|supervise|proxy .*--listen)\b/;
const STDIO = /^gatelatch proxy (?!.*--listen)/;
/** An example must be turned from these to the test's own before it runs. */
const OUTSIDE = /:\/\/(?![^/\s]*127\.0\.0\.1:(?!746[89]\b))|[\s:]\/(?:etc|run|var|opt)\/|\bsudo\b/;

/** Text less what differs from one run to the next: times, ports, ids and record numbers. */
export const steady = (text) =>
  text
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "TIME")
    .replace(/(?<=127\.0\.0\.1:)\d+/g, "PORT")
    .replace(/\b[\da-f]{6,}\b/g, "ID")
    .replace(/(?<=#|record )\d+/g, "N")
    .trim();

/** Where the manual ends a line with `…`, the rest of the real one is not compared. */
function expectShown(output, shown) {
  const wanted = steady(shown).split("\n");
  const cut = (line, index) => (wanted[index]?.endsWith("…") ? `${line.slice(0, wanted[index].length - 1)}…` : line);
  expect(steady(output).split("\n").map(cut)).toEqual(wanted);
}

/**
 * A reader's terminal: a throw-away site with `gatelatch` on the PATH, and an `npx` that fetches nothing.
 * `swaps` turns the manual's made-up places into the test's own, in commands and in shown output alike.
 */
export function createShell(policy = {}, files = {}) {
  const site = createSite(policy);
  const bin = join(site.root, "bin");
  site.env.PATH = `${bin}:/usr/bin:/bin`;
  const swaps = { "/home/me/shop": site.workspace };
  const swap = (text) => Object.entries(swaps).reduce((result, [from, to]) => result.replaceAll(from, to), text);
  const exported = [];

  function put(name, content, mode = 0o644) {
    const path = resolve(site.workspace, name.replace(/^~/, site.env.HOME));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), { mode });
  }
  const program = (name, line) => put(join(bin, name), `#!/bin/sh\n${line}\n`, 0o755);
  const node = (...args) => `exec ${shellWords([process.execPath, ...args])}`;
  program("gatelatch", `${node(CLI)} "$@"`);
  program("node", `${node()} "$@"`);
  program("npx", `case $2 in *server-filesystem) shift 2; ${node(FILESYSTEM)} "$@";; *) ${node(MARKER, bin)};; esac`);
  for (const [name, content] of Object.entries(files)) put(name, content);

  function start(line, input) {
    const child = spawn("bash", ["-eo", "pipefail", "-c", [...exported, line].join("\n")], {
      cwd: site.workspace,
      env: site.env,
      detached: true,
    });
    const started = { output: "", ended: once(child, "close").then(([code]) => code), child };
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        started.output += text;
      });
    }
    child.stdin.on("error", () => {}).end(input);
    onTestFinished(async () => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGTERM");
      await started.ended;
    });
    return started;
  }

  /** The manual's ports may be in use here, so `serve` takes free ones, and later commands are turned to those. */
  async function startLasting(line) {
    const onPort = /gatelatch serve(?!.*--socket)/.test(line);
    const started = start(onPort ? `${line.replace("--monitor 7469", "--monitor 0")} --port 0` : line);
    const lines = line.includes("--monitor") ? 2 : 1;
    await until(() => started.output.split("\n").length > lines || started.child.exitCode !== null);
    expect(started.child.exitCode, `${line}\n${started.output}`).toBe(null);
    const ports = onPort ? started.output.match(/127\.0\.0\.1:\d+/g) : [];
    for (const [index, address] of ports.entries()) swaps[`127.0.0.1:${7468 + index}`] = address;
    return started;
  }

  async function runCommand(line, { code, input }) {
    expect(line).not.toMatch(OUTSIDE);
    if (LASTING.test(line)) return startLasting(line);
    if (STDIO.test(line)) return lineClient("bash", ["-c", `exec ${line}`], { cwd: site.workspace, env: site.env });
    const started = start(line, input);
    expect(await started.ended, `${line}\n${started.output}`).toBe(code);
    if (line.startsWith("export ")) exported.push(line);
    return started;
  }

  /** Runs a block's commands in turn, and holds each to the output that is shown. A stdio proxy gives its client. */
  async function type(text, { code = 0, input = "" } = {}) {
    const results = [];
    for (const { line, shown } of commandsIn(text)) {
      const result = await runCommand(swap(line), { code, input });
      if (shown) expectShown(result.output, swap(shown));
      results.push(result);
    }
    return results;
  }

  return Object.assign(site, { swaps, swap, put, program, type, path: (name) => join(site.workspace, name) });
}
