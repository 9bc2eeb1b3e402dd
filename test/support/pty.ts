import { spawn, spawnSync } from "node:child_process";
import { onTestFinished } from "vitest";

/** util-linux's `script` gives a command a real terminal. */
export const hasPty = process.platform === "linux" && spawnSync("script", ["--version"]).status === 0;

export const shellWords = (words) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

/** Runs a shell line in a terminal of 80 by 24, until it or the test ends. */
export function inTerminal(site, line) {
  const env = { ...site.env, TERM: "xterm", SHELL: "/bin/sh" };
  const child = spawn("script", ["-qefc", `stty cols 80 rows 24; ${line}`, "/dev/null"], { env, cwd: site.workspace });
  const exited = new Promise((resolve) => child.on("close", resolve));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  const terminal = { output: "", exited, type: (text) => child.stdin.write(text) };
  child.stdout.setEncoding("utf8").on("data", (text) => {
    terminal.output += text;
  });
  return terminal;
}
