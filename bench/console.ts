import { setTimeout as sleep } from "node:timers/promises";
import { admissionsBeside } from "./support/beside.ts";
import { fillLedger } from "./support/ledger.ts";
import { inScratchFolder, median, ratio, timed } from "./support/measure.ts";
import { issueToken, signIn, startSidecar } from "./support/sidecar.ts";

const RECORDS = 1_000_000;

type Work = (answered: () => void) => Promise<void>;

/** Times the console's queries on a million records, and the admissions that the same `serve` answers meanwhile. */
export function benchConsole(): Promise<object[]> {
  return inScratchFolder(async (folder) => {
    await fillLedger(folder, RECORDS);
    const [operator, workload] = [await issueToken(folder), await issueToken(folder, "probe")];
    const server = await startSidecar(folder);
    try {
      const { query, drain } = await signIn(server, operator);
      const admit = async (text = "") =>
        (await server.post("/v1/admit", { tool: "echo", args: { text } }, workload)).text();
      for (let warm = 0; warm < 300; warm++) await admit(`Order ${warm}.`);
      const cases: Record<string, Work> = {
        "no query": () => sleep(3000),
        "first visit": (answered) => query({}, answered),
        "100 later visits": repeated((answered) => query({}, answered)),
        "100 filters by run and verdict": repeated((answered) => query({ run: "run-3", show: "deny" }, answered)),
        "search, one match": (answered) => query({ text: "order 123." }, answered),
        "search, all match": (answered) => query({ text: "verdict" }, answered),
        "check the chain": (answered) => drain("chain", { fresh: true }, answered),
        "export all": (answered) => drain("export", { filter: {}, format: "jsonl" }, answered),
      };
      const rows: object[] = [];
      for (const [name, work] of Object.entries(cases)) rows.push({ case: name, ...(await beside(admit, work)) });
      return rows;
    } finally {
      await server.stop();
    }
  });
}

/** For work that is over too soon for admissions to be timed beside it. */
function repeated(work: Work): Work {
  return async (answered) => {
    for (let round = 0; round < 100; round++) await work(answered);
  };
}

async function beside(admit: () => Promise<unknown>, work: Work): Promise<object> {
  const started = performance.now();
  let first: number | undefined;
  const whole = timed(() =>
    work(() => {
      first ??= Math.round(performance.now() - started);
    }),
  );
  const times = await admissionsBeside(whole, admit);
  return {
    "first answer, ms": first,
    "complete, ms": Math.round(await whole),
    "admission median, ms": ratio(median(times), 1),
    "slowest, ms": Math.round(Math.max(...times)),
  };
}
