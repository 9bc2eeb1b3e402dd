import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Gatekeeper } from "../src/gate/gatekeeper.ts";
import { LocalGate } from "../src/gate/local-gate.ts";
import { CALL_KINDS, POLICY } from "./support/calls.ts";
import { CLI, inScratchFolder, plainEnvironment } from "./support/measure.ts";

const SIZES = [100_000, 1_000_000];
const BATCH = 500;
const REPORT_USAGE = `process.on("exit", () => process.stderr.write("\\n" + JSON.stringify(process.resourceUsage())));`;

/** Adds decisions through the gate itself: a third each of text, payments and paths, no two alike. */
async function fill(home: string, policy: string, from: number, to: number): Promise<void> {
  const keeper = await Gatekeeper.open({ home });
  const gate = await LocalGate.join(keeper, { run: "bench", policy: { path: policy } });
  for (let done = from; done < to; done += BATCH) {
    const calls = Array.from({ length: BATCH }, (_, index) => {
      const { tool, argsOf } = CALL_KINDS[index % CALL_KINDS.length] as (typeof CALL_KINDS)[number];
      return { tool, args: { ...argsOf(done + index) } };
    });
    await Promise.all(calls.map((call) => gate.admit(call)));
  }
  await keeper.close();
}

/** Times `replay` as a user runs it, at two sizes, to show that memory does not grow with the records. */
export function benchReplay(): Promise<object[]> {
  return inScratchFolder(async (folder) => {
    const [policy, usage] = [join(folder, "gatelatch.yaml"), join(folder, "usage.mjs")];
    writeFileSync(policy, POLICY);
    writeFileSync(join(folder, "next.yaml"), POLICY.replace("> 5000", "> 2500"));
    writeFileSync(usage, REPORT_USAGE);
    const rows: object[] = [];
    for (const [index, records] of SIZES.entries()) {
      await fill(join(folder, "state"), policy, SIZES[index - 1] ?? 0, records);
      for (const command of ["replay --policy next.yaml", "replay --policy next.yaml --json"]) {
        const began = performance.now();
        const { status, stderr } = spawnSync(
          process.execPath,
          ["--import", pathToFileURL(usage).href, CLI, ...command.split(" ")],
          { cwd: folder, env: plainEnvironment(folder), stdio: ["ignore", "ignore", "pipe"], encoding: "utf8" },
        );
        if (status !== 0) throw new Error(stderr);
        const seconds = (performance.now() - began) / 1000;
        const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.slice(stderr.lastIndexOf("\n")));
        rows.push({
          command,
          records,
          seconds: Number(seconds.toFixed(1)),
          "CPU seconds": Number(((userCPUTime + systemCPUTime) / 1e6).toFixed(1)),
          "peak MiB": Math.round(maxRSS / 1024),
        });
      }
    }
    return rows;
  });
}
