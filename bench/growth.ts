import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Gate } from "../src/doors/library/index.ts";
import { timeCommand } from "./support/command.ts";
import { gateIn } from "./support/library.ts";
import { GATELATCH, inScratchFolder, median, ratio } from "./support/measure.ts";
import { type Call, fullSettings, policyText, WORKLOADS } from "./support/workloads.ts";

/** The first half are not counted, since the CPU time of a process includes that of optimising its code. */
const ROUNDS = 30;
const ITEMS = 100;
const ENTRIES = 1000;

/** Gives CPU microseconds. */
type Measure = () => Promise<number>;

/** The two sizes take turns, to share the noise. */
async function compare(work: string, usual: Measure, tenfold: Measure): Promise<object> {
  const rounds: [number, number][] = [];
  while (rounds.length < ROUNDS) rounds.push([await usual(), await tenfold()]);
  const later = rounds.slice(ROUNDS / 2);
  const [before, after] = [median(later.map(([each]) => each)), median(later.map(([, each]) => each))];
  return { work, "CPU µs": Math.round(before), "at ten times": Math.round(after), "×": ratio(after, before) };
}

function withPolicy<Result>(entries: number, work: (folder: string) => Promise<Result>): Promise<Result> {
  return inScratchFolder((folder) => {
    writeFileSync(join(folder, "gatelatch.yaml"), policyText(fullSettings(entries)));
    return work(folder);
  });
}

function admitting(gate: Gate, calls: Call[]): Measure {
  return async () => {
    const before = process.cpuUsage();
    for (const call of calls) {
      const decision = await gate.admit(call);
      if (decision.verdict !== "allow") throw new Error(`The call was not allowed: ${JSON.stringify(decision)}`);
      gate.mask(decision, call.args);
    }
    const { user, system } = process.cpuUsage(before);
    return (user + system) / calls.length;
  };
}

const loading = (folder: string) => async () =>
  timeCommand([...GATELATCH, "check", "-"], folder, { input: '{"name":"echo"}' }).cpuMs * 1000;

/** What becomes of one admission when its message, or its policy, is ten times the size. */
export function benchGrowth(): Promise<object[]> {
  return withPolicy(ENTRIES, (usual) =>
    withPolicy(ENTRIES * 10, async (tenfold) => {
      const rows = [await compare(`reading a policy of ${ENTRIES} entries`, loading(usual), loading(tenfold))];
      const [gate, laden] = [await gateIn(usual), await gateIn(tenfold)];
      for (const { feature, passes } of WORKLOADS) {
        const calls = (count: number, size: number) => Array.from({ length: count }, (_, at) => passes(at, size));
        const [small, large, huge] = [calls(50, 1), calls(10, ITEMS), calls(2, ITEMS * 10)];
        rows.push(
          await compare(`${feature}, under that policy`, admitting(gate, small), admitting(laden, small)),
          await compare(`${feature}, ${ITEMS} items`, admitting(gate, large), admitting(gate, huge)),
        );
      }
      await Promise.all([gate.close(), laden.close()]);
      return rows;
    }),
  );
}
