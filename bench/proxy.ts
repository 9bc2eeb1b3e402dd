import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { GATELATCH, inScratchFolder, median, plainEnvironment, ratio, script, timed } from "./support/measure.ts";
import { connect, type StdioClient } from "./support/stdio-client.ts";
import { CODE, fill, PROSE, rowsAsJson } from "./support/texts.ts";

const ROUNDS = 5;
const STARTS = 21;
const IN_FLIGHT = 32;
const SERVER = script("echo-server");
const SMALL = fill(PROSE, 100);

const MESSAGES = [
  { message: "100 B prose", text: SMALL, calls: 4000 },
  { message: "10 KB prose", text: fill(PROSE, 10_000), calls: 1000 },
  { message: "10 KB code", text: fill(CODE, 10_000), calls: 1000 },
  { message: "10 KB JSON", text: rowsAsJson(50), calls: 1000 },
  { message: "500 KB prose", text: fill(PROSE, 500_000), calls: 30 },
];

/** Other stdio gates' command lines, by name. The server's words are put after each, and it must allow `echo`. */
type Rivals = Record<string, string[]>;
type Start = () => Promise<StdioClient>;

let sequence = 0;

async function echo(client: StdioClient, text: string): Promise<void> {
  const sent = text.startsWith("[") ? `[${sequence++},${text.slice(1)}` : `${sequence++} ${text}`;
  const { result } = await client.request("tools/call", { name: "echo", arguments: { text: sent } });
  if (result?.content?.[0]?.text !== sent)
    throw new Error(`The call did not come back: ${JSON.stringify(result)?.slice(0, 400)}`);
}

async function flood(client: StdioClient, text: string, calls: number): Promise<void> {
  let left = calls;
  const keepCalling = async () => {
    while (left-- > 0) await echo(client, text);
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, keepCalling));
}

async function firstCall(start: Start): Promise<number[]> {
  const started = performance.now();
  const client = await start();
  await echo(client, SMALL);
  const taken = performance.now() - started;
  await client.close();
  return [taken];
}

/** Microseconds for one call at a time, and calls a second for many. */
async function speeds(start: Start, text: string, calls: number): Promise<number[]> {
  const client = await start();
  const latencies: number[] = [];
  while (latencies.length < calls * 1.5) latencies.push(await timed(() => echo(client, text)));
  const flooding = await timed(() => flood(client, text, calls * 2));
  await client.close();
  return [median(latencies.slice(calls / 2)) * 1000, (calls * 2 * 1000) / flooding];
}

/** MiB resident in a process and all that it started, but for the server. */
function residentIn(pid: number | undefined): number {
  const processes = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,rss=,args="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter((words) => words.slice(3).join(" ") !== SERVER.join(" "));
  const family = new Set([String(pid)]);
  for (const member of family) for (const [id = "", parent] of processes) if (parent === member) family.add(id);
  return processes.reduce((sum, [id = "", , size]) => sum + (family.has(id) ? Number(size) : 0), 0) / 1024;
}

async function memory(start: Start): Promise<number[]> {
  const client = await start();
  const sizes: number[] = [];
  for (const calls of [1, 99_999, 900_000]) {
    await flood(client, SMALL, calls);
    sizes.push(residentIn(client.pid));
  }
  await client.close();
  return sizes;
}

/** A row for each of the figures that `measure` gives. The contenders take turns, to share the noise. */
function compare(
  rivals: (policy: string) => Rivals,
  rounds: number,
  figures: string[],
  measure: (start: Start) => Promise<number[]>,
) {
  return inScratchFolder(async (folder) => {
    const policy = join(folder, "gatelatch.yaml");
    writeFileSync(policy, "version: 1\ntools: { echo: allow }\n");
    const lines = { relay: script("bare-relay"), gatelatch: [...GATELATCH, "proxy", "--policy", policy, "--"] };
    const contenders = Object.entries({ ...lines, ...rivals(policy) }).map(([name, line]) => ({
      name,
      start: () => connect([...line, ...SERVER], plainEnvironment(folder)),
      results: [] as number[][],
    }));
    for (let round = 0; round < rounds; round++)
      for (const { start, results } of contenders) results.push(await measure(start));
    return figures.map((figure, index) => {
      const [relay = 0, ...others] = contenders.map(({ results }) => median(results.map((all) => all[index] ?? 0)));
      const ratios = others.map((value, at) => [`${contenders[at + 1]?.name} ×`, ratio(value, relay)]);
      return { figure, relay: Math.round(relay), ...Object.fromEntries(ratios) };
    });
  });
}

/** The stdio proxy, with default checks and records on, beside a bare relay and one that only records. */
export async function benchProxy(rivals: Rivals): Promise<object[]> {
  const rows = await compare(() => rivals, STARTS, ["first call, ms"], firstCall);
  const withRecorder = (policy: string) => ({ recorder: [...script("bare-recorder"), policy], ...rivals });
  for (const { message, text, calls } of MESSAGES) {
    const figures = [`${message}, µs`, `${message}, calls/s`];
    rows.push(...(await compare(withRecorder, ROUNDS, figures, (start) => speeds(start, text, calls))));
  }
  return rows;
}

export function benchMemory(rivals: Rivals): Promise<object[]> {
  return compare(() => rivals, 1, ["MiB after 1 call", "MiB after 100,000", "MiB after 1,000,000"], memory);
}
