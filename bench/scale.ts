import { createReadStream } from "node:fs";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { admissionsBeside } from "./support/beside.ts";
import { timeCommand } from "./support/command.ts";
import { BATCH, fillLedger, PARENT } from "./support/ledger.ts";
import { gateIn } from "./support/library.ts";
import { GATELATCH, inScratchFolder, median, plainEnvironment, ratio, script, timed } from "./support/measure.ts";
import { issueToken, signIn, startSidecar } from "./support/sidecar.ts";
import { connect } from "./support/stdio-client.ts";

interface Site {
  folder: string;
  /** When its newest records were made. */
  latest: Date;
}

/** Gives milliseconds, by the name of what took them. */
type Measure = (site: Site) => Promise<Record<string, number>>;

const ECHO = { tool: "echo", args: { text: "Deliveries resume on Monday." } };
const ADMISSIONS = 5000;

function command(name: string, line: string | ((site: Site) => string), input = ""): Measure {
  return async (site) => {
    const words = (typeof line === "string" ? line : line(site)).split(" ");
    return { [`${name}, CPU`]: timeCommand([...GATELATCH, ...words], site.folder, { input }).cpuMs };
  };
}

const warmAdmissions: Measure = async ({ folder }) => {
  const gate = await gateIn(folder, "run-7");
  const before = process.cpuUsage();
  for (let count = 0; count < ADMISSIONS; count++) {
    if ((await gate.admit(ECHO)).verdict !== "allow") throw new Error("The call was not allowed.");
  }
  const { user, system } = process.cpuUsage(before);
  await gate.close();
  return { [`${ADMISSIONS} warm admissions, CPU`]: (user + system) / 1000 };
};

const proxyStart: Measure = async ({ folder }) => {
  const words = [...GATELATCH, "proxy", "--policy", join(folder, "gatelatch.yaml"), "--", ...script("echo-server")];
  const started = performance.now();
  const client = await connect(words, plainEnvironment(folder));
  const { result } = await client.request("tools/call", { name: ECHO.tool, arguments: ECHO.args });
  const taken = performance.now() - started;
  await client.close();
  if (!result || result.isError) throw new Error("The call was not allowed.");
  return { "proxy's first call": taken };
};

const served: Measure = async ({ folder }) => {
  const [operator, workload] = [await issueToken(folder), await issueToken(folder, "probe")];
  const server = await startSidecar(folder);
  try {
    const admit = async () => (await server.post("/v1/admit", ECHO, workload)).text();
    await admit();
    const { query } = await signIn(server, operator);
    const answers: number[] = [];
    const started = performance.now();
    await query({}, () => answers.push(performance.now() - started));
    const later = await timed(() => query({ run: "run-3", show: "deny" }));
    const verifying = server.post("/v1/verify", {}, operator);
    return {
      "console's first answer": answers[0] as number,
      "console, all records": answers.at(-1) as number,
      "console, a later filter": later,
      "slowest admission during POST /v1/verify": Math.max(...(await admissionsBeside(verifying, admit))),
    };
  } finally {
    await server.stop();
  }
};

const HOOK_INPUT = JSON.stringify({
  session_id: "bench",
  hook_event_name: "PreToolUse",
  tool_name: "Bash",
  tool_input: { command: "git status --short" },
});

/** With how often to take each. Those that add records come after those that count on the newest. */
const MEASURES: [Measure, rounds: number][] = [
  [command(`log --since, ${BATCH} records`, ({ latest }) => `log --since ${latest.toISOString()}`), 1],
  [command("log --run", "log --run run-42"), 3],
  [warmAdmissions, 7],
  [command("cold hook", "hook claude --policy gatelatch.yaml", HOOK_INPUT), 7],
  [proxyStart, 7],
  [command("pending", "pending"), 3],
  [command("status of one run", "status run-42"), 3],
  [command("status of all", "status"), 1],
  [command("kill of one run", "kill run-42"), 3],
  [command("verify", "verify"), 1],
  [served, 1],
  [command("kill of every run's parent", `kill ${PARENT}`), 1],
];

/** Otherwise the system would have kept more of the small ledger in memory than of the large one. */
function readThrough({ folder }: Site): Promise<void> {
  return finished(createReadStream(join(folder, "state/ledger.db"), { highWaterMark: 1 << 20 }).resume());
}

/** The same work on a ledger of this many records, in runs of a hundred, and on one a tenth the size. */
export function benchScale(records: number): Promise<object[]> {
  return inScratchFolder(async (parent) => {
    const sites: Site[] = [];
    for (const size of [records / 10, records]) {
      const folder = join(parent, String(size));
      sites.push({ folder, latest: await fillLedger(folder, size) });
    }
    const rows: object[] = [];
    for (const [measure, rounds] of MEASURES) {
      for (const site of sites) await readThrough(site);
      const results = sites.map(() => [] as Record<string, number>[]);
      for (let round = 0; round < rounds; round++)
        for (const [index, site] of sites.entries()) results[index]?.push(await measure(site));
      for (const work of Object.keys(results[0]?.[0] ?? {})) {
        const [tenth = 0, whole = 0] = results.map((each) => median(each.map((figures) => figures[work] as number)));
        const heading = (size: number) => `${size.toLocaleString("en")} records, ms`;
        const times = { [heading(records / 10)]: Math.round(tenth), [heading(records)]: Math.round(whole) };
        rows.push({ work, ...times, "×": ratio(whole, tenth) });
      }
    }
    return rows;
  });
}
