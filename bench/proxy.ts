import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, inScratchFolder, median, plainEnvironment, ratio } from "./support/measure.ts";
import { connect } from "./support/stdio-client.ts";

const ROUNDS = 7;
const IN_FLIGHT = 32;
const SERVER = [process.execPath, join(import.meta.dirname, "support/echo-server.mjs")];
const RELAY = [process.execPath, join(import.meta.dirname, "support/bare-relay.mjs")];

const PROSE = "Deliveries to the northern depot resume on Monday, once the 3 delayed pallets are counted. ";
const CODE = readFileSync(import.meta.filename, "utf8");
const fill = (text: string, size: number) => text.repeat(Math.ceil(size / text.length)).slice(0, size);

const MESSAGES = [
  { message: "100 B prose", text: fill(PROSE, 100), calls: 4000 },
  { message: "10 KB prose", text: fill(PROSE, 10_000), calls: 1000 },
  { message: "10 KB code", text: fill(CODE, 10_000), calls: 1000 },
  { message: "500 KB prose", text: fill(PROSE, 500_000), calls: 40 },
];

interface Timing {
  firstCall: number;
  latency: number;
  perSecond: number;
}

async function time(command: string[], folder: string, text: string, calls: number): Promise<Timing> {
  const started = performance.now();
  const client = await connect([...command, ...SERVER], plainEnvironment(folder));
  let count = 0;
  const call = async () => {
    const sent = `${count++} ${text}`;
    const before = performance.now();
    const { result } = await client.request("tools/call", { name: "echo", arguments: { text: sent } });
    if (result?.content?.[0]?.text !== sent)
      throw new Error(`The call did not come back: ${JSON.stringify(result)?.slice(0, 400)}`);
    return performance.now() - before;
  };
  await call();
  const firstCall = performance.now() - started;

  const latencies: number[] = [];
  while (latencies.length < calls * 1.5) latencies.push(await call());
  const target = count + calls * 2;
  const loadStarted = performance.now();
  const keepCalling = async () => {
    while (count < target) await call();
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, keepCalling));
  const perSecond = (calls * 2) / ((performance.now() - loadStarted) / 1000);
  await client.close();
  return { firstCall, latency: median(latencies.slice(calls / 2)), perSecond };
}

/** The stdio proxy, with default checks and records on, beside a bare relay. They take turns, to share the noise. */
export function benchProxy(): Promise<object[]> {
  return inScratchFolder(async (folder) => {
    const policy = join(folder, "gatelatch.yaml");
    writeFileSync(policy, "version: 1\ntools: { echo: allow }\n");
    const proxy = [process.execPath, CLI, "proxy", "--policy", policy, "--"];
    const rows: object[] = [];
    for (const { message, text, calls } of MESSAGES) {
      const rounds: Record<"relay" | "gate", Timing>[] = [];
      while (rounds.length < ROUNDS) {
        rounds.push({ relay: await time(RELAY, folder, text, calls), gate: await time(proxy, folder, text, calls) });
      }
      const typical = (who: "relay" | "gate", figure: keyof Timing) =>
        median(rounds.map((round) => round[who][figure]));
      const compared = (figure: keyof Timing) => ratio(typical("gate", figure), typical("relay", figure));
      rows.push({
        message,
        "relay µs": Math.round(typical("relay", "latency") * 1000),
        "latency ×": compared("latency"),
        "relay calls/s": Math.round(typical("relay", "perSecond")),
        "calls/s ×": compared("perSecond"),
        "first call ×": compared("firstCall"),
      });
    }
    return rows;
  });
}
