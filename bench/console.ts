import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Gatekeeper } from "../src/gate/gatekeeper.ts";
import { LocalGate } from "../src/gate/local-gate.ts";
import { Operator } from "../src/gate/operator.ts";
import { CLI, inScratchFolder, median, plainEnvironment } from "./support/measure.ts";

const RECORDS = 1_000_000;
const BATCH = 500;
const POLICY = "version: 1\ntools: { 'read_*': allow }\nrun: { halt: off }\n";

/** Fills a ledger over thirty days, through the gate itself, and returns an operator's and a workload's tokens. */
async function fill(home: string, policy: string): Promise<string[]> {
  let now = Date.now() - 30 * 86_400_000;
  const keeper = await Gatekeeper.open({ home, clock: () => now });
  const gates: LocalGate[] = [];
  for (let run = 0; run < 20; run++)
    gates.push(await LocalGate.join(keeper, { run: `run-${run}`, policy: { path: policy } }));
  for (let done = 0; done < RECORDS; done += BATCH, now += (30 * 86_400_000 * BATCH) / RECORDS) {
    const calls = Array.from({ length: BATCH }, (_, index) => ({
      tool: `${index % 9 ? "read" : "drop"}_${index % 31}`,
      args: { query: `status of order ${done + index} and its delivery`, limit: index },
    }));
    await Promise.all(calls.map((call, index) => gates[index % gates.length]?.admit(call)));
  }
  const operator = new Operator(keeper.ledger, "bench");
  const issued = [
    await operator.issueCredential({ role: "operator" }),
    await operator.issueCredential({ role: "workload", run: "probe" }),
  ];
  await keeper.close();
  return issued.map(({ token }) => token);
}

/** Times the console's queries on a million records, and the admissions that the same `serve` answers meanwhile. */
export function benchConsole(): Promise<object[]> {
  return inScratchFolder(async (folder) => {
    const env = plainEnvironment(folder);
    const policy = join(folder, "gatelatch.yaml");
    writeFileSync(policy, POLICY);
    const [credential, workload] = await fill(join(folder, "state"), policy);
    const server = spawn(process.execPath, [CLI, "serve", "--policy", policy, "--port", "0", "--json"], { env });
    try {
      const { url } = JSON.parse((await once(createInterface(server.stdout), "line"))[0]);
      const post = async (path: string, input: object, token = "") => {
        const response = await fetch(url + path, {
          method: "POST",
          body: JSON.stringify(input),
          headers: { authorization: `Bearer ${token}` },
        });
        if (!response.ok) throw new Error(await response.text());
        return response;
      };
      const { token } = (await (await post("/console/api/sign-in", { credential })).json()) as { token: string };
      const ask = (name: string, input: object) => post(`/console/api/${name}`, input, token);
      const admit = async () => (await post("/v1/admit", { tool: "read_1", args: {} }, workload)).text();
      const query = (filter: object) => async (answered: () => void) => {
        for (let progress = 0; progress < 1; answered())
          ({ progress } = (await (await ask("records", { filter })).json()) as { progress: number });
      };
      const drain = (name: string, input: object) => async (answered: () => void) => {
        for await (const _ of (await ask(name, input)).body ?? []) answered();
      };
      for (let warm = 0; warm < 300; warm++) await admit();

      const cases = {
        "no query": () => new Promise<void>((resolve) => setTimeout(resolve, 3000)),
        "first visit": query({}),
        "100 later visits": repeated(query({})),
        "100 filters by run and verdict": repeated(query({ run: "run-3", show: "deny" })),
        "search, one match": query({ text: "Order 123456 " }),
        "search, all match": query({ text: "delivery" }),
        "check the chain": drain("chain", { fresh: true }),
        "export all": drain("export", { filter: {}, format: "jsonl" }),
      };
      const rows: object[] = [];
      for (const [name, work] of Object.entries(cases)) rows.push({ case: name, ...(await beside(admit, work)) });
      return rows;
    } finally {
      server.kill();
      await once(server, "exit");
    }
  });
}

type Work = (answered: () => void) => Promise<void>;

/** For work that is over too soon for admissions to be timed beside it. */
function repeated(work: Work): Work {
  return async (answered) => {
    for (let round = 0; round < 100; round++) await work(answered);
  };
}

async function beside(admit: () => Promise<unknown>, work: Work): Promise<object> {
  const started = performance.now();
  const elapsed = () => Math.round(performance.now() - started);
  let first: number | undefined;
  let whole: number | undefined;
  const working = work(() => {
    first ??= elapsed();
  }).finally(() => {
    whole = elapsed();
  });
  const times: number[] = [];
  while (whole === undefined) {
    const sent = performance.now();
    await admit();
    times.push(performance.now() - sent);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  await working;
  return {
    "first answer, ms": first,
    "complete, ms": whole,
    "admission median, ms": Number(median(times).toFixed(2)),
    "slowest, ms": Math.round(Math.max(...times)),
  };
}
