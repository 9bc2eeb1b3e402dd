import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Gatekeeper } from "../src/gate/gatekeeper.ts";
import { LocalGate } from "../src/gate/local-gate.ts";
import { timeCommand } from "./support/command.ts";
import { GATELATCH, inScratchFolder, ratio } from "./support/measure.ts";

const SIZES = [100_000, 1_000_000];
const BATCH = 500;
const NEXT_POLICY =
  "version: 1\ntools: { pay: { action: allow, rules: [{ when: args.amount > 50000, action: ask }] } }\n";
const RECONCILE = "reconcile bank.csv --key key=Reference --amount amount --scale -100 --match payee --time date";
const COMMANDS = [
  "outcomes",
  RECONCILE,
  "replay --policy next.yaml",
  "replay --json --policy next.yaml",
  "verify",
  "store backup backup",
  "store restore backup --to restored",
];

/** Admits payments, one in a hundred of which loses its reply, and writes the bank's statement of them. */
async function fill(folder: string, from: number, to: number): Promise<void> {
  const keeper = await Gatekeeper.open({ home: join(folder, "state") });
  const gate = await LocalGate.join(keeper, { run: "bench", policy: { path: join(folder, "gatelatch.yaml") } });
  for (let done = from; done < to; done += BATCH) {
    const lines = Array.from({ length: BATCH }, async (_, index) => {
      const args = { key: crypto.randomUUID(), amount: 100 + ((done + index) % 99_991), payee: `Supplier ${index}` };
      gate.report(await gate.admit({ tool: "pay", args }), index % 100 === 0 ? "lost" : "ok");
      return `${new Date().toISOString()},${args.key},-${(args.amount / 100).toFixed(2)},${args.payee.toUpperCase()}\n`;
    });
    appendFileSync(join(folder, "bank.csv"), (await Promise.all(lines)).join(""));
  }
  await keeper.close();
}

/** Times the commands that read a whole ledger, at two sizes, to show that memory does not grow with the records. */
export function benchRecords(): Promise<object[]> {
  return inScratchFolder(async (folder) => {
    writeFileSync(join(folder, "gatelatch.yaml"), "version: 1\ntools: { pay: allow }\n");
    writeFileSync(join(folder, "next.yaml"), NEXT_POLICY);
    writeFileSync(join(folder, "bank.csv"), "Date,Reference,Amount,Payee\n");
    const rows: object[] = [];
    for (const [index, admissions] of SIZES.entries()) {
      await fill(folder, SIZES[index - 1] ?? 0, admissions);
      for (const command of index === SIZES.length - 1 ? [...COMMANDS, "store copy moved"] : COMMANDS) {
        const { ms, cpuMs, peakMiB } = timeCommand([...GATELATCH, ...command.split(" ")], folder);
        const times = { seconds: ratio(ms, 1000), "CPU seconds": ratio(cpuMs, 1000) };
        rows.push({ command: command.split(" ", 2).join(" "), admissions, ...times, "peak MiB": peakMiB });
      }
      for (const made of ["backup", "restored"]) rmSync(join(folder, made), { recursive: true });
    }
    return rows;
  });
}
