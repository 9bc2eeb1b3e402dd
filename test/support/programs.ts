import { spawnSync } from "node:child_process";
import type { TestContext } from "vitest";

/**
 * For a program that `.ci/run` does not install. Takes ways of asking for its version, and gives the words that start
 * it. Without it the test skips, under CI too, and says why where any reporter shows it.
 */
export function needProgram({ skip, task }: TestContext, ...probes: string[]): string[] {
  const ways = probes.map((probe) => probe.split(" "));
  const found = ways.find(([program = "", ...words]) => spawnSync(program, words).status === 0);
  if (found) return found.slice(0, -1);
  const reason = `\`${ways[0]?.slice(0, -1).join(" ")}\` is not installed.`;
  process.stderr.write(`Skipped "${task.name}": ${reason}\n`);
  return skip(reason);
}
