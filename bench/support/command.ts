import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { plainEnvironment } from "./measure.ts";

const REPORT_USAGE = join(import.meta.dirname, "report-usage.cjs");

export interface Usage {
  ms: number;
  cpuMs: number;
  peakMiB: number;
}

interface Settings {
  input?: string;
  exitCode?: number;
}

/** Runs a Node program to its end, in a folder that is also its home, and drops what it prints. */
export function timeCommand([node = "", ...words]: string[], folder: string, settings: Settings = {}): Usage {
  const { input = "", exitCode = 0 } = settings;
  const started = performance.now();
  const { status, output } = spawnSync(node, ["--require", REPORT_USAGE, ...words], {
    cwd: folder,
    env: plainEnvironment(folder),
    input,
    stdio: ["pipe", "ignore", "pipe", "pipe"],
    encoding: "utf8",
  });
  const ms = performance.now() - started;
  if (status !== exitCode) throw new Error(`\`${words.join(" ")}\` exited with ${status}. ${output[2]}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(output[3] ?? "");
  return { ms, cpuMs: (userCPUTime + systemCPUTime) / 1000, peakMiB: Math.round(maxRSS / 1024) };
}
