import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { check, firstVisit, hook, log, replay, verify } from "./doors/commands.ts";
import type { Door, Trial } from "./doors/door.ts";
import { guard, http, sidecar, stdio } from "./doors/running.ts";
import { inScratchFolder } from "./support/measure.ts";
import { fullSettings, policyText, WORKLOADS, type Workload } from "./support/workloads.ts";

const DOORS = { stdio, http, library: guard, sidecar, hook, check, log, verify, replay, console: firstVisit };

/** One item of about 100 bytes, or a hundred of them. */
const SIZES = [
  { input: "small", size: 1, count: 1000 },
  { input: "large", size: 100, count: 96 },
];

interface Row {
  trial: Trial;
  cells: Record<string, string | number>;
}

function rowsOf(workload: Workload): Row[] {
  const { feature, settings, needs, passes, caught } = workload;
  const kinds = [
    { make: passes, outcome: "allowed" },
    { make: caught, outcome: needs === "results" ? "masked" : "denied" },
  ] as const;
  return [false, true].flatMap((isPolicyFull) =>
    SIZES.flatMap(({ input, size, count }) =>
      kinds.map(({ make, outcome }) => {
        const calls = Array.from({ length: count }, (_, index) => make(index, size));
        const policy = policyText(isPolicyFull ? fullSettings() : settings);
        const cells = { feature, policy: isPolicyFull ? "full" : "one line", input, outcome };
        return { trial: { workload, calls, outcome, policy, isPolicyFull }, cells };
      }),
    ),
  );
}

function fillColumn(name: string, { open, fits = () => true }: Door, rows: Row[]): Promise<void> {
  return inScratchFolder(async (folder) => {
    let current = policyText({ tools: { "*": "allow" } });
    writeFileSync(join(folder, "gatelatch.yaml"), current);
    const door = await open(folder);
    try {
      for (const { trial, cells } of rows.filter(({ trial }) => fits(trial))) {
        if (trial.policy !== current) writeFileSync(join(folder, "gatelatch.yaml"), trial.policy);
        current = trial.policy;
        cells[name] = Number((await door.compare(trial)).toFixed(1));
      }
    } finally {
      await door.close?.();
    }
  });
}

/** Each feature through each door, as a multiple of the time that the door's baseline takes. */
export async function benchDoors(only: string[]): Promise<object[]> {
  const names = [...Object.keys(DOORS), ...WORKLOADS.map(({ feature }) => feature)];
  const unknown = only.find((word) => !names.includes(word));
  if (unknown) throw new Error(`There is no door or feature \`${unknown}\`. Choose from: ${names.join(", ")}.`);
  const chosen = <Item>(items: Item[], nameOf: (item: Item) => string) => {
    const named = items.filter((item) => only.includes(nameOf(item)));
    return named.length > 0 ? named : items;
  };
  const rows = chosen(WORKLOADS, ({ feature }) => feature).flatMap(rowsOf);
  for (const [name, door] of chosen(Object.entries(DOORS), ([name]) => name)) {
    console.log(`${name}: × ${door.baseline}`);
    await fillColumn(name, door, rows);
  }
  return rows.map(({ cells }) => cells);
}
